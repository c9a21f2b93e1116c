"""Telling when a proposal has copied the wording of a case. Pure."""

import re
from collections.abc import Iterable

# A character of Chinese or Japanese counts as half a word.
_UNIT = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_COPIED_WORDS = 6
_SHORTEST_WHOLE_WORDS = 4


def units_of(text: str) -> list[str]:
    """Return a text's words, or its characters where a script has no spaces."""
    return _UNIT.findall(text.casefold())


def copies_wording(candidate: str, original: str, prompts: Iterable[str]) -> bool:
    """Tell whether a candidate has six words in a row from a prompt, or a whole prompt, that the original lacks."""
    new, old = (f" {' '.join(units_of(text))} " for text in (candidate, original))
    for prompt in prompts:
        units = units_of(prompt)
        per_word = 2 if 2 * sum(len(unit) == 1 and not unit.isascii() for unit in units) > len(units) else 1
        size = min(len(units), _COPIED_WORDS * per_word)
        runs = (f" {' '.join(units[start : start + size])} " for start in range(len(units) - size + 1))
        if size >= _SHORTEST_WHOLE_WORDS * per_word and any(run in new and run not in old for run in runs):
            return True
    return False
