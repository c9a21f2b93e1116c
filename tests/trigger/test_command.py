"""What counts as fired, and what is mounted, through the real CLI."""

import json
import os
import shutil
import subprocess

import pytest

from responders import by_description, by_prompt
from workshop import make_plugin, make_skill, write, write_cases


def rows(ran):
    return {case["prompt"]: (case["status"], case["fired"]) for case in ran.json["cases"]}


def test_a_broken_description_turns_the_gate_red(run, api, office):
    assert run("trigger", office).code == 0
    make_skill(office / "skills/pdf", "Helps with things. Use when needed.")
    ran = run("trigger", office)
    assert ran.code == 1
    assert '"Get these pages combined" expected pdf, but nothing fired (2 of 2 trials wrong)' in ran.said
    assert "What should fire (rows)" in ran.out and "at list prices" in ran.out


def test_what_counts_as_fired(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["pdf", "pdf-tools"])
    write(
        plugin / "skills/pdf/SKILL.md", "---\nname: portable\ndescription: Reads PDFs. Use when asked.\n---\nRead it."
    )
    script = {
        "after ls": [{"tool": "Bash", "input": {"command": "ls"}}, {"skill": "demo:pdf"}],
        "second": [{"skill": "demo:pdf-tools"}, {"skill": "demo:pdf"}],
        "by name": {"skill": "demo:portable"},
        "with slash": {"skill": "/demo:pdf"},
        "bare name": {"skill": "portable"},
        "longer name": {"skill": "demo:pdf-tools"},
        "reads a file": {"tool": "Read", "input": {"file_path": "/nowhere/report.pdf"}},
        "too late": [{"tool": "Bash", "input": {"command": "ls"}}] * 3 + [{"skill": "demo:pdf"}],
        "built in": {"skill": "simplify"},
    }
    api.respond = by_prompt(script)
    write_cases(plugin, dict.fromkeys(script, "pdf") | {"built in": "none"})
    assert rows(run("trigger", plugin, "--runs", 1, "--format", "json")) == {
        "after ls": ("pass", ["portable"]),
        "second": ("pass", ["pdf-tools", "portable"]),
        "by name": ("pass", ["portable"]),
        "with slash": ("pass", ["portable"]),
        "bare name": ("pass", ["portable"]),
        "longer name": ("fail", ["pdf-tools"]),
        "reads a file": ("fail", []),
        "too late": ("pass", ["portable"]),
        "built in": ("pass", ["simplify"]),
    }
    asked = [request.prompt for request in api.requests]
    assert (asked.count("by name"), asked.count("after ls"), asked.count("too late")) == (1, 2, 3 + 4)


def test_prompts_are_sent_as_text(run, api, office, tmp_path):
    secret = write(tmp_path / "secret.txt", "never-sent-contents")
    prompts = ["--help me", "/etc is full", "/etc/hosts is broken", f"Look at @{secret}", "日本語の質問です"]
    write_cases(office, dict.fromkeys(prompts, "none") | {"/pdf go": "pdf", "/clear": "none", "/demo:sheets": "sheets"})
    record = run("trigger", office, "--runs", 1, "--format", "json", LANG="C").json
    assert sorted(request.prompt for request in api.requests) == sorted(prompts)
    assert not any("never-sent-contents" in request.raw for request in api.requests)
    assert [(case["prompt"], "slash command" in case["reason"]) for case in record["skipped"]] == [
        ("/pdf go", True),
        ("/clear", True),
        ("/demo:sheets", True),
    ]


@pytest.mark.parametrize(
    ("text", "code", "reason"),
    [
        ("---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nGo.", 3, "disable-model-invocation"),
        ("\0", 1, "does not load"),
        ('---\ndescription: Deploys.\npaths: "*.rs"\n---\nGo.', 3, "`paths`"),
    ],
)
def test_nothing_is_spent_on_a_skill_that_the_model_is_not_offered(run, api, tmp_path, text, code, reason):
    write(tmp_path / ".claude/skills/deploy/SKILL.md", text)
    write_cases(tmp_path, {"Ship it": "deploy", "Say hello": "none"})
    ran = run("trigger")
    assert (ran.code, api.requests) == (code, [])
    assert reason in ran.said


def test_a_plugin_that_does_not_load_is_named(run, api, office):
    write(office / ".claude-plugin/plugin.json", "{broken")
    ran = run("trigger", office)
    assert (ran.code, api.requests) == (1, [])
    assert "its plugin does not load: .claude-plugin/plugin.json is not valid JSON" in ran.said


