"""Reading and replacing users' files, within the size limit."""

import io
import json
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from skillgauge.settings.errors import BadInput
from skillgauge.settings.links import link_out, link_out_of_any_checkout
from skillgauge.text.phrases import shown

MAX_FILE_BYTES = 5 * 1024 * 1024


class Unreadable(BadInput):
    """A file that cannot be read. `reason` continues a sentence that starts with the file's name."""

    def __init__(self, file: Path | str, reason: str) -> None:
        super().__init__(f"{shown(file)} {reason}")
        self.reason = reason


class LinkLeadsOut(Unreadable):
    """A file that is not read, because it may be any file of the user's."""

    def __init__(self, file: Path, link: Path) -> None:
        way = "is" if link == file else f"lies behind {link.name},"
        advice = "link the skill's whole folder" if file.name == "SKILL.md" else "move what it leads to inside"
        super().__init__(
            file,
            f"{way} a link that leads out of its repository, plugin or skills folder, so it is not read; "
            f"put a copy in its place, or {advice}",
        )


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


def as_json(value: object) -> bytes:
    """Return the content of a JSON file that people will read and edit."""
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def refuse_link_out(path: Path, folder: Path, searched: Path | None = None) -> None:
    """Raise unless a path that was found in a folder may be read. One that the user named needs no such check."""
    if link := link_out(path, folder, searched):
        raise LinkLeadsOut(path, link)


def refuse_writing_out(path: Path) -> None:
    """Raise if a write would go through a link that leads out of a checkout."""
    if link := link_out_of_any_checkout(path):
        raise BadInput(
            f"{shown(link)} is a link that leads out, to {os.path.realpath(link)}, so nothing is written through it. "
            "Remove the link, or name the real place if you mean it"
        )


def written_at(path: Path, named: Path) -> Path:
    """Return where to write a path that was found in a folder that the user named.

    That folder may be a link to anywhere. A link below it must not lead out.
    """
    if path != named and path.is_relative_to(named):
        path = Path(os.path.realpath(named), path.relative_to(named))
    refuse_writing_out(path)
    return path


def replace_file(file: Path, data: bytes) -> None:
    """Write a file so that a reader sees all of the old or all of the new. Its mode, owner and group are kept."""
    refuse_writing_out(file)
    real = Path(os.path.realpath(file))
    draft = real.with_name(f".skillgauge-{os.urandom(6).hex()}")
    try:
        old = real.stat() if os.path.lexists(real) else None
        if old and not stat.S_ISREG(old.st_mode):
            raise BadInput(f"{shown(file)} is not a regular file, so it is not replaced")
        with open(draft, "xb") as stream:
            is_alike = not old or _make_alike(stream.fileno(), old)
            stream.write(data)
        if is_alike:
            draft.replace(real)
        else:
            real.write_bytes(data)  # only root may give a file away, so another user's is written in place
    except OSError as error:
        raise BadInput(f"{shown(file)} cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _make_alike(descriptor: int, old: os.stat_result) -> bool:
    """Give an open file another's owner, group and mode, and tell whether the system allowed that."""
    new = os.fstat(descriptor)
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.fchown(descriptor, old.st_uid, old.st_gid)
        if new.st_mode != old.st_mode:
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return True


def entries(folder: Path | str) -> list[os.DirEntry[str]]:
    """Return what a folder holds, or nothing when it cannot be listed."""
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except OSError:
        return []


def upwards(folder: Path) -> Iterator[Path]:
    """Yield a folder and its parents, nearest first, ending with the root of its git repository if it has one."""
    for parent in (folder, *folder.parents):
        yield parent
        if os.path.lexists(parent / ".git"):
            return


def unified_diff(file: Path, before: bytes, after: bytes) -> bytes:
    """Return a patch that `git apply` takes, whatever the file's line ends."""
    import difflib

    name = os.fsencode(shown(file).removeprefix("/"))
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def create_files(files: Mapping[Path, Path | bytes]) -> None:
    """Create new files, each from bytes or as a copy: all of them, or none."""
    import shutil

    for folder in {file.parent for file in files}:
        refuse_writing_out(folder)
    written: list[Path] = []
    try:
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with open(file, "xb") as stream:
                written.append(file)
                stream.write(content if isinstance(content, bytes) else b"")
            if isinstance(content, Path):
                shutil.copyfile(content, file)
                file.chmod(stat.S_IMODE(content.stat().st_mode))
    except OSError as error:
        for file in written:
            with suppress(OSError):
                file.unlink()
        raise BadInput(f"{shown(error.filename or file)}: {error.strerror}, so nothing was written") from error
