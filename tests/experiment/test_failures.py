"""Outages, limits, crashes and kills: none is a miss, and none leaves anything behind."""

import os
import signal
import socket
import sqlite3
import sys

import pytest

from responders import by_description, by_prompt
from skillgauge.hosts.claude.failures import api_failure, for_provider
from workshop import processes_mentioning, wait_until, write, write_cases

TWELVE = {f"Pages combined {n}": "pdf" for n in range(12)}


def statuses(record):
    return {case["prompt"]: case["status"] for case in record["cases"]}


@pytest.mark.parametrize("reply", [{"status": 529}, {"delay": 30}, {"stop_reason": "pause_turn"}])
def test_a_failed_none_case_is_unmeasured(run, api, office, home, reply):
    write_cases(office, {"Pages combined": "pdf", "Say hello": "none"})
    api.respond = by_prompt({"Say hello": reply})
    ran = run("trigger", office, "--runs", 1, "--jobs", 1, "--timeout", 4, "--format", "json")
    assert ran.code == 3
    assert statuses(ran.json) == {"Pages combined": "pass", "Say hello": "unmeasured"}
    assert len(api.requests) <= 7
    wait_until(lambda: not processes_mentioning(home), timeout_s=20)


def test_a_refused_connection_stops_the_run(run, api, office):
    write_cases(office, {f"Say hello {n}": "none" for n in range(40)})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ran = run(
            "trigger", office, "--format", "json", ANTHROPIC_BASE_URL=f"http://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert (ran.code, ran.json["summary"]["unmeasured"]) == (3, 40)
    assert ran.json["stopped"]


def test_a_refused_login_stops_the_run(run, api, office):
    write_cases(office, TWELVE)
    api.respond = lambda request: {"status": 401}
    ran = run("trigger", office, "--jobs", 1)
    assert ran.code == 3
    assert {request.prompt for request in api.requests} == {"Pages combined 0"}
    assert "claude auth login" in ran.said


def test_a_usage_limit_keeps_what_was_measured_and_resumes(run, api, office):
    write_cases(office, TWELVE)
    limit = {"status": 429, "message": "You have hit your usage limit"}
    api.respond = lambda request: by_description(request) if len(api.requests) <= 3 else limit
    ran = run("trigger", office, "--jobs", 1, "--format", "json")
    assert (ran.code, ran.json["summary"]["passed"], ran.json["summary"]["failed"]) == (3, 3, 0)
    assert len({request.prompt for request in api.requests}) == 4
    assert run("score", office).code == 0
    api.respond, api.requests = by_description, []
    assert run("trigger", office).code == 0
    assert len(api.requests) == 9


def test_one_miss_that_an_outage_kept_from_being_repeated_is_no_verdict(run, api, office):
    write_cases(office, {"Pages combined": "pdf"})
    api.respond = lambda request: {"text": "No."} if len(api.requests) == 1 else {"status": 401}
    assert run("trigger", office, "--jobs", 1).code == 3


def test_another_models_answers_are_named_and_never_kept(run, api, office):
    api.respond = lambda request: by_description(request) | {"model": "claude-older-1"}
    ran = run("trigger", office, "--runs", 1)
    assert (ran.code, "claude-older-1 answered in place of claude-" in ran.said) == (3, True)
    api.respond = by_description
    assert run("trigger", office, "--runs", 1, "--format", "json").json["summary"]["reused"] == 0


def test_an_overload_is_waited_out_and_said(run, api, office):
    overloaded = {"status": 529, "headers": {"retry-after": "0"}}
    api.respond = lambda request: overloaded if len(api.requests) <= 7 else by_description(request)
    write_cases(office, {"Pages combined": "pdf"})
    ran = run("trigger", office, "--runs", 1)
    assert (ran.code, "overloaded. Trying again for up to 120 s" in ran.err) == (0, True)


def test_a_spend_limit_stops_every_job_at_once(run, api, office):
    write_cases(office, TWELVE)
    api.respond_to_opening = lambda request: {"status": 429, "message": "Workspace spend limit reached"}
    ran = run("trigger", office)
    assert (ran.code, len({str(request.body["metadata"]) for request in api.openings}), api.requests) == (3, 1, [])
    assert "billing settings" in ran.said and "auth login" not in ran.said


@pytest.mark.parametrize(
    ("status", "text", "provider", "cause", "advice"),
    [
        (429, "Usage credits required for 1M context", "firstParty", "limit", "billing settings"),
        (400, "This organization has been disabled.", "firstParty", "limit", "administrator"),
        (403, "Your account has been suspended", "firstParty", "limit", "administrator"),
        (403, "User is not authorized to perform bedrock:InvokeModel", "bedrock", "login", "credentials for bedrock"),
    ],
)
def test_what_no_retry_or_new_login_mends_gets_its_own_advice(status, text, provider, cause, advice):
    failure = for_provider(api_failure(status, text), provider)
    assert (failure.cause, advice in failure.reason, "auth login" in failure.reason) == (cause, True, False)


@pytest.mark.pristine
def test_an_estimate_above_the_cap_spends_nothing(run, api, office, state):
    preview = run("evaluate", office, "--dry-run", "--format", "json").json["estimate"]
    assert {part["what"]: part["calls"] for part in preview["parts"]} == {"trigger trials": 8, "judge calls": 2}
    assert not state.exists()
    ran = run("trigger", office, "--max-cost", 0.01)
    assert (ran.code, api.requests) == (3, [])
    assert "Estimated cost: $" in ran.err and "--max-cost" in ran.err


def test_interrupted_trials_count_toward_the_cap(run, api, office):
    write_cases(office, TWELVE)
    api.respond = lambda request: by_description(request) | {"usage": {"input_tokens": 200_000}}
    ran = run("trigger", office, "--jobs", 1, "--max-cost", 2, "--format", "json")
    assert (ran.code, len(api.requests)) == (3, 2)
    assert 1.6 <= ran.json["cost_usd"] <= 2
    assert "cost cap" in ran.json["stopped"]


FAKE = """#!{python}
import json, os, sys, time
if "--plugin-dir" not in sys.argv or os.environ["ANTHROPIC_API_KEY"] != "sk-dummy":
    os.execv({real!r}, [{real!r}, *sys.argv[1:]])
sys.stdin.readline()
call = {{"type": "tool_use", "name": "Skill", "input": {{"skill": "日本語"}}}}
model = next(word[8:] for word in sys.argv if word.startswith("--model="))
answer = {{"message": {{"id": "m", "model": model, "content": [call]}}, "type": "assistant"}}
result = {{"type": "result", "subtype": "success", "terminal_reason": "completed", "num_turns": 1}}
data = (json.dumps(answer, ensure_ascii=False) + "\\n" + json.dumps(result)).encode()
{behaviour}
"""


@pytest.mark.parametrize(
    ("behaviour", "status", "fired"),
    [
        ("for byte in data: os.write(1, bytes([byte])); time.sleep(0.001)", "pass", ["日本語"]),
        ("os.write(1, data[:-20])", "unmeasured", []),
        ("sys.exit('out of memory')", "unmeasured", []),
    ],
)
def test_output_that_the_real_cli_will_not_give_on_demand(run, api, office, tmp_path, behaviour, status, fired):
    script = FAKE.format(python=sys.executable, real=os.environ["SKILLGAUGE_CLAUDE"], behaviour=behaviour)
    write(tmp_path / "claude", script).chmod(0o755)
    write_cases(office, {"Say hello": "none"})
    ran = run("trigger", office, "--runs", 1, "--format", "json", SKILLGAUGE_CLAUDE=str(tmp_path / "claude"))
    assert [(case["status"], case["fired"]) for case in ran.json["cases"]] == [(status, fired)]


def test_a_cli_that_does_not_start_measures_nothing(run, api, office, tmp_path):
    write(tmp_path / "claude", "#!/bin/sh\necho broken install >&2\nexit 1\n").chmod(0o755)
    ran = run("evaluate", office, "--strict", SKILLGAUGE_CLAUDE=str(tmp_path / "claude"))
    assert ran.code == 3
    assert "broken install" in ran.said
    assert run("trigger", office, SKILLGAUGE_CLAUDE="/no/such/file").code == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_nothing_and_resumes(run, start, api, office, home, number):
    write_cases(office, TWELVE)
    api.respond = lambda request: by_description(request) | {"delay": 60 * (len(api.requests) > 5)}
    process = start("trigger", office, "--jobs", 1)
    wait_until(lambda: len(api.requests) == 6)
    assert processes_mentioning(home)
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    wait_until(lambda: not processes_mentioning(home) and not list(home.glob("tmp/sg-*")), timeout_s=20)
    api.respond, api.requests = by_description, []
    assert run("trigger", office).code == 0
    assert len(api.requests) == 7


def test_two_first_runs_share_one_store(start, api, office, state):
    processes = [start("trigger", office, "--fresh", "--runs", 1) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sqlite3.connect(state / "store.sqlite3").execute("SELECT count(*) FROM trials").fetchone() == (8,)


def test_a_store_from_a_newer_release_is_refused_untouched(run, office, state):
    state.mkdir(parents=True)
    sqlite3.connect(state / "store.sqlite3").execute("PRAGMA user_version = 99").connection.close()
    before = (state / "store.sqlite3").read_bytes()
    ran = run("evaluate", office)
    assert (ran.code, (state / "store.sqlite3").read_bytes()) == (2, before)
    assert "newer skillgauge" in ran.err
