"""Asking the judge about skills, and saving its verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.experiment.experiment import Attempt, Case, Experiment, Grader, Row
from skillgauge.experiment.judge import MAX_QUESTION_BYTES, Judge, Question
from skillgauge.experiment.prompts import enclosed, system_prompt
from skillgauge.experiment.run import Run, model_setup
from skillgauge.experiment.scheduler import Steps
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.common import Estimate
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.replies import AGENTS, SkillJudgeReply
from skillgauge.records.score import JudgeEvidence
from skillgauge.score.review import fault_in, verdict
from skillgauge.score.saved_reviews import judged_files, verdict_on
from skillgauge.settings.digest import digest
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.trigger.evidence import marks_of

JUDGE_CALLS = "judge calls"
_TAG_BYTES = 400
_LEAST_ROOM_BYTES = 50_000


@dataclass(frozen=True, kw_only=True)
class Review:
    """The questions about one skill: one, or several when its references do not fit in one."""

    skill: Skill
    files: dict[str, str]
    questions: tuple[Question[SkillJudgeReply], ...]


def plan_reviews(run: Run, skills: Sequence[Skill], *, only_changed: bool) -> Experiment[Review, None]:
    """Review each skill that loads and has no verdict, or none from this model and prompt."""
    judge, cases = Judge(run), []
    for skill in (skill for skill in skills if not skill.load_problem and skill.front.body.strip()):
        files = judged_files(skill)
        saved = None if run.options.fresh else verdict_on(run.store, files, run.measured_with["model"])
        if saved and (only_changed or (saved.model, saved.data["prompt_key"]) == (judge.model, _prompt_key())):
            continue
        check = partial(fault_in, files=files)
        questions = tuple(Question(reply=SkillJudgeReply, text=enclosed(part), check=check) for part in _parts(files))
        review = Review(skill=skill, files=files, questions=questions)
        cases.append(Case(source=review, skill=skill, concerns=frozenset([skill])))
    return Experiment(what=JUDGE_CALLS, run=run, cases=cases, grader=_Reviewer(judge))


class _Reviewer(Grader[Review, None]):
    """Saves each verdict as evidence, from which the score is computed."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.run = judge, judge.run

    def grade(self, case: Case[Review], attempts: Sequence[Attempt]) -> Steps[Sequence[Row[None]]]:
        review, answers = case.source, (yield from self.judge.ask(case.source.questions))
        if failure := next((answer for answer in answers if isinstance(answer, Unmeasured)), None):
            return [Row(grade=None, missing=failure)]
        criteria = verdict([answer.data for answer in answers if isinstance(answer, Measured)], review.files)
        evidence = Evidence(
            skill=marks_of(review.skill),
            content_key=digest(review.files),
            model=self.judge.model,
            cli_version=model_setup(self.judge.connection).cli_version,
            data=JudgeEvidence(**criteria, prompt_key=_prompt_key(), run_model=self.run.measured_with["model"]),
            run_id=self.run.id,
        )
        save_evidence(self.run.store, "judge", evidence)
        return [Row(grade=None)]

    def estimate(self, case: Case[Review], trials: Mapping[TrialSpec, object]) -> list[Estimate]:
        will_ask = self.run.options.dry_run or self.judge.is_ready
        return [self.judge.estimate(JUDGE_CALLS, case.source.questions)] if will_ask else []


def _prompt_key() -> str:
    return digest(system_prompt(AGENTS[SkillJudgeReply]))


def _parts(files: dict[str, str]) -> Iterator[list[tuple[str, str]]]:
    """Yield SKILL.md with as much of the references as fits beside it, until all of them have been shown."""
    main = (SKILL_FILE, files[SKILL_FILE])
    room = max(MAX_QUESTION_BYTES - len(main[1].encode()) - 5 * _TAG_BYTES, _LEAST_ROOM_BYTES)
    part, used = [main], 0
    for name, text in files.items():
        step = len(text) if len(text.encode()) + _TAG_BYTES <= room else room // 5  # a character is up to 4 bytes
        for piece in (text[start : start + step] for start in range(0, len(text), step or 1) if name != SKILL_FILE):
            size = len(piece.encode()) + _TAG_BYTES
            if used + size > room:
                yield part
                part, used = [main], 0
            if part[-1][0] == name:
                part[-1] = (name, part[-1][1] + piece)
            else:
                part.append((name, piece))
            used += size
    yield part
