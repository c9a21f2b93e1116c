"""Gathering what a report shows: saved runs, and the skills' scores and listing as they are today."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import SKILL_FILE, Skill, key_of_text, read_markdown, read_skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.options import RunOptions
from skillgauge.history.selection import (
    latest,
    latest_usage,
    named,
    open_alarms_of,
    saved_around,
    trends_of,
    with_bases,
)
from skillgauge.hosts import host_named
from skillgauge.lint.rules.raised import PLUGIN_VALIDATE, VALIDATOR_UNAVAILABLE
from skillgauge.records.overview import Overview, ShownListing, ShownRun, ShownScore
from skillgauge.records.saved import evaluation_in, models_in
from skillgauge.records.score import FindingRow, ScoreRecord, Scores
from skillgauge.score.listing import listing_record
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import BadInput, SkillgaugeError
from skillgauge.settings.files import Unreadable
from skillgauge.store.database import Store, now
from skillgauge.text.host_names import CLAUDE, host_of
from skillgauge.text.phrases import shown

_MOST_LISTINGS = 8  # each starts a host's program


def gather(
    path: Path | None, run_ids: Sequence[int] = (), *, scored: tuple[Target, ScoreRecord] | None = None
) -> Overview:
    """Return the named runs or, without any, the latest ones at or under a path. Its skills may be `scored` already."""
    path = Path(os.path.abspath(path or ".")) if path or not run_ids else None
    if path and path.name == SKILL_FILE:
        path = path.parent
    latest_at = None if run_ids else path
    targets = [scored[0]] if scored else list(_found(latest_at)) if latest_at else []
    with Store(create=False) as store:
        if latest_at:
            past = list(saved_around(store, [latest_at]))
            runs = list(latest(past, latest_at))
        else:
            runs = list(named(store, run_ids, path))
            around = saved_around(store, [Path(run.record["target"]) for run in runs])
            past = [run for run in around if run.record["run"] <= max(run_ids)]
        used, uncounted = latest_usage(store, _countable(targets))
    results = [result for run in runs for result in run.results]
    folders = {result.path for result in results if result.name and result.kind != "compare"}
    scored_then = {result.path for result in results if run_ids and result.kind == "score"}
    invalid = _validator_findings(past) if latest_at else []
    scorings = (
        [scored[1]] if scored else _score(targets, folders - scored_then, validate=bool(invalid) and _has_claude())
    )
    scores = _shown_scores(runs, scorings)
    runs = [*(latest(with_bases(past, scores), latest_at) if latest_at else with_bases(runs, scores)), *used]
    findings = _findings(runs if run_ids else [], scorings, invalid)
    if path and not (runs or scores or findings):
        raise BadInput(f"{shown(path)}: no skill and no saved run there; `skillgauge history` lists the runs")
    alarms = open_alarms_of(past)
    found = {str(skill.folder): skill for target in targets for skill in target.skills}
    measured = {result.path for run in runs for result in run.results if result.listing_key}
    today = found | {path: _skill_at(Path(path)) for path in measured | ((folders | scores.keys()) - found.keys())}
    return Overview(
        root=path or Path(os.path.commonpath([run.record["target"] for run in runs])),
        written_at=now(),
        as_saved=bool(run_ids),
        runs=sorted(runs, key=lambda run: -run.record["run"]),
        trends=trends_of(past, alarms),
        alarms=list(alarms.values()),
        scorings=scorings,
        scores=scores,
        text_keys={folder: _text_key(Path(folder)) for folder in folders}
        | {row["path"]: row["text_key"] for scoring in scorings for row in scoring["skills"]},
        listing_keys={path: skill.listing_key if skill else None for path, skill in today.items()},
        findings=findings,
        listings=list(_listings(runs)),
        descriptions={path: skill.listing_text for path, skill in today.items() if skill},
        uncounted=[skill.name for skill in uncounted],
    )


def _score(targets: Sequence[Target], folders: Collection[str], *, validate: bool) -> list[ScoreRecord]:
    """Return `score` records for some targets, and for the skills in `folders` that still exist."""
    covered = {str(skill.folder) for target in targets for skill in target.skills}
    targets = [*targets, *_by_group(set(folders) - covered)]
    return [score(target, Gate(score=target.config.gate, fail_on="error"), validate=validate) for target in targets]


def _shown_scores(runs: Sequence[ShownRun], scorings: Sequence[Scores]) -> dict[str, ShownScore]:
    """Return each skill's score by its path: today's where there is one, and else the latest that a run saved."""
    scores: dict[str, ShownScore] = {}
    for run in reversed(runs):
        paths = {result.path for result in run.results if result.kind == "score"}
        if saved := evaluation_in(run.record):
            rows = (row for row in saved["skills"] if row["path"] in paths)
            scores |= {row["path"]: ShownScore(row=row, gate=saved["gate"], run=run) for row in rows}
    for today in scorings:
        scores |= {row["path"]: ShownScore(row=row, gate=today["gate"], run=None) for row in today["skills"]}
    return scores


def _validator_findings(runs: Sequence[ShownRun]) -> list[FindingRow]:
    """Return what `claude plugin validate` last found outside the skills. Scoring alone does not run it."""
    for evaluation in filter(None, (evaluation_in(run.record) for run in runs)):
        if found := [row for row in evaluation["findings"] if row["rule"] == PLUGIN_VALIDATE.id]:
            return found
    return []


def _has_claude() -> bool:
    with suppress(SkillgaugeError):
        return bool(host_named().find_binary())
    return False


def _findings(runs: Sequence[ShownRun], scorings: Sequence[Scores], invalid: Sequence[FindingRow]) -> list[FindingRow]:
    """Return the findings outside the skills. Where the validator could not run today, its earlier ones stand."""
    saved = filter(None, (evaluation_in(run.record) for run in runs))
    found = [row for scoring in (*saved, *scorings) for row in scoring["findings"]]
    if invalid and (not _has_claude() or any(row["rule"] == VALIDATOR_UNAVAILABLE.id for row in found)):
        found = [*invalid, *found]
    return list({(row["file"], row["line"], row["message"]): row for row in found}.values())


def _countable(targets: Sequence[Target]) -> list[Skill]:
    """Return what `usage` counts: skills and commands."""
    commands = [part for target in targets for part in target.components if part.kind == "commands"]
    return [*(skill for target in targets for skill in target.skills), *commands]


def _text_key(path: Path) -> str | None:
    """Return the key of today's text, or None if it is gone. `path` is a skill's folder, or a command or agent file."""
    file = path if path.is_file() else path / SKILL_FILE
    try:
        return key_of_text(read_markdown(file))
    except Unreadable:
        return key_of_text("") if os.path.lexists(file) else None


def _skill_at(path: Path) -> Skill | None:
    """Return a skill as it is today, or None for a command, an agent or a skill that is gone."""
    return read_skill(path, SKILL_FILE, None) if os.path.isfile(path / SKILL_FILE) else None


def _listings(runs: Sequence[ShownRun]) -> Iterator[ShownListing]:
    """Yield `listing`, which no run saves, for each group on each host and model with a trigger result."""
    folders: dict[tuple[str, str | None, bool], set[str]] = defaultdict(set)
    for run in runs:
        records = {own["run"]: own for own in (run.record, *models_in(run.record).values())}
        for result in run.results:
            if result.kind == "trigger" and (own := records[result.run])["model"]:
                folders[host_of(own), own["model"], own.get("names_only") is False].add(result.path)
    setups = sorted(folders, key=lambda setup: setup[0] != CLAUDE)
    wanted = ((target, *setup) for setup in setups for target in _by_group(folders[setup]))
    for index, (target, host, model, shows_descriptions) in enumerate(wanted):
        if index == _MOST_LISTINGS:
            yield ShownListing(host=host, record=f"a report holds {_MOST_LISTINGS}; `skillgauge listing` has the rest")
            return
        options = RunOptions(host=host, model=model, show_descriptions=shows_descriptions)
        try:
            yield ShownListing(host=host, record=listing_record(target, options, together=False, with_installed=False))
        except SkillgaugeError as error:
            yield ShownListing(host=host, record=str(error))


def _found(path: Path) -> Iterator[Target]:
    with suppress(NoSkills):
        if path.is_dir():
            yield discover(path)


def _by_group(folders: Collection[str]) -> Iterator[Target]:
    """Yield a target for each plugin or folder of skills that holds some of `folders`.

    A run's own target is not used, since it can be far wider: that of two paths may be `/`.
    """
    left = set(folders)
    for folder in sorted(folders):
        for target in _found(Path(folder)) if folder in left else ():
            if skills := tuple(skill for skill in target.group_of if str(skill.folder) in left):
                left -= {str(skill.folder) for skill in skills}
                yield replace(target, skills=skills)
