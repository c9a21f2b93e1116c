"""A task's output as a judge gets it."""

import base64
import html
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.benchmark.output import Output
from skillgauge.runner.judge import MAX_QUESTION_BYTES
from skillgauge.settings.digest import sha256_of

_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_IMAGE_BYTES = 3_500_000  # the API takes 5 MB, after base64
_MOST_IMAGES = 8
_OFFICE_TEXT = re.compile(r"word/document\.xml|xl/(sharedStrings|worksheets/[^/]+)\.xml|ppt/slides/[^/]+\.xml")


@dataclass(frozen=True, kw_only=True)
class Material:
    """Named texts, named images as API blocks, and the name and hash of each file that cannot be shown."""

    texts: tuple[tuple[str, str], ...]
    images: tuple[tuple[str, Mapping[str, object]], ...] = ()
    unseen: tuple[tuple[str, str], ...] = ()

    def image_blocks(self, prefix: str = "") -> tuple[Mapping[str, object], ...]:
        captions = ({"type": "text", "text": f"The image {prefix}{json.dumps(name)}:"} for name, _ in self.images)
        return tuple(
            block for caption, (_, image) in zip(captions, self.images, strict=True) for block in (caption, image)
        )


def deliverables(output: Output, files: Sequence[str] | None = None) -> Material:
    """Return the reply and the files that a run wrote or, given `files`, only those."""
    texts = [("final reply", output.reply)] if files is None else []
    images: list[tuple[str, Mapping[str, object]]] = []
    unseen: list[tuple[str, str]] = []
    for name in (*output.created, *output.changed) if files is None else files:
        file = output.folder / name
        kind = _IMAGE_TYPES.get(file.suffix.lower())
        if not file.is_file():
            texts.append((f"file {name}", "[The run left no such file.]"))
        elif kind and 0 < file.stat().st_size <= _LARGEST_IMAGE_BYTES and len(images) < _MOST_IMAGES:
            source = {
                "type": "base64",
                "media_type": f"image/{kind}",
                "data": base64.b64encode(file.read_bytes()).decode(),
            }
            images.append((name, {"type": "image", "source": source}))
            texts.append((f"file {name}", "[An image, attached below.]"))
        elif (text := _text_of(file)) is not None:
            texts.append((f"file {name}", text))
        else:
            texts.append((f"file {name}", f"[A binary file of {file.stat().st_size:,} bytes, which cannot be shown.]"))
            unseen.append((name, sha256_of(file)))
    return Material(texts=tuple(texts), images=tuple(images), unseen=tuple(unseen))


def _text_of(file: Path) -> str | None:
    """Reading stops just past the judge's limit, which then leaves the question unmeasured."""
    if file.suffix.lower() in (".docx", ".xlsx", ".pptx"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            parts = [part for part in archive.infolist() if _OFFICE_TEXT.fullmatch(part.filename)]
            if sum(part.file_size for part in parts) < 100 * MAX_QUESTION_BYTES:
                xml = " ".join(archive.read(part).decode(errors="replace") for part in parts)
                words = re.sub(r"<[^<>]*>", "", re.sub(r"</(?:\w:p|row|si)>", "\n", xml).replace("</c>", "\t"))
                return f"[The document's text, without its layout.]\n{html.unescape(words)}"
    with file.open("rb") as stream:
        data = stream.read(MAX_QUESTION_BYTES + 1)
    return None if b"\0" in data or data.startswith(b"%PDF") else data.decode(errors="replace")
