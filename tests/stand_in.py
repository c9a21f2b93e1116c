"""A stand-in for the Messages API on 127.0.0.1, for tests and benchmarks. Its answers are scripted, never a model's.

A responder takes a `Request` and returns a reply, a dict with any of: `text`, `skill`, `tool` with `input`, `status`
with `message` and `headers`, `calls` (several tools at once), `stop_reason` with `stop_details`, `delay` in seconds,
`model`, `usage`, and `pause`, a function to call once the answer has begun.

The opening exchange of a mid-session trial has its own responder, and is left out of a later `prompt` or `dialogue`.
"""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from skillgauge.hosts.spec import OPENING

LISTING_HEADER = "The following skills are available for use with the Skill tool:"
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


@dataclass
class Request:
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def raw(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def system(self):
        return "\n".join(block["text"] for block in blocks(self.body.get("system")))

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    def blocks(self, kind, role=None):
        messages = [message for message in self.body["messages"] if role in (None, message["role"])]
        return [block for message in messages for block in blocks(message["content"]) if block["type"] == kind]

    @property
    def is_opened(self):
        return any(block["text"].strip() == OPENING for block in self.blocks("text", "user"))

    @property
    def turns(self):
        """How often the model has answered, after any opening."""
        return sum(message["role"] == "assistant" for message in self.body["messages"]) - self.is_opened

    @property
    def prompt(self):
        """The first user text that is not a reminder added by Claude Code."""
        texts = [block["text"] for block in self.blocks("text", "user") if block["text"].strip() != OPENING]
        return next((text for text in texts if not text.lstrip().startswith("<system-reminder>")), "")

    @property
    def dialogue(self):
        """Each message's role and its own text."""
        texts = (
            (message["role"], block["text"])
            for message in self.body["messages"]
            for block in blocks(message["content"])
            if block["type"] == "text" and message["role"] != "system"
        )
        said = [(role, text.strip()) for role, text in texts if not text.lstrip().startswith("<system-reminder>")]
        return said[2:] if self.is_opened else said

    @property
    def results(self):
        """The text of each tool result so far."""
        results = self.blocks("tool_result")
        return ["".join(part.get("text", "") for part in blocks(result.get("content"))) for result in results]

    @property
    def skills(self):
        """Each listed skill's description, which is empty where Claude Code dropped it."""
        texts = (*(block["text"] for block in self.blocks("text")), *self.results)
        listing = "\n".join(text.partition(LISTING_HEADER)[2].strip().split("\n\n")[0] for text in texts)
        return dict(re.findall(r"^- (\S+?)(?: \(\S+\))?(?:: (.*))?$", listing, re.MULTILINE))


def message(request, reply):
    content = [{"type": "text", "text": reply["text"]}] if "text" in reply else []
    if "skill" in reply:
        reply = {**reply, "tool": "Skill", "input": {"skill": reply["skill"]}}
    calls = reply.get("calls", [reply] if "tool" in reply else [])
    for call in calls:
        head = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": call["tool"]}
        content.append({**head, "input": call.get("input", {})})
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": reply.get("model", request.body["model"]),
        "content": content or [{"type": "text", "text": "Done."}],
        "stop_reason": reply.get("stop_reason", "tool_use" if calls else "end_turn"),
        "stop_details": reply.get("stop_details"),
        "stop_sequence": None,
        "usage": {"input_tokens": 1000, "output_tokens": 20, **reply.get("usage", {})},
    }


def error_of(reply):
    error = {"type": ERROR_TYPES.get(reply["status"], "api_error"), "message": reply.get("message", "scripted")}
    return {"type": "error", "error": error}


def stream(whole):
    start = {
        **whole,
        "content": [],
        "stop_reason": None,
        "stop_details": None,
        "usage": whole["usage"] | {"output_tokens": 1},
    }
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_details": whole["stop_details"]}
    yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):  # trials hang up on purpose
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/v1/messages/batches":
            self.server.batches.append(body["requests"])
            return self.send_batch(len(self.server.batches) - 1, "in_progress")
        if self.path.partition("?")[0] != "/v1/messages":
            return self.refuse({"status": 404})
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        reply = self.server.answer(request)
        time.sleep(reply.get("delay", 0))
        if "status" in reply:
            return self.refuse(reply)
        if not body.get("stream"):
            return self.send(200, json.dumps(message(request, reply)))
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream(message(request, reply)))
        headers = {"content-type": "text/event-stream", **reply.get("headers", {})}
        return self.send(200, "".join(events), headers, reply.get("pause"))

    def do_GET(self):
        batch = re.fullmatch(r"/v1/messages/batches/(\d+)(/results)?", self.path)
        if not batch or not self.server.batches[int(batch[1])]:
            return self.refuse({"status": 404})
        if not batch[2]:
            self.send_batch(batch[1], "ended" if self.server.batches_end else "in_progress")
            return self.server.batch_was_polled.set()
        rows = []
        for item in reversed(self.server.batches[int(batch[1])]):  # the API promises no order
            request = Request(item["params"])
            reply = self.server.answer(request)
            result = {"type": "succeeded", "message": message(request, reply)}
            result = {"type": "errored", "error": error_of(reply)} if "status" in reply else result
            rows.append(json.dumps({"custom_id": item["custom_id"], "result": result}))
        return self.send(200, "\n".join(rows))

    def send_batch(self, number, status):
        url = f"{self.server.url}/v1/messages/batches/{number}/results"
        url = None if int(number) in self.server.batches_without_results else url
        self.send(200, json.dumps({"id": str(number), "processing_status": status, "results_url": url}))

    def refuse(self, reply):
        self.send(reply["status"], json.dumps(error_of(reply)), reply.get("headers"))

    def send(self, status, text, headers=None, pause=None):
        data = text.encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if pause:
            first, mark, data = data.partition(b"\n\n")
            self.wfile.write(first + mark)
            pause()
        self.wfile.write(data)


class StandIn(ThreadingHTTPServer):
    """Use as a context manager. `respond` may be replaced while it runs; `requests` holds every model call.

    The `openings` are kept apart, and go to `respond_to_opening`, whose usual answer costs next to nothing.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, respond=lambda request: {}):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond = respond
        self.respond_to_opening = lambda request: {"text": "Ready", "usage": {"input_tokens": 0, "output_tokens": 1}}
        self.requests, self.openings = [], []
        self.batches, self.batch_was_polled, self.batches_end = [], threading.Event(), True
        self.batches_without_results = set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()

    def answer(self, request):
        with self.lock:
            if request.turns < 0:
                self.openings.append(request)
                return self.respond_to_opening(request)
            self.requests.append(request)
            return self.respond(request)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
