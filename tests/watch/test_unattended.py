"""Unattended runs: the log, alarms, Slack, locks and limits."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from made_up_secrets import one_of_each, shows
from responders import by_description, by_prompt
from skillgauge.watch.slack import MAX_CHARS, message
from workshop import REPOSITORY, make_office, make_skill, wait_until, write, write_cases

QUICK = ("--no-judge", "--no-validate")
SECRET = "hook-secret-123"


@pytest.fixture
def slack(monkeypatch):
    """A webhook that answers with `statuses` in turn and then 200, and keeps the bodies that it accepted."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            server.bodies += [body] * (status == 200)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.bodies = [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("SLACK_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/{SECRET}")
        yield server
        server.shutdown()


def test_watch_is_quiet_measures_afresh_and_logs_a_line(run, api, office, state):
    first = run("watch", office)
    assert (first.code, first.out, first.err, len(api.requests)) == (0, "", "", 10)
    assert run("watch", office).code == 0
    assert len(api.requests) == 18, "eight trials again, and no judge"
    api.respond = lambda request: {"status": 401}
    assert run("watch", office).code == 3
    assert run("watch", "nowhere").code == 2
    lines = (state / "watch.log").read_text().splitlines()
    assert re.match(rf"\d{{4}}-\d\d-\d\dT\S+ {office} score=100% \(4/4\) ", lines[0])
    assert ["score=unmeasured" in line for line in lines] == [False, False, True, True]


def test_slack_is_told_of_no_secret(run, api, office, slack):
    samples = [one_of_each()[kind] for kind in ("JWT", "variable", "XML")]
    write_cases(office, {f"Pages combined: {text}": "pdf" for text, _ in samples})
    assert run("watch", office, *QUICK).code == 0
    api.respond = lambda request: {"text": "No."}
    assert run("watch", office, *QUICK).code == 1
    (body,) = slack.bodies
    assert body["text"].count("[credential]") >= 3 and not any(shows(secret, body["text"]) for _, secret in samples)


def test_watch_honours_the_threshold_variable(run, api, office):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(4)} | {"Nothing it knows": "pdf"})
    assert [run("watch", office, "--no-judge", THRESHOLD=percent).code for percent in ("80", "90", "high")] == [0, 1, 2]


def test_watch_measures_the_stalest_skills_that_fit(run, api, office):
    write_cases(
        office,
        {
            f"{words} {n}": skill
            for words, skill in (("Pages combined", "pdf"), ("A pivot", "sheets"))
            for n in range(3)
        },
    )
    cap = 0.75 * run("watch", office, "--no-judge", "--dry-run", "--format", "json").json["estimate"]["cost_usd"]
    for waiting in ("sheets", "pdf"):
        record = run("watch", office, "--no-judge", "--max-cost", cap, "--format", "json").json
        assert [gap["skills"] for gap in record["not_measured"]] == [[waiting]]
    assert run("watch", office, "--no-judge", "--max-cost", 0.001).code == 3


@pytest.mark.parametrize("first", [["evaluate"], ["evaluate", "--skill", "sheets"]], ids=["whole", "only its victim"])
def test_a_capped_run_does_not_clear_a_skill_that_takes_a_siblings_prompt(run, api, office, first):
    own = {f"{words} {n}": name for words, name in (("Pages combined", "pdf"), ("A pivot", "sheets")) for n in range(4)}
    write_cases(office, own | {"Get the pages combined": "sheets"})
    run(*first, office, "--no-judge")
    cap = 0.85 * run("watch", office, "--no-judge", "--dry-run", "--format", "json").json["estimate"]["cost_usd"]
    ran = run("watch", office, "--no-judge", "--max-cost", cap)
    assert "too low to measure sheets" in ran.said
    (pdf,) = run("score", office / "skills/pdf", "--format", "json").json["skills"]
    assert (pdf["floors"], pdf["evidence"]["trigger"]["cases"]) == (["K1"], {"passed": 4, "failed": 1, "unmeasured": 0})


