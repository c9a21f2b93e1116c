"""What any writer of a format saves, the readers read back; and no input gives a traceback."""

import csv
import io
import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.settings.errors import BadInput
from workshop import make_plugin, write

PROMPTS = st.text(st.sampled_from("ab #\"',;:\\{}[]\né語"), max_size=20).map(str.strip)
ROWS = st.dictionaries(PROMPTS.filter(lambda text: text and text[0] != "#"), st.booleans(), min_size=1, max_size=6)
WORDS = st.sampled_from(
    [
        "query",
        "prompt",
        "should_trigger",
        "should_not_trigger",
        "skill",
        "expected_skill",
        "expect",
        "queries",
        "graders",
        "execution",
        "type",
        "tool_used",
        "tool",
        "Skill",
        "input_match",
        "slides",
        "none",
        "true",
        "..",
    ]
)
TREES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS | PROMPTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    return discover(make_plugin(tmp_path_factory.mktemp("plugin"), ["slides"]))


def read_back(target, name, text):
    return load_suite(target, [write(target.root / name, text)]).triggers


@given(ROWS, st.sampled_from("\t;,"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans())
def test_a_table_reads_back(target, rows, delimiter, quoting, has_header):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows(
        [["prompt", "skill"]] * has_header + [[p, "slides" if must else "none"] for p, must in rows.items()]
    )
    assert {case.prompt: case.should_trigger for case in read_back(target, "a.csv", text.getvalue())} == rows


@given(ROWS, st.sampled_from(["json", "jsonl", "yaml"]))
def test_a_set_reads_back_with_its_lines(target, rows, kind):
    data = [{"id": f"row-{n}", "query": p, "should_trigger": must} for n, (p, must) in enumerate(rows.items())]
    text = {"json": json.dumps(data, indent=1), "jsonl": "\n".join(map(json.dumps, data)), "yaml": yaml.dump(data)}[
        kind
    ]
    found = read_back(target, f"a.{kind}", text)
    assert {case.prompt: case.should_trigger for case in found} == rows
    assert all(f"row-{n}" in text.split("\n")[case.line - (kind != "json")] for n, case in enumerate(found))


@settings(max_examples=400)
@given(
    TREES.map(json.dumps) | st.lists(WORDS | PROMPTS | st.sampled_from(["\t", "\n", ",", "  "])).map("".join),
    st.sampled_from(["a.json", "a.yaml", "a.tsv", "a.csv", "case.yaml"]),
)
def test_a_given_file_yields_cases_or_says_where_it_is_wrong(target, text, name):
    try:
        suite = load_suite(target, [write(target.root / name, text)])
    except BadInput as error:
        assert re.search(rf"{name}:\d+: ", str(error))
    else:
        assert suite.triggers or suite.warnings
