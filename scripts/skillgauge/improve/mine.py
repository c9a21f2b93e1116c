"""`cases mine`: trigger cases proposed from real conversations, and the file of those that the user accepts."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.cases.locations import FileLocation, SkillIndex
from skillgauge.catalog.skill import Skill, Target
from skillgauge.hosts.sessions import RealTurn
from skillgauge.improve.observations import Sighted, Spotter, masked_turn, situation
from skillgauge.records.usage import MineRecord, NotProposed, Proposal, Sighting
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import MAX_FILE_BYTES, as_json, read_text, replace_file, written_at
from skillgauge.settings.paths import state_folder
from skillgauge.text.phrases import shown
from skillgauge.usage.files import TranscriptSource, read_transcripts
from skillgauge.usage.owners import SkillOwners

_KINDS: tuple[Sighting, ...] = get_args(Sighting)  # what the user did comes before what they let pass
_SHOULD_FIRE = ("miss", "kept")
_ABOUT = "Mined from real conversations by `skillgauge cases mine`. Read it before you share it."


@dataclass(frozen=True, kw_only=True)
class _MinedCase:
    """A sighting that stands for the `seen` alike. `name` is what the case file calls its skill."""

    id: str
    name: str
    sighted: Sighted
    seen: int


def mine(target: Target, source: TranscriptSource, limit: int, accept: Sequence[str] | None) -> MineRecord:
    """Propose up to `limit` cases of each kind for each skill, and write those with the ids in `accept`, or "all"."""
    skills = {skill.identity: skill for skill in target.skills if skill.model_invocable}
    if not skills:
        raise BadInput(f"{shown(target.root)}: no skill here may be started by the model, so none has trigger cases")
    file, known = target.root / "evals/mined-cases.json", load_suite(target, to_list=True).triggers
    spotter = Spotter(skills.values(), SkillOwners((*target.skills, *target.group_of)))
    files, read = read_transcripts(source, partial(_in_file, spotter, source), with_words=True)
    dropped = NotProposed(duplicates=0, existing=0, contradictory=0, unusable=0, over_limit=0)
    settled = list(_settled((one for _, sighted in files for one in sighted), dropped))
    location = FileLocation(file=file, index=SkillIndex(target))
    names = {identity: _name_at(location, skills[identity]) for identity in {one.skill for one, _ in settled}}
    cases = defaultdict(list)
    for case in known:
        cases[situation(case.prompt)].append(case)
        cases[situation(case.prompt, *(turn.text for turn in case.scene.history[-1:]))].append(case)
    new, old = list[_MinedCase](), set[str]()
    for one, seen in settled:
        key = digest(names[one.skill], one.kind in _SHOULD_FIRE, one.situation)[:8]
        if any(_settles(case, one) for case in cases.get(one.situation, ())):
            old.add(key)
        else:
            new.append(_MinedCase(id=key, name=names[one.skill], sighted=one, seen=seen))
    printed = list(_latest_of_each_kind(new, limit))
    dropped.update({"existing": len(old), "over_limit": len(new) - len(printed)})
    proposals = list(map(_proposal, printed if accept is None else _chosen(accept, printed, new, old)))
    accepted = None if accept is None else _add(written_at(file, target.root), proposals)
    is_lost = accepted and file not in load_suite(target, to_list=True).files
    return {
        "schema_version": 1,
        "command": "cases mine",
        "target": str(target.root),
        "transcripts": read,
        "prompts": len({one for prompts, _ in files for one in prompts}),
        "proposals": proposals,
        "dropped": dropped,
        "file": str(file),
        "accepted": accepted,
        "warnings": [f"{shown(file)} is ignored, so it is read only if --cases names it"] if is_lost else [],
    }


def _in_file(spotter: Spotter, source: TranscriptSource, turns: Iterator[RealTurn]) -> tuple[list[str], list[Sighted]]:
    """Return the ids of a file's prompts, and what they suggest."""
    found = [(turn.id, sighted) for turn, sighted in spotter.sightings(turns) if source.covers(turn.at)]
    return [turn for turn, _ in found], [sighted for _, sighted in found if sighted]


def _settled(sightings: Iterable[Sighted], dropped: NotProposed) -> Iterator[tuple[Sighted, int]]:
    """Yield one sighting for each situation and skill, with how often it was seen.

    The earliest stands for the rest, so that an id means the same after more conversations.
    """
    by_turn: dict[str, Sighted] = {}
    for one in sorted(sightings, key=lambda one: (_KINDS.index(one.kind), _seconds(one))):
        by_turn.setdefault(one.turn, one)  # of a forked conversation's copies, one may know what the user did next
    groups = defaultdict(list)
    for one in by_turn.values():
        if one.prompt:
            groups[one.skill, one.situation].append(one)
        else:
            dropped["unusable"] += 1
    for group in groups.values():
        # That nobody minded once does not outweigh that somebody did.
        alike = [one for one in group if one.kind != "near" or group[0].kind != "miss"]
        if len({one.kind in _SHOULD_FIRE for one in alike}) > 1:
            dropped["contradictory"] += 1
        else:
            dropped["duplicates"] += len(group) - 1
            yield alike[0], len(alike)


