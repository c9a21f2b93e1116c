"""Which pairs of siblings overlap, and at which level.

A pair is at the `floor` level when the two share most of their terms and nothing tells them apart. That does not depend
on other siblings. A pair is a `warning` when its TF-IDF cosine is high: both stress the same terms, and those are rare
in the group.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cache
from itertools import chain, pairwise
from operator import itemgetter
from typing import Literal

from skillgauge.catalog.skill import Skill
from skillgauge.lint.findings import Overlap
from skillgauge.lint.overlap.claims import Description, names_of, read_description, refers_to, shared_claim
from skillgauge.lint.overlap.twins import have_own_subjects, told_apart
from skillgauge.lint.wording import is_signpost

# At one half, an exact copy has a K10 value of 0.
FLOOR_THRESHOLD = 0.5
# The TF-IDF cosine that about 2% of real sibling pairs reach; benchmarks/overlap.py measures it.
WARNING_THRESHOLD = 0.265
OVERLAPS_PER_SKILL = 3
# Below this share of terms, a high cosine comes from a name that both repeat, such as their plugin's.
_LEAST_SHARED = 0.2
# About this many pairs are compared in any group, which covers every pair of up to 90 skills that share a term.
_PAIR_BUDGET = 8000
_LEAST_PARTNERS = 4
_TERMS_PER_PARTNER = 3


def find_overlaps(skills: Sequence[Skill], *, warning_threshold: float = WARNING_THRESHOLD) -> list[Overlap]:
    """Return the overlaps among the skills of one group: floors first, and the most similar first.

    `similarity` is the share of their terms that two descriptions have in common. A skill is in at most
    OVERLAPS_PER_SKILL overlaps, unless a further one is the only floor of its sibling.
    """
    listed = [skill for skill in skills if skill.model_invocable and not (skill.load_problem or skill.is_unpublished)]
    listed = [skill for skill in listed if not is_signpost(skill.listing_text, skill.name)]
    if len(listed) < 2:
        return []
    copies = _copies(listed)
    distinct = [same[0][1] for same in copies]
    frequency = Counter(chain.from_iterable(description.terms for description in distinct))
    likely = _likely_pairs([description.terms for description in distinct], frequency)
    pairs = [
        (_similarity(distinct[left], distinct[right]), distinct[left], distinct[right])
        for left, right in sorted(likely)
    ]
    pairs.sort(key=itemgetter(0), reverse=True)

    overlaps = []
    shown = dict.fromkeys(listed, 0)

    def has_room(a: Description, b: Description) -> bool:
        return shown[a.skill] < OVERLAPS_PER_SKILL and shown[b.skill] < OVERLAPS_PER_SKILL

    def report(level: Literal["warning", "floor"], similarity: float, a: Skill, b: Skill, claim: str) -> None:
        shown[a] += 1
        shown[b] += 1
        overlaps.append(Overlap(a=a, b=b, similarity=similarity, level=level, claim=claim))

    for (first, description), (second, _) in chain.from_iterable(map(pairwise, copies)):
        report("floor", 1.0, first, second, shared_claim(description, description))
    others = []
    for similarity, a, b in pairs:
        is_wanted = similarity > FLOOR_THRESHOLD and (has_room(a, b) or not (shown[a.skill] and shown[b.skill]))
        if is_wanted and not told_apart(a, b):
            report("floor", similarity, a.skill, b.skill, shared_claim(a, b))
        else:
            others.append((similarity, a, b))
    cosine = _cosine_within(frequency, len(distinct))
    for similarity, a, b in others:
        is_close = similarity >= _LEAST_SHARED and has_room(a, b) and cosine(a, b) >= warning_threshold
        # Two skills that each send requests to the other have had the line between them drawn.
        if is_close and not (refers_to(a, b) and refers_to(b, a)) and not have_own_subjects(a, b):
            report("warning", similarity, a.skill, b.skill, shared_claim(a, b))
    return overlaps


def _copies(skills: Sequence[Skill]) -> list[list[tuple[Skill, Description]]]:
    """Read each text once, and put together the skills whose texts are the same but for their own names."""
    skills = sorted(skills, key=lambda skill: str(skill.folder))
    names = {name: skill for skill in skills for name in names_of(skill)}
    read: dict[str, Description] = {}
    copies: dict[object, list[tuple[Skill, Description]]] = defaultdict(list)
    for skill in skills:
        if skill.listing_text not in read:
            read[skill.listing_text] = read_description(skill, names)
        description = read[skill.listing_text]
        copies[description.claims, description.boundaries].append((skill, description))
    return list(copies.values())


def _likely_pairs(term_sets: Sequence[Set[str]], frequency: Counter[str]) -> set[tuple[int, int]]:
    """Return the pairs of indexes that are worth comparing, at a cost that is linear in the number of sets.

    Each set is paired with those that share most of its rarest terms, through an inverted index. Its lists are ordered
    so that similar sets lie side by side, and only a set's neighbours in them are tried. So is the smallest set, which
    is the original if the others are copies with additions.
    """
    partners = max(_LEAST_PARTNERS, _PAIR_BUDGET // len(term_sets))
    rank = {
        term: place
        for place, (_, term) in enumerate(sorted((count, term) for term, count in frequency.items() if count > 1))
    }
    ranked = [sorted(map(rank.__getitem__, filter(rank.__contains__, terms))) for terms in term_sets]
    postings: dict[int, list[int]] = defaultdict(list)
    probes: list[list[tuple[int, int]]] = [[] for _ in ranked]
    reach = partners * _TERMS_PER_PARTNER
    for index in sorted(range(len(ranked)), key=ranked.__getitem__):
        # A twin with some words of its own has the same terms a little further down its list.
        for place, term in enumerate(ranked[index][: 2 * reach]):
            if place < reach:
                probes[index].append((term, len(postings[term])))
            postings[term].append(index)
    sizes = [len(terms) for terms in term_sets]
    smallest = {term: min(indexes, key=sizes.__getitem__) for term, indexes in postings.items()}

    pairs = set()
    for index, places in enumerate(probes):
        candidates = []
        for term, place in places:
            candidates += postings[term][max(0, place - partners) : place + partners + 1]
        votes = Counter(candidates)
        best = sorted(votes, key=votes.__getitem__, reverse=True)[: partners + 1]
        if places:
            best.append(smallest[places[-1][0]])
        pairs.update([(index, other) if index < other else (other, index) for other in best if other != index])
    return pairs


def _similarity(a: Description, b: Description) -> float:
    """Compare the claims, and the whole texts too, since a copy may word a claim as a boundary."""
    of_claims = _dice(a.terms, b.terms)
    return max(of_claims, _dice(a.all_terms, b.all_terms)) if a.boundaries or b.boundaries else of_claims


def _dice(a: Set[str], b: Set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b) or 1)


def _cosine_within(frequency: Counter[str], size: int) -> Callable[[Description, Description], float]:
    """Return the cosine of two claims, with logarithmic term frequency and smoothed inverse document frequency."""
    idf = {term: 1 + math.log((1 + size) / (1 + count)) for term, count in frequency.items()}

    @cache
    def vector(description: Description) -> tuple[dict[str, float], float]:
        counts = Counter(description.sequence).items()
        weights = {term: idf[term] * (1 + math.log(count)) if count > 1 else idf[term] for term, count in counts}
        return weights, math.hypot(*weights.values())

    def cosine(a: Description, b: Description) -> float:
        shared = a.terms & b.terms
        if len(shared) < 2:  # One word in common is a shared field, not a shared request.
            return 0.0
        (weights_a, norm_a), (weights_b, norm_b) = vector(a), vector(b)
        # fsum gives the same total in whatever order the set is read.
        return math.fsum([weights_a[term] * weights_b[term] for term in shared]) / (norm_a * norm_b)

    return cosine
