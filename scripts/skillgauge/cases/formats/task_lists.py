"""The tools whose files list tasks: microsoft/waza, edonadei/caliper, mgechev/skillgrade and dotnet/skills.

Each reader tells whether a file is in its format, and if so adds its cases.
"""

import os
import re
import shlex
from collections.abc import Iterator

from skillgauge.cases import words
from skillgauge.cases.formats.foreign import ForeignFile, NoEquivalent, has_own_keys
from skillgauge.cases.formats.graded import add_graders, add_tool_checks, on_text
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.graders import containing
from skillgauge.catalog.skill import entries
from skillgauge.checks.values import BadValue, Values, inside
from skillgauge.text.phrases import AGENT

_HOW_TO_RUN = ("agent", "provider", "trials", "threshold", "grader_model", "grader_provider", "environment")
_DOTNET_TYPES = re.compile(r"(?:output|file)_(?:not_)?(?:contains|matches)|file_not_exists|exit_success|run_command.*")
_OWN_FILES = re.compile(r"eval(?:\.\w+)?\.(?:ya?ml|json)|\.git|\.DS_Store")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def waza(file: ForeignFile) -> bool:
    """Read an eval.yaml that names its tasks' files, or one of those."""
    task, inputs = file.top, file.top.child("inputs")
    has_prompt = any(isinstance(inputs.value(key), str) for key in ("prompt", "prompt_file"))
    if not (has_prompt and isinstance(task.value("inputs"), dict) and task.has("id", "name", "expected", "graders")):
        if is_suite := task.has("skill") and (task.has("tasks_from") or any(_globs(task))):
            for row in (row for row in task.rows("tasks") if isinstance(row.node.value, str)):
                file.include(row.node.value, row.line)
            task.skip("skill", "config", "graders", "baseline")
        return is_suite
    suite, expected = file.owner("eval.y*ml", _globs), task.child("expected")
    with file.case(task, *suite.rows("graders")) as case:
        if task.flag("enabled") is False:
            raise NoEquivalent("the task has enabled: false")
        beside, fixtures = file.path.parent.relative_to(file.folder), task.text("context_dir") or "fixtures"
        case.prompt = inputs.text("prompt") or file.text(f"{beside}/{inputs.text('prompt_file')}")
        case.name, case.skill = task.text("id", "name"), suite.text("skill") or None
        case.labels += [] if (must := expected.flag("should_trigger")) is None else [(None, must)]
        case.own = {
            "files": [_input(entry, f"{fixtures}/") for entry in inputs.rows("files")],
            "user_replies": inputs.texts("follow_up_prompts"),
            "timeout_seconds": task.value("timeout_seconds") or suite.child("config").value("timeout_seconds"),
        }
        case.checks += on_text(expected)
        case.checks += [containing(*texts, any_case=True)] if (texts := expected.texts("output_contains_any")) else []
        add_tool_checks(case, expected.child("behavior"))
        add_graders(file, case, *suite.rows("graders"), *task.rows("graders"))
    return True


def caliper(file: ForeignFile) -> bool:
    """Read a NAME.eval.yaml."""
    top, find, tasks = file.top, file.location.find, file.top.rows("tasks")
    if not any(task.has("prompt") for task in tasks) or has_own_keys(tasks, *words.TASK_KEYS):
        return False
    written = (skill.value("path") or skill.node.value for skill in (*top.rows("skills"), top.child("skill")))
    paths = [path for path in written if isinstance(path, str)]
    is_judged = any(" " in str(expect := task.value("expect")) and words.flag(expect) is None for task in tasks)
    is_named = ".eval." in file.path.name and (is_judged or any(task.has("assert") for task in tasks))
    has_paths = any("/" in path or ".md" in path for path in paths)
    if not (is_named or has_paths or any(task.has("activates") for task in tasks)):
        return False
    skills = list(map(file.skill_at, paths))
    own = [name for name in skills if find(name) == file.location.named_after]
    top.skip("judge", "skill.backend", "sandbox.forbidden_files")
    for task in tasks:
        with file.case(task) as case:
            if task.has("history"):
                raise NoEquivalent('its "history" is in a form of caliper\'s own')
            case.prompt, case.name, case.skill = task.text("prompt"), task.text("name"), next(iter(own or skills), None)
            case.own["setup"] = task.texts("setup")
            if fired := task.texts("activates"):
                firing = [skill for name in fired for skill in find(name)]
                silent = (name for name in skills if (found := find(name)) and found[0] not in firing)
                case.labels = [*((name, True) for name in fired), *((name, False) for name in silent)]
            elif task.has("activates"):
                case.labels = [("none", True)]
            case.checks += ({"text": text} for text in task.texts("expect"))
            case.add_checks(Keys(task.node), "assert", _python(file, task.text("assert")))
    return True


def skillgrade(file: ForeignFile) -> bool:
    """Read an eval.yaml in the skill's folder. It has no trigger labels."""
    top, tasks = file.top, file.top.rows("tasks")
    is_graded = file.path.stem == "eval" or any(task.has("graders") for task in tasks)
    has_tasks = any(task.has("instruction") or (top.has("version") and task.has("graders")) for task in tasks)
    if not (is_graded and has_tasks) or has_own_keys(tasks, "prompt"):
        return False
    defaults, skill = top.child("defaults"), top.text("skill")
    defaults.skip(*_HOW_TO_RUN, "timeout", "docker.base")
    for task in tasks:
        with file.case(task) as case:
            case.prompt, case.name = file.text_or_file(task.text("instruction")), task.text("name")
            case.skill = file.skill_at(skill) if skill else None
            case.own = {
                "files": list(map(_in_workspace, task.rows("workspace"))),
                "docker": task.child("docker").value("setup") or defaults.child("docker").value("setup"),
                "timeout_seconds": task.value("timeout") or defaults.value("timeout"),
            }
            task.skip(*_HOW_TO_RUN, "solution")
            add_graders(file, case, *task.rows("graders"))
    return True


