"""Evidence that is exported on one machine counts on another, as a claim."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from measuring import measure
from responders import by_description
from skillgauge.cases.project import read_project
from skillgauge.catalog.discover import discover
from skillgauge.experiment.options import RunOptions
from skillgauge.hosts.arm import uncopied_listing_arm
from skillgauge.score.export import export_evidence
from skillgauge.score.needs import fit_for
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store
from workshop import commit_all, git, make_plugin, make_skill, write, write_cases

FILE = ".skillgauge/evidence.jsonl"
KEY = "sk-ant-api03-" + "q7Zr2Lx9Vb4Nc8Mk1Jh5Gf3Ds6Ap0Wy7Te2Ru9Io"


@pytest.fixture
def on(monkeypatch, tmp_path):
    """Move to another machine's state."""
    return lambda machine: monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "machines" / machine))


def export(root):
    return export_evidence(discover(root))


def k1(root, name="pdf", **gate):
    row = next(row for row in score(discover(root), Gate(**gate))["skills"] if row["name"] == name)
    trigger = row["evidence"]["trigger"]
    return trigger["state"], "shared" if trigger["shared"] else "local", "fail" if "K1" in row["floors"] else "pass"


def edit(root, name="pdf", old="Use when", new="Use it when"):
    file = root / "skills" / name / "SKILL.md"
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def shared(office, on):
    """A plugin whose file says that pdf fails and sheets passes, seen from a machine that has measured nothing."""
    on("ann")
    measure(office, "pdf", False, 10)
    measure(office, "sheets", True, 10)
    export(office)
    on("bob")
    return office


def test_a_theft_that_was_measured_on_a_laptop_fails_elsewhere(run, api, office, tmp_path, home):
    api.respond = lambda request: {"skill": "demo:pdf"} if "pivot" in request.prompt else by_description(request)
    assert run("evaluate", office, "--runs", 1, "--no-validate").code == 1
    assert run("evidence", "export", office, "--format", "json").json["failing"] == ["pdf", "sheets"]
    text = (office / FILE).read_text()
    assert not any(private in text for private in (str(tmp_path), str(home), "127.0.0.1", "sk-dummy"))
    assert "pivot" not in text
    assert text.splitlines() == sorted(text.splitlines())
    assert "none changed" in run("evidence", "export", office / "skills/pdf").out
    assert (office / FILE).read_text() == text

    here = run("score", office, "--format", "json").json["skills"]
    clone, other = shutil.copytree(office, tmp_path / "ci/work"), {"SKILLGAUGE_HOME": str(tmp_path / "other")}
    there = run("score", clone, "--format", "json", **other).json["skills"]
    assert [(row["score"], row["criteria"]) for row in there] == [(row["score"], row["criteria"]) for row in here]
    assert [[evidence["shared"] for evidence in rows[0]["evidence"].values()] for rows in (here, there)] == [
        [False] * 2,
        [True] * 2,
    ]
    evidence = there[0]["evidence"]["trigger"]
    assert evidence["failed_prompts"] == ["Add a pivot table"], "from the case file here"
    assert f"({evidence['model']}, shared {evidence['measured_at'][:10]})" in run("score", clone, **other).out
    assert run("score", clone, "--no-shared", **other).code == 0
    alone = run("trigger", clone, "--skill", "pdf", "--runs", 1, **other)
    assert (alone.code, "Add a pivot table" in alone.out) == (1, True), "the shared theft is repeated"


def test_prompts_from_an_ignored_case_file_stay_on_their_machine(run, api, office, tmp_path):
    private = write(office / "private.tsv", "Our merger pivot\tsheets\nPages combined\tpdf\n")
    write(office / ".gitignore", "private.tsv\n")
    api.respond = lambda request: {"skill": "demo:pdf"}
    assert run("trigger", office, "--cases", private, "--runs", 1).code == 1
    assert run("evidence", "export", office).code == 0
    exported = (office / FILE).read_text()
    assert "merger" not in exported

    private.unlink()
    api.respond, api.requests, other = by_description, [], {"SKILLGAUGE_HOME": str(tmp_path / "other")}
    scored = run("score", office, **other)
    assert (scored.code, "[the case at private.tsv:1]" in scored.said) == (1, True)
    run("evidence", "export", office, **other)
    assert (office / FILE).read_text() == exported
    run("trigger", office, "--skill", "pdf", "--runs", 1, **other)
    assert api.requests and not any("the case at" in request.prompt for request in api.requests)


