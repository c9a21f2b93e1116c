"""Task runs through the real CLI."""

import json
import re
import shutil

import pytest

from responders import CLEAN_REVIEW, agent_of, by_agent, grade_by_last_word, load_then
from workshop import make_plugin, make_skill, processes_mentioning, wait_until, write

SAYS_MAGIC = {"type": "regex", "pattern": "magic"}


def write_tasks(skill, count=1, assertions=(SAYS_MAGIC,), **more):
    evals = [{"id": n, "prompt": f"Task {n}", "assertions": assertions, **more} for n in range(count)]
    write(skill / "evals/evals.json", {"skill_name": skill.name, "evals": evals})


@pytest.fixture
def skill(tmp_path):
    make_plugin(tmp_path / "p")
    return make_skill(tmp_path / "p/skills/spell", body="Answer with the secret-word. See references/words.md.")


def answer(request):
    return {"text": "magic word" if "secret-word" in request.raw else "plain word"}


def tasks(api):
    return [request for request in api.requests if not agent_of(request) and not request.results]


def test_a_killed_benchmark_resumes_and_a_skill_that_helps_is_shown_to(run, start, api, skill, home):
    write_tasks(skill, 5)
    api.respond = lambda request: load_then(answer)(request) | {"delay": 90 * (len(tasks(api)) > 3)}
    process = start("benchmark", skill, "--runs", 1, "--jobs", 1)
    wait_until(lambda: len(tasks(api)) == 4)
    process.kill()
    process.communicate()
    wait_until(lambda: not processes_mentioning(home))
    api.respond, api.requests = load_then(answer), []
    ran = run("benchmark", skill, "--runs", 1, "--format", "json")
    (result,) = ran.json["skills"]
    assert (ran.code, len(tasks(api))) == (0, 7)
    assert (result["uplift"]["mean"], result["uplift"]["verdict"]) == (1, "helps")
    assert {run["loaded"] for case in result["cases"] for run in case["runs"]["with_skill"]} == {True}
    assert len(tasks(api)[0].system) > 3000, "the system prompt is Claude Code's own"

    write_tasks(skill, 5, [{"type": "regex", "pattern": "plain"}])
    ran = run("benchmark", skill, "--runs", 1)
    assert (ran.code, len(tasks(api))) == (1, 7), "a changed assertion regrades and runs nothing"
    assert "FAIL: spell: hurts, -100 points (95% interval -100 to -72) over 5 cases" in ran.out
    assert re.search(r"92 +spell +92 +- +0/5 ", run("score", skill).out)


def test_prose_is_graded_the_baseline_is_reused_and_a_workspace_is_exported(run, api, skill, tmp_path):
    write_tasks(skill, 1, ["Says magic", "Says word"])
    api.respond = by_agent(answer, grader=grade_by_last_word, skill_judge=lambda request: CLEAN_REVIEW)
    ran = run("benchmark", skill, "--runs", 1, "--force-skill", "--min-uplift", 60, "--export", "out")
    assert ran.code == 1
    assert "inconclusive, +50 points over 1 case" in ran.out and "about 5 cases in all would settle it" in ran.said
    assert re.search(r"pass in every run, even without.*: Says word", ran.said)
    iteration = tmp_path / "out/iteration-1"
    (grading,) = iteration.glob("eval-*/without_skill/run-1/grading.json")
    assert json.loads(grading.read_text())["summary"] == {"passed": 1, "failed": 1, "total": 2, "pass_rate": 0.5}
    assert json.loads(grading.with_name("timing.json").read_text())["total_tokens"] == 1020
    assert json.loads((iteration / "benchmark.json").read_text())["run_summary"]["delta"]["pass_rate"] == "+0.50"

    make_skill(skill, body="A new body.")
    api.requests = []
    ran = run("benchmark", skill, "--runs", 1)
    assert len(tasks(api)) == 1
    assert "In 1 of 1 runs with the skill, it never loaded" in ran.said


def test_a_case_with_only_expected_output_is_graded_against_it_and_an_unread_file_is_counted(run, api, skill):
    write_tasks(skill, 1, [], expected_output="Says magic")
    write(skill / "evals/more.json", [{"prompt": "Simulator it", "ideal": "magic"}])
    api.respond = by_agent(answer, grader=grade_by_last_word)
    said = run("benchmark", skill, "--runs", 1, "--force-skill").said
    assert "+100 points over 1 case" in said and "graded against expected_output" in said
    assert "Left out 1 case file that could not be used: p/skills/spell/evals/more.json" in said