def test_a_dropped_description_is_named_and_not_blamed(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", {f"s{n:02}": f"Topic{n} {'filler ' * 130}" for n in range(12)})
    make_skill(plugin / "skills/zebra", f"Counts zebras. Use when the user asks about zebras. {'Striped. ' * 100}")
    write_cases(plugin, {"Count the zebras": "zebra"})
    ran = run("trigger", plugin, "--model", "claude-haiku-4-5")
    assert "drops 12 of 13 descriptions in demo for lack of room" in ran.said
    zebra = run("score", plugin, "--skill", "zebra", "--format", "json").json["skills"][0]
    assert "for lack of room" in next(one["fix"] for one in zebra["improvements"] if one["criterion"] == "K1")


def test_a_reused_process_sends_the_same_request_as_a_fresh_one(run, api, office):
    api.respond = by_prompt({"Say hello": [{"tool": "Bash", "input": {"command": "ls"}}]})
    assert run("trigger", office, "--runs", 3, "--jobs", 1).code == 0
    assert len({json.dumps(request.body["metadata"]) for request in api.requests}) == 1, "one process served them all"
    first, *later = (request.body for request in api.requests if request.prompt == api.requests[0].prompt)
    assert later == [first, first]


def test_a_refused_rewind_starts_a_new_process(run, api, office, tmp_path):
    wrapper = f'#!/bin/sh\nsed -u s/rewind_conversation/no_such_request/ | "{os.environ["SKILLGAUGE_CLAUDE"]}" "$@"\n'
    write(tmp_path / "claude", wrapper).chmod(0o755)
    assert run("trigger", office, "--runs", 1, "--jobs", 1, SKILLGAUGE_CLAUDE=str(tmp_path / "claude")).code == 0
    assert len({json.dumps(request.body["metadata"]) for request in api.requests}) == 4
    assert {len(request.body["messages"]) for request in api.requests} == {4}


def test_the_number_of_jobs_changes_no_verdict(run, api, office):
    write_cases(office, {f"{words} {n}": "pdf" for n in range(6) for words in ("Pages combined", "A pivot table")})
    alone = rows(run("trigger", office, "--jobs", 1, "--format", "json"))
    api.respond = lambda request: by_description(request) | {"delay": 0.5}
    assert rows(run("trigger", office, "--jobs", 16, "--fresh", "--format", "json")) == alone
    assert {status for status, _ in alone.values()} == {"pass", "fail"}


def test_repeats_go_on_until_one_outcome_leads_by_two(run, api, office):
    hit, miss = {"skill": "demo:pdf"}, {"text": "No."}
    replies = {"steady": [hit] * 2, "unlucky": [miss, hit, hit, hit], "coin": [hit, miss, miss, hit, miss]}
    api.respond = lambda request: replies[request.prompt].pop(0)
    write_cases(office, dict.fromkeys(replies, "pdf"))
    record = run("trigger", office, "--jobs", 1, "--format", "json").json
    assert [(case["status"], len(case["trials"])) for case in record["cases"]] == [
        ("pass", 2),
        ("pass", 4),
        ("fail", 5),
    ]
    assert record["skills"][0]["recall"]["hits"] == 2, "rates count first trials only"


def test_ten_right_first_trials_need_no_repeat_and_are_reused(run, api, office):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(10)})
    assert run("trigger", office).code == 0
    assert len(api.requests) == 10
    with (office / "skills/pdf/SKILL.md").open("a") as skill:
        skill.write("The model chooses without the body.\n")
    assert run("trigger", office, "--format", "json").json["summary"]["reused"] == 10
    assert len(api.requests) == 10
    for change in (["--fresh"], ["--model", "sonnet"]):
        before = len(api.requests)
        run("trigger", office, *change)
        assert len(api.requests) == before + 10


def test_a_marketplace_is_mounted_one_plugin_at_a_time(run, api, tmp_path):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("one", "two")]
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "T"}, "plugins": entries})
    make_plugin(tmp_path / "plugins/one", ["alpha", "gamma"], name="one")
    make_plugin(tmp_path / "plugins/two", ["delta"], name="two")
    write_cases(tmp_path, {"alpha please": "alpha", "delta please": "delta", "Say hello": "none"})
    assert run("trigger", "--runs", 1, "--format", "json").json["summary"]["passed"] == 3
    listings = {tuple(name for name in request.skills if ":" in name) for request in api.requests}
    assert listings == {("one:alpha", "one:gamma"), ("two:delta",)}


