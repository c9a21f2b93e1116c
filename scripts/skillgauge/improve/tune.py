"""Searching for a better description, and confirming it on cases that played no part in the search."""

from collections.abc import Iterable

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.edit import set_field
from skillgauge.catalog.skill import Target
from skillgauge.experiment.costs import estimate_of, guess_for
from skillgauge.experiment.estimates import estimate
from skillgauge.experiment.execute import execute
from skillgauge.experiment.experiment import AnyExperiment, Variation
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan, Summary
from skillgauge.experiment.prompts import enclosed
from skillgauge.experiment.run import Run
from skillgauge.improve.candidates import Candidate, CandidateMeasurer
from skillgauge.improve.draft import drafting, new_prompts, siblings_of
from skillgauge.improve.edits import PendingEdit, only_skill
from skillgauge.improve.split import Split, copies_wording, split_cases
from skillgauge.improve.variant import cases_around, new_faults, redescribed
from skillgauge.lint.rules.description import MAX_DESCRIPTION_CHARS
from skillgauge.records.common import DryRunRecord, Estimate
from skillgauge.records.improve import Confirmation, TuneRecord, TuneRound, TuningTally
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.replies import CaseWriterReply, DescriptionWriterReply
from skillgauge.records.trigger import situation_of
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.stats.rates import Status
from skillgauge.stats.signs import sign_test
from skillgauge.text.phrases import clipped
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import cheaper_triggers
from skillgauge.trigger.record import case_row
from skillgauge.trigger.verdict import CaseResult, has_too_few, tally_of

_CONFIRMING_CASES = 20
# One for each description and case, and repeats of both for the quarter of the cases on which they differ.
_CONFIRMING_TRIALS = 2 * _CONFIRMING_CASES + 2 * _CONFIRMING_CASES // 4
_NO_ROOM = "the cost cap leaves no room for another round"
_CONTROL_PROMPTS = 3
_PASSES_SHOWN = 15  # of each label, for each attempt
# Drafts in the same voice as the training cases would confirm a description that only fits that voice.
_PERSONAS = (
    "a newcomer to the field, who lacks its terms and describes the trouble and the result that they want",
    "a busy expert, who writes clipped fragments in the field's own shorthand",
    "a manager, who gives the background and the deadline first and comes to the request last",
    "someone who writes in their second language, with simple words and small slips",
    "a freelancer, who passes on what a client asked for, in an informal and chatty way",
)

Results = dict[str, CaseResult]


class _Stop(Exception):
    """The search cannot go on. The message says why."""

    def __init__(self, reason: str, status: Status) -> None:
        super().__init__(reason)
        self.status = status


def tune(
    target: Target, options: TriggerOptions, run_options: RunOptions, *, rounds: int, apply: bool
) -> TuneRecord | DryRunRecord:
    skill = only_skill(target)
    if skill.load_problem or not skill.model_invocable:
        raise BadInput(f"{skill.name} can never fire: {skill.load_problem or 'it has disable-model-invocation'}")
    split = split_cases(skill, *cases_around(target, skill, options.case_files))
    edit = PendingEdit(skill.file, target.root, apply=apply)

    def summary(search: "_Search") -> Summary[TuneRecord]:
        status: Status = "pass"
        confirmation = None
        try:
            ending = search.run_rounds(rounds)
            confirmation = search.confirm(winner) if (winner := search.winner()) else None
        except _Stop as stop:
            status, ending = stop.status, str(stop)
        is_confirmed = confirmation is not None and (confirmation["p_value"] or 1) <= 0.05
        best = (search.winner() if is_confirmed else None) or skill.description
        after = set_field(edit.before, "description", best) if is_confirmed else edit.before
        log: TuneRecord = {
            **search.judge.run.head(),
            **edit.settle(after),
            "command": "tune",
            "ending": ending,
            "name": skill.name,
            "original": skill.description,
            "best": best,
            "candidate": search.winner(),
            "improved": is_confirmed,
            "confirmation": confirmation,
            "split": {name: len(cases) for name, cases in vars(split).items()},
            "rounds": search.rounds,
            "capped": ending == _NO_ROOM,
        }

        return Summary(log=log, status=status)

    def plan_for(run: Run) -> Plan[TuneRecord]:
        search = _Search(CandidateMeasurer(run, target, skill, options), Judge(run), split)
        cheaper = cheaper_triggers(search.original.plan)
        return Plan(other_calls=search.estimates, summarise=lambda _: summary(search), cheaper=cheaper)

    return execute("tune", target.root, run_options, plan_for)


