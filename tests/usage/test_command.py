import json
import subprocess
from dataclasses import replace

import pytest

from conversations import Chat, keep
from responders import by_prompt, call, in_steps
from skillgauge.catalog.discover import discover
from skillgauge.hosts.claude.binary import bundled_binary
from skillgauge.hosts.claude.host import ClaudeCode
from skillgauge.report.usage_text import usage_page
from skillgauge.settings.errors import CannotMeasure
from skillgauge.store.database import Store
from skillgauge.store.usage import use_counts
from skillgauge.usage import command
from skillgauge.usage.files import TranscriptSource
from workshop import make_plugin, make_skill, write, write_cases


@pytest.fixture
def usage(monkeypatch, tmp_path):
    """Count in this process, where no plugin is installed."""
    monkeypatch.setattr(ClaudeCode, "installed_targets", lambda host: [])
    monkeypatch.chdir(tmp_path)
    return lambda path=None, **source: command.usage(path and discover(path), TranscriptSource(**source))


def counts(record):
    return {row["name"]: (row["by_model"], row["by_user"], row["failed"]) for row in record["skills"]}


@pytest.mark.pristine
def test_what_the_real_cli_writes_is_counted_once_and_mined(api, run, tmp_path, state):
    project = tmp_path / "shop"
    make_skill(project / ".claude/skills/pdf")
    make_skill(project / ".claude/skills/idle")
    api.respond = by_prompt({"Glue the quarterly scans together": [{"skill": "stapler"}]})

    def claude(*arguments):
        words = [bundled_binary(), "-p", "--output-format", "json", "--permission-mode", "default", *arguments]
        done = subprocess.run(words, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return json.loads(done.stdout)["session_id"]

    claude("--resume", claude("Glue the quarterly scans together"), "--fork-session", "/pdf")
    record = run("usage", "--format", "json").json
    assert counts(record) == {"pdf": (0, 1, 0), "idle": (0, 0, 0), "stapler": (0, 0, 1)}
    assert [record["summary"][key] for key in ("skill_calls", "prompts", "conversations")] == [1, 2, 1]
    assert (record["transcripts"]["damaged_lines"], record["skills"][1]["offered"]) == (0, 1)
    [miss] = run("cases", "mine", project, "--format", "json").json["proposals"]
    assert (miss["kind"], miss["prompt"]) == ("miss", "Glue the quarterly scans together")
    assert "Never used idle 25 tokens" in run("history", "--show", record["run"]).said
    assert not any(b"quarterly" in file.read_bytes() for file in state.rglob("*") if file.is_file())


def test_a_skill_that_the_real_cli_preloads_or_reads_is_used_and_a_fork_counts_once(api, run, tmp_path):
    project = tmp_path / "shop"
    rates, fees, _ = (make_skill(project / ".claude/skills" / name) for name in ("rates", "fees", "mow"))
    make_skill(project / ".claude/skills/forked", extra="context: fork")
    write(
        project / ".claude/agents/pricer.md", "---\nname: pricer\ndescription: Prices\nskills: [rates]\n---\nPrice it"
    )
    steps = in_steps(
        call("Agent", subagent_type="pricer", description="Quote", prompt="Quote it", run_in_background=False),
        call("Read", file_path=str(fees / "SKILL.md")),
        {"skill": "forked"},
    )
    api.respond = lambda request: steps(request) if "Price my garden" in request.raw else {"text": "Done."}
    words = [bundled_binary(), "-p", "--allowedTools", "Skill", "--permission-mode", "default", "Price my garden"]
    subprocess.run(words, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    record = run("usage", project, "--format", "json").json
    assert {
        row["name"]: (row["by_model"], row["preloaded"], row["read"], row["concerns"]) for row in record["skills"]
    } == {
        rates.name: (0, 1, 0, []),
        "fees": (0, 0, 1, []),
        "forked": (1, 0, 0, []),
        "mow": (0, 0, 0, ["unused"]),
    }
    said = " ".join(str(usage_page(record)).split())
    assert all(part in said for part in ("3 of 4 skills", "rates preloaded by pricer, 1 time", "fees opened with Read"))


def test_only_a_read_that_worked_counts_and_only_for_a_known_skill(usage, home):
    for name in ("pdf", "sheets"):
        make_skill(home / ".claude/skills" / name)
    chat = Chat(cwd=str(home)).user("Go").tool("Bash", {"command": "ls && head -40 '.claude/skills/pdf/SKILL.md'"})
    chat.tool("Read", {"file_path": str(home / ".claude/skills/sheets/SKILL.md")}, "Denied", failed=True)
    chat.tool("Bash", {"command": "cat > .claude/skills/sheets/SKILL.md"}).tool("Read", {"file_path": "/a/b/SKILL.md"})
    keep(home, chat, chat.fork())
    assert {row["name"]: (row["read"], row["failed"]) for row in usage()["skills"]} == {"pdf": (1, 0), "sheets": (0, 0)}


def test_the_unused_skills_of_a_plugin_that_is_not_installed_are_listed(usage, run, home, office, tmp_path):
    chat = Chat().user("Go").lists("gone:used", "gone:idle").fires("gone:used")
    keep(home, chat.fires("demo:pdf", office / "skills/pdf").fires("far:sow"))
    assert [row["name"] for row in usage()["skills"] if row["concerns"] == ["unused"]] == ["demo:sheets", "gone:idle"]
    assert run("report", make_plugin(tmp_path / "far", ["sow", "reap"], name="far"), "--output", "far.html").code == 0
    assert '[{"text":"far:reap"},{"text":"not installed"}]' in (tmp_path / "far.html").read_text()


@pytest.mark.parametrize("words", [["usage"], ["cases", "mine"]], ids=" ".join)
def test_a_span_with_no_conversation_is_no_data(run, home, office, words):
    keep(home, Chat(days_ago=9).user("Go").fires("demo:pdf"), Chat(days_ago=0).built_in("exit"))
    ran = run(*words, office, "--days", 1, "--format", "json")
    assert (ran.code, ran.out, "no conversation in the last 1 day" in ran.said) == (3, "", True)
    assert "deletes transcripts after 30 days" in ran.said


def test_it_leads_with_what_to_act_on(usage, home, run, api):
    skills = home / ".claude/skills"
    for name in ("idle", "typed", "busy", "measured", "flaky"):
        make_skill(skills / name)
    make_skill(skills / "manual", extra="disable-model-invocation: true")
    write(home / ".claude/commands/standup.md", "Sum up the day")
    chat = Chat().user("Go").lists("idle", "simplify").fires("flaky").fails("flaky", "Execute skill: flaky")
    chat.fails("bussy").fires("simplify").slash("typed").slash("manual").slash("standup").built_in("compact", "stderr")
    for name in ("busy", "measured") * 5:
        chat.fires(name)
    keep(home, chat)
    write_cases(skills / "measured", {"Something measured": "measured"})
    run("trigger", skills / "measured", "--runs", 1)
    record = usage()
    concerns = {row["name"]: row["concerns"] for row in record["skills"] if row["concerns"]}
    assert concerns == {"idle": ["unused"], "typed": ["by-hand"], "flaky": ["failing"], "busy": ["unmeasured"]}
    rows = {row["name"]: (row["installed"], row["tokens"]) for row in record["skills"]}
    assert [rows.get(name) for name in ("idle", "manual", "simplify", "compact")] == [
        (True, 25),
        (True, 0),
        (False, 10),
        None,
    ]
    said = " ".join(str(usage_page(record)).split())
    for part in ("save about 25 tokens", "approval was not given", "bussy 1 call; busy may be meant"):
        assert said.index(part) < said.index("By model")


def test_copies_count_once_and_the_latest_use_is_by_its_timestamp(usage, home):
    chat = Chat(days_ago=9).user("Go").fires("pdf").slash("pdf").user("More").fails("pdf")
    cut, subagent, trial = chat.fork(), Chat(days_ago=3, isSidechain=True), Chat(cwd="/tmp/sg-a1b2c3d4/work")
    cut.lines.pop()
    keep(home, chat, cut, chat.fork().asks("Elsewhere"), subagent.fires("pdf"), trial.user("Go").fires("pdf"))
    record = usage()
    assert (counts(record), record["summary"]["skill_calls"]) == ({"pdf": (2, 1, 1)}, 3)
    assert (record["summary"]["conversations"], record["summary"]["prompts"]) == (1, 4)
    assert record["skills"][0]["last_used"] == subagent.lines[0]["timestamp"]
    assert counts(usage(days=5)) == {"pdf": (1, 0, 0)}


def test_a_path_covers_its_own_skills_and_not_their_namesakes(usage, home, office, tmp_path):
    ours = make_skill(tmp_path / "ours/.claude/skills/deploy")
    clone, other = (tmp_path / name / ".claude/skills/deploy" for name in ("clone", "other"))
    chat = Chat(cwd=str(tmp_path / "other")).user("Go").fires("deploy", ours).fires("deploy", make_skill(clone))
    chat.fires("deploy", make_skill(other, "Ships the firmware.")).fails("deploy")
    keep(home, chat.fires("demo:pdf").fires("rival:sheets").fails("pdf").fails("unrelated"))
    assert counts(usage(ours)) == {"deploy": (2, 0, 0)}
    record = usage(office)
    assert counts(record) == {"pdf": (1, 0, 0), "sheets": (0, 0, 0)}
    assert record["missing"] == [{"name": "pdf", "calls": 1, "similar": "demo:pdf"}]
    assert record["warnings"] == ['1 use of "rival:sheets" came from another plugin or folder than sheets']


def test_use_counts_come_from_the_latest_run_that_covered_each_skill(usage, home, office, tmp_path):
    pdf, sheets = discover(office).skills
    [copy] = discover(make_plugin(tmp_path / "copy", ["pdf"])).skills
    stranger = replace(pdf, plugin=None, folder=tmp_path / "pdf")
    with Store() as store:
        assert use_counts(store, [pdf]) == {}
        keep(home, Chat(days_ago=9).user("Go").fires("demo:pdf").slash("demo:sheets"))
        usage(office)
        keep(home, Chat(days_ago=9).slash("demo:pdf").slash("demo:sheets"))
        usage(pdf.folder)
        assert use_counts(store, [pdf, sheets, copy, stranger]) == {pdf: 2, sheets: 1, copy: 2}


def test_damage_is_counted_and_stops_nothing(usage, tmp_path):
    write(tmp_path / "kept/deep/a.jsonl", Chat().user("Go").fires("pdf").add("novel").data + b'{"type":"us')
    junk = write(tmp_path / "kept/b.jsonl", b"\x1f\x8b\x08\xff")
    (tmp_path / "kept/deep/loop").symlink_to(tmp_path / "kept")
    record = usage(given=tmp_path / "kept")
    read = [record["transcripts"][key] for key in ("files", "damaged_files", "damaged_lines", "unknown_events")]
    assert (counts(record), read) == ({"pdf": (1, 0, 0)}, [2, [str(junk)], 2, 1])


def test_an_unknown_set_of_plugins_is_not_called_uninstalled(usage, home, office, monkeypatch):
    def fail(host):
        raise CannotMeasure("Claude Code was not found")

    monkeypatch.setattr(ClaudeCode, "installed_targets", fail)
    keep(home, Chat().user("Go").fires("demo:pdf"))
    record = usage(office)
    assert ([row["installed"] for row in record["skills"]], len(record["warnings"])) == ([None, None], 1)


@pytest.mark.parametrize("words", [["usage"], ["cases", "mine"]], ids=" ".join)
@pytest.mark.pristine
def test_no_transcripts_is_a_message_and_no_count(run, office, tmp_path, words, state):
    write(tmp_path / "data/rows.jsonl", '{"price": 1}\n')
    for flags, code, message in (([], 3, "no transcripts"), (["data"], 3, "no conversation"), (["gone"], 2, "no such")):
        ran = run(*words, office, *(f"--transcripts={folder}" for folder in flags))
        assert (ran.code, ran.out, message in ran.err, state.exists()) == (code, "", True, False)
