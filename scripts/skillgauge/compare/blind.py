"""Judging pairs of outputs in both orders, with nothing to tell the judge which version is which."""

import re
import statistics
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

from skillgauge.compare.rubric import STANDARD_RUBRIC, fault_in_rubric, fault_in_scores, out_of_ten, winner
from skillgauge.compare.saved import Pair
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.scheduler import Steps
from skillgauge.grading.grader import USUAL_OUTPUT_BYTES
from skillgauge.grading.material import Material, deliverables, hidden_difference
from skillgauge.records.common import Estimate
from skillgauge.records.compare import SIDES, JudgedSide, OrderRow, PairScores, PairVerdict, Side
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.replies import ComparatorReply, RubricGroup, RubricWriterReply

_ARM_NAMES = r"(?:with|without|old|new)_skill"
_VERSION_IN_A_NAME = re.compile(r"(?<![a-z])(?:old|new|before|after|baseline|candidate|v\d+)(?![a-z])", re.IGNORECASE)


def judging_estimate(judge: Judge) -> Estimate:
    """Estimate one pair: a rubric, and a judgement in each order."""
    rubric_usd = judge.cost_usd(RubricWriterReply, 1000)
    order_usd = judge.cost_usd(ComparatorReply, 2 * USUAL_OUTPUT_BYTES)
    return estimate_of("comparator calls", [rubric_usd, order_usd, order_usd])


def judge_pair(
    judge: Judge, pair: Pair, rates: PairScores, side_names: Iterable[str], first_order: Sequence[Side]
) -> Steps[PairVerdict | Unmeasured]:
    """Judge two outputs in both orders. `rates` are their pass rates, and `side_names` are hidden."""
    if isinstance(pair.old.output, Unmeasured):
        return pair.old.output
    if isinstance(pair.new.output, Unmeasured):
        return pair.new.output
    outputs = (deliverables(pair.old.output), deliverables(pair.new.output))
    if unseen := hidden_difference(*outputs):
        return Unmeasured(cause="unusable", detail=unseen)
    if outputs[0] == outputs[1]:
        return unjudged(None)
    names = (rf"(?<![\w/.-]){re.escape(name)}" for name in sorted(filter(None, side_names), key=len, reverse=True))
    hidden = re.compile("|".join([_ARM_NAMES, *names]))
    materials = {side: _masked(output, hidden) for side, output in zip(SIDES, outputs, strict=True)}
    (written,) = yield from judge.ask([_rubric_question(pair)])
    rubric = written.data["groups"] if isinstance(written, Measured) else STANDARD_RUBRIC
    orders = [first_order, first_order[::-1]]
    answers = yield from judge.ask([_question(pair, rubric, [materials[side] for side in order]) for order in orders])
    return _judged(rubric, list(zip(orders, answers, strict=True)), rates)


def unjudged(failure: str | None) -> PairVerdict:
    """Return the row of a pair that was not judged: because of a `failure`, or else as the outputs are equal."""
    scores = PairScores(old=None, new=None)
    return {"winner": None if failure else "tie", "scores": scores, "rubric": None, "orders": [], "reason": failure}


def _judged(
    rubric: list[RubricGroup], answers: Sequence[tuple[Sequence[Side], Outcome[ComparatorReply]]], rates: PairScores
) -> PairVerdict | Unmeasured:
    """Combine both orders. A win needs them to agree, so a judge that favours a position gives ties."""
    orders = []
    for (a, b), answer in answers:
        if isinstance(answer, Unmeasured):
            return answer
        old, new = (_side(answer.data, "a" if side == a else "b", rubric) for side in SIDES)
        leader = winner((old["score"], rates["old"]), (new["score"], rates["new"]))
        orders.append(OrderRow(a=a, b=b, winner=leader, reasoning=answer.data["explanation"], old=old, new=new))
    old_score, new_score = (statistics.fmean(order[side]["score"] for order in orders) for side in SIDES)
    return {
        "winner": orders[0]["winner"] if orders[0]["winner"] == orders[1]["winner"] else "tie",
        "scores": {"old": old_score, "new": new_score},
        "rubric": rubric,
        "orders": orders,
        "reason": None,
    }


def _side(reply: ComparatorReply, label: Literal["a", "b"], rubric: list[RubricGroup]) -> JudgedSide:
    criteria = {row["criterion"]: row[label] for row in reply["scores"]}
    return {"score": out_of_ten(criteria, rubric), "criteria": criteria, **reply[label]}


def _masked(material: Material, hidden: re.Pattern[str]) -> Material:
    def name_of(name: str) -> str:
        return _VERSION_IN_A_NAME.sub("x", hidden.sub("x", name))

    return Material(
        texts=tuple((name_of(name), hidden.sub("[name]", text)) for name, text in material.texts),
        images=tuple((name_of(name), image) for name, image in material.images),
    )


def _task(pair: Pair) -> list[tuple[str, str]]:
    assertions = "\n".join(f"- {check.text}" for check in pair.new.checks if check.scored)
    return [*pair.new.task, *([("assertions", assertions)] if assertions else [])]


def _rubric_question(pair: Pair) -> Question[RubricWriterReply]:
    """The rubric is written from the task alone, so that neither output can shape it."""
    return Question(reply=RubricWriterReply, text=enclosed(_task(pair)), check=fault_in_rubric)


def _question(pair: Pair, rubric: list[RubricGroup], sides: Sequence[Material]) -> Question[ComparatorReply]:
    criteria = "\n".join(
        f"- {criterion['name']}: {criterion['meaning']}" for group in rubric for criterion in group["criteria"]
    )
    labelled = list(zip(("Output A", "Output B"), sides, strict=True))
    outputs = [(f"{label}: {name}", text) for label, side in labelled for name, text in side.texts]
    return Question(
        reply=ComparatorReply,
        text=enclosed([*_task(pair), ("rubric", criteria), *outputs]),
        images=tuple(block for label, side in labelled for block in side.image_blocks(f"of {label}, ")),
        check=partial(fault_in_scores, rubric=rubric),
    )
