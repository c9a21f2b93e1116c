"""The graders of waza, dotnet/skills and skillgrade as checks of ours. No two of them give a type two meanings."""

import os
import re
import shlex
from collections.abc import Iterator

from skillgauge.cases.formats.foreign import ForeignCase, ForeignFile, NoEquivalent, calling
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.graders import TEXT_CHECKS, containing, matching
from skillgauge.checks.values import BadValue, Values, inside

_TOOL_KEYS = {"required_tools": True, "expect_tools": True, "forbidden_tools": False, "reject_tools": False}
_SEARCH = "python3 -c 'import re, sys; sys.exit(not re.search(sys.argv[1], sys.stdin.read(), re.I))'"
# What a command's output must show, by its old key and its new one.
_OUTPUTS = {
    ("expected_std_output_contains", "stdout_contains"): 'grep -qiF -- {} <"$out"',
    ("expected_std_error_contains", "stderr_contains"): 'grep -qiF -- {} <"$err"',
    ("expected_std_output_matches", "stdout_matches"): f'{_SEARCH} {{}} <"$out"',
    ("expected_std_error_matches", "stderr_matches"): f'{_SEARCH} {{}} <"$err"',
}
_RUNS_A_FILE = re.compile(r"(bash|sh|python3?) +(\S+\.(?:sh|py))")
# Such a script prints a score from 0 to 1, and exits 0 whatever that is.
_FULL_SCORE = r"""out=$({run}); code=$?; printf '%s\n' "$out"
case $out in *'"score"'*) printf '%s\n' "$out" | grep -Eq '"score" *: *1(\.0*)? *([,}}]|$)';; *) exit $code;; esac"""


def add_graders(file: ForeignFile, case: ForeignCase, *graders: Keys, with_rubric: bool = False) -> None:
    """`with_rubric` is for a format in which a judge with no text grades the case's rubric, which is added anyway."""
    for grader in graders:
        has_text = grader.has("prompt") or grader.child("config").has("prompt")
        if has_text or not (with_rubric and grader.kind in ("prompt", "pairwise")):
            case.add_checks(grader, grader.kind or "code", _checks(file, case, grader))


def on_text(keys: Keys, path: str = "") -> Iterator[Values]:
    return (check(text, path=path) for key, check in TEXT_CHECKS.items() for text in keys.texts(key))


def add_tool_checks(case: ForeignCase, keys: Keys) -> None:
    for key, wanted in _TOOL_KEYS.items():
        for tool in keys.texts(key):
            case.add_checks(Keys(keys.node), key, calling(tool, wanted=wanted))


def _checks(file: ForeignFile, case: ForeignCase, grader: Keys) -> Iterator[Values]:
    kind, keys = grader.kind.replace("-", "_"), grader.child("config") if grader.has("config") else grader
    wanted, path = "_not_" not in kind, keys.text("path") if kind.startswith("file_") else ""
    if kind.startswith("file_") and not path:
        raise BadValue("it names no file")
    keys.skip("provider")
    match kind.replace("_not_", "_"):
        case "text" | "regex" | "keyword" if checks := list(on_text(keys)):
            yield from checks
        case "output_contains" | "file_contains":
            any_case = not path and not keys.flag("case_sensitive")
            yield containing(keys.text("value", "substring"), wanted=wanted, any_case=any_case, path=path)
        case "output_matches" | "file_matches":
            yield matching(keys.text("pattern"), wanted=wanted, any_case=not path, path=path)
        case "file_exists":
            yield {"type": "file_exists", "path": inside(path), "exists": wanted}
        case "file":
            for key, exists in (("must_exist", True), ("must_not_exist", False)):
                yield from ({"type": "file_exists", "path": inside(name), "exists": exists} for name in keys.texts(key))
            for rule in keys.rows("content_patterns"):
                yield from on_text(rule, rule.text("path"))
        case "json_schema":
            yield {"type": "json_schema", "schema": keys.value("schema") or keys.text("schema_file")}
        case "exit_success":
            yield {"type": "min_length", "min": 1, "text": "The run ends with a reply"}
        case "prompt" | "pairwise" if texts := keys.texts("prompt") or grader.texts("rubric"):
            yield from ({"text": text} for text in texts)
        case "llm_rubric" if rubric := file.text_or_file(keys.text("rubric")):
            yield {"text": rubric}
        case "" if isinstance(keys.node.value, str):
            yield {"text": keys.node.value}
        case "run_command" | "run_command_and_assert":
            yield _command(keys, any_exit=kind != "run_command")
        case "deterministic" if run := keys.text("run").strip():
            command = "; ".join([*(f"({step}\n) >&2" for step in keys.texts("setup")), _script(file, run)])
            title = "its script" if "\n" in run else f"`{run}`"
            yield {
                "type": "command",
                "run": _FULL_SCORE.format(run=f" {command}"),
                "text": f"A full score from {title}",
            }
        case "behavior":
            for key, must in _TOOL_KEYS.items():
                yield from (check for tool in keys.texts(key) for check in calling(tool, wanted=must))
        case "skill_invocation":
            case.labels += ((name, True) for name in keys.texts("required_skills"))
            case.labels += ((name, False) for name in keys.texts("forbidden_skills"))
        case "trigger" if keys.text("mode") in ("positive", "negative"):
            case.labels.append((None, keys.text("mode") == "positive"))
            keys.skip("skill_path", "threshold")
        case _:
            raise NoEquivalent


def _command(keys: Keys, *, any_exit: bool) -> Values:
    """Return a command check. With `any_exit`, the exit code counts only if it is given or nothing else is."""
    if not (program := keys.text("command_to_run", "command")):
        raise BadValue("it names no command")
    command = " ".join(filter(None, (program, keys.text("command_arguments"), shlex.join(keys.texts("args")))))
    tests = [test.format(shlex.quote(text)) for names, test in _OUTPUTS.items() if (text := keys.text(*names))]
    keys.skip("command_timeout", "timeout")
    if (code := keys.text("expected_exit_code")) or not (any_exit and tests):
        tests.insert(0, f'[ "$code" = {shlex.quote(code.removesuffix(".0") or "0")} ]')
    if tests == ['[ "$code" = 0 ]']:
        return {"type": "command", "run": command}
    start = f'out=$(mktemp) err=$(mktemp); ({command}\n) >"$out" 2>"$err"; code=$?; cat "$out" "$err"'
    run = f'{start}; [ "$code" != 127 ] || exit 127; {" && ".join(tests)}'
    return {"type": "command", "run": run, "text": f"`{command}` gives the expected result"}


def _script(file: ForeignFile, run: str) -> str:
    """Return a command with the grader's script inline. In the workspace, the model could read or change it."""
    if (named := _RUNS_A_FILE.fullmatch(run)) and os.path.isfile(file.folder / named[2]):
        return f"{named[1]} -c {shlex.quote(file.text_or_file(named[2]))}"
    script = file.text_or_file(run)
    if any(os.path.isfile(file.folder / word) for word in re.findall(r"\bgraders?/[\w./-]+", script)):
        raise NoEquivalent("it needs its own files in the workspace")
    return f"{'python3' if script != run and run.endswith('.py') else 'bash'} -c {shlex.quote(script)}"
