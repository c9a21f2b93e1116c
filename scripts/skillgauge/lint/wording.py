"""What a description says, in English, Japanese, Chinese, Korean, German and Norwegian.

Each test looks for any of the ways in which a language expresses an idea, and gives the benefit of the doubt.
"""

import re
import string
from collections import Counter
from itertools import chain

from skillgauge.text.patterns import regex

WHEN_TEMPLATES = {
    "en": "Use when the user ...",
    "ja": "…ときに使う",
    "zh": "当用户……时使用",
    "ko": "… 때 사용",
    "de": "Verwenden, wenn ...",
    "no": "Bruk når ...",
}

# Common short words. Those of the languages under "other" keep their texts from being taken for a known one.
_FUNCTION_WORDS = {
    "en": "the and of to with from that this it its is are into your you or on by as using helps can them their any",
    "de": "der die das und mit von für zu aus den dem des ein eine einen oder ist im auf bei nach ich du wird sie",
    "no": "og med til av på som en et eit er å fra frå eller ved jeg deg ikke ikkje etter det har kan",
    "other": (
        "le la les de du des et un une pour avec dans sur est el los las y con para por una del que en il di per della "
        "e o os do da com em um uma het een van voor met naar och för att från är af fra dan yang untuk dengan ve bir "
        "için ile w z na się oraz dla pro ja và các của cho și pentru az és"
    ),
}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _code, _words in _FUNCTION_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF.setdefault(_word, []).append(_code)

_WORD = regex(r"[^\W\d_]+")
_NAME_WORD = regex(r"([A-Za-z0-9À-ÿ]+)")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "ø": "o", "å": "a"})
_SCRIPTS = (("ja", "[ぁ-ヿ]"), ("ko", "[가-힣]"), ("zh", "[一-鿿]"))
_NOT_LATIN = regex(r"[^\W\x00-\u024f]")
_QUOTED = regex(
    r""""[^"]{0,300}"|“[^”]{0,300}”|„[^“”]{0,300}[“”]|«[^»]{0,300}»|「[^」]{0,300}」|『[^』]{0,300}』|`[^`]{0,300}`"""
    r"|‘[^‘]{0,300}’|'(?<!\w')(?:[^']|(?<=\w)'(?=\w)){0,300}'(?!\w)"
)

