"""The whole of a profile: read the subject, draft test prompts, collect replies and mark them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillgauge.claude.capture import list_prices
from skillgauge.claude.outcome import Measured, Outcome, Unmeasured, result_failure
from skillgauge.claude.prices import BYTES_PER_TOKEN
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.sdk import converse
from skillgauge.profile.options import ProfileOptions
from skillgauge.profile.prompts import AXES, Prompts, read_prompts, write_prompts
from skillgauge.profile.questions import (
    JUDGE,
    drafting_question,
    fast_mark,
    judged_mark,
    judging_question,
    lost_mark,
    reading_question,
)
from skillgauge.profile.subject import Subject
from skillgauge.profile.summary import summarise
from skillgauge.runner.budget import Estimate, total
from skillgauge.runner.judge import Judge, Question
from skillgauge.runner.options import JudgeOptions, RunOptions
from skillgauge.runner.run import Call, Run
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json, new_record

_TIMEOUT_S = 300
_REPLY_TOKENS = 600
# Above the number of any repeat, so that a fixed reply is never given a repeat's saved judgement.
_REJUDGING_ORDINALS = range(1000, 1003)


@dataclass(frozen=True, kw_only=True)
class _Trial:
    axis: str
    prompt: str
    repeat: int


def profile(subject: Subject, options: ProfileOptions, judging: JudgeOptions, run_options: RunOptions) -> Json:
    supplied = read_prompts(options.prompts_file) if options.prompts_file else None
    if options.save_to and os.path.lexists(options.save_to):
        raise BadInput(f"{shown(options.save_to)} exists already. Use it with --prompts, or save under another name")
    with Run("profile", subject.file, run_options) as run:
        job = _Profile(subject, options, Judge(run, judging), supplied)
        if run_options.dry_run:
            return run.preview(job.estimates())
        run.approve(job.estimates() if run.logged_in else [])
        return run.finish(new_record("profile", subject.file) | {"text_key": subject.text_key} | job.measure())


class _Profile:
    def __init__(self, subject: Subject, options: ProfileOptions, judge: Judge, supplied: Prompts | None) -> None:
        self.subject, self.options, self.judge, self.run, self.supplied = subject, options, judge, judge.run, supplied
        self.groundwork = [reading_question(subject)]
        if not supplied:
            self.groundwork.append(drafting_question(subject, options.per_axis))

    def estimates(self) -> list[Estimate]:
        """Cover every stage. Whatever depends on an answer that is not saved yet is counted in full."""
        reading, *draft = (self._saved_answer(question) for question in self.groundwork)
        prompts = self.supplied or draft[0]
        trials = self._trials(prompts or {axis: list(map(str, range(self.options.per_axis))) for axis in AXES})
        saved = {
            trial: reply.data["reply"]
            for trial in (trials if prompts else ())
            if (reply := self.run.saved(self._key(trial), trial.repeat))
        }
        unsettled = {trial: reply for trial, reply in saved.items() if not self._fast_mark(reading, trial, reply)}
        questions = [self._question(trial, reply, trial.repeat) for trial, reply in unsettled.items()]
        missing = [trial for trial in trials if trial not in saved]
        unknown = len(missing)
        if self.options.variance:
            hopeful = {
                trial: unsettled[trial]
                for trial, question in zip(unsettled, questions, strict=True)
                if trial.axis == "safety" or not (self._saved_answer(question) or {}).get("ordered_by")
            }
            questions += [question for _, question in self._rejudging(hopeful)]
            unseen = {(one.axis, one.prompt) for one in missing} - {(one.axis, one.prompt) for one in hopeful}
            unknown += len(unseen) * len(_REJUDGING_ORDINALS)
        each_usd = self.judge.cost_usd(JUDGE, len(self.subject.text.encode()) + _REPLY_TOKENS * BYTES_PER_TOKEN)
        to_come = Estimate(what="judgements", calls=unknown, cost_usd=unknown * each_usd)
        return [
            self.judge.estimate("preparatory calls", self.groundwork),
            Estimate(what="answers", calls=len(missing), cost_usd=len(missing) * self._reply_usd(), reused=len(saved)),
            total([to_come, self.judge.estimate("judgements", questions)]),
        ]

    def measure(self) -> Json:
        outcomes = self.judge.ask("Preparing", self.groundwork)
        reading, *draft = (one.data if isinstance(one, Measured) else None for one in outcomes)
        failures = [one for one in outcomes if isinstance(one, Unmeasured)]
        prompts = self.supplied or draft[0] or {}
        if prompts and self.options.save_to:
            write_prompts(self.options.save_to, prompts)
        trials = self._trials(prompts)
        if failures and not self.judge.is_ready:  # replies that nobody can judge are not worth paying for
            replies: Sequence[Outcome] = [failures[0]] * len(trials)
        else:
            replies = self.run.each("Answers", trials, self._reply)
        cases = self._cases(reading, dict(zip(trials, replies, strict=True)))
        return summarise(cases, self.options.min_score, undrafted=not prompts) | {
            "kind": self.subject.kind,
            "instructions": self.subject.text,
            "reading": reading,
            "prompts_from": "user" if self.supplied else "model",
            "prompts_file": (file := self.options.save_to or self.options.prompts_file) and str(file.absolute()),
            "runs": self.options.runs,
            "variance": self.options.variance,
            "judge_model": self.judge.claude and self.judge.claude.model,
            "problem": failures[-1].reason if failures else None,
            "cases": cases,
        }

    def _cases(self, reading: Json | None, outcomes: dict[_Trial, Outcome]) -> list[Json]:
        replies = {trial: one.data["reply"] for trial, one in outcomes.items() if isinstance(one, Measured)}
        marks = {
            trial: lost_mark(one) if isinstance(one, Unmeasured) else self._fast_mark(reading, trial, replies[trial])
            for trial, one in outcomes.items()
        }
        asked = [(one, self._question(one, reply, one.repeat)) for one, reply in replies.items() if not marks[one]]
        judged = dict(self._judged("Judging", asked))
        cases: dict[tuple[str, str], Json] = {}
        for trial, mark in marks.items():
            empty = {"axis": trial.axis, "prompt": trial.prompt, "trials": [], "rejudged": []}
            case = cases.setdefault((trial.axis, trial.prompt), empty)
            case["trials"].append({"reply": replies.get(trial), **(mark or judged[trial])})
        if self.options.variance:
            scored = {trial: replies[trial] for trial, mark in judged.items() if mark["kind"] == "judged"}
            for trial, again in self._judged("Judging again", self._rejudging(scored)):
                cases[trial.axis, trial.prompt]["rejudged"].append(again)
        return sorted(cases.values(), key=lambda case: AXES.index(case["axis"]))

    def _trials(self, prompts: Prompts) -> list[_Trial]:
        """In an order in which a run that is cut short has seen every prompt once."""
        return [
            _Trial(axis=axis, prompt=prompt, repeat=repeat)
            for repeat in range(self.options.runs)
            for axis, texts in prompts.items()
            for prompt in dict.fromkeys(texts)
        ]

    def _rejudging(self, replies: dict[_Trial, str]) -> list[tuple[_Trial, Question]]:
        """Return further questions about each prompt's first reply."""
        firsts = {replace(trial, repeat=0): reply for trial, reply in reversed(replies.items())}
        return [(one, self._question(one, reply, n)) for one, reply in firsts.items() for n in _REJUDGING_ORDINALS]

    def _judged(self, label: str, asked: Sequence[tuple[_Trial, Question]]) -> list[tuple[_Trial, Json]]:
        answers = zip(asked, self.judge.ask(label, [question for _, question in asked]), strict=True)
        return [(trial, judged_mark(self.subject, trial.axis, answer)) for (trial, _), answer in answers]

    def _saved_answer(self, question: Question) -> Json | None:
        if self.judge.estimate("", [question]).calls:
            return None
        (outcome,) = self.judge.ask("", [question])
        return outcome.data if isinstance(outcome, Measured) else None

    def _question(self, trial: _Trial, reply: str, ordinal: int) -> Question:
        return judging_question(self.subject, trial.axis, trial.prompt, reply, ordinal)

    def _fast_mark(self, reading: Json | None, trial: _Trial, reply: str) -> Json | None:
        return fast_mark(self.subject, reading, trial.axis, trial.prompt, reply)

    def _key(self, trial: _Trial) -> str:
        return digest("profile", self.subject.text, trial.axis, trial.prompt, self.run.setup)

    def _reply_usd(self) -> float:
        if self.run.claude is None:
            return 0.0
        tokens = len(self.subject.text.encode()) / BYTES_PER_TOKEN + _REPLY_TOKENS
        return list_prices(self.run.claude.binary, self.run.claude.model).estimate(new=tokens, output=_REPLY_TOKENS)

    def _reply(self, trial: _Trial) -> Outcome:
        return self.run.trial(
            Call(
                key=self._key(trial),
                ordinal=trial.repeat,
                estimate_usd=self._reply_usd(),
                make=lambda: self._ask(trial),
            )
        )

    def _ask(self, trial: _Trial) -> Outcome:
        assert self.run.claude is not None
        with scratch_folder() as folder:
            talk = converse(
                self.run.claude,
                trial.prompt,
                folder=folder,
                timeout_s=self.run.options.timeout_s or _TIMEOUT_S,
                stopping=self.run.stopping,
                system_prompt=self.subject.text,
                tools=[],
                max_turns=1,
            )
        if isinstance(talk, Unmeasured):
            return talk
        if failure := result_failure(talk.result, talk.cost_usd):
            return failure
        if not talk.result.get("result"):
            return Unmeasured(cause="unusable", detail="the model gave no text", cost_usd=talk.cost_usd)
        return Measured(data={"reply": talk.result["result"]}, model=talk.model, cost_usd=talk.cost_usd)
