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
from itertools import pairwise, takewhile
from pathlib import Path

from skillgauge.hosts.cache import NO_CACHE, AnswerCache
from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.hosts.claude.user_setup import QUIET_SETTINGS, QUIET_VARIABLES
from skillgauge.hosts.listing import SkillList
from skillgauge.hosts.prices import ASSUMED_PRICES, TOKEN_KINDS, Prices
from skillgauge.records.outcome import CallFailed
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

_LISTING_HEADER = "The following skills are available for use with the Skill tool:"
# HOME stays, because the search for project skills in the folders above ends there.
_KEPT_VARIABLES = ("HOME", "PATH", "LANG", "LC_ALL", "TMPDIR", "SHELL", "SYSTEMROOT", "CLAUDE_CODE_DISABLE_1M_CONTEXT")
_OVER_BUDGET = re.compile(r"Skill listing over budget: .*?(\d+) chars > (\d+) budget")
_FILLER_COMMANDS = 200
_PRICED_TOKENS = 1000
_TIMEOUT_S = 30

_REROUTES = re.compile(
    r"ANTHROPIC_(\w+_)?BASE_URL|ANTHROPIC_UNIX_SOCKET|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+|GATEWAY)"
)


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What was seen of one Claude Code and model: its prices, and whether the skill list still reaches the model when
    a prompt is sent verbatim, and after a rewind. The defaults are safe on any version.
    """

    prices: Prices = ASSUMED_PRICES
    lists_verbatim: bool = False
    lists_after_rewind: bool = False


class Rerouted(CannotMeasure):
    """Managed settings would send the request elsewhere, so none was made."""


_known: dict[tuple[Path, str | None], Traits] = {}


def capture(launch: Launch, answers: AnswerCache = NO_CACHE, contents: str | None = None) -> SkillList:
    """Capture what a launch shows the model. Give it only the settings and variables that shape the listing.

    `contents` is the key of all that it mounts. Without one, the capture is not kept.
    """
    above = takewhile(lambda folder: folder != Path.home(), launch.folder.parents)
    has_strays = launch.project and any(os.path.isdir(folder / ".claude") for folder in above)
    question = None if contents is None or has_strays else question_of(launch, contents)
    if saved := answers.recall(question, SkillList):
        return saved
    seen, _ = conversation_in(launch, answers)
    if not seen.plugin_errors:  # they name this run's copy
        answers.keep(question, seen)
    return seen


def question_of(launch: Launch, contents: str) -> str:
    """Return the key of all that shapes a launch's listing, but for skills in the folders above a project."""
    return digest(contents, launch.model, launch.system_prompt, launch.environment, launch.settings, _keyed_variables())


def conversation_in(launch: Launch, answers: AnswerCache = NO_CACHE) -> tuple[SkillList, str]:
    """Start Claude Code, and return its capture and the text of its messages. A first start shows its traits too."""
    key = (launch.binary, launch.model)
    known = _recalled_traits(launch.binary, launch.model, answers)
    for verbatim in [known.lists_verbatim] if known else [True, False]:
        bodies, turns, log = _record(replace(launch, verbatim=verbatim), 1 if known else len(TOKEN_KINDS))
        if listing := _listing_in(bodies[0]):
            break
    if not known:
        is_kept = len(turns) > 1 and _conversation(bodies[0]) == _conversation(bodies[1])
        _known[key] = Traits(prices=_prices(turns), lists_verbatim=verbatim, lists_after_rewind=is_kept)
        answers.keep(_traits_question(launch.model) if listing else None, _known[key])
    if not listing:
        raise CannotMeasure(
            "the skill listing could not be read: this Claude Code sends none, or words it in a way that is new to "
            "skillgauge. Update skillgauge, or set SKILLGAUGE_CLAUDE to another version"
        )
    overflow = _OVER_BUDGET.search(log)
    seen = SkillList(
        listing=listing,
        request_bytes=len(bodies[0]),
        message_bytes=len(json.dumps(json.loads(bodies[0])["messages"], ensure_ascii=False).encode()),
        wanted_chars=int(overflow[1]) if overflow else None,
        budget_chars=int(overflow[2]) if overflow else None,
        plugin_errors=tuple(str(error.get("message")) for line in turns[0] for error in line.get("plugin_errors", [])),
        agents=tuple(str(name).lower() for line in turns[0] for name in line.get("agents", [])),
    )
    return seen, "\n".join(_conversation(bodies[0]))


