"""Reading and replacing users' files, within the size limit."""

import io
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from skillgauge.settings.errors import BadInput

MAX_FILE_BYTES = 5 * 1024 * 1024


class Unreadable(BadInput):
    """A file that cannot be read. `reason` continues a sentence that starts with the file's name."""

    def __init__(self, file: Path | str, reason: str) -> None:
        super().__init__(f"{shown(file)} {reason}")
        self.reason = reason


def read_bytes(file: Path | str) -> bytes:
    """Return a regular file's bytes. Pipes, devices and files over the limit are refused unopened."""
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(file, "is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(file, f"is {status.st_size / 1024**2:.1f} MB, over the limit of 5 MB")
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except OSError as error:
        raise Unreadable(file, f"cannot be read: {error.strerror}") from error


def read_text(file: Path | str) -> str:
    """Return a UTF-8 file's text with LF line ends and no byte-order mark."""
    try:
        return read_bytes(file).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(file, f"is not UTF-8 text (line {line}); save it as UTF-8") from error


def replace_file(file: Path, data: bytes) -> None:
    """Write a file so that a reader sees all of the old or all of the new. A link and the mode are kept."""
    real = Path(os.path.realpath(file))
    draft = real.with_name(f".skillgauge-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(data)
        if real.exists():
            draft.chmod(stat.S_IMODE(real.stat().st_mode))
        draft.replace(real)
    except OSError as error:
        raise BadInput(f"{shown(file)} cannot be written: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def upwards(folder: Path) -> Iterator[Path]:
    """Yield a folder and its parents, nearest first, ending with the root of its git repository if it has one."""
    for parent in (folder, *folder.parents):
        yield parent
        if os.path.lexists(parent / ".git"):
            return


def shown(path: Path | str) -> str:
    """Return a path as a message prints it: relative when it lies in the current folder."""
    text, here = os.fspath(path), os.getcwd()
    return "." if text == here else text.removeprefix(here + os.sep)


def unified_diff(file: Path, before: bytes, after: bytes) -> bytes:
    """Return a patch that `git apply` takes, whatever the file's line ends."""
    import difflib

    name = os.fsencode(shown(file).removeprefix("/"))
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def create_files(files: Mapping[Path, Path | bytes]) -> None:
    """Create new files, each from bytes or as a copy: all of them, or none."""
    written: list[Path] = []
    try:
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with open(file, "xb") as stream:
                written.append(file)
                stream.write(content if isinstance(content, bytes) else b"")
            if isinstance(content, Path):
                file.write_bytes(content.read_bytes())
                file.chmod(stat.S_IMODE(content.stat().st_mode))
    except OSError as error:
        for file in written:
            with suppress(OSError):
                file.unlink()
        raise BadInput(f"{shown(error.filename or file)}: {error.strerror}, so nothing was written") from error
