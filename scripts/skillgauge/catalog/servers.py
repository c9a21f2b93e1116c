"""A plugin's MCP servers."""

import os

from skillgauge.catalog.plugin import Plugin, read_object


def server_names(plugin: Plugin) -> set[str]:
    """Return the names of the MCP servers that a plugin would start."""
    files = (file for file in (plugin.root / ".mcp.json", *plugin.declared("mcpServers")) if os.path.lexists(file))
    written = (source.get("mcpServers") for source in (plugin.manifest, plugin.entry))
    inline = (one for value in written for one in (value if isinstance(value, list) else [value]))
    found = (one for one in (*(read_object(file, plugin.root)[0] for file in files), *inline) if isinstance(one, dict))
    return {name for one in found if isinstance(servers := one.get("mcpServers", one), dict) for name in servers}
