"""An alarm's details in words, for Slack and the terminal alike."""

from skillgauge.settings.phrases import clipped
from skillgauge.settings.schemas import Json


def alarm_details(alarm: Json, most_prompts: int = 20) -> list[str]:
    """Return what changed, then the prompts that flipped."""
    more = len(alarm["flipped"]) - most_prompts
    return [
        *alarm["changes"],
        *map(_flip, alarm["flipped"][:most_prompts]),
        *[f"{more} more prompts flipped"] * (more > 0),
    ]


def _flip(case: Json) -> str:
    fired = " then ".join(case["fired"]) or "nothing"
    how = f"{fired} fired instead" if case["positive"] else "it fired, and should not"
    return f'"{clipped(case["prompt"], 200)}": {how}{", in some trials" if case["passed"] else ""}'
