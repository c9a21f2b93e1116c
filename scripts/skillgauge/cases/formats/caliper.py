"""edonadei/caliper: NAME.eval.yaml."""

import shlex
from collections.abc import Iterator

from skillgauge.cases import words
from skillgauge.cases.formats.foreign import ForeignFile, NoEquivalent, OwnCheck, has_own_keys
from skillgauge.cases.formats.keys import Keys


def fits(file: ForeignFile) -> bool:
    tasks = file.top.rows("tasks")
    if not any(task.has("prompt") for task in tasks) or has_own_keys(tasks, *words.TASK_KEYS):
        return False
    is_judged = any(" " in str(expect := task.value("expect")) and words.flag(expect) is None for task in tasks)
    is_named = ".eval." in file.path.name and (is_judged or any(task.has("assert") for task in tasks))
    has_skill_paths = any("/" in path or ".md" in path for path in _paths(file.top))
    return is_named or has_skill_paths or any(task.has("activates") for task in tasks)


def read(file: ForeignFile) -> None:
    skills = [file.skill_at(path) for path in _paths(file.top)]
    own = [name for name in skills if file.location.find(name) == file.location.named_after]
    file.top.child("skill").skip("backend")
    file.top.skip("judge")
    file.top.child("sandbox").skip("forbidden_files")
    for task in file.top.rows("tasks"):
        with file.case(task) as case:
            if task.has("history"):
                raise NoEquivalent('its "history" is in a form of caliper\'s own')
            case.prompt, case.name, case.skill = task.text("prompt"), task.text("name"), next(iter(own or skills), None)
            case.own["setup"] = task.texts("setup")
            if fired := task.texts("activates"):
                firing = [skill for name in fired for skill in file.location.find(name)]
                silent = (name for name in skills if (found := file.location.find(name)) and found[0] not in firing)
                case.labels = [*((name, True) for name in fired), *((name, False) for name in silent)]
            elif task.has("activates"):
                case.labels = [("none", True)]
            case.checks += ({"text": text} for text in task.texts("expect"))
            case.add_checks(Keys(task.node), "assert", _script(file, task.text("assert")))


def _paths(top: Keys) -> list[str]:
    written = (*top.rows("skills"), top.child("skill"))
    return [path for skill in written if isinstance(path := skill.value("path") or skill.node.value, str)]


def _script(file: ForeignFile, code: str) -> Iterator[OwnCheck]:
    if code.strip():
        run = f"python3 -c {shlex.quote(file.text_or_file(code))}"
        yield {"type": "command", "run": run, "text": "The Python under assert passes"}
