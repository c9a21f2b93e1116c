"""What the records of several commands share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict, TypeVar

from skillgauge.stats.rates import Status
from skillgauge.text.phrases import counted, dollars, listed, shown

if TYPE_CHECKING:
    from typing_extensions import TypeIs

IN_OVERAGE = "your subscription's limit is used up, and calls are billed as extra usage"
# Why a model call says nothing about the skill.
Cause = Literal[
    "login",
    "limit",
    "setup",
    "cap",
    "rate",
    "overload",
    "outage",
    "timeout",
    "crash",
    "model",
    "unusable",
    "invalid",
    "skipped",
    "stopped",
]

CaseKind = Literal["trigger case", "task", "explained task", "compared task", "test prompt"]


class Record(TypedDict):
    schema_version: Literal[1]


class TargetRecord(Record):
    target: str


class MeasuredWith(TypedDict):
    """Without `host`, it is Claude Code. Only a host that can leave descriptions out of its list has `names_only`."""

    model: str | None
    cli_version: str | None
    host: NotRequired[str]
    names_only: NotRequired[bool]


class Routing(TypedDict, total=False):
    """`endpoint` is a host or a provider. `payer` is a phrase, such as "your API key".

    `mid_session` says that each trigger prompt followed an opening exchange. Where that was asked for and not done,
    `first_prompt_because` has the reason.
    """

    effort: str | None
    endpoint: str
    payer: str | None
    mid_session: bool
    first_prompt_because: str


class SkillRef(TypedDict):
    """Where another skill of the target has the same name, `label` adds the plugin or folder."""

    name: str
    path: str
    label: NotRequired[str]


class LeftSkill(SkillRef):
    """An `urgent` skill has changed or was failing."""

    urgent: bool


class Missing(TypedDict):
    """So many cases of some `skills` lack the calls named in `what`, wholly or in part, for one reason."""

    what: str
    cause: Literal[Cause, "unreadable", "no cases"]
    reason: str
    count: int
    skills: list[str]


class WrongTrials(TypedDict):
    wrong: int
    of: int


class ChangedCase(TypedDict):
    """`name` is a task's name, or else the prompt. `expected` is the skill that it is for, or a profile's axis."""

    kind: CaseKind
    name: str
    expected: str
    before: WrongTrials
    now: WrongTrials


class SinceLastRun(TypedDict):
    """So many cases are `compared` with their last verdict, which is from one of the `runs`."""

    runs: list[int]
    compared: int
    fixed: list[ChangedCase]
    broken: list[ChangedCase]


class RunLog(TargetRecord, MeasuredWith, Routing):
    """What every run saves, beside its command's own summary. `status` gives the exit code, and every view reads it.

    `gaps` are all that the run was asked for and did not measure. `stopped` says why it ended early, and `left` are
    the skills for which --fit had no room. `answered_by` names the models behind an alias or a deployment. `overage`
    says that a subscription paid for extra usage. `exported` is where --export wrote the run. With
    `assumed_prices`, the host did not know a model's price.

    `least_cap_usd` says that a rerun under the same cap would get no further, and about what cap would.

    `trial_flags` has, for each kind of case, the flags that changed its trials. `since_last_run` compares only runs
    that agree on those.
    """

    run: int
    status: Status
    gaps: list[Missing]
    cost_usd: float
    stopped: str | None
    overage: NotRequired[bool]
    assumed_prices: NotRequired[bool]
    answered_by: NotRequired[list[str]]
    exported: NotRequired[str]
    left: NotRequired[list[LeftSkill]]
    trial_flags: NotRequired[dict[str, str]]
    since_last_run: NotRequired[SinceLastRun]
    least_cap_usd: NotRequired[float]


class Estimate(TypedDict):
    """The calls of one kind that a run expects to make, after leaving out the `reused` ones that are saved.

    With --models, it is for the run on one `model`, whoever judges that.
    """

    what: str
    calls: int
    cost_usd: float
    low_usd: float
    high_usd: float
    reused: int
    model: NotRequired[str]


class CheaperWay(TypedDict):
    flags: str
    cost_usd: float


class TotalEstimate(TypedDict):
    """With --fit, it is for what the cap allows, of a whole that would cost `whole_usd`.

    `least_cap_usd` says that the cap has no room for even the first case, and about what cap has.
    """

    calls: int
    cost_usd: float
    low_usd: float
    high_usd: float
    max_cost_usd: float
    parts: list[Estimate]
    whole_usd: NotRequired[float]
    least_cap_usd: NotRequired[float]
    cheaper: NotRequired[list[CheaperWay]]


class ModelEstimate(TypedDict):
    model: str | None
    host: NotRequired[str]
    names_only: NotRequired[bool]
    named: str
    estimate: TotalEstimate


class ModelRun(RunLog):
    """One model's own record, among several. `named` is what --models called it, or else its host.

    Among several hosts, `label` names both the host and the model.
    """

    named: str
    label: NotRequired[str]


class RunningCost(TypedDict):
    """What drafted cases should cost each time that they run. Before they are drafted, that of the tasks is unknown."""

    triggers_usd: float
    tasks_usd: NotRequired[float]
    default_cap_usd: float


class DryRunRecord(TargetRecord, MeasuredWith, Routing):
    command: str
    dry_run: Literal[True]
    estimate: TotalEstimate
    running_cost: NotRequired[RunningCost]
    models: NotRequired[list[ModelEstimate]]
    warnings: NotRequired[list[str]]
    stopped: str | None


class ShardRow(TypedDict):
    """Part `index` of `count`. The parts of one run have the same `key`."""

    index: int
    count: int
    key: str


AutomaticKind = Literal["hook", "server", "monitor", "inline shell", "granted tools"]


class Location(TypedDict):
    file: str
    line: int | None


class LeftOut(TypedDict):
    name: str
    reason: str


def model_name(run: ModelRun) -> str:
    return run.get("label") or run["model"] or run["named"]


def is_dry_run(record: Mapping[str, object]) -> "TypeIs[DryRunRecord]":
    return "dry_run" in record


Named = TypeVar("Named", bound=SkillRef)


def labelled(skill: Named, label: str) -> Named:
    if label != skill["name"]:
        skill["label"] = label
    return skill


def label_of(skill: SkillRef) -> str:
    return skill.get("label", skill["name"])


def told_apart(skills: Iterable[SkillRef]) -> dict[str, str]:
    """Return a label by path for skills that may come from several targets. One that two share gains the path."""
    labels = {skill["path"]: label_of(skill) for skill in skills}
    counts = Counter(labels.values())
    return {path: label if counts[label] == 1 else f"{label} ({shown(path)})" for path, label in labels.items()}


def status_of(record: Mapping[str, object]) -> Status:
    """Return a run's `status`, or an offline gate's `verdict`. A command with no gate has neither."""
    word = record.get("status", record.get("verdict", "pass"))
    return "pass" if word == "pass" else "fail" if word == "fail" else "unmeasured"


def describe_estimate(estimate: TotalEstimate, payer: str | None) -> str:
    reused = sum(part["reused"] for part in estimate["parts"])
    saved = f" {reused} saved {'result is' if reused == 1 else 'results are'} reused." if reused else ""
    paid = f" It is paid with {payer}." if payer else ""
    if "least_cap_usd" in estimate:
        return (
            f"By the estimate, the cap of {dollars(estimate['max_cost_usd'])} has no room for even the first case. "
            f"That takes --max-cost {estimate['least_cap_usd']:.2f}, and all the cases would cost "
            f"{dollars(estimate['whole_usd'])} at list prices.{saved}{paid}"
        )
    if not estimate["calls"]:
        return f"No model call is needed.{saved}"
    calls, models = Counter[str](), dict.fromkeys(part["model"] for part in estimate["parts"] if "model" in part)
    for part in estimate["parts"]:
        calls[part["what"]] += part["calls"]
    parts = [counted(count, what.removesuffix("s")) for what, count in calls.items() if count]
    on = f" on {listed(list(models), len(models))}" if models else ""
    if "whole_usd" in estimate:
        saved += f" That is what fits under the cap. Everything would cost {dollars(estimate['whole_usd'])}."
    return (
        f"Estimated cost: {dollars(estimate['cost_usd'])} at list prices for about {listed(parts, len(parts))}{on} "
        f"({dollars(estimate['low_usd'])} to {dollars(estimate['high_usd'])}; cap {dollars(estimate['max_cost_usd'])})."
        f"{saved}{paid}"
    )


def describe_cheaper(estimate: TotalEstimate) -> list[str]:
    def price(way: CheaperWay) -> str:
        fits = ", which is within the cap" if way["cost_usd"] <= estimate["max_cost_usd"] else ""
        return f"{dollars(way['cost_usd'])}{fits}"

    return [f"{way['flags']}: {price(way)}" for way in estimate.get("cheaper", ())]
