"""When a process that has run a task may run another. Its next requests must be those of a new process."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.transcript import ASK, READING_TOOLS, Trial
from skillgauge.scene.mocks import mocked_tools

# A rewind undoes these. A shell keeps its folder and its jobs, and other tools leave tasks, schedules or a mode.
_UNDONE = frozenset({"Skill", *READING_TOOLS, "Write", "Edit", "ToolSearch", "TodoWrite", ASK})
_READ_ONCE = frozenset({"claude.md", "claude.local.md", "agents.md", ".claude", ".git"})


def may_run_warm(spec: TrialSpec) -> bool:
    """Tell whether a trial may reuse a process.

    A process reads CLAUDE.md and git's state only once, and keeps listing a skill whose `paths` have matched.
    """
    scene, arm = spec.scene, spec.arm
    is_a_project = scene.project or scene.git or _has_instructions(scene.files)
    return not (spec.runs_commands or is_a_project or (arm.project and _waits_for_paths(arm.project)))


def leaves_nothing(spec: TrialSpec, trial: Trial) -> bool:
    undone = _UNDONE.union(mocked_tools(spec.scene))
    return (
        all(call["name"] in undone or call["refused"] for call in trial.transcript.calls)
        and not any(event.subagent for event in trial.transcript.events)
        and not (trial.output and _has_instructions(trial.output.created))
    )


def _has_instructions(places: Iterable[str]) -> bool:
    return any(not _READ_ONCE.isdisjoint(place.lower().split("/")) for place in places)


@lru_cache
def _waits_for_paths(project: Path) -> bool:
    return any(
        b"paths" in file.read_bytes().partition(b"\n---")[0] for file in project.glob(".claude/skills/*/SKILL.md")
    )
