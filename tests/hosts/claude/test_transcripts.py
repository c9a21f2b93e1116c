import io
import json

import pytest

from conversations import REJECTED, Chat
from skillgauge.hosts.claude import transcripts
from skillgauge.hosts.claude.transcripts import TranscriptReader
from skillgauge.records.transcript import Answered, Said, Transcript


def read(data, with_words=True):
    reader = TranscriptReader("file", with_words=with_words)
    return list(reader.turns(io.BytesIO(data))), reader


def uses_in(chat):
    return [(use.name, use.by, use.failure) for turn in read(chat.data, False)[0] for use in turn.uses]


def test_a_turn_has_the_events_of_a_trial_and_no_result():
    chat = Chat().user("Join them").lists("pdf").says("Let me look", message_id="one").says("closely", message_id="one")
    [turn], _ = read(chat.tool(result="private").fires("/pdf", "/srv/pdf").says("Joined.").data)
    assert Transcript(events=tuple(turn.events)).fired == ["pdf"]
    assert [event.text for event in turn.events if isinstance(event, Said | Answered)] == ["", "Joined."]
    assert (turn.uses[0].request, turn.uses[0].folder, turn.requests, list(turn.listed)) == (3, "/srv/pdf", 4, ["pdf"])


def test_only_what_a_person_wrote_is_a_prompt():
    chat = Chat().asks(" /looks-like-one").built_in("model").user("Go on", isMeta=True).interrupts()
    chat.user("To a subagent", isSidechain=True).user("So far", isCompactSummary=True)
    chat.user("Finished", origin={"kind": "task-notification"}).user("<task-notification>Done</task-notification>")
    chat.user("<bash-input>ls</bash-input>").user("<bash-stdout>a</bash-stdout>").user("Build it", planContent="Plan")
    chat.add("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "And this"})
    chat.add("queue-operation", content="And this").add("api-request-blob", message=chat.lines[0]["message"])
    chat.user([{"type": "text", "text": one} for one in ("<ide_selection>a = 1</ide_selection>", "What is <b>?")])
    assert [(turn.kind, turn.text) for turn in read(chat.slash("demo:pdf").data)[0] if turn.is_prompt] == [
        ("typed", "/looks-like-one"),
        ("plan", "Build it"),
        ("queued", "And this"),
        ("typed", "What is <b>?"),
        ("slash", "/demo:pdf"),
    ]


def test_a_command_is_known_by_what_follows_it():
    chat = Chat().built_in("context").slash("context").built_in("deploy", "stderr", "Shell permission check failed")
    chat.caveat().user("/forked now").user("<command-name>/old</command-name>").body("/srv/old")
    chat.user("<command-message>x</command-message><command-name>/preloaded</command-name>", isMeta=True)
    names = [("context", None), ("deploy", "shell"), ("forked", None), ("old", None)]
    assert uses_in(chat) == [(name, "user", cause) for name, cause in names]


def test_failed_calls_have_their_causes():
    chat = Chat().user("Go").fails("a").fails("b", "Not with disable-model-invocation").fails("c", "Execute skill: c")
    chat.fails("d", REJECTED).fails("a whole request of the user", "Boom")
    chat.tool("Skill", {}, "InputValidationError: no skill", failed=True).tool("Skill", {"skill": "cut"}, None)
    assert [(name, cause) for name, _, cause in uses_in(chat)] == [
        *zip("abcd", ("unknown", "user-only", "not-approved", "refused"), strict=True),
        ("", "other"),
        ("", "bad-input"),
        ("cut", None),
    ]


def test_a_subagents_call_is_found_in_progress_lines_and_text_is_no_call():
    inner, chat = Chat().fails("deep"), Chat().asks('"name":"Skill", "type":"tool_result"')
    for line in inner.lines:
        chat.add("progress", data={"type": "agent_progress", "message": line}).add(
            "api-request-blob", message=line["message"]
        )
    assert uses_in(chat) == [("deep", "model", "unknown")]


def test_a_later_list_adds_to_the_first_and_a_subagents_does_not():
    chat = Chat().asks("One").asks("Two").lists("a", description="Long\nand wrapped").asks("Three")
    chat.lists("b", initial=False).lists("c").lines[-1]["isSidechain"] = True
    assert [turn.listed and list(turn.listed) for turn in read(chat.data)[0]] == [None, ["a"], ["a", "b"]]


@pytest.mark.parametrize(
    "line",
    [
        b'{"type":"user","message":{"content":"half',
        b"\xff\xfe\0\0",
        b"[1]",
        b'{"type":"user"}',
        b'{"type":"user","message":{"content":[7]}}',
        b'{"type":"assistant","message":null}',
        b'{"type":"user","a":' + b"[" * 1900,
        b"x" * 5000,
    ],
    ids=lambda line: ascii(line[:30]),
)
def test_a_damaged_line_costs_only_itself(line, monkeypatch):
    monkeypatch.setattr(transcripts, "_LONGEST_LINE_BYTES", 2000)
    turns, reader = read(Chat().asks("One").data + line + b"\n\n" + Chat().add("novel").user("Two").fires("a").data)
    assert ([len(turn.uses) for turn in turns], reader.damaged_lines, reader.unknown_events) == ([0, 1], 1, 1)


def test_other_spellings_of_the_same_lines_are_read():
    lines = Chat().user("Cut \ud83d").fires("pdf").lines
    [turn], reader = read(b"\xef\xbb\xbf" + "\r\n".join(json.dumps(line, sort_keys=True) for line in lines).encode())
    assert (turn.text, turn.uses[0].is_answered, reader.damaged_lines) == ("Cut ?", True, 0)
