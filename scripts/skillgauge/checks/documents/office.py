"""What Excel, Word and PowerPoint files share: the zip archive, and the charts, drawings and pictures in it."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile, is_zipfile

from skillgauge.checks.documents.document import (
    MAX_UNPACKED_BYTES,
    MOST_IMAGES,
    Document,
    NotReadable,
    Picture,
    TextBuilder,
)
from skillgauge.checks.documents.pictures import decoded
from skillgauge.settings.digest import digest, sha256_of

# Office keeps an encrypted file in the container of its formats from before 2007.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_CHART = re.compile(r".*/charts/chart[^/]*\.xml")
_DRAWN_TEXT = re.compile(r".*/diagrams/data[^/]*\.xml|xl/drawings/[^/]*\.xml")
_COMMENTS = re.compile(r"ppt/comments/[^/]*\.xml")
_OPAQUE = re.compile(r".*/(?:embeddings|activeX|ink)/[^/]+|.*/vbaProject\.bin|word/afchunk[^/]*", re.IGNORECASE)
_SAVE_METADATA = re.compile(
    rb' w\w*:(?:rsid\w*|paraId|textId|date|dateUtc)="[^"]*"|<w:rsids>.*?</w:rsids>'
    rb"|<dcterms:(created|modified)\b.*?</dcterms:\1>",
    re.DOTALL,
)


def read_office(data: bytes, read_main: Callable[[io.BytesIO, TextBuilder], None]) -> Document:
    """Read an Office file. `read_main` reads its sheets, pages or slides, and the shared parts are read here."""
    if data.startswith(_COMPOUND_FILE):
        raise NotReadable("is encrypted, or in a format from before 2007")
    parts, builder = _unpacked(data), TextBuilder()
    read_main(io.BytesIO(data), builder)
    of_charts = b"".join(content for name, content in parts.items() if "/charts/_rels/" in name)
    pictures: list[Picture] = []
    unseen = []
    for name, content in parts.items():
        short, is_media = PurePosixPath(name).name, "media/" in name
        if _CHART.fullmatch(name):
            _chart(short, fromstring(content), builder)
        elif _DRAWN_TEXT.fullmatch(name) and (lines := _paragraphs(fromstring(content))):
            builder.shown += [f"[text of the drawing {short}]", *lines]
            builder.body += lines
        elif _COMMENTS.fullmatch(name):
            lines = _texts(fromstring(content), "t", "text")
            builder.shown += [f"[comment] {line}" for line in lines]
            builder.asides += lines
        elif is_media and len(pictures) < MOST_IMAGES and (picture := decoded(f"picture {short}", content)):
            pictures.append(picture)
        elif is_media or (_OPAQUE.fullmatch(name) and short.encode() not in of_charts):
            unseen.append((short, sha256_of(content)))
    return Document(
        shown="\n".join(builder.shown),
        wording=builder.wording(),
        fingerprint=_fingerprint(parts),
        pictures=tuple(pictures),
        unseen=tuple(unseen),
    )


def tag_of(element: Element) -> str:
    """Return an element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def named(element: Element, *tags: str) -> Iterator[Element]:
    return (child for child in element.iter() if tag_of(child) in tags)


def settings_of(elements: Iterable[Element]) -> list[str]:
    """Return formatting in the file format's own terms, which a judge knows, such as `jc center`."""
    found = []
    for element in elements:
        pairs = ((key.rpartition("}")[2], value) for key, value in element.attrib.items())
        values = (value if key == "val" else f"{key}={value}" for key, value in pairs if not key.startswith("rsid"))
        inner = ", ".join(settings_of(element))
        found.append(" ".join([tag_of(element), *values, *([f"({inner})"] if inner else [])]))
    return found


def _unpacked(data: bytes) -> dict[str, bytes]:
    """Return the archive's files. Their stated sizes can be trusted, since `zipfile` reads no further."""
    with ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in sorted(archive.infolist(), key=attrgetter("filename")) if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise NotReadable(f"unpacks to over the limit of {MAX_UNPACKED_BYTES // 1024**2} MB")
        if any(entry.flag_bits & 1 for entry in entries):
            raise NotReadable("is encrypted")
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _fingerprint(parts: dict[str, bytes]) -> str:
    def hashed(name: str, content: bytes) -> str:
        is_workbook = name.endswith(".xlsx") and is_zipfile(io.BytesIO(content))  # a chart's data
        return _fingerprint(_unpacked(content)) if is_workbook else sha256_of(_SAVE_METADATA.sub(b"", content))

    return digest({name: hashed(name, content) for name, content in parts.items()})


def _texts(element: Element, *tags: str) -> list[str]:
    return [child.text for child in named(element, *tags) if child.text]


def _paragraphs(element: Element) -> list[str]:
    return list(filter(None, ("".join(_texts(paragraph, "t")) for paragraph in named(element, "p"))))


def _chart(name: str, chart: Element, builder: TextBuilder) -> None:
    kinds = [tag_of(child) for child in chart.iter() if tag_of(child).endswith("Chart")]
    shape = settings_of(named(chart, "barDir", "grouping", "legendPos", "min", "max"))
    titles = _paragraphs(chart)
    builder.shown.append(f"[chart {name}, described and not drawn: {', '.join([*kinds, *shape])}]")
    builder.shown += [f"[title] {title}" for title in titles]
    builder.body += titles
    for series in named(chart, "ser"):
        sources = (f"{tag_of(part)} {', '.join(texts)}" for part in series if (texts := _texts(part, "f", "v")))
        colours = dict.fromkeys(settings_of(named(series, "srgbClr", "schemeClr")))
        builder.shown.append(f"[series] {'; '.join([*sources, *colours])}")
        builder.asides += _texts(series, "v")
