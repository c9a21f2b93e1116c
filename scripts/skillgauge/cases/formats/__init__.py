"""Other tools' case files, which are translated into rows of our own.

A tool whose files differ from ours only in the names of keys needs no reader: add its keys to `words`.
If a format's files may have any name, `find` also needs a key that marks them, in its `_FOREIGN_KEYS`.
"""

from skillgauge.cases.document import Node
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import ParsedFile

# The readers are imported only for a file with one of these keys at its top, or in a row of the list that it is.
_PROMPTFOO_KEYS = {"tests", "vars", "assert"}
_KEYS = {"inputs", "tasks", "tasksfrom", "scenarios", "stimuli", *_PROMPTFOO_KEYS}


def read_foreign(location: FileLocation, tree: Node, *, is_given: bool) -> ParsedFile | None:
    """Return the cases of a file in another tool's format, or None when it is in none."""
    if not (keys := _KEYS.intersection(key for row in tree.as_list for key in row.fields)):
        return None
    from skillgauge.cases.formats import foreign, promptfoo, task_lists

    readers = [task_lists.waza, *([promptfoo.read] if keys & _PROMPTFOO_KEYS else [])]
    for read in (*readers, task_lists.caliper, task_lists.skillgrade, task_lists.dotnet):
        if read(file := foreign.ForeignFile(location, tree, is_given=is_given)):
            return file.finished()
    return None
