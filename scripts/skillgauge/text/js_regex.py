"""JavaScript regular expressions, made ready for the `regress` engine."""

import re

_FLAGS = frozenset("dgimsuv")  # regress silently ignores any other, y among them
_MAX_ALTERNATIVES = 10_000  # regress recurses once for each, and a few times as many overflow the stack
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ESCAPE = re.compile(
    r"\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})"  # a pair of surrogates, which is one character
    r"|\\u(?P<lone>(?i:d[89a-f][0-9a-f]{2}|\{d[89a-f][0-9a-f]{2}\}))"
    r"|(?P<property>\\[pP]\{[^}\\]*\})"
    r"|\\.",
    re.DOTALL,
)
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?", re.DOTALL)
# \W without the four letters outside ASCII that have i, k or s as another case. \s keeps a - beside it literal.
_NOT_WORD = r"\s\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\u012f\u0132-\u017e\u0180-\u2129\u212b-" + "\U0010ffff\\s"


class BadPattern(ValueError):
    """The message says what is wrong with the pattern."""


def for_regress(pattern: str, flags: str = "") -> tuple[str, str]:
    """Return the pattern and the flags to give to regress, or raise `BadPattern`."""
    import regress

    pattern, flags = without_leading_flags(pattern, flags)
    if unknown := set(flags) - _FLAGS:
        raise BadPattern(f"the flag {min(unknown)} is not supported")
    if "u" in flags and "v" in flags:
        raise BadPattern("the flags u and v do not go together")
    if pattern.count("|") >= _MAX_ALTERNATIVES:
        raise BadPattern(f"it has over {_MAX_ALTERNATIVES:,} alternatives")
    if "v" in flags:
        flags += "u"  # v implies u in JavaScript, but not in regress
    pattern = _ESCAPE.sub(lambda escape: _checked_escape(escape, flags), without_surrogates(pattern))
    if "i" in flags:
        pattern = _with_non_word_spelled_out(pattern, flags)
    try:
        regress.Regex(pattern, flags)
    except regress.RegressError as error:
        raise BadPattern(str(error)[:1].lower() + str(error)[1:]) from error
    return pattern, flags


def without_leading_flags(pattern: str, flags: str) -> tuple[str, str]:
    """Move a leading `(?i)`, which JavaScript lacks and many authors write, to the flags."""
    leading = _LEADING_FLAGS.match(pattern)
    return (pattern[leading.end() :], "".join(sorted({*flags, *leading[1]}))) if leading else (pattern, flags)


def escaped(text: str) -> str:
    """Return the JavaScript pattern that matches a text literally."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def without_surrogates(text: str) -> str:
    """Return a text that regress, which reads UTF-8, can take. Each lone surrogate stays one character."""
    return _SURROGATE.sub(lambda lone: _substitute(ord(lone[0])), with_pairs_joined(text))


def with_pairs_joined(text: str) -> str:
    """Make one character of each pair of surrogates, which is how PyYAML reads an escaped emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _substitute(surrogate: int) -> str:
    """Return an unassigned character for a surrogate. It lies next to them, so ranges keep their meaning."""
    return "\ud7fe" if surrogate < 0xDC00 else "\ud7ff"


def _with_non_word_spelled_out(pattern: str, flags: str) -> str:
    r"""Spell out each \W inside brackets. When case is ignored, regress lets [\W_] match k and s."""

    def spelled(text: str, members: str) -> str:
        return _ESCAPE.sub(lambda escape: members if escape[0] == r"\W" else escape[0], text)

    if "v" in flags:  # here brackets nest
        return spelled(pattern, f"[{_NOT_WORD}]")
    return _ESCAPE_OR_CLASS.sub(lambda part: spelled(part[0], _NOT_WORD) if part[0][0] == "[" else part[0], pattern)


def _checked_escape(escape: re.Match[str], flags: str) -> str:
    """Refuse the escapes that JavaScript would take for plain letters, which no author means."""
    if escape[0] in (r"\A", r"\Z", r"\z"):
        raise BadPattern(f"{escape[0]} is no anchor in JavaScript; write ^ or $")
    if escape["property"] and "u" not in flags:
        raise BadPattern(f"the Unicode property {escape[0]} needs the flag u")
    return _substitute(int(escape["lone"].strip("{}"), 16)) if escape["lone"] else escape[0]
