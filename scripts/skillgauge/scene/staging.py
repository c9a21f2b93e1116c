"""A case's scene as this run gives it: with the flags' project and user, or not at all."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from skillgauge.catalog.other_hosts import OTHER_HOSTS
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.records.scene import SHELL, TRUST, Project, Scene
from skillgauge.text.masking import masked


def staged(scene: Scene, skills: Collection[Skill], project: Project | None, user: str = "") -> Scene:
    """`skills` are those under test, which a project's copy must not hold."""
    if project and not (scene.files or scene.scaffold):
        scene = _in_project(scene, _without(project, frozenset(skills)))
    if user and not (scene.user or scene.user_replies):
        scene = replace(scene, user=user)
    return scene


def without_installed(scene: Scene, skill: Skill) -> Scene:
    """Drop a copy of the skill from where a host would find it among a case's files, or the baseline would have it."""
    folders = {".claude/skills", *(folder for host in OTHER_HOSTS.values() for folder in host.folders)}
    copies = tuple(f"{folder}/{name}/" for folder in folders for name in (skill.name, skill.folder.name))
    kept = {place: file for place, file in scene.files.items() if not place.startswith(copies)}
    return scene if len(kept) == len(scene.files) else replace(scene, files=kept)


def why_not_allowed(flags: Sequence[str], granted: Collection[str] = (), *, trust: bool) -> str | None:
    """Return why a case that needs these flags is skipped, if it is."""
    reasons = {
        TRUST: None if trust else "it runs commands of its own; read them, then pass --trust",
        SHELL: None if "Bash" in granted else "its stand-in commands need --allow-tools Bash",
    }
    return ". Also, ".join(filter(None, map(reasons.get, flags))) or None


@lru_cache(1 << 10)
def _in_project(scene: Scene, project: Project) -> Scene:
    return replace(scene, project=project)


@lru_cache(16)
def _without(project: Project, skills: frozenset[Skill]) -> Project:
    """Drop the skills under test from a project's files, by folder name or by text, to catch copies too."""
    names, texts = {skill.folder.name for skill in skills}, {masked(skill.text.encode()) for skill in skills}
    gone = set[PurePosixPath]()
    for name, data in project.files.items():
        place = PurePosixPath(name)
        if place.name == SKILL_FILE and (place.parent.name in names or data.replace(b"\r\n", b"\n") in texts):
            gone.add(place.parent if place.parent.parts else place)
    kept = (name for name in project.files if gone.isdisjoint((PurePosixPath(name), *PurePosixPath(name).parents)))
    return replace(project, files={name: project.files[name] for name in kept})
