"""Our reading of frontmatter, held against the real CLI's."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle import ask, entries
from skillgauge.catalog.discover import discover
from skillgauge.catalog.frontmatter import _read_fields, parse_frontmatter
from skillgauge.catalog.simple_yaml import simple_mapping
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
    "---\r\ndescription: [beta] x\r\n---\r\nBody",
    "--- \ndescription: x\n---",
    "\n---\ndescription: x\n---\nBody",
    "---\ndescription: x\nBody",
    "---\ndescription:x\n---\nBody",
]


def test_we_read_what_claude_code_lists(api, tmp_path):
    make_plugin(tmp_path, name="kit1")
    for index, document in enumerate(DOCUMENTS):
        write(tmp_path / f"skills/s{index:02}/SKILL.md", document)
    listed, skills = entries(ask(api, tmp_path, [tmp_path])), discover(tmp_path).skills
    ours, theirs = [skill.listed_text for skill in skills], [listed.get(skill.listed_name) for skill in skills]
    assert dict(zip(DOCUMENTS, ours, strict=True)) == dict(zip(DOCUMENTS, theirs, strict=True))


def test_a_name_that_yaml_1_1_takes_for_a_boolean_is_text():
    assert parse_frontmatter("---\nname: no\n---\n").text("name") == "no"


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("a: " + "x" * 70_000, "64 KB"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{level}: &a{level} [*a{level - 1}, *a{level - 1}]\n" for level in range(1, 40)),
            "64 KB",
        ),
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


SIMPLE = (
    'name: a\ndescription: >-\n  b: c\n  # d\n\nnote: "e # f"\nmetadata:\n  on: true\n  g: |\n    h\n    i\nv: 1.0.0\n'
)
SLIPS = [*PIECES, *" \n:->+'\0\r\xa0\u2028\ufeff", " #", "\n  ", "\n   ", "1", "e5", "null", "True", "...", "k: ", "😀"]
WORDS = st.sampled_from(["a", "b c", "日本", "true", "False", "null", "12", "1e3", "0x1F", "1.2.3", "_", "a:b", "a#b"])


@st.composite
def nearly_simple(draw):
    """Frontmatter in the simple forms, with up to two slips."""
    forms = ("{}: {}\n", '{}: "{}"\n', "{}: >\n  {}\n  {}\n", "{}: |-\n  {}\n  {}\n\n", "{}:\n  {}: {}\n")
    entry = st.builds(str.format, st.sampled_from(forms), st.sampled_from(["a", "b-c", "d"]) | WORDS, WORDS, WORDS)
    source = draw(st.just(SIMPLE) | st.lists(entry, min_size=1, max_size=3).map("".join))
    for slip in draw(st.lists(st.sampled_from(SLIPS), max_size=2)):
        offset = draw(st.integers(0, len(source)))
        source = source[:offset] + slip + source[offset + draw(st.integers(0, 1)) :]
    return source


def test_simple_frontmatter_needs_no_yaml_parser():
    assert simple_mapping(SIMPLE) == {
        "name": "a",
        "description": "b: c # d",
        "note": "e # f",
        "metadata": {"on": True, "g": "h\ni\n"},
        "v": "1.0.0",
    }


def assert_both_readers_agree(source):
    if (fields := simple_mapping(source)) is not None:
        with patch("skillgauge.catalog.frontmatter.simple_mapping", return_value=None):
            state, full, _ = _read_fields(source)
        assert (state, repr(full)) == ("valid", repr(fields))  # repr tells True from 1, and shows the keys' order


@settings(max_examples=500)
@given(nearly_simple())
def test_the_simple_reader_agrees_with_the_full_one(source):
    assert_both_readers_agree(source)


def test_the_readers_agree_after_any_one_slip():
    for offset in range(len(SIMPLE)):
        for slip in SLIPS:
            assert_both_readers_agree(SIMPLE[:offset] + slip + SIMPLE[offset:])
