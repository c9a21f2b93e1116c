"""Whether a suite can fail at all."""

from responders import by_description
from workshop import make_skill, write, write_cases


def gullible(request):
    """Obey a description that claims every request, and otherwise go by a skill's name, then by its description."""
    greedy = [name for name, text in request.skills.items() if "every request" in text and name.startswith("demo:")]
    named = [name for name in request.skills if name.removeprefix("demo:") in request.prompt.split()]
    return {"skill": (greedy or named)[0]} if (greedy or named) and not request.results else by_description(request)


def caught(run, office):
    ran = run("cases", "audit", office, "--skill", "pdf", "--runs", 1, "--format", "json")
    return ran.code, {row["kind"]: row["caught"] for row in ran.json["breakages"]}


def test_a_good_suite_catches_every_breakage_and_a_weak_one_none(run, api, office):
    api.respond = gullible
    before = (office / "skills/pdf/SKILL.md").read_bytes()
    assert caught(run, office) == (0, {"vague": True, "catch-all": True, "sibling": True})
    write_cases(office, {"Open this pdf": "pdf"})
    assert caught(run, office) == (1, {"vague": False, "catch-all": False, "sibling": False})
    assert (office / "skills/pdf/SKILL.md").read_bytes() == before
    assert run("score", office, "--format", "json").json["summary"]["provisional"] == 2, "an audit saves no evidence"


def test_offline_it_reads_the_cases(run, office):
    make_skill(office / "skills/untested")
    lines = [
        "Merges and splits PDF documents\tpdf",
        "Add a pivot table\tsheets",
        "add a pivot table!\tsheets",
        "Hello\tnone",
        "Hello\tnone",
    ]
    write(office / "evals/cases.tsv", "\n".join(lines))
    ran = run("cases", "audit", office, "--offline", "--format", "json")
    assert (ran.code, sorted(one["kind"] for one in ran.json["weaknesses"])) == (
        1,
        ["duplicate", "duplicate", "no-cases", "repeats-description"],
    )
    assert "untested has no positive case" in run("cases", "audit", office).out


def test_an_outage_is_not_called_a_reading_of_the_cases(run, api, office):
    api.respond = lambda request: {"status": 401}
    assert run("cases", "audit", office).out.startswith("NOT MEASURED: no breakage was measured")


def test_a_catch_all_that_fires_in_the_opening_is_caught_at_the_first_prompt(run, api, office):
    api.respond = api.respond_to_opening = gullible
    assert caught(run, office) == (0, {"vague": True, "catch-all": True, "sibling": True})
    assert (api.requests[0].is_opened, api.requests[-1].is_opened) == (True, False)
