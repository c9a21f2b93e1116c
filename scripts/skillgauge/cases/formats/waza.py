"""microsoft/waza: trigger_tests.yaml, and an eval.yaml whose tasks are files of their own."""

from collections.abc import Iterator

from skillgauge.cases.formats.foreign import ForeignCase, ForeignFile, NoEquivalent, OwnCheck, calling, existing
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.graders import TEXT_CHECKS, containing

_LISTS = {"should_trigger_prompts": True, "should_not_trigger_prompts": False}
_TOOLS = {"required_tools": True, "forbidden_tools": False}


def fits(file: ForeignFile) -> bool:
    top = file.top
    is_suite = top.has("skill") and (top.has("tasks_from") or any(_globs(top)))
    return top.has(*_LISTS) or is_suite or _is_task(top)


def read(file: ForeignFile) -> None:
    top = file.top
    if _is_task(top):
        _task(file, file.owner("eval.y*ml", _globs))
        return
    for key, must in _LISTS.items():
        for row in top.rows(key):
            with file.case(row) as case:
                case.prompt = row.text_or("prompt")
                case.skill, case.labels = top.text("skill") or None, [(None, must)]
                if row.text("confidence").lower() not in ("", "high"):
                    case.notes.append('the key "confidence" is ignored, so the case counts in full')
    for row in top.rows("tasks") if not top.has(*_LISTS) else ():
        if isinstance(row.node.value, str):
            file.include(row.node.value, row.line)
    top.skip("skill", "config", "graders", "baseline")


def _is_task(top: Keys) -> bool:
    inputs = top.child("inputs")
    is_one = isinstance(top.value("inputs"), dict) and top.has("id", "name", "expected", "graders")
    return is_one and any(isinstance(inputs.value(key), str) for key in ("prompt", "prompt_file"))


def _globs(top: Keys) -> Iterator[str]:
    return (path for path in top.bare_texts("tasks") if "*" in path or ".y" in path)


def _task(file: ForeignFile, suite: Keys) -> None:
    task, shared = file.top, suite.rows("graders")
    inputs, expected = task.child("inputs"), task.child("expected")
    with file.case(task, *shared) as case:
        if task.flag("enabled") is False:
            raise NoEquivalent("the task has enabled: false")
        beside = file.path.parent.relative_to(file.folder)
        case.prompt = inputs.text("prompt") or file.text(f"{beside}/{inputs.text('prompt_file')}")
        case.name, case.skill = task.text("id") or task.text("name"), suite.text("skill") or None
        if (must := expected.flag("should_trigger")) is not None:
            case.labels.append((None, must))
        fixtures = task.text("context_dir") or "fixtures"
        case.own = {
            "files": [_input(entry, fixtures) for entry in inputs.rows("files")],
            "user_replies": inputs.texts("follow_up_prompts"),
            "timeout_seconds": task.value("timeout_seconds") or suite.child("config").value("timeout_seconds"),
        }
        case.checks += _on_text(expected)
        if texts := expected.texts("output_contains_any"):
            case.checks.append(containing(*texts, any_case=True))
        case.add_checks(expected.child("behavior"), "behavior", _tools(expected.child("behavior")))
        for grader in (*shared, *task.rows("graders")):
            case.add_checks(grader, grader.kind or "code", _checks(grader, case))


def _input(entry: Keys, fixtures: str) -> dict[str, str]:
    path = entry.text_or("path")
    if entry.has("content"):
        return {"path": path, "content": entry.text("content")}
    return {"src": f"{fixtures}/{path}", "dest": path}


def _checks(grader: Keys, case: ForeignCase) -> Iterator[OwnCheck]:
    config = grader.child("config")
    match grader.kind:
        case "text" | "regex" | "keyword":
            yield from _on_text(config)
        case "file":
            yield from map(existing, config.texts("must_exist"))
            yield from (existing(path, wanted=False) for path in config.texts("must_not_exist"))
            for rule in config.rows("content_patterns"):
                yield from _on_text(rule, rule.text("path"))
        case "prompt" if rubric := config.text("prompt") or grader.text("rubric"):
            yield {"text": rubric}
        case "json_schema":
            yield {"type": "json_schema", "schema": config.value("schema") or config.text("schema_file")}
        case "behavior":
            yield from _tools(config)
        case "skill_invocation":
            case.labels += ((name, True) for name in config.texts("required_skills"))
            case.labels += ((name, False) for name in config.texts("forbidden_skills"))
        case "trigger" if config.text("mode") in ("positive", "negative"):
            case.labels.append((None, config.text("mode") == "positive"))
            config.skip("skill_path", "threshold")
        case _:
            raise NoEquivalent


def _on_text(config: Keys, path: str = "") -> Iterator[OwnCheck]:
    return (check(text, path=path) for key, check in TEXT_CHECKS.items() for text in config.texts(key))


def _tools(rules: Keys) -> Iterator[OwnCheck]:
    for key, wanted in _TOOLS.items():
        for tool in rules.texts(key):
            yield from calling(tool, wanted=wanted)
