"""Rules for what Claude Code does to a body on its way to the model."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from skillgauge.catalog.inline_shell import inline_commands, refused_commands, shell_grants
from skillgauge.catalog.markdown import PROSE_LANGUAGES, SHELLS, Markdown
from skillgauge.catalog.skill import is_skills_folder
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, also_on, excerpt, rule
from skillgauge.text.patterns import regex

# What Claude Code replaces. It leaves `\$1`, `${1}`, `$1x`, `$10` and prices such as `$1.50` and `US$1` alone.
_ARGUMENT = regex(
    r"\$(?=\d)(?<!\\\$)(?<!\b[A-Z]\$)(?<!\b[A-Z]{2}\$)(?<!\b[A-Z]{3}\$)\d(?!\w|\.\d|,\d{3}(?!\d))", re.ASCII
)
# Nor does it touch an awk program that only prints fields.
_PRINTS_FIELDS = regex(
    r"""awk(?:(?<=\bawk)|(?<=\b[gmn]awk)) +(?:-F *(?:'[^'\n]*'|"[^"\n]*"|\S+) +)?'\{ *print[ ,]*(?:\$\d+[ ,]*)+\}'"""
)
_AWK = regex(r"\b[gmn]?awk\b[^|]*$")
_OWN_PARAMETERS = regex(r"^#!|\(\) ?\{|^ *function \w", re.MULTILINE)
_PRICE_AFTER = regex(
    r"(?:/(?:mo|month|yr|year|day|hr|hour|week|user|seat|[MG]B|[kKM])\b|\+| ?[-–] ?\$\d\d"
    r"| (?:per|each|a (?:day|week|month|year)|million|billion|off|fee|USD)\b)"
)
_PRICE_BEFORE = regex(r"(?i)\b(?:costs?|fees?|priced?|charges?|pays?|spend|budget)(?: (?:is|are|of|at|only|just))* $")
_MOST_TRIED = 200

_READS_FILES = regex(r"(?:cat|head|tail|(?:ba|z)?sh|source|python3?|node|ruby|uv run|jq|sed)\s|\./|[\w-]+/")
_RELATIVE_FILE = regex(r"""(?<![^\s"'])(?:\./)?(\w[\w./-]*\.[A-Za-z]\w*)(?![^\s"'])""")
_READS_OWN_FOLDER = regex(r"(?:cat|head|tail|ls)\s.*\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}")
_OF_ANY_PROJECT = regex(r"README.*|CHANGELOG.*|CLAUDE\.md|AGENTS\.md|package.*\.json|pyproject\.toml|requirements\.txt")
_SKILL_FOLDERS = ("references", "reference", "examples")


@lru_cache(maxsize=1)  # two rules ask in turn
def _stray_arguments(linted: LintedSkill) -> tuple[list[re.Match[str]], list[re.Match[str]]]:
    """Return each `$1` that will be replaced and is not meant to be: those in code, and those in prose."""
    markdown, fields = linted.body.markdown, linted.skill.front.fields
    found = list(islice(_ARGUMENT.finditer(markdown.text), _MOST_TRIED)) if "$" in markdown.text else []
    if not found:
        return [], []
    spared = [range(*program.span()) for program in _PRINTS_FIELDS.finditer(markdown.text)]
    takes_arguments = "argument-hint" in fields or "arguments" in fields or "$ARGUMENTS" in markdown.text
    in_code, in_prose = [], []
    for hit in (hit for hit in found if not any(hit.start() in program for program in spared)):
        if _belongs_to_the_code(markdown, hit.start(), takes_arguments):
            in_code.append(hit)
        elif _is_a_price(hit, takes_arguments):
            in_prose.append(hit)
    return in_code, in_prose


def _belongs_to_the_code(markdown: Markdown, offset: int, takes_arguments: bool) -> bool:
    """Tell whether a `$1` is the code's own, as in an awk program or a shell function."""
    if _AWK.search(markdown.around(offset)[0]):
        return True
    block = markdown.block_at(offset)
    if block is None:
        return False
    if re.search(r"(?:^|\s)# [^\"']*$", markdown.around(offset)[0]):  # no harm comes of it in a comment
        return False
    if block.language in SHELLS or not block.language:
        code_before = markdown.text[max(block.start, offset - 2000) : offset]
        if _OWN_PARAMETERS.search(code_before):
            return True
    return not takes_arguments and block.language not in PROSE_LANGUAGES


def _is_a_price(hit: re.Match[str], takes_arguments: bool) -> bool:
    """Tell whether a `$1` is a price, by the words round it or by another amount on its line.

    The frontmatter cannot tell, since a skill may use arguments without declaring them.
    """
    text = hit.string
    before = text[max(0, hit.start() - 200) : hit.start()].rpartition("\n")[2]
    if before.count("`") % 2:
        return False
    if _PRICE_AFTER.match(text, hit.end()):
        return True
    line = before + text[hit.start() : hit.end() + 200].partition("\n")[0]
    return not takes_arguments and bool(_PRICE_BEFORE.search(before) or re.search(r"\$\d[.,]?\d", line))


