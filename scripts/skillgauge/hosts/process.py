"""A host's process, which takes JSON messages on its standard input and gives them on its standard output."""

import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from skillgauge.records.outcome import CallFailed
from skillgauge.scene.reaper import guarded
from skillgauge.settings.schemas import Json

_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class JsonProcess:
    """Each message is a line or, `with_lengths`, follows a Content-Length header.

    One thread uses it, and any may close it. `title` names the host in errors.
    """

    def __init__(
        self,
        title: str,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        *,
        with_lengths: bool = False,
    ) -> None:
        self.title, self._with_lengths = title, with_lengths
        self._messages: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._closing = threading.Lock()
        with ExitStack() as stack:
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            try:
                self._process = subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**environment, "PWD": str(folder)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    start_new_session=True,
                )
            except OSError as error:
                raise CallFailed("setup", f"{command[0]} did not start: {error.strerror}", 0.0) from error
            stack.enter_context(guarded(self._process.pid))
            self._resources = stack.pop_all()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    @property
    def has_unread(self) -> bool:
        return not self._messages.empty()

    def send(self, message: Json) -> None:
        data = json.dumps(message).encode()
        framed = b"Content-Length: %d\r\n\r\n%s" % (len(data), data) if self._with_lengths else data + b"\n"
        with suppress(OSError, ValueError):  # a dead process shows as the end of its output
            self._stdin.write(framed)
            self._stdin.flush()

    def receive(self, deadline: float, timeout_s: float) -> Json:
        """Return the next message, or raise `CallFailed`. `timeout_s` is the limit that the deadline stands for."""
        try:
            message = self._messages.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise self.timed_out(timeout_s) from None
        if message is None:
            self._messages.put(None)
            raise CallFailed("crash", f"{self.title} ended without an answer{self._last_words()}")
        return message

    def timed_out(self, timeout_s: float) -> CallFailed:
        return CallFailed("timeout", f"{self.title} gave no answer within {timeout_s:g} s")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold back a host that does not ask before its next request."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def terminate(self) -> None:
        """Ask the process to end, without waiting."""
        self._signal(signal.SIGTERM)

    def close(self, grace_s: float = 0) -> None:
        """End the process. With `grace_s`, it gets so long to end by itself."""
        with self._closing:
            if grace_s:
                self.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(grace_s)
            self._signal(_KILL)
            self._process.wait()
            with suppress(OSError):
                self._stdin.close()
            self._resources.close()
            self._messages.put(None)

    @property
    def _stdin(self) -> IO[bytes]:
        assert self._process.stdin is not None
        return self._process.stdin

    def _signal(self, number: int) -> None:
        """Signal the whole process group where there is one, since the binary may be a wrapper script."""
        if self._process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                getattr(os, "killpg", os.kill)(self._process.pid, number)

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout:
            for line in stdout:
                with suppress(ValueError):
                    is_header = self._with_lengths and line.startswith(b"Content-Length:") and stdout.readline()
                    data = stdout.read(int(line.partition(b":")[2])) if is_header else line
                    if isinstance(message := json.loads(data), dict):
                        self._messages.put(message)
        self._messages.put(None)

    def _last_words(self) -> str:
        with self._closing:
            if self._stderr.closed:
                return ""
            self._stderr.seek(0)
            words = self._stderr.read()[-300:].decode(errors="replace").strip()
        return f": {words}" if words else ""
