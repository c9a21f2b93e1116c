"""How the hosts other than Claude Code load a skill, as seen on one version of each, and which of them a target is for.

tests/lint/test_host_oracle.py holds these tables to the real programs.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.settings.files import Unreadable, entries, upwards
from skillgauge.text.yaml_text import YamlError, load_yaml

SHARED_FOLDER = ".agents/skills"


class OtherHost(NamedTuple):
    """One host's rules. Where a limit is None or a flag is unset, the host takes whatever it finds."""

    name: str
    title: str
    version: str
    # Where it looks: in a project's `folders`, and in the plugins that one of its `manifests` describes.
    folders: tuple[str, ...]
    manifests: tuple[str, ...]
    # Patterns for the line that opens the frontmatter and the one that closes it.
    opening: str
    closing: str
    # The keys that must be there, and what a key must hold: a kind of value, as `lint/elsewhere/fields.py` names them.
    required: tuple[str, ...]
    kinds: Mapping[str, str]
    # Claude Code's tools that it has under much the same name.
    tools: tuple[str, ...] = ()
    other_marks: tuple[str, ...] = ()
    most_folders_deep: int | None = None
    enters_hidden_folders: bool = False
    follows_linked_file: bool = True
    encodings: tuple[Literal["bom", "legacy", "utf-16"], ...] = ("bom", "legacy")
    repeatable_keys: Literal["none", "unknown", "any"] = "none"
    most_name_chars: int | None = None
    name_pattern: str | None = None
    most_description_chars: int | None = None
    lists_namesakes: bool = False
    # What keeps the model from starting a skill: the frontmatter's own key, or a policy in a file of the skill.
    obeys_manual_only: bool = False
    policy_file: str | None = None


CODEX = OtherHost(
    name="codex",
    title="Codex",
    version="0.177.4",
    folders=(SHARED_FOLDER, ".codex/skills"),
    manifests=(".codex-plugin/plugin.json",),
    other_marks=(".agents/plugins/marketplace.json",),
    opening=r"[ \t]*---[ \t]*\n",
    closing=r"^[ \t]*---[ \t]*$",
    required=("description",),
    kinds={"name": "scalar", "description": "words", "metadata": "mapping", "metadata.short-description": "scalar"},
    most_folders_deep=6,
    follows_linked_file=False,
    encodings=(),
    repeatable_keys="unknown",
    most_name_chars=64,
    lists_namesakes=True,
    policy_file="agents/openai.yaml",
)
COPILOT = OtherHost(
    name="copilot",
    title="Copilot",
    version="1.0.102",
    folders=(SHARED_FOLDER, ".github/skills", ".claude/skills"),
    manifests=(".github/plugin/plugin.json", ".plugin/plugin.json"),
    other_marks=(".github/plugin/marketplace.json",),
    opening=r"---[ \t]*\n",
    closing=r"^---[ \t]*$",
    required=(),
    kinds={
        "name": "text",
        "description": "text",
        "argument-hint": "text or nothing",
        "allowed-tools": "texts",
        "user-invocable": "flag",
        "disable-model-invocation": "flag",
    },
    tools=("Skill", "Task", "Agent", "WebFetch"),
    most_name_chars=64,
    name_pattern=r"[A-Za-z0-9][A-Za-z0-9_.: -]*",
    most_description_chars=1024,
    obeys_manual_only=True,
)
GEMINI = OtherHost(
    name="gemini",
    title="Gemini",
    version="0.72.0",
    folders=(SHARED_FOLDER, ".gemini/skills"),
    manifests=("gemini-extension.json",),
    opening=r"---[ \t]*\n",
    closing=r"^---[ \t]*$",
    required=("name", "description"),
    kinds={},
    tools=("Skill", "Agent", "WebFetch", "WebSearch", "TodoWrite", "EnterPlanMode", "ExitPlanMode"),
    most_folders_deep=1,
    encodings=("bom", "legacy", "utf-16"),
    repeatable_keys="any",
)
OPENCODE = OtherHost(
    name="opencode",
    title="OpenCode",
    version="1.19.5",
    folders=(SHARED_FOLDER, ".opencode/skills", ".opencode/skill", ".claude/skills"),
    manifests=(),
    other_marks=("opencode.json", "opencode.jsonc", ".opencode/plugins"),
    opening=r"---[ \t]*(?:ya?ml[ \t]*)?\n",
    closing=r"^---|\Z",
    required=("name", "description"),
    kinds={"name": "text, no date", "description": "text, no date"},
    tools=("Skill", "Task", "Agent", "WebFetch", "TodoWrite"),
    enters_hidden_folders=True,
)
OTHER_HOSTS = {host.name: host for host in (CODEX, COPILOT, GEMINI, OPENCODE)}

_MARKS = {
    host.name: [mark for mark in (*host.folders, *host.manifests, *host.other_marks) if mark != ".claude/skills"]
    for host in OTHER_HOSTS.values()
}
_TOPS_OF_MARKS = {mark.partition("/")[0] for marks in _MARKS.values() for mark in marks}


def is_manual_only(host: OtherHost, skill: Skill) -> bool:
    """Tell whether a host keeps a skill from the model, as its author asked."""
    if host.policy_file:
        with suppress(Unreadable, YamlError):
            match load_yaml(skill.read(host.policy_file), max_chars=1024 * 1024):
                case {"policy": {"allow_implicit_invocation": False}}:
                    return True
    return host.obeys_manual_only and not skill.model_invocable


def hosts_in_play(target: Target, groups: Iterable[Group]) -> dict[Group, list[OtherHost]]:
    """Return the other hosts of each group that has any: those named, or else those that it ships files for."""
    named = target.config.hosts
    shipped: dict[Path, set[str]] = {}
    found = {}
    for group in groups:
        names = set(named or ())
        for folder in _folders_around(group, target.root) if named is None else ():
            if folder not in shipped:
                shipped[folder] = _shipped_in(folder)
            names |= shipped[folder]
        if hosts := [host for name, host in OTHER_HOSTS.items() if name in names]:
            found[group] = hosts
    return found


def _folders_around(group: Group, searched: Path) -> list[Path]:
    """Return the folders of a group's repository from its root upwards. Outside git, that is what was searched.

    The home folder is none of them, as it holds the settings of whichever hosts the user runs.
    """
    folders = list(upwards(group.root))
    if not os.path.lexists(folders[-1] / ".git"):
        own = group.home.parent if group.home.name.startswith(".") else group.home
        folders = [folder for folder in folders if folder == own or folder.is_relative_to(searched)]
    return [folder for folder in folders if str(folder) != os.path.expanduser("~")]


def _shipped_in(folder: Path) -> set[str]:
    if _TOPS_OF_MARKS.isdisjoint(entry.name for entry in entries(folder)):
        return set()
    return {name for name, marks in _MARKS.items() if any(os.path.exists(folder / mark) for mark in marks)}
