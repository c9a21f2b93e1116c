"""What any run shows in the terminal: its estimate, its cost, and what it left out."""

from collections import defaultdict
from collections.abc import Sequence

from skillgauge.records.common import IN_OVERAGE, DryRunRecord, LeftOut, RunRecord, describe_cheaper, describe_estimate
from skillgauge.report.page import Page
from skillgauge.text.phrases import dollars, listed


def estimate_page(record: DryRunRecord) -> Page:
    page = Page()
    estimate = record["estimate"]
    page.say(describe_estimate(estimate, record.get("payer")), bold=True)
    rows = [
        (
            part["what"] + (f" for {part['model']}" if "model" in part else ""),
            str(part["calls"]),
            str(part["reused"]),
            dollars(part["cost_usd"]),
        )
        for part in estimate["parts"]
    ]
    if rows:
        page.gap()
        page.table(("Calls", "To make", "Saved", "Cost"), rows)
    if ways := describe_cheaper(estimate):
        page.heading("Cheaper ways")
    for way in ways:
        page.say(way, indent=2)
    for warning in record.get("warnings", ()):
        page.warn(f"{warning}.")
    page.gap()
    page.say(f"Model: {record['model'] or 'unknown'}. This was a dry run: no model was called.")
    if record["stopped"]:
        page.next_step(f"{record['stopped']}.")
    elif estimate["cost_usd"] > estimate["max_cost_usd"]:
        page.next_step("this is above the cap. Raise --max-cost or take a cheaper way, and leave out --dry-run.")
    else:
        page.next_step("leave out --dry-run to measure.")
    return page


def spending(record: RunRecord) -> str:
    effort = f" at {record['effort']} effort" if record.get("effort") else ""
    overage = f" Note: {IN_OVERAGE}." if record.get("overage") else ""
    opened = ", with trigger prompts sent mid-session" if record.get("mid_session") else ""
    behind = f" (answered by {listed(record['answered_by'])})" if "answered_by" in record else ""
    setup = f"{record['model']}{behind}{effort}, Claude Code {record['cli_version']}{opened}"
    return f"{dollars(record['cost_usd'])} at list prices; {setup}.{overage}"


def add_skipped(page: Page, cases: Sequence[LeftOut], heading: str = "Skipped") -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        by_reason[case["reason"]].append(case["name"])
    if cases:
        page.heading(heading)
    for reason, names in by_reason.items():
        page.say(f"{listed(names, 8)}: {reason}", indent=2, label="- ")


def add_spending(page: Page, record: RunRecord) -> None:
    if record["model"] is None:  # Claude Code did not start
        return
    page.gap()
    exported = f" The workspace is in {record['exported']}." if record.get("exported") else ""
    page.say(f"{spending(record)}{exported}")
