"""The checks of the set-up in the terminal."""

from skillgauge.records.machine import DoctorRecord, HealthCheck
from skillgauge.report.page import COLOURS, Cell, Page
from skillgauge.text.phrases import counted


def doctor_page(record: DoctorRecord) -> Page:
    page = Page()
    failed = [check for check in record["checks"] if not check["ok"]]
    page.verdict(
        "fail" if failed else "pass", f"{counted(len(failed), 'check')} failed" if failed else "ready to measure"
    )
    page.gap()
    add_checks(page, record["checks"])
    page.next_step("mend what failed. `lint` and `score` need no login." if failed else "`skillgauge evaluate PATH`.")
    return page


def add_checks(page: Page, checks: list[HealthCheck]) -> None:
    marks = {True: Cell("ok", COLOURS["pass"]), False: Cell("FAIL", COLOURS["fail"])}
    page.table((), [(marks[check["ok"]], check["name"], check["detail"]) for check in checks])
