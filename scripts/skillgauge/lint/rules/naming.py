"""Rules for a skill's name."""

from collections.abc import Iterator

from skillgauge.catalog.skill import Skill, is_skills_folder
from skillgauge.lint import built_in
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

MAX_NAME_CHARS = 64

_NOT_ALLOWED = regex(r"[^a-z0-9-]+")
_RESERVED = regex(r"claude|anthropic")


def _problem(skill: Skill, message: str, fix: str) -> Problem:
    return Problem(message=message, fix=fix, line=skill.front.line_of("name"))


def _valid_name(name: str) -> str:
    words = _NOT_ALLOWED.sub("-", _RESERVED.sub("", name.lower())).split("-")
    return "-".join(filter(None, words))[:MAX_NAME_CHARS].rstrip("-") or "my-skill"


@rule("invalid-name", criterion="N1")
def invalid_name(linted: LintedSkill) -> Iterator[Problem]:
    """The name is not 1 to 64 lowercase letters, digits and hyphens.

    The name is typed as a slash command, and claude.ai and the Skills API refuse any other form.

    Bad: `name: PDF Tools`. Good: `name: pdf-tools`.
    """
    skill, name = linted.skill, linted.skill.name
    if wrong := _NOT_ALLOWED.search(name):
        message = f'the name {excerpt(name)} has "{wrong[0][0]}"; only a-z, 0-9 and - are allowed'
    elif len(name) > MAX_NAME_CHARS:
        message = f"the name has {len(name)} characters; the limit is {MAX_NAME_CHARS}"
    else:
        return
    yield _problem(skill, message, f'Use a name such as "{_valid_name(name)}"')


@rule("reserved-name", criterion="N1")
def reserved_name(linted: LintedSkill) -> Iterator[Problem]:
    """The name contains "claude" or "anthropic".

    Both words are reserved: claude.ai and the Skills API refuse such a skill.

    Bad: `name: claude-pdf`. Good: `name: pdf`.
    """
    skill = linted.skill
    if word := _RESERVED.search(skill.name.lower()):
        message = f'the name {excerpt(skill.name)} contains the reserved word "{word[0]}"'
        yield _problem(skill, message, f'Use a name such as "{_valid_name(skill.name)}"')


@rule("missing-name", "note")
def missing_name(linted: LintedSkill) -> Iterator[Problem]:
    """A plugin skill has no `name`.

    It is listed by its folder, but the short command `/pdf` works only with a `name`; without one, users have to
    type `/plugin:pdf`.

    Bad: frontmatter with only a `description`. Good: `name: pdf` as well.
    """
    skill = linted.skill
    if skill.plugin and not skill.front.text("name"):
        message = f"there is no name, so /{skill.listed_name} works and /{skill.folder.name} does not"
        yield _problem(skill, message, f"Add name: {skill.folder.name}")


@rule("name-mismatch", "note")
def name_mismatch(linted: LintedSkill) -> Iterator[Problem]:
    """The name differs from the folder's.

    Claude Code lists the skill under both names, and the agentskills.io specification refuses it. A skill at the
    root of a repository or plugin is exempt, since whoever clones it names that folder.

    Bad: `name: pdf-tools` in `skills/pdf/`. Good: `name: pdf` there.
    """
    skill = linted.skill
    if skill.name != skill.folder.name and skill.folder.parent.name == "skills":
        message = f'the name {excerpt(skill.name)} differs from the folder "{skill.folder.name}", so Claude sees both'
        yield _problem(skill, message, "Rename the folder or the skill so that they agree")


@rule("duplicate-name")
def duplicate_name(linted: LintedSkill) -> Iterator[Problem]:
    """Two siblings have the same name.

    A call or a slash command by that name reaches only one of them. It usually follows copying a skill's folder.

    Bad: `name: pdf` in both `skills/pdf/` and `skills/docx/`. Good: `name: docx` in the second.
    """
    skill = linted.skill
    namesakes = linted.siblings.get(skill.name, ())
    if len(namesakes) > 1:
        others = [f"{other.folder.name}/" for other in namesakes[:20] if other.identity != skill.identity]
        if others:
            message = f"the name {excerpt(skill.name)} is also used by {listed(others)}"
            yield _problem(skill, message, "Give each skill the name of its own folder")


@rule("replaces-built-in-command")
def replaces_built_in_command(linted: LintedSkill) -> Iterator[Problem]:
    """A personal or project skill has the name of one of Claude Code's own commands.

    Typing that command then runs the skill. A plugin skill has a prefix, and takes nothing over. In a plain folder of
    skills this is a note, since it applies only once the skill is copied.

    Bad: `.claude/skills/context/`. Good: `.claude/skills/project-context/`.
    """
    skill, name = linted.skill, linted.skill.folder.name
    if name in built_in.COMMANDS and not skill.plugin and not skill.misplaced:
        is_installed = is_skills_folder(skill.folder.parent)
        yield Problem(
            message=f"{'' if is_installed else 'in .claude/skills, '}the name takes over the built-in command /{name}",
            fix="Rename the skill and its folder",
            line=skill.front.line_of("name"),
            severity=None if is_installed else "note",
        )


@rule("replaces-built-in", "note")
def replaces_built_in(linted: LintedSkill) -> Iterator[Problem]:
    """A personal or project skill has the name of one that comes with Claude Code.

    It replaces the built-in skill without a message. A plugin skill does not, since its name has a prefix.

    Bad: `.claude/skills/code-review/`. Good: `.claude/skills/team-review/`.
    """
    skill = linted.skill
    if skill.folder.name in built_in.SKILLS and not skill.plugin and is_skills_folder(skill.folder.parent):
        message = f"this skill replaces Claude Code's own /{skill.folder.name}"
        yield _problem(skill, message, "Rename it, unless replacing the built-in skill is the aim")
