"""A task's working folder: filling it from a scene, and keeping what the trial left there."""

import json
import os
import shutil
import uuid
from pathlib import Path

import msgspec

from skillgauge.catalog.skill import NEVER_SEARCHED
from skillgauge.records.transcript import SavedOutput, Transcript, TranscriptFile, Trial
from skillgauge.runner.spec import Scene, TrialSpec
from skillgauge.settings.digest import sha256_of
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.outputs import TRANSCRIPT, WORKSPACE, output_folder

# What a saved transcript has in place of the arm's folder, which differs between runs.
ARM_LABEL = "<skill>"


def fill(workspace: Path, scene: Scene) -> None:
    for place, source in scene.files.items():
        (workspace / place).parent.mkdir(parents=True, exist_ok=True)
        (workspace / place).write_bytes(source if isinstance(source, bytes) else source.read_bytes())


def keep(workspace: Path, spec: TrialSpec, transcript: Transcript) -> Trial:
    """Copy a workspace into the state folder, with the transcript beside it."""
    text = json.dumps(msgspec.to_builtins(transcript))
    for folder, label in ((workspace, "."), (spec.arm.root, ARM_LABEL)):
        text = text.replace(json.dumps(str(folder))[1:-1], label) if folder else text
    transcript = msgspec.convert(json.loads(text), Transcript)
    name, inputs, created, changed = uuid.uuid4().hex, spec.scene.files, [], []
    try:
        (output_folder(name) / WORKSPACE).mkdir(parents=True)
        for place in _regular_files(workspace):
            copy = output_folder(name) / WORKSPACE / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(workspace / place, copy)
            if place not in inputs:
                created.append(place)
            elif sha256_of(copy) != sha256_of(inputs[place]):
                changed.append(place)
        readable = TranscriptFile(reply=transcript.reply, calls=transcript.calls)
        (output_folder(name) / TRANSCRIPT).write_text(json.dumps(readable), encoding="utf-8")
    except OSError as error:
        raise CannotMeasure(f"a task's output cannot be saved: {error}") from error
    return Trial(transcript=transcript, output=SavedOutput(name=name, created=tuple(created), changed=tuple(changed)))


def _regular_files(workspace: Path) -> list[str]:
    """Links are left out, since one could lead a judge to any file of the user's."""
    found = []
    for folder, subfolders, files in os.walk(workspace):
        subfolders[:] = set(subfolders) - NEVER_SEARCHED
        paths = (Path(folder, name) for name in files)
        found += [path.relative_to(workspace).as_posix() for path in paths if path.is_file() and not path.is_symlink()]
    return sorted(found)
