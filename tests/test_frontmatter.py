"""Our reading of frontmatter, held against the real CLI's."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.catalog.discover import discover
from skillgauge.catalog.frontmatter import parse_frontmatter
from workshop import make_plugin, write

VALUES = [
    *("yes", "12", "true", "1.50", "0x10", "2024-01-01", "null", '""', "=", "Use when: x", "Use when: x # c"),
    *("Fix issue #12", "[beta] x", "[beta]", "{a}", "{a} b", "*bold* x", "&a b", "@me x", "`x` y", "!tag x", "%x y"),
    *("> x y", "- x", '"Quoted" more', "'it's x'", '"a: b" more', '"bad \\d escape"', "ends:", 'say "hi": \\d ok'),
    *(
        "a\n  b: c",
        "a: b\n  c",
        "a\n  b\n\n  c",
        "|\n  a\n  b",
        ">\n  a\n  b",
        "\n  a b",
        '"wrapped\n  line"',
        '"a\nb"',
    ),
    *("a\tb", "a --- b", "a & <b>", "日本語: テスト", "first\ndescription: last", "x\nwhen_to_use: [a, b]"),
    *("Fix #12\nname: a: b", "x\nmetadata:\n\ta: b", "x\nmetadata:\n  a: b: c", "x\nk2: a: b", "x\nfree text"),
    *(f"x\ndisable-model-invocation: {word}" for word in ("true", "On", "1", '"true"', "no", "maybe")),
    *("x\nname: no", "x\nargument-hint: [a] [b]"),
]
DOCUMENTS = [
    *(f"---\ndescription: {value}\n---\nBody\n" for value in VALUES),
    "\ufeff---\r\ndescription: a: b\r\n---\r\nBody",
    "--- \ndescription: x\n---",
    "\n---\ndescription: x\n---\nBody",
    "---\ndescription: x\nBody",
    "---\ndescription:x\n---\nBody",
]


def test_we_read_what_claude_code_lists(run, tmp_path):
    make_plugin(tmp_path)
    for index, document in enumerate(DOCUMENTS):
        write(tmp_path / f"skills/s{index:02}/SKILL.md", document)
    listed = run("listing", "--format", "json").json["listings"][0]["skills"]
    theirs = [skill["received"] and html.unescape(skill["received"]) for skill in listed]
    ours = [
        skill.listing_text if skill.model_invocable and not skill.load_problem else None
        for skill in discover(tmp_path).skills
    ]
    assert dict(zip(DOCUMENTS, ours, strict=True)) == dict(zip(DOCUMENTS, theirs, strict=True))


def test_a_name_that_yaml_1_1_takes_for_a_boolean_is_text():
    assert parse_frontmatter("---\nname: no\n---\n").text("name") == "no"


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("a: " + "x" * 70_000, "64 KB"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)), "64 KB"),
        ("a: &a [*a]", "64 KB"),
        ("a: " + "[" * 500 + "]" * 500, "100 levels"),
    ],
    ids=["long", "aliases", "cycle", "deep"],
)
def test_frontmatter_past_a_limit_is_refused(source, limit):
    front = parse_frontmatter(f"---\n{source}\n---\nBody")
    assert (front.state, limit in front.problem) == ("too-large", True)


PIECES = [
    "---",
    "\n",
    "  ",
    "\t",
    ": ",
    "name",
    "description",
    "#",
    '"',
    "'",
    "[",
    "]",
    "{",
    "&a ",
    "*a",
    "!!int ",
    "!!timestamp ",
    "!!binary ",
    "? ",
    "- ",
    "|",
    "<<",
    "\\",
    "é",
    "\x85",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_is_split_without_losing_its_body(source):
    text = f"---\n{source}\n---\nlast line"
    front = parse_frontmatter(text)
    assert text.endswith(front.body) and front.body.endswith("last line")
    assert text.split("\n")[front.body_line - 1].endswith(front.body.split("\n")[0])
    assert all(isinstance(front.text(key), str) for key in front.fields)


@given(st.text(st.characters(categories=("L", "N", "P", "S")) | st.just(" ")).filter(lambda text: "---" not in text))
def test_a_quoted_description_is_read_back(text):
    assert parse_frontmatter(f"---\ndescription: {json.dumps(text, ensure_ascii=False)}\n---\n").fields == {
        "description": text
    }
