"""The files that a skill works with: its own and all that they lead to, with no cases or answers."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE, Skill
from skillgauge.settings.errors import BadInput
from skillgauge.settings.links import checkout_of, is_private, is_shared, link_out
from skillgauge.text.phrases import shown

_MOST_BYTES = 200 * 1024 * 1024
_MOST_FILES = 20_000
_LARGEST_SEARCHED_BYTES = 1024 * 1024
_ROOTED_PATH = re.compile(r"\$\{?CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}?\\?\"?/([\w./-]*\w)")
_RELATIVE_PATH = re.compile(r"(?<![\w./}-])[\w.-]*[./][\w./-]*\w")
_RESULTS = ("eval-*", "benchmark.json", "iteration-[0-9]*/eval-*", "skill-snapshot")
# In a plugin or in .claude, Claude Code would start programs from these.
_STARTS_PROGRAMS = re.compile(
    r"hooks/hooks\.json|monitors/monitors\.json|\.(mcp|lsp)\.json|settings\.json", re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True)
class WorkingFiles:
    """`files` are all but SKILL.md, by their place in the copy. `aliases` are further places of a copied folder.

    `left_out` is what the skill holds or points to and the copy lacks, other than cases and results.
    """

    files: dict[Path, Path] = field(default_factory=dict)
    aliases: dict[Path, Path] = field(default_factory=dict)
    left_out: dict[Path, None] = field(default_factory=dict)


def mounted_folder(skill: Skill) -> Path:
    """Return a skill's folder in the copy of its plugin, or of its .claude folder."""
    if skill.plugin is None:
        return Path("skills", skill.folder.name)
    place = skill.folder.relative_to(skill.plugin.root)
    # A skill that a manifest names goes by its `name`, but in the copy's skills/ it would go by its folder.
    is_named = place.parent == Path("skills") and skill.folder in skill.plugin.skill_paths
    return place.with_name(skill.listed_name.rpartition(":")[2]) if is_named else place


def home_of(skill: Skill) -> Path:
    """Return the folder that the copy stands for. Pointers are not followed beyond it."""
    if skill.plugin:
        return skill.plugin.root
    return skill.folder.parent.parent if skill.folder.parent.name == "skills" else skill.folder


def working_files(skill: Skill, withheld: Collection[Path], pointing: Sequence[Path] | None = None) -> WorkingFiles:
    """Given other files of the skill's plugin as `pointing`, return only what those lead to outside the skill."""
    search = _Search(skill, withheld)
    if pointing is None:
        search.add(skill.folder)
    search.unread += pointing or ()
    while search.linked or search.unread:
        if search.linked:  # after the real folders, so that those keep their own places
            path, with_skills = search.linked.popleft()
            search.add(path, with_skills=with_skills)
        else:
            search.follow(search.unread.pop())
    return search.found


def is_cases_or_results(path: Path, home: Path) -> bool:
    """Tell whether a path lies in a folder of cases, or in one of skill-creator's results."""
    folders = (folder for folder in (path, *path.parents) if folder != home and folder.is_relative_to(home))
    return any(
        (name := folder.name.lower()) == "evals"
        or (name in ("eval", "evaluations") and folder.parent == home and folder.is_dir())
        or (
            re.fullmatch(r".*-workspace|iteration-\d+", name) and any(any(folder.glob(pattern)) for pattern in _RESULTS)
        )
        for folder in folders
    )