def _settles(case: TriggerCase, one: Sighted) -> bool:
    """Tell whether a case with the same prompt already says what is right. The author's label stands."""
    is_for_another = case.should_trigger and one.kind in _SHOULD_FIRE
    return case.skill is None or case.skill.identity == one.skill or is_for_another


def _name_at(location: FileLocation, skill: Skill) -> str:
    """Return the shortest name that means only this skill in a case file."""
    path = Path(os.path.relpath(skill.folder, location.index.target.root)).as_posix()
    fitting = (name for name in (skill.name, skill.listed_name) if len(location.find(name)) == 1)
    return next(fitting, path)


def _proposal(case: _MinedCase) -> Proposal:
    one = case.sighted
    return {
        "id": case.id,
        "kind": one.kind,
        "skill": case.name,
        "prompt": one.prompt,
        "should_trigger": one.kind in _SHOULD_FIRE,
        "history": list(map(masked_turn, one.unmasked_history)),
        "reason": one.reason,
        "date": one.at.date().isoformat() if one.at else None,
        "seen": case.seen,
    }


def _seconds(one: Sighted) -> float:
    return one.at.timestamp() if one.at else 0


def _latest_of_each_kind(cases: Iterable[_MinedCase], limit: int) -> Iterator[_MinedCase]:
    groups = defaultdict(list)
    for case in sorted(cases, key=lambda case: (-_seconds(case.sighted), case.id)):
        groups[case.name, _KINDS.index(case.sighted.kind)].append(case)
    for key in sorted(groups):
        yield from groups[key][:limit]


def _chosen(ids: Sequence[str], printed: list[_MinedCase], new: list[_MinedCase], old: set[str]) -> list[_MinedCase]:
    """Return the cases that --accept names. An id that was accepted before is no fault."""
    if unknown := sorted(set(ids) - {"all", *old, *(case.id for case in new)}):
        raise BadInput(
            f'no proposal has the id "{unknown[0]}", so nothing was written. Run this without --accept to see the ids'
        )
    wanted = {*ids, *(case.id for case in printed if "all" in ids)}
    return [case for case in _latest_of_each_kind(new, len(new)) if case.id in wanted]


def _add(file: Path, proposals: Sequence[Proposal]) -> list[str]:
    """Append to the file's cases, keeping all else that it holds, and return the ids that were not there yet."""
    if not proposals:
        return []
    from filelock import FileLock

    try:
        file.parent.mkdir(exist_ok=True)
        os.makedirs(state_folder(), mode=0o700, exist_ok=True)
        with FileLock(Path(state_folder(), "locks", "mined-cases.lock")):
            whole, rows = _cases_in(file)
            there = [row.get("id") for row in rows if isinstance(row, dict)]
            new = [one for one in proposals if one["id"] not in there]
            rows += map(_row, new)
            data = as_json(whole)
            if len(data) > MAX_FILE_BYTES:
                raise BadInput(f"{shown(file)} would be over the limit of 5 MB, so nothing was written; accept fewer")
            if new:
                replace_file(file, data)
    except OSError as error:
        raise BadInput(f"{shown(error.filename or file)}: {error.strerror}, so nothing was written") from error
    return [one["id"] for one in new]


def _cases_in(file: Path) -> tuple[object, list[object]]:
    """Return all that the file holds, and the list of cases within that."""
    text = read_text(file).strip() if os.path.lexists(file) else ""
    advice = "so nothing was written; mend it, or move it away"
    try:
        whole = json.loads(text) if text else {"about": _ABOUT}
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{shown(file)} is not valid JSON ({error}), {advice}") from error
    rows = whole.setdefault("cases", []) if isinstance(whole, dict) else whole
    if not isinstance(rows, list):
        raise BadInput(f'{shown(file)} has no list under "cases", {advice}')
    return whole, rows


def _row(one: Proposal) -> dict[str, object]:
    row = {"id": one["id"], "query": one["prompt"], "skill": one["skill"], "should_trigger": one["should_trigger"]}
    return {
        **row,
        **({"history": one["history"]} if one["history"] else {}),
        "reason": one["reason"],
        "date": one["date"],
    }
