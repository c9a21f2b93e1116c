import json

import pytest

from conversations import REJECTED, Chat, keep
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.improve.mine import mine
from skillgauge.settings.errors import BadInput
from skillgauge.usage.files import TranscriptSource
from workshop import make_plugin, make_skill, write

ASK, NEAR, PDF = "Glue my scanned invoices together", "Which PDF viewer is fastest?", "demo:pdf"


@pytest.fixture
def mined(home, office):
    def mined(*chats, accept=None, path=office, limit=25):
        keep(home, *chats)
        return mine(discover(path), TranscriptSource(), limit, accept)

    return mined


def kinds(record):
    return [proposal["kind"] for proposal in record["proposals"]]


def fired(prompt=ASK, **keys):
    return Chat(**keys).user(prompt).fires(PDF).says()


SEEN = {
    "typed after silence": (Chat().asks(ASK).built_in("model").slash(PDF), ["miss"]),
    "typed after an interrupt": (Chat().user(ASK).interrupts().slash(PDF), ["miss"]),
    "typed, and not listed": (Chat().asks(ASK).lists("demo:sheets").slash(PDF), []),
    "typed after an outage": (Chat().user(ASK).says("API Error", model="<synthetic>").slash(PDF), []),
    "typed after another skill": (Chat().user(ASK).fires("other").says().slash(PDF), []),
    "typed after an invented skill": (Chat().user(ASK).fails("stapler").says().slash(PDF), ["miss"]),
    "typed after a misspelt call": (Chat().user(ASK).fails("pdf").says().slash(PDF), []),
    "fired at the second try": (Chat().user(ASK).fails("pdf").fires(PDF).says(), ["kept"]),
    "typed after a plan": (Chat().user(ASK, planContent="Plan").says().slash(PDF), []),
    "interrupted": (fired().interrupts(), ["false-fire"]),
    "refused": (Chat().user(ASK).fails(PDF, REJECTED), ["false-fire"]),
    "its first tool refused": (Chat().user(ASK).fires(PDF).tool(result=REJECTED, failed=True), ["false-fire"]),
    "objected to": (fired().asks("Don't use that skill here"), ["false-fire"]),
    "interrupted, then typed": (fired().interrupts().slash(PDF), []),
    "unapproved in a script": (Chat(entrypoint="sdk-cli").user(ASK).fails(PDF, "Execute skill: pdf").says(), []),
    "went on": (fired(), ["kept"]),
    "interrupted much later": (fired().tool().tool().tool().interrupts(), ["kept"]),
    "cut off": (Chat().user(ASK).tool("Skill", {"skill": PDF}, None), []),
    "called by another skill": (Chat().user(ASK).fires("other").fires(PDF).says(), []),
    "near": (Chat().asks(NEAR).asks("Thanks"), ["near"]),
    "far": (Chat().asks("Rename the billing module"), []),
    "near, and minded": (Chat().asks(NEAR).asks("No, do more"), []),
    "near, and loaded already": (Chat().slash(PDF).asks(NEAR), []),
    "near, and wanted soon": (Chat().asks(NEAR).slash("other").slash(PDF), []),
    "with a picture": (fired([{"type": "text", "text": ASK}, {"type": "image", "source": {}}]), []),
    "built on a summary": (Chat().user("So far", isCompactSummary=True).user("Do it").fires(PDF).says(), []),
    "our own trial": (fired(cwd="/tmp/sg-k3j2h1g0/x"), []),
}


@pytest.mark.parametrize("seen", SEEN)
def test_what_is_seen_decides_the_label(mined, seen):
    chat, expected = SEEN[seen]
    record = mined(chat, Chat().asks("Hello"))
    assert kinds(record) == expected
    assert [proposal["should_trigger"] for proposal in record["proposals"]] == [
        kind in ("miss", "kept") for kind in expected
    ]


def test_only_a_prompt_that_needs_them_has_earlier_turns_and_all_is_masked(mined, office):
    chat = Chat().user("Read /Users/kim/scans, password: hunter2").tool(result="PRIVATE RESULT")
    chat.says(f"{'Long. ' * 900}Mail them to kim@corp.example?").user("Yes please").fires(PDF).says()
    alone = Chat().asks("Hello").user(f"{ASK} in /home/kim/tax").fires(PDF).says()
    record = mined(chat, alone, accept=["all"])
    histories = {
        proposal["prompt"]: [turn["content"][-48:] for turn in proposal["history"]] for proposal in record["proposals"]
    }
    assert histories == {
        "Yes please": ["Read ~/scans, password: [credential]", f"{'Long. ' * 9}Mail them to [e-mail]?"[-48:]],
        f"{ASK} in ~/tax": [],
    }
    written = (office / "evals/mined-cases.json").read_text() + json.dumps(record["proposals"])
    assert [word for word in ("kim", "hunter2", "PRIVATE RESULT") if word in written] == []


