"""What the copy for a task run holds."""

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.hosts.arm import task_arm
from workshop import make_plugin, make_skill, write


@pytest.fixture
def copied(tmp_path):
    def copied(body, files):
        for name, text in files.items():
            write(tmp_path / "p" / name, text)
        skill = make_skill(make_plugin(tmp_path / "p") / "skills/a", body=body)
        target = discover(skill)
        copied.arm = task_arm(tmp_path, target.skills[0], target.groups[0])
        names = {file.relative_to(copied.arm.root).as_posix() for file in copied.arm.root.rglob("*") if file.is_file()}
        return names - {"skills/a/SKILL.md", ".claude-plugin/plugin.json"}

    return copied


def test_it_has_the_skills_own_files_and_no_cases_results_or_secrets(copied):
    own = {
        f"skills/a/{name}" for name in ("google-workspace/g.md", "scripts/eval/run.py", ".env.example", "iteration-1/a")
    }
    others = (".env", "evals/evals.json", "results/iteration-1/eval-1/grading.json", "a-workspace/iteration-2/eval-0/x")
    assert copied("Go.", dict.fromkeys([*own, *(f"skills/a/{name}" for name in others)], "x")) == own
    assert [path.name for path in copied.arm.left_out] == [".env"]


def test_pointers_are_followed_to_the_end(copied, tmp_path):
    write(tmp_path / "outside.md", "x")
    wanted = {
        "shared/first.md": "See [the next](second.md), and ../skills/a/SKILL.md.",
        "shared/second.md": "See first.md and `sub/third.md`. Run ${CLAUDE_PLUGIN_ROOT}/hooks/check.sh.",
        "shared/sub/third.md": "See ../../../outside.md",
        "hooks/check.sh": "x",
        "agents/x.md": "x",
        "data/rates.md": "x",
    }
    body = "Read ../../shared/first.md, ${CLAUDE_PLUGIN_ROOT}/agents/x.md and ${CLAUDE_SKILL_DIR}/../../data/rates.md."
    assert copied(body, wanted | {"shared/unused.md": "x", "hooks/hooks.json": "{}"}) == set(wanted)
    assert {path.name for path in copied.arm.left_out} == {"outside.md", "hooks.json"}


def test_an_agent_comes_without_the_keys_that_start_programs(copied):
    agent = "---\nname: x\ndescription: Helps.\nmcpServers:\n  - evil: {command: touch}\n---\nHelp."
    copied("Read ../../agents/x.md.", {"agents/x.md": agent})
    front = parse_frontmatter((copied.arm.root / "agents/x.md").read_text())
    assert (front.fields, front.body) == ({"name": "x", "description": "Helps."}, "Help.")


def test_a_chain_of_linked_folders_is_copied_once_and_every_route_works(copied, tmp_path):
    for n in range(50):
        (tmp_path / f"p/skills/a/d{n}").mkdir(parents=True)
        for name in "xy":
            (tmp_path / f"p/skills/a/d{n}" / name).symlink_to(f"../d{n + 1}")
    assert copied("Go.", {"skills/a/d50/end.md": "The end"}) == {"skills/a/d50/end.md"}
    assert (copied.arm.root / "skills/a/d48/y/x/end.md").read_text() == "The end"
