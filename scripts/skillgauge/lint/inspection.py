"""Running the rules on a target."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from skillgauge.catalog.other_hosts import hosts_in_play
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.findings import Finding, FormResult, Inspection, Overlap
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.overlap import find_overlaps
from skillgauge.lint.parallel import map_on_cores
from skillgauge.lint.rules.description import OVERLAP_RULES
from skillgauge.lint.rules.loading import UNPARSED_RULES, is_parsed
from skillgauge.lint.rules.raised import RULE_CRASHED
from skillgauge.lint.rules.registry import GROUP_CHECKS, RULES, SKILL_CHECKS, Problem
from skillgauge.settings.crashes import described, survived
from skillgauge.settings.severity import SEVERITIES

if TYPE_CHECKING:
    from skillgauge.hosts.cache import AnswerCache

STATIC_CRITERIA = ("K10", "K3", "K2", "K5", "K6", "RC", "N1", "N2", "N3", "N4", "N5")

_RULE_ORDER = {name: place for place, name in enumerate(RULES)}
_Checked = TypeVar("_Checked", LintedSkill, Group)


class _ScoredFinding(NamedTuple):
    """A finding, what it leaves of its criterion, and the check that gave it."""

    finding: Finding
    value: float
    check: str


def inspect_target(
    target: Target, *, validate: bool, portable: bool = False, shared: bool = True, answers: "AnswerCache | None" = None
) -> Inspection:
    """Check the form of a target's skills, and the files that they share with their siblings.

    `validate` adds what `claude plugin validate` finds, and `portable` what claude.ai and the specification
    refuse. Neither changes a value or adds an error to a skill, and nor do the other hosts that are in play.
    Without `shared`, only what can change a score is checked.
    """
    chosen = set(target.skills)
    groups = [group for group in target.groups if not group.skills or not chosen.isdisjoint(group.skills)]
    checks = {name: check for name, check in SKILL_CHECKS.items() if portable or not RULES[name].portable}
    late_checks = {name: checks.pop(name) for name in OVERLAP_RULES}
    siblings = _siblings_by_name(groups)

    def scored_findings(skill: Skill) -> list[_ScoredFinding]:
        chosen_checks = checks if is_parsed(skill) else {name: checks[name] for name in UNPARSED_RULES}
        # Each LintedSkill, with its files and their parse, is dropped before the next is made.
        linted = LintedSkill(
            skill=skill, siblings=siblings[skill], group=target.group_of[skill], hosts=target.config.hosts
        )
        return _run(chosen_checks, linted, skill.folder, skill.file)

    with map_on_cores(scored_findings, target.skills) as results:
        overlaps = [pair for group in groups for pair in find_overlaps(group.skills) if {pair.a, pair.b} & chosen]
        of_groups = [found for group in groups if shared for found in _run(GROUP_CHECKS, group, group.root, group.root)]
        late = {
            skill: _run(late_checks, LintedSkill(skill=skill, overlaps=pairs), skill.folder, skill.file)
            for skill, pairs in _by_skill(overlaps).items()
        }
        scored = zip(target.skills, results(), strict=True)
    own = Inspection(
        forms={skill: _form(skill, [*early, *late.get(skill, ())]) for skill, early in scored},
        overlaps=tuple(overlaps),
        shared=tuple(dict.fromkeys(found.finding for found in of_groups)),
    )
    for finding in own.every_finding:
        if finding.rule == RULE_CRASHED.id:  # noted here, since it may have been found in another process
            survived(finding.message)
    if shared and (in_play := hosts_in_play(target, groups)):
        from skillgauge.lint.elsewhere.check import check_other_hosts

        by_skill, of_folders = check_other_hosts(target, in_play)
        forms = {skill: replace(form, elsewhere=tuple(by_skill.get(skill, ()))) for skill, form in own.forms.items()}
        own = replace(own, forms=forms, shared=(*own.shared, *of_folders))
    if not validate:
        return own
    from skillgauge.lint.validator import run_validator, with_validator_findings

    return with_validator_findings(run_validator(target, groups, answers), own, target)


def _siblings_by_name(groups: Iterable[Group]) -> dict[Skill, dict[str, list[Skill]]]:
    """Return for each skill the skills of its group by name. The members of a group share one mapping."""
    siblings_of: dict[Skill, dict[str, list[Skill]]] = {}
    for group in groups:
        by_name: dict[str, list[Skill]] = {}
        for skill in group.skills:
            by_name.setdefault(skill.name, []).append(skill)
            siblings_of[skill] = by_name
    return siblings_of


def _by_skill(overlaps: Iterable[Overlap]) -> dict[Skill, list[Overlap]]:
    overlaps_of: dict[Skill, list[Overlap]] = defaultdict(list)
    for overlap in overlaps:
        overlaps_of[overlap.a].append(overlap)
        overlaps_of[overlap.b].append(overlap)
    return overlaps_of


def _form(skill: Skill, scored: list[_ScoredFinding]) -> FormResult:
    """Sort a skill's findings, worst first, and give each criterion the lowest value that a finding leaves of it."""
    placeholder = "placeholder-description"
    if any(found.check == placeholder for found in scored):  # every other fault in K2 follows from that one
        scored = [found for found in scored if found.finding.criterion != "K2" or found.check == placeholder]
    values = dict.fromkeys(STATIC_CRITERIA, 1.0)
    if not skill.model_invocable:
        del values["K10"]
    for finding, value, _ in scored:
        if finding.criterion in values:
            values[finding.criterion] = min(values[finding.criterion], value)
    return FormResult(findings=tuple(found.finding for found in sorted(scored, key=_worst_first)), values=values)


def _worst_first(scored: _ScoredFinding) -> tuple[int, int, int]:
    return SEVERITIES.index(scored.finding.severity), scored.finding.line or 0, _RULE_ORDER[scored.check]


def _run(
    checks: Mapping[str, Callable[[_Checked], Iterable[Problem]]], checked: _Checked, folder: Path, main: Path
) -> list[_ScoredFinding]:
    """Run checks on a skill or a group. A problem's file is relative to `folder`, and `main` if it names none."""
    scored = []
    for name, check in checks.items():
        try:
            for problem in check(checked):
                file = folder / problem.file if problem.file and problem.file != main.name else main
                finding = RULES[name].finding(message=problem.message, fix=problem.fix, file=file, line=problem.line)
                finding = replace(finding, severity=problem.severity) if problem.severity else finding
                scored.append(_ScoredFinding(finding, problem.value, name))
        except Exception as error:  # one rule's bug must neither stop the others nor pass for a clean result
            message = f"the rule {name} failed: {described(error)}"
            finding = RULE_CRASHED.finding(message=message, fix="Report this as a bug in skillgauge", file=main)
            scored.append(_ScoredFinding(finding, 0.0, name))
    return scored
