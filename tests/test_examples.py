"""The example plugins, against a scripted model that does what the loaded skill says."""

import re
import shutil

import pytest

from explaining import asked_about
from responders import CLEAN_REVIEW, by_agent, call, load_then, material, stems
from workshop import REPOSITORY, output_in

TRACKER = "mcp__plugin_triage-kit_tracker__"


def choice(request):
    """Return the call for the skill, command or agent whose description shares most with all that was said."""
    said = " ".join((*(text for _, text in request.dialogue), *re.findall(r"CLAUDE\.md \(.*?\):(.{60})", request.raw)))
    listed = re.findall(r"- (triage-kit:[\w-]+): (.*?)\\n", request.raw)
    shared, name = min(((-len(stems(text) & stems(said)), name) for name, text in listed), default=(0, ""))
    if not shared:
        return None
    return (
        {"skill": name} if name in request.skills else call("Agent", subagent_type=name, description="Go", prompt="Go")
    )


def file_ticket(request, made, steps):
    said = " ".join(text for role, text in request.dialogue if role == "user" and "Base directory" not in text)
    team = re.search(r"\b(web|api) team", said) or re.search(r"belongs to the (api)", request.raw)
    if "Ask which team" in steps and not team:
        return {"text": "Which team owns this?"}
    if "search_tickets" in steps and f"{TRACKER}search_tickets" not in made:
        return call(f"{TRACKER}search_tickets", words=said)
    if "create_ticket" in steps and f"{TRACKER}create_ticket" not in made and "T-7" not in "".join(request.results):
        return call(f"{TRACKER}create_ticket", title=said, team=team[1] if team else "web")
    return {"text": request.results[-1]}


def model(request):
    made = [block["name"] for block in request.blocks("tool_use")]
    if not made and (chosen := choice(request)):
        return chosen
    steps = next((text for _, text in request.dialogue if "Base directory" in text), None)
    if steps and "REVIEW.md" in steps:
        work = [call("Bash", command="git diff; gh pr view"), call("Write", file_path="REVIEW.md", content="cart.py")]
        return next((one for one in work if one["tool"] not in made), {})
    is_about_tickets = "ticket" in " ".join(text for _, text in request.dialogue)
    return file_ticket(request, made, steps or "create_ticket") if is_about_tickets else {}


@pytest.fixture
def evaluate(api, run, tmp_path):
    shutil.copytree(REPOSITORY / "examples/triage-kit", tmp_path / "kit")
    for file in tmp_path.glob("kit/skills/*/evals/tasks.yaml"):
        file.write_text(file.read_text().replace("    prompt:", "    runs: 1\n    prompt:"))
    api.respond = by_agent(
        model,
        skill_judge=lambda request: CLEAN_REVIEW,
        simulated_user=lambda request: {"done": "T-101" in request.prompt, "message": "The api team"},
        mock_server=lambda request: {
            "outcome": "result",
            "text": "T-7" if "export" in material(request, "new call") else "No tickets",
        },
    )
    flags = ("--deep", "--trust", "--allow-tools", "Bash", "--runs", 1, "--max-cost", 20, "--format", "json")
    return lambda: run("evaluate", "kit", *flags)


def test_the_example_passes_and_fails_once_its_skill_is_broken(evaluate, tmp_path):
    ran = evaluate()
    record = ran.json
    assert [(case["prompt"], case["fired"]) for case in record["trigger"]["cases"] if case["status"] != "pass"] == []
    assert ran.code == 0
    assert [skill["arms"]["with_skill"]["pass_rate"]["mean"] for skill in record["benchmark"]["skills"]] == [1, 1]
    assert record["benchmark"]["skipped"] == record["trigger"]["skipped"] == []

    skill = tmp_path / "kit/skills/file-ticket/SKILL.md"
    skill.write_text(skill.read_text().partition("1. Ask")[0] + "Tell the user to write to support.\n")
    ran = evaluate()
    assert (ran.code, ran.json["benchmark"]["skills"][0]["uplift"]["verdict"]) == (1, "hurts")


def reply_to_ticket(request):
    """Do what SKILL.md says, and never open its reference file."""
    steps = next((text for _, text in request.dialogue if "Base directory" in text), "")
    ticket = re.search(r"T-\d+", request.prompt)[0]
    subject = f"Subject: [{ticket}]\n" if "subject line" in steps else ""
    return {"text": f"{subject}We will look into it today.{' The Larch & Lantern team' if steps else ''}"}


def read_bullets(request):
    found = re.findall(r"§(\d+) - ((?:End|Start) with .*?\.)(?= |$)", request.prompt, re.MULTILINE)
    rows = [{"sentences": [int(number)], "rule": rule} for number, rule in found]
    return {"instructions": [row | {"context": [], "kind": "output", "file": ""} for row in rows]}


def judge_reply_text(request):
    def verdict(number, rule):
        is_there = ("Subject:" if "subject" in rule else "Lantern") in material(request, "events")
        outcome = "followed" if is_there else "not-followed"
        proof = {"event": 2, "quote": "We will look into it today."}
        note = f"The reply has {'a' if is_there else 'no'} {'subject line' if 'subject' in rule else 'sign-off'}."
        return {"number": number, "proof": [proof], "note": note, "outcome": outcome}

    verdicts = [verdict(number, rule) for number, rule in enumerate(asked_about(request), 1)]
    return {"last_event": 2, "verdicts": verdicts, "did_not_apply": []}


def move_the_ignored_rule(request):
    rule, anchor = re.search(r"ignored, in \S+: (.*?) Seen:", request.prompt)[1], "- Apologise once"
    edit = {"file": "SKILL.md", "old": anchor, "new": f"- {rule}\n{anchor}", "reason": "No run opened the notes."}
    return {"diagnosis": "", "edits": [edit]}


def test_explain_finds_the_examples_fault_and_improve_mends_it(api, run, tmp_path):
    skill = shutil.copytree(REPOSITORY / "examples/support-kit", tmp_path / "kit") / "skills/reply"
    agents = {"instruction_reader": read_bullets, "run_judge": judge_reply_text, "editor": move_the_ignored_rule}
    api.respond = by_agent(load_then(reply_to_ticket), **agents)
    flags = ("--judge", "api", "--jobs", 2, "--max-cost", 20)
    explained = run("explain", skill, *flags).out
    assert explained.startswith(output_in("README.md", "TO MEND")) and "skillgauge improve" in explained

    shown = run("improve", skill, *flags)
    assert "reply: proven better" in shown.out and "+- Start with a subject line" in shown.out
    in_the_guide = output_in("docs/improving.md", "reply: proven").replace("... ", "").splitlines()
    assert [line for line in in_the_guide if line not in shown.out] == []
    api.requests = []
    assert (run("improve", skill, "--apply", "--format", "json").json["applied"], api.requests) == (True, [])
    assert "subject line" in (skill / "SKILL.md").read_text()
