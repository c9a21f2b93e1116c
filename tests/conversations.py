"""Writes transcripts in the form that Claude Code keeps them, for tests and benchmarks."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from workshop import write

REJECTED = "The user doesn't want to proceed with this tool use."


class Chat:
    """Each method adds the lines of one thing that happened, a second after the last, and returns the chat."""

    def __init__(self, *, days_ago=1, **keys):
        self.lines = []
        self.keys = {"cwd": "/srv/shop", "sessionId": str(uuid.uuid4()), "version": "2.1.358", **keys}
        self.start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=days_ago)

    def add(self, kind, **keys):
        time = (self.start + timedelta(seconds=len(self.lines))).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        self.lines.append({"isSidechain": False, **keys, "type": kind, "uuid": str(uuid.uuid4()), "timestamp": time})
        self.lines[-1] |= self.keys
        return self

    def user(self, content, **keys):
        return self.add("user", message={"role": "user", "content": content}, **keys)

    def assistant(self, block, *, model="claude-opus-5", message_id=None, **keys):
        message = {"id": message_id or f"msg_{uuid.uuid4().hex}", "model": model, "role": "assistant"}
        return self.add("assistant", message=message | {"content": [block]}, **keys)

    def says(self, text="Done.", **keys):
        return self.assistant({"type": "text", "text": text}, **keys)

    def asks(self, prompt, answer="Done."):
        return self.user(prompt).says(answer)

    def tool(self, name="Bash", arguments=None, result="ok", *, failed=False):
        """With a `result` of None, the call is cut off."""
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        self.assistant({"type": "tool_use", "id": self.call_id, "name": name, "input": arguments or {}})
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": result}
        return self if result is None else self.user([block | ({"is_error": True} if failed else {})])

    def fires(self, skill, folder="/gone/skills/it"):
        self.tool("Skill", {"skill": skill}, f"Launching skill: {skill}")
        return self.body(folder, sourceToolUseID=self.call_id)

    def fails(self, skill, error=None):
        return self.tool("Skill", {"skill": skill}, error or f"Unknown skill: {skill}", failed=True)

    def body(self, folder, **keys):
        text = f"Base directory for this skill: {folder}\n\nThe steps"
        return self.user([{"type": "text", "text": text}], isMeta=True, **keys)

    def slash(self, skill, folder="/gone/skills/it"):
        self.user(f"<command-message>{skill}</command-message>\n<command-name>/{skill}</command-name>")
        return self.body(folder).says()

    def caveat(self):
        return self.user("<local-command-caveat>Run locally</local-command-caveat>", isMeta=True)

    def built_in(self, name, stream="stdout", output="ok"):
        self.caveat().user(f"<command-name>/{name}</command-name>\n<command-message>{name}</command-message>")
        content = f"<local-command-{stream}>{output}</local-command-{stream}>"
        return self.add("system", subtype="local_command", content=content)

    def interrupts(self):
        return self.user([{"type": "text", "text": "[Request interrupted by user]"}])

    def lists(self, *names, initial=True, description="Does a job."):
        content = "\n".join(f"- {name}: {description}" for name in names)
        return self.add("attachment", attachment={"type": "skill_listing", "content": content, "isInitial": initial})

    def fork(self):
        copy = Chat()
        copy.start, copy.lines = self.start, [line | {"sessionId": copy.keys["sessionId"]} for line in self.lines]
        return copy

    @property
    def data(self):
        return "".join(f"{json.dumps(line, separators=(',', ':'))}\n" for line in self.lines).encode()


def keep(home, *chats):
    """Save chats as the transcripts of the user whose home this is, and return their files."""
    return [write(home / f".claude/projects/shop/{chat.keys['sessionId']}.jsonl", chat.data) for chat in chats]
