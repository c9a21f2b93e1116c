"""Finding credentials in text, and telling them from placeholders. Masking them, and what else names a person."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from string import ascii_letters, digits
from typing import NamedTuple

# Each issuer's format. The group is the part that is random.
_FORMATS = {
    "an Anthropic key": r"sk-ant-(?:[a-z]+\d\d-)?([\w-]{32,})",
    "an OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-([\w-]{32,})|([A-Za-z0-9]{48}))",
    "an AWS access key": r"A[KS]IA([A-Z0-9]{16})",
    "a GitHub token": r"gh[pousr]_([A-Za-z0-9]{36,})|github_pat_(\w{50,})",
    "a GitLab token": r"glpat-([\w-]{20,})",
    "a Slack token": r"x(?:ox[abeprs]|app)-(?:\d+-)+([A-Za-z0-9-]{20,})",
    "a live Stripe key": r"[rs]k_live_([A-Za-z0-9]{20,})",
    "a Hugging Face token": r"hf_([A-Za-z0-9]{34,})",
    "an npm token": r"npm_([A-Za-z0-9]{36})",
    "a PyPI token": r"pypi-AgE([\w-]{50,})",
    "a Google client secret": r"GOCSPX-([\w-]{28})",
}
_WEBHOOK = r"hooks\.slack\.com/services/T\w+/B\w+/\Z"
_PRIVATE_KEY = r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|[\"',+]|[A-Z][\w-]+: .*)+([A-Za-z0-9+/]{40,})"
_PASSWORD_IN_URL = r"://[\w.%-]{1,64}:([^\s@/<>{}$\[\]`'\"]{8,100})@(?!localhost|127\.|[\w.-]*example)[\w-]+\."
_NAMED_SECRET = (
    r"(?i)(?:(?:api|access|secret|private|auth|licen[cs]e)[_ -]?key|secret|token|passw(?:or)?d)"
    r"""["'`*]* ?(?:[=:]|is) *["'`]?\Z|\bbearer \Z"""
)
_STANDS_IN = r"(?i)example|sample|dummy|fake|placeholder|redacted|changeme|replace|your|test|xxxx|0000|deadbeef"
_MOST_RUNS_TRIED = 5000
_KEY_CHARACTERS = ascii_letters + digits + "_-"
_LONG_RUN = b"a" * 20

