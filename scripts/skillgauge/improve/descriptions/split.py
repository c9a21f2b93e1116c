"""Dividing the trigger cases for tuning. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.improve.observations import terms_in
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import command

_HELD_OUT_SHARE = 0.4
_NEGATIVES_WITH_BORROWED = 10


@dataclass(frozen=True, kw_only=True)
class Split:
    """The rewriter sees only `training`. A proposal must also gain on `choosing`, and is then tested on `confirming`.

    `guard` holds the siblings' cases, which a description must not take, the most likely to be taken first.
    """

    training: list[TriggerCase]
    choosing: list[TriggerCase]
    confirming: list[TriggerCase]
    guard: list[TriggerCase]


def split_cases(skills: Sequence[Skill], cases: Sequence[TriggerCase], taken: Collection[str] = ()) -> Split:
    """Split each label 60:20:20 in the order of the prompts' hashes, so that file order plays no part.

    `cases` are those of the whole group, and `taken` the situations that the skills are known to take from a sibling.
    """
    own = {skill: _own_cases(skill, cases) for skill in skills}
    known = {case.situation for its_cases in own.values() for case in its_cases}
    guard = [case for case in _siblings_cases(skills, cases, taken) if case.situation not in known]
    negatives = {case.situation for its_cases in own.values() for case in its_cases if not case.should_trigger}
    if len(skills) == 1 and len(negatives) < FEWEST_WINS:  # two skills' positives are each other's negatives
        borrowed = [case for case in guard if case.situation not in taken][: _NEGATIVES_WITH_BORROWED - len(negatives)]
        own[skills[0]] += [replace(case, skill=skills[0], should_trigger=False, alternatives=()) for case in borrowed]
        guard = [case for case in guard if case not in borrowed]
    split, parts = Split(training=[], choosing=[], confirming=[], guard=guard), dict[str, list[TriggerCase]]()
    for label in (True, False):
        for skill, its_cases in own.items():
            _require_enough(skill, its_cases, is_alone=len(skills) == 1)
            alike = sorted((case for case in its_cases if case.should_trigger == label), key=case_key)
            held_out = round(_HELD_OUT_SHARE * len(alike))
            for place, case in enumerate(alike):
                part = (
                    split.choosing
                    if place < held_out // 2
                    else split.confirming
                    if place < held_out
                    else split.training
                )
                parts.setdefault(case.situation, part).append(case)  # a prompt of both skills goes to one part
    return split


def case_key(case: TriggerCase) -> str:
    return digest(case.situation)


def _own_cases(skill: Skill, cases: Sequence[TriggerCase]) -> list[TriggerCase]:
    """A `none` case becomes the skill's own negative: that a sibling fires on it is not this description's fault."""
    own = (case for case in cases if case.skill is skill or skill in case.scope)
    return list({case.situation: replace(case, skill=skill, scope=frozenset()) for case in own}.values())


def _siblings_cases(skills: Sequence[Skill], cases: Sequence[TriggerCase], taken: Collection[str]) -> list[TriggerCase]:
    names, terms = {skill.listed_name for skill in skills}, terms_in(" ".join(skill.listing_text for skill in skills))
    used = terms.union(*(terms_in(case.prompt) for case in cases if case.should_trigger and case.skill in skills))

    def risk(case: TriggerCase) -> tuple[bool, int, str]:
        words = terms_in(case.prompt)
        return case.situation not in taken, -2 * len(words & terms) - len(words & used), case_key(case)

    others = (case for case in cases if case.should_trigger and case.skill not in skills)
    return sorted({case.situation: case for case in others if names.isdisjoint(case.alternatives)}.values(), key=risk)


def _require_enough(skill: Skill, cases: Sequence[TriggerCase], *, is_alone: bool) -> None:
    positives = sum(case.should_trigger for case in cases)
    if positives < FEWEST_WINS or (is_alone and len(cases) - positives < FEWEST_WINS):
        raise BadInput(
            f"{skill.name} has {positives} positive and {len(cases) - positives} negative cases, and tuning needs five "
            f"of each. {command('cases draft', skill.folder)} writes more"
        )
