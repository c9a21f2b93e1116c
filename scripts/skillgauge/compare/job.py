"""The whole of a blind comparison: run both versions, grade, judge, test and explain."""

import os
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.benchmark.attempts import Attempts, Job, why_not_run
from skillgauge.benchmark.grading import USUAL_OUTPUT_BYTES, Submission, grade, grading_estimate, submitted
from skillgauge.benchmark.job import HOW_TO_ADD_TASKS, about
from skillgauge.benchmark.options import TaskOptions
from skillgauge.benchmark.summary import arm_summary, run_notes
from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover, narrow
from skillgauge.catalog.skill import Skill, Target
from skillgauge.compare.analysis import AGENT, analyse
from skillgauge.compare.blind import SIDES, judge_pairs, judging_estimate
from skillgauge.compare.saved import Pair, saved_pairs
from skillgauge.compare.versions import load_versions
from skillgauge.runner.budget import Estimate
from skillgauge.runner.bundle import take_bundle
from skillgauge.runner.judge import Judge
from skillgauge.runner.options import JudgeOptions, RunOptions
from skillgauge.runner.run import Run
from skillgauge.settings.errors import BadInput
from skillgauge.settings.schemas import Json, new_record
from skillgauge.stats.rates import MOST_UNMEASURED, reaches
from skillgauge.stats.signs import lean, sign_test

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

    def __init__(self, judge: Judge, old: Skill, new: Skill, suite: Suite, options: TaskOptions) -> None:
        self.judge, self.attempts = judge, Attempts(judge.run, options)
        reasons = {case: why_not_run(case) or _needs(case) for case in suite.tasks}
        self.cases = [case for case, reason in reasons.items() if not reason]
        self.skipped = [about(case) | {"reason": reason} for case, reason in reasons.items() if reason]
        # The old version's copy of a case file lies at the same place in its own folder.
        twins = [old.folder / file.relative_to(new.folder) for file in suite.files if file.is_relative_to(new.folder)]
        self.old, self.new = (take_bundle(skill, judge.run.scratch, [*suite.files, *twins]) for skill in (old, new))
        self.jobs = [Job(case=case, bundle=bundle) for case in self.cases for bundle in (self.old, self.new)]

    def estimates(self) -> list[Estimate]:
        return [
            self.attempts.estimate(self.jobs),
            grading_estimate(self.judge, submitted(self.jobs, map(self.attempts.saved, self.jobs))),
            judging_estimate(self.judge, len(self.cases)),
            Estimate(what="analyzer calls", calls=1, cost_usd=self.judge.cost_usd(AGENT, 6 * USUAL_OUTPUT_BYTES)),
        ]

    def compare(self, seed: int) -> Json:
        """Return the comparison part of a record."""
        done = iter(self.attempts.make(self.jobs))
        pairs = [
            Pair(name=case.name, prompt=case.prompt, checks=case.checks, old=next(done), new=next(done))
            for case in self.cases
        ]
        old, new = ({str(one.mount), one.skill.name, one.skill.folder.name} for one in (self.old, self.new))
        # A name that is an everyday word tells nothing, and hiding it would damage the output.
        part = _compared(self.judge, pairs, [name for name in old ^ new if not name.isalpha()], seed)
        return part | {
            "skipped": self.skipped,
            "text_key": self.new.skill.text_key,
            "analysis": analyse(self.judge, self.old, self.new, pairs, part["cases"]),
        }


def compare(asked: Comparison, options: TaskOptions, judging: JudgeOptions, run_options: RunOptions) -> Json:
    seed = random.randrange(10**6) if asked.seed is None else asked.seed
    root = Path(os.path.abspath(asked.path or next(filter(os.path.exists, (asked.new, asked.old)), ".")))
    with Run("compare", root, run_options) as run:
        judge = Judge(run, judging)
        if all(map(_is_saved_output, (asked.old, asked.new))):
            if options.case_files:
                raise BadInput(
                    "saved outputs take their prompts from prompt.md, eval_metadata.json or --prompt, not --cases"
                )
            pairs, name = saved_pairs(Path(asked.old), Path(asked.new), asked.prompts), None
            estimates = [
                grading_estimate(judge, _submissions(pairs)),
                judging_estimate(judge, len(pairs)),
            ]
            paths = [path for side in (asked.old, asked.new) for path in (os.path.abspath(side), f"{Path(side).name}/")]

            def measure() -> Json:
                return _compared(judge, pairs, paths, seed) | {"skipped": [], "analysis": None}

        else:
            old, new = load_versions(asked.old, asked.new, asked.path, asked.skills, run.scratch)
            plan = VersionPlan(judge, old.skills[0], new.skills[0], _suite(asked, options, root, old, new), options)
            estimates, name, measure = plan.estimates(), new.skills[0].name, lambda: plan.compare(seed)
        if run_options.dry_run:
            return run.preview(estimates)
        run.approve(estimates if judge.is_ready else [])
        record = new_record("compare", root) | {"old": asked.old, "new": asked.new, "skill": name} | measure()
        return run.finish(record | {"status": status_of(record, asked.fail_on)})


def _is_saved_output(side: str) -> bool:
    if not os.path.exists(side) or Path(side).name == "SKILL.md":
        return False
    with suppress(BadInput):
        discover(Path(side))
        return False
    return True


def _needs(case: TaskCase) -> str | None:
    return f"it needs {', '.join(case.needs)}, which only `claude plugin eval` has" if case.needs else None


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


def _submissions(pairs: Sequence[Pair]) -> list[Submission]:
    return [
        Submission(prompt=pair.prompt, checks=pair.checks, attempt=side)
        for pair in pairs
        for side in (pair.old, pair.new)
    ]


def _compared(judge: Judge, pairs: Sequence[Pair], telltales: Sequence[str], seed: int) -> Json:
    graded = iter(grade(judge, _submissions(pairs)))
    runs = [{side: [next(graded)] for side in SIDES} for _ in pairs]
    cases = [
        {"name": pair.name, "prompt": pair.prompt, "runs": sides} | judged
        for pair, sides, judged in zip(pairs, runs, judge_pairs(judge, pairs, runs, telltales, seed), strict=True)
    ]
    winners = [case["winner"] for case in cases]
    wins = {
        "old": winners.count("old"),
        "new": winners.count("new"),
        "tie": winners.count("tie"),
        "unmeasured": winners.count(None),
    }
    return {
        "verdict": lean(wins["new"], wins["old"]),
        "wins": wins,
        "p_value": sign_test(wins["new"], wins["old"]) if wins["new"] or wins["old"] else None,
        "seed": seed,
        "arms": {side: arm_summary([sides[side][0] for sides in runs]) for side in SIDES},
        "cases": cases,
        "notes": list(run_notes(cases, {side: f"of the {side} version" for side in SIDES})),
    }


def status_of(record: Json, fail_on: Sequence[str]) -> str:
    """With too few prompts measured, fail only if that would hold even had the new version won all the rest."""
    wins, total = record["wins"], len(record["cases"])
    if total and reaches(total - wins["unmeasured"], total, 1 - MOST_UNMEASURED):
        return "fail" if record["verdict"] in fail_on else "pass"
    return (
        "fail"
        if total and lean(wins["new"] + wins["unmeasured"], wins["old"]) in set(fail_on) - {"inconclusive"}
        else "unmeasured"
    )
