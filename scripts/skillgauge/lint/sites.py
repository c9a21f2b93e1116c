"""The place where a path is written: what its variables stand for, and which bundled file it may mean."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from skillgauge.catalog.plugin import Plugin
from skillgauge.catalog.variables import PROJECT, ROOT, SKILL, Place, Values, values_in
from skillgauge.settings.paths import claude_config_folder
from skillgauge.text.patterns import regex

_MOST_SKILLS_TRIED = 100
INSTALLED = regex(r"\.claude/(?:skills|plugins|commands|agents|hooks)/")
_MOVES = ("cd ", "pushd ", "chdir", "--directory", "--cwd", "--prefix", "--project")
OF_ANY_PROJECT = regex(r"(?:\./)?(?:[A-Z_]+\.md|[\w.-]*\.(?:json|toml|txt|ya?ml|lock)|\.[\w.]+|\.git\w*/.*)")


@dataclass(frozen=True, kw_only=True)
class Site:
    """A place in a file. `home` is the `.claude` folder round it, and `skill` the folder of the skill that has it."""

    place: Place
    file: Path
    plugin: Plugin | None
    home: Path | None
    skill: Path | None = None

    @property
    def values(self) -> Values:
        """A skill that is neither a plugin's nor a project's may become either, so it gets a plugin's."""
        return values_in(self.place, in_project=self.home is not None)

    @property
    def is_text(self) -> bool:
        return self.place in ("skill", "command", "agent", "reference file")

    @property
    def subject(self) -> str:
        return "SKILL.md" if self.place == "skill" else "a hook" if "hook" in self.place else f"the {self.place}"

    @property
    def rule_for_files(self) -> str:
        return "missing-hook-script" if "hook" in self.place else "broken-path"

    @property
    def project(self) -> Path | None:
        is_personal = self.home and (str(self.home) == claude_config_folder() or self.home.parent == Path.home())
        return self.home.parent if self.home and not is_personal else None

    @property
    def top(self) -> Path:
        return self.plugin.root if self.plugin else self.project or self.home or self.skill or self.file.parent

    def folder(self, variable: str) -> Path | None:
        """Return the folder that a variable stands for, where that is known."""
        own_root = self.skill if self.home and self.place == "skill's hook" else None
        return {SKILL: self.skill, PROJECT: self.project, ROOT: self.plugin.root if self.plugin else own_root}.get(
            variable
        )

    def spelling(self, file: Path) -> str | None:
        """Return a way to write a file's path that works here."""
        for variable in (SKILL, PROJECT, ROOT):
            if variable in self.values.replaced and (base := self.folder(variable)) and file.is_relative_to(base):
                start = f"${variable}" if variable == PROJECT and "hook" in self.place else f"${{{variable}}}"
                return f"{start}/{file.relative_to(base).as_posix()}".removesuffix("/.")
        is_from_project = self.project and self.place != "reference file" and file.is_relative_to(self.project)
        return os.path.relpath(file, self.project) if is_from_project else None

    def meant(self, path: str, *, is_of_a_skill: bool = False) -> Path | None:
        """Return the bundled file that a path names from the wrong start."""
        tails = [path]
        if INSTALLED.match(path):
            parts = path.split("/")
            tails += ["/".join(parts[1:])] if parts[1] != "plugins" else []
            own = (self.skill and self.skill.name, self.plugin and self.plugin.name)
            after = [number + 1 for number, part in enumerate(parts) if part in own]
            tails += ["/".join(parts[number + skipped :]) for number in after for skipped in (0, 1)]
        market = self.plugin and self.plugin.marketplace and self.plugin.marketplace.parent.parent
        beside = self.file.parent if self.file.name == "hooks.json" else None
        bases = [base for base in (self.skill, self.top, self.home, beside, market) if base]
        if is_of_a_skill and not self.skill:
            bases += sorted(((self.home or self.top) / "skills").glob("*"))[:_MOST_SKILLS_TRIED]
        files = (Path(os.path.normpath(f"{base}/{tail}")) for tail in tails if tail for base in bases)
        return next((file for file in files if os.path.exists(file) and file.is_relative_to(self.top)), None)


@lru_cache(maxsize=4)
def changes_folder(text: str) -> bool:
    """Tell whether a text changes the working folder anywhere."""
    return any(word in text for word in _MOVES)
