"""`--since` keeps every skill whose result a change can alter."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge.catalog.discover import discover
from skillgauge.score.baseline import Baseline
from skillgauge.score.offline import lint, score
from skillgauge.score.record import Gate
from skillgauge.score.since import Reliance, changed_since
from workshop import commit_all, make_plugin, make_skill, write

SKILLS = ".claude/skills"
TWIN = "Prepares plain files. Use when the user asks for plain."


def relink(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def make_project(root):
    """Write a project that passes only thanks to its ignores, its baseline and where its links lead."""
    skills = root / SKILLS
    make_skill(skills / "plain")
    make_skill(root / "lib/rates")
    make_skill(root / "node_modules/rates", body="")
    relink(skills / "rates", "../../lib/rates")
    make_skill(skills / "linker", body="Read [the rules](../../shared/a.md) and [more](references/more.md).\n")
    write(skills / "linker/references/more.md", "Read [the table](../../../shared/b%20c.md).\n")
    make_skill(skills / "borrower", body="Read [the notes](../lender/notes.md) and [these](own.md).\n")
    make_skill(skills / "lender", body="Read [the notes](notes.md).\n")
    for name in (".claude/shared/a.md", ".claude/shared/b c.md", f"{SKILLS}/lender/notes.md", "lib/own.md"):
        write(root / name, "Be brief.\n")
    relink(skills / "borrower/own.md", "../../../lib/own.md")
    for name in ("configured", "hidden", "accepted"):
        make_skill(skills / name, body="")
    write(root / "skillgauge.yaml", "ignore: [configured]\n")
    write(root / ".skillgaugeignore", "hidden/\n")
    score(discover(root), Gate(baseline=Baseline(root / "baseline.json", update=True)))
    commit_all(root)
    return root


def exclude(root):
    write(root / ".git/info/exclude", "secret\n")
    make_skill(root / SKILLS / "secret", body="")


CHANGES = {
    "break a linked skill": (lambda root: make_skill(root / "lib/rates", body=""), {"rates"}),
    "point a link elsewhere": (lambda root: relink(root / SKILLS / "rates", "../../node_modules/rates"), {"rates"}),
    "delete the configuration": (lambda root: (root / "skillgauge.yaml").unlink(), None),
    "empty the baseline": (
        lambda root: write(root / "baseline.json", {"schema_version": 1, "skills": {}, "findings": []}),
        None,
    ),
    "empty an ignore file": (lambda root: write(root / ".skillgaugeignore", ""), {"hidden"}),
    "delete a shared page": (lambda root: (root / ".claude/shared/a.md").unlink(), {"linker"}),
    "delete a reference's page": (lambda root: (root / ".claude/shared/b c.md").unlink(), {"linker"}),
    "delete a sibling's page": (lambda root: (root / SKILLS / "lender/notes.md").unlink(), {"lender", "borrower"}),
    "delete a linked file": (lambda root: (root / "lib/own.md").unlink(), {"borrower"}),
    "add a twin": (lambda root: make_skill(root / SKILLS / "twin", TWIN), {"twin", "plain"}),
    "add a skill that git excludes": (exclude, {"secret"}),
    "rename a skill": (lambda root: (root / SKILLS / "accepted").rename(root / SKILLS / "moved"), {"accepted"}),
    "change nothing that counts": (lambda root: write(root / "src/main.py", ""), set()),
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    made = []

    def copy():
        made[:] = made or [make_project(tmp_path_factory.mktemp("project"))]
        return shutil.copytree(made[0], tmp_path_factory.mktemp("copy") / "project", symlinks=True)

    return copy


def since(root, path=".", **reliance):
    return changed_since(discover(root / path), "HEAD", Reliance(baseline=root / "baseline.json", **reliance))


def names(target):
    return {skill.name for skill in target.skills}


def failing(root, target):
    gate = Gate(score=90, fail_on="warning", baseline=Baseline(root / "baseline.json", update=False))
    under = {row["path"] for row in score(target, gate)["skills"] if not (row["meets_gate"] or row["excused"])}
    linted = lint(target, gate, validate=False, portable=False)["skills"]
    return under | {row["path"] for row in linted if any(finding["fails"] for finding in row["findings"])}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_selects_what_it_can_break_and_no_more(copy, name):
    root, (change, selected) = copy(), CHANGES[name]
    change(root)
    assert names(since(root, SKILLS)) == (names(discover(root / SKILLS)) if selected is None else selected)


@settings(max_examples=20)
@given(st.sets(st.sampled_from(sorted(CHANGES)), max_size=3), st.sampled_from([".", SKILLS, f"{SKILLS}/rates"]))
def test_whatever_fails_the_whole_run_fails_since_a_revision_that_passed(copy, chosen, path):
    root = copy()
    for name in sorted(chosen):
        CHANGES[name][0](root)
    assert failing(root, since(root, path)) == failing(root, discover(root / path))


def test_a_skill_outside_the_repository_is_always_kept(copy, tmp_path):
    root = copy()
    relink(root / SKILLS / "far", make_skill(tmp_path / "far"))
    commit_all(root)
    assert names(since(root)) == {"far"}


def test_cases_count_when_they_are_deleted_given_or_for_tasks(office):
    more = write(office / "evals/sheets.json", [{"query": "A chart", "should_trigger": True}])
    given_file = write(office / "misc/list.tsv", "Join these\tpdf\n")
    tasks = write(office / "evals/evals.json", {"skill_name": "pdf", "evals": [{"prompt": "Bind it"}]})
    commit_all(office)
    more.unlink()
    assert (names(since(office)), names(since(office, triggers=True))) == (set(), {"sheets"})
    commit_all(office)
    write(given_file, "Split these\tpdf\n")
    assert names(since(office, triggers=True, case_files=[given_file])) == {"pdf"}
    write(tasks, {"skill_name": "pdf", "evals": [{"prompt": "Cut it"}]})
    assert names(since(office, tasks=True)) == {"pdf"}


def test_a_lost_or_relisted_linked_sibling_changes_the_triggers_of_all(copy):
    lost, relisted = copy(), copy()
    (lost / SKILLS / "rates").unlink()
    make_skill(relisted / "lib/rates", "Does sums.")
    for root in (lost, relisted):
        assert "plain" in names(since(root, SKILLS, triggers=True)) - names(since(root, SKILLS))


@pytest.mark.parametrize(
    ("changed", "kept"),
    [
        ("evals/mocks/tracker/create.md", ["caller", "labels", "other"]),
        ("evals/earlier.jsonl", ["caller", "labels", "other"]),
        ("app/CLAUDE.md", ["caller", "labels", "other"]),
        ("app/main.py", []),
        ("skills/labels/notes.md", ["caller", "labels"]),
    ],
)
def test_a_change_to_a_scene_or_to_a_named_sibling_keeps_the_skill(tmp_path, changed, kept):
    make_skill(make_plugin(tmp_path, ["labels", "other"]) / "skills/caller", body="First load labels.")
    commit_all(tmp_path)
    write(tmp_path / changed, "New")
    narrowed = changed_since(discover(tmp_path), "HEAD", Reliance(tasks=True, project=tmp_path / "app"))
    assert [skill.name for skill in narrowed.skills] == kept
