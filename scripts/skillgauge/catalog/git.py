"""Reading a repository that may be a stranger's. Nothing in it or in its configuration gets to start a program."""

import io
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from skillgauge.settings.errors import BadInput

_SETTINGS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_BLANK = "SKILLGAUGE_BLANK"
# A partial clone fetches a missing object with a program of its own choice. Git before 2.39.4 knows only the second.
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "/", _BLANK: ""}


def git(folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
    """Run git in a folder and return its output.

    A command that reads the work tree must be given `without_filters`, unless the repository is our own.
    """
    command = ["git", "--no-pager", *_SETTINGS, "-C", str(folder), *arguments]
    # GIT_CONFIG would hide from `git config` the filters that every other command still sees.
    variables = {name: value for name, value in (variables or os.environ).items() if name != "GIT_CONFIG"} | _VARIABLES
    try:
        done = subprocess.run(command, capture_output=True, input=given, env=variables, check=False)
    except OSError as error:
        raise BadInput(f"git is needed for this, and did not start: {error.strerror}") from error
    if done.returncode:
        raise BadInput(f"git: {done.stderr.decode(errors='replace').strip() or 'no such revision'}")
    return done.stdout


def without_filters(folder: Path) -> Iterator[str]:
    """Yield the options that blank every filter, whichever file defines it."""
    for key in os.fsdecode(git(folder, "config", "--list", "--name-only", "-z")).split("\0"):
        if key.startswith("filter."):
            # -c ends a key at its first "=", and --config-env needs git 2.31.
            yield from [f"--config-env={key}={_BLANK}"] if "=" in key else ["-c", f"{key}="]


def commit_of(folder: Path, revision: str) -> str:
    """Return the id of the commit that a revision names."""
    git(folder, "rev-parse", "--git-dir")
    try:
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except BadInput as error:
        advice = "In CI, fetch it first (with actions/checkout, `fetch-depth: 0`)"
        raise BadInput(f'git knows no revision "{revision}" here. {advice}') from error


def branch_point(folder: Path, revision: str) -> str:
    """Return the commit at which this branch left a revision. A shallow clone has none, and gets the revision."""
    commit = commit_of(folder, revision)
    try:
        return git(folder, "merge-base", commit, "HEAD").decode().strip()
    except BadInput:
        return commit


def repository_root(folder: Path) -> Path:
    """Return the real path of the root of a folder's repository."""
    return Path(os.path.realpath(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n"))))


def export_tree(root: Path, commit: str, folder: Path, destination: Path) -> None:
    """Write a folder as a commit has it. Unlike a checkout or an archive, this runs no filter and omits no file."""
    links = {}
    try:
        for mode, name, data in _blobs(root, commit, folder):
            file = destination / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if mode == b"120000":
                links[file] = os.fsdecode(data)
            else:
                file.write_bytes(data)
                file.chmod(0o755 if mode == b"100755" else 0o644)
        for file, leads_to in links.items():  # last, so that no file is written through one
            file.symlink_to(leads_to)
    except (OSError, ValueError) as error:
        raise BadInput(f"the files of commit {commit[:12]} cannot be written out: {error}") from error


def _blobs(root: Path, commit: str, folder: Path) -> Iterator[tuple[bytes, str, bytes]]:
    """Yield each file's mode, path and content, less those at a path that git itself would not check out."""
    listing = git(root, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", folder.as_posix()).split(b"\0")
    blobs = []
    for about, _, path in (line.partition(b"\t") for line in listing if line):
        mode, kind, blob = about.split()
        if kind == b"blob" and {b"", b"..", b".git"}.isdisjoint(path.lower().split(b"/")):
            blobs.append((mode, blob, os.fsdecode(path)))
    advice = "nothing is fetched for you, so in a partial clone check that revision out once"
    try:
        stream = io.BytesIO(git(root, "cat-file", "--batch", given=b"".join(blob + b"\n" for _, blob, _ in blobs)))
    except BadInput as error:
        raise BadInput(f"{error}; {advice}") from error
    for mode, _, name in blobs:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise BadInput(f"git lacks {name} of commit {commit[:12]}; {advice}")
        yield mode, name, stream.read(int(size) + 1)[:-1]
