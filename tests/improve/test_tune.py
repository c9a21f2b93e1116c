"""Drafting cases and tuning descriptions, with a stand-in that chooses by the listed descriptions."""

import json
import shutil

import pytest

from responders import CLEAN_REVIEW, agent_of, by_agent, by_description, material
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.improve.copying import copies_wording
from skillgauge.improve.descriptions.split import split_cases
from workshop import REPOSITORY, make_plugin, make_skill, write, write_cases

QUICK = ("--runs", 1, "--judge", "api")
GOOD = 'Drafts announcements: "we shipped #1" news. Use when the user is announcing a launch.'
GREEDY = "Drafts announcements and bumps version numbers in manifests, major or minor. Use when announcing."
COPY = "Drafts announcements. Use when told: write a short tweet announcing that we shipped today."
DRAFT = {
    "positives": [f"We are announcing thing {n}" for n in range(10)],
    "negatives": [f"Debug crash {n}" for n in range(10)],
    "tasks": [{"name": "post", "prompt": "Announce 2.0, which adds sync", "assertions": ["It invents no feature"]}],
}


def model(*proposals, task=by_description, draft=DRAFT):
    left = list(proposals)
    return by_agent(
        task,
        description_writer=lambda request: {"diagnosis": "", "description": left.pop(0)},
        case_writer=lambda request: draft,
        skill_judge=lambda request: CLEAN_REVIEW,
    )


@pytest.fixture
def kit(tmp_path):
    return shutil.copytree(REPOSITORY / "examples/release-kit", tmp_path / "kit")


def test_the_flawed_example_goes_from_failing_to_passing(run, api, kit):
    file = kit / "skills/announce/SKILL.md"
    before = write(file, file.read_bytes().replace(b"\n", b"\r\n")).read_bytes()
    api.respond = model(COPY, "x" * 1100, GREEDY, GOOD)
    assert run("evaluate", kit, *QUICK).code == 1

    api.requests = []
    record = run("tune", file, *QUICK, "--jobs", 1, "--format", "json").json
    rejections = [(row["rejected"] or "").split(",")[0] for row in record["rounds"]]
    assert rejections == [
        "",
        "it copies the wording of a test prompt",
        "it has 1",
        "it takes requests that belong to version-bump",
        "",
    ]
    assert (record["improved"], record["best"], file.read_bytes()) == (True, GOOD, before)
    assert record["confirmation"]["drafted"] == 18
    trials = [request for request in api.requests if not agent_of(request)]
    shown_by = {(str(trial.body["metadata"]), trial.skills["release-kit:announce"]) for trial in trials}
    assert len(dict(shown_by)) == len(shown_by) <= 6, "an opening holds one description, so an edit gets a new process"
    assert {text for _, text in shown_by} >= {GREEDY, GOOD} and all(trial.is_opened for trial in trials)

    target = discover(kit)
    skill, cases = target.skills[0], load_suite(target).triggers
    split = split_cases([skill], cases)
    shown = "".join(request.prompt for request in api.requests if agent_of(request) == "description-writer").replace(
        COPY, ""
    )
    assert not any(case.prompt in shown for case in (*split.choosing, *split.confirming))
    assert all(case.prompt in shown for case in split.training)
    assert "Missed: " in shown and "Rightly left alone: " in shown

    api.requests = []
    assert "proven better" in run("tune", file, *QUICK, "--apply").out
    assert (api.requests, discover(file).skills[0].description) == ([], GOOD)
    assert file.read_bytes() == before.replace(b"I can help with communication.", json.dumps(GOOD).encode())
    assert run("evaluate", kit, *QUICK).code == 0


