"""The checks of the set-up in the terminal."""

from skillgauge.report.page import COLOURS, Cell, Page
from skillgauge.settings.phrases import counted
from skillgauge.settings.schemas import Json


def doctor_page(record: Json) -> Page:
    page = Page()
    failed = [check for check in record["checks"] if not check["ok"]]
    page.verdict(
        "fail" if failed else "pass", f"{counted(len(failed), 'check')} failed" if failed else "ready to measure"
    )
    page.gap()
    rows = [
        (Cell("ok", COLOURS["pass"]) if check["ok"] else Cell("FAIL", COLOURS["fail"]), check["name"], check["detail"])
        for check in record["checks"]
    ]
    page.table((), rows)
    page.next_step("mend what failed. `lint` and `score` need no login." if failed else "`skillgauge evaluate PATH`.")
    return page
