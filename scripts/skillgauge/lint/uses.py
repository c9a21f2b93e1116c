"""Each path that a text or a command uses, and how."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from skillgauge.catalog.markdown import SHELLS, Markdown, occurrences
from skillgauge.lint.purpose import purpose_at
from skillgauge.text.patterns import regex

_MOST_LINES = 200
_DATA_ENDINGS = (".md", ".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".html", ".xml")
_PATH = regex(
    r"""(?<![\w./~$}>:@*\\-])(?P<quote>["']?)(?P<written>"""
    r"""(?:(?P<start>\$\{(?P<braced>\w+)(?::?[-=?](?P<default>(?:[^{}]|\{\w+\})*))?\}|\$(?P<bare>[A-Za-z]\w*)|~"""
    r"""|(?:\$\(|%|\{\{?)(?P<foreign>CLAUDE_\w+)(?:\)|%|\}\}?)"""
    r"""|<[\w -]+>(?=/)|\{\w+\}(?=/))(?P<closed>["']?)(?P<rest>/[\w./@+-]*)?|(?P<relative>[\w.][\w./@+-]*)))"""
)
# What stands before a path in a command: nothing, or a program with its options.
_BEFORE = regex(
    r"(?:^|[;&|(]|\b(?:then|do)\s|\s\"?-l?c\"?\s+[\"'])\s*(?:\$ )?(?:\w+=\S*\s+)*(?:exec\s+)?"
    r"(?:(?:\S*/)?(?:(?P<program>(?:ba|z)?sh|python[\d.]*|node|bun|deno|tsx|ruby|perl|pwsh|uv|npx|source|\.)"
    r"|(?P<reader>cat|head|tail|cd|jq|sed|awk|grep))"
    r"""(?:\s+(?:"?(?:run|tsx|python3?|-(?!m\b)[\w-]+)"?|'[^']*'|\d+))*\s+)?$"""
)
_TOLD_TO_RUN = regex(r"(?i)(?:\b(?:run|execute|call|führe|kjør)|运行|执行):? ?`?$")
WARNS = regex(r"(?i)\b(?:never|don['’]t|do not|wrong|bad|avoid|instead of|rather than|not)\b[^.;,]{0,30}$|[❌✗]")
# In a block with no language, a path that is set apart from what follows is an entry in a list of files.
_IS_A_COMMAND = regex(r"""\s*(?:\$ )?["$.\w{}-]+/\S+(?: (?![#—–→(]|- )\S|$)""")
GUARDED = regex(r"(?:\[|\btest) +!? *-[defx] ")
_DECLARES_A_HOOK = regex(r"""command["']?:""")


class PathUse(NamedTuple):
    """A path as `written`. It begins with `start`, such as a variable, or else is relative, and goes on with `path`.

    A script is run "directly" or by a "program". "argument" is any other part of a command, and "text" lies outside
    one. `is_literal` says that single quotes keep a shell from reading it.
    """

    written: str
    start: str
    variable: str
    default: str | None
    path: str
    how: Literal["directly", "program", "read", "argument", "text"]
    program: str
    is_literal: bool
    offset: int

    @property
    def is_run(self) -> bool:
        return self.how in ("directly", "program")


def uses_in_command(command: str, offset: int = 0) -> Iterator[PathUse]:
    for found in _PATH.finditer(command):
        path, end = found["relative"] or (found["rest"] or "")[1:], found.end()
        if found["quote"] and not found["closed"] and found["rest"] and command[end : end + 1] == " ":
            spaced = re.match(rf"[\w ./-]*\.\w+(?={found['quote']})", command[end:])
            path += spaced[0] if spaced and not re.search(r"\.\w+$", path) else ""
        elif re.match(r"[*${<\[\\]", command[end : end + 1]):  # only its folder is known
            path = path[: path.rfind("/") + 1]
        before = _BEFORE.search(command[: found.start()][-200:])
        if not (found["start"] or "/" in path or (before and path)):
            continue
        program = (before["program"] or before["reader"] or "") if before else ""
        if not path and found["default"] is None and command.endswith("=", 0, found.start()):
            program = "="  # another variable gets its value
        is_data = not program and path.rstrip(".").endswith(_DATA_ENDINGS)
        yield PathUse(
            written=found["written"].rstrip(".") if path[-2:] != ".." else found["written"],
            start=found["start"] or "",
            variable=found["braced"] or found["bare"] or found["foreign"] or "",
            default=found["default"],
            path=path if path.endswith("..") else path.rstrip("."),
            how="argument"
            if not before
            else "read"
            if before["reader"] or is_data
            else "program"
            if program
            else "directly",
            program=program,
            is_literal=found["quote"] == "'" and not re.search(r"-l?c\s+$", command[: found.start()]),
            offset=offset + found.start("written"),
        )


def uses_in_text(page: Markdown, signs: Iterable[str]) -> Iterator[PathUse]:
    """Yield the paths on each line that has one of the signs, less those in samples of other code than a shell's."""
    text = page.text
    hits = (hit for sign in signs for hit in islice(occurrences(text, sign), _MOST_LINES))
    for start in sorted({text.rfind("\n", 0, hit) + 1 for hit in hits}):
        line, block = page.around(start)[1], page.block_at(start) or page.block_at(text.find("\n", start) - 1)
        if _DECLARES_A_HOOK.search(line):
            continue
        if block:
            if (block.language in SHELLS or block.language in ("", "!")) and not line.lstrip().startswith("#"):
                is_continued = text.endswith("\\\n", 0, start)
                for use in uses_in_command(line, start):
                    is_listed = not (block.language or use.program) and not _IS_A_COMMAND.match(line)
                    yield use._replace(how="argument") if is_continued or is_listed else use
            continue
        parts = line.split("`")
        for number, part in enumerate(parts):
            lead = "`".join(parts[:number])
            for use in uses_in_command(part, start + len(lead) + bool(number)) if "/" in part or number % 2 else ():
                is_told = lead.endswith("!") or _TOLD_TO_RUN.search(text, max(0, use.offset - 20), use.offset)
                is_label = (
                    not re.search(r"[^\W\d]", lead) and line.lstrip()[:1] in "-*|"
                )  # of an entry in a list of files
                is_command = " " in part.strip() or (part.startswith("./") and not is_label)
                if number % 2:
                    yield use if is_told or is_command else use._replace(how="text")
                elif use.program or use.path.endswith(_DATA_ENDINGS) or not is_told or use.written[0] not in "$.":
                    yield use._replace(how="text")
                else:
                    yield use._replace(how="directly")


def is_meant(page: Markdown, use: PathUse) -> bool:
    """Tell whether a text wants a path used, and does not give it as an example, a warning or one of several tries."""
    before = page.around(use.offset)[0]
    if WARNS.search(before) or GUARDED.search(before) or re.search(r"\|\| *(?:\w+ +)?\"?$", before):
        return False
    block = page.block_at(use.offset) if use.start else None  # a `cd` in the block does not move such a path
    return "!`" in before or purpose_at(page, block.start if block else use.offset, use.written) != "other"
