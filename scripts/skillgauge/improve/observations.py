"""What one real conversation suggests about when some skills should fire. Pure."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice

from skillgauge.catalog.skill import Skill
from skillgauge.hosts.sessions import RealTurn, SkillUse
from skillgauge.lint.overlap.terms import is_generic, terms_of_chunk
from skillgauge.records.replies import HistoryTurn
from skillgauge.records.transcript import conversation
from skillgauge.records.usage import ProposalKind
from skillgauge.text.masking import anonymised
from skillgauge.text.phrases import SLASH_COMMAND, clipped
from skillgauge.usage.owners import SkillOwners, short_name

_LONGEST_PROMPT_CHARS = 4000
_HISTORY_TURNS, _HISTORY_CHARS = 3, 1200
_TURNS_AHEAD = 2
_AT_ONCE_REQUESTS = 2
_EARLY_REQUESTS = 3  # in public transcripts, 83% of calls came by then
_FEWEST_TERMS_ALONE = 3
_NEAR_WEIGHT, _NEAR_SHARE = 2, 0.25
_REACHED_NOTHING = ("unknown", "built-in", "bad-input")
_REFERS_BACK = re.compile(
    r"^\W*(?:ok|okay|yes|yeah|yep|no|nope|sure|now|then|and|but|so|also|next|great|thanks)\b"
    r"|\b(?:it|its|that|this|these|those|them|they|there|above|again|same|instead|too|earlier|previous|continue|ahead"
    r"|das|dies\w*|det|dette|den|eso|esto|ça|cela)\b"
    r"|[こそあ][れの]|さっき|先ほど|続き|はい|[这那這它]|刚才|上面|继续|그[것거]|이[것거]",
    re.IGNORECASE,
)
_OBJECTS = re.compile(
    r"\W*(?:no\b(?! problem| worries)|nope|stop|wrong|that['’]?s not|not what|why did)", re.IGNORECASE
)
_TURNS_DOWN = r"\b(?:don['’]?t|do not|didn['’]?t|not|stop|wrong|without)\b[^.,;!?\n]{{0,40}}\b(?:skill\b|/{name}\b)"


@dataclass(frozen=True, kw_only=True, slots=True)
class Observation:
    """What one prompt suggests about the skill whose identity is `skill`.

    `prompt` is masked, and is empty if it cannot be replayed: it has a picture, is a long paste, or builds on turns
    that are gone. Masking `unmasked_history` would take most of the time, so it is done only for the cases that are
    proposed.
    """

    turn: str
    skill: str
    kind: ProposalKind
    prompt: str
    situation: tuple[str, ...]
    unmasked_history: list[HistoryTurn]
    reason: str
    at: datetime | None


def terms_in(prompt: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(terms_of_chunk, prompt[:_LONGEST_PROMPT_CHARS].split())))


def situation(*texts: str) -> tuple[str, ...]:
    """Return what makes two cases the same, from a prompt and perhaps what was said just before it."""
    return tuple(" ".join(text.casefold().split()).rstrip(".!?。！？") for text in texts)


def masked_turn(turn: HistoryTurn) -> HistoryTurn:
    """Return a turn masked and cut, to the start of a request or the end of an answer.

    It is masked first, since half a secret would not be recognised.
    """
    step = 1 if turn["role"] == "user" else -1
    return {"role": turn["role"], "content": clipped(anonymised(turn["content"])[::step], _HISTORY_CHARS)[::step]}


def _is_bare(prompt: str) -> bool:
    """Tell whether a prompt says so little that the turns before it decide what it means."""
    return len(terms_in(prompt)) < _FEWEST_TERMS_ALONE


class Observer:
    """Finds the prompts that bear on `skills`. `owners` also knows their siblings."""

    def __init__(self, skills: Iterable[Skill], owners: SkillOwners) -> None:
        self._owners = owners
        self._weights = {skill: _weights(skill) for skill in skills}
        self._claimed: dict[str, list[Skill]] = {}
        for skill, weights in self._weights.items():
            for term in weights:
                self._claimed.setdefault(term, []).append(skill)

    def observations(self, turns: Iterable[RealTurn]) -> Iterator[tuple[RealTurn, Observation | None]]:
        """Yield each prompt, with what it suggests."""
        prompts = (turn for turn in turns if turn.is_prompt or turn.uses)
        ahead, before = deque(islice(prompts, _TURNS_AHEAD)), deque[RealTurn](maxlen=_HISTORY_TURNS)
        loaded = set[str]()
        while ahead:
            ahead.extend(islice(prompts, 1))
            turn = ahead.popleft()
            if turn.is_prompt:
                is_plain = turn.kind in ("typed", "queued") and not SLASH_COMMAND.match(turn.text)
                found = self._judged(turn, list(ahead), loaded) if is_plain else None
                yield turn, found and _observation(turn, before, *found)
                before.append(turn)
            loaded.update(short_name(use.name) for use in turn.uses if not use.failure and not use.in_subagent)

    def _owner(self, use: SkillUse, turn: RealTurn) -> Skill | None:
        skill = self._owners.of(use.name, use.folder, turn.working_folder)
        return skill if skill in self._weights else None

    def _judged(
        self, turn: RealTurn, ahead: Sequence[RealTurn], loaded: set[str]
    ) -> tuple[Skill, ProposalKind, str] | None:
        following = ahead[0] if ahead else None
        typed = following.uses[0] if following and following.uses and following.uses[0].by == "user" else None
        asked_for = self._owner(typed, following) if typed and following else None
        # Only the first call that reached a skill answers the prompt: a later one may be that skill's doing.
        if call := next((use for use in turn.uses if use.failure not in _REACHED_NOTHING), None):
            skill = None if call.in_subagent else self._owner(call, turn)
            return _after_firing(skill, call, turn, following, is_wanted=asked_for is skill) if skill else None
        if not turn.requests and turn.stopped_in is None:
            return None  # an outage is never a miss
        tried = {short_name(use.name) for use in (*turn.uses, *turn.loads)}
        if typed and asked_for and short_name(typed.name) not in tried and _was_offered(turn, asked_for, typed.name):
            doubt = " Much work lay between, so it may be a next step." if turn.requests > _EARLY_REQUESTS else ""
            return asked_for, "miss", f"Nothing fired, and then the user typed /{typed.name}.{doubt}"
        if turn.stopped_in is not None or (following and _OBJECTS.match(following.text)):
            return None
        # A skill that is loaded already is not called again, and one that is used soon after was wanted.
        wanted = loaded | tried | {short_name(use.name) for later in ahead for use in later.uses}
        skill = self._nearest(turn.text)
        if not skill or wanted & {skill.name, skill.folder.name} or not _was_offered(turn, skill):
            return None
        if following and _asks_for(following, skill):
            return None
        reason = "It is near the description, nothing fired, and nobody minded."
        is_echo = terms_in(turn.text) <= self._weights[skill].keys()
        reason += " All its terms are in the description, so it may be a miss." if is_echo else ""
        return skill, "near", reason + ("" if turn.listed else " The skill may not have been installed then.")

    def _nearest(self, prompt: str) -> Skill | None:
        terms, shared = terms_in(prompt), dict[Skill, float]()
        for term in terms:
            for skill in self._claimed.get(term, ()):
                shared[skill] = shared.get(skill, 0) + self._weights[skill][term]
        best = max(shared, key=lambda skill: (shared[skill], skill.identity), default=None)
        return best if best and shared[best] >= max(_NEAR_WEIGHT, _NEAR_SHARE * len(terms)) else None


def _weights(skill: Skill) -> dict[str, float]:
    """Weigh a skill's terms. An everyday word such as "file" counts half, and a name's only telling word double."""
    named = {term for term in terms_in(skill.name) if not is_generic(term)}
    terms = terms_in(skill.listing_text) | named
    return {term: 0.5 if is_generic(term) else 2 if named == {term} else 1 for term in terms}


def _was_offered(turn: RealTurn, skill: Skill, typed_as: str = "") -> bool:
    return turn.listed is None or any(name in turn.listed for name in (typed_as, *skill.call_names))


def _asks_for(turn: RealTurn, skill: Skill) -> bool:
    text = turn.text[:_LONGEST_PROMPT_CHARS].casefold()
    return bool(re.search(rf"\bskill\b|/(?:[\w-]+:)?{re.escape(skill.name.casefold())}\b", text))


def _after_firing(
    skill: Skill, call: SkillUse, turn: RealTurn, following: RealTurn | None, *, is_wanted: bool
) -> tuple[Skill, ProposalKind, str] | None:
    """`is_wanted` says that the user went on to type the skill's own command."""
    answer = following.text[:300] if following else ""
    is_refused = call.failure == "refused" or (call.failure == "not-approved" and not turn.is_scripted)
    is_stopped = turn.stopped_in is not None and 0 <= turn.stopped_in - call.request <= _AT_ONCE_REQUESTS
    is_turned_down = re.search(_TURNS_DOWN.format(name=re.escape(skill.name)), answer, re.IGNORECASE)
    if call.failure and not is_refused:
        return None
    if is_refused or is_stopped or is_turned_down:
        how = "refused it" if is_refused else "interrupted it at once" if is_stopped else "objected"
        return None if is_wanted else (skill, "false-fire", f"It fired, and the user {how}.")
    if not call.is_answered or _OBJECTS.match(answer) or (turn.requests == call.request and not following):
        return None
    late = (
        f" It came in request {call.request}, perhaps too late for a trial." if call.request > _EARLY_REQUESTS else ""
    )
    return skill, "kept", f"It fired, and the work went on.{late}"


