"""What a model's name tells: which Claude model it is, if any, and how it counts tokens."""

import math
import re

_FAMILY = "(?:opus|sonnet|haiku|fable|mythos)"
_CLAUDE_ID = re.compile(rf"claude-(?:{_FAMILY}-\d\d?(?:-[1-9]\d?)?(?!\d)|\d(?:-\d)?-{_FAMILY})")
# From Anthropic's overview of its models: a million tokens hold 2.5 million characters since Opus 4.7, and 3.4 before.
_BYTES_PER_TOKEN, _EARLIER_BYTES_PER_TOKEN = 2.5, 3.4
_FIRST_WITH_NEW_TOKENIZER = (4, 7)


def claude_id(model: str) -> str:
    """Return a Claude id without its provider, date or context size, or "" for any other name.

    A gateway's alias or a cloud deployment may be called anything, such as "team-claude-large", and is no id.
    """
    found = _CLAUDE_ID.search(model.lower().replace(".", "-"))
    return found[0] if found else ""


def are_different_models(first: str, second: str) -> bool:
    """Tell whether two names are known to mean different models. An alias may stand for any model."""
    return bool(claude_id(first) and claude_id(second)) and claude_id(first) != claude_id(second)


def bytes_per_token(model: str | None) -> float:
    """A model that is not known is taken for a current one."""
    version = tuple(map(int, re.findall(r"\d+", claude_id(model or ""))))
    return _EARLIER_BYTES_PER_TOKEN if version and version < _FIRST_WITH_NEW_TOKENIZER else _BYTES_PER_TOKEN


def tokens_in(text: str, model: str | None) -> int:
    return math.ceil(len(text.encode(errors="replace")) / bytes_per_token(model))
