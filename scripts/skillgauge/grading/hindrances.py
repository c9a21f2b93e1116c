"""What our set-up withheld from a task run, and whether a loss stands without the cases that it touched."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.inline_shell import inline_commands
from skillgauge.catalog.plugin import SKILL_FILE
from skillgauge.catalog.servers import server_names
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.skill_files import home_of, is_cases_or_results
from skillgauge.catalog.target import Group
from skillgauge.checks.asking import only_asks
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.tasks import Hindrance, TaskRunRow
from skillgauge.records.transcript import (
    ARM_LABEL,
    ASK,
    GRANTABLE_TOOLS,
    Replied,
    ToolCall,
    Trial,
    is_absent,
    is_unmatched,
)
from skillgauge.scene.mocks import mocked_tools
from skillgauge.text.phrases import AGENT, clipped, listed, shown

_MCP_TOOL = re.compile(r"\bmcp__[\w-]+__[\w-]+")
_COMMANDS = re.compile(r"^ *```(bash|sh|shell|zsh|console)\b|\b(python3?|bash|node|uv run) \S*scripts/", re.MULTILINE)
_IN_THE_ARM = re.compile(rf"{ARM_LABEL}/([\w./-]*\w)")
_NOT_THERE = re.compile(r"does not exist|No such file|Cannot find module|not found", re.IGNORECASE)
_ASKED = Hindrance(
    kind="asked",
    what="it asked the user, and nobody answered",
    remedy="`user_replies` or `user` in the case, or --user",
)
NO_INLINE_SHELL = Hindrance(kind="refused", what="the skill's inline shell did not run", remedy="--trust")


def hindrances_of(spec: TrialSpec, trial: Trial, *, loaded: bool) -> list[Hindrance]:
    transcript, skill = trial.transcript, spec.arm.skill
    calls = zip(transcript.calls, transcript.choices, strict=True)
    found = [hindrance for call, chosen in calls for hindrance in _in_call(call, chosen, spec, trial)]
    has_written = trial.output is not None and bool(trial.output.created or trial.output.changed)
    if not has_written and only_asks(transcript.reply):
        found += _unanswered(spec, trial)
    if transcript.ending == "turn-limit":
        what = f"it was cut off after {spec.setup.max_turns} turns"
        found.append(Hindrance(kind="turn-limit", what=what, remedy="a higher --max-turns"))
    if skill and loaded:
        found += _in_text(skill, spec)
    return list({hindrance["what"]: hindrance for hindrance in found}.values())


def foreseen(spec: TrialSpec) -> Iterator[str]:
    """Yield what is likely to hinder a trial, to be said before anything is spent."""
    if not (skill := spec.arm.skill):
        return
    text = f"{skill.front.text('allowed-tools')}\n{skill.front.body}"
    needed = [tool for tool in GRANTABLE_TOOLS if re.search(rf"\b{tool}\b", text)]
    needed += ["Bash"] if _COMMANDS.search(text) and "Bash" not in needed else []
    if missing := ",".join(tool for tool in needed if tool not in spec.setup.granted):
        yield f"{skill.name} seems to use {missing}, which will be refused without --allow-tools {missing}"
    for hindrance in _in_text(skill, spec):
        what = hindrance["what"].replace("did not", "will not")
        yield f"{skill.name} may not do its best without {hindrance['remedy']}: {what}"
    for kind, commands in (("hooks", spec.arm.hooks), ("inline shell", spec.arm.inline_shell)):
        if commands:
            quoted = ", ".join(f"`{command}`" for command in commands)
            yield f"--trust lets {skill.name}'s runs execute its {kind}: {quoted}"
    if spec.arm.left_out:
        yield f"the copy of {skill.name} leaves out {listed([shown(path) for path in spec.arm.left_out])}"


def with_remedy(hindrance: Hindrance) -> str:
    return f"{hindrance['what']}; use {hindrance['remedy']}" if hindrance["remedy"] else hindrance["what"]


def is_hindered(run: TaskRunRow) -> bool:
    return bool(run.get("hindrances"))


def _unanswered(spec: TrialSpec, trial: Trial) -> Iterator[Hindrance]:
    """Find a question that got no answer. It is no hindrance if a simulated user chose not to answer."""
    scene, replies = spec.scene, sum(isinstance(event, Replied) for event in trial.transcript.events)
    if not scene.user:
        yield {**_ASKED, "what": "it asked more than `user_replies` answers"} if scene.user_replies else _ASKED
    elif replies >= len(scene.user_replies) + scene.max_user_turns:
        yield Hindrance(kind="asked", what="the simulated user ran out of turns", remedy="a higher `max_user_turns`")


def _in_text(skill: Skill, spec: TrialSpec) -> Iterator[Hindrance]:
    """Find what the skill's text needs and the trial lacks, since a model may never call a missing tool."""
    is_on_claude = not spec.setup.host.scope  # no other host runs inline shell, so its users go without it too
    if is_on_claude and inline_commands(skill) and not spec.arm.inline_shell:
        yield NO_INLINE_SHELL
    mocked = mocked_tools(spec.scene)
    yield from (_no_mcp_tool(name) for name in dict.fromkeys(_MCP_TOOL.findall(skill.front.body)) if name not in mocked)


