"""Frontmatter as Claude Code reads it.

Claude Code ends the block at the first `---`, wherever on a line that is. It parses YAML 1.2, and when that fails
it quotes the awkward one-line values and tries once more. tests/catalog/test_frontmatter.py checks each
difference from PyYAML against the real CLI.
"""

import json
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from skillgauge.catalog.simple_yaml import simple_mapping
from skillgauge.catalog.spilled import Spilled, read_back
from skillgauge.text.patterns import regex
from skillgauge.text.yaml_text import YamlError, YamlTooLarge, load_yaml

MAX_FRONTMATTER_BYTES = 64 * 1024

_OPENING = regex(r"---[ \t]*\n")
_CLOSING = regex(r"---[ \t]*\n?")
_TOP_LEVEL_KEY = regex(r"""^["']?([^\s:#"'-][^:\n"']*?)["']?[ \t]*:(?=\s|$)""", re.MULTILINE)
_ONE_LINE_VALUE = regex(r"^([A-Za-z_-]+):[ \t]+(\S.*)$", re.MULTILINE)
_AWKWARD = regex(r"[{}\[\]*&#!|>%@`]|: ")
_AMBIGUOUS = regex(r"""(?!argument-hint:\s+\[)[\w-]+:\s+(?:["'\[|>]|\*\S*\s|.* #)""")
_QUOTED = regex(r""""(?:[^"\\]++|\\.)*+"|'(?:[^']++|'')*+'""", re.DOTALL)
_AT_MARGIN = regex(r"\n(?=\S)")
_INDENTING_TABS = regex(r"^\t+", re.MULTILINE)
# libyaml refuses these, or takes them for line ends. Claude Code lists them as spaces.
_CONTROL_CHARACTERS = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029]")

State = Literal["valid", "repaired", "broken", "too-large", "unclosed", "missing"]


@dataclass(frozen=True, kw_only=True)
class Frontmatter:
    """A Markdown file split into fields and body. Lines count from 1, from the top of the file.

    `fields` is empty unless `state` is "valid", or "repaired": not YAML, yet Claude Code's second try reads it.
    `problem` is the YAML error. `source` is the text between the markers, which starts on line 2.
    """

    state: State
    kept: str | Spilled = field(repr=False)
    body_start: int = 0
    body_line: int = 1
    source: str = ""
    fields: Mapping[str, object] = field(default_factory=dict)
    problem: str = ""
    problem_line: int = 1
    was_crlf: bool = False

    @property
    def whole(self) -> str:
        return self.kept if isinstance(self.kept, str) else read_back(self.kept)

    @property
    def body(self) -> str:
        """The text after the frontmatter. It is not stored, so that a large catalog does not hold every text twice."""
        return self.whole[self.body_start :]

    @cached_property
    def key_lines(self) -> list[tuple[str, int]]:
        """Each top-level key as written, repeats included, with its line."""
        found = (_TOP_LEVEL_KEY.match(line) for line in self.source.split("\n"))
        return [(sys.intern(match[1]), line) for line, match in enumerate(found, start=2) if match]

    def line_of(self, key: str) -> int:
        """Return the line of a key's last appearance, which is the one that counts, or 1."""
        return dict(self.key_lines).get(key, 1)

    def text(self, key: str) -> str:
        """Return a field as Claude Code turns it into text, or "" when it is absent or a mapping."""
        return _as_text(self.fields[key]).strip() if key in self.fields else ""

    def flag(self, key: str) -> bool | None:
        """Return a boolean field, or None when it is absent or in no spelling that Claude Code knows."""
        word = self.text(key).lower()
        return True if word in ("true", "yes", "on", "1") else False if word in ("false", "no", "off", "0") else None


def parse_frontmatter(text: str, *, was_crlf: bool = False, keep: Callable[[str], str | Spilled] = str) -> Frontmatter:
    """Split text that has LF line ends and no byte-order mark. It never raises: `state` tells how it went."""
    opening = _OPENING.match(text)
    if not opening:
        return Frontmatter(state="missing", kept=keep(text))
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return Frontmatter(state="unclosed", kept=keep(text))
    source = text[opening.end() : closing.start()]
    state, fields, error = _read_crlf_fields(source) if was_crlf else _read_fields(source)
    return Frontmatter(
        state=state,
        source=source,
        fields=fields,
        kept=keep(text),
        body_start=closing.end(),
        body_line=text.count("\n", 0, closing.end()) + 1,
        problem=str(error or ""),
        problem_line=error.line + 1 if error else 1,
        was_crlf=was_crlf,
    )


