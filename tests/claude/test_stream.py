import pytest

from lines import answer, assistant, call, read, result
from skillgauge.records.transcript import Answered, Called, Refused, Said

USED = {"pinned": {"costUSD": 0.5, "inputTokens": 10, "outputTokens": 2, "cacheReadInputTokens": 100}}


def test_every_event_has_its_subagent_and_model():
    transcript = read(
        assistant("Looking.", call("a", "Agent")),
        assistant(call("b", "Skill", skill="inner"), id="m2", model="small", subagent="a"),
        answer("b", [{"text": "No"}, {"type": "image"}], subagent="a", is_error=True),
        result(permission_denials=[{"tool_use_id": "b"}] * 2),
    ).data
    assert transcript.events == (
        Said(text="Looking.", model="pinned"),
        Called(id="a", tool="Agent", input={}, model="pinned"),
        Called(id="b", tool="Skill", input={"skill": "inner"}, model="small", subagent="a"),
        Answered(id="b", text="No\n[not text]", failed=True, subagent="a"),
        Refused(id="b", subagent="a"),
    )
    assert (transcript.model, transcript.fired) == ("pinned", [])
    assert [(one["said_before"], one["refused"]) for one in transcript.calls] == [("Looking.", False), ("", True)]


def test_what_fired_is_in_order_and_named_once():
    names = ("/p:b", "a", " p:b")
    calls = [call(name, "Skill", skill=name) for name in names]
    assert read(assistant(call("r", "Read", skill="c"), *calls), result()).data.fired == ["p:b", "a"]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ({"is_error": True, "api_error_status": 529}, "outage"),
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


def test_the_cost_is_this_turns_and_not_the_processs():
    assert read(assistant("Hi"), result(modelUsage=USED)).data.usage.tokens == 112
    assert read(assistant("Hi"), result(model_usage_since_last_result=USED), is_first=False).cost_usd == 0.5
    assert read(assistant("Hi"), result(modelUsage=USED), is_first=False).cost_usd == pytest.approx(1 + 2)
