"""What is held against our set-up, and what against the skill."""

import pytest

from lines import answer, assistant, call, read, result
from skillgauge.catalog.discover import discover
from skillgauge.compare.pairs import loss_stands
from skillgauge.grading.hindrances import foreseen, hindrances_of
from skillgauge.hosts.arm import task_arm
from skillgauge.hosts.spec import ModelSetup, Setup, TrialSpec
from skillgauge.records.transcript import SavedOutput, Trial
from workshop import BODY, make_plugin, make_skill, write

GONE = "File does not exist."


@pytest.fixture
def spec(tmp_path):
    plugin = make_plugin(tmp_path / "p", ["sibling"])
    for name in ("agents/pricer.md", "shared/page.md", "evals/evals.json"):
        write(plugin / name, "x")

    def spec(body=BODY, granted=()):
        target = discover(make_skill(plugin / "skills/spell", body=body))
        arm = task_arm(tmp_path, target.skills[0], target.groups[0])
        setup = Setup(host=ModelSetup(), tools="workspace", max_turns=4, timeout_s=1, granted=granted)
        return TrialSpec(prompt="Go", arm=arm, setup=setup)

    return spec


def kinds(spec, *lines, created=()):
    trial = Trial(transcript=read(*lines).data, output=SavedOutput(name="", created=created, changed=()))
    return [one["kind"] for one in hindrances_of(spec, trial, loaded=True)]


@pytest.mark.parametrize(
    ("tool", "arguments", "error", "is_ours"),
    [
        ("mcp__tracker__create", {}, "<tool_use_error>Error: No such tool available: mcp__tracker__create", True),
        ("Teleport", {}, "<tool_use_error>Error: No such tool available: Teleport", False),
        ("Skill", {"skill": "demo:sibling"}, "<tool_use_error>Unknown skill: demo:sibling", True),
        ("Skill", {"skill": "demo:nobody"}, "<tool_use_error>Unknown skill: demo:nobody", False),
        ("Agent", {"subagent_type": "demo:pricer"}, "Agent type 'demo:pricer' not found.", True),
        ("Agent", {"subagent_type": "nobody"}, "Agent type 'nobody' not found.", False),
        ("Read", {"file_path": "<skill>/shared/page.md"}, GONE, True),
        ("Bash", {"command": "cat <skill>/skills/spell/../../shared/page.md"}, "cat: No such file", True),
        ("Read", {"file_path": "<skill>/shared/never.md"}, GONE, False),
        ("Read", {"file_path": "<skill>/evals/evals.json"}, GONE, False),
    ],
)
def test_only_what_the_real_plugin_has_can_be_missing(spec, tool, arguments, error, is_ours):
    lines = (assistant(call("a", tool, **arguments)), answer("a", error, is_error=True), result())
    assert kinds(spec(), *lines) == (["absent"] if is_ours else [])


def test_questions_refusals_and_the_turn_limit(spec):
    asking = (assistant("Hm"), result("Staff or customers?"))
    assert (kinds(spec(), *asking), kinds(spec(), *asking, created=("draft.md",))) == (["asked"], [])
    calls = assistant(call("a", "AskUserQuestion"), call("b", "Bash"))
    denials = [{"tool_use_id": name} for name in "ab"]
    ended = result("", subtype="error_max_turns", permission_denials=denials)
    assert kinds(spec(), calls, ended) == ["asked", "refused", "turn-limit"]


def test_what_can_be_foreseen(spec):
    runs = "Run:\n```bash\nmake\n```\n"
    assert [*foreseen(spec()), *foreseen(spec(runs, ("Bash",)))] == []
    assert "--allow-tools Bash" in next(foreseen(spec(runs)))
    assert "mcp__tracker__create" in next(foreseen(spec("Call mcp__tracker__create.")))


@pytest.mark.parametrize(("cases", "stands"), [("HHH", False), ("HHLL", True), ("HHHHLTT", False), ("HHHLT", True)])
def test_a_comparison_is_lost_only_if_most_of_that_remains(cases, stands):
    """Each prompt was lost while hindered, lost, or tied."""
    rows = [
        {"winner": "tie" if one == "T" else "old", "runs": {"new": [{"hindrances": ["refused"] * (one == "H")}]}}
        for one in cases
    ]
    assert loss_stands(rows, "new") == stands
