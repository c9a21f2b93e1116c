"""What the model chose in a trigger trial, read from its transcript. Pure."""

from collections.abc import Collection

from skillgauge.records.transcript import ASK, GRANTABLE_TOOLS, READING_TOOLS, Said, ToolCall, Transcript
from skillgauge.records.trigger import Choice, OtherWork
from skillgauge.text.phrases import AGENT, clipped

_MOST_CALLS = 8


def choice_in(transcript: Transcript, agents: Collection[str] = ()) -> Choice:
    """Read which skills a trial chose, and what it did instead.

    What it did instead tells a weak description from a prompt that sent the model looking for a file.

    Of agents, only these count as a choice: to start a built-in one is ordinary work.
    """
    fired = [name for name in transcript.fired if not name.startswith(AGENT) or name in agents]
    if transcript.ending == "decided":
        return {"fired": fired}
    said = (event.text for event in reversed(transcript.events) if isinstance(event, Said))
    calls = _other_work(transcript)[:_MOST_CALLS]
    instead = OtherWork(
        refused=[_brief(call) for call in calls if call["refused"]],
        ending=transcript.ending,
        reply=_one_line(transcript.reply or next(said, ""), 300),
    )
    if read := [_brief(call) for call in calls if call["name"] in READING_TOOLS and not call["refused"]]:
        instead["read"] = read
    return {"fired": fired, "instead": instead}


def is_cut_short(transcript: Transcript) -> bool:
    """Tell whether we kept the model from its work, by the turn limit or by refusing a tool."""
    was_hindered = any(call["refused"] and call["name"] != ASK for call in _other_work(transcript))
    return transcript.ending == "turn-limit" or (transcript.ending == "completed" and was_hindered)


def why_unfinished(follow_up: Transcript, max_turns: int, granted: Collection[str] = ()) -> str | None:
    """Return why even a follow-up trial does not show that the model would do without a skill, if it does not."""
    last = next(reversed(follow_up.calls), None)
    if follow_up.ending == "decided" or not last:
        return None
    if last["refused"] and last["name"] in GRANTABLE_TOOLS:
        advice = " by the sandbox" if last["name"] in granted else f"; pass --allow-tools {last['name']}"
        return f"the model got no further than {_brief(last)}, which was refused{advice}"
    if follow_up.ending == "turn-limit":
        return f"the model was still working after {max_turns} turns, with no skill called; pass a higher --max-turns"
    return None


def _other_work(transcript: Transcript) -> list[ToolCall]:
    """Return the calls that load no skill. One that starts an agent is work too."""
    chosen = zip(transcript.calls, transcript.choices, strict=True)
    return [call for call, name in chosen if not name or name.startswith(AGENT)]


def _brief(call: ToolCall) -> str:
    subject = next((value for value in call["input"].values() if isinstance(value, str)), "")
    return f"{call['name']}({_one_line(subject, 60)})" if subject else call["name"]


def _one_line(text: str, limit: int) -> str:
    return clipped(" ".join(text.split()), limit)
