"""What makes two trials different, and so is never answered by the other's saved result."""

from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillgauge.benchmark.options import TaskOptions
from skillgauge.benchmark.task_runs import task_specs
from skillgauge.cases.case import TaskCase
from skillgauge.cases.checks import Prose
from skillgauge.catalog.discover import discover
from skillgauge.runner.arm import listing_arm, task_arm
from skillgauge.runner.options import RunOptions
from skillgauge.runner.spec import Arm, Host, Scene, Setup, TrialSpec, key_of
from workshop import make_plugin, make_skill, write

CLAUDE = {"model": "m", "effort": "low", "endpoint": "", "version": "1"}


def test_only_these_fields_are_left_out_of_a_key():
    kinds = (TrialSpec, Scene, Arm, Setup, Host)
    unkeyed = {one.name for kind in kinds for one in fields(kind) if not one.metadata.get("keyed", True)}
    assert unkeyed == {
        "ordinal",
        "skill",
        "project",
        "plugins",
        "request_tokens",
        "load_error",
        "left_out",
        "timeout_s",
        "hidden",
    }


@pytest.fixture
def task_key(tmp_path):
    folder = make_skill(make_plugin(tmp_path / "p") / "skills/spell")
    file = write(tmp_path / "in.txt", "one")

    def task_key(claude=(), options=(), force=False, **changes):
        skill = discover(folder).skills[0]
        case = TaskCase(name="a", prompt="Do it", skill=skill, file=file, line=1, inputs={"in.txt": file})
        run = SimpleNamespace(
            claude=SimpleNamespace(**CLAUDE | dict(claude)), options=RunOptions(), scratch=tmp_path, cautions={}
        )
        arm = task_arm(tmp_path, skill, force=force)
        (spec,) = task_specs(run, replace(case, **changes), [arm], TaskOptions(**dict(options)))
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
        {"append_system_prompt": "Be brief"},
        {"inputs": {}},
        {"inputs": {"in.txt": b"two"}},
        {"inputs": {"other.txt": b"one"}},
    ],
    ids=str,
)
def test_a_task_is_run_again_when_this_changes(task_key, change):
    assert task_key(**change) != task_key()


def test_a_task_is_run_again_when_a_file_changes(task_key, tmp_path):
    keys = [task_key()]
    for name in ("in.txt", "p/skills/spell/references/a.md", "p/skills/spell/SKILL.md"):
        file = tmp_path / name
        write(file, f"{file.read_text() if file.exists() else ''}More.")
        keys.append(task_key())
    assert len(set(keys)) == 4


def test_a_task_is_reused_whatever_its_checks_name_timeout_and_place(task_key):
    same = task_key(name="b", checks=(Prose(text="Kind"),), timeout_s=1, inputs={"in.txt": b"one"}, file=Path("x"))
    assert same == task_key()


@pytest.mark.parametrize("home", ["p", "project/.claude"])
def test_an_arm_knows_where_its_skill_lies(tmp_path, home):
    make_plugin(tmp_path / "p")
    skill = discover(make_skill(tmp_path / home / "skills/pdf")).skills[0]
    assert (task_arm(tmp_path, skill).folder_of(skill) / "SKILL.md").read_text() == skill.text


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
