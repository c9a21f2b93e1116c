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
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.hosts.sessions import RealTurn
from skillgauge.improve.observations import Observation, Observer, masked_turn, situation
from skillgauge.records.grouping import grouped
from skillgauge.records.usage import MineRecord, NotProposed, Proposal, ProposalKind
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import MAX_FILE_BYTES, as_json, read_text, replace_file, written_at
from skillgauge.settings.paths import state_folder
from skillgauge.text.phrases import shown
from skillgauge.usage.files import TranscriptSource, read_transcripts
from skillgauge.usage.owners import SkillOwners

_KINDS: tuple[ProposalKind, ...] = get_args(ProposalKind)  # what the user did comes before what they let pass
_SHOULD_FIRE = ("miss", "kept")
_ABOUT = "Mined from real conversations by `skillgauge cases mine`. Read it before you share it."


@dataclass(frozen=True, kw_only=True)
class _MinedCase:
    """An observation that stands for `seen` alike ones. `name` is what the case file calls its skill."""

    id: str
    name: str
    observation: Observation
    seen: int


def mine(target: Target, source: TranscriptSource, limit: int, accept: Sequence[str] | None) -> MineRecord:
    """Propose up to `limit` cases of each kind for each skill, and write those with the ids in `accept`, or "all"."""
    skills = {skill.identity: skill for skill in target.skills if skill.model_invocable}
    if not skills:
        raise BadInput(f"{shown(target.root)}: no skill here may be started by the model, so none has trigger cases")
    file, known = target.root / "evals/mined-cases.json", load_suite(target, to_list=True).triggers
    observer = Observer(skills.values(), SkillOwners((*target.skills, *target.group_of)))
    files, read = read_transcripts(source, partial(_in_file, observer, source), with_words=True)
    dropped = NotProposed(duplicates=0, existing=0, contradictory=0, unusable=0, over_limit=0)
    settled = list(_settled((observation for _, in_file in files for observation in in_file), dropped))
    location = FileLocation(file=file, index=SkillIndex(target))
    names = {identity: _name_at(location, skills[identity]) for identity in {found.skill for found, _ in settled}}
    cases = defaultdict(list)
    for case in known:
        cases[situation(case.prompt)].append(case)
        cases[situation(case.prompt, *(turn.text for turn in case.scene.history[-1:]))].append(case)
    new, old = list[_MinedCase](), set[str]()
    for found, seen in settled:
        key = digest(names[found.skill], found.kind in _SHOULD_FIRE, found.situation)[:8]
        if any(_settles(case, found) for case in cases.get(found.situation, ())):
            old.add(key)
        else:
            new.append(_MinedCase(id=key, name=names[found.skill], observation=found, seen=seen))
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
        "prompts": len({prompt for prompts, _ in files for prompt in prompts}),
        "proposals": proposals,
        "dropped": dropped,
        "file": str(file),
        "accepted": accepted,
        "warnings": [f"{shown(file)} is ignored, so it is read only if --cases names it"] if is_lost else [],
    }


def _in_file(
    observer: Observer, source: TranscriptSource, turns: Iterator[RealTurn]
) -> tuple[list[str], list[Observation]]:
    """Return the ids of a file's prompts, and what they suggest."""
    found = [(turn.id, observation) for turn, observation in observer.observations(turns) if source.covers(turn.at)]
    return [turn for turn, _ in found], [observation for _, observation in found if observation]


def _settled(observations: Iterable[Observation], dropped: NotProposed) -> Iterator[tuple[Observation, int]]:
    """Yield one observation for each situation and skill, with how often it was seen.

    The earliest stands for the rest, so that an id means the same after more conversations.
    """
    ranked = sorted(observations, key=lambda observation: (_KINDS.index(observation.kind), _seconds(observation)))
    # Of a forked conversation's copies of a turn, one may know what the user did next. That one is ranked first.
    firsts = [first for first, *_ in grouped(ranked, lambda observation: observation.turn).values()]
    usable = [observation for observation in firsts if observation.prompt]
    dropped["unusable"] += len(firsts) - len(usable)
    for group in grouped(usable, lambda observation: (observation.skill, observation.situation)).values():
        # If the user once asked for the skill, the times that they let it pass are no evidence against it.
        alike = [observation for observation in group if observation.kind != "near" or group[0].kind != "miss"]
        if len({observation.kind in _SHOULD_FIRE for observation in alike}) > 1:
            dropped["contradictory"] += 1
        else:
            dropped["duplicates"] += len(group) - 1
            yield alike[0], len(alike)


def _settles(case: TriggerCase, observation: Observation) -> bool:
    """Tell whether a case with the same prompt already says what is right. The author's label stands."""
    is_for_another = case.should_trigger and observation.kind in _SHOULD_FIRE
    return case.skill is None or case.skill.identity == observation.skill or is_for_another


def _name_at(location: FileLocation, skill: Skill) -> str:
    """Return the shortest name that means only this skill in a case file."""
    path = Path(os.path.relpath(skill.folder, location.index.target.root)).as_posix()
    fitting = (name for name in (skill.name, skill.listed_name) if len(location.find(name)) == 1)
    return next(fitting, path)


def _proposal(case: _MinedCase) -> Proposal:
    observation = case.observation
    return {
        "id": case.id,
        "kind": observation.kind,
        "skill": case.name,
        "prompt": observation.prompt,
        "should_trigger": observation.kind in _SHOULD_FIRE,
        "history": list(map(masked_turn, observation.unmasked_history)),
        "reason": observation.reason,
        "date": observation.at.date().isoformat() if observation.at else None,
        "seen": case.seen,
    }


def _seconds(observation: Observation) -> float:
    return observation.at.timestamp() if observation.at else 0


def _latest_of_each_kind(cases: Iterable[_MinedCase], limit: int) -> Iterator[_MinedCase]:
    latest_first = sorted(cases, key=lambda case: (-_seconds(case.observation), case.id))
    groups = grouped(latest_first, lambda case: (case.name, _KINDS.index(case.observation.kind)))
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
            new = [proposal for proposal in proposals if proposal["id"] not in there]
            rows += map(_row, new)
            data = as_json(whole)
            if len(data) > MAX_FILE_BYTES:
                raise BadInput(f"{shown(file)} would be over the limit of 5 MB, so nothing was written; accept fewer")
            if new:
                replace_file(file, data)
    except OSError as error:
        raise BadInput(f"{shown(error.filename or file)}: {error.strerror}, so nothing was written") from error
    return [proposal["id"] for proposal in new]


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


def _row(proposal: Proposal) -> dict[str, object]:
    case = {"query": proposal["prompt"], "skill": proposal["skill"], "should_trigger": proposal["should_trigger"]}
    history = {"history": proposal["history"]} if proposal["history"] else {}
    return {"id": proposal["id"], **case, **history, "reason": proposal["reason"], "date": proposal["date"]}
