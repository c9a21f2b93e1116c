"""The fixer, and the byte-preserving edits under it."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.catalog.discover import discover
from skillgauge.catalog.edit import editable_text, set_field
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import Markdown
from skillgauge.lint.fix import plan_fixes
from skillgauge.settings.errors import BadInput
from workshop import make_skill, write

FACTS = "A fact.\n" * 101
FLAWED = (
    '---\nname: pdf\ndescription: Use when asked about issue #12 or "forms"\nwhen-to-use: Any form  # keep\n---\n'
    "Read `references\\api.md`, and never C:\\temp\\a.md.  \n"
)
FIXED = (
    '---\nname: pdf\ndescription: "Use when asked about issue #12 or \\"forms\\""\nwhen_to_use: Any form  # keep\n---\n'
    "Read `references/api.md`, and never C:\\temp\\a.md.  \n"
)
SECTIONS = f"## Set `up`\n{FACTS}```sh\n## no heading\n```\n## Set up\n### Deep\n## Errors\n"
CONTENTS = "## Contents\n\n- [Set `up`](#set-up)\n- [Set up](#set-up-1)\n- [Errors](#errors)\n\n"


def fix(root):
    edits = plan_fixes(discover(root))
    for edit in edits:
        assert edit.file.read_bytes() == edit.before
        edit.file.write_bytes(edit.after)
    return edits


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_each_repair_changes_only_its_own_bytes(plugin, findings, saved):
    skill = write(plugin / "skills/pdf/SKILL.md", saved(FLAWED))
    reference = write(plugin / "skills/pdf/references/api.md", saved(f"# API\n\nIntro.\n\n{SECTIONS}") + b"\xff")
    assert [edit.rules for edit in fix(plugin)] == [
        ("misspelt-key", "description-cut-by-comment", "backslash-path"),
        ("missing-contents",),
    ]
    assert skill.read_bytes() == saved(FIXED)
    assert reference.read_bytes() == saved(f"# API\n\nIntro.\n\n{CONTENTS}{SECTIONS}") + b"\xff"
    assert (findings(), fix(plugin)) == ([], [])


def test_contents_go_below_frontmatter_in_the_files_language(plugin):
    file = write(plugin / "skills/pdf/a.md", "---\ntitle: x\n---\n## 準備\n" + "事実です。\n" * 101 + "## 手順\n")
    fix(plugin)
    assert file.read_text("utf-8").startswith(
        "---\ntitle: x\n---\n\n## 目次\n\n- [準備](#準備)\n- [手順](#手順)\n\n## 準備\n"
    )


@pytest.mark.parametrize(
    "path", ["references/EXAMPLE.md", "examples/memo.md", "memo-template.md", "references/memo.md"]
)
def test_examples_and_templates_are_never_edited(plugin, path):
    make_skill(plugin / "skills/pdf", body=f"Copy the layout of `{path}` exactly.\n")
    write(plugin / "skills/pdf" / path, f"# Memo\n\nSee `references\\api.md`.\n\n{SECTIONS}")
    assert fix(plugin) == []


@pytest.mark.parametrize("more", ["", "More of the introduction.\n" * 40 + "\n"])
@pytest.mark.parametrize("opening", ["**Do these steps in order.**\n\n", "# Steps\n\nDo them in order.\n\n"])
def test_the_opening_instruction_stays_above_the_contents(plugin, opening, more):
    file = write(plugin / "skills/pdf/steps.md", opening + more + SECTIONS)
    fix(plugin)
    assert file.read_text("utf-8") == opening + CONTENTS + more + SECTIONS


@pytest.mark.parametrize("extra", ["allowed_tools: Bash", "Hooks: {}", "when-to-use: a\nwhenToUse: b", "nmae: other"])
def test_a_key_is_not_respelt_when_that_would_grant_or_clash(plugin, extra):
    make_skill(plugin / "skills/pdf", extra=extra)
    assert fix(plugin) == []


@pytest.mark.parametrize(
    ("description", "is_quoted"),
    [
        ("Use when pricing work # TODO shorten", False),
        ("Use when pricing work #TODO shorten", False),
        ("Use when pricing work #shorten this", False),
        ("Use when there is work to price or to #FIXME", False),
        ("Use when issue #12 comes up # ask Kim", False),
        ("見積もりのときに使う # あとで短く", False),
        ("Use when issues #12 and #13 come up", True),
        ("Use when posting to #general", True),
    ],
)
def test_what_may_be_a_real_comment_is_reported_and_left_alone(plugin, findings, description, is_quoted):
    write(plugin / "skills/pdf/SKILL.md", f"---\nname: pdf\ndescription: {description}\n---\nFill the form.\n")
    assert "description-cut-by-comment" in [finding.rule for finding in findings()]
    assert bool(fix(plugin)) == is_quoted


def test_a_rule_that_is_off_or_ignored_repairs_nothing(plugin):
    write(plugin / "skills/pdf/SKILL.md", FLAWED)
    write(plugin / "skillgauge.yaml", "rules: {misspelt-key: off}\nignore: [{path: pdf/, rules: [backslash-path]}]")
    assert [edit.rules for edit in fix(plugin)] == [("description-cut-by-comment",)]


def test_no_link_leads_an_edit_out_of_the_target(plugin, tmp_path):
    (plugin / "skills/pdf/api.md").symlink_to(write(tmp_path / "outside.md", SECTIONS))
    (plugin / "skills/linked").symlink_to(write(tmp_path / "linked/SKILL.md", FLAWED).parent)
    assert fix(plugin) == []


def test_a_file_under_two_names_is_edited_once(plugin):
    (plugin / "skills/pdf/b.md").symlink_to(write(plugin / "skills/pdf/a.md", SECTIONS))
    assert len(fix(plugin)) == 1


ENDINGS = st.sampled_from(["\n", "\r\n"])
FIELDS = [
    "name: pdf",
    "description: Fix issue #12",
    "descriptoin: a #b",
    "when-to-use: x #y",
    "# note",
    "",
    "  more #1",
]
LINES = [
    *("# Title", "## One", "## 二つ", "### [a](b.md)", "Setext\n===", "---", "```", "~~~", "> ## Quoted", "- item", ""),
    *("`references\\api.md`", "[a](references\\\\api.md)", "scripts\\a\\b.py.", "<!--", "\r", "é\udcff", FACTS),
]


def documents(lines):
    return st.lists(st.tuples(st.sampled_from(lines), ENDINGS).map("".join), max_size=12).map("".join)


@given(bom=st.sampled_from(["", "\ufeff"]), fields=documents(FIELDS), body=documents(LINES), page=documents(LINES))
def test_fixing_is_idempotent_and_keeps_every_other_byte(bom, fields, body, page):
    with tempfile.TemporaryDirectory() as folder:
        for path, text in (("SKILL.md", f"{bom}---\n{fields}---\n{body}"), ("references/api.md", bom + page + FACTS)):
            write(Path(folder, path), text.encode(errors="surrogateescape"))
        for edit in fix(Path(folder)):
            # A line that is gone held a fault, and the others are still there in order.
            faults = (b"\\", b" #", b"descriptoin", b"when-to-use", b"description")
            before = edit.before.removeprefix(bom.encode()).split(b"\n")
            assert edit.after.startswith(bom.encode())
            after = iter(edit.after.removeprefix(bom.encode()).split(b"\n"))
            assert all(line in after for line in before if line.strip() and not any(fault in line for fault in faults))
        assert fix(Path(folder)) == []


@given(
    value=st.text() | st.lists(st.sampled_from([": ", " #", '"', "'", "-", "\n", "\\", "あ", "\u2028"])).map("".join),
    old=st.sampled_from(
        [" plain", ' "quoted"', " >-\n  folded\n\n  twice", " wrapped\n  on", "", "\n- a\n- b", " a: b"]
    ),
    ending=ENDINGS,
)
def test_a_field_that_is_set_reads_back_equal(value, old, ending):
    head, tail = "\ufeff---\nname: pdf\ndescription:", "\n\n# note\nmodel: opus\n---\nBody --- é\n"
    edited = set_field((head + old + tail).replace("\n", ending).encode(), "description", value)
    assert parse_frontmatter(editable_text(edited)).fields == {"name": "pdf", "description": value, "model": "opus"}
    assert edited.startswith(head.replace("\n", ending).encode())
    assert edited.endswith(tail.replace("\n", ending).encode())


def test_a_new_field_goes_last():
    assert set_field(b"---\r\nname: a\r\n---\r\nx", "model", "b") == b'---\r\nname: a\r\nmodel: "b"\r\n---\r\nx'


@pytest.mark.parametrize("data", [b"No frontmatter", b"---\ndescription: &a x\nname: *a\n---\n"])
def test_a_field_that_cannot_be_set_safely_is_refused(data):
    with pytest.raises(BadInput, match="cannot set description"):
        set_field(data, "description", "new")


@given(
    st.lists(
        st.sampled_from(["```", "```sh", "````", "text", "", "  ```", "a ``` b", "> ```", "## H", "日本語"]),
        max_size=12,
    )
)
def test_the_quick_reading_of_fences_agrees_with_the_parser(lines):
    markdown = Markdown("\n".join([*lines, "text"]))
    for offset in (start for start in range(len(markdown.text)) if markdown.text.startswith("text", start)):
        assert bool(markdown.block_at(offset)) == any(
            block.start <= offset < block.end for block in markdown.code_blocks
        )
