"""Searching for descriptions that fire on a skill's own prompts and leave its siblings' alone."""

from collections.abc import Iterator, Mapping, Sequence

from skillgauge.cases.case import TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.variant import redescribed
from skillgauge.experiment.costs import estimate_of, trial_cost
from skillgauge.experiment.estimates import estimate, estimate_usd, total_usd
from skillgauge.experiment.experiment import AnyExperiment, Variation
from skillgauge.experiment.judge import Judge, Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.improve.copying import copies_wording
from skillgauge.improve.descriptions.confirming import confirming_trials
from skillgauge.improve.descriptions.measure import DescriptionMeasurer, Results, gain_on, tally_on
from skillgauge.improve.descriptions.split import Split
from skillgauge.improve.draft import siblings_of
from skillgauge.improve.search import Candidate, Search, Stop, proposed
from skillgauge.improve.variant import new_faults, with_variants
from skillgauge.lint.rules.description import MAX_DESCRIPTION_CHARS
from skillgauge.records.common import Estimate
from skillgauge.records.improve import EditRow, TuneRound
from skillgauge.records.replies import CaseWriterReply, DescriptionWriterReply
from skillgauge.text.phrases import clipped

_CONTROL_PROMPTS = 3
_PASSES_SHOWN = 15  # of each label, for each attempt
USUAL_CONFIRMING = 20
_GUARD_SHARE_OF_CAP = 0.08
# Confirming cases and the fewest siblings' cases to watch. The first that fits the cap is taken.
_SIZES = ((USUAL_CONFIRMING, 10), (16, 6), (12, 4))
_TAKEN_PER_CHOOSING = 4
_DESCRIPTION_TOKENS = 400


