"""The unattended run and its log."""

import math
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from skillgauge.catalog.skill import Target
from skillgauge.score.evaluate import Evaluation, evaluate
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.paths import state_folder
from skillgauge.settings.schemas import Json

LOG_NAME = "watch.log"


def watch(target: Target, options: Evaluation) -> Json:
    """Evaluate strictly and quietly, with every trigger case measured afresh at least twice, and log the result."""
    unattended = replace(
        options,
        strict=True,
        run=replace(options.run, unattended=True),
        trigger=replace(options.trigger, fresh=True, shortcut=False),
    )
    record = evaluate(target, unattended, command="watch")
    if not record.get("dry_run"):
        log(target.root, _summary(record))
    return record


def log(target: Path, text: str) -> None:
    """Append one dated line to the log in the state folder."""
    line = " ".join(f"{datetime.now().astimezone().isoformat(timespec='seconds')} {target} {text}".split())
    file = Path(state_folder(), LOG_NAME)
    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with file.open("a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write(f"{line}\n")
    except OSError as error:
        raise CannotMeasure(f"{file} cannot be written: {error.strerror}") from error


def _summary(record: Json) -> str:
    cases = record["trigger"]["summary"] if record["trigger"] else {"passed": 0, "failed": 0, "unmeasured": 0}
    measured = cases["passed"] + cases["failed"]
    is_known = measured and record["trigger"]["verdict"] != "unmeasured"
    score = (
        f"{math.floor(100 * cases['passed'] / measured)}% ({cases['passed']}/{measured})" if is_known else "unmeasured"
    )
    reason = (
        next((gap["reason"] for gap in record["not_measured"]), None) if record["verdict"] == "unmeasured" else None
    )
    return (
        f"score={score} unmeasured={cases['unmeasured']} below_gate={record['summary']['below_gate']} "
        f"cost=${record['cost_usd']:.2f} result={record['verdict']}"
        + (f" ({record['stopped'] or reason})" if reason else "")
    )
