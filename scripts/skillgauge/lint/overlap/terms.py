"""A description as terms: its words without grammar, inflection, or the choice among common synonyms."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, pairwise

from skillgauge.lint.overlap import words
from skillgauge.text.patterns import regex

_HAN = "\u3400-\u9fff々"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30faー"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _SOUTHEAST_ASIAN
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # accents and Indic vowel signs, which \w leaves out
_ANY_WORD = regex(
    f"[{_HAN}]+|[{_HIRAGANA}]+|[{_KATAKANA}]+|[{_SOUTHEAST_ASIAN}]+|[가-힣]+|→"
    rf"|(?:[^\W_{_UNSPACED}가-힣]|[{_MARKS}])+[+#]*"
)
_UNSPACED_START = regex(f"[{_HAN}{_SOUTHEAST_ASIAN}]")
_ASCII_WORD = regex(r"[A-Za-z0-9]+[+#]*|->")
_ENDING = regex(r"(?<=...)(?:ing|ed|ion|ung(?:en)?|en)?e?$")
_KOREAN_ENDING = regex("(?<=.)(?:[하합할해했한됩되된].*|이나|에서|으로|[을를은는이가의에와과로도])$")

_STOP_WORDS_UNSPACED = frozenset(words.STOP_WORDS_UNSPACED.split())
_STOP_WORDS = _STOP_WORDS_UNSPACED.union(words.STOP_WORDS.split())
_SYNONYM_LINES = [line.split() for line in words.SYNONYMS.strip().splitlines()]
_CACHE_SIZE = 1 << 16


def words_of(text: str) -> list[str]:
    """Split text at punctuation, at changes of script, and around the Chinese and Japanese words that are listed."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return [part for run in _ANY_WORD.findall(text) for part in _split_run(run)]


@lru_cache(_CACHE_SIZE)
def terms_of(text: str) -> tuple[str, ...]:
    """Return the terms of a text, in order."""
    return tuple(chain.from_iterable(map(terms_of_chunk, text.split())))


@lru_cache(_CACHE_SIZE)
def terms_of_chunk(chunk: str) -> tuple[str, ...]:
    """Return the terms of a piece of text that has no space in it."""
    return tuple(chain.from_iterable(map(terms_of_word, words_of(chunk))))


@lru_cache(_CACHE_SIZE)
def terms_of_word(word: str) -> tuple[str, ...]:
    """Return no term for a stop word, pairs of characters for a run of unspaced script, and otherwise one term."""
    word = unicodedata.normalize("NFKC", word).casefold()
    if "가" <= word[0] <= "힣":
        word = _KOREAN_ENDING.sub("", word)
    if word in _STOP_WORDS or word in ("→", "->") or "\u3041" <= word[0] <= "\u309f":
        return ()
    stem = _stem(word)
    if stem not in _synonyms() and len(word) > 2 and is_unspaced(word):
        return tuple(map("".join, pairwise(word)))
    return (_synonyms().get(stem, stem),)


def is_unspaced(word: str) -> bool:
    """Tell whether a word is in a script where one run of characters can hold several words."""
    return not word.isascii() and _UNSPACED_START.match(word) is not None


def is_generic(term: str) -> bool:
    """Tell whether a term is one of the everyday words that have listed synonyms."""
    return term in _synonyms()


def _stem(word: str) -> str:
    """Remove a word's ending.

    Snowball's English stemmer does no better in benchmarks/overlap.py, and it leaves German endings on.
    """
    if not word.isalpha():
        return word
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    stem = _ENDING.sub("", word, count=1).rstrip("ー") or word
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


@cache
def _synonyms() -> dict[str, str]:
    return {_stem(word): _stem(line[0]) for line in _SYNONYM_LINES for word in line}


@cache
def _listed_han() -> re.Pattern[str]:
    """Return a pattern that finds the listed Chinese and Japanese words in running text, longest first."""
    listed = {*_STOP_WORDS_UNSPACED, *chain.from_iterable(_SYNONYM_LINES), *words.DECIDING.split()}
    longest_first = sorted(filter(is_unspaced, listed | words.ARROWS), key=lambda word: (-len(word), word))
    return re.compile(f"({'|'.join(longest_first)})")


def _split_run(run: str) -> Iterable[str]:
    return filter(None, _listed_han().split(run)) if run[0] >= "\u3400" else (run,)
