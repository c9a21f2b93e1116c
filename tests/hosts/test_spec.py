"""What makes two trials different, and so is never answered by the other's saved result."""

from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.discover import discover
from skillgauge.checks.kinds import Command, Prose
from skillgauge.experiment.options import RunOptions
from skillgauge.grading.options import TaskOptions
from skillgauge.grading.tasks import task_case
from skillgauge.hosts import host_named
from skillgauge.hosts.arm import listing_arm, task_arm
from skillgauge.hosts.spec import Arm, ModelSetup, Setup, SimulatorSetup, TrialSpec
from skillgauge.records.scene import CommandAnswer, Mock, Project, Repository, Scaffold, Scene, Turn
from skillgauge.settings.keys import key_of
from workshop import make_plugin, make_skill, write

CLAUDE = {"model": "m", "effort": "low", "endpoint": "", "version": "1"}


def test_only_these_fields_are_left_out_of_a_key():
    kinds = (
        TrialSpec,
        Arm,
        Setup,
        ModelSetup,
        SimulatorSetup,
        Scene,
        Turn,
        Repository,
        Project,
        Scaffold,
        CommandAnswer,
        Mock,
    )
    unkeyed = {one.name for kind in kinds for one in fields(kind) if not one.metadata.get("keyed", True)}
    assert unkeyed == {
        "ordinal",
        "whole_agents_key",
        "skill",
        "project",
        "plugins",
        "copies",
        "request_tokens",
        "message_tokens",
        "should_fire",
        "load_error",
        "left_out",
        "timeout_s",
        "hidden",
        "withheld",
        "folder",
        "problem",
    }


@pytest.fixture
def task_key(tmp_path):
    folder = make_skill(make_plugin(tmp_path / "p") / "skills/spell")
    file = write(tmp_path / "in.txt", "one")

    def task_key(claude=(), options=(), force=False, scene=(), flags=(), **changes):
        target = discover(folder)
        scene = Scene(**{"files": {"in.txt": file}, **dict(scene)})
        case = TaskCase(name="a", prompt="Do it", skill=target.skills[0], file=file, line=1, scene=scene)
        connection = SimpleNamespace(identity=SimpleNamespace(**CLAUDE | dict(claude)))
        run = SimpleNamespace(
            connection=connection,
            host=host_named(),
            is_on_claude=True,
            connection_to=lambda model: connection,
            options=RunOptions(**dict(flags)),
            warnings={},
            halt=print,
        )
        arm = task_arm(tmp_path, target.skills[0], target.groups[0], force=force)
        spec = task_case(run, replace(case, **changes), {"with": arm}, TaskOptions(**dict(options))).arms["with"]
        return key_of(spec)

    return task_key


@pytest.mark.parametrize(
    "change",
    [
        *({"claude": {name: "other"}} for name in CLAUDE),
        {"options": {"allow_tools": ("Bash",)}},
        {"options": {"max_turns": 2}},
        {"force": True},
        {"prompt": "Do that"},
        {"checks": (Command(text="", run="make"),)},
        {"flags": {"user": "Be terse"}},
        *({"scene": {"files": files}} for files in ({}, {"in.txt": b"two"}, {"other.txt": b"one"})),
    ],
    ids=str,
)
def test_a_task_is_run_again_when_this_changes(task_key, change):
    assert task_key(**change) != task_key()


def test_each_part_of_a_scene_is_in_the_key(task_key, tmp_path):
    def twice(n):
        script = write(tmp_path / f"{n}.sh", str(n))
        return {
            "history": (Turn(role="user", blocks=({"type": "text", "text": str(n)},)),),
            "files": {"a": script},
            "project": Project(files={"a": bytes([n])}),
            "git": Repository(changes={"a": script}),
            "setup": (str(n),),
            "scaffold": Scaffold(script=script, files={}, folder=tmp_path),
            "user_replies": (str(n),),
            "user": str(n),
            "max_user_turns": n,
            "commands": {"gh": (CommandAnswer(exit=n),)},
            "mocks": {"server": {"tool": Mock(body="", fixtures={"a": script})}},
            "environment": {"EVAL_A": str(n)},
            "instructions": str(n),
        }

    assert list(twice(1)) == [part.name for part in fields(Scene) if part.name != "problem"]
    keys = [task_key(scene={name: value}) for n in (1, 2) for name, value in twice(n).items()]
    assert len(set(keys)) == len(keys)


def test_a_task_is_run_again_when_a_file_changes(task_key, tmp_path):
    keys = [task_key()]
    for name in ("in.txt", "p/skills/spell/references/a.md", "p/skills/spell/SKILL.md"):
        file = tmp_path / name
        write(file, f"{file.read_text() if file.exists() else ''}More.")
        keys.append(task_key())
    assert len(set(keys)) == 4


def test_a_task_is_reused_whatever_its_checks_name_timeout_and_place(task_key):
    same = task_key(
        name="b", checks=(Prose(text="Kind"),), timeout_s=1, scene={"files": {"in.txt": b"one"}}, file=Path("x")
    )
    assert same == task_key()


@pytest.mark.parametrize("home", ["p", "project/.claude"])
def test_an_arm_knows_where_its_skill_lies(tmp_path, home):
    make_plugin(tmp_path / "p")
    target = discover(make_skill(tmp_path / home / "skills/pdf"))
    (skill,) = target.skills
    assert (task_arm(tmp_path, skill, target.groups[0]).folder_of(skill) / "SKILL.md").read_text() == skill.text


def test_a_trigger_trial_depends_on_descriptions_and_not_on_bodies(tmp_path):
    plugin = make_plugin(tmp_path / "p", ["pdf"])

    def key():
        return key_of(listing_arm(tmp_path, discover(plugin).groups))

    first = key()
    make_skill(plugin / "skills/pdf", body="Another body.")
    assert key() == first
    make_skill(plugin / "skills/pdf", "Another description.")
    second = key()
    write(plugin / "agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nHelp.")
    assert len({first, second, key()}) == 3
