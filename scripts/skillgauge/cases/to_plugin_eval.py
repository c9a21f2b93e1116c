"""A suite as the case folders of `claude plugin eval`."""

import json
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.conversion import Conversion, as_yaml, mock_files, run_settings, unique
from skillgauge.cases.copy_script import CHANGES, FILES, CopyScript
from skillgauge.cases.plugin_eval import AGENT_CALL, CASE_FILE
from skillgauge.cases.words import slug
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.checks.on_calls import CallPattern, ToolUsed
from skillgauge.checks.prose import Prose
from skillgauge.checks.values import non_empty
from skillgauge.records.scene import Scene, Turn
from skillgauge.text.js_regex import escaped
from skillgauge.text.phrases import AGENT

_READING_TOOLS = ("Read", "Glob", "Grep")
_USUAL_TOOLS = (*_READING_TOOLS, "Skill", "Write", "Edit")
_USUAL_TURNS = 50
_SKILL_CALL = r'"skill"\s*:\s*"(?:[\w-]+:)?'


def to_plugin_eval(out: Conversion, target: Target, suite: Suite) -> None:
    taken = {"mocks", "results"}  # the CLI keeps these for itself
    for task in suite.tasks:
        lacking = _unsupported(task.scene)
        reason = _why_not_carried(task.scene) or (lacking and f"`claude plugin eval` has no place for {lacking}")
        if out.carries(task, reason):
            name = task.name if len(target.skills) == 1 else f"{task.skill.name} {task.name}"
            _task_folder(out, task, Path("tasks", unique(slug(name), taken)))
    known = {skill.listed_name: skill for group in target.groups for skill in (*group.components, *group.skills)}
    for case in suite.triggers:
        if out.carries(case, _why_not_carried(case.scene)):
            _trigger_folder(out, case, Path("triggering", unique(slug(case.prompt), taken)), known)


def _why_not_carried(scene: Scene) -> str | None:
    return "it is in this format already, and its scaffold script may not work elsewhere" if scene.scaffold else None


def _unsupported(scene: Scene) -> str:
    return " or ".join(Scene(user_replies=scene.user_replies, user=scene.user, commands=scene.commands).parts())


def _trigger_folder(out: Conversion, case: TriggerCase, folder: Path, known: Mapping[str, Skill]) -> None:
    if lacking := _unsupported(case.scene):
        out.lose(case, f"{lacking}, for which `claude plugin eval` has no place")
    if any(skill.listed_name.startswith(AGENT) for skill in case.scope):
        out.warnings.append("a `none` case now forbids any skill or command, and no agent")
    call, must = _call_of(out, case, known), case.should_trigger
    check = ToolUsed(
        text="", call=call, min=int(must), max=None if must else 0, scored=not must or call.tool != "Skill"
    )
    tools = [*(_READING_TOOLS if case.scene.has_workspace else ()), *dict.fromkeys(("Skill", call.tool))]
    execution = non_empty(prompt=case.prompt, allowed_tools=tools, append_system_prompt=case.scene.instructions)
    grader = {"name": "fires" if must else "does-not-fire", **check.as_keys()}
    _add_case(out, folder, case.scene, execution, [grader], name=folder.name)


def _call_of(out: Conversion, case: TriggerCase, known: Mapping[str, Skill]) -> CallPattern:
    """Return the call that a case expects. A grader watches one tool, so skills and agents cannot be mixed."""
    if not case.skill:
        return CallPattern(tool="Skill")
    is_agent, names = case.skill.listed_name.startswith(AGENT), [_called(case.skill)]
    for name in case.alternatives:
        if name == "none" or name.startswith(AGENT) != is_agent:
            out.lose(case, f'the alternative "{name}", which now fails the case')
        else:
            names.append(_called(known[name]) if name in known else name.removeprefix(AGENT))
    either = escaped(names[0]) if len(names) == 1 else f"(?:{'|'.join(map(escaped, names))})"
    tool, start = ("Agent", AGENT_CALL) if is_agent else ("Skill", _SKILL_CALL)
    return CallPattern(tool=tool, input_match=f'{start}{either}"')


def _called(skill: Skill) -> str:
    return skill.name.removeprefix(AGENT) if isinstance(skill, Component) else skill.listed_name.rpartition(":")[2]


def _task_folder(out: Conversion, case: TaskCase, folder: Path) -> None:
    graders, names = [], set[str]()
    for check in case.checks:
        if not (grader := check.for_plugin_eval()):
            out.lose(case, f'the check "{check.text}": `claude plugin eval` has no such grader')
            continue
        graders.append({"name": unique(check.name or slug(check.text), names), **grader.as_keys()})
        if isinstance(grader, Prose) and not isinstance(check, Prose):
            out.lose(case, f'the check "{check.text}" is now a sentence that a model judges')
        elif isinstance(check, Prose) and check.reference:
            graders[-1]["baseline_file"] = baseline = f"reference-{len(graders)}.jsonl"
            out.files[folder / baseline] = check.reference.encode()
        elif isinstance(check, Prose) and check.focus.kind == "all":
            out.warnings.append("a sentence is now judged on the transcript's first and last 12 messages, not on files")
    if not graders:
        return out.lose(case, "the whole case: `claude plugin eval` needs at least one grader")
    out.warnings.append("`claude plugin eval` needs --allow-tools Write Edit for a task that writes files")
    # Its own default of ten turns would end most tasks early, as an error.
    execution = {"prompt": case.prompt, "allowed_tools": list(_USUAL_TOOLS), "max_turns": _USUAL_TURNS}
    about = non_empty(name=case.name, tags=[case.skill.name], expected_outcome=case.expected, runs=case.runs)
    return _add_case(out, folder, case.scene, execution | run_settings(case), graders, **about)


def _add_case(
    out: Conversion,
    folder: Path,
    scene: Scene,
    execution: dict[str, object],
    graders: Sequence[Mapping[str, object]],
    **about: object,
) -> None:
    context, changes = {}, scene.git.changes if scene.git else {}
    if scene.has_workspace:
        branch = scene.git.branch if scene.git else None
        script = CopyScript(has_files=bool(scene.files), branch=branch, has_changes=bool(changes), setup=scene.setup)
        context["scaffold_script"] = "inputs.sh"
        out.files[folder / "inputs.sh"] = script.text.encode()
        out.add(folder / FILES, scene.files)
        out.add(folder / CHANGES, changes)
        out.warnings.append("`claude plugin eval` needs --scaffold to put input files in place")
    if any(Path(name).name == "CLAUDE.md" for name in (*scene.files, *changes)):
        out.warnings.append("`claude plugin eval` does not load a case's CLAUDE.md as instructions")
    if scene.history:
        context["history_file"] = "before.jsonl"
        out.files[folder / "before.jsonl"] = _transcript(scene.history)
    out.add(folder, mock_files(scene.mocks))
    execution = execution | non_empty(env=dict(scene.environment))
    case = non_empty(schema_version="1.1", **about, context=context, execution=execution, graders=graders)
    out.files[folder / CASE_FILE] = as_yaml(case)
    out.cases += 1


def _transcript(turns: Sequence[Turn]) -> bytes:
    """Write turns as a saved transcript. Each line names its parent, or Claude Code would not resume it."""
    ids = [str(uuid.UUID(int=number, version=4)) for number in range(len(turns))]
    lines = (
        {"type": turn.role, "uuid": own, "parentUuid": parent, "message": {"role": turn.role, "content": turn.blocks}}
        for turn, own, parent in zip(turns, ids, [None, *ids], strict=False)
    )
    return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines).encode()
