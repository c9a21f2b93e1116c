"""A task's output as a judge gets it."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from skillgauge.checks.documents.document import MOST_IMAGES, Document, Picture, Wording
from skillgauge.checks.documents.reading import plain_text, read_document
from skillgauge.checks.kinds import Prose
from skillgauge.checks.output import Grade, Output
from skillgauge.experiment.judge import MAX_QUESTION_BYTES
from skillgauge.records.transcript import lines_as_text
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.files import Unreadable
from skillgauge.text.phrases import listed

_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_IMAGE_BYTES = 3_500_000  # the API takes 5 MB, after base64
_IMAGES_CHARS = 14_000_000  # and 32 MB in a request, which may hold two outputs


@dataclass(frozen=True, kw_only=True)
class ShownFile:
    """Hashes of what a judge gets of a file, of the parts that it lacks, and of the whole."""

    name: str
    seen: str
    unseen: tuple[str, ...]
    whole: str
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Material:
    """Named texts, and named images as API blocks."""

    texts: tuple[tuple[str, str], ...]
    images: tuple[tuple[str, Mapping[str, object]], ...] = ()
    files: tuple[ShownFile, ...] = ()

    def image_blocks(self, prefix: str = "") -> tuple[Mapping[str, object], ...]:
        captions = ({"type": "text", "text": f"The image {prefix}{json.dumps(name)}:"} for name, _ in self.images)
        return tuple(
            block for caption, (_, image) in zip(captions, self.images, strict=True) for block in (caption, image)
        )


def deliverables(output: Output, files: Sequence[str] | None = None) -> Material:
    """Return the reply and the files that a run wrote or, given `files`, only those."""
    texts = [("final reply", output.reply)] if files is None else []
    if files is None and output.is_dialogue:
        texts.insert(0, ("conversation that followed the task", lines_as_text(output.conversation)))
    if files is None and output.aborted:
        texts.append(("how the run ended", output.aborted))
    images: list[tuple[str, Mapping[str, object]]] = []
    shown: list[ShownFile] = []
    room = _IMAGES_CHARS
    for name in (*output.created, *output.changed) if files is None else files:
        file = output.folder / name
        if not file.is_file():
            texts.append((f"file {name}", "[The run left no such file.]"))
            continue
        try:
            document = _as_document(file)
        except Unreadable as error:
            texts.append((f"file {name}", f"[This file cannot be shown: it {error.reason}.]"))
            whole = sha256_of(file)
            shown.append(ShownFile(name=name, seen="", unseen=(whole,), whole=whole, problem=error.reason))
            continue
        attached, unseen = [], list(document.unseen)
        for picture in document.pictures:
            if len(images) < MOST_IMAGES and len(picture.data) <= room:
                source = {"type": "base64", "media_type": f"image/{picture.kind}", "data": picture.data}
                images.append(
                    (f"{name}, {picture.name}" if picture.name else name, {"type": "image", "source": source})
                )
                attached.append(picture)
                room -= len(picture.data)
            elif picture.adds:
                unseen.append((picture.name or "the image", digest(picture.data)))
        notes = [
            *([f"[Attached below: {', '.join(image.name or 'the image' for image in attached)}.]"] if attached else []),
            *([f"[Cannot be shown: {listed([part for part, _ in unseen])}.]"] if unseen else []),
        ]
        texts.append((f"file {name}", "\n".join(filter(None, [document.shown, *notes]))))
        seen = digest(document.shown, [picture.data for picture in attached])
        shown.append(
            ShownFile(name=name, seen=seen, unseen=tuple(key for _, key in unseen), whole=document.fingerprint)
        )
    return Material(texts=tuple(texts), images=tuple(images), files=tuple(shown))


def unmade_grade(check: Prose, output: Output) -> Grade | None:
    """Return the grade of a statement about one file that cannot be shown, which no grader should be asked for."""
    for file in deliverables(output, [check.focus.path]).files if check.focus.kind == "file" else ():
        if file.problem:
            return Grade(passed=None, evidence=f"The check could not be made: {file.name} {file.problem}.")
    return None


def hidden_difference(old: Material, new: Material) -> str | None:
    """Return how two outputs differ where a judge could not see it, if they do."""
    for this, other in ((old, new), (new, old)):
        for file in this.files:
            if file.unseen and file.unseen not in {twin.unseen for twin in other.files}:
                why = file.problem or "has parts that the judge cannot be shown"
                return f"the outputs differ in {file.name}, which {why}"
    before, after = ({file.whole for file in side.files} for side in (old, new))
    for file, twin in product(old.files, new.files):
        are_counterparts = file.name == twin.name or (file.whole not in after and twin.whole not in before)
        if file.seen and file.seen == twin.seen and file.whole != twin.whole and are_counterparts:
            return f"the outputs differ in {file.name}, but only in what the judge cannot be shown"
    return None


def _as_document(file: Path) -> Document:
    """Reading a text stops just past the judge's limit, which then leaves the question unmeasured."""
    if document := read_document(file):
        return document
    kind, size, text, pictures = _IMAGE_TYPES.get(file.suffix.lower()), file.stat().st_size, "", []
    if kind and 0 < size <= _LARGEST_IMAGE_BYTES:
        pictures = [Picture(name="", kind=kind, data=base64.b64encode(file.read_bytes()).decode())]
    else:
        with file.open("rb") as stream:
            plain = plain_text(stream.read(2 * MAX_QUESTION_BYTES + 4))  # UTF-16 may halve
        if plain is None:
            raise Unreadable(file, f"is a binary file of {size:,} bytes")
        text = plain
    return Document(shown=text, wording=Wording(body=text), fingerprint=sha256_of(file), pictures=tuple(pictures))
