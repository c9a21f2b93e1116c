"""After the blind verdict: which changed instruction made the difference."""

import difflib
from collections.abc import Sequence
from functools import partial

from skillgauge.benchmark.output import Output
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.compare.saved import Pair
from skillgauge.records.compare import Analysis, PairRow
from skillgauge.records.outcome import Unmeasured
from skillgauge.records.replies import AnalyzerReply
from skillgauge.records.transcript import calls_as_text
from skillgauge.runner.judge import MAX_QUESTION_BYTES, Judge, Question
from skillgauge.runner.prompts import enclosed, line_of
from skillgauge.runner.spec import Arm

_PRIORITIES = ("high", "medium", "low")


def analyse(judge: Judge, old: Arm, new: Arm, pairs: Sequence[Pair], rows: Sequence[PairRow]) -> Analysis | None:
    """Return the analyzer's reply, or None when no prompt had a winner."""
    decided = [(pair, row) for pair, row in zip(pairs, rows, strict=True) if row["winner"] in ("old", "new")]
    if not decided:
        return None
    before, after = _texts(old), _texts(new)
    changes = "".join(
        line
        for name in sorted(before.keys() | after.keys())
        for line in difflib.unified_diff(
            before.get(name, "").splitlines(True), after.get(name, "").splitlines(True), f"old/{name}", f"new/{name}"
        )
    )
    parts = [
        ("old SKILL.md", before[SKILL_FILE]),
        ("new SKILL.md", after[SKILL_FILE]),
        ("changes in all files", changes),
    ]
    shown: list[str] = []
    for pair, row in sorted(decided, key=lambda item: -_gap(item[1])):
        more = _about(pair, row)
        if not shown or len(enclosed([*parts, *more]).encode()) <= MAX_QUESTION_BYTES:
            parts += more
            shown.append(pair.name)
    both = "\n".join([*before.values(), *after.values()])
    (outcome,) = judge.ask(
        "Analyzer", [Question(reply=AnalyzerReply, text=enclosed(parts), check=partial(_fault_in, text=both))]
    )
    if isinstance(outcome, Unmeasured):
        return {"reason": outcome.reason}
    suggestions = sorted(outcome.data["suggestions"], key=lambda one: _PRIORITIES.index(one["priority"]))
    return {**outcome.data, "suggestions": suggestions, "prompts": shown, "reason": None}


def _gap(row: PairRow) -> float:
    return abs((row["scores"]["old"] or 0) - (row["scores"]["new"] or 0))


def _texts(arm: Arm) -> dict[str, str]:
    assert arm.skill is not None
    folder = arm.folder_of(arm.skill)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    contents = {name: path.read_bytes() for name, path in sorted(files.items())}
    return {name: data.decode(errors="replace") for name, data in contents.items() if b"\0" not in data}


def _about(pair: Pair, row: PairRow) -> list[tuple[str, str]]:
    order = next(one for one in row["orders"] if one["a"] == "old")
    verdict = f"The {row['winner']} version won. To the blind judge, A was the old one: {order['reasoning']}"
    parts = [(f"{pair.name}: task", pair.new.prompt), (f"{pair.name}: verdict", verdict)]
    for side, output in (("old", pair.old.output), ("new", pair.new.output)):
        assert isinstance(output, Output)
        text = f"{calls_as_text(output.calls)}\n\nFinal reply:\n{output.reply}"
        parts.append((f"{pair.name}: {side} transcript", text))
    return parts


def _fault_in(reply: AnalyzerReply, text: str) -> str | None:
    quote = reply["instruction"]
    return f"the instruction {quote!r} is in neither version" if quote and line_of(quote, text) is None else None
