"""What `watch` saves and reports beside an evaluation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from skillgauge.records.common import TargetRecord
from skillgauge.records.trigger import Reach
from skillgauge.text.phrases import clipped, fired_in_turn

if TYPE_CHECKING:
    from typing_extensions import TypeIs

AlarmKind = Literal["validation", "gate", "regression", "unmeasured"]


class SampledCase(TypedDict):
    """`first` tells whether each of the first two trials was right. `fired` is from a wrong trial."""

    prompt: str
    scene: NotRequired[str]
    positive: bool
    first: list[bool]
    passed: bool | None
    fired: list[str]


class Sample(TypedDict):
    """One skill in one run: its cases, and the set-up that they ran in."""

    passed: bool
    cases: list[SampledCase]
    description: str
    siblings: dict[str, str]
    listing: Reach | None
    model: str
    cli_version: str | None
    mid_session: bool


class Alarm(TypedDict):
    """Something that `watch` found wrong. Alarms of different runs with the same `key` are the same alarm.

    A regression's `mid_session` is the kind of trial that showed it.
    """

    kind: AlarmKind
    key: str
    text: str
    skill: str | None
    path: str | None
    flipped: list[SampledCase]
    changes: list[str]
    is_new: NotRequired[bool]
    mid_session: NotRequired[bool]


class AlarmState(TypedDict):
    """A target's open alarms, the keys of those that Slack was told of, and the messages that did not get through."""

    open: list[Alarm]
    told: list[str]
    unsent: list[str]


class WatchErrorRecord(TargetRecord):
    """A target that could not be run."""

    command: Literal["watch"]
    verdict: Literal["unmeasured"]
    error: str
    exit_code: int


def is_error(record: Mapping[str, object]) -> "TypeIs[WatchErrorRecord]":
    return "error" in record


def alarm_details(alarm: Alarm, most_prompts: int = 20) -> list[str]:
    """Return what changed, then the prompts that flipped, for Slack and the reports alike."""
    more = len(alarm["flipped"]) - most_prompts
    rest = [f"{more} more prompts flipped"] if more > 0 else []
    return [*alarm["changes"], *map(_flip, alarm["flipped"][:most_prompts]), *rest]


def _flip(case: SampledCase) -> str:
    fired = fired_in_turn(case["fired"])
    how = f"{fired} fired instead" if case["positive"] else "it fired, and should not"
    return f'"{clipped(case["prompt"], 200)}": {how}{", in some trials" if case["passed"] else ""}'
