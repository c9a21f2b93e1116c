"""One case through `claude plugin eval`, once with its plugin and once without."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from skillgauge.claude.failures import api_failure
from skillgauge.claude.identity import Identity
from skillgauge.claude.reaper import GRACE_S, guarded, scratch_folder
from skillgauge.records.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.settings.schemas import Json

ARMS = {"with_skill": "with", "without_skill": "without"}

_HELP_TIMEOUT_S = 60
_POLL_S = 0.05
_API_ERROR = re.compile(r"API Error|Not logged in|/login|\blimit\b.*\breset|usage limit|credit balance", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class EvalRequest:
    """`plugin` is a copy that may be written to. `eval_folder` and `case_file` are paths within it."""

    plugin: Path
    eval_folder: Path
    case_file: Path
    allow_tools: Sequence[str]
    timeout_s: float
    max_cost_usd: float


@dataclass(frozen=True, kw_only=True)
class EvalRun:
    """`graders` has whether each passed, and why. A run that the agent itself cut short holds only that reason."""

    cut_short: str | None = None
    graders: dict[str, tuple[bool, str]] = field(default_factory=dict)
    seconds: float | None = None
    cost_usd: float = 0.0
    model: str = ""
    refused: tuple[str, ...] = ()


@cache
def offers_plugin_eval(binary: Path) -> bool:
    """A CLI without the command prints the help of `plugin` and exits 0, so only the text tells."""
    with suppress(OSError, subprocess.TimeoutExpired), scratch_folder() as folder:
        command = [str(binary), "plugin", "eval", "--help"]
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_HELP_TIMEOUT_S, check=False
        )
        return b"--no-publish" in done.stdout and b"--trust-plugin" in done.stdout
    return False


def run_case(claude: Identity, request: EvalRequest, stopping: threading.Event) -> Outcome[dict[str, EvalRun]]:
    """Return the two runs under the keys of `ARMS`. An error leaves the pair unmeasured, so that it is tried again."""
    with scratch_folder() as folder:
        report, log = folder / "result.json", folder / "log"
        command = [
            *(str(claude.binary), "plugin", "eval", str(request.plugin / request.case_file)),
            *("--no-publish", "--trust-plugin", "--scaffold", "--keep-temp", "--ablation=with-without", "--runs=1"),
            *(f"--model={claude.model}", f"--eval-dir={request.eval_folder.as_posix()}"),
            *(f"--max-cost-usd={request.max_cost_usd:.6f}", f"--output-dir={folder / 'out'}", f"--json={report}"),
            *(f"--allow-tools={tool}" for tool in request.allow_tools),
        ]
        environment = claude.setup.environment | {"TMPDIR": str(folder), "PWD": str(request.plugin)}
        if failure := _wait_for(command, environment, log, request, stopping):
            return failure
        try:
            return _outcome(json.loads(report.read_bytes()), claude.model, _last_words(log))
        except (OSError, ValueError, LookupError, TypeError):
            detail = f"`claude plugin eval` gave no report: {_last_words(log)}"
            return Unmeasured(cause="unusable", detail=detail, cost_usd=None)


def _wait_for(
    command: list[str], environment: dict[str, str], log: Path, request: EvalRequest, stopping: threading.Event
) -> Unmeasured | None:
    deadline = time.monotonic() + request.timeout_s
    try:
        with open(log, "wb") as output:
            process = subprocess.Popen(
                command,
                cwd=request.plugin,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
    except OSError as error:
        return Unmeasured(cause="setup", detail=f"{command[0]} did not start: {error.strerror}")
    with guarded(process.pid):
        try:
            while process.poll() is None:
                if stopping.wait(_POLL_S):
                    return Unmeasured(cause="stopped", detail=STOPPED.detail, cost_usd=None)
                if time.monotonic() > deadline:
                    detail = f"`claude plugin eval` gave no answer within {request.timeout_s:g} s"
                    return Unmeasured(cause="timeout", detail=detail, cost_usd=None)
        finally:
            _end(process)
    return None


def _end(process: "subprocess.Popen[bytes]") -> None:
    """SIGTERM first, on which the CLI ends the agents that it started."""
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        if process.poll() is None:
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                getattr(os, "killpg", os.kill)(process.pid, number)
                process.wait(GRACE_S)


def _outcome(report: Json, model: str, said: str) -> Outcome[dict[str, EvalRun]]:
    cost_usd, plugins = float(report["costUsd"]), report["suite"]["plugins"]
    problem = next((plugin["problem"] for plugin in plugins if plugin.get("problem")), None)
    if problem or not plugins or len(report["cases"]) != 1:
        detail = f"`claude plugin eval` could not load the case and its plugin: {problem or said}"
        return Unmeasured(cause="unusable", detail=detail, cost_usd=cost_usd)
    runs = {ours: run for ours, theirs in ARMS.items() for run in report["cases"][0]["arms"].get(theirs, [])}
    if report.get("partialReason") == "cost_ceiling" or any(run.get("skippedPaidGraders") for run in runs.values()):
        return Unmeasured(cause="cap", detail="the cost cap was reached in `claude plugin eval`", cost_usd=cost_usd)
    for run in runs.values():
        if error := _error(run):
            if not _API_ERROR.search(error):
                return Unmeasured(cause="unusable", detail=f"`claude plugin eval`: {error}", cost_usd=cost_usd)
            status = re.search(r"API Error\D{0,30}([45]\d\d)\b", error)
            return api_failure(int(status[1]) if status else None, error, cost_usd)
    if len(runs) < len(ARMS):
        return Unmeasured(cause="crash", detail=f"`claude plugin eval` ran only one arm: {said}", cost_usd=cost_usd)
    return Measured(data={arm: _kept(run, model) for arm, run in runs.items()}, model=model, cost_usd=cost_usd)


def _error(run: Json) -> str | None:
    """Return what went wrong around the agent. The CLI reports a judge's outage as a failed grader."""
    explanations = (str(grader.get("explanation")) for grader in run["graders"])
    judge = next((text for text in explanations if text.startswith("grader threw: judge call failed")), None)
    return None if _cut_short(run) else run.get("error") or judge


def _cut_short(run: Json) -> str | None:
    if aborted := run.get("aborted"):
        return f"the mock of {aborted.get('tool')} aborted the run: {aborted.get('reason')}"
    return run["error"] if "maximum number of turns" in (run.get("error") or "") else None


def _kept(run: Json, model: str) -> EvalRun:
    if reason := _cut_short(run):
        return EvalRun(cut_short=reason)
    events = []
    with suppress(OSError, ValueError):
        events = [json.loads(line) for line in Path(run.get("tracePath") or "").read_bytes().splitlines()]
    answers = [event for event in events if event.get("type") == "assistant" and not event.get("parent_tool_use_id")]
    denials = (denial for event in events for denial in event.get("permission_denials", []))
    return EvalRun(
        graders={one["name"]: (bool(one["passed"]), str(one.get("explanation", ""))) for one in run["graders"]},
        seconds=run.get("durationSeconds"),
        cost_usd=run["costUsd"] - run.get("judgeCostUsd", 0),
        model=answers[-1]["message"].get("model", model) if answers else model,
        refused=tuple(str(denial.get("tool_name")) for denial in denials),
    )


def _last_words(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    return " ".join(line for line in lines if not line.startswith(("Evaluating ", "Note: ", "Report: ")))[:300]
