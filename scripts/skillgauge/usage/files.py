"""Finding the transcripts, and reading each one on its own so that a damaged one costs only itself."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Generic, TypeVar

from skillgauge.hosts.claude.transcripts import TranscriptReader
from skillgauge.hosts.sessions import RealTurn
from skillgauge.lint.parallel import map_on_cores
from skillgauge.records.usage import RETENTION, TranscriptsRead
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.paths import claude_config_folder
from skillgauge.text.phrases import counted, shown

Found = TypeVar("Found")
_BUFFER_BYTES = 256 * 1024


@dataclass(frozen=True, kw_only=True)
class TranscriptSource:
    """The transcripts under a folder, or the user's own, from the last so many days."""

    given: Path | None = None
    days: int | None = None

    @cached_property
    def folder(self) -> str:
        return os.path.abspath(self.given) if self.given else os.path.join(claude_config_folder(), "projects")

    @cached_property
    def _since(self) -> datetime | None:
        return datetime.now(UTC) - timedelta(days=self.days) if self.days else None

    def covers(self, time: datetime | None) -> bool:
        return self._since is None or (time is not None and time >= self._since)

    def covers_turn(self, turn: RealTurn) -> bool:
        """Tell whether a turn has a prompt or a use of a skill in the span."""
        return (turn.is_prompt and self.covers(turn.at)) or any(self.covers(use.at) for use in turn.uses + turn.loads)


@dataclass(frozen=True, kw_only=True, slots=True)
class _FileResult(Generic[Found]):
    found: Found
    has_turns: bool
    is_in_span: bool
    is_damaged: bool
    damaged_lines: int
    unknown_events: int


def read_transcripts(
    source: TranscriptSource, summarise: Callable[[Iterator[RealTurn]], Found], *, with_words: bool = False
) -> tuple[list[Found], TranscriptsRead]:
    """Return what `summarise` makes of each file's turns, less our own trials. Raise if none is in the span."""
    locked: list[str] = []
    files = conversation_files(source, locked)
    with map_on_cores(partial(_read, source, summarise, with_words), files) as finish:
        results = finish()
    if not any(result.has_turns for result in results):
        held = f"; its {counted(len(files), '.jsonl file')} held no conversation" if files else ""
        raise CannotMeasure(
            f"no transcripts of Claude Code were found in {shown(source.folder)}{held}"
            f"{f'; {shown(locked[0])} cannot be read' if locked else ''}. So nothing is known about the use of skills. "
            f"{RETENTION}. If they are kept elsewhere, name that folder with --transcripts"
        )
    if not any(result.is_in_span for result in results):
        span = f" in the last {counted(source.days, 'day')}" if source.days else ""
        advice = "Raise --days, or leave it out. " if source.days else ""
        raise CannotMeasure(
            f"no data: {shown(source.folder)} has no conversation{span}, so nothing is known about the use of skills. "
            f"{advice}{RETENTION}"
        )
    return [result.found for result in results], {
        "folder": source.folder,
        "days": source.days,
        "files": len(files),
        "damaged_files": locked + [file for file, result in zip(files, results, strict=True) if result.is_damaged],
        "damaged_lines": sum(result.damaged_lines for result in results),
        "unknown_events": sum(result.unknown_events for result in results),
    }


def conversation_files(source: TranscriptSource, locked: list[str]) -> list[str]:
    """Return the .jsonl files. `locked` gets the folders that cannot be listed."""
    if source.given and not os.path.exists(source.folder):
        raise BadInput(f"{source.given}: no such folder")
    return sorted(_files(source.folder, locked))


def _files(top: str, locked: list[str]) -> Iterator[str]:
    if not os.path.isdir(top):
        yield from filter(os.path.isfile, [top])
        return
    seen = set[str]()
    walk = os.walk(top, onerror=lambda error: locked.append(error.filename), followlinks=True)
    for folder, subfolders, names in walk:
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        yield from filter(os.path.isfile, (f"{folder}/{name}" for name in names if name.lower().endswith(".jsonl")))


def _read(
    source: TranscriptSource, summarise: Callable[[Iterator[RealTurn]], Found], with_words: bool, file: str
) -> _FileResult[Found]:
    reader = TranscriptReader(file, with_words=with_words)
    has_turns = is_in_span = is_unreadable = False

    def turns() -> Iterator[RealTurn]:
        nonlocal has_turns, is_in_span, is_unreadable
        try:
            with open(file, "rb", buffering=_BUFFER_BYTES) as stream:
                for turn in reader.turns(stream):
                    if not _is_our_trial(turn.working_folder):
                        has_turns, is_in_span = True, is_in_span or source.covers_turn(turn)
                        yield turn
        except OSError:
            is_unreadable = True

    found = summarise(turns())
    return _FileResult(
        found=found,
        has_turns=has_turns,
        is_in_span=is_in_span,
        is_damaged=is_unreadable or (reader.damaged_lines > 0 and not reader.sound_lines),
        damaged_lines=reader.damaged_lines,
        unknown_events=reader.unknown_events,
    )


@lru_cache(1024)
def _is_our_trial(working_folder: str) -> bool:
    """Tell whether a conversation ran in a trial's scratch folder. Trials ask for no transcript, but may leave one."""
    temporary = re.escape(os.path.basename(os.path.realpath(tempfile.gettempdir())))
    return bool(re.search(rf"[/\\](?:tmp|T|Temp|{temporary})[/\\]sg-[a-z0-9_]+(?:[/\\]|$)", working_folder))
