"""What has changed since a git revision."""

import io
import os
import subprocess
from pathlib import Path

from skillgauge.settings.errors import BadInput


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Run a git command that only reads. A repository's own configuration gets to start no program."""
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, input=given, check=False)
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


def export_tree(root: Path, commit: str, folder: Path, destination: Path) -> None:
    """Write a folder as a commit has it. Unlike a checkout or an archive, this runs no filter and omits no file."""
    listing = git(root, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", folder.as_posix()).split(b"\0")
    blobs = []
    for about, _, path in (line.partition(b"\t") for line in listing if line):
        mode, kind, blob = about.split()
        if kind == b"blob" and b".." not in path.split(b"/"):
            blobs.append((mode, blob, os.fsdecode(path)))
    stream = io.BytesIO(git(root, "cat-file", "--batch", given=b"".join(blob + b"\n" for _, blob, _ in blobs)))
    links = {}
    for mode, _, name in blobs:
        data, file = stream.read(int(stream.readline().split()[2]) + 1)[:-1], destination / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if mode == b"120000":
            links[file] = os.fsdecode(data)
        else:
            file.write_bytes(data)
            file.chmod(0o755 if mode == b"100755" else 0o644)
    for file, leads_to in links.items():  # last, so that no file is written through one
        file.symlink_to(leads_to)
