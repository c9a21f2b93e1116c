"""Dividing a description into claims, which say what it is for, and boundaries, which say what it is not for."""

import unicodedata
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from skillgauge.catalog.skill import Skill
from skillgauge.lint.overlap.terms import terms_of, terms_of_chunk, terms_of_word, words_of
from skillgauge.text.patterns import regex

CLAIM_LENGTH = 80
CLAIM_PHRASES = 3
# A clause with this many terms says enough to be quoted alone.
CLAIM_TERMS = 4
_NAME_CONTEXT = 10

_CLAUSE_END = regex(r"[.;!?。；！？](?:(?<=[。；！？])|(?<!e\.g\.)(?<!i\.e\.) )")
# A clause that turns requests away, from this point on. A clause is what lies between full stops and semicolons.
_REFUSAL = regex(
    r"\b(?:(?<!they )(?<!user )(?:do not|does not|don['’]t|doesn['’]t|must not|should not|will not)|"
    r"not (?:for|to|when|if|meant|intended)|(?<=[,(—] )not|(?<=\()not|but not|never|except|excluding|unless|"
    r"rather than|instead of|unlike|distinct from|nicht für|niemals|ikke for|ikkje for|aldri)\b"
)
# Each refusal and referral holds one of these, and they are much quicker to search for.
_HINT = regex("not|n't|n’t|never|exc|unl|rather|stead|stedet|statt|defer|distinct|nicht|niemals|ikk|aldri")
# A clause that, as a whole, turns requests away or sends them elsewhere.
_REFERRAL = regex(r"not |.* (?:instead|defers? to|stattdessen|i stedet)\b")
_POINTER = regex(r"for .* (?:see|use|prefer) ")
_REFERRAL_UNSPACED = regex(
    "使わない|使いません|しない|しません|対象外|ではなく|代わりに|禁止|扱わない|"
    "不适用|不適用|不用于|不要|不处理|不负责|请改用|请勿|"
    "않는다|않습니다|마세요|대신|제외"
)
_NAME_LIKE = regex(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_REDIRECTION = regex(r"(?:use|see|prefer|try|run|bruk|nutze|siehe) (?:the )?[`/]*([a-z0-9][a-z0-9_-]*)")
_PHRASE_END = regex(r"""[,:()，：（）"“”「」『』【】、—]| '|' """)


@dataclass(frozen=True, kw_only=True, eq=False, slots=True)
class Description:
    """A skill's listing text in clauses, without the skill's own name.

    `sequence` holds the terms of the claims in order, and `terms` the same as a set. `all_terms` adds the boundaries'.
    """

    skill: Skill
    claims: tuple[str, ...]
    boundaries: tuple[str, ...]
    sequence: tuple[str, ...]
    terms: frozenset[str]
    all_terms: frozenset[str]

    @property
    def clauses(self) -> tuple[str, ...]:
        return self.claims + self.boundaries


def names_of(skill: Skill) -> set[str]:
    """Return the names by which a description can mean a skill."""
    return {skill.name.lower(), skill.folder.name.lower()}


def read_description(skill: Skill, names: Mapping[str, Skill]) -> Description:
    """Divide a skill's listing text into claims and boundaries. `names` are those of the skills in its group."""
    text = unicodedata.normalize("NFC", skill.listing_text)
    own_names = names_of(skill)
    for name in sorted(own_names, key=lambda name: (-len(name), name)):
        text = _without_own_name(text, name)
    claims, boundaries = [], []
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(text.rstrip(".。 ")))):
        start, named = _boundary_cues(clause)
        if any(name in names and name not in own_names and not _is_copied(clause, name, names[name]) for name in named):
            start = 0
        if start != 0:
            claims.append(clause[:start])
        if start is not None:
            boundaries.append(clause[start:])
    sequence = tuple(chain.from_iterable(map(terms_of, claims)))
    if not sequence:
        claims, boundaries, sequence = [text], [], terms_of(text)
    terms = frozenset(sequence)
    return Description(
        skill=skill,
        claims=tuple(claims),
        boundaries=tuple(boundaries),
        sequence=sequence,
        terms=terms,
        all_terms=terms.union(*map(terms_of, boundaries)) if boundaries else terms,
    )


def refers_to(a: Description, b: Description) -> bool:
    """Tell whether a boundary of `a` names `b`, other than one that was copied from `b`."""
    named = set(_NAME_LIKE.findall(own_boundaries(a, b).lower()))
    return bool(named) and not named.isdisjoint(names_of(b.skill) - names_of(a.skill))


