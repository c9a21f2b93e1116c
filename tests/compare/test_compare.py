"""Blind comparison through the real CLI."""

import json
import re
import shutil

import pytest

from responders import agent_of, by_agent, grade_by_last_word, load_then, material
from skillgauge.compare.analysis import changes_between
from skillgauge.compare.command import FAILS_BY_DEFAULT
from skillgauge.compare.pairs import comparison_status
from skillgauge.compare.rubric import STANDARD_RUBRIC, criteria_of
from workshop import commit_all, git, make_plugin, make_skill, write

API_JUDGE = ("--judge", "api")
QUALITIES = {"strengths": ["Clear"], "weaknesses": []}
VERSION = QUALITIES | {"pattern": "Searched", "followed": 9, "departures": []}
ANALYSIS = {
    "instruction": "Stop after one source",
    "explanation": "It stopped early.",
    "old": VERSION,
    "new": VERSION,
    "suggestions": [
        {"priority": priority, "category": "instructions", "suggestion": text, "expected_impact": "More depth"}
        for priority, text in (("low", "Tidy up"), ("high", "Read three sources"))
    ],
}
SINGLE_LIST = [{"name": "research", "criteria": [{"name": name, "meaning": name} for name in "vwxyz"]}]
# A published comparison: both versions passed all 17 assertions, and the old one won 10.0-6.7, 9.2-4.8 and 9.3-6.3.
EXAMPLE = {
    "First": (6, STANDARD_RUBRIC, [5, 5, 5, 5, 5, 5], [3, 3, 3, 4, 4, 3]),
    "Second": (6, SINGLE_LIST, [5, 5, 5, 4, 4], [3, 3, 2, 2, 2]),
    "Third": (5, STANDARD_RUBRIC, [5, 5, 4, 5, 5, 4], [3, 3, 3, 4, 3, 3]),
}


def scored(rubric, a, b):
    scores = [{"criterion": name, "a": x, "b": y} for name, x, y in zip(criteria_of(rubric), a, b, strict=True)]
    return {"a": QUALITIES, "b": QUALITIES, "explanation": "One goes deeper.", "scores": scores}


def judge_by_depth(request):
    _, rubric, deep, shallow = EXAMPLE[material(request, "task")]
    return scored(
        rubric, *((deep, shallow) if "deep" in material(request, "Output A: final reply") else (shallow, deep))
    )


def research(request):
    base = re.search(r"Base directory for this skill: ([^\\\s]+)", request.raw)[1]
    return {"text": f"{'deep' if 'three sources' in request.raw else 'shallow'} report from {base}/SKILL.md"}


@pytest.fixture
def skill(tmp_path):
    skill = make_skill(make_plugin(tmp_path) / "skills/research", body="Read three sources.")
    evals = [
        {"id": n, "prompt": prompt, "assertions": [f"Point {k} is in the report" for k in range(row[0])]}
        for n, (prompt, row) in enumerate(EXAMPLE.items())
    ]
    write(skill / "evals/evals.json", {"skill_name": "research", "evals": evals})
    commit_all(tmp_path)
    make_skill(skill, body="Stop after one source.")
    commit_all(tmp_path)
    return skill


