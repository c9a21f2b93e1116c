"""OLD and NEW as two versions of one skill, from folders or git revisions. The work tree is never touched."""

import os
from pathlib import Path

from skillgauge.catalog.discover import discover, narrow
from skillgauge.catalog.git import commit_of
from skillgauge.catalog.revisions import at_revision
from skillgauge.catalog.target import Target
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import listed


def load_versions(
    old: str, new: str, path: Path | None, names: tuple[str, ...], scratch: Path
) -> tuple[Target, Target]:
    """Return a target of one skill for each side. A revision's skill is at `REV:path`, `path`, or the other side's."""
    folders = [Path(side) for side in (new, old) if os.path.exists(side)]
    place = path or next(iter(folders), Path())
    before, after = (
        discover(Path(side)) if os.path.exists(side) else at_revision(side, place, scratch) for side in (old, new)
    )
    before, after = narrow(before, names), narrow(after, names)
    if len(before.skills) == len(after.skills) == 1:
        return before, after
    earlier = {skill.name: skill for skill in before.skills}
    shared = [skill for skill in after.skills if skill.name in earlier]
    changed = [skill.name for skill in shared if len(shared) == 1 or skill.text != earlier[skill.name].text]
    if len(changed) != 1:
        found = (
            f"{listed(changed, 8)} differ" if changed else "no SKILL.md differs" if shared else "no skill is in both"
        )
        raise BadInput(f"compare takes one skill at a time, and {found}; choose with --skill NAME")
    return narrow(before, changed), narrow(after, changed)


def is_revision(side: str) -> bool:
    try:
        return bool(commit_of(Path(), side))
    except BadInput:
        return False
