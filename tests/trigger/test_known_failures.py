"""What was paid for counts: no other run hides a failure."""

from responders import by_description
from workshop import make_plugin, make_skill, write, write_cases

JSON = ("--format", "json")


def score_of(run, plugin):
    return run("score", plugin, *JSON).json["skills"][0]["score"]


def when_opened(request):
    return {"skill": "demo:notes"} if request.is_opened and not request.results else {"text": "Ready"}


def test_a_failure_stands_until_the_same_kind_of_run_passes(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    write_cases(plugin, {"Take notes": "notes"})
    api.respond = when_opened
    assert (run("trigger", plugin, "--no-mid-session").code, run("trigger", plugin).code) == (1, 0)
    scored = run("score", plugin)
    assert scored.code == 1 and "measure again with --no-mid-session --fresh" in scored.said
    api.respond = by_description
    assert (run("trigger", plugin, "--no-mid-session", "--fresh").code, score_of(run, plugin)) == (0, 100)


def test_easier_cases_hide_no_failure_even_after_an_edit(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    hard, easy = (
        write(tmp_path / "hard.tsv", "Jot it down\tnotes\n"),
        write(tmp_path / "easy.tsv", "Take notes\tnotes\n"),
    )
    assert [run("trigger", plugin, "--cases", file).code for file in (hard, easy)] == [1, 0]
    assert score_of(run, plugin) < 90

    write_cases(plugin, {"Scribble this": "notes"})
    assert run("trigger", plugin).code == 1
    make_skill(plugin / "skills/notes", "Prepares notes. Use when the user says scribble.")
    assert (run("trigger", plugin, "--cases", easy).code, score_of(run, plugin) < 90) == (0, True)
    assert (run("trigger", plugin).code, score_of(run, plugin)) == (0, 100)


def test_fit_fails_a_skill_that_the_cases_left_could_not_save(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    write_cases(plugin, {f"Jot down {n}": "notes" for n in range(60)})
    api.respond = lambda request: {"text": "No.", "usage": {"input_tokens": 10_000}}
    flags = ("evaluate", plugin, "--fit", "--no-judge", "--no-validate", "--max-cost")

    assert (run(*flags, 0.001).code, api.requests) == (3, [])
    ran = run(*flags, 0.3, *JSON)
    assert (ran.code, 0 < ran.json["trigger"]["summary"]["failed"] <= 6) == (3, True)
    ran = run(*flags, 1, *JSON)
    summary = ran.json["trigger"]["summary"]
    assert (ran.code, summary["unmeasured"] > 0, summary["failed"] >= len(api.requests) // 2 - 4) == (1, True, True)
    assert score_of(run, plugin) < 90


def test_a_failure_on_another_model_is_named_beside_the_score(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    write_cases(plugin, {"Take notes": "notes"})
    api.respond = lambda request: {} if "haiku" in request.body["model"] else by_description(request)
    assert [run("trigger", plugin, *flags).code for flags in (["--model", "haiku"], [])] == [1, 0]
    assert "triggers fail on claude-haiku-" in run("score", plugin).said
