"""The one masker. Whatever is printed, posted or written for others to read goes through `masked` first.

Mask a record before a view renders it: once text is escaped for XML or Markdown, a secret is no longer recognised.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar, cast

from skillgauge.text.secret_spans import HASH_OR_UUID, SECRET_NAME, Span, secret_spans

Shared = TypeVar("Shared")
MASK = "[credential]"

# The keys of a record whose values are places, content keys and pictures. Programs read them back, so they stay whole.
_VERBATIM = frozenset(
    {
        *("path", "paths", "file", "files", "folder", "target", "root", "source", "transcript", "case_files"),
        *("archive", "exported", "key", "scene", "text_key", "listing_key", "content_key", "model", "image", "a", "b"),
    }
)
# `merge` finds a shard's skills, and what fired, by these.
_VERBATIM_IN_A_SHARD = _VERBATIM | {"skills", "fired"}
_SHORTEST_SECRET = 8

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


def masked(value: Shared) -> Shared:
    """Return a text, a file's bytes or a whole record with each secret replaced. Binary data is left as it is."""
    own_secrets = _own_secrets()
    return cast(Shared, _copy(value, cache(lambda text: _masked_text(text, own_secrets)), _VERBATIM))


def anonymised(text: str) -> str:
    """Return masked text that also lacks what may name a person: hashes, UUIDs, e-mail addresses and home folders."""
    text = re.sub(HASH_OR_UUID, MASK, masked(text))
    if "@" in text or "%40" in text:
        text = re.sub(_EMAIL, "[e-mail]", text)
    if len(home := os.path.expanduser("~")) > 1 and home in text:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", "~", text, flags=re.ASCII)
    return re.sub(_HOME, "~", text) if any(word in text.lower() for word in ("users", "home", "/root")) else text


def _copy(value: object, mask: Callable[[str], str], verbatim: frozenset[str]) -> object:
    """Return a value with `mask` applied to each text in it, except under the keys in `verbatim`."""
    if isinstance(value, dict):
        verbatim = _VERBATIM_IN_A_SHARD if "shard" in value else verbatim
        copy = dict(value)
        for key, item in value.items():
            if isinstance(item, str):  # most values are, so this spares a call for each
                copy[key] = item if key in verbatim else mask(item)
            elif item and not isinstance(item, (int, float)) and not (key in verbatim and _is_list_of_texts(item)):
                copy[key] = _copy(item, mask, verbatim)
        return copy
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, (list, tuple)):
        return [_copy(item, mask, verbatim) for item in value]
    if isinstance(value, bytes) and b"\0" not in value:
        return mask(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return value


def _is_list_of_texts(value: object) -> bool:
    """A list of rows is masked even under a key whose texts stay whole."""
    return isinstance(value, list) and isinstance(value[0], str)


def _masked_text(text: str, own_secrets: list[str]) -> str:
    """Replace each secret in a text, unless the text is a path that exists.

    The line ends inside a secret are kept, so that later lines keep their numbers.
    """
    parts, done = [], 0
    for start, end in sorted((*secret_spans(text), *_occurrences(own_secrets, text))):
        if start >= done:
            parts += [text[done:start], MASK]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    is_a_place = parts and text.startswith("/") and os.path.lexists(text)
    return text if is_a_place else "".join(parts) + text[done:]


def _own_secrets() -> list[str]:
    """Return the values of this process's credential variables, other than paths and words such as "postgres"."""
    values = (os.environ[name].strip() for name in os.environ if _names_a_credential(name))
    return [value for value in values if len(value) >= _SHORTEST_SECRET and not re.match(r"/|[a-z]{1,12}\Z", value)]


@cache
def _names_a_credential(variable: str) -> bool:
    return bool(re.search(rf"(?i)(?:{SECRET_NAME}|_key|_pat|webhook_url)\Z", variable))


def _occurrences(secrets: list[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        if secret in text:
            yield from (found.span() for found in re.finditer(re.escape(secret), text))
