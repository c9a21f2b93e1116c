"""Validating a case that a model drafted. It is read like any row, but a warning or a needed flag rejects it."""

import re
from collections.abc import Iterator
from typing import TypeVar, cast

from skillgauge.cases import words
from skillgauge.cases.case import TaskCase
from skillgauge.cases.document import Malformed, parse_json
from skillgauge.cases.inputs import InputSources
from skillgauge.cases.parsed import ParsedFile, RawTask
from skillgauge.cases.tasks import row_task
from skillgauge.catalog.skill import Skill
from skillgauge.records.replies import DraftedTask, DraftedTrigger
from skillgauge.records.scene import NO_SCENE
from skillgauge.settings.files import as_json
from skillgauge.text.phrases import clipped

_CONFIGURATION = {".claude", ".claude-plugin", ".mcp.json"}

Drafted = TypeVar("Drafted", DraftedTrigger, DraftedTask)


def read_draft(text: str, skill: Skill) -> TaskCase:
    """Read a draft of either kind as a task. Raise `Malformed` unless it can run as it is."""
    fields = parse_json(text).fields
    prompt = next(str(fields[key].value).strip() for key in words.PROMPT_KEYS if key in fields)
    sources, parsed = InputSources.below(skill.folder, skill), ParsedFile()
    case = row_task(RawTask(prompt=prompt, line=1, fields=fields), skill.file, sources, NO_SCENE, parsed)
    configuring = (name for name in case.scene.files if _CONFIGURATION.intersection(name.lower().split("/")))
    causes = [
        re.sub(r"^.*?:\d+: ", "", case.scene.problem),  # a draft has no file and line yet
        *(warning.text for warning in parsed.warnings),
        *(f"{name} would configure Claude Code" for name in configuring),
        *(f"it needs {flag}" for flag in case.flags),
    ]
    if cause := next(filter(None, causes), None):
        raise Malformed(cause)
    return case


def usable_drafts(rows: list[Drafted], skill: Skill, left_out: list[str]) -> Iterator[tuple[Drafted, TaskCase]]:
    """Yield each row that will load, without its empty keys. One that would not costs only itself."""
    for whole in rows:
        row = {key: value for key, value in whole.items() if value or key not in ("history", "files", "user")}
        try:
            yield cast(Drafted, row), read_draft(as_json(row).decode(), skill)
        except Malformed as error:
            left_out.append(f'"{clipped(str(row.get("query", row.get("prompt"))), 40)}": {error}')
