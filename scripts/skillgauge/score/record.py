"""The records of `lint` and `score`: findings and scores, held against the gate and a baseline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from skillgauge.catalog.automatic import automatic_in_group, automatic_in_skill
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.hosts import host_named
from skillgauge.lint.findings import Finding, Inspection, Overlap
from skillgauge.lint.levels import LevelOf, apply_levels, configured_levels, one_for_each_cause
from skillgauge.records.common import labelled
from skillgauge.records.omitted import Omitted, omitted
from skillgauge.records.score import (
    AutomaticRow,
    FindingCounts,
    FindingRow,
    LintRecord,
    OverlapRow,
    ScoreRow,
    Scores,
    Taken,
)
from skillgauge.records.trigger import Reach, TriggerEvidence, measured
from skillgauge.score.baseline import Baseline
from skillgauge.score.crowding import dropped_descriptions
from skillgauge.score.fixable import lifted_by_fix
from skillgauge.score.saved_reviews import saved_reviews
from skillgauge.score.scorecard import Scorecard
from skillgauge.settings.errors import BadInput
from skillgauge.settings.severity import SEVERITIES, Severity
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, has_evidence
from skillgauge.store.runs import ModelUse, models_used, uses_by_skill
from skillgauge.text.phrases import clipped
from skillgauge.trigger.evidence import saved_triggers
from skillgauge.trigger.models import ModelChoice
from skillgauge.trigger.shared import shared_with


@dataclass(frozen=True, kw_only=True)
class Gate:
    """What fails a command: a score under `score`, or a finding of `fail_on` or worse. The baseline excuses both.

    `threshold` is the share of trigger cases that lifts the K1 floor, where it is not the configured one. `model` is
    the one whose trigger results count, where it is not the configured one.
    """

    score: float = 0.0
    fail_on: Severity | None = None
    baseline: Baseline | None = None
    threshold: float | None = None
    model: str | None = None


def lint_record(target: Target, inspection: Inspection, gate: Gate) -> LintRecord:
    """Return the findings of a target, worst first within each file."""
    level_of = configured_levels(target.config)
    by_skill = {skill: _rows((*form.findings, *form.elsewhere), level_of) for skill, form in inspection.forms.items()}
    shared = _rows(inspection.shared, level_of)
    _hold_against(gate, [*(row for rows in by_skill.values() for row in rows), *shared])
    owned = [*((skill.name, rows) for skill, rows in by_skill.items()), (None, shared)]
    findings: list[FindingRow] = _once_each({**row, "skill": name} for name, rows in owned for row in rows)
    return {
        "schema_version": 1,
        "command": "lint",
        "target": str(target.root),
        "verdict": "fail" if any(row["fails"] for row in findings) else "pass",
        "summary": _counts(len(target.skills), findings),
        "skills": [
            {"name": skill.name, "path": str(skill.folder), "findings": rows} for skill, rows in by_skill.items()
        ],
        "findings": findings,
        "left_out": [str(file) for file in target.left_out],
        "omitted": _omitted(target, inspection, gate, findings, ()),
        "dropped": list(dropped_descriptions(target, inspection, {})),
        "fixable": 0,
        "fixed": [],
    }


def scores_of(
    target: Target,
    inspection: Inspection,
    store: Store,
    gate: Gate,
    now: ModelUse | None = None,
    reach: Mapping[Skill, Reach | None] | None = None,
    *,
    with_tasks: bool = True,
) -> Scores:
    """Score a target from its form and saved evidence. `now` and `reach` come from a run in progress."""
    uses = [*([now] if now else []), *models_used(store)]
    has_choice = len({use.model for use in uses}) > 1 or shared_with(target).files
    own = now.model if now else _own_model() if has_choice else None
    models = ModelChoice(named=gate.model or target.config.model, own=own, uses=uses)
    setups = {skill: models.today([now, *past] if now else past) for skill, past in _related_uses(store, target)}
    triggers = saved_triggers(store, target, models, gate.threshold)
    reviews = saved_reviews(store, target, {skill: model for skill, (model, _) in setups.items()})
    level_of = configured_levels(target.config)
    threshold = target.config.threshold / 100 if gate.threshold is None else gate.threshold
    skills: list[ScoreRow] = []
    cards_below = []
    for skill, form in inspection.forms.items():
        trigger = triggers.get(skill) if skill.model_invocable else None
        card = Scorecard(
            skill=skill,
            form=form,
            trigger=trigger,
            review=reviews.get(skill),
            setup=setups[skill],
            threshold=threshold,
            mid_session=target.config.mid_session,
        )
        skills.append(
            labelled(card.row(_rows((*card.findings, *form.elsewhere), level_of), gate.score), target.labels[skill])
        )
        cards_below += [] if skills[-1]["meets_gate"] else [card]
    lifted = {str(skill.folder) for skill in lifted_by_fix(target, cards_below, gate.score)}
    for row in (row for row in skills if row["path"] in lifted):
        row["lifted_by_fix"] = True
    if with_tasks and has_evidence(store, "tasks"):
        from skillgauge.score.tasks import add_tasks

        add_tasks(zip(inspection.forms, skills, strict=True), store, models)
    shared = _rows(inspection.shared, level_of)
    if gate.baseline and gate.baseline.update:
        gate.baseline.accept(skills, shared, [target.root, *(group.root for group in target.groups)])
    findings = [*(finding for row in skills for finding in row["findings"]), *shared]
    _hold_against(gate, findings)
    for row in skills:
        row["excused"] = not row["meets_gate"] and gate.baseline is not None and gate.baseline.excuses(row)
    below = [row for row in skills if not row["meets_gate"]]
    failed = any(not row["excused"] for row in below) or any(row["fails"] for row in findings)
    return {
        "verdict": "fail" if failed else "pass",
        "gate": gate.score,
        "summary": {
            "below_gate": len(below),
            "excused": sum(row["excused"] for row in below),
            "provisional": sum(row["provisional"] for row in skills),
            **_counts(len(skills), _once_each(findings)),
        },
        "skills": skills,
        "overlaps": [_overlap_row(overlap, triggers) for overlap in inspection.overlaps],
        "findings": shared,
        "left_out": [str(file) for file in target.left_out],
        "omitted": _omitted(target, inspection, gate, findings, skills),
        "dropped": list(dropped_descriptions(target, inspection, _seen_dropped(triggers, reach or {}))),
        "evidence_warnings": shared_with(target).warnings,
        "automatic": _automatic(target),
    }


def _automatic(target: Target) -> list[AutomaticRow]:
    chosen = {target.group_of[skill] for skill in target.skills}
    found = [
        item for group in target.groups if group in chosen or not group.skills for item in automatic_in_group(group)
    ]
    found += (item for skill in target.skills for item in automatic_in_skill(skill))
    return [
        AutomaticRow(kind=kind, name=name, text=clipped(text, 500), file=str(file), line=line)
        for kind, name, text, file, line in dict.fromkeys(item[:5] for item in found)
    ]


def _related_uses(store: Store, target: Target) -> Iterator[tuple[Skill, list[ModelUse]]]:
    """Yield each skill with the runs, latest first, whose target held it and that measured it or a sibling.

    Any other run may have had its own model or Claude Code, and so cannot age this skill's evidence.
    """
    saved = uses_by_skill(store)
    groups = {skill.identity: group for skill, group in target.group_of.items()} if saved else {}
    runs: dict[Group | None, dict[tuple[str, ModelUse], None]] = defaultdict(dict)
    for path, root, use in saved:
        runs[groups.get(path)][root, use] = None
    for skill in target.skills:
        around = {str(folder) for folder in (skill.folder, *skill.folder.parents)} if saved else ()
        yield skill, [use for root, use in runs[target.group_of[skill]] if root in around]


def _seen_dropped(
    triggers: Mapping[Skill, Evidence[TriggerEvidence]], reach: Mapping[Skill, Reach | None]
) -> dict[Skill, bool]:
    """Tell, for each skill that a run saw in the list, whether its description was dropped.

    What an earlier run saw still counts while neither the skill nor its siblings have changed.
    """
    current = {skill: saved for skill, saved in triggers.items() if saved.is_fresh and not saved.siblings_changed}
    earlier = ((skill, saved.data["listing"]) for skill, saved in current.items())
    return {skill: listing == "dropped" for skill, listing in (*earlier, *reach.items()) if listing}


def _once_each(findings: Iterable[FindingRow]) -> list[FindingRow]:
    """Drop repeated findings. Every skill of a refused plugin, or of a folder that is not scanned, has the same one."""
    once: dict[tuple[object, ...], FindingRow] = {}
    for row in findings:
        once.setdefault((row["rule"], row["file"], row["line"], row["message"], row["known"]), row)
    return list(once.values())


def _omitted(
    target: Target, inspection: Inspection, gate: Gate, reported: Sequence[FindingRow], skills: Sequence[ScoreRow]
) -> list[Omitted]:
    """Count what the ignores, the flags, the rules that are off and the baseline keep from the verdict."""
    level_of, baseline = configured_levels(target.config), gate.baseline and gate.baseline.file.absolute()
    found = inspection.every_finding
    return [
        *target.omitted,
        *omitted("finding", target.config.file, (row.file for row in found if level_of(row.rule, row.file) == "off")),
        *omitted("known finding", baseline, (row["file"] for row in reported if row["known"])),
        *omitted("failing skill", baseline, (row["path"] for row in skills if row["excused"])),
    ]


def _own_model() -> str | None:
    """Return the model in the user's settings. If they cannot be read, the commands that start Claude Code say so."""
    with suppress(BadInput):
        return host_named().own_model()
    return None


