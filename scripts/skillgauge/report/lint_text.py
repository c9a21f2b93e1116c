"""Findings in the terminal."""

from collections.abc import Sequence
from itertools import groupby

from skillgauge.lint.rules import all_rules, find_rule
from skillgauge.report.page import COLOURS, Page, place
from skillgauge.score.criteria import CRITERIA
from skillgauge.settings.files import shown
from skillgauge.settings.phrases import command, counted
from skillgauge.settings.schemas import Json
from skillgauge.settings.severity import SEVERITIES


def lint_headline(record: Json) -> str:
    summary = record["summary"]
    counts = [counted(summary[f"{level}s"], level) for level in SEVERITIES if summary[f"{level}s"]]
    known = f" ({summary['known']} more in the baseline)" if summary["known"] else ""
    return f"{', '.join(counts) or 'no findings'} in {counted(summary['skills'], 'skill')}{known}"


def lint_page(record: Json) -> Page:
    page = Page()
    page.verdict(record["verdict"], lint_headline(record))
    if fixed := record.get("fixed"):
        page.say(f"Fixed {counted(len(fixed), 'file')}: {', '.join(shown(edit['file']) for edit in fixed)}")
    findings = [finding for finding in record["findings"] if not finding["known"]]
    add_findings(page, findings)
    add_left_out(page, record)
    if record.get("fixable"):
        page.next_step(f"run this again with --fix to repair {counted(record['fixable'], 'file')}; --diff shows how.")
    elif findings:
        page.next_step(f"`skillgauge lint --explain {findings[0]['rule']}` gives a rule's reason and an example.")
    else:
        page.next_step(f"{command('evaluate', record['target'])} measures whether the skills fire.")
    return page


def add_findings(page: Page, findings: Sequence[Json]) -> None:
    for _, in_file in groupby(findings, key=lambda finding: finding["file"]):
        page.gap()
        for finding in in_file:
            add_finding(page, finding)


def add_finding(page: Page, finding: Json, indent: int = 0) -> None:
    page.say(
        f"{place(finding)} [{finding['rule']}]",
        indent=indent,
        label=f"{finding['severity']:<8}",
        colour=COLOURS[finding["severity"]],
    )
    page.say(f"{finding['message'].rstrip('.')}. {finding['fix']}", indent=indent + 8)


def add_left_out(page: Page, record: Json) -> None:
    if left_out := record["left_out"]:
        page.gap()
        page.say(
            f"Left out {counted(len(left_out), 'SKILL.md file')} that the plugin does not load, such as "
            f"{shown(left_out[0])}. Give that folder as PATH to check it."
        )


def explanation(name: str) -> str:
    """Return what a rule is for, or what a criterion of the score is and which rules decide it."""
    if criterion := CRITERIA.get(name.upper()):
        rules = [rule.id for rule in all_rules().values() if rule.criterion == name.upper()]
        source = f"Its rules: {', '.join(rules)}" if criterion.kind == "static" else "`skillgauge evaluate` measures it"
        return f"{name.upper()} ({criterion.kind} criterion, weight {criterion.weight})\n\n{criterion.title}. {source}."
    rule = find_rule(name)
    traits = [rule.severity, *([f"criterion {rule.criterion}"] if rule.criterion else [])]
    traits += ["only with --portable"] * rule.portable + ["--fix repairs it"] * rule.fixable
    return f"{rule.id} ({', '.join(traits)})\n\n{rule.summary}\n\n{rule.explanation}"
