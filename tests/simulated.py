"""A host with no process, whose model says words by chance, the more often for what the skill says."""

import json
import math
import random
import re
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import NormalDist, fmean
from types import SimpleNamespace

from explaining import EXPLAINERS
from responders import agent_of, material
from skillgauge.catalog.discover import discover
from skillgauge.experiment.options import RunOptions
from skillgauge.grading.options import TaskOptions
from skillgauge.hosts.base import Connection, Host, Identity
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.trial_folder import TrialFolder
from skillgauge.improve.body.command import improve
from skillgauge.improve.options import Improvement, Writing
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.records.transcript import Called, Said, SkillLoaded, Transcript
from workshop import make_plugin, make_skill, write

WORDS = ("alpha", "bravo", "charlie", "delta")
FIX = "- Check the totals first, because the other steps rely on them."
BODY = "# Steps\n\n- Say hello.\n- Keep the answer brief.\n\nThe reader is a customer.\n"
CASE_SD = 1.5


@cache
def log_odds(rate):
    """Return the log-odds at which cases that differ pass at this rate on average."""
    shifts = [NormalDist(0, CASE_SD).inv_cdf((step + 0.5) / 200) for step in range(200)]
    trials = (step / 100 for step in range(-900, 900))
    return min(trials, key=lambda odds: abs(fmean(1 / (1 + math.exp(-odds - shift)) for shift in shifts) - rate))


def append(text, reason="It was missing"):
    return {"diagnosis": "", "edits": [{"file": "SKILL.md", "old": "", "new": text, "reason": reason}]}


def idle_edit(request):
    """Propose a line that changes nothing in what the model does."""
    return append(f"- Mind the {'very ' * request.prompt.count('Proposal ')}plain wording.")


def cut_everything(request):
    numbers = {name: re.findall(r"^(\d+)\. ", material(request, f"may be {name}"), re.M) for name in ("cut", "moved")}
    return {
        "cuts": [{"number": int(number), "reason": "It is done anyway"} for number in numbers["cut"]],
        "moves": [
            {"number": int(number), "when": "If so, read FILE.", "reason": "Rare"} for number in numbers["moved"]
        ],
    }


@dataclass
class World:
    """`rates(text, prompt, model)` gives the chance of each word, where `text` is the skill's or "" without it."""

    rates: object
    seed: int = 0
    agents: dict = field(default_factory=dict)
    cost_usd: float = 0.01
    trials: list = field(default_factory=list)
    questions: list = field(default_factory=list)
    before_trial: object = lambda spec: None

    def reply(self, text, spec):
        model = spec.setup.host.model
        ease = random.Random(f"{self.seed} {spec.prompt}").gauss(0, CASE_SD)
        luck = random.Random(f"{self.seed} {spec.prompt} {text} {spec.ordinal} {model}")
        rates = self.rates(text, spec.prompt, model).items()
        chances = {word: rate if rate in (0, 1) else 1 / (1 + math.exp(-log_odds(rate) - ease)) for word, rate in rates}
        return " ".join([*(word for word, chance in chances.items() if luck.random() < chance), "Done."])

    def asked(self, agent):
        return [request.prompt for request in self.questions if agent_of(request) == agent]


class Simulated(Host, Connection):
    title, world = "Simulated", None
    find_binary = not_logged_in = list_groups = None

    def connect(self, model, scratch, answers, timeout_s=None):
        connection = Simulated()
        connection.scratch = scratch
        connection.identity = Identity(binary=Path(), version="1", model=model or "sim", logged_in=True)
        return connection

    def listing_of(self, group, arm):
        return Listing(group=group, arm=arm)

    def run_trial(self, spec, context):
        world, skill, model = self.world, spec.arm.skill, self.identity.model
        context.account.wait_for_room()
        if isinstance(planted := world.before_trial(spec), Unmeasured):
            return planted
        world.trials.append(spec)
        text = "".join(page.read_text() for page in sorted(spec.arm.folder_of(skill).rglob("*.md"))) if skill else ""
        reply = world.reply(text, spec)
        load = (
            [Called(id="1", tool="Skill", input={}, model=model), SkillLoaded(id="1", name=skill.name)] if skill else []
        )
        events = (*(load if planted is None else planted(load)), Said(text=reply, model=model))
        workspace = Path(tempfile.mkdtemp(dir=self.scratch))
        folder = TrialFolder(spec, workspace, self.scratch, {}, context.stopping)
        transcript = Transcript(events=events, reply=reply, model=model)
        return folder.finish(self._paid(transcript, context), spec.arm.root)

    def ask(self, request, timeout_s, context):
        context.account.wait_for_room()
        self.world.questions.append(asked := SimpleNamespace(system=request.system, prompt=request.content))
        agents = EXPLAINERS | {"editor": idle_edit, "trimmer": cut_everything} | self.world.agents
        reply = agents[agent_of(asked).replace("-", "_")](asked)
        return reply if isinstance(reply, Unmeasured) else self._paid(json.dumps(reply), context, share=0.1)

    def _paid(self, data, context, share=1):
        context.account.note_cost(cost_usd := share * self.world.cost_usd, cost_usd)
        return Measured(data=data, model=self.identity.model, cost_usd=cost_usd)


def shared_checks(number):
    return [{"type": "regex", "pattern": word} for word in WORDS]


def make_subject(root, cases=20, body=BODY, checks=shared_checks):
    skill = make_skill(make_plugin(root) / "skills/reply", body=body)
    rows = [
        {
            "name": f"case-{number}",
            "prompt": f"Please answer customer number {100 + number}",
            "assertions": checks(number),
        }
        for number in range(cases)
    ]
    if rows:
        write(skill / "evals/evals.json", {"evals": rows})
    return skill


def run_improve(skill, world, *, apply=False, unproven=False, asked=None, **options):
    """The caller has put `Simulated` in `HOSTS`."""
    Simulated.world = world
    run = RunOptions(**{"max_cost_usd": 100, "jobs": 1, **options})
    writing = Writing(apply=apply, unproven=unproven)
    return improve(discover(skill), Improvement(**(asked or {})), TaskOptions(), run, writing)