def test_a_gain_that_fresh_cases_do_not_confirm_is_not_applied(run, api, tmp_path):
    skill = make_skill(tmp_path / ".claude/skills/my-news", "Drafts bulletins. Use when asked for a bulletin.")
    write_cases(tmp_path, {f"Announcing {n}": "my-news" for n in range(5)} | {f"Debug {n}": "none" for n in range(5)})
    unrelated = DRAFT | {"positives": [f"Tell everybody {n}" for n in range(10)]}
    api.respond = model(GOOD, task=lambda request: by_description(request, "my-"), draft=unrelated)
    before = (skill / "SKILL.md").read_bytes()
    ran = run("tune", skill, *QUICK, "--apply")
    assert (ran.code, (skill / "SKILL.md").read_bytes()) == (0, before)
    assert "it is not proven" in ran.out and "1 gained, 0 lost" in ran.said


def test_the_confirming_drafts_are_not_the_saved_answer_of_cases_draft(run, api, tmp_path):
    skill = make_skill(tmp_path / ".claude/skills/my-news", "Drafts bulletins. Use when asked for a bulletin.")
    api.respond = model()
    assert run("cases", "draft", skill, "--judge", "api").code == 0
    fresh = {"positives": [f"Announcing more {n}" for n in range(10)], "negatives": [f"Nap {n}" for n in range(10)]}
    api.respond = model(GOOD, task=lambda request: by_description(request, "my-"), draft=DRAFT | fresh)
    record = run("tune", skill, "--judge", "api", "--format", "json").json
    assert (record["confirmation"]["drafted"], record["confirmation"]["gained"]) == (16, 10)
    drafts = [request.prompt for request in api.requests if agent_of(request) == "case-writer"]
    assert [prompt.startswith("Persona: ") for prompt in drafts] == [False, True]


def test_a_search_that_the_cap_ended_ends_there_again_under_apply(run, api, kit):
    api.respond = model("Drafts bulletins. Use when asked for a bulletin.", GOOD)
    arguments = ("tune", kit, "--skill", "announce", *QUICK)
    cap = run(*arguments, "--dry-run", "--format", "json").json["estimate"]["cost_usd"]
    assert cap < 5, "the defaults fit the default cap"
    api.respond = lambda request, inner=api.respond: inner(request) | {"usage": {"input_tokens": 8000}}
    first = run(*arguments, "--max-cost", cap)
    assert "no room for another round" in first.said and "a higher --max-cost" in first.said
    api.requests = []
    record = run(*arguments, "--max-cost", cap, "--apply", "--format", "json").json
    assert (record["capped"], record["applied"], api.requests) == (True, False, [])


def test_two_skills_that_compete_are_revised_together(run, api, tmp_path):
    wide, narrow = "Handles scans and pivot tables. Use for scans.", "Builds formulas. Use for formulas."
    kit = make_plugin(tmp_path / "kit", {"pdf": wide, "sheets": narrow})
    write_cases(kit, {f"{word} {n}": name for word, name in (("Scans", "pdf"), ("Pivot", "sheets")) for n in range(5)})
    better = {"pdf": "Merges scans. Use for scans.", "sheets": "Builds formulas and pivot tables. Use for those."}
    api.respond = by_agent(
        by_description,
        description_writer=lambda request: {"diagnosis": "No border", "description": better[material(request, "name")]},
        case_writer=lambda request: DRAFT | {"positives": [f"Scans {n}" for n in range(5)]},
    )
    arguments = ("tune", "pdf", "sheets", *QUICK, "--apply")
    record = run(*arguments, "--format", "json", cwd=kit).json
    assert (record["result"], record["applied"], len(record["edits"])) == ("unproven", False, 2)
    assert "Took from sheets: Pivot" in record["rounds"][0]["failures"][0]
    assert "the model drafted only" in record["warnings"][0]


