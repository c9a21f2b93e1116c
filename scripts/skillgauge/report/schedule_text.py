"""Schedules in the terminal."""

import shlex
from datetime import datetime

from skillgauge.records.machine import (
    InstalledScheduleRow,
    ScheduleInstallRecord,
    ScheduleListRecord,
    ScheduleRemoveRecord,
    ScheduleRow,
)
from skillgauge.report.doctor_text import checks_table
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Table
from skillgauge.text.phrases import counted

_OUTCOMES = {
    0: "passed",
    1: "failed",
    2: "bad input",
    3: "not measured",
    70: "internal error",
    None: "still running, or killed",
}
_LOGIN_STEPS = (
    "a scheduled job may not reach the login that your terminal has. Run `claude setup-token`, which prints a "
    "long-lived token for your subscription, export it as CLAUDE_CODE_OAUTH_TOKEN, and run this command again. "
    "ANTHROPIC_API_KEY works too."
)


def install_page(record: ScheduleInstallRecord) -> Page:
    page, schedule = Page(), record["schedule"]
    failed = [check["name"] for check in record["checks"] if not check["ok"]]
    done = f'{"replaced" if record["replaced"] else "installed"} "{schedule["name"]}", {_when(schedule)}'
    if failed:
        page.verdict("fail", f"{done}, but the job failed {counted(len(failed), 'check')}")
    else:
        page.verdict("pass", done)
    page.table(Table((), [*_facts(schedule), ("Next run", _moment(schedule["next_run"])), ("Log", schedule["log"])]))
    page.table(checks_table(record["checks"], "Checked from inside the job"))
    _notes(page, record)
    if "Login" in failed:
        page.next_step(_LOGIN_STEPS)
    elif failed:
        page.next_step(f"mend what failed and run this again, or `skillgauge schedule remove {schedule['name']}`.")
    else:
        page.next_step("`skillgauge schedule list` shows when it last ran, and `skillgauge history` what it found.")
    return page


def preview_page(record: ScheduleInstallRecord) -> Page:
    page, schedule = Page(), record["schedule"]
    page.say(f"Nothing was changed. Without --print, this also writes start.sh, to run {_when(schedule)}:")
    page.table(Table((), _facts(schedule)), gap=False)
    _notes(page, record)
    return page


def list_page(record: ScheduleListRecord) -> Page:
    page = Page()
    page.say(counted(len(record["schedules"]), "schedule"), bold=True)
    for schedule in record["schedules"]:
        title = f"{schedule['name']}: {_when(schedule)}"
        rows = [("Entry", _entry(schedule)), ("Last run", _last_run(schedule))]
        coming = [("Next run", _moment(schedule["next_run"]))] if schedule["in_scheduler"] else []
        page.table(Table((), [*_facts(schedule), *rows, *coming, ("Log", schedule["log"])], title))
    page.warn(*record["warnings"])
    if not record["schedules"]:
        page.next_step("`skillgauge schedule install PATH` adds one.")
    elif any(schedule["overdue"] or schedule["in_scheduler"] is False for schedule in record["schedules"]):
        page.next_step("read the log of a schedule that has stopped. Installing it again restores and checks it.")
    return page


def remove_page(record: ScheduleRemoveRecord) -> Page:
    page = Page()
    for name in record["removed"]:
        page.say(f'Removed "{name}", with its saved variables and its log.')
    if not record["removed"]:
        page.say("Nothing to remove.")
    page.warn(*record["warnings"])
    page.next_step("`skillgauge schedule list` shows what is still installed.")
    return page


def _facts(schedule: ScheduleRow) -> list[tuple[str, str]]:
    return [
        ("Runs", shlex.join(["skillgauge", "watch", *schedule["targets"], *schedule["flags"]])),
        ("Variables", ", ".join(schedule["variables"]) or "none"),
    ]


def _notes(page: Page, record: ScheduleInstallRecord) -> None:
    if kept := record["kept_variables"]:
        page.section(f"Kept from the last install: {', '.join(kept)}. To drop one, install with it set to nothing.")
    if "SLACK_WEBHOOK_URL" not in record["schedule"]["variables"]:
        page.section("SLACK_WEBHOOK_URL is not set, so no alarm will be posted to Slack.")
    page.warn(*record["warnings"])


def _entry(schedule: InstalledScheduleRow) -> Cell:
    if schedule["in_scheduler"] is None:
        return Cell(f"unknown: {schedule['scheduler']} could not be asked", "warn")
    if schedule["in_scheduler"]:
        return Cell(f"in {schedule['scheduler']}")
    return Cell(f"missing from {schedule['scheduler']}", "bad")


def _last_run(schedule: InstalledScheduleRow) -> Cell:
    outcome = _OUTCOMES.get(schedule["last_exit_code"], "stopped")
    text = f"{_moment(schedule['last_ran'])}, {outcome}" if schedule["last_ran"] else "never"
    return Cell(f"{text} (overdue)", "bad") if schedule["overdue"] else Cell(text)


def _when(schedule: ScheduleRow) -> str:
    day = "day" if schedule["day"] == "daily" else schedule["day"].capitalize()
    return f"every {day} at {schedule['at']} from {schedule['scheduler']}"


def _moment(text: str) -> str:
    return f"{datetime.fromisoformat(text):%a %Y-%m-%d %H:%M}"