def _replaced(linted: LintedSkill, hits: list[re.Match[str]], where: str, fix: str) -> Iterator[Problem]:
    if lines := [linted.body.markdown.line_at(hit.start()) for hit in hits]:
        message = f"Claude Code replaces {hits[0][0]} in this {where} when the skill is given arguments{also_on(lines)}"
        yield Problem(message=message, fix=f"Write \\{hits[0][0]}{fix}", line=lines[0])


@rule("argument-in-snippet")
def argument_in_snippet(linted: LintedSkill) -> Iterator[Problem]:
    r"""Code uses `$1` for its own purpose, and Claude Code will replace it.

    When a skill is invoked with arguments, `$0` to `$9` in SKILL.md become those words, inside code too. Only an awk
    program that does nothing but print fields is spared. In a skill that declares arguments, only awk programs, shell
    functions and scripts are reported.

    Bad: `awk '$2 > 1'`. Good: `awk '\$2 > 1'`, `${1}` in a shell function, or a file in `scripts/`.
    """
    return _replaced(linted, _stray_arguments(linted)[0], "snippet", ", or move the snippet to a file of its own")


@rule("argument-in-prose")
def argument_in_prose(linted: LintedSkill) -> Iterator[Problem]:
    r"""A price of one digit will be replaced by an argument.

    The model may pass arguments to any skill, and `$0` to `$9` then become those words. `$2.50`, `$10` and `$1,200`
    stay as they are.

    Bad: `Delivery costs $0`. Good: `Delivery costs \$0`.
    """
    return _replaced(linted, _stray_arguments(linted)[1], "price", "")


@rule("inline-shell-refused", "error")
def inline_shell_refused(linted: LintedSkill) -> Iterator[Problem]:
    """Inline shell needs an approval that nobody can give, so the skill fails each time it is called.

    Claude Code runs an exclamation mark with a command in backticks as it loads the skill, even inside a code fence.
    Unless the command is read-only, or `allowed-tools` or the project's settings allow it, none of the body arrives.
    It is a note when a plugin's command reads the plugin's own folder, which is refused outside the working folder.

    Bad: `npm test` as inline shell. Good: the same with `allowed-tools: Bash(npm test)`, or an example in a reference.
    """
    skill = linted.skill
    if refused := list(refused_commands(skill)):
        command, part = refused[0]
        also = also_on([other.line for other, _ in refused])
        markdown = linted.body.markdown
        is_example = (offset := markdown.text.find(f"!`{command.text}")) >= 0 and markdown.block_at(offset)
        grant = "Bash" if "$(" in part else f"Bash({part.split()[0]} *)"
        moving = "If it is only an example, move it to a reference file; else add" if is_example else "Add"
        yield Problem(
            message=f"Claude Code runs {excerpt(part)} as it loads the skill, and that needs approval, so the call "
            f"fails and none of the body arrives{also}",
            fix=f"{moving} {grant} to allowed-tools",
            line=command.line,
        )
    elif skill.plugin:
        reading = (command for command in inline_commands(skill) if any(map(_READS_OWN_FOLDER.match, command.parts)))
        if (first := next(reading, None)) and "*" not in shell_grants(skill):
            yield Problem(
                message="inline shell may not read outside the working folder, so this can fail the whole call",
                fix="Tell Claude to read the file, or add Bash to allowed-tools",
                line=first.line,
                severity="note",
            )


@rule("inline-shell-path")
def inline_shell_path(linted: LintedSkill) -> Iterator[Problem]:
    """Inline shell names one of the skill's files by a relative path.

    It runs in the user's working folder, where the file is not. The command then gives nothing, or fails the call.

    Bad: `cat references/rules.md` as inline shell. Good: `cat ${CLAUDE_SKILL_DIR}/references/rules.md`.
    """
    for command in inline_commands(linted.skill)[:_MOST_TRIED]:
        parts = [] if any(part.startswith("cd ") for part in command.parts) else command.parts
        paths = (path for part in parts if _READS_FILES.match(part) for path in _RELATIVE_FILE.findall(part))
        for path in dict.fromkeys(paths):
            if problem := _lost_path(linted, path, command.line):
                yield problem


def _lost_path(linted: LintedSkill, path: str, line: int) -> Problem | None:
    skill, top = linted.skill, path.partition("/")[0]
    project = skill.folder.parents[2] if is_skills_folder(skill.folder.parent) else None
    if _OF_ANY_PROJECT.fullmatch(path) or (project and os.path.exists(project / path)):
        return None
    is_shared = (
        skill.plugin and top in (*_SKILL_FOLDERS, "scripts", "skills") and os.path.exists(skill.plugin.root / path)
    )
    if linted.has(path) or is_shared:
        variable = "CLAUDE_SKILL_DIR" if linted.has(path) else "CLAUDE_PLUGIN_ROOT"
        message = f"inline shell runs in the user's working folder, so it does not find {path}"
        grant = ", and add Bash to allowed-tools" if skill.plugin and "*" not in shell_grants(skill) else ""
        return Problem(message=message, fix=f"Write ${{{variable}}}/{path}{grant}", line=line)
    if top in _SKILL_FOLDERS or top in linted.folders:
        message = f"inline shell reads {path}, which is not in the skill{' or its project' if project else ''}"
        return Problem(
            message=message, fix="Add the file and name it from ${CLAUDE_SKILL_DIR}, or remove this", line=line
        )
    return None
