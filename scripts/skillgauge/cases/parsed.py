"""What any reader makes of a file: its cases as they are written, and what is wrong with it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skillgauge.cases import words
from skillgauge.cases.document import Fields
from skillgauge.settings.digest import digest

# A skill's name, and whether it must fire. With no name, the skill is the one that the file is about.
Label = tuple[str | None, bool]


@dataclass(frozen=True, kw_only=True)
class RawCase:
    """A trigger case as written. `skill` is a name, "none", or None if it follows from where the file lies."""

    prompt: str
    line: int
    should_trigger: bool
    skill: str | None = None
    alternatives: tuple[str, ...] = ()
    fields: Fields = field(default_factory=dict)

    @property
    def name(self) -> str:
        for key in ("name", "evalname", "slug", "id"):
            value = self.fields[key].value if key in self.fields else None
            if type(value) in (str, int, float) and (name := " ".join(str(value).split())):
                number = re.fullmatch(r"(\d+)(?:\.0)?", name)
                return f"eval-{number[1]}" if number else name
        return f"eval-{digest(self.prompt)[:6]}"


@dataclass(frozen=True, kw_only=True)
class RawTask(RawCase):
    """A task case as written. `lost_checks` say which checks of another tool's format it lacks, and why."""

    should_trigger: bool = True
    lost_checks: tuple[str, ...] = ()

    @property
    def says_what_to_expect(self) -> bool:
        return not self.fields.keys().isdisjoint((*words.TASK_KEYS, *words.CHECK_KEYS))


@dataclass(frozen=True, kw_only=True)
class Grader:
    """A grader of `claude plugin eval`. If it has a file of its own, `body` is the text under the frontmatter."""

    fields: Mapping[str, object]
    file: Path
    line: int
    body: str = ""


@dataclass(frozen=True, kw_only=True)
class CaseFolder:
    """A case of `claude plugin eval`. `settings` merges the keys of case.yaml, its `execution`, and prompt.md."""

    settings: Mapping[str, object]
    context: Fields
    graders: tuple[Grader, ...]


class Message(NamedTuple):
    """A fault or a warning. `file` is set if the line lies in another file, such as a mock."""

    line: int
    text: str
    file: str = ""


@dataclass(kw_only=True)
class ParsedFile:
    """What one file holds: trigger cases in `rows`, and in `tasks` those with checks or no trigger label.

    In a lenient file a fault only leaves its case out. `left_out` counts such cases, and `unread` says why a whole
    file is left out. `has_outcomes` and `has_rates` are signs that it holds results. `folder` is set for a case of
    `claude plugin eval`. Only another tool's file has an `input_folder`, where its paths start, `includes` to read
    next, and `answers`: further files that hold its checks, which a run must not be handed.
    """

    rows: list[RawCase] = field(default_factory=list)
    tasks: list[RawTask] = field(default_factory=list)
    faults: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    has_outcomes: bool = False
    has_rates: bool = False
    is_table: bool = False
    is_lenient: bool = False
    left_out: int = 0
    unread: Message | None = None
    folder: CaseFolder | None = None
    input_folder: Path | None = None
    includes: list[Path] = field(default_factory=list)
    answers: list[Path] = field(default_factory=list)

    @staticmethod
    def unread_for(cause: str, line: int = 1, file: Path | None = None) -> "ParsedFile":
        return ParsedFile(unread=Message(line, cause, str(file or "")))

    def add_triggers(
        self, prompt: str, line: int, labels: Iterable[Label], alternatives: Sequence[str], fields: Fields
    ) -> None:
        """Add a trigger case for each label. Only one that must fire has alternatives."""
        for skill, must in labels:
            others = tuple(alternatives) if must else ()
            self.rows.append(
                RawCase(prompt=prompt, line=line, should_trigger=must, skill=skill, alternatives=others, fields=fields)
            )

    def fault(self, line: int, cause: str, file: Path | None = None) -> None:
        if self.is_lenient:
            self.leave_out(line, f"left out: {cause}", file=file)
        else:
            self.faults.append(Message(line, cause, str(file or "")))

    def leave_out(self, line: int, text: str, cases: int = 1, file: Path | None = None) -> None:
        self.left_out += cases
        self.warn(line, text, file)

    def warn(self, line: int, text: str, file: Path | None = None) -> None:
        self.warnings.append(Message(line, text, str(file or "")))


def in_cases(warning: str, cases: int) -> str:
    """Return one warning for all the cases of a file that it holds for."""
    return warning + (f" ({cases:,} cases)" if cases > 1 else "")
