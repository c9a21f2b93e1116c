"""After the blind verdict: which changed instruction made the difference."""

import difflib
import statistics
from collections.abc import Mapping, Sequence
from functools import partial

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.checks.output import Output
from skillgauge.compare.saved import Pair
from skillgauge.experiment.judge import MAX_QUESTION_BYTES, Judge, Question
from skillgauge.experiment.prompts import enclosed, line_of
from skillgauge.hosts.spec import Arm
from skillgauge.records.compare import SIDES, Analysis, PairRow, Side
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.replies import AnalyzerReply
from skillgauge.records.tasks import counts
from skillgauge.records.transcript import calls_as_text
from skillgauge.settings.digest import sha256_of
from skillgauge.text.phrases import dollars

_PRIORITIES = ("high", "medium", "low")


def analyse(judge: Judge, old: Arm, new: Arm, pairs: Sequence[Pair], rows: Sequence[PairRow]) -> Analysis | None:
    """Return the analyzer's reply, or None when no prompt had a winner."""
    decided = [(pair, row) for pair, row in zip(pairs, rows, strict=True) if row["winner"] in ("old", "new")]
    if not decided:
        return None
    before, after = _texts(old), _texts(new)
    parts = [
        ("old SKILL.md", before[SKILL_FILE]),
        ("new SKILL.md", after[SKILL_FILE]),
        ("changes in all files", changes_between(before, after)),
        ("figures of all tasks", "\n".join(map(_figures, rows))),
    ]
    shown: list[str] = []
    for pair, row in sorted(decided, key=lambda item: -_gap(item[1])):
        more = _about(pair, row)
        if not shown or len(enclosed([*parts, *more]).encode()) <= MAX_QUESTION_BYTES:
            parts += more
            shown.append(pair.name)
    both = "\n".join([*before.values(), *after.values()])
    question = Question(reply=AnalyzerReply, text=enclosed(parts), check=partial(_fault_in, text=both))
    outcome = judge.ask_now("Analyzer", question)
    if isinstance(outcome, Unmeasured):
        return {"reason": outcome.reason}
    suggestions = sorted(outcome.data["suggestions"], key=lambda suggestion: _PRIORITIES.index(suggestion["priority"]))
    return {**outcome.data, "suggestions": suggestions, "prompts": shown, "reason": None}


def changes_between(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Return the unified diff of texts by name. A last line with no line end gets one, or the next would join it."""
    return "".join(
        line.removesuffix("\n") + "\n"
        for name in sorted(before.keys() | after.keys())
        for line in difflib.unified_diff(
            before.get(name, "").splitlines(True), after.get(name, "").splitlines(True), f"old/{name}", f"new/{name}"
        )
    )


def _gap(row: PairRow) -> float:
    return abs((row["scores"]["old"] or 0) - (row["scores"]["new"] or 0))


def _texts(arm: Arm) -> dict[str, str]:
    assert arm.skill is not None
    folder = arm.folder_of(arm.skill)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    contents = {name: path.read_bytes() for name, path in sorted(files.items())}
    return {
        name: f"[A binary file, {sha256_of(data)[:12]}]\n" if b"\0" in data else data.decode(errors="replace")
        for name, data in contents.items()
    }


def _figures(row: PairRow) -> str:
    """Ties are listed too, since a version may be as good and cheaper."""
    result = {"old": "old won", "new": "new won", "tie": "a tie", None: "unmeasured"}[row["winner"]]
    return "\n".join([f"{row['name']}: {result}", *(f"  {side}: {_figures_of(row, side)}" for side in SIDES)])


def _figures_of(row: PairRow, side: Side) -> str:
    run, score = row["runs"][side][0], row["scores"][side]
    figures = [
        *([] if score is None else [f"score {score:.1f} of 10"]),
        *([f"{run['passed']} of {run['checked']} checks passed"] if run["checked"] else []),
        *([] if run["tokens"] is None else [f"{run['tokens']:,.0f} tokens"]),
        *([] if run["seconds"] is None else [f"{run['seconds']:.0f} s"]),
        *([] if run["cost_usd"] is None else [dollars(run["cost_usd"])]),
        *(["the skill never loaded"] if run["loaded"] is False else []),
    ]
    return ", ".join(figures) or "no figures"


def _marks(row: PairRow) -> str:
    """Return the mean mark of both orders on each criterion, and the checks that failed."""
    lines = []
    for name in row["orders"][0]["old"]["criteria"]:
        old, new = (statistics.fmean(order[side]["criteria"][name] for order in row["orders"]) for side in SIDES)
        lines.append(f"{name}: old {old:g}, new {new:g}, of 5")
    for side in SIDES:
        failed = (grade for grade in row["runs"][side][0]["grades"] if counts(grade) and not grade["passed"])
        lines += [f"The {side} version failed: {check['text']} ({check['evidence']})" for check in failed]
    return "\n".join(lines)


def _about(pair: Pair, row: PairRow) -> list[tuple[str, str]]:
    order = next(order for order in row["orders"] if order["a"] == "old")
    verdict = f"The {row['winner']} version won. To the blind judge, A was the old one: {order['reasoning']}"
    parts = [
        (f"{pair.name}: task", pair.new.prompt),
        (f"{pair.name}: verdict", verdict),
        (f"{pair.name}: marks", _marks(row)),
    ]
    for side, output in (("old", pair.old.output), ("new", pair.new.output)):
        assert isinstance(output, Output)
        text = f"{calls_as_text(output.calls, output.exchanges)}\n\nFinal reply:\n{output.reply}"
        parts.append((f"{pair.name}: {side} transcript", text))
    return parts


def _fault_in(reply: AnalyzerReply, text: str) -> str | None:
    quote = reply["instruction"]
    return f"the instruction {quote!r} is in neither version" if quote and line_of(quote, text) is None else None
