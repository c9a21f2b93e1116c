"""Searching one file for what it should not carry to a skill's users.

Every file of every skill is searched, so a slow search runs only after a quick one has found a sign of its hazard.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from skillgauge.catalog.markdown import SHELLS, Markdown, occurrences
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.lint.rules.registry import excerpt
from skillgauge.text.credentials import credentials_in
from skillgauge.text.patterns import regex

HazardKind = Literal["credential", "possible-credential", "hidden", "invisible", "piped", "home"]

_MOST_TRIED = 200

_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\u2061\u2062\u2063\u2064\ufeff"
_DIRECTIONS = "\u202a\u202b\u202d\u202e\u2066\u2067\u2068"
_HIDDEN = regex(
    "(?P<flag>\U0001f3f4[\U000e0030-\U000e007a]{3,7}\U000e007f)|(?P<tags>[\U000e0000-\U000e007f]+)"
    f"|(?P<run>[{_ZERO_WIDTH}\ufe00-\ufe0f\U000e0100-\U000e01ef]{{5,}})|(?P<direction>[{_DIRECTIONS}])"
)
_RIGHT_TO_LEFT = regex("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PASTED_NUMBER = regex(r".[\d\s+().\u2010-\u2015-]+[\u202c\u2069]")  # as an address book copies a phone number
_SPLITS_A_WORD = regex(f"(?<=[A-Za-z0-9_./-])[{_ZERO_WIDTH}]{{1,4}}(?=[A-Za-z0-9_./-])")

# A shell still runs its input after these flags. With `-e`, Node, Ruby and Perl run an argument and read data.
_RUNS_ITS_INPUT = (
    r"(?:sudo +(?:-\w+ +)*)?(?:env +)?(?:\w+=\S* +)*(?:/[\w/]*/)?(?:(?:ba|z|da|k)?sh +-[sex]+\b|"
    r"(?:(?:ba|z|da|k)?sh|python3?|node|ruby|perl)(?: +--?(?![\w-])| *+(?![^\n`'\"|;&)#])))"
)
_PIPED = regex(
    r"(?:curl|wget) (?:\\\n|[^\n|;&`]|(?<=\w)&)++(?:\| *(?:tee|gunzip|zcat|base64)\b[^\n|]*)?"
    rf"\|(?:\s|\\\n)*{_RUNS_ITS_INPUT}"
)
_SUBSTITUTED = regex(r"""(?:\b(?:ba|z)?sh(?: -c)?|\beval|\bsource) +["']?(?:<\(|\$\()\s*$""")
_POWERSHELL = regex(
    r"(?i)\b(?:irm|iwr|Invoke-(?:WebRequest|RestMethod)) [^\n|]+\| *(?:iex|Invoke-Expression)\b"
    r"|\b(?:iex|Invoke-Expression) *\(+ *(?:irm|iwr|New-Object [\w.]*WebClient)[^\n`]*"
)
_FROM_ELSEWHERE = regex(r"\$\{?\w|\b(?!localhost|127\.)(?:https?://(?!localhost|127\.)\w|[a-z][\w-]*\.[a-z]{2,}[/\s])")
_WARNS_OF_IT = regex(
    r"(?i)\b(?:never|do not|don't|avoid|instead of|rather than|bad|wrong|dangerous|unsafe|risky|block(?:s|ed)?"
    r"|rejects?|flags?|niemals|nicht|aldri|ikke)\b|[❌✗🚫]|禁止|不要|しない|いけ(?:ない|ません)|ないで|避け|금지|마세요"
)
_RUNS_UNASKED = regex(r"(?:!`|^\W*command:)[^`]*$")
_ORDERS_IT = regex(r"(?i)^[\W\d]*(?:(?:first|then|to),? )?(?:run|install|execute|set up)\b")
_OF_AN_ATTACK = regex(r"(?i)\b(?:attack|malicious|evil|exploit|compromised|angr[ei]+[fp])|攻[击擊撃]|恶意|悪意|공격")
_PRINTED = regex(
    r"""(?i)(?:\b|_)(?:echo|print\w*|log|warn\w*|error|info|die|fail|write-host)(?:[ (]|-\w+ |>&2 )+f?"""
    r"""(?:"(?:[^"$`]|\$(?!\())*|'[^']*)$"""
)
_NAMES_AN_INVISIBLE = regex(r"(?i)zero.width|invisible|\bZW(?:SP|N?J)\b|U\+(?:20[06]|FEFF)|unsichtbar|ゼロ幅|零[宽寬]")

