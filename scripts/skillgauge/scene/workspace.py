"""A trial's working folder: filling it from a scene, and keeping what the trial left there."""

import json
import os
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from skillgauge.catalog.git import git
from skillgauge.catalog.skill import NEVER_SEARCHED
from skillgauge.records.outcome import CallFailed
from skillgauge.records.scene import Files, Scene, is_settings
from skillgauge.records.transcript import ARM_LABEL, SavedOutput, Transcript, TranscriptFile, Trial
from skillgauge.scene.harmless import harmless
from skillgauge.scene.shell import TIMEOUT_S, TrustedShell
from skillgauge.settings.digest import sha256_of
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.store.outputs import TRANSCRIPT, WORKSPACE, output_folder
from skillgauge.text.masking import masked

_COMMITTER = {"user.name": "Developer", "user.email": "developer@example.com", "commit.gpgsign": "false"}
# Where each input was first saved, by its hash, so that the runs of a large project share one copy of it.
_first_saved: dict[str, Path] = {}


def fill(scene: Scene, shell: TrustedShell) -> None:
    """Raises `CallFailed` when the scene cannot be set up, which says nothing about the skill."""
    workspace = shell.workspace
    workspace.mkdir(exist_ok=True)
    try:
        _lay(workspace, scene.project.files if scene.project else {})
        for place in scene.project.executable if scene.project else ():
            with suppress(FileNotFoundError):
                (workspace / place).chmod(0o755)
        _lay(workspace, scene.files)
        if scene.git:
            _commit(workspace, scene.git.branch)
            _lay(workspace, scene.git.changes)
    except (OSError, BadInput) as error:
        raise CallFailed("unusable", f"the workspace could not be set up: {error}", 0.0) from error
    scripts = [("bash", str(scene.scaffold.script))] if scene.scaffold else []
    if scene.scaffold:
        shell = replace(shell, rules=[*shell.rules, ("read", scene.scaffold.folder.resolve())])
    for command in (*scripts, *(("bash", "-c", line) for line in scene.setup)):
        if (done := shell.run(*command)).exit != 0:
            how = f"took over {TIMEOUT_S} s" if done.exit is None else f"exited with {done.exit}"
            ran, said = masked(command[-1])[-100:], masked(done.output)[-200:]
            raise CallFailed("unusable", f"the set-up `{ran}` {how}: {said}", 0.0)
    if scripts or scene.setup:
        for file in (file for file in (workspace / ".claude").glob("*") if is_settings(f".claude/{file.name}")):
            file.unlink()


def empty(workspace: Path) -> None:
    for entry in workspace.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _lay(workspace: Path, files: Files) -> None:
    """Settings are left out, and an agent loses the keys by which it could start a program."""
    for place, source in files.items():
        if not is_settings(place):
            file = workspace / place
            file.parent.mkdir(parents=True, exist_ok=True)
            data = source if isinstance(source, bytes) else source.read_bytes()
            is_agent = "/.claude/agents/" in f"/{place.lower()}"
            file.write_bytes(harmless(data.decode("utf-8-sig", "replace")).encode() if is_agent else data)
            file.chmod(0o755 if isinstance(source, Path) and source.stat().st_mode & 0o100 else 0o644)


def _commit(workspace: Path, branch: str) -> None:
    """Commit the workspace without the user's git configuration, so that every trial has the same id."""
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-01-01T12:00:00Z")
    variables = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_NOSYSTEM": "1", **dates}
    for arguments in (
        ("init", "--quiet", "--template=", "--initial-branch=main"),
        *(("config", key, value) for key, value in _COMMITTER.items()),
        ("add", "--all", "--force"),
        ("commit", "--quiet", "--allow-empty", "--message=Initial commit"),
        *([("checkout", "--quiet", "-B", branch)] if branch else []),
    ):
        git(workspace, *arguments, variables=variables)


def contents(workspace: Path) -> dict[str, str]:
    return {place: sha256_of(workspace / place) for place in _regular_files(workspace)}


def keep(workspace: Path, before: Mapping[str, str], mount: Path | None, transcript: Transcript) -> Trial:
    """Copy a workspace into the state folder, with the transcript beside it. `before` is its first `contents`."""
    text = json.dumps(msgspec.to_builtins(transcript))
    for folder, label in ((workspace, "."), (mount, ARM_LABEL)):
        text = text.replace(json.dumps(str(folder))[1:-1], label) if folder else text
    transcript = msgspec.convert(json.loads(text), Transcript)
    name, created, changed = uuid.uuid4().hex, [], []
    try:
        (output_folder(name) / WORKSPACE).mkdir(parents=True)
        for place, key in contents(workspace).items():
            copy = output_folder(name) / WORKSPACE / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            if place not in before:
                created.append(place)
            elif key != before[place]:
                changed.append(place)
            elif _is_linked(_first_saved.setdefault(key, copy), copy):
                continue
            shutil.copyfile(workspace / place, copy)
        readable = TranscriptFile(reply=transcript.reply, calls=transcript.calls, exchanges=transcript.exchanges)
        (output_folder(name) / TRANSCRIPT).write_text(json.dumps(readable), encoding="utf-8")
    except OSError as error:
        raise CannotMeasure(f"a task's output cannot be saved: {error}") from error
    return Trial(transcript=transcript, output=SavedOutput(name=name, created=tuple(created), changed=tuple(changed)))


def _is_linked(first: Path, copy: Path) -> bool:
    with suppress(OSError):
        copy.hardlink_to(first)
    return copy.exists()


def _regular_files(workspace: Path) -> list[str]:
    """Links are left out, since one could lead a judge to any file of the user's."""
    found = []
    for folder, subfolders, files in os.walk(workspace):
        subfolders[:] = set(subfolders) - NEVER_SEARCHED
        paths = (Path(folder, name) for name in files)
        found += [path.relative_to(workspace).as_posix() for path in paths if path.is_file() and not path.is_symlink()]
    return sorted(found)
