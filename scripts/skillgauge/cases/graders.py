"""Reading the checks of a task case: sentences, typed assertions, and the graders of `claude plugin eval`."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from skillgauge.cases import words
from skillgauge.cases.document import as_text
from skillgauge.checks.check import Check, ReadFile, UnknownKey
from skillgauge.checks.kinds import KINDS
from skillgauge.checks.prose import Prose
from skillgauge.checks.values import BadValue, Values, inside, non_empty, positive
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.js_regex import BadPattern, escaped, for_regress

_TEXT_KEYS = ("text", "description", "assertion", "expectation", "check", "name")
_COMMON_KEYS = ("type", "id", "weight", "arm", *_TEXT_KEYS)

Warn = Callable[[str], None]


def matching(pattern: str, *, wanted: bool = True, any_case: bool = False, path: str = "") -> Values:
    """Return the check that a pattern is in the reply, or in the file at `path`, or that it is not."""
    if not pattern:
        raise BadValue("it has nothing to look for")
    if re.search(r"[*?]", path):
        raise BadValue("only one named file can be searched, and its path is a glob")
    keys = non_empty(flags="i" if any_case else "", path=path and inside(path), max=None if wanted else 0)
    return {"type": "regex", "pattern": pattern, **keys}


def containing(*texts: str, wanted: bool = True, any_case: bool = False, path: str = "") -> Values:
    """Return the check of `matching` for any one of some literal texts."""
    check = matching("|".join(map(escaped, texts)), wanted=wanted, any_case=any_case, path=path)
    quoted = " or ".join(f'"{text}"' for text in texts)
    return {**check, "text": f"{path or 'The reply'} {'holds' if wanted else 'does not hold'} {quoted}"}


# The keys that list texts or patterns for the reply, in any tool's file, and the check that each item becomes.
_HOLDS, _LACKS = partial(containing, any_case=True), partial(containing, any_case=True, wanted=False)
TEXT_CHECKS: dict[str, Callable[..., Values]] = {
    "contains": _HOLDS,
    "notcontains": _LACKS,
    "mustcontain": _HOLDS,
    "mustnotcontain": _LACKS,
    "containscs": containing,
    "notcontainscs": partial(containing, wanted=False),
    "regexmatch": matching,
    "regexnotmatch": partial(matching, wanted=False),
    "mustmatch": matching,
    "mustnotmatch": partial(matching, wanted=False),
    "outputcontains": _HOLDS,
    "outputnotcontains": _LACKS,
    "shouldcontain": _HOLDS,
    "shouldnotcontain": _LACKS,
    "requiredregex": matching,
    "forbiddenregex": partial(matching, wanted=False),
    **dict.fromkeys(("expectmarker", "expectedmarker", "expectedcontains", "expectedoutputcontains"), _HOLDS),
}


def row_check(key: str, value: object, read: ReadFile, warn: Warn) -> Check:
    """Build a check from one item of a row's list, such as `assertions`. `key` is the name of that list."""
    if isinstance(value, str) and key == "filesexist":
        value = {"type": "file_exists", "path": value}
    elif isinstance(value, str) and key == "logscontain":
        value = {"type": "regex", "pattern": escaped(value), "target": "trace", "text": f"The transcript holds {value}"}
    elif isinstance(value, dict) and len(value) == 1 and " " in (start := next(iter(value))):
        value = f"{start}: {as_text(value[start])}".strip()  # a sentence that YAML split at a colon
    fields = value if isinstance(value, dict) else {"text": value}
    text = words.first_text(map(fields.get, _TEXT_KEYS))
    kind = KINDS.get(str(fields.get("type")))
    is_typed = kind and not fields.keys().isdisjoint(kind.KEYS)
    if key not in words.FORBIDDEN_KEYS and (is_typed or ("type" in fields and not text)):
        check = typed_check(fields, read, warn)
        return check if isinstance(check, Prose) else replace(check, text=text or check.text)
    if not text:
        raise BadValue('the check says nothing; write it as a sentence, or as an object with "text"')
    is_forbidden = key in words.FORBIDDEN_KEYS or fields.get("expected") is False
    return _with_common_keys(Prose(text=f"This does not happen: {text}" if is_forbidden else text), fields)


def typed_check(fields: Values, read: ReadFile, warn: Warn, body: str = "") -> Check:
    """Build the check that `type` names. `body` is the text under the frontmatter, for a grader in its own file."""
    name = str(fields.get("type"))
    if not (kind := KINDS.get(name)):
        raise BadValue(f'unknown type "{name[:60]}"' + (did_you_mean(name, KINDS) or f"; use {', '.join(KINDS)}"))
    if body and kind.BODY_KEY:
        fields = {kind.BODY_KEY: body, **fields}
    unknown = [(str(key), value) for key, value in fields.items() if key not in (*kind.KEYS, *_COMMON_KEYS)]
    for key, _ in unknown:
        if hint := did_you_mean(key, {*kind.KEYS, "weight"} - fields.keys()):
            raise BadValue(f'unknown key "{key}"{hint}')
    check = kind.read(fields, read)
    for key, value in unknown:
        meant = check.correction(UnknownKey(words.plain(key), value, words.flag(value)))
        if meant and value not in (None, "", [], {}):
            raise BadValue(f'a {name} check has no key "{key}", and would test something else; write {meant}')
        warn(f'the key "{key[:60]}" means nothing in a {name} check, and is ignored')
    for pattern, flags in check.patterns():
        try:
            for_regress(pattern, flags)
        except BadPattern as error:
            warn(f"the pattern /{pattern[:80]}/ cannot be checked: {error}")
    return _with_common_keys(check, fields)


def _with_common_keys(check: Check, fields: Values) -> Check:
    """Add the weight, and mark as not scored a check that only the arm with the skill could pass."""
    arm = fields.get("arm")
    if arm not in (None, "with-only", "both"):
        raise BadValue('"arm" must be with-only or both')
    scored = arm == "both" if arm else not check.is_skill_call
    return replace(check, weight=positive(fields, "weight") or 1.0, scored=scored)
