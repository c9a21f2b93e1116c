"""What every kind of check has: how it is read from a case file, graded, and written out again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from skillgauge.checks.output import Grade, Output
from skillgauge.checks.values import BadValue, Values, inside, non_empty, whole

# Returns the text of a file that a check names.
ReadFile = Callable[[str], str]

# Keys that other tools' checks have and ours do not.
_FILE = ("file", "files", "filename", "filepath", "outputfile", "outputpath", "targetfile", "infile", "paths", "glob")
_NEGATED = ("not", "negate", "negated", "invert", "absent", "mustnotmatch", "shouldnotmatch")
_WANTED = ("expect", "expected", "matches", "mustmatch", "shouldmatch", "present", "exists", "shouldexist", "mustexist")
_LEAST = ("mincount", "minmatches", "mincalls", "atleast")
_MOST = ("count", "times", "maxcount", "maxmatches", "maxcalls", "atmost")


class UnknownKey(NamedTuple):
    """A key that a check does not read, in lower case without separators. `flag` is its value as a yes or no."""

    name: str
    value: object
    flag: bool | None

    @property
    def negates(self) -> bool:
        return bool(self.flag) if self.name in _NEGATED else self.name in _WANTED and self.flag is False

    @property
    def names_a_file(self) -> bool:
        return self.name in _FILE and not isinstance(self.value, bool)

    @property
    def moves_the_focus(self) -> bool:
        """Whether it is `focus` or `target`, and asks for anything but the reply."""
        text = str(self.value)
        is_path = "path" in self.value if isinstance(self.value, dict) else "." in text.strip(".") and " " not in text
        return self.name in ("focus", "target") and (is_path or text in ("trace", "files", "mock_calls"))


@dataclass(frozen=True, kw_only=True)
class Check:
    """A test of a task's output. A kind of check sets `TYPE` and `KEYS`, and defines `read` and `grade`.

    `text` says what must hold. A check that is not `scored` is shown and counts in neither arm.
    `name` is that of a `claude plugin eval` grader, and empty for other checks.
    """

    TYPE: ClassVar[str]
    # An object that has a sentence and none of these keys is prose, whose `type` is only a label.
    KEYS: ClassVar[tuple[str, ...]]
    # The key whose value a grader's Markdown file may give as its body.
    BODY_KEY: ClassVar[str | None] = None

    text: str
    weight: float = 1.0
    scored: bool = True
    name: str = ""

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> "Check":
        """Build the check from its keys, with a sentence as its `text`. Raise `BadValue` if they cannot be used."""
        raise NotImplementedError

    def grade(self, output: Output) -> Grade:
        """Grade a run. Raise `GaveUp` if the check cannot be made."""
        raise NotImplementedError

    def correction(self, key: UnknownKey) -> str | None:
        """Return what to write in place of an unknown key, if ignoring that key would change what is tested."""
        return None

    def patterns(self) -> list[tuple[str, str]]:
        """Return its JavaScript patterns with their flags, so that a broken one is reported before any run."""
        return []

    def own_keys(self) -> Values:
        """Return the values from which `read` builds this check. By default, each is the attribute of its name."""
        return {key: getattr(self, key) for key in self.KEYS if hasattr(self, key)}

    def for_plugin_eval(self) -> "Check | None":
        """Return the nearest check that `claude plugin eval` can run. With None, it is reported as not carried."""
        return None

    @property
    def is_skill_call(self) -> bool:
        """Whether it only watches the Skill tool. The arm without the skill could never pass such a check."""
        return False

    def as_keys(self) -> dict[str, object]:
        """Return the check as a case file writes it, less its text and the path of a reference."""
        arm = "with-only" if not self.scored else "both" if self.is_skill_call else None
        return non_empty(type=self.TYPE, **self.own_keys(), weight=None if self.weight == 1 else self.weight, arm=arm)


@dataclass(frozen=True, kw_only=True)
class CountingCheck(Check):
    """A check that something happens from `min` to `max` times."""

    min: int = 1
    max: int | None = None

    def grade_count(self, count: int, seen: str) -> Grade:
        passed = self.min <= count and (self.max is None or count <= self.max)
        return Grade(passed=passed, evidence=f"{seen}; wanted {times(self.min, self.max)}.")

    def correction(self, key: UnknownKey) -> str | None:
        if key.negates and self.max != 0:
            return '"max": 0'
        differs = (key.name in _LEAST and key.value != self.min) or (key.name in _MOST and key.value != self.max)
        return '"min" and "max"' if type(key.value) is int and differs else None


def read_range(fields: Values) -> tuple[int, int | None]:
    least, most = whole(fields, "min"), whole(fields, "max")
    least = int(most != 0) if least is None else least
    if most is not None and least > most:
        raise BadValue('"min" is above "max", so the check cannot pass')
    return least, most


def times(least: int, most: int | None) -> str:
    """Return a range of counts in words, such as "at least once"."""
    top = least if most is None else most
    count = "once" if top == 1 else f"{top} times"
    if most is None:
        return f"at least {count}"
    return f"exactly {count}" if least == most else f"{least} to {most} times" if least else f"at most {count}"


def how_often(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


@dataclass(frozen=True, kw_only=True)
class Focus:
    """What a check examines: the final reply, the transcript, the new files' names, one file, or all of these.

    `mock_calls` are the calls to mocked tools, with their answers.
    """

    kind: Literal["reply", "trace", "files", "file", "all", "mock_calls"]
    path: str = ""

    @staticmethod
    def read(fields: Values, key: str) -> "Focus":
        match fields.get(key, {"path": fields["path"]} if "path" in fields else "last_message"):
            case {"path": str(path)} if path.strip():
                return Focus(kind="file", path=inside(path))
            case "last_message":
                return REPLY
            case "trace" | "files" | "mock_calls" as kind:
                return Focus(kind=kind)
        raise BadValue(f'"{key}" must be last_message, trace, files or {{source: file, path: ...}}')

    def as_value(self) -> object:
        """Return the focus as a case file writes it. That has no word for "all", and the transcript comes nearest."""
        if self.kind == "file":
            return {"source": "file", "path": self.path}
        return {"reply": "last_message", "all": "trace"}.get(self.kind, self.kind)

    def __str__(self) -> str:
        names = {"reply": "the reply", "trace": "the transcript", "files": "the list of new files", "all": "the output"}
        return self.path or names.get(self.kind, "the calls to mocked tools")


REPLY, TRACE, EVERYTHING = Focus(kind="reply"), Focus(kind="trace"), Focus(kind="all")
