"""The words that authors use in keys, labels and file names. Keys and labels are compared as `plain` gives them."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import chain, count

_VERBS = ("trigger", "fire", "activate", "invoke")

# In order of preference, for a row that has several.
PROMPT_KEYS = (
    *("query", "prompt", "q", "userprompt", "userquery", "usermessage", "userinput", "utterance"),
    *("input", "request", "question", "message", "task", "text", "intent"),
)
# These surely mark a prompt. The other prompt keys are as common in data sets and in the tests of programs.
SURE_PROMPT_KEYS = frozenset({"query", "prompt", "userprompt", "userquery", "usermessage", "userinput", "utterance"})
MUST_KEYS = frozenset(f"{start}should{verb}" for start in ("", "skill") for verb in _VERBS)
MUST_KEYS |= {"expecttrigger", "expectedtrigger", "expectskillactivation", "expectedskillactivation"}
MUST_NOT_KEYS = frozenset(f"{start}shouldnot{verb}" for start in ("", "skill") for verb in _VERBS)
MUST_KEYS |= {"shouldtriggerprompts"}
MUST_NOT_KEYS |= {"shouldnottriggerprompts"}
FLAG_KEYS = MUST_KEYS | MUST_NOT_KEYS
EXPECTED_SKILL_KEYS = tuple(
    start + end for end in ("skill", "skills", "skillload", "owner", "primaryskill") for start in ("expected", "expect")
)
LABEL_KEYS = FLAG_KEYS | {*EXPECTED_SKILL_KEYS}
UNWANTED_SKILL_KEYS = (
    *(start + end for start in ("unexpected", "forbidden", "excluded", "not") for end in ("skill", "skills")),
    "notexpected",
)
SKILL_KEYS = ("skill", "skillname", "targetskill", "skillpath", "skilldir")
# Unrelated data uses these as well, so they are labels only when the value or the file says so.
VAGUE_KEYS = ("expect", "expected", "label", "trigger")
VAGUE_LISTS = {
    **dict.fromkeys(("positive", "positives", "should"), True),
    **dict.fromkeys(("negative", "negatives", "shouldnot"), False),
}
# What these keys of a row stand for, if they name a skill.
IF_A_SKILL = {"owner": "skill", **dict.fromkeys(("excluded", "exclude", "forbidden", "not"), "unexpectedskills")}
# The labels and checks in an object under one of these count as the row's own.
WRAPPER_KEYS = ("expect", "expected", "deterministic", "routing")
OUTPUT_KEYS = ("expectedoutput", "expectedoutputs", "groundtruth")
PROSE_KEYS = ("assertions", "expectations", "expectedbehavior", "expectedbehaviors")
TASK_KEYS = frozenset({*OUTPUT_KEYS, *PROSE_KEYS})
FORBIDDEN_KEYS = ("antiassertions", "unexpectedbehavior", "unexpectedbehaviors")
CHECK_KEYS = (*PROSE_KEYS, *FORBIDDEN_KEYS, "filesexist", "logscontain")
# Some tools keep scales or names under these, so they are checks only where they hold sentences.
SENTENCE_KEYS = ("goldenchecklist", "checklist", "rubric", "criteria", "successcriteria", "assertion")
ALTERNATIVE_KEYS = ("anyof", "acceptablealternative", "acceptablealternatives")
FILE_KEYS = ("workspace", "files", "inputfiles")
HISTORY_KEYS = ("history", "messages")
SCENE_KEYS = frozenset({*HISTORY_KEYS, *FILE_KEYS, "git", "setup", "userreplies", "user", "maxuserturns", "commands"})
OUTCOME_KEYS = frozenset({"pass", "passed", "triggered", "didtrigger", "fired", "actual", "actualskill", "triggerrate"})
RESULT_KEYS = OUTCOME_KEYS | {
    *("result", "results", "response", "output", "score", "scores", "grade", "verdict", "passrate"),
    *("timestamp", "durationms", "latencyms", "totaltokens", "costusd", "runs", "stats"),
}
# A key that fits is reported if it is not read.
LIKE_AN_EXPECTATION = re.compile(
    r"(?:un|not)?expect|should|must|forbid|prohibit|disallow|require[ds]|assert|accept|gold|ideal|exclude|want"
    r"|.*(?:expected|rubric|criteria|checklist|graders?|checks|assertions?|contains?|answer)$|(?:activates|context|confidence|xfail)$"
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


def is_sentence(value: object) -> bool:
    return isinstance(value, str) and (" " in value.strip() or not value.isascii())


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
