"""A host whose every trial is a `Chat`: finding its program, proving what it lists, and running trials."""

import os
import shutil
import socket
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group
from skillgauge.hosts.arm import portable_listing_arm, restore_as_saved
from skillgauge.hosts.base import CallContext, Connection, Host
from skillgauge.hosts.listing import Listing, SkillList
from skillgauge.hosts.rpc.chat import Chat, Driver, Offered, Start
from skillgauge.hosts.spec import WORDING, Arm, ModelSetup, Setup, TrialSpec
from skillgauge.hosts.trial_folder import TrialFolder
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.outcome import CallFailed, Outcome, Unmeasured
from skillgauge.records.scene import Scene
from skillgauge.records.transcript import Trial
from skillgauge.records.trigger import Reach
from skillgauge.scene.reaper import scratch_folder
from skillgauge.scene.sandbox import Rule, real_programs
from skillgauge.scene.stand_ins import StandIns
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.schemas import Json

_LISTING_TIMEOUT_S = 60


class RpcHost(Host):
    """`program` is its command, and `package` its name on npm."""

    program: str
    package: str
    login_advice: str
    runs_hooks = False

    def __init__(self) -> None:
        self._chats, self._lock, self._is_closed = set[Chat](), threading.Lock(), False

    def find_binary(self) -> Path:
        variable = f"SKILLGAUGE_{self.program.upper()}"
        chosen = os.environ.get(variable)
        if found := shutil.which(os.path.expanduser(chosen or self.program)):
            return Path(found).absolute()
        where = (
            f"{variable} is {chosen}, which is not an executable file" if chosen else f"`{self.program}` is not on PATH"
        )
        advice = f"Install it with `npm install -g {self.package}`, or set {variable} to its path"
        raise CannotMeasure(f"{self.title} was not found: {where}. {advice}")

    def not_logged_in(self) -> Unmeasured:
        return Unmeasured(cause="login", detail=f"{self.title} is not logged in. {self.login_advice}")

    @contextmanager
    def running(self, chat: Chat) -> Iterator[Chat]:
        """Open a chat, and end its process with the block or with `close`. It has no login of its own to save."""
        try:
            with self._lock:
                if self._is_closed:
                    raise CallFailed("stopped", "the run was stopped", 0.0)
                self._chats.add(chat)
            chat.open()
            yield chat
        finally:
            chat.process.close()
            with self._lock:
                self._chats.discard(chat)

    def close(self) -> None:
        with self._lock:
            self._is_closed, chats = True, list(self._chats)
        for chat in chats:
            chat.process.close()


@dataclass(frozen=True, kw_only=True, eq=False)
class _ListingByFile(Listing):
    """Skills are known by their files, and go by Claude Code's names in `entries` and in transcripts."""

    listed: frozenset[Skill]

    def names_of(self, skill: Skill) -> frozenset[str]:
        return frozenset([skill.listed_name] if skill in self.listed else [])

    def reach(self, skill: Skill) -> Reach | None:
        if skill not in self.listed:
            return "unlisted"
        shown = " ".join(self.entries[skill.listed_name].split())
        return "dropped" if not shown else "cut" if len(shown) < len(" ".join(skill.description.split())) else "full"


