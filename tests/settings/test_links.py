"""A checkout's links are followed while they stay inside it, and nothing is written through one that does not."""

import json
import re

import pytest

from saved import saved_records
from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.discover import discover, discover_all
from skillgauge.catalog.skill_files import working_files
from skillgauge.compare.saved import saved_pairs
from skillgauge.compare.versions import load_versions
from skillgauge.hosts.arm import listing_arm
from skillgauge.improve.edits import PendingEdit
from skillgauge.improve.notes import usual_feedback_file
from skillgauge.lint.inspection import inspect_target
from skillgauge.profile.instructions import load_instructions
from skillgauge.report.workspace import export
from skillgauge.score.saved_reviews import judged_files
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import replace_file
from workshop import commit_all, make_plugin, make_skill, write

PRIVATE = "---\nname: pdf\ndescription: Use when private-words come up.\n---\nprivate-words\n"


def link(place, to):
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    place.symlink_to(to)
    return place


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    return make_plugin(tmp_path / "repo/plugin", ["pdf"])


@pytest.fixture
def private(tmp_path):
    return write(tmp_path / "outside/private.md", PRIVATE)


def is_read(path):
    return not discover(path).skills[0].unreadable


@pytest.mark.parametrize(
    ("mark", "folder", "to", "is_followed"),
    [
        (".git/HEAD", "a/skills/pdf", "shared/x.md", True),
        (".claude-plugin/plugin.json", "skills/pdf", "shared/x.md", True),
        ("README.md", "skills/pdf", "skills/shared/x.md", True),
        ("README.md", ".claude/skills/pdf", ".claude/shared/x.md", True),
        ("README.md", "skills/pdf", "shared/x.md", False),
        ("README.md", "pdf", "x.md", False),
        (".git/HEAD", "skills/pdf", "../x.md", False),
        (".git/HEAD", "skills/pdf", ".git/config", False),
        (".git/HEAD", "skills/pdf", ".env.local", False),
        (".git/HEAD", "skills/pdf", ".claude/settings.local.json", False),
        (".git/HEAD", "skills/pdf", ".claude/shared/x.md", True),
    ],
)
def test_how_far_a_link_may_lead(tmp_path, mark, folder, to, is_followed):
    top = tmp_path / "top"
    write(top / mark, {"name": "demo"})
    page = link(make_skill(top / folder) / "page.md", write(top / to, PRIVATE))
    found = working_files(discover(top / folder).skills[0], ())
    assert (page in found.files.values(), page not in found.left_out) == (is_followed, is_followed)
    assert is_read(link(top / folder / "SKILL.md", top / to).parent) == is_followed


def test_a_task_copy_takes_a_linked_sibling_and_nothing_behind_another_link(plugin, tmp_path, private):
    link(plugin / "skills/far", make_skill(tmp_path / "elsewhere/far"))
    link(plugin / "shared", private.parent)
    skill = make_skill(plugin / "skills/pdf", body="Read ../far/SKILL.md and ../../shared/private.md.")
    found = working_files(discover(skill).skills[0], ())
    assert [*found.files.values()] == [plugin / "skills/far/SKILL.md"]
    assert [*found.left_out] == [plugin / "shared/private.md"]


def test_a_revision_has_what_its_links_lead_to_and_a_dead_link_is_named(tmp_path):
    skill = make_plugin(tmp_path / "repo/plugin", ["pdf"]) / "skills/pdf"
    write(tmp_path / "repo/shared/a.md", "A fact.")
    link(tmp_path / "repo/hop", "shared")
    for name, to in {"pages": "../../../hop", "gone.md": "../../../gone.md", "loop": "loop/x"}.items():
        link(skill / name, to)
    commit_all(tmp_path / "repo")
    for version in load_versions("HEAD", str(skill), None, (), tmp_path):
        found = working_files(version.skills[0], ())
        assert [file.read_text() for file in found.files.values()] == ["A fact."]
        assert [path.name for path in found.left_out] == ["gone.md", "loop"]


def test_a_personal_skills_copy_holds_no_login_or_transcript(home):
    names = (".credentials.json", "projects/a/b.jsonl", "shared/x.md")
    login, transcript, page = (write(home / ".claude" / name, "x") for name in names)
    skill = make_skill(home / ".claude/skills/pdf", body=" ".join(f"../../{name}" for name in names))
    linked = link(skill / "notes.md", login)
    found = working_files(discover(skill).skills[0], ())
    assert ([*found.files.values()], set(found.left_out)) == ([page], {login, transcript, linked})


