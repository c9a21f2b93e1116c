"""The names under which a plugin's commands and skills load, and which file gets a name that several claim."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from skillgauge.catalog.frontmatter import Frontmatter, parse_frontmatter
from skillgauge.catalog.plugin import MANIFEST, SKILL_FILE, Plugin
from skillgauge.settings.files import Unreadable, entries, read_text, refuse_link_out
from skillgauge.text.patterns import regex

_NOT_IN_A_NAME = regex(r"[^A-Za-z0-9_-]")


def short_name(plugin: Plugin, folder: Path, name_field: str) -> str:
    """Return what follows `plugin:` in a skill's name. The field counts only where a manifest names the very folder."""
    is_direct = name_field and folder in plugin.skill_paths
    return _plain(name_field.removeprefix(f"{plugin.name}:") if is_direct else folder.name)


def shadowing_file(plugin: Plugin, folder: Path, name: str, *, model_invocable: bool) -> Path | None:
    """Return the file that a call of a skill's short name gets in its place. The model's skips user-only files."""
    for file in _contested(plugin).get(name, ()):
        if os.path.realpath(file) == os.path.realpath(folder / SKILL_FILE):
            break
        if not (model_invocable and _front(plugin, file).flag("disable-model-invocation")):
            return file
    return None


def _front(plugin: Plugin, file: Path) -> Frontmatter:
    with suppress(Unreadable):
        refuse_link_out(file, plugin.root)
        return parse_frontmatter(read_text(file))
    return parse_frontmatter("")


def _plain(name: str) -> str:
    """JavaScript counts a character beyond U+FFFF as two."""
    return _NOT_IN_A_NAME.sub(lambda found: "--" if found[0] > "\uffff" else "-", name)


@lru_cache(maxsize=8)
def _contested(plugin: Plugin) -> dict[str, list[Path]]:
    claims: dict[str, list[Path | str]] = defaultdict(list)
    for name, file in (*_commands(plugin), *_skills(plugin)):
        claims[name].append(file)
    return {name: [Path(one) for one in files if os.path.isfile(one)] for name, files in claims.items() if files[1:]}


def _commands(plugin: Plugin) -> Iterator[tuple[str, Path]]:
    """Yield the commands whose name has no folder in it, as a skill's has none."""
    if isinstance(named := plugin.manifest.get("commands"), dict):
        yield from ((name, plugin.root / MANIFEST) for name, one in named.items() if "content" in one)
        yield from ((name, plugin.root / one["source"]) for name, one in named.items() if "source" in one)
    for path in plugin.component_paths("commands"):
        for file in [Path(entry.path) for entry in entries(path)] or [path]:
            yield (file.stem, file) if file.suffix == ".md" else (file.name, file / SKILL_FILE)


def _skills(plugin: Plugin) -> Iterator[tuple[str, Path | str]]:
    for path, is_one_skill in plugin.skill_paths.items():
        if is_one_skill:
            yield short_name(plugin, path, _front(plugin, path / SKILL_FILE).text("name")), path / SKILL_FILE
        else:
            direct = {one.name for one in plugin.skill_paths if one.parent == path}
            names = sorted((entry.name != (plain := _plain(entry.name)), entry.name, plain) for entry in entries(path))
            yield from ((plain, f"{path}/{name}/{SKILL_FILE}") for _, name, plain in names if name not in direct)
