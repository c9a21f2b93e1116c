"""The skill listing in the terminal."""

from skillgauge.records.grouping import grouped
from skillgauge.records.score import DroppedDescriptions, ListedSkillRow, ListingRecord, ListingRow
from skillgauge.report.omissions import add_dropped, omissions
from skillgauge.report.page import Page
from skillgauge.report.table import Cell, Row, Table, word_cell
from skillgauge.text.phrases import counted, listed


def listing_page(record: ListingRecord) -> Page:
    page = Page()
    statuses: list[str] = [skill["status"] for listing in record["listings"] for skill in listing["skills"]]
    others = "".join(f", {statuses.count(word)} {word}" for word in ("cut", "dropped", "unlisted") if word in statuses)
    whole = f"{statuses.count('full')} of {counted(len(statuses), 'description')}"
    page.verdict(record["verdict"], f"{record['model']} receives {whole} in full{others}")
    for listing in record["listings"]:
        names = [skill["name"] for skill in listing["skills"] if skill["status"] == "dropped"]
        dropped = DroppedDescriptions(group=listing["name"], skills=names, of=len(listing["skills"]), measured=True)
        add_dropped(page, [dropped], advice="")
    for listing in record["listings"]:
        _add_listing(page, listing)
    page.section(*omissions(record))
    if "claude" not in str(record["model"]):
        page.warn(f'"{record["model"]}" is not the id or alias of a Claude model, so its room may differ from this.')
    if record["verdict"] == "fail" or "cut" in statuses:
        page.next_step("make the changes above, then run this again. --full prints the list itself.")
    else:
        page.next_step("a model with a smaller context has less room; check it with --model. --full prints the list.")
    return page


def _add_listing(page: Page, listing: ListingRow) -> None:
    budget, wanted, limit = listing["budget_chars"], listing["wanted_chars"], listing["shorten_to_chars"]
    room = f" of {budget:,} characters ({listing['used_chars'] / budget:.0%})" if budget else " characters"
    page.heading(f"{listing['name']}: {listing['used_chars']:,}{room}")
    page.say(f"That includes {counted(listing['other_entries'], 'other skill')}, built-in ones among them.", indent=2)
    page.table(listing_table(listing), gap=False)
    by_cause = grouped(listing["skills"], lambda skill: skill["load_problem"])
    errors = [f"{listed([skill['name'] for skill in alike])}: {cause}" for cause, alike in by_cause.items() if cause]
    for error in (*errors, *listing["plugin_errors"]):
        page.say(error, indent=2, label="error ", tone="bad")
    if budget and wanted > budget:
        remedy = (
            f"Keep each description to {limit:,} characters and they all fit."
            if limit
            else "Shortening these is not enough: split the plugin, or set disable-model-invocation on skills that "
            "only users start. A user can raise skillListingBudgetFraction in their settings."
        )
        page.gap()
        page.say(f"The whole list needs {wanted:,} characters, {wanted - budget:,} too many. {remedy}", indent=2)


def listing_table(listing: ListingRow) -> Table:
    def worst_first(skill: ListedSkillRow) -> tuple[bool, bool, int]:
        return skill["status"] != "dropped", skill["status"] == "full", -skill["chars"]

    def row(skill: ListedSkillRow) -> Row:
        name = Cell(skill["listed_name"], ref=("skill", skill["path"]))
        chars = Cell(f"{skill['chars']:,}", ref=("received", skill["path"]))
        return name, chars, word_cell(skill["status"]), _advice(skill, listing["shorten_to_chars"])

    rows = [row(skill) for skill in sorted(listing["skills"], key=worst_first)]
    return Table(("Listed as", "Characters", "Received", "Note"), rows)


def _advice(skill: ListedSkillRow, limit: int | None) -> str:
    if skill["load_problem"]:
        return "does not load"
    if unscanned := skill.get("unscanned"):
        return f"not listed: {unscanned}; link or move it into .claude/skills"
    if skill["status"] == "unlisted":
        return "hidden by `paths` or a setting" if skill["model_invocable"] else "only users can start it"
    if limit and skill["chars"] > limit:
        return f"shorten by {skill['chars'] - limit:,}"
    return f"shorten by {skill['chars'] - len(skill['received'] or ''):,}" if skill["status"] == "cut" else ""


def full_listing_page(record: ListingRecord) -> Page:
    page = Page(whole=True)
    for listing in record["listings"]:
        page.heading(f"{listing['name']}, as {record['model']} receives it")
        for line in listing["text"].split("\n"):
            page.say(line)
    return page