def dotnet(file: ForeignFile) -> bool:
    """Read a tests/PLUGIN/SKILL/eval.yaml, with `scenarios` or the newer `stimuli`."""
    top, rows = file.top, [*file.top.rows("scenarios"), *file.top.rows("stimuli")]
    own_keys = (*words.VAGUE_KEYS, *words.TASK_KEYS - {"assertions"})
    if not any(row.has("prompt", "turns") for row in rows) or has_own_keys(rows, *own_keys):
        return False
    kinds = {check.kind for row in rows for check in row.rows("assertions")}
    is_marked = top.has("stimuli") or any(row.has("expect_activation") for row in rows)
    is_named = file.path.stem == "eval" or any(isinstance(row.value("rubric"), list) for row in rows)
    is_plain = kinds <= {"file_exists"} and not any(row.has(*words.SCENE_KEYS - {"setup"}) for row in rows)
    if not (is_marked or any(map(_DOTNET_TYPES.fullmatch, kinds)) or (is_named and is_plain)):
        return False
    top.skip("type", "execution_shard", "scoring", "config", "defaults")
    for row in rows:
        with file.case(row) as case:
            if row.has("turns") and not row.has("prompt"):
                raise NoEquivalent('it has "turns" that its own harness sends')
            case.prompt, case.name = row.text("prompt"), row.text("name")
            case.skill = top.text("skill") or _dotnet_skill(file)
            case.labels = [(None, row.flag("expect_activation") is not False)]
            places = (top.child("environment"), row.child("environment"), row.child("setup"))
            limits = row.child("constraints") if row.has("constraints") else row
            usual = Keys(top.node).child("defaults" if top.has("defaults") else "config").text("timeout")
            case.own = {
                "files": [entry for place in places for entry in _dotnet_inputs(file, place)],
                "setup": [command for place in places for command in place.texts("commands")],
                "max_turns": limits.value("max_turns"),
                "timeout_seconds": _seconds(row.text("timeout") or limits.text("max_duration") or usual),
            }
            row.skip("golden_trajectory", "golden_patch")
            add_graders(file, case, *row.rows("assertions"), *row.rows("graders"), with_rubric=True)
            case.checks += ({"text": text} for text in row.texts("rubric"))
            add_tool_checks(case, limits)
    return True


def _globs(top: Keys) -> Iterator[str]:
    return (path for path in top.bare_texts("tasks") if "*" in path or ".y" in path)


def _python(file: ForeignFile, code: str) -> Iterator[Values]:
    if code.strip():
        run = f"python3 -c {shlex.quote(file.text_or_file(code))}"
        yield {"type": "command", "run": run, "text": "The Python under assert passes"}


def _input(entry: Keys, folder: str = "") -> dict[str, str]:
    source, path = entry.text("src", "source"), entry.text("dest") or entry.text_or("path")
    if entry.has("content"):
        return {"path": path, "content": entry.text("content")}
    return {"src": folder + (source or path), "dest": path or source}


def _in_workspace(entry: Keys) -> dict[str, str]:
    source = entry.text_or("src")
    place = entry.text("dest") or os.path.basename(source.rstrip("/"))
    if place.startswith("/") and not place.startswith("/workspace/"):
        raise NoEquivalent(f"it puts a file at {place[:80]}, outside the workspace")
    return {"src": source, "dest": place.removeprefix("/workspace/")}


def _dotnet_inputs(file: ForeignFile, place: Keys) -> Iterator[dict[str, str]]:
    """Yield the inputs. The source "." stands for every file beside the case file."""
    every = [{"src": ".", "dest": "."}] if place.flag("copy_test_files") else []
    for entry in (*every, *map(_input, place.rows("files"))):
        if entry.get("src", "").rstrip("/") != ".":
            yield entry
            continue
        names = sorted({other.name for other in entries(file.folder)} - {file.path.name})
        for name in (name for name in names if not _OWN_FILES.fullmatch(name)):
            yield {"src": name, "dest": f"{inside(entry['dest'])}/{name}"}


def _dotnet_skill(file: ForeignFile) -> str | None:
    """Return the skill that the file's folder names. In tests/PLUGIN/, that holds even for an unknown skill."""
    location, folder = file.location, file.path.parent
    name = re.sub(r"^agent\.", AGENT, folder.name)
    if location.home or (not file.path.name.startswith("eval.") and location.named_after):
        return None
    if location.find(in_plugin := f"{folder.parent.name}:{name}"):
        return in_plugin
    return name if name != folder.name or location.find(name) or location.is_plugin(folder.parent.name) else None


def _seconds(duration: str) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(ms|s|m|h)?", duration.strip().lower())
    if duration and not found:
        raise BadValue(f'cannot read the timeout "{duration[:40]}"; write it as 90, 90s or 5m')
    return float(found[1]) * _SECONDS[found[2] or "s"] if found else None
