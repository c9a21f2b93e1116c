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
_CELLS_IN = {"TableHead": "th", "TableRow": "td"}
_EMPTY_TAGS = {"Rule": "hr", "HardBreak": "br", "SoftBreak": "br"}


def markdown_steps(texts: Sequence[str]) -> Iterator[list[Step]]:
    """Yield the masked steps that draw each text. They are taken together, since each call of `masked` has a cost.

    A text is masked first, since the steps may separate a secret from its name. Markdown's escapes can also hide a
    secret, so the steps' words are searched again. Searching them as one text is far quicker than step by step.
    """
    sources = (text.encode(errors="replace").decode() for text in masked(texts))
    drawings = [list(_steps(pyromark.events(source, options=_OPTIONS))) for source in sources]
    words = ["\n".join([step for step in steps if isinstance(step, str)]) for steps in drawings]
    for steps, before, after in zip(drawings, words, masked(words), strict=True):
        yield steps if before == after else masked(steps)


def _steps(events: Any) -> Iterator[Step]:
    """A link or an image opens no element. Its address follows its text, in brackets."""
    endings, cell = list[Step](), "td"
    for event in events:
        if isinstance(event, str):
            yield from ([_EMPTY_TAGS[event]], None)
        elif "End" in event:
            yield endings.pop()
        elif "Start" in event:
            name, detail = _split(event["Start"])
            cell = _CELLS_IN.get(name, cell)
            if name in ("Link", "Image"):
                yield "[image: " if name == "Image" else ""
                endings.append(f" ({detail['dest_url']}){']' if name == 'Image' else ''}")
            else:
                yield [cell] if name == "TableCell" else _opening(name, detail)
                endings.append(None)
        elif "Code" in event:
            yield from (["code"], event["Code"], None)
        else:
            yield from map(str, event.values())


def _opening(name: str, detail: Any) -> Step:
    if name == "Heading":
        return ["h5" if detail["level"] in ("H1", "H2") else "h6"]  # below the page's own headings
    if name == "List":
        return ["ul"] if detail is None else ["ol", detail]
    return [_TAGS.get(name, "span")]


def _split(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