def finding_row(finding: Finding) -> FindingRow:
    row: FindingRow = {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "fix": finding.fix,
        "file": str(finding.file),
        "line": finding.line,
        "criterion": finding.criterion,
        "known": False,
        "fails": False,
    }
    return {**row, "hosts": list(finding.hosts)} if finding.hosts else row


def _rows(findings: Iterable[Finding], level_of: LevelOf) -> list[FindingRow]:
    rows = map(finding_row, one_for_each_cause(apply_levels(findings, level_of)))
    return sorted(rows, key=lambda row: (row["file"], SEVERITIES.index(row["severity"]), row["line"] or 0))


def _hold_against(gate: Gate, findings: Sequence[FindingRow]) -> None:
    """Set `known` and `fails` on each finding."""
    if gate.baseline:
        gate.baseline.mark_known(findings)
    failing = SEVERITIES[: SEVERITIES.index(gate.fail_on) + 1] if gate.fail_on else ()
    for row in findings:
        row["fails"] = row["severity"] in failing and not row["known"]


def _counts(skills: int, findings: Sequence[FindingRow]) -> FindingCounts:
    new = [row["severity"] for row in findings if not row["known"]]
    errors, warnings, notes = map(new.count, SEVERITIES)
    return FindingCounts(skills=skills, errors=errors, warnings=warnings, notes=notes, known=len(findings) - len(new))


def _overlap_row(overlap: Overlap, triggers: Mapping[Skill, Evidence[TriggerEvidence]]) -> OverlapRow:
    def taken(by: Skill, owner: Skill) -> Taken | None:
        saved = triggers.get(owner)
        if saved is None or not saved.is_fresh:
            return None
        return {"taken": saved.data["lost_to"].get(by.identity, 0), "of": measured(saved.data["positives"])}

    a, b = overlap.a, overlap.b
    return {
        "a": str(a.folder),
        "b": str(b.folder),
        "a_name": a.name,
        "b_name": b.name,
        "similarity": overlap.similarity,
        "level": overlap.level,
        "claim": overlap.claim,
        "a_took_from_b": taken(a, b),
        "b_took_from_a": taken(b, a),
    }
