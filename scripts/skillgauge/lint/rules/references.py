"""Rules for how a skill's reference files are laid out."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.references import REFERENCE_FOLDERS, names_file
from skillgauge.lint.contents import LONG_FILE_LINES, has_contents
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.paths import missing_paths
from skillgauge.lint.reach import reach_of
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.settings.links import link_out
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import counted, listed

MIN_NAMED_SHARE = 0.2

_NUMBER_WORDS = {
    word: number
    for words in (
        "two three four five six seven eight nine ten eleven twelve",
        "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
        "to tre fire fem seks sju åtte ni ti elleve tolv",
    )
    for number, word in enumerate(words.split(), start=2)
}
_NAME_FOR_REFERENCES = regex(
    r"efer(?:ence (?:[Ff]iles|docs|documents|guides)\b|ences(?=/?`? \(\d)|enz(?:dateien|dokumente)\b|ansefiler\b)"
)
_CJK_NAMES = regex(r"(?:参[照考]|リファレンス)ファイル|参考文[件档]|參考文件|참[조고] 파일")
_COUNT_BEFORE = regex(r"(?<![\w.,~<≤–/-])(?:\*\*)?(\d{1,4}|[^\W\d]{2,6})(?:\*\*)? (?:bundled |detailed )?[Rr]$")
_CJK_COUNT_BEFORE = r"(?<![\d.~〜第-])(\d{1,4}) ?(?:[個件本つ]の|[个個份篇]|개의) ?$"
_COUNT_AFTER = regex(r"/?`? ?[(（](\d{1,4})(?: files| total)?[)）]|(?:は|が|共有?|은) ?(\d{1,4}) ?[個件本つ个份개]")
# A number that limits or picks among the files, or counts someone else's.
_NOT_A_TOTAL = regex(
    r"(?i)\b(?:most|least|up to|than|max\w*|only|first|last|other|remaining|top|about|over|or|per|each|user|create|add"
    r"|höchstens|mindestens|bis zu|nur|maks\w*|minst|opptil|bare)\b|最大|最多|まで|以内|以上|至少|不超过|최대"
)
_PICKS_SOME = regex(r"(?i)\b(?:read|load|open|pick|choose|consult|with|and)\W+$")
_MOST_COUNTS_TRIED = 100


@rule("unreadable-reference", criterion="K6")
def unreadable_reference(linted: LintedSkill) -> Iterator[Problem]:
    """A reference file cannot be read as text.

    It is binary, UTF-16, over 5 MB, a broken or looping link, or closed to this user.

    Bad: `references/api.md` as a link to a file that is gone. Good: a UTF-8 text file there.
    """
    if pages := [page for page in linted.references if page.unreadable]:
        others = f"; also unreadable: {listed([page.path for page in pages[1:]])}" if pages[1:] else ""
        yield Problem(
            message=f"{pages[0].path} {pages[0].unreadable}{others}",
            fix="Replace it with a UTF-8 text file under 5 MB, or remove it",
            file=pages[0].path,
        )


@rule("link-leads-out")
def link_leads_out(linted: LintedSkill) -> Iterator[Problem]:
    """A symbolic link leads out of the skill's repository, plugin or skills folder.

    It breaks on any other machine. It could also lead to any file of yours, so skillgauge does not read it: it is not
    checked, judged, copied or packaged. A link into `.git` or to a `.env` counts too.

    Bad: `references/api.md` as a link to `~/notes/api.md`. Good: a copy, or a link to a file in the same repository.
    """
    skill = linted.skill
    if names := [name for name in skill.links if link_out(skill.folder / name, skill.folder, skill.searched)]:
        yield Problem(
            message=f"not read, because a link leads out of the repository, plugin or skills folder: {listed(names)}",
            fix="Put a copy in its place, or move what it leads to inside",
            file=names[0],
        )


@rule("references-not-linked", criterion="K6")
def references_not_linked(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md never mentions its reference files or their folder.

    Claude is given only SKILL.md, and has no reason to look for more. Pages for the skill's maintainers are left alone.

    Bad: `references/api.md` exists, unmentioned. Good: `For the endpoints, read references/api.md`.
    """
    reach = reach_of(linted)
    if not reach.is_pointed_to:
        yield Problem(
            message=f"SKILL.md never points to {listed(reach.unnamed)}, so Claude has no reason to look",
            fix=f'Add a line such as "For ..., read {reach.unnamed[0]}"',
            line=linted.body.markdown.first_line,
        )


