"""A PDF: the text, form fields and comments of every page, and pictures of the pages."""

import ctypes
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from skillgauge.checks.documents.document import MAX_PAGES, MOST_IMAGES, Document, NotReadable, TextBuilder
from skillgauge.checks.documents.pictures import LONGEST_SIDE_PX, picture_of
from skillgauge.settings.digest import sha256_of

_SAVE_METADATA = re.compile(rb"/(?:CreationDate|ModDate)\s*\([^()]{0,40}\)|/ID\s*\[[^\[\]]{0,200}\]")
# PDFium puts these where a word was broken at the end of a line.
_BROKEN_WORD = re.compile("[\x02\ufffe]")


def read(data: bytes) -> Document:
    pdf, builder = _opened(data), TextBuilder()
    drawn = [index for index in range(len(pdf)) if _page(pdf, index, builder)]
    # Where not every page can be attached, those with more than text come first.
    attached = sorted(list(dict.fromkeys([*drawn, *range(len(pdf))]))[:MOST_IMAGES])
    pictures = [picture_of(f"page {index + 1}", _image(pdf[index]), adds=index in drawn) for index in attached]
    unseen = [(f"page {index + 1}", sha256_of(_image(pdf[index]).tobytes())) for index in drawn[MOST_IMAGES:]]
    files = map(pdf.get_attachment, range(pdf.count_attachments()))
    unseen += [(file.get_name(), sha256_of(bytes(file.get_data()))) for file in files]
    return Document(
        shown="\n".join(builder.shown),
        wording=builder.wording(),
        fingerprint=sha256_of(_SAVE_METADATA.sub(b"", data)),
        pictures=tuple(pictures),
        unseen=tuple(unseen),
    )


def _opened(data: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise NotReadable("is encrypted") from error
        raise
    if len(pdf) > MAX_PAGES:
        raise NotReadable(f"has {len(pdf):,} pages, over the limit of {MAX_PAGES}")
    pdf.init_forms()
    return pdf


def _page(pdf: Any, index: int, builder: TextBuilder) -> bool:
    """Write down a page's words, and tell whether it holds anything else."""
    page = pdf[index]
    text = _BROKEN_WORD.sub("", page.get_textpage().get_text_range()).replace("\r\n", "\n")
    is_drawn = any(item.type not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM) for item in page.get_objects())
    if is_drawn and not text.strip():
        builder.gap = builder.gap or f"page {index + 1} is a picture with no text"
    builder.shown += [f"[page {index + 1}]", text if text.strip() else "[no text]"]
    builder.body.append(text)
    for label, value in _annotations(pdf, page):
        builder.shown.append(f"[{label}] {value}")
        (builder.asides if label == "comment" else builder.body).append(value)
    return is_drawn


def _annotations(pdf: Any, page: Any) -> Iterator[tuple[str, str]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if pdf.formenv and raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET:
            name = _string(partial(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation))
            yield f"field {name}", _string(partial(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation))
        elif text := _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")):
            yield "comment", text
        raw.FPDFPage_CloseAnnot(annotation)


def _string(fill: Callable[[object, int], int]) -> str:
    """PDFium first tells the size of a string, and then fills a buffer with it."""
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _image(page: Any) -> Any:
    return page.render(scale=LONGEST_SIDE_PX / max(page.get_size())).to_pil()