# These patterns are compiled on first use, since most runs need only the English ones.
_WHEN = (
    # English
    r"\b(?:when(?:ever)?|if|while|before|after|during|upon|once|any ?time|(?:every|each) time|in case|proactively"
    r"|trigger\w*|activat(?:es?|ed) (?:on|for|by|with|in)|use.cases?|keywords?:"
    r"|(?:use[ds]?|invoked?|appl(?:y|ies)|load(?:ed)?|run|call(?:ed)?|consult|read|reach)"
    r"(?: (?:it|this|the|skill|only|also|always|first))* (?:for|to|on|in|at|with|as|where|instead)"
    r"|(?:useful|ideal|best|good|helpful|suit\w+|intended|meant|designed|needed|required|relevant) (?:for|to|in)"
    r"|users? (?:ask|want|need|say|mention|request|report)s?|(?:for|on) (?:\w+ ){0,3}(?:requests?|questions|tasks))\b"
    r"|(?:^|[.;] )for ",
    # German
    r"\b(?:wenn|falls|sobald|bevor|nachdem|während|beim?|sofern|wann|auslöser|ausgelöst|anwendungsf\w+|geeignet"
    r"|(?:verwende|nutze|benutze|einsetze|anwende|aktiviere)n?|einsatz|(?:zu|an)zuwenden|einzusetzen|vor de[mr])\b",
    # Norwegian, in both written standards
    r"\b(?:når|hvis|dersom|viss|før|etter|bruk(?:es|ast)?|benytt(?:es)?|trigge[sr]|utløses|aktiveres|egnet|ved behov"
    r"|passer (?:for|til))\b",
    # Japanese
    r"とき|時[にはの、。]|時$|場合|際|たら|なら|前に|後に|使う|使用|利用|用いる|使って|起動|発動|発火|トリガ|依頼|言われ|求められ|向け|場面",
    # Chinese, simplified and traditional
    r"[当當在].{1,200}[时時]|[时時][，,。使调調]|触发|觸發|[适適]用|[适適]合|用[于於来來]|如果|若|[场場]景|[用使][户戶用]者?[需要想说說提问問请請]"
    r"|[前后後]使用|使用[此本该該]",
    # Korean
    r"때|경우|[하되으라]면|시에|\s시\s|요청|트리거|사용|전에|후에|상황",
)
# A situation is a statement about someone or something other than the skill: "A tenant gets notice", "The build fails".
# It has a subject of its own, where a bare topic is a noun phrase, and a summary starts with its verb.
_STATES_A_SITUATION = {
    "en": r"(?i)(?:(?!\w+[^s\W]s )(?:(?!that |which |who |where |what |how )[\w'’-]+ ){1,5}|\w+ )"
    r"(?:(?:is|are|was|were)(?! an? | the )|has|have|had|gets|got|keeps?|fails?|failed|broke|wants?|needs?|cannot"
    r"|\w+n['’]t)\b"
    r"|(?:(?:an?|the|some\w+|your) (?:[\w-]+ ){0,2}|\w+[^s\W] )[\w-]+(?:[^s\W]s|ed) (?:an?|the|their|his|her)\b",
    "de": r"(?:[A-ZÄÖÜ][\w-]* )(?:[a-zäöü]+e[rs]? )?(?:[A-ZÄÖÜ][\w-]* )?(?:(?:will|wollen|muss|müssen|soll|kann"
    r"|haben|sind|wurden?|wird|erhalten|brauchen)\b"
    r"|(?!(?:mit|seit|samt|laut|statt|nicht|direkt|\w+iert)\b)[a-zäöüß]+t )|Nach (?:einer|einem|der|dem) ",
    "no": r"(?i)(?:(?!som |og |å |at )[\w-]+ ){1,4}(?:har|vil|får|fikk|skal|må|feiler|spør|mangler|er(?! e[nti] ))\b"
    r"|(?:e[nt] \w+|\w+en) \w+er ",
    "ja": r"[^。]*(?:が[^。を]*(?:ない|ません|ている|ています|落ちる|出る|失敗する)|た)[。、]",
    "zh": r"[^，。]{1,20}(?:收到|遇到|需要|无法|不能|(?:了|失败|出错)[，。])",
    "ko": r"[^.]*(?:[았었했됐났졌왔](?:다|습니다|고|는데)|[이가] [^.]*(?:않|안 |없|실패))",
}
_LATER_SUBJECT = regex(r"[.;] (?=(?:An?|The|Der|Die|Eine?|E[nt]) )")
# Anywhere in it, a wish, a question or a trouble is a situation too.
_SITUATION = (
    r"[?？]|\b(?:wants? to|needs? to|would like|about to|wonders?|unsure|struggl\w+|stuck|failing|flaky|troubleshoot\w*"
    r"|crash(?:es|ing)|outages?|for (?:[\w-]+ ){1,3}who|möchten?|will \w*\s?\w+en|wissen,? ob|braucht|droht|fehlersuche"
    r"|ønsker|trenger|lurer på|feilsøk|\w*krasj\w*)\b|たい[。、人方と]|ほしい|欲しい|困っ|[わ分]からな"
    r"|想[要知了把让]|希望|不知道|怎么|报错|싶|궁금|려는|려고"
)
_OF_THE_SKILL = regex(
    r"(?i)\W*(?:\S+ )?\S*(?:skill|tool|plugin|output|result|werkzeug|ergebnis|verktøy)"
    r"|(?:this|it|dies\w+|denne) |このスキル|本技能"
)
_RETIRED = regex(
    r"(?i)\W*+(?:(?:(?:this|the) (?:\S+ )?skill )?(?:(?:is|was|has|been|now) )+)?(?:"
    r"(?:deprecated|retired|obsolete|archived|moved|renamed|merged|replaced|superseded|alias|redirect|veraltet|utgått)"
    r"(?: (?:alias|stub|skill))?(?: ?[^\w\s-]| - |$| (?:to|into|by|for|in favou?r|since) )"
    r"|已?[废弃][弃用]|已迁移|廃止|非推奨|移[動転]しました|지원 중단)"
)
_STILL_CLAIMS = regex(r"(?i)(?<!not )\buse (?:\w+ ){0,2}when")
# A "you" that is told what to do, or whose situation is given, is Claude, and an "I" that wants something is the user.
_NOT_THE_SKILL_SPEAKING = regex(
    r"(?i)you(?: (?:should|must|shall|ought|need|have|want|always|never|are (?:to|required|about|asked|\w+ing))"
    r"|['’](?:re (?:about|asked|\w+ing)|ve))|(?:i|we) (?:need|want|have to|got|cannot|can['’]t|don['’]t)"
    r"|du (?:soll\w*|musst|hast|willst|brauchst|skal|bør|må|har|trenger)|ich (?:will|möchte|brauche)"
    r"|jeg (?:trenger|ønsker)|あなた[はが][^。]*(?:べき|必ず|なければ|ください|とき|場合)|당신은[^.]*야 [합한]"
)
_PERSON = {
    "en": r"(?:^|[.!?;] )(?:(?:i|we|you)(?:['’]\w+| [a-z]+)|let me\b|let['’]s\b|use me\b|ask me\b|my job\b)"
    r"|\b(?:i (?:can|will) help|(?:helps|lets|allows|enables|gives|shows|guides|walks|teaches|help) you\b)",
    "de": r"(?:^|[.!?;] )(?:ich|wir|du) \w+|\b(?:hilft (?:dir|ihnen|euch)|kannst du|helfe ich|sie können)\b",
    "no": r"(?:^|[.!?;] )(?:jeg|eg|vi|du) \w+|\b(?:hjelper|lar|gir) deg\b",
    "ja": r"(?:^|[。.] ?)(?:私|わたし|僕|私たち|あなた)[はが]|お手伝い(?:します|いたします)",
    "zh": r"(?:^|[。.！] ?)(?:我们?|我們|[你您])(?:可以|能|会|會|将|將|是|来|來)|[帮幫]助?[你您]",
    "ko": r"(?:^|[.!] )(?:저는|제가|나는|내가|우리는|저희는|당신은)|도와 ?드(?:립니다|릴게요|리겠)",
}
# Each personal phrase holds one of these, and they are much quicker to look for.
_PRONOUNS = {
    "en": ("i", "we", "you", "me", "my", "let"),
    "de": ("ich", "wir", "du", "dir", "ihnen", "euch", "sie"),
    "no": ("jeg", "eg", "vi", "du", "deg"),
    "ja": ("私", "わたし", "僕", "あなた", "手伝"),
    "zh": ("我", "你", "您"),
    "ko": ("저", "제가", "나는", "내가", "우리", "당신", "도와"),
}
_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
# Words that any description could hold, and so say nothing of what one skill does.
_STOP_WORDS = (
    r"\b(?:use[ds]?|this|skill|when(?:ever)?|if|it|is|be|should|the|an?|to|for|with|of|and|or|you|users?|needs?|needed"
    r"|necessary|appropriate|relevant|asks?|asked|wants?|help\w*|useful|does|do|stuff|things?|some\w*|any\w*|various"
    r"|tasks?|always|todo|tbd|description|here|verwenden?|wenn|nötig|bei|bedarf|bruk(?:es)?|når|ved|behov|nødvendig)\b"
    r"|必要な?|とき|場合|[にを]?使用(?:する|します)?|に?使う|この|スキル|需要|[时時]|[此本]技能|필요할|때|사용(?:합니다|하세요)?|[\W_]"
)


