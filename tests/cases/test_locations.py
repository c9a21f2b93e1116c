"""Which files are found, which skill they are about, and what a suite makes of them together."""

import pytest

from skillgauge.cases.case import Suite
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover, join, narrow
from workshop import make_plugin, make_skill, write

ROWS = [{"query": "Make a deck", "should_trigger": True}, {"query": "Fix my bike", "should_trigger": False}]
BOTH = [("Make a deck", "slides", True), ("Fix my bike", "slides", False)]


@pytest.mark.parametrize(
    "place",
    [
        "skills/slides/evals/trigger-evals.json",
        "skills/slides/test-cases.json",
        "evals/triggers/slides.json",
        "evals/per-skill/per-skill/slides.json",
        "evals/slides/trigger-eval.json",
        "evals/slides_trigger_eval.json",
        "evaluations/slides.json",
        "tests/evals/skills/slides.eval.yaml",
        "testing/slides/deck-workspace/trigger-eval.json",
    ],
)
def test_a_set_is_found_from_the_plugin_and_from_the_skill(plugin, cases, place):
    write(plugin / place, ROWS)
    assert cases(plugin) == cases(plugin / "skills/slides") == BOTH
    assert cases(plugin / "skills/pdf-forms") == []


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("evals/results/slides.json", ROWS),
        ("evals/fixtures/slides.json", ROWS),
        ("skills/slides/assets/trigger-eval.json", ROWS),
        ("slides-workspace/iteration-1/trigger-eval.json", ROWS),
        ("ignored/slides.json", ROWS),
        ("evals/slides.json", {"results": [ROWS[0] | {"trigger_rate": 0.5}]}),
        ("evals/slides-last.json", [ROWS[0] | {"passed": True}]),
        ("evals/grading.json", ROWS),
        ("evals/format.json", {"properties": {"query": {"type": "string"}, "should_trigger": {"type": "boolean"}}}),
        ("evals/sentiment.csv", "text,label\nA fine day,positive\n"),
        ("evals/scores.tsv", "slides\t0.9\npdf-forms\t0.8\n"),
        ("tests/cases.json", [{"input": "1 < 2", "expected": True}]),
        ("src/eval/cases.json", {"1 + 1": 2}),
        ("db/triggers/audit.json", {"table": "users"}),
        ("evals/login/case.yaml", "steps: [open, click]\n"),
        ("config.json", '{"should_trigger": true, broken'),
        ("evals/data.json", "[" + "1," * 3_000_000 + "1]"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_results_fixtures_and_other_data_are_not_cases(plugin, place, content):
    write(plugin / ".gitignore", "ignored/\n")
    write(plugin / place, content)
    assert load_suite(discover(plugin)) == load_suite(discover(plugin / "skills/slides")) == Suite()


def test_the_declared_eval_folder_is_searched(tmp_path, cases):
    make_plugin(tmp_path, ["slides", "pdf-forms"], experimental={"evals": "qa/suite"})
    write(tmp_path / "qa/suite/cases.tsv", "Make a deck\tslides\n")
    assert cases(tmp_path) == cases(tmp_path / "skills/slides") == BOTH[:1]


def test_the_only_skill_takes_an_unnamed_set_but_not_anothers(tmp_path, cases, warnings):
    make_plugin(tmp_path, ["slides"])
    write(tmp_path / "evals/my-questions.json", ROWS)
    write(tmp_path / "evals/triggers/invoices.json", [{"query": "Bill them", "should_trigger": True}])
    assert cases(tmp_path) == BOTH
    assert warnings(tmp_path) == ['evals/triggers/invoices.json:2: 1 case left out: unknown skill "invoices"']


def test_an_absent_skill_is_a_warning_when_found_and_a_fault_when_given(plugin, cases, warnings, faults):
    file = write(plugin / "evals/a.json", {"skill": "slids", "evals": ROWS})
    assert cases(plugin) == []
    assert '2 cases left out: unknown skill "slids"; did you mean "slides"?' in warnings(plugin)[0]
    assert 'unknown skill "slids"' in faults(plugin, file)[0]


def test_a_set_about_no_particular_skill_is_a_fault_unless_given_for_one(plugin, cases, faults):
    file = write(plugin / "evals/trigger-eval.json", ROWS)
    assert faults(plugin) == faults(plugin / "skills/slides")
    assert faults(plugin)[0].startswith("evals/trigger-eval.json:2: cannot tell which skill")
    assert cases(plugin / "skills/slides", file) == BOTH


def test_given_files_replace_the_found_ones(plugin, cases, faults, home):
    write(plugin / "evals/cases.tsv", "Sign this\tpdf-forms\n")
    assert cases(plugin, write(home / "mine.txt", "Make a deck\tslides\n")) == BOTH[:1]
    assert "cannot be read" in faults(plugin, home / "missing.tsv")[0]
    assert "holds no cases" in faults(plugin, write(home / "empty.tsv", "# soon\n"))[0]


@pytest.fixture
def market(tmp_path):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in "ab"]
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "market", "plugins": entries})
    make_plugin(tmp_path / "plugins/a", ["review", "slides"], name="a")
    make_plugin(tmp_path / "plugins/b", ["review", "invoices"], name="b")
    return tmp_path


