"""Telling when a skill's text has reached the model. Codex has no skill tool, so its model reads the file."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_OPENING_LINES = 20  # a model often reads only the start of a file, and Codex cuts the middle of a long output
_TELLING_CHARS = 20


class SkillReads:
    """A skill is read once most of its body's opening is seen, with enough that no other skill has.

    So a search that matches a line is no use of the skill, and nor is a look at its frontmatter.
    """

    def __init__(self, texts: Mapping[str, tuple[str, str]]) -> None:
        """`texts` has each skill's frontmatter and body, by its name."""
        self._openings = {name: _lines(body)[:_OPENING_LINES] or _lines(front) for name, (front, body) in texts.items()}
        lines = {name: {*_lines(front), *self._openings[name]} for name, (front, _) in texts.items()}
        owners = Counter(line for own in lines.values() for line in own)
        self._own = {name: [line for line in own if owners[line] == 1] for name, own in lines.items()}
        self._unseen, self._seen = set(owners), set[str]()

    def note(self, text: str) -> list[str]:
        """Return the skills that are read now, and were not before."""
        text = _letters(text)
        found = {line for line in self._unseen if line in text}
        self._unseen -= found
        self._seen |= found
        read = [name for name in self._openings if found and self._is_read(name)]
        for name in read:
            del self._openings[name]
        return read

    def _is_read(self, name: str) -> bool:
        opening, own = self._openings[name], self._own[name]
        is_mostly_seen = 2 * self._seen_chars(opening) > sum(map(len, opening))
        return is_mostly_seen and self._seen_chars(own) >= min(_TELLING_CHARS, sum(map(len, own)))

    def _seen_chars(self, lines: Iterable[str]) -> int:
        return sum(len(line) for line in lines if line in self._seen)


def _lines(text: str) -> list[str]:
    return list(filter(None, map(_letters, text.splitlines())))


def _letters(text: str) -> str:
    """Drop all that line numbers, quoting or JSON's escapes may change."""
    return re.sub(r"[\W_]+", "", text)
