"""Refining texts, starting skills and packaging them."""

import re
import zipfile

import pytest

from responders import agent_of, by_agent, material
from skillgauge.compare.rubric import STANDARD_RUBRIC, criteria_of
from workshop import make_plugin, make_skill, write

API = ("--judge", "api")


def loop(scores, task=None, **agents):
    """The reviser writes each text of `scores` after the first in turn, and the critic gives each its score."""
    revisions = list(scores)[1:]

    def critic(request):
        text = material(request, "text").strip()
        return {"score": scores[text], "feedback": [{"quote": "", "problem": f"Weak: {text}", "fix": "Mend it"}]}

    return by_agent(
        task, critic=critic, reviser=lambda request: {"text": revisions.pop(0), "changes": "Reworded."}, **agents
    )


def test_any_text_is_revised_with_all_feedback_until_the_target(run, api, tmp_path):
    file = write(tmp_path / "note.md", b"---\r\ntitle: Note\r\n---\r\nfirst\r\n")
    api.respond = loop({"first": 5, "second": 4, "third\ndraft": 9})
    ran = run("refine", file, "--rubric", "No jargon", *API)
    assert (
        "5 to 9 out of 10; the target was reached" in ran.out
        and "Round 1: 4, no better" in ran.out
        and "+third" in ran.out
    )
    last = [request for request in api.requests if agent_of(request) == "reviser"][-1]
    assert all(text in last.prompt for text in ("Weak: first", "Weak: second", "No jargon"))
    assert (material(last, "text"), file.read_bytes().endswith(b"first\r\n")) == ("first\n", True)
    assert run("refine", file, "--rubric", "No jargon", *API, "--apply", "--format", "json").json["applied"]
    assert (file.read_bytes(), len(api.requests)) == (b"---\r\ntitle: Note\r\n---\r\nthird\r\ndraft\r\n", 5)


def test_frontmatter_that_is_not_yaml_survives(run, api, tmp_path):
    head = "---\nname: a\n  b: [\n---\n"
    api.respond = loop({"first": 5, "second": 9})
    file = write(tmp_path / "agent.md", f"{head}first\n")
    assert (run("refine", file, *API, "--apply").code, file.read_text()) == (0, f"{head}second\n")
    assert material(api.requests[0], "file name") == "agent.md", "by which the critic tells the kind of text"


def test_a_plateau_ends_the_loop_with_the_best_version(run, api, tmp_path):
    api.respond = loop({"first": 5, "second": 7, "third": 7, "fourth": 6, "unreached": 10})
    record = run("refine", write(tmp_path / "prompt.txt", "first"), *API, "--rounds", 9, "--format", "json").json
    assert (record["score"], record["ending"], "+second" in record["diff"]) == (7, "two rounds brought no gain", True)


def test_a_skills_revision_is_refused_by_the_score_and_by_blind_comparison(run, api, tmp_path):
    def comparator(request):
        a, b = (5, 2) if material(request, "Output A: final reply") == "deep" else (2, 5)
        sides = {side: {"strengths": [], "weaknesses": []} for side in "ab"}
        return sides | {
            "explanation": "",
            "scores": [{"criterion": name, "a": a, "b": b} for name in criteria_of(STANDARD_RUBRIC)],
        }

    original = "Dig deep.\n```\nunclosed"
    skill = make_skill(tmp_path / "dig", body=original)
    write(skill / "evals/evals.json", {"evals": [{"name": n, "prompt": f"Task {n}"} for n in ("one", "two", "six")]})
    write(
        tmp_path / "dig-workspace/iteration-1/feedback.json",
        {"reviews": [{"run_id": "eval-1-one-without_skill-run-1", "feedback": "Too dry"}]},
    )
    api.respond = loop(
        {original: 5, "See [this](references/gone.md).": 10, "Skim it.": 10},
        lambda request: {"text": "deep" if "Dig deep" in request.raw else "shallow"},
        rubric_writer=lambda request: {"groups": STANDARD_RUBRIC},
        comparator=comparator,
        analyzer=lambda request: {},
    )
    record = run("refine", skill, *API, "--apply", "--format", "json").json
    assert [row["refused"][:31] for row in record["rounds"][1:]] == [
        "it lowers the score: the link l",
        "blind comparison preferred the ",
    ]
    assert (record["improved"], record["applied"]) == (False, False)
    reviser = next(request for request in api.requests if agent_of(request) == "reviser")
    assert 'the output for "Task one", made without the skill: Too dry' in reviser.prompt
    assert "Lint: this code fence is never closed" in reviser.prompt
    said = run("history", "--show", record["run"]).said
    assert "feedback.json held 1 note" in said and "Too dry" in said and "won 0, lost 3, tied 0" in said


