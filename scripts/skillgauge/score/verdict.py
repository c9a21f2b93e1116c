"""The verdict of an evaluation, from its scores and from what it could not measure. Pure."""

from collections.abc import Collection

from skillgauge.records.score import EvaluateRecord
from skillgauge.records.trigger import TriggerCaseRow, TriggerResults
from skillgauge.score.criteria import FLOORED_SCORE
from skillgauge.score.record import Gate
from skillgauge.stats.rates import Status, worst
from skillgauge.trigger.verdict import apart_from, has_too_few, suite_verdict, tally_of

NEVER_FITS = "its cases alone cost more than the cap; raise --max-cost"


def evaluation_verdict(
    record: EvaluateRecord, gate: Gate, left: Collection[str] = (), *, strict: bool, logged_in: bool
) -> Status:
    """Return the verdict on all but the skills in the `left` folders. `record` comes with that of its scores.

    Without `strict`, a missing login or judge changes nothing.
    """
    triggers, verdicts, gaps = record["trigger"], [record["verdict"]], record["not_measured"]
    if triggers and triggers["summary"]["cases"]:
        verdicts.append(_trigger_verdict(record, apart_from(triggers, left), gate))
        verdicts += ["unmeasured" for gap in gaps if gap["reason"] == NEVER_FITS]
    elif strict:
        verdicts += ["unmeasured" for gap in gaps if gap["what"] == "triggers"]
    if record["benchmark"] and record["benchmark"]["skills"]:
        verdicts.append(record["benchmark"]["verdict"])
    verdicts += ["unmeasured" for gap in gaps if strict and gap["what"] == "judged criteria"]
    verdict = worst(verdicts)
    return "pass" if verdict == "unmeasured" and not (logged_in or strict or record["benchmark"]) else verdict


def excused_cases(record: EvaluateRecord, gate: Gate) -> list[TriggerCaseRow]:
    """Return the failed cases that the baseline records, by themselves or in the K1 floor of a skill."""
    triggers = record["trigger"]
    if not (triggers and gate.baseline):
        return []
    paths = {row["path"] for row in record["skills"] if row["excused"] and "K1" in row["floors"]}
    names = {row["name"] for row in triggers["skills"] if row["path"] in paths}
    return [
        case
        for case in triggers["cases"]
        if case["status"] == "fail" and (gate.baseline.knows(case) or case["path"] in paths or names & {*case["fired"]})
    ]


def _trigger_verdict(record: EvaluateRecord, triggers: TriggerResults, gate: Gate) -> Status:
    """A gate that a floored score meets accepts failed triggers, and a baseline those it records. Neither an outage."""
    if triggers["verdict"] != "fail" or not (gate.baseline or gate.score <= FLOORED_SCORE):
        return triggers["verdict"]
    is_short = has_too_few(triggers["summary"]) or any(row["status"] == "unmeasured" for row in triggers["skills"])
    verdicts: list[Status] = ["unmeasured" if is_short else "pass"]
    if gate.score > FLOORED_SCORE:
        skills = {row["path"] for row in record["skills"] if row["excused"]}
        cases = set(map(id, excused_cases(record, gate)))
        verdicts += ["fail" for row in triggers["skills"] if row["status"] == "fail" and row["path"] not in skills]
        rest = tally_of(case["status"] for case in triggers["cases"] if id(case) not in cases)
        verdicts.append(suite_verdict(rest, (), triggers["threshold"]))
    return worst(verdicts)