def test_a_named_folder_stands_for_a_repository_and_never_widens_one(tmp_path, plugin, private):
    link(tmp_path / "loose/skills/pdf/SKILL.md", write(tmp_path / "loose/shared/x.md", PRIVATE))
    assert is_read(tmp_path / "loose")
    link(plugin / "skills/pdf/SKILL.md", link(plugin / "hop.md", private))
    assert [bool(skill.unreadable) for skill in discover(tmp_path).skills] == [False, True]


def test_a_home_folder_under_git_is_no_checkout(home):
    (home / ".git").mkdir()
    assert not is_read(link(home / "Downloads/pdf/SKILL.md", write(home / "diary.md", PRIVATE)).parent)


def test_linked_skills_and_named_files_are_read(plugin, tmp_path, private):
    assert is_read(link(plugin / "skills/far", make_skill(tmp_path / "elsewhere/far")))
    files = [link(plugin / "skills" / name / "SKILL.md", private) for name in ("pdf", "docx")]
    assert [skill.unreadable for skill in discover_all(files).skills] == [None, None]


def test_a_dotfile_managers_links_are_read_and_written(home, private):
    stowed = make_skill(home / "dotfiles/claude/.claude/skills/pdf") / "SKILL.md"
    file = link(home / ".claude/skills/pdf/SKILL.md", stowed)
    agent = link(home / ".claude/agents/mine.md", private)
    link(home / "skillgauge.yaml", write(home / "dotfiles/gauge.yaml", "gate: 50"))
    target = discover(home / ".claude/skills")
    assert (target.skills[0].unreadable, target.config.gate, target.groups[0].read(agent)) == (None, 50, PRIVATE)
    replace_file(file, b"new")
    assert stowed.read_bytes() == b"new"
    assert not is_read(link(file, private).parent)


def test_a_linked_skill_file_is_refused_by_name_and_nothing_is_sent_or_packed(run, api, plugin, private, tmp_path):
    link(plugin / "skills/pdf/SKILL.md", private)
    write(plugin / "skillgauge.yaml", "rules: {unreadable-skill: off}")
    for command in ("cases draft", "profile", "package"):
        ran = run(*command.split(), plugin / "skills/pdf")
        assert (ran.code, "SKILL.md is a link that leads out" in ran.err) == (2, True), ran.said
    assert (api.requests, list(tmp_path.glob("*.skill"))) == ([], [])


@pytest.mark.parametrize(
    ("place", "rule"),
    [
        ("skills/pdf/references/a.md", "link-leads-out"),
        ("skills/pdf/references", "link-leads-out"),
        ("commands/a.md", "broken-command"),
        ("agents", "broken-agent"),
        ("hooks/hooks.json", "broken-hooks-file"),
        (".claude-plugin/plugin.json", "broken-plugin"),
    ],
)
def test_lint_names_a_link_out_and_no_prompt_holds_its_text(plugin, private, tmp_path, place, rule):
    if "references" in place:
        make_skill(plugin / "skills/pdf", body="Fill the form as references/a.md says.\n")
    write(private.with_name("a.md"), PRIVATE)
    link(plugin / place, private if "." in place else private.parent)
    target = discover(plugin)
    inspection = inspect_target(target, validate=place.endswith("plugin.json"))
    (form,) = inspection.forms.values()
    (finding,) = (*form.findings, *inspection.shared)
    assert (finding.rule, "link" in finding.message, set(form.values.values())) == (rule, True, {1})
    copied = listing_arm(tmp_path, target.groups).project.parent.rglob("*.*")
    texts = [*judged_files(target.skills[0]).values(), *(file.read_text() for file in copied if file.is_file())]
    assert "private-words" not in "".join(texts)


def test_a_monorepos_shared_reference_is_checked_and_judged(plugin):
    make_skill(plugin / "skills/pdf", body="Fill the form as references/a.md says.\n")
    link(plugin / "skills/pdf/references/a.md", write(plugin.parent / "shared/a.md", "A fact.\n"))
    target = discover(plugin)
    assert inspect_target(target, validate=False).forms[target.skills[0]].findings == ()
    assert judged_files(target.skills[0])["references/a.md"] == "A fact.\n"


