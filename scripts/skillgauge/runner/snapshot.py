"""A copy of skills, laid out so that Claude Code lists them under their real names.

Only text that the model chooses on is copied: SKILL.md files, commands and agents. Settings, hooks, MCP servers and
scripts are never in the copy, so none of them can run.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.plugin import MANIFEST, Plugin
from skillgauge.catalog.skill import SKILL_FILE, Group, Skill, read_markdown
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """`folder` is where to start the CLI. `key` changes with any frontmatter in the copy, `agents_key` with agents'."""

    folder: Path
    plugins: tuple[Path, ...]
    key: str
    agents_key: str


def take_snapshot(root: Path, groups: Sequence[Group]) -> Snapshot:
    """Copy groups into a new folder. Where two have a plugin or a personal skill of one name, the earlier stays."""
    files: dict[Path, str] = {}
    plugins: dict[str, Path] = {}
    for group in groups:
        if group.plugin and group.name in plugins:
            continue
        base = Path("plugins", str(len(plugins))) if group.plugin else Path("project", ".claude")
        if group.plugin:
            plugins[group.name] = root / base
        files = {base / place: text for place, text in _group_files(group).items()} | files
    (root / "project").mkdir(parents=True)
    for place, text in files.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / place).write_bytes(text.encode())
    fronts = {place.as_posix(): parse_frontmatter(text).source or text for place, text in files.items()}
    return Snapshot(
        folder=root / "project",
        plugins=tuple(plugins.values()),
        key=digest(fronts),
        agents_key=digest([front for place, front in sorted(fronts.items()) if "/agents/" in place]),
    )


def _group_files(group: Group) -> dict[Path, str]:
    skills = [skill for skill in group.skills if not skill.misplaced and not skill.unreadable]
    files = {mounted_folder(skill) / SKILL_FILE: skill.text for skill in skills}
    for kind in ("commands", "agents"):
        homes = [*group.plugin.declared(kind), group.root / kind] if group.plugin else [group.root.parent / kind]
        for file in group.component_files(kind):
            home = next((home for home in homes if home in file.parents), file.parent)
            with suppress(Unreadable):
                files[kind / file.relative_to(home)] = read_markdown(file)
    if group.plugin:
        files[MANIFEST] = json.dumps(manifest(group.plugin, skills))
    return files


def mounted_folder(skill: Skill) -> Path:
    """Return a skill's folder in the copy of its plugin, or of its .claude folder."""
    return skill.folder.relative_to(skill.plugin.root) if skill.plugin else Path("skills", skill.folder.name)


def manifest(plugin: Plugin, skills: Sequence[Skill]) -> dict[str, object]:
    """Return a plugin.json that loads these skills and nothing else."""
    used = {skill.folder.parent if skill.folder.parent in plugin.skill_paths else skill.folder for skill in skills}
    paths = [path.relative_to(plugin.root) for path in plugin.skill_paths if path in used]
    extra = [f"./{path.as_posix()}" if path.parts else "./" for path in paths if path != Path("skills")]
    return {"name": plugin.name, **({"skills": extra} if extra else {})}
