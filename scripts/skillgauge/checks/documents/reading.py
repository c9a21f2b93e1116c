"""Reading a document under limits of size, time and memory. The libraries run in a process of their own."""

import codecs
import sys
from functools import lru_cache
from importlib import import_module
from pathlib import Path

import msgspec

from skillgauge.checks.documents.document import MAX_DOCUMENT_BYTES, Document, NotReadable
from skillgauge.settings.files import MAX_FILE_BYTES, Unreadable
from skillgauge.text.bounded import GaveUp, read_apart
from skillgauge.text.phrases import clipped

_READERS = {
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".docx": "word",
    ".pptx": "slides",
    ".pptm": "slides",
    ".pdf": "pdf",
}


def plain_text(data: bytes) -> str | None:
    """Decode a file, or return None for binary data. CSV for Excel is often UTF-16."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return None if "\0" in text else text


def read_document(file: Path) -> Document | None:
    """Return None for a file of another kind. Raise `Unreadable` for one that is damaged, locked or too large."""
    with file.open("rb") as stream:
        reader = "pdf" if stream.read(5) == b"%PDF-" else _READERS.get(file.suffix.lower())
    if not reader:
        return None
    status = file.stat()
    if status.st_size > MAX_DOCUMENT_BYTES:
        raise Unreadable(file, f"is over the limit of {MAX_DOCUMENT_BYTES // 1024**2} MB for a document")
    found = _read_once(reader, str(file.absolute()), (status.st_size, status.st_ctime_ns))
    if isinstance(found, str):
        raise Unreadable(file, found)
    return found


@lru_cache(maxsize=256)
def _read_once(reader: str, file: str, version: tuple[int, int]) -> Document | str:
    """Read a file once for each `version`, since the estimate, each check and each judge all want it."""
    try:
        answer = read_apart(read_here, reader, file)
    except GaveUp as why:
        return f"could not be read: {clipped(str(why), 200)}"
    return answer if isinstance(answer, str) else msgspec.convert(answer, Document)


def read_here(reader: str, file: str) -> object:
    """Return the document as JSON values, or the reason why there is none. This runs in the child process."""
    read = import_module(f"{__package__}.{reader}").read
    try:
        document: Document = read(Path(file).read_bytes())
    except NotReadable as why:
        return str(why)
    except MemoryError:
        sys.exit("it needs too much memory")
    except Exception as error:  # on a damaged file, the libraries raise errors of every kind
        return f"is damaged, or is not what its name says ({type(error).__name__})"
    if len(document.shown) > MAX_FILE_BYTES:
        return f"holds over the limit of {MAX_FILE_BYTES // 1024**2} MB of text"
    return msgspec.to_builtins(document)
