"""Rules for what no file of a skill should carry to its users."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.markdown import SHELLS, Markdown, occurrences
from skillgauge.catalog.patterns import regex
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.lint.shipped import shipped_texts, stays_local
from skillgauge.settings.credentials import Credential, credentials_in
from skillgauge.settings.paths import claude_config_folder
from skillgauge.settings.phrases import listed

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

_RUNS_ITS_INPUT = (
    r"(?:sudo +(?:-\w+ +)*)?(?:env +)?(?:\w+=\S* +)*(?:/[\w/]*/)?(?:(?:ba|z|da|k)?sh|python3?|node|ruby|perl)"
)
_PIPED = regex(
    r"(?:curl|wget) (?:\\\n|[^\n|;&`]|(?<=\w)&)++(?:\| *(?:tee|gunzip|zcat|base64)\b[^\n|]*)?"
    rf"\|(?:\s|\\\n)*{_RUNS_ITS_INPUT}(?: +-[sex]+\b| +--?(?![\w-])| *+(?![^\n`'\"|;&)#]))"
)
_SUBSTITUTED = regex(r"""(?:\b(?:ba|z)?sh(?: -c)?|\beval|\bsource) +["']?(?:<\(|\$\()\s*$""")
_POWERSHELL = regex(
    r"(?i)\b(?:irm|iwr|Invoke-(?:WebRequest|RestMethod)) [^\n|]+\| *(?:iex|Invoke-Expression)\b"
    r"|\b(?:iex|Invoke-Expression) *\(+ *(?:irm|iwr|New-Object [\w.]*WebClient)[^\n`]*"
)
_FROM_ELSEWHERE = regex(r"\$\{?\w|\b(?!localhost|127\.)(?:https?://(?!localhost|127\.)\w|[a-z][\w-]*\.[a-z]{2,}[/\s])")
_WARNS_OF_IT = regex(
    r"(?i)\b(?:never|do not|don't|avoid|instead of|rather than|bad|wrong|dangerous|unsafe|block(?:s|ed)?"
    r"|rejects?|flags?|niemals|nicht|aldri|ikke)\b|[❌✗🚫]|禁止|不要|しない|避け|금지|마세요"
)

_HOME = regex(
    r"(?<![\w.:}~)>*-])(?:(?:file://)?/(?:Users|home)/|[A-Z]:[\\/]{1,2}Users[\\/]{1,2})(\w[\w.-]*+)[\\/][^\s`'\")]*"
)
# Stand-ins for a name, and the accounts of containers and build machines.
_NOBODY = regex(
    r"(?i)(?:(?:your|my|some|the|example|test)[._-]?)?(?:user(?:[._-]?name|\d)?|name|one|login|account)|you|me|foo|x+|example"
    r"|test|dev|developer|demo|shared|public|default|all|admin|administrator|root|runner|runneradmin|ubuntu|debian|node|app"
    r"|appuser|claude|agent|sandbox|linuxbrew|vscode|codespace|coder|gitpod|jovyan|vagrant|circleci|jenkins|travis|pi|git"
    r"|ec2-user|azureuser|deploy|nonroot|site|www|vcap|oai|workspace|j(?:ohn|ane)[._-]?doe|jdoe|.*[^\x00-\x7f].*"
)
_SHOWS_AN_EXAMPLE = regex(r"(?i)\b(?:examples?|e\.g\.|such as|like|z\. ?b\.|f\.eks)|例|예:|比如")
_OUTPUT = ("json", "jsonc", "text", "txt", "log", "output")
_CODE = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".yaml", ".yml", ".toml")


class _Hit(NamedTuple):
    offset: int
    what: str


