"""The whole of a blind comparison: run both versions, grade, judge, test and explain."""

import os
import random
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillgauge.benchmark.command import about
from skillgauge.benchmark.options import TaskOptions
from skillgauge.benchmark.summary import arm_summary, run_notes
from skillgauge.benchmark.task_runs import run_tasks, saved_tasks, task_specs, why_not_run
from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover, narrow
from skillgauge.catalog.plugin import SKILL_FILE
from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.compare.analysis import analyse
from skillgauge.compare.blind import judge_pairs, judging_estimate
from skillgauge.compare.saved import Pair, saved_pairs
from skillgauge.compare.versions import load_versions
from skillgauge.experiment.arm import task_arm
from skillgauge.experiment.estimates import estimate_of
from skillgauge.experiment.execute import Plan, conduct
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.options import JudgeOptions, RunOptions
from skillgauge.experiment.run import Run
from skillgauge.experiment.status import gate_status, too_few
from skillgauge.experiment.trials import estimate_trials
from skillgauge.grading.grader import USUAL_OUTPUT_BYTES, grade, grading_estimate, on_common_checks
from skillgauge.grading.hindrances import is_hindered, most_remains
from skillgauge.grading.task_run import TaskRun
from skillgauge.hosts.claude.listing import offered
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.compare import SIDES, CompareRecord, CompareResults, PairRow, PairScores, Side, Wins
from skillgauge.records.replies import AnalyzerReply
from skillgauge.records.tasks import SkippedTaskRow
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import lean, sign_test
from skillgauge.text.phrases import HOW_TO_ADD_TASKS

FAILS_BY_DEFAULT = ("old", "leans-old")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`old` and `new` are folders or git revisions. `path` is where a revision's skill lies."""

    old: str
    new: str
    path: Path | None = None
    skills: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    seed: int | None = None
    fail_on: tuple[str, ...] = FAILS_BY_DEFAULT


class VersionPlan:
    """Two versions of a skill on the same cases, once each."""

    def __init__(
        self, judge: Judge, versions: Sequence[tuple[Skill, Group]], suite: Suite, options: TaskOptions
    ) -> None:
        old, new = (skill for skill, _ in versions)
        self.judge, self.skills, run = judge, (old, new), judge.run
        reasons = {case: why_not_run(case, run, options) for case in suite.tasks}
        self.cases = [case for case, reason in reasons.items() if not reason]
        self.skipped = [SkippedTaskRow(**about(case), reason=reason) for case, reason in reasons.items() if reason]
        # The old version's copy of a case file lies at the same place in its own folder.
        twins = [old.folder / file.relative_to(new.folder) for file in suite.files if file.is_relative_to(new.folder)]
        copy = partial(task_arm, withheld=[*suite.files, *twins], force=options.force_skill, trust=run.options.trust)
        self.arms = [offered(run.claude, copy(run.scratch, skill, group)) for skill, group in versions]
        self.trials = {spec: case for case in self.cases for spec in task_specs(judge, case, self.arms, options)}

    def estimates(self) -> list[Estimate]:
        return [
            estimate_trials(self.judge.run, "task runs", self.trials),
            grading_estimate(self.judge, saved_tasks(self.judge.run, self.trials)),
            judging_estimate(self.judge, sum(not case.scene.problem for case in self.cases)),
            estimate_of("analyzer calls", [self.judge.cost_usd(AnalyzerReply, 6 * USUAL_OUTPUT_BYTES)]),
        ]

    def compare(self, seed: int) -> CompareResults:
        done = iter(run_tasks(self.judge.run, self.trials))
        pairs = [Pair(name=case.name, old=next(done), new=next(done)) for case in self.cases]
        old, new = ({str(arm.root), one.name, one.folder.name} for arm, one in zip(self.arms, self.skills, strict=True))
        # A name that is an everyday word tells nothing, and hiding it would damage the output.
        results = _compared(self.judge, pairs, [name for name in old ^ new if not name.isalpha()], seed)
        analysis = analyse(self.judge, self.arms[0], self.arms[1], pairs, results["cases"])
        return {**results, "skipped": self.skipped, "text_key": self.skills[1].text_key, "analysis": analysis}


