"""Rules for a skill that Claude Code does not load or list. With `missing-description`, they cover `load_problem`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE, Skill, is_skills_folder, read_markdown
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.settings.files import Unreadable, read_text, refuse_link_out
from skillgauge.text.patterns import regex

# The only rules that run on a skill whose fields cannot be read: any other finding would follow from the first three.
UNPARSED_RULES = (
    *("unreadable-skill", "missing-frontmatter", "broken-frontmatter"),
    *("misplaced-skill", "not-published", "broken-plugin", "command-shadows-skill", "shadowed-skill"),
)

_LATE_OPENING = regex(r"^[ \t]*---[ \t]*\n(?:name|description):", re.MULTILINE)


def is_parsed(skill: Skill) -> bool:
    return not skill.unreadable and skill.front.state in ("valid", "repaired")


def _consequence(skill: Skill) -> str:
    return "Claude Code does not list the skill" if skill.plugin else "Claude Code ignores every field"


@rule("unreadable-skill", "error", criterion="N2")
def unreadable_skill(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md cannot be read as text.

    It is binary, UTF-16, over 5 MB, closed to this user, or a link that is broken or leads out of its repository.
    Nothing in it can be checked.

    Bad: a SKILL.md saved as UTF-16. Good: the same file saved as UTF-8.
    """
    skill = linted.skill
    if skill.unreadable:
        is_dangling = os.path.islink(skill.file) and not os.path.exists(skill.file)
        fix = "Correct or remove the link" if is_dangling else "Make SKILL.md a readable UTF-8 text file under 5 MB"
        yield Problem(message=f"{skill.file_name} {skill.unreadable}", fix=fix)


