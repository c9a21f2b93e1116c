"""What has changed since a git revision."""

import os
import subprocess
from pathlib import Path

from skillgauge.settings.errors import BadInput


def git(folder: Path, *arguments: str) -> bytes:
    """Run a git command that only reads. A repository's own configuration gets to start no program."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    except OSError as error:
        raise BadInput(f"git is needed for this, and did not start: {error.strerror}") from error
    if done.returncode:
        raise BadInput(f"git: {done.stderr.decode(errors='replace').strip() or 'no such revision'}")
    return done.stdout


def commit_of(folder: Path, revision: str) -> str:
    """Return the id of the commit that a revision names."""
    git(folder, "rev-parse", "--git-dir")
    try:
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except BadInput as error:
        advice = "In CI, fetch it first (with actions/checkout, `fetch-depth: 0`)"
        raise BadInput(f'git knows no revision "{revision}" here. {advice}') from error


def repository_root(folder: Path) -> Path:
    """Return the root of a folder's repository, spelt as the folder is, links and all."""
    return Path(os.path.abspath(folder / git(folder, "rev-parse", "--show-cdup").decode().strip()))


class Changes:
    """The files that differ between the work tree and where this branch left a revision, untracked ones included."""

    def __init__(self, folder: Path, revision: str) -> None:
        commit = commit_of(folder, revision)
        self._root = repository_root(folder)
        try:
            self._base = git(folder, "merge-base", commit, "HEAD").decode().strip()
        except BadInput:  # a shallow clone has no common ancestor
            self._base = commit
        names = git(self._root, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", self._base, "--")
        names += git(self._root, "ls-files", "--others", "--exclude-standard", "-z")
        self.files = {self._root / os.fsdecode(name) for name in names.split(b"\0") if name}

    def earlier_text(self, file: Path) -> str:
        """Return a file's text at the revision, or "" when it did not exist."""
        try:
            data = git(self._root, "cat-file", "blob", f"{self._base}:{file.relative_to(self._root).as_posix()}")
        except BadInput:
            return ""
        return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
