"""The listings of many plugins from a few starts of Claude Code.

A plugin adds its own entries to the request and changes nothing else, as long as the list has room. So all are
mounted at once, with room for all, and each one's request is the whole less the entries of the others.
"""

import json
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.hosts.claude.capture import capture, conversation_in
from skillgauge.hosts.claude.session import Launch
from skillgauge.hosts.claude.user_setup import LISTING_VARIABLE
from skillgauge.hosts.listing import SkillList
from skillgauge.settings.errors import CannotMeasure

PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")
_AGENT_ENTRY = re.compile(r"\n- ([^\s:]+):\S+: .*? ?\(Tools: [^\n]*\)$", re.DOTALL | re.MULTILINE)
_ROOM_FOR_ALL = "100000000"
# So near to the budget, a list is left to Claude Code's own way of counting.
_MARGIN_CHARS = 500


def capture_together(bare: Launch, empty: SkillList, plugins: Mapping[str, Path]) -> dict[str, SkillList]:
    """Return, by its name, what each plugin would show alone. One for which that is not certain is left out.

    `empty` is the capture of the `bare` launch, with no plugin. The whole less every plugin must come to the same.
    """
    launch = replace(bare, plugins=tuple(plugins.values()))
    roomy = replace(launch, environment={**launch.environment, LISTING_VARIABLE: _ROOM_FOR_ALL})
    with suppress(CannotMeasure), ThreadPoolExecutor(1) as meanwhile:
        usual, (whole, conversation) = meanwhile.submit(capture, launch), conversation_in(roomy)
        budget_chars = usual.result().budget_chars
        if whole.plugin_errors or whole.budget_chars or not (budget_chars or usual.result().listing == whole.listing):
            return {}
        nothing, *parts = split(whole, conversation, ["", *plugins])
        return {
            name: part
            for name, part in zip(plugins, parts, strict=True)
            if nothing == empty and not (budget_chars and len(part.listing.encode()) + _MARGIN_CHARS > budget_chars)
        }
    return {}


def split(whole: SkillList, conversation: str, names: Sequence[str]) -> list[SkillList]:
    """Return for each name the capture without the skills, commands and agents of the other named plugins."""
    sizes = dict.fromkeys(names, 0)

    def owner(name: str) -> str | None:
        plugin, colon, rest = name.partition(":")
        return plugin if plugin and colon and plugin in sizes and not rest.startswith(" ") else None

    lines = [(owner(line.removeprefix("- ")), line) for line in whole.listing.split("\n")]
    agents = [(owner(name), name) for name in whole.agents]
    described = ((entry[1], entry[0]) for entry in _AGENT_ENTRY.finditer(conversation.partition(whole.listing)[0]))
    for plugin, text in (*((plugin, f"\n{line}") for plugin, line in lines), *described):
        if plugin and plugin in sizes:
            sizes[plugin] += len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) - len('""')
    all_bytes = sum(sizes.values())
    return [
        replace(
            whole,
            listing="\n".join(line for plugin, line in lines if plugin in (None, name)),
            agents=tuple(agent for plugin, agent in agents if plugin in (None, name)),
            request_bytes=whole.request_bytes - all_bytes + sizes[name],
            message_bytes=whole.message_bytes - all_bytes + sizes[name],
        )
        for name in names
    ]
