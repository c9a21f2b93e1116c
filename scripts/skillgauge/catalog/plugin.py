"""Plugin and marketplace manifests: which folders a plugin loads, and under what name."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeGuard

from skillgauge.settings.files import Unreadable, entries, read_text, refuse_link_out
from skillgauge.settings.links import link_out

MANIFEST = Path(".claude-plugin/plugin.json")
MARKETPLACE = Path(".claude-plugin/marketplace.json")


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """A plugin in a local folder.

    `manifest` is its plugin.json and `entry` its row in `marketplace`; either may be empty. `problem` says why Claude
    Code refuses the whole plugin.
    """

    name: str
    root: Path
    manifest: Mapping[str, object]
    entry: Mapping[str, object]
    marketplace: Path | None = None
    problem: str | None = None

    def declared(self, key: str) -> list[Path]:
        """Return the paths inside the plugin that its manifest and marketplace entry give under a key."""
        paths: list[Path] = []
        for value in (self.manifest.get(key), self.entry.get(key)):
            for item in value if isinstance(value, list) else [value]:
                if _is_path(item) and (path := Path(os.path.abspath(self.root / item))).is_relative_to(self.root):
                    paths.append(path)
        return list(dict.fromkeys(paths))

    @cached_property
    def skill_paths(self) -> dict[Path, None]:
        """Each place that skills load from, in order: a skill's own folder, or a folder of skills."""
        shares_root = self.marketplace == self.root / MARKETPLACE and self.entry.get("skills")
        default = self.root / "skills"
        if not default.is_dir() and (self.root / "SKILL.md").is_file():
            default = self.root
        return dict.fromkeys([*([] if shares_root else [default]), *self.declared("skills")])

    def loads(self, folder: Path) -> bool:
        """Tell whether Claude Code loads a skill folder as part of this plugin."""
        return folder.parent in self.skill_paths or folder in self.skill_paths

    def component_files(self, kind: str) -> list[Path]:
        """Return the Markdown files of the plugin's "commands" or "agents". Declared paths replace the default."""
        return [file for path in self.declared(kind) or [self.root / kind] for file in markdown_files(path, self.root)]


def _is_path(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def markdown_files(path: Path, root: Path) -> list[Path]:
    """Return the Markdown files at or below a path in `root`. A link that leads out is returned, and not entered."""
    if os.path.isfile(path) or link_out(path, root):
        return [path]
    found, pending = [], [path]
    while pending:
        for entry in entries(pending.pop()):
            file = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                pending.append(file)
            elif link_out(file, root) if os.path.isdir(file) else file.suffix == ".md" and os.path.isfile(file):
                found.append(file)
    return sorted(found)


def read_plugin(root: Path, entry: Mapping[str, object] | None = None, marketplace: Path | None = None) -> Plugin:
    """Read the plugin in a folder. The manifest's name wins over the entry's, and that over the folder's."""
    manifest, problem = read_object(root / MANIFEST, root) if os.path.lexists(root / MANIFEST) else (None, None)
    name = (manifest or {}).get("name")
    if manifest is not None and not (isinstance(name, str) and name):
        problem = 'has no "name"'
    elif isinstance(name, str) and " " in name:
        problem = 'has a space in its "name"'
    return Plugin(
        name=str(name or (entry or {}).get("name") or root.name),
        root=root,
        manifest=manifest or {},
        entry=entry or {},
        marketplace=marketplace,
        problem=problem and f"{MANIFEST.as_posix()} {problem}",
    )


def marketplace_plugins(root: Path) -> Iterator[Plugin]:
    """Yield the plugins that the marketplace in a folder keeps inside that folder."""
    refuse_link_out(root / MARKETPLACE, root)
    marketplace, _ = read_object(root / MARKETPLACE, root)
    entries, metadata = (marketplace or {}).get("plugins"), (marketplace or {}).get("metadata")
    base = str(metadata.get("pluginRoot", "")) if isinstance(metadata, dict) else ""
    for entry in entries if isinstance(entries, list) else []:
        if isinstance(entry, dict) and isinstance(source := entry.get("source"), str):
            folder = Path(os.path.abspath(root / ("" if source.startswith(".") else base) / source))
            if folder.is_relative_to(root) and os.path.isdir(folder):
                yield read_plugin(folder, entry, root / MARKETPLACE)


def read_object(file: Path, folder: Path) -> tuple[dict[str, object] | None, str | None]:
    """Return the JSON object in a folder's file, or None and the end of a sentence that says why not."""
    try:
        refuse_link_out(file, folder)
        data = json.loads(read_text(file))
    except Unreadable as error:
        return None, error.reason
    except (ValueError, RecursionError) as error:
        return None, f"is not valid JSON: {error}"
    return (data, None) if isinstance(data, dict) else (None, "is not a JSON object")
