"""The skill listing in the terminal."""

from typing import cast

from skillgauge.records.conclusions import NOT_MEASURED
from skillgauge.records.grouping import grouped
from skillgauge.records.score import DroppedDescriptions, HostListing, ListedSkillRow, ListingRecord, ListingRow
from skillgauge.report.omissions import add_dropped, names_only_notes, omissions
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table, word_cell
from skillgauge.text.host_names import CLAUDE, host_of, host_title, model_on_host
from skillgauge.text.phrases import command, counted, listed, sentence


def listing_page(record: ListingRecord) -> Page:
    if "hosts" not in record:
        return _host_page(record)
    page, hosts = Page(), record["hosts"]
    page.verdict(record["verdict"], ". ".join(map(_headline, hosts)))
    columns = [{row["path"]: row for listing in own["listings"] for row in listing["skills"]} for own in hosts]
    names = {path: row["listed_name"] for column in columns for path, row in column.items()}
    rows: list[Row] = [
        [name, *(word_cell(column[path]["status"] if path in column else NOT_MEASURED) for column in columns)]
        for path, name in names.items()
    ]
    page.table(
        Table(("Skill", *map(_title, hosts)), rows, "Hosts side by side", "How much of each description is shown.")
    )
    for own in hosts:
        if "stopped" in own:
            page.warn(sentence(own["stopped"]))
        else:
            page.gap()
            page.include(_host_page(own))
    return page


def _title(record: HostListing) -> str:
    return host_title(host_of(record)) + (f" ({record['model']})" if record["model"] else "")


def _headline(record: HostListing) -> str:
    if "stopped" in record:
        return f"{_title(record)} gave no list"
    statuses: list[str] = [skill["status"] for listing in record["listings"] for skill in listing["skills"]]
    others = "".join(f", {statuses.count(word)} {word}" for word in ("cut", "dropped", "unlisted") if word in statuses)
    whole = f"{statuses.count('full')} of {counted(len(statuses), 'description')}"
    if record.get("names_only"):
        named = f"{statuses.count('name')} of {counted(len(statuses), 'skill')}"
        return f"{model_on_host(record)} receives the names of {named}"
    return f"{model_on_host(record)} receives {whole} in full{others}"


def _host_page(record: HostListing) -> Page:
    page, host = Page(), host_of(record)
    statuses = {skill["status"] for listing in record["listings"] for skill in listing["skills"]}
    page.verdict(record["verdict"], _headline(record))
    for listing in record["listings"]:
        names = [skill["name"] for skill in listing["skills"] if skill["status"] == "dropped"]
        dropped = DroppedDescriptions(group=listing["name"], skills=names, of=len(listing["skills"]), measured=True)
        add_dropped(page, [dropped], record, advise=False)
    for listing in record["listings"]:
        _add_listing(page, listing, host)
    page.section(*omissions(cast(ListingRecord, record)))
    if host == CLAUDE and "claude" not in str(record["model"]):
        page.warn(
            f'"{record["model"]}" is not the id or alias of a Claude model, so its skill list may hold more or less.'
        )
    if host != CLAUDE and record["verdict"] == "fail" and "unlisted" in statuses:
        page.next_step(f"{command(f'lint --host {host}', record['target'])} looks for why a skill is not listed.")
    elif record["verdict"] == "fail" or "cut" in statuses:
        page.next_step("make the changes above, then run this again. --full prints the list itself.")
    elif record.get("names_only"):
        page.next_step("--full prints the list.")
    else:
        page.next_step("a model with a smaller context has less room; check it with --model. --full prints the list.")
    return page


def _add_listing(page: Page, listing: ListingRow, host: str) -> None:
    budget, wanted, limit = listing["budget_chars"], listing["wanted_chars"], listing["shorten_to_chars"]
    room = f" of {budget:,} characters ({listing['used_chars'] / budget:.0%})" if budget else " characters"
    page.heading(f"{listing['name']}: {listing['used_chars']:,}{room}")
    page.say(f"That includes {counted(listing['other_entries'], 'other skill')}, built-in ones among them.", indent=2)
    page.table(listing_table(listing, host), gap=False)
    by_cause = grouped(listing["skills"], lambda skill: skill["load_problem"])
    errors = [f"{listed([skill['name'] for skill in alike])}: {cause}" for cause, alike in by_cause.items() if cause]
    for error in (*errors, *listing["plugin_errors"]):
        page.say(error, indent=2, label="error ", tone="bad")
    if budget and wanted > budget:
        remedy = (
            f"Keep each description to {limit:,} characters and they all fit."
            if limit
            else "Shortening these is not enough: split the plugin."
            if host != CLAUDE
            else "Shortening these is not enough: split the plugin, or set disable-model-invocation on skills that "
            "only users start. A user can raise skillListingBudgetFraction in their settings."
        )
        page.gap()
        page.say(f"The whole list needs {wanted:,} characters, {wanted - budget:,} too many. {remedy}", indent=2)


def listing_table(listing: ListingRow, host: str = CLAUDE) -> Table:
    def worst_first(skill: ListedSkillRow) -> tuple[bool, bool, int]:
        return skill["status"] != "dropped", skill["status"] == "full", -skill["chars"]

    def row(skill: ListedSkillRow) -> Row:
        name = Cell(skill["listed_name"], ref=("skill", skill["path"]))
        chars = Cell(f"{skill['chars']:,}", ref=("received", skill["path"]))
        return name, chars, word_cell(skill["status"]), _advice(skill, listing["shorten_to_chars"], host)

    rows = [row(skill) for skill in sorted(listing["skills"], key=worst_first)]
    return Table(("Listed as", "Characters", "Received", "Note"), rows)


def _advice(skill: ListedSkillRow, limit: int | None, host: str) -> str:
    if skill["load_problem"]:
        return "does not load"
    if not skill.get("published", True):
        return f"not published: {skill.get('unscanned')}"
    if unscanned := skill.get("unscanned"):
        return f"not listed: {unscanned}; link or move it into .claude/skills"
    if skill["status"] == "name":
        return ""
    if skill["status"] == "unlisted" and skill["model_invocable"] and host != CLAUDE:
        return f"{host_title(host)} does not list it"
    if skill["status"] == "unlisted":
        return "hidden by `paths` or a setting" if skill["model_invocable"] else "only users can start it"
    if limit and skill["chars"] > limit:
        return f"shorten by {skill['chars'] - limit:,}"
    return f"shorten by {skill['chars'] - len(skill['received'] or ''):,}" if skill["status"] == "cut" else ""


def full_listing_page(record: ListingRecord) -> Page:
    page = Page(whole=True)
    for own in record.get("hosts") or [record]:
        for listing in own["listings"]:
            page.heading(f"{listing['name']}, as {model_on_host(own)} receives it")
            for line in listing["text"].split("\n"):
                page.say(line)
        page.section(*names_only_notes(own), *([sentence(own["stopped"])] if "stopped" in own else []))
    return page
