"""The hooks that Claude Code never runs: by their event, their shape or their matcher."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.refusals import hook_fault
from skillgauge.lint import built_in
from skillgauge.lint.faults import Fault, lines_with
from skillgauge.lint.names import Names, nearest, respelt

_SHAPE = 'Write each entry as {"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}, in a list'
_CHOICES = {
    "SessionStart": ("startup", "resume", "clear", "compact", "fork"),
    **dict.fromkeys(("PreCompact", "PostCompact"), ("manual", "auto")),
}


def hook_faults(events: object, file: Path, source: str, names: Names) -> Iterator[Fault]:
    """Yield the faults in the value of a `hooks` key. `source` is the text that declares it."""
    by_event = {str(event): entries for event, entries in events.items()} if isinstance(events, dict) else {}
    for event, entries in by_event.items():
        line = next(iter(lines_with(source, f'"{event}"') or lines_with(source, f"{event}:")), 1)
        if event not in built_in.EVENTS:
            right = respelt(event, built_in.EVENTS)
            if isinstance(entries, list | dict) and entries:
                meant = nearest(event, built_in.EVENTS, 0.7)
                fix = f"Write {meant}" if meant else "Use an event such as PreToolUse, PostToolUse or SessionStart"
                message = f'Claude Code has no hook event "{event}", so these hooks never run'
                edit = (event, right) if right and right not in by_event else None
                yield Fault(
                    "dead-hook", message, "Remove this level" if event == "hooks" else fix, file, line, edit=edit
                )
            if right:  # its matchers are repaired in the same run
                yield from (
                    fault
                    for fault in hook_faults({right: entries}, file, source.replace(event, right), names)
                    if fault.edit
                )
            continue
        below = "\n" * (line - 1) + source.split("\n", line - 1)[-1]
        matcher_lines = (below.count("\n", 0, key.start()) + 1 for key in re.finditer(r'\bmatcher"? *:', below))
        if entries is not None and not isinstance(entries, list):
            yield Fault("dead-hook", f"{event} is not a list, so its hooks never run", _SHAPE, file, line)
        for entry in entries if isinstance(entries, list) else ():
            own_line = next(matcher_lines, line) if isinstance(entry, dict) and "matcher" in entry else line
            if cause := _shape_fault(entry):
                yield Fault("dead-hook", f"an entry of {event} {cause}, so it never runs", _SHAPE, file, line + 1)
                continue
            for fault in _matcher_faults(event, entry.get("matcher", ""), names, file):
                yield replace(fault, line=own_line)
            for condition in (hook["if"] for hook in entry["hooks"] if isinstance(hook.get("if"), str)):
                tool = condition.partition("(")[0]
                right = None if tool in built_in.TOOLS else respelt(tool, built_in.TOOLS) or names.prefixed(tool)
                if right or event not in built_in.TOOL_EVENTS:
                    fix = f"Write {right}" if right else f"Remove it: {event} is not about a tool"
                    message = f'the condition "{condition}" is never true, so the hook never runs'
                    yield Fault("dead-hook", message, fix, file, next(iter(lines_with(below, condition)), line))


def _shape_fault(entry: object) -> str | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("hooks"), list):
        return "needs its own hooks list"
    if not isinstance(entry.get("matcher", ""), str):
        return "has a matcher that is not text"
    return next(filter(None, map(hook_fault, entry["hooks"])), None)


def _matcher_faults(event: str, matcher: str, names: Names, file: Path) -> Iterator[Fault]:
    """A matcher of plain names is compared exactly with each. Any other is searched for as a regular expression."""
    is_plain = re.fullmatch(r"[\w|, -]+", matcher)
    parts = [part.strip() for part in re.split(r"[|,]", matcher) if part.strip()]
    if event in built_in.TOOL_EVENTS:
        if matcher != "*" and re.match(r"[*+?]|\w+\([^|?]*\)$|\w+ *==|[^()\[\\]*\([^)]*$", matcher):
            fix = 'Match the name of the tool alone, and put a rule such as "Bash(git *)" under the hook\'s "if"'
            if not _finds_a_tool(matcher):
                yield Fault(
                    "dead-hook", f'the matcher "{matcher}" matches no tool, so the hook never runs', fix, file, 0
                )
            return
        wrong = {part: _tool_meant(part, names, is_plain=bool(is_plain)) for part in parts}
    elif event in _CHOICES and is_plain:
        known = _CHOICES[event]
        wrong = {part: nearest(part, known, 0.6) or "|".join(known) for part in parts if part not in known}
    elif event in ("SubagentStart", "SubagentStop") and is_plain:
        wrong = {part: meant for part in parts if (meant := names.agent_meant(part)) != part}
    else:
        return
    dead = {part: right for part, right in wrong.items() if right and right not in parts}
    for part, right in dead.items():
        is_certain = is_plain and respelt(part, [right])
        message = f'"{part}" in the matcher of {event} matches nothing, so the hook does not run for it'
        is_sure = len(dead) == len(parts) or is_certain or part.startswith("mcp__")
        edit = (part, right) if is_certain else None
        yield Fault("dead-hook", message, f"Write {right}", file, 0, None if is_sure else "warning", edit)


def _finds_a_tool(pattern: str) -> bool:
    """Tell whether a name with a group after it, such as `Task(Create)`, is a tool's."""
    return (
        ")" in pattern and re.sub(r"[()]|\.\*", "", pattern) in built_in.TOOLS - {pattern.partition("(")[0]}
    ) or "(.*)" in pattern


def _tool_meant(part: str, names: Names, *, is_plain: bool) -> str | None:
    """Return what to write for a part of a matcher that matches no tool."""
    if part.lstrip("^").startswith("mcp__"):
        has_plain_server = re.match(r"\^?mcp__[\w-]+__", part)  # a pattern there may cover the plugin's prefix
        right = names.prefixed(part.lstrip("^")) if is_plain or has_plain_server else None
        return f"{right or part}__.*" if is_plain and part.count("__") == 1 else right
    name = part if is_plain else part.removeprefix("^").removesuffix("$").removesuffix(".*")
    if not re.fullmatch(r"[\w -]+", name) or name in built_in.TOOLS:
        return None
    if not is_plain:
        return None if any(name in tool for tool in built_in.TOOLS) else respelt(name, built_in.TOOLS)
    if built_in.TOOLS.issuperset(name.split()):
        return "|".join(name.split())
    # A name that is like no other may be a newer tool's, or another host's.
    shell = "Bash" if name.lower() in ("shell", "terminal") else None
    return nearest(name, built_in.TOOLS, 0.75) or shell