class Tuning:
    """The `Subject` of the search. `guard` are the siblings' cases that the cap has room to watch."""

    def __init__(self, measurer: DescriptionMeasurer, judge: Judge, split: Split, known_taken: int) -> None:
        self.measurer, self.judge, self.split, self.skills = measurer, judge, split, measurer.skills
        self.training, self.choosing = list(split.training), list(split.choosing)
        self.search = Search(self, measurer.original)
        self.baseline: Results = {}
        self.results = {self.search.best: self.baseline}
        self.own_trials = measurer.prepare(measurer.original, [*self.training, *self.choosing])
        if estimate_usd(self.own_trials.plan.experiment):  # the search repeats a case only where that is paid for
            self.own_trials = measurer.prepare(measurer.original, [*self.training, *self.choosing], once=True)
        trial_usd = _trial_usd(self.own_trials.plan.experiment)
        affordable = _GUARD_SHARE_OF_CAP * measurer.run.budget.cap_usd / trial_usd if trial_usd else 0
        for count, fewest in _SIZES:
            more = int(affordable) if count == USUAL_CONFIRMING else 0
            self.confirming_count, self.guard = count, split.guard[: max(fewest, known_taken, more)]
            if total_usd(self.estimates(lambda same: same)) <= measurer.run.budget.cap_usd:
                break

    @property
    def limits(self) -> list[str]:
        """Say what the cap has made smaller."""
        tried, known = len(self.guard), len(self.split.guard)
        guard = (
            f"the cap has room for the {tried} nearest of the siblings' {known} prompts; `skillgauge trigger` runs all"
        )
        test = f"the cap has room for a test of {self.confirming_count} cases and not {USUAL_CONFIRMING}"
        return [*([guard] if tried < known else []), *([test] if self.confirming_count < USUAL_CONFIRMING else [])]

    def estimates(self, vary: Variation) -> list[Estimate]:
        """Count the original, one round and the confirmation. More rounds run while the cap has room."""
        guarded = self.measurer.prepare(self.measurer.original, self.guard, once=True)
        first = [vary(planned.plan.experiment) for planned in (self.own_trials, guarded)]
        later = estimate_of(first[0].what, [_trial_usd(first[0])] * self._trials_to_finish(first[0]))
        return [*estimate(first), later, estimate_of("writing calls", self._writing_costs_usd())]

    def _trials_to_finish(self, experiment: AnyExperiment) -> int:
        runs = min(self.measurer.options.runs or 1, max((case.repeats.usual for case in experiment.cases), default=0))
        return runs * (
            len(self.training) + len(self.choosing) + len(self.guard) + confirming_trials(self.confirming_count)
        )

    def _writing_costs_usd(self) -> list[float]:
        sizes = [len(f"{skill.text}{siblings_of(self.measurer.target, skill)}".encode()) for skill in self.skills]
        rewriting = [self.judge.cost_usd(DescriptionWriterReply, size, _DESCRIPTION_TOKENS) for size in sizes]
        return [*rewriting, *(self.judge.cost_usd(CaseWriterReply, size) for size in sizes)]

    def has_room(self) -> bool:
        experiment, budget = self.own_trials.plan.experiment, self.measurer.run.budget
        usual_usd = _trial_usd(experiment) * self._trials_to_finish(experiment) + sum(self._writing_costs_usd())
        return usual_usd * budget.mean_overrun <= budget.room_usd

    def run(self, rounds: int) -> None:
        if self.own_trials.reaches & {"dropped", "unlisted"}:
            why = "Claude Code does not show the model this description, whatever it says; see `skillgauge listing`"
            raise Stop(why, "fail")
        self.baseline.update(self.measurer.measure(self.own_trials))
        if not self.baseline:
            raise Stop("no case could be run")
        for skill in self.skills:
            self._check_that_it_can_fire(skill)
        taken = self._taken(self.measurer.original, self.guard)
        self.baseline.update(taken)
        for place, case in enumerate(taken, start=1):
            (self.training if place % _TAKEN_PER_CHOOSING else self.choosing).append(case)
        if not self.has_failures(self.search.best):  # then the rewriter must see what fails among the others
            self.training += [case for case in self.choosing if _fails(case, self.baseline)]
            self.choosing = [case for case in self.choosing if case not in self.training]
        self.search.run(rounds)

    def _check_that_it_can_fire(self, skill: Skill) -> None:
        """If no positive case fires, try a description that quotes some. If even that does not, no rewrite will."""
        positives = [case for case in self.baseline if case.should_trigger and case.skill is skill]
        has_tuned_rival = any(self.baseline[case].blamed - {skill.listed_name} for case in positives)
        if not (has_tuned_rival or any(self.baseline[case].status == "pass" for case in positives)):
            cases = [case for case in self.training if case in positives][:_CONTROL_PROMPTS]
            quoting = f"Always use this skill for requests like: {' / '.join(case.prompt[:300] for case in cases)}"
            results = self.measurer.results({**self.measurer.original, skill.listed_name: quoting}, cases)
            if not any(result.status == "pass" for result in results.values()):
                cause = "the model answers them unaided, or a sibling takes them"
                which = skill.name if self.skills[1:] else "it"
                raise Stop(f"{which} never fires, even with a description that quotes its prompts: {cause}", "fail")

    def _taken(self, descriptions: Mapping[str, str], cases: Sequence[TriggerCase]) -> Results:
        """Return the siblings' cases that are taken. One trial finds the suspects, and only those are repeated."""
        screened = self.measurer.results(descriptions, cases, once=True)
        repeated = self.measurer.results(descriptions, [case for case in cases if _fails(case, screened)])
        return {case: result for case, result in repeated.items() if result.status == "fail"}

    def gains(self, candidate: Candidate, cases: Sequence[TriggerCase]) -> list[float]:
        results = self.results.setdefault(candidate, {})
        results.update(self.measurer.results(candidate.texts, cases, once=True))
        return [gain_on(case, self.baseline, results) for case in cases]

    def has_failures(self, candidate: Candidate) -> bool:
        return any(_fails(case, self.results[candidate]) for case in self.training)

    def harm(self, candidate: Candidate) -> str | None:
        taken = self._taken(candidate.texts, [case for case in self.guard if case not in self.baseline])
        own_fault = taken.keys() - self._taken(self.measurer.original, list(taken)).keys() if taken else ()
        owners = sorted({case.skill.name for case in own_fault if case.skill})
        return f"it takes requests that belong to {', '.join(owners)}" if owners else None

    def propose(self, parent: Candidate, earlier: Sequence[Candidate]) -> Candidate:
        """Rewrite each description that is at fault. The second rewriter sees what the first has written."""
        results, texts, edits = self.results[parent], dict(parent.texts), list[EditRow]()
        blamed = {name for case in self.training if case in results for name in results[case].blamed}
        for skill in (skill for skill in self.skills if skill.listed_name in blamed):
            reply = proposed(self.judge.ask_now(f"Round {len(earlier) + 1}", self._question(skill, texts)), "rewriter")
            old, new = texts[skill.listed_name], " ".join(reply["description"].split())
            edits.append(EditRow(file=str(skill.file), reason=reply["diagnosis"], at=0, old=old, new=new))
            texts[skill.listed_name] = new
            if objection := self._objection(skill, new):
                return Candidate(texts=texts, parent=parent, edits=edits, rejected=objection)
        is_cut = self.measurer.prepare(texts, self.training).reaches - {"full", None} - self.own_trials.reaches
        rejected = "it is too long for Claude Code's listing" if is_cut else None
        return Candidate(texts=texts, parent=parent, edits=edits, rejected=rejected)

    def _objection(self, skill: Skill, description: str) -> str | None:
        """The reason quotes no prompt, since the rewriter reads it."""
        if not 0 < len(description) <= MAX_DESCRIPTION_CHARS:
            return f"it has {len(description):,} characters, and must have 1 to {MAX_DESCRIPTION_CHARS:,}"
        if copies_wording(description, skill.description, self.known_prompts):
            return "it copies the wording of a test prompt"
        return new_faults(self.measurer.target, skill, redescribed(skill, description=description))

    @property
    def known_prompts(self) -> list[str]:
        return [case.prompt for cases in vars(self.split).values() for case in cases]

    def _question(self, skill: Skill, texts: Mapping[str, str]) -> Question[DescriptionWriterReply]:
        variants = {each: redescribed(each, description=texts[each.listed_name]) for each in self.skills}
        target, _ = with_variants(self.measurer.target, variants)
        about = [("name", skill.name), ("body", skill.front.body), ("siblings", siblings_of(target, variants[skill]))]
        tried = (
            (f"attempt {number}", "\n".join(self._account(skill, candidate)))
            for number, candidate in enumerate(self.search.candidates)
        )
        return Question(
            reply=DescriptionWriterReply, text=enclosed([*about, *tried]), output_tokens=_DESCRIPTION_TOKENS
        )

    def _account(self, skill: Skill, candidate: Candidate) -> Iterator[str]:
        """Yield a description with what it got wrong and right, on the training cases alone."""
        yield f"{candidate.texts[skill.listed_name]}\n"
        if candidate.rejected:
            yield f"Rejected: {candidate.rejected}"
        yield from self._failures(candidate, skill)
        results = self.results.get(candidate, {})
        right = [case for case in self.training if case in results and results[case].status == "pass"]
        wanted = [case for case in right if case.should_trigger and case.skill is skill]
        unwanted = [case for case in right if (case.skill is skill) != case.should_trigger]
        for words, cases in (("Rightly fired on", wanted), ("Rightly left alone", unwanted)):
            yield from (f"{words}: {clipped(_told(case), 400)}" for case in cases[:_PASSES_SHOWN])

    def _failures(self, candidate: Candidate, skill: Skill) -> Iterator[str]:
        results = self.results.get(candidate, {})
        for case in (case for case in self.training if case in results and skill.listed_name in results[case].blamed):
            if case.skill and case.skill is not skill:
                yield f"Took from {case.skill.name}: {_told(case)}"
            else:
                yield f"{'Missed' if case.should_trigger else 'Wrongly fired on'}: {_told(case)}"

    def round_row(self, candidate: Candidate) -> TuneRound:
        results = self.results.get(candidate, {})
        return {
            "description": candidate.texts[self.skills[0].listed_name],
            "descriptions": [candidate.texts[skill.listed_name] for skill in self.skills],
            "is_finalist": candidate is self.search.finalist,
            "rejected": candidate.rejected,
            "failures": [line for skill in self.skills for line in self._failures(candidate, skill)],
            "training": tally_on(self.training, results),
            "choosing": tally_on(self.choosing, results),
        }


def _trial_usd(experiment: AnyExperiment) -> float:
    costs_usd = [trial_cost(experiment.run, spec).usual_usd for case in experiment.cases for spec in case.arms.values()]
    return sum(costs_usd) / max(len(costs_usd), 1)


def _fails(case: TriggerCase, results: Results) -> bool:
    return case in results and results[case].status == "fail"


def _told(case: TriggerCase) -> str:
    """Word a case for the rewriter with its earlier turns, without which "yes, do it" says nothing."""
    earlier = " / ".join(f"{line['role']}: {clipped(line['text'], 150)}" for line in case.scene.earlier_lines[-2:])
    return f"{case.prompt} (after: {earlier})" if earlier else case.prompt
