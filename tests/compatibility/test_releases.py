"""What each release printed, accepted and saved still holds. record.py wrote format_1/ and format_2/ from them.

These tests import nothing of the package but its command line, so that they outlast any change inside it.
"""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from compatibility.scenarios import (
    API,
    ONCE,
    QUICK,
    READING_SUFFIXES,
    SCENARIOS,
    TAKEN_PROMPT,
    Scene,
    mend_pdf,
    parameters,
    take_readings,
)
from responders import agent_of
from skillgauge.cli import skillgauge
from workshop import REPOSITORY, write

STORE_FORMATS = {"0.1.0": 1, "0.2.0": 2}
# Under these keys only the shape is compared, since the values follow the clock, the machine or Claude Code.
VARYING = {
    *("cost_usd", "seconds", "tokens", "bytes", "started_at", "ended_at", "measured_at", "next_run", "last_ran"),
    *("overdue", "run", "folder", "transcript", "entry", "model", "models_answered", "cli_version"),
    *("used_chars", "wanted_chars", "budget_chars", "other_entries"),
    *("endpoint", "payer", "low_usd", "high_usd"),
    "key",  # a shard's, which says only that two shards ran alike
    "mid_session",  # a new run's default changed. What was stored is compared exactly
}
# These sentences are for people, and may be reworded.
WORDING = {"message", "fix", "problem", "detail", "reason", "advice", "error", "text", "warnings", "changes", "stopped"}
# Where a release was wrong, today's code may differ.
CORRECTED = {
    # It passed on the validator's advice, and gave 89 to a skill that does not load.
    "0.1.0": {
        *(".lint.json.summary.notes", ".lint.json.findings", ".score.json.summary.below_gate"),
        *(".score.json.skills[3].score", ".score.json.skills[3].meets_gate"),
        ".refine a skill.json.notes[0]",
    },
    # Neither release found the case that feedback on "eval-1-with_skill" is about.
    "0.2.0": {".refine a skill.json.notes[0]"},
}
TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}


def is_steady(key, value):
    """A run's id is a number, and a criterion's is a name. A count is never wording, and a time always varies."""
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value):
        return False
    return key not in VARYING and (key != "id" if isinstance(value, int | float) else key not in WORDING)


def losses(old, new, path="", *, exact=True):
    """Yield what a recorded value had and today's lacks. New keys are no loss."""
    was, now = (TYPES.get(type(value), "null") for value in (old, new))
    if was != now:
        yield f"{path}: was {was}, is {now}"
    elif was == "object":
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{path}.{key}", exact=exact and is_steady(key, value))
            else:
                yield f"{path}.{key}: is gone"
    elif was == "array":
        if len(old) != len(new):
            yield f"{path}: had {len(old)} items, has {len(new)}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from losses(*pair, f"{path}[{index}]", exact=exact)
    elif exact and new != (pytest.approx(old) if was == "number" else old):
        yield f"{path}: was {old!r}, is {new!r}"


def recorded_text(release, name):
    return (Path(__file__).with_name(f"format_{STORE_FORMATS[release]}") / name).read_text("utf-8")


def rows_of(release, name, fill=str):
    return [json.loads(line) for line in fill(recorded_text(release, name)).splitlines()]


def recorded(release, scene, scenario=None):
    rows = [row for row in rows_of(release, "outputs.jsonl", scene.with_places) if scenario in (None, row["scenario"])]
    for row in rows:
        if row["name"] == "refine a skill":  # 0.1.0 reported one stray file twice
            row["json"]["notes"] = [note for note in row["json"]["notes"] if "names 0 of its" not in note]
    return {row["name"]: {"code": row["code"], "json": row["json"]} for row in rows}


def assert_nothing_lost(release, old, new):
    found = "\n".join(loss for loss in losses(old, new) if loss.partition(":")[0] not in CORRECTED[release])
    assert not found, f"Since {release}:\n{found}"


