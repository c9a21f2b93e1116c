"""Asking the judge about skills, and saving its verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.experiment.judge import MAX_QUESTION_BYTES, Judge, Question
from skillgauge.experiment.prompts import enclosed, system_prompt
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.replies import AGENTS, SkillJudgeReply
from skillgauge.records.score import JudgeEvidence
from skillgauge.score.review import fault_in, verdict
from skillgauge.score.saved_reviews import judged_files, verdict_on
from skillgauge.settings.digest import digest
from skillgauge.store.evidence import Evidence, save_evidence
from skillgauge.trigger.evidence import marks_of

_AGENT = AGENTS[SkillJudgeReply]
_TAG_BYTES = 400
_LEAST_ROOM_BYTES = 50_000


@dataclass(frozen=True, kw_only=True)
class Review:
    """The questions about one skill: one, or several when its references do not fit in one."""

    skill: Skill
    files: dict[str, str]
    questions: tuple[Question[SkillJudgeReply], ...]


def plan_reviews(judge: Judge, skills: Sequence[Skill], *, only_changed: bool) -> list[Review]:
    """Return a review for each skill that loads and has no verdict, or none from this model and prompt."""
    run, reviews = judge.run, []
    for skill in skills:
        if skill.load_problem or not skill.front.body.strip():
            continue
        files = judged_files(skill)
        saved = None if run.options.fresh else verdict_on(run.store, files, run.measured_with["model"])
        present = (judge.claude and judge.claude.model, digest(system_prompt(_AGENT)))
        if not (saved and (only_changed or (saved.model, saved.data["prompt_key"]) == present)):
            check = partial(fault_in, files=files)
            questions = tuple(
                Question(reply=SkillJudgeReply, text=enclosed(part), check=check) for part in _parts(files)
            )
            reviews.append(Review(skill=skill, files=files, questions=questions))
    return reviews


def judge_skills(judge: Judge, reviews: Sequence[Review]) -> dict[Skill, Unmeasured]:
    """Save a verdict for each review, and return why for those that got none."""
    outcomes = iter(judge.ask("Judge", [question for review in reviews for question in review.questions]))
    failures = {}
    for review in reviews:
        answers = [next(outcomes) for _ in review.questions]
        replies = [answer for answer in answers if isinstance(answer, Measured)]
        if failure := next((answer for answer in answers if isinstance(answer, Unmeasured)), None):
            failures[review.skill] = failure
            continue
        assert judge.claude is not None
        criteria, run_model = verdict([reply.data for reply in replies], review.files), judge.run.measured_with["model"]
        evidence = Evidence(
            skill=marks_of(review.skill),
            content_key=digest(review.files),
            model=judge.claude.model,
            cli_version=judge.claude.version,
            data=JudgeEvidence(**criteria, prompt_key=digest(system_prompt(_AGENT)), run_model=run_model),
            run_id=judge.run.id,
        )
        save_evidence(judge.run.store, "judge", evidence)
    return failures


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
