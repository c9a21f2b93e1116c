"""Which skills `lint --fix` alone would lift over the gate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgauge.catalog.edit import editable_text
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import rewritten, swapped
from skillgauge.lint.inspection import inspect_target
from skillgauge.lint.rules.registry import RULES
from skillgauge.score.scorecard import Scorecard


def lifted_by_fix(target: Target, below: Sequence[Scorecard], gate: float) -> Iterator[Skill]:
    """Repair copies of the skills that are `below` the gate, score them again, and yield those that then meet it."""
    fixable = {name for name, rule in RULES.items() if rule.fixable}
    cards = [card for card in below if any(finding.rule in fixable for finding in card.findings)]
    if not cards:
        return
    from skillgauge.lint.fix import plan_fixes

    variants = {}
    for skill in (card.skill for card in cards):
        # The same PATH as the advice gives, since a file that lies outside it is not repaired.
        edits = plan_fixes(replace(target, root=skill.folder, skills=(skill,)))
        texts = {edit.file.relative_to(skill.folder).as_posix(): editable_text(edit.after) for edit in edits}
        variants[skill] = rewritten(skill, texts.pop(skill.file_name, skill.text), texts)
    forms = inspect_target(swapped(replace(target, skills=tuple(variants)), variants), validate=False).forms
    for card in cards:
        repaired = replace(card, skill=variants[card.skill], form=forms[variants[card.skill]])
        # An edit makes evidence stale until the next run, so the gate must be met both with it and without.
        if all(each.row([], gate)["meets_gate"] for each in (repaired, replace(repaired, trigger=None, review=None))):
            yield card.skill
