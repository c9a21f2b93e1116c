import pytest

from lines import answer, assistant, call, read, result
from skillgauge.records.transcript import Answered, Called, Refused, Said, SkillLoaded

USED = {"claude-opus-5": {"costUSD": 0.5, "inputTokens": 10, "outputTokens": 2, "cacheReadInputTokens": 100}}


def test_every_event_has_its_subagent_and_model():
    transcript = read(
        assistant("Looking.", call("a", "Agent")),
        assistant(call("b", "Skill", skill="inner"), id="m2", model="small", subagent="a"),
        answer("b", [{"text": "No"}, {"type": "image"}], subagent="a", is_error=True),
        result(modelUsage={"small": {}}, permission_denials=[{"tool_use_id": "b"}] * 2),
    ).data
    assert transcript.events == (
        Said(text="Looking.", model="claude-opus-5"),
        Called(id="a", tool="Agent", input={}, model="claude-opus-5", message="m1"),
        Called(id="b", tool="Skill", input={"skill": "inner"}, model="small", subagent="a", message="m2"),
        SkillLoaded(id="b", name="inner", subagent="a"),
        Answered(id="b", text="No\n[not text]", failed=True, subagent="a"),
        Refused(id="b", subagent="a"),
    )
    assert (transcript.model, transcript.fired) == ("claude-opus-5", ["inner"])
    assert [(one["said_before"], one["refused"]) for one in transcript.calls] == [("Looking.", False), ("", True)]


def test_what_fired_is_in_order_and_named_once():
    names = ("/p:b", "a", " p:b")
    calls = [call(name, "Skill", skill=name) for name in names]
    assert read(assistant(call("r", "Read", skill="c"), *calls), result()).data.fired == ["p:b", "a"]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ({"is_error": True, "api_error_status": 529}, "overload"),
        ({"terminal_reason": "api_error", "api_error_status": 429}, "rate"),
        ({"is_error": True, "api_error_status": 401}, "login"),
        ({"is_error": True, "api_error_status": 402}, "limit"),
        ({"is_error": True, "api_error_status": 404}, "setup"),
        ({"is_error": True, "api_error_status": 408}, "outage"),
        ({"is_error": True, "api_error_status": 400}, "unusable"),
        ({"stop_reason": "refusal"}, "unusable"),
        ({"subtype": "error_during_execution"}, "crash"),
        ({"terminal_reason": "never heard of"}, "crash"),
        ({"num_turns": 0}, "crash"),
        ({"stop_reason": "pause_turn"}, "outage"),
        ({"stop_reason": "never heard of"}, "outage"),
        ({"is_error": True, "result": "Server is temporarily limiting requests (not your usage limit)"}, "rate"),
        ({"is_error": True, "api_error_status": 429, "result": "You've hit your weekly limit"}, "limit"),
        ({"is_error": True, "result": "Failed to authenticate: OAuth session expired"}, "login"),
    ],
)
def test_a_turn_that_did_not_end_by_itself_is_unmeasured(ending, cause):
    assert read(assistant("Half"), result(**ending)).cause == cause


def test_the_turn_limit_and_our_own_interruption_are_measured():
    limit = result(subtype="error_max_turns", terminal_reason="max_turns", is_error=True)
    assert read(assistant("Hm"), limit).data.ending == "turn-limit"
    assert read(assistant("Hm"), result(subtype="error_during_execution"), decided=True).data.ending == "decided"


def test_an_error_in_the_assistants_voice_is_no_answer():
    assert read(assistant("API Error", model="<synthetic>"), result()).cause == "crash"


@pytest.mark.parametrize(
    ("tool", "text", "cause"),
    [
        ("Agent", "Agent terminated early due to an API error: API Error: Repeated 529 Overloaded errors.", "overload"),
        ("Task", "API Error: 401 expired", "login"),
        ("Skill", 'Skill "x" completed (forked execution).\n\nResult:\nAPI Error: 429', "rate"),
        ("Agent", "The log shows an API Error: 500", None),
        ("Read", "API Error: 500", None),
    ],
)
def test_an_outage_below_the_main_conversation_spoils_the_run(tool, text, cause):
    assert getattr(read(assistant(call("a", tool)), answer("a", text), result()), "cause", None) == cause


@pytest.mark.parametrize(
    ("model", "asked", "counts"),
    [
        ("claude-opus-5-20260101", [], True),
        ("claude-opus-5-1", [], False),
        ("gpt-9", [], False),
        ("claude-haiku-4-5-20251001", ["us.anthropic.claude-haiku-4-5-20251001-v1:0"], True),
        ("claude-haiku-4-5", ["arn:aws:bedrock:application-inference-profile/x"], True),
        ("claude-haiku-4-5", ["claude-opus-5"], False),
    ],
)
@pytest.mark.parametrize("subagent", [None, "a"])
def test_only_a_model_that_was_asked_may_answer(model, asked, counts, subagent):
    lines = (assistant("Hi", model=model, subagent=subagent), assistant("Bye", id="m2"))
    outcome = read(*lines, result(modelUsage={name: {} for name in asked}))
    assert hasattr(outcome, "data") if counts else model in outcome.reason


def test_the_cost_is_this_turns_and_not_the_processs():
    assert read(assistant("Hi"), result(modelUsage=USED)).data.usage.tokens == 112
    assert read(assistant("Hi"), result(model_usage_since_last_result=USED), is_first=False).cost_usd == 0.5
    assert read(assistant("Hi"), result(modelUsage=USED), is_first=False).cost_usd == pytest.approx(1 + 2)
