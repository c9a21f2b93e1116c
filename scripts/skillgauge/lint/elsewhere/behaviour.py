"""What a skill counts on that only Claude Code does."""

import re
from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.catalog.other_hosts import OtherHost, is_manual_only
from skillgauge.catalog.skill import Skill
from skillgauge.lint.elsewhere.fault import HostFault
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.records.grouping import grouped
from skillgauge.text.phrases import listed

_PLACEHOLDERS = {
    r"(?<!\\)\$ARGUMENTS\b": 'Say in words where the input comes from, such as "the file that the user named"',
    r"\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}": "Give the path from the skill's folder, and say that it starts there",
    r"\$\{CLAUDE_(?:SESSION_ID|PLUGIN_DATA|PROJECT_DIR)\}": "Say how to find the value when it is not filled in",
}
_TOOL = re.compile(
    r"\b(AskUserQuestion|TodoWrite|Task(?:Create|Update|List|Get|Output|Stop)|E(?:nter|xit)(?:PlanMode|Worktree)"
    r"|NotebookEdit|ToolSearch|Web(?:Fetch|Search)|Cron(?:Create|Delete|List))\b(?!\.\w)"
    r"|\b(Task|Agent|Skill)[`*]* tool\b"
)
# An author who names a host, or allows for the tool's absence, has thought of the others.
_ALLOWS_FOR_OTHERS = re.compile(
    r"(?i)claude code|codex|copilot|gemini|opencode|equivalent|\b(?:if|when|where)\b[^.]{0,60}(?:available|exists)"
)
_MOST_TRIED = 200


def differences(linted: LintedSkill, hosts: list[OtherHost]) -> Iterator[tuple[OtherHost, HostFault]]:
    skill = linted.skill
    yield from ((host, fault) for fault in _ignored_fields(skill) for host in hosts)
    # A body that speaks of a host by name has been written with that host in mind.
    unaddressed = [host for host in hosts if not re.search(rf"\b{host.title}\b", linted.body.markdown.text)]
    yield from ((host, fault) for fault in _literal_text(linted) for host in unaddressed)
    for host in hosts:
        if not skill.model_invocable and not is_manual_only(host, skill):
            fix = (
                "Say in the description that it runs only when the user asks for it by name. For Codex, also set"
                " policy.allow_implicit_invocation: false in the skill's agents/openai.yaml"
            )
            key, effect = "disable-model-invocation", "would ignore it, and the model could start the skill"
            yield host, HostFault("host-ignores-field", f"{key} is set", fix, skill.front.line_of(key), effect)
    lines = _named_tools(linted)
    for tools in grouped(lines, lambda tool: tuple(tool in host.tools for host in hosts)).values():
        cause = f"the body names Claude Code's {listed(tools)} {'tools' if tools[1:] else 'tool'}"
        fix = "Say what to do in plain words, or what to do without the tool"
        fault = HostFault("host-lacks-tool", cause, fix, lines[tools[0]], "would find no such tool")
        yield from ((host, fault) for host in hosts if tools[0] not in host.tools)


def _ignored_fields(skill: Skill) -> Iterator[HostFault]:
    if skill.front.text("context") == "fork":
        fix = "Write the body so that it also works in the main conversation"
        effect = "would ignore it, and run the skill in the main conversation"
        yield HostFault("host-ignores-field", "context is fork", fix, skill.front.line_of("context"), effect)


def _literal_text(linted: LintedSkill) -> Iterator[HostFault]:
    text, effect = linted.body.markdown, "would give it to the model as it is written"
    for pattern, fix in () if linted.teaches_skills else _PLACEHOLDERS.items():
        if found := re.search(pattern, text.text):
            yield HostFault("host-keeps-text", f"the body has {found[0]}", fix, text.line_at(found.start()), effect)
    for command in inline_commands(linted.skill)[:1]:
        fix = "Tell the model to run the command and read its output"
        yield HostFault("host-keeps-text", "the body has inline shell", fix, command.line, effect)


def _named_tools(linted: LintedSkill) -> dict[str, int]:
    """Return the first line of each of Claude Code's tools that the body names, and never with a way round it."""
    text = linted.body.markdown
    lines, allowed_for = dict[str, int](), set()
    for found in islice(_TOOL.finditer(text.text), _MOST_TRIED):
        tool = found[1] or found[2]
        lines.setdefault(tool, text.line_at(found.start()))
        if _ALLOWS_FOR_OTHERS.search("".join(text.paragraph_around(found.start()))):
            allowed_for.add(tool)
    return {tool: line for tool, line in lines.items() if tool not in allowed_for}
