"""After the blind verdict: which changed instruction made the difference."""

import difflib
from collections.abc import Sequence
from functools import partial

from skillgauge.benchmark.attempts import Attempt
from skillgauge.benchmark.material import transcript
from skillgauge.claude.outcome import Measured
from skillgauge.compare.saved import Pair
from skillgauge.runner.bundle import Bundle
from skillgauge.runner.judge import MAX_QUESTION_BYTES, Judge, Question
from skillgauge.runner.prompts import enclosed, line_of
from skillgauge.settings.schemas import Json

AGENT = "analyzer"
_PRIORITIES = ("high", "medium", "low")


def analyse(judge: Judge, old: Bundle, new: Bundle, pairs: Sequence[Pair], rows: Sequence[Json]) -> Json | None:
    """Return the analyzer's reply, or None when no prompt had a winner. `prompts` names those that it had room for."""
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
    parts = [("old SKILL.md", old.skill.text), ("new SKILL.md", new.skill.text), ("changes in all files", changes)]
    shown: list[str] = []
    for pair, row in sorted(decided, key=lambda item: -abs(item[1]["scores"]["old"] - item[1]["scores"]["new"])):
        more = _about(pair, row)
        if not shown or len(enclosed([*parts, *more]).encode()) <= MAX_QUESTION_BYTES:
            parts += more
            shown.append(pair.name)
    both = "\n".join([*before.values(), *after.values()])
    (outcome,) = judge.ask(
        "Analyzer", [Question(agent=AGENT, text=enclosed(parts), check=partial(_fault_in, text=both))]
    )
    if not isinstance(outcome, Measured):
        return {"reason": outcome.reason}
    suggestions = sorted(outcome.data["suggestions"], key=lambda one: _PRIORITIES.index(one["priority"]))
    return outcome.data | {"suggestions": suggestions, "prompts": shown, "reason": None}


def _texts(bundle: Bundle) -> dict[str, str]:
    files = {path.relative_to(bundle.folder).as_posix(): path for path in bundle.folder.rglob("*") if path.is_file()}
    contents = {name: path.read_bytes() for name, path in sorted(files.items())}
    return {name: data.decode(errors="replace") for name, data in contents.items() if b"\0" not in data}


def _about(pair: Pair, row: Json) -> list[tuple[str, str]]:
    order = next(one for one in row["orders"] if one["a"] == "old")
    verdict = f"The {row['winner']} version won. To the blind judge, A was the old one: {order['reasoning']}"
    parts = [(f"{pair.name}: task", pair.prompt), (f"{pair.name}: verdict", verdict)]
    for side, attempt in (("old", pair.old), ("new", pair.new)):
        assert isinstance(attempt, Attempt)
        parts.append(
            (
                f"{pair.name}: {side} transcript",
                f"{transcript(attempt.output.calls)}\n\nFinal reply:\n{attempt.output.reply}",
            )
        )
    return parts


def _fault_in(reply: Json, text: str) -> str | None:
    quote = reply["instruction"]
    return f"the instruction {quote!r} is in neither version" if quote and line_of(quote, text) is None else None
