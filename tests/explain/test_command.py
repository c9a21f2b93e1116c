"""`explain` through the real CLI."""

import json
import re

import pytest

from conversations import Chat, keep
from explaining import EXPLAINERS, asked_about
from responders import agent_of, by_agent, call, in_steps, load_then, material
from workshop import make_plugin, make_skill, write

BODY = """# Greeting

Greetings are old.

- Say hello.
- Say goodbye.
- Say please.
- Say if-refund.
- Run gone.txt.
- Open references/tone.md.

See also references/legacy.md.
"""
API = ("--judge", "api")
JSON = (*API, "--format", "json")


@pytest.fixture
def skill(tmp_path):
    folder = make_skill(make_plugin(tmp_path / "p") / "skills/greet", body=BODY)
    write(folder / "references/tone.md", "Be warm. TONE-TEXT")
    write(folder / "references/legacy.md", "Old. " * 100)
    return folder


def with_cases(skill, count=5):
    write(skill / "evals/evals.json", {"evals": [{"prompt": f"Greet guest {n}"} for n in range(count)]})


def greet(request):
    if not (base := re.search(r"Base directory for this skill: ([^\\\s]+)", request.raw)):
        return {"text": "please"}
    steps = [call("Read", file_path=f"{base[1]}/references/tone.md"), call("Read", file_path="gone.txt")]
    return [*steps, {"text": "hello please"}][len(request.results) - 1]


def states(record):
    return {row["text"].split()[1][:-1]: row["state"] for row in record["skills"][0]["instructions"]}


def requests_of(api, agent):
    return [request for request in api.requests if agent_of(request) == agent]


def test_each_state_from_task_runs_and_an_edit_rejudges_only_what_it_must(run, api, skill):
    api.respond = by_agent(load_then(greet), **EXPLAINERS)
    with_cases(skill)
    record = run("explain", skill, *JSON).json
    assert states(record) == {
        "hello": "effective",
        "goodbye": "ignored",
        "please": "redundant",
        "if-refund": "untested",
        "gone.txt": "stale",
        "references/tone.md": "effective",
    }
    hello = record["skills"][0]["instructions"][0]
    assert (skill / hello["file"]).read_text().split("\n")[hello["line"] - 1] == "- Say hello."
    assert [hello[arm]["followed"] for arm in ("with_skill", "without_skill")] == [5, 0]
    reads = {row["path"]: (row["read"], row["runs"]) for row in record["skills"][0]["files"]}
    assert reads == {"SKILL.md": (5, 5), "references/legacy.md": (0, 5), "references/tone.md": (5, 5)}
    judged = [material(request, "events") for request in requests_of(api, "run-judge")]
    assert len(judged) == 10 and not any(re.search("TONE-TEXT|demo:greet|skills/", events) for events in judged)

    api.requests = []
    ran = run("explain", skill, *API)
    assert (ran.code, api.requests) == (0, [])
    order = ("proved wrong in 5 of 5", "followed in 0 of 5", "Redundant", "legacy.md", "no case leads here")
    assert sorted(order, key=ran.out.index) == list(order)

    make_skill(skill, body=BODY.replace("Greetings are old.", "More.\n\nLines.").replace("goodbye", "farewell"))
    after = run("explain", skill, *JSON).json["skills"][0]["instructions"]
    assert (after[0]["id"], after[0]["line"]) == (hello["id"], hello["line"] + 2)
    assert [asked_about(request) for request in requests_of(api, "run-judge")] == [["Say farewell."]] * 10


def test_it_reuses_a_benchmark_and_counts_files_logged_out(run, api, skill):
    api.respond = by_agent(load_then(greet), **EXPLAINERS)
    checks = [{"type": "regex", "pattern": "hello"}]
    write(skill / "evals/evals.json", {"evals": [{"prompt": "Greet", "assertions": checks}]})
    run("benchmark", skill, "--runs", 2)
    ran = run("explain", skill, ANTHROPIC_API_KEY="")
    assert ran.code == 3 and re.search(r"tone.md +\d+ +2 of 2 runs", ran.out) and "ntested" not in ran.out

    api.requests = []
    assert run("explain", skill, *API).code == 0
    assert [agent_of(request) for request in api.requests] == ["instruction-reader", "run-judge", "run-judge"]


def test_the_judge_gets_no_secret_and_no_failed_load_from_a_task_run(run, api, skill):
    api.respond = by_agent(
        in_steps({"skill": "demo:greet"}, {"text": "hello sk-ant-api03-" + "Ab1" * 20}), **EXPLAINERS
    )
    with_cases(skill, 1)
    run("explain", skill, *API)
    (events,) = {material(request, "events") for request in requests_of(api, "run-judge")}
    assert "hello" in events and "Ab1" not in events