@rule("missing-frontmatter", "error", criterion="N2")
def missing_frontmatter(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md does not start with frontmatter.

    Unless line 1 is `---`, the whole file counts as body. A plugin skill is then not listed, and a project skill is
    listed with its first line in place of a description.

    Bad: a blank line or a title before the first `---`. Good: `---` on line 1, then `name` and `description`.
    """
    skill = linted.skill
    if skill.front.state == "missing" and not skill.unreadable:
        fix = "Start the file with ---, a name: line, a description: line and another ---"
        if skill.text.startswith("---\r"):
            fix = "Save the file with LF or CRLF line ends: its lines end in CR alone"
        elif _LATE_OPENING.search(skill.text, 0, 2000):
            fix = "Remove everything before the first ---"
        yield Problem(
            message=f"line 1 is not ---, so there is no frontmatter and {_consequence(skill)}",
            fix=fix,
            line=1,
        )


@rule("broken-frontmatter", "error", criterion="N2")
def broken_frontmatter(linted: LintedSkill) -> Iterator[Problem]:
    """The frontmatter cannot be parsed.

    Claude Code drops every field without a message, even `disable-model-invocation`. A plugin skill is not listed.

    Bad: `description: "Quoted" and more`. Good: `description: '"Quoted" and more'`.
    """
    skill, front = linted.skill, linted.skill.front
    if front.state == "unclosed":
        message = f"the frontmatter has no closing ---, so {_consequence(skill)}"
        yield Problem(message=message, fix="Add a line of --- after the last field", line=1)
    elif front.state in ("broken", "too-large"):
        fix = "Put the whole value in quotes, or write it as an indented block after >-"
        if front.state == "too-large":
            fix = "Move the bulk of the frontmatter into the body or a reference file"
        elif not front.source.endswith("\n"):
            fix = "Remove the --- inside the value: Claude Code ends the frontmatter there"
        message = f"the frontmatter cannot be read ({front.problem}), so {_consequence(skill)}"
        yield Problem(message=message, fix=fix, line=front.problem_line)


@rule("misplaced-skill", "error")
def misplaced_skill(linted: LintedSkill) -> Iterator[Problem]:
    """The skill is where Claude Code does not look.

    Only `skills/<name>/SKILL.md` loads, in that spelling and at that depth, and what a manifest adds under `skills`.

    Bad: `skills/pdf/skill.md`, `skills/office/pdf/SKILL.md`. Good: `skills/pdf/SKILL.md`.
    """
    if (misplaced := linted.skill.misplaced) and not linted.skill.unscanned:
        yield Problem(message=f"the skill does not load: {misplaced.reason}", fix=misplaced.fix)


@rule("not-published")
def not_published(linted: LintedSkill) -> Iterator[Problem]:
    """No marketplace entry lists the skill.

    Nobody who installs from the marketplace gets it. That is often on purpose, so it keeps its score. No trial offers
    it to the model.

    Bad: `skills/pdf/` beside an entry with `"skills": ["./skills/docx"]`. Good: both in the list, or `pdf` ignored.
    """
    if (misplaced := linted.skill.misplaced) and misplaced.is_unpublished:
        yield Problem(message=f"the skill is not published: {misplaced.reason}", fix=f"{misplaced.fix} to publish it")


@rule("folder-not-scanned")
def folder_not_scanned(linted: LintedSkill) -> Iterator[Problem]:
    """The skills lie in another host's folder, which Claude Code does not scan.

    It costs no points, as that host may be the one that is meant. A link or a copy in `.claude/skills` ends it.
    `.agents/skills`, which many hosts share, is reported only when `--host` or `hosts:` names `claude`, and no folder
    is when they leave `claude` out.

    Bad: `.cursor/skills/pdf/` alone. Good: a link to it at `.claude/skills/pdf`.
    """
    if (misplaced := linted.skill.misplaced) and misplaced.for_other_hosts:
        place, message = linted.skill.folder.parent, f"{misplaced.reason}, so it does not list the skills there"
        if place.parent.name != ".agents" if linted.hosts is None else "claude" in linted.hosts:
            yield Problem(message=message, fix=misplaced.fix, file=place)


@rule("broken-plugin", "error")
def broken_plugin(linted: LintedSkill) -> Iterator[Problem]:
    """The skill's plugin does not load.

    Claude Code refuses a whole plugin for one invalid field in plugin.json, in its marketplace entry or at the top of
    marketplace.json, for `"strict": false` with components beside a plugin.json, for a dependency that the marketplace
    lacks, and for an invalid `PreToolUse` or `PermissionRequest` hook.

    Bad: `"agents": "./agents/"`. Good: `"agents": ["./agents/pricer.md"]`, or no such key.
    """
    if refusal := linted.skill.plugin and linted.skill.plugin.refusal:
        message = f"the skill does not load, because {refusal.reason}"
        yield Problem(
            message=message, fix=refusal.fix, file=refusal.file, line=_only_line_of(refusal.key, refusal.file)
        )


def _only_line_of(key: str | None, file: Path) -> int | None:
    """Return the line of a key in a JSON file, if the key stands there exactly once."""
    with suppress(Unreadable):
        refuse_link_out(file, file.parent.parent)
        before, *after = read_markdown(file).split(f'"{key}":')
        return before.count("\n") + 1 if key and len(after) == 1 else None
    return None


@rule("command-shadows-skill", "error")
def command_shadows_skill(linted: LintedSkill) -> Iterator[Problem]:
    """A command and a skill have the same name.

    In a plugin the command wins: the model's call and `/plugin:name` both get its text, so the skill does not load.
    In a project the skill wins, and the command that never runs is a warning.

    Bad: `commands/deploy.md` beside `skills/deploy/`. Good: the skill alone, which is a slash command too.
    """
    skill, fix = linted.skill, "Remove or rename the command; a skill is a slash command too"
    if skill.shadowed_by and not _is_shadowed_by_a_skill(skill):
        yield Problem(message=f"the skill does not load: {skill.load_problem}", fix=fix)
    elif not skill.plugin and is_skills_folder(skill.folder.parent):
        command = skill.folder.parents[1] / f"commands/{skill.folder.name}.md"
        if os.path.isfile(command) and os.path.realpath(command) != os.path.realpath(skill.file):
            message = f'the command has the name of the skill "{skill.folder.name}", so the command never runs'
            yield Problem(message=message, fix=fix, file=command, severity="warning")


@rule("shadowed-skill", "error")
def shadowed_skill(linted: LintedSkill) -> Iterator[Problem]:
    """Another skill of the plugin loads under the same name.

    Only the first is reached. In a plugin's names, each character but ASCII letters, digits, `_` and `-` becomes `-`,
    so two folders named in Japanese collide when they are equally long.

    Bad: `skills/pdf/` and `extra/pdf/` in one plugin. Good: `extra/pdf-forms/`.
    """
    if _is_shadowed_by_a_skill(linted.skill):
        message = f"the skill does not load: {linted.skill.load_problem}"
        yield Problem(message=message, fix="Give it a name of its own, in ASCII letters, digits and hyphens")


def _is_shadowed_by_a_skill(skill: Skill) -> bool:
    file = skill.shadowed_by
    return bool(file and skill.plugin and file.name == SKILL_FILE and skill.plugin.loads(file.parent))


@rule("frontmatter-ends-early")
def frontmatter_ends_early(linted: LintedSkill) -> Iterator[Problem]:
    """A `---` inside a field ends the frontmatter.

    Claude Code stops at the first `---`, wherever on a line it is. The rest of that value, and all later fields,
    become body text.

    Bad: `description: Splits PDFs --- use when asked`. Good: `description: Splits PDFs. Use when asked`.
    """
    source = linted.skill.front.source
    if last_line := source.rpartition("\n")[2].strip():
        yield Problem(
            message=f"Claude Code ends the frontmatter at the --- after {excerpt(last_line[-59:])} and loses the rest",
            fix="Remove the ---, or put it on a line of its own if the frontmatter does end there",
            line=source.count("\n") + 2,
        )


@rule("not-utf8")
def not_utf8(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md is saved in an encoding other than UTF-8.

    Claude Code decodes it as UTF-8, so each letter outside ASCII reaches the model as a replacement character.

    Bad: a file saved as Shift JIS or Windows-1252. Good: the same file saved as UTF-8.
    """
    skill = linted.skill
    if (first := skill.text.find("\ufffd")) >= 0:
        try:
            read_text(skill.file)
        except Unreadable:
            yield Problem(
                message="the file is not UTF-8, so Claude sees garbled characters",
                fix="Save it as UTF-8",
                line=skill.text.count("\n", 0, first) + 1,
            )
