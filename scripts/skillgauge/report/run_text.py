"""What any run shows in the terminal: its estimate, its cost, and what it left out."""

from collections.abc import Sequence
from typing import cast

from skillgauge.records.common import (
    IN_OVERAGE,
    DryRunRecord,
    Estimate,
    LeftOut,
    RunLog,
    RunningCost,
    describe_cheaper,
    describe_estimate,
)
from skillgauge.records.grouping import grouped
from skillgauge.report.omissions import names_only_notes
from skillgauge.report.page import Page
from skillgauge.report.table import Table
from skillgauge.text.host_names import host_of, host_title, joins_hosts, model_on_host
from skillgauge.text.phrases import dollars, listed


def estimate_page(record: DryRunRecord) -> Page:
    page = Page()
    estimate = record["estimate"]
    page.say(describe_estimate(estimate, record.get("payer")), bold=True)
    page.table(Table(("Calls", "To make", "Reused", "Cost"), list(map(_estimate_row, estimate["parts"]))))
    page.table(Table((), [[way] for way in describe_cheaper(estimate)], "Cheaper ways"))
    page.warn(*(f"{warning}." for warning in record.get("warnings", ())))
    page.section(*names_only_notes(record))
    add_running_cost(page, record.get("running_cost"))
    page.section(f"Model: {model_on_host(record) or 'unknown'}. This was a dry run: no model was called.")
    if record["stopped"]:
        page.next_step(f"{record['stopped']}.")
    elif "least_cap_usd" in estimate:
        page.next_step(f"raise --max-cost to {estimate['least_cap_usd']:.2f} or more, and leave out --dry-run.")
    elif estimate["cost_usd"] > estimate["max_cost_usd"]:
        page.next_step("this is above the cap. Raise --max-cost or take a cheaper way, and leave out --dry-run.")
    else:
        page.next_step("leave out --dry-run to measure.")
    return page


def add_running_cost(page: Page, cost: RunningCost | None) -> None:
    if cost is None:
        return
    parts = {"the trigger cases": cost["triggers_usd"], "a benchmark of the tasks": cost.get("tasks_usd", 0.0)}
    if amounts := [f"about {dollars(usd)} for {what}" for what, usd in parts.items() if usd]:
        cap = f" That is above the default cap of {dollars(cost['default_cap_usd'])}: --fit runs them in parts"
        fewer = ", and `cases draft --count` drafts fewer" if cost["triggers_usd"] > cost["default_cap_usd"] else ""
        advice = f"{cap}{fewer}." if max(parts.values()) > cost["default_cap_usd"] else ""
        page.section(f"To run, the drafts will cost {listed(amounts)}.{advice}")


def _estimate_row(part: Estimate) -> tuple[str, ...]:
    what = f"{part['what']} for {part['model']}" if "model" in part else part["what"]
    return what, str(part["calls"]), str(part["reused"]), dollars(part["cost_usd"])


def spending(record: RunLog) -> str:
    overage = f" Note: {IN_OVERAGE}." if record.get("overage") else ""
    prices = "list prices, or assumed ones where unknown" if record.get("assumed_prices") else "list prices"
    runs = cast(list[RunLog], record.get("models")) if joins_hosts(record) else [record]
    setups = "; ".join(_setup(run) for run in runs if run["model"] or run is record)
    return f"{dollars(record['cost_usd'])} at {prices}; {setups}.{overage}"


def _setup(record: RunLog) -> str:
    effort = f" at {record['effort']} effort" if record.get("effort") else ""
    listing = ", with descriptions shown" if record.get("names_only") is False else ""
    has_triggers = record.get("trigger", True) is not None  # an evaluation may have no trigger case
    opened = ", with trigger prompts sent mid-session" if record.get("mid_session") and has_triggers else ""
    if because := record.get("first_prompt_because"):
        opened = f", measured at the first prompt because {because}"
    behind = f" (answered by {listed(record['answered_by'])})" if "answered_by" in record else ""
    return f"{record['model']}{behind}{effort}, {host_title(host_of(record))} {record['cli_version']}{listing}{opened}"


def add_skipped(page: Page, cases: Sequence[LeftOut], heading: str = "Skipped") -> None:
    by_reason = grouped(cases, lambda case: case["reason"]).items()
    page.bullets(heading, (f"{listed([case['name'] for case in alike], 8)}: {reason}" for reason, alike in by_reason))


def add_spending(page: Page, record: RunLog) -> None:
    if record["model"] is not None:  # otherwise the host did not start
        exported = f" The workspace is in {record['exported']}." if record.get("exported") else ""
        page.section(f"{spending(record)}{exported}")
