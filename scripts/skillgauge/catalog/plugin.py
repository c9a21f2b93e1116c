"""Plugin and marketplace manifests: which folders a plugin loads, and under what name."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeGuard

from skillgauge.catalog import refusals
from skillgauge.catalog.refusals import Refusal, as_list
from skillgauge.settings.files import Unreadable, entries, read_bytes, refuse_link_out
from skillgauge.settings.links import link_out

SKILL_FILE = "SKILL.md"
MANIFEST = Path(".claude-plugin/plugin.json")
MARKETPLACE = Path(".claude-plugin/marketplace.json")


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """A plugin in a local folder.

    `manifest` is its plugin.json and `entry` its row in `marketplace`; either may be empty.
    """

    name: str
    root: Path
    manifest: Mapping[str, object]
    entry: Mapping[str, object]
    marketplace: Path | None = None
    refusal: Refusal | None = None

    def declared(self, key: str) -> list[Path]:
        """Return the paths inside the plugin that its manifest and marketplace entry give under a key."""
        return list(dict.fromkeys([*self._paths(self.manifest.get(key)), *self._paths(self.entry.get(key))]))

    def _paths(self, value: object) -> list[Path]:
        paths = (Path(os.path.abspath(self.root / item)) for item in as_list(value) if _is_path(item))
        return [path for path in paths if path.is_relative_to(self.root)]

    @cached_property
    def picked_paths(self) -> list[Path]:
        """The `skills` that the entry lists, if the plugin's folder is its marketplace's. Only those load then."""
        paths = self._paths(self.entry.get("skills")) if self.marketplace == self.root / MARKETPLACE else []
        return [] if self.root in paths else list(filter(os.path.isdir, paths))

    @cached_property
    def skill_paths(self) -> dict[Path, bool]:
        """Each place that skills load from, in order, and whether it is one skill and not a folder of them."""
        default = self.root / "skills"
        is_declared = "skills" in self.manifest or "skills" in self.entry
        if not is_declared and not default.is_dir() and (self.root / SKILL_FILE).is_file():
            default = self.root
        paths = self.picked_paths or [default, *self.declared("skills")]
        is_scanned = not self.picked_paths and default != self.root and not os.path.isfile(default / SKILL_FILE)
        kept = (path for path in paths if not (is_scanned and path.parent == default and (path / SKILL_FILE).is_file()))
        return {path: os.path.isfile(path / SKILL_FILE) for path in kept}

    def loads(self, folder: Path) -> bool:
        """Tell whether Claude Code loads a skill folder as part of this plugin."""
        return self.skill_paths.get(folder.parent) is False or folder in self.skill_paths

    def component_paths(self, kind: str) -> list[Path]:
        """Return where the plugin's "commands" or "agents" load from. Those of its manifest replace the default."""
        is_replaced = kind in self.manifest or (kind in self.entry and not self.manifest)
        return list(dict.fromkeys([*([] if is_replaced else [self.root / kind]), *self.declared(kind)]))

    def component_files(self, kind: str) -> list[Path]:
        return [file for path in self.component_paths(kind) for file in markdown_files(path, self.root)]

    @cached_property
    def hook_files(self) -> list[Path]:
        files = dict.fromkeys([self.root / "hooks/hooks.json", *self.declared("hooks")])
        return [file for file in files if file.suffix == ".json" and os.path.lexists(file)]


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
    file = root / MANIFEST
    manifest, problem = read_object(file, root) if os.path.lexists(file) else (None, None)
    plugin = Plugin(
        name=str((manifest or {}).get("name") or (entry or {}).get("name") or root.name),
        root=root,
        manifest=manifest or {},
        entry=entry or {},
        marketplace=marketplace,
    )
    if problem:
        return replace(plugin, refusal=refusals.unparsed(file, problem))
    hooks = (refusals.hooks_file_refusal(read_object(path, root)[0] or {}, path) for path in plugin.hook_files)
    refusal = None if manifest is None else refusals.manifest_refusal(manifest, file, is_offered=entry is not None)
    return replace(plugin, refusal=refusal or next(filter(None, hooks), None))


def marketplace_plugins(root: Path) -> Iterator[Plugin]:
    """Yield the plugins that the marketplace in a folder keeps inside that folder."""
    file = root / MARKETPLACE
    refuse_link_out(file, root)
    marketplace, problem = read_object(file, root)
    if marketplace is None:
        refusal: Refusal | None = refusals.unparsed(file, str(problem))
        marketplace = {"plugins": [{"source": source} for source in _sources_in(file)]}
    else:
        refusal = refusals.marketplace_refusal(marketplace, file)
    rows, metadata = marketplace.get("plugins"), marketplace.get("metadata")
    offered = [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
    base = str(metadata.get("pluginRoot", "")) if isinstance(metadata, dict) else ""
    names = [entry.get("name") for entry in offered]
    for entry in offered:
        if _is_path(source := entry.get("source")):
            folder = Path(os.path.abspath(root / ("" if source.startswith(".") else base) / source))
            if folder.is_relative_to(root) and os.path.isdir(folder):
                plugin = read_plugin(folder, entry, file)
                is_merged = not plugin.manifest or entry.get("strict") is not False
                found = (
                    plugin.refusal
                    or refusal
                    or refusals.entry_refusal(entry, file, has_manifest=bool(plugin.manifest), has_base=bool(base))
                    or refusals.dependency_refusal(plugin.manifest, names, folder / MANIFEST)
                    or refusals.dependency_refusal(entry if is_merged else {}, names, file)
                )
                yield replace(plugin, refusal=found)


def _sources_in(file: Path) -> list[str]:
    """Return the folders that a marketplace which cannot be parsed was meant to offer."""
    try:
        text = read_bytes(file).replace(b"\0", b"").decode(errors="replace")
    except Unreadable:
        return []
    return re.findall(r'"source"\s*:\s*"([^"]+)"', text)


def read_object(file: Path, folder: Path) -> tuple[dict[str, object] | None, str | None]:
    """Return the JSON object in a folder's file, or None and the end of a sentence that says why not.

    As in Claude Code, a byte that is not UTF-8 does no harm inside a string.
    """
    try:
        refuse_link_out(file, folder)
        text = read_bytes(file).decode("utf-8-sig", errors="replace")
        if "\0" in text:
            return None, "is binary or UTF-16"
        data = json.loads(text, parse_constant=_refuse_constant)
    except Unreadable as error:
        return None, error.reason
    except (ValueError, RecursionError) as error:
        return None, f"is not valid JSON: {error}"
    return (data, None) if isinstance(data, dict) else (None, "is not a JSON object")


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
