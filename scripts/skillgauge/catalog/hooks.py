"""The hooks that a plugin or a project declares."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST, read_object
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.target import Group


def hook_files(group: Group) -> list[Path]:
    if group.plugin:
        return group.plugin.hook_files
    file = group.root.parent / "settings.json"
    return [file] if group.root.parent.name == ".claude" and os.path.lexists(file) else []


def declared_hooks(group: Group) -> list[tuple[Path, object]]:
    """Return each file outside the skills that declares hooks, with what it declares."""
    sources = [(file, (read_object(file, group.home)[0] or {}).get("hooks")) for file in hook_files(group)]
    if not (plugin := group.plugin):
        return sources
    own = ((group.root / MANIFEST, plugin.manifest), (plugin.marketplace or group.root, plugin.entry))
    return sources + [(file, hooks) for file, source in own for hooks in as_list(source.get("hooks"))]


def hook_commands(hooks: object) -> Iterator[str]:
    """Yield the command line of each hook, however deep it lies."""
    pending = [hooks]
    while pending:
        item = pending.pop()
        if isinstance(item, dict) and isinstance(command := item.get("command"), str):
            arguments = item.get("args")
            yield (
                " ".join([command, *(f'"{word}"' for word in arguments if isinstance(word, str))])
                if isinstance(arguments, list)
                else command
            )
        elif isinstance(item, dict | list):
            pending += reversed(list(item.values()) if isinstance(item, dict) else item)
