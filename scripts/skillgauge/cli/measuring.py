"""The options of commands that call a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillgauge.cli.gating import chosen_gate, fail_on_option, gate_option, validate_option
from skillgauge.cli.hosts import chosen_setups
from skillgauge.cli.tasks import allow_tools_option
from skillgauge.cli.values import FILE, Flags, Function, Number, Percentage, names_in, options
from skillgauge.experiment.options import Fit, JudgeOptions, RunOptions, Shard
from skillgauge.text.host_names import CLAUDE
from skillgauge.trigger.options import TriggerOptions

if TYPE_CHECKING:
    from skillgauge.catalog.target import Target
    from skillgauge.records.scene import Project
    from skillgauge.score.evaluate import Evaluation
    from skillgauge.settings.config import Config


def _shard(context: click.Context, option: click.Parameter, text: str | None) -> Shard | None:
    numbers = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text or "")
    if text is not None and not (numbers and 1 <= int(numbers[1]) <= int(numbers[2])):
        raise click.BadParameter("expected a part and a count, such as 2/4. Parts count from 1.")
    return Shard(int(numbers[1]), int(numbers[2])) if numbers else None


def _models(context: click.Context, option: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
    names = names_in(values)
    if values and not names:
        raise click.BadParameter("expected models with commas between, such as haiku,sonnet.")
    return names


models_option = click.option(
    "--models", metavar="A,B", multiple=True, callback=_models, help="Run on each model. Fail if any of them fails."
)
model_option = click.option("--model", metavar="MODEL", help="A model id or alias.  [default: your own]")
run_options = options(
    model_option,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 64),
        metavar="N",
        help="Model calls to make at once.  [default: from 8 to 24, as the API and memory allow]",
    ),
    click.option(
        "--timeout",
        type=Number(0, 86_400, min_open=True),
        metavar="SECONDS",
        help="The time limit for one call.  [default: 120 for a trigger trial, 300 for an answer, 900 for a task]",
    ),
    click.option(
        "--max-cost",
        type=Number(0),
        metavar="USD",
        default=RunOptions.max_cost_usd,
        show_default=True,
        help="The cap: stop at this cost, counted at the API's list prices.",
    ),
    click.option("--fresh", is_flag=True, help="Make every call again, even if it is saved."),
    click.option("--dry-run", is_flag=True, help="Print the calls and their cost, and make none."),
)
cases_option = click.option(
    "--cases", "case_files", type=FILE, metavar="FILE", multiple=True, help="Read only these cases. Repeatable."
)
shard_option = click.option(
    "--shard", metavar="I/N", callback=_shard, help="Run only part I of N, for `skillgauge merge` to join."
)
fit_option = click.option(
    "--fit", is_flag=True, help="Measure as much as --max-cost allows. Run it again to measure the rest."
)
picking_options = options(
    click.option(
        "--failed", is_flag=True, help="Run only the cases that failed last time. A pass of only some cases exits 3."
    ),
    click.option(
        "--case",
        "case_patterns",
        metavar="PATTERN",
        multiple=True,
        help="Only cases with this in their name or prompt, where * is any text. Repeatable.",
    ),
)
scheduler_options = options(picking_options, fit_option, shard_option, models_option, run_options)
strict_option = click.option(
    "--strict", is_flag=True, help="Exit 3 when --fit leaves a skill out, or a case cannot be read."
)
strict_cases_option = click.option("--strict", is_flag=True, help="Exit 3 when a case or a case file is left out.")
with_installed_option = click.option(
    "--with-installed", is_flag=True, help="Let your other installed skills compete too."
)
scene_options = options(
    click.option(
        "--project",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="Run each case that has no files in a copy of this project.",
    ),
    click.option("--user", metavar="TEXT", help="Have a model play the user in tasks, following this brief."),
    click.option(
        "--trust",
        is_flag=True,
        help="Run the cases' own commands. In tasks, also run the skill's !`commands` and the plugin's hooks.",
    ),
    click.option(
        "--no-sandbox", is_flag=True, help="Let commands run where there is no sandbox. For throwaway machines."
    ),
)
judge_options = options(
    click.option(
        "--judge",
        type=click.Choice(["claude", "api"]),
        help="Judge through Claude Code (the default), or with an API key.",
    ),
    click.option("--judge-model", metavar="MODEL", help="The Claude model that judges.  [default: the run's first]"),
    click.option("--batch", is_flag=True, help="Judge in a Message Batch, at half price. Implies --judge api."),
)


def trigger_options(threshold_variable: str | None = None) -> Callable[[Function], Function]:
    return options(
        cases_option,
        click.option(
            "--threshold",
            type=Percentage(),
            envvar=threshold_variable,
            show_envvar=True,
            metavar="PERCENT",
            help="The share of cases that must be right.  [default: 90]",
        ),
        click.option(
            "--runs", type=click.IntRange(1, 100), metavar="N", help="Trials per case.  [default: 1 to 5, as needed]"
        ),
        click.option(
            "--max-turns",
            type=click.IntRange(1, 50),
            metavar="N",
            default=TriggerOptions.max_turns,
            show_default=True,
            help="Turns a trial may take.",
        ),
        click.option(
            "--mid-session/--no-mid-session",
            default=None,
            help="Send each prompt after a greeting, which costs less, or with none.  [default: mid-session]",
        ),
        with_installed_option,
        allow_tools_option,
        scene_options,
    )


def evaluation_options(threshold_variable: str | None = None) -> Callable[[Function], Function]:
    no_judge = click.option("--no-judge", is_flag=True, help="Do not have a model review the skill's text.")
    return options(
        gate_option,
        fail_on_option,
        validate_option,
        trigger_options(threshold_variable),
        judge_options,
        no_judge,
        run_options,
    )


def chosen_run(flags: Flags, config: Config) -> RunOptions:
    setups = chosen_setups(flags, config.model)
    if setups.hosts[1:] and flags.get("shard"):
        raise click.UsageError("Several hosts do not go with --shard. Shard and merge each host by itself.")
    if setups.models and flags.get("shard"):
        raise click.UsageError("--models does not go with --shard. Shard and merge each model with --model.")
    if flags.get("fit") and flags.get("shard"):
        raise click.UsageError("--fit does not go with --shard, since `merge` needs every case.")
    picking = "--failed" if flags.get("failed") else "--case" if flags.get("case_patterns") else None
    for name in ("shard", "update_baseline"):
        if picking and flags.get(name):
            raise click.UsageError(f"{picking} does not go with --{name.replace('_', '-')}, which needs every case.")
    judging = _chosen_judge(flags) if "judge" in flags else JudgeOptions()
    if CLAUDE not in setups.hosts:
        judging = replace(judging, model=judging.model or config.model)
    return replace(
        setups,
        jobs=flags["jobs"],
        timeout_s=flags["timeout"],
        max_cost_usd=flags["max_cost"],
        fresh=flags["fresh"],
        dry_run=flags["dry_run"],
        shard=flags.get("shard"),
        project=_project(flags),
        user=(flags.get("user") or "").strip(),
        trust=flags.get("trust", False),
        no_sandbox=flags.get("no_sandbox", False),
        mid_session=config.mid_session if (given := flags.get("mid_session", False)) is None else given,
        strict=flags.get("strict", False),
        case_patterns=flags.get("case_patterns", ()),
        only_failed=flags.get("failed", False),
        fit=Fit() if flags.get("fit") else None,
        judging=judging,
    )


def chosen_fit(flags: Flags, target: Target, *, for_tasks: bool = False) -> RunOptions:
    """Return the run's options, with the order of the skills if --fit is given."""
    run = chosen_run(flags, target.config)
    if not flags.get("fit"):
        return run
    from skillgauge.experiment.models import joint_fit
    from skillgauge.score.needs import fit_for

    fits = [fit_for(target, setup, for_tasks=for_tasks) for setup in run.setups]
    return replace(run, fit=joint_fit(fits))


