"""Asking the judge about one run, and believing only what its quotes prove."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NotRequired, TypedDict

from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed, line_of, system_prompt
from skillgauge.experiment.scheduler import Steps
from skillgauge.explain.events import Event
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.runs import SkillRun
from skillgauge.records.common import Estimate
from skillgauge.records.explain import RunOutcome
from skillgauge.records.outcome import Outcome, Unmeasured
from skillgauge.records.replies import AGENTS, Proof, RunJudgeReply
from skillgauge.text.phrases import clipped

JUDGEMENTS = "judgements"
# A longer list is asked about in parts, to keep the reply within what a model will write.
_MOST_INSTRUCTIONS, _MOST_INSTRUCTION_BYTES = 120, 90_000
# For estimates. About two instructions in three apply to a run, and a verdict with its quote has 45 tokens.
_TOKENS_PER_VERDICT, _BYTES_PER_INSTRUCTION, _USUAL_RUN_BYTES = 30, 120, 10_000
_MOST_LEFT_OUT = 0.1


class Claim(TypedDict):
    """What the judge said about one instruction, before code has checked it. `last_event` is where the task ends."""

    outcome: RunOutcome
    note: str
    proof: list[Proof]
    last_event: NotRequired[int]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`claimed` is the judge's outcome, and `outcome` is the one that counts after code has checked the proof."""

    outcome: RunOutcome
    claimed: RunOutcome
    note: str = ""
    proof: Sequence[Proof] = ()


class RunJudge:
    """Judges one run. Verdicts are saved by instruction, so after an edit only the changed ones are asked about."""

    def __init__(self, judge: Judge, run: SkillRun, instructions: Sequence[Instruction]) -> None:
        self._judge, self._run = judge, run
        self._instructions = [instruction for instruction in instructions if run.had(instruction)]
        self._notes = judge.notes(dict[str, Claim], system_prompt(AGENTS[RunJudgeReply]), run.timeline.text)
        self._claims = self._notes.load() or {}
        self._parts = list(_in_parts([asked for asked in self._instructions if asked.id not in self._claims]))
        self.questions = list(map(self._question, self._parts))

    def estimate(self) -> Estimate:
        reused = estimate_of(JUDGEMENTS, (), reused=bool(self._instructions))
        return self._judge.estimate(JUDGEMENTS, self.questions) if self.questions else reused

    def verdicts(self, answers: Iterator[Outcome[RunJudgeReply]]) -> dict[str, Verdict] | Unmeasured:
        """Take an answer to each of the `questions`, and return the verdicts by the instruction's id."""
        for part, outcome in list(zip(self._parts, answers, strict=False)):
            if isinstance(outcome, Unmeasured):
                return outcome
            self._claims |= _claims_in(outcome.data, part)
            self._notes.save(self._claims)
        return {asked.id: verified(self._claims[asked.id], asked, self._run) for asked in self._instructions}

    def _question(self, part: Sequence[Instruction]) -> Question[RunJudgeReply]:
        listed = (f"{number}. ({asked.kind}) {asked.wording}" for number, asked in enumerate(part, start=1))
        return Question(
            reply=RunJudgeReply,
            text=enclosed([("events", self._run.timeline.text), ("instructions", "\n".join(listed))]),
            check=partial(_fault_in, count=len(part)),
            output_tokens=100 + len(part) * _TOKENS_PER_VERDICT,
        )


def judge_runs(
    judge: Judge, runs: Iterable[SkillRun], instructions: Sequence[Instruction]
) -> Steps[dict[SkillRun, dict[str, Verdict] | Unmeasured]]:
    """Return the verdicts on some runs. One that should have loaded the skill and did not is left out."""
    judges = {run: RunJudge(judge, run, instructions) for run in runs if run.loaded is not False}
    answers = iter((yield from judge.ask([question for each in judges.values() for question in each.questions])))
    return {run: each.verdicts(answers) for run, each in judges.items()}


def guessed_cost_usd(judge: Judge, instructions: int, run: SkillRun | None) -> float:
    """Estimate the cost of judging a run on so many instructions. `run` is None if it has not been made yet."""
    calls = math.ceil(instructions / _MOST_INSTRUCTIONS) or 1
    each = instructions // calls
    size = (len(run.timeline.text.encode()) if run else _USUAL_RUN_BYTES) + each * _BYTES_PER_INSTRUCTION
    return calls * judge.cost_usd(RunJudgeReply, size, 100 + each * _TOKENS_PER_VERDICT)


