"""Rules for the skills, agents and tools that a skill names."""

import re
from collections.abc import Iterator

from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.servers import server_names
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.mentions import missing_names, own_names
from skillgauge.lint.rules.registry import Problem, rule
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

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
_MOST_COMPARED = 200
_SPECIFIER = regex(r"\((?:[^()]|\([^()]*+\)?)*+\)?")


@rule("missing-sibling")
def missing_sibling(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md sends Claude to a skill or an agent that does not exist.

    The call fails, most often after a rename. Built-in ones, those elsewhere in the repository, another plugin's, and
    those that the sentence says may be absent are fine.

    Bad: "Then use the `merge-pdf` skill" beside `pdf-merge`. Good: "Then use the `pdf-merge` skill".
    """
    group, page = linted.group, Markdown(linted.skill.text[:MAX_CHECKED_CHARS])
    if group and (missing := missing_names(linted, group, page)):
        first, *others = missing
        if others:
            rest = f", nor {listed([other.name for other in others])}"
        else:
            known = own_names(group) - {linted.skill.name}
            rest = did_you_mean(first.name.rpartition(":")[2], known) if len(known) < _MOST_COMPARED else ""
        yield Problem(
            message=f'there is no {first.kind} "{first.name}" here{rest}',
            fix="Correct the name" + ("" if ":" in first.name else ", or give another plugin's as plugin:name"),
            line=page.line_at(first.offset),
        )


def _tools_in(value: object) -> list[str]:
    lists = (_SPECIFIER.sub(" ", item[:4000]) for item in as_list(value) if isinstance(item, str))
    return [name for text in lists for name in re.findall(r"[^\s,\"'\[\]]+", text)]


@rule("unknown-tool")
def unknown_tool(linted: LintedSkill) -> Iterator[Problem]:
    """`allowed-tools` or `disallowed-tools` names a tool that Claude Code does not have.

    The entry does nothing, so the user is asked for each call, or a tool that was to be withheld is not. Names are
    matched by case. An MCP tool is checked only when its name says that it is this plugin's.

    Bad: `allowed-tools: bash, ReadFile`. Good: `allowed-tools: Bash, Read`.
    """
    front, plugin = linted.skill.front, linted.skill.plugin
    for key in ("allowed-tools", "disallowed-tools"):
        names = _tools_in(front.fields[key]) if key in front.fields else ()
        unknown = [name for name in names if name not in TOOLS and not name.startswith(("mcp__", "*"))]
        prefix = f"mcp__plugin_{plugin.name}_" if plugin else ""
        if plugin and (own := [name for name in names if name.startswith(prefix)]):
            servers = tuple(re.sub(r"[^\w-]", "_", f"{prefix}{server}__") for server in server_names(plugin))
            unknown += [name for name in own if not f"{name}__".startswith(servers) and "*" not in name.split("__")[1]]
        if unknown:
            guess = did_you_mean(unknown[0][:1].upper() + unknown[0][1:], TOOLS) if len(unknown) == 1 else ""
            yield Problem(
                message=f"{key} names {listed(unknown)}, which Claude Code does not have{guess}",
                fix="Use the name in Claude Code's tools reference, or remove the entry",
                line=front.line_of(key),
            )
