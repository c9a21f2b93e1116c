"""Writing a suite in the format of skill-creator or of `claude plugin eval`."""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

import yaml

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.checks import (
    Asked,
    CallPattern,
    Check,
    Command,
    JsonSchema,
    MinLength,
    Prose,
    Regex,
    Sha256,
    ToolUsed,
)
from skillgauge.cases.plugin_eval import CASE_FILE
from skillgauge.cases.scenes import COPY_SCRIPT
from skillgauge.cases.words import slug
from skillgauge.cases.written import check_keys, given
from skillgauge.catalog.skill import Skill, Target
from skillgauge.records.cases import CaseFormat, ConvertRecord, NotCarried
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import MAX_FILE_BYTES, create_files, shown
from skillgauge.settings.js_regex import escaped, without_leading_flags
from skillgauge.settings.yaml_text import load_yaml

_USUAL_TOOLS = ("Read", "Glob", "Grep", "Skill", "Write", "Edit")
_USUAL_TURNS = 50


@dataclass(kw_only=True)
class _Draft:
    """The files to write, by path in the output folder, and what they leave out."""

    files: dict[Path, Path | bytes] = field(default_factory=dict)
    cases: int = 0
    not_carried: list[NotCarried] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def lose(self, case: TaskCase | TriggerCase, what: str) -> None:
        self.not_carried.append({"source": f"{case.file}:{case.line}", "what": what})

    def runnable(self, tasks: tuple[TaskCase, ...]) -> Iterator[TaskCase]:
        for case in tasks:
            if case.problem or case.scene.parts():
                self.lose(case, f"the whole case: {case.problem or 'it needs ' + ' and '.join(case.scene.parts())}")
            else:
                yield case


def convert(target: Target, suite: Suite, to: CaseFormat, output: Path) -> ConvertRecord:
    """Write a suite under `output`, and return the record. Nothing is written if any of the files exists."""
    output, draft = Path(os.path.abspath(output)), _Draft()
    _WRITERS[to](draft, target, suite)
    if not draft.files:
        lost = "".join(f"\n{shown(loss['source'])}: {loss['what']}" for loss in draft.not_carried)
        raise BadInput(f"{shown(target.root)}: no cases found that can be converted{lost}")
    files = {output / place: content for place, content in draft.files.items()}
    if taken := next(filter(os.path.lexists, files), None):
        raise BadInput(f"{shown(taken)} exists, so nothing was written; choose another --output")
    create_files(files)
    return {
        "schema_version": 1,
        "command": "cases convert",
        "target": str(target.root),
        "to": to,
        "output": str(output),
        "cases": draft.cases,
        "files": list(map(str, files)),
        "not_carried": draft.not_carried,
        "warnings": [*suite.warnings, *dict.fromkeys(draft.warnings)],
    }


def _to_skill_creator(draft: _Draft, target: Target, suite: Suite) -> None:
    tasks, homes = list(draft.runnable(suite.tasks)), set[str]()
    draft.cases = len(tasks) + len(suite.triggers)
    for skill in target.skills:
        home = Path(_unique(slug(skill.folder.name), homes) if len(target.skills) > 1 else "")
        folders = set[str]()
        own = [case for case in tasks if case.skill is skill]
        if evals := [{"id": n, **_eval(draft, case, home, folders)} for n, case in enumerate(own, start=1)]:
            draft.files[home / "evals.json"] = _json({"skill_name": skill.name, "evals": evals})
        named = {"skill": skill.name} if len(target.group_of) > 1 else {}
        triggers = (case for case in suite.triggers if case.skill is skill or skill in case.scope)
        labels = {case.prompt: case.should_trigger for case in triggers}
        if rows := [{"query": prompt, "should_trigger": must, **named} for prompt, must in labels.items()]:
            draft.files[home / "trigger-evals.json"] = _json(rows)
    if len(target.group_of) > 1 and any(case.skill is None for case in suite.triggers):
        draft.warnings.append("skill-creator has no `none`, so each such case became a negative of every skill")


def _eval(draft: _Draft, case: TaskCase, home: Path, folders: set[str]) -> dict[str, object]:
    """Every check is a sentence under `expectations`. One that is more than that is under `assertions` as well."""
    folder = Path("files", _unique(slug(case.name), folders))
    draft.files |= {home / folder / name: content for name, content in case.scene.files.items()}
    typed = []
    for index, check in enumerate(case.checks, start=1):
        keys = {"text": check.text, **check_keys(check)}
        if isinstance(check, Prose) and check.reference:
            reference = folder.with_name(f"{folder.name}.reference-{index}.jsonl")
            draft.files[home / reference] = check.reference.encode()
            keys["baseline_file"] = f"evals/{reference.as_posix()}"
        elif isinstance(check, Prose) and check.focus.kind == "all":
            keys = {key: value for key, value in keys.items() if key in ("text", "weight", "arm")}
        typed += [keys] if len(keys) > 1 else []
    settings = given(runs=case.runs, **_execution(case))
    if kept := ["the type, focus and weight of its checks", *settings] if typed else list(settings):
        draft.lose(case, f"kept for skillgauge, but not applied by skill-creator: {', '.join(kept)}")
    return {
        "name": case.name,
        "prompt": case.prompt,
        "expected_output": case.expected,
        "files": [f"evals/{folder.as_posix()}/{name}" for name in case.scene.files],
        "expectations": [check.text for check in case.checks],
        **given(assertions=typed),
        **settings,
    }


