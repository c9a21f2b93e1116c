"""`evaluate --since` on a plugin of 14 skills, at $2 and from an empty state folder."""

import re
import shutil

import pytest

from responders import CLEAN_REVIEW, by_agent, by_description
from workshop import commit_all, make_marketplace, make_plugin, make_skill, write, write_cases

TOPICS = [
    "apples",
    "bricks",
    "clouds",
    "drums",
    "engines",
    "ferns",
    "gloves",
    "hinges",
    "inks",
    "jewels",
    "kites",
    "lamps",
    "maps",
    "nails",
]
BODY = "# Steps\n\n1. Do the work.\n2. For a rush job, say URGENT.\n"
CHECK = ("evaluate", "kit", "--since", "main", "--fit", "--max-cost", 2, "--judge", "api")


def description(topic, more=""):
    return f"Sorts {topic}{more}. Use when the user has {topic}."


def model(request):
    """A skill wins by its words, and the earliest on a tie. The cap holds about 100 trials."""
    if not request.prompt.startswith("Task"):
        return by_description(request) | {"usage": {"input_tokens": 100, "cache_read_input_tokens": 80_000}}
    steps = next((text for _, text in request.dialogue if "Base directory" in text), None)
    is_urgent = steps and "rush" in request.prompt and "URGENT" in steps
    return {"text": "URGENT, done" if is_urgent else "done"} if steps else {"skill": "demo:apples"}


@pytest.fixture
def kit(tmp_path, api):
    root = make_plugin(tmp_path / "kit")
    for topic in TOPICS:
        make_skill(root / "skills" / topic, description(topic), BODY)
    cases = {f"Count {topic}, lot {n}": topic for topic in TOPICS for n in range(30 if topic == "nails" else 10)}
    cases |= {f"Count rusty nails, heap {n}": "nails" for n in range(3)} | {f"Nap {n}": "none" for n in range(20)}
    write_cases(root, cases)
    jobs = {f"{word}-{n}": check for word, check in (("calm", "done"), ("rush", "URGENT")) for n in range(3)}
    rows = [
        {"name": name, "prompt": f"Task {name}", "assertions": [{"type": "regex", "pattern": check}]}
        for name, check in jobs.items()
    ]
    write(root / "skills/apples/evals/evals.json", {"evals": rows})
    commit_all(root)
    api.respond = by_agent(model, skill_judge=lambda request: CLEAN_REVIEW)
    return root


def opening(run, record_file="record.json"):
    text = run("publish", record_file, "--since", "main").out.partition("<details>")[0]
    assert len(text.split()) <= 150
    return text


def test_a_description_that_takes_a_siblings_prompts_fails(run, api, kit):
    make_skill(kit / "skills/apples", description("apples", ", also rusty ones"), BODY)
    ran = run(*CHECK, "--save-json", "record.json", "--format", "json")
    record, change = ran.json, ran.json["change"]
    assert (ran.code, record["cost_usd"] <= 2) == (1, True)
    assert [(row["name"], row["parts"]) for row in change["skills"]] == [("apples", ["description"])]
    assert sorted((case["name"], case["outcome"]) for case in change["cases"]) == [
        (f"Count rusty nails, heap {n}", "broke") for n in range(3)
    ]
    assert all(row["meets_gate"] for row in record["skills"]), "no skill is under its threshold"
    assert not any(request.prompt.startswith(("Nap", "Task")) for request in api.requests)
    text = opening(run)
    assert "**Failed:** the change broke 3 trigger cases" in text and "the description of apples" in text
    assert "expected nails, and apples fired" in text and re.search(r"Not checked:\*\* \d+ of 183 trigger cases", text)


def test_a_body_that_breaks_tasks_fails_with_no_trigger_trial(run, api, kit):
    make_skill(kit / "skills/apples", description("apples"), "# Steps\n\n1. Do the work.\n")
    ran = run(*CHECK, "--save-json", "record.json")
    assert (ran.code, ran.out.partition("\n")[0]) == (1, "FAIL: the change broke 3 tasks")
    assert "skillgauge explain kit/skills/apples" in ran.out
    assert not any(request.prompt.startswith(("Nap", "Count")) for request in api.requests)
    assert "the body or files of apples" in opening(run)

    ran = run(*CHECK, "--no-tasks")
    assert (ran.code, ran.out.partition("\n")[0]) == (0, "PASS: the body of apples changed and no task ran on it")


