"""Running the rules on a target."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.lint.findings import Finding, Form, Inspection, Overlap
from skillgauge.lint.overlap import find_overlaps
from skillgauge.lint.parallel import map_on_cores
from skillgauge.lint.rules.loading import UNPARSED_RULES, is_parsed
from skillgauge.lint.rules.raised import RULE_CRASHED
from skillgauge.lint.rules.registry import GROUP_CHECKS, RULES, SKILL_CHECKS, Problem, SkillCheck
from skillgauge.lint.subject import Subject

STATIC_CRITERIA = ("K10", "K3", "K2", "K5", "K6", "RC", "N1", "N2", "N3", "N4", "N5")

_SEVERITY_ORDER = {"error": 0, "warning": 1, "note": 2}
_Checked = TypeVar("_Checked", Subject, Group)


def inspect_target(target: Target, *, validate: bool, portable: bool = False) -> Inspection:
    """Check the form of a target's skills, and the files that they share with their siblings.

    `validate` adds what `claude plugin validate` finds, and `portable` what other hosts of skills refuse. Neither
    changes a value or adds an error to a skill.
    """
    chosen = set(target.skills)
    groups = [group for group in target.groups if not chosen.isdisjoint(group.skills)]
    checks = {name: check for name, check in SKILL_CHECKS.items() if portable or not RULES[name].portable}
    overlaps = [one for group in groups for one in find_overlaps(group.skills) if one.a in chosen or one.b in chosen]
    subject_of = _subject_maker(groups, overlaps)
    forms = map_on_cores(lambda skill: _form(subject_of(skill), checks), target.skills)
    shared = (finding for group in groups for finding, _ in _run(GROUP_CHECKS, group, group.root, group.root))
    own = Inspection(
        forms=dict(zip(target.skills, forms, strict=True)),
        overlaps=tuple(overlaps),
        shared=tuple(dict.fromkeys(shared)),
    )
    if not validate:
        return own
    from skillgauge.lint.validator import fold_in, run_validator

    return fold_in(run_validator(target, groups), own, target)


def _subject_maker(groups: Iterable[Group], overlaps: Iterable[Overlap]) -> Callable[[Skill], Subject]:
    """Subjects are made one at a time, so that each skill's files and parse are dropped before the next is read."""
    siblings_of: dict[Skill, dict[str, list[Skill]]] = {}
    for group in groups:
        by_name: dict[str, list[Skill]] = {}
        for skill in group.skills:
            by_name.setdefault(skill.name, []).append(skill)
            siblings_of[skill] = by_name
    overlaps_of: dict[Skill, list[Overlap]] = defaultdict(list)
    for overlap in overlaps:
        overlaps_of[overlap.a].append(overlap)
        overlaps_of[overlap.b].append(overlap)
    return lambda skill: Subject(skill=skill, siblings=siblings_of[skill], overlaps=overlaps_of.get(skill, ()))


def _form(subject: Subject, checks: Mapping[str, SkillCheck]) -> Form:
    skill = subject.skill
    values = dict.fromkeys(STATIC_CRITERIA, 1.0)
    if not skill.model_invocable:
        del values["K10"]
    if not is_parsed(skill):
        checks = {name: checks[name] for name in UNPARSED_RULES}
    findings = []
    for finding, value in _run(checks, subject, skill.folder, skill.file):
        findings.append(finding)
        if finding.criterion in values:
            values[finding.criterion] = min(values[finding.criterion], value)
    findings.sort(key=lambda finding: (_SEVERITY_ORDER[finding.severity], finding.line or 0))
    return Form(findings=tuple(findings), values=values)


def _run(
    checks: Mapping[str, Callable[[_Checked], Iterable[Problem]]], checked: _Checked, folder: Path, main: Path
) -> Iterator[tuple[Finding, float]]:
    """Yield each finding with what it leaves of its criterion. `main` is the file of a problem that names none."""
    for name, check in checks.items():
        try:
            for problem in check(checked):
                file = folder / problem.file if problem.file else main
                finding = RULES[name].finding(message=problem.message, fix=problem.fix, file=file, line=problem.line)
                yield finding, problem.value
        except Exception as error:  # one rule's bug must neither stop the others nor pass for a clean result
            message = f"the rule {name} failed: {type(error).__name__}: {error}"
            yield RULE_CRASHED.finding(message=message, fix="Report this as a bug in skillgauge", file=main), 0.0
