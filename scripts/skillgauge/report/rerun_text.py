"""The fixing loop in the terminal: what a rerun fixed and broke, and the one step that helps most."""

from typing import cast

from skillgauge.records.common import ChangedCase, ModelRun, RunLog, model_name
from skillgauge.records.omitted import picking_flags
from skillgauge.records.saved import ResultRecord
from skillgauge.records.trigger import TriggerResults, TriggerSkillRow, measured
from skillgauge.report.page import Page
from skillgauge.stats.signs import FEWEST_WINS
from skillgauge.text.host_names import CLAUDE, host_flags, host_of
from skillgauge.text.phrases import clipped, command, counted, listed


def add_since_last_run(page: Page, record: RunLog) -> None:
    models = cast(list[ModelRun], record.get("models", []))
    logs: dict[str, RunLog] = {f" on {model_name(own)}": own for own in models}
    for on, own in (logs or {"": record}).items():
        if since := own.get("since_last_run"):
            runs = f"run{'s' if since['runs'][1:] else ''} {listed(list(map(str, since['runs'])))}{on}"
            fixed, broken = since["fixed"], since["broken"]
            counts = f"{len(fixed)} fixed and {len(broken)} broken" if fixed or broken else "none fixed or broken"
            page.heading(f"Since {runs}: {counts}, of {counted(since['compared'], 'case')} measured both times")
            for case in broken:
                page.say(_described(case), indent=2, label="broken  ", tone="bad")
            for case in fixed:
                page.say(_described(case), indent=2, label="fixed   ", tone="good")


def _described(case: ChangedCase) -> str:
    before, now = case["before"], case["now"]
    what = "task " if case["kind"] == "task" else ""
    counts = f"was {before['wrong']} of {before['of']} wrong, now {now['wrong']} of {now['of']}"
    return f'{what}"{clipped(case["name"], 100)}" ({case["expected"]}): {counts}'


def whole_run_step(record: ResultRecord) -> str:
    """Return the step after a run of only some cases, or "" after any other."""
    flags = picking_flags(record)
    return f"run this again without {listed(flags)}, for a verdict on all the cases." if flags else ""


def tuning_step(path: str, positives: int | None = None) -> str:
    """Return the step after a skill has missed a prompt, or has fired on one that is not for it.

    Where the number of its positive cases is not known, `tune` itself says if they are too few.
    """
    if positives is not None and positives < FEWEST_WINS:
        return f"{command('cases draft', path)} writes the cases that `tune` needs to search for a better description."
    return f"{command('tune', path)} searches for a better description."


def listing_step(path: str, flags: str = "") -> str:
    return f"{command(f'listing{flags}', path)} shows what to shorten, so that the model sees the description."


def miss_step(results: TriggerResults, *, is_partial: bool = False) -> str:
    """Return the step for the skill that did worst, or "" if no case failed for a skill."""

    def badness(row: TriggerSkillRow) -> tuple[bool, int, int]:
        return row["status"] == "fail", row["cases"]["failed"], row["positives"]["failed"]

    if not (worst := max((row for row in results["skills"] if row["cases"]["failed"]), key=badness, default=None)):
        return ""
    if worst["listing"] == "dropped":
        return listing_step(worst["path"], host_flags(results))
    if worst["listing"] == "name":
        return f"give {worst['name']} a name that says when to use it, or try its description with --show-descriptions."
    if worst["kind"] != "skill" or host_of(results) != CLAUDE:  # `tune` measures only on Claude Code
        return f"change the description of {worst['name']}, then run this again with --failed."
    positives = measured(worst["positives"]) + worst["positives"]["unmeasured"]
    return tuning_step(worst["path"], None if is_partial else positives)
