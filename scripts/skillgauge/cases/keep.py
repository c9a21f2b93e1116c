"""Keeping a prompt that was tried as a trigger case."""

import json
import os
from contextlib import suppress
from pathlib import Path

from skillgauge.cases.case import TriggerCase
from skillgauge.cases.load import load_suite
from skillgauge.catalog.skill import Component
from skillgauge.catalog.target import Target
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import create_files, read_bytes, replace_file, written_at
from skillgauge.text.phrases import shown

# JSON holds any text as it is, and a line can be added without touching the others.
_FILE = "evals/trigger-cases.jsonl"


def keep(target: Target, case: TriggerCase) -> TriggerCase:
    """Return the case as later runs will find it, after adding it to a file if none has it.

    The target must hold the case's skill. If the file would not give the case back, it is left as it was.
    """
    if known := _found(target, case):
        return known
    skill = case.skill
    if skill and not isinstance(skill, Component):  # its place names the skill, even after a rename
        folder, label = skill.folder, dict[str, object](should_trigger=True)
    else:
        folder, label = target.root, {"expected_skill": skill.listed_name if skill else "none"}
    file = written_at(folder / _FILE, folder)
    before, had_folder = read_bytes(file) if os.path.lexists(file) else None, file.parent.exists()
    line = json.dumps({"query": case.prompt, **label}, ensure_ascii=False).encode()
    if before is None:
        create_files({file: line + b"\n"})
    else:
        end = b"\r\n" if b"\r\n" in before else b"\n"
        replace_file(file, before + (end if before and not before.endswith(b"\n") else b"") + line + end)
    if kept := _found(target, case):
        return kept
    faults = [str(fault) for fault in load_suite(target, to_list=True).faults if fault.file == file]
    _restore(file, before, had_folder=had_folder)
    cause = "\n".join(faults) or f"no run would find it in {shown(file)}; see whether that file is ignored"
    raise BadInput(f"the prompt was not saved: {cause}")


def _found(target: Target, case: TriggerCase) -> TriggerCase | None:
    def is_same(other: TriggerCase) -> bool:
        is_alike = (other.situation, other.should_trigger) == (case.situation, case.should_trigger)
        return is_alike and other.skill is case.skill and not other.alternatives

    return next(filter(is_same, load_suite(target, to_list=True).triggers), None)


def _restore(file: Path, before: bytes | None, *, had_folder: bool) -> None:
    if before is not None:
        replace_file(file, before)
        return
    with suppress(OSError):
        file.unlink()
        if not had_folder:
            file.parent.rmdir()
