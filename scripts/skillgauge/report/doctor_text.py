"""The checks of the set-up in the terminal."""

from skillgauge.records.machine import DoctorRecord, HealthCheck
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Table
from skillgauge.text.phrases import counted


def doctor_page(record: DoctorRecord) -> Page:
    page, failed = Page(), sum(not (check["ok"] or "host" in check) for check in record["checks"])
    page.verdict("fail" if failed else "pass", f"{counted(failed, 'check')} failed" if failed else "ready to measure")
    page.table(checks_table(record["checks"]))
    if record.get("live"):
        reporting = "put this in a bug report. It holds no key, address or home folder."
        page.next_step(reporting if failed else "`skillgauge evaluate PATH`.")
    else:
        testing = "`skillgauge doctor --live` tries real calls for under 50 cents, or run `skillgauge evaluate PATH`."
        page.next_step("mend what failed. `lint` and `score` need no login." if failed else testing)
    return page


def checks_table(checks: list[HealthCheck], title: str = "") -> Table:
    def mark(check: HealthCheck) -> Cell:
        return Cell("ok", "good") if check["ok"] else Cell("warn", "warn") if "host" in check else Cell("FAIL", "bad")

    return Table((), [(mark(check), check["name"], check["detail"]) for check in checks], title)
