"""What does not fit in a host's list of skills, if the user has no others. Gemini and OpenCode have no budget."""

from collections.abc import Sequence
from html import escape
from itertools import accumulate

from skillgauge.catalog.other_hosts import CODEX, COPILOT, OtherHost
from skillgauge.lint.elsewhere.fields import Reading, length_in_javascript

COPILOT_BUDGET_CHARS = 15_000
# On its default model. Codex counts a token for each four bytes of a line.
CODEX_BUDGET_TOKENS = 5_440
_CODEX_OWN_TOKENS = 100  # the names of its four built-in skills, and its table of folders
_CODEX_OWN_DESCRIPTION_CHARS = (570, 622, 106, 225)
_CODEX_LONGEST_CHARS = 1024
_COPILOT_ENTRY = (
    "<skill>\n  <name>{}</name>\n  <description>{}</description>\n  <location>project</location>\n</skill>\n"
)


def left_out(host: OtherHost, readings: Sequence[Reading]) -> list[str]:
    """Return the names that are beyond the budget. Copilot lists those without a description, and Codex not at all."""
    ordered = sorted(readings, key=lambda reading: reading.name)
    if host is COPILOT:
        room, costs = COPILOT_BUDGET_CHARS, map(_copilot_chars, ordered)
    elif host is CODEX:
        room, costs = CODEX_BUDGET_TOKENS - _CODEX_OWN_TOKENS, map(_codex_tokens, ordered)
    else:
        return []
    return [reading.name for reading, total in zip(ordered, accumulate(costs), strict=True) if total > room]


def codex_cut(readings: Sequence[Reading]) -> int | None:
    """Return about how many characters Codex keeps of each description when it shows them, if its budget cuts any."""
    room = 4 * (CODEX_BUDGET_TOKENS - _CODEX_OWN_TOKENS - sum(map(_codex_tokens, readings)))
    texts = [*(reading.description for reading in readings), *("x" * chars for chars in _CODEX_OWN_DESCRIPTION_CHARS)]
    for chars in range(_CODEX_LONGEST_CHARS, 0, -8):
        if sum(len(text[:chars].encode(errors="replace")) + 1 for text in texts) <= room:
            return None if chars == _CODEX_LONGEST_CHARS else chars
    return 0


def _copilot_chars(reading: Reading) -> int:
    # An apostrophe takes six characters either way: html has &#x27; where Copilot has &apos;.
    return length_in_javascript(_COPILOT_ENTRY.format(reading.name, escape(reading.description)))


def _codex_tokens(reading: Reading) -> int:
    return -(-len(f"- {reading.name}: (file: r1/{reading.name}/SKILL.md)\n".encode(errors="replace")) // 4)
