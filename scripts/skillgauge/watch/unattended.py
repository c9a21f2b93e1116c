"""The unattended run: several targets in turn, each locked, logged, and announced when its alarms change."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from skillgauge.catalog.target import Target
from skillgauge.records.common import DryRunRecord, is_dry_run
from skillgauge.records.score import WatchRecord
from skillgauge.records.trigger import Tally, measured
from skillgauge.records.watch import Alarm, AlarmState, WatchErrorRecord
from skillgauge.score.evaluate import Evaluation, evaluate
from skillgauge.settings.crashes import as_failure
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure, SkillgaugeError
from skillgauge.settings.paths import state_folder
from skillgauge.store.database import Store
from skillgauge.store.runs import end_run, recent_runs, saved_record
from skillgauge.store.watched import alarm_states, save_alarm_state
from skillgauge.watch.alarms import alarm, is_cut_short, open_alarms, regressions_of_kind

LOG_NAME = "watch.log"

_RESUMED_WITHIN = timedelta(days=1)
_NO_REUSE = sys.maxsize
_UNSENT_KEPT = 10

Prepare = Callable[[Path], tuple[Target, Evaluation]]
Watched = WatchRecord | WatchErrorRecord | DryRunRecord


def watch(paths: Sequence[Path], prepare: Prepare, *, time_limit_s: float, accept: bool) -> Iterator[Watched]:
    """Yield a record for each target. Each gets an even share of the time and money that those before it left.

    A target that could not be run gives a record with `error` and `exit_code`, and the others still run.
    """
    deadline, spent_usd = time.monotonic() + time_limit_s, 0.0
    for index, path in enumerate(paths):
        left = len(paths) - index
        record: Watched
        try:
            with _lock(path):
                try:
                    target, options = prepare(path)
                    cap_usd = max(0, options.run.max_cost_usd - spent_usd) / left
                    limit_s = (deadline - time.monotonic()) / left
                    run = replace(options.run, unattended=True, strict=True, max_cost_usd=cap_usd, time_limit_s=limit_s)
                    record = _watch_one(path, target, replace(options, run=run), accept)
                    spent_usd += 0.0 if is_dry_run(record) else record["cost_usd"]
                except Exception as error:
                    record = _failure(path, as_failure(error))
                    _announce(path, None, alarm("unmeasured", f"The run could not measure: {record['error']}"))
        except Timeout:
            record = _failure(path, CannotMeasure("another watch of this target is still running"))
        except (KeyboardInterrupt, SystemExit):
            log(path, "score=unmeasured result=stopped")
            raise
        yield record


def _lock(path: Path) -> FileLock:
    """Return a target's lock. The system releases it when the process ends, however that happens."""
    folder = Path(state_folder(), "locks")
    with Store():  # creates the state folder, or says why it cannot be used
        folder.mkdir(exist_ok=True)
    return FileLock(folder / digest(os.path.realpath(path)), timeout=0)


def _watch_one(path: Path, target: Target, options: Evaluation, accept: bool) -> WatchRecord | DryRunRecord:
    with Store() as store:
        run = replace(options.run, reuse_since_run=_first_unfinished(store, target.root))
        before = _state_of(store, path)["open"]
        if run.mid_session and not accept and regressions_of_kind(store, target, before, mid_session=False):
            run = run.at_first_prompt("a regression that was measured there is still open")
        result = evaluate(target, replace(options, run=run, trigger=replace(options.trigger, shortcut=False)), "watch")
        if is_dry_run(result):
            return result
        alarms = open_alarms(store, target, result, before, accept=accept)
        record = WatchRecord(**result, alarms=alarms)
        if not is_cut_short(record) and any(found["kind"] == "regression" for found in alarms):
            record["status"] = record["verdict"] = "fail"
        elif is_cut_short(record) and _fails_only_by_old_evidence(record):
            record["status"] = record["verdict"] = "unmeasured"
        end_run(store, record["run"], record)
    log(path, _summary(record))
    _announce(path, record["run"], *alarms)
    return record


def _state_of(store: Store, path: Path) -> AlarmState:
    return alarm_states(store).get(str(path), AlarmState(open=[], told=[], unsent=[]))


