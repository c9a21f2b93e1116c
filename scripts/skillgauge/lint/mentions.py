"""The skills and agents that a text sends Claude to, and which of them do not exist."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from skillgauge.catalog.ignore import Ignores
from skillgauge.catalog.markdown import Markdown, occurrences
from skillgauge.catalog.skill import SKILL_FILE, Component, Skill
from skillgauge.catalog.walk import walk
from skillgauge.lint import built_in
from skillgauge.lint.linted_skill import teaches_skills
from skillgauge.lint.names import Names
from skillgauge.settings.files import upwards
from skillgauge.text.patterns import regex

_MOST_TRIED = 100
_MOST_SEARCHED_FOR = 20
_ONE_MARK = bytes.maketrans(b"\"'*(/:", b"``````")  # a pattern that starts with one character is far quicker
_AFTER_THE_MARK = re.compile(rb"`([a-z][\w-]*)")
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
_LITERAL = (
    ("agent", "subagent_type", regex(r"""subagent_type["'`]?(?: ?[=:] ?| (?:of |set to )?(?=["'`]))["'`]?([\w:-]+)""")),
    ("skill", "Skill(", regex(r"""Skill\(\{? ?(?:skill["']? ?[=:] ?)?["']?/?([\w:-]+)""")),
    ("skill", "Skill tool", regex(r"""Skill tool[^.\n`"]{0,30}[`"](?:skill: ?"?)?/?([\w:-]+)""")),
    ("skill", "Skill tool", regex(r"`/?([\w:-]+)`(?: \w+)? (?:with|via|using|through) the Skill tool")),
    ("agent", "Agent tool", regex(r"`([\w:-]+)`(?: \w+)? (?:with|via|using|through) the Agent tool")),
)
_MARKED = regex(r"""[`"'*(/]([a-z][\w:-]*)| ([a-z][\w-]*+(?::[\w-]+|(?= skill| command)))""")
_SENTENCE_END = regex(r"(?<!e\.g)[.!?;](?: |$)|[。；]|--- ")
# An order starts its clause, so "you can run" and "the user should run" are none.
_ORDER = regex(
    r"(?i)(?:^[\W\d]*|[,:—–] |\*\* |\b(?:then|and|first|now|always|must|by) )"
    r"(?:(?P<calls>invok(?:e|ing)|call(?:ing)?|load|trigger|launch|spawn|dispatch|(?:hand (?:off|over)|delegate) to)"
    r"|use|run|execute) (?:the )?(?:(?:skill|command|agent|tool) )?[`*\"'/]*$"
)
_BY_MEANS_OF = regex(r"(?i)(?<!ed )\b(?:with|via|using|through) (?:the |an? )?[`*]*$|(?:使用|调用|用) ?[`*]*$")
_SKILL_TOOL = regex(r"Skill(?:`?[ -]?(?:[Tt]ool|ツール|工具|도구)|\()")
_TO_THE_USER = regex(
    r"(?i)\b(?:tell|ask|have|remind|suggest|recommend|advise|invite|offer|instruct|prompt|direct|point)\w*\b"
    r"(?: \w+){0,2} (?:users?|them|they)\b|\b(?:suggest|recommend|offer|say|print)\b"
    r"|\b(?:users?|they) (?:can|may|must|should|to)\b"
)
_TYPES = regex(r"(?i)\b(?:type|run|use|invoke|enter)s? [`*\"']*/$")
# The name is that of the one who acts, or of the owner of a file.
_ACTS_BEFORE = regex(r"(?i)\b(?:by|from) (?:the )?[`*/]*$")
_ACTS_AFTER = regex(r"[`*]*(?: skill| command)?(?:['’]s\b| (?:invoke|call|load|run|use|start|trigger)s\b)")
_TELLS_OF_ANOTHER = regex(r"\b(?:ask|confirm|collect|gather)s\b[^,:]*$")
_IS_ADVICE = regex(r"(?i)\b(?:next steps?|related|see also|out of scope|alternatives?|other skills|not (?:to )?use)\b")
_HEDGED = regex(
    r"(?i)\b(?:not|never|cannot|no|without|avoid|unavailable|instead of|if available|otherwise|example|e\.g|wrong)\b"
    r"|\b(?:caller|parent|orchestrator|main (?:agent|conversation|session|thread)) (?:can|will|should|must|to|may)\b"
    r"|\b(?:refuses|rejects|(?:if|when) (?:\w+ ){0,3}interactive\w*)\b"
    r"|n['’]t\b|[❌✗]|ない|ません|不[要能可得]|禁止"
)


