"""A plugin's MCP servers."""

import os

from skillgauge.catalog.plugin import Plugin, read_object
from skillgauge.catalog.refusals import as_list


def server_names(plugin: Plugin) -> set[str]:
    """Return the names of the MCP servers that a plugin would start."""
    files = (file for file in (plugin.root / ".mcp.json", *plugin.declared("mcpServers")) if os.path.lexists(file))
    configs: list[object] = [read_object(file, plugin.root)[0] for file in files]
    configs += as_list(plugin.manifest.get("mcpServers")) + as_list(plugin.entry.get("mcpServers"))
    tables = (config.get("mcpServers", config) for config in configs if isinstance(config, dict))
    return {name for servers in tables if isinstance(servers, dict) for name in servers}