def assert_holds(old, new):
    """Every recorded value is there, the varying ones too."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new
            assert_holds(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_holds(*pair)
    else:
        assert (TYPES.get(type(new)), new) == (TYPES.get(type(old)), old)


def assert_as_recorded(release, scene):
    old = recorded(release, scene)
    assert_nothing_lost(release, {name: old[name] for name in scene.outputs}, scene.outputs)


def select(scene, sql, *values):
    with closing(sqlite3.connect(scene.state / "store.sqlite3", isolation_level=None)) as store:
        return store.execute(sql, values).fetchall()


@pytest.fixture
def scene(run, api, tmp_path):
    def checked(*arguments, **more):
        ran = run(*arguments, **more)
        if ran.out and arguments[-2:] == ("--format", "json"):
            assert ran.json  # and fits today's schema
        return ran

    return Scene(checked, api, tmp_path, REPOSITORY)


@pytest.fixture(params=STORE_FORMATS)
def release(request):
    return request.param


@pytest.fixture
def kept(release, scene):
    """The state folder, the crontab and the plugins as a release left them. No command has opened the store yet."""
    for row in rows_of(release, "files.jsonl", scene.with_places):
        write(scene.root / row["path"], row["text"]).chmod(int(row["mode"], 8))
    with closing(sqlite3.connect(scene.state / "store.sqlite3")) as store:
        store.executescript(scene.with_places(recorded_text(release, "store.sql")))
    assert select(scene, "PRAGMA user_version") == [(STORE_FORMATS[release],)]
    scene.lend_python()
    return scene


def startup_line(scene):
    command = ["sh", REPOSITORY / "hooks/session-start.sh"]
    event = json.dumps({"cwd": str(scene.root / "kit")})
    return subprocess.run(command, input=event, capture_output=True, encoding="utf-8", check=True, timeout=60).stdout


def test_a_loss_is_noticed_and_an_addition_is_not():
    old = {"a": [{"b": 1, "c": True, "d": "x"}], "e": [1], "cost_usd": {"mean": 1}, "run": 1}
    new = {"a": [{"c": 1, "d": "y", "more": 0}], "e": [], "cost_usd": {"mean": 2.5}, "run": None}
    assert [loss.split(":")[0] for loss in losses(old, new)] == [".a[0].b", ".a[0].c", ".a[0].d", ".e", ".run"]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_no_key_or_exit_code_is_lost(scene, scenario):
    scenario(scene)
    by_release = {release: recorded(release, scene, scenario.__name__) for release in STORE_FORMATS}
    assert {name for old in by_release.values() for name in old} == scene.outputs.keys()
    for release, old in by_release.items():
        assert_nothing_lost(release, old, scene.outputs)


def test_no_command_flag_or_argument_is_lost(release):
    today = parameters(skillgauge)
    for row in rows_of(release, "parameters.jsonl"):
        command, before = row["command"], row["parameters"]
        now = today[command]
        assert before.keys() <= now.keys(), command
        assert [name for name in now.keys() - before.keys() if now[name]["required"]] == [], command
        for name, old in before.items():
            new, where = now[name], f"{command} {name}"
            assert new["values"] == old["values"] and set(old["choices"]) <= set(new["choices"]), where
            assert new["repeatable"] >= old["repeatable"] and new["required"] <= old["required"], where


def test_history_scores_the_baseline_and_the_schedule_read_as_they_did(release, kept):
    take_readings(kept, release)
    assert_as_recorded(release, kept)
    # Nothing was measured again, so here the ids, times, models and costs are the same too.
    old, new = recorded(release, kept), kept.outputs
    history, score = (name + READING_SUFFIXES[release] for name in ("history", "score from evidence"))
    assert_holds(old[history], new[history])
    scored = (outputs[score]["json"]["skills"] for outputs in (old, new))
    assert_holds(*([skill["evidence"] for skill in skills] for skills in scored))
    assert kept.api.requests == []


def test_a_failure_follows_a_copy_that_shares_only_its_text(kept):
    """Outside the plugin, and with the original still in place, only the store's `text_key` ties the two together."""
    copy = shutil.copytree(kept.root / "kit/skills/pdf", kept.root / "elsewhere/pdf")
    (skill,) = kept.run("score", copy, "--format", "json").json["skills"]
    assert "K1" in skill["floors"]


def test_every_saved_run_is_shown(release, kept):
    """A run's saved record is its output, so the other scenarios' outputs add the kinds that the folder lacks."""
    for output in recorded(release, kept).values():
        record = output["json"] or {}
        if record.get("run") and not select(kept, "SELECT 1 FROM runs WHERE command = ?", record["command"]):
            (first,) = select(kept, "SELECT max(id) + 1, started_at FROM runs")
            about = (record["command"], record["target"], first[1], first[1], record["model"], record["cli_version"])
            saved = (record.get("verdict"), record["cost_usd"], json.dumps(record | {"run": first[0]}))
            columns = "id, command, target, started_at, ended_at, model, cli_version, verdict, cost_usd, record"
            select(
                kept, f"INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", first[0], *about, *saved
            )
    runs = select(kept, "SELECT id, command, record FROM runs ORDER BY id DESC")
    assert {"evaluate", "trigger", "benchmark", "watch", "compare", "profile", "tune", "refine"} <= {
        command for _, command, _ in runs
    }
    listed = kept.run("history", "--format", "json").json["runs"]
    assert [(row["id"], row["command"]) for row in listed] == [row[:2] for row in runs]
    for number, command, record in runs:
        assert_holds(json.loads(record), kept.run("history", "--show", number, "--format", "json").json)
        shown = kept.run("history", "--show", number)
        assert (shown.code, bool(shown.out.strip()), shown.err) == (0, True, ""), command
    viewable = [number for number, command, _ in runs if not command.startswith("cases")]
    report = kept.run("report", *(f"--run={number}" for number in viewable), "--format", "json").json
    assert sorted(report["runs"]) == sorted(viewable)


