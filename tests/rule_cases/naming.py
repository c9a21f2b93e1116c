from rule_cases import GOOD, sibling, skill
from workshop import BODY

CASES = {
    "invalid-name": (
        {"SKILL.md": None, **sibling("PDF_tools", GOOD)},
        'the name "PDF_tools" has "P"; only a-z, 0-9 and - are allowed',
        2,
        [{"SKILL.md": None, **sibling("a" * 64, GOOD)}, {"SKILL.md": None, **sibling("no", GOOD)}],
    ),
    "reserved-name": (
        {"SKILL.md": None, **sibling("claude-pdf", GOOD)},
        'the name "claude-pdf" contains the reserved word "claude"',
        2,
        [{"SKILL.md": None, **sibling("clause-pdf", GOOD)}],
    ),
    "missing-name": (
        {"SKILL.md": f"---\ndescription: {GOOD}\n---\n{BODY}"},
        "there is no name, so /demo:pdf works and /pdf does not",
        1,
        [{"/.claude/skills/notes/SKILL.md": f"---\ndescription: {GOOD}\n---\n{BODY}"}],
    ),
    "name-mismatch": (
        skill(name="forms"),
        'the name "forms" differs from the folder "pdf", so Claude sees both',
        2,
        [skill(name='"pdf"')],
    ),
    "duplicate-name": (
        sibling("pdf", "Edits Word files. Use when one is attached.", folder="word"),
        'the name "pdf" is also used by word/',
        2,
        [sibling("pdf", "Edits Word files. Use when one is attached.", "/.claude/skills/{}/SKILL.md")],
    ),
    "replaces-built-in": (
        sibling("simplify", "Shortens prose. Use when a text is wordy.", "/.claude/skills/{}/SKILL.md"),
        "this skill replaces Claude Code's own /simplify",
        2,
        [sibling("simplify", "Shortens prose. Use when a text is wordy.")],
    ),
    "replaces-built-in-command": (
        sibling("context", "Shortens prose. Use when a text is wordy.", "/.claude/skills/{}/SKILL.md"),
        "the name takes over the built-in command /context",
        2,
        [sibling("context", "Shortens prose. Use when a text is wordy.")],
    ),
}
