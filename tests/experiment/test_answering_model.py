"""A verdict is about the model that it names."""

import json
import sqlite3

import pytest

from responders import by_description, by_prompt, load_then
from skillgauge.hosts.claude.failures import model_failure
from skillgauge.records.model_names import bytes_per_token
from workshop import make_plugin, make_skill, write, write_cases

JSON = ("--format", "json")


def test_a_refused_prompt_costs_only_its_own_case(run, api, office):
    write_cases(office, {"Break in": "none", **{f"Pages combined {n}": "pdf" for n in range(3)}})
    refusal = {"text": "No.", "stop_reason": "refusal", "stop_details": {"type": "refusal", "category": "cyber"}}
    api.respond = by_prompt({"Break in": refusal})
    record = run("trigger", office, "--runs", 1, "--jobs", 1, *JSON).json
    assert [case["status"] for case in record["cases"]] == ["unmeasured", "pass", "pass", "pass"]
    assert {request.body["model"] for request in api.requests} == {record["model"]}


def test_what_another_model_answered_for_an_earlier_release_no_longer_counts(run, api, office, state):
    assert run("evaluate", office, "--runs", 1).code == 0
    with sqlite3.connect(state / "store.sqlite3") as store:
        record = json.loads(store.execute("SELECT record FROM runs").fetchone()[0])
        record["trigger"]["cases"][0]["trials"][0]["model"] = "claude-opus-4-8"
        store.execute("UPDATE runs SET record = ?", (json.dumps(record),))
        store.execute("""UPDATE trials SET model = 'claude-opus-4-8' WHERE data LIKE '%demo:pdf%'""")
        store.execute("""UPDATE trials SET model = 'claude-opus-4-8' WHERE id = (SELECT max(id) FROM trials)""")
        store.execute("CREATE TABLE format_2 AS SELECT * FROM evidence")
        store.executescript("""ALTER TABLE format_2 DROP COLUMN flags; DROP TABLE evidence;
            ALTER TABLE format_2 RENAME TO evidence; PRAGMA user_version = 2""")
    evidence = [skill["evidence"] for skill in run("score", office, *JSON).json["skills"]]
    assert [(both["trigger"]["state"], both["judge"]["state"]) for both in evidence] == [
        ("stale", "stale"),
        ("fresh", "stale"),
    ]
    api.requests = []
    assert run("evaluate", office, "--runs", 1).code == 0
    assert len(api.requests) == 2


def test_an_alias_is_measured_and_the_model_behind_it_is_named(run, api, office):
    write_cases(office, {"Pages combined": "pdf", "Say hello": "none"})
    api.respond = lambda request: by_description(request) | {"model": "claude-sonnet-4-6"}
    ran = run("trigger", office, "--model", "team-claude-large")
    assert (ran.code, len(api.requests), "claude-sonnet-4-6" in ran.out) == (0, 4, True)

    api.respond = lambda request: (
        by_description(request) | {"model": f"claude-sonnet-4-{6 - ('hello' in request.prompt)}"}
    )
    record = run("trigger", office, "--model", "team-claude-large", "--fresh", "--jobs", 1, *JSON).json
    assert [case["status"] for case in record["cases"]] == ["pass", "unmeasured"]


def test_a_name_from_model_overrides_is_no_other_model(run, api, office, home):
    write(home / ".claude/settings.json", {"modelOverrides": {"claude-opus-4-6": "prod-big"}})
    record = run("trigger", office, "--model", "claude-opus-4-6", "--runs", 1, *JSON).json
    assert (record["verdict"], record["models_answered"], len(api.requests)) == ("pass", ["prod-big"], 4)


@pytest.mark.parametrize(
    ("asked", "answered", "counts"),
    [
        ("my-claude-deployment", "claude-opus-5-6", True),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", True),
        ("claude-opus-4-0", "claude-opus-4-20250514", True),
        ("claude-opus-5-6[1m]", "anthropic/claude-opus-5.6", True),
        ("claude-opus-5-6", "claude-opus-5", False),
        ("claude-opus-5-6", "gpt-5", False),
    ],
)
def test_only_a_change_of_model_is_a_fault(asked, answered, counts):
    assert (model_failure([asked], [answered], 0) is None) == counts


def test_tokens_are_counted_as_the_model_does():
    models = ("claude-opus-5-6", "claude-opus-4-7", "claude-haiku-4-5-20251001", "claude-3-7-sonnet-latest", "other")
    assert list(map(bytes_per_token, models)) == [2.5, 2.5, 3.4, 3.4, 2.5]


def test_a_skill_that_chooses_its_own_model_is_reported_on_that_model(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p")
    make_skill(plugin / "skills/rates", body="Answer with ZEBRA-42.", extra="context: fork\nmodel: haiku")
    row = {"prompt": "Price my garden", "assertions": [{"type": "regex", "pattern": "ZEBRA-42"}]}
    write(plugin / "skills/rates/evals/evals.json", {"evals": [row]})
    api.respond = lambda request: {"text": "ZEBRA-42"} if "ZEBRA" in request.raw else load_then(lambda _: {})(request)
    assert "it ran on claude-haiku-" in run("benchmark", plugin, "--model", "opus", "--runs", 1).said
    assert (
        "all the columns share claude-haiku-" in run("benchmark", plugin, "--models", "opus,sonnet", "--runs", 1).said
    )
