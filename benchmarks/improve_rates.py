"""How often `improve` ends "proven", in seeded runs of the whole command against a simulated model.

Usage: python benchmarks/improve_rates.py [RUNS]
"""

import contextlib
import io
import os
import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import environment

# isort: split
from responders import material
from simulated import BODY, FIX, WORDS, World, append, idle_edit, make_subject, run_improve, shared_checks
from skillgauge.hosts import HOSTS

RUNS = int(sys.argv[1]) if sys.argv[1:] else 300
HARD = "- Say delta.\n"


def passing(with_line, without_line, line):
    return lambda text, prompt, model: dict.fromkeys(WORDS, with_line if line in text else without_line) | {"hello": 1}


def idle(seed):
    return World(passing(0.55, 0.55, FIX)), {}, {}


def missing_instruction(seed):
    """In each round, the editor hits on the instruction half of the time."""

    def editor(request):
        is_found = random.Random(f"{seed} {request.prompt.count('Proposal ')}").random() < 0.5
        return append(FIX) if is_found and FIX not in material(request, "file SKILL.md") else idle_edit(request)

    return World(passing(0.8, 0.55, FIX), agents={"editor": editor}), {}, {}


def copying(seed):
    """Each case wants an answer of its own, which the model gives if the skill holds it."""

    def answer(number):
        return "answer" + "".join(chr(ord("a") + int(digit)) for digit in str(number))

    def rates(text, prompt, model):
        own = answer(int(prompt.split()[-1]) - 100)
        return dict.fromkeys(WORDS, 0.55) | {own: 1 if own in text else 0.3}

    def editor(request):
        return append(f"- The answer is {' or '.join(sorted(set(re.findall('/(answer[a-j]+)/', request.prompt))))}.")

    def checks(number):
        return [*shared_checks(number)[:3], {"type": "regex", "pattern": answer(number)}]

    return World(rates, agents={"editor": editor}), {"checks": checks}, {}


def deleting(seed):
    """The cases have no checks, and one of four instructions is seldom followed."""

    def rates(text, prompt, model):
        return dict.fromkeys(WORDS, 0.8) | {"delta": 0.25 if HARD in text else 0.05}

    def editor(request):
        return {"diagnosis": "", "edits": [{"file": "SKILL.md", "old": HARD, "new": "", "reason": "It is hard"}]}

    body = "# Steps\n\n" + "".join(f"- Say {word}.\n" for word in WORDS)
    return World(rates, agents={"editor": editor}), {"body": body, "checks": lambda number: []}, {}


def trim(points):
    """The model says hello anyway, but the line that asks for it is worth some points on the checks."""
    return lambda seed: (World(passing(0.75, 0.75 - points / 100, "Say hello")), {"body": BODY}, {"trim": True})


SCENARIOS = {
    "No edit helps": idle,
    "A missing instruction is worth 25 points": missing_instruction,
    "The editor copies answers": copying,
    "The editor deletes the hard instruction": deleting,
    "A harmless trim": trim(0),
    "A trim that costs 10 points": trim(10),
    "A trim that costs 20 points": trim(20),
}


def one_run(name, seed):
    world, subject, asked = SCENARIOS[name](seed)
    world.seed, HOSTS["claude"] = seed, "simulated:Simulated"
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        variables = environment(Path(scratch, "home"))
        os.environ.clear()
        os.environ.update(variables)
        record = run_improve(make_subject(Path(scratch, "plugin"), **subject), world, asked=asked)
    return record["result"], len(world.trials)


if __name__ == "__main__":
    print("| Situation | Proven | Unproven | No better | Most task runs |\n" + "|---" * 5 + "|")
    with ProcessPoolExecutor() as processes:
        for name in SCENARIOS:
            results, task_runs = zip(*processes.map(one_run, [name] * RUNS, range(RUNS)), strict=True)
            shares = (f"{Counter(results)[result] / RUNS:.1%}" for result in ("proven", "unproven", "no-better"))
            print(f"| {name} | {' | '.join(shares)} | {max(task_runs)} |", flush=True)
