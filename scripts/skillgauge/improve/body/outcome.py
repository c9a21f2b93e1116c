"""From the sealed runs to a result, and the record of `improve`. No model is called here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.file_use import tokens_in
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.experiment.status import too_few
from skillgauge.improve.body.finder import Finder
from skillgauge.improve.body.measure import CANDIDATE, ORIGINAL, Graded, compared, gain_in, why_lost
from skillgauge.improve.body.trimming import cut_row
from skillgauge.records.grouping import most_common
from skillgauge.records.improve import ComparedCase, CutRow, SealedTest, SearchResult, TokenChange
from skillgauge.stats.signs import sign_flip_test
from skillgauge.stats.uplift import FEWEST_PROMPTS, uplift
from skillgauge.text.phrases import listed

WORST_FIRST: tuple[SearchResult | None, ...] = (None, "no-better", "unproven", "proven")


@dataclass(frozen=True, kw_only=True)
class SealedOutcome:
    """One model's test. With no `result` it has a `reason`, and shows no figure that could steer another try."""

    result: SearchResult | None
    reason: str | None = None
    test: SealedTest | None = None
    cases: list[ComparedCase] = field(default_factory=list)
    cuts: list[CutRow] = field(default_factory=list)


def sealed_outcome(finder: Finder, runs: Mapping[TaskCase, Graded], *, was_halted: bool) -> SealedOutcome:
    rows = [row for its_rows in runs.values() for row in its_rows]
    if (why := why_lost(rows)) and (was_halted or too_few(sum(not row.missing for row in rows), len(rows))):
        return SealedOutcome(result=None, reason=f"the final test could not be finished: {why}")
    if slow := [
        case.name for case, its_rows in runs.items() if _timeouts(its_rows, CANDIDATE) > _timeouts(its_rows, ORIGINAL)
    ]:
        return SealedOutcome(result=None, reason=f"the new version timed out on {listed(slow)}, and may be the cause")
    cases = [compared(case, runs[case], "sealed", drafted=case in finder.pool.drafted) for case in runs]
    counting = [case for case in cases if not case["reason"]]
    gains = list(map(gain_in, counting))
    if len(gains) < FEWEST_PROMPTS:
        why = most_common(case["reason"] for case in cases)
        return SealedOutcome(
            result=None, reason=f"only {len(gains)} of {len(cases)} cases of the final test count: {why}"
        )
    change, cuts = uplift(gains, finder.quantile), [cut_row(instruction, rows) for instruction in finder.cut]
    assert change["mean"] is not None and change["low"] is not None and change["high"] is not None
    test = SealedTest(
        cases=len(gains),
        drafted=sum(case["drafted"] for case in counting),
        mean=change["mean"],
        low=change["low"],
        high=change["high"],
        p=sign_flip_test(gains),
    )
    return SealedOutcome(result=finder.result_of(gains, cuts), test=test, cases=cases, cuts=cuts)


def _timeouts(rows: Graded, arm: str) -> int:
    """To leave out runs that only one version loses would flatter it."""
    return sum(bool(row.missing and row.missing.cause == "timeout") for row in rows if row.arm == arm)


def token_change(before: Mapping[str, str], after: Mapping[str, str], model: str | None) -> TokenChange:
    names = [name for name in before if name == SKILL_FILE or after[name] != before[name]]
    old, new = (sum(tokens_in(texts[name], model) for name in names) for texts in (before, after))
    return {"before": old, "after": new}
