"""A Word document. python-docx opens it, and its elements are walked here, since its own text omits tracked changes."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from skillgauge.checks.documents.document import Document, TextBuilder, labelled
from skillgauge.checks.documents.office import named, read_office, settings_of, tag_of

_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REFERENCES = {"commentReference": "comment", "footnoteReference": "footnote", "endnoteReference": "endnote"}
_PLAIN_NAMES = {"b": "bold", "i": "italic", "vanish": "hidden"}
_NOT_LOOKS = {"rPr", "pStyle", "lang", "noProof", "bCs", "iCs", "szCs", "tblLook", "tcW", "cnfStyle"}
_OTHER_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")
_ID = qn("w:id")


def read(data: bytes) -> Document:
    return read_office(data, _document)


@dataclass(frozen=True, kw_only=True)
class _Span:
    """A stretch of a paragraph: the document's `text`, or a `mark` of ours."""

    text: str = ""
    mark: str = ""
    change: str = ""
    look: str = ""


def _document(stream: io.BytesIO, builder: TextBuilder) -> None:
    document = docx.Document(stream)
    styles = {style.style_id: style for style in document.styles}
    used: dict[str, None] = {}
    links = document.part.rels.values()
    parts = [(link.reltype.rpartition("/")[2], link.target_part) for link in links if not link.is_external]
    others = [(kind, parse_xml(part.blob)) for kind, part in parts if kind in _OTHER_PARTS]
    for kind, root in [("", document.element.body), *sorted(others, key=lambda part: _OTHER_PARTS.index(part[0]))]:
        used |= dict.fromkeys(style.get(qn("w:val"), "") for style in named(root, "pStyle", "rStyle"))
        for block in [root] if kind in ("", "header", "footer") else root:
            lines = list(_blocks(block, styles))
            label = " ".join(filter(None, (kind.removesuffix("s"), block.get(_ID), _author(block))))
            builder.shown += [labelled([label], shown) for shown, _ in lines]
            (builder.asides if kind == "comments" else builder.body).extend(words for _, words in lines)
    addresses = [link.target_ref for link in links if link.is_external]
    builder.shown += [f"[link] {address}" for address in addresses]
    builder.asides += addresses
    for style in (styles[key] for key in dict.fromkeys(["Normal", *used]) if key in styles):
        if look := [*_look(style.element, "pPr"), *_look(style.element, "rPr")]:
            builder.shown.append(f"[style {style.name}] {', '.join(look)}")


def _blocks(parent: Any, styles: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each paragraph and table row twice: for a judge, and as it reads once the changes are accepted."""
    for child in parent:
        match tag_of(child):
            case "p":
                yield from _paragraph(child, styles)
            case "tbl":
                yield labelled(["table", *_look(child, "tblPr")], ""), ""
                yield from _blocks(child, styles)
                yield "[end of table]", ""
            case "tr":
                yield _row(child, styles)
            case "sectPr":
                yield labelled(["page", *settings_of(named(child, "pgSz", "pgMar", "cols"))], ""), ""
            case _:
                yield from _blocks(child, styles)


def _row(row: Any, styles: dict[str, Any]) -> tuple[str, str]:
    own = (cell for cell in row.iter(qn("w:tc")) if next(cell.iterancestors(qn("w:tr"))) is row)
    cells = [(cell, list(_blocks(cell, styles))) for cell in own]
    changes = [_CHANGES[tag_of(mark)] for mark in row.findall(f"{qn('w:trPr')}/*") if tag_of(mark) in _CHANGES]
    shown = (labelled(_look(cell, "tcPr"), " / ".join(line for line, _ in lines)) for cell, lines in cells)
    words = (" ".join(filter(None, (line for _, line in lines))) for _, lines in cells)
    marked = labelled([f"{change} row" for change in changes], f"| {' | '.join(shown)} |")
    return marked, "" if "deleted" in changes else "\t".join(words)


def _paragraph(paragraph: Any, styles: dict[str, Any]) -> Iterator[tuple[str, str]]:
    boxes: list[Any] = []
    spans = list(_spans(paragraph, _Span(), boxes))
    shown = ""
    for change, changed in groupby(spans, key=lambda span: span.change):
        text = ""
        for look, alike in groupby(changed, key=lambda span: span.look):
            stretch = "".join(span.mark or span.text for span in alike)
            text += f"[{look}: {stretch}]" if look else stretch
        shown += f"[{change}: {text}]" if change else text
    style = styles.get(paragraph.style)
    if shown.strip():
        words = "".join(span.text for span in spans if not span.change.startswith("deleted"))
        yield labelled([style.name if style else paragraph.style, *_look(paragraph, "pPr")], shown), words
    for box, change in boxes:
        for line, words in _blocks(box, styles):
            yield labelled(["text box", change], line), "" if change.startswith("deleted") else words


def _spans(parent: Any, around: _Span, boxes: list[Any]) -> Iterator[_Span]:
    """Yield the spans of a paragraph. A text box holds paragraphs of its own, so it is added to `boxes` instead."""
    for child in parent:
        tag = tag_of(child)
        if tag in ("t", "delText") or tag in _CHARACTERS:
            yield replace(around, text=_CHARACTERS.get(tag) or child.text or "")
        elif tag in _CHANGES:
            yield from _spans(child, replace(around, change=f"{_CHANGES[tag]} {_author(child)}".strip()), boxes)
        elif tag == "r":
            yield from _spans(child, replace(around, look=", ".join(_look(child, "rPr"))), boxes)
        elif tag in _REFERENCES:
            yield replace(around, look="", mark=f"[{_REFERENCES[tag]} {child.get(_ID)}]")
        elif tag in ("blip", "imagedata", "chart"):
            yield replace(around, look="", mark="[chart]" if tag == "chart" else "[picture]")
        elif tag == "instrText":
            yield replace(around, mark=f"[field {(child.text or '').strip()}]")
        elif tag == "txbxContent":
            boxes.append((child, around.change))
        elif tag not in ("pPr", "rPr", "Fallback"):  # a fallback repeats its neighbour for older programs
            yield from _spans(child, around, boxes)


def _author(element: Any) -> str:
    return f"by {author}" if (author := element.get(qn("w:author"))) else ""


def _look(element: Any, properties: str) -> list[str]:
    chosen = (child for child in element.findall(f"{qn(f'w:{properties}')}/*") if tag_of(child) not in _NOT_LOOKS)
    return [_PLAIN_NAMES.get(setting, setting) for setting in settings_of(chosen)]
