"""Broken frontmatter is reported at the field that the author has to mend."""

import pytest

from skillgauge.catalog.frontmatter import parse_frontmatter


@pytest.mark.parametrize(
    ("fields", "line", "cause"),
    [
        ("description: Takes over: runs\nintent: >-\n  A note.\n", 3, "an unquoted colon in description"),
        ("intent: |\n  A note.\ndescription: Takes over: runs\n", 5, "an unquoted colon in description"),
        ("description: Takes over: runs\ntags: [a,\n  b]\n", 3, "an unquoted colon in description"),
        ("description: Takes over.\n  Use when: asked\n", 4, "an unquoted colon in description"),
        ('description: Takes over: runs\nmodel: "a" b\n', 4, "did not find expected key"),
        ('description: "Takes over\nmodel: opus\neffort: low\n', 3, "end of stream"),
    ],
)
def test_the_line_is_that_of_the_fault(fields, line, cause):
    front = parse_frontmatter(f"---\nname: start\n{fields}---\nRun.\n")
    assert (front.state, front.problem_line) == ("broken", line)
    assert cause in front.problem
