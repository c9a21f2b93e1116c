"""The trigger cases that a change can break, the most likely first."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Skill
from skillgauge.experiment.experiment import Attempt, Case, Row
from skillgauge.experiment.measure import Results
from skillgauge.experiment.scheduler import Steps
from skillgauge.experiment.trials import saved_trial
from skillgauge.lint.overlap import terms_of
from skillgauge.records.change import ChangedCase, Coverage
from skillgauge.records.grouping import grouped, most_common
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.trigger import situation_of
from skillgauge.score.change.diff import Diff
from skillgauge.score.change.following import FollowingUp, worst_flip
from skillgauge.settings.errors import BadInput
from skillgauge.stats.flips import trials_needed
from skillgauge.text.phrases import fired_in_turn
from skillgauge.trigger.evidence import saved_triggers
from skillgauge.trigger.grader import GroupCase, LeadByTwo, TriggerRow
from skillgauge.trigger.models import ModelChoice
from skillgauge.trigger.plan import TriggerPlan, plan_triggers
from skillgauge.trigger.verdict import TriggerTrial

NOT_DUE = Unmeasured(cause="skipped", detail="the change cannot affect it, so it was not run")
_UNCHOSEN = "they belong to siblings that PATH or --skill leaves out"
Planned = Case[GroupCase]


class _TriggerFollowing(FollowingUp[GroupCase, TriggerTrial | None]):
    def grade(self, case: Planned, attempts: Sequence[Attempt]) -> Steps[Sequence[TriggerRow]]:
        return (yield from super().grade(case, attempts)) if case.arms else [Row(grade=None, missing=NOT_DUE)]

    def results_in(self, case: Planned, row: TriggerRow) -> Mapping[Hashable, bool]:
        return dict(enumerate(case.source.result([row]).outcomes))


class ChangedTriggers:
    """Narrows a `plan` to the `due` cases. Their skills' other cases count only where a trial of them is saved."""

    def __init__(self, whole: TriggerPlan, diff: Diff, doubted: Collection[Skill]) -> None:
        self._diff, self._run = diff, whole.run
        in_full = {*doubted, *diff.with_fewer_cases, *self._failed_in_another_state()}
        self._unrun = list(self._left_out(whole))
        self.due = self._in_order(
            [
                case
                for case in whole.experiment.cases
                if case.source.group in diff.relisted
                or case.source.case in diff.new_cases
                or not in_full.isdisjoint(case.source.watched)
            ]
        )
        skills = set[Skill]().union(*{case.source.watched for case in self.due})
        skills.update(skill for group in diff.relisted for skill in group.skills)
        due = set(self.due)
        others = [case for case in whole.experiment.cases if case not in due and case.source.watched & skills]
        saved = [case for case in others if all(saved_trial(self._run, spec) for spec in case.arms.values())]
        cases = [*self.due, *saved, *(replace(case, arms={}) for case in set(others).difference(saved))]
        rule = whole.experiment.rule
        assert isinstance(rule, LeadByTwo)
        rule.cases = cases
        self.following = _TriggerFollowing(whole.experiment, trials_needed(len(self.due)))
        self.plan = replace(
            whole.only(skills), experiment=replace(whole.experiment, cases=cases, grader=self.following)
        )
        if diff.base and self.due and self._run.logged_in:
            self._plan_base(whole)

    def _failed_in_another_state(self) -> Iterator[Skill]:
        """Yield the skills whose saved failure is from other descriptions, such as those of an earlier push."""
        run, models = self._run, ModelChoice(named=self._run.model_name, uses=[])
        for skill, evidence in saved_triggers(run.store, self._diff.target, models).items():
            if not evidence.data["passed"] and (evidence.siblings_changed or not evidence.is_fresh):
                yield skill

    def _left_out(self, whole: TriggerPlan) -> Iterator[str]:
        """Yield the reason for each case that the change could break, and that cannot run."""
        target, relisted = self._diff.target, self._diff.relisted
        for case, reason in whole.skipped:
            if case in self._diff.new_cases or (case.skill and target.group_of[case.skill] in relisted):
                yield reason
        unchosen = tuple(skill for group in relisted for skill in group.skills if skill not in target.skills)
        with suppress(BadInput):
            cases = load_suite(replace(target, skills=unchosen)).triggers if unchosen else ()
            yield from (_UNCHOSEN for case in cases if case.should_trigger and case.skill in unchosen)

    def _in_order(self, cases: Sequence[Planned]) -> list[Planned]:
        """Take the changed skills' positives, then one positive of each sibling in turn, and the negatives last.

        A sibling's prompt comes early if it has words that a description has gained or lost, or else that it has.
        Among equals, the sibling's own description decides.
        """
        changed = [member for members in self._diff.relisted.values() for member in members]
        wording, edited = set[str](), set[str]()
        for skill in changed:
            earlier = self._diff.before.get(skill)
            wording |= (terms := set(terms_of(f"{skill.name} {skill.listing_text}")))
            edited |= terms ^ set(terms_of(f"{earlier.name} {earlier.listing_text}") if earlier else ())

        def shared(text: str) -> int:
            words = set(terms_of(text))
            return 3 * len(words & edited) + len(words & wording)

        def nearness(case: Planned) -> tuple[int, int]:
            return shared(case.source.case.prompt), shared(case.skill.listing_text) if case.skill else 0

        turns: dict[Skill | None, Iterator[int]] = {}

        def rank(case: Planned) -> tuple[int, int]:
            own = case.source.case
            is_first = own.skill in changed or own in self._diff.new_cases
            step = (0 if is_first else 1) if own.should_trigger else (2 if is_first else 3)
            return step, next(turns.setdefault(own.skill if own.should_trigger else None, count()))

        return sorted(sorted(cases, key=nearness, reverse=True), key=rank)

    def _plan_base(self, whole: TriggerPlan) -> None:
        base, before = self._diff.base, self._diff.before
        assert base is not None
        counterparts: dict[TriggerCase, list[Planned]] = {}
        for case in self.due:
            own, watched = case.source.case, frozenset(before[each] for each in case.source.watched if each in before)
            if watched:
                earlier = replace(
                    own, skill=own.skill and before[own.skill], scope=frozenset() if own.skill else watched
                )
                counterparts.setdefault(earlier, []).append(case)
        everyone = replace(base, skills=tuple(base.group_of))
        plan = plan_triggers(
            self._run, everyone, Suite(triggers=tuple(counterparts)), whole.options, recall_misrouted=False
        )
        for planned in plan.experiment.cases:
            self.following.on_base |= dict.fromkeys(counterparts[planned.source.case], (plan.experiment, planned))
        known = dict(self._in_evidence())
        for earlier, cases in counterparts.items():
            if (is_right := known.get((earlier.skill, earlier.situation, earlier.should_trigger))) is not None:
                self.following.known |= dict.fromkeys(cases, is_right)

    def _in_evidence(self) -> Iterator[tuple[tuple[Skill | None, str, bool], bool]]:
        """Yield whether each case was right on the base, where that was measured in this way on this set-up."""
        run, base = self._run, self._diff.base
        assert base is not None
        by_skill = grouped(self._diff.earlier_suite.triggers, lambda case: case.skill)
        for skill, evidence in saved_triggers(run.store, base, ModelChoice(named=run.model_name, uses=[])).items():
            data = evidence.data
            is_alike = data.get("mid_session", False) == run.options.mid_session and not data["case_files"]
            is_alike &= evidence.cli_version == run.measured_with["cli_version"]
            if evidence.is_fresh and is_alike and not evidence.siblings_changed and not data["cases"]["unmeasured"]:
                failed = {situation_of(failure["prompt"], failure.get("scene")) for failure in data["failures"]}
                for case in by_skill.get(skill, ()):
                    yield (skill, case.situation, case.should_trigger), case.situation not in failed

    def cases(self, rows: Results) -> Iterator[ChangedCase]:
        labels = self._diff.target.labels
        for case in self.due:
            own, result = case.source.case, case.source.result(rows.rows(case))
            suspect, is_mended = self.following.suspects.get(case), self.following.known.get(case) is False
            if not (suspect or is_mended) or (result.status == "pass" and not is_mended):
                continue
            if result.status == "unmeasured" and not suspect:
                continue
            fired = [
                labels.get(each, each.name) if isinstance(each, Skill) else each for each in result.first_trial().fired
            ]
            wanted = f"{'' if own.should_trigger else 'not '}{labels[own.skill]}" if own.skill else "no skill"
            flip = worst_flip(suspect) if suspect and case in self.following.on_base else "new"
            yield {
                "kind": "trigger",
                "name": own.prompt,
                "skill": labels[own.skill] if own.skill else None,
                "path": str(own.skill.folder) if own.skill else None,
                "source": f"{own.file}:{own.line}",
                "outcome": "mended" if result.status == "pass" else flip,
                "detail": f"expected {wanted}, and {fired_in_turn(fired)} fired",
                "fails": False,
            }

    def coverage(self, rows: Results) -> Coverage:
        lost = [its_rows[0].missing for case in self.due if (its_rows := rows.rows(case)) and its_rows[0].missing]
        return {
            "due": len(self.due) + len(self._unrun),
            "measured": len(self.due) - len(lost),
            "reason": most_common([*(why.reason for why in lost if why), *self._unrun]),
        }

    def unfinished(self, rows: Results) -> set[Skill]:
        """Return the skills that lack trials only because those were not due or, with --fit, had no room."""
        causes = ("skipped", "cap") if self._run.options.fit else ("skipped",)
        lacking = [
            (case, row.missing.cause) for case in self.plan.experiment.cases for row in rows.rows(case) if row.missing
        ]
        excused = set[Skill]().union(*(case.concerns for case, cause in lacking if cause in causes))
        return excused.difference(*(case.concerns for case, cause in lacking if cause not in causes))

    def barely_measured(self, rows: Results) -> set[Skill]:
        """Return the skills whose cases of the first step are unfinished. Without those, the run says too little."""
        changed = {member for members in self._diff.relisted.values() for member in members}
        own = [case for case in self.due if case.source.case.should_trigger and case.skill in changed] or self.due[:1]
        return {
            skill for case in own if not case.source.result(rows.rows(case)).trials for skill in case.source.watched
        }

    def in_order(self, skills: Collection[Skill]) -> list[Skill]:
        """Order some skills by their first case."""
        ordered = dict.fromkeys((*(case.skill for case in self.due if case.skill), *self._diff.target.skills, *skills))
        return [skill for skill in ordered if skill in skills]
