"""Text that cannot send a terminal an escape sequence, or reorder what it shows."""

import re

# A carriage return is harmless only where it ends a line. One set is searched for far faster than two alternatives.
_STEERS_A_TERMINAL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069](?<!\r(?=\n))"


def escaped(text: str) -> str:
    """Spell out every control character except tabs and line ends."""
    return re.sub(_STEERS_A_TERMINAL, lambda found: found[0].encode("unicode_escape").decode(), text)


def escaped_json(text: str) -> str:
    """Spell out the control characters that JSON allows raw. It then parses to the same value."""
    return re.sub(_STEERS_A_TERMINAL, lambda found: f"\\u{ord(found[0]):04x}", text)
