"""Claude Code on one model: its listings, its trials and its answers as a judge."""

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.target import Group
from skillgauge.hosts.base import CallContext, Connection, JudgeApi, JudgeRequest
from skillgauge.hosts.claude import capture, listing, network
from skillgauge.hosts.claude.driver import FINAL_TOOL, DriverOptions, drive
from skillgauge.hosts.claude.failures import for_provider
from skillgauge.hosts.claude.identity import ClaudeIdentity
from skillgauge.hosts.claude.launch import bare_launch, logged_in_launch
from skillgauge.hosts.claude.pool import SessionPool
from skillgauge.hosts.claude.trial import ClaudeTrial
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.prices import Prices
from skillgauge.hosts.spec import WORDING, Arm, TrialSpec
from skillgauge.records.outcome import Outcome, Unmeasured, holding
from skillgauge.records.scene import Scene
from skillgauge.records.transcript import Trial
from skillgauge.text.phrases import SLASH_COMMAND

_JUDGE_TURNS = 3
_FILE_MENTION = re.compile(r"(?:^|\s)@\S")


class ClaudeConnection(Connection):
    identity: ClaudeIdentity

    def __init__(self, identity: ClaudeIdentity, scratch: Path, sessions: SessionPool) -> None:
        self.identity, self.scratch, self.sessions = identity, scratch, sessions

    @property
    def traits(self) -> capture.Traits:
        return capture.traits_of(self.identity.binary, self.identity.model, self.identity.answers)

    @property
    def prices(self) -> Prices:
        return self.traits.prices

    def list_groups(
        self, groups: Sequence[Group], installed: Sequence[Group] | None = None, *, only_to_read: bool = False
    ) -> dict[Group, Listing]:
        return listing.list_groups(self.identity, self.scratch, groups, installed, only_to_read=only_to_read)

    def listing_of(self, group: Group, arm: Arm) -> Listing:
        return listing.listing_of(self.identity, group, arm, contents=arm.skills_key)

    def listing_budget(self, arm: Arm) -> int | None:
        return capture.listing_budget(bare_launch(self.identity, arm, arm.project or self.scratch))

    def why_unsupported(self, prompt: str, scene: Scene) -> str | None:
        """Refuse a prompt that this version of Claude Code would not pass on unchanged."""
        claude = self.identity
        for text in (prompt, *scene.user_replies, *(turn.text for turn in scene.history if turn.role == "user")):
            command = SLASH_COMMAND.match(text)
            could_expand = _FILE_MENTION.search(text) or (command and command[1] in claude.commands)
            if could_expand and not (claude.knows_verbatim_prompts and self.traits.lists_verbatim):
                why = "would expand the @file or command in the prompt; update it to run this"
                return f"Claude Code {claude.version} {why}"
        return None

    def run_trial(self, spec: TrialSpec, context: CallContext) -> Outcome[Trial]:
        outcome = ClaudeTrial(self.identity, self.traits, self.scratch, self.sessions, spec, context).run()
        return for_provider(outcome, self.identity.provider) if isinstance(outcome, Unmeasured) else outcome

    def ask(self, request: JudgeRequest, timeout_s: float, context: CallContext) -> Outcome[str]:
        """Ask in an empty folder, with no tool but the one that takes the reply."""
        options = DriverOptions(
            policy=lambda tool, _: None if tool == FINAL_TOOL else WORDING["tool"],
            timeout_s=timeout_s,
            prices=self.prices,
            context=context,
        )
        flags = ("--tools=", f"--json-schema={json.dumps(request.schema)}")
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            launch = logged_in_launch(self.identity, Arm(system_prompt=request.system), Path(folder), self.scratch)
            with self.sessions.borrow(replace(launch, max_turns=_JUDGE_TURNS, flags=flags), warm=False) as session:
                outcome = drive(session, request.content, options)
        if isinstance(outcome, Unmeasured):
            return for_provider(outcome, self.identity.provider)
        return holding(outcome, outcome.data.reply)

    def judge_api(self, timeout_s: float) -> JudgeApi | None:
        if not any(map(self.identity.setup.environment.get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))):
            return None
        from skillgauge.hosts.claude.api import Api

        return Api(self.identity, self.prices, timeout_s)

    def note_edit(self, name: str, description: str) -> None:
        self.sessions.reload(name, description)

    def wait_for_network(self) -> None:
        network.wait_for_network(self.identity)
