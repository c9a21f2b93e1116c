"""The writer and critic loop. Frontmatter is never changed: what a skill fires on is for `tune`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from skillgauge.cases.case import Suite
from skillgauge.cases.load import load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.catalog.edit import editable_text, splice
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import rewritten
from skillgauge.compare.command import FAILS_BY_DEFAULT
from skillgauge.compare.pairs import VersionPlan, comparison_status
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.estimates import estimate
from skillgauge.experiment.execute import execute
from skillgauge.experiment.judge import Judge, Question, Reply
from skillgauge.experiment.measure import measure
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.prompts import enclosed, line_of
from skillgauge.experiment.run import Run
from skillgauge.grading.options import TaskOptions
from skillgauge.improve.edits import PendingEdit, only_skill
from skillgauge.improve.notes import author_notes, has_failed_runs, tool_notes, usual_feedback_file
from skillgauge.improve.options import Refinement
from skillgauge.improve.search import Stop, or_stop
from skillgauge.improve.variant import new_faults
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.improve import FeedbackFile, RefineRecord, RefineRound
from skillgauge.records.replies import AGENTS, CriticReply, ReviserReply
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text
from skillgauge.stats.rates import Status
from skillgauge.text.phrases import shown

# The writer has to return the whole text in one reply.
MAX_TEXT_BYTES = 48_000

_PLATEAU_ROUNDS = 2
# The author's feedback counts for more than this many of the critic's points.
_FEEDBACK_POINTS = 1


def refine(asked: Refinement, tasks: TaskOptions, run_options: RunOptions) -> RefineRecord | DryRunRecord:
    target = discover(asked.path) if asked.path.is_dir() or asked.path.name == SKILL_FILE else None
    skill = only_skill(target) if target else None
    if skill and skill.load_problem:
        raise BadInput(f"{skill.name} does not load, so mend that first: {skill.load_problem}")
    file = skill.file if skill else asked.path
    text, edit = read_text(file), PendingEdit([file], target.root if target else file.parent, apply=asked.apply)
    body = parse_frontmatter(text).body
    if not body.strip() or len(body.encode()) > MAX_TEXT_BYTES:
        raise BadInput(f"{shown(file)}: refine takes a text of 1 to {MAX_TEXT_BYTES:,} bytes, frontmatter aside")
    feedback = asked.feedback or (usual_feedback_file(skill) if skill else None)
    suite = load_tasks(target) if target else Suite()
    notes = [note.text for note in author_notes(feedback, target, suite.tasks)] if feedback else []
    read = FeedbackFile(file=os.path.abspath(feedback), notes=len(notes)) if feedback else None

    def summary(loop: "_Loop") -> Summary[RefineRecord]:
        status: Status = "pass"
        try:
            ending = loop.run(has_feedback=bool(read and read["notes"]))
        except Stop as why:
            status, ending = "unmeasured", str(why)
        best, whole = loop.best, len(editable_text(edit.before[file]))
        revised = best["text"] if best and best["text"] != body else None
        after = {file: splice(edit.before[file], [(whole - len(body), whole, revised)])} if revised else {}
        log: RefineRecord = {
            **loop.judge.run.head(),
            **edit.settle(after, write=asked.apply),
            "command": "refine",
            "ending": ending,
            "goal": asked.target,
            "score": best["score"] if best else None,
            "improved": revised is not None,
            "feedback": read,
            "rounds": loop.rounds,
            "notes": notes,
            "compared": loop.compared if skill else None,
            "has_failed_runs": bool(skill and has_failed_runs(loop.judge.run.store, skill)),
        }

        return Summary(log=log, status=status)

    def plan_for(run: Run) -> Plan[RefineRecord]:
        notes.extend(tool_notes(run.store, target, skill) if target and skill else ())
        loop = _Loop(Judge(run), asked, text.removesuffix(body), body, notes, target, suite, tasks)
        return Plan(other_calls=lambda vary: loop.estimates(), summarise=lambda _: summary(loop))

    return execute("refine", file, run_options, plan_for)


class _Loop:
    """`rounds` has a row for the original, which is round 0, and for each revision."""

    def __init__(
        self,
        judge: Judge,
        asked: Refinement,
        head: str,
        body: str,
        notes: Sequence[str],
        target: Target | None,
        suite: Suite,
        tasks: TaskOptions,
    ) -> None:
        self.judge, self.asked, self.head, self.body, self.target, self.tasks = judge, asked, head, body, target, tasks
        self.suite = suite
        self.rounds: list[RefineRound] = []
        self.compared = False
        context = {
            "file name": SKILL_FILE if target else asked.path.name,
            "frontmatter, which is not yours to judge or change": head,
            "rubric": asked.rubric,
            "notes": "\n".join(notes),
        }
        self._context = [part for part in context.items() if part[1]]

    @property
    def best(self) -> RefineRound | None:
        return next((row for row in reversed(self.rounds) if row["kept"]), None)

    def estimates(self) -> list[Estimate]:
        """Count every round's writing, and one comparison. The cap ends the loop if there are more."""
        each_usd = self.judge.cost_usd(CriticReply, 3 * len(self.body.encode()))
        writing = estimate_of("writer and critic calls", [each_usd] * (2 * self.asked.rounds + 1))
        plan = self._comparison(f"{self.body}\n")
        return [writing, *estimate([plan.experiment]), plan.analyzer_estimate()] if plan else [writing]

    def run(self, *, has_feedback: bool) -> str:
        """Return why the loop ended. The author's feedback calls for a revision, however the original scores."""
        self.rounds.append({**self._criticised(self.body), "kept": True})
        while best := self.best:
            score, owes_answer = best["score"] or 0, has_feedback and best is self.rounds[0]
            if score >= self.asked.target and not owes_answer:
                break
            unanswered = ", and no revision that answers your feedback was kept" if owes_answer else ""
            if len(self.rounds) > self.asked.rounds:
                return f"the last round was reached{unanswered}"
            if len(self.rounds) > _PLATEAU_ROUNDS and not any(row["kept"] for row in self.rounds[-_PLATEAU_ROUNDS:]):
                return f"two rounds brought no gain{unanswered}"
            self.rounds.append(self._revised(best, score - _FEEDBACK_POINTS if owes_answer else score + 1))
        return "the target was reached"

    def _ask(self, question: Question[Reply]) -> Reply:
        return or_stop(self.judge.ask_now(f"Round {len(self.rounds)}, {AGENTS[question.reply]}", question)).data

    def _criticised(self, body: str) -> RefineRound:
        """Ask the critic, who sees no earlier round, and so cannot reward effort or its own advice."""
        question = Question(
            reply=CriticReply, text=enclosed([*self._context, ("text", body)]), check=partial(_fault_in, text=body)
        )
        reply = self._ask(question)
        return RefineRound(
            text=body, score=reply["score"], feedback=reply["feedback"], changes=None, refused=None, kept=False
        )

    def _revised(self, best: RefineRound, least_score: int) -> RefineRound:
        history = [(f"feedback of round {number}", _feedback_text(row)) for number, row in enumerate(self.rounds)]
        reply = self._ask(
            Question(reply=ReviserReply, text=enclosed([*self._context, *history, ("text", best["text"])]))
        )
        lead, tail = self.body[: len(self.body) - len(self.body.lstrip("\n"))], "\n" if self.body.endswith("\n") else ""
        body = lead + reply["text"].replace("\r\n", "\n").strip("\n") + tail
        if refused := "it changes nothing" if body.strip() == best["text"].strip() else self._lowers_the_score(body):
            return RefineRound(
                text=body, score=None, feedback=[], changes=reply["changes"], refused=refused, kept=False
            )
        row: RefineRound = {**self._criticised(body), "changes": reply["changes"]}
        return self._compared_blind(row) if (row["score"] or 0) >= least_score else row

    def _lowers_the_score(self, body: str) -> str | None:
        if not body.strip():
            return "it is empty"
        return (
            new_faults(self.target, self.target.skills[0], rewritten(self.target.skills[0], self.head + body))
            if self.target
            else None
        )

    def _comparison(self, body: str) -> VersionPlan | None:
        if not (self.target and self.suite.tasks):
            return None
        skill = self.target.skills[0]
        versions = [(version, self.target.group_of[skill]) for version in (skill, rewritten(skill, self.head + body))]
        return VersionPlan(self.judge.run, versions, self.suite, replace(self.tasks, force_skill=True), seed=0)

    def _compared_blind(self, row: RefineRound) -> RefineRound:
        """Keep a revision that scores well enough, unless it loses to the original on the task cases."""
        if not (plan := self._comparison(row["text"])) or not plan.experiment.cases:
            return {**row, "kept": True}
        result, self.compared = plan.read(measure([plan.experiment])), True
        status = comparison_status(result, FAILS_BY_DEFAULT)
        if status == "unmeasured":
            reason = next((case["reason"] for case in result["cases"] if case["reason"]), "")
            reason = reason or "; ".join(note["text"] for note in result["notes"])
            raise Stop(f"the revision could not be compared with the original: {reason}")
        wins, cause = result["wins"], result["analysis"].get("explanation", "") if result["analysis"] else ""
        refusal = f"blind comparison preferred the original, {wins['old']} to {wins['new']}. {cause}"
        return {**row, "wins": wins, "refused": refusal.strip() if status == "fail" else None, "kept": status != "fail"}


def _feedback_text(row: RefineRound) -> str:
    points = (f'- {point["problem"]} (at "{point["quote"]}") Fix: {point["fix"]}' for point in row["feedback"])
    lines = [
        *([f"Changes made: {row['changes']}"] if row["changes"] else []),
        *([f"Score: {row['score']}"] if row["score"] else []),
        *points,
        *([f"This revision was refused: {row['refused']}"] if row["refused"] else []),
    ]
    return "\n".join(lines)


def _fault_in(reply: CriticReply, text: str) -> str | None:
    if reply["score"] < 9 and not reply["feedback"]:
        return "a score under 9 needs feedback"
    missing = (
        point["quote"] for point in reply["feedback"] if point["quote"] and line_of(point["quote"], text) is None
    )
    return next((f"the quote {quote!r} is not in the text" for quote in missing), None)
