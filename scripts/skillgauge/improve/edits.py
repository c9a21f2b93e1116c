"""A proposed change to a user's files: always shown as a diff, and written only when asked."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from skillgauge.catalog.edit import editable_text, splice
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.records.improve import EditRow, ProposedChange
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import create_files, read_bytes, replace_file, unified_diff, written_at
from skillgauge.text.phrases import shown


class PendingEdit:
    """Some files as they were when the command began, the main one first. `named` is the path that the user gave."""

    def __init__(self, files: Iterable[Path], named: Path, *, apply: bool) -> None:
        self.before, self._named = {file: read_bytes(file) for file in files}, named
        if apply:  # so that a link which leads out is refused before anything is spent
            written_at(next(iter(self.before)), named)

    def with_edits(self, edits: Iterable[EditRow], folder: Path) -> dict[Path, bytes]:
        """Return the content of each file that some edits change. Line ends and a byte-order mark are kept."""
        after: dict[Path, bytes] = {}
        for edit in edits:
            file, end = folder / edit["file"], edit["at"] + len(edit["old"])
            data = after.get(file, self.before.get(file, b""))
            if editable_text(data)[edit["at"] : end] != edit["old"]:
                raise _edited_meanwhile(file)
            after[file] = splice(data, [(edit["at"], end, edit["new"])])
        return after

    def settle(self, after: Mapping[Path, bytes], *, write: bool) -> ProposedChange:
        """Return the diff to the new contents, and `write` them."""
        changed = {file: data for file, data in after.items() if data != self.before.get(file)}
        if write and changed:
            self._write(changed)
        diff = b"".join(unified_diff(file, self.before.get(file, b""), data) for file, data in changed.items())
        main = str(next(iter(self.before)))
        return {"file": main, "diff": diff.decode(errors="replace"), "applied": write and bool(changed)}

    def _write(self, changed: Mapping[Path, bytes]) -> None:
        """Write all of the files or none. An edit made meanwhile is never overwritten."""
        places = {file: written_at(file, self._named) for file in changed}
        for file in (*self.before, *changed):
            if (read_bytes(file) if os.path.lexists(file) else None) != self.before.get(file):
                raise _edited_meanwhile(file)
        created = {places[file]: data for file, data in changed.items() if file not in self.before}
        create_files(created)
        replaced = []
        try:
            for file in (file for file in changed if file in self.before):
                replace_file(places[file], changed[file])
                replaced.append(file)
        except BaseException:
            for file in replaced:
                replace_file(places[file], self.before[file])
            for place in created:
                place.unlink()
            raise


def _edited_meanwhile(file: Path) -> BadInput:
    return BadInput(f"{shown(file)} was edited during the run, so nothing was written; run this again")


def only_skill(target: Target) -> Skill:
    if len(target.skills) != 1:
        names = ", ".join(skill.name for skill in target.skills[:10])
        raise BadInput(f"this works on one skill at a time; choose with --skill NAME ({names})")
    return target.skills[0]
