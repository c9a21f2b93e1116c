"""JavaScript regular expressions as Python ones that match the same text."""

import re
import warnings

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_NOT_SPACE = (
    r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff"
)
# JavaScript keeps these to ASCII while it ignores case in every script, which no one flag of Python's does.
_SETS = {
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    "w": "0-9A-Z_a-z",
    "W": r"\x00-/:-@\[-\^`{-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff",
    "s": _SPACE,
    "S": _NOT_SPACE,
}
_IN_A_LINE = r"[^\n\r\u2028\u2029]"
_ESCAPE = (
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]+\}|x[0-9a-fA-F]{2}|c[A-Za-z]"
    r"|k<\w+>|[pP]\{[^}]*\}|[0-9]+|.)"
)
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|\{{,\d*\}}|.", re.DOTALL)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")


class Untranslatable(ValueError):
    """The message names the part of the pattern that is at fault."""


def to_python(pattern: str, flags: str = "") -> str:
    """Return a pattern that `re` compiles, with its flags inside."""
    pattern, flags = without_leading_flags(pattern, flags)
    if unknown := set(flags) - set("dgimsu"):
        raise Untranslatable(f"the flag {min(unknown)} is not supported")
    outside = {
        ".": "(?s:.)" if "s" in flags else _IN_A_LINE,
        "^": f"(?<!{_IN_A_LINE})" if "m" in flags else r"\A",
        "$": f"(?!{_IN_A_LINE})" if "m" in flags else r"\Z",
        "(?<": "(?P<",
        r"\b": r"(?a:\b)",
        r"\B": r"(?!(?a:\b))",
    }
    try:
        python = "(?i)" * ("i" in flags) + "".join(outside.get(one) or _token(one) for one in _TOKEN.findall(pattern))
        with warnings.catch_warnings(action="ignore"):
            re.compile(python)
    except re.error as error:
        raise Untranslatable(error.msg) from error
    except (OverflowError, RecursionError, UnicodeError) as error:
        raise Untranslatable("it is too large or too deeply nested") from error
    return python


def without_leading_flags(pattern: str, flags: str) -> tuple[str, str]:
    """Move a leading `(?i)`, which JavaScript lacks and many authors write, to the flags."""
    leading = _LEADING_FLAGS.match(pattern)
    return (pattern[leading.end() :], "".join(sorted({*flags, *leading[1]}))) if leading else (pattern, flags)


def escaped(text: str) -> str:
    """Return the JavaScript pattern that matches a text literally."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def _token(token: str) -> str:
    if token.startswith("[") and len(token) > 1:
        return _class(token[1:-1])
    if token.startswith("{,"):
        return re.escape(token)
    if not token.startswith("\\") or len(token) == 1:
        return token
    if token[1] in _SETS:
        return f"[{_SETS[token[1]]}]"
    if token[1] in "123456789" or token.startswith(r"\k<"):
        group = token[3:-1] if token[1] == "k" else token[1:]
        # A group that took no part matches the empty text in JavaScript, and nothing in Python.
        return f"(?({group})(?P={group}))" if token[1] == "k" else f"(?({group}){token})"
    return _character(token)


def _class(inside: str) -> str:
    negated = inside.startswith("^")
    members = ""
    for first, last in _MEMBER.findall(inside[negated:]):
        ends = [one for one in (first, last) if one]
        sets = [_SETS.get(one[1:]) for one in ends]
        members += (r"\-" if any(sets) else "-").join(s or _character(one) for s, one in zip(sets, ends, strict=True))
    if not members:
        return "(?s:.)" if negated else r"[^\s\S]"
    return f"[{'^' * negated}{members}]"


def _character(token: str) -> str:
    """Translate a token that stands for one character."""
    if len(token) == 1:
        return re.escape(token)
    letter, rest = token[1], token[2:]
    if letter in "pP":
        raise Untranslatable(f"the Unicode property {token} is not supported")
    if letter in "AZz":
        raise Untranslatable(f"{token} is no anchor in JavaScript; write ^ or $")
    if letter == "c" and rest:
        return f"\\x{ord(rest) % 32:02x}"
    if letter == "u" and rest.startswith("{"):
        return f"\\U{int(rest[1:-1], 16):08x}"
    if letter == "u" and "\\" in rest:
        return token.encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16")
    return token if rest or letter in "0bfnrtv" else re.escape(letter)
