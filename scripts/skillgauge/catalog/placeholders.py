"""Text that only holds the place of a body or a description."""

from itertools import islice

from skillgauge.text.patterns import regex

# What `skillgauge new` writes.
STARTING_DESCRIPTION = "TODO: say what the skill does, and when to use it."
STARTING_STEPS = """\
TODO: replace these steps. Write only what Claude would not know or do unaided.

1. Say what to gather first, and what to ask the user when it is missing.
2. Give the steps, with the reason for any rule that could surprise.
3. Say what the finished result looks like, and how to check it.
"""

_STARTING_LINES = STARTING_STEPS.split("\n")
_LONGEST_CHARS = 4000
_WHOLE_LINES = (
    "todo|tbd|tba|fixme|xxx|wip|placeholder(?: text)?|coming soon|work in progress|to be (?:written|done|added)",
    "fill (?:me|this) in(?: later)?|(?:(?:a|my|skill|short|brief) )*description",
    "(?:describe|explain|(?:a )?(?:brief |short |clear )?description of) (?:what |when )?(?:this|the|your) skill.*",
    "replace (?:this )?with (?:a |your )?(?:description|instructions).*",
    "(?:(?:insert|add|write|put|your|the|skill) )*(?:instructions|description|content|steps|body) (?:go |goes )?here",
    "(?:add|insert|write|put|describe) (?:your|the skill's) .{0,40}\\bhere\\b.{0,60}",
    "(?:example(?: usage)?|guideline|step) \\d",
    "insert instructions below|platzhalter|kommer snart|작성 예정|준비 중",
    "準備中|未定|作成中|ここに.{1,15}(?:書|記述|記入|入力).{0,6}|待补充|待完善|待定|占位符?",
)
_MARKED = regex(
    r"\d*[\W_]*+(?:(?:TODO|TBD|FIXME|XXX|WIP)(?:\s*[:：]|\s+[-–—]|\s+(?i:write|add|fill|describe|replace)\b)"
    rf"|(?i:lorem ipsum|(?:(?:{'|'.join(_WHOLE_LINES)})[\W_]*)?\Z))"
)
_BLANK_TO_FILL = regex(r"<[^<>]+ [^<>]+>|\[[^\[\]]+\]|\{\{[^{}]+\}\}")
_COMMENT = regex(r"(?s)<!--.*?-->")
_TO_FILL_IN = regex(r"(?m)^\[TODO: ")


def is_placeholder_description(description: str) -> bool:
    return bool(description and (_MARKED.match(description) or _BLANK_TO_FILL.fullmatch(description)))


def is_placeholder_body(body: str) -> bool:
    """Tell whether a body has no instructions yet. A TODO among real steps does not make it a placeholder."""
    if "[TODO: " in body[:300] and len(list(islice(_TO_FILL_IN.finditer(body), 3))) == 3:  # a generator's long template
        return True
    if len(body) > _LONGEST_CHARS or not body.strip():
        return False
    lines = (line.strip() for line in _COMMENT.sub("", body).split("\n"))
    written = filter(_says_something, lines)
    return sum(map(len, written)) < len(STARTING_STEPS) if STARTING_STEPS in body else not any(written)


def _says_something(line: str) -> bool:
    return not (_is_title(line) or line in _STARTING_LINES or _MARKED.match(line) or _BLANK_TO_FILL.fullmatch(line))


def _is_title(line: str) -> bool:
    """Tell whether a line is a short heading. A longer one may be the instruction itself."""
    return line.startswith("#") and len(line.split()) <= 5 and len(line.encode()) < 40