class NameMention(NamedTuple):
    offset: int
    name: str
    kind: str


def missing_names(member: Skill, names: Names, page: Markdown) -> list[NameMention]:
    """Return the first mention of each skill or agent that does not exist."""
    missing: dict[str, NameMention] = {}
    prefixed = _with_prefix(page.text, names.group.name) if names.prefix else ()
    for mention in sorted((*_beside_a_kind(page.text), *prefixed)):
        is_an_example = isinstance(member, Component) and mention.offset < member.front.body_start
        if mention.name not in missing and not is_an_example and _is_missing(member, names, page, mention):
            missing[mention.name] = mention
    return list(missing.values())


def _sentence(page: Markdown, offset: int) -> tuple[str, str]:
    before, after = page.paragraph_around(offset)
    return _SENTENCE_END.split(before)[-1], re.split(", (?:and|then) ", _SENTENCE_END.split(after)[0])[0]


def is_told_to_use(page: Markdown, offset: int, tool: str = "") -> bool:
    """Tell whether a text orders Claude to use what it names at an offset. A `tool` may be an everyday word too."""
    before, after = _sentence(page, offset)
    rest = after.removeprefix(tool)
    if tool and (rest[:1].isalnum() or (before[-1:].isalnum() and before[-1:].isascii())):
        return False
    is_a_word = tool.istitle() and not re.match(r"[`*]* tool\b|`", rest)
    if is_a_word or _HEDGED.search(before + after) or (tool and re.search(r"(?i)\b(?:or|available)\b", rest[:40])):
        return False
    if page.block_at(offset):
        return bool(tool) and rest.startswith("(") and not before.strip()
    is_the_means = _BY_MEANS_OF.search(before) and not _TELLS_OF_ANOTHER.search(before)
    return bool(_ORDER.search(before) or (tool and (is_the_means or re.match(r"`? ?[でを]", rest))))


def literal_calls(page: Markdown) -> Iterator[NameMention]:
    """Yield the names that a text gives as the very argument of the Skill tool or the Agent tool."""
    for kind, sign, pattern in _LITERAL:
        for found in islice(pattern.finditer(page.text), _MOST_TRIED) if sign in page.text else ():
            if not _HEDGED.search(_sentence(page, found.start())[0]) and not teaches_skills(page.text):
                yield NameMention(found.start(1), found[1], kind)


def _is_quoted(page: Markdown, offset: int) -> bool:
    """Tell whether an offset lies in words that Claude is to say."""
    before = page.around(offset)[0][:-1]
    return before.lstrip().startswith(">") or before.count('"') % 2 == 1 or before.count("“") > before.count("”")


def _marked(text: str, skills: frozenset[str], commands: Collection[str], start: int) -> Iterator[re.Match[str]]:
    """Yield the places where one of these words is marked as a name. A pattern alone would be ten times slower."""
    words: Iterable[str] = (*skills, *commands) if len(skills) + len(commands) <= _MOST_SEARCHED_FOR else ()
    if not words:
        every = set(map(bytes.decode, _AFTER_THE_MARK.findall(text.encode("ascii", "replace").translate(_ONE_MARK))))
        ends = (end for kind in (" skill", " command") for end in occurrences(text, kind))
        every.update(text[text.rfind(" ", 0, end) + 1 : end] for end in ends)
        words = sorted(every & skills | every.intersection(commands))
    for word in words:
        for at in islice(occurrences(text, word), _MOST_TRIED):
            end, mark = at + len(word), text[at - 1 : at]
            if at >= start and (mark in "`\"'*(/:" or text.startswith((" skill", " command"), end)):
                hits = _MARKED.finditer(text, max(0, at - (60 if mark == ":" else 1)), end + 8)
                yield from (hit for hit in hits if end <= hit.end() <= end + 1)


