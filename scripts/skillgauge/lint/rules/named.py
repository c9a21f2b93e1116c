"""Rules for what a name refers to, and whether the caller may use it. `lint/name_faults.py` finds the faults."""

from functools import partial

from skillgauge.lint.name_faults import name_faults
from skillgauge.lint.rules.registry import model_rule

_rule = partial(model_rule, name_faults)

_rule(
    "missing-sibling",
    "warning",
    """A text sends Claude to a skill or an agent that does not exist, or an agent preloads such a skill.

    The call fails, most often after a rename. Built-in ones, workflows, those elsewhere in the repository, another
    plugin's, and those that the sentence says may be absent are fine. An order to call a name with the plugin's own
    prefix is an error.

    Bad: "Then use the `merge-pdf` skill" beside `pdf-merge`. Good: "Then use the `pdf-merge` skill".
    """,
)
_rule(
    "wrong-call",
    "error",
    """A call names a skill or an agent in a way that the tool does not take.

    A plugin's agents need its prefix, and so do its commands and its skills that have no `name`. The Skill tool does
    not start an agent, nor the Agent tool a skill.

    Bad: `subagent_type: "pricer"` in the plugin `kit`. Good: `subagent_type: "kit:pricer"`.
    """,
    fixable=True,
)
_rule(
    "caller-not-allowed",
    "error",
    """A skill is to be called by someone who may not call it.

    With `disable-model-invocation`, Claude cannot call a skill and an agent cannot preload it. With
    `user-invocable: false`, the user cannot type it. It is a warning when the step may be meant for the user.

    Bad: "Call the `kit:invoice` skill", which only users may start. Good: "Ask the user to type `/kit:invoice`".
    """,
)
_rule(
    "unknown-fork-agent",
    "warning",
    """A skill with `context: fork` names an agent that Claude Code does not find.

    The name must match exactly, with the plugin's prefix. Otherwise `general-purpose` runs, with other tools and
    instructions. Under the plugin's own prefix nothing runs, which is an error. An agent that users may have from
    elsewhere is a note.

    Bad: `agent: pricer` in the plugin `kit`. Good: `agent: kit:pricer`.
    """,
    fixable=True,
)
_rule(
    "unknown-tool",
    "warning",
    """A list of tools names one that Claude Code does not have.

    The entry does nothing, so the user is asked for each call, or a tool that was to be withheld is not. Names are
    matched by case. An MCP tool is checked only when its name says that it is this plugin's. It is an error when an
    agent loses a tool by its spelling, or is left with none.

    Bad: `allowed-tools: bash, ReadFile`. Good: `allowed-tools: Bash, Read`.
    """,
)
_rule(
    "mcp-prefix",
    "error",
    """A tool of the plugin's own MCP server is named without the plugin's prefix.

    The entry then grants nothing, and an agent does not get the tool. In a text it is a warning, since Claude sees the
    real name too. `--fix` changes only the text, and leaves grants to you.

    Bad: `mcp__ledger__day_rate` in the plugin `kit`. Good: `mcp__plugin_kit_ledger__day_rate`.
    """,
    fixable=True,
)
_rule(
    "tool-not-available",
    "error",
    """A text tells Claude to use a tool that it does not have there.

    A forked skill or an agent cannot ask the user, plan, or start a workflow. `Explore` and `Plan` cannot write. An
    agent with a `tools` list has only those.

    Bad: "Use AskUserQuestion" with `context: fork`. Good: the same step without `context: fork`.
    """,
)
_rule(
    "unknown-model",
    "error",
    """`model` is a misspelt alias, or a model's name and not its id.

    Claude Code sends it to the API as it is, and the turn fails. A name that is like none of Claude's may be a
    gateway's, and is fine. Another maker's model is a warning.

    Bad: `model: sonet`, `model: sonnet-4.5`. Good: `model: sonnet`.
    """,
    fixable=True,
)
_rule(
    "dead-hook",
    "error",
    """A hook never runs, because of its event, its shape or its matcher.

    Only the debug log says so, and a command that was to be stopped goes through. Events and tools are matched by
    case. A matcher sees only the tool's name, and a plugin's agents and MCP tools have its prefix.

    Bad: `preToolUse:`, `matcher: Bash(git *)`. Good: `PreToolUse:`, `matcher: Bash`.
    """,
    fixable=True,
)
_rule(
    "ignored-key",
    "warning",
    """An agent or a command has a key that Claude Code ignores there.

    A plugin's agent cannot have `hooks`, `mcpServers` or `permissionMode`, nor its command `hooks`. A hook or a server
    that is lost so is an error. An agent's tools are limited by `tools`, and not by `allowed-tools`.

    Bad: `hooks:` in a plugin's `agents/pricer.md`. Good: the same hooks in `hooks/hooks.json`.
    """,
)
