"""The one copier: skills laid out so that Claude Code lists them under their real names.

Settings, hooks and MCP servers are never in a copy, so none of them can run.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.plugin import MANIFEST, Plugin
from skillgauge.catalog.skill import SKILL_FILE, Group, Skill
from skillgauge.runner.skill_files import mounted_folder, working_files
from skillgauge.runner.spec import Arm
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import Unreadable, shown

_AGENT_POWERS = re.compile("mcpServers|hooks|permissionMode")
# By their place in a plugin or in .claude: a text to write, or a file to copy.
Contents = Mapping[Path, str | Path]


def listing_arm(scratch: Path, groups: Sequence[Group]) -> Arm:
    """Copy only text that the model chooses on: SKILL.md files, commands and agents.

    Where two groups have a plugin or a personal skill of one name, the earlier stays. The keys leave the bodies out.
    """
    parts = [(group, _components(group)) for group in groups]
    arm, files = _copy(scratch, parts)
    fronts = {place.as_posix(): parse_frontmatter(str(text)).source or text for place, text in files.items()}
    agents = [front for place, front in sorted(fronts.items()) if "/agents/" in place]
    return replace(arm, skills_key=digest(fronts), agents_key=digest(agents))


def task_arm(scratch: Path, skill: Skill, withheld: Collection[Path] = (), *, force: bool = False) -> Arm:
    """Copy one skill with the files that it works with, less the `withheld` ones."""
    found = working_files(skill, withheld)
    files = {place: _harmless(file) if _is_component(place) else file for place, file in found.files.items()}
    arm, _ = _copy(scratch, [(Group(root=skill.folder, skills=(skill,), plugin=skill.plugin), files)])
    hashes = {place.as_posix(): sha256_of(arm.home_of(skill) / place) for place in files}
    for place, first in found.aliases.items():
        if not os.path.lexists(link := arm.home_of(skill) / place):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(first, place.parent), target_is_directory=True)
    key = digest(skill.listed_name, skill.text, hashes, *sorted(map(str, found.aliases.items())))
    arm = replace(arm, left_out=tuple(found.left_out))
    return replace(arm, skills_key=key, skill=skill, is_forced=force or not skill.model_invocable)


def _is_component(place: Path) -> bool:
    return place.parts[0].lower() == "agents" and place.suffix == ".md"


def _harmless(file: Path) -> str | Path:
    """Return an agent without the keys by which it would start a server or widen its permissions."""
    front = parse_frontmatter(file.read_text(encoding="utf-8-sig", errors="replace"))
    if not _AGENT_POWERS.search(front.source) and _AGENT_POWERS.search(" ".join(map(str, front.fields))) is None:
        return file
    kept = {key: value for key, value in front.fields.items() if not _AGENT_POWERS.search(str(key))}
    return f"---\n{json.dumps(kept, default=str)}\n---\n{front.body}"


def _copy(scratch: Path, parts: Sequence[tuple[Group, Contents]]) -> tuple[Arm, Contents]:
    root = Path(tempfile.mkdtemp(dir=scratch))
    files: dict[Path, str | Path] = {}
    plugins: dict[str, Path] = {}
    for group, others in parts:
        if group.plugin and group.name in plugins:
            continue
        base = Path("plugins", str(len(plugins))) if group.plugin else Path("project", ".claude")
        if group.plugin:
            plugins[group.name] = root / base
        files = {base / place: content for place, content in {**others, **_skill_texts(group)}.items()} | files
    (root / "project").mkdir()
    for place, content in files.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / place).write_bytes(content.encode())
            continue
        try:
            shutil.copy(content, root / place)
        except OSError as error:
            raise BadInput(f"{shown(content)} cannot be copied: {error.strerror}") from error
    return Arm(project=root / "project", plugins=tuple(plugins.values())), files


def _skill_texts(group: Group) -> dict[Path, str]:
    skills = [skill for skill in group.skills if not skill.misplaced and not skill.unreadable]
    texts = {mounted_folder(skill) / SKILL_FILE: skill.text for skill in skills}
    return texts | {MANIFEST: json.dumps(_manifest(group.plugin, skills))} if group.plugin else texts


def _components(group: Group) -> Contents:
    files = {}
    for kind in ("commands", "agents"):
        homes = [*group.plugin.declared(kind), group.root / kind] if group.plugin else [group.root.parent / kind]
        for file in group.component_files(kind):
            home = next((home for home in homes if home in file.parents), file.parent)
            with suppress(Unreadable):
                files[kind / file.relative_to(home)] = group.read(file)
    return files


def _manifest(plugin: Plugin, skills: Sequence[Skill]) -> dict[str, object]:
    """Return a plugin.json that loads these skills and nothing else."""
    used = {skill.folder.parent if skill.folder.parent in plugin.skill_paths else skill.folder for skill in skills}
    paths = [path.relative_to(plugin.root) for path in plugin.skill_paths if path in used]
    extra = [f"./{path.as_posix()}" if path.parts else "./" for path in paths if path != Path("skills")]
    return {"name": plugin.name, **({"skills": extra} if extra else {})}
