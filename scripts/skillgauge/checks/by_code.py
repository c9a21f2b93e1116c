"""The checks that code can make on what a run left behind."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import NoReturn

from skillgauge.checks.asking import asks
from skillgauge.checks.documents.document import Wording
from skillgauge.checks.documents.reading import plain_text, read_document
from skillgauge.checks.kinds import (
    Asked,
    CallPattern,
    Check,
    Command,
    FileExists,
    Focus,
    JsonSchema,
    MinLength,
    Regex,
    Sha256,
    ToolOrder,
    ToolUsed,
    focus_name,
    times,
)
from skillgauge.checks.output import Grade, Output
from skillgauge.records.transcript import ASK, ToolCall, is_absent, is_unmatched
from skillgauge.settings.digest import sha256_of
from skillgauge.settings.files import Unreadable, read_bytes
from skillgauge.text.bounded import GaveUp, count_matches, schema_violation
from skillgauge.text.js_regex import BadPattern, escaped
from skillgauge.text.masking import masked
from skillgauge.text.phrases import clipped, counted, listed

_NOT_FOUND = 127
_GLOB_PARTS = {"**/": "(?:[^/]*/)*", "**": r"[^\n]*", "*": "[^/]*", "?": "[^/]"}
_FENCED = re.compile(r"^ *```(?:json)? *\n(.*?)^ *```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
# In a pattern: a class of digits, or a digit that is no part of a word such as "Q3".
_SEEKS_NUMBER = re.compile(r"\\d|(?:\\[a-zA-Z]|(?<![a-zA-Z\d]))\d")


def run_check(check: Check, output: Output) -> Grade:
    """Grade any check but `Prose`. One that cannot be made has `passed` None."""
    try:
        match check:
            case FileExists():
                return _file_exists(check, output)
            case Sha256():
                return _sha256(check, output)
            case ToolUsed():
                return _tool_used(check, output)
            case ToolOrder():
                return _tool_order(check, output)
            case Asked():
                return _asked(check, output)
            case Command():
                return _command(check, output)
            case Regex() | MinLength() | JsonSchema():
                return _on_text(check, output)
    except BadPattern as error:
        return Grade(passed=None, evidence=f"The pattern cannot be used: {error}.")
    except (GaveUp, Unreadable, OSError) as error:
        return Grade(passed=None, evidence=f"The check could not be made: {_short(str(error), 300)}.")
    raise TypeError(f"{type(check).__name__} needs a grader")


def focused_text(focus: Focus, output: Output) -> str | None:
    """Return the text of a focus, or None for one that holds files."""
    match focus.kind:
        case "reply":
            return output.reply
        case "trace":
            return "\n".join(map(_compact, _messages(output)))
        case "files":
            return "\n".join(output.created)
        case "mock_calls":
            return "\n".join(_compact(_mock_call(call)) for call in output.calls if call["name"] in output.mocked)
    return None


def _wording(focus: Focus, output: Output) -> Wording:
    if focus.kind == "file":
        return _file_wording(focus.path, output)
    if focus.kind != "all":
        return Wording(body=focused_text(focus, output) or "")
    parts = [_wording(Focus(kind="trace"), output)]
    for path in (*output.created, *output.changed):
        try:
            parts += [Wording(body="", asides=path), _file_wording(path, output)]
        except GaveUp as why:
            parts.append(Wording(body="", asides=path, gap=str(why)))
    return Wording(
        body="\n\n".join(part.body for part in parts if part.body),
        asides="\n".join(part.asides for part in parts if part.asides),
        gap=next((part.gap for part in parts if part.gap), ""),
        number_gap=next((part.number_gap for part in parts if part.number_gap), ""),
    )


def _file_wording(path: str, output: Output) -> Wording:
    try:
        if document := read_document(output.folder / path):
            return document.wording
        data = read_bytes(output.folder / path)
    except Unreadable as error:
        raise GaveUp(f"{path} {error.reason}") from error
    if (text := plain_text(data)) is None:
        raise GaveUp(f"{path} is a binary file")
    return Wording(body=text.replace("\r\n", "\n"))


def _mock_call(call: ToolCall) -> object:
    """Return a call in the shape that patterns for `claude plugin eval` expect."""
    verdict = {"isError": True, "verdict": "tool_error"} if call["failed"] else {"verdict": "ok"}
    return {"tool": call["name"], "input": call["input"], "output": call["result"], **verdict}


def _messages(output: Output) -> Iterator[object]:
    """Yield the run in the shape of Claude Code's stream, which patterns for `claude plugin eval` expect."""

    def message(role: str, **block: object) -> object:
        return {"type": role, "message": {"role": role, "content": [block]}}

    def turns(after: int) -> Iterator[object]:
        for one in (one for one in output.exchanges if one["after"] == after):
            yield message("assistant", type="text", text=one["said"])
            yield message("user", type="text", text=one["answer"])

    for index, call in enumerate(output.calls):
        yield from turns(index)
        if call["said_before"]:
            yield message("assistant", type="text", text=call["said_before"])
        yield message("assistant", type="tool_use", name=call["name"], input=call["input"])
        error = {"is_error": True} if call["refused"] or call["failed"] else {}
        yield message("user", type="tool_result", content=call["result"], **error)
    yield from turns(len(output.calls))
    yield message("assistant", type="text", text=output.reply)


