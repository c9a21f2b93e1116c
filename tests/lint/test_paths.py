"""A path is missing only if the skill means to read it from its own folder, in any language."""

import pytest

from rule_cases import API, SCRIPT, sibling, skill

PATH = "`references/notes.md`"
FRENCH = "Remplit les champs des formulaires pour une demande."
HARBOURS = {
    **sibling("harbours", "Lists berths. Use when the user asks where to moor."),
    "/skills/harbours/references/notes.md": "x",
}


@pytest.fixture
def rules_for(lint):
    def rules_for(body, files=(), **fields):
        forms = lint(skill(body.replace("@", PATH) + "\n", files, **fields)).forms
        return [finding.rule for owner, form in forms.items() if owner.name == "pdf" for finding in form.findings]

    return rules_for


@pytest.mark.parametrize(
    "body",
    [
        "Read @.",
        "Hull sizes are in\n@.",
        "Write the report as described in @.",
        "Write the report using the outline in @.",
        "Never guess. Stick to @.",
        "| Task | Guide |\n|---|---|\n| Create a form | @ |",
        "## Resources\n\n- @: how to add a field",
        "For the user's forms, see @.",
        "**For complete examples**: see @.",
        "Read @. Do not edit @.",
        "報告書は @ に従って作成する。",
        "写作规范见 @。",
        "写作规范：@",
        "@를 읽고 보고서를 작성한다.",
        "Lies zuerst @.",
        "Die Regeln stehen in @.",
        "Les @ før du skriver.",
    ],
)
def test_a_file_that_is_read_is_missing(rules_for, body):
    assert rules_for(body) == ["missing-file"]


@pytest.mark.parametrize(
    "body",
    [
        "Flush the findings to @.",
        "Keep a list of lessons in @.",
        "Save the answers to @.\n\nNext time, read @ first.",
        "```sh\nls > references/notes.md\n```\n\nThen read @.",
        "Run `ls > references/notes.md`, then read @.",
        "Create `a.md`, `b.md` and @.",
        "The skill creates these files:\n\n- @",
        "Write the result to [the notes](notes.md).",
        "Read @ if it exists.",
        "Read the project's @.",
        "Read @ in the user's repository.",
        "Read the `charts` skill's\n@.",
        "<example>\nRead @.\n</example>",
        "```markdown\n# Page\n```sh\nls\n```\nRead [it](gone.md).\n```\nDone.\n```\nx",
        "結果を @ に追記する。",
        "@ があれば読む。",
        "把结果整理到 @。",
        "如果存在，读取 @。",
        "결과를 @에 기록한다.",
        "Speichere das Ergebnis unter @.",
        "Skriv resultatet til @.",
    ],
)
def test_a_file_that_is_written_or_optional_or_someone_elses_is_not(rules_for, body):
    assert rules_for(body) == (["missing-sibling"] if "`charts` skill" in body else [])


def test_in_an_unknown_language_only_the_files_can_decide(rules_for):
    assert rules_for("Enregistrez le résultat dans @.", description=FRENCH) == ["unresolved-path"]
    assert rules_for("Lire:\n\n- `references/api.md`\n- @", API, description=FRENCH) == ["missing-file"]
    assert rules_for("Lire le fichier `references/API.md`.", description=FRENCH) == ["missing-file"]


def test_a_file_that_a_script_handles_costs_nothing(rules_for):
    assert rules_for("Read @.", {"scripts/sync.py": 'OUT = "notes.md"\n'}) == ["unresolved-path"]
    assert rules_for("Read @.", {"scripts/sync.py": "# See references/notes.md for why.\n"}) == ["missing-file"]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("Hull sizes are in the `harbours` skill's\n@.", []),
        ("Harbours has the sizes. Read\nits file @.", []),
        ("This builds on `harbours`.\n\n## Steps\n\nRead @.", []),
        ("Read @.", ["missing-file"]),
        ("This builds on `harbours`. Read `references/tides.md`.", ["missing-file"]),
    ],
)
def test_a_siblings_file_is_found_when_the_sibling_is_named(rules_for, body, rules):
    assert rules_for(body, HARBOURS) == rules


def test_a_command_that_leaves_for_another_folder_runs_its_scripts(rules_for):
    assert rules_for("```sh\ncd app\npython scripts/build.py\n```", SCRIPT) == []
    assert rules_for("```sh\npython scripts/build.py\n```", SCRIPT) == ["missing-script"]


def test_links_in_an_example_file_are_not_checked(rules_for):
    assert rules_for("Read references/example.md", {"references/example.md": "See [setup](setup.md).\n"}) == []


def test_the_wrong_letter_case_is_found_where_the_file_system_ignores_it(rules_for, monkeypatch):
    monkeypatch.setattr("skillgauge.lint.linted_skill.LintedSkill.has", lambda linted, path: True)
    assert rules_for("Read [it](references/API.md).", API) == ["dead-link"]
