"""What the model chose in a trigger trial, read from its transcript. Pure."""

from collections.abc import Collection

from skillgauge.records.transcript import Said, ToolCall, Transcript
from skillgauge.records.trigger import Choice, OtherWork
from skillgauge.runner.policy import READING_TOOLS
from skillgauge.settings.phrases import AGENT, clipped

_MOST_CALLS = 8


def choice_in(transcript: Transcript, agents: Collection[str] = ()) -> Choice:
    """What it did instead tells a weak description from a prompt that sent the model looking for a file.

    Of agents, only these count as a choice: to start a built-in one is ordinary work.
    """
    fired = [name for name in transcript.fired if not name.startswith(AGENT) or name in agents]
    if transcript.ending == "decided":
        return {"fired": fired}
    said = (event.text for event in reversed(transcript.events) if isinstance(event, Said))
    calls = [call for call in transcript.calls if call["name"] != "Skill"][:_MOST_CALLS]
    instead = OtherWork(
        refused=[_brief(call) for call in calls if call["refused"]],
        ending=transcript.ending,
        reply=_one_line(transcript.reply or next(said, ""), 300),
    )
    if read := [_brief(call) for call in calls if call["name"] in READING_TOOLS and not call["refused"]]:
        instead["read"] = read
    return {"fired": fired, "instead": instead}


def _brief(call: ToolCall) -> str:
    subject = next((value for value in call["input"].values() if isinstance(value, str)), "")
    return f"{call['name']}({_one_line(subject, 60)})" if subject else call["name"]


def _one_line(text: str, limit: int) -> str:
    return clipped(" ".join(text.split()), limit)
