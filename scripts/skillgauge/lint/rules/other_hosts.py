"""Rules for Codex, Copilot, Gemini and OpenCode. `lint/elsewhere` raises them, when one of those is in play."""

from functools import partial

from skillgauge.lint.rules.registry import declare

_declare = partial(declare, for_other_hosts=True)

_declare(
    "host-skips-file",
    "error",
    """Another host does not take the file for a skill.

    All four need frontmatter from line 1 to a closing line of `---`. Codex also skips a file that has a byte-order
    mark, is not UTF-8, or is a symbolic link. `--fix` drops the mark.

    Bad: a SKILL.md saved as "UTF-8 with BOM". Good: the same file saved as UTF-8.
    """,
    fixable=True,
)
_declare(
    "host-refuses-yaml",
    "error",
    """Another host cannot parse the frontmatter.

    Copilot takes only strict YAML, with no key set twice. Codex and OpenCode mend some values, and fewer than Claude
    Code does. `--fix` quotes a value that is on one line.

    Bad: `argument-hint: [file] [page]`. Good: `argument-hint: "[file] [page]"`.
    """,
    fixable=True,
)
_declare(
    "host-refuses-field",
    "error",
    """Another host skips the skill for a field that is missing, too long or of the wrong type.

    Give a `name` of at most 64 ASCII letters, digits and hyphens, and a `description` of at most 1,024 characters.
    `--fix` adds a missing name, quotes `argument-hint`, and turns a flag such as `yes` into `true`.

    Bad: `argument-hint: [file]`, which is a list. Good: `argument-hint: "[file]"`.
    """,
    fixable=True,
)
_declare(
    "host-skips-folder",
    "error",
    """The skill lies too deep for another host, or in a hidden folder.

    Gemini looks one folder down and Codex six. Only OpenCode enters a folder whose name starts with a dot.

    Bad: `.agents/skills/office/pdf/`. Good: `.agents/skills/pdf/`.
    """,
)
_declare(
    "host-drops-namesake",
    "error",
    """Another host lists only one of two skills that have the same name.

    Copilot, Gemini and OpenCode know a skill by its `name`, where Claude Code goes by the folder.

    Bad: `name: pdf` in both `skills/pdf/` and `skills/docx/`. Good: `name: docx` in the second.
    """,
)
_declare(
    "host-scans-elsewhere",
    "warning",
    """Another host does not scan the folder that the skills are in.

    Codex and Gemini do not read `.claude/skills`. All four read `.agents/skills`, and follow a link to a folder. In a
    plugin, a host reads what its own manifest names.

    Bad: `.claude/skills/pdf/` alone. Good: a link to it at `.agents/skills/pdf`.
    """,
)
_declare(
    "host-list-full",
    "warning",
    """The skills do not fit in another host's list.

    Copilot has room for 15,000 characters, and gives the rest by name only. Codex has about 22,000. It drops skills
    when their names do not fit, and cuts the descriptions evenly when it is set to show them.

    Bad: thirty skills with 800 characters each. Good: the same skills with 300 each.
    """,
)
_declare(
    "host-keeps-text",
    "warning",
    """The body has something that only Claude Code fills in.

    Elsewhere `$ARGUMENTS`, `${CLAUDE_SKILL_DIR}` and inline shell reach the model as they are written.

    Bad: "Run `${CLAUDE_SKILL_DIR}/check.py`". Good: "Run `check.py`, which is in this skill's folder".
    """,
)
_declare(
    "host-ignores-field",
    "warning",
    """Another host ignores a field that decides when or where the skill runs.

    Only Copilot obeys `disable-model-invocation`, so elsewhere the model can start a skill that is meant to be run by
    hand. Codex has a setting of its own. None of the four obeys `context: fork`.

    Bad: `disable-model-invocation: true` alone. Good: with `policy: {allow_implicit_invocation: false}` in the skill's
    `agents/openai.yaml`.
    """,
)
_declare(
    "host-lacks-tool",
    "warning",
    """The body names a tool of Claude Code's that another host does not have.

    The model has to guess what is meant. A paragraph that names a host, or allows for the tool's absence, is fine.

    Bad: "Confirm with AskUserQuestion". Good: "Ask the user to confirm".
    """,
)
