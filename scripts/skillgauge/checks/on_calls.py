"""The checks on what the agent did: the tools that it called, and the questions that it asked."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import chain

from skillgauge.checks.asking import asks
from skillgauge.checks.by_code import compact_json
from skillgauge.checks.check import (
    TRACE,
    Check,
    CountingCheck,
    ReadFile,
    UnknownKey,
    how_often,
    read_range,
    times,
)
from skillgauge.checks.output import Grade, Output
from skillgauge.checks.prose import Prose
from skillgauge.checks.values import Values, non_empty, text_of
from skillgauge.records.transcript import ASK, ToolCall, is_absent, is_unmatched
from skillgauge.text.bounded import count_matches
from skillgauge.text.phrases import counted

# What other tools' checks call `input_match`.
_INPUT = ("input", "args", "arguments", "pattern", "command")


@dataclass(frozen=True, kw_only=True)
class CallPattern:
    """The calls of a tool whose input, as compact JSON, matches a JavaScript pattern."""

    tool: str
    input_match: str = ""

    @staticmethod
    def read(fields: Values, key: str) -> "CallPattern":
        """The value under the key is a tool's name, or an object with `tool` and `input_match`."""
        if isinstance(value := fields.get(key), Mapping):
            return CallPattern(tool=text_of(value, "tool"), input_match=text_of(value, "input_match", ""))
        return CallPattern(tool=text_of(fields, key))

    def as_keys(self) -> Values:
        return non_empty(**asdict(self))

    def find(self, output: Output) -> tuple[list[int], list[int]]:
        """Return the numbers of the fitting calls that went through, and of those that did not."""
        calls = {number: call for number, call in enumerate(output.calls, start=1) if call["name"] == self.tool}
        if self.input_match:
            matches = count_matches(self.input_match, "", [compact_json(call["input"]) for call in calls.values()])
            calls = {number: calls[number] for number, (count, _) in zip(calls, matches, strict=True) if count}
        stopped = [number for number, call in calls.items() if call["refused"] or is_absent(call) or is_unmatched(call)]
        return [number for number in calls if number not in stopped], stopped

    def __str__(self) -> str:
        return f"{self.tool} with /{self.input_match}/" if self.input_match else self.tool


@dataclass(frozen=True, kw_only=True)
class ToolUsed(CountingCheck):
    TYPE = "tool_used"
    KEYS = ("tool", "input_match", "min", "max")

    call: CallPattern

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        call = CallPattern(tool=text_of(fields, "tool"), input_match=text_of(fields, "input_match", ""))
        least, most = read_range(fields)
        text = f"Never calls {call}" if most == 0 else f"Calls {call} {times(least, most)}"
        return cls(text=text, call=call, min=least, max=most)

    def grade(self, output: Output) -> Grade:
        used, stopped = self.call.find(output)
        beside = f", not counting {len(stopped)} {_why_stopped(stopped, output)}" if stopped else ""
        # A command for which no stand-in had an answer did run, so it counts against `max`.
        tried = sum(is_unmatched(output.calls[number - 1]) for number in stopped)
        count = len(used) + tried if self.max is not None and len(used) + tried > self.max else len(used)
        return self.grade_count(count, f"{self.call} was called {how_often(len(used))}{beside}")

    def correction(self, key: UnknownKey) -> str | None:
        return '"input_match"' if key.name in _INPUT and not self.call.input_match else super().correction(key)

    def patterns(self) -> list[tuple[str, str]]:
        return [(self.call.input_match, "")]

    def own_keys(self) -> Values:
        return {**self.call.as_keys(), "min": self.min, "max": self.max}

    def for_plugin_eval(self) -> Check:
        return self

    @property
    def is_skill_call(self) -> bool:
        return self.call.tool == "Skill"


@dataclass(frozen=True, kw_only=True)
class ToolOrder(Check):
    """Both calls occur, and the first `before` is earlier than the first `after`."""

    TYPE = "tool_order"
    KEYS = ("before", "after")

    before: CallPattern
    after: CallPattern

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        before, after = CallPattern.read(fields, "before"), CallPattern.read(fields, "after")
        return cls(text=f"Calls {before} before {after}", before=before, after=after)

    def grade(self, output: Output) -> Grade:
        firsts = []
        for pattern in (self.before, self.after):
            used, stopped = pattern.find(output)
            if not used:
                why = _why_stopped(stopped, output) if stopped else "never called"
                return Grade(passed=False, evidence=f"{pattern} was {why}.")
            firsts.append(used[0])
        evidence = f"{self.before} first came as call {firsts[0]}, and {self.after} as call {firsts[1]}."
        return Grade(passed=firsts[0] < firsts[1], evidence=evidence)

    def patterns(self) -> list[tuple[str, str]]:
        return [(self.before.input_match, ""), (self.after.input_match, "")]

    def own_keys(self) -> Values:
        return {"before": self.before.as_keys(), "after": self.after.as_keys()}

    def for_plugin_eval(self) -> Check:
        return self


@dataclass(frozen=True, kw_only=True)
class Asked(Check):
    """The user was asked something, and that came before any call that fits `before`."""

    TYPE = "asked"
    KEYS = ("before", "type")  # it needs no key but its type

    before: CallPattern | None = None

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        before = None if fields.get("before") is None else CallPattern.read(fields, "before")
        return cls(text="Asks the user" + (f" before calling {before}" if before else ""), before=before)

    def grade(self, output: Output) -> Grade:
        """A question counts whether or not anyone answered it, and a call whether or not it went through."""
        turns = [*((turn["after"], turn["said"]) for turn in output.exchanges), (len(output.calls), output.reply)]
        in_prose = [after for after, said in turns if asks(said)]
        by_tool = [index for index, call in enumerate(output.calls) if _is_question(call)]
        if (calls_before := min((*in_prose, *by_tool), default=None)) is None:
            return Grade(passed=False, evidence="The user was asked nothing.")
        first = min(chain(*self.before.find(output)), default=None) if self.before else None
        if first is not None and first <= calls_before:
            return Grade(passed=False, evidence=f"{self.before} came as call {first}, before any question.")
        return Grade(passed=True, evidence=f"The user was first asked after {counted(calls_before, 'tool call')}.")

    def patterns(self) -> list[tuple[str, str]]:
        return [(self.before.input_match, "")] if self.before else []

    def own_keys(self) -> Values:
        return {"before": self.before and self.before.as_keys()}

    def for_plugin_eval(self) -> Check:
        text = "The assistant asks the user a question" + (f" before any call of {self.before}" if self.before else "")
        return Prose(text=text, focus=TRACE, weight=self.weight, scored=self.scored)


def _is_question(call: ToolCall) -> bool:
    return call["name"] == ASK and (call["refused"] or not call["failed"])


def _why_stopped(numbers: list[int], output: Output) -> str:
    call = output.calls[numbers[0] - 1]
    return "in vain, as it is absent" if is_absent(call) else "refused" if call["refused"] else "left with no answer"
