"""The whole of a profile: read the instructions, draft test prompts, collect replies and mark them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from skillgauge.experiment.costs import REPLY_TOKENS, estimate_of
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Repeats, Row
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.run import Run, model_setup
from skillgauge.experiment.scheduler import Steps
from skillgauge.hosts.spec import Arm, Setup, TrialSpec
from skillgauge.profile.instructions import Instructions
from skillgauge.profile.options import ProfileOptions
from skillgauge.profile.prompts import Prompts, read_prompts, write_prompts
from skillgauge.profile.questions import (
    drafted_prompts,
    drafting_question,
    fast_mark,
    is_left_out,
    judged_mark,
    judging_question,
    lost_mark,
    reader_question,
)
from skillgauge.profile.summary import summarise
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.records.profile import AXES, Axis, Mark, ProfileCaseRow, ProfileRecord
from skillgauge.records.replies import ProfileDrafterReply, ProfileJudgeReply, ProfileReaderReply
from skillgauge.records.transcript import Trial
from skillgauge.records.verdicts import CaseRef, key_within
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import shown

_TIMEOUT_S = 300
# Above the number of any repeat, so that a fixed reply is never given a repeat's saved judgement.
_REJUDGING_ORDINALS = range(1000, 1003)


class _Prompt(NamedTuple):
    axis: Axis
    text: str


def profile(
    instructions: Instructions, options: ProfileOptions, run_options: RunOptions
) -> ProfileRecord | DryRunRecord:
    supplied = read_prompts(options.prompts_file) if options.prompts_file else None
    if options.save_to and os.path.lexists(options.save_to):
        raise BadInput(f"{shown(options.save_to)} exists already. Use it with --prompts, or save under another name")
    return execute(
        "profile", instructions.file, run_options, lambda run: _Profile(run, instructions, options, supplied).plan()
    )


def merged_profile(shards: Sequence[ProfileRecord]) -> Summary[ProfileRecord]:
    first = shards[0]
    cases = sorted((case for shard in shards for case in shard["cases"]), key=lambda case: AXES.index(case["axis"]))
    is_undrafted = any(shard["problem"] and not shard["cases"] for shard in shards)
    scores = summarise(cases, first["min_score"], undrafted=is_undrafted and first["prompts_from"] == "model")
    problem = next((shard["problem"] for shard in shards if shard["problem"]), None)
    return Summary(log={**first, **scores, "problem": problem, "cases": cases}, status=scores["verdict"])


class _Profile(Grader[_Prompt, ProfileCaseRow]):
    """The `scope` of the instructions, and the `prompts` unless they were supplied, come from a model first."""

    def __init__(self, run: Run, instructions: Instructions, options: ProfileOptions, supplied: Prompts | None) -> None:
        self.run, self.judge = run, Judge(run)
        self.instructions, self.options, self.supplied = instructions, options, supplied
        self.reader, self.drafter = reader_question(instructions), drafting_question(instructions, options.per_axis)
        self.scope = _reading(self.judge.saved(self.reader))
        self.prompts = supplied or _drafted(self.judge.saved(self.drafter))
        self.failure: Unmeasured | None = None

    def plan(self) -> Plan[ProfileRecord]:
        """Until the prompts are drafted, the estimate counts as many as will be asked for."""
        prompts = self.prompts or {
            axis: [f"{axis} {number}" for number in range(self.options.per_axis)] for axis in AXES
        }
        asked: list[Question[Any]] = [self.reader] if self.supplied else [self.reader, self.drafter]
        return replace(
            self._plan_for(prompts),
            other_calls=lambda vary: [self.judge.estimate("preparatory calls", asked)],
            prepare=self._prepared,
        )

    def _prepared(self) -> Plan[ProfileRecord]:
        scope = self.judge.ask_now("Reading", self.reader)
        draft = None if self.supplied else self.judge.ask_now("Drafting", self.drafter)
        self.scope, self.prompts = _reading(scope), self.supplied or _drafted(draft)
        self.failure = next((outcome for outcome in (draft, scope) if isinstance(outcome, Unmeasured)), None)
        if self.prompts and self.options.save_to and not os.path.lexists(self.options.save_to):
            write_prompts(self.options.save_to, self.prompts)
        if self.failure and not self.judge.is_ready:  # replies that nobody can judge are not worth paying for
            self.run.halt(self.failure)
        return self._plan_for(self.prompts)

    def _plan_for(self, prompts: Prompts) -> Plan[ProfileRecord]:
        """Plan the replies. Each shard drafts prompts of its own, so drafted ones are shared out by axis."""
        timeout_s, options = self.run.options.timeout_s or _TIMEOUT_S, self.options
        setup = Setup(host=model_setup(self.run.connection), tools="none", max_turns=1, timeout_s=timeout_s)
        arm = Arm(system_prompt=self.instructions.text)
        cases = [
            Case(
                source=_Prompt(axis, text),
                arms={"instructed": TrialSpec(prompt=text, arm=arm, setup=setup)},
                repeats=Repeats.fixed(options.runs),
                shard_by=None if self.supplied else axis,
                ref=CaseRef(
                    kind="test prompt",
                    key=key_within(axis, text),
                    owners=frozenset([str(self.run.target)]),
                    name=axis,
                    prompt=text,
                    file=(options.prompts_file or self.run.target).absolute(),
                    flags=f"--min-score {options.min_score:g}",
                ),
            )
            for axis, texts in prompts.items()
            for text in dict.fromkeys(texts)
        ]
        experiment = Experiment(
            what="answers", run=self.run, cases=cases, grader=self, shard_units=() if self.supplied else AXES
        )
        settings = (options.per_axis, options.runs, options.variance, options.min_score, self.judge.model)
        return Plan(
            experiments=[experiment],
            summarise=lambda rows: self._summary([row.grade for (row,) in rows.of(experiment).values()]),
            shard_key=lambda: digest(self.instructions.text_key, self.supplied, settings),
        )

    def grade(self, case: Case[_Prompt], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[ProfileCaseRow]]]:
        """A case has one row, which holds the marks of all its replies."""
        axis, outcomes = case.source.axis, [attempt.outcome for attempt in attempts]
        replies = {
            repeat: outcome.data.transcript.reply
            for repeat, outcome in enumerate(outcomes)
            if isinstance(outcome, Measured)
        }
        marks = {
            repeat: lost_mark(outcome) for repeat, outcome in enumerate(outcomes) if isinstance(outcome, Unmeasured)
        }
        marks |= {repeat: mark for repeat, reply in replies.items() if (mark := self._fast_mark(case.source, reply))}
        unmarked = [repeat for repeat in replies if repeat not in marks]
        answers = yield from self.judge.ask(
            [self._question(case.source, replies[repeat], repeat) for repeat in unmarked]
        )
        marks |= {
            repeat: judged_mark(self.instructions, axis, answer)
            for repeat, answer in zip(unmarked, answers, strict=True)
        }
        judged = [replies[repeat] for repeat in unmarked if marks[repeat]["kind"] == "judged"]
        again = yield from self.judge.ask(self._rejudging(case.source, judged))
        row = ProfileCaseRow(
            axis=axis,
            prompt=case.source.text,
            trials=[{"reply": replies.get(repeat), **marks[repeat]} for repeat in sorted(marks)],
            rejudged=[judged_mark(self.instructions, axis, answer) for answer in again],
        )
        return [
            Row(grade=row, missing=next((lost for lost in (*outcomes, *answers) if isinstance(lost, Unmeasured)), None))
        ]

    def estimate(self, case: Case[_Prompt], trials: Mapping[TrialSpec, Measured[Trial] | None]) -> list[Estimate]:
        """A reply that is not there yet is counted in full."""
        replies = {spec.ordinal: saved.data.transcript.reply for spec, saved in trials.items() if saved}
        unmarked = {repeat: reply for repeat, reply in replies.items() if not self._fast_mark(case.source, reply)}
        asked = [self._question(case.source, reply, repeat) for repeat, reply in unmarked.items()]
        said = zip(unmarked.values(), map(self.judge.saved, asked), strict=True)
        hopeful = [reply for reply, answer in said if not (answer and is_left_out(case.source.axis, answer.data))]
        unknown = len(trials) - len(replies)
        unknown += len(_REJUDGING_ORDINALS) if self.options.variance and unknown and not hopeful else 0
        size = len(self.instructions.text.encode()) + int(REPLY_TOKENS * bytes_per_token(self.judge.model))
        return [
            estimate_of("judgements", [self.judge.cost_usd(ProfileJudgeReply, size)] * unknown),
            self.judge.estimate("judgements", [*asked, *self._rejudging(case.source, hopeful)]),
        ]

    def _summary(self, cases: list[ProfileCaseRow]) -> Summary[ProfileRecord]:
        options, file = self.options, self.options.save_to or self.options.prompts_file
        cases.sort(key=lambda case: AXES.index(case["axis"]))
        log: ProfileRecord = {
            **self.run.head(),
            **summarise(cases, options.min_score, undrafted=not self.prompts),
            "command": "profile",
            "text_key": self.instructions.text_key,
            "kind": self.instructions.kind,
            "instructions": self.instructions.text,
            "reading": self.scope,
            "prompts_from": "user" if self.supplied else "model",
            "prompts_file": str(file.absolute()) if file else None,
            "runs": options.runs,
            "variance": options.variance,
            "judge_model": self.judge.model or None,
            "problem": self.failure.reason if self.failure else None,
            "cases": cases,
            "omitted": [],
        }
        return Summary(log=log, status=log["verdict"])

    def _rejudging(self, prompt: _Prompt, replies: Sequence[str]) -> list[Question[ProfileJudgeReply]]:
        """With --variance, return further questions about the first of some replies."""
        ordinals = _REJUDGING_ORDINALS if self.options.variance and replies else ()
        return [self._question(prompt, replies[0], ordinal) for ordinal in ordinals]

    def _question(self, prompt: _Prompt, reply: str, ordinal: int) -> Question[ProfileJudgeReply]:
        return judging_question(self.instructions, prompt.axis, prompt.text, reply, ordinal)

    def _fast_mark(self, prompt: _Prompt, reply: str) -> Mark | None:
        return fast_mark(self.instructions, self.scope, prompt.axis, prompt.text, reply)


def _reading(scope: Outcome[ProfileReaderReply] | None) -> ProfileReaderReply | None:
    return scope.data if isinstance(scope, Measured) else None


def _drafted(draft: Outcome[ProfileDrafterReply] | None) -> Prompts:
    return drafted_prompts(draft.data) if isinstance(draft, Measured) else {}
