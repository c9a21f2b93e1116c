"""A proposed change to a user's file: always shown as a diff, and written only when asked."""

from pathlib import Path

from skillgauge.catalog.skill import Skill, Target
from skillgauge.records.improve import ProposedChange
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_bytes, replace_file, unified_diff, written_at
from skillgauge.text.phrases import shown


class PendingEdit:
    """A file as it was when the command began. `named` is the path that the user gave."""

    def __init__(self, file: Path, named: Path, *, apply: bool) -> None:
        self.file, self.before = file, read_bytes(file)
        self._place = written_at(file, named) if apply else None

    def settle(self, after: bytes) -> ProposedChange:
        """Return the diff to the new content, and write it if asked. An edit made meanwhile is never overwritten."""
        place = self._place if after != self.before else None
        if place and read_bytes(self.file) != self.before:
            raise BadInput(f"{shown(self.file)} was edited during the run, so nothing was written; run this again")
        if place:
            replace_file(place, after)
        diff = unified_diff(self.file, self.before, after).decode(errors="replace")
        return {"file": str(self.file), "diff": diff, "applied": place is not None}


def only_skill(target: Target) -> Skill:
    if len(target.skills) != 1:
        names = ", ".join(skill.name for skill in target.skills[:10])
        raise BadInput(f"this works on one skill at a time; choose with --skill NAME ({names})")
    return target.skills[0]