def calls_in(
    page: Markdown, skills: frozenset[str], commands: Collection[str], start: int
) -> Iterator[tuple[int, str, Literal["claude", "perhaps claude", "user"]]]:
    """Yield each place where a text has one of these skills or built-in commands called, and by whom."""
    for found in _marked(page.text, skills, commands, start) if skills or commands else ():
        name, offset = found[found.lastindex or 0].rstrip(":"), found.start(found.lastindex or 0)
        has_slash = found[0][0] == "/"
        if name.rpartition(":")[2] not in skills and not (has_slash and name in commands):
            continue
        before, after = _sentence(page, offset)
        rest, order = after[len(name) :], _ORDER.search(before)
        if _HEDGED.search(before + after) or rest[:1] in ("/", ".") or (has_slash and before[-2:-1].isalnum()):
            continue
        if _ACTS_BEFORE.search(before) or _ACTS_AFTER.match(rest):
            continue
        if _TO_THE_USER.search(before) or re.search(r"(?i)\b(?:themselves|manually|by hand)\b", rest):
            if _TYPES.search(before):
                yield offset, name, "user"
        elif re.search(r"Skill\([^()]{0,12}$", before) or (
            _SKILL_TOOL.search(before + after) and page.in_prose(offset)
        ):
            yield offset, name, "claude"
        elif order and name not in commands and page.in_prose(offset) and not _is_quoted(page, offset):
            is_named = ":" in name or "skill" in f"{order[0]}{rest[:10]}"
            is_step = not re.search(r"(?i)\b(?:for|instead|next|want|need|to)\b", before + page.heading_above(offset))
            is_step = is_step and not _IS_ADVICE.search(f"{page.heading_above(offset)} {page.lead_in(offset)}")
            if (order["calls"] and (is_named or has_slash)) or (is_named and is_step and not has_slash):
                yield offset, name, "claude"
            elif has_slash and is_step:
                yield offset, name, "perhaps claude"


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
    """Yield the names with the plugin's own prefix that are called, such as `/kit:pdf`."""
    for start in islice(occurrences(text, f"{plugin}:"), _MOST_TRIED):
        if re.search(r"""[ \n`(*"']/$|(?:[Ii]nvoke|Skill tool[\w ]*) `$""", text[max(0, start - 30) : start]):
            yield from (NameMention(start, found[0], "skill") for found in [_PREFIXED_NAME.match(text, start)] if found)


def _is_missing(member: Skill, names: Names, page: Markdown, mention: NameMention) -> bool:
    group, name, (prefix, _, short) = names.group, mention.name, mention.name.rpartition(":")
    if name == member.front.text("agent"):  # `unknown-fork-agent` has it
        return False
    if prefix == group.name and names.in_a_subfolder(name):
        return True
    if short in names.own or _PLACEHOLDER.fullmatch(short) or (prefix and prefix.partition(":")[0] != group.name):
        return False
    line = "".join(page.around(mention.offset))
    if prefix or _KNOWN_ABSENT.search(line):
        return not _KNOWN_ABSENT.search(line)
    is_an_adjective = not page.span_at(mention.offset) and _DESCRIBES_A_KIND.fullmatch(name)
    if is_an_adjective or name in _EVERYWHERE or teaches_skills(page.text) or _MAY_BE_ELSEWHERE.search(line):
        return False
    if page.block_at(mention.offset) and not ("subagent_type" in line or "Skill(" in line):
        return False
    if not group.plugin and len(group.skills) == 1:  # a skill by itself may be copied in among any others
        return False
    if name in names.plugins or names.dependencies or re.search(rf"[\w-]:{re.escape(name)}(?![\w-])", page.text):
        return False  # it is a plugin, or another plugin brings it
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
