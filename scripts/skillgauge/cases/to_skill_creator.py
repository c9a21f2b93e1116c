"""A suite as skill-creator's evals.json and trigger set. Keys that only skillgauge applies are kept, and named."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from skillgauge.cases.case import Suite, TaskCase, TriggerCase
from skillgauge.cases.conversion import Conversion, mock_files, run_settings, unique
from skillgauge.cases.inputs import landing_places
from skillgauge.cases.words import slug
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.checks.kinds import Prose
from skillgauge.checks.values import non_empty
from skillgauge.records.scene import NO_SCENE, Scene, Turn
from skillgauge.settings.files import as_json

_KEPT = "kept for skillgauge, but not applied by skill-creator: "


def to_skill_creator(out: Conversion, target: Target, suite: Suite) -> None:
    tasks = [case for case in suite.tasks if out.carries(case, _why_not_carried(case))]
    triggers = [case for case in suite.triggers if out.carries(case, _why_not_carried(case))]
    out.cases, homes = len(tasks) + len(triggers), set[str]()
    for skill in target.skills:
        home = Path(unique(slug(skill.folder.name), homes) if len(target.skills) > 1 else "")
        own = [case for case in tasks if case.skill is skill]
        labelled = [case for case in triggers if case.skill is skill or skill in case.scope]
        own, folders = _with_shared_mocks(out, own, labelled, home), set[str]()
        if evals := [{"id": number, **_eval(out, case, home, folders)} for number, case in enumerate(own, start=1)]:
            out.files[home / "evals.json"] = as_json({"skill_name": skill.name, "evals": evals})
        named = {"skill": skill.name} if len(target.group_of) > 1 else {}
        if rows := [_query(out, case, home, folders) | named for case in _distinct(out, labelled, skill)]:
            out.files[home / "trigger-evals.json"] = as_json(rows)
    if len(target.group_of) > 1 and any(case.skill is None for case in triggers):
        out.warnings.append("skill-creator has no `none`, so each such case became a negative of every skill")


def _why_not_carried(case: TaskCase | TriggerCase) -> str | None:
    scene = case.scene
    about = case.scope if isinstance(case, TriggerCase) and not case.skill else [case.skill]
    if all(isinstance(skill, Component) for skill in about):
        return "skill-creator tests no command or agent"
    if parts := Scene(scaffold=scene.scaffold, environment=scene.environment).parts():
        return f"skill-creator's files have no place for {' or '.join(parts)}"
    changes = scene.git.changes if scene.git else {}
    odd = next((name for name, content in changes.items() if _plain_text(content) is None), None)
    return odd and f"the change to {odd} is binary or executable, so it cannot be written inline"


def _with_shared_mocks(
    out: Conversion, tasks: list[TaskCase], triggers: list[TriggerCase], home: Path
) -> list[TaskCase]:
    """Write the mocks that all of a skill's cases share, and return the tasks that need no others."""
    cases: Sequence[TaskCase | TriggerCase] = tasks or [case for case in triggers if case.skill] or triggers
    every = [mock_files(case.scene.mocks) for case in cases]
    pages = {name for files in every[:1] for name in files if all(other.get(name) == files[name] for other in every)}
    shared = {name: every[0][name] for name in sorted(pages)}
    out.add(home, shared)
    if shared:
        out.warnings.append(_KEPT + "the MCP mocks")
    for case in (case for case in triggers if mock_files(case.scene.mocks) != shared):
        out.lose(case, "its own set of MCP mocks: it now has those that the skill's cases share")
    cause = "it has MCP mocks of its own, and the cases of one evals.json share theirs"
    kept = [case for case in tasks if out.carries(case, cause if mock_files(case.scene.mocks) != shared else None)]
    out.cases -= len(tasks) - len(kept)
    return kept


