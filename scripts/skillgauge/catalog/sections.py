"""The sections of a Markdown text."""

from typing import NamedTuple

from skillgauge.catalog.markdown import Markdown


class Section(NamedTuple):
    """A heading with all that is under it. One that `is_nested` lies in a quote, a list item, a comment or tags."""

    title: str
    level: int
    span: range
    is_nested: bool


def sections_of(body: str) -> list[Section]:
    """Return the sections. Each runs to the next heading as high in the same container, or to that container's end."""
    markdown, whole, sections = Markdown(body), range(len(body)), []
    # A tag above a line of dashes is parsed as a heading, and is none.
    headings = [heading for heading in markdown.headings if body[heading.start] != "<"]
    homes = [
        min((span for span in markdown.containers if heading.start in span), key=len, default=whole)
        for heading in headings
    ]
    for heading, home in zip(headings, homes, strict=True):
        beside = (other for other, its_home in zip(headings, homes, strict=True) if its_home is home)
        ends = (other.start for other in beside if other.start > heading.start and other.level <= heading.level)
        span = range(body.rfind("\n", 0, heading.start) + 1, next(ends, home.stop))
        sections.append(Section(heading.title, heading.level, span, is_nested=home is not whole))
    return sections