def test_a_harmless_change_passes_and_says_what_it_covers(run, kit):
    make_skill(kit / "skills/apples", description("apples", " by size"), BODY)
    ran = run(*CHECK, "--save-json", "record.json")
    assert ran.code == 0, ran.said
    assert re.search(r"\*\*Passed:\*\* nothing broke in \d+ trigger cases", opening(run))


def test_a_new_case_is_all_that_runs_and_an_old_fault_is_no_break(run, api, kit):
    with (kit / "evals/cases.tsv").open("a") as file:
        file.write("Tally the ironmongery\tnails\n")
    ran = run(*CHECK[:4], "--judge", "api", "--format", "json")
    assert (ran.code, [case["outcome"] for case in ran.json["change"]["cases"]]) == (0, ["wrong-before"])
    assert not any(request.prompt.startswith(("Nap", "Count", "Task")) for request in api.requests)


def test_shared_evidence_stands_for_the_base_and_never_for_the_change(run, api, tmp_path):
    root = make_plugin(tmp_path / "kit", {topic: description(topic) for topic in ("apples", "nails", "pears")})
    cases = {"Count apples": "apples", "Count rusty nails": "nails", "Peel fruit": "apples", "Count pears": "pears"}
    write_cases(root, cases)
    api.respond = by_agent(by_description, skill_judge=lambda request: CLEAN_REVIEW)
    run("trigger", root, "--runs", 1), run("evidence", "export", root), commit_all(root)
    make_skill(root / "skills/apples", description("apples", ", fruit and rusty things"))
    api.requests = []
    record = run(*CHECK, "--format", "json", SKILLGAUGE_HOME=str(tmp_path / "elsewhere")).json
    assert {case["name"]: case["outcome"] for case in record["change"]["cases"]} == {
        "Count rusty nails": "broke",
        "Peel fruit": "mended",
    }
    assert all("rusty" in request.skills["demo:apples"] for request in api.requests if request.prompt in cases)

    logged_out = run(*CHECK[:4], "--all", SKILLGAUGE_HOME=str(tmp_path / "a third"), ANTHROPIC_API_KEY="")
    assert re.search(r"pears.*not measured since the change", logged_out.out) and "1/1" not in logged_out.out


@pytest.fixture
def small(tmp_path, api):
    root = make_plugin(tmp_path / "kit")
    for topic in ("apples", "nails"):
        make_skill(root / "skills" / topic, description(topic), BODY)
    write_cases(root, {"Count apples": "apples", "Count rusty nails": "nails"})
    commit_all(root)
    return root


SMALL = ("evaluate", "kit", "--since", "main", "--no-judge", "--no-mid-session", "--format", "json")


def test_a_renamed_skill_is_compared_with_its_earlier_self(run, small):
    folder = (small / "skills/nails").rename(small / "skills/pins")
    make_skill(folder, description("pins"), BODY)
    write_cases(small, {"Count apples": "apples", "Count rusty nails": "pins"})
    change = run(*SMALL).json["change"]
    assert [(row["name"], row["parts"][0]) for row in change["skills"]] == [("pins", "description")]
    assert [case["outcome"] for case in change["cases"]] == ["broke"]


def test_an_outage_on_the_base_is_no_pass(run, api, small):
    make_skill(small / "skills/apples", description("apples", ", also rusty ones"), BODY)
    api.respond = lambda request: (
        by_description(request) if "rusty" in request.skills["demo:apples"] else {"status": 400}
    )
    ran = run(*SMALL, "--gate", 0)
    assert (ran.code, [case["outcome"] for case in ran.json["change"]["cases"]]) == (3, ["unsure"])


def test_unchosen_siblings_are_not_checked_and_a_failure_of_an_earlier_push_is_measured_again(run, small):
    make_skill(small / "skills/apples", description("apples", ", also rusty ones"), BODY)
    alone = run(*SMALL, "--skill", "apples").json["change"]["triggers"]
    assert (alone["due"], alone["measured"], "siblings" in alone["reason"]) == (2, 1, True)
    assert run(*SMALL).code == 1
    make_skill(small / "skills/apples", description("apples"), BODY)
    make_skill(small / "skills/nails", description("nails"), f"{BODY}3. Sweep up.\n")
    assert run(*SMALL).code == 0


def test_a_plugins_last_skill_is_named_when_it_is_removed(run, tmp_path):
    for plugin, topic in zip(make_marketplace(tmp_path / "kit", 2), ("apples", "nails"), strict=True):
        make_skill(plugin / "skills" / topic)
    commit_all(tmp_path / "kit")
    shutil.rmtree(plugin / "skills")
    said = run(*SMALL[:5], "--no-validate").said
    assert "Changed: nails removed." in said and "no skill changed" not in said
