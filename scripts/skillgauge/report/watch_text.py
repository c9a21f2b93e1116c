"""An unattended run in the terminal, or in cron's mail."""

from skillgauge.report.page import Page
from skillgauge.report.score_text import score_headline
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json
from skillgauge.watch.wording import alarm_details


def watch_page(record: Json) -> Page:
    page = Page()
    page.verdict(record["verdict"], f"{shown(record['target'])}: {score_headline(record)}")
    for alarm in record["alarms"]:
        page.gap()
        page.say(
            alarm["text"], label=f"{alarm['kind']:<11}", colour="yellow" if alarm["kind"] == "unmeasured" else "red"
        )
        for detail in alarm_details(alarm):
            page.say(detail, indent=11, label="- ")
    accept = " If the regression is intended, run watch once with --accept."
    has_regression = any(alarm["kind"] == "regression" for alarm in record["alarms"])
    page.next_step(f"`skillgauge history --show {record['run']}` has the whole result.{accept * has_regression}")
    return page
