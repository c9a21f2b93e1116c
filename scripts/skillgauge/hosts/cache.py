"""What Claude Code has said without a model, kept in the state folder so that it need not be started again.

It only saves time, so a file that is damaged, missing or cannot be written is the same as none.
"""

import json
import os
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from skillgauge import __version__
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import entries, read_bytes
from skillgauge.settings.paths import state_folder
from skillgauge.text.credentials import credentials_in

Answer = TypeVar("Answer")

FOLDER = "answers"
_MOST_BYTES = 32 * 1024**2
_BLOCK_BYTES = 4096
# Beyond these, reading a folder takes longer than starting Claude Code.
_MOST_FILES_KEYED = 5000
_MOST_BYTES_KEYED = 50 * 1024**2


@dataclass(frozen=True, kw_only=True)
class AnswerCache:
    """An answer is filed under the key of its question, and under `context`, the key of all else that it depends on.

    A question of None has no key, and its answer is not kept.
    """

    reads: bool = False
    writes: bool = False
    context: str = __version__

    def within(self, *circumstances: object) -> "AnswerCache":
        return replace(self, context=digest(self.context, circumstances))

    def recall(self, question: str | None, kind: type[Answer]) -> Answer | None:
        if not self.reads or question is None:
            return None
        import msgspec

        file = self._file(question)
        with suppress(BadInput, ValueError):
            seal, _, text = read_bytes(file).decode().partition("\n")
            if seal == digest(file.name, text):
                return msgspec.convert(json.loads(text), kind)
        return None

    def keep(self, question: str | None, answer: object) -> None:
        """Save an answer, unless it quotes a credential."""
        if not self.writes or question is None:
            return
        import msgspec

        file, text = self._file(question), json.dumps(msgspec.to_builtins(answer))
        if any(credentials_in(text.replace("\\n", "\n").replace('\\"', '"'))):
            return
        with suppress(OSError):
            file.parent.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            file.parent.mkdir(exist_ok=True, mode=0o700)
            _trim(file.parent)
            descriptor, draft = tempfile.mkstemp(dir=file.parent)
            with open(descriptor, "w", encoding="ascii", newline="") as stream:
                stream.write(f"{digest(file.name, text)}\n{text}")
            os.replace(draft, file)

    def _file(self, question: str) -> Path:
        return Path(state_folder(), FOLDER, digest(self.context, question))


NO_CACHE = AnswerCache()


@cache
def _trim(folder: Path) -> None:
    """Remove the oldest answers beyond the limit, once in a process."""
    with suppress(OSError):  # another process is at it too
        size = 0
        for entry in sorted(entries(folder), key=lambda entry: entry.stat(follow_symlinks=False).st_mtime)[::-1]:
            size += max(entry.stat(follow_symlinks=False).st_size, _BLOCK_BYTES)
            if size > _MOST_BYTES:
                with suppress(OSError):
                    os.unlink(entry)


def stamp_of(binary: Path) -> tuple[str, int, int]:
    """Tell two builds of one version apart, without reading hundreds of megabytes."""
    status = binary.stat()
    return os.path.realpath(binary), status.st_size, status.st_mtime_ns


def folder_key(folder: Path) -> str | None:
    """Return the key of all in a folder but .git, or None if that is too much, unreadable, or holds a link."""
    modes, unread, size = dict[str, int](), [str(folder)], 0
    try:
        while unread:
            with os.scandir(unread.pop()) as listing:
                for entry in listing:
                    status = entry.stat(follow_symlinks=False)
                    modes[entry.path], size = status.st_mode, size + status.st_size
                    if size > _MOST_BYTES_KEYED or len(modes) > _MOST_FILES_KEYED:
                        return None
                    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
                        return None
                    if stat.S_ISDIR(status.st_mode) and entry.name != ".git":
                        unread.append(entry.path)
        found = {
            path.removeprefix(str(folder)): (mode, stat.S_ISREG(mode) and sha256_of(read_bytes(path)))
            for path, mode in modes.items()
        }
    except (OSError, BadInput):
        return None
    return digest(found)