def test_deep_evaluation_shows_the_benchmark_beside_the_score(run, api, skill):
    write_tasks(make_skill(skill, body="Answer with the secret-word."))
    api.respond = load_then(answer)
    record = run("evaluate", skill, "--deep", "--no-judge", "--format", "json").json
    assert (record["skills"][0]["score"], record["benchmark"]["skills"][0]["arms"]["with_skill"]["runs"]) == (100, 3)


@pytest.mark.parametrize("as_plugin", [True, False])
def test_what_each_arm_can_reach(run, api, tmp_path, as_plugin):
    root = make_plugin(tmp_path / "p") if as_plugin else tmp_path / "p/.claude"
    skill = make_skill(
        root / "skills/spell", body="Read references/words.md and ../../shared.md.", extra="allowed-tools: Bash"
    )
    write(skill / "references/words.md", "own-reference")
    write(root / "shared.md", "shared-page")
    write(skill / "evals/files/in.txt", "the-input")
    write_tasks(
        skill,
        1,
        [{"type": "file_exists", "path": "out.txt"}],
        files=["evals/files/in.txt"],
        expected_output="the-answer",
    )

    def explore(request):
        name = next((name for name in request.skills if name.endswith("spell")), None)
        base = "".join(re.findall(r"Base directory for this skill: ([^\\\s]+)", request.raw)) or skill
        workspace = re.search(r"working directory: ([^\\\s]+)", request.raw)[1]
        reads = (
            f"{base}/references/words.md",
            f"{base}/../../shared.md",
            f"{base}/evals/evals.json",
            skill / "evals/evals.json",
        )
        steps = [
            {"skill": name or "spell"},
            *({"tool": "Read", "input": {"file_path": str(path)}} for path in reads),
            {"tool": "Glob", "input": {"pattern": "**/*.txt"}},
            {"tool": "Grep", "input": {"pattern": "answer", "path": str(skill), "output_mode": "content"}},
            {"tool": "Bash", "input": {"command": f"cat {skill}/SKILL.md"}},
            {"tool": "Write", "input": {"file_path": str(tmp_path / "escaped.txt"), "content": "x"}},
            {"tool": "Write", "input": {"file_path": f"{workspace}/out.txt", "content": "x"}},
        ]
        return steps[len(request.results)] if len(request.results) < len(steps) else {"text": "Done."}

    api.respond = explore
    (result,) = run("benchmark", skill, "--runs", 1, "--format", "json").json["skills"]
    (with_skill,), (without,) = result["cases"][0]["runs"].values()
    seen = [open(one["transcript"]).read() for one in (with_skill, without)]  # noqa: SIM115
    assert [("own-reference" in text, "shared-page" in text) for text in seen] == [(True, True), (False, False)]
    assert not any("the-answer" in request.raw for request in api.requests)
    assert [call["tool"] for call in with_skill["refused"]] == ["Read", "Grep", "Bash", "Write"]
    assert all("in.txt" in text for text in seen), "both arms can search their workspace"
    assert [call["tool"] for call in without["refused"]] == ["Read"] * 4 + ["Grep", "Bash", "Write"]
    assert (with_skill["files"], with_skill["pass_rate"], (tmp_path / "escaped.txt").exists()) == (
        ["out.txt"],
        1,
        False,
    )
    assert any("--allow-tools Bash" in note["text"] for note in result["notes"])


def test_a_granted_shell_runs_in_the_sandbox_or_says_that_there_is_none(run, api, skill, tmp_path):
    write_tasks(skill, 1, [{"type": "file_exists", "path": "made.txt"}], expected_output="the-answer")
    command = f"echo hi > made.txt; cat {skill}/evals/evals.json; echo key=$ANTHROPIC_API_KEY."
    api.respond = lambda request: {} if request.results else {"tool": "Bash", "input": {"command": command}}
    (result,) = run(
        "benchmark", skill, "--runs", 1, "--allow-tools", "bash", "--format", "json", SHELL="/bin/bash"
    ).json["skills"]
    (baseline,) = result["cases"][0]["runs"]["without_skill"]
    assert (baseline["pass_rate"], baseline["files"]) == (1, ["made.txt"])
    leaks = [secret in api.requests[-1].results[0] for secret in ("the-answer", "sk-dummy")]
    assert (
        leaks == [False, False] if baseline["sandboxed"] else "no-sandbox" in [note["kind"] for note in result["notes"]]
    )
    if shutil.which("bwrap") and shutil.which("socat"):
        assert baseline["sandboxed"]


