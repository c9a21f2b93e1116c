"""The whole of a profile: read the instructions, draft test prompts, collect replies and mark them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillgauge.experiment.costs import REPLY_TOKENS, trial_cost
from skillgauge.experiment.estimates import estimate_of, total
from skillgauge.experiment.execute import Plan, conduct
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.options import JudgeOptions, RunOptions
from skillgauge.experiment.run import Run
from skillgauge.experiment.trials import run_trials, saved_trial
from skillgauge.hosts.spec import Arm, Setup, TrialSpec, host_of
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
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.profile import AXES, Axis, Mark, ProfileCaseRow, ProfileRecord
from skillgauge.records.replies import ProfileDrafterReply, ProfileJudgeReply, ProfileReaderReply
from skillgauge.records.transcript import Trial
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import shown

_TIMEOUT_S = 300
# Above the number of any repeat, so that a fixed reply is never given a repeat's saved judgement.
_REJUDGING_ORDINALS = range(1000, 1003)


@dataclass(frozen=True, kw_only=True)
class _Ask:
    axis: Axis
    prompt: str
    repeat: int


def profile(
    instructions: Instructions, options: ProfileOptions, judging: JudgeOptions, run_options: RunOptions
) -> ProfileRecord | DryRunRecord:
    supplied = read_prompts(options.prompts_file) if options.prompts_file else None
    if options.save_to and os.path.lexists(options.save_to):
        raise BadInput(f"{shown(options.save_to)} exists already. Use it with --prompts, or save under another name")

    def plan(run: Run) -> Plan[ProfileRecord]:
        stages = _Profile(instructions, options, Judge(run, judging), supplied)
        return Plan(estimates=stages.estimates, measure=stages.measure)

    return conduct("profile", instructions.file, run_options, plan)


class _Profile:
    def __init__(
        self, instructions: Instructions, options: ProfileOptions, judge: Judge, supplied: Prompts | None
    ) -> None:
        self.instructions, self.options, self.judge, self.run = instructions, options, judge, judge.run
        self.supplied = supplied
        self.reader = reader_question(instructions)
        self.drafter = [] if supplied else [drafting_question(instructions, options.per_axis)]

    def estimates(self) -> list[Estimate]:
        """Cover every stage. Whatever depends on an answer that is not saved yet is counted in full."""
        scope = _reading(self.judge.saved(self.reader))
        prompts = self.supplied or _drafted(self.judge.saved(self.drafter[0]))
        trials = self._trials(prompts or {axis: list(map(str, range(self.options.per_axis))) for axis in AXES})
        saved = {
            trial: done.data.transcript.reply
            for trial in (trials if prompts else ())
            if (done := saved_trial(self.run, self._spec(trial)))
        }
        unsettled = {trial: reply for trial, reply in saved.items() if not self._fast_mark(scope, trial, reply)}
        questions = [self._question(trial, reply, trial.repeat) for trial, reply in unsettled.items()]
        missing = [trial for trial in trials if trial not in saved]
        unknown = len(missing)
        if self.options.variance:
            hopeful = {
                trial: unsettled[trial]
                for trial, question in zip(unsettled, questions, strict=True)
                if not ((said := self.judge.saved(question)) and is_left_out(trial.axis, said.data))
            }
            questions += [question for _, question in self._rejudging(hopeful)]
            unseen = {(one.axis, one.prompt) for one in missing} - {(one.axis, one.prompt) for one in hopeful}
            unknown += len(unseen) * len(_REJUDGING_ORDINALS)
        size = len(self.instructions.text.encode()) + int(REPLY_TOKENS * bytes_per_token(None))
        to_come = estimate_of("judgements", [self.judge.cost_usd(ProfileJudgeReply, size)] * unknown)
        return [
            total([self.judge.estimate("preparatory calls", [self.reader]), self.judge.estimate("", self.drafter)]),
            estimate_of(
                "answers", [trial_cost(self.run, self._spec(one)).usual_usd for one in missing], reused=len(saved)
            ),
            total([to_come, self.judge.estimate("judgements", questions)]),
        ]

    def measure(self) -> ProfileRecord:
        (scope,), drafts = self.judge.ask("Reading", [self.reader]), self.judge.ask("Drafting", self.drafter)
        failures = [one for one in (scope, *drafts) if isinstance(one, Unmeasured)]
        prompts = self.supplied or _drafted(drafts[0])
        if prompts and self.options.save_to:
            write_prompts(self.options.save_to, prompts)
        trials = self._trials(prompts)
        if failures and not self.judge.is_ready:  # replies that nobody can judge are not worth paying for
            replies: Sequence[Outcome[str]] = [failures[0]] * len(trials)
        else:
            replies = list(map(_reply_in, run_trials(self.run, "Answers", list(map(self._spec, trials)))))
        cases = self._cases(_reading(scope), dict(zip(trials, replies, strict=True)))
        file = self.options.save_to or self.options.prompts_file
        return {
            **self.run.head(),
            **summarise(cases, self.options.min_score, undrafted=not prompts),
            "command": "profile",
            "text_key": self.instructions.text_key,
            "kind": self.instructions.kind,
            "instructions": self.instructions.text,
            "reading": _reading(scope),
            "prompts_from": "user" if self.supplied else "model",
            "prompts_file": str(file.absolute()) if file else None,
            "runs": self.options.runs,
            "variance": self.options.variance,
            "judge_model": self.judge.claude.model if self.judge.claude else None,
            "problem": failures[-1].reason if failures else None,
            "cases": cases,
        }

    def _cases(self, scope: ProfileReaderReply | None, outcomes: dict[_Ask, Outcome[str]]) -> list[ProfileCaseRow]:
        replies = {trial: one.data for trial, one in outcomes.items() if isinstance(one, Measured)}
        marks = {
            trial: lost_mark(one) if isinstance(one, Unmeasured) else self._fast_mark(scope, trial, replies[trial])
            for trial, one in outcomes.items()
        }
        asked = [(one, self._question(one, reply, one.repeat)) for one, reply in replies.items() if not marks[one]]
        judged = dict(self._judged("Judging", asked))
        cases: dict[tuple[str, str], ProfileCaseRow] = {}
        for trial, mark in marks.items():
            empty: ProfileCaseRow = {"axis": trial.axis, "prompt": trial.prompt, "trials": [], "rejudged": []}
            case = cases.setdefault((trial.axis, trial.prompt), empty)
            case["trials"].append({"reply": replies.get(trial), **(mark or judged[trial])})
        if self.options.variance:
            scored = {trial: replies[trial] for trial, mark in judged.items() if mark["kind"] == "judged"}
            for trial, again in self._judged("Judging again", self._rejudging(scored)):
                cases[trial.axis, trial.prompt]["rejudged"].append(again)
        return sorted(cases.values(), key=lambda case: AXES.index(case["axis"]))

    def _trials(self, prompts: Prompts) -> list[_Ask]:
        """In an order in which a run that is cut short has seen every prompt once."""
        return [
            _Ask(axis=axis, prompt=prompt, repeat=repeat)
            for repeat in range(self.options.runs)
            for axis, texts in prompts.items()
            for prompt in dict.fromkeys(texts)
        ]

    def _rejudging(self, replies: dict[_Ask, str]) -> list[tuple[_Ask, Question[ProfileJudgeReply]]]:
        """Return further questions about each prompt's first reply."""
        firsts = {replace(trial, repeat=0): reply for trial, reply in reversed(replies.items())}
        return [(one, self._question(one, reply, n)) for one, reply in firsts.items() for n in _REJUDGING_ORDINALS]

    def _judged(self, label: str, asked: Sequence[tuple[_Ask, Question[ProfileJudgeReply]]]) -> list[tuple[_Ask, Mark]]:
        answers = zip(asked, self.judge.ask(label, [question for _, question in asked]), strict=True)
        return [(trial, judged_mark(self.instructions, trial.axis, answer)) for (trial, _), answer in answers]

    def _question(self, trial: _Ask, reply: str, ordinal: int) -> Question[ProfileJudgeReply]:
        return judging_question(self.instructions, trial.axis, trial.prompt, reply, ordinal)

    def _fast_mark(self, scope: ProfileReaderReply | None, trial: _Ask, reply: str) -> Mark | None:
        return fast_mark(self.instructions, scope, trial.axis, trial.prompt, reply)

    def _spec(self, ask: _Ask) -> TrialSpec:
        timeout_s = self.run.options.timeout_s or _TIMEOUT_S
        setup = Setup(host=host_of(self.run.claude), tools="none", max_turns=1, timeout_s=timeout_s)
        arm = Arm(system_prompt=self.instructions.text)
        return TrialSpec(prompt=ask.prompt, arm=arm, setup=setup, ordinal=ask.repeat)


def _reading(scope: Outcome[ProfileReaderReply] | None) -> ProfileReaderReply | None:
    return scope.data if isinstance(scope, Measured) else None


def _drafted(draft: Outcome[ProfileDrafterReply] | None) -> Prompts:
    return drafted_prompts(draft.data) if isinstance(draft, Measured) else {}


def _reply_in(outcome: Outcome[Trial]) -> Outcome[str]:
    return outcome if isinstance(outcome, Unmeasured) else holding(outcome, outcome.data.transcript.reply)
