"""Judging pairs of outputs in both orders, with nothing to tell the judge which version is which."""

import random
import re
import statistics
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

from skillgauge.checks.output import Output
from skillgauge.compare.rubric import STANDARD_RUBRIC, fault_in_rubric, fault_in_scores, out_of_ten, winner
from skillgauge.compare.saved import Pair
from skillgauge.experiment.estimates import estimate_of
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.grading.grader import USUAL_OUTPUT_BYTES
from skillgauge.grading.material import Material, deliverables, hidden_difference
from skillgauge.records.common import Estimate
from skillgauge.records.compare import SIDES, JudgedSide, OrderRow, PairScores, PairVerdict, Side
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.replies import ComparatorReply, RubricGroup, RubricWriterReply

_ARM_NAMES = r"(?:with|without|old|new)_skill"
_VERSION_IN_A_NAME = re.compile(r"(?<![a-z])(?:old|new|before|after|baseline|candidate|v\d+)(?![a-z])", re.IGNORECASE)


def judging_estimate(judge: Judge, pairs: int) -> Estimate:
    each_usd = judge.cost_usd(RubricWriterReply, 1000) + 2 * judge.cost_usd(ComparatorReply, 2 * USUAL_OUTPUT_BYTES)
    return estimate_of("comparator calls", [each_usd / 3] * 3 * pairs)


def judge_pairs(
    judge: Judge, pairs: Sequence[Pair], rates: Sequence[PairScores], side_names: Iterable[str], seed: int
) -> list[PairVerdict]:
    """`rates` are each pair's pass rates. `side_names` would give a side away, and are hidden."""
    names = (rf"(?<![\w/.-]){re.escape(name)}" for name in sorted(filter(None, side_names), key=len, reverse=True))
    hidden = re.compile("|".join([_ARM_NAMES, *names]))
    outputs = {
        pair: (deliverables(pair.old.output), deliverables(pair.new.output))
        for pair in pairs
        if isinstance(pair.old.output, Output) and isinstance(pair.new.output, Output)
    }
    unseen = {pair: hidden_difference(old, new) for pair, (old, new) in outputs.items()}
    differing = [pair for pair, (old, new) in outputs.items() if old != new and not unseen[pair]]
    materials = {
        pair: {side: _masked(one, hidden) for side, one in zip(SIDES, outputs[pair], strict=True)} for pair in differing
    }
    written = judge.ask("Rubrics", [_rubric_question(pair) for pair in differing])
    rubrics = {
        pair: outcome.data["groups"] if isinstance(outcome, Measured) else STANDARD_RUBRIC
        for pair, outcome in zip(differing, written, strict=True)
    }
    shuffle = random.Random(seed)
    orders = {pair: [first := shuffle.sample(SIDES, 2), first[::-1]] for pair in differing}
    questions = [
        _question(pair, rubrics[pair], [materials[pair][side] for side in order])
        for pair in differing
        for order in orders[pair]
    ]
    answers = iter(judge.ask("Comparator", questions))
    verdicts = []
    for pair, passed in zip(pairs, rates, strict=True):
        failure = next((one.reason for one in (pair.old.output, pair.new.output) if isinstance(one, Unmeasured)), None)
        replies = [(order, next(answers)) for order in orders.get(pair, ())]
        verdicts.append(_judged(rubrics[pair], replies, passed) if replies else _unjudged(failure or unseen.get(pair)))
    return verdicts


def _unjudged(failure: str | None) -> PairVerdict:
    """Without a failure, the two outputs were the same."""
    scores = PairScores(old=None, new=None)
    return {"winner": None if failure else "tie", "scores": scores, "rubric": None, "orders": [], "reason": failure}


def _judged(
    rubric: list[RubricGroup], answers: Sequence[tuple[Sequence[Side], Outcome[ComparatorReply]]], rates: PairScores
) -> PairVerdict:
    """A win needs both orders to agree, so a judge that favours a position gives ties."""
    orders = []
    for (a, b), answer in answers:
        if isinstance(answer, Unmeasured):
            return _unjudged(answer.reason)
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
    criteria = "\n".join(f"- {one['name']}: {one['meaning']}" for group in rubric for one in group["criteria"])
    labelled = list(zip(("Output A", "Output B"), sides, strict=True))
    outputs = [(f"{label}: {name}", text) for label, side in labelled for name, text in side.texts]
    return Question(
        reply=ComparatorReply,
        text=enclosed([*_task(pair), ("rubric", criteria), *outputs]),
        images=tuple(block for label, side in labelled for block in side.image_blocks(f"of {label}, ")),
        check=partial(fault_in_scores, rubric=rubric),
    )