@rule("unnamed-example", "note")
def unnamed_example(linted: LintedSkill) -> Iterator[Problem]:
    """Nothing points to a folder of examples or templates, or to a page such as NOTES.md.

    Claude will not open them. They may be there for people, so this costs no points.

    Bad: `templates/memo.md` exists, unmentioned. Good: `Start from templates/memo.md`.
    """
    reach = reach_of(linted)
    used = {path.partition("/")[0] for path in reach.named}
    if unused := [path for path in reach.doubtful if path.partition("/")[0] not in used]:
        yield Problem(
            message=f"nothing points to {listed(unused)}, so Claude will not open {'them' if unused[1:] else 'it'}",
            fix="If that is meant for Claude, name the file or its folder in SKILL.md",
            line=linted.body.markdown.first_line,
        )


@rule("few-references-named", criterion="K5")
def few_references_named(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md names under a fifth of its reference files.

    Claude picks what to read by the names and hints in SKILL.md. Without them it reads everything or nothing.
    A folder stands for its files when the text says how to pick one (`references/<topic>.md`, "the matching file"),
    or when its name says what it holds (`palettes/`). Examples and templates count like other files.

    Bad: `See the references folder.` Good: a line for each main file that says when to read it.
    """
    reach = reach_of(linted)
    named, total = len(reach.named), len(reach.named) + len(reach.unnamed)
    if total and reach.is_pointed_to and named / total < MIN_NAMED_SHARE:
        needed = math.ceil(total / 5) - named
        yield Problem(
            message=f"SKILL.md names {named} of its {counted(total, 'reference file')}",
            fix=f"Name at least {needed} more, and say when to read each: {listed(reach.unnamed)}",
            line=linted.body.markdown.first_line,
            value=named / total / MIN_NAMED_SHARE,
        )


@rule("nested-reference", criterion="N3")
def nested_reference(linted: LintedSkill) -> Iterator[Problem]:
    """A reference file is reached only through another.

    Claude often reads only part of a file that it reaches at second hand, or never gets there.

    Bad: SKILL.md names `a.md`, and only `a.md` names `b.md`. Good: SKILL.md names both.
    """
    if through := reach_of(linted).nested:
        nested, sources_named = list(through), list(dict.fromkeys(through.values()))
        yield Problem(
            message=f"{listed(nested)} can be reached only through {listed(sources_named, 2)}",
            fix=f"Name {'them' if nested[1:] else nested[0]} in SKILL.md too",
            file=sources_named[0],
        )


@rule("missing-contents", "note", criterion="N4", fixable=True)
def missing_contents(linted: LintedSkill) -> Iterator[Problem]:
    """A reference file of over 100 lines has no table of contents.

    Claude often previews only the top of a long file, and a list of its sections there shows what else it holds.
    A heading such as "Contents" in any of the known languages counts, as does an early list of the sections.
    Examples, templates and prompts need none, since they are copied or handed on whole.

    Bad: 300 lines that start with the first topic. Good: `## Contents` and a list of the sections first.
    """
    long = [page for page in linted.references if page.lines > LONG_FILE_LINES]
    lacking = [page for page in long if not has_contents(page.markdown.text)]
    if lacking:
        unread = reach_of(linted).unread
        long = [page for page in long if page.path not in unread and not linted.is_sample(page)]
    if lacking := sorted((page for page in lacking if page in long), key=lambda page: -page.lines):
        names = listed([f"{page.path} ({page.lines:,} lines)" for page in lacking], 2)
        yield Problem(
            message=f"{names} {'have' if lacking[1:] else 'has'} no table of contents",
            fix="List the sections at the top; lint --fix does it for a file that has headings",
            file=lacking[0].path,
            line=1,
            value=1 - len(lacking) / len(long),
        )


@rule("wrong-reference-count", criterion="RC")
def wrong_reference_count(linted: LintedSkill) -> Iterator[Problem]:
    """SKILL.md states a number of reference files that is not true.

    Claude trusts the number, and stops early or hunts for a file that is gone. Limits such as "read at most two
    reference files" are not counts.

    Bad: `This skill has 3 reference files`, beside four. Good: the right number, or none.
    """
    skill = linted.skill
    for markdown in (Markdown(skill.front.source, 2), linted.body.markdown):
        for offset, stated, phrase in _stated_counts(markdown):
            actual = len(linted.references)
            is_about_others = not actual and "this skill" not in "".join(markdown.around(offset)).lower()
            if stated in _true_counts(linted, markdown, offset) or is_about_others or not markdown.in_prose(offset):
                continue
            yield Problem(
                message=f"SKILL.md says {excerpt(phrase)}, but the skill has {actual}",
                fix=f"Change the number to {actual}, or leave it out",
                line=markdown.line_at(offset),
            )


def _stated_counts(markdown: Markdown) -> Iterator[tuple[int, int, str]]:
    """Yield the offset, the number and the words of each statement of how many reference files there are."""
    text = markdown.text
    patterns = [_NAME_FOR_REFERENCES]
    if not text.isascii() and any(mark in text for mark in "参參リ참"):
        patterns.append(_CJK_NAMES)
    for pattern in patterns:
        for name in islice(pattern.finditer(text), _MOST_COUNTS_TRIED):
            before, after = markdown.around(name.start())[0][-60:], markdown.around(name.end())[1][:20]
            leading = _COUNT_BEFORE.search(before) if name[0].isascii() else re.search(_CJK_COUNT_BEFORE, before)
            count = leading or _COUNT_AFTER.match(after)
            nearby = before[-30:] if name[0].isascii() else before[-30:] + after[:8]
            if not count or _NOT_A_TOTAL.search(nearby):
                continue
            word = count[count.lastindex or 0].lower()
            is_english_to = word == "to" and "eferanse" not in name[0]
            number = int(word) if word.isdecimal() else None if is_english_to else _NUMBER_WORDS.get(word)
            if number is not None and not (leading and _PICKS_SOME.search(before[: leading.start()])):
                initial = before[-1:] if name[0].isascii() else ""
                yield name.start(), number, count[0] + name[0] if leading else initial + name[0] + count[0]


def _true_counts(linted: LintedSkill, markdown: Markdown, offset: int) -> set[int]:
    """Return each number that a statement could rightly give: of all references, of a folder, or of those it lists."""
    paths = [page.path for page in linted.references]
    folders = [path.rpartition("/")[0] for path in paths]
    counts = {len(paths), sum(path.startswith(REFERENCE_FOLDERS) for path in linted.skill.files)}
    counts |= {sum(path.startswith(REFERENCE_FOLDERS) for path in paths)} | set(map(folders.count, set(folders)))
    if re.search(r"(?i)\b(?:these|following)\b", markdown.around(offset)[0][-30:]):
        counts.add(sum(names_file(markdown.text[offset : offset + 1000].partition("\n#")[0], path) for path in paths))
    # A file that is gone costs points as a dead link, and not again as a wrong count.
    gone = sum(dead.is_sure and not dead.likely and dead.path.endswith(".md") for dead in missing_paths(linted))
    return {*counts, len(linted.documents), len(paths) + gone} - {0} | {len(paths)}