def own_boundaries(a: Description, b: Description) -> str:
    """Return the boundaries of `a` that `b` does not have as well."""
    own = [clause for clause in a.boundaries if clause not in b.boundaries]
    return " ".join(clause for clause in own if clause not in b.skill.listing_text)


def shared_claim(a: Description, b: Description) -> str:
    """Quote from `a` a whole clause whose terms `b` claims as well, or else the longest such stretches."""
    if a.terms <= b.terms:
        return _shortened(next(filter(terms_of, a.claims), a.skill.listing_text))
    for claim in a.claims:
        if len(terms_of(claim)) >= CLAIM_TERMS and b.terms.issuperset(terms_of(claim)):
            return _shortened(claim)
    phrases = _PHRASE_END.split(",".join(claim for claim in a.claims if not b.terms.isdisjoint(terms_of(claim))))
    found = [stretch for phrase in phrases for stretch in _shared_stretches(phrase, b.terms)]
    quoted: list[str] = []
    said: set[str] = set()
    for terms, text in sorted(found, key=lambda stretch: -len(stretch[0])):
        if not terms <= said and len(quoted) < CLAIM_PHRASES and len("; ".join([*quoted, text])) <= CLAIM_LENGTH:
            quoted.append(text)
            said |= terms
        elif not quoted:
            return _shortened(text)
    return "; ".join(quoted) or _shortened(a.skill.listing_text)


def _shared_stretches(phrase: str, shared: Set[str]) -> Iterator[tuple[set[str], str]]:
    """Yield the terms and the text of each run of whole words that holds only shared terms."""
    spaced = phrase.isascii()
    start = end = position = 0
    run: set[str] = set()
    for word in phrase.split() if spaced else words_of(phrase):
        terms = terms_of_chunk(word) if spaced else terms_of_word(word)
        position = phrase.index(word, position) + len(word)
        if not terms:
            continue
        if all(map(shared.__contains__, terms)):
            start, end = start if run else position - len(word), position
            run.update(terms)
        elif run:
            yield run, phrase[start:end].strip("'.")
            run = set()
    if run:
        yield run, phrase[start:end].strip("'.")


def _shortened(text: str) -> str:
    if len(text) <= CLAIM_LENGTH:
        return text.rstrip(".")
    head = text[:CLAIM_LENGTH]
    return (head.rpartition(" ")[0] if " " in head[CLAIM_LENGTH // 2 :] else head[:-1]).rstrip(",") + "…"


def _without_own_name(text: str, name: str) -> str:
    """Remove a name where it means the skill. In "reads PDF files" or "with scikit-learn" it is the subject."""
    lowered = text.lower()
    if name not in lowered or len(lowered) != len(text):
        return text
    pieces = []
    kept_from = 0
    for found in _NAME_LIKE.finditer(lowered):
        if found[0] != name:
            continue
        before, after = lowered[max(0, found.start() - 7) : found.start()], lowered[found.end() : found.end() + 7]
        is_label = (not before and after.startswith(":")) or after.lstrip("` ").startswith(("skill", "スキル", "技能"))
        is_command = before.endswith("/") and not before[-2:-1].isalnum()
        is_object = before.rstrip("`").endswith((" with ", " for ", " in ", " on ", " to ", " a ", " an ", " using "))
        if is_label or is_command or (not name.isalnum() and not is_object):
            pieces.append(text[kept_from : found.start()])
            kept_from = found.end()
    return "".join([*pieces, text[kept_from:]])


def _is_copied(clause: str, name: str, named: Skill) -> bool:
    """Tell whether a clause names a sibling only because it was copied from that sibling's own description."""
    start = clause.lower().index(name)
    return clause[max(0, start - _NAME_CONTEXT) : start + len(name) + _NAME_CONTEXT] in named.listing_text


@lru_cache(1 << 14)
def _boundary_cues(clause: str) -> tuple[int | None, tuple[str, ...]]:
    """Return where a clause begins to turn requests away, if it does, and the words in it that could name a skill."""
    clause = clause.lower()
    if _HINT.search(clause):
        if refusal := _REFUSAL.search(clause):
            return refusal.start(), ()
        if _REFERRAL.match(clause):
            return 0, ()
    if _POINTER.match(clause) or (not clause.isascii() and _REFERRAL_UNSPACED.search(clause)):
        return 0, ()
    # A name of one word is also an ordinary word, so it counts only after "use" or "see".
    named = _REDIRECTION.findall(clause)
    if "-" in clause:
        hyphenated = " ".join([chunk for chunk in clause.split() if "-" in chunk])
        named += [name for name in _NAME_LIKE.findall(hyphenated) if "-" in name]
    return None, tuple(named)
