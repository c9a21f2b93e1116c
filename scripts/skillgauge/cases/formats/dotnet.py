"""dotnet/skills: tests/PLUGIN/SKILL/eval.yaml, with `scenarios` or the newer `stimuli`."""

import re
import shlex
from collections.abc import Iterator

from skillgauge.cases import words
from skillgauge.cases.formats.foreign import (
    ForeignCase,
    ForeignFile,
    NoEquivalent,
    OwnCheck,
    calling,
    existing,
    has_own_keys,
)
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.graders import containing, matching
from skillgauge.catalog.skill import entries
from skillgauge.checks.values import BadValue, inside
from skillgauge.text.phrases import AGENT

_TYPES = re.compile(r"(?:output|file)_(?:not_)?(?:contains|matches)|file_not_exists|exit_success|run_command.*")
_OWN_FILES = re.compile(r"eval(?:\.\w+)?\.(?:ya?ml|json)|\.git|\.DS_Store")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SEARCH = "python3 -c 'import re, sys; sys.exit(not re.search(sys.argv[1], sys.stdin.read(), re.I))'"
# What a command's output must show, by its old key and its new one.
_OUTPUTS = {
    ("expected_std_output_contains", "stdout_contains"): 'grep -qiF -- {} <"$out"',
    ("expected_std_error_contains", "stderr_contains"): 'grep -qiF -- {} <"$err"',
    ("expected_std_output_matches", "stdout_matches"): f'{_SEARCH} {{}} <"$out"',
    ("expected_std_error_matches", "stderr_matches"): f'{_SEARCH} {{}} <"$err"',
}


def fits(file: ForeignFile) -> bool:
    rows = _rows(file)
    own_keys = (*words.VAGUE_KEYS, *words.TASK_KEYS - {"assertions"})
    if not any(row.has("prompt", "turns") for row in rows) or has_own_keys(rows, *own_keys):
        return False
    kinds = [check.kind for row in rows for check in row.rows("assertions")]
    has_dotnet_types = any(map(_TYPES.fullmatch, kinds))
    if has_dotnet_types or file.top.has("stimuli") or any(row.has("expect_activation") for row in rows):
        return True
    is_named = file.path.stem == "eval" or any(isinstance(row.value("rubric"), list) for row in rows)
    has_scene = any(row.has(*words.SCENE_KEYS - {"setup"}) for row in rows)
    return is_named and set(kinds) <= {"file_exists"} and not has_scene


def read(file: ForeignFile) -> None:
    top = file.top
    top.skip("type", "execution_shard", "scoring", "config", "defaults")
    for row in _rows(file):
        with file.case(row) as case:
            if row.has("turns") and not row.has("prompt"):
                raise NoEquivalent('it has "turns" that its own harness sends')
            case.prompt, case.name, case.skill = row.text("prompt"), row.text("name"), top.text("skill") or _skill(file)
            case.labels = [(None, row.flag("expect_activation") is not False)]
            places = (top.child("environment"), row.child("environment"), row.child("setup"))
            limits = row.child("constraints") if row.has("constraints") else row
            usual = Keys(top.node).child("defaults" if top.has("defaults") else "config").text("timeout")
            case.own = {
                "files": [entry for place in places for entry in _inputs(file, place)],
                "setup": [command for place in places for command in place.texts("commands")],
                "max_turns": limits.value("max_turns"),
                "timeout_seconds": _seconds(row.text("timeout") or limits.text("max_duration") or usual),
            }
            row.skip("golden_trajectory", "golden_patch")
            _add_checks(case, row, limits)


def _rows(file: ForeignFile) -> list[Keys]:
    return [*file.top.rows("scenarios"), *file.top.rows("stimuli")]


def _skill(file: ForeignFile) -> str | None:
    """Return the skill that the file's folder names. In tests/PLUGIN/, that holds even for an unknown skill."""
    location, folder = file.location, file.path.parent
    name = re.sub(r"^agent\.", AGENT, folder.name)
    if location.home or (not file.path.name.startswith("eval.") and location.named_after):
        return None
    if location.find(in_plugin := f"{folder.parent.name}:{name}"):
        return in_plugin
    return name if name != folder.name or location.find(name) or location.is_plugin(folder.parent.name) else None