def test_the_open_regression_is_named_until_the_skill_is_mended(kept, monkeypatch):
    def watch():
        ran = kept.run("watch", kept.root / "kit", *QUICK, "--format", "json")
        return ran.code, [alarm for alarm in ran.json["alarms"] if alarm["kind"] == "regression"]

    monkeypatch.setenv("SKILLGAUGE_HOME", str(kept.state))
    assert "found that pdf got worse" in startup_line(kept)
    code, (alarm,) = watch()
    assert (code, alarm["skill"], len(alarm["flipped"])) == (1, "pdf", 5)
    assert "[-pages combined-] {+forms filled+}" in alarm["changes"][0], "only the old baseline has that description"
    assert "found that pdf got worse" in startup_line(kept)
    mend_pdf(kept.root / "kit")
    assert watch() == (0, [])
    assert "regression" not in startup_line(kept)


def test_the_installed_job_still_runs_and_can_be_removed(kept):
    mend_pdf(kept.root / "kit")
    table = kept.root / "fakes/table"
    job = subprocess.run(["/bin/sh", "-c", table.read_text().split(" ", 5)[5]], env={}, timeout=120, check=False)
    assert job.returncode == 0, (kept.state / "schedules/kit/job.log").read_text("utf-8")
    (schedule,) = kept.run("schedule", "list", "--format", "json").json["schedules"]
    assert (schedule["last_exit_code"], bool(kept.api.requests)) == (0, True)
    assert (kept.run("schedule", "remove", "kit").code, table.read_text()) == (0, "")


def test_the_report_holds_the_task_outputs_and_transcripts(kept):
    assert kept.run("report", "kit", "--output", "report.html").code == 0
    page = (kept.root / "report.html").read_text("utf-8")
    for word in ("ledger", "plain"):
        assert f"Wrote a {word} table" in page
        assert re.search(rf'"layout", ?"{word}-cell"', page), "the file, as a table"
        assert f"layout,{word}-cell" in page, "the call that wrote it"


def test_old_shards_merge(release, kept):
    old = recorded(release, kept, "shards")
    for command in ("trigger", "benchmark"):
        files = [write(kept.root / f"{n}.json", old[f"{command} shard {n}"]["json"]) for n in (1, 2)]
        kept.keep(f"{command} merge", "merge", *files)
    assert_as_recorded(release, kept)
    assert kept.api.requests == []


def test_every_paid_answer_is_kept(kept):
    trials = "SELECT id, run_id, data FROM trials"
    before = [(*ids, json.loads(data)) for *ids, data in select(kept, trials)]
    assert kept.run("history").code == 0
    after = [(*ids, json.loads(data)) for *ids, data in select(kept, trials)]
    for transcript in (trial["transcript"] for *_, trial in after if "events" in trial.get("transcript", ())):
        events = transcript["events"]
        loads = [event for event in events if event["type"] == "skillloaded"]
        called = [event["input"]["skill"] for event in events if event.get("tool") == "Skill"]
        assert [load["name"] for load in loads] == called
        transcript["events"] = [event for event in events if event not in loads]
    assert before and after == before


@pytest.mark.parametrize("release", ["0.1.0"])
def test_trials_without_a_transcript_are_not_reused(kept):
    trigger = kept.run("trigger", "kit", *ONCE, "--format", "json").json
    asked = [request.prompt for request in kept.api.requests]
    kept.api.requests = []
    (skill,) = kept.run("benchmark", "kit", *ONCE, *API, "--format", "json").json["skills"]
    runs = [run for case in skill["cases"] for arm in case["runs"].values() for run in arm]
    started = [request for request in kept.api.requests if not agent_of(request) and not request.results]

    assert (trigger["summary"]["reused"], [run["reused"] for run in runs], len(started)) == (0, [False, False], 2)
    assert set(asked) == {case["prompt"] for case in trigger["cases"]}


@pytest.mark.parametrize("release", ["0.2.0"])
def test_an_exported_file_scores_on_a_machine_with_no_store(release, kept):
    name = "score from shared evidence"
    scored = kept.keep(name, "score", kept.root / "desk", SKILLGAUGE_HOME=str(kept.root / "machine2"))
    assert_as_recorded(release, kept)
    assert all(skill["evidence"]["judge"] and "K1" in skill["floors"] for skill in scored["skills"])
    assert TAKEN_PROMPT in json.dumps(scored)


@pytest.mark.parametrize("release", ["0.2.0"])
def test_a_new_export_drops_the_prompts_of_every_old_line_and_loses_no_result(kept):
    desk, elsewhere = kept.root / "desk", {"SKILLGAUGE_HOME": str(kept.root / "machine2")}
    before = kept.run("score", desk, "--format", "json", **elsewhere).json
    assert kept.run("evidence", "export", desk, "--skill", "pdf", **elsewhere).code == 0
    assert TAKEN_PROMPT not in (desk / ".skillgauge/evidence.jsonl").read_text("utf-8")
    assert kept.run("score", desk, "--format", "json", **elsewhere).json == before


@pytest.mark.parametrize("release", ["0.2.0"])
def test_a_baseline_still_excuses_its_failed_case(kept):
    ran = kept.run("evaluate", "desk", *QUICK, *ONCE, "--baseline", "desk/baseline.json", "--format", "json")
    failed = [case["prompt"] for case in ran.json["trigger"]["cases"] if case["status"] == "fail"]
    assert (ran.code, failed) == (0, [TAKEN_PROMPT])
