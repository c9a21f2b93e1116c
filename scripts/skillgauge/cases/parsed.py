"""What any reader makes of a file: its cases as they are written, and what is wrong with it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skillgauge.cases import words
from skillgauge.cases.document import Fields, Malformed, MissingInput
from skillgauge.checks.values import BadValue
from skillgauge.settings.digest import digest
from skillgauge.text.phrases import shown

# A skill's name, and whether it must fire. With no name, the skill is the one that the file is about.
Label = tuple[str | None, bool]
NO_TASK = "the checks are ignored, since a case that must not fire is no task"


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
    """A warning, or a fault that costs some `cases`. `file` is set if the line lies in another file, such as a mock."""

    line: int
    text: str
    file: str = ""
    cases: int = 0

    def place(self, own_file: Path) -> str:
        return f"{shown(self.file or own_file)}:{self.line}"


@dataclass(kw_only=True)
class ParsedFile:
    """What one file holds: trigger cases in `rows`, and in `tasks` those with checks or no trigger label.

    `faults` say why cases are left out, and `unread` why the whole file is. `folder` is set for a case of
    `claude plugin eval`. Only another tool's file has an `input_folder`, where its paths start, `includes` to read
    next, and `answers`: further files that hold its checks, which a run must not be handed.
    """

    rows: list[RawCase] = field(default_factory=list)
    tasks: list[RawTask] = field(default_factory=list)
    faults: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    notes: dict[str, set[int]] = field(default_factory=dict)
    outcome_keys: set[str] = field(default_factory=set)  # the signs that it holds results
    is_table: bool = False
    unread: Message | None = None
    folder: CaseFolder | None = None
    input_folder: Path | None = None
    includes: list[Path] = field(default_factory=list)
    answers: list[Path] = field(default_factory=list)

    def add_triggers(
        self, prompt: str, line: int, labels: Iterable[Label], alternatives: Sequence[str], fields: Fields
    ) -> None:
        """Add a trigger case for each label. Only one that must fire has alternatives."""
        for skill, must in labels:
            others = tuple(alternatives) if must else ()
            self.rows.append(
                RawCase(prompt=prompt, line=line, should_trigger=must, skill=skill, alternatives=others, fields=fields)
            )

    def leave_out(self, line: int, cause: str, cases: int = 1, file: Path | None = None) -> None:
        self.faults.append(Message(line, cause, str(file or ""), cases))

    @contextmanager
    def guard(self, line: int) -> Iterator[None]:
        """Leave out the one case that the block fails on, and go on with the rest of the file."""
        try:
            yield
        except (BadValue, MissingInput) as error:
            self.leave_out(line, str(error))
        except Malformed as error:
            self.leave_out(error.line, str(error), file=error.file)

    def warn(self, line: int, text: str) -> None:
        self.warnings.append(Message(line, text))

    def note(self, line: int, text: str) -> None:
        """Warn once in the file, at the first case that the text holds for."""
        self.notes.setdefault(text, set()).add(line)
