"""Other tools' case files. Each module here translates one format into rows of our own.

A reader has two functions of a `ForeignFile`: `fits` tells whether the file is in its format, and `read` adds cases.
If the format's files may have any name, `find` also needs a key that marks them, in its `_FOREIGN_KEYS`.
"""

from importlib import import_module

from skillgauge.cases.document import Node
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import ParsedFile

# A reader is imported only for a file with one of these keys at its top, or in a row of the list that it is.
READERS = {
    "waza": {"shouldtriggerprompts", "shouldnottriggerprompts", "inputs", "tasks", "tasksfrom"},
    "promptfoo": {"tests", "vars", "assert"},
    "caliper": {"tasks"},
    "skillgrade": {"tasks"},
    "dotnet": {"scenarios", "stimuli"},
}


def read_foreign(location: FileLocation, tree: Node, *, is_given: bool) -> ParsedFile | None:
    """Return the cases of a file in another tool's format, or None when it is in none."""
    keys = {key for row in tree.as_list for key in row.fields}
    for name in (name for name, marks in READERS.items() if marks & keys):
        from skillgauge.cases.formats.foreign import ForeignFile

        reader, file = import_module(f"{__name__}.{name}"), ForeignFile(location, tree, is_given=is_given)
        if reader.fits(file):
            reader.read(file)
            return file.finished()
    return None