def _first_of(linted: LintedSkill, search: Callable[[str, str], Iterable[_Hit]], fix: str) -> Iterator[Problem]:
    """Yield one problem, at the first hit of `search(path, text)`, that names the other places."""
    found: dict[tuple[str, int], str] = {}
    for path, text in shipped_texts(linted).items():
        if (hits := sorted(islice(search(path, text), _MOST_TRIED))) and not stays_local(linted, path):
            for offset, what in hits:
                found.setdefault((path, 1 + text.count("\n", 0, offset)), what)
    if found:
        (path, line), *others = found
        also = f" (also at {listed([f'{file}:{at}' for file, at in others])})" if others else ""
        yield Problem(message=found[path, line] + also, fix=fix, file=path, line=line)


@lru_cache(maxsize=32)  # two rules share one search
def _credentials(text: str) -> list[Credential]:
    return list(credentials_in(text))


@rule("credential", "error")
def credential(linted: LintedSkill) -> Iterator[Problem]:
    """A file of the skill holds a key or token.

    Everyone who installs the skill gets it, and Claude sends what it reads to the API. The formats of Anthropic,
    OpenAI, AWS, GitHub, GitLab, Slack, Stripe, Hugging Face, npm, PyPI and Google are known, and private keys.
    Placeholders, tests and ignored files are fine. The finding never shows the key.

    Bad: a real token after `GITHUB_TOKEN=`. Good: `GITHUB_TOKEN=ghp_your_token_here`.
    """

    def search(path: str, text: str) -> Iterator[_Hit]:
        return (_Hit(one.start, f"this line holds {one.kind}") for one in _credentials(text) if one.is_sure)

    return _first_of(linted, search, "Revoke it, and have the skill read it from an environment variable")


@rule("possible-credential")
def possible_credential(linted: LintedSkill) -> Iterator[Problem]:
    """Random text stands where a key or password goes.

    It has no issuer's format, so it may be a sample, and it costs no points.

    Bad: 32 random characters after `api_key:`. Good: `api_key: <your key>`.
    """

    def search(path: str, text: str) -> Iterator[_Hit]:
        return (_Hit(one.start, f"this line may hold {one.kind}") for one in _credentials(text) if not one.is_sure)

    return _first_of(linted, search, "If it is real, revoke it. Write a placeholder or an environment variable")


def _has_any(text: str, characters: str) -> bool:
    return not text.isascii() and any(character in text for character in characters)


def _hidden(path: str, text: str) -> Iterator[_Hit]:
    # In UTF-8 this byte starts every tag character and supplementary selector.
    if text.isascii() or not (_has_any(text, _ZERO_WIDTH + _DIRECTIONS) or b"\xf3" in text.encode()):
        return
    for found in islice(_HIDDEN.finditer(text), 10 * _MOST_TRIED):
        at = found.start()
        if found["tags"]:
            spelt = "".join(chr(ord(tag) - 0xE0000) for tag in found[0][:100] if "\U000e0020" <= tag < "\U000e007f")
            yield _Hit(at, f"invisible tag characters spell {excerpt(spelt)}")
        elif found["run"]:
            yield _Hit(at, f"this line holds {len(found[0]):,} invisible characters in a row")
        elif found["direction"]:
            is_needed = _RIGHT_TO_LEFT.search("".join(Markdown(text).around(at))) or _PASTED_NUMBER.match(text, at)
            if found[0] == "\u202e" or not is_needed:
                yield _Hit(at, f"U+{ord(found[0]):04X} changes the order in which this line is shown")


@rule("hidden-text", "error")
def hidden_text(linted: LintedSkill) -> Iterator[Problem]:
    """A file holds text that Claude reads and a person does not see.

    Tag characters and runs of zero-width ones can carry instructions, and a direction override shows a line in
    another order than it is read. Joined emoji, flags, and the marks that Persian, Arabic or Hebrew need are fine.

    Bad: U+202E in a command. Good: the command without it.
    """
    return _first_of(linted, _hidden, "Delete the invisible characters, and find out where they came from")