class RpcConnection(Connection):
    can_open = False

    def __init__(self, host: RpcHost, scratch: Path) -> None:
        self.host, self.scratch = host, scratch

    @abstractmethod
    def chat(self, start: Start) -> Chat:
        """Start the program."""

    def why_unsupported(self, prompt: str, scene: Scene) -> str | None:
        lacking = "MCP mocks" if scene.mocks else "a history" if scene.history else None
        return lacking and f"a case on {self.host.title} cannot have {lacking}"

    def list_groups(
        self, groups: Sequence[Group], installed: Sequence[Group] | None = None, *, only_to_read: bool = False
    ) -> dict[Group, Listing]:
        def listed(group: Group) -> Listing:
            listing = self.listing_of(group, portable_listing_arm(self.scratch, [group, *(installed or ())]))
            key = digest(listing.arm.skills_key, listing.entries)
            return replace(listing, arm=replace(listing.arm, skills_key=key))

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return dict(zip(groups, threads.map(listed, groups), strict=True))

    def listing_of(self, group: Group, arm: Arm) -> Listing:
        restore_as_saved(arm)
        model = self.identity.model
        try:
            offered, request_bytes = self._offered_in(arm)
        except CallFailed as failure:
            problem = f"{self.host.title}'s skill list could not be read: {failure.outcome.reason}"
            return Listing(group=group, arm=replace(arm, load_error=problem), model=model, problem=problem)
        files = arm.copied_files
        copied = set(files.values())
        ours = {skill: offered.entries[file][1] for skill, file in files.items() if file in offered.entries}
        others = (entry for file, entry in offered.entries.items() if file not in copied)
        seen = SkillList(
            listing=offered.text,
            request_bytes=request_bytes,
            message_bytes=0,
            wanted_chars=None,
            budget_chars=None,
            plugin_errors=(),
        )
        return _ListingByFile(
            group=group,
            arm=replace(arm, request_tokens=int(request_bytes / bytes_per_token(model))),
            model=model,
            seen=seen,
            entries={**dict(others), **{skill.listed_name: text for skill, text in ours.items()}},
            listed=frozenset(ours),
            skipped={skill: offered.skipped[file] for skill, file in files.items() if file in offered.skipped},
        )

    def run_trial(self, spec: TrialSpec, context: CallContext) -> Outcome[Trial]:
        with self._start(spec, context) as (start, folder), self.host.running(self.chat(start)) as chat:
            if halted := context.wait_turn(digest(self.host.title, self.identity.model, start.instructions)):
                return halted
            return folder.finish(Driver(chat, self.prices, context).run(), spec.arm.root)

    @contextmanager
    def idle_chat(self, arm: Arm, *, dead_end: str = "") -> Iterator[Chat]:
        """Yield an open chat that is part of no trial."""
        setup = Setup(host=ModelSetup(), tools="none", max_turns=1, timeout_s=_LISTING_TIMEOUT_S)
        with (
            self._start(TrialSpec(prompt="", arm=arm, setup=setup), None) as (start, _),
            self.host.running(self.chat(replace(start, dead_end=dead_end))) as chat,
        ):
            yield chat

    def _offered_in(self, arm: Arm) -> tuple[Offered, int]:
        """Have the host compose a request, and send it to a socket of ours that never answers."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with self.idle_chat(arm, dead_end=address) as chat:
                chat.say("Hello")
                deadline = time.monotonic() + _LISTING_TIMEOUT_S
                while not chat.reader.instructions:
                    chat.take(deadline, _LISTING_TIMEOUT_S)
                return chat.offered(), chat.reader.request_bytes

    @contextmanager
    def _start(self, spec: TrialSpec, context: CallContext | None) -> Iterator[tuple[Start, TrialFolder]]:
        with scratch_folder(self.scratch) as own:
            stopping = context.stopping if context else threading.Event()
            folder = TrialFolder(spec, own / "workspace", self.scratch, os.environ, stopping)
            rules: list[Rule] = [*folder.shell.rules, *(("hide", real) for real in real_programs(spec.scene.commands))]
            rules += [("read", spec.arm.project.parent)] if spec.arm.project else []
            variables, stand_ins = dict(folder.shell.variables), None
            if spec.scene.commands:
                stand_ins = StandIns(own / "stand-ins", spec.scene.commands, ())
                rules.append(("write", stand_ins.folder))
                variables["PATH"] = os.pathsep.join([str(stand_ins.folder / "bin"), *os.get_exec_path()])
            shell = replace(folder.shell, rules=rules, variables=variables, is_offline=True)
            (private := own / "host").mkdir()
            shell.home.mkdir(exist_ok=True)
            start = Start(spec=spec, private=private, shell=shell, stand_ins=stand_ins, context=context)
            yield replace(start, instructions=_instructions(spec)), folder


def _instructions(spec: TrialSpec) -> str:
    """A forced skill's body is handed over as it is, since these hosts replace nothing in it."""
    arm, parts = spec.arm, [spec.scene.instructions]
    if arm.skill and arm.is_forced:
        parts.append(WORDING["forced"].format(folder=arm.folder_of(arm.skill), body=arm.skill.front.body))
    return "\n\n".join(filter(None, parts))


def read_settings(file: Path, parse: Callable[[str], Json]) -> Json:
    """Return what one of the host's own files holds, which is nothing if it is not there."""
    try:
        return parse(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise CannotMeasure(f"{file} cannot be read: {error}") from error
