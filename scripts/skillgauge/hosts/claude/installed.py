"""The user's own skills and those of their enabled plugins."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.plugin import marketplace_plugins, read_plugin
from skillgauge.catalog.target import Target
from skillgauge.hosts.claude.binary import installed_plugins
from skillgauge.settings.paths import claude_config_folder


def installed_targets() -> Iterator[Target]:
    """Yield a target for the personal skills folder and for each enabled plugin, where they hold skills."""
    if (personal := Path(claude_config_folder(), "skills")).is_dir():
        with suppress(NoSkills):
            yield discover(personal)
    for row in installed_plugins():
        name, _, source = str(row.get("id")).partition("@")
        folder = row.get("readFromFolder") or row.get("installPath")
        if not row.get("enabled") or source == "builtin" or not folder or not Path(folder).is_dir():
            continue
        listed = (plugin for plugin in marketplace_plugins(Path(folder)) if plugin.entry.get("name") == name)
        plugin = next(listed, None) or read_plugin(Path(folder), {"name": name})
        with suppress(NoSkills):
            target = discover(plugin.root, plugin)
            if groups := tuple(group for group in target.groups if group.plugin is plugin):
                yield replace(target, skills=groups[0].skills, groups=groups, left_out=())
