"""What the pages of `improve` and `tune` share: the result, the change and the next step."""

from skillgauge.records.improve import SearchResult, TestedSearch
from skillgauge.report.page import Page
from skillgauge.report.run_text import add_spending
from skillgauge.text.phrases import clipped, quoted, sentence, shown

SEEN_CASES = (
    "Proposals are written from the Training cases, and the Picking cases are used to pick the best candidate. "
    "Both flatter the winner, so only the final test on unseen cases counts."
)
RESULTS: dict[SearchResult, str] = {
    "proven": "proven better",
    "unproven": "looks better, but it is not proven on unseen cases",
    "no-better": "no better",
}


def add_change(page: Page, record: TestedSearch, *, otherwise: str, check: str) -> None:
    """End a page with the diff. The next step is `check` after a write, and `otherwise` where there is no change."""
    changed = {"Fixed": record.get("fixed", []), "Broken": record.get("broken", [])}
    if any(changed.values()):
        named = {word: [clipped(name, 60) for name in names] for word, names in changed.items()}
        page.section(*(f"{word}: {quoted(names) or 'none'}" for word, names in named.items()))
    edits = record.get("edits", [])
    page.bullets(
        "Why", dict.fromkeys(f"{shown(edit['file'])}: {sentence(edit['reason'])}" for edit in edits if edit["reason"])
    )
    page.diff(record["diff"])
    page.warn(*map(sentence, record.get("warnings", ())))
    if record.get("is_reused"):
        page.section(f"This is the result of run {record['run']}, on {record['model']}. --fresh searches again.")
    else:
        add_spending(page, record)
    page.next_step(_next_step(record, otherwise, check))


def _next_step(record: TestedSearch, otherwise: str, check: str) -> str:
    unfresh = " and without --fresh" if "memo" in record and record["memo"]["was_fresh"] else ""
    if record["applied"]:
        return f"the change is written. {check}"
    if record["status"] != "pass":
        return "remove the cause and run this again. Finished calls are kept."
    if record["improved"]:
        return f"run this again with --apply{unfresh} to write the change. That costs nothing."
    if record["diff"] and not record.get("broken"):
        return f"no case got worse. If you agree with the change, run this again with --apply --unproven{unfresh}."
    if record["capped"]:
        return "run this again with a higher --max-cost to search further. What is saved is reused."
    if record["diff"]:
        return "a case got worse, so this cannot be applied. Add cases like the fixed ones, or edit by hand."
    return otherwise
