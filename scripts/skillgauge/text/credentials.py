"""Finding credentials in text, and telling them from placeholders. Also the usual names of files that hold them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from string import ascii_letters, digits
from typing import NamedTuple

from skillgauge.text.patterns import regex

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
_ANY_FORMAT = regex("|".join(_FORMATS.values()))
_WEBHOOK = r"hooks\.slack\.com/services/T\w+/B\w+/\Z"
_PRIVATE_KEY = r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|[\"',+]|[A-Z][\w-]+: .*)+([A-Za-z0-9+/]{40,})"
_PASSWORD_IN_URL = r"://[\w.%-]{1,64}:([^\s@/<>{}$\[\]`'\"]{8,100})@(?!localhost|127\.|[\w.-]*example)[\w-]+\."
_NAMED_SECRET = (
    r"(?i)(?:(?:api|access|secret|private|auth|licen[cs]e)[_ -]?key|secret|token|passw(?:or)?d)"
    r"""["'`*]* ?(?:[=:]|is) *["'`]?\Z|\bbearer \Z"""
)
_PLACEHOLDER = r"(?i)example|sample|dummy|fake|placeholder|redacted|changeme|replace|your|test|xxxx|0000|deadbeef"
_MOST_RUNS_TRIED = 5000
_KEY_CHARACTERS = ascii_letters + digits + "_-"
_LONG_RUN = b"a" * 20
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
    """Where a credential lies in a text, in characters, and what kind it is.

    `is_sure` is true when it has its issuer's format, and false when it is only random text after a word like "token".
    """

    start: int
    end: int
    kind: str
    is_sure: bool = True


def credentials_in(text: str) -> Iterator[Credential]:
    """Yield the keys, tokens and passwords in a text. Placeholders and samples are left out."""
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


def long_runs(text: str, also: str = "") -> Iterator[tuple[int, int]]:
    """Yield the span of each run of 20 or more letters, digits, `_`, `-` and the characters in `also`.

    Translating the text and searching it plainly takes a tenth of the time that a regular expression does.
    """
    marks, end = text.encode("ascii", "replace").translate(_marks_for(_KEY_CHARACTERS + also)) + b" ", 0
    while (start := marks.find(_LONG_RUN, end)) >= 0:
        end = marks.find(b" ", start)
        yield start, end


@cache
def _marks_for(characters: str) -> bytes:
    """Return a table that translates each of the characters to "a", and every other byte to a space."""
    return bytes(ord("a" if chr(byte) in characters else " ") for byte in range(256))


def _in_run(text: str, start: int, end: int) -> Credential | None:
    run, before = text[start:end], text[max(0, start - 80) : start]
    if _ANY_FORMAT.fullmatch(run):
        kind, found = next((kind, match) for kind, form in _FORMATS.items() if (match := re.fullmatch(form, run)))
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


def _is_mixed(secret: str) -> bool:
    """Tell whether letters and digits alternate more often than they do in a name or a version."""
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", secret)) >= max(2, len(secret) // 10)


def _is_random(secret: str) -> bool:
    in_order = sum(ord(b) - ord(a) in (0, 1) for a, b in pairwise(secret.lower()))
    is_words = re.fullmatch(r"(?:[A-Za-z]+[_-]){2,}[A-Za-z]+", secret)
    return len(set(secret)) > 5 and in_order < len(secret) / 2 and not is_words and not re.search(_PLACEHOLDER, secret)
