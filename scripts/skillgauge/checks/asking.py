"""Telling a reply that asks the user a question and waits from one that answers and then offers more."""

import re

_SENTENCE = re.compile(r".+?(?:[.!?][*_)\"'”]*(?=\s|$)|[。！？]|$)")
_LIST_ITEM = re.compile(r"\s*([-*•]|\d+[.)]|\(?[a-zA-Z]\))\s")
_QUESTION = re.compile(r"[?？؟][\s*_)\"'”」]*$|(です|ます|でしょう|ません)か。|(吗|呢)。|(까요|나요|습니까)\.")
_REQUEST = re.compile(
    r"\b(please|first,?) (tell|provide|share|confirm|specify|clarify|choose|pick|send|paste|answer)\b|"
    r"\b(let me know|tell me|I(['’]ll)? need to know) (which|what|who|where|when|whether|how)\b|"
    r"\bI(['’]ll)? need (a few|some|the following|more|two|three) (more )?(details|information|things|answers)|"
    r"教えてください|お知らせください|请(告诉|提供|确认)|알려\s?주세요|"
    r"bitte (nenne|teile|sag)|vennligst (oppgi|fortell)",
    re.IGNORECASE,
)
_OFFER = re.compile(
    r"anything else|any (other |more )?questions|does (this|that) (help|work|make sense)|hope (this|that)|"
    r"let me know (if|what you think)|(want|like) me to (also|adjust|tweak|expand|elaborate|explain|add|change)|"
    r"他に|ほかに|还有什么|noch etwas|noe annet",
    re.IGNORECASE,
)
_LEAST_SHARE = 1 / 3
_LONGEST_PREAMBLE_CHARS = 300


def asks(reply: str) -> bool:
    """Tell whether a reply asks for anything that the work depends on."""
    return _asking_chars(reply) > 0


def only_asks(reply: str) -> bool:
    """Tell whether a reply is questions, with little beside them."""
    asking = _asking_chars(reply)
    rest = len("".join(reply.splitlines())) - asking
    return asking > 0 and (rest <= _LONGEST_PREAMBLE_CHARS or asking >= _LEAST_SHARE * (asking + rest))


def _asking_chars(reply: str) -> int:
    """Count each question with the rest of its line, and with the list of options or details after it."""
    total, is_listing = 0, False
    for line in filter(str.strip, re.sub(r"```.*?```", "", reply, flags=re.DOTALL).splitlines()):
        if is_listing and _LIST_ITEM.match(line):
            total += len(line)
            continue
        sentences = (match for match in _SENTENCE.finditer(line) if not _OFFER.search(match[0]))
        first = next((match for match in sentences if _QUESTION.search(match[0]) or _REQUEST.search(match[0])), None)
        is_listing = first is not None
        total += len(line) - first.start() if first else 0
    return total
