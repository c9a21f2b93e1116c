"""`usage`: each skill's uses, failures and cost, and what to act on."""

import difflib
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from skillgauge.catalog.discover import discover
from skillgauge.catalog.file_use import file_rows, own_files
from skillgauge.catalog.skill import LONGEST_LISTED_CHARS, Component, Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.hosts import host_named
from skillgauge.hosts.sessions import SkillUse
from skillgauge.records.common import MeasuredWith
from skillgauge.records.model_names import tokens_in
from skillgauge.records.usage import Concern, MissingSkill, UsageRecord, UsageRow, UsageSummary, uses_in
from skillgauge.settings.errors import BadInput, SkillgaugeError
from skillgauge.settings.files import upwards
from skillgauge.settings.paths import WHEN_READ_ONLY, claude_config_folder
from skillgauge.store.database import Store, can_save
from skillgauge.store.evidence import trigger_history
from skillgauge.store.runs import begin_run, end_run
from skillgauge.text.masking import anonymised
from skillgauge.text.phrases import counted
from skillgauge.trigger.shared import marks_of
from skillgauge.usage.counting import UseTotals, count_file, totals_of
from skillgauge.usage.file_reads import reads_by_use
from skillgauge.usage.files import TranscriptSource, read_transcripts
from skillgauge.usage.owners import SkillOwners, home_of, is_in_reach, short_name

OFTEN = 5
_MOST_SUGGESTIONS = 50


def usage(target: Target | None, source: TranscriptSource) -> UsageRecord:
    """Count the uses of a target's skills or, without one, of all that are installed or were used. Saves the counts."""
    files, read = read_transcripts(source, partial(count_file, source))
    totals, warnings = totals_of(files), list[str]()
    installed = list(_installed(() if target else totals.working_folders, warnings))
    is_known = not warnings
    skills = _invocable(
        (*target.skills, *target.components) if target else (*installed, *_loaded_plugins(totals, installed))
    )
    owners = SkillOwners((*skills, *(target.group_of if target else ())))
    own, others = _by_owner(totals, owners)
    marks = {skill.listed_name if skill.plugin else skill.identity for skill in installed}
    names = Counter(skill.name for skill in skills)
    root, setup = str(target.root) if target else claude_config_folder(), MeasuredWith(model=None, cli_version=None)
    if not can_save():
        warnings = [*warnings, f"These counts are not saved. {WHEN_READ_ONLY}"]
    with Store(create=can_save()) as store:
        rows = []
        for skill in skills:
            is_installed = bool(home_of(skill) or {skill.listed_name, skill.identity} & marks or _is_copied(skill))
            row = _skill_row(store, skill, own[skill], totals, is_installed or (False if is_known else None))
            rows.append({**row, "name": skill.name} if target and names[skill.name] == 1 else row)
        if target:
            warnings += _namesakes(skills, own, others)
        else:
            # A plugin that is neither installed nor on disk still shows in the skill lists.
            listed = (name for name in totals.tokens if ":" in name and not owners.of(name, "", ""))
            others = {name: [] for name in listed} | others
            rows += (_stray_row(name, uses, totals, False if is_known else None) for name, uses in others.items())
        record: UsageRecord = {
            "schema_version": 1,
            "command": "usage",
            "target": root,
            "model": None,
            "cli_version": None,
            "status": "pass" if _summary(totals)["conversations"] else "unmeasured",
            "gaps": [],
            "run": begin_run(store, "usage", root, setup),
            "cost_usd": 0.0,
            "stopped": None,
            "transcripts": read,
            "summary": _summary(totals),
            "skills": sorted(rows, key=lambda row: (-uses_in(row), row["name"])),
            "missing": list(_missing(others, skills, only_near=bool(target))),
            "warnings": warnings,
        }
        end_run(store, record["run"], record)
    return record