def _on_text(check: Regex | MinLength | JsonSchema, output: Output) -> Grade:
    focus, where = check.focus, focus_name(check.focus)
    if focus.kind == "file" and not (output.folder / focus.path).is_file():
        return Grade(passed=False, evidence=f"The run left no file {focus.path}.")
    wording = _wording(focus, output)
    text, gap = wording.body, wording.gap
    if isinstance(check, JsonSchema):
        return _json_schema(check, text, where)
    if isinstance(check, MinLength):
        lines = [line for line in text.splitlines() if line.strip()]
        length = len({"characters": text.strip(), "words": text.split(), "lines": lines}[check.unit])
        if gap and length < check.min:
            raise GaveUp(gap)
        evidence = f"Counted {length:,} {check.unit} in {where}; wanted at least {check.min:,}."
        return Grade(passed=length >= check.min, evidence=evidence)
    searched = f"{text}\n{wording.asides}" if wording.asides else text
    [(count, first)] = count_matches(check.pattern, check.flags, [searched])
    gap = gap or (wording.number_gap if _SEEKS_NUMBER.search(check.pattern) else "")
    if gap and (count < check.min if check.max is None else count <= check.max):  # more matches could change the grade
        raise GaveUp(gap)
    example = f', first as "{_short(first)}"' if count else ""
    return _counted(check, count, f"/{_short(check.pattern)}/ matched {where} {_often(count)}{example}")


def _json_schema(check: JsonSchema, text: str, where: str) -> Grade:
    """A reply may wrap its JSON in a code fence, and the last one counts. A file must be JSON throughout."""
    fenced = _FENCED.findall(text) if check.focus.kind == "reply" else []
    try:
        value = json.loads(fenced[-1] if fenced else text, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        return Grade(passed=False, evidence=f"There is no valid JSON in {where}: {_short(str(error))}.")
    if violation := schema_violation(check.schema, value):
        return Grade(passed=False, evidence=f"The JSON in {where} breaks the schema {_short(violation, 300)}.")
    return Grade(passed=True, evidence=f"The JSON in {where} fits the schema.")


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


def _file_exists(check: FileExists, output: Output) -> Grade:
    written = [*output.created, *output.changed]
    if fits := _fitting(check.path, written):
        return Grade(passed=check.exists, evidence=f"The run wrote {listed(fits)}.")
    return Grade(
        passed=not check.exists, evidence=f"Nothing fits {check.path}: the run wrote {listed(written) or 'no file'}."
    )


def _sha256(check: Sha256, output: Output) -> Grade:
    present = [file.relative_to(output.folder).as_posix() for file in output.folder.rglob("*") if file.is_file()]
    given = re.findall(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])", output.reply.lower())
    evidence = f"The run left no file {check.path}."
    for path in _fitting(check.path, sorted(present)):
        actual = sha256_of(output.folder / path)
        if actual in given:
            return Grade(passed=True, evidence=f"The reply gives {actual}, the SHA-256 of {path}.")
        evidence = f"The SHA-256 of {path} is {actual}, and the reply gives {listed(given) or 'none'}."
    return Grade(passed=False, evidence=evidence)


