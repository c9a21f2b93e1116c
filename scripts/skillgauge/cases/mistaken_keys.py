"""Keys that a check does not know, and whose plain meaning it would get wrong by ignoring them."""

from collections.abc import Iterator

from skillgauge.cases.words import flag, plain
from skillgauge.checks.kinds import Check, FileExists, JsonSchema, MinLength, Prose, Regex, ToolUsed

_FILE = ("file", "files", "filename", "filepath", "outputfile", "outputpath", "targetfile", "infile", "paths", "glob")
_PART = ("focus", "target")
_NEGATED = ("not", "negate", "negated", "invert", "absent", "mustnotmatch", "shouldnotmatch")
_WANTED = ("expect", "expected", "matches", "mustmatch", "shouldmatch", "present", "exists", "shouldexist", "mustexist")
_LEAST = ("mincount", "minmatches", "mincalls", "atleast")
_MOST = ("count", "times", "maxcount", "maxmatches", "maxcalls", "atmost")
_INPUT = ("input", "args", "arguments", "pattern", "command")


def meant_by(key: str, value: object, check: Check) -> str | None:
    """Return what to write in place of an unknown key, or None when the check does as the key says, or it is a note."""
    return next(_corrections(plain(key), value, check), None) if value not in (None, "", [], {}) else None


def _corrections(key: str, value: object, check: Check) -> Iterator[str]:
    is_negated = (key in _NEGATED and flag(value)) or (key in _WANTED and flag(value) is False)
    if isinstance(check, Regex | MinLength | JsonSchema | Prose) and check.focus.kind == "reply":
        right = "focus" if isinstance(check, Prose) else "target"
        if key in _FILE and not isinstance(value, bool):
            yield '"focus": {"path": ...}' if isinstance(check, Prose) else '"path"'
        if key in _PART and (value in ("trace", "files", "mock_calls") or _names_a_file(value)):
            yield f'"{right}"'
    if isinstance(check, FileExists) and is_negated and check.exists:
        yield '"exists": false'
    if isinstance(check, Regex | ToolUsed):
        if is_negated and check.max != 0:
            yield '"max": 0'
        if type(value) is int and ((key in _LEAST and value != check.min) or (key in _MOST and value != check.max)):
            yield '"min" and "max"'
    if isinstance(check, Regex):
        any_case = (key in ("ignorecase", "caseinsensitive") and flag(value)) or (
            key == "casesensitive" and flag(value) is False
        )
        has_letters = check.pattern.lower() != check.pattern.upper()
        if any_case and has_letters and "i" not in check.flags and not check.pattern.startswith("(?i"):
            yield '"flags": "i"'
    if isinstance(check, ToolUsed) and key in _INPUT and not check.call.input_match:
        yield '"input_match"'


def _names_a_file(value: object) -> bool:
    return "path" in value if isinstance(value, dict) else "." in str(value).strip(".") and " " not in str(value)
