"""Skills and agents as a trial may have them: unable to start a program outside the sandbox."""

import json
import re

from skillgauge.catalog.frontmatter import parse_frontmatter

_AGENT_POWERS = re.compile("mcpServers|mcp-servers|hooks|permissionMode")


def harmless(agent: str) -> str:
    """Return an agent without the keys by which it would start a server or widen its permissions."""
    front = parse_frontmatter(agent)
    if not _AGENT_POWERS.search(front.source) and _AGENT_POWERS.search(" ".join(map(str, front.fields))) is None:
        return agent
    kept = {key: value for key, value in front.fields.items() if not _AGENT_POWERS.search(str(key))}
    return f"---\n{json.dumps(kept, default=str)}\n---\n{front.body}"


def with_hooks_as_command_lines(skill: str) -> str:
    """Return a skill or command whose hooks all go through a shell, and so through our sandbox."""
    front = parse_frontmatter(skill)
    hooks = front.fields.get("hooks")
    if hooks == (lines := as_command_lines(hooks)):
        return skill
    return f"---\n{json.dumps({**front.fields, 'hooks': lines}, default=str)}\n---\n{front.body}"


def as_command_lines(hooks: object) -> object:
    """Claude Code starts a hook that has `args`, or a `shell` of its own, without the wrapper that sandboxes it."""
    if isinstance(hooks, list):
        return list(map(as_command_lines, hooks))
    if not isinstance(hooks, dict):
        return hooks
    if not isinstance(hooks.get("command"), str):
        return {key: as_command_lines(value) for key, value in hooks.items()}
    hook = {key: value for key, value in hooks.items() if key not in ("args", "shell")}
    if isinstance(hooks.get("args"), list):
        words = ("'" + str(word).replace("'", "'\\''") + "'" for word in (hooks["command"], *hooks["args"]))
        hook["command"] = re.sub(r"\$\{CLAUDE_\w+\}", lambda name: f"'\"{name[0]}\"'", " ".join(words))
    return hook
