"""Whether anything tells two similar descriptions apart.

A copy with a synonym swapped and a template with its subject swapped are equally similar, so the question is which
words differ. Where that stays open the pair counts as told apart, and loses no points.
"""

from collections.abc import Set
from functools import cache
from itertools import chain, filterfalse, islice

from skillgauge.lint.overlap.claims import Description, own_boundaries, refers_to
from skillgauge.lint.overlap.terms import is_generic, is_unspaced, terms_of, terms_of_word, words_of
from skillgauge.lint.overlap.words import ARROWS, DECIDING

# How many shared terms it takes to outweigh one word that is new and not known to be a synonym.
SHARED_PER_NEW_WORD = 3
# One changed ending can be a slip in filling a template in; two changes are a rewording.
LEAST_REWORDING = 2
# How many words before "to" can be the source, as in "English legal documents into German".
SOURCE_REACH = 3
# Enough to reach past a verb such as "backs up" to its object.
OPENING_TERMS = 3


class _Difference:
    """One description as it differs from another: the clauses and the terms that only it has."""

    def __init__(self, description: Description, other: Description) -> None:
        self.description = description
        self.clauses = list(filterfalse(other.clauses.__contains__, description.clauses))
        self.terms = description.all_terms - other.all_terms
        if self.terms:
            name, text = other.skill.name, other.skill.listing_text
            if name in text and name in description.skill.listing_text:  # a copy that kept the original's name
                self.terms -= set(terms_of(name))
            if not text.isascii():  # two characters that merely became neighbours are no new word
                self.terms -= {term for term in self.terms if is_unspaced(term) and all(map(text.__contains__, term))}

    def qualifiers(self) -> set[str]:
        """Return the own terms that stand in a mostly shared clause. The others make up added sentences."""
        in_clauses = [set(terms_of(clause)) for clause in self.clauses]
        return {term for terms in in_clauses if 2 * len(terms & self.terms) < len(terms) for term in terms & self.terms}


def told_apart(first: Description, second: Description) -> bool:
    """Tell whether two descriptions that share most of their terms still divide the requests between them."""
    a, b = _Difference(first, second), _Difference(second, first)
    if _differ_in_meaning(a, b) if a.terms and b.terms else _is_narrowed(a, second) or _is_narrowed(b, first):
        return True
    if _turns_away(first, second) or _turns_away(second, first):
        return True
    return bool(a.clauses and b.clauses) and (
        _fills_one_slot(first, second)
        or (_stresses_its_name(first, second) and _stresses_its_name(second, first))
        or _is_reversed(a, b)
    )


def have_own_subjects(a: Description, b: Description) -> bool:
    """Tell whether each is named for a subject that the other never claims, and one of those is a proper noun.

    A request names its product or format, as with Ktor and Spring, however much else the two have in common.
    """
    of_a, of_b = (set(terms_of(side.skill.name)) & (side.terms - other.terms) for side, other in ((a, b), (b, a)))
    sides = ((of_a, a), (of_b, b)) if of_a and of_b else ()
    return any(not own.isdisjoint(_proper_terms(claim)) for own, side in sides for claim in side.claims)


def _differ_in_meaning(a: _Difference, b: _Difference) -> bool:
    """Tell whether the words that each side has to itself change the meaning.

    They pass for mere synonyms only if none of them stands out, and the rest of the text is reworded too.
    """
    if _stands_out(a, a.terms) or _stands_out(b, b.terms):
        return True
    fewer = min(_word_count(a.terms), _word_count(b.terms))
    swaps = max(fewer, _word_count(a.qualifiers()), _word_count(b.qualifiers()))
    shared = a.description.all_terms & b.description.all_terms
    return swaps * SHARED_PER_NEW_WORD > len(shared) or _rewordings(a, b, shared) < max(LEAST_REWORDING, swaps)


def _is_narrowed(a: _Difference, other: Description) -> bool:
    """Tell whether `a`, which says all that the other does, narrows it with a qualifier.

    An added sentence does not count, since it is mostly filler.
    """
    if not a.terms:
        return False
    if _in_name(a.description, a.terms) - _in_name(other, a.terms):
        return True
    if "only" in a.terms and _stands_out(a, a.terms - {"only"}):
        return True
    qualifiers = a.qualifiers()
    return bool(qualifiers) and (
        _word_count(qualifiers) * SHARED_PER_NEW_WORD > len(other.terms) or _stands_out(a, qualifiers)
    )


