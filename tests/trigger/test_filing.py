"""Which name a case goes under in the matrix, when several fired."""

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.records.trigger import filed_under
from workshop import make_skill


@pytest.mark.parametrize(
    ("expected", "fired", "name"),
    [
        ("pdf", ["zip", "add"], "zip"),
        ("pdf", ["zip", "pdf"], "pdf"),
        ("pdf", ["add", "notes"], "notes"),
        ("not pdf", ["zip", "pdf"], "pdf"),
        ("none", ["built-in", "zip", "add"], "zip"),
        ("pdf", [], "none"),
    ],
)
def test_a_case_goes_under_the_call_that_decided_it_or_else_the_first(expected, fired, name):
    case = {"expected": expected, "fired": fired, "path": expected != "none" and "/pdf", "alternatives": ["kit:notes"]}
    assert filed_under(case, {"pdf", "zip", "add", "notes"}) == name


def test_namesakes_outside_plugins_are_told_apart_by_folder(tmp_path):
    for folder in ("a/.claude/skills/pdf", "b/.claude/skills/pdf", "b/.claude/skills/zip"):
        make_skill(tmp_path / folder)
    labels = ["pdf (a/.claude/skills/pdf)", "pdf (b/.claude/skills/pdf)", "zip"]
    assert sorted(discover(tmp_path).labels.values()) == labels