def test_with_no_cases_it_drafts_some_and_untested_adds_to_them(run, api, skill, home):
    api.respond = by_agent(load_then(greet), **EXPLAINERS)
    assert "run `skillgauge explain" in run("cases", "draft", skill, "--untested").err
    ran = run("explain", skill, *API)
    assert "5 cases that a model drafted" in ran.said and not (skill / "evals").exists()
    keep(home, used(skill))
    run("explain", skill, "--real", *API)
    assert run("cases", "draft", skill, "--untested", *API).code == 0
    assert material(requests_of(api, "case-writer")[-1], "instructions to reach") == "- Say if-refund."
    assert len(json.loads((skill / "evals/drafted-evals.json").read_text())["evals"]) == 6

    api.requests = []
    run("explain", skill, *API)
    assert {request.prompt for request in requests_of(api, None)} == {"Drafted job 5"}


@pytest.mark.parametrize(
    ("task", "judge", "reason"),
    [
        (lambda request: {"text": "no"}, EXPLAINERS["run_judge"], "no run loaded the skill"),
        (load_then(lambda request: {"text": "Which guest?"}), EXPLAINERS["run_judge"], "got in the way"),
        (load_then(greet), lambda request: {"verdicts": []}, "were not judged"),
    ],
)
def test_what_is_not_the_skills_fault_is_not_held_against_it(run, api, skill, task, judge, reason):
    api.respond = by_agent(task, **EXPLAINERS | {"run_judge": judge})
    with_cases(skill, 2)
    ran = run("explain", skill, *JSON)
    assert (ran.code, set(states(ran.json).values())) == (3, {"untested"})
    assert reason in ran.json["skills"][0]["reason"]


def test_shards_take_whole_skills_and_models_share_the_instructions(run, api, skill, tmp_path):
    api.respond = by_agent(load_then(lambda request: {"text": "hello"}), **EXPLAINERS)
    for folder in (skill, make_skill(skill.parent / "wave", body="- Say hello.\n")):
        with_cases(folder, 1)
    shards = [write(tmp_path / f"{n}.json", run("explain", "p", *JSON, "--shard", f"{n}/2").out) for n in (1, 2)]
    merged = run("merge", *shards, "--format", "json").json
    assert [(row["name"], len(row["runs"])) for row in merged["skills"]] == [("greet", 2), ("wave", 2)]

    api.requests = []
    ran = run("explain", skill, *API, "--models", f"{merged['model']},claude-haiku-4-5")
    assert (ran.code, ran.out.count("On claude-haiku-4-5"), requests_of(api, "instruction-reader")) == (0, 2, [])


def used(skill, text=BODY, reply="hello"):
    chat = Chat().asks("Much earlier").asks("Just before").user("Greet ann@example.com with sk-ant-api03-" + "Ab1" * 20)
    chat.tool("Skill", {"skill": "demo:greet"}, "Launching skill: demo:greet")
    chat.user(f"Base directory for this skill: {skill}\n\n{text}", isMeta=True, sourceToolUseID=chat.call_id)
    return chat.tool("Bash", {"command": f"cd {skill} && cat references/tone.md"}, "Be warm.").says(reply)


def test_real_use_is_announced_masked_and_judged_on_the_text_that_it_had(run, api, skill, home):
    api.respond = by_agent(None, **EXPLAINERS)
    first = used(skill)
    keep(home, first, first.fork(), used(skill, reply="hello again"), used(skill, BODY.replace("goodbye", "bye"), "hi"))
    assert "3 excerpts" in run("explain", skill, "--real", "--dry-run").said and not api.requests
    ran = run("explain", skill, "--real", *JSON)
    assert "will be sent" in ran.err
    rows = {row["text"]: row for row in ran.json["skills"][0]["instructions"]}
    assert [tuple(rows[rule]["with_skill"].values()) for rule in ("Say hello.", "Say goodbye.")] == [
        (3, 2, 0),
        (2, 0, 0),
    ]
    assert set(states(ran.json).values()) == {"ignored", "untested", "unclear"}
    sent = "".join(request.raw for request in requests_of(api, "run-judge"))
    assert "Just before" in sent and not re.search("Much earlier|ann@|Ab1Ab1", sent)
    (counted,) = run("usage", skill, "--format", "json").json["skills"]
    assert (
        [row["read"] for row in counted["files"]]
        == [row["read"] for row in ran.json["skills"][0]["files"]]
        == [3, 0, 3]
    )
    assert "references/legacy.md (" in run("usage", skill).said


def test_conversations_are_read_only_when_asked_for(run, skill):
    assert "--days is for use with --real" in run("explain", skill, "--days", 3).err
    assert "--runs is for task runs" in run("explain", skill, "--real", "--runs", 3).err
    ran = run("explain", skill, "--real", "--days", 3)
    assert (ran.code, "loaded it in the last 3 days" in ran.out, "legacy.md" in ran.out) == (3, True, True)
