"""A repository is only data: none of its settings makes git start a program."""

import os
import shutil

import pytest

from skillgauge.catalog.changes import Changes
from skillgauge.compare.versions import load_versions
from skillgauge.settings.errors import BadInput
from workshop import commit_all, git, make_skill, write


@pytest.fixture
def program(tmp_path):
    """A program that leaves a mark. The test fails if it has run."""
    file = write(tmp_path / "program", f"#!/bin/sh\necho \"$0 $*\" >>'{tmp_path}/mark'\nexit 1\n")
    file.chmod(0o755)
    yield file
    assert not (tmp_path / "mark").exists(), (tmp_path / "mark").read_text()


def arm(repository, program, name="x"):
    """Name the program wherever git takes one, and make git look into every file."""
    write(repository / ".git/info/attributes", f"* filter={name} diff=x\n")
    for key in (f"filter.{name}.clean", f"filter.{name}.smudge", "diff.x.textconv", "diff.x.command", "diff.external"):
        git(repository, "config", "--file", ".git/more", key, program)
    for key, value in {"include.path": "more", f"filter.{name}.required": "true", "core.fsmonitor": program}.items():
        git(repository, "config", key, value)
    for hook in ("post-index-change", "reference-transaction"):
        (repository / ".git/hooks").mkdir(exist_ok=True)
        shutil.copy(program, repository / ".git/hooks" / hook)
    os.utime(repository / ".git/index", (1, 1))  # no newer than the files, so git does not trust their dates


@pytest.mark.parametrize(("name", "kind"), [("x", "clean"), ("x", "process"), ("a=b.c", "clean")])
def test_no_program_runs_for_since_or_compare(run, office, program, tmp_path, name, kind):
    commit_all(office)
    arm(office, program, name)
    git(office, "config", f"filter.{name}.{kind}", program)
    os.utime(office / "skills/pdf/SKILL.md", (9, 9))
    write(office / "skills/sheets/notes.txt", "New")
    index = (office / ".git/index").read_bytes()
    ran = run("score", office, "--since", "HEAD", "--format", "json", GIT_CONFIG=os.devnull)
    assert [skill["name"] for skill in ran.json["skills"]] == ["sheets"], "a new date is no change"
    assert load_versions("HEAD", str(office / "skills/pdf"), None, (), tmp_path)[0].skills[0].name == "pdf"
    assert (office / ".git/index").read_bytes() == index


def test_a_submodule_runs_nothing_and_its_edits_count(office, program):
    inner = office / "skills/inner"
    commit_all(make_skill(inner))
    commit_all(office)
    arm(inner, program)
    assert not Changes(office, "HEAD").touches(inner)
    assert not Changes(office, "HEAD").is_untracked(inner / "SKILL.md")
    make_skill(inner, body="")
    assert Changes(office, "HEAD").touches(inner)


def test_a_missing_object_is_not_fetched(office, program, tmp_path):
    commit_all(office)
    blob = git(office, "rev-parse", "HEAD:skills/pdf/SKILL.md").strip()
    (office / ".git/objects" / blob[:2] / blob[2:]).unlink()
    settings = {"url": office, "promisor": "true", "uploadpack": program}
    for key, value in settings.items():
        git(office, "config", f"remote.origin.{key}", value)
    make_skill(office / "skills/pdf")
    changes = Changes(office, "HEAD")
    assert (changes.touches(office / "skills/pdf"), changes.earlier_text(office / "skills/pdf/SKILL.md")) == (True, "")
    with pytest.raises(BadInput, match="partial clone"):
        load_versions("HEAD", str(office / "skills/pdf"), None, (), tmp_path)


def test_a_linked_skill_is_found_at_a_revision(tmp_path):
    project = tmp_path / "project"
    (project / ".claude/skills").mkdir(parents=True)
    (project / ".claude/skills/rates").symlink_to(make_skill(project / "lib/rates"))
    commit_all(project)
    make_skill(project / "lib/rates", body="New.")
    old, new = load_versions("HEAD", str(project / ".claude/skills/rates"), None, (), tmp_path)
    assert ["New." in target.skills[0].text for target in (old, new)] == [False, True]
