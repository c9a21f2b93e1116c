"""An instruction's state, from the runs in which it applied. Each case weighs the same, however often it ran."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

State = Literal["stale", "untested", "ignored", "redundant", "effective", "unclear"]

_IGNORED_BELOW, _FEWEST_CASES_MISSED = 0.5, 2
_REDUNDANT_FROM, _FEWEST_BASELINE_CASES = 0.9, 5
_EFFECTIVE_FROM, _FEWEST_PAIRED_CASES = 0.5, 3
_ROUNDING = 1e-9


class Occasion(NamedTuple):
    """A run in which an instruction applied.

    `proven` is false if the judge said "followed" and its proof failed. Such a run only counts against `ignored`.
    """

    case: Hashable
    followed: bool
    hindered: bool = False
    proven: bool = True


def state_of(with_skill: Sequence[Occasion], without_skill: Sequence[Occasion], *, is_stale: bool = False) -> State:
    """Return the first state that fits.

    We may have caused a miss in a hindered run, so it never counts towards `ignored`. But keeping the hindered runs
    that followed and dropping those that missed would raise the shares. So `redundant` and `effective` are computed
    twice, with all hindered runs and with none, and either may give the state.
    """
    if is_stale:
        return "stale"
    excused = [occasion for occasion in with_skill if occasion.followed or not occasion.hindered]
    if not any(occasion.proven for occasion in excused):
        return "untested"
    shares = _shares(excused).values()
    if fmean(shares) < _IGNORED_BELOW - _ROUNDING and sum(share < 1 for share in shares) >= _FEWEST_CASES_MISSED:
        return "ignored"
    arms = [[run for run in arm if run.proven] for arm in (with_skill, without_skill)]
    views = [[_shares(arm) for arm in arms], [_shares(run for run in arm if not run.hindered) for arm in arms]]
    if any(_is_redundant(baseline) for _, baseline in views):
        return "redundant"
    return "effective" if any(_is_effective(*view) for view in views) else "unclear"


def _shares(occasions: Iterable[Occasion]) -> dict[Hashable, float]:
    by_case: dict[Hashable, list[bool]] = defaultdict(list)
    for occasion in occasions:
        by_case[occasion.case].append(occasion.followed)
    return {case: fmean(followed) for case, followed in by_case.items()}


def _is_redundant(baseline: dict[Hashable, float]) -> bool:
    return len(baseline) >= _FEWEST_BASELINE_CASES and fmean(baseline.values()) >= _REDUNDANT_FROM - _ROUNDING


def _is_effective(treated: dict[Hashable, float], baseline: dict[Hashable, float]) -> bool:
    gains = [treated[case] - baseline[case] for case in treated.keys() & baseline.keys()]
    return len(gains) >= _FEWEST_PAIRED_CASES and fmean(gains) >= _EFFECTIVE_FROM - _ROUNDING
