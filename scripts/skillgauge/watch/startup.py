"""The line that a Claude Code session starts with. hooks/session_start.py calls this when its saved line is stale."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.ignore import ignores_above
from skillgauge.catalog.nearby import project_folders, project_roots
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.catalog.target import Target
from skillgauge.catalog.walk import walk
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.criteria import CRITERIA, named
from skillgauge.records.score import ScoreRow, first_fix
from skillgauge.records.trigger import measured
from skillgauge.score.record import Gate, scores_of
from skillgauge.settings.config import CONFIG_NAMES, Config
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import upwards
from skillgauge.settings.paths import EVIDENCE_FILE, EVIDENCE_FOLDER, EVIDENCE_STAMP, claude_config_folder, state_folder
from skillgauge.store.database import Store
from skillgauge.store.watched import alarm_states
from skillgauge.text.phrases import clipped, counted, listed, sentence
from skillgauge.trigger.evidence import history_of
from skillgauge.trigger.shared import shared_with
from skillgauge.watch.schedule.registry import overdue, watched_files

_SCHEDULES_NAMED = 3
_DAMAGED = "Some shared evidence cannot be read; `skillgauge score` says why."
_READ_SUFFIXES = (".md", ".json", ".jsonl", ".yaml", ".yml", ".tsv", ".csv", "ignore")
_PACKAGE = Path(__file__).parent.parent


def watched_paths(project: Path) -> Iterator[str]:
    """Yield every path whose change could change the line, those that do not exist yet included."""
    yield from (os.path.join(state_folder(), EVIDENCE_STAMP), str(_PACKAGE / "__init__.py"))
    yield from map(str, watched_files())
    yield os.path.join(claude_config_folder(), "settings.json")  # it names the model whose results count
    folders = [Path(claude_config_folder()), *project_folders(project)]
    names = (".claude/skills", ".claude-plugin", "skills", SKILL_FILE, *CONFIG_NAMES, ".gitignore", "evals")
    yield from (str(folder / name) for folder in folders for name in names)
    evals = (place for folder in folders for place in (folder / "evals", folder / ".claude/evals"))
    yield from (str(folder / EVIDENCE_FILE) for root in _roots(project) for folder in upwards(root))
    for root in (*_roots(project), *evals):
        ignores = replace(ignores_above(root, Config()), exempts=lambda path, _: "evals" in path.parts)
        for folder, _, files in walk(root, ignores):
            yield folder
            if os.path.lexists(os.path.join(folder, EVIDENCE_FOLDER)):  # a new one changes the folder itself
                yield os.path.join(folder, EVIDENCE_FILE)
            yield from (os.path.join(folder, name) for name in files if name.endswith(_READ_SUFFIXES))


def startup_line(project: Path, now: datetime) -> tuple[str, list[str]]:
    """Return the line, which is empty when there is nothing to say, and the case files that it depends on."""
    targets, problems = [], []
    for root in _roots(project):
        try:
            targets.append(discover(root))
        except NoSkills:
            continue
        except BadInput as error:
            problems.append(f"{error}.")
    rows: list[ScoreRow] = []
    case_files: list[str] = []
    if targets:
        with Store(create=False, wait_s=0.2) as store:
            for target in targets:
                scores = scores_of(target, inspect_target(target, validate=False), store, Gate(), with_tasks=False)
                rows += scores["skills"]
                problems += [_DAMAGED] if scores["evidence_warnings"] else []
                case_files += _case_files(store, target)
    unique = list({os.path.realpath(row["path"]): row for row in rows}.values())
    parts = [*_sentences(unique), *dict.fromkeys(problems), *_regressions(), *_stopped_schedules(now)]
    line = f"skillgauge: {' '.join(parts)} Run /evaluate-skill." if parts else ""
    return "".join(filter(str.isprintable, line)), list(dict.fromkeys(case_files))


def _case_files(store: Store, target: Target) -> Iterator[str]:
    """Yield the case files that a target's evidence depends on. Shared evidence does not list a skill's own."""
    shared = shared_with(target)
    for skill in target.skills:
        yield from (file for evidence in history_of(store, skill, shared) for file in evidence.data["read_files"])
    if shared.files:
        from skillgauge.cases.load import load_suite

        with suppress(BadInput):
            yield from map(str, load_suite(target).files)


def _sentences(rows: Sequence[ScoreRow]) -> Iterator[str]:
    below = [row for row in rows if not row["meets_target"]]
    below.sort(key=lambda row: (not row["load_problem"], row["score"]))
    if below:
        worst = [
            f"{row['name'][:64]} ({'does not load' if row['load_problem'] else int(row['score'])})" for row in below
        ]
        yield f"{counted(len(below), 'skill')} below 90%: {listed(worst)}."
        if cause := _main_cause(below[0]):
            yield sentence(f"In {below[0]['name'][:64]}, {clipped(cause, 120)}")
    floored = (row["evidence"]["trigger"] for row in below if "K1" in row["floors"])
    if claimed := sum(bool(evidence and evidence["shared"]) for evidence in floored):
        yield f"For {claimed} of them, the trigger failure comes from shared results."
    for verb, changed in sorted(Counter(filter(None, map(_changed_since, rows))).items(), reverse=True):
        yield f"{counted(changed, 'skill')} changed since {'it was' if changed == 1 else 'they were'} {verb}."


def _main_cause(row: ScoreRow) -> str:
    """A trigger failure is told by its count, since its prompts may be private or from shared evidence."""
    if row["load_problem"] or not row["improvements"]:
        return row["load_problem"] or ""
    fix, evidence = first_fix(row), row["evidence"]["trigger"]
    if fix["criterion"] == "K1" and evidence and (cases := evidence["cases"]):
        return f"{cases['failed']} of {counted(measured(cases), 'trigger case')} failed"
    is_judged = fix["criterion"] in CRITERIA and CRITERIA[fix["criterion"]].kind == "judged"
    return f"the judge took points off for {named(fix['criterion'])}" if is_judged else fix["problem"]


def _changed_since(row: ScoreRow) -> str:
    """An edit to the body outdates only the judge's verdict."""
    trigger, judge = row["evidence"]["trigger"], row["evidence"]["judge"]
    if trigger and trigger["state"] == "stale":
        return "measured"
    return "judged" if judge["state"] == "stale" else ""


def _regressions() -> Iterator[str]:
    with Store(create=False, wait_s=0.2) as store:
        states = alarm_states(store)
    alarms = (alarm for target, state in states.items() if os.path.exists(target) for alarm in state["open"])
    if names := sorted({str(alarm["skill"])[:64] for alarm in alarms if alarm["kind"] == "regression"}):
        yield f"`skillgauge watch` found that {listed(names)} got worse."


def _stopped_schedules(now: datetime) -> Iterator[str]:
    for late in overdue(now)[:_SCHEDULES_NAMED]:
        since = f"has not run since {late.last_ran:%Y-%m-%d}" if late.last_ran else "has never run"
        yield f"The schedule {late.name} {since}; see `skillgauge schedule list`."


def _roots(project: Path) -> list[Path]:
    own = Path(claude_config_folder(), "skills")
    return list(dict.fromkeys([*([own] if own.is_dir() else []), *project_roots(project)]))
