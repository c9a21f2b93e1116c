"""The checks that a model grades."""

from dataclasses import dataclass

from skillgauge.checks.check import EVERYTHING, TRACE, Check, Focus, ReadFile, UnknownKey
from skillgauge.checks.values import Values, text_of

# A case that has no other check gets one that starts with these words.
AS_EXPECTED = "The result is in substance this expected_output: "


@dataclass(frozen=True, kw_only=True)
class Prose(Check):
    """A statement for the grader. With a `reference` transcript, the run must be no worse than that one."""

    TYPE = "llm"
    KEYS = ("criteria", "focus")
    BODY_KEY = "criteria"

    focus: Focus = EVERYTHING
    reference: str = ""

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        return cls(text=text_of(fields, "criteria").strip(), focus=Focus.read(fields, "focus"))

    def correction(self, key: UnknownKey) -> str | None:
        if self.focus.kind != "reply":
            return None
        return '"focus": {"path": ...}' if key.names_a_file else '"focus"' if key.moves_the_focus else None

    def own_keys(self) -> Values:
        return {"criteria": self.text, "focus": None if self.reference else self.focus.as_value()}

    def for_plugin_eval(self) -> Check:
        return self


class Baseline(Prose):
    """The statement that has a `reference`. With an empty file for one, it is an ordinary statement."""

    TYPE = "baseline"
    KEYS = ("baseline_file", "criteria")

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        text = text_of(fields, "criteria", "The run is no worse than the reference transcript").strip()
        reference = read_file(text_of(fields, "baseline_file"))
        return (cls if reference else Prose)(text=text, focus=TRACE, reference=reference)