def _to_plugin_eval(draft: _Draft, target: Target, suite: Suite) -> None:
    taken = {"mocks", "results"}  # the CLI keeps these for itself
    for task in draft.runnable(suite.tasks):
        name = task.name if len(target.skills) == 1 else f"{task.skill.name} {task.name}"
        _task_folder(draft, task, Path("tasks", _unique(slug(name), taken)))
    for case in suite.triggers:
        call = CallPattern(tool="Skill", input_match=_call_of(case.skill) if case.skill else "")
        must = case.should_trigger
        check = ToolUsed(text="", call=call, min=int(must), max=None if must else 0, scored=not must)
        name = _unique(slug(case.prompt), taken)
        execution = {"prompt": case.prompt, "allowed_tools": ["Skill"]}
        grader = {"name": "fires" if must else "does-not-fire", **check_keys(check)}
        _add_case(draft, Path("triggering", name), name=name, execution=execution, graders=[grader])


def _task_folder(draft: _Draft, case: TaskCase, folder: Path) -> None:
    graders, names = [], set[str]()
    for check in case.checks:
        if not (keys := _grader(check)):
            draft.lose(case, f'the check "{check.text}": `claude plugin eval` has no such grader')
            continue
        graders.append({"name": _unique(check.name or slug(check.text), names), **keys})
        if isinstance(check, Prose) and check.reference:
            graders[-1]["baseline_file"] = baseline = f"reference-{len(graders)}.jsonl"
            draft.files[folder / baseline] = check.reference.encode()
        elif isinstance(check, Prose) and check.focus.kind == "all":
            draft.warnings.append(
                "a sentence is now judged on the transcript's first and last 12 messages, not on files"
            )
    if not graders:
        return draft.lose(case, "the whole case: `claude plugin eval` needs at least one grader")
    if case.scene.files:
        draft.files[folder / "inputs.sh"] = COPY_SCRIPT.encode()
        draft.files |= {folder / "files" / name: content for name, content in case.scene.files.items()}
        draft.warnings.append("`claude plugin eval` needs --scaffold to put input files in place")
    draft.warnings.append("`claude plugin eval` needs --allow-tools Write Edit for a task that writes files")
    # Its own default of ten turns would end most tasks early, as an error.
    execution = {"prompt": case.prompt, "allowed_tools": list(_USUAL_TOOLS), "max_turns": _USUAL_TURNS}
    return _add_case(
        draft,
        folder,
        name=case.name,
        tags=[case.skill.name],
        expected_outcome=case.expected,
        runs=case.runs,
        context=given(scaffold_script="inputs.sh" if case.scene.files else None),
        execution=execution | _execution(case),
        graders=graders,
    )


def _grader(check: Check) -> dict[str, object] | None:
    if isinstance(check, Regex):
        pattern, flags = without_leading_flags(check.pattern, check.flags)
        keys = check_keys(replace(check, pattern=pattern, flags=flags))
        return keys if "match" in keys else None
    return None if isinstance(check, MinLength | JsonSchema | Sha256 | Asked | Command) else check_keys(check)


def _add_case(draft: _Draft, folder: Path, **keys: object) -> None:
    case = given(schema_version="1.1", **keys)
    text = yaml.safe_dump(case, allow_unicode=True, sort_keys=False, width=120)
    # PyYAML writes YAML 1.1, which leaves text such as 1e3 unquoted. JSON is YAML in every version.
    reads_back = load_yaml(text, max_chars=MAX_FILE_BYTES) == case
    draft.files[folder / CASE_FILE] = text.encode() if reads_back else _json(case)
    draft.cases += 1


def _execution(case: TaskCase) -> dict[str, object]:
    return given(
        max_turns=case.max_turns,
        timeout_seconds=case.timeout_s and math.ceil(case.timeout_s),
        allowed_tools=list(case.tools),
        append_system_prompt=case.scene.instructions,
    )


def _call_of(skill: Skill) -> str:
    return rf'"skill"\s*:\s*"(?:[\w-]+:)?{escaped(skill.listed_name.rpartition(":")[2])}"'


def _unique(name: str, taken: set[str]) -> str:
    name = next(one for one in chain([name], (f"{name}-{number}" for number in count(2))) if one not in taken)
    taken.add(name)
    return name


def _json(value: object) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, indent=2)}\n".encode()


_WRITERS = {"skill-creator": _to_skill_creator, "plugin-eval": _to_plugin_eval}
