"""--host, from the command line to each view."""

import json
import re

import pytest

from fake_hosts import register, run, with_task
from skillgauge.settings.errors import BadInput, CannotMeasure
from workshop import make_office, write


@pytest.fixture(autouse=True)
def hosts(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return register(monkeypatch)


def row_of(ran, title):
    return re.split(
        r"\s{2,}", next(line for line in ran.out.splitlines() if f"{line.strip()}  ".startswith(title)).strip()
    )[1:]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--host gemini", "`skillgauge lint --host gemini`"),
        ("--host cursor", 'no host "cursor"'),
        ("--host ,", "expected hosts"),
        ("--host claude,codex --model haiku", "as in claude:haiku"),
        ("--model codex:big", "Add codex to --host"),
        ("--host codex --model codex:", "names no model"),
        ("--host claude,codex --shard 1/2", "each host by itself"),
        ("--host codex --description Joins", "needs --show-descriptions"),
    ],
)
def test_flags_that_cannot_work_are_refused(office, flags, message):
    ran = run("trigger", office, *flags.split())
    assert ran.code == 2 and message in ran.said


def test_commands_that_run_only_on_claude_code_refuse_another_host(office):
    assert "only on Claude Code" in run("evaluate", office, "--model", "codex:big").said
    assert "not for --real" in run("explain", office, "--real", "--host", "codex").said


@pytest.mark.parametrize(
    ("flags", "claude", "codex"),
    [
        ("--host codex", [], [None]),
        ("--host codex --models a,b", [], ["a", "b"]),
        ("--host claude,codex", ["haiku"], [None]),
        ("--host claude,codex --model codex:big", ["haiku"], ["big"]),
        ("--host claude,codex --models claude:x.y-v1:0,codex:a,codex:b", ["x.y-v1:0"], ["a", "b"]),
    ],
)
def test_each_host_gets_only_its_own_models(office, hosts, flags, claude, codex):
    write(office / "skillgauge.yaml", "model: haiku\n")
    assert run("trigger", office, *flags.split(), "--dry-run", "--format", "json").json["estimate"]["calls"]
    assert (hosts.claude.connected, hosts.codex.connected) == (claude, codex)


def test_a_host_that_lists_only_names_says_so_and_blames_no_description(office, hosts):
    hosts.codex.misses = ["pages"]
    ran = run("trigger", office, "--host", "codex")
    assert ran.code == 1 and ran.said.count("only the skills' names") == 1 and "same, Codex 1" in ran.said
    assert "give pdf a name" in ran.said and "$5.00 for a million input tokens" in ran.said
    assert not re.search("Claude|lack of room|tune", ran.said)
    assert "takes no opening exchange" in ran.said and not any(spec.setup.opening for spec in hosts.codex.trials)
    shown = run("trigger", office, "--host", "codex", "--show-descriptions")
    assert "only the skills' names" not in shown.said and "change the description of pdf" in shown.said
    assert "(0 reused)" in shown.said and "Since run" not in shown.said


def test_hosts_stand_side_by_side_with_every_case_and_share_no_trial(office, hosts):
    hosts.copilot.misses, hosts.copilot.is_humourless = ["pivot"], True
    flags = ("trigger", office, "--host", "claude,copilot", "--runs", "1", "-j", "3")
    ran = run(*flags)
    assert ran.code == 1 and "a Claude Code key on Claude Code and a Copilot key on Copilot" in ran.said
    assert row_of(ran, "Case  ") == ["Claude Code (same)", "Copilot (same)"]
    assert row_of(ran, '"Add a pivot') == ["pass 1/1", "fail 0/1, nothing fired"]
    assert row_of(ran, '"Say hello') == ["pass 1/1", "pass 1/1"]
    assert row_of(ran, '"Tell a joke') == ["pass 1/1", "skipped"] and "Copilot has no jokes" in ran.said
    assert [(len(own.trials), own.jobs, own.closed) for own in (hosts.claude, hosts.copilot)] == [
        (4, 3, True),
        (3, 3, True),
    ]
    markdown = run(*flags, "--format", "markdown").out
    assert '| "Say hello" (none) | pass 1/1 | pass 1/1 |' in markdown and "does not rank them" in markdown
    record = run(*flags, "--format", "json").json
    assert [own["host"] for own in record["models"]] == ["claude", "copilot"] and record["host"] == "claude, copilot"


