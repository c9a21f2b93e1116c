"""mgechev/skillgrade: an eval.yaml in the skill's folder. It has no trigger labels."""

import os
import re
import shlex
from collections.abc import Iterator

from skillgauge.cases.formats.foreign import ForeignFile, NoEquivalent, OwnCheck, has_own_keys
from skillgauge.cases.formats.keys import Keys

_HOW_TO_RUN = ("agent", "provider", "trials", "threshold", "grader_model", "grader_provider", "environment")
_RUNS_A_FILE = re.compile(r"(bash|sh|python3?) +(\S+\.(?:sh|py))")
# Such a script prints a score from 0 to 1, and exits 0 whatever that is.
_FULL_SCORE = r"""out=$({run}); code=$?; printf '%s\n' "$out"
case $out in *'"score"'*) printf '%s\n' "$out" | grep -Eq '"score" *: *1(\.0*)? *([,}}]|$)';; *) exit $code;; esac"""


def fits(file: ForeignFile) -> bool:
    tasks = file.top.rows("tasks")
    is_graded = file.path.stem == "eval" or any(task.has("graders") for task in tasks)
    has_tasks = any(task.has("instruction") or (file.top.has("version") and task.has("graders")) for task in tasks)
    return is_graded and has_tasks and not has_own_keys(tasks, "prompt")


def read(file: ForeignFile) -> None:
    defaults, skill = file.top.child("defaults"), file.top.text("skill")
    for task in file.top.rows("tasks"):
        with file.case(task) as case:
            case.prompt, case.name = file.text_or_file(task.text("instruction")), task.text("name")
            case.skill = file.skill_at(skill) if skill else None
            case.own = {
                "files": [_input(entry) for entry in task.rows("workspace")],
                "docker": task.child("docker").value("setup") or defaults.child("docker").value("setup"),
                "timeout_seconds": task.value("timeout") or defaults.value("timeout"),
            }
            task.skip(*_HOW_TO_RUN, "solution")
            for grader in task.rows("graders"):
                case.add_checks(grader, grader.kind, _checks(file, grader))
    defaults.skip(*_HOW_TO_RUN, "timeout")
    defaults.child("docker").skip("base")


def _input(entry: Keys) -> dict[str, str]:
    source = entry.text_or("src")
    place = entry.text("dest") or os.path.basename(source.rstrip("/"))
    if place.startswith("/") and not place.startswith("/workspace/"):
        raise NoEquivalent(f"it puts a file at {place[:80]}, outside the workspace")
    return {"src": source, "dest": place.removeprefix("/workspace/")}


def _checks(file: ForeignFile, grader: Keys) -> Iterator[OwnCheck]:
    grader.skip("provider")
    if grader.kind == "llm_rubric" and (rubric := file.text_or_file(grader.text("rubric"))):
        yield {"text": rubric}
    elif grader.kind == "deterministic" and (run := grader.text("run").strip()):
        command = "; ".join([*(f"({step}\n) >&2" for step in grader.texts("setup")), _script(file, run)])
        title = "its script" if "\n" in run else f"`{run}`"
        yield {"type": "command", "run": _FULL_SCORE.format(run=f" {command}"), "text": f"A full score from {title}"}
    else:
        raise NoEquivalent


def _script(file: ForeignFile, run: str) -> str:
    """Return a command with the grader's script inline. In the workspace, the model could read or change it."""
    if (named := _RUNS_A_FILE.fullmatch(run)) and os.path.isfile(file.folder / named[2]):
        return f"{named[1]} -c {shlex.quote(file.text_or_file(named[2]))}"
    script = file.text_or_file(run)
    if any(os.path.isfile(file.folder / word) for word in re.findall(r"\bgraders?/[\w./-]+", script)):
        raise NoEquivalent("it needs its own files in the workspace")
    return f"{'python3' if script != run and run.endswith('.py') else 'bash'} -c {shlex.quote(script)}"
