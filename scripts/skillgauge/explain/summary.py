"""From the verdicts on a skill's runs to each instruction's state and evidence. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from skillgauge.catalog.file_use import tokens_in
from skillgauge.experiment.status import too_few
from skillgauge.explain.events import cut
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.runs import SkillRun
from skillgauge.explain.sentences import Sentence
from skillgauge.explain.verdicts import Verdict
from skillgauge.records.explain import (
    Adherence,
    ArmName,
    EventRow,
    EvidenceRow,
    InstructionRow,
    JudgedRunRow,
    LineRange,
    UntestedCause,
)
from skillgauge.stats.adherence import Occasion, state_of
from skillgauge.text.phrases import counted

NOT_LOADED = "the skill was not loaded"
_UNCITED_CHARS = 600
_TELLING_FIRST = ("stale", "not-followed", "followed", "overridden", "unknown")


@dataclass(frozen=True, kw_only=True)
class JudgedRun:
    """`verdicts` are by the instruction's id. `reason` says why there are none."""

    run: SkillRun
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    reason: str | None = None


def instruction_rows(
    instructions: Sequence[Instruction], runs: Sequence[JudgedRun], model: str | None
) -> list[InstructionRow]:
    sharers = Counter(sentence for instruction in instructions for sentence in instruction.sentences)
    return [_row(instruction, runs, sharers, model) for instruction in instructions]


def _row(
    instruction: Instruction, runs: Sequence[JudgedRun], sharers: Mapping[Sentence, int], model: str | None
) -> InstructionRow:
    """`sharers` counts the instructions that each sentence states. They split its tokens equally."""
    judged = [
        (place, judged.run, verdict)
        for place, judged in enumerate(runs)
        if (verdict := judged.verdicts.get(instruction.id))
    ]
    evidence = [_evidence(*row) for row in judged if row[2].outcome != "did-not-apply"]
    evidence.sort(key=lambda row: (row["arm"], not row["counted"], _TELLING_FIRST.index(row["outcome"])))

    def occasions(arm: ArmName) -> list[Occasion]:
        return [
            Occasion(run.case, verdict.claimed == "followed", bool(run.hindrances), verdict.outcome != "unknown")
            for _, run, verdict in judged
            if run.arm == arm and (verdict.outcome == "not-followed" or verdict.claimed == "followed")
        ]

    with_skill, places = _adherence(evidence, "with_skill"), _places(instruction.sentences)
    state = state_of(occasions("with_skill"), occasions("without_skill"), is_stale=bool(with_skill["stale"]))
    return {
        **places[0],
        "id": instruction.id,
        "text": instruction.rule,
        "kind": instruction.kind,
        "places": places,
        "tokens": round(sum(tokens_in(part.raw, model) / sharers[part] for part in instruction.sentences)),
        "state": state,
        "untested_because": _why_untested(instruction, runs) if state == "untested" else None,
        "with_skill": with_skill,
        "without_skill": _adherence(evidence, "without_skill"),
        "evidence": evidence,
    }


def _evidence(place: int, run: SkillRun, verdict: Verdict) -> EvidenceRow:
    """Nothing is held against an instruction in a run with the skill that our set-up hindered."""
    is_excused = run.arm == "with_skill" and bool(run.hindrances)
    return {
        "run": place,
        "case": run.name,
        "arm": run.arm,
        "outcome": verdict.outcome,
        "counted": verdict.outcome == "followed" or (verdict.outcome in ("not-followed", "stale") and not is_excused),
        "note": verdict.note,
        "proof": list(verdict.proof),
    }


def _adherence(evidence: Sequence[EvidenceRow], arm: ArmName) -> Adherence:
    outcomes = Counter(row["outcome"] for row in evidence if row["arm"] == arm and row["counted"])
    return {"applied": outcomes.total(), "followed": outcomes["followed"], "stale": outcomes["stale"]}


def _places(sentences: Sequence[Sentence]) -> list[LineRange]:
    """Return the lines of some sentences, joining those that touch or have only a blank line between them."""
    places: list[LineRange] = []
    for part in sentences:
        if places and places[-1]["file"] == part.file and 0 <= part.line - places[-1]["last_line"] <= 2:
            places[-1]["last_line"] = part.last_line
        else:
            places.append({"file": part.file, "line": part.line, "last_line": part.last_line})
    return places


def _why_untested(instruction: Instruction, runs: Sequence[JudgedRun]) -> UntestedCause:
    judged = [judged for judged in runs if judged.run.loaded and not judged.reason]
    outcomes = {verdict.outcome for row in judged if (verdict := row.verdicts.get(instruction.id))}
    causes: dict[UntestedCause, object] = {
        "no run": not judged,
        "other version": not outcomes,
        "hindered": outcomes & {"not-followed", "stale"} or all(row.run.hindrances for row in judged),
        "unknown": "unknown" in outcomes,
        "overridden": "overridden" in outcomes,
    }
    return next((cause for cause, holds in causes.items() if holds), "no occasion")


def why_too_little(runs: Sequence[JudgedRun], rows: Sequence[InstructionRow]) -> str | None:
    """Return why too little was measured, or None. Runs that did not load the skill are not counted as lost."""
    due = [judged for judged in runs if judged.run.loaded is not False]
    lost = Counter(judged.reason for judged in due if judged.reason)
    if lost and too_few(len(due) - lost.total(), len(due)):
        return f"{lost.total()} of {len(due)} runs were not judged: {lost.most_common(1)[0][0]}"
    loaded = [judged.run for judged in due if judged.run.loaded and not judged.reason]
    if not loaded:
        return "no run loaded the skill; --force-skill loads it in every run"
    if any(row["state"] != "untested" for row in rows):
        return None
    if all(run.hindrances for run in loaded):
        return f"the test set-up got in the way of every run with the skill: {loaded[0].hindrances[0]['what']}"
    if all(row["untested_because"] == "other version" for row in rows):
        return "the skill's text has changed since each of its uses"
    verdicts = (verdict for judged in due for verdict in judged.verdicts.values())
    if unproven := sum(verdict.outcome == "unknown" != verdict.claimed for verdict in verdicts):
        return f"the runs do not bear out {counted(unproven, 'verdict')} of the judge; try another --judge-model"
    return "no instruction could be judged in any run"


def run_row(judged: JudgedRun) -> JudgedRunRow:
    run = judged.run
    cited = {proof["event"] for verdict in judged.verdicts.values() for proof in verdict.proof}
    return {
        "case": run.name,
        "arm": run.arm,
        "loaded": run.loaded,
        "hindrances": list(run.hindrances),
        "reason": judged.reason,
        "transcript": run.transcript,
        "events": _event_rows(run, cited),
    }


def _event_rows(run: SkillRun, cited: Collection[int]) -> list[EventRow]:
    rows = []
    for number, event in enumerate(run.timeline.events, start=1):
        text, result = event.text, event.result
        if number not in cited:
            text, result = cut(text, _UNCITED_CHARS), result and cut(result, _UNCITED_CHARS)
        rows.append(EventRow(kind=event.kind, title=event.title, text=text, result=result))
    return rows