def _no_mcp_tool(name: str) -> Hindrance:
    return Hindrance(kind="absent", what=f"the tool {name} is absent", remedy="a mock of it in evals/mocks")


def _in_call(call: ToolCall, chosen: str | None, spec: TrialSpec, trial: Trial) -> Iterator[Hindrance]:
    tool, skill = call["name"], spec.arm.skill
    if call["refused"] and tool == ASK:
        yield from _unanswered(spec, trial)
    elif is_unmatched(call):
        what = f"no stand-in matches `{clipped(str(call['input']['command']), 80)}`"
        yield Hindrance(kind="absent", what=what, remedy="an answer to it under `commands`")
    elif call["refused"]:
        is_grantable = tool in GRANTABLE_TOOLS and tool not in spec.setup.granted
        remedy = f"--allow-tools {tool}" if is_grantable else None
        yield Hindrance(kind="refused", what=f"{tool} was refused", remedy=remedy)
    elif is_absent(call) and tool.startswith("mcp__"):
        yield _no_mcp_tool(tool)
    elif is_absent(call) and skill and chosen and (name := _real_component(chosen.removeprefix(AGENT), skill)):
        yield Hindrance(kind="absent", what=f"{name} was not mounted", remedy="naming it in the skill")
    elif tool == "ToolSearch" and "No matching" in call["result"] and skill and _lacks_servers(skill, spec):
        yield Hindrance(kind="absent", what="the plugin's MCP tools are absent", remedy="mocks in evals/mocks")
    elif skill and call["failed"] and _NOT_THERE.search(call["result"]):
        for path in _real_files(call, spec, skill):
            yield Hindrance(
                kind="absent", what=f"{shown(path)} was not in the copy", remedy="a link to it in the skill"
            )


def _lacks_servers(skill: Skill, spec: TrialSpec) -> bool:
    plugin = skill.plugin
    return bool(plugin and any(f"plugin:{plugin.name}:{name}" not in spec.scene.mocks for name in server_names(plugin)))


def _real_component(name: str, skill: Skill) -> str | None:
    """Return the skill or agent that a call names, if the skill's users have it. One that nobody has is its fault."""
    prefix, _, short = name.rpartition(":")
    if prefix and skill.plugin and prefix.partition(":")[0] != skill.plugin.name:
        return name  # of another plugin, which we cannot see
    group = Group(root=skill.folder.parent, skills=(), plugin=skill.plugin)
    files = [*group.component_files("commands"), *group.component_files("agents")]
    is_real = (skill.folder.parent / short / SKILL_FILE).is_file() or any(file.stem == short for file in files)
    return name if short and is_real else None


def _real_files(call: ToolCall, spec: TrialSpec, skill: Skill) -> Iterator[Path]:
    """Yield the files that a call looked for in the copy, and that lie only in the original."""
    assert spec.arm.root is not None
    copy, home = spec.arm.folder_of(skill), home_of(skill)
    for name in _IN_THE_ARM.findall(f"{call['input']} {call['result']}"):
        wanted = spec.arm.root / name
        real = Path(os.path.normpath(skill.folder / os.path.relpath(wanted, copy)))
        if (
            os.path.exists(real)
            and not os.path.exists(wanted)
            and not is_cases_or_results(real, home)
            and not any(map(real.is_relative_to, spec.arm.withheld))
        ):
            yield real