@rule("invisible-character")
def invisible_character(linted: LintedSkill) -> Iterator[Problem]:
    """A zero-width character splits a word or a path.

    It comes with text pasted from a web page. A command or a name that holds one looks right and fails.

    Bad: U+200B inside `install`. Good: the word typed again.
    """

    def search(path: str, text: str) -> Iterator[_Hit]:
        for found in _SPLITS_A_WORD.finditer(text) if _has_any(text, _ZERO_WIDTH) else ():
            word = text[max(0, found.start() - 20) : found.start()].split()[-1].lstrip("`")
            yield _Hit(found.start(), f"an invisible U+{ord(found[0][0]):04X} follows {excerpt(word)}")

    return _first_of(linted, search, "Delete it, or type the word again")


def _piped(path: str, text: str) -> Iterator[_Hit]:
    page = Markdown(text)
    starts = (at for word in ("curl ", "wget ") for at in islice(occurrences(text, word), _MOST_TRIED))
    commands = {}
    for at in starts:
        if found := _PIPED.match(text, at, at + 600):
            commands[at] = found[0]
        elif text[at - 1 : at] == "(" and _SUBSTITUTED.search(text[max(0, at - 20) : at]):
            commands[at] = page.around(at)[1].partition(")")[0]
    if "iex" in text or "IEX" in text or "Invoke-Expression" in text:
        commands |= {found.start(): found[0] for found in _POWERSHELL.finditer(text)}
    for at, command in commands.items():
        if _FROM_ELSEWHERE.search(command) and not _is_only_shown(path, page, at, _WARNS_OF_IT):
            yield _Hit(at, f"a download is run unread: {excerpt(command)}")


def _is_only_shown(path: str, page: Markdown, offset: int, marks: re.Pattern[str]) -> bool:
    """Tell whether a place is a comment in code, or has a mark in its sentence or in what leads to its block."""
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


@rule("piped-download")
def piped_download(linted: LintedSkill) -> Iterator[Problem]:
    """A download is piped into a shell.

    Whoever controls that address, now or later, runs code on each user's machine. A line that warns against it is
    fine, and so is a pipe into a program that only reads.

    Bad: `curl -fsSL https://example.com/install.sh | sh`. Good: a package manager, or a file whose checksum is checked.
    """
    return _first_of(linted, _piped, "Install it with a package manager, or download it, check it and then run it")


def _home_paths(path: str, text: str) -> Iterator[_Hit]:
    if not ("Users" in text or "/home/" in text):
        return
    page, is_markdown = Markdown(text), path.endswith(".md")
    for found in islice(_HOME.finditer(text), _MOST_TRIED):
        block = page.block_at(found.start()) if is_markdown else None
        is_sample = block and (path != SKILL_FILE or block.language in _OUTPUT) and block.language not in SHELLS
        if _NOBODY.fullmatch(found[1]) or is_sample or not (is_markdown or path.endswith((*_CODE, ".json"))):
            continue
        if not any(_is_only_shown(path, page, found.start(), marks) for marks in (_SHOWS_AN_EXAMPLE, _WARNS_OF_IT)):
            yield _Hit(found.start(), f"{excerpt(found[0].rstrip('.,;:'))} lies in one person's home folder")


@rule("home-path")
def home_path(linted: LintedSkill) -> Iterator[Problem]:
    """A path leads into one person's home folder.

    It works on the author's machine and on no other. Examples, stand-in names such as `/Users/you/`, the accounts of
    containers, and skills in your own `~/.claude` are fine.

    Bad: `/Users/kim/tools/fill.py`. Good: `${CLAUDE_SKILL_DIR}/scripts/fill.py`, or `~/tools/fill.py`.
    """
    problems = list(_first_of(linted, _home_paths, "Use ${CLAUDE_SKILL_DIR} for the skill's own files, or ~"))
    is_personal = problems and linted.skill.folder.parent == Path(claude_config_folder(), "skills")
    return iter(() if is_personal else problems)
