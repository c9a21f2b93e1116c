"""K7 is counted from the judge's list."""

from responders import CLEAN_REVIEW
from skillgauge.score.review import fault_in, verdict

STEPS = [f"Take step {letter}" for letter in "ABCDEFGHIJ"]
FILES = {"SKILL.md": "\n".join(["It might be checked.", *STEPS, "It might be checked."])}


def listing(plain, hedged=()):
    entries = [(quote, "plain") for quote in plain] + [(quote, "hedged") for quote in hedged]
    return CLEAN_REVIEW | {"instructions": [{"quote": quote, "form": form, "fix": ""} for quote, form in entries]}


def test_an_instruction_counts_as_often_as_it_stands_in_the_text():
    judged = verdict([listing([*STEPS[:6], "Take step **A**"], ["It might be checked"] * 5)], FILES)
    assert (judged["values"]["K7"], [deduction["line"] for deduction in judged["deductions"]]) == (0.75, [1, 12])


def test_a_slip_in_a_long_list_is_let_pass_and_an_invented_list_is_not():
    assert fault_in(listing([*STEPS, "Take a step"]), FILES) is None
    assert "Take a step" in fault_in(listing([*STEPS[:2], "Take a step"]), FILES)
    assert "It may be" in fault_in(listing(STEPS, ["It may be"]), FILES)
