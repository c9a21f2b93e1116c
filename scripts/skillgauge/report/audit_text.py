"""An audit of the cases in the terminal."""

from skillgauge.records.cases import AuditRecord, OfflineAuditRecord
from skillgauge.records.common import LeftOut
from skillgauge.report.omissions import omissions
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_skipped, add_spending
from skillgauge.report.table import Cell, Table
from skillgauge.text.phrases import counted, shown

_BREAKAGES = {
    "vague": "a vague description",
    "catch-all": "a catch-all description",
    "sibling": "{sibling}'s description",
}
_CAUGHT = {True: Cell("caught", "good"), False: Cell("missed", "bad"), None: Cell("unknown", "warn")}


def audit_page(record: AuditRecord | OfflineAuditRecord) -> Page:
    page, rows, weaknesses = Page(), record["breakages"], record["weaknesses"]
    known = [row for row in rows if row["caught"] is not None]
    caught = f"the cases caught {sum(row['caught'] is True for row in known)} of {counted(len(known), 'breakage')}"
    spots = counted(len(weaknesses), "weak spot")
    ran = f"{caught if known else 'no breakage was measured'}; {spots}"
    page.verdict(record["verdict"], f"{spots} in the cases, which were only read" if record["not_run"] else ran)
    results = [(row["skill"], _CAUGHT[row["caught"]], _BREAKAGES[row["kind"]].format_map(row)) for row in rows]
    page.table(Table(("Skill", "Result", "Broken with"), results))
    missed = [f"{row['skill']}: {row['advice']}." for row in rows if row["advice"]]
    page.bullets("What would catch them", missed)
    unknown = {row["skill"]: row["reason"] for row in rows if row["reason"]}
    add_skipped(page, [LeftOut(name=name, reason=reason) for name, reason in unknown.items()], "Not measured")
    placed = (f"{shown(spot['source'])}: {spot['text']}" if spot["source"] else spot["text"] for spot in weaknesses)
    page.bullets("Weak spots", placed)
    page.warn(*record.get("warnings", ()))
    page.section(*omissions(record))
    if record["not_run"] is None:
        add_spending(page, record)
    else:
        page.warn(f"No skill was broken on purpose: {record['not_run']}.")
    if missed or weaknesses:
        page.next_step("add or reword the cases named above, then audit again.")
    elif record["not_run"]:
        page.next_step("to see whether the cases can fail, log in and run this without --offline.")
    else:
        page.next_step("fix the causes under Not measured, then audit again." if unknown else "nothing is needed.")
    return page