@pytest.mark.parametrize("machine", ["ann", "bob"])
@pytest.mark.parametrize("has_listing_key", [True, False], ids=["today", "0.2.0"])
@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("# Steps", "# Other steps", "fresh"),
        ("name: pdf", "name: pdf\nallowed-tools: Read", "fresh"),
        ("Use when", "Use it when", "stale"),
        ("name: pdf", "name: papers", "stale"),
        ("name: pdf", "name: pdf\nwhen_to_use: For scans", "stale"),
        ("name: pdf", "name: pdf\npaths: docs/**", "stale"),
    ],
)
def test_trigger_evidence_goes_stale_only_with_what_the_model_chooses_on(
    office, on, machine, has_listing_key, old, new, state
):
    on("ann")
    key = {"listing_key": discover(office / "skills/pdf").skills[0].listing_key}
    measure(office, "pdf", True, 10, **(key if has_listing_key else {}))
    export(office)
    edit(office, old=old, new=new)
    on(machine)
    row = score(discover(office), Gate())["skills"][0]
    assert row["evidence"]["trigger"]["state"] == state
    assert bool(fit_for(discover(office), RunOptions(), for_tasks=False).urgent) == (state == "stale")
    assert (row["name"] in export(office)["unmeasured"]) == (state == "stale")
    assert ("listing_key" in (office / FILE).read_text()) == has_listing_key


def test_after_a_body_edit_a_pass_clears_the_failure_and_new_cases_still_count(office):
    measure(office, "pdf", False, 10)
    edit(office, old="# Steps", new="# Other steps")
    assert k1(office) == ("fresh", "local", "fail")
    measure(office, "pdf", True, 11)
    edit(office, old="# Other steps", new="# Last steps")
    assert k1(office) == ("fresh", "local", "pass")
    write_cases(office, {"Split this": "pdf"})
    assert k1(office) == ("stale", "local", "pass")


@pytest.mark.parametrize("has_listing_key", [True, False], ids=["today", "0.2.0"])
def test_a_body_that_the_list_quotes_is_part_of_the_evidence_and_of_the_trials(tmp_path, has_listing_key):
    root = tmp_path / ".claude"
    write(root / "skills/pdf/SKILL.md", "---\nname: pdf\n---\nMerges pages.\n")
    write_cases(root / "skills/pdf", {"Merge these": "pdf"})
    before = discover(root)
    measure(root, "pdf", True, 10, **({"listing_key": before.skills[0].listing_key} if has_listing_key else {}))
    assert k1(root)[0] == "fresh"
    edit(root, old="Merges pages", new="Bakes bread")
    assert k1(root)[0] == "stale"
    assert len({uncopied_listing_arm(target.groups)[0].skills_key for target in (before, discover(root))}) == 2


def test_a_pass_goes_stale_and_a_failure_holds(shared, tmp_path):
    assert (k1(shared), k1(shared / "skills/sheets", "sheets")) == (
        ("fresh", "shared", "fail"),
        ("fresh", "shared", "pass"),
    )
    assert [skill.name for skill in fit_for(discover(shared), RunOptions(), for_tasks=False).urgent] == ["pdf"]
    description = discover(shared / "skills/pdf").skills[0].description
    edit(shared), edit(shared, "sheets")
    assert (k1(shared), k1(shared, "sheets")) == (("stale", "shared", "fail"), ("stale", "shared", "pass"))
    shutil.rmtree(shared / "skills/pdf")
    make_skill(shared / "skills/papers", description)
    write_cases(shared, {"Get these pages combined": "papers"})
    assert k1(shared, "papers") == ("stale", "shared", "fail")
    export(shared)
    assert (k1(shared, "papers"), '"skills/pdf"' in (shared / FILE).read_text()) == (("stale", "shared", "fail"), False)
    write(shared / "skillgauge.yaml", "shared_evidence: false")
    assert k1(shared, "papers")[0] == "missing"


def test_only_a_later_local_pass_clears_a_shared_failure(shared):
    measure(shared, "pdf", True, 5)
    assert k1(shared) == ("fresh", "shared", "fail")
    measure(shared, "pdf", True, 15)
    assert k1(shared) == ("fresh", "local", "pass")
    write(shared / FILE, (shared / FILE).read_text().replace("2020-01-10", "2999-01-10"))
    assert k1(shared) == ("fresh", "local", "pass"), "a date in the future outdoes nothing"


