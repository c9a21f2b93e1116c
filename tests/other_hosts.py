"""The real Codex and Copilot, logged in to stand-ins. Copilot speaks the Messages API, so it uses `stand_in`."""

import json
import os
import re
import shlex
import shutil
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from stand_in import Handler, StandIn
from workshop import write

# Read before the tests scrub the environment.
PROGRAMS = {
    name: shutil.which(os.environ.get(f"SKILLGAUGE_{name.upper()}") or name) for name in ("codex", "copilot", "node")
}


def program(name):
    if not (PROGRAMS[name] and PROGRAMS["node"]):
        pytest.skip(f"{name} or node is not on PATH")
    return Path(PROGRAMS[name])


@dataclass
class CodexRequest:
    """A call of the Responses API."""

    body: dict
    headers: dict

    @property
    def raw(self):
        return json.dumps(self.body, ensure_ascii=False)

    def texts(self, role):
        return [
            part.get("text", "")
            for item in self.body["input"]
            if item.get("role") == role
            for part in item.get("content", ())
        ]

    @property
    def prompt(self):
        return next((text for text in self.texts("user") if not text.startswith(("<", "# AGENTS"))), "")

    @property
    def results(self):
        outputs = (item["output"] for item in self.body["input"] if "output" in item)
        return [text if isinstance(text, str) else "".join(part["text"] for part in text) for text in outputs]

    @property
    def turns(self):
        return len(self.results)

    @property
    def files(self):
        """Each listed skill's SKILL.md, by its name without a plugin's."""
        listing = "\n".join(self.texts("developer"))
        roots = dict(re.findall(r"^- `(\w+)` = `(.+)`$", listing, re.MULTILINE))
        entries = re.findall(r"^- (?:[\w-]+:)?(\S+): .*\(file: ([^/]*)/(.+)\)$", listing, re.MULTILINE)
        return {name: f"{roots.get(root, root)}/{rest}" for name, root, rest in entries}


def codex_item(request, reply):
    """A reply has `text`, a `skill` to read, a `shell` command, a `patch`, or a `tool` with its `input`."""
    ids = {"id": f"item_{uuid.uuid4().hex}", "call_id": f"call_{uuid.uuid4().hex}"}
    command = f"sed -n 1,200p {shlex.quote(request.files[reply['skill']])}" if "skill" in reply else reply.get("shell")
    if command or "patch" in reply:
        call = (
            f"exec_command({json.dumps({'cmd': command})})" if command else f"apply_patch({json.dumps(reply['patch'])})"
        )
        return {"type": "custom_tool_call", "name": "exec", "input": f"text(JSON.stringify(await tools.{call}))", **ids}
    if "tool" in reply:
        space, _, name = reply["tool"].partition(".")
        return {
            "type": "function_call",
            "namespace": space,
            "name": name,
            "arguments": json.dumps(reply["input"]),
            **ids,
        }
    content = [{"type": "output_text", "text": reply.get("text", "ok")}]
    return {"type": "message", "id": ids["id"], "role": "assistant", "phase": "final_answer", "content": content}


class ResponsesHandler(Handler):
    def do_GET(self):
        self.send(404, "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = CodexRequest(body, {name.lower(): value for name, value in self.headers.items()})
        reply = self.server.answer(request)
        time.sleep(reply.get("delay", 0))
        if "status" in reply:
            return self.send(reply["status"], json.dumps({"error": {"message": reply.get("message", "down")}}))
        tokens = len(request.raw) // 4
        done = {"id": "response", "usage": {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}}
        events = (
            {"type": "response.output_item.done", "item": codex_item(request, reply)},
            {"type": "response.completed", "response": done},
        )
        text = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return self.send(200, text, {"content-type": "text/event-stream"})


@contextmanager
def logged_in(name, home, cache):
    """Yield a stand-in, and the variables with which a host uses it. Copilot unpacks itself once, into `cache`."""
    variables = {f"SKILLGAUGE_{name.upper()}": str(program(name)), "XDG_CACHE_HOME": str(cache)}
    variables["PATH"] = f"{os.defpath}:{program('node').parent}"
    with StandIn() as server:
        if name == "codex":
            server.RequestHandlerClass = ResponsesHandler
            provider = f'base_url = "{server.url}/v1", env_key = "STAND_IN_KEY"'
            provider += ", request_max_retries = 0, stream_max_retries = 0"
            write(
                home / ".codex/config.toml",
                f'model_provider = "own"\nmodel_providers.own = {{name = "own", {provider}}}\n',
            )
            variables["STAND_IN_KEY"] = "dummy-codex-key"
        else:
            variables |= {
                "COPILOT_OFFLINE": "true",
                "COPILOT_MODEL": "claude-sonnet-4.5",
                "COPILOT_PROVIDER_TYPE": "anthropic",
            }
            variables |= {"COPILOT_PROVIDER_BASE_URL": server.url, "COPILOT_PROVIDER_API_KEY": "dummy-copilot-key"}
        yield server, variables
