"""Judging pairs of outputs in both orders, with nothing to tell the judge which version is which."""

import random
import re
import statistics
from collections.abc import Iterable, Sequence
from functools import partial

from skillgauge.benchmark.attempts import Attempt
from skillgauge.benchmark.grading import USUAL_OUTPUT_BYTES
from skillgauge.benchmark.material import Material, deliverables
from skillgauge.claude.outcome import Measured, Outcome, Unmeasured
from skillgauge.compare.rubric import STANDARD_RUBRIC, fault_in_rubric, fault_in_scores, out_of_ten, winner
from skillgauge.compare.saved import Pair
from skillgauge.runner.budget import Estimate
from skillgauge.runner.judge import Judge, Question
from skillgauge.runner.prompts import enclosed
from skillgauge.settings.schemas import Json

SIDES = ("old", "new")

_ARM_NAMES = r"(?:with|without|old|new)_skill"
_VERSION_IN_A_NAME = re.compile(r"(?<![a-z])(?:old|new|before|after|baseline|candidate|v\d+)(?![a-z])", re.IGNORECASE)


def judging_estimate(judge: Judge, pairs: int) -> Estimate:
    each_usd = judge.cost_usd("rubric-writer", 1000) + 2 * judge.cost_usd("comparator", 2 * USUAL_OUTPUT_BYTES)
    return Estimate(what="comparator calls", calls=3 * pairs, cost_usd=pairs * each_usd)


def judge_pairs(
    judge: Judge, pairs: Sequence[Pair], runs: Sequence[Json], telltales: Iterable[str], seed: int
) -> list[Json]:
    """Return each pair's `winner`, `scores`, `rubric` and `orders`. `runs` has each pair's graded run for each side.

    `telltales` are names and paths that belong to one side, and are hidden wherever they appear.
    """
    names = (rf"(?<![\w/.-]){re.escape(name)}" for name in sorted(filter(None, telltales), key=len, reverse=True))
    hidden = re.compile("|".join([_ARM_NAMES, *names]))
    outputs = {
        pair: (deliverables(pair.old.output), deliverables(pair.new.output))
        for pair in pairs
        if isinstance(pair.old, Attempt) and isinstance(pair.new, Attempt)
    }
    unseen = {pair: sorted(name for name, _ in {*old.unseen} ^ {*new.unseen}) for pair, (old, new) in outputs.items()}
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
    rows = []
    for pair, graded in zip(pairs, runs, strict=True):
        rates = {side: graded[side][0]["pass_rate"] for side in SIDES}
        failure = next((side.reason for side in (pair.old, pair.new) if isinstance(side, Unmeasured)), None)
        if unseen.get(pair):
            failure = f"the outputs differ in {unseen[pair][0]}, a binary file that the judge cannot read"
        blank: Json = {
            "winner": None if failure else "tie",
            "scores": dict.fromkeys(SIDES),
            "rubric": None,
            "orders": [],
            "reason": failure,
        }
        judged = (
            _judged(rubrics[pair], [(order, next(answers)) for order in orders[pair]], rates) if pair in rubrics else {}
        )
        rows.append(blank | judged)
    return rows


def _judged(rubric: list[Json], answers: Sequence[tuple[Sequence[str], Outcome]], rates: Json) -> Json:
    """A win needs both orders to agree, so a judge that favours a position gives ties."""
    orders = []
    for (a, b), answer in answers:
        if isinstance(answer, Unmeasured):
            return {"winner": None, "reason": answer.reason}
        reply = answer.data
        sides = {}
        for side, label in ((a, "a"), (b, "b")):
            criteria = {row["criterion"]: row[label] for row in reply["scores"]}
            sides[side] = {"score": out_of_ten(criteria, rubric), "criteria": criteria, **reply[label]}
        leader = winner(*((sides[side]["score"], rates[side]) for side in SIDES))
        orders.append({"a": a, "b": b, "winner": leader, "reasoning": reply["reasoning"], **sides})
    return {
        "winner": orders[0]["winner"] if orders[0]["winner"] == orders[1]["winner"] else "tie",
        "scores": {side: statistics.fmean(order[side]["score"] for order in orders) for side in SIDES},
        "rubric": rubric,
        "orders": orders,
    }


def _masked(material: Material, hidden: re.Pattern[str]) -> Material:
    def name_of(name: str) -> str:
        return _VERSION_IN_A_NAME.sub("x", hidden.sub("x", name))

    return Material(
        texts=tuple((name_of(name), hidden.sub("[name]", text)) for name, text in material.texts),
        images=tuple((name_of(name), image) for name, image in material.images),
    )


def _task(pair: Pair) -> list[tuple[str, str]]:
    assertions = "\n".join(f"- {check.text}" for check in pair.checks if check.scored)
    return [("task", pair.prompt), *([("assertions", assertions)] if assertions else [])]


def _rubric_question(pair: Pair) -> Question:
    """The rubric is written from the task alone, so that neither output can shape it."""
    return Question(agent="rubric-writer", text=enclosed(_task(pair)), check=fault_in_rubric)


def _question(pair: Pair, rubric: list[Json], sides: Sequence[Material]) -> Question:
    criteria = "\n".join(f"- {one['name']}: {one['meaning']}" for group in rubric for one in group["criteria"])
    labelled = list(zip(("Output A", "Output B"), sides, strict=True))
    outputs = [(f"{label}: {name}", text) for label, side in labelled for name, text in side.texts]
    return Question(
        agent="comparator",
        text=enclosed([*_task(pair), ("rubric", criteria), *outputs]),
        images=tuple(block for label, side in labelled for block in side.image_blocks(f"of {label}, ")),
        check=partial(fault_in_scores, rubric=rubric),
    )