def _kept_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}


def _keyed_variables() -> dict[str, str]:
    """Leave out the two that only say where files are. A terminal, a sandbox and cron may each have their own."""
    return {name: value for name, value in _kept_variables().items() if name not in ("HOME", "TMPDIR")}


def _record(launch: Launch, count: int) -> tuple[list[bytes], list[list[Json]], str]:
    """Return the requests of some turns, their events, and the debug log."""
    with _Recorder() as server, scratch_folder() as private:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = {
            **_kept_variables(),
            **launch.environment,
            **QUIET_VARIABLES,
            "CLAUDE_CONFIG_DIR": str(private / "config"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_API_KEY": "capture-only",
            "NO_PROXY": "127.0.0.1",
        }
        log = private / "debug.log"
        log.touch()
        settings, turns = {**launch.settings, **QUIET_SETTINGS}, list[list[Json]]()
        recorded = replace(launch, environment=environment, settings=settings, flags=(f"--debug-file={log}",))
        try:
            with Session(recorded) as session:
                _refuse_if_rerouted(session.control("get_settings", _TIMEOUT_S))
                for number in range(count):
                    if number == 1:
                        session.rewind()
                    turns.append(list(session.ask("Hello", _TIMEOUT_S)))
        except CallFailed as lost:
            raise CannotMeasure(f"the skill listing could not be captured: {lost.outcome.reason}") from lost
        finally:
            server.shutdown()
        if len(server.bodies) < count:
            raise CannotMeasure("the skill listing could not be captured: Claude Code sent no request")
        return server.bodies, turns, log.read_text(encoding="utf-8", errors="replace")


def _refuse_if_rerouted(settings: Json) -> None:
    """Raise if settings name another API address, since their `env` wins over our loopback one."""
    variables = (settings.get("effective") or {}).get("env") or {}
    if names := [name for name, value in variables.items() if _REROUTES.fullmatch(name) and value not in ("", "0")]:
        raise Rerouted(f"the skill listing could not be checked, since managed settings set {names[0]}")


def listing_budget(launch: Launch) -> int | None:
    """Return the room for the listing, in characters. The CLI names it only when it is exceeded, so exceed it."""
    with scratch_folder() as plugin:
        (plugin / "commands").mkdir()
        for index in range(_FILLER_COMMANDS):
            (plugin / "commands" / f"filler{index}.md").write_bytes(b"---\ndescription: %s\n---\n" % (b"x" * 1500))
        return capture(replace(launch, plugins=(plugin,))).budget_chars


def traits_of(binary: Path, model: str, answers: AnswerCache = NO_CACHE) -> Traits:
    if not _recalled_traits(binary, model, answers):
        with scratch_folder() as folder, suppress(CannotMeasure):
            conversation_in(Launch(binary=binary, folder=folder, environment={}, settings={}, model=model), answers)
    return _known.setdefault((binary, model), Traits())


def _recalled_traits(binary: Path, model: str | None, answers: AnswerCache) -> Traits | None:
    if (binary, model) not in _known and (saved := answers.recall(_traits_question(model), Traits)):
        _known[binary, model] = saved
    return _known.get((binary, model))


def _traits_question(model: str | None) -> str:
    return digest("traits and prices", model, _keyed_variables())


def _prices(turns: list[list[Json]]) -> Prices:
    totals = [0.0, *(turn[-1].get("total_cost_usd") or 0.0 for turn in turns)]
    per_token = tuple((after - before) / _PRICED_TOKENS for before, after in pairwise(totals))
    is_assumed = any(use.get("costBasis") == "unknown" for use in (turns[0][-1].get("modelUsage") or {}).values())
    return Prices(per_token, is_assumed) if min(per_token) > 0 else ASSUMED_PRICES


def _conversation(body: bytes) -> list[str]:
    return [block.get("text", "") for message in json.loads(body)["messages"] for block in _blocks(message["content"])]


def _listing_in(body: bytes) -> str:
    text = next((text for text in _conversation(body) if _LISTING_HEADER in text), "")
    listing = text.partition(_LISTING_HEADER)[2].strip("\n").partition("\n</system-reminder>")[0].partition("\n\n")[0]
    return listing if listing.startswith("- ") else ""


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