@pytest.mark.parametrize(
    ("fault", "cell", "reason"),
    [
        ({"missing": CannotMeasure("install Codex")}, "did not start", "install Codex"),
        ({"logged_in": False}, "not logged in", "log in to Codex"),
    ],
)
@pytest.mark.parametrize("command", ["trigger", "benchmark"])
def test_a_host_that_cannot_run_is_unmeasured_and_stops_no_other(office, hosts, command, fault, cell, reason):
    vars(hosts.codex).update(fault)
    with_task(office)
    alone = run(command, office, "--host", "codex")
    assert alone.code == 3 and reason in alone.said
    needed_usd = run(command, office, "--dry-run", "--format", "json").json["estimate"]["cost_usd"]
    assert "above the cap" in run(command, office, "--host", "codex,claude", "--max-cost", needed_usd / 2).said
    both = run(command, office, "--host", "codex,claude", "--max-cost", needed_usd * 1.01)
    assert both.code == 3 and row_of(both, "Version") == [cell, "1"] and f"did not run: {reason}" in both.said
    assert hosts.claude.trials and not hosts.codex.trials


def test_another_hosts_results_reach_neither_the_score_nor_reruns_nor_shared_evidence(office, hosts):
    def scored():
        skills = run("score", office, "--format", "json").json["skills"]
        return [(row["score"], row["evidence"]) for row in skills]

    with_task(office)
    hosts.copilot.misses, unmeasured = ["pages"], scored()
    assert run("trigger", office, "--host", "copilot").code == 1
    run("benchmark", office, "--host", "copilot", "--model", "other")
    assert scored() == unmeasured
    assert run("evidence", "export", office, "--format", "json").json["file"] is None
    assert "needs an earlier run" in run("trigger", office, "--failed").said
    assert "Since run" not in run("trigger", office).said
    measured = scored()
    again = run("trigger", office, "--host", "copilot", "--failed", "--format", "json").json
    assert [case["prompt"] for case in again["cases"]] == ["Get these pages combined"]
    assert run("trigger", office, "--host", "copilot", "--fresh", "--fit").code == 1
    assert scored() == measured != unmeasured
    history = run("history", office)
    assert "trigger --host copilot" in history.out and row_of(history, "pdf  ") == ["(3/3) on same"]
    assert "--host copilot and the other with --host claude" in run("history", "--compare", 1, 3).said


def test_a_skill_that_a_host_does_not_list_is_unmeasured_there(office, hosts):
    skill, hosts.copilot.skips = with_task(office), ["pdf"]
    paths = "paths: '*.pdf'\nname:"  # Claude Code would list it once such a file is read
    write(skill / "SKILL.md", (skill / "SKILL.md").read_text().replace("name:", paths))
    record = run("trigger", office, "--host", "copilot", "--project", office / "evals", "--format", "json").json
    assert (record["status"], record["summary"]["failed"]) == ("unmeasured", 0)
    assert [row["status"] for row in record["skills"]] == ["unmeasured", "pass"]
    hosts.copilot.trials.clear()
    for words in (["benchmark"], ["explain"], ["compare", skill]):
        ran = run(*words, skill, "--host", "copilot")
        assert ran.code == 3 and "Copilot does not list pdf" in ran.said
    assert not hosts.copilot.trials


def test_a_skill_that_claude_code_cannot_load_does_not_fail_on_another_host(office):
    (office / "skills/pdf/SKILL.md").rename(office / "skills/pdf/skill.md")
    assert [run("trigger", office, "--host", host).code for host in ("claude", "copilot")] == [1, 3]


def test_checks_made_by_code_need_no_claude_code(office, hosts):
    hosts.claude.missing = AssertionError("Claude Code was started")
    ran = run("benchmark", with_task(office), "--host", "codex,copilot", "--runs", "1", "--html", "report.html")
    assert ran.code == 0 and row_of(ran, "pdf: join") == ["with 100%; without 0%"] * 2
    assert ran.said.count("only the skills' names") == 1


@pytest.mark.parametrize("command", ["benchmark", "explain"])
def test_the_judge_stays_on_claude_codes_own_model(office, hosts, command):
    record = run(
        command, with_task(office, "It is polite"), "--host", "codex", "--model", "big", "--format", "json"
    ).json
    assert (record["status"], record["host"], record["model"]) == ("pass", "codex", "big")
    assert set(hosts.claude.judged_by) == {"same"} and hosts.claude.closed and not hosts.claude.trials


