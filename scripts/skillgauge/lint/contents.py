"""Recognising and writing a table of contents."""

import re
from collections import Counter

from skillgauge.catalog.edit import Splice
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import Heading, Markdown
from skillgauge.lint.wording import language_of
from skillgauge.text.patterns import regex

LONG_FILE_LINES = 100

_TOP_LINES = 50
_MOST_HEADINGS = 1000
_TITLES = {"ja": "目次", "zh": "目录", "ko": "목차", "de": "Inhalt", "no": "Innhold"}
_TITLE = regex(
    r"\n(?![ \t])(?:[#*>_ ]|<\w+>|[^\w\s|`-]){0,12}+(?:\d{1,2}[.)、]? ?)?"
    r"(?:(?:table of )?contents|toc|(?:(?:quick|section|topic) )?(?:index|navigation)|sections|outline|jump to"
    r"|in this (?:file|document|guide|reference)|on this page"
    r"|inhalt(?:sverzeichnis|sübersicht)?|innh[oa]ld(?:sfortegnelse)?"
    r"|sommaire|table des matières|[ií]ndice|sumário|contenidos?|inhoud|innehåll|indhold|содержание|оглавление"
    r"|(?:本文件?|章节|内容|快速)?(?:目次|もくじ|目[录錄]|索引|导航)|목차|차례)[*_ ]*(?:[:：\n<(（]|$)"
)
_ITEM = regex(r"\n[ >]*(?:[-*+|]|\d+[.)]) +[\[*`]*(?:\d+[.)] )?([^\]*`:：|(（—–\n]{2,80})")
_HEADING_MARKS = regex(r"\n#{1,4} +(?:\d+[.)] )?[*`]*([^*`:：(（—–\n]{2,80})")
# Not after a colon, and not before a list or the like, since those belong to the paragraph above.
_NEW_PARAGRAPH = regex(r"[^\s:：]\n\n(?=[^\W\d]|\*\*)")
_INLINE_LINK = regex(r"!?\[([^\[\]]*)\]\([^()]*\)")


def has_contents(text: str) -> bool:
    """Tell whether a text lists its sections near the top: under a title, as links, or by their headings' words."""
    start = text.find("\n---", 3) + 1 if text.startswith("---\n") else 0
    top = "\n" + "\n".join(text[start : start + 6000].split("\n", _TOP_LINES)[:_TOP_LINES]).lower()
    if top.count("](#") >= 3 or _TITLE.search(top):
        return True
    items = {item.partition(" - ")[0].strip() for item in _ITEM.findall(top)}
    if len(items) < 3:
        return False
    titles = "\n".join(_HEADING_MARKS.findall(text)).lower().replace(" - ", "\n").split("\n")
    return len(items.intersection(map(str.strip, titles))) >= 3


def add_contents(text: str) -> Splice | None:
    """Return the insertion that gives a text a table of contents, or None when it has too few or too many headings."""
    front = parse_frontmatter(text)
    start = front.body_start if front.fields else 0
    markdown = Markdown(text[start:])
    if len(markdown.headings) > _MOST_HEADINGS:
        return None
    at_margin = [heading for heading in markdown.headings if heading.title and not markdown.around(heading.start)[0]]
    has_title = bool(at_margin) and not markdown.text[: at_margin[0].start].strip()
    has_title = has_title and all(heading.level > at_margin[0].level for heading in at_margin[1:])
    sections = at_margin[1:] if has_title else at_margin
    entries = _entries(markdown, sections)
    if len(entries) < 2:
        return None
    offset = _place(markdown, at_margin[0].end if has_title else 0, sections[0].start)
    title = _TITLES.get(language_of(markdown.text[:1500], "") or "", "Contents")
    level = min(section.level for section in sections)
    gap = "" if start + offset == 0 or text.endswith("\n\n", 0, start + offset) else "\n"
    ending = "" if text.startswith("\n", start + offset) else "\n"
    return start + offset, start + offset, f"{gap}{'#' * max(level, 2)} {title}\n\n{''.join(entries)}{ending}"


def _place(markdown: Markdown, start: int, first_section: int) -> int:
    """Return where the contents go: below the introduction, or as much of it as leaves them in sight in a preview."""

    def is_near(offset: int) -> bool:
        return markdown.line_at(offset) < _TOP_LINES // 2 and offset < 3000

    if is_near(first_section):
        return first_section
    breaks = (found.end() for found in _NEW_PARAGRAPH.finditer(markdown.text, start, min(first_section, 3000)))
    return next((offset for offset in breaks if is_near(offset) and markdown.in_prose(offset)), start)


def _entries(markdown: Markdown, sections: list[Heading]) -> list[str]:
    """Return a line for each top section, and for the next level too when there are few."""
    levels = sorted({section.level for section in sections})
    few = sum(section.level == levels[0] for section in sections) < 3
    shown = {section.start for section in sections if section.level in levels[: 2 if few else 1]}
    seen: Counter[str] = Counter()
    entries: list[str] = []
    is_under_a_top_section = False
    for heading in markdown.headings:
        label = _INLINE_LINK.sub(r"\1", heading.title[:300])
        anchor = re.sub(r"[^\w\- ]", "", label.lower()).replace(" ", "-")  # as GitHub makes them
        seen[anchor] += 1
        if heading.start in shown:
            indent = "  " if heading.level > levels[0] and is_under_a_top_section else ""
            is_under_a_top_section |= heading.level == levels[0]
            suffix = f"-{seen[anchor] - 1}" if seen[anchor] > 1 else ""
            entries.append(f"{indent}- [{label}](#{anchor}{suffix})\n")
    return entries
