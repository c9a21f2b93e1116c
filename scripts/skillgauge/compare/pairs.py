"""A comparison as an experiment, in which a case's one row is its pair of runs with the judge's verdict."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from skillgauge.cases.case import Suite, TaskCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group
from skillgauge.compare.analysis import analyse
from skillgauge.compare.blind import judge_pair, judging_estimate, unjudged
from skillgauge.compare.saved import Pair
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Row, Skipped
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import Results
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.status import gate_status, too_few
from skillgauge.grading.contrast import Contrast, arm_summary, run_notes
from skillgauge.grading.grader import USUAL_OUTPUT_BYTES, grade, grading_estimates, on_common_checks
from skillgauge.grading.hindrances import is_hindered
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import TaskGrader, about, offered, read_task, task_case, why_not_run
from skillgauge.hosts.arm import task_arm
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.compare import SIDES, CompareResults, PairRow, PairScores, Side, Wins
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.replies import AnalyzerReply
from skillgauge.records.tasks import SkippedTaskRow
from skillgauge.records.transcript import Trial
from skillgauge.records.verdicts import CaseRef, key_within
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import lean, sign_test

# A case is a task that both versions run, or a pair of outputs that were saved.
PairSource = TaskCase | Pair


class PairGrader(Grader[PairSource, tuple[Pair, PairRow]]):
    """`side_names` would give a side away. The `seed` decides which side each case shows first."""

    def __init__(self, run: Run, sources: Sequence[PairSource], side_names: Sequence[str], seed: int) -> None:
        self.judge, self.side_names, self.seed = Judge(run), side_names, seed
        shuffle = random.Random(seed)
        self._orders = {source: shuffle.sample(SIDES, 2) for source in sources}

    def grade(self, case: Case[PairSource], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[tuple[Pair, PairRow]]]]:
        if isinstance(pair := case.source, TaskCase):
            old, new = (read_task(pair, spec, outcome) for _, spec, outcome in attempts)
            pair = Pair(name=pair.name, old=old, new=new)
        graded = yield from grade(self.judge, [pair.old, pair.new])
        runs = on_common_checks({side: [row.grade] for side, row in zip(SIDES, graded, strict=True)})
        rates = PairScores(old=runs["old"][0]["pass_rate"], new=runs["new"][0]["pass_rate"])
        verdict = yield from judge_pair(self.judge, pair, rates, self.side_names, self._orders[case.source])
        missing = verdict if isinstance(verdict, Unmeasured) else None
        judged = unjudged(verdict.reason) if isinstance(verdict, Unmeasured) else verdict
        return [
            Row(grade=(pair, PairRow(name=pair.name, prompt=pair.new.prompt, runs=runs, **judged)), missing=missing)
        ]

    def estimate(
        self, case: Case[PairSource], trials: Mapping[TrialSpec, Measured[Trial] | None]
    ) -> Iterable[Estimate]:
        if isinstance(case.source, Pair):
            return [*grading_estimates(self.judge, [case.source.old, case.source.new]), judging_estimate(self.judge)]
        graded = TaskGrader(self.judge).estimate(cast(Case[TaskCase], case), trials)
        return [*graded, judging_estimate(self.judge)] if trials else []


def pair_ref(run: Run, skill: str | None, name: str, prompt: str, file: Path) -> CaseRef:
    """The owner is the run's target, since a version from git lies in another folder each time."""
    key, owners = key_within(skill, name), frozenset([str(run.target)])
    return CaseRef(kind="compared task", key=key, owners=owners, name=name, prompt=prompt, file=file)


