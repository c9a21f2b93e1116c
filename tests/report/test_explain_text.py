"""The first screen of `explain`, from verdicts on."""

import click
import pytest

from explaining import instruction, run_of
from skillgauge.explain.summary import JudgedRun, instruction_rows, run_row, why_too_little
from skillgauge.explain.verdicts import Verdict
from skillgauge.report.explain_text import explain_page

OUTCOMES = {"y": "followed", "n": "not-followed", "s": "stale", "-": "did-not-apply", "?": "unknown"}
LOGGED_OUT = "Claude Code is not logged in"
FILES = {"SKILL.md": 5, "references/old.md": 0}


def explained(name, rules, reason=None, **facts):
    """`rules` maps a place to its outcomes in five runs with the skill and five without. "?" is a false quote."""
    instructions = [
        instruction(rule=f"Rule {place}.", file=place.split(":")[0], line=int(place.split(":")[1])) for place in rules
    ]
    runs = []
    for number in range(10):
        outcomes = (OUTCOMES[letters.replace(" ", "")[number]] for letters in rules.values())
        proof = [{"event": 1, "quote": "the\nquote"}]
        verdicts = {
            asked.id: Verdict(outcome=o, claimed="not-followed" if o == "unknown" else o, note="Why", proof=proof)
            for asked, o in zip(instructions, outcomes, strict=True)
        }
        arm = facts if number < 5 else {"arm": "without_skill", "loaded": None}
        run = run_of(case=f"case-{number % 5}", **arm)
        runs.append(JudgedRun(run=run, verdicts={} if reason else verdicts, reason=reason))
    rows = instruction_rows(instructions, runs, None)
    why, count = why_too_little(runs, rows), 0 if reason else 5
    return {
        "name": name,
        "path": name,
        "status": "unmeasured" if why else "pass",
        "reason": why,
        "instructions": rows,
        "files": [{"path": path, "tokens": 900, "runs": count, "read": min(n, count)} for path, n in FILES.items()],
        "runs": list(map(run_row, runs)),
        "drafted": [],
    }


@pytest.fixture(autouse=True)
def without_the_cost(monkeypatch):
    monkeypatch.setattr("skillgauge.report.explain_text.add_spending", lambda page, record: None)


def screen(*skills, host="claude"):
    record = {"command": "explain", "target": ".", "real": False, "skills": list(skills), "warnings": [], "missing": []}
    status = "unmeasured" if any(skill["reason"] for skill in skills) else "pass"
    return click.unstyle(str(explain_page(record | {"status": status, "host": host})))


def test_improve_is_advised_only_on_the_host_where_it_runs():
    skill = explained("greet", {"SKILL.md:4": "ynnnn nnnnn"})
    assert ["improve" in screen(skill, host=host) for host in ("claude", "codex")] == [True, False]


def test_it_leads_with_what_to_change_and_gives_one_cause_one_finding():
    rules = {
        "SKILL.md:1": "yyyyy nnnnn",
        "SKILL.md:2": "----- -----",
        "SKILL.md:3": "yyyyy yyyyy",
        "SKILL.md:4": "ynnnn nnnnn",
        "SKILL.md:5": "-ssy- -----",
        "SKILL.md:6": "-s--- -----",
        "SKILL.md:7": "yn--- -----",
        "references/old.md:1": "nn--- -----",
        "references/old.md:2": "nn--- -----",
    }
    assert (
        screen(explained("greet", rules))
        == """\
TO MEND: greet: of 9 instructions, 2 wrong, 3 ignored, 1 redundant, 1 untested, 1 effective, 1 unclear

wrong    SKILL.md:5  Rule SKILL.md:5.
         proved wrong in 2 of 3 runs; the same goes for SKILL.md:6
         Why. In case-1: "the quote"
ignored  SKILL.md:4  Rule SKILL.md:4.
         followed in 1 of 5 with the skill, 0 of 5 without
         Why. In case-1: "the quote"
ignored  references/old.md:1  Rule references/old.md:1.
         followed in 0 of 2 with the skill; references/old.md was never read; the same goes for references/old.md:2
         Why. In case-0: "the quote"

Redundant: 8 tokens on what the model does without the skill
  SKILL.md:3  Rule SKILL.md:3. (followed in 5 of 5 with the skill, 5 of 5 without)

Never read, in 5 runs
  references/old.md  900 tokens

Untested
  SKILL.md:2  Rule SKILL.md:2. (no case leads here)

Effective: followed far more often with the skill
  SKILL.md:1  Rule SKILL.md:1. (followed in 5 of 5 with the skill, 0 of 5 without)

Unclear: too few cases, or too small a difference
  SKILL.md:7  Rule SKILL.md:7. (followed in 1 of 2 with the skill)

A model judged 5 runs with the skill and 5 without. Check each finding before you act on it.

Add --all to see everything.

Next: mend those lines, or have `skillgauge improve greet` propose edits and test them."""
    )


def test_many_findings_leave_room_for_the_rest():
    text = screen(explained("greet", {f"SKILL.md:{line}": "nnnnn nnnnn" for line in range(1, 30)}))
    assert "Also to mend: SKILL.md:6, SKILL.md:7, SKILL.md:8 and 21 more." in text and text.count("\n") < 30


def test_several_skills_each_show_their_waste_and_share_a_reason():
    failed = (explained(name, {"SKILL.md:1": "yyyyy yyyyy"}, LOGGED_OUT) for name in ("wave", "bow"))
    text = screen(*failed, explained("greet", {"SKILL.md:1": "yyyyy yyyyy"}))
    assert "Redundant: 8 tokens" in text and "Never read, in 5 runs: references/old.md." in text
    assert f"wave and bow: {LOGGED_OUT}" in text and text.count(LOGGED_OUT) == 1


def test_logged_out_it_says_why_once_and_lists_the_files():
    text = screen(explained("greet", {"SKILL.md:1": "yyyyy yyyyy"}, LOGGED_OUT))
    assert text.count(LOGGED_OUT) == 1 and "references/old.md  900" in text and "ntested" not in text


def test_a_judge_that_misquotes_is_named_as_the_cause():
    assert "do not bear out 10 verdicts of the judge" in screen(explained("greet", {"SKILL.md:1": "????? ?????"}))


def test_hindered_runs_make_nothing_ignored_or_stale():
    hindrance = {"kind": "tool", "what": "Bash was refused", "remedy": "--allow-tools Bash"}
    text = screen(explained("greet", {"SKILL.md:1": "nnnss nnnnn"}, hindrances=[hindrance]))
    assert (
        text.startswith("NOT MEASURED") and "(the test set-up got in the way)" in text and "--allow-tools Bash" in text
    )
