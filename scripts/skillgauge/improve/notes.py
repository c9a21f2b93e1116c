"""What is already known to be wrong with a skill: from its author, from lint and from the analyzer."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillgauge.cases.case import TaskCase
from skillgauge.cases.load import load_tasks
from skillgauge.cases.words import slug
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.saved import benchmark_in, is_partial
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, refuse_link_out
from skillgauge.store.database import Store
from skillgauge.store.runs import recent_runs, saved_record
from skillgauge.text.host_names import CLAUDE
from skillgauge.text.phrases import clipped, sentence, shown

_COMPARISONS_SEARCHED, _RUNS_SEARCHED = 30, 100


class AuthorNote(NamedTuple):
    """Feedback on an output, and the `task` that it was for, where that is known."""

    text: str
    task: TaskCase | None


def author_notes(file: Path, target: Target | None = None, tasks: Sequence[TaskCase] = ()) -> list[AuthorNote]:
    """Read skill-creator's feedback.json, or the flat map of case to feedback that agentskills.io describes.

    With the `target` of one skill, feedback on another skill is refused.
    """
    try:
        data = json.loads(read_text(file))
        if "reviews" in data:
            rows, named = data["reviews"], str(data.get("skill_name") or "")
        else:
            rows, named = [{"run_id": case, "feedback": text} for case, text in data.items()], ""
        reviews = [(str(row["run_id"]), row) for row in rows if (text := row.get("feedback")) and text.strip()]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        shapes = '{"reviews": [{"run_id": ..., "feedback": ...}]} or {"case": "feedback"}'
        raise BadInput(f"{shown(file)}: expected JSON such as {shapes} ({error})") from error
    if target:
        skill = target.skills[0]
        owner = named or _skill_by_place(file) or _skill_by_cases([name for name, _ in reviews], target, tasks)
        if owner not in (None, skill.name, skill.folder.name, skill.listed_name):
            raise BadInput(f'{shown(file)} is feedback on "{owner}", so it cannot be used for "{skill.name}"')
    return [
        AuthorNote(
            f"The author, on {_output(name, tasks, row)}: {row['feedback'].strip()}",
            next((task for task in tasks if task.prompt == row.get("prompt")), None) or _task_of(name, tasks),
        )
        for name, row in reviews
    ]


def _skill_by_place(file: Path) -> str | None:
    """Return the skill that the benchmark.json beside a file names, or the one whose workspace holds the file."""
    with suppress(BadInput, ValueError, LookupError, TypeError):
        name = str(json.loads(read_text(file.with_name("benchmark.json")))["metadata"]["skill_name"])
        if name and not name.startswith("<"):  # skill-creator writes a placeholder when it is given no name
            return name
    workspaces = (folder for folder in file.resolve().parents if folder.name.endswith("-workspace"))
    skills = (Path(str(folder).removesuffix("-workspace")) for folder in workspaces)
    return next((folder.name for folder in skills if (folder / SKILL_FILE).is_file()), None)


def _skill_by_cases(names: Sequence[str], target: Target, tasks: Sequence[TaskCase]) -> str | None:
    """Return a sibling whose task one of the ids stands for. The skill's own task wins where both have the name."""
    with suppress(BadInput):
        tasks = [*tasks, *load_tasks(replace(target, skills=tuple(target.group_of))).tasks]
    found = filter(None, (_task_of(name, tasks) for name in names))
    return next((task.skill.name for task in found if task.skill.identity != target.skills[0].identity), None)


def _task_of(name: str, tasks: Sequence[TaskCase]) -> TaskCase | None:
    def is_named(task: TaskCase) -> bool:
        plain = rf"{re.escape(task.name)}(-(with|without|old|new)_skill.*)?"
        return bool(re.fullmatch(plain, name) or re.match(rf"eval-\d+-{slug(task.name)}(-|$)", name))

    named = filter(is_named, tasks)
    return max(named, key=lambda task: len(task.name), default=None)


def _output(name: str, tasks: Sequence[TaskCase], review: Mapping[str, object]) -> str:
    """Say which output an id stands for. The reviser sees neither the cases nor the workspace."""
    task, source = _task_of(name, tasks), review.get("version_source")
    prompt = str(review.get("prompt") or (task.prompt if task else ""))
    made = ", made without the skill" if "without_skill" in name else ""
    if side := re.search(r"(?:^|-)(old|new)_skill(?:-run-\d+)?$", name):
        made = f", made by the {side[1]} version of the skill" + (f" ({source})" if source else "")
    return (f'the output for "{clipped(prompt, 300)}"' if prompt else name) + made


def usual_feedback_file(skill: Skill) -> Path | None:
    """Return the latest feedback.json in the workspace that skill-creator keeps beside a skill."""
    files = skill.folder.with_name(f"{skill.folder.name}-workspace").glob("**/feedback.json")
    latest = max(filter(os.path.isfile, files), key=os.path.getmtime, default=None)
    if latest:
        refuse_link_out(latest, skill.folder.parent)
    return latest


def tool_notes(store: Store, target: Target, skill: Skill) -> Iterator[str]:
    """Yield the lint findings in the body, and the suggestions of the skill's latest comparison."""
    for finding in inspect_target(target, validate=False).forms[skill].findings:
        if finding.file == skill.file and (finding.line or skill.front.body_line) >= skill.front.body_line:
            yield f"Lint: {sentence(finding.message)} {finding.fix}"
    for run in recent_runs(store, None, _COMPARISONS_SEARCHED, "compare", host=CLAUDE):
        record = saved_record(store, run["id"]) if skill.folder.is_relative_to(run["target"]) else None
        if record and record["command"] == "compare" and record["skill"] == skill.name:
            suggestions = record["analysis"].get("suggestions", []) if record["analysis"] else []
            yield from (f"The analyzer: {row['suggestion']}" for row in suggestions)
            return


def has_failed_runs(store: Store, skill: Skill) -> bool:
    """Tell whether a check or an instruction failed in the skill's latest benchmark or explanation."""
    path = str(skill.folder)
    for run in recent_runs(store, None, _RUNS_SEARCHED, host=CLAUDE):
        record = saved_record(store, run["id"]) if skill.folder.is_relative_to(run["target"]) else None
        if not record or is_partial(record):
            continue
        results = benchmark_in(record)
        for row in (row for row in (results["skills"] if results else ()) if row["path"] == path):
            rates = [task["pass_rate"] for case in row["cases"] for task in case["runs"]["with_skill"]]
            if known := [rate for rate in rates if rate is not None]:
                return min(known) < 1
        for explained in record["skills"] if record["command"] == "explain" else ():
            if explained["path"] == path and any(
                row["state"] in ("stale", "ignored") for row in explained["instructions"]
            ):
                return True
    return False
