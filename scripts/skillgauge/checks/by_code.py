"""Running a check that code can make, and the texts of a run that such checks examine."""

import json
from collections.abc import Iterator

from skillgauge.checks.check import TRACE, Check, Focus
from skillgauge.checks.documents.document import Wording
from skillgauge.checks.output import Grade, Output
from skillgauge.records.transcript import ToolCall
from skillgauge.settings.files import Unreadable, read_bytes
from skillgauge.text.bounded import GaveUp
from skillgauge.text.js_regex import BadPattern
from skillgauge.text.phrases import clipped


def run_check(check: Check, output: Output) -> Grade:
    """Grade any check but `Prose`. One that cannot be made has `passed` None."""
    try:
        return check.grade(output)
    except BadPattern as error:
        return Grade(passed=None, evidence=f"The pattern cannot be used: {error}.")
    except (GaveUp, Unreadable, OSError) as error:
        return Grade(passed=None, evidence=f"The check could not be made: {short(str(error), 300)}.")


def focused_text(focus: Focus, output: Output) -> str | None:
    """Return the text of a focus, or None for one that holds files."""
    match focus.kind:
        case "reply":
            return output.reply
        case "trace":
            return "\n".join(map(compact_json, _messages(output)))
        case "files":
            return "\n".join(output.created)
        case "mock_calls":
            return "\n".join(compact_json(_mock_call(call)) for call in output.calls if call["name"] in output.mocked)
    return None


def focused_wording(focus: Focus, output: Output) -> Wording:
    """Return the words of any focus. Raise `GaveUp` for a single file that cannot be read."""
    if focus.kind == "file":
        return _file_wording(focus.path, output)
    if focus.kind != "all":
        return Wording(body=focused_text(focus, output) or "")
    parts = [focused_wording(TRACE, output)]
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
    from skillgauge.checks.documents.reading import plain_text, read_document  # listing cases never needs these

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
        for exchange in output.exchanges:
            if exchange["after"] == after:
                yield message("assistant", type="text", text=exchange["said"])
                yield message("user", type="text", text=exchange["answer"])

    for index, call in enumerate(output.calls):
        yield from turns(index)
        if call["said_before"]:
            yield message("assistant", type="text", text=call["said_before"])
        yield message("assistant", type="tool_use", name=call["name"], input=call["input"])
        error = {"is_error": True} if call["refused"] or call["failed"] else {}
        yield message("user", type="tool_result", content=call["result"], **error)
    yield from turns(len(output.calls))
    yield message("assistant", type="text", text=output.reply)


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def short(text: str, limit: int = 80) -> str:
    return clipped(" ".join(text.splitlines()), limit)
