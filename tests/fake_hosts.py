"""Three hosts that have no process, and whose models share one name."""

import json
import tempfile
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner

from conftest import Ran
from explaining import EXPLAINERS
from responders import agent_of
from simulated import BODY
from skillgauge.cli import skillgauge
from skillgauge.hosts import HOSTS
from skillgauge.hosts.arm import listing_arm
from skillgauge.hosts.base import Connection, Host, Identity
from skillgauge.hosts.listing import Listing, SkillList
from skillgauge.hosts.prices import ASSUMED_PRICES, Prices
from skillgauge.hosts.trial_folder import TrialFolder
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.transcript import Called, Said, SkillLoaded, Transcript, Trial
from skillgauge.settings.errors import CannotMeasure, SkillgaugeError
from workshop import make_skill, write

WORDS = {"pages": "demo:pdf", "pivot": "demo:sheets"}


class Fake(Host, Connection):
    """`world` has what the test has set up for this host, and what the host has been asked to do."""

    def find_binary(self):
        if self.world.missing:
            raise self.world.missing
        return Path(self.title)

    def connect(self, model, scratch, answers, timeout_s=None):
        own, login = type(self)(), {"logged_in": self.world.logged_in, "payer": f"a {self.title} key"}
        own.identity = Identity(binary=self.find_binary(), version="1", model=model or "same", **login)
        own.scratch, own.is_bare = scratch, self.names_only and not self.show_descriptions
        self.world.connected.append(model)
        return own

    def not_logged_in(self):
        return Unmeasured(cause="login", detail=f"log in to {self.title}")

    def limit_processes(self, jobs):
        self.world.jobs = jobs

    def close(self):
        self.world.closed = True

    def why_unsupported(self, prompt, scene):
        return f"{self.title} has no jokes" if self.world.is_humourless and "joke" in prompt else None

    def list_groups(self, groups, installed=None, *, only_to_read=False):
        return {group: self.listing_of(group, listing_arm(self.scratch, [group])) for group in groups}

    def listing_of(self, group, arm):
        skills = (skill for skill in group.skills if skill.name not in self.world.skips)
        entries = {skill.listed_name: "" if self.is_bare else skill.listing_text for skill in skills}
        sizes = {"request_bytes": 9, "message_bytes": 9, "wanted_chars": None, "budget_chars": None}
        seen = SkillList(listing="\n".join(entries), plugin_errors=(), **sizes)
        return Listing(group=group, arm=arm, entries=entries, seen=seen)

    def run_trial(self, spec, context):
        context.account.wait_for_room()
        self.world.trials.append(spec)
        names = [name for word, name in WORDS.items() if word in spec.prompt and word not in self.world.misses]
        reply = "done" if spec.arm.skill else "unsure"
        loads = [(Called(id="1", tool="Skill", input={}, model=""), SkillLoaded(id="1", name=name)) for name in names]
        events = (*(event for load in loads for event in load), Said(text=reply, model=""))
        outcome = self._paid(Transcript(events=events, reply=reply), context)
        if not spec.has_output:
            return Measured(data=Trial(transcript=outcome.data), model=outcome.model, cost_usd=outcome.cost_usd)
        folder = TrialFolder(spec, Path(tempfile.mkdtemp(dir=self.scratch)), self.scratch, {}, context.stopping)
        return folder.finish(outcome, spec.arm.root)

    def _paid(self, data, context):
        context.account.note_cost(0.001, 0.001)
        return Measured(data=data, model=self.identity.model, cost_usd=0.001)


class Claude(Fake):
    title, prices = "Claude Code", Prices(ASSUMED_PRICES.per_token)

    def ask(self, request, timeout_s, context):
        context.account.wait_for_room()
        self.world.judged_by.append(self.identity.model)
        asked = SimpleNamespace(system=request.system, prompt=request.content)
        grader = {"grader": lambda asked: {"grades": [{"number": 1, "evidence": "It is", "verdict": "pass"}]}}
        return self._paid(json.dumps((EXPLAINERS | grader)[agent_of(asked).replace("-", "_")](asked)), context)


class Codex(Fake):
    title, names_only, can_open = "Codex", True, False


class Copilot(Fake):
    title = "Copilot"


def register(monkeypatch):
    worlds = {}
    for kind in (Claude, Codex, Copilot):
        asked = {"connected": [], "trials": [], "judged_by": [], "closed": False, "jobs": None}
        kind.world = SimpleNamespace(missing=None, logged_in=True, skips=(), misses=(), is_humourless=False, **asked)
        worlds[kind.__name__.lower()] = kind.world
        monkeypatch.setitem(HOSTS, kind.__name__.lower(), f"{__name__}:{kind.__name__}")
    return SimpleNamespace(**worlds)


def run(*arguments):
    """Run a command in this process, which alone knows these hosts."""
    done = CliRunner().invoke(skillgauge, list(map(str, arguments)))
    if isinstance(error := done.exception, SkillgaugeError):
        return Ran(3 if isinstance(error, CannotMeasure) else 2, "", str(error))
    if not isinstance(error, SystemExit | None):
        raise error
    return Ran(done.exit_code, done.stdout, done.stderr)


def with_task(office, check=None):
    make_skill(office / "skills/pdf", body=BODY)
    checks = [check or {"type": "regex", "pattern": "done"}]
    task = {"name": "join", "prompt": "Join these pages", "assertions": checks}
    write(office / "skills/pdf/evals/evals.json", {"evals": [task]})
    return office / "skills/pdf"
