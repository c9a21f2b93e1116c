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
    return _sanitised(name_field.removeprefix(f"{plugin.name}:") if is_direct else folder.name)


def shadowing_file(plugin: Plugin, folder: Path, name: str, *, model_invocable: bool) -> Path | None:
    """Return the file that a call of a skill's short name loads in place of the skill, if there is one.

    A call by the model passes over the files that only the user may invoke.
    """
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


def _sanitised(name: str) -> str:
    """Replace each character that a name may not hold by `-`. JavaScript counts one beyond U+FFFF as two."""
    return _NOT_IN_A_NAME.sub(lambda found: "--" if found[0] > "\uffff" else "-", name)


@lru_cache(maxsize=8)
def _contested(plugin: Plugin) -> dict[str, list[Path]]:
    """Return each name that several files claim, with those files in the order in which Claude Code tries them."""
    claims: dict[str, list[Path | str]] = defaultdict(list)
    for name, file in (*_commands(plugin), *_skills(plugin)):
        claims[name].append(file)
    return {name: [Path(file) for file in files if os.path.isfile(file)] for name, files in claims.items() if files[1:]}


def _commands(plugin: Plugin) -> Iterator[tuple[str, Path]]:
    """Yield the name and file of each command at the top level. One in a subfolder cannot have a skill's name."""
    if isinstance(named := plugin.manifest.get("commands"), dict):
        yield from ((name, plugin.root / MANIFEST) for name, spec in named.items() if "content" in spec)
        yield from ((name, plugin.root / spec["source"]) for name, spec in named.items() if "source" in spec)
    for path in plugin.component_paths("commands"):
        for file in [Path(entry.path) for entry in entries(path)] or [path]:
            yield (file.stem, file) if file.suffix == ".md" else (file.name, file / SKILL_FILE)


def _skills(plugin: Plugin) -> Iterator[tuple[str, Path | str]]:
    for path, is_one_skill in plugin.skill_paths.items():
        if is_one_skill:
            yield short_name(plugin, path, _front(plugin, path / SKILL_FILE).text("name")), path / SKILL_FILE
        else:
            direct = {other.name for other in plugin.skill_paths if other.parent == path}
            names = sorted(
                (entry.name != (plain := _sanitised(entry.name)), entry.name, plain) for entry in entries(path)
            )
            yield from ((plain, f"{path}/{name}/{SKILL_FILE}") for _, name, plain in names if name not in direct)