def _installed(working_folders: Iterable[str], warnings: list[str]) -> Iterator[Skill]:
    """Yield the user's own skills and commands, their plugins', and those of the projects that they worked in."""
    groups: list[Group] = []
    try:
        for target in host_named().installed_targets():
            groups += target.groups
    except SkillgaugeError as error:
        warnings.append(f"which plugins are installed is not known: {error}")
    projects = {above for folder in (os.getcwd(), *working_folders) for above in upwards(Path(folder))}
    for home in sorted(
        {Path(claude_config_folder()), *(project / ".claude" for project in projects if project.is_absolute())}
    ):
        if os.path.isdir(home):
            groups.append(Group(root=home / "skills", skills=()))  # for its commands
            with suppress(BadInput):
                groups += discover(home / "skills").groups
    for group in groups:
        yield from (*group.skills, *group.components)


def _loaded_plugins(totals: UseTotals, installed: Iterable[Skill]) -> Iterator[Skill]:
    """Yield all the skills of each plugin that is not installed but was used, as with `claude --plugin-dir`."""
    known = {skill.plugin.name for skill in installed if skill.plugin}
    folders = {use.folder: use.name.partition(":")[0] for use, _ in totals.uses if ":" in use.name and use.folder}
    for folder, plugin_name in folders.items():
        if plugin_name not in known and os.path.isdir(folder):
            with suppress(BadInput):
                skills = [skill for skill in discover(Path(folder)).group_of if skill.plugin]
                known.add(plugin_name)
                yield from skills


def _invocable(skills: Iterable[Skill]) -> list[Skill]:
    """Return each skill and command once. Agents are left out, since no Skill call starts one."""
    first: dict[str, Skill] = {}
    for skill in skills:
        if not (isinstance(skill, Component) and skill.kind == "agents"):
            first.setdefault(skill.identity, skill)
    return list(first.values())


def _is_copied(skill: Skill) -> bool:
    return not skill.plugin and os.path.isdir(os.path.join(claude_config_folder(), "skills", skill.folder.name))


def _by_owner(totals: UseTotals, owners: SkillOwners) -> tuple[dict[Skill, list[SkillUse]], dict[str, list[SkillUse]]]:
    """Return the uses of each skill on disk, and the rest by name."""
    own: dict[Skill, list[SkillUse]] = defaultdict(list)
    others: dict[str, list[SkillUse]] = defaultdict(list)
    for use, working_folder in totals.uses:
        skill = owners.of(use.name, use.folder, working_folder)
        # That a project's skill is unknown in another project is no fault of the skill.
        is_elsewhere = skill and use.failure == "unknown" and not is_in_reach(skill, working_folder)
        if use.by == "read" and (use.failure or not skill):
            continue
        if skill and not (is_elsewhere and os.path.isdir(working_folder)):
            own[skill].append(use)
        # A command that failed may be a built-in one, unless the skill list had it.
        elif use.name and (use.by == "model" or use.failure != "other" or use.name in totals.tokens):
            others[anonymised(use.name) if use.failure else use.name].append(use)
    return own, others


def _counts(name: str, uses: Sequence[SkillUse], totals: UseTotals, installed: bool | None) -> UsageRow:
    worked = [use for use in uses if not use.failure]
    causes = Counter(use.failure for use in uses if use.failure)
    return {
        "name": name,
        "listed_name": name,
        "path": None,
        "installed": installed,
        "by_model": sum(use.by == "model" for use in worked),
        "by_user": sum(use.by == "user" for use in worked),
        "preloaded": sum(use.by == "preload" for use in worked),
        "preloaded_by": sorted({use.agent for use in worked if use.agent}),
        "read": sum(use.by == "read" for use in worked),
        "failed": causes.total(),
        "failures": [{"cause": cause, "calls": calls} for cause, calls in causes.most_common()],
        "last_used": _written(max((use.at for use in worked if use.at), default=None)),
        "tokens": totals.tokens.get(name),
        "offered": None if totals.offered is None else totals.offered[name],
        "concerns": [],
    }