def _in_parts(instructions: Sequence[Instruction]) -> Iterator[list[Instruction]]:
    part, size = list[Instruction](), 0
    for instruction in instructions:
        part.append(instruction)
        size += len(instruction.wording.encode())
        if len(part) == _MOST_INSTRUCTIONS or size > _MOST_INSTRUCTION_BYTES or instruction is instructions[-1]:
            yield part
            part, size = [], 0


def _fault_in(reply: RunJudgeReply, count: int) -> str | None:
    given, asked = {*(row["number"] for row in reply["verdicts"]), *reply["did_not_apply"]}, set(range(1, count + 1))
    is_whole = given <= asked and len(asked - given) <= _MOST_LEFT_OUT * count
    return None if is_whole else f"each instruction from 1 to {count} must be in `verdicts` or in `did_not_apply`"


def _claims_in(reply: RunJudgeReply, part: Sequence[Instruction]) -> dict[str, Claim]:
    claims = {number: Claim(outcome="did-not-apply", note="", proof=[]) for number in reply["did_not_apply"]}
    for row in reply["verdicts"]:
        claims[row["number"]] = Claim(
            outcome=row["outcome"], note=clipped(row["note"], 400), proof=row["proof"], last_event=reply["last_event"]
        )
    silent = Claim(outcome="unknown", note="The judge gave no verdict.", proof=[])
    return {instruction.id: claims.get(number, silent) for number, instruction in enumerate(part, start=1)}


def verified(claim: Claim, instruction: Instruction, run: SkillRun) -> Verdict:
    """Return the verdict that a claim's proof supports."""
    claimed, note, events = claim["outcome"], claim["note"], run.timeline.events
    proofs = [proof for proof in claim["proof"] if _holds(proof, events)]
    cited = [events[proof["event"] - 1] for proof in proofs]
    end = run.timeline.task_end(claim.get("last_event", 0))
    if proofs and all(proof["event"] > end for proof in proofs):
        claimed = "did-not-apply"
    if claimed in ("did-not-apply", "unknown"):
        return Verdict(outcome=claimed, claimed=claimed, note=note, proof=proofs)
    if instruction.kind == "read" and claimed in ("followed", "not-followed"):  # the judge saw only the occasion
        was_read = instruction.reads in run.read
        claimed = "followed" if was_read else "not-followed"
        note = f"{instruction.reads} was {'read' if was_read else 'not read'}."
    if not cited or len(proofs) < len(claim["proof"]):
        doubt: str | None = "a quote is not in the event that it cites"
    else:
        has_gaps = any(event.is_gap and not event.is_early for event in events[:end])
        doubt = _doubt(claimed, instruction, cited, has_gaps=has_gaps)
    if doubt:
        return Verdict(outcome="unknown", claimed=claimed, note=f'The judge said "{claimed}", but {doubt}.')
    is_before_the_load = claimed == "not-followed" and all(event.is_early for event in cited)
    lacks_its_files = claimed == "stale" and run.arm == "without_skill"
    outcome = "did-not-apply" if is_before_the_load or lacks_its_files else claimed
    return Verdict(outcome=outcome, claimed=claimed, note=note, proof=proofs)


def _holds(proof: Proof, events: Sequence[Event]) -> bool:
    if not 1 <= proof["event"] <= len(events):
        return False
    event = events[proof["event"] - 1]
    return line_of(proof["quote"], f"{event.title}\n{event.text}\n{event.result or ''}") is not None


def _doubt(claimed: RunOutcome, instruction: Instruction, cited: Sequence[Event], *, has_gaps: bool) -> str | None:
    """Say why some events cannot prove an outcome, even with true quotes."""
    has_result = any(event.result is not None for event in cited)
    has_user = any(event.kind == "user" for event in cited)
    match claimed, instruction.kind:
        case "overridden", _ if not has_user:
            return "it cites no words of the user"
        case "stale", _ if not (has_result or has_user):
            return "only Claude's word shows it"
        case "followed", "action" if not has_result:
            return "it cites no call with a result"
        case "followed", "order" if len(cited) < 2:
            return "an order needs two events"
        case "followed", "order" if _are_parallel(cited):
            return "the calls were made at once"
        case ("followed", "prohibition") | ("not-followed", "action" | "order" | "output") if has_gaps:
            return "a part of the run is missing"
    return None


def _are_parallel(cited: Sequence[Event]) -> bool:
    return len(set(cited)) > 1 and bool(cited[0].message) and len({event.message for event in cited}) == 1
