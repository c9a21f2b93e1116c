"""--models: several models under one estimate and one cap."""

import re

import pytest

from responders import agent_of, by_agent, by_description, grade_by_last_word
from skillgauge.benchmark.side_by_side import _differences
from skillgauge.experiment.models import aligned, joint_fit
from skillgauge.experiment.options import Fit
from workshop import make_plugin, make_skill, write, write_cases

SMALL, LARGE = "claude-haiku-4-5", "claude-sonnet-4-6"
BOTH, JSON = ("--models", f"{SMALL},{LARGE}"), ("--format", "json")


def small_misses_pivots(request):
    return {"text": "No."} if request.body["model"] == SMALL and "pivot" in request.prompt else by_description(request)


def test_one_failing_model_fails_the_run_and_each_is_saved_as_if_alone(run, api, office):
    api.respond, flags = small_misses_pivots, ("trigger", office, "--runs", 2)
    alone = run(*flags, "--model", LARGE, *JSON).json
    ran = run(*flags, "--models", f" {LARGE}, {SMALL},", *JSON)
    record, (large, small) = ran.json, ran.json["models"]
    assert (ran.code, len(api.requests), ran.err.count("Estimated cost")) == (1, 16, 1)
    assert [(one["model"], one["verdict"]) for one in (large, small)] == [(LARGE, "pass"), (SMALL, "fail")]
    assert (large["skills"], large["summary"]["reused"], large["cost_usd"]) == (alone["skills"], 8, 0)
    assert record["cost_usd"] == small["cost_usd"] > 0
    assert [case["failed_on"] for case in record["cases"]] == [[], [SMALL], [], []]
    assert (record["summary"]["failed"], [row["status"] for row in record["skills"]]) == (1, ["pass", "fail"])
    (difference,) = record["differences"]
    assert [(one["right"], one["trials"]) for one in difference["models"]] == [(2, 2), (0, 2)]

    assert run("history", "--show", record["run"], *JSON).json == record
    assert run("history", "--show", small["run"], *JSON).json | {"named": SMALL} == small
    page = run("history", "--show", record["run"]).said
    assert "sheets pass 3/3 fail 2/3" in page and '"Add a pivot table" (sheets) pass 2/2 fail 0/2' in page
    assert [point["model"] for point in run("history", *JSON).json["skills"][0]["points"]] == [LARGE, LARGE, SMALL]
    assert [run("score", office, "--skill", "sheets", "--model", name).code for name in (SMALL, LARGE)] == [1, 0]
    summary = run(*flags, *BOTH, "--format", "markdown").out
    assert f"| Skill | {SMALL} | {LARGE} |" in summary and f"nothing fired on {SMALL} (2 of 2" in summary
    assert (run(*flags, "--model", SMALL).code, len(api.requests)) == (1, 16)


def test_an_unknown_model_is_unmeasured_and_no_difference_and_two_names_are_one_model(run, api, office):
    api.respond = lambda request: {"status": 404} if request.body["model"] == "nosuch" else {}
    write_cases(office, {"Say hello": "none"})
    ran = run("trigger", office, "--runs", 1, "--mid-session", "--models", "nosuch,haiku,Haiku", *JSON)
    record = ran.json
    assert [(one["named"], one["verdict"]) for one in record["models"]] == [("nosuch", "unmeasured"), ("haiku", "pass")]
    assert (ran.code, record["differences"], record["summary"]["unmeasured"]) == (3, [], 1)
    assert record["stopped"].startswith("nosuch: ") and "haiku and Haiku are both" in record["warnings"][0]
    assert record["mid_session"] and record["models"][1]["mid_session"]