# What only looks like a secret. Accusing an author of these would be wrong, and masking them costs little.
_SECRET_NAME = (
    r"(?:(?:api|access|secret|private|auth|licen[cs]e)[ -]?key|[_-]key|secret|token|pass(?:w(?:or)?d|phrase)?|pwd)"
)
_VALUE = r"""(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|([^\s"'`]+))"""
_NAME_HINTS = ("key", "secret", "token", "pass", "pwd")
# Each pattern, with words of which a match holds one. They are much quicker to search for.
_LOOKALIKES = {
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)": ("private key",),
    r"(?<![\w-])(eyJ[\w-]{6,}(?:\.[\w-]+){0,4})": ("eyj",),
    r"(?<![\w-])((?:sk-|xox[a-z]-|glpat-|AIza|A[KS]IA)[\w-]{12,})": ("sk-", "xox", "glpat", "aiza", "akia", "asia"),
    r"(?<![\w-])((?:[rs]k_(?:live|test)|gh[pousr]|github_pat|hf)_[\w-]{12,})": ("_",),
    r"hooks\.slack\.com/(\S+)": ("slack",),
    r"://([^\s/:@]*:[^\s/]+)@": ("://",),
    r"(?i)authorization[\"']?: *[\"']?(?:(?:basic|bearer|token) +)?([^\s\"']{6,})": ("authorization",),
    r"(?i)cookie: *([^\n\"']{6,})|bearer +(?=\S*\d)([^\s\"']{6,})": ("cookie", "bearer"),
    rf"(?i){_SECRET_NAME}[\"'`*]* *(?:=>|[=:：])[ *]*{_VALUE}": _NAME_HINTS,
    rf"(?i)--[a-z-]{{0,20}}{_SECRET_NAME} +{_VALUE}": ("--",),
    rf"(?i)(?:password|passphrase|パスワード|密码) *(?:is\b|was\b|は|是|[:：]) *{_VALUE}": (
        "pass",
        "パスワード",
        "密码",
    ),
    rf"(?i){_SECRET_NAME} +(?:is +|to +)?(?=[^\s\d]{{0,40}}\d)(?=\S{{6}}){_VALUE}": _NAME_HINTS,
    r"(?:-u|--user) +[^\s:]+:(\S+)": ("-u",),
}
_KEY_LIKE = r"[A-Za-z0-9+/_-]{16,}={0,2}"
# Japanese and Chinese put no space round an address or a path, so these do not use \w.
_LATIN = "A-Za-z0-9_À-ɏ"
_EMAIL = rf"(?<![{_LATIN}.%+-])(?!git@)[{_LATIN}.%+'-]{{1,64}}(?:@|%40)(?:[{_LATIN}-]+\.)+[A-Za-z]{{2,}}"
_ACCOUNT = rf"(?:[\w.@-]+(?: [A-Z]\w+)?(?=/)|[{_LATIN}.@-]*[{_LATIN}]|\w+)"
_HOME = (
    rf"(?i:[A-Z]:[\\/]+Users[\\/]+)(?:[^\\/\s:\"']+(?: [^\\/\s:\"']+)?(?=[\\/])|{_ACCOUNT})"
    rf"|(?:/mnt/[a-z])?/Users/{_ACCOUNT}"
    rf"|(?:/var|/usr|(?<=\\n)|(?<=-[A-Z])|(?<![{_LATIN}.~-]))/home/{_ACCOUNT}"
    rf"|(?<![{_LATIN}.~/-])/root\b"
    r"|(?<![\w-])-(?:Users|home)-[^\W_]+"  # as Claude Code names a project's folder
)
_SECRET_FILE = (
    r"(?i).*\.env|\.env(?!\.(?:example|sample|template)$).*|.*\.(?:pem|key|p12|pfx|jks|keystore|kdbx|tfstate)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg)"
    r"|credentials|token\.(?:json|txt|pickle)"
    r"|(?:.*[._-])?(?:credentials?|secrets?|(?:access|auth|api).?(?:token|key)s?|service.?account(?:key)?|cookies)"
    r"(?:[._-].*)?\.(?:json|ya?ml|toml|ini|txt)"
)


def names_a_secret(name: str) -> bool:
    """Tell whether the last part of a path is a usual name for a file of keys or passwords."""
    return bool(re.fullmatch(_SECRET_FILE, name.rpartition("/")[2]))


class Credential(NamedTuple):
    """Offsets count characters. It `is_sure` when it has its issuer's format, and is not just random text by a name."""

    start: int
    end: int
    kind: str
    is_sure: bool = True


def credentials_in(text: str) -> Iterator[Credential]:
    for start, end in islice(long_runs(text), _MOST_RUNS_TRIED):
        run = text[start:end]
        is_a_name = run.replace("-", "").replace("_", "").isalpha() and not run.startswith(("AKIA", "hf_", "gh", "sk-"))
        if not is_a_name and (found := _in_run(text, start, end)):
            yield found
    if "K" in text and "PRIVATE KEY" in text:
        keys = (key for key in re.finditer(_PRIVATE_KEY, text) if _is_random(key[1][-30:]))
        yield from (
            Credential(key.start(1), max(key.end(), text.find("-----", key.end())), "a private key") for key in keys
        )
    if "@" in text and "://" in text:
        urls = (url for url in re.finditer(_PASSWORD_IN_URL, text) if _is_random(url[1]) and _is_mixed(url[1]))
        yield from (Credential(*url.span(1), "a password in a URL", is_sure=False) for url in urls)


def masked(text: str) -> str:
    for start, end, _, _ in sorted(credentials_in(text), reverse=True):
        text = f"{text[:start]}[credential]{text[end:]}"
    return text


def without_secrets(text: str) -> str:
    """Mask credentials, and err towards masking: samples, hashes and whatever follows "password:" go too."""
    spans, small = [one[:2] for one in credentials_in(text)], text.lower()
    patterns = (pattern for pattern, hints in _LOOKALIKES.items() if any(hint in small for hint in hints))
    spans += (one.span(one.lastindex or 0) for pattern in patterns for one in re.finditer(pattern, text, re.ASCII))
    spans += (span for run in re.finditer(_KEY_LIKE, text) for span in _keys_in(run))
    parts, done = [], 0
    for start, end in sorted(spans):
        parts += [text[done:start], "[credential]"] if start >= done else []
        done = max(done, end)
    return "".join(parts) + text[done:]


