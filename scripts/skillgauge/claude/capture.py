"""The request that Claude Code would send, caught on loopback: no login, no model and no cost.

The CLI runs with a scratch configuration and a dummy key. The empty replies only end its turns; the token counts in
them make it work out its own list prices.
"""

import json
import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

from skillgauge.claude.prices import ASSUMED_PRICES, BYTES_PER_TOKEN, TOKEN_KINDS, Prices
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.session import Launch, Session, SessionLost
from skillgauge.claude.user_setup import QUIET_SETTINGS, QUIET_VARIABLES
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

_LISTING_HEADER = "The following skills are available for use with the Skill tool:"
# HOME stays, because the search for project skills in the folders above ends there.
_KEPT_VARIABLES = ("HOME", "PATH", "LANG", "LC_ALL", "TMPDIR", "SHELL", "SYSTEMROOT", "CLAUDE_CODE_DISABLE_1M_CONTEXT")
_OVER_BUDGET = re.compile(r"Skill listing over budget: .*?(\d+) chars > (\d+) budget")
_FILLER_COMMANDS = 200
_PRICED_TOKENS = 1000
_TIMEOUT_S = 30

_known_prices: dict[tuple[Path, str | None], Prices] = {}


@dataclass(frozen=True, kw_only=True)
class Capture:
    """`listing` is the skill list without its header. The two `_chars` are known only when it is over budget."""

    listing: str
    request_tokens: int
    wanted_chars: int | None
    budget_chars: int | None
    prices: Prices
    plugin_errors: tuple[str, ...]


def capture(launch: Launch) -> Capture:
    """Capture what a launch shows the model. Give it only the settings and variables that shape the listing."""
    known = _known_prices.get((launch.binary, launch.model))
    with _Recorder() as server, scratch_folder() as private:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = {
            **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
            **launch.environment,
            **QUIET_VARIABLES,
            "CLAUDE_CONFIG_DIR": str(private / "config"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_API_KEY": "capture-only",
        }
        log = private / "debug.log"
        log.touch()
        settings = {**launch.settings, **QUIET_SETTINGS}
        recorded = replace(launch, environment=environment, settings=settings, flags=(f"--debug-file={log}",))
        try:
            with Session(recorded) as session:
                turns = [list(session.ask("Hello", _TIMEOUT_S)) for _ in TOKEN_KINDS[: 1 if known else None]]
        except SessionLost as lost:
            raise CannotMeasure(f"the skill listing could not be captured: {lost.outcome.reason}") from lost
        finally:
            server.shutdown()
        if not server.bodies:
            raise CannotMeasure("the skill listing could not be captured: Claude Code sent no request")
        prices = _known_prices[launch.binary, launch.model] = known or _prices(turns)
        return _read(server.bodies[0], turns[0], log.read_text(encoding="utf-8", errors="replace"), prices)


def listing_budget(launch: Launch) -> int | None:
    """Return the room for the listing, in characters. The CLI names it only when it is exceeded, so exceed it."""
    with scratch_folder() as plugin:
        (plugin / "commands").mkdir()
        for index in range(_FILLER_COMMANDS):
            (plugin / "commands" / f"filler{index}.md").write_bytes(b"---\ndescription: %s\n---\n" % (b"x" * 1500))
        return capture(replace(launch, plugins=(plugin,))).budget_chars


def list_prices(binary: Path, model: str) -> Prices:
    """Return a model's prices, or assumed ones when the CLI does not tell."""
    if (binary, model) not in _known_prices:
        with scratch_folder() as folder, suppress(CannotMeasure):
            capture(Launch(binary=binary, folder=folder, environment={}, settings={}, model=model))
    return _known_prices.setdefault((binary, model), ASSUMED_PRICES)


def _prices(turns: list[list[Json]]) -> Prices:
    totals = [0.0, *(turn[-1].get("total_cost_usd") or 0.0 for turn in turns)]
    per_token = tuple((after - before) / _PRICED_TOKENS for before, after in pairwise(totals))
    return Prices(per_token) if min(per_token) > 0 else ASSUMED_PRICES


def _read(body: bytes, events: list[Json], log: str, prices: Prices) -> Capture:
    messages = json.loads(body)["messages"]
    blocks = [block for message in messages for block in _blocks(message["content"])]
    text = next((block["text"] for block in blocks if _LISTING_HEADER in block.get("text", "")), "")
    listing = text.partition(_LISTING_HEADER)[2].strip("\n").partition("\n</system-reminder>")[0].partition("\n\n")[0]
    overflow = _OVER_BUDGET.search(log)
    return Capture(
        listing=listing,
        request_tokens=len(body) // BYTES_PER_TOKEN,
        wanted_chars=int(overflow[1]) if overflow else None,
        budget_chars=int(overflow[2]) if overflow else None,
        prices=prices,
        plugin_errors=tuple(str(error.get("message")) for event in events for error in event.get("plugin_errors", [])),
    )


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"text": content}] if isinstance(content, str) else content


class _Recorder(ThreadingHTTPServer):
    def __init__(self) -> None:
        self.bodies: list[bytes] = []
        super().__init__(("127.0.0.1", 0), _Handler)

    def server_bind(self) -> None:
        """Bind without the parent's reverse lookup, which can take seconds on macOS."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request: object, client_address: object) -> None:
        """Stay silent when the CLI hangs up."""


class _Handler(BaseHTTPRequestHandler):
    server: _Recorder
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        kind = TOKEN_KINDS[len(self.server.bodies) % len(TOKEN_KINDS)]
        self.server.bodies.append(body)
        usage = dict.fromkeys(TOKEN_KINDS, 0) | {kind: _PRICED_TOKENS}
        message = {"id": f"msg_{kind}", "type": "message", "role": "assistant", "content": [], "usage": usage}
        events = (
            {"type": "message_start", "message": message | {"model": json.loads(body)["model"]}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "."}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode())
