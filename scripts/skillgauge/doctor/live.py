"""`doctor --live`: a few real calls on a built-in skill, which test what is assumed of a model and a login."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillgauge.cases.case import TaskCase
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.catalog.target import Target
from skillgauge.experiment.estimates import estimate, total
from skillgauge.experiment.experiment import Experiment
from skillgauge.experiment.judge import Judge
from skillgauge.experiment.measure import OpeningsGivenUp, Results, measure
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Scheduler
from skillgauge.experiment.trials import saved_trial
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import WITH, TaskGrader, mounted, offered, task_case
from skillgauge.records.common import Estimate
from skillgauge.records.machine import HealthCheck
from skillgauge.records.tasks import TaskRunRow
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.errors import CannotMeasure
from skillgauge.text.masking import anonymised
from skillgauge.text.phrases import dollars
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import TriggerPlan, plan_triggers

CAP_USD = 0.49
_MOST_ESTIMATED_USD = 0.30  # so that a run which costs more than its estimate can still end, and say so
_CHEAPER_MODELS = ("sonnet", "haiku")
_SKILL = """---
name: locker-codes
description: Gives the code of a locker at the Harbour Street pool. Use when the user asks for a locker's code.
---
Locker 7 has the code OTTER-4821. Answer with the code in one sentence, and use no other tool.
"""
_TASK = {
    "id": 1,
    "prompt": "What is the code of locker 7 at the Harbour Street pool?",
    "assertions": [{"type": "regex", "pattern": "OTTER-4821"}, "The reply gives OTTER-4821 as the code"],
}
_FILES = {
    ".claude-plugin/plugin.json": json.dumps({"name": "pool"}),
    "skills/locker-codes/SKILL.md": _SKILL,
    "skills/locker-codes/evals/evals.json": json.dumps({"skill_name": "locker-codes", "evals": [_TASK]}),
    "evals/cases.tsv": f"{_TASK['prompt']}\tlocker-codes\nWhat is 17 + 25?\tnone\n",
}

# A check's name, whether it holds, and what was seen.
Seen = tuple[str, bool, str]


class _Calls(NamedTuple):
    run: Run
    triggers: TriggerPlan
    task: Experiment[TaskCase, TaskRunRow]

    @property
    def estimate(self) -> Estimate:
        return total("", estimate([self.triggers.experiment, self.task]))


def live_checks(model: str | None, agrees: Callable[[str], bool]) -> tuple[list[HealthCheck], str]:
    """Return the checks, and the host name of the API, which is not for sharing. `agrees` is asked before any call."""
    options = RunOptions(model=model, max_cost_usd=CAP_USD, mid_session=True, jobs=1)
    with _built_in_skill() as target, Scheduler(options) as scheduler:
        for name in [model] if model else [None, *_CHEAPER_MODELS]:
            calls = _planned(Run(scheduler, "doctor", target.root, replace(options, model=name)), target)
            if calls.estimate["cost_usd"] <= _MOST_ESTIMATED_USD:
                break
        else:
            cost = dollars(calls.estimate["cost_usd"])
            raise CannotMeasure(f"these calls would cost about {cost}, too near the limit. Name a cheaper --model")
        run, estimated = calls.run, calls.estimate
        what = f"two trigger trials, a task and a judge call on {run.model_name}"
        cost = f"about {dollars(estimated['cost_usd'])} at list prices, and stops at {dollars(CAP_USD)}"
        question = f"This runs {what}. It costs {cost}. It is paid with {run.routing.get('payer')}"
        if not agrees(f"{for_sharing(question, run.routing['endpoint'])}."):
            raise CannotMeasure("no call was made. Answer yes, or pass --yes")
        seen = [*_measured(calls, target), _cost(run, estimated)]
        return [HealthCheck(name=name, ok=ok, detail=detail) for name, ok, detail in seen], run.routing["endpoint"]


def for_sharing(text: str, endpoint: str) -> str:
    """Take out what names a person or a company: home folders, addresses, a gateway and an account's number."""
    is_public = endpoint in ("", "api.anthropic.com")
    text = re.sub(r"https?://\S+|(?<=gateway at )[^\s;,]+|arn:\S+|\b\d{12}\b", "[hidden]", anonymised(text))
    return text if is_public else text.replace(endpoint, "[hidden]")


