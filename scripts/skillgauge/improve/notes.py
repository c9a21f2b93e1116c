"""What is already known to be wrong with a skill: from its author, from lint and from the analyzer."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillgauge.cases.case import TaskCase
from skillgauge.cases.words import slug
from skillgauge.catalog.skill import Skill, Target
from skillgauge.lint.inspection import inspect_target
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, refuse_link_out, shown
from skillgauge.settings.phrases import clipped, sentence
from skillgauge.store.database import Store
from skillgauge.store.runs import recent_runs, saved_record

_COMPARISONS_SEARCHED = 30


def author_notes(file: Path, tasks: Sequence[TaskCase] = ()) -> list[str]:
    """Read skill-creator's feedback.json, or the flat map of case to feedback that agentskills.io describes."""
    try:
        data = json.loads(read_text(file))
        rows = data["reviews"] if "reviews" in data else [{"run_id": k, "feedback": v} for k, v in data.items()]
        return [
            f"The author, on {_output(row, tasks)}: {text.strip()}"
            for row in rows
            if (text := row.get("feedback")) and text.strip()
        ]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        shapes = '{"reviews": [{"run_id": ..., "feedback": ...}]} or {"case": "feedback"}'
        raise BadInput(f"{shown(file)}: expected JSON such as {shapes} ({error})") from error


def _output(review: Mapping[str, str], tasks: Sequence[TaskCase]) -> str:
    """Say which output an id stands for. The reviser sees neither the cases nor the workspace."""
    name, version_source = str(review["run_id"]), review.get("version_source")
    named = (task for task in tasks if task.name == name or re.match(rf"eval-\d+-{slug(task.name)}(-|$)", name))
    task = max(named, key=lambda task: len(task.name), default=None)
    made = ", made without the skill" if "without_skill" in name else ""
    if side := re.search(r"(?:^|-)(old|new)_skill(?:-run-\d+)?$", name):
        made = f", made by the {side[1]} version of the skill" + (f" ({version_source})" if version_source else "")
    prompt = review.get("prompt") or (task.prompt if task else None)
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
    for run in recent_runs(store, None, _COMPARISONS_SEARCHED, "compare"):
        record = saved_record(store, run["id"]) if skill.folder.is_relative_to(run["target"]) else None
        if record and record["command"] == "compare" and record["skill"] == skill.name:
            suggestions = record["analysis"].get("suggestions", []) if record["analysis"] else []
            yield from (f"The analyzer: {one['suggestion']}" for one in suggestions)
            return
