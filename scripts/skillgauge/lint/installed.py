"""Whether a file reaches a plugin's users, and whether it starts there."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.git import git
from skillgauge.catalog.ignore import Ignores
from skillgauge.catalog.plugin import Plugin
from skillgauge.lint.faults import Fault, text_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import Unreadable, entries, read_bytes, refuse_link_out, upwards
from skillgauge.settings.links import link_out

# A shell survives a carriage return after an ordinary command, and not after these.
_SPOILT_BY_CR = rb"(?m)(?:\b(?:then|do|fi|done|esac)|[{}\\]|^\s*(?:set -|cd |exit |source |\w+=).*)\r$"


class Absence(NamedTuple):
    message: str
    fix: str
    is_sure: bool = True


def with_real_case(file: Path, top: Path) -> Path | None:
    """Return a path as the disk spells it, or None if nothing lies there in any letter case."""
    if os.path.exists(file) and not os.path.exists(str(file).swapcase()):  # the disk tells cases apart
        return file
    if not file.is_relative_to(top):
        return file if os.path.exists(file) else None
    for part in file.relative_to(top).parts:
        names = os.listdir(top) if os.access(top, os.R_OK) and os.path.isdir(top) else []
        top /= part if part in names else next((name for name in names if name.lower() == part.lower()), part)
    return top if os.path.exists(top) else None


def why_not_installed(file: Path, plugin: Plugin, *, is_needed: bool) -> Absence | None:
    """An install from git copies the tracked files of the plugin's folder, and follows links inside the marketplace."""
    is_inside = f"{file}/".startswith(f"{plugin.root}/")
    if is_inside and not is_needed:
        return None
    shown = os.path.relpath(file, plugin.marketplace.parent.parent if plugin.marketplace else plugin.root)
    if not is_inside:
        message = f"{shown} is outside the plugin, and an installed copy holds only the plugin's own folder"
        return Absence(message, "Move it into the plugin, or put a relative link to it there")
    if link_out(file, plugin.root) or (os.path.islink(file) and os.path.isabs(os.readlink(file))):
        return Absence(f"{shown} is behind a link that an install drops", "Put a copy in its place")
    if not _git_ignores(file.parent).match(file, is_folder=False):
        return None
    is_sure = False  # without git, the file may have been added by force
    with suppress(BadInput):
        if git(plugin.root, "--literal-pathspecs", "ls-files", "--", str(file)):
            return None
        is_sure = True
    return Absence(f"git ignores {shown}, so an installed copy lacks it", "Commit it, with git add --force", is_sure)


@lru_cache(maxsize=64)
def _git_ignores(folder: Path) -> Ignores:
    is_top = folder == folder.parent or os.path.lexists(folder / ".git")
    ignores = Ignores() if is_top else _git_ignores(folder.parent)
    return ignores.with_files_in(folder, [".gitignore"]) if os.path.isfile(folder / ".gitignore") else ignores


def places_of_links(root: Path) -> Iterator[Path]:
    """Yield the plain files that stand where a group's folders, or a project's above it, would."""
    above = list(upwards(root))
    projects = above if os.path.lexists(above[-1] / ".git") else above[:2]
    homes = (root, *(folder / ".claude" for folder in projects if os.path.isdir(f"{folder}/.claude")))
    for place in (home / name for home in homes for name in ("skills", "commands", "agents")):
        yield from [place] if os.path.isfile(place) else []
        yield from (Path(entry.path) for entry in entries(place) if entry.is_file(follow_symlinks=False))


def links_saved_as_text(files: Iterable[Path]) -> Iterator[Fault]:
    """Where links are off, git writes each as a file that holds only the path that it leads to."""
    for file in files:
        path = text_of(file).strip() if os.path.isfile(file) and os.path.getsize(file) < 200 else ""
        is_a_list = file.name.startswith(".") or file.suffix == ".txt"
        if not is_a_list and re.fullmatch(r"\.\./[\w./ -]+", path) and os.path.exists(file.parent / path):
            message = f"{file.name} is a text file that holds only {path}, and not a link, so nothing there is found"
            fix = "Make it a real link (git needs core.symlinks=true), or put a copy in its place"
            yield Fault("link-saved-as-text", message, fix, file, 1)


def why_not_started(file: Path, shown: str, program: str, top: Path, *, is_verbatim: bool) -> Iterator[Fault]:
    """Yield what stops a script that is given to a program, or run directly if there is none."""
    try:
        refuse_link_out(file, top)
        data = read_bytes(file)
    except Unreadable:
        return
    first = data.partition(b"\n")[0]
    is_for_a_shell = program in ("sh", "bash", "zsh", "source", ".") or (not program and not first.startswith(b"#!"))
    is_spoilt = first.endswith(b"\r") and (re.search(_SPOILT_BY_CR, data) if is_for_a_shell else not program)
    if is_spoilt and os.name == "posix" and b"\0" not in data:  # on Windows, git itself writes CRLF
        message, fix = f"{shown} has CRLF line ends, so it does not run", "Save it with LF line ends"
        yield Fault("script-cannot-start", message, fix, file, 1, edit=("\r\n", "\n"))
    elif is_for_a_shell and (program or is_verbatim) and file.suffix in (".py", ".js", ".mjs", ".cjs", ".ts", ".rb"):
        cause = f"is given to {program}" if program else "does not start with #!"
        fix = "Name its interpreter in the command" + ("" if program else ", or in a #! line with nothing before it")
        yield Fault("script-cannot-start", f"{shown} {cause}, so a shell reads it as commands", fix, file, 1)
