"""Counting each call, prompt and conversation once, however many files hold a copy of it. Pure."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from skillgauge.hosts.sessions import FileCall, RealTurn, SkillUse
from skillgauge.records.grouping import grouped
from skillgauge.usage.files import TranscriptSource

# A use, and the working folder of its conversation.
PlacedUse = tuple[SkillUse, str]


@dataclass(kw_only=True, slots=True)
class FileCounts:
    """What one file adds. `prompts` are ids, and `listings` the skill lists that it had, in order.

    `file_calls` come with their session.
    """

    prompts: list[str] = field(default_factory=list)
    uses: list[PlacedUse] = field(default_factory=list)
    listings: list[Mapping[str, int]] = field(default_factory=list)
    file_calls: list[tuple[str, FileCall]] = field(default_factory=list)
    working_folders: tuple[str, ...] = ()
    first: datetime | None = None
    last: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class UseTotals:
    """`offered` counts conversations by listed name, and is None if no file has a list. `tokens` are the latest.

    `file_calls` are by session.
    """

    uses: list[PlacedUse]
    prompts: int
    conversations: int
    offered: Counter[str] | None
    tokens: dict[str, int]
    file_calls: dict[str, list[FileCall]]
    working_folders: set[str]
    first: datetime | None
    last: datetime | None


def count_file(source: TranscriptSource, turns: Iterable[RealTurn]) -> FileCounts:
    counts, times, folders = FileCounts(), list[datetime | None](), set[str]()
    for turn in turns:
        uses = [use for use in (*turn.uses, *turn.loads) if source.covers(use.at)]
        folder = sys.intern(turn.working_folder)
        counts.file_calls += ((turn.session, call) for call in turn.file_calls)
        for use in uses:
            use.session = turn.session
        if uses or source.covers(turn.at):
            counts.uses += ((use, folder) for use in uses)
            counts.prompts += [turn.id] if turn.is_prompt else []
            times += (turn.at, *(use.at for use in uses))
            folders.add(folder)
            if turn.listed is not None and turn.listed not in counts.listings:
                counts.listings.append(turn.listed)
    known = [time for time in times if time and source.covers(time)]
    counts.first, counts.last = min(known, default=None), max(known, default=None)
    counts.working_folders = tuple(folders)
    return counts


def totals_of(files: list[FileCounts]) -> UseTotals:
    """Add up the files. Those that share a prompt are one conversation.

    Where a call is in several files, the copy with the most detail counts.
    """
    uses: dict[str, PlacedUse] = {}
    conversation_of: dict[str, int] = {}
    listings: dict[int, list[Mapping[str, int]]] = {}
    tokens: dict[str, int] = {}
    for number, file in enumerate(sorted(files, key=lambda file: file.last.timestamp() if file.last else 0)):
        for placed in file.uses:
            uses[placed[0].id] = max(uses.get(placed[0].id, placed), placed, key=_detail)
        if file.prompts:
            conversation = next(
                (conversation_of[prompt] for prompt in file.prompts if prompt in conversation_of), number
            )
            conversation_of |= dict.fromkeys(file.prompts, conversation)
            listings.setdefault(conversation, []).extend(file.listings)
        for listing in file.listings:
            tokens.update(listing)
    by_session = grouped((placed for file in files for placed in file.file_calls), lambda placed: placed[0])
    offered = Counter[str]()
    for lists in listings.values():
        offered.update(set[str]().union(*lists))
    return UseTotals(
        uses=list(uses.values()),
        prompts=len(conversation_of),
        conversations=len(listings),
        offered=offered if any(listings.values()) else None,
        tokens=tokens,
        file_calls={session: [call for _, call in calls] for session, calls in by_session.items()},
        working_folders={folder for file in files for folder in file.working_folders if folder},
        first=min((file.first for file in files if file.first), default=None),
        last=max((file.last for file in files if file.last), default=None),
    )


def _detail(placed: PlacedUse) -> tuple[bool, bool]:
    return placed[0].is_answered, bool(placed[0].folder)
