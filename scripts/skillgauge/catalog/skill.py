"""A skill, a command or an agent, as Claude Code reads it."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillgauge.catalog.frontmatter import Frontmatter, parse_frontmatter
from skillgauge.catalog.plugin import SKILL_FILE as SKILL_FILE
from skillgauge.catalog.plugin import Plugin
from skillgauge.catalog.shadows import shadowing_file, short_name
from skillgauge.catalog.spilled import keep
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.files import Unreadable, read_bytes, refuse_link_out
from skillgauge.settings.files import entries as entries
from skillgauge.settings.paths import EVIDENCE_FOLDER, claude_config_folder
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import AGENT

LONGEST_LISTED_CHARS = 1536
LISTED_FIELDS = ("name", "description", "when_to_use", "disable-model-invocation", "paths")
NEVER_SEARCHED = frozenset(
    {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", "site-packages", EVIDENCE_FOLDER}
)

_FIRST_LINE = regex(r"\s*(?:#+[ \t]+)?(.*)")
_LINE_BREAKS = regex(r"[\n\r\t][\n\r\t]*")  # a plain first character is searched for faster than a repeat


@dataclass(frozen=True, kw_only=True)
class Misplacement:
    """Why Claude Code does not look at a file, and what to do.

    `for_other_hosts` says that the skill lies in another host's folder, and `is_unpublished` that no marketplace
    entry lists it. Either may be on purpose, so the skill is not listed, but that is no fault.
    """

    reason: str
    fix: str
    for_other_hosts: bool = False
    is_unpublished: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Skill:
    """One SKILL.md as it was when the command started. Skills compare and hash by identity.

    `text` has LF line ends and no byte-order mark. `unreadable` continues "SKILL.md ..." and means that `text` is
    empty. `searched` is the target's root. A proposed version has the texts of other files in `edited`, by their path.
    """

    folder: Path
    front: Frontmatter
    file_name: str = SKILL_FILE
    plugin: Plugin | None = None
    unreadable: str | None = None
    misplaced: Misplacement | None = None
    searched: Path | None = None
    edited: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.front.whole

    @cached_property
    def file(self) -> Path:
        return self.folder / self.file_name

    @cached_property
    def name(self) -> str:
        """The name that reports use: the `name` field, or else the folder's."""
        return self.front.text("name") or self.folder.name

    @cached_property
    def listed_name(self) -> str:
        """The name in Claude Code's skill listing, such as `plugin:folder`."""
        if self.plugin is None:
            return self.folder.name
        return f"{self.plugin.name}:{short_name(self.plugin, self.folder, self.front.text('name'))}"

    @cached_property
    def call_names(self) -> frozenset[str]:
        """Each name by which the Skill tool reaches this skill, without a leading slash."""
        return frozenset({self.listed_name, f"{self.plugin.name}:{self.name}" if self.plugin else self.name})

    @cached_property
    def description(self) -> str:
        """The `description` field on one line, or "" when Claude Code finds none that it can use."""
        usable = not isinstance(self.front.fields.get("description"), list)
        return _LINE_BREAKS.sub(" ", self.front.text("description")) if usable else ""

    @cached_property
    def listing_text(self) -> str:
        """What the model chooses on: the description and `when_to_use`, before any cut."""
        return " - ".join(filter(None, (self.description, _LINE_BREAKS.sub(" ", self.front.text("when_to_use")))))

    @cached_property
    def listed_text(self) -> str | None:
        """What the model gets at the start of a session while the list has room, or None if it is not listed."""
        waits_for_paths = not self.plugin and self.front.text("paths").strip("*/")
        has_no_text = self.plugin and not self.listing_text
        if self.load_problem or self.unscanned or not self.model_invocable or waits_for_paths or has_no_text:
            return None
        text = self.listing_text
        if not self.description:
            default = "Plugin skill" if self.plugin else "Skill"
            line = _FIRST_LINE.findall(self.front.body[:2000])[0].strip() or default
            text = " - ".join(filter(None, (line if len(line) <= 100 else f"{line[:97]}...", text)))
        text = text.replace("<", "&lt;").replace(">", "&gt;")
        return text if len(text) <= LONGEST_LISTED_CHARS else f"{text[: LONGEST_LISTED_CHARS - 1]}…"

    @cached_property
    def model_invocable(self) -> bool:
        return not self.front.flag("disable-model-invocation")

    @cached_property
    def shadowed_by(self) -> Path | None:
        """The command or other skill of its plugin that has its name, and gets each call in its place."""
        if self.plugin is None or self.plugin.refusal or self.misplaced:
            return None
        name = self.listed_name.rpartition(":")[2]
        return shadowing_file(self.plugin, self.folder, name, model_invocable=self.model_invocable)

    @property
    def is_unpublished(self) -> bool:
        return bool(self.misplaced and self.misplaced.is_unpublished)

    @property
    def unscanned(self) -> str | None:
        """Why Claude Code does not list a skill that is not published, or may be kept for another host."""
        place = self.misplaced
        return place.reason if place and (place.for_other_hosts or place.is_unpublished) else None

    @cached_property
    def load_problem(self) -> str | None:
        """Why Claude Code cannot load this skill, or None. Outside a plugin, it lists one with any frontmatter."""
        if self.unreadable:
            return f"{self.file_name} {self.unreadable}"
        if self.misplaced and not self.unscanned:
            return self.misplaced.reason
        if self.plugin is None:
            return None
        if self.plugin.refusal:
            return f"its plugin does not load: {self.plugin.refusal.reason}"
        if self.shadowed_by:
            return f"{self.shadowed_by.relative_to(self.plugin.root).as_posix()} takes its name, {self.listed_name}"
        match self.front.state:
            case "broken" | "too-large":
                return f"its frontmatter cannot be read: {self.front.problem}"
            case "unclosed":
                return "its frontmatter has no closing ---"
            case "missing":
                return "it has no frontmatter: line 1 must be ---"
        return None if self.listing_text or not self.model_invocable else "it has no description"

    @cached_property
    def text_key(self) -> str:
        return key_of_text(self.text)

    @cached_property
    def listing_key(self) -> str:
        """A key of all that the model chooses on. With no description, the list quotes the body, so that counts too."""
        return digest([self.front.text(key) for key in LISTED_FIELDS]) if self.description else self.text_key

    @cached_property
    def identity(self) -> str:
        """What saved evidence is filed under: the folder's real path."""
        return os.path.realpath(self.folder)

    @cached_property
    def files(self) -> tuple[str, ...]:
        """The other files in the folder, as sorted relative paths with `/`. Linked folders are not entered."""
        return tuple(sorted({*self._is_link, *self.edited}))

    @property
    def links(self) -> list[str]:
        """Those of `files` that are symbolic links."""
        return sorted(name for name, is_link in self._is_link.items() if is_link)

    def read(self, path: str) -> str:
        """Return the text of one of `files`, or raise `Unreadable`."""
        if path in self.edited:
            return self.edited[path]
        if self._is_link.get(path, True):
            refuse_link_out(self.folder / path, self.folder, self.searched)
        return read_markdown(f"{self.folder}/{path}")

    @cached_property
    def _is_link(self) -> dict[str, bool]:
        found = {}
        pending = [""]
        while pending:
            prefix = pending.pop()
            for entry in entries(f"{self.folder}/{prefix}"):
                if not entry.is_dir(follow_symlinks=False):
                    found[prefix + entry.name] = entry.is_symlink()
                elif entry.name not in NEVER_SEARCHED:
                    pending.append(f"{prefix}{entry.name}/")
        found.pop(self.file_name, None)
        return found


