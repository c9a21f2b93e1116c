import json

import pytest

from skillgauge.hosts.codex.reader import CodexReader
from skillgauge.hosts.codex.reads import SkillReads
from skillgauge.records.transcript import Transcript

STEPS = "# Steps\n" + "".join(f"{number}. Look up the rate for plot {number} in the table.\n" for number in range(40))
TEXTS = {
    "rates": ("name: rates\ndescription: Quotes a price for garden work.", STEPS),
    "twin": ("name: twin\ndescription: Quotes the same price again.", STEPS),
    "庭": (
        "name: niwa\ndescription: 庭仕事",
        "見積もりは必ず税込みの金額で答えてください。\n日当は表から探してください。\n",
    ),
    "tiny": ("name: tiny\ndescription: Greets whoever comes by.", "Do it.\n"),
}


def whole(name):
    return "---\n{}\n---\n{}".format(*TEXTS[name])


@pytest.mark.parametrize(
    ("outputs", "read"),
    [
        ([whole("rates")], ["rates"]),
        ([json.dumps({"output": whole("twin")})], ["twin"]),
        (["".join(f"{at:6}\t{line}\n" for at, line in enumerate(whole("庭").splitlines()))], ["庭"]),
        ([whole("rates")[:300], whole("rates")[250:]], ["rates"]),
        ([whole("rates") + whole("tiny"), whole("rates")], ["rates", "tiny"]),
        (["".join(whole(name)[:80] for name in ("rates", "twin"))], []),
        (["rates/SKILL.md:7:3. Look up the rate for plot 3 in the table."], []),
        (["I will do it."], []),
    ],
)
def test_a_skill_is_read_when_its_own_text_arrives(outputs, read):
    reads = SkillReads(TEXTS)
    assert [name for output in outputs for name in reads.note(output)] == read


def after(*messages):
    reader = CodexReader("gpt", "main", SkillReads(TEXTS))
    for method, about in messages:
        reader.note({"method": method, "params": {"threadId": "main", **about}})
    return reader


def raw(thread="main", **item):
    return "rawResponseItem/completed", {"threadId": thread, "item": item}


def test_a_read_that_has_no_item_counts_in_a_subagent_too():
    started = {"type": "subAgentActivity", "kind": "started", "id": "spawn", "agentThreadId": "sub", "agentPath": "/s"}
    reader = after(
        ("item/completed", {"item": started}),
        raw("sub", type="function_call", call_id="c", name="exec_command", arguments='{"cmd": "cat S.md; touch x"}'),
        raw("sub", type="function_call_output", call_id="c", output=whole("rates") + "Read-only file system"),
    )
    transcript = Transcript(events=tuple(reader.events))
    assert transcript.fired == ["rates"]
    assert (transcript.calls[1]["input"], transcript.calls[1]["subagent"]) == ({"command": "cat S.md; touch x"}, "/s")


def test_a_skill_that_the_prompt_names_is_loaded():
    reader = after(raw(id="m", role="user", content=[{"text": f"<skill>\n{whole('tiny')}</skill>"}]))
    assert Transcript(events=tuple(reader.events)).fired == ["tiny"]


@pytest.mark.parametrize(("output", "code"), [("Read-only file system", 0), ("./go.sh: Permission denied", 126)])
def test_a_printed_denial_or_a_skills_own_fault_is_no_refusal(output, code):
    item = {"type": "commandExecution", "id": "i", "command": "bash -c 'cat log'", "exitCode": code}
    reader = after(
        raw(type="custom_tool_call", call_id="c", name="exec", input="tools.exec_command({cmd: 'cat log'})"),
        ("item/completed", {"item": item | {"aggregatedOutput": output}}),
        raw(type="custom_tool_call_output", call_id="c", output=output),
    )
    assert [(call["input"], call["refused"]) for call in Transcript(events=tuple(reader.events)).calls] == [
        ({"command": "cat log"}, False)
    ]


@pytest.mark.parametrize(
    ("thread", "kind", "message", "cause"),
    [
        ("main", "usageLimitExceeded", "Try again on Friday", "limit"),
        ("main", "other", "Quota exceeded. Check your plan", "limit"),
        ("main", {"responseTooManyFailedAttempts": {"httpStatusCode": 429}}, "exceeded retry limit", "rate"),
        ("main", "other", "unexpected status 401 Unauthorized", "login"),
        ("main", "contextWindowExceeded", "too long", "unusable"),
        ("sub", "internalServerError", "high demand", "outage"),
    ],
)
def test_a_failed_turn_has_its_cause(thread, kind, message, cause):
    error = {"message": message, "codexErrorInfo": kind}
    assert after(("error", {"error": error, "willRetry": True})).failure is None
    assert (
        after(("turn/completed", {"threadId": thread, "turn": {"status": "failed", "error": error}})).failure.cause
        == cause
    )