def language_of(description: str, body: str) -> str | None:
    """Return "en", "ja", "zh", "ko", "de" or "no", or None for any other language or when in doubt.

    A description too short to tell by is taken to be in the language of the body.
    """
    own_words = _QUOTED.sub(" ", description)
    language = _language(own_words) or _language(body[:1500])
    return language if language in _PERSON else None


def _language(text: str) -> str | None:
    """Return the language that the script or the commonest short words suggest, or None if nothing does."""
    words = latin_words(text) if text.isascii() else _WORD.findall(text.lower())
    if not text.isascii() and 2 * len(_NOT_LATIN.findall(text)) > len(words):
        return next((language for language, script in _SCRIPTS if re.search(script, text)), "other")
    votes = Counter(chain.from_iterable(filter(None, map(_LANGUAGES_OF.get, words))))
    if not votes:
        return None
    (first, most), (_, next_most) = [*votes.most_common(2), ("", 0)][:2]
    return first if most > next_most else "other"


def latin_words(text: str) -> list[str]:
    """Split a text into its runs of ASCII letters and digits, in lower case, several times faster than a pattern."""
    return text.lower().encode("ascii", "replace").translate(_TO_SPACES).decode().split()


def says_when(description: str, name: str) -> bool:
    """Tell whether a description gives an occasion, in any known language: by a phrase, a request or a situation."""
    if " when " in description.lower() and "when" not in name:
        return True
    description = _without_name(description, name, least_words=2)
    text = description.lower()
    if any(re.search(pattern, text) for pattern in _WHEN) or re.search(_SITUATION, text):
        return True
    if sum(" " in quote or not quote.isascii() for quote in _QUOTED.findall(text) if quote[0] != "`") >= 2:
        return True
    statement = _STATES_A_SITUATION[language_of(description, "") or "en"]
    sentences = _LATER_SUBJECT.split(description)
    return any(re.match(statement, sentence) and not _OF_THE_SKILL.match(sentence) for sentence in sentences)


