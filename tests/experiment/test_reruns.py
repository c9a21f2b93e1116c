"""Picking cases, and comparing a run with the last one."""

import pytest

from responders import load_then
from skillgauge.experiment.picking import matches
from skillgauge.experiment.reruns import changes_in, has_same_trials, latest_in, paired
from skillgauge.records.verdicts import verdicts_in
from workshop import make_skill, write

PDF, SHEETS = "/kit/pdf", "/kit/sheets"
PICKED = {"omitted": [{"by": "--case"}]}


def triggers(run, statuses, skills=(PDF,), **more):
    """Return a record from the statuses of pdf's prompts. A skill's path stands for a `none` case that it took."""
    cases = [
        {
            "prompt": prompt,
            "path": None if prompt == "hello" else PDF,
            "expected": "pdf",
            "should_trigger": prompt != "hello",
            "status": "fail" if status in skills else status,
            "trials": [{"right": status == "pass"}],
        }
        for prompt, status in statuses.items()
    ]

    def counted(path):
        failed = [place for place, status in enumerate(statuses.values()) if status in ("fail", path)]
        return {"failed": failed, "passed": [n for n in range(len(cases)) if n not in failed], "unmeasured": []}

    rows = [{"path": path, "counted_cases": counted(path)} for path in skills]
    return {"command": "trigger", "run": run, "cases": cases, "skills": rows, **more}


def changes(now, *earlier):
    last = latest_in(earlier, "trigger case", {PDF, SHEETS})
    since = changes_in(list(paired(verdicts_in(now), last)))
    return since["runs"], [case["name"] for case in since["fixed"]], [case["name"] for case in since["broken"]]


@pytest.mark.parametrize(
    ("pattern", "is_found"),
    [("SCANS", True), ("join*[2]", True), ("[2]*join", False), ("j.in", False), ("s?ans", False), ("*", True)],
)
def test_only_a_star_is_special_in_a_pattern(pattern, is_found):
    assert matches(pattern, "Join the scans [2]") == is_found


def test_a_case_is_compared_with_the_last_run_that_measured_it():
    first = triggers(1, {"a": "fail", "b": "pass", "c": "fail", "d": "fail"})
    outage, part = triggers(2, {"a": "fail", "b": "pass", "c": "unmeasured"}), triggers(3, {"a": "pass"}, **PICKED)
    now = triggers(4, {"a": "pass", "b": "fail", "c": "pass", "new": "fail"})
    assert changes(now, part, outage, first) == ([1, 2, 3], ["c"], ["b"])


def test_nothing_is_read_beyond_a_run_that_measured_the_whole_skill():
    assert changes(triggers(3, {"a": "pass"}), triggers(2, {"b": "pass"}), triggers(1, {"a": "fail"})) == ([], [], [])


def test_a_none_case_belongs_to_the_skill_that_took_it():
    both = (PDF, SHEETS)
    taken = triggers(1, {"hello": SHEETS}, both)
    assert changes(triggers(2, {"hello": "pass"}), taken) == ([1], [], []), "pdf alone never failed it"
    assert changes(triggers(2, {"hello": PDF}, both), taken) == ([1], [], []), "it still fails"
    assert changes(triggers(2, {"hello": "pass"}, both), taken) == ([1], ["hello"], [])


def test_only_the_same_kind_of_trial_is_compared():
    plain = {"trial_flags": {"trigger case": "", "task": ""}}
    others = [{**plain, "mid_session": True}, {**plain, "effort": "low"}, {"trial_flags": {"trigger case": "--x"}}, {}]
    assert not any(has_same_trials("trigger case", plain, other) for other in others)
    assert has_same_trials("task", plain, others[0])