@pytest.mark.parametrize(("later", "kept"), [({"second": 9}, True), ({"second": 4, "first ": 9}, False)])
def test_feedback_is_acted_on_although_the_critic_is_content(run, api, tmp_path, later, kept):
    file, feedback = write(tmp_path / "note.md", "first\n"), write(tmp_path / "feedback.json", {"intro": "Too dry"})
    api.respond = loop({"first": 9, **later})
    ran = run("refine", file, "--feedback", feedback, *API)
    assert "Too dry" in next(request for request in api.requests if agent_of(request) == "reviser").prompt
    assert ("+second" in ran.out, "no revision that answers your feedback was kept" in ran.said) == (kept, not kept)
    assert "nothing is needed" not in ran.said


def test_feedback_on_another_skill_is_refused(run, tmp_path):
    skills = make_plugin(tmp_path / "kit", ["dig", "mow"]) / "skills"
    for skill, names in (("dig", ["lawn", "both"]), ("mow", ["lawn-edges", "both"])):
        write(skills / skill / "evals/evals.json", {"evals": [{"name": name, "prompt": name} for name in names]})
    on_both = {"reviews": [{"run_id": "eval-2-both-with_skill-run-1", "feedback": "Too dry"}]}
    write(tmp_path / "exported/benchmark.json", {"metadata": {"skill_name": "mow"}})
    foreign = {
        "named.json": on_both | {"skill_name": "mow"},
        "kit/skills/mow-workspace/iteration-1/feedback.json": on_both,
        "exported/feedback.json": on_both,
        "by-case.json": {"eval-1-lawn-edges-with_skill": "Too dry"},
    }
    for name, content in foreign.items():
        ran = run("refine", skills / "dig", "--feedback", write(tmp_path / name, content))
        assert (ran.code, 'is feedback on "mow"' in ran.said) == (2, True), name
    own = run("refine", skills / "dig", "--feedback", write(tmp_path / "own.json", on_both))
    assert own.code == 3, "it gets as far as the missing login"


def test_a_new_skill_lints_has_cases_and_packages_without_its_secrets(run, tmp_path):
    skill = tmp_path / ".claude/skills/release-notes"
    assert run(
        "new", "release-notes", "--description", "Writes notes: #1. Use when a release is cut.", "--format", "json"
    ).json["files"]
    assert [run("new", name).code for name in ("release-notes", "Bad Name", "../up", "none")] == [2] * 4
    assert [case["kind"] for case in run("cases", "list", "--format", "json").json["cases"]] == [
        "trigger",
        "trigger",
        "task",
    ]
    for secret in (".env", "token.json", "scripts/client_secret_1.json", "gcp-service-account.json"):
        write(skill / secret, "TOKEN=1")
    write(skill / "scripts/run.sh", "#!/bin/sh\n").chmod(0o755)
    (skill / "outside.txt").symlink_to(write(tmp_path / "private.txt", "mine"))
    ran = run("package", skill)
    assert "token.json: it may hold a secret" in ran.out and "outside.txt: a link" in ran.out
    assert re.search(r"- \.env, .*: it may hold a secret", ran.out) and "[placeholder-body]" in ran.out
    with zipfile.ZipFile(tmp_path / "release-notes.skill") as archive:
        assert archive.namelist() == ["release-notes/SKILL.md", "release-notes/scripts/run.sh"]
        assert archive.infolist()[1].external_attr >> 16 & 0o100


def test_package_is_gated_on_portable_lint(run, tmp_path):
    ran = run("package", make_skill(tmp_path / "local", extra="argument-hint: x"), "--format", "json")
    assert (ran.code, [finding["rule"] for finding in ran.json["findings"]], list(tmp_path.glob("*.skill"))) == (
        1,
        ["unportable-key"],
        [],
    )


def test_package_refuses_to_lose_a_linked_file_or_to_replace_another_archive(run, tmp_path):
    skill = make_skill(tmp_path / "guide", body="Read [the notes](notes.md), and keep your key in `.env`.")
    for name, text in {
        "notes.md": "Notes",
        ".env": "A=1",
        ".gitignore": "notes.md",
        "design-tokens.json": "{}",
    }.items():
        write(skill / name, text)
    assert [one["message"][:26] for one in run("package", skill, "--format", "json").json["findings"]] == [
        "notes.md would be left out"
    ]
    (skill / ".gitignore").unlink()
    for _ in ("new", "replaced"):
        files = run("package", skill, "--output", skill / "guide.zip", "--format", "json").json["files"]
        assert files == ["SKILL.md", "design-tokens.json", "notes.md"]
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as photos:
        photos.writestr("cat.jpg", "cat")
    assert "was not replaced" in run("package", skill, "--output", "photos.zip").err


def test_package_names_a_huge_file_without_reading_it(run, tmp_path):
    skill = make_skill(tmp_path / "guide")
    with open(skill / "data.bin", "wb") as sparse:
        sparse.truncate(5 * 1024**3)
    ran = run("package", skill)
    assert (ran.code, "guide/data.bin is 5,120 MB" in ran.err, list(tmp_path.glob("*.skill"))) == (2, True, [])