def test_a_regression_is_explained_once_survives_an_outage_and_recovers_once(run, api, office, slack, state):
    def watch():
        before = len(slack.bodies)
        return run("watch", office, *QUICK).code, [body["text"] for body in slack.bodies[before:]]

    write_cases(office, {f"Pages combined {n} <!channel>": "pdf" for n in range(4)} | {"A pivot": "sheets"})
    good = (office / "skills/pdf/SKILL.md").read_text()
    assert watch() == (0, [])

    write(office / "skills/pdf/SKILL.md", good.replace("pages combined", "forms filled"))
    make_skill(office / "skills/binder", "Binds loose pages. Use when the user has them printed.")
    code, (text,) = watch()
    assert code == 1
    assert "pdf does worse than in its last runs" in text and "A sibling was added: binder" in text
    assert "[-pages combined-] {+forms filled+}" in text
    assert '"Pages combined 0 &lt;!channel&gt;": binder fired instead' in text
    assert watch() == (1, [])
    assert (run("watch", office, *QUICK, "--skill", "sheets", "--accept").code, len(slack.bodies)) == (1, 1)

    write(state / "environments/current", f"{sys.executable}\n")
    hook = subprocess.run(
        ["sh", REPOSITORY / "hooks/session-start.sh"], input=b"{}", cwd=state, capture_output=True, check=True
    )
    assert b"found that pdf got worse" in hook.stdout

    api.respond = lambda request: {"status": 401}
    code, (text,) = watch()
    assert (code, "could not be measured" in text, "Still open: pdf does worse" in text) == (3, True, True)

    write(office / "skills/pdf/SKILL.md", good)
    api.respond = by_description
    code, (text,) = watch()
    assert (code, "has recovered" in text) == (0, True)
    assert not any(SECRET.encode() in file.read_bytes() for file in state.rglob("*") if file.is_file())

    history = run("history", office, "--format", "json").json
    assert [row["verdict"] for row in history["runs"]] == ["pass", "unmeasured", "fail", "fail", "fail", "pass"]
    assert re.search(r"pdf +100 \(4/4\) -> \d+ \(0/4\)", run("history", "--skill", "pdf").out)
    assert len(run("history", "--compare", 1, 2, "--format", "json").json["flipped"]) == 4
    assert "expected pdf, but binder fired" in run("history", "--show", 2).out
    assert run("history", "--show", 99).code == 2


def test_a_message_is_retried_and_one_that_still_fails_is_sent_next_time(run, office, slack, state):
    write(office / "skills/pdf/SKILL.md", "No frontmatter")
    slack.statuses = [429, 502, 500, 503]
    ran = run("watch", office, *QUICK)
    assert (ran.code, slack.statuses, slack.bodies) == (1, [], [])
    assert "slack=failed (Slack answered 503" in (state / "watch.log").read_text()
    slack.statuses = [429, 504]
    run("watch", office, *QUICK)
    (body,) = slack.bodies
    assert "Validation failed. skills/pdf/SKILL.md" in body["text"] and body["mrkdwn"] is False
    assert SECRET not in run("watch", "nowhere", SLACK_WEBHOOK_URL=f"http://127.0.0.1:bad/{SECRET}").said


def test_a_long_message_stays_within_slacks_limit():
    flipped = [{"prompt": "<&>" * 500, "positive": True, "fired": [], "passed": False}] * 50
    alarms = [{"kind": "gate", "is_new": True, "text": "&" * 5000, "changes": [], "flipped": flipped}] * 200
    text = message("/skills", alarms, 7)
    assert len(text) <= MAX_CHARS and text.endswith("history --show 7") and "<" not in text


def test_an_overlapping_run_is_locked_out_and_a_terminated_one_resumes(run, start, api, office, state):
    api.respond = lambda request: by_description(request) | {"delay": 60 * (len(api.requests) > 5)}
    first = start("watch", office, *QUICK, "--jobs", 1)
    wait_until(lambda: len(api.requests) == 6)
    second = run("watch", office, *QUICK)
    assert (second.code, "still running" in second.err, len(api.requests)) == (3, True, 6)
    first.terminate()
    first.communicate()
    api.respond, api.requests = by_description, []
    assert (run("watch", office, *QUICK).code, len(api.requests)) == (0, 3)
    assert re.findall(r"result=(\w+)", (state / "watch.log").read_text()) == ["error", "stopped", "pass"]


def test_one_target_that_is_missing_or_hangs_does_not_stop_the_others(run, api, office, tmp_path):
    slow = make_office(tmp_path / "slow")
    write_cases(slow, {"Hang": "pdf"})
    api.respond = by_prompt({"Hang": {"delay": 300}})
    ran = run("watch", office, "nowhere", *QUICK, "--format", "json")
    assert (ran.code, [target["verdict"] for target in ran.json["targets"]]) == (2, ["pass", "unmeasured"])
    ran = run("watch", slow, *QUICK, "--time-limit", 3, "--format", "json")
    assert (ran.code, "time limit" in ran.json["stopped"]) == (3, True)


def test_an_open_regression_follows_a_move(run, api, office, tmp_path):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(4)})
    flags = (*QUICK, "--gate", 0)
    assert run("watch", office, *flags).code == 0
    api.respond = lambda request: {"text": "No."}
    assert run("watch", office, *flags).code == 1
    ran = run("watch", office.rename(tmp_path / "moved"), *flags, "--format", "json")
    assert (ran.code, [alarm["kind"] for alarm in ran.json["alarms"]]) == (1, ["regression"])


def test_the_two_kinds_of_trial_are_never_compared(run, api, office):
    def watch(*flags):
        record = run("watch", office, *QUICK, "--gate", 0, "--format", "json", *flags).json
        return [alarm["changes"] for alarm in record["alarms"] if alarm["kind"] == "regression"]

    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(4)})
    assert watch() == []
    api.respond = lambda request: {"text": "No."}
    assert (watch("--no-mid-session"), len(watch())) == ([], 1)
    api.respond = by_description
    (changes,) = watch("--no-mid-session")
    assert (changes[-1], watch()) == ("It stays open until a watch with --mid-session passes, or --accept", [])
