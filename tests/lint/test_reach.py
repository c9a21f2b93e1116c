"""Which files count as named, which need contents, and that one cause is charged once."""

import pytest

from rule_cases import API, LONG, SIX, skill

PALETTES = {"references/sea.md": "x", "references/warm-sand.md": "x"}


@pytest.fixture
def charges(lint):
    def charges(body, files, **fields):
        (form,) = lint(skill(f"{body}\n", files, **fields)).forms.values()
        return [finding.rule for finding in form.findings], [name for name, value in form.values.items() if value < 1]

    return charges


@pytest.mark.parametrize(
    ("body", "files", "rule", "criterion"),
    [
        ("Write the plan.", {"old-prompt.md": "x"}, "references-not-linked", "K6"),
        ("Write the plan.", {"old.md": LONG}, "references-not-linked", "K6"),
        ("Fill in Section 3 of the document.", {"template.md": "x"}, "references-not-linked", "K6"),
        ("For forms, read FORMS.md.", {"forms.md": "x"}, "missing-file", "K6"),
        ("Read [it](references/API.md).", API, "dead-link", "K6"),
        ("Read references/endpoints.md.", API, "missing-file", "K6"),
        ("There are 2 reference files. Read references/api.md and references/b.md.", API, "missing-file", "K6"),
        ("Read references/a.md.", SIX | {"references/a.md": "b.md c.md d.md e.md f.md"}, "nested-reference", "N3"),
        ("See the references folder.", SIX, "few-references-named", "K5"),
        ("See `references/` for more.", SIX, "few-references-named", "K5"),
        ("Read `references/lang-<code>.md`.", SIX, "few-references-named", "K5"),
    ],
)
def test_one_cause_is_one_finding_and_one_charge(charges, body, files, rule, criterion):
    assert charges(body, files) == ([rule], [criterion])


def test_the_wrong_letter_case_is_shown_at_its_line(findings):
    (finding,) = findings(skill("\nFor forms, read FORMS.md.\n", {"forms.md": "x"}))
    assert (finding.line, "FORMS.md" in finding.message, "forms.md" in finding.message) == (6, True, True)


@pytest.mark.parametrize(
    ("body", "files"),
    [
        ("Read the matching file from the `palettes/` directory.", {"palettes/sea.md": "x", "palettes/a/b.md": "x"}),
        ("Palettes: Sea, Warm Sand. They are in `references/`.", PALETTES),
        ("Read `references/<palette>.md`.", PALETTES),
        ("Read the matching file in the references folder.", PALETTES),
        ("references/から該当するファイルを読む。", PALETTES),
        ("从 references/ 目录读取对应的文件。", PALETTES),
        ("references/ 폴더에서 해당 파일을 읽는다.", PALETTES),
        ("Lies die passende Datei aus `references/`.", PALETTES),
        ("Les den filen i `references/` som passer.", PALETTES),
        ("Lisez le bon fichier dans `references/` pour la palette.", PALETTES),
        ("Fill in `references/TEMPLATE.md`.", {"references/TEMPLATE.md": "x", "references/EXAMPLE.md": "x"}),
        ("Run `scripts/fill.py`.", {"scripts/fill.py": 'open("letter.md")\n', "letter.md": "x"}),
        ("Read references/api.md.", {"references/api.md": "Fill in reply-template.md", "reply-template.md": "x"}),
        ("Read forms.md, and the project's FORMS.md.", {"forms.md": "x"}),
    ],
)
def test_files_that_claude_can_find_cost_nothing(charges, body, files):
    assert charges(body, files) == ([], [])


@pytest.mark.parametrize(
    ("path", "top", "is_sample"),
    [
        ("references/EXAMPLE.md", "", True),
        ("examples/memo.md", "", True),
        ("references/sample_reply.md", "", True),
        ("references/reviewer-prompt.md", "", True),
        ("agents/reviewer.md", "", True),
        ("references/議事録テンプレート.md", "", True),
        ("references/报告模板.md", "", True),
        ("references/보고서-예시.md", "", True),
        ("references/briefvorlage.md", "", True),
        ("references/brev-mal.md", "", True),
        ("references/memo.md", "# Example: a memo\n", True),
        ("references/memo.md", "# [Project] memo\n", True),
        ("references/memo.md", "To {{name}}, on {{date}}.\n" * 3, True),
        ("references/memo.md", "Write `{{name}}` or `{{date}}`.\n" * 3, False),
        ("references/memo.md", "# Rules and examples\n", False),
        ("references/prompt-design.md", "", False),
        ("references/sampling.md", "", False),
        ("references/normal.md", "", False),
    ],
)
def test_examples_and_templates_need_no_contents(charges, path, top, is_sample):
    expected = ([], []) if is_sample else (["missing-contents"], ["N4"])
    assert charges(f"For examples, see {path}.", {path: top + LONG}) == expected


def test_examples_leave_the_share_of_files_with_contents(lint):
    files = {"a.md": LONG, "b.md": f"## 0. Contents\n{LONG}", "example.md": LONG, "sample.md": f"## Contents\n{LONG}"}
    (form,) = lint(skill(f"Read {', '.join(files)}.\n", files)).forms.values()
    assert form.values["N4"] == 0.5