def _observation(
    turn: RealTurn, before: Sequence[RealTurn], skill: Skill, kind: ProposalKind, reason: str
) -> Observation:
    is_usable = not turn.has_attachments and len(turn.text) <= _LONGEST_PROMPT_CHARS
    needs_history = is_usable and (_is_bare(turn.text) or turn.kind == "queued" or bool(_REFERS_BACK.search(turn.text)))
    history = list(_history(before)) if is_usable and (needs_history or _ends_in_a_question(before)) else []
    is_usable = is_usable and not (needs_history and turn.follows_summary and not history)
    prompt = anonymised(turn.text) if is_usable else ""
    # "Yes" is another case after each offer, where "ship it" is the same one every time.
    is_vague = _is_bare(prompt) and terms_in(prompt).isdisjoint(terms_in(f"{skill.name} {skill.listing_text}"))
    return Observation(
        turn=turn.id,
        skill=skill.identity,
        kind=kind,
        prompt=prompt,
        situation=situation(prompt, *(masked_turn(said)["content"] for said in history[-1:] if is_vague)),
        unmasked_history=history,
        reason=reason + (" It ran under `claude -p`, perhaps from a script." if turn.is_scripted else ""),
        at=turn.at,
    )


def _last_words(turn: RealTurn) -> str:
    return "".join(line["text"] for line in conversation(turn.events)[-1:]).strip()


def _ends_in_a_question(before: Sequence[RealTurn]) -> bool:
    return bool(before) and _last_words(before[-1]).rstrip("*_ ").endswith(("?", "？"))


def _history(before: Iterable[RealTurn]) -> Iterator[HistoryTurn]:
    for turn in before:
        yield {"role": "user", "content": turn.text[: 2 * _HISTORY_CHARS].strip() or "…"}
        if said := _last_words(turn)[-2 * _HISTORY_CHARS :]:
            yield {"role": "assistant", "content": said}
