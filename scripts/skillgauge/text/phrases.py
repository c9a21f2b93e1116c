"""Counts, lists, long texts and commands, as messages give them."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from skillgauge.text.masking import masked

SLASH_COMMAND = re.compile(r"\s*/([\w:.-]+)(?:\s|$)")
AGENT = "agent:"  # before a name, in cases and results
UNCONFINED = "Neither bubblewrap nor sandbox-exec works here, so commands ran with no sandbox"
NOT_TRIED_ON_SIBLINGS = "not tried on siblings' prompts"
HOW_TO_ADD_CASES = "Run `skillgauge cases draft`, or put lines of `prompt<TAB>skill` in evals/cases.tsv"
NO_POSITIVE_CASE = f"a trigger score needs a case that should fire the skill. {HOW_TO_ADD_CASES}"
HOW_TO_ADD_TASKS = "Run `skillgauge cases draft`, or put prompts and assertions in the skill's evals/evals.json"


def clipped(text: str, most: int = 160) -> str:
    """Cut a long text. It is masked first, since half a secret would no longer be recognised."""
    text = text if len(text) <= most else masked(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    """End a text with a full stop, unless it has an ending of its own."""
    return text if text.endswith((*".?!…。？！",)) else f"{text}."


def dollars(amount: float) -> str:
    return f"${amount:.2f}" if amount == 0 or amount >= 0.01 else f"${amount:.4f}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Join names, so that many make one short phrase: "a, b, c and 4 more"."""
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def quoted(names: Sequence[str]) -> str:
    return listed([f'"{name}"' for name in names])


def fired_in_turn(names: Sequence[str]) -> str:
    """Return the skills that a prompt called, in order: "a then b", or "nothing"."""
    return " then ".join(names) or "nothing"


def shown(path: Path | str) -> str:
    """Return a path as a message prints it: relative when it lies in the current folder."""
    text, here = os.fspath(path), os.getcwd()
    return "." if text == here else text.removeprefix(here + os.sep)


def command(words: str, path: Path | str) -> str:
    """Return a command on a path, ready to be pasted in the current folder."""
    return f"`skillgauge {words} {shlex.quote(shown(path))}`"
