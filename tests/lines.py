"""Lines of Claude Code's stream-json, for testing what is read from them without starting it."""

from skillgauge.hosts.claude.stream import StreamReader
from skillgauge.hosts.prices import Prices

# A dollar for a thousand input tokens, and ten for a thousand output tokens.
PRICES = Prices((0.001, 0.01, 0, 0))


def assistant(*blocks, id="m1", model="claude-opus-5", subagent=None, usage=None, **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    message = {"id": id, "model": model, "content": content, "usage": usage or {"input_tokens": 1000}}
    return {"type": "assistant", "message": message, "parent_tool_use_id": subagent, **more}


def call(id, tool, **arguments):
    return {"type": "tool_use", "id": id, "name": tool, "input": arguments}


def answer(id, text, subagent=None, **more):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, **more}
    return {"type": "user", "message": {"content": [block]}, "parent_tool_use_id": subagent}


def result(text="Done.", **more):
    ended = {"subtype": "success", "terminal_reason": "completed", "num_turns": 1}
    return {"type": "result", "result": text, **ended, **more}


def read(*lines, is_first=True, **how):
    reader = StreamReader("claude-opus-5[1m]", PRICES, is_first=is_first)
    for line in lines:
        reader.note(line)
    return reader.outcome(**how)
