"""The words that authors use in keys, labels and file names. Keys and labels are compared as `plain` gives them."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import chain, count

_VERBS = ("trigger", "fire", "activate", "invoke")

# In order of preference, for a row that has several.
PROMPT_KEYS = (
    *("query", "prompt", "q", "userprompt", "userquery", "usermessage", "userinput", "utterance"),
    *("input", "request", "question", "message", "task", "text"),
)
# These surely mark a prompt. The other prompt keys are as common in data sets and in the tests of programs.
SURE_PROMPT_KEYS = frozenset({"query", "prompt", "userprompt", "userquery", "usermessage", "userinput", "utterance"})
MUST_KEYS = frozenset(f"{start}should{verb}" for start in ("", "skill") for verb in _VERBS)
MUST_KEYS |= {"expecttrigger", "expectedtrigger"}
MUST_NOT_KEYS = frozenset(f"{start}shouldnot{verb}" for start in ("", "skill") for verb in _VERBS)
FLAG_KEYS = MUST_KEYS | MUST_NOT_KEYS
EXPECTED_SKILL_KEYS = ("expectedskill", "expectskill", "expectedskills", "expectskills")
SKILL_KEYS = ("skill", "skillname", "targetskill", "skillpath", "skilldir")
# Unrelated data uses these as well, so they are labels only when the value or the file says so.
VAGUE_KEYS = ("expect", "expected", "label", "trigger")
VAGUE_LISTS = {"positive": True, "positives": True, "negative": False, "negatives": False}
TASK_KEYS = frozenset(
    {"assertions", "expectations", "expectedoutput", "expectedoutputs", "expectedbehavior", "expectedbehaviors"}
)
PROSE_KEYS = ("assertions", "expectations", "expectedbehavior", "expectedbehaviors")
FORBIDDEN_KEYS = ("antiassertions", "unexpectedbehavior", "unexpectedbehaviors")
CHECK_KEYS = (*PROSE_KEYS, *FORBIDDEN_KEYS, "filesexist", "logscontain")
ALTERNATIVE_KEYS = ("anyof", "acceptablealternative", "acceptablealternatives")
FILE_KEYS = ("workspace", "files", "inputfiles")
HISTORY_KEYS = ("history", "messages")
SCENE_KEYS = frozenset({*HISTORY_KEYS, *FILE_KEYS, "git", "setup", "userreplies", "user", "maxuserturns", "commands"})
OUTCOME_KEYS = frozenset({"pass", "passed", "triggered", "didtrigger", "fired", "actual", "actualskill"})
RESULT_KEYS = OUTCOME_KEYS | {
    *("result", "results", "response", "output", "score", "scores", "grade", "verdict", "passrate", "triggerrate"),
    *("timestamp", "durationms", "latencyms", "totaltokens", "costusd", "runs", "stats"),
}
# Other harnesses act on these keys of a row, and we do not.
IGNORED_KEYS = frozenset(
    {"rubric", "graders", "criteria", "successcriteria", "checks", "assert", "expectedtools", "forbiddentools"}
    | {
        f"{start}{verb}"
        for start in ("must", "mustnot", "should", "shouldnot")
        for verb in ("contain", "include", "match")
    }
    | {"notskill", "notskills", "notexpected", "forbiddenskill", "forbiddenskills", "expectactivation", "activates"}
    | {"context", "xfail"}
)

TRIGGER_WORDS = {
    **dict.fromkeys(("trigger", "shouldtrigger"), True),
    **dict.fromkeys(("notrigger", "nottrigger", "shouldnottrigger"), False),
}
_FLAG_WORDS = {
    **TRIGGER_WORDS,
    **dict.fromkeys(("true", "yes", "y", "1", "positive", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "n", "0", "negative", "falsch", "faux", "falso"), False),
}

# A file or folder name made of these says what kind of file it is, and nothing about which skill.
_GENERIC = re.compile(
    r"(?:eval|evaluation|trigger|case|test|set|prompt|fixture|negative|positive|skill)s?|triggering|testing|routing"
    r"|activation|queries|query|train|validation|holdout|smoke|fuzzy|unrelated|none|off|topic|all|per|v?\d+"
)


@lru_cache(maxsize=1024)
def plain(key: str) -> str:
    """Return a key in lower case and without separators, so that `shouldTrigger` is `Should trigger?`."""
    return re.sub(r"[\W_]+", "", key.lower())


def flag(value: object) -> bool | None:
    """Return what a label such as TRUE, Yes, 0 or no-trigger says, or None when it is no such word."""
    return _FLAG_WORDS.get(re.sub(r"(?<=[a-z])[-_ ]", "", str(value).strip().lower()))


def is_none(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() in ("none", "(none)")


def first_text(values: Iterable[object]) -> str | None:
    """Return the first value that is text and not blank, stripped."""
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), None)


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def slug(name: str) -> str:
    """Return a name that is safe for a file."""
    return "-".join(name_words(name))[:50].strip("-") or "case"


def free_name(name: str, taken: Container[str]) -> str:
    """Return the name, or if that is taken, the first of name-2, name-3 and so on that is not."""
    return next(option for option in chain([name], (f"{name}-{number}" for number in count(2))) if option not in taken)


def is_generic(name: str) -> bool:
    return all(_GENERIC.fullmatch(word) for word in name_words(name))
