"""The whole of a blind comparison: run both versions, grade, judge, test and explain."""

import os
import random
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover, narrow
from skillgauge.catalog.plugin import SKILL_FILE
from skillgauge.catalog.target import Target
from skillgauge.compare.pairs import PairGrader, PairSource, VersionPlan, compare_results, comparison_status, pair_ref
from skillgauge.compare.saved import saved_pairs
from skillgauge.compare.versions import load_versions
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import Case, Experiment
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import tasks_key
from skillgauge.records.common import DryRunRecord
from skillgauge.records.compare import CompareRecord, CompareResults
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.text.host_names import CLAUDE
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


def compare(asked: Comparison, options: TaskOptions, run_options: RunOptions) -> CompareRecord | DryRunRecord:
    seed = random.randrange(10**6) if asked.seed is None else asked.seed
    root = Path(os.path.abspath(asked.path or next(filter(os.path.exists, (asked.new, asked.old)), ".")))

    def summary(run: Run, skill: str | None, results: CompareResults, suite: Suite) -> Summary[CompareRecord]:
        log: CompareRecord = {
            **run.head(),
            "command": "compare",
            "old": asked.old,
            "new": asked.new,
            "skill": skill,
            "fail_on": list(asked.fail_on),
            "omitted": list(suite.omitted),
            **results,
        }
        return Summary(log=log, status=comparison_status(results, asked.fail_on))

    def of_saved_outputs(run: Run) -> Plan[CompareRecord]:
        if options.case_files:
            raise BadInput(
                "saved outputs take their prompts from prompt.md, eval_metadata.json or --prompt, not --cases"
            )
        pairs = saved_pairs(Path(asked.old), Path(asked.new), asked.prompts)
        paths = [path for side in (asked.old, asked.new) for path in (os.path.abspath(side), f"{Path(side).name}/")]
        cases = [
            Case[PairSource](source=pair, ref=pair_ref(run, None, pair.name, pair.new.prompt, root)) for pair in pairs
        ]
        experiment = Experiment(
            what="comparator calls", run=run, cases=cases, grader=PairGrader(run, pairs, paths, seed)
        )
        return Plan(
            experiments=[experiment],
            summarise=lambda rows: summary(
                run, None, compare_results([row.grade[1] for (row,) in rows.of(experiment).values()], seed), Suite()
            ),
            shard_key=lambda: digest([pair.content_key() for pair in pairs], Judge(run).model, asked.fail_on),
        )

    def of_versions(run: Run) -> Plan[CompareRecord]:
        old, new = load_versions(
            asked.old, asked.new, asked.path, asked.skills, Path(tempfile.mkdtemp(dir=run.scratch))
        )
        versions = [(target.skills[0], target.group_of[target.skills[0]]) for target in (old, new)]
        suite = _suite(asked, options, root, old, new)
        run.warnings |= dict.fromkeys(suite.first_faults)
        plan = VersionPlan(run, versions, suite, options, seed)
        return Plan(
            experiments=[plan.experiment],
            summarise=lambda rows: summary(run, new.skills[0].name, plan.read(rows), suite),
            other_calls=lambda vary: [] if run.options.shard else [plan.analyzer_estimate()],
            shard_key=lambda: tasks_key(plan.experiment, asked.fail_on),
        )

    are_outputs = all(map(_is_saved_output, (asked.old, asked.new)))
    if are_outputs and run_options.models and run_options.hosts == [CLAUDE]:
        raise BadInput("saved outputs are not run again, so --models has nothing to change; use --judge-model")
    if are_outputs and run_options.hosts != [CLAUDE]:
        raise BadInput("saved outputs are not run again, so --host has nothing to change")
    return execute("compare", root, run_options, of_saved_outputs if are_outputs else of_versions)


def merged_comparison(shards: Sequence[CompareRecord]) -> Summary[CompareRecord]:
    """Join the shards' rows. The result has no analysis, since that needs a model."""
    first = shards[0]
    results = compare_results([case for shard in shards for case in shard["cases"]], first["seed"])
    log: CompareRecord = {**first, **results, "skipped": [row for shard in shards for row in shard["skipped"]]}
    return Summary(log=log, status=comparison_status(results, first.get("fail_on", FAILS_BY_DEFAULT)))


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
        if suite.faults:  # another version's cases must not stand in for broken ones
            raise BadInput("\n".join((f"{skill.name} has no task case that can be used", *suite.first_faults)))
    raise BadInput(f"{skill.name} has no task cases. {HOW_TO_ADD_TASKS}, or pass --cases FILE or --prompt TEXT")