def _distinct(out: Conversion, cases: list[TriggerCase], skill: Skill) -> list[TriggerCase]:
    """Drop the repeats that converting makes: a `none` case beside a negative, or cases that differed in mocks."""
    first: dict[tuple[str, str], TriggerCase] = {}
    for case in cases:
        kept = first.setdefault((case.prompt, replace(case.scene, mocks={}).key), case)
        if kept.should_trigger != case.should_trigger:
            out.lose(case, f"the whole case, for {skill.name}: without its mocks it contradicts another")
    if len({prompt for prompt, _ in first}) < len(first):
        out.warnings.append("skill-creator merges the results of cases that have one query and different scenes")
    return list(first.values())


def _query(out: Conversion, case: TriggerCase, home: Path, folders: set[str]) -> dict[str, object]:
    folder = Path("files", unique(slug(case.prompt), folders)) if case.scene.files else Path()
    out.add(home / folder, case.scene.files)
    more = non_empty(
        workspace=f"evals/{folder.as_posix()}" if case.scene.files else None,
        **_scene_keys(case.scene, system=case.scene.instructions),
        acceptable_alternative=list(case.alternatives),
    )
    if more:
        out.lose(case, _KEPT + ", ".join(more))
    return {"query": case.prompt, "should_trigger": case.should_trigger, **more}


def _eval(out: Conversion, case: TaskCase, home: Path, folders: set[str]) -> dict[str, object]:
    """Return a task's row. Every check is a sentence in `expectations`, and a typed one is in `assertions` too."""
    folder = Path("files", unique(slug(case.name), folders))
    out.add(home / folder, case.scene.files)
    listed = {f"evals/{folder.as_posix()}/{name}": name for name in case.scene.files}
    said = "\n".join((*(turn.text for turn in case.scene.history), case.prompt))
    for path, place in landing_places(list(listed), said, slug(case.name)).items():
        if place != listed[path]:
            out.lose(case, f"the place of the input {listed[path]}, which now lands at {place}")
    typed = []
    for index, check in enumerate(case.checks, start=1):
        keys = {"text": check.text, **check.as_keys()}
        if isinstance(check, Prose) and check.reference:
            reference = folder.with_name(f"{folder.name}.reference-{index}.jsonl")
            out.files[home / reference] = check.reference.encode()
            keys["baseline_file"] = f"evals/{reference.as_posix()}"
        elif isinstance(check, Prose) and check.focus.kind == "all":
            keys = {key: value for key, value in keys.items() if key in ("text", "weight", "arm")}
        typed += [keys] if len(keys) > 1 else []
    more = non_empty(runs=case.runs, **run_settings(case), **_scene_keys(case.scene))
    if kept := ["the type, focus and weight of its checks", *more] if typed else list(more):
        out.lose(case, _KEPT + ", ".join(kept))
    return {
        "name": case.name,
        "prompt": case.prompt,
        "expected_output": case.expected,
        "files": list(listed),
        "expectations": [check.text for check in case.checks],
        **non_empty(assertions=typed),
        **more,
    }


def _scene_keys(scene: Scene, system: str = "") -> dict[str, object]:
    """Return a scene as the keys of a row, less its files."""
    history = [*([{"role": "system", "content": system}] if system else []), *map(_message, scene.history)]
    changes = scene.git.changes if scene.git else {}
    inline = [{"path": name, "content": _plain_text(content)} for name, content in changes.items()]
    commands = {name: [non_empty(**asdict(answer)) for answer in answers] for name, answers in scene.commands.items()}
    return non_empty(
        history=history,
        git=scene.git and (non_empty(branch=scene.git.branch, changes=inline) or True),
        setup=list(scene.setup),
        user_replies=list(scene.user_replies),
        user=scene.user,
        max_user_turns=None if scene.max_user_turns == NO_SCENE.max_user_turns else scene.max_user_turns,
        commands=commands,
    )


def _message(turn: Turn) -> dict[str, object]:
    is_plain = turn.blocks == ({"type": "text", "text": turn.text},)
    return {"role": turn.role, "content": turn.text if is_plain else list(turn.blocks)}


def _plain_text(content: Path | bytes) -> str | None:
    if isinstance(content, Path) and content.stat().st_mode & 0o100:
        return None
    try:
        return (content.read_bytes() if isinstance(content, Path) else content).decode()
    except UnicodeDecodeError:
        return None