@pytest.mark.pristine
def test_the_cap_is_for_all_and_fit_measures_a_skill_on_every_model_first(run, api, state, tmp_path):
    topics = ("apples", "boats", "cameras")
    plugin = make_plugin(tmp_path / "p", topics)
    write_cases(plugin, {f"Sort my {topic}": topic for topic in topics})
    flags = ("trigger", plugin, "--runs", 1, *BOTH)
    dry = run(*flags, "--dry-run", *JSON).json
    each = [one["estimate"]["cost_usd"] for one in dry["models"]]
    assert (dry["estimate"]["calls"], dry["estimate"]["cost_usd"], state.exists()) == (
        6,
        pytest.approx(sum(each)),
        False,
    )
    refused = run(*flags, "--max-cost", max(each) + min(each) / 2)
    assert (refused.code, api.requests) == (3, []) and re.search(
        rf"--models {LARGE}: \S+, which is within", refused.err
    )

    tokens = {SMALL: 150_000, LARGE: 50_000}  # 15 cents a trial on either
    api.respond = lambda request: by_description(request) | {"usage": {"input_tokens": tokens[request.body["model"]]}}
    # With several jobs, a later trial whose process starts sooner can take the last room.
    record = run(*flags, "--fit", "--jobs", 1, "--max-cost", 0.4, *JSON).json
    statuses = [[row["status"] for row in one["skills"]] for one in record["models"]]
    assert statuses == [["pass", "unmeasured", "unmeasured"]] * 2
    assert (record["cost_usd"] <= 0.4, [row["name"] for row in record["left"]]) == (True, ["boats", "cameras"])


def test_one_judge_grades_every_model_of_a_benchmark(run, api, tmp_path):
    def answer(request):
        return {"text": "magic" if "secret-word" in request.raw and request.body["model"] == LARGE else "plain"}

    make_plugin(tmp_path / "p")
    skill = make_skill(tmp_path / "p/skills/spell", body="Answer with the secret-word.")
    write(skill / "evals/evals.json", {"evals": [{"id": 1, "prompt": "Simulator it", "assertions": ["Says magic"]}]})
    api.respond = by_agent(answer, grader=grade_by_last_word)
    flags = ("--runs", 1, "--force-skill", "--min-uplift", 50, "--export", "out")
    ran = run("benchmark", skill, *flags, "--models", f"{LARGE},{SMALL}", *JSON)
    record, (row,) = ran.json, ran.json["skills"]
    assert (
        {request.body["model"] for request in api.requests if agent_of(request)} == {record["judge_model"]} == {LARGE}
    )
    assert (ran.code, row["model"], row["status"]) == (1, SMALL, "fail")
    assert [one["skills"][0]["uplift"]["mean"] for one in record["models"]] == [1, 0]
    assert "with 100%; without 0% with 0%; without 0%" in run("history", "--show", record["run"]).said
    assert sorted(path.parent.name for path in tmp_path.glob("out/*/iteration-1")) == [SMALL, LARGE]


@pytest.mark.parametrize(
    ("first", "second", "differs"),
    [([1, 1], [0, 0.5], True), ([1, 0], [0, 0], False), ([1, 1], [1, 1], False), ([1, 1], [None, None], False)],
)
def test_task_runs_that_overlap_or_are_unmeasured_are_no_difference(first, second, differs):
    def skill(rates):
        runs = {"with_skill": [{"pass_rate": rate} for rate in rates], "without_skill": [{"pass_rate": 0}]}
        return {
            "name": "s",
            "cases": [{"name": "c", "prompt": "p", "source": "f:1", "runs": runs, "difference": rates[0]}],
        }

    assert bool(list(_differences({"a": skill(first), "b": skill(second)}))) == differs


def test_a_skill_is_as_needed_as_on_the_model_that_needs_it_most():
    fits = [Fit(order=tuple("abcd"), urgent=frozenset()), Fit(order=tuple("dcab"), urgent=frozenset("d"))]
    assert joint_fit(fits) == Fit(order=tuple("dabc"), urgent=frozenset("d"))


def test_rows_are_paired_by_key_and_then_in_order():
    rows = aligned({"a": ["x1", "x2", "y1"], "b": ["y2", "x3"]}, lambda row: row[0])
    assert rows == [{"a": "x1", "b": "x3"}, {"a": "x2"}, {"a": "y1", "b": "y2"}]


@pytest.mark.parametrize("flags", [("--models", " , "), (*BOTH, "--model", SMALL), (*BOTH, "--shard", "1/2")])
def test_flags_that_make_no_sense_are_refused(run, office, flags):
    ran = run("trigger", office, *flags)
    assert (ran.code, "--models" in ran.err) == (2, True)
