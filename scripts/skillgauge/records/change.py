"""What `evaluate --since` found about the change itself."""

from typing import Literal, TypedDict

from skillgauge.stats.flips import Flip

ChangedPart = Literal["added", "removed", "description", "body", "cases"]


class ChangedSkill(TypedDict):
    """A skill, command or agent. "description" covers its name too, and "body" its other files."""

    name: str
    path: str
    parts: list[ChangedPart]


class ChangedCase(TypedDict):
    """A case that is wrong now, or that saved evidence shows to be "mended". `name` is a prompt, or a task's name.

    It "broke" if it was reliably right and is reliably wrong. One that "varies" goes either way, an "unsure" one lacks
    trials, and a "new" one has no base. `detail` says what fired, or which checks fail. It `fails` the command unless
    the gate or the baseline accepts it.
    """

    kind: Literal["trigger", "task"]
    name: str
    skill: str | None
    path: str | None
    source: str
    outcome: Flip | Literal["new", "mended"]
    detail: str
    fails: bool


class Coverage(TypedDict):
    """The cases that the change calls for, and those of them that were `measured`. `reason` is for the rest."""

    due: int
    measured: int
    reason: str | None


class ChangeResults(TypedDict):
    """`untested` names the skills whose body changed and on which no task ran."""

    commit: str
    skills: list[ChangedSkill]
    cases: list[ChangedCase]
    triggers: Coverage
    tasks: Coverage
    untested: list[str]
