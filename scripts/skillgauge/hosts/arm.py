"""The one copier: skills laid out so that Claude Code lists them under their real names.

Settings and MCP servers are never in a copy, and hooks only under --trust.
"""

import codecs
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.dependencies import dependencies
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.hooks import declared_hooks, hook_commands
from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.catalog.plugin import MANIFEST, Plugin
from skillgauge.catalog.skill import SKILL_FILE, Component, Skill
from skillgauge.catalog.skill_files import WorkingFiles, mounted_folder, working_files
from skillgauge.catalog.target import Group
from skillgauge.hosts.spec import Arm
from skillgauge.scene.harmless import as_command_lines, harmless
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.text.phrases import shown

# By their place in a plugin or in .claude: a text to write, or a file to copy.
Contents = Mapping[Path, str | Path]
_CODEX_METADATA = "agents/openai.yaml"


def listing_arm(scratch: Path, groups: Sequence[Group]) -> Arm:
    """Copy only text that the model chooses on: SKILL.md files, commands and agents.

    What users would not get is left out. Where two groups have a plugin or a personal skill of one name, the earlier
    stays. The keys leave the bodies out.
    """
    arm, files = _copy(scratch, _listed_parts(groups))
    return _with_listing_keys(arm, files)


def uncopied_listing_arm(groups: Sequence[Group]) -> tuple[Arm, str]:
    """Return `listing_arm` without its copy, in which no trial can run, and the key of all that the copy would hold."""
    _, files, _ = _layout(_listed_parts(groups))
    return _with_listing_keys(Arm(), files), digest({place.as_posix(): text for place, text in files.items()})


def portable_listing_arm(scratch: Path, groups: Sequence[Group]) -> Arm:
    """Return `listing_arm` for a host with its own rules of loading. Its model may read bodies, so they are keyed."""
    arm, _ = _copy(scratch, [(group, _components(group)) for group in groups])
    texts = sorted(
        (skill.listed_name, skill.text_key) for group in groups for skill in (*group.skills, *group.components)
    )
    return replace(arm, skills_key=digest(texts))


def restore_as_saved(arm: Arm) -> None:
    """Put back into a copy what means nothing to Claude Code, and decides whether another host lists a skill."""
    for skill, folder in arm.copies.items():
        file, is_on_disk = folder / skill.file_name, not skill.unreadable and skill.file.is_file()
        mark = codecs.BOM_UTF8 if is_on_disk and skill.file.read_bytes().startswith(codecs.BOM_UTF8) else b""
        folder.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        if skill.file.is_symlink():
            file.symlink_to(f".{file.name}.linked")
        file.write_bytes(mark + _as_saved(skill).encode())
        if _CODEX_METADATA in skill.files:
            (folder / _CODEX_METADATA).parent.mkdir(exist_ok=True)
            (folder / _CODEX_METADATA).write_text(skill.read(_CODEX_METADATA), encoding="utf-8")


def _listed_parts(groups: Sequence[Group]) -> list[tuple[Group, Contents]]:
    return [
        (replace(group, skills=tuple(skill for skill in group.skills if not skill.unscanned)), _components(group))
        for group in groups
    ]


def _with_listing_keys(arm: Arm, files: Contents) -> Arm:
    parsed = {place: parse_frontmatter(str(text)) for place, text in files.items()}
    # With no description, the list quotes the body.
    fronts = {
        place.as_posix(): front.source if front.text("description") else files[place] for place, front in parsed.items()
    }
    agents = [front for place, front in sorted(fronts.items()) if "/agents/" in place]
    whole = [text for place, text in sorted(files.items()) if "/agents/" in place.as_posix()]
    return replace(arm, skills_key=digest(fronts), agents_key=digest(agents), whole_agents_key=digest(whole))


def task_arm(
    scratch: Path,
    skill: Skill,
    group: Group,
    withheld: Collection[Path] = (),
    *,
    force: bool = False,
    trust: bool = False,
) -> Arm:
    """Copy a skill with the files that it works with, less the `withheld` ones, and with its dependencies."""
    own, others = working_files(skill, withheld), dependencies(skill, group, withheld)
    sources = declared_hooks(group) if trust and skill.plugin else []
    hooks = [(file, events) for file, events in sources if isinstance(events, dict)]
    found = [own, *others.values(), working_files(skill, withheld, [file for file, _ in hooks])]
    edited = {mounted_folder(skill) / name: text for name, text in skill.edited.items()}
    arm = _working_arm(scratch, replace(group, skills=(skill,)), others, found, edited | _as_one_file(hooks))
    trusted = [skill, *others] if trust else []
    declared = [*(events for _, events in hooks), *(first.front.fields.get("hooks") for first in trusted[:1])]
    return replace(
        arm,
        skills_key=digest(arm.skills_key, skill.listed_name),
        skill=skill,
        is_forced=force or not skill.model_invocable,
        left_out=tuple(own.left_out),
        hooks=tuple(command for events in declared for command in hook_commands(events)),
        inline_shell=tuple(command.text for member in trusted for command in inline_commands(member)),
    )


