"""The checks of a task case, as data."""

from dataclasses import dataclass
from typing import Literal

from skillgauge.settings.schemas import Json


@dataclass(frozen=True, kw_only=True)
class Focus:
    """What a check examines: the final reply, the transcript, the new files' names, one file, or all of these.

    `mock_calls` are the calls to mocked tools, with their answers.
    """

    kind: Literal["reply", "trace", "files", "file", "all", "mock_calls"]
    path: str = ""


REPLY = Focus(kind="reply")
# How the check starts that a case with no other gets.
AS_EXPECTED = "The result is in substance this expected_output: "


@dataclass(frozen=True, kw_only=True)
class Check:
    """`text` says what must hold. A check that is not `scored` is shown and counts in neither arm.

    `name` is that of a `claude plugin eval` grader, and empty for other checks.
    """

    text: str
    weight: float = 1.0
    scored: bool = True
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class Prose(Check):
    """A statement for the grader. With a `reference` transcript, the run must be no worse than that one."""

    focus: Focus = Focus(kind="all")
    reference: str = ""


@dataclass(frozen=True, kw_only=True)
class FileExists(Check):
    """The run created or changed a file that fits the glob `path`, or with `exists` false, none."""

    path: str
    exists: bool = True


@dataclass(frozen=True, kw_only=True)
class Regex(Check):
    """A JavaScript pattern matches from `min` to `max` times."""

    pattern: str
    flags: str = ""
    focus: Focus = REPLY
    min: int = 1
    max: int | None = None


@dataclass(frozen=True, kw_only=True)
class MinLength(Check):
    min: int
    unit: Literal["characters", "words", "lines"] = "characters"
    focus: Focus = REPLY


@dataclass(frozen=True, kw_only=True)
class JsonSchema(Check):
    schema: Json
    focus: Focus = REPLY


@dataclass(frozen=True, kw_only=True)
class Sha256(Check):
    """The reply holds the SHA-256 of a file in the workspace that fits the glob `path`."""

    path: str


@dataclass(frozen=True, kw_only=True)
class CallPattern:
    """The calls of a tool whose input, as compact JSON, matches a JavaScript pattern."""

    tool: str
    input_match: str = ""

    def __str__(self) -> str:
        return f"{self.tool} with /{self.input_match}/" if self.input_match else self.tool


@dataclass(frozen=True, kw_only=True)
class ToolUsed(Check):
    call: CallPattern
    min: int = 1
    max: int | None = None


@dataclass(frozen=True, kw_only=True)
class ToolOrder(Check):
    """Both calls occur, and the first `before` is earlier than the first `after`."""

    before: CallPattern
    after: CallPattern


@dataclass(frozen=True, kw_only=True)
class Asked(Check):
    """The user was asked something, and that came before any call that fits `before`."""

    before: CallPattern | None = None


@dataclass(frozen=True, kw_only=True)
class Command(Check):
    """A shell command exits 0 in the finished workspace."""

    run: str


def focus_name(focus: Focus) -> str:
    """Return a focus as a sentence names it."""
    names = {"reply": "the reply", "trace": "the transcript", "files": "the list of new files", "all": "the output"}
    return focus.path or names.get(focus.kind, "the calls to mocked tools")


def times(least: int, most: int | None) -> str:
    """Return a range of counts in words, such as "at least once"."""
    top = least if most is None else most
    count = "once" if top == 1 else f"{top} times"
    if most is None:
        return f"at least {count}"
    return f"exactly {count}" if least == most else f"{least} to {most} times" if least else f"at most {count}"
