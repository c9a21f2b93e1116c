"""The pairs in a group that are worth comparing, at a cost that grows with the group and not with its square."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set

# About this many pairs are compared in any group, which covers every pair of up to 90 skills that share a term.
PAIR_BUDGET = 8000
LEAST_PARTNERS = 4
TERMS_PER_PARTNER = 3


def likely_pairs(term_sets: Sequence[Set[str]], frequency: Counter[str]) -> set[tuple[int, int]]:
    """Pair each set, by index, with the sets that share most of its rarest terms.

    A term that many sets hold leads only to the nearest of them, in an order that puts alike sets side by side, and
    to the smallest, which is the original if the others are copies with additions.
    """
    partners = max(LEAST_PARTNERS, PAIR_BUDGET // len(term_sets))
    rank = {term: place for place, (_, term) in enumerate(sorted((n, t) for t, n in frequency.items() if n > 1))}
    ranked = [sorted(map(rank.__getitem__, filter(rank.__contains__, terms))) for terms in term_sets]
    holders: dict[int, list[int]] = defaultdict(list)
    probes: list[list[tuple[int, int]]] = [[] for _ in ranked]
    reach = partners * TERMS_PER_PARTNER
    for index in sorted(range(len(ranked)), key=ranked.__getitem__):
        # A twin with some words of its own has the same terms a little further down its list.
        for place, term in enumerate(ranked[index][: 2 * reach]):
            if place < reach:
                probes[index].append((term, len(holders[term])))
            holders[term].append(index)
    sizes = [len(terms) for terms in term_sets]
    smallest = {term: min(indexes, key=sizes.__getitem__) for term, indexes in holders.items()}

    pairs = set()
    for index, places in enumerate(probes):
        met = []
        for term, place in places:
            met += holders[term][max(0, place - partners) : place + partners + 1]
        votes = Counter(met)
        best = sorted(votes, key=votes.__getitem__, reverse=True)[: partners + 1]
        if places:
            best.append(smallest[places[-1][0]])
        pairs.update([(index, other) if index < other else (other, index) for other in best if other != index])
    return pairs
