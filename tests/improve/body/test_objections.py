from pathlib import Path

import pytest

from skillgauge.cases.case import TaskCase
from skillgauge.checks.kinds import Prose
from skillgauge.checks.on_text import Regex
from skillgauge.improve.body.objections import quotes_a_case


def case(prompt, *patterns, prose="It is polite", expected=""):
    checks = (
        *(Regex(text=f"/{pattern}/ matches the reply", pattern=pattern) for pattern in patterns),
        Prose(text=prose),
    )
    return TaskCase(name="", prompt=prompt, skill=None, file=Path(), line=1, checks=checks, expected=expected)


CASES = [
    case(
        "What does Acme owe us for the work in March?", r"4,?210\.50", r"\bSigned-off-by\b", prose="It gives 4,210.50"
    ),
    case(
        "Where is the office?",
        "Lisbon|Lisboa",
        r"\bSigned-off-by\b",
        prose="It names the street behind the old harbour",
    ),
    case("Close ticket SHOP-412", expected="Closed as a duplicate"),
    case("担当者は誰ですか", "山田太郎", prose="It names Priya Raman, and dates follow ISO 8601"),
]


@pytest.mark.parametrize(
    ("added", "is_quoted"),
    [
        ("If asked what does Acme owe us for the work, look it up.", True),
        ("The sum is 4210.50.", True),
        ("The office is in lisbon.", True),
        ("It lies in the street behind the old harbour.", True),
        ("For example, SHOP-412.", True),
        ("Say: closed as a duplicate.", True),
        ("担当者は山田太郎です。", True),
        ("The owner is Priya Raman.", True),
        ("Write dates in ISO 8601.", False),
        ("End with a Signed-off-by line, since the hook needs it.", False),
        ("Be polite, give sums to 2 decimals, and keep under 120 words.", False),
    ],
)
def test_an_answer_is_refused_and_a_convention_is_not(added, is_quoted):
    assert quotes_a_case(f"Answer briefly. {added}", "Answer briefly.", CASES) is is_quoted
    assert not quotes_a_case(added, added, CASES)
