"""A presentation: each slide's shapes with their place and text, its tables and its notes."""

import io
from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from pptx import Presentation

from skillgauge.checks.documents.document import Document, TextBuilder, labelled
from skillgauge.checks.documents.office import named, read_office, settings_of, tag_of

_EMU_PER_POINT = 12700


def read(data: bytes) -> Document:
    return read_office(data, _presentation)


def _presentation(stream: io.BytesIO, builder: TextBuilder) -> None:
    deck = Presentation(stream)
    builder.shown.append(f"[slides of {_points(deck.slide_width, deck.slide_height)} pt]")
    for number, slide in enumerate(deck.slides, start=1):
        hidden = "hidden" if slide.element.get("show") in ("0", "false") else ""
        background = settings_of(named(slide.element, "bg"))
        labels = [f"slide {number}", f"layout {slide.slide_layout.name}", hidden, *background]
        builder.shown.append(labelled(labels, ""))
        for shape in slide.shapes:
            _shape(shape, builder)
        frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if frame is not None and frame.text.strip():
            notes = frame.text.replace("\v", "\n")
            builder.shown.append(f"[notes] {notes}")
            builder.body.append(notes)


def _shape(shape: Any, builder: TextBuilder) -> None:
    element = shape.element
    kind = shape.placeholder_format.type.name.lower() if shape.is_placeholder else type(shape).__name__.lower()
    place = f"at {_points(shape.left, shape.top, between=', ')} size {_points(shape.width, shape.height)}"
    properties = (setting for child in element if tag_of(child) == "spPr" for setting in child)
    look = settings_of(setting for setting in properties if tag_of(setting) in ("solidFill", "gradFill", "ln"))
    outline = [setting.get("prst") for child in element for setting in child if tag_of(setting) == "prstGeom"]
    is_group = hasattr(shape, "shapes")
    builder.shown.append(labelled([kind, *outline, *([] if is_group else _parts(shape)), place, *look], ""))
    if is_group:
        for member in shape.shapes:
            _shape(member, builder)
    elif getattr(shape, "has_table", False):
        for row in shape.table.rows:
            cells = [list(_paragraphs(cell.text_frame)) for cell in row.cells]
            builder.shown.append(f"| {' | '.join(' / '.join(shown for shown, _ in cell) for cell in cells)} |")
            builder.body.append("\t".join(" ".join(words for _, words in cell) for cell in cells))
    elif shape.has_text_frame:
        for shown, words in _paragraphs(shape.text_frame):
            builder.shown.append(shown)
            builder.body.append(words)


def _parts(shape: Any) -> list[str]:
    """Return the names of the pictures and charts that a shape shows, and the addresses that it links to."""
    keys = (value for child in shape.element.iter() for key, value in child.attrib.items() if "/relationships}" in key)
    links = (shape.part.rels[key] for key in dict.fromkeys(keys) if key in shape.part.rels)
    return [link.target_ref if link.is_external else PurePosixPath(link.target_ref).name for link in links]


def _paragraphs(frame: Any) -> Iterator[tuple[str, str]]:
    """Yield each paragraph twice: for a judge, and as its bare words."""
    for paragraph in frame.paragraphs:
        shown = ""
        for look, runs in groupby(paragraph._p.content_children, key=_look):
            text = "".join(run.text for run in runs)
            shown += f"[{look}: {text}]" if look else text
        if paragraph.text.strip():
            own = settings_of(part for part in paragraph._p if tag_of(part) == "pPr" and (part.attrib or len(part)))
            yield labelled(own, shown.replace("\v", "\n")), paragraph.text.replace("\v", "\n")


def _look(run: Any) -> str:
    found = []
    for own in named(run, "rPr"):
        found += [name for key, name in (("b", "bold"), ("i", "italic")) if own.get(key) in ("1", "true")]
        found += [f"{int(size) / 100:g} pt"] if (size := own.get("sz")) else []
        found += settings_of(named(own, "srgbClr", "schemeClr", "latin"))
    return ", ".join(found)


def _points(*lengths: int | None, between: str = " x ") -> str:
    return between.join("?" if length is None else str(round(length / _EMU_PER_POINT)) for length in lengths)
