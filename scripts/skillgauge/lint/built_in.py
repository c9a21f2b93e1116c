"""The names of what comes with Claude Code, which a skill may point to or take the place of."""

SKILLS = (
    *("claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init", "keybindings-help", "loop"),
    *("plugin-authoring", "run", "security-review", "simplify", "update-config", "workflow-authoring"),
    *("batch", "debug", "deep-research", "run-skill-generator", "verify"),
)
COMMANDS = (
    *("add-dir", "agents", "autocompact", "branch", "btw", "cd", "clear", "color", "compact", "config", "context"),
    *("copy", "cost", "diff", "doctor", "effort", "exit", "export", "fast", "feedback", "focus", "fork", "goal"),
    *("help", "hooks", "ide", "insights", "keybindings", "login", "logout", "mcp", "memory", "model"),
    *("output-style", "permissions", "plan", "plugin", "recap", "reload-plugins", "reload-skills", "rename"),
    *("resume", "rewind", "sandbox", "skills", "stats", "status", "statusline", "tasks", "terminal-setup"),
    *("theme", "usage", "voice"),
)
AGENTS = ("Explore", "Plan", "general-purpose", "claude", "claude-code-guide", "statusline-setup")