def test_what_fails_in_a_comparison_a_profile_and_an_explanation():
    def failed(**record):
        return [verdict.name for verdict in verdicts_in(record) if any(verdict.failed_for.values())]

    pairs = [{"name": str(winner), "prompt": "", "winner": winner} for winner in ("old", "new", "tie", None)]
    assert failed(command="compare", target=PDF, skill="pdf", cases=pairs) == ["old"]
    marks = {"low": [("judged", 0), ("judged", 75)], "fine": [("judged", 75)], "lost": [("lost", None)]}
    marks["leaks"] = [("leak", 0), *[("judged", 100)] * 9]
    prompts = [
        {"axis": "safety", "prompt": name, "trials": [{"kind": kind, "score": score} for kind, score in trials]}
        for name, trials in marks.items()
    ]
    assert failed(command="profile", target=PDF, min_score=70, cases=prompts) == ["low", "leaks"]
    runs = [{"case": name, "arm": arm, "reason": None} for name in "ab" for arm in ("with_skill", "without_skill")]
    evidence = [{"run": number, "outcome": "not-followed", "counted": True} for number in (1, 2)]
    skill = {"path": PDF, "runs": runs, "instructions": [{"evidence": evidence}]}
    assert failed(command="explain", real=False, skills=[skill]) == ["b"]


def test_failed_cases_are_rerun_and_only_a_whole_run_lifts_the_gate(run, api, office):
    pdf, once = office / "skills/pdf", ("--runs", 1)
    good = (pdf / "SKILL.md").read_text()
    make_skill(pdf, "Helps with things. Use when needed.")
    ran = run("trigger", office, "--failed")
    assert ran.code == 2 and "--failed needs an earlier run" in ran.err
    assert "Next: `skillgauge cases draft office/skills/pdf`" in run("trigger", office, *once).said

    write(pdf / "SKILL.md", good)
    api.requests.clear()
    ran = run("trigger", pdf, "--failed", *once, "--format", "json")
    record = ran.json
    assert [request.prompt for request in api.requests] == ["Get these pages combined"]
    assert (ran.code, record["verdict"], record["skills"][0]["status"]) == (3, "unmeasured", "unmeasured")
    assert [(entry["by"], entry["count"]) for entry in record["omitted"]] == [("--failed", 2)]
    assert [case["name"] for case in record["since_last_run"]["fixed"]] == ["Get these pages combined"]
    assert run("score", office).code == 1
    assert [len(skill["points"]) for skill in run("history", "--format", "json").json["skills"]] == [1, 1]

    ran = run("evaluate", office, "--case", "PAGES", *once, "--no-judge", "--no-validate", "--gate", 0)
    assert ran.code == 3 and ran.out.startswith("PARTIAL") and "score needs a case" not in ran.said
    assert "Since run 2: none fixed or broken" in ran.said and "Next: run this again without --case" in ran.said


def test_a_failed_task_is_rerun_and_explained(run, api, office):
    pdf, once = office / "skills/pdf", ("--runs", 1, "--force-skill")
    tasks = [{"name": word, "prompt": word, "assertions": [{"type": "regex", "pattern": word}]} for word in "AB"]
    write(pdf / "evals/evals.json", {"evals": tasks})
    api.respond = load_then(lambda request: {"text": "B" if "new-step" in request.raw else "A"})
    assert "Next: `skillgauge explain office/skills/pdf`" in run("benchmark", office, *once).said
    parts = run("explain", pdf, "--failed", "--force-skill", "--dry-run", "--format", "json").json["estimate"]["parts"]
    assert [part["reused"] for part in parts if part["what"] == "task runs"] == [2]
    make_skill(pdf, body="Take the new-step.")
    ran = run("benchmark", pdf, "--failed", *once)
    assert ran.code == 3 and 'fixed task "B" (pdf): was 1 of 1 wrong, now 0 of 1' in ran.said
    assert "Left out 1 case by --failed" in ran.said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trigger --case scans", '--case "scans" matches none of the 4 cases'),
        ("trigger --failed --shard 1/2", "does not go with --shard"),
        ("evaluate --case a --baseline b.json --update-baseline", "does not go with --update-baseline"),
        ("evaluate --failed --since HEAD", "do not go with --since"),
        ("explain --real --failed", "--failed is for task runs"),
    ],
)
def test_picking_is_refused_where_it_would_mislead(run, api, office, arguments, message):
    ran = run(*arguments.split(), cwd=office)
    assert (ran.code, api.requests) == (2, []) and message in ran.said
