"""Which skills `lint --fix` alone would lift over the gate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgauge.catalog.edit import editable_text
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import rewritten, swapped
from skillgauge.lint.findings import FormResult
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules.registry import RULES
from skillgauge.score.scorecard import Scorecard

_FIXABLE = frozenset(name for name, rule in RULES.items() if rule.fixable)
# These repairs can end another rule's finding too.
_REACH_FURTHER = ("misspelt-key", "description-cut-by-comment", "backslash-path")


def lifted_by_fix(target: Target, below: Sequence[Scorecard], gate: float) -> Iterator[Skill]:
    """Repair copies of the skills that are `below` the gate, score them again, and yield those that then meet it."""
    if not (cards := [card for card in below if _may_be_lifted(card, gate)]):
        return
    from skillgauge.lint.fix import plan_fixes

    variants = {}
    for card in cards:
        # The same PATH as the advice gives, since a file that lies outside it is not repaired.
        skill = card.skill
        alone = replace(target, root=skill.folder, skills=(skill,), groups=(target.group_of[skill],))
        edits = plan_fixes(alone, {finding.rule for finding in card.findings} & _FIXABLE)
        if texts := {edit.file.relative_to(skill.folder).as_posix(): editable_text(edit.after) for edit in edits}:
            variants[skill] = rewritten(skill, texts.pop(skill.file_name, skill.text), texts)
    swap = swapped(replace(target, skills=tuple(variants)), variants)
    forms = inspect_target(swap, validate=False, shared=False).forms
    for card in (card for card in cards if card.skill in variants):
        if _meets(replace(card, skill=variants[card.skill], form=forms[variants[card.skill]]), gate):
            yield card.skill


def _may_be_lifted(card: Scorecard, gate: float) -> bool:
    """Tell whether a skill would meet the gate if every repair worked."""
    mended = [finding for finding in card.findings if finding.rule in _FIXABLE]
    if any(finding.rule in _REACH_FURTHER for finding in mended):
        return True
    criteria = {finding.criterion for finding in mended}
    values = {name: 1.0 if name in criteria else value for name, value in card.form.values.items()}
    form = FormResult(findings=tuple(finding for finding in card.form.findings if finding not in mended), values=values)
    return bool(mended) and _meets(replace(card, form=form), gate)


def _meets(card: Scorecard, gate: float) -> bool:
    """An edit makes evidence stale until the next run, so the gate must be met both with it and without."""
    return min(card.score, replace(card, trigger=None, review=None).score) >= gate
