"""`improve --trim`: cutting what Claude does anyway, and moving what is rarely needed."""

from collections.abc import Sequence
from functools import partial

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.judge import Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.summary import instruction_rows, why_too_little
from skillgauge.grading.tasks import WITH, WITHOUT
from skillgauge.improve.body.cuts import Part, cuttable, movable, trimming_edits
from skillgauge.improve.body.finder import Finder, measured
from skillgauge.improve.body.measure import CANDIDATE, ORIGINAL, Graded, TaskExperiment, VersionRunner
from skillgauge.improve.body.objections import objection_to
from skillgauge.improve.body.original import edited
from skillgauge.improve.search import Candidate, Stop, or_stop
from skillgauge.records.common import Estimate
from skillgauge.records.explain import InstructionRow
from skillgauge.records.improve import CandidateRow, CutRow, SearchResult
from skillgauge.records.replies import TrimmerReply
from skillgauge.stats.rates import reaches
from skillgauge.stats.uplift import uplift
from skillgauge.text.phrases import clipped

_MOST_LOSS = 0.1
_STILL_FOLLOWED, _FEWEST_OCCASIONS = 0.9, 5
_RARE_SHARE = 0.2


class Trimming(Finder):
    """Code says what may go and makes the edits. The trimmer only chooses among that."""

    quantile = 0.9
    _proposal: Candidate | None = None

    def planned(self, runner: VersionRunner) -> list[TaskExperiment]:
        arms = {WITH: self.original.skill, WITHOUT: None}
        return [runner.experiment(self.pool.planned_seen(), arms, also_judged=None)]

    def writing_estimate(self) -> Estimate:
        return estimate_of(
            "writing calls", [self.judge.cost_usd(TrimmerReply, 2 * len(self.original.skill.text.encode()))]
        )

    def find(self, instructions: Sequence[Instruction]) -> Candidate | None:
        by_model, texts = self._states(instructions), self.original.texts
        rows = {each: [its_rows[place] for its_rows in by_model] for place, each in enumerate(instructions)}
        redundant = [each for each in instructions if all(row["state"] == "redundant" for row in rows[each])]
        rare = [each for each in instructions if all(map(self._is_rare, rows[each]))]
        files = self.original.skill.files
        cuts = cuttable(instructions, redundant, texts)
        parts = list(movable(texts[SKILL_FILE], instructions, rare, files))
        if not (cuts or parts):
            self.ending = "no instruction is redundant and safe to cut, and no long section is rarely needed"
            return None
        self.require_room()
        reply = self._choice(cuts, parts)
        reasons = {cuts[row["number"] - 1]: row["reason"].strip() for row in reply["cuts"]}
        self.cut = cuttable(instructions, reasons, texts)
        moves = {
            row["number"]: (parts[row["number"] - 1], row["when"], row["reason"].strip()) for row in reply["moves"]
        }
        edits = trimming_edits(texts, {each: reasons[each] for each in self.cut}, list(moves.values()), files)
        if not edits:
            self.ending = "all that could go also holds a fact, guards against harm or is often needed"
            return None
        self._proposal = Candidate(texts=edited(texts, edits), parent=Candidate(texts=texts), edits=edits)
        self._proposal.rejected = objection = objection_to(self.original, self._proposal.texts)
        self.ending = f"the shorter version was refused, since {objection}" if objection else "one version was proposed"
        return None if objection else self._proposal

    def _states(self, instructions: Sequence[Instruction]) -> list[list[InstructionRow]]:
        """Return what `explain` makes of the seen cases, on each model."""
        by_model = []
        for cases in measured(*(self.planned(runner)[0] for runner in self.runners)):
            runs = [row.grade.judged for rows in cases.values() for row in rows if row.grade.judged]
            by_model.append(rows := instruction_rows(instructions, runs, None))
            if why := why_too_little(runs, rows):
                raise Stop(why)
        return by_model

    def _is_rare(self, row: InstructionRow) -> bool:
        """An instruction that is untested for another reason than the lack of an occasion may be needed often."""
        occasions = sum(evidence["arm"] == "with_skill" for evidence in row["evidence"])
        return row["untested_because"] in (None, "no occasion") and occasions <= _RARE_SHARE * len(self.pool.seen)

    def _choice(self, cuts: Sequence[Instruction], parts: Sequence[Part]) -> TrimmerReply:
        sentences = (" ".join(part.text for part in each.sentences) for each in cuts)
        lists = {
            "may be cut": [clipped(text, 1000) for text in sentences],
            "may be moved": [part.title for part in parts],
        }
        numbered = (
            (name, "\n".join(f"{number}. {item}" for number, item in enumerate(items, start=1)) or "nothing")
            for name, items in lists.items()
        )
        question = Question(
            reply=TrimmerReply,
            text=enclosed([(SKILL_FILE, self.original.skill.text), *numbered]),
            check=partial(_fault_in, cuts=len(cuts), moves=len(parts)),
        )
        return or_stop(self.judge.ask_now("Trimming", question)).data

    def result_of(self, gains: Sequence[float], cuts: Sequence[CutRow]) -> SearchResult:
        change = uplift(gains, self.quantile)
        assert change["mean"] is not None and change["low"] is not None
        if round(change["mean"], 9) <= -_MOST_LOSS or any(cut["applied"] and not cut["holds"] for cut in cuts):
            return "no-better"
        return "proven" if change["low"] > -_MOST_LOSS and all(cut["holds"] for cut in cuts) else "unproven"

    def candidate_rows(self) -> list[CandidateRow]:
        if not self._proposal:
            return []
        edits, rejected = list(self._proposal.edits), self._proposal.rejected
        return [
            CandidateRow(
                parent=0, edits=edits, rejected=rejected, training=None, choosing=None, is_finalist=not rejected
            )
        ]


def _fault_in(reply: TrimmerReply, cuts: int, moves: int) -> str | None:
    chosen = [(row, cuts) for row in reply["cuts"]] + [(row, moves) for row in reply["moves"]]
    if not all(1 <= row["number"] <= most and row["reason"].strip() for row, most in chosen):
        return "each cut and each move needs a number from its own list, and a reason"
    is_sound = all(row["when"].count("FILE") == 1 and len(row["when"]) <= 250 for row in reply["moves"])
    return None if is_sound else "each `when` must be one short sentence that has the word FILE once"


def cut_row(instruction: Instruction, rows: Graded) -> CutRow:
    """A cut holds if the instruction is followed in nine sealed runs of ten, or as often as with the original."""

    def counts(arm: str) -> tuple[int, int]:
        runs = [row.grade.judged for row in rows if row.arm == arm and row.grade.judged]
        adherence = instruction_rows([instruction], runs, None)[0]["with_skill"]
        return adherence["followed"], adherence["applied"]

    (followed, applied), (followed_before, applied_before) = counts(CANDIDATE), counts(ORIGINAL)
    least = min(_STILL_FOLLOWED, followed_before / applied_before) if applied_before else _STILL_FOLLOWED
    holds = applied >= _FEWEST_OCCASIONS and reaches(followed, applied, least)
    return {"text": instruction.rule, "applied": applied, "followed": followed, "holds": holds}