class _Search:
    """`rounds` has a row for the original, which is round 0, and for each proposal."""

    def __init__(self, measurer: CandidateMeasurer, judge: Judge, split: Split) -> None:
        self.measurer, self.judge, self.split, self.skill = measurer, judge, split, measurer.skill
        self.cases = [*split.training, *split.choosing]
        self.known_prompts = [case.prompt for case in (*self.cases, *split.confirming, *split.guard)]
        self.rounds: list[TuneRound] = []
        self.original = measurer.prepare(self.skill.description, self.cases)

    def estimates(self, vary: Variation) -> list[Estimate]:
        """Count the baseline, one round and the confirmation. More rounds run while the cap has room."""
        baseline = vary(self.original.plan.experiment)
        later = estimate_of(baseline.what, self._costs_to_finish(baseline))
        return [*estimate([baseline]), later, estimate_of("writing calls", [self._writing_usd] * 2)]

    def _costs_to_finish(self, baseline: AnyExperiment) -> list[float]:
        """Past runs do not correct these costs, so that a second run gets the same."""
        guesses_usd = [guess_for(baseline.run, spec).cost_usd for case in baseline.cases for spec in case.arms.values()]
        runs = max((case.repeats.usual for case in baseline.cases), default=0)
        trials = runs * len(self.cases) + len(self.split.guard) + _CONFIRMING_TRIALS
        return [sum(guesses_usd) / max(len(guesses_usd), 1)] * trials

    @property
    def _writing_usd(self) -> float:
        return self.judge.cost_usd(CaseWriterReply, len(self.skill.text.encode()))

    def _has_room(self) -> bool:
        """Reused work counts as spent, so that a second run, such as one with --apply, ends where the first did."""
        trials_usd = self.measurer.worth_usd + sum(self._costs_to_finish(self.original.plan.experiment))
        return trials_usd + (len(self.rounds) + 1) * self._writing_usd <= self.measurer.run.budget.cap_usd

    def run_rounds(self, most: int) -> str:
        """Return why the search ended."""
        if self.original.reach in ("dropped", "unlisted"):
            raise _Stop(
                "Claude Code does not show the model this description, whatever it says; see `skillgauge listing`",
                "fail",
            )
        baseline = self._measured(self.original)
        self.rounds.append(self._row(self.skill.description, baseline))
        if not any(result.status == "pass" for result in baseline.values() if result.is_positive_for(self.skill)):
            self._check_that_it_can_fire()
        for number in range(most):
            if any(row["training"] and not row["failures"] and not row["rejected"] for row in self.rounds):
                return "every training case passes"
            if number and not self._has_room():
                return _NO_ROOM
            self.rounds.append(self._try(self._proposal()))
        return "the last round was reached"

    def winner(self) -> str | None:
        """Return the best proposal on the choosing cases, then the training ones, if it beats the original."""
        best = max((row for row in self.rounds if not row["rejected"]), key=_merit, default=None)
        return None if best is None or best is self.rounds[0] else best["description"]

    def confirm(self, winner: str) -> Confirmation:
        """Hold the winner against the original, case by case, with a one-sided sign test.

        Cases on which single trials differ are repeated for both alike, so chance favours neither.
        """
        texts, cases = (self.skill.description, winner), [*self.split.confirming, *self._drafted()]
        old, new = (self._measured(self.measurer.prepare(text, cases, once=True)) for text in texts)
        if differing := [case for case in cases if _status(old, case) != _status(new, case)]:
            for text, results in zip(texts, (old, new), strict=True):
                results.update(self._measured(self.measurer.prepare(text, differing)))
        pairs = [(old[prompt].status, new[prompt].status) for prompt in old.keys() & new.keys()]
        gained, lost = pairs.count(("fail", "pass")), pairs.count(("pass", "fail"))
        p_value = sign_test(gained, lost) / 2 if gained > lost else None
        return {
            "drafted": len(cases) - len(self.split.confirming),
            "original": _tally(old, cases),
            "candidate": _tally(new, cases),
            "gained": gained,
            "lost": lost,
            "p_value": p_value,
        }

    def _measured(self, candidate: Candidate) -> Results:
        results = self.measurer.measure(candidate)
        if not results or has_too_few(tally_of(result.status for result in results.values())):
            reasons = (result.cut_short for result in results.values() if result.cut_short)
            raise _Stop(next(reasons, "no case could be run"), "unmeasured")
        return results

    def _check_that_it_can_fire(self) -> None:
        """Try a description that quotes the prompts. If even that does not fire, no rewrite will."""
        cases = [case for case in self.split.training if case.should_trigger][:_CONTROL_PROMPTS]
        quoted = " / ".join(case.prompt[:300] for case in cases)
        results = self._measured(self.measurer.prepare(f"Always use this skill for requests like: {quoted}", cases))
        if not any(result.status == "pass" for result in results.values()):
            cause = "the model answers them unaided, or a sibling takes them"
            raise _Stop(f"it never fires, even with a description that quotes its prompts: {cause}", "fail")

    def _proposal(self) -> str:
        tried = [(f"attempt {number}", self._account(row)) for number, row in enumerate(self.rounds)]
        about = [
            ("name", self.skill.name),
            ("body", self.skill.front.body),
            ("siblings", siblings_of(self.measurer.target, self.skill)),
        ]
        question = Question(reply=DescriptionWriterReply, text=enclosed([*about, *tried]))
        outcome = self.judge.ask_now(f"Round {len(self.rounds)}", question)
        if isinstance(outcome, Unmeasured):
            raise _Stop(outcome.reason, "unmeasured")
        return " ".join(outcome.data["description"].split())

    def _account(self, row: TuneRound) -> str:
        """Return a description with what it got wrong and right, on the training cases alone."""
        if row["rejected"] or not row["training"]:
            return f"{row['description']}\n\nRejected: {row['rejected']}"
        rows = (case for case in row["training"]["cases"] if case["status"] == "pass")
        passed = {situation_of(case["prompt"], case.get("scene")) for case in rows}
        lines = [row["description"], "", *row["failures"]]
        for label, words in ((True, "Rightly fired on"), (False, "Rightly left alone")):
            right = [
                _told(trained)
                for trained in self.split.training
                if trained.should_trigger == label and trained.situation in passed
            ]
            lines += [f"{words}: {clipped(prompt, 400)}" for prompt in right[:_PASSES_SHOWN]]
        return "\n".join(lines)

    def _try(self, description: str) -> TuneRound:
        """Measure a proposal. A reason for rejecting it quotes no prompt, since the rewriter reads it."""
        if objection := self._objection(description):
            return self._row(description, None, objection)
        candidate = self.measurer.prepare(description, self.cases)
        if candidate.reach not in ("full", None):
            return self._row(description, None, "it is too long for Claude Code's listing")
        row = self._row(description, self._measured(candidate))
        leads = all(_merit(row) > _merit(other) for other in self.rounds if not other["rejected"])
        if owners := leads and self._siblings_harmed(description):
            row["rejected"] = f"it takes requests that belong to {', '.join(owners)}"
        return row

    def _objection(self, description: str) -> str | None:
        if not 0 < len(description) <= MAX_DESCRIPTION_CHARS:
            return f"it has {len(description):,} characters, and must have 1 to {MAX_DESCRIPTION_CHARS:,}"
        if any(description == row["description"] for row in self.rounds):
            return "it was tried already"
        if copies_wording(description, self.skill.description, self.known_prompts):
            return "it copies the wording of a test prompt"
        return new_faults(self.measurer.target, self.skill, redescribed(self.skill, description=description))

    def _siblings_harmed(self, description: str) -> list[str]:
        """Return the siblings whose cases a description takes and the original does not.

        One trial a case finds the suspects, and only those get the usual repeats.
        """
        screened = self.measurer.prepare(description, self.split.guard, once=True)
        results = self._measured(screened).values() if screened.plan.experiment.cases else ()
        suspects = {
            result.case.situation for result in results for trial in result.trials if screened.skill in trial.fired
        }
        taken = self._taken(description, [case for case in self.split.guard if case.situation in suspects])
        own_fault = set(taken) - set(self._taken(self.skill.description, taken))
        return sorted({case.skill.name for case in own_fault if case.skill})

    def _taken(self, description: str, cases: list[TriggerCase]) -> list[TriggerCase]:
        if not cases:
            return []
        candidate = self.measurer.prepare(description, cases)
        results = self._measured(candidate)
        return [case for case in cases if candidate.skill in results[case.situation].takers]

    def _row(self, description: str, results: Results | None, rejected: str | None = None) -> TuneRound:
        training = (
            [results[case.situation] for case in self.split.training if case.situation in results] if results else []
        )
        failures = [
            f"{'Missed' if trained.case.should_trigger else 'Wrongly fired on'}: {_told(trained.case)}"
            for trained in training
            if trained.status == "fail"
        ]
        return {
            "description": description,
            "rejected": rejected,
            "failures": failures,
            "training": _tally(results, self.split.training) if results else None,
            "choosing": _tally(results, self.split.choosing) if results else None,
        }

    def _drafted(self) -> list[TriggerCase]:
        """Top the confirming cases up to ten of each label. The drafter sees no case and no proposal."""
        labels = [case.should_trigger for case in self.split.confirming]
        wanted = {label: _CONFIRMING_CASES // 2 - labels.count(label) for label in (True, False)}
        if max(wanted.values()) <= 0:
            return []
        # Not at random, so that a second run, such as one with --apply, reuses the drafts.
        persona = _PERSONAS[int(digest(self.skill.description), 16) % len(_PERSONAS)]
        question = drafting(self.measurer.target, self.skill, persona=persona)
        outcome = self.judge.ask_now("Drafting", question)
        if isinstance(outcome, Unmeasured):
            raise _Stop(f"no fresh cases could be drafted: {outcome.reason}", "unmeasured")
        cases = []
        for prompt, label in new_prompts(outcome.data, self.known_prompts):
            wanted[label] -= 1
            if wanted[label] >= 0:
                cases.append(
                    TriggerCase(prompt=prompt, skill=self.skill, should_trigger=label, file=self.skill.file, line=1)
                )
        return cases


def _told(case: TriggerCase) -> str:
    """Word a case for the rewriter with its earlier turns, without which "yes, do it" says nothing."""
    earlier = " / ".join(f"{line['role']}: {clipped(line['text'], 150)}" for line in case.scene.earlier_lines[-2:])
    return f"{case.prompt} (after: {earlier})" if earlier else case.prompt


def _merit(row: TuneRound) -> tuple[int, int]:
    assert row["choosing"] and row["training"]
    return row["choosing"]["passed"], row["training"]["passed"]


def _status(results: Results, case: TriggerCase) -> str | None:
    return results[case.situation].status if case.situation in results else None


def _tally(results: Results, cases: Iterable[TriggerCase]) -> TuningTally:
    rows = [case_row(results[case.situation]) for case in cases if case.situation in results]
    return {**tally_of(row["status"] for row in rows), "cases": rows}