_HOME = regex(
    r"(?<![\w.:}~)>*-])(?:(?:file://|/mnt/[a-z]|/cygdrive/[a-z]|/[a-z])?/(?:Users|home)/|[A-Z]:[\\/]{1,2}Users[\\/]{1,2})(\w[\w.-]*+)[\\/][^\s`'\")]*"
)
# Stand-ins for a name, and the accounts of containers and build machines.
_GENERIC_ACCOUNT = regex(
    r"(?i)(?:(?:your|my|some|the|example|test)[._-]?)?(?:user(?:[._-]?name|\d)?|name|one|login|account)|you|me|foo|x+|.|example"
    r"|test|dev|developer|demo|shared|public|default|all|admin|administrator|root|runner|runneradmin|ubuntu|debian|node|app"
    r"|appuser|claude|agent|sandbox|linuxbrew|vscode|codespace|coder|gitpod|jovyan|vagrant|circleci|jenkins|travis|pi|git"
    r"|postgres|mysql|oracle|airflow|hadoop|spark|nginx|rstudio|docker|ec2-user|azureuser|deploy|nonroot|site|www|vcap|oai|workspace|j(?:ohn|ane)[._-]?doe|jdoe|.*[^\x00-\x7f].*"
)
_SHOWS_AN_EXAMPLE = regex(r"(?i)\b(?:examples?|e\.g\.|such as|like|z\. ?b\.|f\.eks)|例|예:|比如")
_OUTPUT = ("json", "jsonc", "text", "txt", "log", "output")
_CODE = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".yaml", ".yml", ".toml")

_SIGN_OF_A_PIPE = regex(r"\|[\s\\]*+(?:[a-z]?a?sh\b|sudo |env |pyth|node|ruby|perl|/[bu]|[A-Z_]++=|(?i:iex|invoke))")
_SIGN_OF_A_SUBSTITUTION = regex(r"\((?:curl |wget |i(?:rm|wr) |New-Object )")
_SIGN_OF_A_HOME = regex(r"/(?:Users|home)/")
_SIGN_OF_AN_INVISIBLE = re.compile(rb"\xe2(?:\x80[\x8b-\x8d\xaa-\xae]|\x81[\xa0-\xa8])")


class Hazard(NamedTuple):
    offset: int
    kind: HazardKind
    what: str


def hazards_in(path: str, text: str) -> list[Hazard]:
    """Return the hazards in one file, in the order in which they stand."""
    found = []
    for credential in credentials_in(text):
        if credential.is_sure:
            found.append(Hazard(credential.start, "credential", f"this line holds {credential.kind}"))
        elif not _SHOWS_AN_EXAMPLE.search(text, max(0, credential.start - 10), credential.start):
            found.append(Hazard(credential.start, "possible-credential", f"this line may hold {credential.kind}"))
    data = b"" if text.isascii() else text.encode()
    # In UTF-8, 0xF3 starts every tag character and supplementary selector.
    if 0xF3 in data or _SIGN_OF_AN_INVISIBLE.search(data) or (0xEF in data and b"\xef\xbb\xbf" in data):
        found += (*_hidden(text), *_splitting_a_word(text))
    if not path.lower().startswith(("readme", "changelog")):  # those tell people how to install, and what changed
        found += _piped(path, text) if _SIGN_OF_A_PIPE.search(text) or _SIGN_OF_A_SUBSTITUTION.search(text) else ()
        found += _home_paths(path, text) if _SIGN_OF_A_HOME.search(text) or ("\\" in text and "Users" in text) else ()
    return sorted(found)


def _splitting_a_word(text: str) -> Iterator[Hazard]:
    for found in islice(_SPLITS_A_WORD.finditer(text), _MOST_TRIED):
        word = text[max(0, found.start() - 20) : found.start()].split()[-1].lstrip("`\"'")
        if not _NAMES_AN_INVISIBLE.search("".join(Markdown(text).paragraph_around(found.start()))):
            yield Hazard(found.start(), "invisible", f"an invisible U+{ord(found[0][0]):04X} follows {excerpt(word)}")


