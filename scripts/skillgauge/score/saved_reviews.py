"""The judge's saved verdicts, which hold for as long as the text that it read is the same."""

import re
from contextlib import suppress

from skillgauge.catalog.references import reference_files
from skillgauge.catalog.skill import SKILL_FILE, Skill, Target
from skillgauge.records.score import JudgeEvidence
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable
from skillgauge.store.database import Store
from skillgauge.store.evidence import CountedEvidence, Evidence, has_evidence, judge_history, judgements_of
from skillgauge.trigger.evidence import marks_of


def judged_files(skill: Skill) -> dict[str, str]:
    """Return the text that the judge reads, by relative path. Lint reports a reference that cannot be read."""
    files = {SKILL_FILE: skill.text}
    for name in reference_files(skill):
        with suppress(Unreadable):
            files[name] = skill.read(name)
    return files


def verdict_on(store: Store, files: dict[str, str], model: str | None) -> Evidence[JudgeEvidence] | None:
    """Return the latest verdict on a text from a run on `model`, or else from any run."""
    return max(judgements_of(store, digest(files)), key=lambda one: one.data["run_model"] == model, default=None)


def saved_reviews(store: Store, target: Target, model: str | None) -> dict[Skill, CountedEvidence[JudgeEvidence]]:
    """Return the verdict on each skill's present text, from any folder and under any name, or else its latest."""
    saved = {}
    for skill in target.skills if has_evidence(store, "judge") else ():
        files = judged_files(skill)
        fresh = verdict_on(store, files, model)
        history = [] if fresh else judge_history(store, marks_of(skill))
        for name in dict.fromkeys(one.skill.name for one in history if one.skill.name != skill.name):
            fresh = fresh or verdict_on(store, files | {SKILL_FILE: _named(skill, name)}, model)
        earlier = (one for one in history if one.skill.path == skill.identity or one.skill.is_gone)
        if evidence := fresh or next(earlier, None):
            saved[skill] = CountedEvidence(evidence=evidence, is_fresh=bool(fresh))
    return saved


def _named(skill: Skill, name: str) -> str:
    """Return SKILL.md with another name in its `name` field."""
    field = rf"(?m)^(name *:[ \t]*[\"']?){re.escape(skill.name)}"
    return re.sub(field, lambda found: found[1] + name, skill.text, count=1)