def _fails_only_by_old_evidence(record: WatchRecord) -> bool:
    """Tell whether the run fails only because of earlier trigger failures, which still hold scores down."""
    is_invalid = any(found["kind"] == "validation" for found in record["alarms"])
    below = (row for row in record["skills"] if not row["meets_gate"])
    has_failed = record["trigger"] is not None and record["trigger"]["verdict"] == "fail"
    return not is_invalid and not has_failed and all("K1" in row["floors"] for row in below)


def _first_unfinished(store: Store, root: Path) -> int:
    """Return the first run whose trials may be reused, so that a watch resumes after an outage.

    That is the earliest of the runs that were cut short in a row, within the last day.
    """
    first = _NO_REUSE
    for run in recent_runs(store, str(root), 50, "watch"):
        record, age = saved_record(store, run["id"]), datetime.now(UTC) - datetime.fromisoformat(run["started_at"])
        if (record and record["command"] == "watch" and not is_cut_short(record)) or age > _RESUMED_WITHIN:
            break
        first = run["id"]
    return first


def _failure(path: Path, error: SkillgaugeError) -> WatchErrorRecord:
    log(path, f"score=unmeasured result=error ({error})")
    return {
        "schema_version": 1,
        "command": "watch",
        "target": str(path),
        "verdict": "unmeasured",
        "error": str(error),
        "exit_code": int(error.exit_code),
    }


def _announce(path: Path, run_id: int | None, *found: Alarm) -> None:
    """Save the open alarms. Tell Slack of any that it has not heard of, and once when the last has closed.

    Without a run, nothing was looked at, so what was open stays open.
    """
    url = os.environ.get("SLACK_WEBHOOK_URL", "").strip()
    with Store() as store:
        state = _state_of(store, path)
        by_key = {open_alarm["key"]: open_alarm for open_alarm in (*(() if run_id else state["open"]), *found)}
        alarms: list[Alarm] = [{**found, "is_new": key not in state["told"]} for key, found in by_key.items()]
        state["open"] = alarms
        if url:
            from skillgauge.watch.slack import message, post

            if any(found["is_new"] for found in alarms) or (state["told"] and not alarms):
                state["unsent"] = [*state["unsent"], message(str(path), alarms, run_id)][-_UNSENT_KEPT:]
            state["told"] = [found["key"] for found in alarms]
        save_alarm_state(store, str(path), state)
        while url and state["unsent"]:
            if failure := post(url, state["unsent"][0]):
                log(path, f"slack=failed ({failure}; the message will be sent next time)")
                print(f"{failure}; the message will be sent next time.", file=sys.stderr)
                return
            del state["unsent"][0]
            save_alarm_state(store, str(path), state)


def log(target: Path, text: str) -> None:
    """Append one dated line to the log in the state folder."""
    line = " ".join(f"{datetime.now().astimezone().isoformat(timespec='seconds')} {target} {text}".split())
    file = Path(state_folder(), LOG_NAME)
    try:
        with file.open("a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write(f"{line}\n")
    except OSError as error:
        raise CannotMeasure(f"{file} cannot be written: {error.strerror}") from error


def _summary(record: WatchRecord) -> str:
    cases = record["trigger"]["summary"] if record["trigger"] else Tally(passed=0, failed=0, unmeasured=0)
    total = measured(cases)
    share = f"{math.floor(100 * cases['passed'] / max(total, 1))}% ({cases['passed']}/{total})"
    counts = {
        "unmeasured": cases["unmeasured"],
        "deferred_skills": len(record["deferred"]),
        "omitted_skills": sum(entry["count"] for entry in record.get("omitted", ()) if entry["what"] == "skill"),
        "provisional": sum(row["provisional"] for row in record["trigger"]["skills"]) if record["trigger"] else 0,
        "below_gate": record["summary"]["below_gate"],
        "regressions": sum(found["kind"] == "regression" for found in record["alarms"]),
    }
    words = [
        f"score={share if total and not is_cut_short(record) else 'unmeasured'}",
        *(f"{name}={count}" for name, count in counts.items() if count),
        f"cost=${record['cost_usd']:.2f} run={record['run']} result={record['verdict']}",
        *(f"({found['text']})" for found in record["alarms"] if found["kind"] == "unmeasured"),
    ]
    return " ".join(words)
