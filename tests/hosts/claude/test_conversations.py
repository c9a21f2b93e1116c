"""Reading a saved conversation in full."""

from datetime import timedelta

import pytest

from conversations import REJECTED, Chat
from skillgauge.hosts.claude.conversations import conversations_in
from skillgauge.hosts.sessions import Aside
from skillgauge.records.transcript import Answered, Called, Refused
from workshop import write

FOLDER = "/kit/skills/greet"


@pytest.fixture
def read(tmp_path):
    def read(chat, name="main"):
        (found,) = conversations_in(str(write(tmp_path / f"{name}.jsonl", getattr(chat, "data", chat))), ["greet"])
        return found

    return read


def loaded():
    return Chat().user("Greet Ann").fires("greet", FOLDER)


def steps(conversation):
    """Return each call's tool and each text, after ">" if it is a subagent's."""
    events = (event for event in conversation.events if not isinstance(event, Answered | Refused))
    return [(">" if e.subagent else "") + (e.tool if isinstance(e, Called) else e.text) for e in events]


def delegates(chat, agent):
    chat.tool("Agent", {"prompt": "Look"}).lines[-1]["toolUseResult"] = {"agentId": agent}
    return chat


def test_a_load_has_its_call_its_text_and_its_place(read):
    chat = loaded()
    first, second = read(chat.says().slash("demo:greet", FOLDER)).loads
    assert (first.id, first.name, first.folder, first.place) == (chat.call_id, "greet", FOLDER, 3)
    assert first.text.endswith("The steps") and (second.name, second.place) == ("demo:greet", 5)


def test_a_file_without_the_skill_is_passed_over(tmp_path):
    file = write(tmp_path / "a.jsonl", Chat().user("greet").fires("other").data)
    assert not [*conversations_in(str(file), ["greet"]), *conversations_in(str(tmp_path / "gone"), ["greet"])]


def test_subagents_steps_stand_where_they_were_called_at_any_depth(read, tmp_path):
    outer = delegates(Chat(isSidechain=True).user("Look").tool("Glob"), "b").says("Found")
    write(tmp_path / "main/subagents/agent-a.jsonl", outer.data)
    write(tmp_path / "main/subagents/agent-b.jsonl", Chat(isSidechain=True).user("Deeper").tool("Grep").data)
    found = read(delegates(loaded(), "a").says())
    assert steps(found)[2:] == ["Agent", ">Glob", ">Agent", ">Grep", ">Found", "Done."]


def test_a_subagent_without_a_file_is_read_from_progress_lines_or_is_a_gap(read):
    chat = loaded().tool("Task", result=None)
    inner = {"type": "agent_progress", "message": Chat().tool("Glob").lines[0]}
    chat.add("progress", data=inner, parentToolUseID=chat.call_id)
    chat.user([{"type": "tool_result", "tool_use_id": chat.call_id, "content": "ok"}])
    found = read(delegates(chat, "gone"))
    assert steps(found)[2:5] == ["Task", ">Glob", "Agent"] and found.events[-2].is_gap


def test_a_forked_skill_gets_the_request_from_the_main_conversation(read, tmp_path):
    main = Chat().asks("Earlier").caveat().user("/greet Ann")
    fork = Chat(isSidechain=True)
    fork.start = main.start + timedelta(seconds=len(main.lines))
    write(tmp_path / "main.jsonl", main.says().asks("Later").data)
    found = read(fork.body(FOLDER).tool("Glob").says("Hello"), "main/subagents/agent-a")
    assert (steps(found), found.loads[0].name, found.loads[0].place) == (["/greet Ann", "Glob", "Hello"], "greet", 1)


def test_a_compaction_is_noted_and_neither_its_summary_nor_a_repeated_line_is_an_event(read):
    chat = loaded().says("Hello")
    chat.lines += chat.lines[-1:]
    found = read(chat.user("Summary: all is done", isCompactSummary=True).says("Bye"))
    assert steps(found)[2::2] == ["Hello", "Bye"] and "compacted" in steps(found)[3]


def test_only_what_the_user_asked_of_the_assistant_is_a_prompt(read):
    chat = loaded().built_in("model").user("<command-name>/exit</command-name>").user("<local-command-stdout>Bye")
    chat.user("<task-notification>done").tool(result=REJECTED, failed=True).interrupts()
    chat.add("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "And Bob"})
    found = read(chat)
    assert steps(found) == ["Greet Ann", "Skill", "Bash", "The user interrupted the assistant here.", "And Bob"]
    assert isinstance(found.events[-2], Aside) and Refused(id=chat.call_id) in found.events


def test_damaged_lines_are_skipped(read):
    damage = b'[1]\n{"type":"user","uuid":[]}\n{"type":"user","message":7}\n\xff\n{"type":"assi\n'
    data = b"\xef\xbb\xbf" + loaded().data + damage + Chat().says("Hi \ud83d").data
    assert steps(read(data.replace(b"\n", b"\r\n"))) == ["Greet Ann", "Skill", "Hi ?"]


def test_a_folders_name_may_be_escaped(tmp_path):
    file = write(tmp_path / "a.jsonl", Chat().user("やあ").fires("挨拶", "/kit/skills/挨拶").data)
    assert [found.loads[0].folder for found in conversations_in(str(file), ["挨拶"])] == ["/kit/skills/挨拶"]