def is_signpost(description: str, name: str) -> bool:
    """Tell whether a description opens by saying that its skill is retired or has moved, and asks for no requests."""
    return bool(_RETIRED.match(description.removeprefix(name))) and not _STILL_CLAIMS.search(description)


def says_what(description: str, name: str) -> bool:
    """Tell whether anything is left of a description without its name and the words that fit every skill."""
    if len(description) > 100 + len(name):
        return True
    return len(re.sub(_STOP_WORDS, "", _without_name(description, name).lower())) >= 2


def _without_name(text: str, name: str, least_words: int | None = None) -> str:
    """Remove a skill's name from a text: the whole name, or any `least_words` of its words in a row."""
    parts = _NAME_WORD.findall(name.lower().translate(_UMLAUTS))
    size = min(least_words or len(parts), len(parts))
    runs = {tuple(parts[start : start + size]) for start in range(len(parts) - size + 1)}
    lowered = text.lower()
    if text.isascii() and not any(all(map(lowered.__contains__, run)) for run in runs):
        return text
    pieces = _NAME_WORD.split(text)  # the words are at the odd places
    words = [word.lower().translate(_UMLAUTS) for word in pieces[1::2]]
    for start in range(len(words) if parts else 0):
        if tuple(words[start : start + size]) in runs:
            pieces[2 * start + 1 : 2 * (start + size) : 2] = [""] * size
    return "".join(pieces)


def personal_phrase(description: str, body: str) -> str | None:
    """Return the words with which the skill speaks as "I" or to "you". Quoted requests and conditions are fine."""
    unquoted = _QUOTED.sub('""', description)
    words, is_ascii = set(latin_words(unquoted)), unquoted.isascii()
    for language, pronouns in _PRONOUNS.items():
        is_spaced = is_ascii or pronouns[0].isascii()
        if not words.isdisjoint(pronouns) if is_spaced else any(map(unquoted.__contains__, pronouns)):
            for found in re.finditer(_PERSON[language], unquoted, re.IGNORECASE):
                phrase = found[0].lstrip(".!?;。！ ")
                is_fine = _NOT_THE_SKILL_SPEAKING.match(unquoted, found.end() - len(phrase))
                if not is_fine and language_of(description, body) == language:
                    return phrase
    return None
