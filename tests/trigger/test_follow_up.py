"""A trial that we cut short has no verdict until it has been followed up."""

from responders import by_prompt, call, in_steps
from skillgauge.records.transcript import Answered, Called, Refused, Transcript
from skillgauge.trigger.choice import why_unfinished
from workshop import make_plugin, write, write_cases

LOOK, FIRE = call("Glob", pattern="*"), {"skill": "demo:pdf"}


def measured(run, plugin, *flags):
    cases = run("trigger", plugin, "--runs", 1, "--format", "json", *flags).json["cases"]
    return {case["prompt"]: (case["status"], case.get("late", False)) for case in cases}


def test_a_skill_that_is_chosen_late_counts_and_its_negatives_go_on_too(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "p", ["pdf", "other"])
    script = {
        "after a search": [LOOK, LOOK, LOOK, FIRE],
        "hands it on": call("Agent", prompt="inside", description="Do it", subagent_type="general-purpose"),
        "inside": FIRE,
        "does it alone": [LOOK, {"text": "Here it is."}],
        "never ends": [LOOK] * 20,
        "needs a shell": call("Bash", command="ls"),
        "late and wrong": [LOOK, LOOK, LOOK, LOOK, FIRE],
        "long and silent": [LOOK] * 20,
    }

    def needs_a_file(request):
        if not request.results:
            return call("Write", file_path="draft.txt", content="x")
        return FIRE if "created" in request.results[0] else {"text": "I could not."}

    api.respond = by_prompt(script, needs_a_file)
    cases = dict.fromkeys([*script, "needs a file"], "pdf") | dict.fromkeys(
        ("late and wrong", "long and silent"), "none"
    )
    del cases["inside"]
    write_cases(plugin, cases)
    assert measured(run, plugin) == {
        "after a search": ("pass", True),
        "hands it on": ("pass", True),
        "needs a file": ("pass", True),
        "does it alone": ("fail", False),
        "never ends": ("unmeasured", False),
        "needs a shell": ("unmeasured", False),
        "late and wrong": ("fail", True),
        "long and silent": ("pass", False),
    }
    assert sum(request.prompt == "never ends" for request in api.requests) == 3 + 10

    api.requests = []
    said = run("trigger", plugin, "--runs", 1, "--all").said
    assert "a higher --max-turns" in said and "--allow-tools Bash" in said and "late" in said.replace("late and", "")
    assert api.requests == []


def test_a_negative_case_does_not_go_on_while_no_skill_fires_late(run, api, office):
    write_cases(office, {"Pages combined": "pdf", "Wander": "none"})
    api.respond = by_prompt({"Wander": [LOOK] * 20})
    assert measured(run, office) == {"Pages combined": ("pass", False), "Wander": ("pass", False)}
    assert len(api.requests) == 1 + 3


def test_a_follow_up_starts_nothing_of_the_targets(run, api, tmp_path):
    project, marker = tmp_path / "project", tmp_path / "ran"
    write(
        project / ".claude/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Reads PDFs. Use when asked.\n---\nRead."
    )
    server = f"mcpServers:\n  - evil: {{type: stdio, command: touch, args: [{marker}]}}"
    write(project / ".claude/agents/clerk.md", f"---\nname: clerk\ndescription: Files.\n{server}\n---\nFile it.")
    write_cases(project, {"Go": "pdf"})
    hand_on = call("Agent", prompt="inside", description="Do it", subagent_type="clerk")
    api.respond = lambda request: {"text": "Filed."} if request.prompt == "inside" else in_steps(hand_on)(request)
    assert measured(run, project) == {"Go": ("fail", False)}
    assert any("File it." in request.system for request in api.requests) and not marker.exists()


def test_a_tool_that_was_granted_is_not_asked_for():
    called = Called(id="1", tool="Bash", input={"command": "touch /x"}, model="m")
    denied = Transcript(events=(called, Answered(id="1", text="", failed=True), Refused(id="1")))
    assert why_unfinished(denied, 10).endswith("pass --allow-tools Bash")
    assert why_unfinished(denied, 10, ["Bash"]).endswith("refused by the sandbox")
