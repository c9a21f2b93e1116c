"""Rules without a check of their own. The judge, the listing, the validator or the linter itself raises them."""

from skillgauge.lint.rules.registry import declare

declare(
    "no-instructions",
    "error",
    """The judge finds no usable instructions in the body.

    Filler can pass every check of form, and still gives Claude nothing to act on. `evaluate` raises this.

    Bad: a body of placeholder text. Good: the steps, rules or facts that the task needs.
    """,
)
declare(
    "description-dropped",
    "warning",
    """Claude Code lists the skill without its description.

    The listing has a budget. Past it, names stay and whole descriptions go, so the skill seldom fires. This is read
    from the listing that Claude Code really sends.

    Bad: fifty skills with 1,000 characters each. Good: shorter descriptions, or fewer skills enabled at once.
    """,
)
declare(
    "description-cut-in-listing",
    "warning",
    """Claude Code lists only the start of the description.

    `description` and `when_to_use` together are cut at 1,536 characters. This is read from the listing that Claude
    Code really sends.

    Bad: the main use at the end of a long `when_to_use`. Good: the main use first, and both fields shorter.
    """,
)
PLUGIN_VALIDATE = declare(
    "plugin-validate",
    "warning",
    """`claude plugin validate` reports a fault that no other rule covers.

    Only what affects a user is passed on: not advice on optional fields, unknown keys that are no misspelling, or
    files such as CLAUDE.md that were never meant to ship. Its errors in a manifest or another shared file are errors
    here, except in a field that only describes the plugin, such as `repository`. It never changes a score.

    Bad: `"descripton"` in plugin.json. Good: `"description"`.
    """,
)
VALIDATOR_UNAVAILABLE = declare(
    "validator-unavailable",
    "warning",
    """`claude plugin validate` could not run.

    The manifests were not checked by Claude Code itself. Every other rule did run.

    Bad: no working `claude` on the machine. Good: Claude Code installed, or `--no-validate`.
    """,
)
RULE_CRASHED = declare(
    "rule-crashed",
    "error",
    """One of skillgauge's own rules failed.

    The file was not fully checked, so it cannot count as clean. The fault is in skillgauge, and the exit code is 70.

    Bad: any input that makes a rule raise an exception. Good: a bug report with that input.
    """,
)