@pytest.mark.parametrize(
    ("place", "load"),
    [
        ("skillgauge.yaml", load_suite),
        (".claude-plugin/marketplace.json", load_suite),
        ("evals/cases.tsv", load_suite),
        ("skills/pdf/evals/more.json", load_suite),
        ("skills/pdf/evals/more.json", load_tasks),
        ("evals/one/prompt.md", load_tasks),
        ("evals/one/graders/a.md", load_tasks),
    ],
)
def test_settings_and_cases_behind_a_link_out_are_refused(plugin, private, place, load):
    write(plugin / "evals/one/case.yaml", {"execution": {"prompt": "Fill it"}, "graders": [{"type": "llm"}]})
    link(plugin / place, private)
    try:
        said = "\n".join(map(str, load(discover(plugin)).faults))
    except BadInput as refusal:
        said = str(refusal)
    assert re.search(f"{place}.* a link that leads out", said) and "private-words" not in said


def test_cases_are_read_through_a_link_that_stays_inside_or_is_named(plugin, tmp_path):
    file = link(plugin / "evals/cases.tsv", write(plugin.parent / "shared/a.txt", "Fill it\tpdf\n"))
    assert len(load_suite(discover(plugin)).triggers) == 1
    link(file, write(tmp_path / "mine/cases.tsv", "Sign it\tpdf\n"))
    assert len(load_suite(discover(plugin), [file]).triggers) == 1
    file.unlink()
    folder = link(plugin / "skills/pdf/evals", tmp_path / "mine")
    suite = load_suite(discover(plugin))
    assert (suite.triggers, "evals:1: the folder is a link that leads out" in suite.warnings[0]) == ((), True)
    assert len(load_suite(discover(plugin), [folder]).triggers) == 1


def test_feedback_and_saved_outputs_are_not_read_through_a_link_out(plugin, private):
    link(plugin / "skills/pdf-workspace/feedback.json", private)
    link(plugin / "old/first/outputs", private.parent)
    with pytest.raises(BadInput, match=r"feedback\.json is a link"):
        usual_feedback_file(discover(plugin).skills[0])
    with pytest.raises(BadInput, match="outputs is a link"):
        saved_pairs(plugin / "old", plugin / "old", [])
    assert "private-words" in load_instructions(link(plugin / "prompt.md", private)).text


@pytest.mark.parametrize(
    ("place", "to", "command"),
    [
        ("skillgauge-report.html", "page.html", "report ."),
        ("out", "", "report . -o out/page.html"),
        ("base.json", "new.json", "score --baseline base.json --update-baseline"),
        ("out", "", "cases convert --to skill-creator --output out/more"),
        ("out", "", "benchmark --export out"),
        ("out", "", "profile skills/pdf --save-prompts out/prompts.yaml"),
        ("pdf.skill", "new.skill", "package"),
        ("skills/pdf/evals", "", "cases draft"),
        ("more", "", "new notes --dir more"),
    ],
)
def test_nothing_is_written_through_a_link_out(run, plugin, tmp_path, place, to, command):
    page = write(tmp_path / "outside/page.html", "mine")
    write(plugin / "evals/cases.tsv", "Fill it\tpdf\n")
    link(plugin / place, page.parent / to)
    ran = run(*command.split(), cwd=plugin)
    assert (ran.code, f"{place} is a link" in ran.said) == (2, True), ran.said
    assert (list(page.parent.iterdir()), page.read_text()) == ([page], "mine")


def test_an_export_passes_over_a_link_in_its_workspace(plugin, tmp_path):
    record = saved_records(tmp_path, tmp_path)["benchmark"]
    record["skills"] = [{**record["skills"][0], "cases": []}]
    link(plugin / "out/iteration-1", tmp_path / "outside")
    assert json.loads((export(record, plugin / "out") / "benchmark.json").read_text())["runs"] == []
    assert not (tmp_path / "outside").exists()


def test_a_linked_skill_is_edited_only_when_it_is_named(plugin, tmp_path):
    real = make_skill(tmp_path / "elsewhere/far") / "SKILL.md"
    folder = link(plugin / "skills/far", real.parent)
    with pytest.raises(BadInput, match="far is a link that leads out"):
        PendingEdit([folder / "SKILL.md"], plugin, apply=True)
    pending = PendingEdit([folder / "SKILL.md"], folder, apply=True)
    assert pending.settle({folder / "SKILL.md": b"new"}, write=True)["applied"]
    assert real.read_bytes() == b"new"
