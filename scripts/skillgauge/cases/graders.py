"""A check written as an object: a grader of `claude plugin eval`, or a typed assertion, which takes the same keys."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from skillgauge.cases.document import Malformed
from skillgauge.cases.mistaken_keys import meant_by
from skillgauge.checks.kinds import (
    REPLY,
    Asked,
    CallPattern,
    Check,
    Command,
    FileExists,
    Focus,
    JsonSchema,
    MinLength,
    Prose,
    Regex,
    Sha256,
    ToolOrder,
    ToolUsed,
    focus_name,
    times,
)
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.js_regex import BadPattern, for_regress

# The first key is the one that tells a typed check from prose whose `type` is a free label.
KEYS = {
    "regex": ("pattern", "flags", "match", "min", "max", "target", "path"),
    "file_exists": ("path", "exists"),
    "min_length": ("min", "unit", "target", "path"),
    "json_schema": ("schema", "target", "path"),
    "sha256": ("path",),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
    "asked": ("before", "type"),
    "command": ("run",),
    "llm": ("criteria", "focus"),
    "baseline": ("baseline_file", "criteria"),
}
TEXT_KEYS = ("text", "description", "assertion", "expectation", "check", "name")
TARGETS = {
    "last_message": REPLY,
    "trace": Focus(kind="trace"),
    "files": Focus(kind="files"),
    "mock_calls": Focus(kind="mock_calls"),
}
NO_WORSE = "The run is no worse than the reference transcript"

_COMMON_KEYS = ("type", "id", "weight", "arm", *TEXT_KEYS)

Values = Mapping[str, Any]


class BadValue(Exception):
    """A fault whose file and line the caller knows."""


class ForbiddenPath(BadValue):
    """A path to something that no run may be handed."""


@contextmanager
def at(line: int, file: Path | None = None) -> Iterator[None]:
    """Give a place to the faults found inside."""
    try:
        yield
    except BadValue as error:
        raise Malformed(str(error), line, file) from error


def is_typed(fields: Values) -> bool:
    kind = fields.get("type")
    return isinstance(kind, str) and kind in KEYS and not fields.keys().isdisjoint(KEYS[kind])


def typed_check(fields: Values, read: Callable[[str], str], warn: Callable[[str], None]) -> Check:
    """Build a check from its keys. `read` gives the text of a file that it names."""
    kind = str(fields.get("type"))
    if kind not in KEYS:
        raise BadValue(f'unknown type "{kind[:60]}"' + (did_you_mean(kind, KEYS) or f"; use {', '.join(KEYS)}"))
    unknown = [(str(key), value) for key, value in fields.items() if key not in (*KEYS[kind], *_COMMON_KEYS)]
    for key, _ in unknown:
        if hint := did_you_mean(key, {*KEYS[kind], "weight"} - fields.keys()):
            raise BadValue(f'unknown key "{key}"{hint}')
    check = _build(kind, fields, read)
    for key, value in unknown:
        if meant := meant_by(key, value, check):
            raise BadValue(f'a {kind} check has no key "{key}", and would test something else; write {meant}')
        warn(f'the key "{key[:60]}" means nothing in a {kind} check, and is ignored')
    for pattern, flags in _patterns(check):
        try:
            for_regress(pattern, flags)
        except BadPattern as error:
            warn(f"the pattern /{pattern[:80]}/ cannot be checked: {error}")
    return with_common_keys(check, fields)


def with_common_keys(check: Check, fields: Values) -> Check:
    """Add the weight, and mark as not scored a check that only the arm with the skill could pass."""
    arm = fields.get("arm")
    if arm not in (None, "with-only", "both"):
        raise BadValue('"arm" must be with-only or both')
    scored = arm == "both" if arm else not is_skill_call(check)
    return replace(check, weight=positive(fields, "weight") or 1.0, scored=scored)


def is_skill_call(check: Check) -> bool:
    return isinstance(check, ToolUsed) and check.call.tool == "Skill"


def positive(fields: Values, key: str) -> float | None:
    value = _number(fields.get(key))
    if value is not None and (type(value) not in (int, float) or not 0 < value < 1e9):
        raise BadValue(f'"{key}" must be a number above 0')
    return None if value is None else float(value)


def whole(fields: Values, key: str, least: int = 0, most: float = math.inf) -> int | None:
    value = _number(fields.get(key))
    if value is not None and (type(value) not in (int, float) or value % 1 or not least <= value <= most):
        raise BadValue(f'"{key}" must be a whole number from {least}' + (f" to {most}" if most < math.inf else " up"))
    return None if value is None else int(value)


def inside(path: str) -> str:
    """Return a relative path with `/`. One that could lead out of its folder is refused."""
    clean = PurePosixPath(path.strip().replace("\\", "/"))
    if PureWindowsPath(clean).anchor or ".." in clean.parts or clean.parts[:1] == ("~",) or "\0" in path:
        advice = "write a relative path without .."
        raise ForbiddenPath(f"{path[:200]!r} is refused: it leads outside the folder; {advice}")
    return str(clean)


def without_nul(text: str) -> str:
    if "\0" in text:
        raise BadValue("a command cannot hold a NUL character")
    return text


def _number(value: Any) -> Any:
    return (
        json.loads(value)
        if isinstance(value, str) and re.fullmatch(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?", value)
        else value
    )


def _build(kind: str, fields: Values, read: Callable[[str], str]) -> Check:
    match kind:
        case "regex":
            return _regex(fields)
        case "file_exists":
            path, exists = inside(_text(fields, "path")), fields.get("exists", True)
            if not isinstance(exists, bool):
                raise BadValue('"exists" must be true or false')
            return FileExists(text=f"{'Writes' if exists else 'Does not write'} {path}", path=path, exists=exists)
        case "min_length":
            least, unit, focus = whole(fields, "min", 1), fields.get("unit", "characters"), _focus(fields, "target")
            if least is None or unit not in ("characters", "words", "lines"):
                raise BadValue('give "min", and as "unit" characters, words or lines')
            return MinLength(text=f"At least {least} {unit} in {focus_name(focus)}", min=least, unit=unit, focus=focus)
        case "json_schema":
            focus = _focus(fields, "target")
            return JsonSchema(
                text=f"JSON in {focus_name(focus)} fits the schema", schema=_schema(fields, read), focus=focus
            )
        case "sha256":
            path = inside(_text(fields, "path"))
            return Sha256(text=f"The reply gives the SHA-256 of {path}", path=path)
        case "tool_used":
            call, (least, most) = _call(fields), _range(fields)
            text = f"Never calls {call}" if most == 0 else f"Calls {call} {times(least, most)}"
            return ToolUsed(text=text, call=call, min=least, max=most)
        case "tool_order":
            before, after = (_call(fields.get(key), key) for key in KEYS[kind])
            return ToolOrder(text=f"Calls {before} before {after}", before=before, after=after)
        case "asked":
            first = None if fields.get("before") is None else _call(fields["before"], "before")
            return Asked(text="Asks the user" + (f" before calling {first}" if first else ""), before=first)
        case "command":
            return Command(text=f"`{_text(fields, 'run')}` succeeds", run=without_nul(_text(fields, "run")))
        case "llm":
            return Prose(text=_text(fields, "criteria").strip(), focus=_focus(fields, "focus"))
    text = _text(fields, "criteria", NO_WORSE).strip()
    return Prose(text=text, focus=TARGETS["trace"], reference=read(_text(fields, "baseline_file")))


def _regex(fields: Values) -> Regex:
    pattern, flags, focus = _text(fields, "pattern"), _text(fields, "flags", ""), _focus(fields, "target")
    match = re.fullmatch(r"contains|(not_contains)|count:([0-9]{1,9})", _text(fields, "match", "contains"))
    if not match or ("match" in fields and fields.keys() & {"min", "max"}):
        raise BadValue('"match" must be contains, not_contains or count:N, and does not go with "min" or "max"')
    least, most = (int(match[2] or 0),) * 2 if match.lastindex else _range(fields)
    how = "does not match" if most == 0 else "matches"
    count = "" if most == 0 or (least, most) == (1, None) else f" {times(least, most)}"
    text = f"/{pattern}/{flags} {how} {focus_name(focus)}{count}"
    return Regex(text=text, pattern=pattern, flags=flags, focus=focus, min=least, max=most)


def _range(fields: Values) -> tuple[int, int | None]:
    least, most = whole(fields, "min"), whole(fields, "max")
    least = int(most != 0) if least is None else least
    if most is not None and least > most:
        raise BadValue('"min" is above "max", so the check cannot pass')
    return least, most


def _focus(fields: Values, key: str) -> Focus:
    match fields.get(key, {"path": fields["path"]} if "path" in fields else "last_message"):
        case {"path": str(path)} if path.strip():
            return Focus(kind="file", path=inside(path))
        case str(name) if name in TARGETS:
            return TARGETS[name]
    raise BadValue(f'"{key}" must be last_message, trace, files or {{source: file, path: ...}}')


def _call(value: object, key: str = "tool") -> CallPattern:
    if isinstance(value, Mapping):
        return CallPattern(tool=_text(value, "tool"), input_match=_text(value, "input_match", ""))
    return CallPattern(tool=_text({key: value}, key))


def _schema(fields: Values, read: Callable[[str], str]) -> dict[str, Any]:
    schema = fields.get("schema")
    try:
        schema = json.loads(read(schema)) if isinstance(schema, str) else schema
    except (ValueError, RecursionError) as error:
        raise BadValue(f"{schema} is not valid JSON: {error}") from error
    if not isinstance(schema, dict):
        raise BadValue('"schema" must be a JSON Schema object, or the path of a file that holds one')
    return schema


def _text(fields: Values, key: str, default: str | None = None) -> str:
    value = fields.get(key)
    if value in (None, "") and default is not None:
        return default
    if not isinstance(value, str) or not value:
        raise BadValue(f'the check needs "{key}", as text')
    return value


def _patterns(check: Check) -> list[tuple[str, str]]:
    match check:
        case Regex():
            return [(check.pattern, check.flags)]
        case ToolUsed():
            return [(check.call.input_match, "")]
        case ToolOrder():
            return [(check.before.input_match, ""), (check.after.input_match, "")]
        case Asked(before=CallPattern() as call):
            return [(call.input_match, "")]
    return []