@pytest.mark.parametrize("kind", ["with_installed", "in_project"])
def test_a_shared_failure_keeps_its_kind_of_run(office, on, kind):
    measure(office, "pdf", False, 10, **{kind: True})
    export(office)
    on("bob")
    measure(office, "pdf", True, 15)
    assert k1(office) == ("fresh", "shared", "fail")


def test_a_later_run_that_reused_its_trials_clears_it_too(shared, tmp_path):
    measure(shared, "pdf", True, 5)
    with closing(sqlite3.connect(tmp_path / "machines/bob/store.sqlite3", isolation_level=None)) as store:
        store.execute("UPDATE runs SET started_at = '2020-02-01T00:00:00+00:00'")
    assert k1(shared) == ("fresh", "local", "pass")


@pytest.mark.parametrize("how", ["alike", "on another model", "before an edit", "under today's threshold"])
def test_a_shared_pass_never_lifts_a_local_failure(office, on, how):
    on("bob")
    if how == "under today's threshold":
        measure(office, "pdf", True, 1, cases={"passed": 6, "failed": 4, "unmeasured": 0})
    else:
        measure(office, "pdf", False, 1, *(["claude-haiku-5", "haiku"] if how == "on another model" else []))
    if how == "before an edit":
        edit(office)
    on("ann")
    measure(office, "pdf", True, 20)
    export(office)
    on("bob")
    assert k1(office)[1:] == ("local", "fail")


def test_the_measurers_own_model_counts_unless_another_is_named_or_yours(office, on, monkeypatch):
    measure(office, "pdf", False, 1)
    measure(office, "pdf", True, 2, "claude-haiku-5", "haiku")
    export(office)
    on("ci")
    assert (k1(office)[2], k1(office, model="haiku")[2], k1(office, model="opus")[0]) == ("fail", "pass", "missing")
    monkeypatch.setenv("ANTHROPIC_MODEL", "haiku")
    assert k1(office)[2] == "pass"


def test_an_export_keeps_the_lines_of_others_and_later_ones(shared):
    before = (shared / FILE).read_text()
    measure(shared, "pdf", True, 5)
    assert (export(shared)["summary"]["added"], (shared / FILE).read_text()) == (0, before)
    measure(shared, "pdf", True, 15)
    assert export(shared)["summary"] == {"lines": 4, "added": 2, "removed": 2}
    assert (shared / FILE).read_text().splitlines()[2:] == before.splitlines()[2:]
    shutil.rmtree(shared / "skills/sheets")
    write_cases(shared, {"Get these pages combined": "pdf"})
    assert export(shared)["summary"] == {"lines": 2, "added": 0, "removed": 2}


def test_nothing_is_written_with_nothing_measured(office):
    assert (export(office)["file"], (office / ".skillgauge").exists()) == (None, False)


def test_two_branches_merge_and_since_sees_the_changed_lines(shared, on, run):
    commit_all(shared)
    for branch, name, passed in (("one", "pdf", True), ("two", "sheets", False)):
        git(shared, "checkout", "-q", "-b", branch, "main")
        on(branch)
        measure(shared, name, passed, 20)
        export(shared)
        commit_all(shared)
    on("ci")
    assert [row["name"] for row in run("score", shared, "--since", "main", "--format", "json").json["skills"]] == [
        "sheets"
    ]
    git(shared, "merge", "-q", "--no-edit", "one")
    assert (k1(shared)[2], k1(shared, "sheets")[2], export(shared)["summary"]["lines"]) == ("pass", "fail", 4)


def test_nothing_private_is_exported(office, tmp_path, home):
    prompt = "Join the merger papers"
    measure(office, "pdf", False, 1, "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/claude-x", prompt=prompt)
    remark = {**DEDUCTION, "file": "SKILL.md", "fix": f"In {office}/a.pdf, {home}/b.pdf and /Users/ann/c.pdf: {KEY}"}
    with Store() as store:
        store.write(
            "UPDATE evidence SET data = json_set(data, '$.filler', json(?)) WHERE kind = 'judge'", (json.dumps(remark),)
        )
    elsewhere = [str(write(tmp_path / "private/cases.tsv", "Our secret plan\tsheets\n"))]
    measure(office, "sheets", False, 1, "llm.corp.example/claude-y", prompt="Our secret plan", case_files=elsewhere)
    measure(office, "sheets", True, 2, "claude-z", case_files=elsewhere)
    assert [row["name"] for row in export(office)["left_out"]] == ["sheets"]
    text = (office / FILE).read_text()
    assert "In ./a.pdf, ~/b.pdf and ~/c.pdf: [credential]" in text
    assert not any(word in text for word in ("Join", str(tmp_path), "123456789012", "corp", "secret", "private"))
    assert '"trigger","model":"claude-z"' not in text


