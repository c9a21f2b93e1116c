"""An unattended run in the terminal, or in cron's mail."""

from pathlib import Path

from skillgauge.records.conclusions import run_conclusion
from skillgauge.records.score import WatchRecord
from skillgauge.report.omissions import omissions, unmeasured_siblings
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_spending
from skillgauge.report.score_text import add_alarms, score_headline
from skillgauge.text.phrases import listed


def is_worth_showing(record: WatchRecord) -> bool:
    """Tell whether a run should print anything. Only a pass that was measured in full stays silent."""
    return record["verdict"] != "pass" or bool(record["deferred"] or unmeasured_siblings(record))


def watch_page(record: WatchRecord) -> Page:
    page = Page()
    page.conclude(run_conclusion(record), f"{Path(record['target']).name}: {score_headline(record)}")
    if deferred := record["deferred"]:
        page.say(f"The cost cap was too low to measure {listed(deferred)}, so any earlier results still count.")
    add_alarms(page, record)
    page.section(*omissions(record))
    add_spending(page, record)
    accept = " If the regression is intended, run watch once with --accept."
    has_regression = any(alarm["kind"] == "regression" for alarm in record["alarms"])
    showing = f"`skillgauge history --show {record['run']}` has the whole result."
    page.next_step(showing + (accept if has_regression else ""))
    return page