def compare(
    asked: Comparison, options: TaskOptions, judging: JudgeOptions, run_options: RunOptions
) -> CompareRecord | DryRunRecord:
    seed = random.randrange(10**6) if asked.seed is None else asked.seed
    root = Path(os.path.abspath(asked.path or next(filter(os.path.exists, (asked.new, asked.old)), ".")))

    def record(run: Run, skill: str | None, results: CompareResults) -> CompareRecord:
        status, old, new = comparison_status(results, asked.fail_on), asked.old, asked.new
        return {**run.head(), "command": "compare", "old": old, "new": new, "skill": skill, "status": status, **results}

    def of_saved_outputs(run: Run) -> Plan[CompareRecord]:
        if options.case_files:
            raise BadInput(
                "saved outputs take their prompts from prompt.md, eval_metadata.json or --prompt, not --cases"
            )
        judge, pairs = Judge(run, judging), saved_pairs(Path(asked.old), Path(asked.new), asked.prompts)
        paths = [path for side in (asked.old, asked.new) for path in (os.path.abspath(side), f"{Path(side).name}/")]
        return Plan(
            estimates=lambda: [grading_estimate(judge, _runs_of(pairs)), judging_estimate(judge, len(pairs))],
            measure=lambda: record(run, None, _compared(judge, pairs, paths, seed)),
        )

    def of_versions(run: Run) -> Plan[CompareRecord]:
        old, new = load_versions(asked.old, asked.new, asked.path, asked.skills, run.scratch)
        suite = _suite(asked, options, root, old, new)
        versions = [(one.skills[0], one.group_of[one.skills[0]]) for one in (old, new)]
        plan = VersionPlan(Judge(run, judging), versions, suite, options)
        return Plan(estimates=plan.estimates, measure=lambda: record(run, new.skills[0].name, plan.compare(seed)))

    are_outputs = all(map(_is_saved_output, (asked.old, asked.new)))
    return conduct("compare", root, run_options, of_saved_outputs if are_outputs else of_versions)


def _is_saved_output(side: str) -> bool:
    if not os.path.exists(side) or Path(side).name == SKILL_FILE:
        return False
    with suppress(BadInput):
        discover(Path(side))
        return False
    return True


def _suite(asked: Comparison, options: TaskOptions, root: Path, old: Target, new: Target) -> Suite:
    """Return the cases that were asked for, or else those of the new version, the work tree or the old version."""
    for label, target in ((asked.old, old), (asked.new, new)):
        if problem := target.skills[0].load_problem:
            raise BadInput(f"{label}: the skill does not load: {problem}")
    skill = new.skills[0]
    if asked.prompts:
        numbered = enumerate(asked.prompts, start=1)
        return Suite(
            tasks=tuple(
                TaskCase(name=f"prompt-{n}", prompt=text, skill=skill, file=skill.file, line=1) for n, text in numbered
            )
        )
    targets = [new, old]
    with suppress(BadInput):
        targets.insert(1, narrow(discover(root), [skill.name]))
    for target in targets:
        if (suite := load_tasks(target, options.case_files)).tasks:
            return suite
    raise BadInput(f"{skill.name} has no task cases. {HOW_TO_ADD_TASKS}, or pass --cases FILE or --prompt TEXT")


def _runs_of(pairs: Sequence[Pair]) -> list[TaskRun]:
    return [side for pair in pairs for side in (pair.old, pair.new)]


def _compared(judge: Judge, pairs: Sequence[Pair], side_names: Sequence[str], seed: int) -> CompareResults:
    graded = grade(judge, _runs_of(pairs))
    arms = (on_common_checks({"old": [old], "new": [new]}) for old, new in zip(graded[::2], graded[1::2], strict=True))
    runs = [(one["old"][0], one["new"][0]) for one in arms]
    rates = [PairScores(old=old["pass_rate"], new=new["pass_rate"]) for old, new in runs]
    verdicts = judge_pairs(judge, pairs, rates, side_names, seed)
    cases = [
        PairRow(name=pair.name, prompt=pair.new.prompt, runs={"old": [old], "new": [new]}, **verdict)
        for pair, (old, new), verdict in zip(pairs, runs, verdicts, strict=True)
    ]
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
        "arms": {"old": arm_summary([old for old, _ in runs]), "new": arm_summary([new for _, new in runs])},
        "cases": cases,
        "notes": list(run_notes(cases, {side: f"of the {side} version" for side in SIDES})),
        "skipped": [],
        "analysis": None,
    }


def loss_stands(cases: Sequence[PairRow], loser: Side) -> bool:
    judged = [case for case in cases if case["winner"]]
    losses = [0 if case["winner"] == "tie" else -1 if case["winner"] == loser else 1 for case in judged]
    fair = [
        loss for loss, case in zip(losses, judged, strict=True) if loss < 1 or not is_hindered(case["runs"][loser][0])
    ]
    return most_remains(losses, fair)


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
