"""The cap at the default number of jobs, against what the stand-in would bill."""

import pytest

from responders import CLEAN_REVIEW, by_description, call, is_judge, judge_reply
from skillgauge.experiment.pace import MOST_JOBS
from workshop import make_plugin, write, write_cases

MODEL = ("--model", "claude-opus-4-5")  # $5 for a million input tokens, and $25 for output
JSON = ("--format", "json")


def billing(api, respond, share=1.0):
    """Answer with `respond`, and return a list that gains each request's price."""
    prices = []

    def billed(request):
        reply = respond(request)
        prices.append(share * (1000 * 5e-6 + reply.get("usage", {}).get("output_tokens", 20) * 25e-6))
        return reply

    api.respond = billed
    return prices


def tokens(count):
    return {"usage": {"output_tokens": count}}


@pytest.fixture
def tasks(tmp_path):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    rows = [{"prompt": f"Task {n}", "assertions": [{"type": "regex", "pattern": "Done"}]} for n in range(6)]
    write(plugin / "skills/notes/evals/evals.json", {"evals": rows})
    return plugin


def test_ten_subagents_a_task_stay_under_the_cap(run, api, tasks):
    def respond(request):
        if request.prompt == "Dig":
            return {"text": "Dug.", "delay": 0.2, **tokens(28_000)}
        agent = call("Agent", prompt="Dig", description="Dig", subagent_type="general-purpose")
        return {} if request.results else {"calls": [agent] * 10}

    prices = billing(api, respond)
    ran = run("benchmark", tasks, "--runs", 1, *MODEL, *JSON)
    assert (ran.code, "cost cap" in ran.json["stopped"]) == (3, True)
    assert 3.5 < sum(prices) <= 5
    assert ran.json["cost_usd"] == pytest.approx(sum(prices), abs=0.02)


def test_subagents_that_fit_all_finish(run, api, tasks):
    agent = call("Agent", prompt="Dig", description="Dig", subagent_type="general-purpose")

    def respond(request):
        if request.results:
            return {}
        return call("Glob", pattern="*") if request.prompt == "Dig" else {"calls": [agent] * 3}

    write(tasks / "one.json", {"evals": [{"prompt": "Go", "assertions": [{"type": "regex", "pattern": "Done"}]}]})
    prices = billing(api, respond)
    ran = run("benchmark", tasks, "--cases", tasks / "one.json", "--runs", 1, *MODEL, *JSON)
    assert (ran.code, len(prices)) == (0, 2 * (2 + 3 * 2))
    assert ran.json["cost_usd"] == pytest.approx(sum(prices))


def test_going_on_unasked_after_the_output_limit_stays_under_the_cap(run, api, tasks):
    prices = billing(
        api, lambda request: {"text": "And on", "stop_reason": "max_tokens", "delay": 0.2, **tokens(16_000)}
    )
    ran = run("benchmark", tasks, "--runs", 1, *MODEL, *JSON)
    assert ran.code == 3
    assert 3 < sum(prices) <= ran.json["cost_usd"] + 0.001 <= 5


def test_a_long_reply_after_a_short_first_request_stays_under_the_cap(run, api, tasks):
    long_reply = {"delay": 2, **tokens(40_000)}
    prices = billing(api, lambda request: long_reply if request.results else call("Glob", pattern="*"))
    assert run("benchmark", tasks, "--runs", 1, *MODEL).code == 3
    assert 3 < sum(prices) <= 5


def test_requests_that_turn_dear_pass_the_cap_by_at_most_one_for_each_job(run, api, office):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(30)})
    dear = {"delay": 1, **tokens(60_000)}
    prices = billing(api, lambda request: {"text": "No."} | dear if len(api.requests) > 3 else by_description(request))
    ran = run("trigger", office, "--runs", 1, *MODEL, *JSON)
    assert ran.code in (1, 3) and sum(prices) <= 5 + MOST_JOBS * max(prices)
    assert ran.json["cost_usd"] == pytest.approx(sum(prices), abs=0.05)


def test_each_batch_fits_what_is_left_of_the_cap(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", [f"topic-{n}" for n in range(12)])
    prices = billing(api, lambda request: judge_reply(request, CLEAN_REVIEW) | tokens(15_000), share=0.5)
    flags = ("evaluate", plugin, "--batch", "--no-validate", "--gate", 0, "--max-cost", 1, *MODEL, *JSON)
    record = run(*flags).json
    assert 0.7 < sum(prices) <= 1 and all(map(is_judge, api.requests))
    assert (record["cost_usd"], "cost cap" in record["stopped"]) == (pytest.approx(sum(prices)), True)

    billing(api, lambda request: judge_reply(request, CLEAN_REVIEW))
    assert all(skill["judged"] for skill in run(*flags).json["skills"])
    assert len(api.requests) == 12


def test_an_unknown_models_price_is_said_to_be_assumed(run, api, office):
    assert "the price of gpt-5-codex is not known" in run("trigger", office, "--model", "gpt-5-codex", "--dry-run").said
    assert "not known" not in run("trigger", office, "--dry-run").said