def test_duplicates_known_cases_and_contradictions_are_dropped(mined):
    plain = Chat().asks(NEAR)
    chats = [plain, plain.fork().slash(PDF), Chat().asks(NEAR), fired(), fired(ASK.lower() + "!"), fired("say hello")]
    chats += [fired("Bind the thesis chapters"), fired("Bind the thesis chapters").interrupts()]
    chats += [Chat().asks("Hi", offer).user("Yes").fires(PDF).says() for offer in ("Join them?", "Split it?")]
    record = mined(*chats)
    assert sorted((proposal["kind"], proposal["seen"]) for proposal in record["proposals"]) == [
        *[("kept", 1)] * 2,
        ("kept", 2),
        ("miss", 1),
    ]
    assert record["dropped"] == {"duplicates": 2, "existing": 1, "contradictory": 1, "unusable": 0, "over_limit": 0}
    assert mined(limit=1)["dropped"]["over_limit"] == 2
    assert (len(mined(accept=["all"])["accepted"]), kinds(mined())) == (4, [])


def test_a_short_prompt_that_names_the_job_is_one_case_whatever_came_before(mined):
    chats = [Chat().asks("Hi", said).user("Merge them").fires(PDF).says() for said in ("One.", "Two.")]
    assert [
        (proposal["seen"], len(proposal["history"])) for proposal in mined(*chats, accept=["all"])["proposals"]
    ] == [(2, 2)]
    assert mined()["dropped"]["existing"] == 1


@pytest.mark.parametrize(
    "wrap", [lambda rows: rows, lambda rows: {"note": "Mine", "cases": rows}], ids=["list", "dict"]
)
def test_accepting_keeps_what_the_file_holds(mined, office, wrap):
    own = {"query": "Écris", "skill": "pdf", "should_trigger": False, "why": "my own"}
    file = write(office / "evals/mined-cases.json", "\ufeff" + json.dumps(wrap([own])))
    first, second = (proposal["id"] for proposal in mined(fired(), Chat().asks(NEAR))["proposals"])
    assert [mined(accept=ids)["accepted"] for ids in ([first], [first], [first, second])] == [[first], [], [second]]
    whole = json.loads(file.read_text())
    rows = whole["cases"] if isinstance(whole, dict) else whole
    assert (whole, len(rows), rows[0]) == (wrap(rows), 3, own)
    write(file, file.read_text().replace(ASK, "Reworded by its author"))
    assert mined(accept=[first])["accepted"] == []


@pytest.mark.parametrize(("text", "ids"), [('{"cases": [', ["all"]), ('{"cases": 1}', ["all"]), ("", ["all", "nope"])])
def test_a_refusal_writes_nothing(mined, office, text, ids):
    file = write(office / "evals/mined-cases.json", text)
    with pytest.raises(BadInput):
        mined(fired(), accept=ids)
    assert file.read_text() == text


@pytest.mark.parametrize("path", [".", "one", "one/skills", "one/skills/pdf"])
def test_accepted_cases_are_found_from_every_level(mined, tmp_path, path):
    root = tmp_path / "both"
    (root / ".git").mkdir(parents=True)
    for name in ("one", "two"):
        make_plugin(root / name, ["pdf"], name=name)
    assert mined(Chat().asks(ASK).slash("one:pdf"), accept=["all"], path=root / path)["warnings"] == []
    for place in (root, root / "one/skills/pdf"):
        assert [case.skill.listed_name for case in load_suite(discover(place)).triggers] == ["one:pdf"]


def test_a_skill_that_only_users_start_has_no_cases(mined, tmp_path):
    with pytest.raises(BadInput, match="no skill here may be started by the model"):
        mined(path=make_skill(tmp_path / "alone/manual", extra="disable-model-invocation: true"))


def test_proposals_count_only_once_accepted_and_then_run_with_their_history(run, api, home, office):
    offer = Chat().asks("I have two scans", "Shall I join them?").user("Yes, pages combined please").fires(PDF).says()
    kept = [fired(f"Staple the {word} reports") for word in ("annual", "tax", "sales")]
    keep(home, offer, *kept, *(Chat().asks(f"Which PDF {word} is best?") for word in ("viewer", "font", "printer")))
    said, proposals = (
        run("cases", "mine", office).said,
        run("cases", "mine", office, "--format", "json").json["proposals"],
    )
    assert all(
        f'{proposal["id"]} {proposal["date"]} "{proposal["prompt"]}"' in said and proposal["reason"] in said
        for proposal in proposals
    )
    assert "read the rest before you commit or share it" in said
    assert (len(proposals), (office / "evals/mined-cases.json").exists()) == (7, False)
    assert "tuning needs five" in run("tune", office, "--skill", "pdf", "--dry-run").err

    assert "Added 7 cases" in run("cases", "mine", "--accept", *(proposal["id"] for proposal in proposals), office).out
    listed = run("cases", "list", office, "--format", "json").json
    assert (len(listed["cases"]), listed["warnings"]) == (11, [])
    assert run("tune", office, "--skill", "pdf", "--dry-run").code == 0
    assert run("trigger", office, "--runs", 1, "--format", "json").json["summary"]["cases"] == 11
    assert any(("assistant", "Shall I join them?") in request.dialogue for request in api.requests)
