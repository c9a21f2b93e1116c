"""The programs that a plugin starts and keeps running: its MCP and language servers."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST, Plugin, read_object
from skillgauge.catalog.refusals import as_list

_DEFAULT_FILES = {"mcpServers": ".mcp.json", "lspServers": ".lsp.json"}


def declared_servers(plugin: Plugin, key: str = "mcpServers") -> Iterator[tuple[Path, str, object]]:
    """Yield the file that declares each server under a key of the manifest, its name and its settings."""
    files = dict.fromkeys((plugin.root / _DEFAULT_FILES[key], *plugin.declared(key)))
    configs: list[tuple[Path, object]] = [
        (file, read_object(file, plugin.root)[0]) for file in files if os.path.lexists(file)
    ]
    for file, source in ((plugin.root / MANIFEST, plugin.manifest), (plugin.marketplace or plugin.root, plugin.entry)):
        configs += ((file, config) for config in as_list(source.get(key)))
    for file, config in configs:
        if isinstance(config, dict) and isinstance(servers := config.get(key, config), dict):
            yield from ((file, name, server) for name, server in servers.items())


def server_names(plugin: Plugin) -> set[str]:
    """Return the names of the MCP servers that a plugin would start."""
    return {name for _, name, _ in declared_servers(plugin)}