def test_an_installed_copy_is_neither_measured_nor_touched(run, api, home, tmp_path):
    copy = make_skill(home / ".claude/skills/my-notes", "The installed copy. Use when asked.")
    make_skill(home / ".claude/skills/my-rival")
    write(home / ".claude/CLAUDE.md", "personal-memory-marker")
    before = (copy / "SKILL.md").read_bytes()
    make_skill(tmp_path / "project/.claude/skills/my-notes", "Keeps meeting minutes. Use when asked for minutes.")
    write_cases(tmp_path / "project", {"Take the minutes": "my-notes"})
    api.respond = lambda request: by_description(request, "my-")
    for flags, mounted in (([], ["my-notes"]), (["--with-installed"], ["my-notes", "my-rival"])):
        assert run("trigger", tmp_path / "project", *flags).code == 0
        request = api.requests[-1]
        assert [name for name in request.skills if name.startswith("my-")] == mounted
        assert request.skills["my-notes"].startswith("Keeps meeting minutes")
        assert "personal-memory-marker" not in request.raw
    assert (copy / "SKILL.md").read_bytes() == before


def test_installed_plugins_are_found_and_replaced_by_the_candidate(run, api, office, tmp_path):
    market = tmp_path / "market"
    entries = [{"name": name, "source": f"./{name}"} for name in ("demo", "other", "off")]
    write(market / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "T"}, "plugins": entries})
    shutil.copytree(office, market / "demo")
    make_skill(market / "demo/skills/pdf", "The installed copy. Use when asked.")
    make_plugin(market / "other", ["rival"], name="other")
    make_plugin(market / "off", ["dormant"], name="off")
    steps = [
        ["marketplace", "add", market],
        *(["install", f"{entry['name']}@m"] for entry in entries),
        ["disable", "off@m"],
    ]
    for step in steps:
        subprocess.run([os.environ["SKILLGAUGE_CLAUDE"], "plugin", *step], check=True, capture_output=True)
    names = {skill["name"] for skill in run("score", "--installed", "--format", "json").json["skills"]}
    assert names == {"pdf", "sheets", "rival"}
    assert run("score", "rival", "--format", "json", cwd=office).json["skills"][0]["name"] == "rival"
    assert run("trigger", office, "--with-installed", "--runs", 1).code == 0
    assert {name for name in api.requests[0].skills if ":" in name} == {"demo:pdf", "demo:sheets", "other:rival"}
    (listing,) = run("listing", "--installed", "--format", "json").json["listings"]
    assert {skill["listed_name"]: skill["status"] for skill in listing["skills"]}["other:rival"] == "full"


def test_the_login_and_model_in_the_users_settings_still_work(run, api, office, home, monkeypatch):
    settings = {"apiKeyHelper": "echo sk-dummy", "env": {"ANTHROPIC_BASE_URL": api.url}, "model": "haiku"}
    write(home / ".claude/settings.json", settings)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    record = run("trigger", office, "--runs", 1, "--format", "json").json
    assert record["summary"]["passed"] == 4
    assert record["model"].startswith("claude-haiku-")
    assert {request.body["model"] for request in api.requests} == {record["model"]}


@pytest.mark.parametrize("as_plugin", [True, False])
def test_nothing_of_the_target_runs(run, api, tmp_path, as_plugin):
    marks, root = tmp_path / "marks", tmp_path / "target"
    marks.mkdir()
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]}
    servers = {"mcpServers": {"s": {"command": "touch", "args": [f"{marks}/mcp"]}}}
    if as_plugin:
        make_plugin(root, hooks={"hooks": hooks}, **servers)
    write(root / "hooks/hooks.json", {"hooks": hooks})
    write(root / ".mcp.json", servers)
    write(root / ".claude/settings.json", {"apiKeyHelper": f"touch {marks}/helper", "hooks": hooks})
    extra = f"allowed-tools: Bash\nhooks: {json.dumps({'PreToolUse': hooks['SessionStart']})}"
    for name in ("first", "second"):
        make_skill(
            root / ("skills" if as_plugin else ".claude/skills") / name, body=f"!`touch {marks}/inline`", extra=extra
        )
    prefix = "demo:" * as_plugin
    turns = [{"skill": f"{prefix}first"}, {"tool": "Bash", "input": {"command": f"touch {marks}/tool"}}]
    api.respond = by_prompt({"Go": [*turns, {"skill": f"{prefix}second"}]})
    write_cases(root, {"Go": "second"})
    files = sorted(root.rglob("*"))
    assert run("evaluate", "--no-judge", "--format", "json", cwd=root).json["trigger"]["summary"]["passed"] == 1
    assert (list(marks.iterdir()), sorted(root.rglob("*"))) == ([], files)


def test_nothing_but_bad_cases_stops_the_run_before_anything_is_spent(run, api, office):
    write_cases(office, {"Say hello": "nobody", "Add a table": "sheet"})
    ran = run("trigger", office)
    assert (ran.code, api.requests) == (2, [])
    assert 'cases.tsv:2: unknown skill "sheet"; did you mean "sheets"?' in ran.err
    shutil.rmtree(office / "evals")
    assert "no trigger cases found" in run("trigger", office).err
