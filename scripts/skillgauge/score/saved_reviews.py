"""The judge's saved verdicts, which hold for as long as the text that it read is the same."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from skillgauge.catalog.references import reference_files
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.records.score import JudgeEvidence
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable
from skillgauge.store.database import Store
from skillgauge.store.evidence import Evidence, has_evidence, judge_history, judgements_of
from skillgauge.trigger.shared import joined, marks_of, shared_with


def judged_files(skill: Skill) -> dict[str, str]:
    """Return the text that the judge reads, by relative path. Lint reports a reference that cannot be read."""
    files = {SKILL_FILE: skill.text}
    for name in reference_files(skill):
        with suppress(Unreadable):
            files[name] = skill.read(name)
    return files


def verdict_on(store: Store, files: dict[str, str], model: str | None) -> Evidence[JudgeEvidence] | None:
    """Return the latest verdict on a text from a run on `model`, or else from any run."""
    return _preferred(judgements_of(store, digest(files)), model)


def saved_reviews(
    store: Store, target: Target, models: Mapping[Skill, str | None]
) -> dict[Skill, Evidence[JudgeEvidence] | None]:
    shared = shared_with(target)
    skills = target.skills if shared.files or has_evidence(store, "judge") else ()
    return {skill: review_of(store, skill, shared.reviews(skill), models[skill]) for skill in skills}


def review_of(
    store: Store, skill: Skill, shared: Sequence[Evidence[JudgeEvidence]], model: str | None, *, latest: bool = False
) -> Evidence[JudgeEvidence] | None:
    """Return the verdict on a skill's present text, from any folder and under any name, or else its latest.

    A verdict of this machine comes before a shared one, unless the `latest` of the two is asked for.
    """
    files = judged_files(skill)

    def on(text: dict[str, str]) -> Evidence[JudgeEvidence] | None:
        key, mine = digest(text), verdict_on(store, text, model)
        theirs = _preferred(
            [review for review in shared if review.content_key == key and _cites_only(review, text)], model
        )
        return theirs if not mine or (latest and theirs and theirs.is_after(mine)) else mine

    fresh = on(files)
    history = [] if fresh else joined(judge_history(store, marks_of(skill)), shared)
    for name in dict.fromkeys(review.skill.name for review in history if review.skill.name != skill.name):
        fresh = fresh or on(files | {SKILL_FILE: _named(skill, name)})
    earlier = (review for review in history if review.skill.path == skill.identity or review.skill.is_gone)
    return replace(fresh, is_fresh=True) if fresh else next(earlier, None)


def _preferred(verdicts: Sequence[Evidence[JudgeEvidence]], model: str | None) -> Evidence[JudgeEvidence] | None:
    return max(verdicts, key=lambda verdict: verdict.data["run_model"] == model, default=None)


def _cites_only(verdict: Evidence[JudgeEvidence], files: dict[str, str]) -> bool:
    """Tell whether a verdict points only to files that the judge was given. A report shows the lines that it names."""
    return all(deduction["file"] in files for deduction in verdict.data["deductions"])


def _named(skill: Skill, name: str) -> str:
    """Return SKILL.md with another name in its `name` field."""
    field = rf"(?m)^(name *:[ \t]*[\"']?){re.escape(skill.name)}"
    return re.sub(field, lambda found: found[1] + name, skill.text, count=1)