def test_it_learns_from_the_prompts_that_it_takes_and_fits_the_cap_among_many(run, api, tmp_path):
    topics = {f"job-{letter}": f"topic{letter * 3}" for letter in "abcdefghijklmno"}
    siblings = {name: f"Prepares {word}. Use for {word}. {'It is thorough. ' * 18}" for name, word in topics.items()}
    kit = make_plugin(tmp_path / "kit", siblings | {"pdf": "Handles scans and pivot tables. Use for scans."})
    cases = {f"{word} {n}": name for name, word in topics.items() for n in range(10)} | {"Pivot tables": "job-o"}
    write_cases(
        kit, cases | {f"{word} {n}": name for word, name in (("Scans", "pdf"), ("Nap", "none")) for n in range(10)}
    )
    arguments = ("tune", kit / "skills/pdf", "--judge", "api")
    assert run(*arguments, "--dry-run", "--format", "json").json["estimate"]["cost_usd"] < 5
    api.respond = model("Merges scans. Use for scans.", draft=DRAFT | {"positives": [f"Scans, {n}" for n in range(9)]})
    ran = run(*arguments, "--apply", "--unproven")
    assert "Took from job-o: Pivot tables" in next(one.prompt for one in api.requests if agent_of(one))
    assert "it is not proven" in ran.out and 'Fixed: "Pivot tables"' in ran.out
    assert discover(kit / "skills/pdf").skills[0].description == "Merges scans. Use for scans."


def test_too_few_cases_and_a_skill_that_never_fires(run, api, office, kit):
    ran = run("tune", office, "--skill", "pdf")
    assert (ran.code, "needs five of each" in ran.err, api.requests) == (2, True, [])
    api.respond = lambda request: {"text": "I can do that myself."}
    ran = run("tune", kit, "--skill", "announce", *QUICK)
    assert (ran.code, "it never fires" in ran.out, any(map(agent_of, api.requests))) == (1, True, False)


def test_the_split_is_by_label_and_ignores_the_order_of_cases(office):
    write_cases(office, {f"Yes {n}": "pdf" for n in range(10)} | {f"No {n}": "none" for n in range(10)})
    target = discover(office)
    cases = load_suite(target).triggers
    split = split_cases(target.skills[:1], cases)
    assert split == split_cases(target.skills[:1], cases[::-1])
    assert [
        (len(part), sum(case.should_trigger for case in part))
        for part in (split.training, split.choosing, split.confirming)
    ] == [(12, 6), (4, 2), (4, 2)]


@pytest.mark.parametrize(
    ("candidate", "prompt", "copied"),
    [
        ("Use for: Merge these two PDF files, please!", "merge these two PDF files please now", True),
        ("Use to merge PDF files", "merge these two PDF files please now", False),
        ("請求書をPDFにまとめて経理に送りたいときに使う", "先月の請求書をPDFにまとめて経理に送りたい", True),
        ("請求書をまとめるときに使う", "先月の請求書をPDFにまとめて経理に送りたい", False),
    ],
)
def test_copied_wording(candidate, prompt, copied):
    assert copies_wording(candidate, "", [prompt]) is copied
    assert not copies_wording(candidate, candidate, [prompt])


def test_drafts_are_marked_are_read_as_cases_and_overwrite_nothing(run, api, office):
    skill = make_skill(office / "skills/announce")
    mine = write(
        skill / "evals/evals.json", {"evals": [{"id": 1, "prompt": "My own task", "assertions": ["It is good"]}]}
    ).read_bytes()
    api.respond = model(draft=DRAFT | {"positives": [*DRAFT["positives"], "say HELLO"]})
    (drafted,) = run(
        "cases", "draft", office, "--judge", "api", "--purpose", "Tells users what shipped", "--format", "json"
    ).json["skills"]
    assert (
        "Tells users what shipped" in api.requests[0].prompt and "Builds spreadsheet formulas" in api.requests[0].prompt
    )
    assert [json.loads(open(file).read())["labelled_by"] for file in drafted["files"]] == ["model"] * 2  # noqa: SIM115
    cases = [
        case for case in run("cases", "list", office, "--format", "json").json["cases"] if case["skill"] == "announce"
    ]
    assert [[case["should_trigger"] for case in cases].count(label) for label in (True, False, None)] == [10, 10, 2]
    assert (skill / "evals/evals.json").read_bytes() == mine
