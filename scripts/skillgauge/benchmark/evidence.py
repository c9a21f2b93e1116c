"""Which tasks passed with a skill: saved by a benchmark, and shown beside the score while they still hold."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.skill_files import working_files
from skillgauge.records.tasks import BenchmarkCaseRow, BenchmarkResults, TaskEvidence, TaskResult, TaskRunRow
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, SkillMarks, save_evidence, task_history

if TYPE_CHECKING:  # an offline score loads neither
    from skillgauge.cases.case import TaskCase
    from skillgauge.experiment.run import Run


def task_passed(runs: Sequence[TaskRunRow]) -> bool | None:
    """Tell whether most runs passed every check. A run that failed when we had hindered it says nothing."""
    measured = (run for run in runs if run["pass_rate"] is not None)
    passes = [run["pass_rate"] == 1 for run in measured if run["pass_rate"] == 1 or not run.get("hindrances")]
    return 2 * sum(passes) > len(passes) if passes else None


def work_key(skill: Skill) -> str:
    """Return a key of SKILL.md and every file that the skill works with, or "" if they cannot be read."""
    try:
        files = working_files(skill, ()).files
    except (BadInput, OSError):
        return ""
    return digest(skill.text_key, {place.as_posix(): _file_key(file) for place, file in files.items()})


def _file_key(file: Path) -> str:
    try:
        return sha256_of(file)
    except OSError:
        return ""


class TaskRecorder:
    """Saves a run's results. It takes its keys before the run, so that an edit meanwhile makes the results stale."""

    def __init__(self, run: "Run", cases: Sequence["TaskCase"]) -> None:
        self._run = run
        self._work_keys = {skill: work_key(skill) for skill in {case.skill for case in cases}}
        self._file_keys = {file: _file_key(file) for file in {case.file for case in cases}}

    def save(self, results: BenchmarkResults) -> None:
        rows = {row["path"]: row for row in results["skills"]}
        for skill, key in self._work_keys.items():
            tasks = self._tasks(skill, rows[str(skill.folder)]["cases"]) if str(skill.folder) in rows else []
            if any(task["passed"] is not None for task in tasks):
                evidence = Evidence(
                    content_key=key,
                    model=self._run.model_name,
                    cli_version=str(self._run.measured_with["cli_version"]),
                    skill=SkillMarks(skill.identity, "", skill.name, skill.text_key, ""),
                    data=TaskEvidence(tasks=tasks),
                    run_id=self._run.id,
                )
                save_evidence(self._run.store, "tasks", evidence, self._run.options.scope)

    def _tasks(self, skill: Skill, cases: Sequence[BenchmarkCaseRow]) -> list[TaskResult]:
        """A task that this run left out or could not measure keeps its earlier result, so a part hides no failure."""
        history = task_history(self._run.store, skill.identity, self._run.options.scope)
        this = (self._work_keys[skill], self._run.model_name)
        earlier = next((old.data["tasks"] for old in history if (old.content_key, old.model) == this), [])
        tasks = {(task["file"], task["line"], task["name"]): task for task in earlier if _is_unchanged(task)}
        for case in cases:
            written, _, line = case["source"].rpartition(":")
            file, name, passed = os.path.realpath(written), case["name"], task_passed(case["runs"]["with_skill"])
            if passed is not None or (file, int(line), name) not in tasks:
                tasks[file, int(line), name] = TaskResult(
                    name=name, file=file, line=int(line), file_key=self._file_keys[Path(written)], passed=passed
                )
        return list(tasks.values())


def saved_tasks(store: Store, skill: Skill) -> list[Evidence[TaskEvidence]]:
    """Return the results of the skill in this folder, latest first. Each says whether it `is_fresh`."""
    history = task_history(store, skill.identity)
    key = work_key(skill) if any(old.skill.text_key == skill.text_key for old in history) else ""
    return [
        replace(old, is_fresh=bool(key) and old.content_key == key and all(map(_is_unchanged, old.data["tasks"])))
        for old in history
    ]


def _is_unchanged(task: TaskResult) -> bool:
    return _file_key(Path(task["file"])) == task["file_key"]
