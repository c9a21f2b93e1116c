"""The scenes that `cases draft` writes."""

from responders import by_agent
from skillgauge.cases.load import load_all
from skillgauge.catalog.discover import discover
from workshop import make_plugin, make_skill, write, write_cases

PLAIN = {"positives": [f"File bug {n}" for n in range(10)], "negatives": [f"Nap {n}" for n in range(10)]}
TASK = {"name": "file", "prompt": "File the bug in log.txt", "assertions": ["It names the team"]}
LOG = {"path": "log.txt", "content": "Crash"}


def after(offer, label, query="Yes", **more):
    history = [{"role": "user", "content": "Login is broken"}, {"role": "assistant", "content": offer}]
    return {"history": history, "files": [], "query": query, "should_trigger": label, **more}


def drafted(run, api, skill, *flags, **reply):
    api.respond = by_agent(None, case_writer=lambda request: PLAIN | reply)
    return run("cases", "draft", skill, *flags), load_all(discover(skill))


def test_scenes_are_written_and_load_again(run, api, tmp_path):
    skill = make_skill(tmp_path / "tickets")
    mine = write_cases(skill, {"Thanks": "none"})
    scenes = [after("File it?", True), after("Explain it?", False), after("File it?", True, "Thanks")]
    scenes += [after("Either?", True), after("Either?", False), after("", False, "File bug 1", history=[])]
    task = TASK | {"history": [], "files": [LOG], "user": "You are on the web team"}
    ran, suite = drafted(run, api, skill, in_scenes=scenes, tasks=[task])
    in_scenes = [(case.scene.history[-1].text, case.should_trigger) for case in suite.triggers if case.scene.key]
    assert (in_scenes, len(suite.triggers)) == ([("File it?", True), ("Explain it?", False)], 23)
    assert (suite.tasks[0].scene.files, suite.tasks[0].scene.user) == ({"log.txt": b"Crash"}, task["user"])
    assert "Yes (with a history)" in ran.said and "(with log.txt, a simulated user)" in ran.said
    assert (suite.warnings, mine.read_text()) == ((), "Thanks\tnone\n")


def test_a_draft_can_run_nothing_and_an_unusable_one_costs_only_itself(run, api, tmp_path):
    paths = ["../a.md", "/a.md", "", ".git/config", ".claude/settings.json", ".claude/skills/a/SKILL.md", ".mcp.json"]
    bad = [TASK | {"files": [LOG | {"path": path}]} for path in paths] + [TASK | {"assertions": [" "]}]
    runs = {"setup": ["touch a"], "commands": {"gh": []}}
    scenes = [after("", True), after("File it?", True, " "), after("File it?", True, **runs)]
    skill = make_skill(tmp_path / "tickets")
    ran, suite = drafted(run, api, skill, "--judge=api", "--format=json", in_scenes=scenes, tasks=[*bad, TASK | runs])
    left_out = ran.json["skills"][0]["left_out"]
    assert (ran.code, len(left_out), len(api.requests)) == (0, len(bad) + 2, 1) and "leads outside" in left_out[2]
    assert [case.scene.parts() for case in (*suite.triggers[20:], *suite.tasks)] == [["a history"], []]
    assert suite.warnings == ()


def test_drafts_in_a_folder_that_git_ignores_are_listed_and_not_drafted_again(run, api, tmp_path):
    plugin = make_plugin(tmp_path / "kit", ["tickets", "notes"])
    write(plugin / ".gitignore", "evals/\n")
    assert drafted(run, api, plugin, in_scenes=[], tasks=[])[0].code == 0
    listed = run("cases", "list", plugin).said
    assert "40 cases" in listed and "CI will not see those cases" in listed
    assert "every skill has cases already" in run("cases", "draft", plugin).said
    write(plugin / ".skillgaugeignore", "evals/\n")
    assert ("would never be read" in run("cases", "draft", plugin).said, len(api.requests)) == (True, 2)
