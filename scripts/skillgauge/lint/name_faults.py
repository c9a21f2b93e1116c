"""The names in frontmatter and in a text that refer to nothing, or to what the caller may not use."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from skillgauge.catalog.hooks import declared_hooks, hook_files
from skillgauge.catalog.markdown import Markdown, occurrences
from skillgauge.catalog.plugin import read_object
from skillgauge.catalog.skill import Component, Skill, is_skills_folder
from skillgauge.catalog.target import Group
from skillgauge.lint import built_in
from skillgauge.lint.faults import Fault, lines_with, text_of
from skillgauge.lint.hook_faults import hook_faults
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.mentions import calls_in, is_told_to_use, literal_calls, missing_names
from skillgauge.lint.names import Names, items_in, names_of, nearest, respelt
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

_KEYS_WITH_NAMES = frozenset({"allowed-tools", "disallowed-tools", "model", "context", "hooks"})
_AGENT_KEYS = {"allowed-tools": "tools", "allowedTools": "tools", "disallowed-tools": "disallowedTools"}
_MCP_TOOL = regex(r"mcp__[\w-]+")
# A family's name that is no alias and no id: "sonnet-4.5", "claude-opus", "Claude Haiku 4.5", "claude-4-5-haiku".
_NO_MODEL_ID = regex(
    r"(?:claude[ -])?(?:\d\.\d[ -])?(sonnet|opus|haiku|fable)(?:[ -]?(?:\d\.\d|latest))?"
    r"|(?:claude )?(sonnet|opus|haiku|fable)[ -]?\d[\d-]*"
    r"|claude-[4-9](?:[.-]\d)?-(sonnet|opus|haiku|fable)(?!-20250514)(?:-.*)?"
)
_WAITS = regex(r"(?i)\bask the user\b[^\n]{0,120}\bwait for\b|\bwait for (?:the user|their (?:answer|reply))")
_RUNS = regex(r"""\b[Rr]un `(?=(?:(?:ba)?sh|python3?|node) |"?\$\{CLAUDE_)""")
_MOST_TRIED = 50


def name_faults(checked: LintedSkill | Group) -> Iterator[Fault]:
    """Yield the faults in the names of a skill, or of what a group's skills share."""
    if isinstance(checked, LintedSkill):
        skill = checked.skill
        root = skill.plugin.root if skill.plugin else skill.folder.parent
        yield from _in_member(skill, names_of(checked.group or Group(root=root, skills=(skill,), plugin=skill.plugin)))
        return
    names = names_of(checked)
    for member in checked.components:
        yield from _in_member(member, names)
    for file, events in () if checked.plugin and checked.plugin.refusal else declared_hooks(checked):
        yield from hook_faults(events, file, text_of(file), names) if events else ()
    for file in () if checked.plugin and checked.plugin.refusal else hook_files(checked):
        for event in sorted((read_object(file, checked.home)[0] or {}).keys() & built_in.EVENTS):
            yield _outside_hooks(event, file, next(iter(lines_with(text_of(file), event)), 1))


def _outside_hooks(event: str, file: Path, line: int) -> Fault:
    return Fault("dead-hook", f'{event} stands outside "hooks", so it never runs', 'Put it under "hooks"', file, line)


def _in_member(member: Skill, names: Names) -> Iterator[Fault]:
    fields, is_agent = member.front.fields, isinstance(member, Component) and member.kind == "agents"
    page = Markdown(member.text[:MAX_CHECKED_CHARS])
    if is_agent or not _KEYS_WITH_NAMES.isdisjoint(fields):
        for key in ("tools", "disallowedTools") if is_agent else ("allowed-tools", "disallowed-tools"):
            yield from _tools(member, key, names) if key in fields else ()
        yield from _model(member, is_sent=is_agent or member.front.text("context") == "fork")
        yield from _preloaded(member, names) if is_agent else _fork_agent(member, names)
        yield from _lacking_tools(member, names, page, is_agent=is_agent)
        yield from _ignored_keys(member, is_agent=is_agent)
        if "hooks" in fields and not (member.plugin and isinstance(member, Component)):
            yield from hook_faults(fields["hooks"], member.file, member.text[: member.front.body_start], names)
    for event in sorted(fields.keys() & built_in.EVENTS):
        yield _outside_hooks(event, member.file, member.front.line_of(event))
    yield from _called(member, names, page)
    if missing := missing_names(member, names, page):
        first, *others = missing
        rest = f", nor {listed([other.name for other in others])}" if others else ""
        short = first.name.rpartition(":")[2]
        close = not others and (names.in_a_subfolder(first.name) or nearest(short, names.own, 0.6))
        if close and close != member.name:
            rest = f'; did you mean "{close}"?'
        fix = "Correct the name" + ("" if ":" in first.name else ", or give another plugin's as plugin:name")
        is_sure = any(
            ":" in one.name and page.text[one.offset - 1] != "/" and is_told_to_use(page, one.offset) for one in missing
        )
        message = f'there is no {first.kind} "{first.name}" here{rest}'
        yield Fault(
            "missing-sibling", message, fix, member.file, page.line_at(first.offset), "error" if is_sure else None
        )
    for found in _MCP_TOOL.finditer(page.text, member.front.body_start) if member.plugin else ():
        if (right := names.prefixed(found[0])) and right.rpartition("__")[0] not in page.text:
            message = f"the plugin's own server offers {found[0]} under another name"
            line = page.line_at(found.start())
            yield Fault("mcp-prefix", message, f"Write {right}", member.file, line, "warning", (found[0], right))


def _line_of(member: Skill, key: str, name: str) -> int:
    first = member.front.line_of(key)
    return next((line + 1 for line in lines_with(member.front.source, name) if line + 1 >= first), first)


def _tools(member: Skill, key: str, names: Names) -> Iterator[Fault]:
    tools, unknown = items_in(member.front.fields[key]), []
    for tool in tools:
        if right := names.prefixed(tool):
            if right not in tools:  # with both, the other is for a user's own copy of the server
                message = f"{key} names {tool}, and the tools of a plugin's own server have the plugin's prefix"
                yield Fault("mcp-prefix", message, f"Write {right}", member.file, _line_of(member, key, tool))
        elif not names.is_tool(tool):
            unknown.append(tool)
    if unknown:
        guess = did_you_mean(unknown[0][:1].upper() + unknown[0][1:], built_in.TOOLS) if len(unknown) == 1 else ""
        message = f"{key} names {listed(unknown)}, which Claude Code does not have{guess}"
        is_lost = key == "tools" and (unknown == tools or any(respelt(tool, built_in.TOOLS) for tool in unknown))
        fix = "Use the name in Claude Code's tools reference, or remove the entry"
        yield Fault("unknown-tool", message, fix, member.file, member.front.line_of(key), "error" if is_lost else None)


def _model(member: Skill, *, is_sent: bool) -> Iterator[Fault]:
    """A name that is like none of Claude's may be a gateway's, so it passes. Only a subagent `is_sent` "default"."""
    written = member.front.text("model")
    name = written.lower().removesuffix("[1m]")
    if not name or name in built_in.MODELS:
        return
    family = _NO_MODEL_ID.fullmatch(name)
    typo = nearest(name, built_in.MODELS, 0.75) if name.isalpha() else None
    if (in_id := re.fullmatch(r"claude-([a-z]+)-\d.*", name)) and in_id[1] not in built_in.MODELS:
        typo = (close := nearest(in_id[1], built_in.MODELS, 0.75)) and name.replace(in_id[1], close)
    right = typo or (family and family[family.lastindex or 0]) or ("inherit" if name == "default" and is_sent else None)
    if right or re.match(r"gpt-|gemini-", name):
        message = f'"{written}" is no model or alias of Claude, and goes to the API as it is'
        fix, line = f"Write {right or 'sonnet, opus, haiku or inherit'}", member.front.line_of("model")
        edit = (written, typo) if typo and name == written.lower() else None
        yield Fault("unknown-model", message, fix, member.file, line, None if right else "warning", edit)


def _fork_agent(skill: Skill, names: Names) -> Iterator[Fault]:
    agent = skill.front.text("agent")
    if not agent or skill.front.text("context") != "fork" or agent in (*names.agents, *built_in.AGENTS):
        return
    line, meant = skill.front.line_of("agent"), names.agent_meant(agent)
    short = agent.rpartition(":")[2].lower().replace(" ", "-")
    fix = f"Write agent: {meant}" if meant else f"Add agents/{short}.md, or name an agent that exists"
    edit = (agent, meant) if meant else None
    if skill.plugin and agent.lower().startswith(names.prefix.lower()):
        message = f'the plugin has no agent "{agent}", so the skill does not run'
        yield Fault("unknown-fork-agent", message, fix, skill.file, line, "error", edit)
    elif ":" not in agent or (meant and not skill.plugin):
        is_sure = meant or skill.plugin or is_skills_folder(names.group.root)
        message = f'no agent here is named "{agent}", so general-purpose runs instead'
        unless = "" if meant else ", unless the user has one"
        yield Fault("unknown-fork-agent", message + unless, fix, skill.file, line, None if is_sure else "note", edit)


def _preloaded(agent: Skill, names: Names) -> Iterator[Fault]:
    for name in items_in(agent.front.fields.get("skills")):
        skill, line, short = names.skill(name), _line_of(agent, "skills", name), name.removeprefix(names.prefix)
        if skill and not skill.model_invocable:
            message = f'"{name}" has disable-model-invocation, so it cannot be preloaded and the agent runs without it'
            fix = "Drop that skill's disable-model-invocation, or put its text in the agent"
            yield Fault("caller-not-allowed", message, fix, agent.file, line)
        elif not skill and ":" not in short and name not in built_in.SKILLS:
            meant = nearest(short, {known.removeprefix(names.prefix) for known in names.skills})
            if meant or short != name or not names.dependencies:
                message = f'there is no skill "{name}" here to preload, so the agent runs without it'
                fix = f"Write {meant}" if meant else "Correct the name, or give another plugin's as plugin:name"
                yield Fault(
                    "missing-sibling", message, fix, agent.file, line, "error" if meant or short != name else None
                )


def _ignored_keys(member: Skill, *, is_agent: bool) -> Iterator[Fault]:
    front, kind = member.front, "agent" if is_agent else "command"
    homes = {"hooks": "hooks/hooks.json"} | ({"mcpServers": ".mcp.json", "permissionMode": ""} if is_agent else {})
    for key, home in homes.items() if member.plugin and isinstance(member, Component) else ():
        if front.fields.get(key) and front.text(key) != "default":
            fix = f"Move it to the plugin's {home}" if home else "Remove it, or ship the agent in .claude/agents"
            message = f"Claude Code ignores {key} in a plugin's {kind}"
            is_lost = key == "hooks" or (home and "{" in str(front.fields[key]))
            yield Fault("ignored-key", message, fix, member.file, front.line_of(key), "error" if is_lost else None)
    for key, right in _AGENT_KEYS.items() if is_agent else ():
        if key in front.fields and right not in front.fields:
            message = f"Claude Code ignores {key} in an agent, so it does not limit the agent's tools"
            yield Fault("ignored-key", message, f"Rename it to {right}", member.file, front.line_of(key))


def _lacking_tools(member: Skill, names: Names, page: Markdown, *, is_agent: bool) -> Iterator[Fault]:
    """Yield each tool that a text tells Claude to use where Claude does not have it."""
    front, is_fork = member.front, not is_agent and member.front.text("context") == "fork"
    lacking = dict.fromkeys(items_in(front.fields.get("disallowed-tools")) if not is_agent else (), "Allow the tool")
    lacking = {tool: fix for tool, fix in lacking.items() if f"{tool}(" not in front.text("disallowed-tools")}
    if agent := member if is_agent else names.agents.get(front.text("agent")) if is_fork else None:
        given = {"Agent" if tool == "Task" else tool for tool in items_in(agent.front.fields.get("tools"))}
        lost = built_in.TOOLS - given - {"Task"} if given & built_in.TOOLS and "*" not in given else frozenset()
        lost -= {"Read", "Write", "Edit"} if "memory" in agent.front.fields else set()
        denied = agent.front.text("disallowedTools")
        lost |= {tool for tool in items_in(denied) if f"{tool}(" not in denied}
        lacking |= dict.fromkeys(lost - {"SendMessage", "ToolSearch"}, f"Give the tool to {agent.file.name}")
    elif is_fork and front.text("agent") in ("Explore", "Plan"):
        lacking |= dict.fromkeys(built_in.NOT_IN_READING_AGENTS, "Name another agent")
    is_main = is_agent and ("--agent" in page.text or '"agent"' in text_of(names.group.home / "settings.json"))
    if is_fork or (is_agent and not is_main):
        lacking |= dict.fromkeys(
            built_in.NOT_IN_SUBAGENTS, "Drop context: fork" if is_fork else "Leave it to the caller"
        )
    who = "the agent" if is_agent else "a forked skill" if is_fork else "the skill"
    for tool in sorted(tool for tool in lacking if tool in page.text):
        offsets = (at for at in islice(occurrences(page.text, tool), _MOST_TRIED) if at >= front.body_start)
        if (offset := next((at for at in offsets if is_told_to_use(page, at, tool)), None)) is not None:
            message = f"{who} cannot ask the user: it has no" if tool == "AskUserQuestion" else f"{who} has no"
            fix = f"{lacking[tool]}, or remove this step"
            yield Fault("tool-not-available", f"{message} {tool} tool", fix, member.file, page.line_at(offset))
    if "Bash" in lacking and "Bash" not in page.text[front.body_start :] and (runs := _RUNS.search(page.text)):
        message, line = f"{who} has no Bash tool to run this with", page.line_at(runs.start())
        if is_told_to_use(page, runs.end()):
            yield Fault("tool-not-available", message, f"{lacking['Bash']}, or remove this step", member.file, line)
    waits = _WAITS.search(page.text, front.body_start) if is_fork and "AskUserQuestion" not in page.text else None
    if waits and not re.search(r"(?i)\b(?:not|never|cannot)\b|n['’]t", page.around(waits.start())[0]):
        message, fix = "a forked skill cannot ask the user and wait", "Drop context: fork, or remove this step"
        yield Fault("tool-not-available", message, fix, member.file, page.line_at(waits.start()), "warning")


def _called(member: Skill, names: Names, page: Markdown) -> Iterator[Fault]:
    """Yield the calls that fail although what they mean exists."""
    for offset, name, kind in literal_calls(page):
        skill, agent, line = (
            names.skill(name) or names.skill(name.lower()),
            names.agent_meant(name),
            page.line_at(offset),
        )
        if ":" in names.without_prefix(name) and not (skill or names.agents.get(name)):
            continue
        if kind == "agent" and agent and agent.lower() != name.lower() and ".claude/agents" not in page.text:
            message, fix, right = f'the Agent tool does not find "{name}"', f"Write {agent}", agent
        elif kind == "skill" and skill and name not in names.skills and name not in built_in.SKILLS:
            message, fix, right = (
                f'the Skill tool does not find "{name}"',
                f"Write {skill.listed_name}",
                skill.listed_name,
            )
        elif (skill and not agent) if kind == "agent" else (agent in names.agents and not skill):
            other, right = "a skill" if skill else "an agent", ""
            message, fix = f'"{name}" is {other}, so this call fails', f"Use the {other.split()[1].title()} tool"
        else:
            continue
        # Where a sentence names it, Claude may well take the whole name from its list.
        is_mild = right and not re.search(r"subagent_type|Skill\(|skill: ", page.around(offset)[0])
        edit = (name, right) if right else None
        yield Fault("wrong-call", message, fix, member.file, line, "warning" if is_mild else None, edit)
    commands = built_in.COMMANDS if "Skill tool" in page.text else ()
    for offset, name, caller in calls_in(page, names.restricted, commands, member.front.body_start):
        skill, line = names.skill(name), page.line_at(offset)
        if skill is member or (skill and skill.load_problem):  # then that is the cause
            continue
        if skill and caller == "user" and skill.front.flag("user-invocable") is False:
            message = f"the user cannot type /{name}, since that skill has user-invocable: false"
            yield Fault("caller-not-allowed", message, "Have Claude call it, or drop that key", member.file, line)
        elif skill and caller != "user" and not skill.model_invocable:
            message = f'Claude cannot call "{name}", since that skill has disable-model-invocation'
            fix = f"Have the user type /{skill.listed_name}, or drop that skill's disable-model-invocation"
            yield Fault(
                "caller-not-allowed", message, fix, member.file, line, None if caller == "claude" else "warning"
            )
        elif not skill and caller == "claude" and name in commands:
            message = f"Claude cannot call /{name}, which is one of Claude Code's own commands"
            yield Fault("caller-not-allowed", message, f"Have the user type /{name}", member.file, line)
