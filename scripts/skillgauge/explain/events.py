"""A run as numbered events for the judge, with nothing that shows which arm it is from, and short enough to send."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import indent
from typing import Literal

from skillgauge.catalog.file_use import FileUse
from skillgauge.hosts.sessions import Aside
from skillgauge.records.transcript import Answered, AnyEvent, Called, Refused, Replied, Said, ToolCall

# Results are cut first and furthest, since the proof mostly lies in commands. Each row has the most bytes that the
# transcript should then have, and the characters that are kept of a result and of any other text.
_CUTS = (
    (60_000, 4000, None),
    (60_000, 1500, None),
    (180_000, 600, None),
    (180_000, 300, 6000),
    (180_000, 200, 1500),
)


@dataclass(frozen=True, kw_only=True)
class Event:
    """One step of a run. `result` is None for a call that got none, and calls with one `message` were sent at once.

    `is_early` marks what came before the skill was loaded. `is_gap` marks where steps are missing or a command or
    message was cut. A cut result is no gap.
    """

    kind: Literal["user", "assistant", "call", "file", "note"]
    text: str
    title: str = ""
    result: str | None = None
    message: str = ""
    remark: str = ""
    is_early: bool = False
    is_gap: bool = False


@dataclass(frozen=True, eq=False)
class Timeline:
    events: Sequence[Event]

    def task_end(self, last_event: int) -> int:
        """Return the number of a task's last event, given the judge's. Only a user's message can start other work."""
        prompts = (place for place, event in enumerate(self.events) if event.kind == "user")
        return next((place for place in prompts if 0 < last_event <= place), len(self.events))

    @cached_property
    def text(self) -> str:
        """Content is indented, so that none of it can pass for the head of an event."""
        blocks, first_of = [], dict[str, int]()
        for number, event in enumerate(self.events, start=1):
            first = first_of.setdefault(event.message, number) if event.message else number
            together = f"sent together with [{first}]" if first != number else ""
            remarks = ", ".join(filter(None, (event.remark, together)))
            head = " ".join(f"[{number}] {event.kind} {event.title} {remarks and f'({remarks})'}".split())
            result = [] if event.result is None else [f"[{number}] result", indent(event.result, "  ")]
            blocks += [head, indent(event.text, "  "), *result]
        return "\n".join(blocks)


def visible_events(
    events: Sequence[AnyEvent | Aside], loads: Collection[str], files: FileUse, *, is_loaded: bool = False
) -> Iterator[Event]:
    """Yield the events that the judge may see. Hide the calls whose ids are in `loads`, and reads of the skill."""
    answers = {event.id: event for event in events if isinstance(event, Answered)}
    refused = {event.id for event in events if isinstance(event, Refused)}
    acts = [event for event in events if isinstance(event, Said | Called | Replied | Aside)]
    for event, following in zip(acts, [*acts[1:], None], strict=False):
        # A forked skill runs as a subagent of its load, and the judge must not see that either.
        remark = "by a subagent" if event.subagent and event.subagent not in loads else ""
        match event:
            case Aside():
                yield Event(kind="note", text=event.text, is_gap=event.is_gap, is_early=not is_loaded)
            case Replied():
                yield Event(kind="user", text=event.text)
            case Said() if event.text.strip() and not _announces(event, following, loads):
                yield Event(kind="assistant", text=event.text, remark=remark, is_early=not is_loaded)
            case Called() if event.id in loads:
                is_loaded = is_loaded or not (event.id in answers and answers[event.id].failed)
            case Called():
                call = _as_call(event, answers.get(event.id), event.id in refused)
                ending = "refused" if call["refused"] else "failed" if call["failed"] else ""
                if not files.touch(call).only_looks:
                    yield Event(
                        kind="call",
                        title=event.tool,
                        text="\n".join(f"{name}: {_as_text(value)}" for name, value in event.input.items()),
                        result=call["result"] if event.id in answers else None,
                        message=event.message,
                        remark=", ".join(filter(None, (remark, ending))),
                        is_early=not is_loaded,
                    )


def _announces(said: Said, following: object, loads: Collection[str]) -> bool:
    """Tell whether some words only lead up to the load, as "I will use the pdf skill" does."""
    return isinstance(following, Called) and following.id in loads and len(said.text) < 300


def _as_call(called: Called, answer: Answered | None, is_refused: bool) -> ToolCall:
    result, failed = (answer.text, answer.failed) if answer else ("", False)
    return ToolCall(
        name=called.tool, input=called.input, result=result, refused=is_refused, failed=failed, said_before=""
    )


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shortened(events: Sequence[Event], clean: Callable[[str], str]) -> Timeline:
    """Return a timeline that the judge can take. `clean` is applied to each text before anything is cut."""
    whole = [replace(event, text=clean(event.text), result=event.result and clean(event.result)) for event in events]
    for most_bytes, result_chars, other_chars in _CUTS:
        timeline = Timeline([_cut_event(event, result_chars, other_chars) for event in whole])
        if _size(timeline) <= most_bytes:
            return timeline
    kept = len(timeline.events) // 2
    while True:
        kept = kept * 3 // 4
        gap = Event(kind="note", text=f"[cut: {len(whole) - 2 * kept:,} events]", is_gap=True)
        ends = Timeline([*timeline.events[:kept], gap, *timeline.events[len(whole) - kept :]])
        if _size(ends) <= most_bytes:
            return ends


def _size(timeline: Timeline) -> int:
    return len(timeline.text.encode(errors="replace"))


def _cut_event(event: Event, result_chars: int, other_chars: int | None) -> Event:
    text = cut(event.text, other_chars) if other_chars else event.text
    result = event.result and cut(event.result, result_chars)
    return replace(event, text=text, result=result, is_gap=event.is_gap or text != event.text)


def cut(text: str, most: int) -> str:
    """Keep both ends of a long text, since an error or a summary mostly stands last."""
    half = most // 2
    return text if len(text) <= most + 40 else f"{text[:half]}\n[cut: {len(text) - most:,} characters]\n{text[-half:]}"
