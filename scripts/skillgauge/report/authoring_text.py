"""New and packaged skills in the terminal."""

from skillgauge.records.improve import NewRecord, PackageRecord
from skillgauge.report.lint_text import add_findings
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_skipped
from skillgauge.text.phrases import command, counted, shown


def new_page(record: NewRecord) -> Page:
    page = Page()
    page.say(f"Started {record['name']}", bold=True)
    for file in record["files"]:
        page.say(shown(file), indent=2, label="+ ", tone="good")
    page.next_step(f"write its description and steps, then run {command('cases draft', record['target'])}.")
    return page


def package_page(record: PackageRecord) -> Page:
    page = Page()
    if record["archive"] is None:
        page.verdict("fail", f"{record['name']} was not packaged: {counted(len(record['findings']), 'fault')} to mend")
        add_findings(page, record["findings"])
        page.next_step("mend these, or switch a rule off in skillgauge.yaml, and run this again.")
        return page
    page.verdict("pass", f"{shown(record['archive'])} holds {counted(len(record['files']), 'file')}")
    for name in record["files"]:
        page.say(name, indent=2)
    add_skipped(page, record["left_out"], "Left out")
    add_findings(page, record["warnings"])
    page.next_step("check that none of these files is private, then upload or share the archive.")
    return page
