"""--fit, and the cheaper ways that a refusal lists."""

import json
import re
import subprocess
from datetime import UTC, datetime

import pytest

from conversations import Chat, keep
from responders import by_description, in_steps, is_judge
from skillgauge.score.needs import staleness
from workshop import make_plugin, make_skill, write, write_cases

TOPICS = ("apples", "boats", "cameras", "drums")
DEAR = {"usage": {"input_tokens": 25_000}}


@pytest.fixture
def plugin(tmp_path, api):
    api.respond = lambda request: by_description(request) | DEAR
    plugin = make_plugin(tmp_path / "p", TOPICS)
    write_cases(plugin, {f"Number {n}: sort my {topic}": topic for topic in TOPICS for n in range(2)})
    return plugin


def names_left(ran):
    return [row["name"] for row in ran.json["left"]]


def test_a_refusal_and_a_dry_run_price_the_cheaper_ways(run, api, plugin):
    ran = run("evaluate", plugin, "--max-cost", 0.3)
    ways = dict(re.findall(r"^  (--.+): \$([\d.]+)", ran.err, re.MULTILINE))
    assert (ran.code, api.requests) == (3, []) and {"--fit", "--no-judge", "--skill apples"} <= ways.keys()
    cheapest = next(iter(ways))
    assert cheapest == "--model haiku --runs 1" and list(ways).index("--runs 1") < list(ways).index("--fit")
    taken = run("evaluate", plugin, *cheapest.split(), "--dry-run", "--format", "json").json["estimate"]
    assert f"{taken['cost_usd']:.2f}" == ways[cheapest]
    assert taken["low_usd"] < taken["cost_usd"] < taken["high_usd"]
    fitted = run("evaluate", plugin, "--fit", "--max-cost", 0.3, "--dry-run", "--format", "json").json["estimate"]
    assert fitted["cost_usd"] == 0.3 < fitted["whole_usd"]


def test_fit_stops_inside_a_skill_and_a_rerun_goes_on_without_paying_twice(run, api, plugin):
    flags = ("--fit", "--runs", 1, "--jobs", 1, "--max-cost", 0.38, "--format", "json")
    first = run("trigger", plugin, *flags)
    assert (first.code, names_left(first), len(api.requests)) == (0, ["boats", "cameras", "drums"], 3)
    assert [row["status"] for row in first.json["skills"]] == ["pass", *["unmeasured"] * 3]
    assert first.json["summary"]["reused"] == 0 and first.json["cost_usd"] <= 0.38
    second = run("trigger", plugin, *flags, "--strict")
    assert (second.code, names_left(second)) == (3, ["drums"])
    third = run("trigger", plugin, *flags, "--strict")
    assert (third.code, names_left(third), len(api.requests)) == (0, [], 8)


def test_a_changed_skill_comes_first_then_its_nearest_sibling_and_is_not_left_quietly(run, api, plugin):
    make_skill(plugin / "skills/cameras", "Prepares cameras and stands. Use when the user asks for cameras.")
    for arguments in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"]):
        subprocess.run(["git", *arguments], cwd=plugin, check=True, capture_output=True)
    make_skill(plugin / "skills/drums", "Tunes drums on their stands. Use when the user asks for drums.")
    flags = ("--since", "HEAD", "--fit", "--runs", 1, "--jobs", 1, "--format", "json")
    starved = run("evaluate", plugin, *flags, "--max-cost", 0)
    assert starved.code == 3 and [row["urgent"] for row in starved.json["left"]] == [True, False, False, False]
    said = run("history", "--show", starved.json["run"]).said
    assert "Next: raise --max-cost to" in said and "again" not in said
    ran = run("evaluate", plugin, *flags, "--max-cost", 0.6)
    order = ["judge" if is_judge(one) else one.prompt.split()[-1] for one in api.requests]
    assert (ran.code, order[:3]) == (0, ["drums", "drums", "cameras"])
    assert names_left(ran)[-1] == "boats" and "The cap left" in run("history", "--show", ran.json["run"]).said


def test_an_outage_under_fit_is_still_no_pass(run, api, plugin):
    api.respond = lambda request: {"status": 400, "message": "Your credit balance is too low"}
    ran = run("trigger", plugin, "--fit", "--format", "json")
    assert (ran.code, ran.json["left"]) == (3, [])


def test_a_benchmark_fits_whole_cases_and_offers_fewer_runs(run, api, plugin):
    api.respond = lambda request: in_steps()(request) | DEAR
    for topic in TOPICS[:2]:
        task = {"prompt": topic, "assertions": [{"type": "regex", "pattern": "Done"}]}
        write(plugin / f"skills/{topic}/evals/evals.json", json.dumps({"evals": [task]}))
    assert re.search(r"--runs 1: \$[\d.]+, which is within", run("benchmark", plugin, "--max-cost", 1).err)
    flags = ("--fit", "--runs", 1, "--jobs", 1, "--max-cost", 0.33, "--format", "json")
    first, second = (run("benchmark", plugin, *flags) for _ in range(2))
    assert [(ran.code, names_left(ran)) for ran in (first, second)] == [(0, ["boats"]), (0, [])]
    assert len(api.requests) == 4


def test_estimates_follow_the_users_own_trials_once_there_are_ten(run, plugin):
    def estimate():
        return run("trigger", plugin, "--fresh", "--runs", 2, "--dry-run", "--format", "json").json["estimate"]

    before = estimate()
    spent_usd = run("trigger", plugin, "--runs", 2, "--format", "json").json["cost_usd"]
    assert before["cost_usd"] < spent_usd / 2 and estimate()["cost_usd"] == pytest.approx(spent_usd, rel=0.1)


def test_an_often_used_skill_ages_faster_but_starves_no_other():
    now = datetime(2026, 3, 1, tzinfo=UTC)
    days = (("02-22", 0), ("02-22", 50), ("01-01", 0))
    rare, used, forgotten = (staleness(f"2026-{day}T00:00:00+00:00", uses, now) for day, uses in days)
    assert rare < used < forgotten


def test_often_used_skills_come_first_once_usage_has_run(run, plugin, home):
    keep(home, Chat().asks("Tune them").slash("demo:drums"))
    run("usage", plugin)
    assert names_left(run("trigger", plugin, "--fit", "--max-cost", 0, "--format", "json"))[:2] == ["drums", "apples"]