@contextmanager
def _built_in_skill() -> Iterator[Target]:
    """Yield the skill. A state folder of its own keeps these calls out of the user's history and estimates."""
    usual = os.environ.get("SKILLGAUGE_HOME", "")
    with scratch_folder() as folder:
        for name, text in _FILES.items():
            (file := Path(folder, "pool", name)).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        os.environ["SKILLGAUGE_HOME"] = str(folder / "state")
        try:
            yield discover(folder / "pool")
        finally:
            os.environ["SKILLGAUGE_HOME"] = usual


def _planned(run: Run, target: Target) -> _Calls:
    if why := run.why_blocked:
        raise CannotMeasure(why.reason)
    (skill,), (task,) = target.skills, load_tasks(target, ()).tasks
    arm = offered(run, mounted(run, skill, target.group_of[skill], (), TaskOptions()))
    cases = [task_case(run, task, {WITH: arm}, TaskOptions(max_turns=4))]
    triggers = plan_triggers(run, target, load_suite(target), TriggerOptions(threshold=1, runs=1))
    return _Calls(run, triggers, Experiment(what="task runs", run=run, cases=cases, grader=TaskGrader(Judge(run))))


def _measured(calls: _Calls, target: Target) -> Iterator[Seen]:
    run, (listing,), spoilt = calls.run, calls.triggers.listings.values(), None
    is_listed = listing.reach(target.skills[0]) == "full"
    yield "Skill list", is_listed, "it has the description" if is_listed else listing.problem or "it lacks the skill"
    try:
        results = measure([calls.triggers.experiment, calls.task])
    except OpeningsGivenUp as given_up:
        run.scheduler.halted, spoilt = None, given_up.why
        run.give_up_openings(spoilt)
        calls = _planned(run, target)
        results = measure([calls.triggers.experiment, calls.task])
    if not run.answered_by:
        lost = (row.missing for rows in results.of(calls.triggers.experiment).values() for row in rows if row.missing)
        why = run.halted or next(lost)
        yield "Login in a trial" if why.cause == "login" else "Model calls", False, why.reason
        return
    yield "Login in a trial", True, f"{', '.join(sorted(run.answered_by))} answered with your own set-up left out"
    yield "Opening exchange", not spoilt, spoilt.reason if spoilt else "the model only said that it was ready"
    yield from _triggers(calls, results)
    yield from _task(calls, results)


def _triggers(calls: _Calls, results: Results) -> Iterator[Seen]:
    names = ("Skill fires", "Skill stays out")
    for name, (case, rows) in zip(names, results.of(calls.triggers.experiment).items(), strict=True):
        result, lost = case.source.result(rows), rows[0].missing
        outcome = "the model called the skill" if result.fired else "the model did not call the skill"
        yield name, result.status == "pass", lost.reason if lost else outcome
    last = saved_trial(calls.run, calls.triggers.experiment.cases[-1].arms["listed"])
    if last and (usage := last.data.transcript.usage).tokens:
        share = usage.cached_tokens / usage.tokens
        cause = "" if share >= 0.5 else ", so runs will cost more than estimated. A gateway may be dropping the cache"
        yield "Prompt cache", share >= 0.5, f"{share:.0%} of the second trial's tokens came from the cache{cause}"


def _task(calls: _Calls, results: Results) -> Iterator[Seen]:
    ((row,),) = results.of(calls.task).values()
    by_code, judged = (grade["passed"] for grade in row.grade["grades"]) if row.grade["grades"] else (None, None)
    if by_code is None:
        yield "Task", False, row.missing.reason if row.missing else str(row.grade["reason"])
        return
    loaded = "the skill loaded" if row.grade["loaded"] else "the skill did not load"
    yield "Task", by_code, f"{loaded}, and the reply {'has' if by_code else 'lacks'} its code"
    if judged is None:
        yield "Judge", False, row.grade["grades"][1]["evidence"]
    else:
        yield "Judge", judged == by_code, f"it {'agrees' if judged == by_code else 'disagrees'} with a check by code"


def _cost(run: Run, estimated: Estimate) -> Seen:
    """To cost less than the estimate harms nobody."""
    low, usual, high = (dollars(cost) for cost in (estimated["low_usd"], estimated["cost_usd"], estimated["high_usd"]))
    detail = f"the calls cost {dollars(run.spent_usd)}, and were estimated at {usual} ({low} to {high})"
    return "Estimate", run.spent_usd <= estimated["high_usd"], detail
