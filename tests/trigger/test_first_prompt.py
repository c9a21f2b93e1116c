"""A skill that fires in the opening exchange moves the whole run to the first prompt."""

from workshop import write, write_cases

ONCE = ("--runs", 1, "--format", "json")
FIRES = {"skill": "demo:pdf"}
FILE = {"path": "a.txt", "content": "a"}
BECAUSE = "the model called demo:pdf in the opening exchange"


def test_the_record_and_the_evidence_name_the_kind_that_was_used_and_a_rerun_is_free(run, api, office):
    api.respond_to_opening = lambda request: FIRES
    ran = run("evaluate", office, "--no-judge", "--no-validate", *ONCE)
    record = ran.json
    assert (ran.code, record["mid_session"], record["first_prompt_because"]) == (0, False, BECAUSE)
    assert f"{BECAUSE}, so this run sends each prompt as" in ran.err
    assert [row["evidence"]["trigger"]["mid_session"] for row in record["skills"]] == [False, False]
    assert [request.is_opened for request in api.requests] == [False] * 4
    api.openings = []
    assert f"at the first prompt because {BECAUSE}" in run("trigger", office, "--runs", 1).said
    assert (len(api.requests), api.openings) == (4, [])


def test_every_model_moves_and_no_process_keeps_its_opening(run, api, office):
    ready = api.respond_to_opening
    api.respond_to_opening = lambda request: FIRES if "haiku" in request.body["model"] else ready(request)
    record = run("trigger", office, "--models", "sonnet,haiku", "--jobs", 1, *ONCE).json
    assert [(each["status"], each["mid_session"]) for each in (record, *record["models"])] == [("pass", False)] * 3
    assert [request.is_opened for request in api.requests] == [True] * 4 + [False] * 8
    assert len(api.openings) == 2


def test_one_stray_call_after_a_clean_opening_is_tried_again(run, api, office):
    write(office / "evals/triggers.json", [{"query": "Zip", "expected_skill": "none", "files": [FILE]}])
    ready = api.respond_to_opening
    api.respond_to_opening = lambda request: FIRES if len(api.openings) == 2 else ready(request)
    record = run("trigger", office, "--jobs", 1, *ONCE).json
    assert (record["status"], record["mid_session"], len(api.openings)) == ("pass", True, 3)


def test_a_run_that_no_longer_fits_the_cap_stops_and_names_one(run, api, office):
    write_cases(office, {f"Pages combined {n}": "pdf" for n in range(60)})
    api.respond_to_opening = lambda request: FIRES
    cap_usd = run("trigger", office, "--dry-run", *ONCE).json["estimate"]["cost_usd"] + 0.01
    ran = run("trigger", office, "--max-cost", cap_usd, *ONCE)
    assert (ran.code, api.requests, ran.json["cost_usd"] > 0, ran.err.count("paid with")) == (3, [], True, 1)
    assert "with --no-mid-session, the estimate is above the cap. Allow it with --max-cost" in ran.json["stopped"]


def test_a_small_suite_is_estimated_no_dearer_than_at_the_first_prompt(run, api, office):
    default, first = (
        run("trigger", office, "--dry-run", *ONCE, *flags).json["estimate"] for flags in ([], ["--no-mid-session"])
    )
    assert default["cost_usd"] < first["cost_usd"]
