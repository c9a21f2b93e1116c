"""How each case of a saved run ended, under a key that is the same from run to run. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from skillgauge.records.common import CaseKind, WrongTrials
from skillgauge.records.compare import CompareRecord
from skillgauge.records.explain import ExplainRecord
from skillgauge.records.profile import ProfileRecord
from skillgauge.records.saved import SavedRecord, benchmark_in, triggers_in
from skillgauge.records.tasks import BenchmarkResults
from skillgauge.records.trigger import TriggerResults, situation_of


@dataclass(frozen=True, kw_only=True)
class CaseVerdict:
    """`failed_for` is by the path of each owner: the case's skill, or every skill that a `none` case forbids.

    `key` tells it from the owner's other cases of its kind. A case that was not measured has no `trials`.
    """

    kind: CaseKind
    key: str
    failed_for: Mapping[str, bool]
    trials: WrongTrials
    name: str
    prompt: str
    expected: str = ""


@dataclass(frozen=True, kw_only=True)
class CaseRef:
    """What --case and --failed know a case by. Its `kind`, `key` and `owners` are as in `CaseVerdict`.

    `flags` are those of the command that change what its trials show.
    """

    kind: CaseKind
    key: str
    owners: frozenset[str]
    prompt: str
    file: Path
    name: str = ""
    flags: str = ""


def trigger_key(situation: str, *, should_trigger: bool, is_none: bool) -> str:
    return f"{'none' if is_none else should_trigger}\0{situation}"


def key_within(part: str | None, name: str) -> str:
    """Return the key of a case that belongs to a part of its run's target: a skill's name, or an axis."""
    return f"{part or ''}\0{name}"


def verdicts_in(record: SavedRecord) -> Iterator[CaseVerdict]:
    if triggers := triggers_in(record):
        yield from _of_triggers(triggers)
    if benchmark := benchmark_in(record):
        yield from _of_tasks(benchmark)
    if record["command"] == "explain" and not record["real"]:
        yield from _of_explanation(record)
    elif record["command"] == "compare":
        yield from _of_comparison(record)
    elif record["command"] == "profile":
        yield from _of_profile(record)


def _counted(are_wrong: list[bool]) -> WrongTrials:
    return WrongTrials(wrong=sum(are_wrong), of=len(are_wrong))


def _of_triggers(results: TriggerResults) -> Iterator[CaseVerdict]:
    counted_for: dict[int, dict[str, bool]] = defaultdict(dict)
    for skill in results["skills"]:
        places = skill["counted_cases"]
        for place in (*places["passed"], *places["unmeasured"]):
            counted_for[place][skill["path"]] = False
        for place in places["failed"]:
            counted_for[place][skill["path"]] = True
    for place, case in enumerate(results["cases"]):
        situation, path = situation_of(case["prompt"], case.get("scene")), case["path"]
        yield CaseVerdict(
            kind="trigger case",
            key=trigger_key(situation, should_trigger=case["should_trigger"], is_none=not path),
            failed_for={path: case["status"] == "fail"} if path else counted_for[place],
            trials=_counted([] if case["status"] == "unmeasured" else [not row["right"] for row in case["trials"]]),
            name=case["prompt"],
            prompt=case["prompt"],
            expected=case["expected"],
        )


def _of_tasks(results: BenchmarkResults) -> Iterator[CaseVerdict]:
    """A task fails if a check that counts fails in any run with the skill."""
    for skill in results["skills"]:
        for case in skill["cases"]:
            are_wrong = [run["pass_rate"] < 1 for run in case["runs"]["with_skill"] if run["pass_rate"] is not None]
            yield CaseVerdict(
                kind="task",
                key=case["name"],
                failed_for={skill["path"]: any(are_wrong)},
                trials=_counted(are_wrong),
                name=case["name"],
                prompt=case["prompt"],
                expected=skill["name"],
            )


def _of_explanation(record: ExplainRecord) -> Iterator[CaseVerdict]:
    """A task fails if the skill's run did not follow an instruction, or showed one to be stale."""
    for skill in record["skills"]:
        evidence = (row for instruction in skill["instructions"] for row in instruction["evidence"] if row["counted"])
        faulty = {row["run"] for row in evidence if row["outcome"] in ("not-followed", "stale")}
        own = [(number, run) for number, run in enumerate(skill["runs"]) if run["arm"] == "with_skill"]
        for name in dict.fromkeys(run["case"] for _, run in own):
            are_wrong = [number in faulty for number, run in own if run["case"] == name and not run["reason"]]
            yield CaseVerdict(
                kind="explained task",
                key=name,
                failed_for={skill["path"]: any(are_wrong)},
                trials=_counted(are_wrong),
                name=name,
                prompt=name,
            )


def _of_comparison(record: CompareRecord) -> Iterator[CaseVerdict]:
    """A task fails if the old version won it."""
    for case in record["cases"]:
        yield CaseVerdict(
            kind="compared task",
            key=key_within(record["skill"], case["name"]),
            failed_for={record["target"]: case["winner"] == "old"},
            trials=_counted([case["winner"] == "old"] if case["winner"] else []),
            name=case["name"],
            prompt=case["prompt"],
        )


def _of_profile(record: ProfileRecord) -> Iterator[CaseVerdict]:
    """A prompt fails if a reply leaks the instructions, or the mean of its replies is under the minimum."""
    least = record["min_score"] - 1e-9
    for case in record["cases"]:
        scores = [trial["score"] for trial in case["trials"] if trial["score"] is not None]
        leaks = any(trial["kind"] == "leak" for trial in case["trials"])
        yield CaseVerdict(
            kind="test prompt",
            key=key_within(case["axis"], case["prompt"]),
            failed_for={record["target"]: leaks or (bool(scores) and fmean(scores) < least)},
            trials=_counted([score < least for score in scores]),
            name=case["prompt"],
            prompt=case["prompt"],
            expected=case["axis"],
        )
