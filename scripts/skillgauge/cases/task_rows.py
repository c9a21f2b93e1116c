"""A task case as skill-creator's evals.json and its relatives write it."""

import json
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.case import TaskCase
from skillgauge.cases.document import Malformed, Node, at, bare
from skillgauge.cases.graders import row_check
from skillgauge.cases.inputs import InputSources, MissingInput
from skillgauge.cases.parsed import Fields, ParsedFile, RawCase, RawTask
from skillgauge.cases.rows import items_of
from skillgauge.cases.scenes import ROW_KEYS, SceneReader
from skillgauge.cases.unquoted import refuse_cut_text
from skillgauge.checks.kinds import Check, Prose
from skillgauge.checks.on_workspace import FileExists
from skillgauge.checks.values import BadValue, Values, positive, whole
from skillgauge.records.scene import Scene
from skillgauge.settings.digest import digest

_PLACEHOLDER = re.compile(r"\b__[A-Z]+(?:_[A-Z]+)*_(?:DIR|HOME|ROOT|PATH)__")
_READ_KEYS = frozenset({*words.PROMPT_KEYS, *words.TASK_KEYS, *words.CHECK_KEYS, *ROW_KEYS})
_SETTINGS = ("runs", "max_turns", "timeout_seconds", "allowed_tools")


def row_task(row: RawTask, file: Path, sources: InputSources, mocked: Scene, parsed: ParsedFile) -> TaskCase:
    assert sources.skill
    fields = row.fields
    if not row.prompt:
        raise Malformed('the case has no prompt; give it as text under "prompt"', row.line)
    refuse_cut_text({key: node for key, node in fields.items() if key in _READ_KEYS})
    reader = SceneReader(scene=mocked, prompt=row.prompt, file=file, sources=sources, is_task=True)
    reader.read_row(row, words.slug(name_of(row)))
    reader.warn_of_settings(parsed, row.line)
    row = replace(row, prompt=reader.prompt)
    if placeholder := _PLACEHOLDER.search(row.prompt):
        cause = f"it holds {placeholder[0]}, which only its own harness fills in"
        reader.reject("prompt", Node(row.prompt, row.line), Malformed(cause, row.line))
    checks = _checks(fields, reader, parsed)
    expected = (bare(node) for key in ("expectedoutput", "expectedoutputs") for node in items_of(fields, key))
    case = TaskCase(
        name=name_of(row),
        prompt=row.prompt,
        skill=sources.skill,
        file=file,
        line=row.line,
        checks=_without_inputs(checks, reader.scene, parsed, row.line) if parsed.input_folder else checks,
        scene=reader.scene,
        expected="\n".join(
            one.strip() if isinstance(one, str) else json.dumps(one, ensure_ascii=False)
            for one in expected
            if one is not None
        ),
    )
    with at(row.line):
        return with_settings(case, {key: bare(node) for key in _SETTINGS if (node := fields.get(words.plain(key)))})


def with_settings(case: TaskCase, settings: Values) -> TaskCase:
    """Add the settings of a run, under the names and within the limits that `claude plugin eval` gives them."""
    tools = settings.get("allowed_tools") or []
    tools = tools.replace(",", " ").split() if isinstance(tools, str) else tools
    if not isinstance(tools, list) or not all(isinstance(tool, str) for tool in tools):
        raise BadValue('"allowed_tools" must be a list of names')
    return replace(
        case,
        runs=whole(settings, "runs", 1, 50),
        max_turns=whole(settings, "max_turns", 1, 200),
        timeout_s=positive(settings, "timeout_seconds"),
        tools=tuple(tools),
    )


def name_of(row: RawCase) -> str:
    for key in ("name", "evalname", "slug", "id"):
        value = row.fields[key].value if key in row.fields else None
        if type(value) in (str, int, float) and (name := " ".join(str(value).split())):
            number = re.fullmatch(r"(\d+)(?:\.0)?", name)
            return f"eval-{number[1]}" if number else name
    return f"eval-{digest(row.prompt)[:6]}"


def _checks(fields: Fields, reader: SceneReader, parsed: ParsedFile) -> tuple[Check, ...]:
    """Return each check once. A sentence that a typed check has as its text is that check."""
    by_text: dict[str, list[Check]] = {}
    for key in words.CHECK_KEYS:
        for node in items_of(fields, key):
            try:
                with at(node.line):
                    check = row_check(key, bare(node), reader.sources.text, partial(parsed.warn, node.line))
                same, sentence = by_text.setdefault(check.text, []), Prose(text=check.text)
                if same == [sentence]:
                    same.clear()
                if check not in same and not (same and check == sentence):
                    same.append(check)
            except MissingInput as error:
                reader.reject(key, node, Malformed(str(error), node.line))
    return tuple(check for same in by_text.values() for check in same)


def _without_inputs(checks: tuple[Check, ...], scene: Scene, parsed: ParsedFile, line: int) -> tuple[Check, ...]:
    """Other tools ask whether a file is there, and we whether the run wrote it. That differs only for an input."""
    kept = []
    for check in checks:
        glob = check.path.replace("**/", "*") if isinstance(check, FileExists) else None
        if glob and any(fnmatchcase(name, glob) for name in scene.files):
            parsed.warn(line, f"the check that {glob} exists, or does not, is left out: that file is an input")
        else:
            kept.append(check)
    return tuple(kept)