def _tool_used(check: ToolUsed, output: Output) -> Grade:
    used, refused = _calls(check.call, output)
    beside = f", not counting {len(refused)} {_why_not_made(refused, output)}" if refused else ""
    tried = sum(is_unmatched(output.calls[number - 1]) for number in refused)  # it ran, so it breaks a limit
    count = len(used) + tried if check.max is not None and len(used) + tried > check.max else len(used)
    return _counted(check, count, f"{check.call} was called {_often(len(used))}{beside}")


def _asked(check: Asked, output: Output) -> Grade:
    """A question counts whether or not anyone answered it, and a call whether or not it went through."""
    turns = [*((one["after"], one["said"]) for one in output.exchanges), (len(output.calls), output.reply)]
    in_prose = [after for after, said in turns if asks(said)]
    by_tool = [index for index, call in enumerate(output.calls) if call["name"] == ASK and _was_put(call)]
    if (calls_before := min((*in_prose, *by_tool), default=None)) is None:
        return Grade(passed=False, evidence="The user was asked nothing.")
    first = min(chain(*_calls(check.before, output)), default=None) if check.before else None
    if first is not None and first <= calls_before:
        return Grade(passed=False, evidence=f"{check.before} came as call {first}, before any question.")
    return Grade(passed=True, evidence=f"The user was first asked after {counted(calls_before, 'tool call')}.")


def _was_put(call: ToolCall) -> bool:
    return call["refused"] or not call["failed"]


def _command(check: Command, output: Output) -> Grade:
    done = output.checked[check.run]
    if done.exit is None or (done.exit == _NOT_FOUND and "command not found" in done.output):
        raise GaveUp("the command did not end in time" if done.exit is None else done.output)
    said = f": {' '.join(masked(done.output).split())[-300:]}" if done.output else "."
    return Grade(passed=done.exit == 0, evidence=f"It exited with {done.exit}{said}")


def _tool_order(check: ToolOrder, output: Output) -> Grade:
    firsts = []
    for pattern in (check.before, check.after):
        used, refused = _calls(pattern, output)
        if not used:
            return Grade(
                passed=False, evidence=f"{pattern} was {_why_not_made(refused, output) if refused else 'never called'}."
            )
        firsts.append(used[0])
    evidence = f"{check.before} first came as call {firsts[0]}, and {check.after} as call {firsts[1]}."
    return Grade(passed=firsts[0] < firsts[1], evidence=evidence)


def _calls(pattern: CallPattern, output: Output) -> tuple[list[int], list[int]]:
    """Return the numbers of the fitting calls that went through, and of those that were refused or absent."""
    calls = [(number, call) for number, call in enumerate(output.calls, start=1) if call["name"] == pattern.tool]
    if pattern.input_match:
        matches = count_matches(pattern.input_match, "", [_compact(call["input"]) for _, call in calls])
        calls = [one for one, (count, _) in zip(calls, matches, strict=True) if count]
    stopped = [number for number, call in calls if call["refused"] or is_absent(call) or is_unmatched(call)]
    return [number for number, _ in calls if number not in stopped], stopped


def _why_not_made(numbers: list[int], output: Output) -> str:
    call = output.calls[numbers[0] - 1]
    return "in vain, as it is absent" if is_absent(call) else "refused" if call["refused"] else "left with no answer"


def _fitting(glob: str, paths: list[str]) -> list[str]:
    if glob in paths or not re.search(r"[*?]", glob):
        return [path for path in paths if path == glob]
    pattern = "".join(_GLOB_PARTS.get(part) or escaped(part) for part in re.findall(r"\*\*/?|.", glob, re.DOTALL))
    return [path for path, (count, _) in zip(paths, count_matches(f"^{pattern}$", "", paths), strict=True) if count]


def _counted(check: Regex | ToolUsed, count: int, seen: str) -> Grade:
    passed = check.min <= count and (check.max is None or count <= check.max)
    return Grade(passed=passed, evidence=f"{seen}; wanted {times(check.min, check.max)}.")


def _often(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _short(text: str, limit: int = 80) -> str:
    return clipped(" ".join(text.splitlines()), limit)
