"""What was read from a document, and the limits on reading one."""

from msgspec import Struct

MAX_DOCUMENT_BYTES = 20 * 1024**2
MAX_UNPACKED_BYTES = 50 * 1024**2
MAX_PAGES = 300
MOST_IMAGES = 20


class NotReadable(Exception):
    """The message continues a sentence that starts with the file's name."""


class Wording(Struct, frozen=True, kw_only=True):
    """The text that checks search: a file's own words, without our labels and without deleted text.

    `asides` are searched, but add nothing to its length: formulas, names of sheets, comments and the like.
    `gap` names a place whose words could not be read, such as a scan. `number_gap` does so for numbers alone.
    """

    body: str
    asides: str = ""
    gap: str = ""
    number_gap: str = ""


class Picture(Struct, frozen=True, kw_only=True):
    """`data` is in base64. `adds` is false for a picture that only shows how the text is laid out."""

    name: str
    kind: str
    data: str
    adds: bool = True


class Document(Struct, frozen=True, kw_only=True):
    """`shown` is the text for a judge. `unseen` has the name and hash of each part that a judge cannot be shown.

    `fingerprint` changes with anything in the file except the timestamps and ids that each save writes.
    """

    shown: str
    wording: Wording
    fingerprint: str
    pictures: tuple[Picture, ...] = ()
    unseen: tuple[tuple[str, str], ...] = ()


class TextBuilder:
    """Collects the lines of `Document.shown`, and those of its `Wording`."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self.body: list[str] = []
        self.asides: list[str] = []
        self.gap = self.number_gap = ""

    def wording(self) -> Wording:
        body, asides = ("\n".join(filter(str.strip, lines)) for lines in (self.body, self.asides))
        return Wording(body=body, asides=asides, gap=self.gap, number_gap=self.number_gap)


def labelled(labels: list[str], text: str) -> str:
    """Return a text after its labels in brackets, if it has any."""
    return f"[{', '.join(filter(None, labels))}] {text}".rstrip() if any(labels) else text