def test_the_file_is_no_part_of_a_skill_or_a_project(run, tmp_path, on):
    skill = make_skill(tmp_path / "pdf")
    write_cases(skill, {"Get these pages combined": "pdf"})
    measure(skill, "pdf", False, 1)
    assert export(skill)["file"] == str(skill / FILE)
    commit_all(skill)
    on("bob")
    assert k1(skill) == ("fresh", "shared", "fail")
    assert list(read_project(skill, ()).files) == ["SKILL.md"]
    assert zipfile.ZipFile(run("package", skill, "--format", "json").json["archive"]).namelist() == ["pdf/SKILL.md"]


def changed(text, kind="trigger", data=None, **fields):
    line = next(fields for fields in map(json.loads, text.splitlines()) if fields["kind"] == kind)
    return json.dumps(line | {"measured_at": "2020-06-01T00:00:00Z", "data": line["data"] | (data or {})} | fields)


SAVED = {
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "repeated and blank lines": lambda text: f"{text}\n\n{text}".rstrip(),
}
DEDUCTION = {"criterion": "K9", "file": "../../../secret", "line": 1, "quote": "", "fix": ""}
DAMAGED = {
    "merge conflict": lambda text: "<<<<<<< HEAD\n=======\n>>>>>>> main",
    "not valid JSON": lambda text: text[:90] + "\n" + '{"a":' * 5000,
    "no JSON object": lambda text: "[1]",
    "wrong type": lambda text: changed(text, model=3),
    "newer skillgauge": lambda text: '{"schema_version": 2}',
    "counts": lambda text: changed(text, data={"cases": {"passed": 0, "failed": 0, "unmeasured": 1}}),
    "criteria": lambda text: changed(text, "judge", {"values": {"K1": 1, "K4": 1, "K7": 1, "K8": 1, "K9": 1}}),
    "too long": lambda text: changed(text, data={"case_files": ["x" * 300]}),
    "date": lambda text: changed(text, measured_at="soon"),
    "leads out": lambda text: "\n".join(
        [
            changed(text, data={"case_files": [place]})
            for place in ("../cases.tsv", "/cases.tsv", "out/cases.tsv", ".env", "prompt.md")
        ]
        + [changed(text, skill="../x"), changed(text, "judge", {"deductions": [DEDUCTION]})]
    ),
}


@pytest.mark.parametrize("how", [*SAVED, *DAMAGED])
def test_sound_lines_count_whatever_surrounds_them(shared, tmp_path, how):
    (shared / "out").symlink_to(tmp_path)
    text, clean = (shared / FILE).read_text(), score(discover(shared), Gate())
    write(shared / FILE, SAVED[how](text) if how in SAVED else f"{DAMAGED[how](text)}\n{text}")
    record = score(discover(shared), Gate())
    assert record["skills"] == clean["skills"]
    assert [how in warning for warning in record["evidence_warnings"]] == ([True] if how in DAMAGED else [])
    export(shared)
    assert (shared / FILE).read_text() == ('{"schema_version": 2}\n' if "newer" in how else "") + text


@pytest.mark.parametrize("cause", ["over the limit", "leads out"])
def test_a_huge_or_linked_file_is_neither_read_nor_replaced(shared, tmp_path, run, cause):
    if cause == "leads out":
        (shared / ".skillgauge").symlink_to((shared / ".skillgauge").rename(tmp_path / "outside"))
    else:
        write(shared / FILE, (shared / FILE).read_text() + "\n" * 6_000_000)
    ran = run("score", shared)
    assert (ran.code, "Warning: " in ran.out, cause in ran.out) == (0, True, True)
    with pytest.raises(BadInput, match=cause):
        export(shared)


def test_a_file_above_the_repository_is_not_its_own(shared, tmp_path):
    (shared / ".skillgauge").rename(tmp_path / ".skillgauge")
    assert k1(shared)[1] == "shared"
    commit_all(shared)
    assert k1(shared)[0] == "missing"


def test_only_a_run_on_a_skills_own_target_ages_its_evidence(office, tmp_path):
    measure(office, "pdf", True, 1, named="sonnet")
    other = make_plugin(tmp_path / "other", ["slides"], name="other")
    measure(other, "slides", True, 2, "claude-haiku-5")
    assert k1(office)[0] == "fresh"
    measure(office, "sheets", True, 3, "claude-haiku-5")
    assert k1(office)[0] == "aged"