def _read_crlf_fields(source: str) -> tuple[State, dict[str, object], YamlError | None]:
    """Read the fields of a file with CRLF line ends.

    In such a file, Claude Code's second try gives up where quoting a value could change what it means.
    """
    state, fields, error = _read_fields(source)
    if error is None or state == "too-large":
        return state, fields, error
    if (untabbed := _read_fields(_without_tabs(source)))[0] == "valid":
        return "repaired", untabbed[1], error
    changed = (line for line in _ONE_LINE_VALUE.finditer(source) if _quoted(line) != line[0])
    if state == "repaired" and any(_AMBIGUOUS.match(line[0]) for line in changed):
        return "broken", {}, YamlError(f"{error}; with CRLF line ends Claude Code does not mend that", error.line)
    return state, fields, error


def _read_fields(source: str) -> tuple[State, dict[str, object], YamlError | None]:
    if len(source.encode(errors="replace")) > MAX_FRONTMATTER_BYTES:
        return "too-large", {}, YamlTooLarge("it is over the limit of 64 KB")
    if fields := simple_mapping(source):
        return "valid", fields, None
    source = _CONTROL_CHARACTERS.sub(" ", source)
    try:
        return "valid", _mapping(source), None
    except YamlTooLarge as error:
        return "too-large", {}, error
    except YamlError as error:
        first_error = error
    try:
        return "repaired", _mapping(_repaired(source)), first_error
    except YamlTooLarge as error:
        return "too-large", {}, error
    except YamlError as error:
        return "broken", {}, _fault_in(source) or error


def _repaired(source: str) -> str:
    """Return the text of Claude Code's second try: awkward one-line values quoted, and indenting tabs replaced."""
    return _without_tabs(_ONE_LINE_VALUE.sub(_quoted, source))


def _without_tabs(source: str) -> str:
    return _INDENTING_TABS.sub(lambda tabs: "  " * len(tabs[0]), source)


def entry_spans(source: str) -> list[tuple[str | None, int, int]]:
    """Split the text between the markers at its top-level keys. What comes before the first has no key."""
    keys: dict[int, str | None] = {0: None} | {key.start(): key[1] for key in _TOP_LEVEL_KEY.finditer(source)}
    return list(zip(keys.values(), keys, [*list(keys)[1:], len(source)], strict=True))


def _fault_in(source: str) -> YamlError | None:
    """Return the error of the field that the author has to mend, by reading each field alone.

    The error of the whole can lie lines later, or in a valid field that Claude Code's second try spoils.
    """
    faults = []
    for key, start, end in entry_spans(source):
        entry = source[start:end]
        if (error := _error_in(entry)) and not ("undefined alias" in str(error) and "&" in source[:start]):
            problem = str(error)
            if key and problem == "mapping values are not allowed in this context":
                problem = f"an unquoted colon in {key}"
            line = error.line if error.line <= entry.rstrip("\n").count("\n") + 1 else 1
            faults.append(YamlError(problem, source.count("\n", 0, start) + line))
            if _error_in(_repaired(entry)):
                return faults[-1]
    return faults[0] if faults else None


def _error_in(source: str) -> YamlError | None:
    try:
        _mapping(source)
    except YamlError as error:
        return error
    return None


def _mapping(source: str) -> dict[str, object]:
    data = load_yaml(source, max_chars=MAX_FRONTMATTER_BYTES)
    if not isinstance(data, dict | None):
        raise YamlError("expected `key: value` lines, with a space after each colon")
    for key, value in (data or {}).items():
        # libyaml lets a quoted value go on at the left margin; YAML 1.2 does not.
        if isinstance(value, str) and (wrapped := _wrapped_at_margin(str(key), source)):
            raise YamlError("a quoted value continues on a line that is not indented", wrapped)
    return {str(key): value for key, value in (data or {}).items()}


def _wrapped_at_margin(key: str, source: str) -> int | None:
    """Return the line on which a key's quoted value goes on without an indent, if it does."""
    start = max(source.find(f'{key}: "'), source.find(f"{key}: '"))
    if start < 0 or (start and source[start - 1] != "\n"):
        return None
    quoted = _QUOTED.match(source, start + len(key) + 2)
    margin = quoted and _AT_MARGIN.search(source, quoted.start(), quoted.end())
    return source.count("\n", 0, margin.end()) + 1 if margin else None


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    already_quoted = value[0] in "\"'" and value[-1] == value[0]
    if already_quoted or not _AWKWARD.search(value) or _is_list(value):
        return line[0]
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def _is_list(value: str) -> bool:
    try:
        return value.startswith("[") and isinstance(load_yaml(value, max_chars=MAX_FRONTMATTER_BYTES), list)
    except YamlError:
        return False


def _as_text(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).lower()
        case int() | float():
            return str(value).removesuffix(".0")
        case list():
            return ",".join(map(_as_text, value))
        case _:
            return ""
