"""What `evaluate` and `watch` may excuse, and what they may not."""

from responders import CLEAN_REVIEW, by_description, by_prompt, is_judge, judge_reply
from workshop import make_skill, write, write_cases

QUICK = ("--no-judge", "--no-validate", "--runs", 1)
API_JUDGE = ("--judge", "api", "--no-validate", "--runs", 1)


def test_a_failed_judge_does_not_pass_a_strict_run(run, api, office):
    api.respond = lambda request: {"status": 400} if is_judge(request) else by_description(request)
    ran = run("evaluate", office, "--strict", *API_JUDGE)
    assert (ran.code, "2 could not be judged" in ran.said) == (3, True)


def test_a_baseline_excuses_only_the_failed_cases_that_it_records(run, api, office):
    def evaluate(*flags):
        return run("evaluate", *QUICK, "--baseline", "baseline.json", *flags, cwd=office)

    write_cases(office, {"Hello": "none", "Pages combined": "none"})
    run("score", "--baseline", "baseline.json", "--update-baseline", cwd=office)
    assert (evaluate().code, evaluate("--update-baseline").code) == (1, 0)
    run("score", "--baseline", "baseline.json", "--update-baseline", cwd=office)
    ran = evaluate()
    assert (ran.code, "Excused 1 failed trigger case by baseline.json" in ran.said) == (0, True)


def test_an_accepted_failure_hides_no_outage(run, api, office):
    api.respond = by_prompt({"Get these pages combined": {"text": "No."}, "Add a pivot table": {"status": 400}})
    assert run("evaluate", office, *QUICK, "--gate", 80).code == 3


def test_watch_says_when_a_pass_is_provisional_and_when_the_cap_keeps_out_the_judge(run, api, office, state):
    ran = run("watch", office, *QUICK, "--skill", "pdf")
    assert (ran.code, "pdf passed, but was not tried" in ran.said, "1 skill by --skill" in ran.said) == (0, True, True)
    assert "omitted_skills=1 provisional=1" in (state / "watch.log").read_text()
    write_cases(office, {"Pages combined": "pdf"})
    cap = run("watch", office, *QUICK, "--dry-run", "--format", "json").json["estimate"]["cost_usd"]
    make_skill(office / "skills/sheets", body="Add the next column to the table.\n" * 400)
    ran = run("watch", office, *API_JUDGE, "--max-cost", cap * 1.05)
    assert (ran.code, "no room under the cap" in ran.said) == (3, True)


def test_a_judged_failure_outlives_a_rename(run, api, tmp_path):
    filler = CLEAN_REVIEW | {"usable": False, "filler_quote": "Read the input"}
    api.respond = lambda request: judge_reply(request, filler)
    old = make_skill(tmp_path / "skills/old")
    assert run("evaluate", old, *API_JUDGE).code == 1
    file = old.rename(old.with_name("new")) / "SKILL.md"
    write(file, file.read_text().replace("name: old", "name: new"))
    assert run("score", file).code == 1