def _inputs(file: ForeignFile, place: Keys) -> Iterator[dict[str, str]]:
    if place.flag("copy_test_files"):
        yield from _all_beside(file, ".")
    for entry in place.rows("files"):
        source, path = entry.text("src") or entry.text("source"), entry.text("dest") or entry.text("path")
        if entry.has("content"):
            yield {"path": path, "content": entry.text("content")}
        elif source.rstrip("/") == ".":
            yield from _all_beside(file, path or ".")
        else:
            yield {"src": source or path, "dest": path or source}


def _all_beside(file: ForeignFile, place: str) -> Iterator[dict[str, str]]:
    names = sorted(entry.name for entry in entries(file.folder) if entry.name != file.path.name)
    return ({"src": name, "dest": f"{inside(place)}/{name}"} for name in names if not _OWN_FILES.fullmatch(name))


def _seconds(duration: str) -> float | None:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(ms|s|m|h)?", duration.strip().lower())
    if duration and not found:
        raise BadValue(f'cannot read the timeout "{duration[:40]}"; write it as 90, 90s or 5m')
    return float(found[1]) * _SECONDS[found[2] or "s"] if found else None


def _add_checks(case: ForeignCase, row: Keys, limits: Keys) -> None:
    for check in (*row.rows("assertions"), *row.rows("graders")):
        config = check.child("config") if check.has("config") else check
        case.add_checks(check, check.kind, _checks(check.kind.replace("-", "_"), config))
    case.checks += ({"text": text} for text in row.texts("rubric"))
    for key, wanted in (("expect_tools", True), ("reject_tools", False)):
        for tool in limits.texts(key):
            case.add_checks(Keys(limits.node), key, calling(tool, wanted=wanted))


def _checks(kind: str, keys: Keys) -> Iterator[OwnCheck]:
    wanted, on_file = "_not_" not in kind, kind.startswith("file")
    if on_file and not keys.text("path"):
        raise BadValue("it names no file")
    path = keys.text("path") if on_file else ""
    match kind.replace("_not_", "_"):
        case "output_contains" | "file_contains":
            any_case = not on_file and not keys.flag("case_sensitive")
            yield containing(keys.text("value") or keys.text("substring"), wanted=wanted, any_case=any_case, path=path)
        case "output_matches" | "file_matches":
            yield matching(keys.text("pattern"), wanted=wanted, any_case=not on_file, path=path)
        case "file_exists":
            yield existing(path, wanted=wanted)
        case "exit_success":
            yield {"type": "min_length", "min": 1, "text": "The run ends with a reply"}
        case "run_command" | "run_command_and_assert":
            yield _command(keys, any_exit=kind != "run_command")
        case "prompt" | "pairwise":  # these judge the rubric
            yield from ({"text": text} for text in keys.texts("prompt"))
        case "" if isinstance(keys.node.value, str):
            yield {"text": keys.node.value}
        case _:
            raise NoEquivalent


def _command(keys: Keys, *, any_exit: bool) -> OwnCheck:
    """Return a command check. With `any_exit`, the exit code counts only if it is given or nothing else is."""
    parts = (
        keys.text("command_to_run") or keys.text("command"),
        keys.text("command_arguments"),
        shlex.join(keys.texts("args")),
    )
    if not parts[0]:
        raise BadValue("it names no command")
    command = " ".join(filter(None, parts))
    tests = [
        test.format(shlex.quote(text))
        for names, test in _OUTPUTS.items()
        for name in names
        if (text := keys.text(name))
    ]
    keys.skip("command_timeout", "timeout")
    if (code := keys.text("expected_exit_code")) or not (any_exit and tests):
        tests.insert(0, f'[ "$code" = {shlex.quote(code.removesuffix(".0") or "0")} ]')
    if tests == ['[ "$code" = 0 ]']:
        return {"type": "command", "run": command}
    start = f'out=$(mktemp) err=$(mktemp); ({command}\n) >"$out" 2>"$err"; code=$?; cat "$out" "$err"'
    run = f'{start}; [ "$code" != 127 ] || exit 127; {" && ".join(tests)}'
    return {"type": "command", "run": run, "text": f"`{command}` gives the expected result"}
