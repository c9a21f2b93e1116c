"""Cases that need what only `claude plugin eval` has, run by it and read back as our own results."""

import os
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from skillgauge.benchmark.grading import run_row
from skillgauge.benchmark.output import Grade, no_facts
from skillgauge.cases.case import TaskCase
from skillgauge.cases.checks import Check
from skillgauge.cases.task_folders import eval_folder
from skillgauge.catalog.skill import NEVER_SEARCHED
from skillgauge.claude.plugin_eval import ARMS, EvalRequest, EvalRun, offers_plugin_eval, run_case
from skillgauge.claude.reaper import scratch_folder
from skillgauge.claude.user_setup import LOGIN_VARIABLES
from skillgauge.records.outcome import STOPPED, Outcome, Unmeasured
from skillgauge.records.tasks import TaskFacts, TaskRunRow
from skillgauge.runner.run import Run
from skillgauge.runner.spec import host_of, key_of
from skillgauge.runner.trials import task_usd
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.links import link_out
from skillgauge.store.trials import Address

_ITS_TIMEOUT_S = 300
_SETUP_AND_GRADING_S = 180
_WORKSPACE_TOOLS = ("Write", "Edit")
_GRANTED_TOOLS = ("Bash", "PowerShell", "WebFetch", "WebSearch")


def why_not_handed_off(run: Run, case: TaskCase, *, trust: bool) -> str | None:
    needs = f"it needs {' and '.join(case.needs)}, which only `claude plugin eval` provides"
    root = case.skill.plugin and case.skill.plugin.root
    if not root or root not in eval_folder(case).parents:
        return f"{needs}, and it is not in a plugin's eval folder"
    if case.file.parent.resolve() != root.resolve() / case.file.parent.relative_to(root):
        return f"{needs}, and its folder is a link, which a copy of the plugin would not hold"
    if not trust:
        return f"{needs}; pass --trust to let that run the plugin's scripts and hooks as you"
    if run.claude and not offers_plugin_eval(run.claude.binary):
        return f"{needs}, and Claude Code {run.claude.version} has no such command; update it"
    setup = run.claude and run.claude.setup
    if setup and "apiKeyHelper" in setup.settings and setup.environment.keys().isdisjoint(LOGIN_VARIABLES):
        return f"{needs}, and that does not pass apiKeyHelper on to its runs; set ANTHROPIC_API_KEY"
    return None


def hand_off(run: Run, case: TaskCase, *, runs: int, allow_tools: Sequence[str]) -> dict[str, list[TaskRunRow]]:
    """Return `runs` graded runs for each arm. Each pair is saved as it ends."""
    outcomes = _pairs(run, case, runs, _tools(case, allow_tools))
    asked, granted = ({tool.partition("(")[0] for tool in names} for names in (case.tools, _tools(case, allow_tools)))
    withheld = [tool for tool in _GRANTED_TOOLS if tool in asked - granted]
    return {arm: [_row(case, outcome, arm, withheld) for outcome in outcomes] for arm in ARMS}


def _tools(case: TaskCase, allow_tools: Sequence[str]) -> list[str]:
    return sorted({*allow_tools, *(tool for tool in _WORKSPACE_TOOLS if tool in case.tools)})


def _pairs(run: Run, case: TaskCase, runs: int, tools: Sequence[str]) -> Sequence[Outcome[dict[str, EvalRun]]]:
    assert case.skill.plugin
    claude, root = run.claude, case.skill.plugin.root
    if not claude:
        return [run.halted or STOPPED] * runs
    own = eval_folder(case)
    evals = _outside_skills(own.relative_to(root))
    case_file = evals / case.file.relative_to(own)
    each_s = run.options.timeout_s or (case.timeout_s or _ITS_TIMEOUT_S) + _SETUP_AND_GRADING_S

    def call(plugin: Path) -> Outcome[dict[str, EvalRun]]:
        request = EvalRequest(
            plugin=plugin,
            eval_folder=evals,
            case_file=case_file,
            allow_tools=tools,
            timeout_s=len(ARMS) * each_s,
            max_cost_usd=run.budget.cap_usd - run.budget.spent_usd,
        )
        return run_case(claude, request, run.stopping)

    with scratch_folder() as folder:
        try:
            plugin = shutil.copytree(root, folder / root.name, symlinks=True, ignore=partial(_left_out, own))
            os.renames(plugin / own.relative_to(root), plugin / evals)
            key = digest("plugin eval", key_of(host_of(claude)), tools, case_file.as_posix(), _contents(plugin))
        except OSError as error:
            return [Unmeasured(cause="unusable", detail=f"the plugin cannot be copied: {error}")] * runs
        addresses = (Address(dict[str, EvalRun], key, ordinal) for ordinal in range(runs))
        return [
            run.saved(one) or run.obstacle or run.make(one, len(ARMS) * task_usd(run.prices), partial(call, plugin))
            for one in addresses
        ]


def _outside_skills(evals: Path) -> Path:
    """The CLI refuses cases in skills/, where a run could read them. The same depth keeps paths to the root right."""
    return Path("evals-of-skills", *evals.parts[1:]) if evals.parts[0] == "skills" else evals


def _left_out(evals: Path, folder: str, names: list[str]) -> set[str]:
    out = {name for name in names if link_out(Path(folder, name), Path(folder))}
    return out | {name for name in names if name in NEVER_SEARCHED or Path(folder, name) == evals / "results"}


def _contents(plugin: Path) -> dict[str, str]:
    """Return a hash of every file, since a scaffold or a hook may read any."""
    files = (Path(folder, name) for folder, _, names in os.walk(plugin) for name in names)
    return {file.relative_to(plugin).as_posix(): sha256_of(file) for file in files if file.is_file()}


def _row(case: TaskCase, outcome: Outcome[dict[str, EvalRun]], arm: str, withheld: list[str]) -> TaskRunRow:
    """Its `refused` names each tool that was denied, or asked for and not granted."""
    if isinstance(outcome, Unmeasured):
        return run_row((), (), no_facts(), outcome.reason)
    one = outcome.data[arm]
    if one.cut_short:
        return run_row((), (), no_facts(), Unmeasured(cause="unusable", detail=one.cut_short).reason)
    facts: TaskFacts = {
        **no_facts(),
        "seconds": one.seconds,
        "cost_usd": one.cost_usd,
        "model": one.model,
        "reused": outcome.saved_at is not None,
        "refused": [{"tool": tool, "input": ""} for tool in (*one.refused, *withheld)],
    }
    return run_row(case.checks, [_grade(check, one.graders) for check in case.checks], facts)


def _grade(check: Check, graders: Mapping[str, tuple[bool, str]]) -> Grade:
    """A grader that threw is broken, unless it only found that the run left no such file."""
    if check.name not in graders:
        return Grade(passed=None, evidence="`claude plugin eval` did not apply this grader in this arm.")
    passed, explanation = graders[check.name]
    is_broken = explanation.startswith("grader threw") and not explanation.endswith("does not exist")
    return Grade(passed=None if is_broken else passed, evidence=explanation)
