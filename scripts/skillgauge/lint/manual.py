"""docs/rules.md, made from the rules' own docstrings. `python -m skillgauge.lint.manual` prints it."""

import sys

from skillgauge.lint.rules import Rule, all_rules

_INTRODUCTION = """\
# Lint rules

`skillgauge lint PATH` runs these rules, and `skillgauge lint --explain RULE` prints one. This page is generated from
their docstrings: `PYTHONPATH=scripts python -m skillgauge.lint.manual > docs/rules.md`.

An error fails `lint`, and on a skill it keeps the score below 90. A rule with a criterion costs points in that part of
the score. Many like faults in one skill make one finding. `--fix` repairs what the rules marked with it find, where
the repair is certain. It never respells a key into `allowed-tools` or `hooks`, which would grant something.
`--portable` turns on the rules for what claude.ai and the agentskills.io specification refuse. The rules marked
`--host` are for [Codex, Copilot, Gemini and OpenCode](hosts.md), and never change a score.

`skillgauge.yaml` can change a rule's level or leave it out for some paths. That changes what is shown and the exit code
of `lint`, and never a score.

```yaml
rules:
  missing-contents: off
  dead-link: error
ignore:
  - path: skills/legacy/
    rules: [long-body]
```
"""


def rules_page() -> str:
    """Return the whole page."""
    rules = all_rules().values()
    table = ["| Rule | Level | Criterion | Flag | Fault |", "|---|---|---|---|---|", *map(_row, rules)]
    sections = [f"## {rule.id}\n\n{rule.summary}\n\n{rule.explanation}\n" for rule in rules]
    return "\n".join([_INTRODUCTION, *table, "", *sections])


def _row(rule: Rule) -> str:
    flags = {"`--host`": rule.for_other_hosts, "`--portable`": rule.portable, "`--fix`": rule.fixable}
    flag = ", ".join(name for name, applies in flags.items() if applies)
    return f"| [{rule.id}](#{rule.id}) | {rule.severity} | {rule.criterion or ''} | {flag} | {rule.summary} |"


if __name__ == "__main__":
    sys.stdout.buffer.write(rules_page().encode())
