"""Searching for edits that make a skill pass more of its checks."""

from collections.abc import Sequence
from statistics import fmean

from skillgauge.cases.case import TaskCase
from skillgauge.experiment.costs import estimate_of
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.summary import instruction_rows
from skillgauge.improve.body.editor import MOST_TEXT_BYTES, editor_question, has_failed, located
from skillgauge.improve.body.finder import Finder, measured
from skillgauge.improve.body.measure import (
    CANDIDATE,
    ORIGINAL,
    Graded,
    GradedRun,
    TaskExperiment,
    VersionRunner,
    compared,
    gain_in,
    why_excused,
    why_lost,
)
from skillgauge.improve.body.objections import drops_an_instruction, objection_to, quotes_a_case
from skillgauge.improve.body.original import edited
from skillgauge.improve.body.pool import CasePool
from skillgauge.improve.proof import SpentCases, result_of
from skillgauge.improve.search import NO_ROOM, Candidate, NoProposal, Search, Stop, proposed
from skillgauge.records.common import Estimate
from skillgauge.records.explain import InstructionRow
from skillgauge.records.improve import ALL_PASS, CandidateRow, CasePart, ComparedCase, CutRow, SearchResult
from skillgauge.records.replies import EditorReply
from skillgauge.text.phrases import clipped

_TRAINING_SHARE = 0.6
_FURTHER_CASES = 3
_USUAL_FAILURE_BYTES = 20_000
# The sealed test is of no use unless it is finished, so a further round must leave it more than its estimate.
_MARGIN = 1.15