@dataclass(frozen=True, kw_only=True, eq=False)
class Component(Skill):
    """A command or an agent, which the model chooses by its description as it does a skill. `folder` is its file.

    `place` is its path in the commands or agents folder, and `group_root` the root of its group.
    """

    kind: Literal["commands", "agents"]
    place: Path
    group_root: Path

    @cached_property
    def file(self) -> Path:
        return self.folder

    @cached_property
    def short_name(self) -> str:
        return (self.front.text("name") if self.kind == "agents" else "") or self.place.stem

    @cached_property
    def name(self) -> str:
        return AGENT + self.short_name if self.kind == "agents" else ":".join(self.place.with_suffix("").parts)

    @cached_property
    def spelt_name(self) -> str:
        """Its whole name as written. A project's agent has no folders in it."""
        folders = self.place.parent.parts if self.plugin or self.kind == "commands" else ()
        return ":".join([*([self.plugin.name] if self.plugin else []), *folders, self.short_name])

    @cached_property
    def listed_name(self) -> str:
        """Its name in the listing. An agent's is in lower case, since the Agent tool ignores case."""
        return AGENT + self.spelt_name.lower() if self.kind == "agents" else self.spelt_name

    @cached_property
    def call_names(self) -> frozenset[str]:
        return frozenset({self.listed_name})

    @cached_property
    def listing_key(self) -> str:
        """Any edit counts, since more of an agent is listed than of a skill, such as its tools."""
        return self.text_key

    @cached_property
    def load_problem(self) -> str | None:
        if self.plugin and self.plugin.refusal:
            return f"its plugin does not load: {self.plugin.refusal.reason}"
        return self.unreadable and f"{self.file.name} {self.unreadable}"


def is_skills_folder(folder: Path) -> bool:
    """Tell whether a folder is a project's or the user's own skills folder."""
    return folder.name == "skills" and (folder.parent.name == ".claude" or str(folder.parent) == claude_config_folder())


def key_of_text(text: str) -> str:
    """Return a key that changes when a SKILL.md does, line ends apart."""
    return sha256_of(text.encode())[:32]


def read_skill(
    folder: Path,
    file_name: str,
    plugin: Plugin | None,
    misplaced: Misplacement | None = None,
    *,
    searched: Path | None = None,
    named: Collection[Path] = (),
) -> Skill:
    """Read one skill. An unreadable file gives a skill that says so. A file that the user `named` may be any link."""
    try:
        if os.path.islink(f"{folder}/{file_name}") and folder / file_name not in named:
            refuse_link_out(folder / file_name, folder, searched)
        saved, unreadable = _decoded(f"{folder}/{file_name}"), None
    except Unreadable as error:
        saved, unreadable = "", error.reason
    text = saved.replace("\r\n", "\n") if "\r" in saved else saved
    if file_name != SKILL_FILE:
        reason = f"the file is named {file_name}, and Claude Code loads only {SKILL_FILE}"
        misplaced = Misplacement(reason=reason, fix=f"Rename the file to {SKILL_FILE}")
    return Skill(
        folder=folder,
        file_name=file_name,
        front=parse_frontmatter(text, was_crlf=saved.startswith("---\r\n"), keep=keep),
        plugin=plugin,
        unreadable=unreadable,
        misplaced=misplaced,
        searched=searched,
    )


def read_markdown(file: Path | str) -> str:
    """Return a file as Claude Code decodes it, where a byte that is not UTF-8 becomes U+FFFD."""
    text = _decoded(file)
    return text.replace("\r\n", "\n") if "\r" in text else text


def _decoded(file: Path | str) -> str:
    data = read_bytes(file)
    if b"\0" in data:
        raise Unreadable(file, "is binary or UTF-16; save it as UTF-8 text")
    return data.decode("utf-8-sig", errors="replace")
