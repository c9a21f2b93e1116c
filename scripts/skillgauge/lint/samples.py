"""Telling a sample from a guide.

A sample is an example, a template or a prompt. It is copied or handed on whole, so a table of contents would spoil
it, and its links are about the place where the copy goes.
"""

import string
from itertools import islice

from skillgauge.catalog.markdown import Markdown, occurrences
from skillgauge.text.patterns import regex

_KINDS = (
    r"(?:examples?|samples?|demos?|templates?|tmpl|skeletons?|boilerplates?|scaffolds?|starters?|exemplars?"
    r"|beispiele?|vorlagen?|muster|eksempel|eksempler|mal|maler|exemples?|ejemplos?|exemplos?|plantillas?|modèles?)"
)
# These are written together with the word before them.
_JOINED_KINDS = (
    r"(?:beispiele?|vorlagen?|eksempel|eksempler|模[板版]|[示范範样樣案实實事作文]例|范文|例文|の例|テンプレ(?:ート)?|雛形|ひな形|サンプル"
    r"|見本|예시|예제|템플릿|샘플|примеры?|шаблоны?)"
)
# The first or the last word says what a thing is: `report-template`, and not `go-template-syntax`.
_NAME = regex(
    rf"(?:^|/)[\W\d_]*(?:{_KINDS}(?![^\W_])|{_JOINED_KINDS})"
    rf"|(?:(?<![^\W_])(?:{_KINDS}|prompts?)|{_JOINED_KINDS}[集库庫]?)[\W\d_]*(?:/|$)|(?:^|/)(?:sub)?agents/"
)
_TITLE = regex(
    rf"^\W*(?:{_KINDS}|{_JOINED_KINDS}) ?\d*[:：—–-]|(?:(?<!\w)(?<!and )(?<!& )(?<!with ){_KINDS}|{_JOINED_KINDS})\W*$"
    r"|\{\{.+\}\}|\[[^\]]+\](?![(\[])"
)
_FIRST_HEADING = regex(r"(?:\A|\n)# +(.{1,200})")
_SLOT = regex(r"\{\{[^{}\n]{1,60}\}\}")
_SLOTS_IN_A_TEMPLATE = 5
_COPIED_BEFORE = regex(
    rf"(?i)(?:\b(?:copy|cp|fill (?:in|out)|template|kopiere?|mal(?:en)?)\b|复制|{_JOINED_KINDS})"
    r"(?: the \w+ (?:of|in|from)| (?:in|at|from))?$"
)
_COPIED_AFTER = regex(
    rf"[`)\] ]*(?:as (?:an?|the|your) (?:\w+ )?{_KINDS}\b|als Vorlage|som mal\b|をコピー|[을를] 복사)"
)
_IN_A_PATH = string.ascii_letters + string.digits + "_${}./-"
_MOST_TRIED = 50


def is_named_as_sample(path: str) -> bool:
    return bool(_NAME.search(path.rpartition(".")[0].lower()))


def is_sample(path: str, page: Markdown, body: Markdown) -> bool:
    """Tell whether a page is a sample: by its path, its title, its slots to fill, or what the `body` says of it."""
    if is_named_as_sample(path):
        return True
    title = _FIRST_HEADING.search(page.text, 0, 1000)
    if title and _TITLE.search(title[1].lower()) and not page.block_at(title.start(1)):
        return True
    name = path.rpartition("/")[2]
    for offset in islice(occurrences(body.text, name), _MOST_TRIED):
        before, after = body.around(offset)
        words = before.rstrip(_IN_A_PATH).rstrip(" :：*`[(（")[-40:]
        if _COPIED_BEFORE.search(words) or _COPIED_AFTER.match(after, len(name)):
            return True
    slots = [slot.start() for slot in islice(_SLOT.finditer(page.text), _MOST_TRIED)]
    in_prose = (slot for slot in slots if page.span_at(slot) is None and page.in_prose(slot))
    return len(slots) >= _SLOTS_IN_A_TEMPLATE and len(list(in_prose)) >= _SLOTS_IN_A_TEMPLATE