class Editing(Finder):
    """Also the `Subject` of the search."""

    def __init__(self, runners: Sequence[VersionRunner], pool: CasePool, spent: SpentCases) -> None:
        super().__init__(runners, pool, spent)
        (self._runner,), self._search = runners, Search(self, self.original.texts)
        self.training, self.choosing = list[TaskCase](), list[TaskCase]()
        self._baseline: dict[TaskCase, Graded] = {}
        self._runs = {self._search.best: self._baseline}
        self._instructions, self._findings = list[Instruction](), list[InstructionRow]()

    def planned(self, runner: VersionRunner) -> list[TaskExperiment]:
        return [self._baseline_of(self.pool.planned_seen()), self._planned_round()]

    def writing_estimate(self) -> Estimate:
        size = min(sum(len(text.encode()) for text in self.original.texts.values()), MOST_TEXT_BYTES)
        return estimate_of("writing calls", [self.judge.cost_usd(EditorReply, size + _USUAL_FAILURE_BYTES)])

    def find(self, instructions: Sequence[Instruction]) -> Candidate | None:
        if not self._find_failures():
            return None
        self._divide()
        judged = [run.judged for case in self.training if (run := self._baseline[case][0].grade).judged]
        rows = instruction_rows(instructions, judged, None)
        self._findings = [row for row in rows if row["state"] in ("stale", "ignored")]
        stale = {row["id"] for row in rows if row["state"] == "stale"}
        self._instructions = [instruction for instruction in instructions if instruction.id not in stale]
        self.require_room(self._planned_round())
        self._search.run(self.original.asked.rounds)
        self.ending = self._search.ending
        return self._search.finalist

    def _find_failures(self) -> bool:
        """Run the original on the seen cases and, while it passes them all, on further ones."""
        cases = self.pool.seen
        while cases:
            self._baseline.update(*measured(self._baseline_of(cases)))
            if any(self._fails(case, self._baseline) for case in cases):
                return True
            if self.pool.unseen and not self.has_room():
                self.ending = NO_ROOM
                return False
            cases = self.pool.see_more(_FURTHER_CASES)
        rows = [rows[0] for rows in self._baseline.values()]
        excuses = [why for row in rows if (why := why_excused([row.grade.row]))]
        if why := why_lost(rows) or next(iter(excuses), None):
            raise Stop(f"no failure was caused by the skill's text, and not every case could be measured: {why}")
        if not any(row.grade.row["checked"] for row in rows):
            raise Stop("no check could be made in any run; give the task cases assertions")
        self.ending = ALL_PASS
        return False

    def _divide(self) -> None:
        """Train on the first of the seen cases, and on those that fail if none of the first does."""
        seen, count = self.pool.seen, min(round(_TRAINING_SHARE * len(self.pool.seen)), 6)
        failing = [case for case in seen if self._fails(case, self._baseline)]
        self.training = (
            seen[:count] if failing[0] in seen[:count] else [*seen[: max(0, count - len(failing))], *failing]
        )
        self.choosing = [case for case in seen if case not in self.training][:count]

    def gains(self, candidate: Candidate, cases: Sequence[TaskCase]) -> list[float]:
        experiment = self._runner.experiment(cases, {CANDIDATE: self.original.version(candidate.texts)})
        self._runs.setdefault(candidate, {}).update(*measured(experiment))
        return [gain_in(self._compared(candidate, case)) for case in cases]

    def has_failures(self, candidate: Candidate) -> bool:
        return any(self._fails(case, self._runs[candidate]) for case in self.training)

    def propose(self, parent: Candidate, earlier: Sequence[Candidate]) -> Candidate:
        runs = {case: run for case in self.training if (run := self._telling(case, self._runs[parent]))}
        notes, files = [note.text for note in self.original.notes], self._runner.instructions.reader.files
        question = editor_question(parent.texts, files, runs, self._findings, notes, earlier)
        reply = proposed(self.judge.ask_now(f"Round {len(earlier) + 1}", question), "editor")
        if not (edits := list(located(reply, parent.texts))):
            raise NoProposal(f'the editor proposed no edit: "{clipped(reply["diagnosis"], 400)}"')
        proposal = Candidate(texts=edited(parent.texts, edits), parent=parent, edits=edits)
        proposal.rejected = self._objection(proposal)
        return proposal

    def _objection(self, proposal: Candidate) -> str | None:
        """The reason quotes no case, since the editor reads it."""
        new, old = ("\n".join(texts.values()) for texts in (proposal.texts, self.original.texts))
        if quotes_a_case(new, old, self.pool.seen, self.pool.unseen):
            return "it quotes a case or its expected answer"
        is_measure = not all(case.has_checks for case in self.pool.seen)
        if is_measure and drops_an_instruction(proposal.edits, proposal.texts, self._instructions):
            return "it deletes one of the instructions by which it is measured"
        return objection_to(self.original, proposal.texts)

    def harm(self, candidate: Candidate) -> None:
        return None

    def has_room(self) -> bool:
        return _MARGIN * self.needed_usd(self._planned_round()) <= self.judge.run.budget.room_usd

    def result_of(self, gains: Sequence[float], cuts: Sequence[CutRow]) -> SearchResult:
        return result_of(gains)

    def split(self) -> dict[str, int]:
        return {"training": len(self.training or self._baseline), "choosing": len(self.choosing)}

    def seen_rows(self) -> list[ComparedCase]:
        finalist = self._search.finalist
        return [self._compared(finalist, case) for case in (*self.training, *self.choosing)] if finalist else []

    def candidate_rows(self) -> list[CandidateRow]:
        def mean_gain(candidate: Candidate, cases: Sequence[TaskCase]) -> float | None:
            is_run = cases and all(case in candidate.gains for case in cases)
            return fmean(candidate.gains[case] for case in cases) if is_run else None

        return [
            {
                "parent": self._search.candidates.index(candidate.parent),
                "edits": list(candidate.edits),
                "rejected": candidate.rejected,
                "training": mean_gain(candidate, self.training),
                "choosing": mean_gain(candidate, self.choosing),
                "is_finalist": candidate is self._search.finalist,
            }
            for candidate in self._search.candidates
            if candidate.parent
        ]

    def _baseline_of(self, cases: Sequence[TaskCase]) -> TaskExperiment:
        return self._runner.experiment(cases, {ORIGINAL: self.original.skill}, also_judged=None)

    def _planned_round(self) -> TaskExperiment:
        cases = [*self.training, *self.choosing] or self.pool.planned_seen()[:10]
        return self._runner.experiment(cases, {CANDIDATE: self.original.any_version})

    def _compared(self, candidate: Candidate, case: TaskCase) -> ComparedCase:
        part: CasePart = "training" if case in self.training else "choosing"
        rows = [*self._baseline[case], *self._runs[candidate][case]]
        return compared(case, rows, part, drafted=case in self.pool.drafted)

    def _telling(self, case: TaskCase, runs: dict[TaskCase, Graded]) -> GradedRun | None:
        """Return a version's run of a case, unless it or the original's says nothing about the text."""
        both = (self._baseline[case][0].grade, runs[case][0].grade)
        return None if any(run.row["reason"] or why_excused([run.row]) for run in both) else both[1]

    def _fails(self, case: TaskCase, runs: dict[TaskCase, Graded]) -> bool:
        run = self._telling(case, runs)
        return bool(run and has_failed(run))
