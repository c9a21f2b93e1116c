"""The checks on a text: the reply, the transcript or the words of a file."""

import json
import re
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

from skillgauge.checks.by_code import focused_wording, short
from skillgauge.checks.check import (
    REPLY,
    Check,
    CountingCheck,
    Focus,
    ReadFile,
    UnknownKey,
    how_often,
    read_range,
    times,
)
from skillgauge.checks.documents.document import Wording
from skillgauge.checks.output import Grade, Output
from skillgauge.checks.values import BadValue, Values, text_of, whole
from skillgauge.settings.schemas import Json
from skillgauge.text.bounded import GaveUp, count_matches, schema_violation
from skillgauge.text.js_regex import without_leading_flags

_FENCED = re.compile(r"^ *```(?:json)? *\n(.*?)^ *```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
# A pattern seeks a number if it has a class of digits, or a digit that is no part of a word such as "Q3".
_SEEKS_NUMBER = re.compile(r"\\d|(?:\\[a-zA-Z]|(?<![a-zA-Z\d]))\d")
# Other tools' keys for letter case, each with the value that asks to ignore it.
_ANY_CASE = (("ignorecase", True), ("caseinsensitive", True), ("casesensitive", False))


@dataclass(frozen=True, kw_only=True)
class TextCheck(Check):
    """A check on the text of its `focus`. It fails if that is a file which the run did not leave."""

    focus: Focus = REPLY

    @property
    def target(self) -> object:
        return self.focus.as_value()

    def grade(self, output: Output) -> Grade:
        if self.focus.kind == "file" and not (output.folder / self.focus.path).is_file():
            return Grade(passed=False, evidence=f"The run left no file {self.focus.path}.")
        return self.grade_text(focused_wording(self.focus, output))

    def grade_text(self, wording: Wording) -> Grade:
        raise NotImplementedError

    def correction(self, key: UnknownKey) -> str | None:
        if self.focus.kind == "reply" and (key.names_a_file or key.moves_the_focus):
            return '"path"' if key.names_a_file else '"target"'
        return super().correction(key)


@dataclass(frozen=True, kw_only=True)
class Regex(TextCheck, CountingCheck):
    """A JavaScript pattern matches from `min` to `max` times."""

    TYPE = "regex"
    KEYS = ("pattern", "flags", "match", "min", "max", "target", "path")
    BODY_KEY = "pattern"

    pattern: str
    flags: str = ""

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        pattern, flags, focus = text_of(fields, "pattern"), text_of(fields, "flags", ""), Focus.read(fields, "target")
        match = re.fullmatch(r"contains|(not_contains)|count:([0-9]{1,9})", text_of(fields, "match", "contains"))
        if not match or ("match" in fields and fields.keys() & {"min", "max"}):
            raise BadValue('"match" must be contains, not_contains or count:N, and does not go with "min" or "max"')
        least, most = (int(match[2] or 0),) * 2 if match.lastindex else read_range(fields)
        how = "does not match" if most == 0 else "matches"
        count = "" if most == 0 or (least, most) == (1, None) else f" {times(least, most)}"
        text = f"/{pattern}/{flags} {how} {focus}{count}"
        return cls(text=text, pattern=pattern, flags=flags, focus=focus, min=least, max=most)

    def grade_text(self, wording: Wording) -> Grade:
        searched = f"{wording.body}\n{wording.asides}" if wording.asides else wording.body
        [(count, first)] = count_matches(self.pattern, self.flags, [searched])
        gap = wording.gap or (wording.number_gap if _SEEKS_NUMBER.search(self.pattern) else "")
        if gap and (count < self.min if self.max is None else count <= self.max):  # more matches could change the grade
            raise GaveUp(gap)
        example = f', first as "{short(first)}"' if count else ""
        return self.grade_count(count, f"/{short(self.pattern)}/ matched {self.focus} {how_often(count)}{example}")

    def correction(self, key: UnknownKey) -> str | None:
        has_letters = self.pattern.lower() != self.pattern.upper()
        minds_case = has_letters and "i" not in self.flags and not self.pattern.startswith("(?i")
        return '"flags": "i"' if minds_case and (key.name, key.flag) in _ANY_CASE else super().correction(key)

    def patterns(self) -> list[tuple[str, str]]:
        return [(self.pattern, self.flags)]

    def own_keys(self) -> Values:
        named = {(1, None): "contains", (0, 0): "not_contains"}.get((self.min, self.max))
        match = named or (f"count:{self.min}" if self.min == self.max else None)
        count = {"match": match} if match else {"min": self.min, "max": self.max}
        return {"pattern": self.pattern, "flags": self.flags, "target": self.target, **count}

    def for_plugin_eval(self) -> Check | None:
        """That tool has no range of matches, and takes no leading `(?i)`."""
        pattern, flags = without_leading_flags(self.pattern, self.flags)
        return replace(self, pattern=pattern, flags=flags) if "match" in self.own_keys() else None


@dataclass(frozen=True, kw_only=True)
class MinLength(TextCheck):
    TYPE = "min_length"
    KEYS = ("min", "unit", "target", "path")

    min: int
    unit: Literal["characters", "words", "lines"] = "characters"

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        least, unit, focus = whole(fields, "min", 1), fields.get("unit", "characters"), Focus.read(fields, "target")
        if least is None or unit not in ("characters", "words", "lines"):
            raise BadValue('give "min", and as "unit" characters, words or lines')
        return cls(text=f"At least {least} {unit} in {focus}", min=least, unit=unit, focus=focus)

    def grade_text(self, wording: Wording) -> Grade:
        lines = [line for line in wording.body.splitlines() if line.strip()]
        length = len({"characters": wording.body.strip(), "words": wording.body.split(), "lines": lines}[self.unit])
        if wording.gap and length < self.min:
            raise GaveUp(wording.gap)
        evidence = f"Counted {length:,} {self.unit} in {self.focus}; wanted at least {self.min:,}."
        return Grade(passed=length >= self.min, evidence=evidence)


@dataclass(frozen=True, kw_only=True)
class JsonSchema(TextCheck):
    """A reply may wrap its JSON in a code fence, and the last one counts. A file must be JSON throughout."""

    TYPE = "json_schema"
    KEYS = ("schema", "target", "path")

    schema: Json

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        focus, schema = Focus.read(fields, "target"), fields.get("schema")
        try:
            schema = json.loads(read_file(schema)) if isinstance(schema, str) else schema
        except (ValueError, RecursionError) as error:
            raise BadValue(f"{schema} is not valid JSON: {error}") from error
        if not isinstance(schema, dict):
            raise BadValue('"schema" must be a JSON Schema object, or the path of a file that holds one')
        return cls(text=f"JSON in {focus} fits the schema", schema=schema, focus=focus)

    def grade_text(self, wording: Wording) -> Grade:
        fenced = _FENCED.findall(wording.body) if self.focus.kind == "reply" else []
        try:
            value = json.loads(fenced[-1] if fenced else wording.body, parse_constant=_not_json)
        except (ValueError, RecursionError) as error:
            return Grade(passed=False, evidence=f"There is no valid JSON in {self.focus}: {short(str(error))}.")
        if violation := schema_violation(self.schema, value):
            return Grade(passed=False, evidence=f"The JSON in {self.focus} breaks the schema {short(violation, 300)}.")
        return Grade(passed=True, evidence=f"The JSON in {self.focus} fits the schema.")

    def own_keys(self) -> Values:
        return {"schema": self.schema or {"$comment": "any"}, "target": self.target}


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")
