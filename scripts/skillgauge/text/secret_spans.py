"""Where a text may hold a secret: by its format, by the words before it, or because it looks random.

This errs towards finding one, since it only decides what is masked. `credentials.py` is stricter, because lint accuses
an author of what it finds. Patterns are compiled when first used, so that importing this module costs no time.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

from skillgauge.text.credentials import credentials_in, long_runs

Span = tuple[int, int]
_compiled = cache(lambda pattern: re.compile(pattern, re.ASCII))
_ESCAPE = r'\\(?<!\\\\)\\*+(["nrt/]|u[0-9a-fA-F]{4})'

# The names of secrets, in small letters. The vague ones also name ordinary things, as in "sort_key" and "first pass".
_PASSWORD = (
    r"pass(?:w(?:or)?[dt]|phrase|code|ord)|_pass\b|pwd|pw\b|psk\b"
    r"|contraseña|mot de passe|пароль|Пароль|パスワード|密码|비밀번호"
)
_KEY = r"(?:api|access|secret|private|auth|licen[cs]e|encryption|signing|master)[ _-]?key(?:_base)?|secret(?:_id)?|密钥"
SECRET_NAME = rf"{_PASSWORD}|{_KEY}|token|トークン"
_VAGUE_NAME = r"key|pass|auth|credentials?|creds|sig(?:nature)?|salt|session(?:_?id)?|キー"

# What follows a name. A bare value ends at a space, a quote or another script, and before the next parameter of a URL.
_QUOTED = r"""(?P<quote>["'`])(?P=quote){0,2}([^\s"'`,:;)\]}][^\n]{0,500}?)(?P=quote)"""
_BARE = r"""((?:[!#-%(-+\--:=-_a-~À-ɏ]|[&;,](?![\w ]{1,30}[=:])|<(?!/)){1,200}(?<![,.;:*)\]}\\]))"""
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_ASSIGNED = r"""["'`*\]]{0,3}[ \t]{0,40}(?:=>|:=|=(?!=)|：|:(?=[\s"'*]))(?:\*\* )?[ \t]{0,40}"""
# It has capitals, small letters, digits and symbols, as sites ask for.
_STRONG_PASSWORD = r"(?=[\w!#$%^&*@]{8})(?=\w{1,30}[!#$%^&*@])(?=\S{0,30}\d)([A-Z][a-z\d@][\w!#$%^&*]{6,38})"
_IS = r"(?: (?:is|was|to|as|er|ist|es|est|\|):?(?= )|[:=：はが是为은는])"

# Values that are no secret: a template or a variable, a sample, a count, a path or a URL, and a keyword.
_PLACEHOLDER = (
    r"\[credential|\{\{|\{[\w.]+[(\[]|[<\[{(%]+[\w .!-]*\W*\Z|.*\$[{(][A-Za-z{]|\$[A-Z_]+\b|\$[a-z][A-Za-z_]*\Z"
    r"|[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)\Z|(?i:(?:.*[_ -])?(?:your|xxxx|\*\*\*))"
    r"|[\W\d]{0,3}\Z|\W*\Z|(?:~|\.\.?)?/[a-z._-]+(?:/|\Z)|\w+://"
    r"|(?i:true|false|null|none|nil|undefined|str|string|bool|boolean|number|bytes|text|bearer)\W*\Z"
)
# A call, an attribute, or a name such as new_password.
_CODE = rf"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?\Z|(?i:[a-z_]*(?:{SECRET_NAME}|key|str|bytes))\Z"
# A short word, or one that goes on a sentence, as in "my password is expired".
_PROSE = (
    r"[A-Za-z][a-z]{0,4}\Z|[A-Za-z][a-z]{1,9}(?:ed|ing|ly|ble|[ae]nt|ect|ive|ure|al|ion|ous)\Z"
    r"|(?:already|always|enough|hidden|invalid|longer|please|simple|strong|unknown|written)\Z"
)
# Such as us-east-1, notes.v2.md, JIRA-123, an e-mail address, OAuth2 and 30min.
_TERM = (
    r"(?:[a-z]+\d{0,2}|[A-Z]+|[A-Z][a-z]+(?!_)|\d+[a-z]{0,2})?(?:[-_./:=]+(?:[A-Za-z]+\d{0,2}|\d+[a-z]{0,2}))+/?\Z"
    r"|[\w.+-]+@[\w.-]+\.[a-z]{2,}\Z|#[0-9A-Fa-f]+\Z|[A-Z]{2,4}\d{1,4}\Z"
    r"|(?i:(?:o?auth|sha|base|aes|rsa|ed|x|argon|pbkdf|utf|fido|u?int)\d+[a-z]{0,3}|\d+[a-z]+)\Z"
)

HASH_OR_UUID = r"(?i)(?<![0-9a-f])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{20,})"
_MORE_THAN_A_NAME = "[A-Z]|[a-z0-9]{16}|-[0-9a-f]{12}"
_CALLED_SECRET = rf"(?i)(?:{SECRET_NAME}|(?<![a-z])(?:key|auth|credential|webhook|pat|dsn))s?(?![a-z])"
_CALLED_PUBLIC = (
    r"(?i)(?:commit|sha\d*|md5|hash|checksum|digest|etag|trace|base64|(?<![a-z])(?:uu|gu)?id)s?(?: is)?\W{1,4}\Z"
)
# An integrity hash, and the first bytes of a PNG, a JPEG and a GIF in base64.
_PUBLIC_STARTS = ("sha1-", "sha256-", "sha384-", "sha512-", "iVBORw0K", "/9j/", "R0lGOD")


def _is_real_value(value: str) -> bool:
    """Tell whether a value is a real one, and not a placeholder, a variable or a keyword."""
    return not _compiled(_PLACEHOLDER).match(value)


def _is_literal(value: str) -> bool:
    """Tell whether a value is written out, and is neither code that fetches it nor the rest of a sentence."""
    return _is_real_value(value) and not _compiled(f"{_CODE}|{_PROSE}").match(value)


def _looks_random(value: str) -> bool:
    """Tell whether a value mixes letters with digits or symbols, or is long and has no words."""
    is_mixed = re.search("[A-Za-z]", value) and re.search(r"[\d#$%^&*]|!.", value)
    is_odd = (is_mixed and len(value) >= 6) or (len(value) >= 16 and _has_few_words(value))
    return is_odd and " " not in value and not _compiled(_TERM).match(value) and _is_literal(value)


# Each key is searched for in the text in small letters. Each pattern under it is then tried on what follows, and the
# last group that it matches is a secret if the function beside it agrees.
_RULES: dict[str, dict[str, Callable[[str], bool]]] = {
    r"-----begin [a-z ]{0,20}private key[a-z ]{0,9}-----": {r"\s*+((?:[\w+/=:,\s]|-(?!----))*[\w+/=])": bool},
    r"hooks?\.": {r"[\w.]{1,40}/(?:services/|hooks/catch/|webhookb2/|workflows/|triggers/)([\w/@-]{12,})": bool},
    "://": {r"[^\s/:@]{0,100}:([^\s/]{1,200})@": _is_real_value, r"([^\s/:@]{1,200})@": _looks_random},
    "authorization": {rf"(?i){_ASSIGNED}[\"']?(?:basic|bearer|token|api-?key) +{_BARE}": _is_real_value},
    "bearer |basic ": {_BARE: _looks_random},
    "cookie": {rf"{_ASSIGNED}[\"']?([\w.-]+=[^\s\"'`;]+(?:; ?[\w.-]+=[^\s\"'`;]+)*)": bool},
    " -u | --user[ =]": {rf"[\"']?[\w.@-]+:(?!\d+\s){_BARE}": _is_real_value},
    "mysql|mariadb": {rf".{{0,100}}? -p{_VALUE}": _is_real_value},
    "sshpass|redis-cli|(?:docker|az|oc) login": {rf".{{0,100}}? -[pa] {_VALUE}": _is_literal},
    "identified by |with password ": {f"(?!`){_QUOTED}": _is_real_value},
    "log[ -]?in|sign[ -]?in|credentials|creds": {rf"\b[^\n/]{{0,40}}? [\w.@-]+(?: / |[:/]){_VALUE}": _looks_random},
    "pass|auth|user|login|secure|sql|unlock|connect|ldap|admin": {
        rf"(?s).{{0,80}}?(?<![^\s\"'`(,/:=]){_STRONG_PASSWORD}": _looks_random
    },
    "seed phrase|recovery phrase|mnemonic|app password": {
        rf"(?:{_ASSIGNED}|{_IS} )[\"']?((?:[a-z]{{3,}} ){{5,23}}[a-z]{{3,}}|(?:[a-z]{{4}} ){{3}}[a-z]{{4}}\b)": bool
    },
    "pin ": {r"(?<![A-Za-z]....)(?:is|code|=) ?(\d{4,8})\b": bool},
    "requirepass ": {_VALUE: _is_literal},
    rf"--[a-z-]{{0,20}}(?:{SECRET_NAME}) ": {rf"(?!-){_VALUE}": _is_literal},
    _PASSWORD: {
        rf" (?:is|was):? {_VALUE}": _is_literal,
        r""" ["']([^\s"']{1,100})["']""": _is_literal,
        rf"(?<=[a-z]Password)[( ](?!`){_QUOTED}": _is_real_value,  # a setter
        r" = (\w+(?: (?!if |or |and )[\w!#%&*@-]+){1,11})\r?(?:\n|\Z)": _is_literal,  # several words, in an INI file
    },
    f"{_PASSWORD}|{_KEY}": {rf"(?:{_ASSIGNED}|>(?=[^<\s]{{1,500}}</)){_BARE}": _is_literal},
    SECRET_NAME: {
        _ASSIGNED + _QUOTED: _is_real_value,
        rf"(?<=[A-Z])={_BARE}": _is_real_value,  # an environment variable
        rf"[\"']?\s{{1,40}}value{_ASSIGNED}{_VALUE}": _is_real_value,
        rf"[\w-]{{1,20}}{_ASSIGNED}{_VALUE}": _looks_random,  # as in PASSWORD_STAGING
        rf"(?:[\"'], ?|[ \t>]{{1,40}}){_VALUE}": _looks_random,
        rf"(?: [\w'@.-]{{1,40}}){{1,6}}?{_IS} {_VALUE}": _looks_random,
    },
    f"{SECRET_NAME}|{_VAGUE_NAME}": {rf"(?:{_ASSIGNED}|{_IS} ?){_VALUE}": _looks_random},
}
# Whatever a key of `_RULES` matches holds one of these, which are much quicker to look for than the key.
_HINTS = (
    *("pass", "pw", "psk", "pin ", "key", "secret", "token", "auth", "cred", "sig", "salt", "session", "cookie"),
    *("://", "bearer", "basic", "user", " -u ", "log", "sql", "mariadb", "redis", "identified", "phrase", "mnemonic"),
    *("hook", "secure", "unlock", "connect", "ldap", "admin"),
    *("contraseña", "ароль", "パスワード", "トークン", "キー", "密", "비밀번호"),
)
_RULES_WITH_HINT = {hint: [words for words in _RULES if hint in words] for hint in _HINTS}
# Each of these is a secret as a whole, even if it is a sample. It is searched for only in a text that holds its key.
_FORMATS = {
    "eyJ": r"eyJ(?<![\w-]...)[\w-]{6,}(?:\.[\w-]+){1,4}",  # a JSON Web Token
    "sk-": r"sk-(?<![\w-]...)(?:ant|proj)-[\w-]+",
    "ghp_": r"ghp_\w{20,}",
    "glpat-": r"glpat-[\w-]{20,}",
    "xox": r"xox[a-z]-\d[\w-]{10,}",
    "IA": r"A[KS]IA[A-Z\d]{16}",
    ":AA": r"\d{8,10}:AA[\w-]{30,}",  # a Telegram bot's token
    "password": r"(?<!\S)(?=\S{0,30}\d)\S{6,40}(?= (?:as|is) (?:the|my|our) (?:\w+ )?password)",
    "$": r"\$(?:2[aby]|[156y]|apr1|argon2\w{1,2})\$[\w./$=,+]{20,}",  # a password's hash
}


def secret_spans(text: str) -> Iterator[Span]:
    """Yield spans in no order. They may overlap. JSON's escapes, even nested ones, are read as what they stand for."""
    if "\\" not in text:
        yield from _in_plain_text(text)
        return
    # Where each escape lies in the plain text, and how many characters the first 0, 1, 2... escapes save.
    places, saved = list[int](), [0]
    for escape in _compiled(_ESCAPE).finditer(text):
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
    for start, end in _in_plain_text(_compiled(_ESCAPE).sub(lambda escape: json.loads(f'"\\{escape[1]}"'), text)):
        yield start + saved[bisect_left(places, start)], end + saved[bisect_left(places, end)]


def _in_plain_text(text: str) -> Iterator[Span]:
    if len(text) == 32 and re.fullmatch("[0-9a-f]+", text):  # one of our own content keys
        return
    yield from _after_words(text)
    for hint, pattern in _FORMATS.items():
        if hint in text:
            yield from (found.span() for found in _compiled(pattern).finditer(text))
    if runs := [run for run in long_runs(text, also="+/") if _compiled(_MORE_THAN_A_NAME).search(text, *run)]:
        yield from (span for start, end in runs for span in _in_run(text, start, end))
        yield from ((found.start, found.end) for found in credentials_in(text))


def _after_words(text: str) -> Iterator[Span]:
    # Bytes lower only ASCII letters, so the offsets stay the same.
    """Yield the secrets that follow a word such as "password", by the patterns of `_RULES`."""
    lowered = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    for words in {words for hint in _HINTS if hint in lowered for words in _RULES_WITH_HINT[hint]}:
        for name in _compiled(words).finditer(lowered):
            for pattern, is_secret in _RULES[words].items():
                found = _compiled(pattern).match(text, name.end())
                if found and found.lastindex and is_secret(found[found.lastindex]):
                    yield found.span(found.lastindex)


def _in_run(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield a long run of a key's characters if it looks random, or else those parts of a path that do."""
    run, before = text[start:end], text[max(0, start - 60) : start].rpartition("\n")[2]
    is_url = "/" in run and (run.startswith("//") or before.endswith("."))
    if not is_url and (_is_base64(run) or ("/" not in run and _is_key(run, before, text[end : end + 2]))):
        if not run.startswith(_PUBLIC_STARTS) and not _compiled(_CALLED_PUBLIC).search(before):
            # A token may have further parts, joined by dots.
            earlier = _compiled(r"(?:[\w-]{6,}\.){1,2}\Z").search(before)
            later = _compiled(r"(?:\.[\w-]{6,}){1,4}|==?").match(text, end)
            yield start - len(earlier[0]) if earlier else start, later.end() if later else end
    elif "/" in run:
        for part in re.finditer("[^/]{20,}", run):
            yield from _in_run(text, start + part.start(), start + part.end())


def _is_key(run: str, before: str, after: str) -> bool:
    """Tell whether a run that is not base64, such as one in hexadecimal or in capitals, is a key.

    A UUID or a commit's hash is ordinary, unless it is called a secret. An issuer's key in hexadecimal has 32 digits,
    or a short prefix.
    """
    if found := _compiled(HASH_OR_UUID).search(run):
        prefix = run[: found.start()]
        is_in_a_path = before.endswith("/") or re.match(r"\.\w", after)
        is_second_part = re.search(r"[A-Za-z0-9]{14}\.\Z", before)
        has_prefix = (0 < len(prefix) <= 12 or is_second_part) and prefix != "0x" and "-" not in found[0]
        has_key_length = len(found[0]) == 32 and not prefix
        is_named = _compiled(_CALLED_SECRET).search(f"{before} {prefix}")
        is_secret = is_named or ((has_prefix or has_key_length) and not is_in_a_path)
        return bool(is_secret) and not _compiled(_CALLED_PUBLIC).search(prefix)
    pieces = (piece for piece in re.findall("[A-Za-z0-9]{16,}", run) if len(re.findall(r"\D\d|\d\D", piece)) > 2)
    return any(_has_few_words(piece) or (len(piece) >= 20 and (piece.isupper() or piece.islower())) for piece in pieces)


def _is_base64(run: str) -> bool:
    """Tell whether capitals are about as common as small letters and scattered among them, unlike in camelCase."""
    capitals, small = sum(map(str.isupper, run)), sum(map(str.islower, run))
    if 5 * min(capitals, small) <= max(capitals, small):
        return False
    return len(re.findall("[a-z0-9][A-Z]|[A-Z][0-9]|[0-9][a-z]", run)) > len(run) / 10 and _has_few_words(run)


def _has_few_words(run: str) -> bool:
    """Tell whether few characters lie in pieces that can be pronounced. A short name has less room for words."""
    pieces = re.findall("[A-Z][a-z]{2,}|[a-z]{3,}|[A-Z]{4,}(?![a-z])|API|I[dns]|O[fnr]|No|To|By", run)
    words = (piece for piece in pieces if re.search("(?i)[aeiouy]", piece) and not re.search("(?i)[^aeiouy]{5}", piece))
    return sum(map(len, words)) < (0.7 if len(run) >= 30 else 0.6) * len(run)
