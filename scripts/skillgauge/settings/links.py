"""Which symbolic links may be followed. A checkout may be a stranger's, so its links must stay inside it."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from skillgauge.settings.paths import claude_config_folder
from skillgauge.text.patterns import regex

# These lie in a checkout without having come with it, and hold its user's credentials.
_PRIVATE = regex(
    r"(?:^|/)(?:\.git|\.env(?:\.(?!example$|sample$|template$)[^/]*)?|settings\.local\.json)(?:/|$)", re.IGNORECASE
)


def link_out(path: Path, folder: Path, searched: Path | None = None) -> Path | None:
    """Return the first link on the way from a folder to a path in it that leads out of its checkout.

    Where there is no repository or plugin, the folder that the user asked to have `searched` counts as the checkout.
    """
    for link in _links(path, folder):
        holder = _real(link.parent)
        if _leaves(link, checkout_of(holder, searched) or _around(holder, folder) or holder):
            return link
    return None


def link_out_of_any_checkout(path: Path) -> Path | None:
    """Return the first link on a whole path that leads out of its checkout. The current folder counts as one."""
    path = path.absolute()
    for link in _links(path, Path(path.anchor)):
        holder = _real(link.parent)
        checkout = checkout_of(holder, None) or _around(holder, Path()) or (holder if link == path else None)
        if checkout and _leaves(link, checkout):
            return link
    return None


def is_private(relative: Path) -> bool:
    """Tell whether a path inside a checkout is its user's own, and no part of any skill."""
    return bool(_PRIVATE.search(relative.as_posix()))


def is_shared(folder: Path) -> bool:
    """Tell whether a folder holds unrelated things, as the home folder and /tmp do, and so cannot be a checkout."""
    return folder == folder.parent or os.path.realpath(folder) in _shared(
        os.path.expanduser("~"), claude_config_folder(), os.environ.get("TMPDIR")
    )


@cache
def _shared(home: str, config: str, temporary: str | None) -> set[str]:
    import tempfile

    folders = (home, os.path.dirname(home), config, temporary or tempfile.gettempdir(), "/tmp", "/var/tmp")
    return {os.path.realpath(folder) for folder in folders}


def _links(path: Path, folder: Path) -> Iterator[Path]:
    step = os.fspath(folder)
    for name in path.parts[len(folder.parts) :]:
        if os.path.islink(step := os.path.join(step, name)):
            yield Path(step)


def _leaves(link: Path, checkout: Path) -> bool:
    real = _real(link)
    if _is_the_users_own(_real(link.parent) / link.name, real):
        return False
    return not real.is_relative_to(checkout) or is_private(real.relative_to(checkout))


def _is_the_users_own(link: Path, real: Path) -> bool:
    """Tell whether the user made a link, as no checkout puts one in the home folder or among the user's skills.

    A personal skill may be a copy of a stranger's. Inside one, only what a dotfile manager makes is trusted: a link to
    the same place in another tree.
    """
    config = _real(Path(claude_config_folder()))
    if is_shared(link.parent):
        return True
    if not link.is_relative_to(config):
        return False
    place = link.relative_to(config).parts
    return (len(place) == 2 and not os.path.lexists(link.parent / ".git")) or real.parts[-len(place) :] == place


def checkout_of(holder: Path, searched: Path | None) -> Path | None:
    """Return the repository round a real folder, or else its marketplace or plugin, or else what holds its skills."""
    plugin = skills = None
    for folder in (holder, *holder.parents):
        if is_shared(folder):
            break
        if os.path.lexists(folder / ".git"):
            return folder
        if os.path.lexists(folder / ".claude-plugin"):
            plugin = folder
        elif folder.name in ("skills", ".claude") or os.path.lexists(folder / "SKILL.md"):
            skills = folder if skills is None or skills.parent == folder else skills
    asked = searched and _around(holder, searched)
    return plugin or (skills if skills and (not asked or asked.is_relative_to(skills)) else asked)


def _around(holder: Path, folder: Path) -> Path | None:
    """Return a folder's real path, if it holds `holder` and can count as a checkout."""
    return real if holder.is_relative_to(real := _real(folder)) and not is_shared(real) else None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
