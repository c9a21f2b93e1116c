"""Which skills have regressed, which prompts flipped, and what changed meanwhile. Pure."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence

from skillgauge.records.trigger import situation_of
from skillgauge.records.watch import Sample, SampledCase
from skillgauge.stats.regression import Stratum, holm, p_worse

POOLED_RUNS = 3
# Positive and negative cases are tested apart, so that false alarms stay within 5% in all.
_ALPHA = 0.025
# The test misses one true regression in ten, and each miss would otherwise be announced as a recovery.
_STILL_OPEN_P = 0.1


def regressed(
    samples: Mapping[str, Sample], pasts: Mapping[str, Sequence[Sample]], was_open: Collection[str]
) -> dict[str, float]:
    """Return the p-value of each skill that does worse than in its last three runs. `pasts` are latest first."""
    found: dict[str, float] = {}
    for positive in (True, False):
        strata = {
            skill: list(_strata(sample, pasts[skill][:POOLED_RUNS], positive)) for skill, sample in samples.items()
        }
        p_values = {skill: p_worse(cases) for skill, cases in strata.items() if cases}
        for skill in holm(p_values, _ALPHA) | {skill for skill in was_open if p_values.get(skill, 1) <= _STILL_OPEN_P}:
            found[skill] = min(p_values[skill], found.get(skill, 1))
    return found


def _strata(sample: Sample, baseline: Sequence[Sample], positive: bool) -> Iterator[Stratum]:
    """Yield each case's trials now and before. A case that was added or edited has no past, and so is not tested."""
    before: dict[str, list[bool]] = {}
    for case in (case for past in baseline for case in past["cases"] if case["positive"] == positive):
        before.setdefault(_situation(case), []).extend(case["first"])
    for case in sample["cases"]:
        if case["positive"] == positive and case["first"] and (past := before.get(_situation(case))):
            now = case["first"]
            yield Stratum(right_before=sum(past), before=len(past), right_now=sum(now), now=len(now))


def flipped(sample: Sample, good: Sample | None) -> list[SampledCase]:
    """Return the cases that fail and did not in the last good run, then those that only grew shakier."""
    before = {(_situation(case), case["positive"]): case for case in good["cases"]} if good else {}

    def was_better(case: SampledCase) -> bool:
        past = before.get((_situation(case), case["positive"]))
        if past is None:
            return case["passed"] is False
        return (past["passed"] and case["passed"] is False) or (all(past["first"]) and not all(case["first"]))

    return sorted(filter(was_better, sample["cases"]), key=lambda case: case["passed"] is not False)


def changes(sample: Sample, good: Sample) -> Iterator[str]:
    """Yield what differs from the last good run, as sentences."""
    if sample["description"] != good["description"]:
        yield f"The description changed: {word_diff(good['description'], sample['description'])}"
    before, now = good["siblings"], sample["siblings"]
    for verb, names in (
        ("added", now.keys() - before.keys()),
        ("removed", before.keys() - now.keys()),
        ("changed", {name for name in now.keys() & before.keys() if now[name] != before[name]}),
    ):
        if names:
            yield f"A sibling was {verb}: {', '.join(sorted(names))}"
    old, new = ({(_situation(case), case["positive"]) for case in run["cases"]} for run in (good, sample))
    if old != new:
        yield f"The cases changed: {len(new - old)} added, {len(old - new)} removed"
    for name, then, today in (
        ("The model", good["model"], sample["model"]),
        ("Claude Code", good["cli_version"], sample["cli_version"]),
        ("Its place in the listing", good["listing"], sample["listing"]),
    ):
        if then != today:
            yield f"{name} changed from {then} to {today}"


def _situation(case: SampledCase) -> str:
    return situation_of(case["prompt"], case.get("scene"))


def word_diff(before: str, after: str) -> str:
    """Return text with [-removed-] and {+added+} words marked."""
    old, new = before.split(), after.split()
    pieces = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        was, now = old[old_start:old_end], new[new_start:new_end]
        if operation == "equal":
            pieces += was if len(was) <= 9 else [*was[:4], "...", *was[-4:]]
        else:
            pieces += [f"[-{' '.join(was)}-]"] if was else []
            pieces += [f"{{+{' '.join(now)}+}}"] if now else []
    return " ".join(pieces)