class _Search:
    def __init__(self, skill: Skill, withheld: Collection[Path]) -> None:
        self.skill, self.home = skill, home_of(skill)
        homes = (skill.folder, self.home, checkout_of(Path(skill.identity), skill.searched))
        self.real_homes = [Path(os.path.realpath(folder)) for folder in homes if folder]
        self.withheld = {Path(os.path.realpath(file)) for file in withheld}
        self.found, self.unread, self.size = WorkingFiles(), list[Path](), 0
        self.linked: deque[tuple[Path, bool]] = deque()
        self._folders: dict[Path, Path] = {}

    def add(self, path: Path, *, with_skills: bool = True) -> None:
        """Add a file, or all in a folder."""
        real, place = Path(os.path.realpath(path)), self._place(path)
        home = next((home for home in self.real_homes if real.is_relative_to(home)), None)
        if place in self.found.files or real in self.withheld or (home and is_cases_or_results(real, home)):
            return
        top = path.relative_to(self.skill.folder if path.is_relative_to(self.skill.folder) else self.home).parts[:1]
        is_settings = top in ((".claude",), (".claude-plugin",))
        if self._leads_out(path) or is_private(place) or is_settings or _STARTS_PROGRAMS.fullmatch(place.as_posix()):
            self.found.left_out[path] = None
        elif real.is_file():
            self._add_file(path, place)
        elif not os.path.isdir(real):
            self.found.left_out[path] = None
        elif (first := self._folders.setdefault(real, place)) != place:
            self.found.aliases[place] = first
        elif os.access(real, os.R_OK):
            for name in sorted(set(os.listdir(real)) - NEVER_SEARCHED - {".claude-plugin"}):
                if (real / name).is_symlink() and os.path.isdir(real / name):
                    self.linked.append((path / name, with_skills))
                elif with_skills or name != SKILL_FILE:
                    self.add(path / name, with_skills=with_skills)

    def follow(self, file: Path) -> None:
        """Add what a file points to. A script needs the modules beside it; a page needs only itself."""
        for path in sorted(set(self._pointers(file))):
            if path.is_relative_to(self.skill.folder) or path in (self.home, *self.home.parents):
                continue
            if not self._may_point_to(path):
                self.found.left_out[path] = None
            elif path.is_file() and path.suffix != ".md" and path.parent != self.home:
                self.add(path.parent, with_skills=False)
            else:
                self.add(path, with_skills=path.is_file())

    def _leads_out(self, path: Path) -> bool:
        """Only the last name is in question, since the way to its folder has been checked."""
        if path in (self.skill.folder, self.skill.file) or self._is_sibling(path):
            return False
        holder = Path(os.path.realpath(path.parent))
        return link_out(holder / path.name, holder, self.skill.searched) is not None

    def _is_sibling(self, path: Path) -> bool:
        return path.parent == self.skill.folder.parent and (path / SKILL_FILE).is_file()

    def _may_point_to(self, path: Path) -> bool:
        """A home such as ~/.claude also holds logins and transcripts, so beyond its skills only pages are taken."""
        if not path.is_relative_to(self.home):
            return False
        if is_shared(self.home) and not path.is_relative_to(self.skill.folder.parent) and path.suffix != ".md":
            return False
        return not any(self._leads_out(parent) for parent in path.parents if self.home in parent.parents)

    def _pointers(self, file: Path) -> Iterator[Path]:
        data = file.read_bytes() if file.stat().st_size <= _LARGEST_SEARCHED_BYTES else b""
        text = "" if b"\0" in data else data.decode(errors="replace")
        roots = {"PLUGIN_ROOT": self.home, "SKILL_DIR": self.skill.folder}
        is_own = file.is_relative_to(self.skill.folder)
        rooted = (roots[root] / rest for root, rest in set(_ROOTED_PATH.findall(text)))
        names = (name for name in set(_RELATIVE_PATH.findall(text)) if name[0] != "/" and (".." in name or not is_own))
        for path in (*rooted, *(file.parent / name for name in names)):
            if os.path.exists(plain := os.path.normpath(path)):
                yield Path(plain)

    def _add_file(self, path: Path, place: Path) -> None:
        if not os.access(path, os.R_OK):
            self.found.left_out[path] = None
            return
        self.size += path.stat().st_size
        if self.size > _MOST_BYTES or len(self.found.files) > _MOST_FILES:
            raise BadInput(f"{shown(self.skill.folder)}: a task run copies at most 200 MB in {_MOST_FILES:,} files")
        self.unread.append(path)
        if path != self.skill.file:
            self.found.files[place] = path

    def _place(self, path: Path) -> Path:
        return Path(os.path.normpath(mounted_folder(self.skill) / os.path.relpath(path, self.skill.folder)))
