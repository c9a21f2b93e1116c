"""What has changed since a git revision."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from skillgauge.catalog.git import branch_point, git, repository_root, without_filters
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import Unreadable, read_bytes


class Changes:
    """The files that differ between the work tree and the point where this branch left a revision.

    Untracked files count as changed. `files` holds real paths; the methods take a path that may go through links.
    """

    def __init__(self, folder: Path, revision: str) -> None:
        self.commit, self._root = branch_point(folder, revision), repository_root(folder)
        self.files = {*self._differing(), *self._ls_files("--others", "--exclude-standard")}
        self._folders = {folder for file in self.files for folder in file.parents}
        self._resolve = cache(self._follow_links)
        self._submodule = cache(self._read_submodule)

    def touches(self, path: Path) -> bool:
        """Tell whether a change lies at or below a path, or changes where it leads."""
        real, is_changed = self._resolve(path)
        if is_changed or real in self._folders:
            return True
        inner = self._submodule(real if os.path.isdir(real) else real.parent)
        return inner is not None and inner.touches(real)

    def is_untracked(self, file: Path) -> bool:
        """Tell whether git cannot say that a file is unchanged: it is excluded, say, or outside the repository."""
        real = self._resolve(file)[0]
        if real in self._tracked:
            return False
        inner = self._submodule(real.parent)
        return inner is None or inner.is_untracked(real)

    def earlier_text(self, file: Path) -> str:
        """Return a file's text at the revision, or "" when it did not exist or a link on the way to it has changed."""
        folder, is_moved = self._resolve(file.parent)
        if is_moved or not folder.is_relative_to(self._root):
            return ""
        name = (folder / file.name).relative_to(self._root).as_posix()
        try:
            data = git(self._root, "cat-file", "blob", f"{self.commit}:{name}")
        except BadInput:
            return ""
        return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    @cached_property
    def _tracked(self) -> set[Path]:
        return set(self._ls_files("--cached"))

    def _ls_files(self, *which: str) -> Iterator[Path]:
        names = git(self._root, "ls-files", "-z", *which).split(b"\0")
        return (self._root / os.fsdecode(name) for name in names if name)

    def _differing(self) -> Iterator[Path]:
        """Yield the tracked files that differ from the base commit.

        This avoids `git diff`, which would write the index, and run git in each submodule under that one's
        configuration.
        """
        command = ("diff-index", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty")
        fields = os.fsdecode(git(self._root, *without_filters(self._root), *command, self.commit, "--")).split("\0")
        for about, name in zip(fields[::2], fields[1::2], strict=False):
            old_mode, mode, blob, *_ = about.removeprefix(":").split()
            if old_mode != mode or not _is_blob(self._root / name, blob):
                yield self._root / name

    def _follow_links(self, path: Path) -> tuple[Path, bool]:
        """Return where a path leads, and whether that, or a link or submodule on the way, has changed."""
        if path == path.parent:
            return path, False
        folder, is_changed = self._resolve(path.parent)
        step = Path(os.path.normpath(folder / path.name))
        is_changed = is_changed or step in self.files
        if not os.path.islink(step):
            return step, is_changed
        if not os.path.exists(step):  # it dangles, or is a loop
            real = Path(os.path.realpath(step))
            return real, is_changed or not self.files.isdisjoint((real, *real.parents))
        real, leads_to_change = self._resolve(folder / os.readlink(step))
        return real, is_changed or leads_to_change

    def _read_submodule(self, folder: Path) -> "Changes | None":
        """Return the uncommitted changes of the submodule that holds a real folder."""
        if folder == self._root or not folder.is_relative_to(self._root):
            return None
        if folder not in self._tracked:
            return self._submodule(folder.parent)
        with suppress(BadInput):
            if repository_root(folder) == folder:
                return Changes(folder, "HEAD")
        return None


def _is_blob(file: Path, blob: str) -> bool:
    """Tell whether a file has a blob's content, line ends apart. Git may list it only because its date changed."""
    try:
        data = os.fsencode(os.readlink(file)) if os.path.islink(file) else read_bytes(file)
    except Unreadable:
        return False
    method = "sha1" if len(blob) == 40 else "sha256"
    return any(
        hashlib.new(method, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == blob
        for content in (data, data.replace(b"\r\n", b"\n"))
    )
