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
from skillgauge.catalog.skill import SKILL_FILE, Component, Group
from skillgauge.catalog.walk import walk
from skillgauge.lint import built_in
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.settings.files import upwards
from skillgauge.text.patterns import regex

_MOST_TRIED = 100
_TOPS = (".git", ".claude-plugin")
# A text may name these without bringing them: what comes with Claude Code, and Anthropic's own skills.
_EVERYWHERE = {
    *map(str.lower, (*built_in.SKILLS, *built_in.AGENTS)),
    *("doctor", "fork", "review", "schedule", "docx", "pdf", "pptx", "xlsx", "skill-creator", "frontend-design"),
}
_STANDS_IN = regex(r"(?:my|your|some|other|another|the|this)-.*|.*\bname|foo|bar|.{1,2}|xxx|skill|agent|command")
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
    for one in sorted((*_beside_a_kind(page.text), *(_with_prefix(page.text, group.name) if group.plugin else ()))):
        if one.name not in missing and one.name not in linted.siblings and _is_missing(linted, group, page, one):
            missing[one.name] = one
    return list(missing.values())


@lru_cache(maxsize=8)
def own_names(group: Group) -> frozenset[str]:
    names = set()
    for one in (*group.skills, *group.components):
        own = (one.short_name, one.place.stem) if isinstance(one, Component) else (one.name, one.folder.name)
        names |= {name.lower() for name in own}
    return frozenset(names)


def _beside_a_kind(text: str) -> Iterator[NameMention]:
    for kind, word in _ENGLISH.items():
        for at in islice(word.finditer(text), _MOST_TRIED):
            start, end = at.start() - 1, at.end()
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
    for at in islice(occurrences(text, f"/{plugin}:"), _MOST_TRIED):
        if text[at - 1 : at] in " \n`(*\"'" and (found := _PREFIXED_NAME.match(text, at + 1)):
            yield NameMention(at + 1, found[0], "skill")


def _is_missing(linted: LintedSkill, group: Group, page: Markdown, mention: NameMention) -> bool:
    name, (prefix, _, short) = mention.name, mention.name.rpartition(":")
    if name == linted.skill.front.text("agent"):  # `unknown-fork-agent` has it
        return False
    if short in own_names(group) or _STANDS_IN.fullmatch(short) or (prefix and prefix.partition(":")[0] != group.name):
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
    return not any(name in _names_in(top) for top in _tops_above(group.root))


@lru_cache(maxsize=8)
def _tops_above(root: Path) -> list[Path]:
    return [folder for folder in upwards(root) if any(os.path.lexists(folder / mark) for mark in _TOPS)]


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
