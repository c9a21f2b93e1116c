"""`evidence export` in the terminal."""

from pathlib import Path

from skillgauge.records.evidence import ExportRecord
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_skipped
from skillgauge.text.phrases import command, counted, listed, shown


def export_page(record: ExportRecord) -> Page:
    page, summary, file = Page(), record["summary"], record["file"]
    is_changed = summary["added"] or summary["removed"] or record["warnings"]
    if file:
        changes = f"{summary['added']:,} added, {summary['removed']:,} removed" if is_changed else "none changed"
        page.say(f"{shown(file)} holds {counted(summary['lines'], 'result')}: {changes}.", bold=True)
    else:
        page.say("There is no evidence to export, so nothing was written.", bold=True)
    if record["failing"]:
        page.say(f"It holds a trigger failure of {listed(record['failing'])}.")
    if file and record["unmeasured"]:
        page.say(f"It has no trigger result for the present content of {listed(record['unmeasured'])}.")
    add_skipped(page, record["left_out"], "Left out")
    page.warn(*(f"before this export, {warning}." for warning in record["warnings"]))
    if not file:
        page.next_step(f"{command('evaluate', record['target'])} measures the skills.")
    elif is_changed:
        page.next_step(f"commit {shown(Path(file).parent)}. It quotes the judge's remarks, and no prompt.")
    return page
