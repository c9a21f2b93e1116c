"""Warm processes, the primed cache and the opening exchange, through the real CLI."""

import json
import re
import threading
import time

import pytest

from responders import by_description, call, in_steps, question
from skillgauge.hosts.claude.reuse import leaves_nothing, may_run_warm
from skillgauge.hosts.spec import Arm, ModelSetup, Setup, TrialSpec
from skillgauge.records.scene import Repository, Scene
from skillgauge.records.transcript import Called, Refused, Said, SavedOutput, Transcript, Trial
from workshop import make_plugin, make_skill, write, write_cases


def process_of(request):
    return request.body["metadata"]["user_id"]


def seen_by_the_model(request):
    """Leave out what differs between two new processes: folders, ids and the billing header."""
    text = json.dumps([request.body["tools"], request.body["system"][1:], request.body["messages"]])
    return re.sub(r"/tmp/[^\s\"\\]*|toolu_\w+|Work \w+", "", text)


def test_a_warm_task_sends_what_a_new_process_would_and_any_other_tool_retires_it(api, run, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    make_skill(plugin / "skills/notes", extra="allowed-tools: Write\ndisallowed-tools: WebSearch")
    write(plugin / "evals/mocks/wiki/search.md", "One page")
    scene = {
        "files": [{"path": "a.txt", "content": "old"}],
        "user_replies": ["Yes"],
        "assertions": [{"type": "regex", "pattern": "."}],
    }
    prompts = ("Work one", "Work two", "Delegate", "Rest")
    write(plugin / "skills/notes/evals/evals.json", {"evals": [{"prompt": one, **scene} for one in prompts]})
    everything = in_steps(
        call("Glob", pattern="*"),
        call("Write", file_path="a.txt", content="unread"),
        call("Read", file_path="a.txt"),
        call("Edit", file_path="a.txt", old_string="old", new_string="new"),
        call("Write", file_path="made/b.txt", content="new"),
        call("Grep", pattern="new", path="made"),
        {"skill": "demo:notes"},
        call("ToolSearch", query="select:mcp__wiki__search"),
        call("mcp__wiki__search"),
        question("Go on?"),
        call("EnterPlanMode"),
    )
    delegate = in_steps(call("Agent", subagent_type="general-purpose", description="Go", prompt="Sub"))
    scripts = {"Work one": everything, "Work two": everything, "Delegate": delegate}
    api.respond = lambda request: scripts.get(request.prompt, in_steps())(request)
    run("benchmark", plugin, "--runs", 1, "--jobs", 1)
    with_skill = [one for one in api.requests if "demo:notes" in one.skills]
    new, warm, delegated, after = ([one for one in with_skill if one.prompt == prompt] for prompt in prompts)
    assert process_of(new[0]) == process_of(warm[0]) == process_of(delegated[0]) != process_of(after[0])
    assert len(new) == 12 and list(map(seen_by_the_model, new)) == list(map(seen_by_the_model, warm))


def spec(arm=None, granted=(), **scene):
    setup = Setup(host=ModelSetup(), tools="workspace", max_turns=1, timeout_s=1, granted=granted)
    return TrialSpec(prompt="Go", scene=Scene(**scene), arm=arm or Arm(), setup=setup)


def test_what_a_process_reads_once_or_cannot_undo_gets_a_new_one(tmp_path):
    make_skill(tmp_path / ".claude/skills/sql", extra="paths: '*.sql'")
    cold = [spec(files={"docs/CLAUDE.md": b""}), spec(git=Repository()), spec(setup=("ls",)), spec(granted=("Bash",))]
    cold += [spec(Arm(project=tmp_path)), spec(Arm(hooks=("ls",)))]
    assert not any(map(may_run_warm, cold)) and may_run_warm(spec(files={"a.md": b""}))


@pytest.mark.parametrize(
    ("events", "created", "is_clean"),
    [
        ([Called(id="1", tool="WebFetch", input={}, model="")], (), False),
        ([Called(id="1", tool="WebFetch", input={}, model=""), Refused(id="1")], ("a.md",), True),
        ([Said(text="A forked skill", model="", subagent="1")], (), False),
        ([], (".claude/skills/new/SKILL.md",), False),
    ],
)
def test_what_a_task_leaves_behind(events, created, is_clean):
    trial = Trial(transcript=Transcript(events=tuple(events)), output=SavedOutput(name="", created=created, changed=()))
    assert leaves_nothing(spec(), trial) == is_clean


def test_the_other_trials_start_when_the_first_answer_begins(api, run, tmp_path):
    plugin, arrived = make_plugin(tmp_path / "p", ["notes"]), []
    write_cases(plugin, {f"Note {n}": "notes" for n in range(3)})

    held, all_came = [], threading.Event()

    def respond(request):
        arrived.append(time.monotonic())
        if len(arrived) == 3:
            all_came.set()
        first = {"delay": 2, "pause": lambda: held.append(all_came.wait(20))}
        return {"skill": "demo:notes"} | (first if len(arrived) == 1 else {})

    api.respond = respond
    run("trigger", plugin, "--runs", 1, "--no-mid-session")
    assert min(arrived[1:]) >= arrived[0] + 2 and held == [True]


def test_mid_session_opens_each_process_once_and_is_in_the_key_and_the_result(api, run, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    write_cases(plugin, {"Take notes": "notes", "Hello": "none"})
    flags = ("--runs", 2, "--jobs", 1, "--format", "json")
    write(plugin / "skillgauge.yaml", "mid_session: false")
    assert "mid_session" not in run("trigger", plugin, *flags).json and api.openings == []
    api.requests = []
    record = run("trigger", plugin, *flags, "--mid-session").json
    assert (record["verdict"], record["mid_session"], record["summary"]["reused"]) == ("pass", True, 0)
    (opening,), trials = api.openings, api.requests
    assert [one.is_opened for one in trials] == [True] * 4
    assert "demo:notes" in opening.skills and all(one.raw.count("demo:notes") == 1 for one in trials)
    assert seen_by_the_model(trials[0]) == seen_by_the_model(trials[1])
    (plugin / "skillgauge.yaml").unlink()
    assert "sent mid-session" in run("trigger", plugin, "--runs", 2).said and len(api.requests) == 4
    assert "mid-session" in run("score", plugin).said


def test_a_process_is_added_only_for_enough_trials_to_make_up_for_its_opening(api, run, office):
    api.respond = lambda request: by_description(request) | {"delay": 0.8}
    assert run("trigger", office, "--runs", 1).code == 0
    assert (len(api.requests), len(api.openings) <= 2) == (4, True)