def anonymised(text: str) -> str:
    """Return text that may be committed: without secrets, e-mail addresses or home folders."""
    text = without_secrets(text)
    if "@" in text or "%40" in text:
        text = re.sub(_EMAIL, "[e-mail]", text)
    if len(home := os.path.expanduser("~")) > 1 and home in text:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", "~", text, flags=re.ASCII)
    return re.sub(_HOME, "~", text) if any(word in text.lower() for word in ("users", "home", "/root")) else text


def _keys_in(run: re.Match[str]) -> Iterator[tuple[int, int]]:
    """Yield the whole of a run that may be base64, and otherwise those parts of a path that look random."""
    if _switches_case(run[0]) or ("/" not in run[0] and _looks_random(run[0])):
        yield run.span()
    elif "/" in run[0]:
        parts = (part for part in re.finditer("[^/]{16,}", run[0]) if _looks_random(part[0]))
        yield from ((run.start() + part.start(), run.start() + part.end()) for part in parts)


def _looks_random(run: str) -> bool:
    """Names such as release-2024-v2-notes come in short pieces, where a key has a long one or is a UUID."""
    pieces = re.findall("[A-Za-z0-9]{12,}", run)
    is_mixed = any(_is_mixed(piece) and len(re.findall(r"\d", piece)) > 2 for piece in pieces)
    is_uuid = re.search(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-", run)
    is_long = any(len(piece) >= 24 and not piece.isalpha() for piece in pieces)
    return bool(is_mixed or is_uuid or is_long or _switches_case(run))


def _switches_case(run: str) -> bool:
    """Tell whether capitals are about as common as small letters and scattered among them, unlike in camelCase."""
    capitals, small = sum(map(str.isupper, run)), sum(map(str.islower, run))
    switches = len(re.findall("[a-z0-9][A-Z]|[A-Z][0-9]|[0-9][a-z]", run))
    return 4 * min(capitals, small) > max(capitals, small) and switches > len(run) / 8


def long_runs(text: str, also: str = "") -> Iterator[tuple[int, int]]:
    """Yield the spans that could be a key, which may `also` hold some more characters.

    One translation and a plain search take a tenth of a pattern's time.
    """
    marks, end = text.encode("ascii", "replace").translate(_marks_for(_KEY_CHARACTERS + also)) + b" ", 0
    while (start := marks.find(_LONG_RUN, end)) >= 0:
        end = marks.find(b" ", start)
        yield start, end


@cache
def _marks_for(characters: str) -> bytes:
    return bytes(ord("a" if chr(byte) in characters else " ") for byte in range(256))


def _in_run(text: str, start: int, end: int) -> Credential | None:
    run, before = text[start:end], text[max(0, start - 80) : start]
    if _any_format().fullmatch(run):
        kind, found = next((kind, one) for kind, form in _FORMATS.items() if (one := re.fullmatch(form, run)))
        return Credential(start, end, kind) if _is_random(found[found.lastindex or 0]) else None
    if not (_is_mixed(run) and _is_random(run)):
        return None
    if re.search(_WEBHOOK, before):
        return Credential(start, end, "a Slack webhook")
    # A sample JWT, a UUID and a publishable key are common in documentation, and open nothing.
    is_public = re.match(r"eyJ|pk_|[0-9a-f]{8}-[0-9a-f]{4}-", run)
    if before.endswith(("/", "+")):  # the run is a later part of a key in base64
        before = before.rstrip(f"{ascii_letters}{digits}/+")
    if run.startswith("AIza") or (not is_public and re.search(_NAMED_SECRET, before)):
        return Credential(start, end, "a key or password", is_sure=False)
    return None


@cache
def _any_format() -> re.Pattern[str]:
    return re.compile("|".join(_FORMATS.values()))


def _is_mixed(secret: str) -> bool:
    """Tell whether letters and digits take turns, as they do in no name or version."""
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", secret)) >= max(2, len(secret) // 10)


def _is_random(secret: str) -> bool:
    in_order = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(secret.lower()))
    is_words = re.fullmatch(r"(?:[A-Za-z]+[_-]){2,}[A-Za-z]+", secret)
    return len(set(secret)) > 5 and in_order < len(secret) / 2 and not is_words and not re.search(_STANDS_IN, secret)