def _stands_out(a: _Difference, terms: Set[str]) -> bool:
    """Tell whether any term is a deciding word, a number, said twice, the skill's subject, or a proper noun."""
    description = a.description
    if not _deciding().isdisjoint(terms):
        return True
    if any(term[-1].isdigit() or description.sequence.count(term) > 1 for term in terms):
        return True
    # A name that the text does not repeat, as in another language, leaves the opening words to give the subject.
    opening = islice(filterfalse(is_generic, description.sequence), OPENING_TERMS)
    subject = _in_name(description, description.terms) or opening
    return not terms.isdisjoint(subject) or any(not terms.isdisjoint(_proper_terms(clause)) for clause in a.clauses)


def _in_name(description: Description, terms: Set[str]) -> set[str]:
    """Return the terms that a skill's name holds, also in short: "prod" stands for "production"."""
    parts = terms_of(description.skill.name)
    starts = tuple(part for part in parts if len(part) > 3)
    return {term for term in terms if term in parts or term.startswith(starts)}


def _proper_terms(clause: str) -> list[str]:
    """Return the terms of words with a capital that no sentence start explains, and of Latin amid unspaced text."""
    words = words_of(clause)
    if not clause.isascii() and any(map(is_unspaced, words)):
        proper = [word for word in words if word.isascii()]
    else:
        proper = [word for place, word in enumerate(words) if word != (word.lower() if place else word.capitalize())]
    return list(chain.from_iterable(map(terms_of_word, proper)))


def _rewordings(a: _Difference, b: _Difference, shared: Set[str]) -> int:
    """Count the shared terms that are worded differently. A new order is a rewording by itself."""
    order_a, order_b = (list(dict.fromkeys(filter(shared.__contains__, side.description.sequence))) for side in (a, b))
    words_a, words_b = (set(words_of(" ".join(side.clauses).lower())) for side in (a, b))
    respelt = min(
        sum(len(terms) == 1 and terms[0] in shared for terms in map(terms_of_word, words))
        for words in (words_a - words_b, words_b - words_a)
    )
    return respelt + (LEAST_REWORDING if order_a != order_b else 0)


def _turns_away(a: Description, b: Description) -> bool:
    """Tell whether a boundary of `a`, which `b` does not share, names `b` or refuses what only `b` claims."""
    own = a.boundaries and own_boundaries(a, b)
    if not own:
        return False
    refused = set(terms_of(own)).difference(a.terms, *map(terms_of, b.boundaries))
    return not refused.isdisjoint(b.terms) or refers_to(a, b)


def _fills_one_slot(a: Description, b: Description) -> bool:
    """Tell whether two texts are one template with one word swapped, where both words also stand elsewhere in both."""
    if len(a.sequence) != len(b.sequence) or a.terms != b.terms:
        return False
    return len({pair for pair in zip(a.sequence, b.sequence, strict=True) if pair[0] != pair[1]}) == 1


def _stresses_its_name(a: Description, b: Description) -> bool:
    """Tell whether `a` uses a word of its own name more often than `b` does."""
    named = set(terms_of(a.skill.name)).difference(terms_of(b.skill.name))
    return any(a.sequence.count(term) > b.sequence.count(term) for term in named)


def _is_reversed(a: _Difference, b: _Difference) -> bool:
    """Tell "CSV to JSON" from "JSON to CSV"."""
    of_a = _conversions(a)
    of_b = _conversions(b) if of_a else set()
    return any((result, source) in of_b - of_a for source, result in of_a - of_b)


def _conversions(side: _Difference) -> set[tuple[str, str]]:
    """Return the (source, result) pairs of terms round words such as "to" and "into"."""
    words = words_of(" ".join(side.clauses))
    found = set()
    for place in [place for place, word in enumerate(words) if word in ARROWS]:
        sources = chain.from_iterable(map(terms_of_word, words[max(0, place - SOURCE_REACH) : place]))
        if result := next(chain.from_iterable(map(terms_of_word, words[place + 1 : place + 3])), None):
            found.update([(source, result) for source in sources if source != result])
    return found


def _word_count(terms: Set[str]) -> int:
    """Count terms, taking pairs of characters that chain together as one word."""
    starts = {term[0] for term in terms if is_unspaced(term) and len(term) == 2}
    return sum(term[-1] not in starts for term in terms)


@cache
def _deciding() -> frozenset[str]:
    return frozenset(terms_of(DECIDING))
