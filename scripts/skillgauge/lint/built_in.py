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
# Claude Code's tools up to 2.1.358, those that only some accounts or systems have, and their former names.
_TOOL_NAMES = """
Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode EnterWorktree
ExitPlanMode ExitWorktree Glob Grep KillBash KillShell LS LSP ListAgents ListMcpResourcesTool Monitor MultiEdit
NotebookEdit NotebookRead PowerShell PushNotification Read ReadMcpResourceTool RemoteTrigger ReportFindings
ScheduleWakeup SendMessage SendUserFile ShareOnboardingGuide Skill SlashCommand StructuredOutput Task TaskCreate
TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead TodoWrite ToolSearch WaitForMcpServers
WebFetch WebSearch Workflow Write
"""
TOOLS = frozenset(_TOOL_NAMES.split())
NOT_IN_SUBAGENTS = frozenset({"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ScheduleWakeup", "Workflow"})
NOT_IN_READING_AGENTS = frozenset({"Agent", "Edit", "NotebookEdit", "Write"})  # Explore and Plan
MODELS = ("sonnet", "opus", "haiku", "fable", "best", "opusplan", "inherit")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")
EVENTS = (
    *TOOL_EVENTS,
    *("ConfigChange", "CwdChanged", "DirectoryAdded", "Elicitation", "ElicitationResult", "FileChanged"),
    *("InstructionsLoaded", "MessageDisplay", "Notification", "PostCompact", "PostModelSwitch", "PostToolBatch"),
    *("PreCompact", "PreModelSwitch", "PreSkillShellCommand", "SessionEnd", "SessionStart", "Setup", "Stop"),
    *("StopFailure", "SubagentStart", "SubagentStop", "TaskCompleted", "TaskCreated", "TeammateIdle"),
    *("UserPromptExpansion", "UserPromptSubmit", "WorktreeCreate", "WorktreeRemove"),
)
