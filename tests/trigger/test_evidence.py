"""Evidence belongs to a skill's content and a model, and a failure follows the skill."""

import shutil

import pytest

from responders import by_description
from workshop import make_plugin, make_skill, write, write_cases

VAGUE = "Helps with things. Use when the user needs help."


@pytest.fixture
def k1(run):
    def k1(target, *flags, name="pdf", **variables):
        skills = run("score", target, *flags, "--format", "json", **variables).json["skills"]
        skill = next(row for row in skills if row["name"] == name)
        return skill["evidence"]["trigger"]["state"], skill["floors"]

    return k1


def test_a_failure_outlives_a_move_an_edit_and_a_rename(run, api, office, k1, tmp_path):
    make_skill(office / "skills/pdf", VAGUE)
    assert run("trigger", office, "--runs", 1).code == 1
    moved = office.rename(tmp_path / "moved")
    assert (k1(moved), k1(moved, name="sheets")) == (("fresh", ["K1"]), ("fresh", []))
    make_skill(moved / "skills/pdf", "Merges documents. Use when the user wants pages combined.")
    assert k1(moved) == ("stale", ["K1"])

    shutil.rmtree(moved / "skills/pdf")
    make_skill(moved / "skills/papers", VAGUE)
    write_cases(moved, {"Get these pages combined": "papers"})
    assert k1(moved, name="papers") == ("stale", ["K1"])
    stranger = make_plugin(tmp_path / "stranger", ["notes"], name="other")
    assert k1(stranger, name="notes") == ("missing", [])


def test_a_namesake_in_another_project_is_not_blamed(run, api, k1, tmp_path):
    first, second = (tmp_path / name / ".claude/skills/pdf" for name in "ab")
    write_cases(make_skill(first, VAGUE), {"Get these pages combined": "pdf"})
    assert run("trigger", first, "--runs", 1).code == 1
    assert k1(make_skill(second)) == ("missing", [])


def test_each_model_keeps_its_own_result(run, api, office, k1):
    api.respond = lambda request: {} if "haiku" in request.body["model"] else by_description(request)
    small = run("trigger", office, "--runs", 1, "--model", "haiku", "--format", "json").json["model"]
    assert k1(office) == ("fresh", ["K1"]), "with no other result, the latest counts"
    assert run("trigger", office, "--runs", 1).code == 0
    assert run("trigger", office, "--runs", 1, "--model", "haiku").code == 1
    assert k1(office) == ("fresh", []), "the user's own model comes before a later run"
    assert [k1(office, "--model", name) for name in ("haiku", small)] == [("fresh", ["K1"])] * 2
    assert k1(office, ANTHROPIC_MODEL=small) == ("fresh", ["K1"])
    assert k1(office, "--model", "sonnet") == ("missing", [])
    write(office / "skillgauge.yaml", "model: haiku")
    assert small in run("score", office).out and k1(office) == ("fresh", ["K1"])
