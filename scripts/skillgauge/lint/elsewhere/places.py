"""Whether a host looks where a skill lies."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.other_hosts import OTHER_HOSTS, SHARED_FOLDER, OtherHost
from skillgauge.catalog.plugin import MANIFEST, read_object
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.skill import SKILL_FILE, Skill, read_skill
from skillgauge.catalog.target import Target
from skillgauge.lint.elsewhere.fault import HostFault
from skillgauge.settings.files import upwards

_PROJECT_FOLDER = re.compile(r"\.[a-z]+/skills?")
_IN_THE_HOME = {"codex": (".codex/skills",), "copilot": (".copilot/skills",), "gemini": (".gemini/skills",)}
_MANIFESTS = (str(MANIFEST), *(manifest for host in OTHER_HOSTS.values() for manifest in host.manifests))


class Place(NamedTuple):
    """The project or plugin that a skill belongs to, and its folder of skills there, such as `.agents/skills`."""

    root: Path
    folder: str

    @property
    def is_project(self) -> bool:
        return _PROJECT_FOLDER.fullmatch(self.folder) is not None


def place_of(parent: Path) -> Place | None:
    """Return the place of the skills in a folder. A plain folder has none: its skills are checked as if installed."""
    for above in upwards(parent):
        if (place := Place(above.parent.parent, f"{above.parent.name}/{above.name}")).is_project:
            return place
        if any(os.path.lexists(above / manifest) for manifest in _MANIFESTS):
            inside = parent.relative_to(above).parts
            return Place(above, "skills" if inside[:1] == ("skills",) else "/".join(inside))
    return None


def beside_a_plugin(target: Target) -> Iterator[Skill]:
    """Yield the skills that a plugin's repository keeps in another host's folder, which the target leaves out."""
    roots = {group.root for group in target.groups}
    for file in () if target.named else target.left_out:
        if (place := place_of(file.parent.parent)) and place.is_project and place.root in roots:
            yield read_skill(file.parent, file.name, None, searched=target.root)


def copy_for(host: OtherHost, skill: Skill, place: Place | None) -> Path | None:
    """Return the folder in which a host finds a skill: its own, or a link or a copy. None if it finds none."""
    if place is None or not (folders := _scanned(host, place)):
        return skill.folder
    if any(skill.folder.is_relative_to(folder) for folder in folders):
        return skill.folder
    inside = skill.folder.relative_to(place.root / place.folder)
    copies = (folder / path for folder in folders for path in (inside, skill.folder.name))
    return next((copy for copy in copies if os.path.isfile(copy / SKILL_FILE)), None)


def not_scanned(host: OtherHost, place: Place) -> HostFault:
    """Return the fault of a skill for which `copy_for` finds no folder."""
    fix = f"Link each skill into {SHARED_FOLDER}, which Codex, Copilot, Gemini and OpenCode all scan"
    if not place.is_project:
        fix = "Link the skills into skills/, and let each host's manifest name that folder or none"
    cause, file = f"the skills lie in {place.folder or 'the plugin'}", place.root / place.folder
    return HostFault("host-scans-elsewhere", cause, fix, effect="would not look there", file=file)


def depth_faults(host: OtherHost, folder: Path, place: Place | None) -> Iterator[HostFault]:
    """Yield why a host does not get down to a skill's folder, from the folder of skills that it scans."""
    tops = [*_scanned(host, place), place.root / place.folder] if place else []
    parts = next((folder.relative_to(top).parts for top in tops if folder.is_relative_to(top)), ())
    fix = "Give the skill a plainly named folder directly inside the folder of skills"
    if host.most_folders_deep and len(parts) > host.most_folders_deep:
        yield HostFault(
            "host-skips-folder", f"the skill lies {len(parts)} folders deep", fix, same_as=("misplaced-skill",)
        )
    elif not host.enters_hidden_folders and any(part.startswith(".") for part in parts):
        yield HostFault("host-skips-folder", "the skill lies in a folder whose name starts with a dot", fix)


def _scanned(host: OtherHost, place: Place) -> list[Path]:
    """Return the folders that a host scans in a project or a plugin. It is empty for a plugin without its manifest."""
    if place.is_project:
        is_home = str(place.root) == os.path.expanduser("~")
        folders = (SHARED_FOLDER, *_IN_THE_HOME[host.name]) if is_home and host.name in _IN_THE_HOME else host.folders
        return [place.root / folder for folder in folders]
    for manifest in (place.root / path for path in host.manifests):
        if os.path.lexists(manifest):
            named = as_list((read_object(manifest, place.root)[0] or {}).get("skills") or "skills")
            return [Path(os.path.normpath(place.root / path)) for path in named if isinstance(path, str)]
    return []
