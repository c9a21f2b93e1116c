"""Findings in the terminal."""

from collections.abc import Sequence
from itertools import groupby

from skillgauge.lint.rules import all_rules
from skillgauge.records.grouping import grouped
from skillgauge.records.score import FindingRow, LintRecord
from skillgauge.report.omissions import add_dropped, omissions
from skillgauge.report.page import Page, place
from skillgauge.report.table import Table, tone_of, word_cell
from skillgauge.settings.severity import SEVERITIES
from skillgauge.text.phrases import command, counted, sentence, shown

_MOST_LISTED = 15
_WORST = 6


def lint_headline(record: LintRecord) -> str:
    summary = record["summary"]
    numbers = zip((summary["errors"], summary["warnings"], summary["notes"]), SEVERITIES, strict=True)
    counts = [counted(number, level) for number, level in numbers if number]
    known = f" ({summary['known']} more in the baseline)" if summary["known"] else ""
    return f"{', '.join(counts) or 'no findings'} in {counted(summary['skills'], 'skill')}{known}"


def lint_page(record: LintRecord) -> Page:
    page = Page()
    page.verdict(record["verdict"], lint_headline(record))
    add_dropped(page, record.get("dropped", ()))
    if fixed := record["fixed"]:
        page.say(f"Fixed {counted(len(fixed), 'file')}: {', '.join(shown(edit['file']) for edit in fixed)}")
    findings = [finding for finding in record["findings"] if not finding["known"]]
    if page.shortens(len(findings), _MOST_LISTED):
        page.gap()
        for first, *_ in by_cause(findings)[:_WORST]:
            add_finding(page, first)
        page.table(causes_table(findings))
    else:
        add_findings(page, findings)
    page.section(*omissions(record))
    if record["fixable"]:
        page.next_step(f"run this again with --fix to repair {counted(record['fixable'], 'file')}; --diff shows how.")
    elif findings:
        worst = by_cause(findings)[0][0]
        page.next_step(f"`skillgauge lint --explain {worst['rule']}` gives a rule's reason and an example.")
    else:
        page.next_step(f"{command('evaluate', record['target'])} measures whether the skills fire.")
    return page


def by_cause(findings: Sequence[FindingRow]) -> list[list[FindingRow]]:
    """Group findings by rule and level, the gravest and then the commonest first."""
    groups = grouped(findings, lambda finding: (finding["rule"], finding["severity"]))
    return sorted(groups.values(), key=lambda alike: (SEVERITIES.index(alike[0]["severity"]), -len(alike)))


def causes_table(findings: Sequence[FindingRow]) -> Table:
    summaries = {name: rule.summary for name, rule in all_rules().items()}
    rows = [
        (f"{len(others) + 1:,}", word_cell(first["severity"]), first["rule"], summaries.get(first["rule"], ""))
        for first, *others in by_cause(findings)
    ]
    return Table((), rows, "Findings by cause")


def add_findings(page: Page, findings: Sequence[FindingRow]) -> None:
    for _, in_file in groupby(findings, key=lambda finding: finding["file"]):
        page.gap()
        for finding in in_file:
            add_finding(page, finding)


def add_finding(page: Page, finding: FindingRow, indent: int = 0) -> None:
    level = finding["severity"]
    page.say(f"{place(finding)} [{finding['rule']}]", indent=indent, label=f"{level:<8}", tone=tone_of(level))
    page.say(f"{sentence(finding['message'])} {finding['fix']}", indent=indent + 8)
