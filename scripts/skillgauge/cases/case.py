"""A case: a prompt with an expectation."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.skill import Skill
from skillgauge.checks.kinds import AS_EXPECTED, Check, Command, Prose
from skillgauge.records.omitted import UNREADABLE, Omitted, omitted
from skillgauge.records.scene import NO_SCENE, SHELL, TRUST, Scene
from skillgauge.records.trigger import situation_of
from skillgauge.settings.errors import CannotMeasure
from skillgauge.text.phrases import counted

MAX_MESSAGES = 20


@dataclass(frozen=True, kw_only=True)
class TriggerCase:
    """A prompt on which `skill` must fire, or must not. With no skill it is a `none` case: no skill may fire.

    `scope` holds the skills that a `none` case forbids, which are those that its file covers. It is empty otherwise.
    `alternatives` name other skills that would pass the case too, and may include "none".
    """

    prompt: str
    skill: Skill | None
    should_trigger: bool
    file: Path
    line: int
    scope: frozenset[Skill] = frozenset()
    scene: Scene = NO_SCENE
    alternatives: tuple[str, ...] = ()

    @property
    def situation(self) -> str:
        """What tells a case from another with the same expectation: its prompt, and its scene if it has one."""
        return situation_of(self.prompt, self.scene.key)

    @property
    def flags(self) -> list[str]:
        """The flags that the case needs to run. A trigger trial has no shell, so stand-in commands need no flag."""
        return [TRUST] if (self.scene.setup or self.scene.scaffold) and not self.scene.problem else []


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskCase:
    """A task for `skill`, and the checks on its result, of which there may be none. `expected` describes success."""

    name: str
    prompt: str
    skill: Skill
    file: Path
    line: int
    checks: tuple[Check, ...] = ()
    scene: Scene = NO_SCENE
    expected: str = ""
    runs: int | None = None
    max_turns: int | None = None
    timeout_s: float | None = None
    tools: tuple[str, ...] = ()

    @property
    def has_checks(self) -> bool:
        return any(check.scored for check in self.checks)

    @property
    def graded_checks(self) -> tuple[Check, ...]:
        """The checks that a benchmark grades. `expected` becomes one if no other check is scored."""
        if not self.expected or self.has_checks:
            return self.checks
        return (*self.checks, Prose(text=AS_EXPECTED + self.expected))

    @property
    def check_commands(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(check.run for check in self.checks if isinstance(check, Command)))

    @property
    def flags(self) -> list[str]:
        """The flags that the case needs to run."""
        if self.scene.problem:
            return []
        runs = self.scene.setup or self.scene.scaffold or self.check_commands
        return [*([TRUST] if runs else []), *([SHELL] if self.scene.commands else [])]


class Fault(NamedTuple):
    """Why some `cases` of a file are left out, or with 0 the whole file. `place` is `file:line`."""

    file: Path
    place: str
    cause: str
    cases: int

    def __str__(self) -> str:
        return f"{self.place}: {counted(self.cases, 'case') if self.cases else 'the file is'} left out: {self.cause}"


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The cases of a target, the files that they came from, and what the author should know about them."""

    triggers: tuple[TriggerCase, ...] = ()
    repeated: tuple[TriggerCase, ...] = ()  # exact copies of those in `triggers`, which never run
    tasks: tuple[TaskCase, ...] = ()
    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()
    omitted: tuple[Omitted, ...] = ()  # counts what the faults cost

    @property
    def first_faults(self) -> list[str]:
        return list(map(str, self.faults[:MAX_MESSAGES]))

    def require_whole(self, *, strict: bool) -> None:
        """Under --strict, stop a command whose result has no place for what was left out."""
        if strict and self.faults:
            raise CannotMeasure("\n".join(("--strict was given, and not every case can be used", *self.first_faults)))


def unreadable(*suites: Suite) -> tuple[Omitted, ...]:
    """Count the files and cases that faults cost. A fault that several of the suites have counts once."""
    faults = Counter[Fault]()
    for suite in suites:
        faults |= Counter(suite.faults)
    files = (fault.file for fault in faults if not fault.cases)
    cases = (fault.file for fault in faults.elements() for _ in range(fault.cases))
    return (*omitted("case file", UNREADABLE, dict.fromkeys(files)), *omitted("case", UNREADABLE, cases))
