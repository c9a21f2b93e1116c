"""Running task cases, each in a fresh workspace, and keeping what they leave."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgauge.benchmark.options import TaskOptions
from skillgauge.benchmark.output import Output, ToolCall
from skillgauge.cases.case import TaskCase
from skillgauge.catalog.skill import NEVER_SEARCHED, SKILL_FILE
from skillgauge.claude.capture import list_prices
from skillgauge.claude.outcome import STOPPED, Measured, Outcome, Unmeasured
from skillgauge.claude.prices import ASSUMED_PRICES, Prices
from skillgauge.claude.task import Task, is_settings, run_task
from skillgauge.runner.budget import Estimate
from skillgauge.runner.bundle import Bundle
from skillgauge.runner.run import Call, Run
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.files import upwards
from skillgauge.settings.paths import claude_config_folder, state_folder
from skillgauge.settings.schemas import Json
from skillgauge.store.outputs import TRANSCRIPT, WORKSPACE, output_folder

_MAX_TURNS = 40
_TIMEOUT_S = 900
_INLINE_SHELL = re.compile(r"(?:^|\s)!`[^`\n]+`|^```!", re.MULTILINE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """One run of a case, with a skill or, where `bundle` is None, with none."""

    case: TaskCase
    bundle: Bundle | None
    ordinal: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Attempt:
    """A finished run. `facts` go into its row of the record."""

    output: Output
    facts: Json


def why_not_run(case: TaskCase) -> str | None:
    """Return why a case cannot run here, apart from what it `needs`."""
    if case.skill.load_problem:
        return f"{case.skill.name} does not load: {case.skill.load_problem}"
    if settings := [name for name in case.inputs if is_settings(Path(name))]:
        return f"the input {settings[0]} would configure Claude Code or git"
    return case.problem


class Attempts:
    """Runs jobs. A job's key holds its prompt, inputs and skill and not its checks, so a new check reruns nothing."""

    def __init__(self, run: Run, options: TaskOptions) -> None:
        self.run, self.options = run, options
        self._input_keys: dict[TaskCase, str] = {}

    @cached_property
    def prices(self) -> Prices:
        return list_prices(self.run.claude.binary, self.run.claude.model) if self.run.claude else ASSUMED_PRICES

    @property
    def cost_each_usd(self) -> float:
        """A guess: half a dozen turns. The budget corrects it as runs end."""
        return self.prices.estimate(new=12_000, cached=90_000, output=2500)

    def estimate(self, jobs: Sequence[Job]) -> Estimate:
        distinct = self._distinct(jobs).values()
        calls = sum(not self._is_saved(job) for job in distinct)
        cost_usd = calls * self.cost_each_usd if calls else 0.0
        return Estimate(what="task runs", calls=calls, cost_usd=cost_usd, reused=len(distinct) - calls)

    def make(self, jobs: Sequence[Job]) -> list[Attempt | Unmeasured]:
        distinct = self._distinct(jobs)
        done = dict(zip(distinct, self.run.each("Task runs", list(distinct.values()), self._one), strict=True))
        return [done[self._key(job), job.ordinal] for job in jobs]

    def saved(self, job: Job) -> Attempt | Unmeasured:
        """Return a job's run if that needs no call."""
        return self._one(job) if self._is_saved(job) else STOPPED

    def _distinct(self, jobs: Sequence[Job]) -> dict[tuple[str, int], Job]:
        return {(self._key(job), job.ordinal): job for job in jobs}

    def _key(self, job: Job) -> str:
        case = job.case
        if case not in self._input_keys:
            self._input_keys[case] = digest({name: sha256_of(source) for name, source in case.inputs.items()})
        task = (case.prompt, self._input_keys[case], case.append_system_prompt, self._max_turns(case))
        arm = job.bundle and (job.bundle.key, self._is_forced(job.bundle))
        return digest("task", task, arm, sorted(self.options.allow_tools), self.run.setup)

    def _is_saved(self, job: Job) -> bool:
        saved = self.run.saved(self._key(job), job.ordinal)
        return saved is not None and (output_folder(saved.data["output"]) / TRANSCRIPT).exists()

    def _is_forced(self, bundle: Bundle) -> bool:
        return self.options.force_skill or not bundle.skill.model_invocable

    def _max_turns(self, case: TaskCase) -> int:
        return self.options.max_turns or case.max_turns or _MAX_TURNS

    def _one(self, job: Job) -> Attempt | Unmeasured:
        is_saved = self._is_saved(job)
        estimate_usd = 0.0 if is_saved else self.cost_each_usd
        call = Call(key=self._key(job), ordinal=job.ordinal, estimate_usd=estimate_usd, make=lambda: self._perform(job))
        outcome = self.run.trial(call, fresh=not is_saved)
        return _attempt(outcome) if isinstance(outcome, Measured) else outcome

    def _perform(self, job: Job) -> Outcome:
        assert self.run.claude is not None
        case, bundle = job.case, job.bundle
        with tempfile.TemporaryDirectory(dir=self.run.scratch, ignore_cleanup_errors=True) as name:
            workspace = Path(name)
            for place, source in case.inputs.items():
                (workspace / place).parent.mkdir(parents=True, exist_ok=True)
                (workspace / place).write_bytes(source if isinstance(source, bytes) else source.read_bytes())
            forced = _as_loaded(bundle, case.prompt) if bundle and self._is_forced(bundle) else ""
            task = Task(
                prompt=case.prompt,
                workspace=workspace,
                mount=bundle.mount if bundle else None,
                hidden=self._hidden(case),
                granted=self.options.allow_tools,
                instructions="\n\n".join(filter(None, (case.append_system_prompt, forced))),
                max_turns=self._max_turns(case),
                timeout_s=self.run.options.timeout_s or case.timeout_s or _TIMEOUT_S,
            )
            with self.run.budget.meter() as may_spend:
                outcome = run_task(self.run.claude, task, self.prices, self.run.stopping, may_spend)
            if isinstance(outcome, Unmeasured):
                return outcome
            loaded = bundle and (bool(forced) or _was_loaded(bundle, outcome.data["calls"]))
            inline = bool(loaded and bundle and _INLINE_SHELL.search(bundle.skill.front.body))
            return replace(outcome, data=_keep(outcome.data, task, case) | {"loaded": loaded, "skipped_shell": inline})

    def _hidden(self, case: TaskCase) -> list[Path]:
        """Every place where the skill, its cases or another run's answers lie."""
        *_, top = upwards(case.skill.folder)
        home = top if (top / ".git").exists() else case.skill.plugin.root if case.skill.plugin else case.skill.folder
        installed = (Path(claude_config_folder(), name) for name in ("skills", "plugins"))
        places = (home, Path(case.skill.identity), case.file, self.run.scratch, Path(state_folder()), *installed)
        return [place.resolve() for place in places if place.exists()]


