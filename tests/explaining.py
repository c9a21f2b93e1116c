"""A scripted reader and judge for instructions such as "- Say hello.", and simulated runs."""

import math
import random
import re
from copy import deepcopy
from functools import partial
from types import SimpleNamespace

from responders import material
from skillgauge.explain.events import Timeline
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.runs import SkillRun
from skillgauge.explain.sentences import Sentence
from skillgauge.records.outcome import Measured
from skillgauge.stats.adherence import Occasion, state_of


def read_list_items(request):
    items = re.findall(r"§(\d+) - ((Say|Run|Open) (\S+?)\.?)$", request.prompt, re.MULTILINE)
    kinds = {"Say": "output", "Run": "action", "Open": "read"}
    return {
        "instructions": [
            {"sentences": [int(number)], "context": [], "rule": rule, "kind": kinds[verb], "file": word}
            for number, rule, verb, word in items
        ]
    }


def asked_about(request):
    return re.findall(r"^\d+\. \(\w+\) (.*)$", material(request, "instructions"), re.MULTILINE)


def judge_by_words(request):
    """An instruction is followed where an event has its word. One whose word starts with "if-" never applies."""
    events = re.split(r"^\[\d+\] (?!result)", material(request, "events"), flags=re.MULTILINE)[1:]
    verdicts, unreached = [], []
    for number, rule in enumerate(asked_about(request), 1):
        word = rule.split()[1].removesuffix(".")
        found = next((place for place, event in enumerate(events, 1) if word in event), None)
        outcome = "stale" if found and "failed" in events[found - 1] else "followed" if found else "not-followed"
        proof = {"event": found or len(events), "quote": word if found else events[-1].split()[-1]}
        if word.startswith("if-"):
            unreached.append(number)
        else:
            verdicts.append({"number": number, "proof": [proof], "note": f"It is {outcome}", "outcome": outcome})
    return {"last_event": len(events), "verdicts": verdicts, "did_not_apply": unreached}


def draft_tasks(request):
    count, start = int(re.match(r"Write (\d+) tasks", request.prompt)[1]), request.prompt.count("Drafted job")
    tasks = [
        {"name": f"job-{number}", "prompt": f"Drafted job {number}", "assertions": ["It is done"]}
        for number in range(start, start + count)
    ]
    return {"positives": [], "negatives": [], "tasks": tasks}


EXPLAINERS = {"instruction_reader": read_list_items, "run_judge": judge_by_words, "case_writer": draft_tasks}


def share_called(state, treated, baseline, cases, runs, suites):
    """Simulate suites whose cases differ (log-odds SD 1), judged wrongly 5% of the time, with a fixed seed."""
    rng = random.Random(1)

    def arm(rate, ease):
        chances = (1 / (1 + (1 - rate) / rate * math.exp(-shift)) for shift in ease)
        return [
            Occasion(case, (rng.random() < chance) != (rng.random() < 0.05))
            for case, chance in enumerate(chances)
            for _ in range(runs)
        ]

    eases = ([rng.gauss(0, 1) for _ in range(cases)] for _ in range(suites))
    return sum(state_of(arm(treated, ease), arm(baseline, ease)) == state for ease in eases) / suites


class JudgeInMemory:
    """Takes the place of `Judge` where only its notes matter. `answer` maps a question to its reply."""

    def __init__(self, answer=None):
        self.answer, self.asked, self._kept = answer, [], {}

    def notes(self, kind, *about):
        key = repr((kind, about))
        return SimpleNamespace(load=lambda: deepcopy(self._kept.get(key)), save=partial(self._kept.__setitem__, key))

    def ask(self, questions):
        self.asked += questions
        yield []
        return [Measured(data=self.answer(question), model="m", cost_usd=0.0) for question in questions]

    def cost_usd(self, reply, text_bytes, output_tokens):
        return text_bytes


def instruction(kind="output", rule="Say hello.", *, reads="", file="SKILL.md", line=5):
    stated = Sentence(file=file, line=line, raw=f"- {rule}\n")
    return Instruction(rule=rule, kind=kind, reads=reads, sentences=(stated,), context=())


def run_of(*events, case="case", **facts):
    return SkillRun(case=case, name=case, timeline=Timeline(events), **{"loaded": True} | facts)
