"""A model's Markdown as drawing steps. No step carries an attribute or markup, so none can link, load or run."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyromark

from skillgauge.text.masking import masked

# Text is a string, `[tag]` opens an element, and None closes the last one.
Step = str | Sequence[str | int] | None

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_TAGS = {
    "Paragraph": "p",
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "HtmlBlock": "pre",
    "Item": "li",
    "Table": "table",
    "TableHead": "tr",
    "TableRow": "tr",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "del",
}
_EMPTY_TAGS = {"Rule": "hr", "HardBreak": "br", "SoftBreak": "br"}


def markdown_steps(text: str) -> list[Step]:
    """Return the steps that draw a text. It is masked first, since the steps may separate a secret from its name."""
    return list(_steps(pyromark.events(masked(text).encode(errors="replace").decode(), options=_OPTIONS)))


def _steps(events: Any) -> Iterator[Step]:
    addresses, cell = [], "td"
    for kind, value in map(_split, events):
        name, detail = _split(value) if kind in ("Start", "End") else _split("")
        if kind == "Start" and name in ("Link", "Image"):
            addresses.append(detail["dest_url"])
            yield "[image: " if name == "Image" else ""
        elif name in ("Link", "Image"):
            yield f" ({addresses.pop()}){']' if name == 'Image' else ''}"
        elif kind == "End":
            yield None
        elif name == "Heading":
            yield ["h5" if detail["level"] in ("H1", "H2") else "h6"]  # below the page's own headings
        elif name == "List":
            yield ["ul"] if detail is None else ["ol", detail]
        elif name:
            cell = {"TableHead": "th", "TableRow": "td"}.get(name, cell)
            yield [cell if name == "TableCell" else _TAGS.get(name, "span")]
        elif kind in _EMPTY_TAGS:
            yield from ([_EMPTY_TAGS[kind]], None)
        elif kind == "Code":
            yield from (["code"], value, None)
        else:
            yield str(value)


def _split(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