class VersionPlan:
    """Two versions of a skill on the same cases, once each."""

    def __init__(
        self, run: Run, versions: Sequence[tuple[Skill, Group]], suite: Suite, options: TaskOptions, seed: int
    ) -> None:
        old, new = (skill for skill, _ in versions)
        self.judge, self.new, self.seed = Judge(run), new, seed
        reasons = {case: why_not_run(case, run, options) for case in suite.tasks}
        cases = [case for case, reason in reasons.items() if not reason]
        self.skipped = [SkippedTaskRow(**about(case), reason=reason) for case, reason in reasons.items() if reason]
        # The old version's copy of a case file lies at the same place in its own folder.
        twins = [old.folder / file.relative_to(new.folder) for file in suite.files if file.is_relative_to(new.folder)]
        copy = partial(task_arm, withheld=[*suite.files, *twins], force=options.force_skill, trust=run.options.trust)
        self.arms = {
            side: offered(run, copy(run.scratch, *version))
            for side, version in zip(map(str, SIDES), versions, strict=True)
        }
        old_names, new_names = (
            {str(arm.root), skill.name, skill.folder.name}
            for arm, skill in zip(self.arms.values(), (old, new), strict=True)
        )
        # A name that is an everyday word tells nothing, and hiding it would damage the output.
        side_names = [name for name in old_names ^ new_names if not name.isalpha()]
        self.experiment = Experiment(
            what="task runs",
            run=run,
            cases=[
                replace(
                    cast(Case[PairSource], task_case(run, case, self.arms, options)),
                    ref=pair_ref(run, new.name, case.name, case.prompt, case.file),
                )
                for case in cases
            ],
            grader=PairGrader(run, cases, side_names, seed),
            skipped=[Skipped(new, row["reason"]) for row in self.skipped],
        )

    def analyzer_estimate(self) -> Estimate:
        return estimate_of("analyzer calls", [self.judge.cost_usd(AnalyzerReply, 6 * USUAL_OUTPUT_BYTES)])

    def read(self, rows: Results) -> CompareResults:
        graded = [row.grade for (row,) in rows.of(self.experiment).values()]
        pairs, cases = [pair for pair, _ in graded], [case for _, case in graded]
        is_whole = not self.experiment.run.options.shard
        analysis = analyse(self.judge, self.arms["old"], self.arms["new"], pairs, cases) if is_whole else None
        return {
            **compare_results(cases, self.seed),
            "skipped": self.experiment.run.options.share_of(self.skipped),
            "text_key": self.new.text_key,
            "analysis": analysis,
        }


def compare_results(cases: list[PairRow], seed: int) -> CompareResults:
    counts = Counter(case["winner"] for case in cases)
    wins = Wins(old=counts["old"], new=counts["new"], tie=counts["tie"], unmeasured=counts[None])
    verdict = lean(wins["new"], wins["old"])
    is_setups_fault = verdict != "inconclusive" and not loss_stands(cases, "new" if "old" in verdict else "old")
    return {
        "verdict": "inconclusive" if is_setups_fault else verdict,
        "handicapped": is_setups_fault,
        "wins": wins,
        "p_value": sign_test(wins["new"], wins["old"]) if wins["new"] or wins["old"] else None,
        "seed": seed,
        "arms": {side: arm_summary([run for case in cases for run in case["runs"][side]]) for side in SIDES},
        "cases": cases,
        "notes": list(run_notes(cases, {side: f"of the {side} version" for side in SIDES})),
        "skipped": [],
        "analysis": None,
    }


def loss_stands(cases: Sequence[PairRow], loser: Side) -> bool:
    judged = [case for case in cases if case["winner"]]
    leads = [0 if case["winner"] == "tie" else 1 if case["winner"] == loser else -1 for case in judged]
    hindered = [lead < 0 and is_hindered(case["runs"][loser][0]) for lead, case in zip(leads, judged, strict=True)]
    return Contrast(leads, hindered).is_really_below(0)


def comparison_status(results: CompareResults, fail_on: Sequence[str]) -> Status:
    if results.get("handicapped"):
        return "unmeasured"
    wins, total = results["wins"], len(results["cases"])
    at_best = lean(wins["new"] + wins["unmeasured"], wins["old"])  # had the new version won all the rest
    at_worst = lean(wins["new"], wins["old"] + wins["unmeasured"])
    return gate_status(
        is_short=not total or too_few(total - wins["unmeasured"], total),
        fails=results["verdict"] in fail_on,
        fails_anyway=at_best in fail_on and at_best != "inconclusive",
        could_fail=at_worst in fail_on,
    )
