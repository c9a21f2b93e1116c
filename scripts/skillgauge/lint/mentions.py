"""The skills and agents that a text sends Claude to, and which of them do not exist."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.ignore import Ignores
from skillgauge.catalog.markdown import Markdown, occurrences
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.catalog.target import Group
from skillgauge.catalog.walk import walk
from skillgauge.lint import built_in
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.settings.files import upwards
from skillgauge.text.patterns import regex

_MOST_TRIED = 100
_ROOT_MARKS = (".git", ".claude-plugin")
# A text may name these without bringing them: what comes with Claude Code, and Anthropic's own skills.
_EVERYWHERE = {
    *map(str.lower, (*built_in.SKILLS, *built_in.AGENTS)),
    *("doctor", "fork", "review", "schedule", "docx", "pdf", "pptx", "xlsx", "skill-creator", "frontend-design"),
}
_PLACEHOLDER = regex(r"(?:my|your|some|other|another|the|this)-.*|.*\bname|foo|bar|.{1,2}|xxx|skill|agent|command")
_NAME = r"[a-z][a-z0-9]*+(?:[-:][a-z0-9]++)*+"
_NAME_ENDS_HERE = regex(
    rf"(?:(?<!\b[Aa] )(?<!\b[Aa]n )`/?({_NAME})`\**"
    r"|(?i:\b(?:us(?:e|ing)|invoke|call|run|load|see|launch|spawn|dispatch|ask|to)) the \**"
    r"([a-z0-9]+(?:[-:][a-z0-9]+)+)\**)[ -]?(?:[Ss]ub-?)?$"
)
_NAME_STARTS_HERE = regex(rf"""(?: `/?|\((?:skill[=:] ?)?["']|_type["']? ?[=:] ?["'`]?)({_NAME})(?=[`"'),\s])""")
_PREFIXED_NAME = regex(rf"[\w-]+:{_NAME}(?![*<{{\[$_-])")
# The word for a kind. A literal start is searched for fastest, so the letter that may be a capital is looked back at.
_ENGLISH = {"skill": regex(r"kill(?<=[Ss]kill)(?![a-z-])"), "agent": regex(r"gent(?<=[Aa]gent)(?![a-z-])")}
_OTHER_WORDS = {"スキル": "skill", "技能": "skill", "스킬": "skill", "エージェント": "agent", "에이전트": "agent"}
_KNOWN_ABSENT = regex(
    r"(?i)\b(?:former\w*|removed|renamed|replace[sd]|deprecated|planned|future|no longer|there is no)\b"
)
_MAY_BE_ELSEWHERE = regex(
    r"(?i)\b(?:if (?:\S+ ){0,4}(?:available|installed|present|exists?|has|have)|optional\w*|external|install\w*"
    r"|plugins?|marketplace|(?:skill|agent) from|e\.g|examples?|such as|like|new|general-purpose|falls|hvis|dersom)\b"
    r"|\b(?:running|hosts?|daemon|restart\w*)\b|https?:|あれば|例|如果|若|있으면"
)
_DESCRIBES_A_KIND = regex(r".*-(?:based|level|specific|related|only|facing|\w+ed)|(?:built-in|third-party|sub-.*)")


class NameMention(NamedTuple):
    offset: int
    name: str
    kind: str


def missing_names(linted: LintedSkill, group: Group, page: Markdown) -> list[NameMention]:
    """Return the first mention of each skill or agent that does not exist."""
    missing: dict[str, NameMention] = {}
    prefixed = _with_prefix(page.text, group.name) if group.plugin else ()
    for mention in sorted((*_beside_a_kind(page.text), *prefixed)):
        is_new = mention.name not in missing and mention.name not in linted.siblings
        if is_new and _is_missing(linted, group, page, mention):
            missing[mention.name] = mention
    return list(missing.values())


@lru_cache(maxsize=8)
def own_names(group: Group) -> frozenset[str]:
    """Return, in lower case, every name of a group's skills, commands and agents."""
    names = set()
    for skill in group.skills:
        names |= {skill.name, skill.folder.name}
    for component in group.components:
        names |= {component.short_name, component.place.stem}
    return frozenset(map(str.lower, names))


def _beside_a_kind(text: str) -> Iterator[NameMention]:
    """Yield the names that stand just before or after a word for "skill" or "agent"."""
    for kind, word in _ENGLISH.items():
        for hit in islice(word.finditer(text), _MOST_TRIED):
            start, end = hit.start() - 1, hit.end()
            found = _name_before(text, start)
            if not found and text[start - 1 : start] != "-":
                found = _NAME_STARTS_HERE.match(text, end)
            if found:
                yield NameMention(found.start(found.lastindex or 0), found[found.lastindex or 0], kind)
    for other, kind in () if text.isascii() else _OTHER_WORDS.items():
        for start in islice(occurrences(text, other), _MOST_TRIED) if other[0] in text else ():
            if found := _name_before(text, start):
                yield NameMention(found.start(found.lastindex or 0), found[found.lastindex or 0], kind)


def _name_before(text: str, end: int) -> re.Match[str] | None:
    last_word = text[max(0, end - 70) : end].removesuffix("sub").rstrip().rpartition(" ")[2]
    is_possible = "`" in last_word or "-" in last_word
    return _NAME_ENDS_HERE.search(text, max(0, end - len(last_word) - 22), end) if is_possible else None


def _with_prefix(text: str, plugin: str) -> Iterator[NameMention]:
    """Yield the slash commands that have the plugin's own prefix, such as `/kit:pdf`."""
    for slash in islice(occurrences(text, f"/{plugin}:"), _MOST_TRIED):
        if text[slash - 1 : slash] in " \n`(*\"'" and (found := _PREFIXED_NAME.match(text, slash + 1)):
            yield NameMention(slash + 1, found[0], "skill")


def _is_missing(linted: LintedSkill, group: Group, page: Markdown, mention: NameMention) -> bool:
    name, (prefix, _, short) = mention.name, mention.name.rpartition(":")
    if name == linted.skill.front.text("agent"):  # `unknown-fork-agent` has it
        return False
    if (
        short in own_names(group)
        or _PLACEHOLDER.fullmatch(short)
        or (prefix and prefix.partition(":")[0] != group.name)
    ):
        return False
    line = "".join(page.around(mention.offset))
    if prefix or _KNOWN_ABSENT.search(line):
        return not _KNOWN_ABSENT.search(line)
    is_an_adjective = not page.span_at(mention.offset) and _DESCRIBES_A_KIND.fullmatch(name)
    if is_an_adjective or name in _EVERYWHERE or linted.teaches_skills or _MAY_BE_ELSEWHERE.search(line):
        return False
    if page.block_at(mention.offset) and not ("subagent_type" in line or "Skill(" in line):
        return False
    if not group.plugin and len(group.skills) == 1:  # a skill by itself may be copied in among any others
        return False
    return not any(name in _names_in(root) for root in _roots_above(group.root))


@lru_cache(maxsize=8)
def _roots_above(root: Path) -> list[Path]:
    return [folder for folder in upwards(root) if any(os.path.lexists(folder / mark) for mark in _ROOT_MARKS)]


@lru_cache(maxsize=8)
def _names_in(repository: Path) -> frozenset[str]:
    """Return the names of the skills, agents and commands that a repository keeps anywhere, for any host."""
    names = set()
    for folder, _, files in walk(repository, Ignores()):
        if SKILL_FILE in files:
            names.add(os.path.basename(folder).lower())
        elif not {"agents", "commands"}.isdisjoint(folder.split(os.sep)[-2:]):
            names |= {file.partition(".")[0].lower() for file in files}
    return frozenset(names)
