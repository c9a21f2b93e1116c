"""The smaller results in the terminal: cases, and the set-up."""

from itertools import groupby

from skillgauge.report.page import COLOURS, Cell, Page, clipped, counted
from skillgauge.settings.files import shown
from skillgauge.settings.schemas import Json
from skillgauge.trigger.job import HOW_TO_ADD_CASES


def cases_page(record: Json) -> Page:
    page, cases = Page(), record["cases"]
    negative = sum(case["should_trigger"] is False for case in cases)
    page.say(f"{counted(len(cases), 'case')}, {negative} of them negative", bold=True)
    for file, in_file in groupby(cases, key=lambda case: case["source"].rpartition(":")[0]):
        page.heading(shown(file))
        page.table(
            (), [(case["source"].rpartition(":")[2], _expected(case), clipped(case["prompt"])) for case in in_file]
        )
    for warning in record["warnings"]:
        page.warn(warning)
    page.next_step("`skillgauge trigger` runs them." if cases else f"{HOW_TO_ADD_CASES}.")
    return page


def _expected(case: Json) -> str:
    return "none" if case["skill"] is None else f"{'' if case['should_trigger'] else 'not '}{case['skill']}"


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