def test_assertions_tie_while_quality_falls(run, api, skill, tmp_path, tmp_path_factory):
    api.respond = by_agent(
        load_then(research),
        grader=grade_by_last_word,
        rubric_writer=lambda request: {"groups": EXAMPLE[material(request, "task")][1]},
        comparator=judge_by_depth,
        analyzer=lambda request: ANALYSIS,
    )
    ran = run("compare", "HEAD~1", "skills/research", "--format", "json")
    record = ran.json
    assert (ran.code, record["verdict"], record["p_value"]) == (1, "leans-old", 0.25)
    assert [(arm["passed"], arm["checked"]) for arm in record["arms"].values()] == [(17, 17), (17, 17)]
    scores = [(round(case["scores"]["old"], 1), round(case["scores"]["new"], 1)) for case in record["cases"]]
    assert scores == [(10.0, 6.7), (9.2, 4.8), (9.3, 6.3)]
    assert git(tmp_path, "status", "--porcelain") == ""

    blind = [request for request in api.requests if agent_of(request) in ("comparator", "rubric-writer")]
    assert len(blind) == 9
    telltales = r"HEAD|\bold\b|\bnew\b|three sources|one source|/tmp"
    assert not any(re.search(telltales, request.prompt) for request in blind)
    assert not any(str(tmp_path) in request.raw for request in blind)

    (analyzer,) = (request for request in api.requests if agent_of(request) == "analyzer")
    figures = r"old won\n  old: score 10.0 of 10, 6 of 6 checks passed, [\d,]+ tokens, \d+ s, \$.*\n  new: score 6.7"
    assert re.search(figures, material(analyzer, "figures of all tasks"))
    assert "correctness: old 5, new 3, of 5" in analyzer.prompt

    api.requests, out = [], tmp_path_factory.mktemp("out")
    ran = run("compare", "HEAD~1", "HEAD", "skills/research", "--fail-on", "old", "--export", out)
    assert (ran.code, api.requests) == (0, [])
    assert "The assertions tie (old 17/17, new 17/17) while quality fell" in ran.out
    assert '"Stop after one source" It stopped early. 1. (high) Read three sources' in ran.said
    comparison = json.loads(next(out.glob("iteration-1/eval-2-*/comparison.json")).read_text())
    assert (
        comparison["versions"][comparison["winner"]],
        comparison["rubric"][comparison["winner"]]["overall_score"],
    ) == ("old", 9.2)
    assert json.loads((out / "iteration-1/analysis.json").read_text())["comparison_summary"]["winner_skill"] == "HEAD~1"


def test_shards_models_and_fit_work_as_for_a_benchmark(run, api, skill, tmp_path_factory):
    api.respond = by_agent(
        load_then(research),
        grader=grade_by_last_word,
        rubric_writer=lambda request: {"groups": EXAMPLE[material(request, "task")][1]},
        comparator=judge_by_depth,
        analyzer=lambda request: ANALYSIS,
    )
    command, out = ("compare", "HEAD~1", skill, *API_JUDGE, "--format", "json"), tmp_path_factory.mktemp("out")
    cap = ("--max-cost", run(*command, "--dry-run").json["estimate"]["cost_usd"] * 0.8)
    assert "--fit" in run(*command, *cap).err and not api.requests
    assert run(*command, *cap, "--fit").json["cases"]

    shards = [write(out / f"{n}.json", run(*command, "--shard", f"{n}/2").out) for n in (1, 2)]
    merged = run("merge", *shards, "--format", "json")
    assert (merged.code, merged.json["verdict"], merged.json["p_value"]) == (1, "leans-old", 0.25)
    assert [case["prompt"] for case in merged.json["cases"]] == list(EXAMPLE)

    models = [merged.json["model"], "claude-haiku-4-5"]
    both = run(*command, "--models", ",".join(models)).json
    assert [(log["model"], log["verdict"]) for log in both["models"]] == [(model, "leans-old") for model in models]


@pytest.mark.parametrize(("old", "status"), [(0, "pass"), (2, "unmeasured")])
def test_a_pass_must_hold_had_the_old_version_won_the_unmeasured(old, status):
    wins = {"old": old, "new": 0, "tie": 9 - old, "unmeasured": 1}
    assert comparison_status({"verdict": "inconclusive", "wins": wins, "cases": [{}] * 10}, FAILS_BY_DEFAULT) == status


def test_a_skill_against_itself_is_inconclusive(run, api, skill):
    api.respond = load_then(research)
    ran = run("compare", skill, skill, "--prompt", "Anything", "--format", "json")
    assert (ran.code, ran.json["verdict"], ran.json["wins"]["tie"], len(api.requests)) == (0, "inconclusive", 1, 2)


@pytest.fixture
def saved(tmp_path):
    for side in ("old", "new"):
        for n in range(6):
            write(tmp_path / f"{side}-run/case-{n}/prompt.md", f"Question {n}")
            write(
                tmp_path / f"{side}-run/case-{n}/answer_{side}.md",
                f"{'Good' if side == 'new' else 'Poor'}, see {side}-run/notes",
            )
    return "old-run", "new-run"