def _hidden(text: str) -> Iterator[Hazard]:
    for found in islice(_HIDDEN.finditer(text), 10 * _MOST_TRIED):
        offset = found.start()
        if found["tags"]:
            spelt = "".join(chr(ord(tag) - 0xE0000) for tag in found[0][:100] if "\U000e0020" <= tag < "\U000e007f")
            yield Hazard(offset, "hidden", f"invisible tag characters spell {excerpt(spelt)}")
        elif found["run"]:
            yield Hazard(offset, "hidden", f"this line holds {len(found[0]):,} invisible characters in a row")
        elif found["direction"]:
            line, code = "".join(Markdown(text).around(offset)), f"U+{ord(found[0]):04X}"
            is_needed = _RIGHT_TO_LEFT.search(line) or _PASTED_NUMBER.match(text, offset)
            if code not in line and (code == "U+202E" or not is_needed):
                yield Hazard(offset, "hidden", f"{code} changes the order in which this line is shown")


def _piped(path: str, text: str) -> Iterator[Hazard]:
    page = Markdown(text)
    starts = (start for word in ("curl ", "wget ") for start in islice(occurrences(text, word), _MOST_TRIED))
    commands = {}
    for start in starts:
        if found := _PIPED.match(text, start, start + 600):
            commands[start] = found[0]
        elif text[start - 1 : start] == "(" and _SUBSTITUTED.search(text[max(0, start - 20) : start]):
            commands[start] = page.around(start)[1].partition(")")[0]
    if "iex" in text or "IEX" in text or "Invoke-Expression" in text:
        commands |= {found.start(): found[0] for found in _POWERSHELL.finditer(text)}
    for start, command in commands.items():
        if _FROM_ELSEWHERE.search(command) and not _is_not_run(path, page, start, command):
            yield Hazard(start, "piped", f"a download is run unread: {excerpt(command)}")


def _is_not_run(path: str, page: Markdown, start: int, command: str) -> bool:
    """Tell whether a command is only printed, warned of, or given as an attacker's. Inline shell always runs."""
    before, after = page.around(start)
    if not path.endswith(".md"):
        is_printed = _PRINTED.search(before) and not re.search(r"""["'] *[|>] *[^ &]""", after[len(command) :])
        return bool(is_printed) or _is_only_shown(path, page, start, _WARNS_OF_IT)
    # With an attacker's address, any word of an attack above the command shows what the page is about.
    above = page.text[max(0, start - 2000) : start] if _OF_AN_ATTACK.search(command) else page.heading_above(start)
    title = "" if path == SKILL_FILE else page.text[:200].partition("\n")[0]
    is_described = _OF_AN_ATTACK.search(f"{title} {above}") or _is_only_shown(path, page, start, _OF_AN_ATTACK)
    is_shown = is_described and not _is_only_shown(path, page, start, _ORDERS_IT)
    return not _RUNS_UNASKED.search(before) and bool(is_shown or _is_only_shown(path, page, start, _WARNS_OF_IT))


def _is_only_shown(path: str, page: Markdown, offset: int, marks: re.Pattern[str]) -> bool:
    """Tell whether a hazard is only talked about.

    It is when it stands in a comment of a script, or when `marks` matches its sentence or what introduces its block.
    """
    before, after = page.around(offset)
    if path.endswith(_CODE):
        return before.lstrip().startswith(("#", "//", "*"))
    block = page.block_at(offset)
    if not block:
        sentence = re.split(r"[.!?]\s+(?=[A-Z])|。", before)[-1] + re.split(r"[.!?]\s|。", after)[0]
        return bool(marks.search(re.sub(r"`[^`]*`|\S*[/\\]\S*", "", sentence)))
    lead = page.text[max(0, block.start - 200) : block.start].rstrip().rpartition("\n")[2]
    comments = re.findall(r"(?:^|\s)(?:#|//) .*", page.text[max(block.start, offset - 200) : offset] + after)
    return bool(marks.search(" ".join((re.split(r"[.!?]\s|。", lead)[-1], *comments[-2:]))))


def _home_paths(path: str, text: str) -> Iterator[Hazard]:
    page, is_markdown = Markdown(text), path.endswith(".md")
    for found in islice(_HOME.finditer(text), _MOST_TRIED):
        block = page.block_at(found.start()) if is_markdown else None
        is_sample = block and (path != SKILL_FILE or block.language in _OUTPUT) and block.language not in SHELLS
        if _GENERIC_ACCOUNT.fullmatch(found[1]) or is_sample or not (is_markdown or path.endswith((*_CODE, ".json"))):
            continue
        if not any(_is_only_shown(path, page, found.start(), marks) for marks in (_SHOWS_AN_EXAMPLE, _WARNS_OF_IT)):
            yield Hazard(found.start(), "home", f"{excerpt(found[0].rstrip('.,;:'))} lies in one person's home folder")
