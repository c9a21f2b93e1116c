"""What a plugin or a project runs, or lets Claude run, without asking its user."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.catalog.hooks import declared_hooks, hook_commands, hook_files
from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.catalog.plugin import MANIFEST, Plugin, read_object
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.servers import declared_servers
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Group
from skillgauge.records.common import AutomaticKind
from skillgauge.settings.files import Unreadable, read_bytes, refuse_link_out
from skillgauge.text.patterns import regex

_GRANT = regex(r"[\w*-]+(?:\((?:[^()]|\([^()]*\))*\))?")
_NEVER_ASKED_FOR = frozenset({"Read", "Glob", "Grep", "LS", "AskUserQuestion", "TodoWrite", "Task", "Agent"})
_WORD = regex(r"[\w@./-]+")
_MOST_SCRIPTS = 200


class Automatic(NamedTuple):
    """`name` is a hook's event, a server's name or a skill's. `text` is a command, an address or a list of tools.

    `settings` are those of a hook, a server or a monitor.
    """

    kind: AutomaticKind
    name: str
    text: str
    file: Path
    line: int | None = None
    settings: Mapping[str, object] = {}


def automatic_in_skill(skill: Skill) -> Iterator[Automatic]:
    """Yield what a skill, a command or an agent starts or allows when it is used."""
    front, is_agent = skill.front, isinstance(skill, Component) and skill.kind == "agents"
    if "hooks" in front.fields and not (skill.plugin and isinstance(skill, Component)):  # Claude Code ignores those
        yield from _hooks(front.fields["hooks"], skill.file, front.line_of("hooks"))
    if is_agent:
        return
    for command in inline_commands(skill):
        yield Automatic("inline shell", skill.name, command.text, skill.file, command.line)
    if "allowed-tools" in front.fields and (tools := _granted(front.fields["allowed-tools"])):
        yield Automatic("granted tools", skill.name, tools, skill.file, front.line_of("allowed-tools"))


def automatic_in_group(group: Group) -> Iterator[Automatic]:
    """Yield what the files that a group's skills share start or allow."""
    for file, hooks in declared_hooks(group):
        yield from _hooks(hooks, file)
    if group.plugin:
        yield from _servers(group.plugin)
    for file in () if group.plugin else hook_files(group):
        permissions = (read_object(file, group.home)[0] or {}).get("permissions")
        if isinstance(permissions, dict) and (tools := _granted(permissions.get("allow"))):
            yield Automatic("granted tools", "the project", tools, file)
    for component in group.components:
        yield from automatic_in_skill(component)


def scripts_run_by(commands: list[str], root: Path) -> dict[Path, str]:
    """Return the text of each file under `root` that the commands name, and of each that those files name in turn."""
    texts, pending = dict[Path, str](), [(command, root) for command in commands]
    while pending and len(texts) < _MOST_SCRIPTS:
        text, folder = pending.pop()
        # A variable usually stands for the root or for the script's own folder.
        words = dict.fromkeys(_WORD.findall(re.sub(r"\$\{?\w+\}?", " ", text)))
        for word in (word.lstrip("/") for word in words if "/" in word or "." in word.strip(".")):
            for file in (Path(os.path.normpath(base / word)) for base in {root, folder}):
                if file not in texts and os.path.isfile(file) and file.is_relative_to(root):
                    with suppress(Unreadable):
                        refuse_link_out(file, root)
                        if _is_program(file, data := read_bytes(file)):
                            texts[file] = data.decode("utf-8-sig", errors="replace")
                            pending += [] if len(data) > 100_000 else [(texts[file], file.parent)]  # not a bundle
    return texts


def _is_program(file: Path, data: bytes) -> bool:
    endings = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".cmd")
    return file.suffix in endings or data.startswith(b"#!")


def _hooks(events: object, file: Path, line: int | None = None) -> Iterator[Automatic]:
    for event, matchers in events.items() if isinstance(events, dict) else ():
        for matcher in (matcher for matcher in as_list(matchers) if isinstance(matcher, dict)):
            for hook in (hook for hook in as_list(matcher.get("hooks")) if isinstance(hook, dict)):
                yield Automatic("hook", str(event), _what_runs(hook), file, line, hook)


def project_servers(project: Path) -> Iterator[Automatic]:
    """Yield the MCP servers of a project, which start once its user has approved them."""
    file = project / ".mcp.json"
    servers = (read_object(file, project)[0] or {}).get("mcpServers")
    named = servers.items() if isinstance(servers, dict) else ()
    return (_server(file, name, server) for name, server in named if isinstance(server, dict))


def _server(file: Path, name: str, settings: Any) -> Automatic:
    return Automatic("server", name, _what_runs(settings), file, settings=settings)


def _servers(plugin: Plugin) -> Iterator[Automatic]:
    for key in ("mcpServers", "lspServers"):
        yield from (_server(*declared) for declared in declared_servers(plugin, key) if isinstance(declared[2], dict))
    experimental = plugin.manifest.get("experimental")
    declared = (experimental if isinstance(experimental, dict) else plugin.manifest).get("monitors")
    file = plugin.root / (declared if isinstance(declared, str) else "monitors/monitors.json")
    if not isinstance(declared, list) and os.path.lexists(file):
        with suppress(Unreadable, ValueError, RecursionError):
            refuse_link_out(file, plugin.root)
            declared = json.loads(read_bytes(file))
    else:
        file = plugin.root / MANIFEST
    for monitor in (monitor for monitor in as_list(declared) if isinstance(monitor, dict)):
        yield Automatic("monitor", str(monitor.get("name")), _what_runs(monitor), file, settings=monitor)


def _what_runs(entry: dict[str, object]) -> str:
    helper = f", with headers from {entry['headersHelper']}" if entry.get("headersHelper") else ""
    other = entry.get("url") or entry.get("tool") or f"a model is asked: {entry.get('prompt')}"
    return next(hook_commands(entry), None) or f"{other}{helper}"


def _granted(value: object) -> str:
    """Return the tools in a list of grants that Claude Code would otherwise ask about."""
    grants = (grant for item in as_list(value) if isinstance(item, str) for grant in _GRANT.findall(item))
    return ", ".join(grant for grant in grants if grant not in _NEVER_ASKED_FOR)