def _as_loaded(bundle: Bundle, prompt: str) -> str:
    """Return the skill's body as Claude Code would hand it over."""
    values = {"${CLAUDE_SKILL_DIR}": bundle.folder, "${CLAUDE_PLUGIN_ROOT}": bundle.mount, "$ARGUMENTS": prompt}
    body = re.sub("|".join(map(re.escape, values)), lambda match: str(values[match[0]]), bundle.skill.front.body)
    return f"Follow this skill, which is already loaded. Its files are in {bundle.folder}.\n\n{body}"


def _was_loaded(bundle: Bundle, calls: Sequence[Json]) -> bool:
    return any(
        str(call["input"].get("skill")).removeprefix("/") in {*bundle.skill.call_names, bundle.skill.name}
        if call["name"] == "Skill"
        else call["input"].get("file_path") == str(bundle.folder / SKILL_FILE)
        for call in calls
        if not call["failed"]
    )


def _keep(data: Json, task: Task, case: TaskCase) -> Json:
    """Save a run's workspace and transcript, and return the rest of its data with the name of that folder."""
    name, created, changed = uuid.uuid4().hex, [], []
    transcript = json.dumps({"reply": data["reply"], "calls": data["calls"]})
    for folder, label in ((task.workspace, "."), (task.mount, "<skill>")):  # scratch paths differ between runs
        transcript = transcript.replace(json.dumps(str(folder))[1:-1], label) if folder else transcript
    try:
        (output_folder(name) / WORKSPACE).mkdir(parents=True)
        for place in _regular_files(task.workspace):
            copy = output_folder(name) / WORKSPACE / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(task.workspace / place, copy)
            if place not in case.inputs:
                created.append(place)
            elif sha256_of(copy) != sha256_of(case.inputs[place]):
                changed.append(place)
        (output_folder(name) / TRANSCRIPT).write_text(transcript, encoding="utf-8")
    except OSError as error:
        raise CannotMeasure(f"a task's output cannot be saved: {error}") from error
    rest = {key: value for key, value in data.items() if key not in ("reply", "calls")}
    return rest | {"output": name, "created": created, "changed": changed}


def _regular_files(workspace: Path) -> list[str]:
    """Links are left out, since one could lead a judge to any file of the user's."""
    found = []
    for folder, subfolders, files in os.walk(workspace):
        subfolders[:] = set(subfolders) - NEVER_SEARCHED
        paths = (Path(folder, name) for name in files)
        found += [path.relative_to(workspace).as_posix() for path in paths if path.is_file() and not path.is_symlink()]
    return sorted(found)


def _attempt(trial: Measured) -> Attempt:
    data, folder = trial.data, output_folder(trial.data["output"])
    transcript = json.loads((folder / TRANSCRIPT).read_bytes())
    output = Output(
        folder=folder / WORKSPACE,
        reply=transcript["reply"],
        calls=tuple(ToolCall(**call) for call in transcript["calls"]),
        created=tuple(data["created"]),
        changed=tuple(data["changed"]),
    )
    refused = [
        {"tool": call.name, "input": json.dumps(call.input, ensure_ascii=False)[:200]}
        for call in output.calls
        if call.refused
    ]
    facts = {key: data[key] for key in ("seconds", "tokens", "loaded", "hit_turn_limit", "sandboxed")} | {
        "cost_usd": trial.cost_usd,
        "model": trial.model,
        "reused": trial.saved_at is not None,
        "refused": refused + [{"tool": "inline shell", "input": "in SKILL.md"}] * data["skipped_shell"],
        "transcript": str(folder / TRANSCRIPT),
    }
    return Attempt(output=output, facts=facts)