def baseline_arm(scratch: Path, skill: Skill, group: Group, withheld: Collection[Path] = ()) -> Arm:
    """Copy a skill's dependencies and nothing of the skill, so that the difference is the skill alone."""
    others = dependencies(skill, group, withheld)
    if skill.plugin and not others:
        return Arm()

    def is_its_own(file: Path) -> bool:
        is_inside = file.is_relative_to(skill.folder)
        return is_inside and not any(
            file.is_relative_to(sibling.folder) and skill.folder in sibling.folder.parents for sibling in others
        )

    found = [
        replace(mount, files={place: file for place, file in mount.files.items() if not is_its_own(file)}, aliases={})
        for mount in others.values()
    ]
    return _working_arm(scratch, replace(group, skills=()), others, found, {})


def _working_arm(
    scratch: Path, group: Group, others: Collection[Skill], found: Sequence[WorkingFiles], texts: Mapping[Path, str]
) -> Arm:
    components = [member for member in others if isinstance(member, Component)]
    group = replace(group, skills=(*group.skills, *(member for member in others if not isinstance(member, Component))))
    files: dict[Path, str | Path] = {place: file for part in found for place, file in part.files.items()}
    for place in (place for place in files if place.parts[0].lower() == "agents" and place.suffix == ".md"):
        files[place] = harmless(Path(files[place]).read_text(encoding="utf-8-sig", errors="replace"))
    files |= {component.kind / component.place: harmless(component.text) for component in components} | dict(texts)
    arm, written = _copy(scratch, [(group, files)])
    assert arm.project is not None
    home = arm.plugins[0] if group.plugin else arm.project / ".claude"
    home.mkdir(exist_ok=True)
    aliases = {place: first for part in found for place, first in part.aliases.items()}
    for place, first in aliases.items():
        if not os.path.lexists(link := home / place):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(first, place.parent), target_is_directory=True)
    hashes = {place.as_posix(): sha256_of(arm.project.parent / place) for place in written}
    return replace(arm, skills_key=digest(hashes, *sorted(map(str, aliases.items()))))


def _as_one_file(hooks: Sequence[tuple[Path, Mapping[str, object]]]) -> dict[Path, str]:
    merged: dict[str, list[object]] = {}
    for _, events in hooks:
        for event, matchers in events.items():
            merged.setdefault(event, []).extend(matchers if isinstance(matchers, list) else ())
    return {Path("hooks/hooks.json"): json.dumps({"hooks": as_command_lines(merged)})} if merged else {}


def _layout(parts: Sequence[tuple[Group, Contents]]) -> tuple[list[Path], Contents, dict[Skill, Path]]:
    """Return the places of the plugins, what goes where, and the place of each skill."""
    folders: dict[Skill, Path] = {}
    files: dict[Path, str | Path] = {}
    plugins: dict[str, Path] = {}
    for group, others in parts:
        if group.plugin and group.name in plugins:
            continue
        base = Path("plugins", str(len(plugins))) if group.plugin else Path("project", ".claude")
        if group.plugin:
            is_named_by_root = any(
                skill.folder == group.root and not skill.front.text("name") for skill in group.skills
            )
            base = base / group.root.name if is_named_by_root else base
            plugins[group.name] = base
        files = {base / place: content for place, content in {**others, **_skill_texts(group)}.items()} | files
        taken = set(folders.values())
        folders |= {skill: place for skill in group.skills if (place := base / mounted_folder(skill)) not in taken}
    return list(plugins.values()), files, folders


def _copy(scratch: Path, parts: Sequence[tuple[Group, Contents]]) -> tuple[Arm, Contents]:
    root, (plugins, files, folders) = Path(tempfile.mkdtemp(dir=scratch)), _layout(parts)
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
    copies = {skill: root / place for skill, place in folders.items()}
    return Arm(project=root / "project", plugins=tuple(root / place for place in plugins), copies=copies), files


def _skill_texts(group: Group) -> dict[Path, str]:
    skills = [skill for skill in group.skills if not skill.load_problem]
    texts = {mounted_folder(skill) / SKILL_FILE: _as_saved(skill) for skill in skills}
    return texts | {MANIFEST: json.dumps(_manifest(group.plugin, skills))} if group.plugin else texts


def _as_saved(skill: Skill) -> str:
    """Line ends matter only to how Claude Code mends frontmatter that is not YAML."""
    return skill.text.replace("\n", "\r\n") if skill.front.was_crlf and skill.front.problem else skill.text


def _components(group: Group) -> Contents:
    loaded = (component for component in group.components if not component.load_problem)
    return {part.kind / part.place: harmless(part.text) if part.kind == "agents" else part.text for part in loaded}


def _manifest(plugin: Plugin, skills: Sequence[Skill]) -> dict[str, object]:
    """Return a plugin.json that loads these skills and nothing else."""
    used = {skill.folder if skill.folder in plugin.skill_paths else skill.folder.parent: skill for skill in skills}
    places = ((path, mounted_folder(used[path])) for path in plugin.skill_paths if path in used)
    paths = [place if path == used[path].folder else place.parent for path, place in places]
    extra = [f"./{path.as_posix()}" if path.parts else "./" for path in paths if path != Path("skills")]
    name = "empty" if plugin.refusal else plugin.name  # its own may be what was refused
    return {"name": name, **({"skills": extra} if extra else {})}