def test_outages_and_the_cap_leave_runs_unmeasured_and_no_checks_is_no_score(run, api, skill):
    write_tasks(skill, 1, [])
    ran = run("benchmark", skill)
    assert (ran.code, api.requests, "it has no assertions" in ran.out) == (3, [], True)

    write_tasks(skill, 1)
    api.respond = lambda request: (
        {"status": 400} if "demo:spell" in request.skills else {"usage": {"input_tokens": 8980}}
    )
    ran = run("benchmark", skill, "--runs", 1, "--format", "json")
    (result,) = ran.json["skills"]
    assert (ran.code, result["uplift"]["mean"]) == (3, None)
    assert result["arms"]["without_skill"]["tokens"] == {"n": 1, "mean": 9000, "stddev": None, "min": 9000, "max": 9000}

    api.requests = []
    api.respond = lambda request: {"tool": "Read", "input": {"file_path": "x"}, "usage": {"input_tokens": 100_000}}
    ran = run("benchmark", skill, "--runs", 1, "--max-cost", 1, "--format", "json")
    assert (ran.code, "cost cap" in ran.json["stopped"], len(api.requests) < 12) == (3, True, True)


def delegating(subagent):
    start = {"tool": "Agent", "input": {"description": "Help", "prompt": "Help me", "subagent_type": "general-purpose"}}
    return lambda request: subagent(request) if request.prompt == "Help me" else {} if request.results else start


def test_a_subagents_outage_is_unmeasured_and_not_kept(run, api, skill):
    write_tasks(skill)
    respond = delegating(lambda request: {"status": 529})
    api.respond = lambda request: (
        answer(request) if request.skills and "demo:spell" not in request.skills else respond(request)
    )
    ran = run("benchmark", skill, "--runs", 1, "--timeout", 30)  # which is also how long an overload is waited out
    assert (ran.code, "a subagent's request failed" in ran.said) == (3, True)
    api.respond, api.requests = answer, []
    assert (run("benchmark", skill, "--runs", 1).code, len(api.requests)) == (0, 1)


def test_a_skill_that_asks_first_is_hindered_and_does_not_lose(run, api, skill):
    write_tasks(skill)
    api.respond = lambda request: {"text": "Staff or customers?" if "demo:spell" in request.skills else "magic"}
    ran = run("benchmark", skill, "--runs", 1, "--min-uplift", 1)
    assert (ran.code, "it asked the user, and nobody answered" in ran.said, "user_replies" in ran.out) == (
        3,
        True,
        True,
    )


@pytest.mark.parametrize("in_a_subagent", [False, True])
def test_output_tokens_count_toward_the_cap_as_they_are_written(run, api, skill, in_a_subagent):
    def at_length(request):
        return {"tool": "Glob", "input": {"pattern": "x"}, "usage": {"output_tokens": 8000}}

    write_tasks(skill)
    api.respond = delegating(at_length) if in_a_subagent else at_length
    record = run("benchmark", skill, "--runs", 1, "--max-cost", 1, "--format", "json").json
    each_usd = record["cost_usd"] / sum(not in_a_subagent or request.prompt == "Help me" for request in api.requests)
    assert (0.1 < each_usd < 0.25, 1 - 2 * each_usd <= record["cost_usd"] <= 1) == (True, True)


def test_a_reply_that_is_continued_past_the_output_limit_stops_at_the_cap(run, api, skill):
    write_tasks(skill, 1)
    api.respond = lambda request: {"stop_reason": "max_tokens", "usage": {"output_tokens": 32_000}, "delay": 0.5}
    record = run("benchmark", skill, "--runs", 1, "--jobs", 1, "--max-cost", 0.5, "--format", "json").json
    assert (len(api.requests) <= 2, "cost cap" in record["stopped"]) == (True, True)


def test_what_was_spent_before_a_timeout_counts(run, api, skill):
    write_tasks(skill)
    costly = {"tool": "Glob", "input": {"pattern": "x"}, "usage": {"input_tokens": 100_000}}
    api.respond = lambda request: {"delay": 60} if len(request.results) == 3 else costly
    record = run("benchmark", skill, "--runs", 1, "--timeout", 8, "--max-cost", 2.5, "--format", "json").json
    answered = sum(len(request.results) < 3 for request in api.requests)
    assert 0 < 0.39 * answered < record["cost_usd"] < 3.4
