"""The judge's saved verdicts, which hold for as long as the text that it read is the same."""

from contextlib import suppress

from skillgauge.catalog.references import reference_files
from skillgauge.catalog.skill import SKILL_FILE, Skill, Target, read_markdown
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable
from skillgauge.store.database import Store
from skillgauge.store.evidence import Saved, evidence_about, evidence_for_content, has_evidence


def judged_files(skill: Skill) -> dict[str, str]:
    """Return the text that the judge reads, by relative path. Lint reports a reference that cannot be read.

    A link that leads out of the skill's plugin or skills folder is not followed: its text would go to the model.
    """
    files = {SKILL_FILE: skill.text}
    homes = (skill.identity, (skill.plugin.root if skill.plugin else skill.folder.parent).resolve())
    for name in reference_files(skill):
        with suppress(Unreadable, RuntimeError, OSError):
            if any((skill.folder / name).resolve().is_relative_to(home) for home in homes):
                files[name] = read_markdown(skill.folder / name)
    return files


def saved_reviews(store: Store, target: Target) -> dict[Skill, Saved]:
    """Return the verdict on each skill's present text, from any folder, or else the skill's latest."""
    saved = {}
    for skill in target.skills if has_evidence(store, "judge") else ():
        fresh = evidence_for_content(store, "judge", digest(judged_files(skill)))
        for evidence in (fresh or evidence_about(store, "judge", skill.identity))[:1]:
            saved[skill] = Saved(evidence=evidence, is_fresh=bool(fresh))
    return saved
