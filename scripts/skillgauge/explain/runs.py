"""What is judged: a task run or a real use of the skill, in one form."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.file_use import FileUse
from skillgauge.checks.output import Output
from skillgauge.explain.events import Event, Timeline, shortened, visible_events
from skillgauge.explain.instructions import Instruction
from skillgauge.grading.material import deliverables
from skillgauge.grading.tasks import load_calls, read_task
from skillgauge.hosts.spec import Arm, TrialSpec
from skillgauge.records.explain import ArmName
from skillgauge.records.outcome import Measured
from skillgauge.records.tasks import Hindrance
from skillgauge.records.transcript import ARM_LABEL, Transcript, Trial
from skillgauge.text.masking import masked


@dataclass(frozen=True, kw_only=True, eq=False)
class SkillRun:
    """One run to judge. Runs of the same case have an equal `case`, and `name` is that case's name in reports.

    `read` lists the skill's files that the run read or ran. `loaded` is None in the arm without the skill.
    `had(instruction)` is false if the run used a version of the skill without that instruction.
    """

    case: object
    name: str
    arm: ArmName = "with_skill"
    timeline: Timeline = field(default_factory=lambda: Timeline(()))
    loaded: bool | None = None
    read: Collection[str] = ()
    hindrances: Sequence[Hindrance] = ()
    transcript: str | None = None
    had: Callable[[Instruction], bool] = lambda instruction: True


def task_run(case: TaskCase, spec: TrialSpec, trial: Measured[Trial], arm: Arm, files: Sequence[str]) -> SkillRun:
    """Read a run of either arm. `arm` is the one with the skill, which says what to hide."""
    run, transcript, folder = read_task(case, spec, trial), trial.data.transcript, mounted_at(arm)
    assert isinstance(run.output, Output)
    earlier = (Event(kind=line["role"], text=line["text"], is_early=True) for line in run.output.history)
    is_loaded = spec.arm.is_forced or not spec.arm.skill
    loads = load_calls(Transcript(events=tuple(transcript.loads)), arm)  # failed ones too, which show the baseline
    acts = visible_events(transcript.events, loads, FileUse(folder, files), is_loaded=is_loaded)
    events = [*earlier, Event(kind="user", text=case.prompt), *acts]
    if transcript.reply and not any(event.kind == "assistant" and transcript.reply in event.text for event in events):
        events.append(Event(kind="assistant", text=transcript.reply))
    if run.output.aborted:
        events.append(Event(kind="note", text=f"The run was stopped here. {run.output.aborted}"))
    return SkillRun(
        case=case,
        name=case.name,
        arm="with_skill" if spec.arm.skill else "without_skill",
        timeline=shortened([*events, *_files_left(run.output)], lambda text: masked(text.replace(f"{folder}/", ""))),
        loaded=run.facts["loaded"],
        read=FileUse(folder, files).read_in(run.output.calls),
        hindrances=run.facts.get("hindrances", ()),
        transcript=run.facts["transcript"],
    )


def mounted_at(arm: Arm) -> str:
    """Return the skill's folder as saved transcripts name it."""
    assert arm.skill and arm.root
    return "/".join((ARM_LABEL, *arm.folder_of(arm.skill).relative_to(arm.root).parts))


def _files_left(output: Output) -> Iterator[Event]:
    """Yield each file that the run wrote, unless one call already shows all of it."""
    written = {str(value).strip() for call in output.calls if not call["failed"] for value in call["input"].values()}
    for title, text in deliverables(output, [*output.created, *output.changed]).texts:
        if text.strip() not in written:
            yield Event(kind="file", title=title.removeprefix("file "), text="as the run left it", result=text)