def _project(flags: Flags) -> Project | None:
    if not flags.get("project"):
        return None
    from skillgauge.cases.project import read_project

    return read_project(flags["project"], flags.get("case_files", ()))


def chosen_trigger(flags: Flags, target: Target) -> TriggerOptions:
    percent = target.config.threshold if flags["threshold"] is None else flags["threshold"]
    return TriggerOptions(
        threshold=percent / 100,
        runs=flags["runs"],
        max_turns=flags["max_turns"],
        with_installed=flags["with_installed"],
        case_files=flags["case_files"],
        allow_tools=flags.get("allow_tools", ()),
    )


def _chosen_judge(flags: Flags) -> JudgeOptions:
    if flags["batch"] and flags["judge"] == "claude":
        raise click.UsageError("--batch needs an API key, so it does not go with --judge claude.")
    with_key = flags["judge"] == "api" or flags["batch"]
    return JudgeOptions(backend="api" if with_key else "claude", batch=flags["batch"], model=flags["judge_model"])


def chosen_evaluation(flags: Flags, target: Target) -> Evaluation:
    from skillgauge.score.evaluate import Evaluation

    return Evaluation(
        gate=chosen_gate(flags, target),
        # A change sets the order of its cases, so --fit needs no order of skills there.
        run=chosen_run(flags, target.config) if flags.get("since") else chosen_fit(flags, target),
        trigger=chosen_trigger(flags, target),
        judge=not flags["no_judge"],
        validate=not flags["no_validate"],
    )
