"""Rules for the files that a plugin's or a project's skills share: hooks, commands and agents."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.hooks import hook_files
from skillgauge.catalog.plugin import read_object
from skillgauge.catalog.skill import SKILL_FILE, Component, entries
from skillgauge.catalog.target import Group
from skillgauge.lint.rules.fields import cut_by_comment
from skillgauge.lint.rules.registry import Problem, excerpt, group_rule
from skillgauge.settings.files import Unreadable


@group_rule("broken-hooks-file", "error")
def broken_hooks_file(group: Group) -> Iterator[Problem]:
    """The file that declares hooks is not valid JSON.

    None of its hooks run.

    Bad: a comma after the last item in `hooks/hooks.json`. Good: no comma there.
    """
    for file in hook_files(group):
        if problem := read_object(file, group.home)[1]:
            yield Problem(message=f"{file.name} {problem}", fix="Make it one valid JSON object", file=file)


def _component_fault(component: Component) -> Problem | None:
    """Return why a command's or an agent's frontmatter cannot be read, if it cannot."""
    front, file, kind = component.front, component.file, component.kind.removesuffix("s")
    if unreadable := component.unreadable:
        return Problem(message=f"the {kind} {unreadable}", fix="Make it a UTF-8 text file under 5 MB", file=file)
    if front.state in ("broken", "too-large"):
        cause = f"cannot be read ({front.problem})"
        fix = "Put the whole value in quotes, or in an indented block after |"
    elif front.state == "unclosed":
        cause, fix = "has no closing ---", "Add a line of --- after the last field"
    elif front.state == "missing" and parse_frontmatter(front.body.lstrip()).fields:
        cause, fix = "does not start on line 1", "Remove everything before the first ---"
    else:
        return None
    message = f"the {kind}'s frontmatter {cause}, so Claude Code ignores every field"
    return Problem(message=message, fix=fix, file=file, line=front.problem_line)


@group_rule("broken-command", "error")
def broken_command(group: Group) -> Iterator[Problem]:
    """A command's frontmatter cannot be parsed.

    The command loses its description, its allowed tools and `disable-model-invocation`. A command with no
    frontmatter at all is fine.

    Bad: `description: "Deploy" to staging`. Good: `description: Deploy to staging`.
    """
    return filter(None, (_component_fault(command) for command in group.components if command.kind == "commands"))


@group_rule("broken-agent", "error")
def broken_agent(group: Group) -> Iterator[Problem]:
    """An agent's frontmatter cannot be parsed.

    A plugin's agent loses its description and its limits on tools. A project's agent does not load at all.

    Bad: a description that goes on over unindented lines. Good: the same text indented under `description: |`.
    """
    return filter(None, (_component_fault(agent) for agent in group.components if agent.kind == "agents"))


@group_rule("incomplete-agent")
def incomplete_agent(group: Group) -> Iterator[Problem]:
    """An agent lacks its description or, in a project, its name.

    Claude delegates by the description, so one that is absent or cut short by a `#` hides the agent. A project's agent
    without a `name` is skipped. A file with no frontmatter is taken for a document.

    Bad: frontmatter with only `tools: Read`. Good: `name` and `description` as well.
    """
    for file, front in ((agent.file, agent.front) for agent in group.components if agent.kind == "agents"):
        required = ("description",) if group.plugin else ("name", "description")
        if absent := [key for key in required if front.fields and not front.text(key)]:
            fields = " and ".join(absent)
            yield Problem(message=f"the agent has no {' or '.join(absent)}", fix=f"Add its {fields}", file=file, line=1)
        elif cut_by_comment(front, "description"):
            message = f"YAML cuts the agent's description at the #, after {excerpt(front.text('description')[-50:])}"
            yield Problem(message=message, fix="Put it in double quotes", file=file, line=front.line_of("description"))


def _has_description(group: Group, file: Path) -> bool:
    try:
        return bool(parse_frontmatter(group.read(file)).text("description"))
    except Unreadable:
        return False


@group_rule("loose-skill-file", "error")
def loose_skill_file(group: Group) -> Iterator[Problem]:
    """A skill is a file directly in the skills folder.

    Claude Code loads only folders there, and skips the file without a message. Files with no `description` in
    their frontmatter, such as a README, are fine.

    Bad: `skills/pdf.md`. Good: `skills/pdf/SKILL.md`.
    """
    for folder in group.plugin.skill_paths if group.plugin else [group.root]:
        if folder.name != "skills" or os.path.exists(folder / SKILL_FILE):
            continue
        for name in sorted(entry.name for entry in entries(folder) if entry.name.endswith(".md")):
            if name.lower() not in ("readme.md", "index.md") and _has_description(group, folder / name):
                message = f"Claude Code does not load skills/{name}: a skill is a folder that holds a {SKILL_FILE}"
                yield Problem(message=message, fix=f"Move it to skills/{name[:-3]}/{SKILL_FILE}", file=folder / name)
