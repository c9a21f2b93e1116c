"""The turns before a prompt: written in a case, or in a transcript of Claude Code."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skillgauge.cases.document import Malformed, Node, at, bare, in_file, parse_json
from skillgauge.cases.inputs import InputSources
from skillgauge.checks.values import BadValue
from skillgauge.records.scene import Turn
from skillgauge.records.transcript import is_main_message
from skillgauge.settings.errors import did_you_mean

_ROLES = ("user", "assistant", "system")
# The keys that each kind of block needs. Thinking is left out, since only its own conversation can verify it.
_BLOCKS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "image": {"source": dict},
    "document": {"source": dict},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
}
_SHAPE = "write each turn as {role: user, content: text}"

# A role, and its blocks.
_Message = tuple[str, tuple[dict[str, object], ...]]


def read_history(node: Node, sources: InputSources) -> tuple[tuple[Turn, ...], str]:
    """Return the turns, and the text of any system messages."""
    if isinstance(node.value, str):
        with at(node.line):
            messages = list(_in_transcript(sources.file(node.value), sources.text(node.value)))
            if not messages:
                raise BadValue(f"{node.value} holds no user or assistant message")
    elif isinstance(node.value, list):
        messages = [_message(item) for item in node.value]
    else:
        raise Malformed(f"a history is a list of turns, or the path of a transcript; {_SHAPE}", node.line)
    system = (Turn(role="user", blocks=blocks).text for role, blocks in messages if role == "system")
    said = ((role, blocks) for role, blocks in messages if role != "system" and blocks)
    turns = (Turn(role="user" if role == "user" else "assistant", blocks=blocks) for role, blocks in said)
    return tuple(turns), "\n\n".join(system)


def split_off_prompt(turns: Sequence[Turn], line: int) -> tuple[tuple[Turn, ...], str]:
    """Split turns into a history and a prompt, the last user message. Later turns answer it, and are dropped."""
    for index in reversed(range(len(turns))):
        if turns[index].role == "user" and turns[index].text.strip():
            return tuple(turns[:index]), turns[index].text.strip()
    raise Malformed("the case has no prompt, and its history has no user message to serve as one", line)


def _in_transcript(file: Path, text: str) -> Iterator[_Message]:
    with in_file(file):
        for item in parse_json(text).as_list:
            line = item.mapping
            if "role" in line or not line:
                yield _message(item)
            elif "message" in line and isinstance(line["message"].value, dict) and is_main_message(bare(item)):
                yield _message(line["message"], line.get("type"))


def _message(node: Node, kind: Node | None = None) -> _Message:
    fields = node.mapping
    named = fields.get("role", kind)
    if named is None or "content" not in fields:
        raise Malformed(f"a turn needs a role and its content; {_SHAPE}", node.line)
    role, content = str(named.value).strip().lower(), fields["content"]
    if role not in _ROLES:
        hint = did_you_mean(role, _ROLES) or "; use user or assistant"
        raise Malformed(f'unknown role "{role[:40]}"{hint}', named.line)
    if type(content.value) in (str, int, float) and str(content.value).strip():
        return role, ({"type": "text", "text": str(content.value)},)
    if not isinstance(content.value, list) or not content.value:
        raise Malformed("the content of a turn must be text that is not empty, or a list of blocks", content.line)
    return role, tuple(filter(None, map(_block, content.value)))


def _block(node: Node) -> dict[str, object] | None:
    block = {"type": "text", "text": node.value} if isinstance(node.value, str) else bare(node)
    kind = str(block.get("type")).strip().lower() if isinstance(block, dict) else ""
    if "thinking" in kind or (kind == "text" and not str(block.get("text")).strip()):
        return None
    if kind not in _BLOCKS:
        raise Malformed(f"a block's type must be one of {', '.join(_BLOCKS)}", node.line)
    if lacking := [key for key, shape in _BLOCKS[kind].items() if not isinstance(block.get(key), shape)]:
        raise Malformed(f'a {kind} block needs "{lacking[0]}"', node.line)
    kept = ("content", "is_error", *_BLOCKS[kind])
    return {"type": kind} | {key: value for key, value in block.items() if key in kept}
