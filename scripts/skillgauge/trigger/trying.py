"""Trying one prompt, or another description. Neither says anything of the skill as it is, so neither is evidence."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.cases.keep import keep
from skillgauge.cases.load import load_suite
from skillgauge.cases.locations import SkillsByName
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import redescribed, swapped
from skillgauge.records.omitted import omitted
from skillgauge.records.trigger import Tried
from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.text.escapes import escaped
from skillgauge.text.phrases import listed, shown
from skillgauge.trigger.options import Trying


def set_up(target: Target, trying: Trying, case_files: Sequence[Path]) -> tuple[Target, Suite, Tried]:
    """Return the target and the cases to run, and what the record says of them. With `save`, this keeps the prompt."""
    tried, case = Tried(), _prompt_case(target, trying.prompt, trying.expect) if trying.prompt else None
    skill = _to_redescribe(target, case) if trying.description else None
    if case:
        tried["prompt"] = case.prompt
        if trying.save:
            case = keep(_holding(target, case.skill), case)
            tried["saved_in"] = str(case.file)
            print(escaped(f"The prompt is kept as a case at {shown(case.file)}:{case.line}."), file=sys.stderr)
    suite = _only(target, case) if case else None
    if skill:
        variant = redescribed(skill, description=trying.description)
        target = swapped(target, {skill: variant})
        tried.update({"description": trying.description, "path": str(skill.folder)})
        if suite and case:
            scope = frozenset(variant if member is skill else member for member in case.scope)
            moved = replace(case, skill=variant if case.skill is skill else case.skill, scope=scope)
            suite = replace(suite, triggers=(moved,))
    return target, suite or load_suite(target, case_files), tried


def _prompt_case(target: Target, prompt: str, expect: str) -> TriggerCase:
    skill = None if words.is_none(expect) else _expected(target, expect)
    scope = frozenset(() if skill else (*target.skills, *target.components))
    if not (first := skill or next(iter((*target.skills, *target.components)), None)):
        raise BadInput(f"{shown(target.root)}: no skill is chosen to try the prompt on")
    return TriggerCase(prompt=prompt, skill=skill, should_trigger=bool(skill), file=first.file, line=1, scope=scope)


def _expected(target: Target, name: str) -> Skill:
    """Return the skill, command or agent that a name means. It may be a sibling of the chosen skills."""
    names = SkillsByName(target.groups)
    fits = names.find(name) or names.find_component(name)
    fits = [skill for skill in fits if skill in target.skills] or fits
    if not fits:
        known = [*names.by_name, *(component.name for component in names.components), "none"]
        raise BadInput(f'--expect: no skill named "{name}"{did_you_mean(name, known)}')
    if fits[1:]:
        options = listed([target.labels[skill] for skill in fits])
        raise BadInput(f'--expect: "{name}" fits {options}; give the folder of one as PATH')
    return fits[0]


def _to_redescribe(target: Target, case: TriggerCase | None) -> Skill:
    if len(target.skills) == 1:
        return target.skills[0]
    if case and case.skill and not isinstance(case.skill, Component):
        return case.skill
    raise BadInput("--description is for one skill; choose it with --skill NAME")


def _holding(target: Target, skill: Skill | None) -> Target:
    return replace(target, skills=(*target.skills, skill)) if skill and skill not in target.skills else target


def _only(target: Target, case: TriggerCase) -> Suite:
    """Return a suite of one case, which counts the target's own as left out if they can be read."""
    others: list[TriggerCase] = []
    with suppress(BadInput):
        others = [own for own in load_suite(target).triggers if (own.skill, own.situation) != (case.skill, case.prompt)]
    return Suite(triggers=(case,), omitted=tuple(omitted("trigger case", "--prompt", (own.file for own in others))))