def judging(comparator):
    return by_agent(None, rubric_writer=lambda request: {"groups": SINGLE_LIST}, comparator=comparator)


def test_a_judge_that_always_picks_the_first_gives_no_verdict(run, api, saved):
    api.respond = judging(lambda request: scored(SINGLE_LIST, [5] * 5, [2] * 5))
    ran = run("compare", *saved, *API_JUDGE, "--format", "json")
    assert (ran.code, ran.json["verdict"], ran.json["wins"]["tie"]) == (0, "inconclusive", 6)


def test_a_shard_of_saved_outputs_is_keyed_by_their_contents_their_sides_and_the_judge(run, api, saved, tmp_path):
    def key(*arguments):
        return run("compare", *arguments, *API_JUDGE, "--shard", "7/7", "--format", "json").json["shard"]["key"]

    old, new = saved
    moved = shutil.copytree(tmp_path / new, tmp_path / "moved")
    assert (same := key(old, new)) == key(old, moved)
    write(next(moved.rglob("answer*")), "Another answer")
    assert same not in (key(old, moved), key(new, old), key(old, new, "--judge-model", "claude-haiku-4-5"))


def test_saved_outputs_are_judged_without_their_names(run, api, saved, tmp_path):
    def by_quality(request):
        marks = [[5] * 5, [2] * 5]
        return scored(
            SINGLE_LIST, *(marks if "Good" in material(request, "Output A: file answer_x.md") else marks[::-1])
        )

    api.respond = judging(by_quality)
    write(tmp_path / "new-run/case-0/chart.png", b"\x89PNG\r\n\x1a\n")
    first, second = (run("compare", *saved, *API_JUDGE, "--seed", 7, "--format", "json").json for _ in range(2))
    assert (first["verdict"], first["seed"], first["cases"]) == ("new", 7, second["cases"])
    assert {case["orders"][0]["a"] for case in first["cases"]} == {"old", "new"}
    assert not any(re.search("old|new", request.prompt) for request in api.requests)
    assert sum(len(request.blocks("image")) for request in api.requests) == 2


def test_a_comparator_that_fails_is_no_tie(run, api, saved):
    api.respond = judging(lambda request: scored(STANDARD_RUBRIC, [5] * 6, [1] * 6))
    ran = run("compare", *saved, *API_JUDGE, "--format", "json")
    assert (ran.code, ran.json["wins"]["unmeasured"]) == (3, 6)


def test_what_cannot_be_compared_is_refused(run, api, skill):
    assert "not a folder, and not a revision" in run("compare", "HEAD~9", skill).err
    make_skill(skill.parent / "later")
    assert "HEAD has no skill at skills/later" in run("compare", "HEAD", "skills/later").err
    assert api.requests == []


def test_what_the_judge_cannot_see_or_a_side_lacks_is_unmeasured(run, api, tmp_path):
    for side, content in (("v1", b"%PDF a"), ("v2", b"%PDF b")):
        for case in ("eval-1", "eval-2"):
            write(tmp_path / side / case / "eval_metadata.json", {"prompt": case})
            write(tmp_path / side / case / "without_skill/run-1/outputs/answer.md", side)
        write(tmp_path / side / "eval-1/with_skill/run-1/outputs/report.pdf", content)
        write(tmp_path / side / "eval-2/with_skill/eval_metadata.json", {})
    ran = run("compare", "v1", "v2", "--format", "json")
    assert (ran.code, ran.json["wins"]["unmeasured"], api.requests) == (3, 2, [])
    write(tmp_path / "v2/eval-1/eval_metadata.json", {"prompt": "Another"})
    assert "answer different prompts" in run("compare", "v1", "v2").err


def test_a_changed_last_line_with_no_line_end_stays_apart_from_the_next():
    lines = changes_between({"a.md": "Be brief."}, {"a.md": "Be thorough.", "b.md": "More\n"}).splitlines()
    assert lines[3:6] == ["-Be brief.", "+Be thorough.", "--- old/b.md"]
