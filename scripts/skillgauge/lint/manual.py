"""docs/rules.md, made from the rules' own docstrings. `python -m skillgauge.lint.manual` prints it."""

import sys

from skillgauge.lint.rules import Rule, all_rules

_INTRODUCTION = """\
# Lint rules

`skillgauge lint PATH` runs these rules, and `skillgauge lint --explain RULE` prints one. This page is generated from
their docstrings: `PYTHONPATH=scripts python -m skillgauge.lint.manual > docs/rules.md`.

An error makes `lint` fail, and limits the skill's score to 89. If a rule has a criterion, breaking it also costs points
in that part of [the score](score.md). When one skill has the same fault many times, you get one finding.

The Flag column says which flag concerns a rule:

- `--fix` repairs the fault, where the repair is certain. It never corrects a misspelt key to `allowed-tools` or
  `hooks`, because that would grant something.
- `--portable` turns the rule on. It checks what claude.ai and the agentskills.io specification refuse.
- `--host` turns the rule on for [Codex, Copilot, Gemini or OpenCode](hosts.md). Such a rule never changes a score.

`skillgauge.yaml` can change a rule's level or leave it out for some paths. That changes what is shown and the exit code
of `lint`, but never a score.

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