@pytest.mark.parametrize("fault", [{"missing": CannotMeasure("install Claude Code")}, {"logged_in": False}])
def test_without_the_judge_a_judged_task_is_unmeasured_and_the_estimate_warns(office, hosts, fault):
    vars(hosts.claude).update(fault)
    ran = run("benchmark", with_task(office, "It is polite"), "--host", "codex")
    assert ran.code == 3 and "whatever needs a judge" in ran.err and "run on Claude Code" in " ".join(ran.out.split())


def test_without_claude_code_only_the_tasks_with_a_simulated_user_are_lost(office, hosts):
    skill, hosts.claude.logged_in = with_task(office), False
    tasks = json.loads((skill / "evals/evals.json").read_text())["evals"]
    asking = tasks[0] | {"name": "ask", "prompt": "Ask me", "user": "You want two pages"}
    write(skill / "evals/evals.json", {"evals": [asking, *tasks]})
    record = run("benchmark", skill, "--host", "codex", "--format", "json").json
    assert [case["difference"] for case in record["skills"][0]["cases"]] == [None, 1]
    assert {spec.prompt for spec in hosts.codex.trials} == {"Join these pages"}


@pytest.mark.parametrize(("command", "result"), [("explain", "fail 0/1"), ("compare", "tie")])
def test_explain_and_compare_show_each_case_on_each_host(office, command, result):
    skill = with_task(office)
    ran = run(command, *([skill, skill] if command == "compare" else [skill]), "--host", "codex,copilot")
    assert row_of(ran, "join") == [result, result]


def test_shards_merge_only_within_one_host_and_kind_of_list(office, tmp_path):
    def shard(part, *flags):
        out = run("trigger", office, "--no-mid-session", "--shard", f"{part}/2", "--format", "json", *flags).out
        return write(tmp_path / f"{part}-{len(flags)}.json", out)

    shown = ("--host", "codex", "--show-descriptions")
    first = shard(1, *shown)
    assert "different hosts: claude, codex" in run("merge", first, shard(2)).said
    assert "with --show-descriptions" in run("merge", first, shard(2, "--host", "codex")).said
    record = run("merge", first, shard(2, *shown), "--format", "json").json
    assert (record["status"], record["host"], record["names_only"]) == ("pass", "codex", False)


def test_listing_sets_hosts_side_by_side(office, hosts):
    ran = run("listing", office, "--host", "codex")
    assert ran.code == 0 and ran.said.count("only the skills' names") == 1 and "Claude" not in ran.said
    assert "2 of 2 descriptions in full" in run("listing", office, "--host", "codex", "--show-descriptions").said
    hosts.codex.skips, hosts.copilot.missing = ["pdf"], CannotMeasure("install Copilot")
    ran = run("listing", office, "--host", "claude,codex,copilot")
    assert ran.code == 1 and row_of(ran, "demo:pdf") == ["full", "unlisted", "not measured"]
    record = run("listing", office, "--host", "claude,copilot", "--format", "json").json
    assert (record["verdict"], record["hosts"][1]["stopped"]) == ("unmeasured", "install Copilot")


def test_doctor_checks_the_hosts_that_it_finds_and_fails_for_none(hosts):
    def others():
        record = run("doctor", "--format", "json").json
        return record["verdict"], {check["host"]: check["ok"] for check in record["checks"] if "host" in check}

    hosts.copilot.missing = CannotMeasure("install Copilot")
    assert others() == ("pass", {"codex": True})
    hosts.codex.logged_in, hosts.copilot.missing = False, BadInput("SKILLGAUGE_COPILOT is no program")
    assert others() == ("pass", {"codex": False, "copilot": False})


def test_who_pays_is_said_once_and_only_of_the_hosts_that_are_logged_in(office, hosts):
    hosts.copilot.logged_in = False
    said = run("trigger", office, "--host", "claude,codex,copilot").said
    assert re.findall(r"paid with (.*?)\.", said) == ["a Claude Code key on Claude Code and a Codex key on Codex"]


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_watch_says_who_pays_once_and_only_at_a_terminal(office, tmp_path, monkeypatch, at_a_terminal):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: at_a_terminal)
    ran = run("watch", office, make_office(tmp_path / "other"), "--no-judge", "--no-validate", "--no-mid-session")
    assert ran.err.count("paid with a Claude Code key") == at_a_terminal
