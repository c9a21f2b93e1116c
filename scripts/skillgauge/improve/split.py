"""Dividing a skill's cases for tuning, and telling when a description has copied one. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.phrases import command

_HELD_OUT_SHARE = 0.4
# A character of Chinese or Japanese counts as half a word.
_UNIT = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_COPIED_WORDS = 6
_SHORTEST_WHOLE_WORDS = 4


@dataclass(frozen=True, kw_only=True)
class Split:
    """A skill's cases, divided for tuning.

    The rewriter sees only `training`. The best candidate is picked on `choosing`, and then tested on `confirming`.
    `guard` holds the siblings' cases, which a new description must not take over.
    """

    training: list[TriggerCase]
    choosing: list[TriggerCase]
    confirming: list[TriggerCase]
    guard: list[TriggerCase]


def split_cases(skill: Skill, own: Sequence[TriggerCase], siblings: Sequence[TriggerCase]) -> Split:
    """Split each label 60:20:20 in the order of the prompts' hashes, so that file order plays no part.

    Where the skill has too few negatives, its siblings' positive cases serve as some.
    """
    siblings = [case for case in siblings if skill.listed_name not in case.alternatives]
    positives = {case.situation: case for case in own if case.should_trigger}
    # A `none` case becomes the skill's own negative: that a sibling fires on it is not this description's fault.
    negatives = {
        case.situation: replace(case, skill=skill, scope=frozenset()) for case in own if not case.should_trigger
    }
    if len(negatives) < FEWEST_WINS:
        borrowed = (
            replace(case, skill=skill, should_trigger=False, alternatives=())
            for case in siblings
            if case.situation not in positives
        )
        negatives = {case.situation: case for case in borrowed} | negatives
    if min(len(positives), len(negatives)) < FEWEST_WINS:
        raise BadInput(
            f"{skill.name} has {len(positives)} positive and {len(negatives)} negative cases, and tuning needs five "
            f"of each. {command('cases draft', skill.folder)} writes more"
        )
    split = Split(
        training=[],
        choosing=[],
        confirming=[],
        guard=[case for case in siblings if case.situation not in positives | negatives],
    )
    for cases in (positives, negatives):
        ordered = [cases[situation] for situation in sorted(cases, key=digest)]
        held_out = round(_HELD_OUT_SHARE * len(ordered))
        split.choosing.extend(ordered[: held_out // 2])
        split.confirming.extend(ordered[held_out // 2 : held_out])
        split.training.extend(ordered[held_out:])
    return split


def copies_wording(candidate: str, original: str, prompts: Iterable[str]) -> bool:
    """Tell whether a candidate has six words in a row from a prompt, or a whole prompt, that the original lacks."""
    new, old = (f" {' '.join(_UNIT.findall(text.casefold()))} " for text in (candidate, original))
    for prompt in prompts:
        units = _UNIT.findall(prompt.casefold())
        per_word = 2 if 2 * sum(len(unit) == 1 and not unit.isascii() for unit in units) > len(units) else 1
        size = min(len(units), _COPIED_WORDS * per_word)
        runs = (f" {' '.join(units[start : start + size])} " for start in range(len(units) - size + 1))
        if size >= _SHORTEST_WHOLE_WORDS * per_word and any(run in new and run not in old for run in runs):
            return True
    return False