def _skill_row(store: Store, skill: Skill, uses: list[SkillUse], totals: UseTotals, installed: bool | None) -> UsageRow:
    row = _counts(skill.listed_name, uses, totals, installed)
    is_listed = skill.model_invocable and not (skill.unreadable or skill.misplaced)
    should_fire = skill.model_invocable and not isinstance(skill, Component)
    concerns: dict[Concern, object] = {
        "unused": not uses and totals.conversations,
        "by-hand": should_fire and _is_by_hand(uses),
        "failing": row["failed"],
        "unmeasured": should_fire
        and row["by_model"] + row["by_user"] >= OFTEN
        and not trigger_history(store, marks_of(skill)),
    }
    if not isinstance(skill, Component) and uses and own_files(skill):
        row["files"] = file_rows(skill, list(reads_by_use(skill, uses, totals.file_calls)), None)
    return {
        **row,
        "path": skill.identity,
        "tokens": tokens_in(f"- {row['name']}: {skill.listing_text[:LONGEST_LISTED_CHARS]}", None) if is_listed else 0,
        "concerns": [concern for concern, holds in concerns.items() if holds],
    }


def unused_row(skill: Skill) -> UsageRow:
    """Return the row of a skill that a run over all skills did not find, and so is neither installed nor used."""
    return {**_counts(skill.listed_name, [], totals_of([]), False), "path": str(skill.folder), "concerns": ["unused"]}


def _stray_row(name: str, uses: list[SkillUse], totals: UseTotals, installed: bool | None) -> UsageRow:
    """Return the row of a skill that is not on disk: built in, removed since, or used on another machine."""
    concerns: dict[Concern, object] = {
        "unused": not uses,
        "by-hand": _is_by_hand(uses) and any(use.folder for use in uses),
        "failing": any(use.failure not in (None, "unknown") for use in uses),
    }
    return {
        **_counts(name, uses, totals, installed),
        "concerns": [concern for concern, holds in concerns.items() if holds],
    }


def _is_by_hand(uses: Sequence[SkillUse]) -> bool:
    """Tell whether only the user started a skill. Even a failed call by the model shows that the description fires."""
    return all(use.by != "model" for use in uses) and any(use.by == "user" and not use.failure for use in uses)


def _missing(
    others: Mapping[str, list[SkillUse]], skills: Collection[Skill], *, only_near: bool
) -> Iterator[MissingSkill]:
    """Yield the unknown names or, `only_near`, those that resemble one of the skills or claim its plugin."""
    calls = Counter(name for name, uses in others.items() for use in uses if use.failure == "unknown")
    short = {short_name(skill.listed_name): skill.listed_name for skill in skills}
    plugins = tuple({f"{skill.plugin.name}:" for skill in skills if skill.plugin})
    for rank, (name, count) in enumerate(calls.most_common()):
        close = difflib.get_close_matches(short_name(name), short, n=1, cutoff=0.75) if rank < _MOST_SUGGESTIONS else []
        if close or name.startswith(plugins) or not only_near:
            yield {"name": name, "calls": count, "similar": short[close[0]] if close else None}


def _namesakes(
    skills: Iterable[Skill], own: Mapping[Skill, list[SkillUse]], others: Mapping[str, list[SkillUse]]
) -> Iterator[str]:
    """Yield a warning where a skill seems unused, but one of the same name from elsewhere was used."""
    unused = {short_name(skill.listed_name): skill for skill in skills if not own[skill]}
    for name, uses in others.items():
        if (skill := unused.get(short_name(name))) and (count := sum(not use.failure for use in uses)):
            yield f'{counted(count, "use")} of "{name}" came from another plugin or folder than {skill.name}'


def _summary(totals: UseTotals) -> UsageSummary:
    calls = [use for use, _ in totals.uses if use.by == "model"]
    return {
        "skill_calls": len(calls),
        "nameless_calls": sum(not use.name for use in calls),
        "slash_commands": sum(use.by == "user" and not use.failure for use, _ in totals.uses),
        "prompts": totals.prompts,
        "conversations": totals.conversations,
        "first": _written(totals.first),
        "last": _written(totals.last),
    }


def _written(time: datetime | None) -> str | None:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z") if time else None