def test_a_skill_gets_the_same_cases_from_every_target(market, tmp_path_factory):
    write(market / "evals/cases.tsv", "Top\ta:review\nBill\tinvoices\nNobody\tnone\n")
    write(market / "plugins/a/evals/cases.tsv", "Own\treview\nDeck\tslides\nNot a\tnone\n")
    write(market / "plugins/b/evals/cases.tsv", "Other\treview\nNot b\tnone\n")
    write(market / "plugins/a/skills/slides/evals/cases.tsv", "From a sibling\treview\n")
    elsewhere = make_plugin(tmp_path_factory.mktemp("other"), ["review", "invoices"])
    write(elsewhere / "evals/cases.tsv", "Theirs\treview\nNot theirs\tnone\n")
    folder = market / "plugins/a/skills/review"
    whole, part = discover(market), discover(market / "plugins/a")
    for target in (whole, part, discover(folder), narrow(whole, ["a:review"]), join([discover(elsewhere), part])):
        [skill] = (skill for skill in target.skills if skill.folder == folder)
        triggers = load_suite(target).triggers
        own = {case.prompt for case in triggers if case.skill is skill or skill in case.scope}
        assert own == {"Top", "Nobody", "Own", "Not a", "From a sibling"}
        assert all(case.skill in target.skills or case.scope.intersection(target.skills) for case in triggers)


def test_a_none_case_speaks_of_the_siblings_too(market):
    write(market / "plugins/a/evals/cases.tsv", "Not a\tnone\n")
    [case] = load_suite(discover(market / "plugins/a/skills/slides")).triggers
    assert {skill.listed_name for skill in case.scope} == {"a:review", "a:slides"}


def test_a_name_in_two_plugins_needs_its_plugin(market, faults):
    write(market / "evals/cases.tsv", "Look\treview\n")
    expected = ['evals/cases.tsv:1: "review" fits several skills; write one of a:review, b:review']
    assert faults(market) == faults(market / "plugins/a") == expected


def test_a_case_for_another_plugin_counts_with_a_warning(market, cases, warnings):
    write(market / "plugins/a/evals/cases.tsv", "Bill\tinvoices\n")
    assert (cases(market), cases(market / "plugins/a")) == ([("Bill", "invoices", True)], [])
    assert "lies in another plugin" in warnings(market)[0]


def test_a_siblings_broken_set_does_not_stop_a_skill(plugin, cases, faults):
    write(plugin / "skills/slides/evals/trigger-eval.json", ROWS)
    write(plugin / "skills/pdf-forms/evals/trigger-eval.json", "[{")
    assert cases(plugin / "skills/slides") == BOTH
    assert "not valid JSON" in faults(plugin)[0]


def test_an_example_plugin_and_its_host_keep_their_own_cases(plugin, cases):
    example = make_plugin(plugin / "demos/office", ["slides"], name="office")
    write(example / "evals/cases.tsv", "Theirs\tslides\n")
    write(plugin / "evals/cases.tsv", "Ours\tslides\nNot ours\tnone\n")
    assert cases(plugin) == [("Ours", "slides", True), ("Not ours", None, False)]
    assert cases(example) == [("Theirs", "slides", True)]


def test_the_search_stops_at_the_repository_and_at_home(tmp_path, home, cases):
    (tmp_path / ".claude").mkdir()
    (tmp_path / "repo/.git").mkdir(parents=True)
    (home / ".git").mkdir()
    for above, skill in ((tmp_path, "repo/skills/slides"), (home, ".claude/skills/slides"), (home, "slides")):
        write(above / "evals/cases.tsv", "Make a deck\tslides\n")
        assert cases(make_skill(above / skill)) == []
    write(tmp_path / "repo/evals/cases.tsv", "Make a deck\tslides\n")
    assert cases(tmp_path / "repo/skills/slides") == BOTH[:1]


def test_duplicates_merge_and_contradictions_name_both_places(plugin, cases, faults):
    write(plugin / "evals/slides.json", ROWS)
    write(plugin / "evals/cases.tsv", "Make a deck\tslides\n")
    assert cases(plugin) == BOTH
    write(plugin / "evals/cases.tsv", "Fix my bike\tslides\nMake a deck\tnone\nGo\tslides\n")
    must_not, _, none, _ = faults(plugin)
    assert cases(plugin) == [("Go", "slides", True)]
    assert must_not.startswith('evals/cases.tsv:1: this prompt must fire "slides", but evals/slides.json:6 says')
    assert none.startswith('evals/slides.json:2: this prompt must fire "slides", but evals/cases.tsv:2 says')


def test_one_plugins_none_case_may_be_anothers_positive(market, cases):
    write(market / "plugins/a/evals/cases.tsv", "Bill\tnone\n")
    write(market / "plugins/b/evals/cases.tsv", "Bill\tinvoices\n")
    assert cases(market) == [("Bill", None, False), ("Bill", "invoices", True)]


@pytest.mark.parametrize(("negatives", "warned"), [(2, True), (3, False)])
def test_few_negatives_give_a_warning(plugin, negatives, warned):
    write(
        plugin / "evals/cases.tsv", "".join(f"Case {n}\t{'none' if n < negatives else 'slides'}\n" for n in range(10))
    )
    assert any("2 of 10 cases are negative" in text for text in load_suite(discover(plugin)).warnings) == warned


@pytest.mark.parametrize("pattern", ["evals/", "**/evals/*", "*.json"])
def test_the_skills_own_cases_are_read_although_git_ignores_them(plugin, cases, warnings, pattern):
    for place in ("evals/triggers/slides.json", "skills/slides/evals/cases.json", "src/evals/slides.json"):
        write(plugin / place, [{"query": place, "should_trigger": True}])
    write(plugin / ".gitignore", pattern)
    (plugin / ".git").mkdir()
    for target in (plugin, plugin / "skills/slides"):
        assert [case[0] for case in cases(target)] == ["evals/triggers/slides.json", "skills/slides/evals/cases.json"]
        assert warnings(target)[0].startswith("git ignores evals/triggers/slides.json and skills/slides/evals/cases")
    write(plugin / ".skillgaugeignore", pattern)
    assert cases(plugin) == []
