"""What the model chose in a trigger trial, read from its transcript. Pure."""

from skillgauge.records.transcript import Said, ToolCall, Transcript
from skillgauge.records.trigger import Choice, OtherWork
from skillgauge.settings.phrases import clipped

_MOST_CALLS = 8


def choice_in(transcript: Transcript) -> Choice:
    """What it did instead tells a weak description from a prompt that sent the model looking for a file."""
    if transcript.ending == "decided":
        return {"fired": transcript.fired}
    said = (event.text for event in reversed(transcript.events) if isinstance(event, Said))
    calls = [call for call in transcript.calls if call["name"] != "Skill"][:_MOST_CALLS]
    instead = OtherWork(
        refused=[_brief(call) for call in calls if call["refused"]],
        ending=transcript.ending,
        reply=_one_line(transcript.reply or next(said, ""), 300),
    )
    return {"fired": transcript.fired, "instead": instead}


def _brief(call: ToolCall) -> str:
    subject = next((value for value in call["input"].values() if isinstance(value, str)), "")
    return f"{call['name']}({_one_line(subject, 60)})" if subject else call["name"]


def _one_line(text: str, limit: int) -> str:
    return clipped(" ".join(text.split()), limit)
