"""`doctor --live` through the real CLI."""

from responders import by_agent, grade_by_last_word
from skillgauge.doctor.live import for_sharing

CACHED = {"input_tokens": 100, "cache_read_input_tokens": 9000}


def model(request):
    if "locker" not in request.prompt:
        return {"text": "42", "usage": CACHED}
    return {"text": "The code is OTTER-4821"} if request.results else {"skill": "pool:locker-codes"}


def failed(ran):
    return [check["name"] for check in ran.json["checks"] if not check["ok"]]


def test_it_asks_first_then_makes_four_calls_and_saves_none(run, api):
    api.respond = by_agent(model, grader=grade_by_last_word)
    ran = run("doctor", "--live")
    assert (ran.code, api.requests, api.openings) == (3, [], [])
    assert "stops at $0.49. It is paid with" in ran.said
    assert "127.0.0.1" not in ran.said
    ran = run("doctor", "--live", "--yes", "--format", "json")
    assert (ran.code, failed(ran), len(api.requests)) == (0, [], 5), "a task is two requests"
    assert run("history", "--format", "json").json["runs"] == []


def test_each_assumption_that_fails_is_named(run, api):
    api.respond_to_opening = lambda request: {"tool": "Bash", "input": {"command": "ls"}}
    api.respond = by_agent(lambda request: {"text": "Which pool?"}, grader=lambda request: {})
    ran = run("doctor", "--live", "--yes", "--format", "json")
    assert (ran.code, failed(ran)) == (1, ["Opening exchange", "Skill fires", "Prompt cache", "Task", "Judge"])


def test_what_names_a_person_or_a_company_is_hidden(home):
    said = f"llm.acme.test refused kim@acme.test at https://sso.acme.test/x for arn:aws:bedrock:1:m, in {home}/bin"
    assert for_sharing(said, "llm.acme.test") == "[hidden] refused [e-mail] at [hidden] for [hidden] in ~/bin"
