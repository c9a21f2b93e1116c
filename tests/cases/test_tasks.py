"""Task cases in both formats: their checks, their inputs and whose they are."""

import re

import pytest

from skillgauge.cases.load import load_suite, load_tasks
from skillgauge.catalog.discover import discover
from skillgauge.checks.kinds import Focus, Prose
from skillgauge.checks.on_calls import CallPattern, ToolOrder, ToolUsed
from skillgauge.checks.on_text import Regex
from skillgauge.checks.on_workspace import FileExists
from skillgauge.checks.prose import Baseline
from workshop import make_plugin, write, write_cases

SAYS_OK = {"name": "ok", "type": "regex", "pattern": "ok"}


@pytest.fixture
def skill(plugin):
    return plugin / "skills/slides"


def evals(skill, *cases):
    write(skill / "evals/evals.json", {"skill_name": "slides", "evals": [{"prompt": "Go"} | case for case in cases]})
    return load_tasks(discover(skill)).tasks


def left_out(skill):
    return "\n".join(map(str, load_tasks(discover(skill)).faults))


def folder(plugin, name, graders=(SAYS_OK,), prompt="Go", execution=(), **keys):
    case = {"schema_version": "1.1", "name": name, "execution": {"prompt": prompt, **dict(execution)}}
    return write(plugin / "evals" / name / "case.yaml", case | {"graders": graders, **keys}).parent


@pytest.mark.parametrize(
    "keys",
    [
        {"assertions": ["A", "B"]},
        {"expectations": ["A", "B"]},
        {"assertions": ["A"], "expectations": ["A", "B"]},
        {"assertions": [{"id": 1, "text": "A", "trap": "x"}, {"name": "b", "description": "B"}]},
        {"assertions": [{"text": "A", "type": "structural"}, {"text": "B", "type": "regex"}]},
        {"expected_behavior": ["A", "B"], "skill_should_trigger": True},
    ],
)
def test_every_spelling_gives_the_same_checks(skill, keys):
    [case] = evals(skill, keys)
    assert case.checks == (Prose(text="A"), Prose(text="B"))


def test_expected_output_is_no_check_and_a_negative_is_no_task(skill):
    assert [(case.checks, case.expected) for case in evals(skill, {"expected_output": "A deck"})] == [((), "A deck")]
    assert evals(skill, {"should_trigger": False, "expectations": ["A"]}) == ()


def test_what_must_not_happen_is_turned_round(skill):
    [case] = evals(skill, {"unexpected_behavior": ["Installs"], "logs_contain": ["a.sh"], "files_exist": ["x.md"]})
    prose, file, log = case.checks
    assert prose.text == "This does not happen: Installs"
    assert (file.path, log.pattern, log.focus.kind) == ("x.md", r"a\.sh", "trace")


def test_numbers_as_other_tools_save_them(skill):
    [case] = evals(skill, {"id": 1.0, "runs": "2", "max_turns": 5.0, "assertions": [{"text": "A", "weight": "1.5"}]})
    assert (case.name, case.runs, case.max_turns, case.checks[0].weight) == ("eval-1", 2, 5, 1.5)


def test_names_are_unique_and_survive_a_new_case(skill):
    cases = [{"id": 0}, {"id": "a", "prompt": "1"}, {"name": "a", "prompt": "2"}, {"prompt": "3"}]
    names = [case.name for case in evals(skill, *cases)]
    assert names[:2] == ["eval-0", "a"] and len(set(names)) == 4
    assert [case.name for case in evals(skill, {"prompt": "New"}, *cases)][1:] == names
    assert len(evals(skill, {"id": 1}, {"id": 2})) == 1


@pytest.mark.parametrize(
    "prompt, files, landed",
    [
        ("Chart the attached", ["evals/files/a.csv"], ["a.csv"]),
        ("Chart evals/files/a.csv.", ["evals/files/a.csv"], ["evals/files/a.csv"]),
        ("Chart data/a.csv", ["evals/files/a.csv"], ["data/a.csv"]),
        ("Chart ~/Downloads/a.csv", ["evals/files/a.csv"], ["a.csv"]),
        ("请分析a.csv文件", ["evals/q/a.csv", "evals/q/lib/b.py"], ["a.csv", "lib/b.py"]),
        ("Turn a.csv into out/a.csv", ["evals/files/a.csv"], ["a.csv"]),
        ("Diff old/a.csv and new/a.csv", ["files/old/a.csv", "files/new/a.csv"], ["old/a.csv", "new/a.csv"]),
        ("Diff each a.csv", ["files/old/a.csv", "files/new/a.csv"], ["files/old/a.csv", "files/new/a.csv"]),
    ],
)
def test_inputs_land_where_the_prompt_looks(skill, prompt, files, landed):
    sources = [write(skill / file, file) for file in files]
    [case] = evals(skill, {"prompt": prompt, "files": files})
    assert case.scene.files == dict(zip(landed, sources, strict=True))


def test_inline_files_folders_and_workspaces(skill):
    file = write(skill / "evals/files/app/src/main.py", "")
    cases = evals(
        skill,
        {"files": [{"path": "docs/é.md", "content": "é"}]},
        {"files": ["evals\\files\\app"]},
        {"workspace": "evals/files/app"},
    )
    inputs = [{"docs/é.md": "é".encode()}, {"app/src/main.py": file}, {"src/main.py": file}]
    assert [case.scene.files for case in cases] == inputs


@pytest.mark.parametrize(
    "file",
    [
        *("../pdf-forms/SKILL.md", "..\\x", "/x", "C:\\x", "~/x", "link", "dangling", "holder", "."),
        *("SKILL.md", "alias", "evals/evals.json", "evals", {"path": "../x", "content": ""}),
    ],
)
def test_an_input_from_outside_or_with_the_answers_is_refused(skill, plugin, tmp_path, file):
    (skill / "holder").mkdir()
    secret = write(tmp_path / "outside.txt", "")
    links = {"link": secret, "holder/deep": secret, "dangling": tmp_path / "gone", "alias": "SKILL.md"}
    for name, to in links.items():
        (skill / name).symlink_to(to)
    assert not evals(skill, {"files": [file]})
    assert re.search(r"evals/evals\.json:7: .* is refused", left_out(skill))
    write_cases(plugin, {"A deck": "slides"})
    assert len(load_suite(discover(plugin)).triggers) == 1


def test_what_cannot_be_provided_stops_only_its_case(skill):
    cases = [{"files": ["gone.csv"]}, {"fixture": "f"}, {"setup": {"db": 1}}, {"prompt": "In __RUN_DIR__"}]
    problems = [case.scene.problem for case in evals(skill, *cases, {"user_replies": [], "prompt": "Use __DEV__"})]
    assert problems.pop() == ""
    for problem, word in zip(problems, ["gone.csv", "fixture", "set-up", "__RUN_DIR__"], strict=True):
        assert word in problem


@pytest.mark.parametrize(
    "case, cause",
    [
        ({"prompt": "", "assertions": [{"text": "A"}]}, "has no prompt"),
        ({"assertions": [{"type": "regx", "pattern": "a"}]}, 'did you mean "regex"'),
        ({"assertions": [{"type": "regex", "pattern": "a", "flag": "i"}]}, 'did you mean "flags"'),
        ({"assertions": [{"type": "tool_used", "tool": "Read", "min": 2, "max": 1}]}, "cannot pass"),
        ({"assertions": [{"type": "regex", "pattern": "a", "path": "../x"}]}, "refused"),
        ({"assertions": [{"text": "A", "weight": 0}]}, "above 0"),
        ({"assertions": [7]}, "says nothing"),
        ({"runs": 0}, "from 1 to 50"),
    ],
)
def test_faults_have_a_place_and_a_cause(skill, case, cause):
    assert len(evals(skill, {}, case)) == 1
    assert re.search(rf"evals\.json:\d+: 1 case left out: .*{cause}", left_out(skill))


@pytest.mark.parametrize(
    "check, mistaken, right",
    [
        (SAYS_OK, {"file": "a.md"}, {"path": "a.md"}),
        (SAYS_OK, {"focus": "trace"}, {"target": "trace"}),
        (SAYS_OK, {"negate": True}, {"max": 0}),
        (SAYS_OK, {"expected": False}, {"max": 0}),
        (SAYS_OK, {"ignoreCase": True}, {"flags": "i"}),
        (SAYS_OK, {"min_count": 3}, {"min": 3}),
        ({"type": "min_length", "min": 9}, {"filename": "Makefile"}, {"path": "Makefile"}),
        ({"type": "llm", "criteria": "Short"}, {"target": {"path": "a.md"}}, {"focus": {"path": "a.md"}}),
        ({"type": "file_exists", "path": "a.md"}, {"absent": True}, {"exists": False}),
        ({"type": "tool_used", "tool": "Bash"}, {"command": "git"}, {"input_match": "git"}),
    ],
)
def test_a_key_that_would_change_the_check_is_a_fault_unless_the_check_does_so_anyway(skill, check, mistaken, right):
    assert not evals(skill, {"assertions": [check | mistaken]})
    assert re.search(rf'evals\.json:\d+: .* no key "{min(mistaken)}".*; write "{min(right)}"', left_out(skill))
    both, alone = (evals(skill, {"assertions": [check | right | more]})[0].checks for more in (mistaken, {}))
    assert both == alone


@pytest.mark.parametrize("key", [{"why": "see a.md"}, {"negate": False}, {"focus": "tone"}, {"min_count": 1}])
def test_a_key_that_changes_nothing_is_a_warning(skill, key):
    [case] = evals(skill, {"assertions": [SAYS_OK | key]})
    assert case.checks == (Regex(text="ok", pattern="ok"),)
    assert "is ignored" in load_tasks(discover(skill)).warnings[0]


def test_a_broken_trigger_set_does_not_stop_tasks(skill, plugin):
    write(plugin / "evals/cases.tsv", "A deck\tnobody\nno label\n")
    assert len(evals(skill, {})) == 1


def test_a_folder_with_all_six_graders(plugin):
    home = plugin / "evals/deck"
    front = "runs: 2\nmax_turns: 9\ntimeout_seconds: 60\nallowed_tools: [Bash]\nappend_system_prompt: Be brief"
    write(home / "prompt.md", f"---\n{front}\n---\nMake a deck\n")
    write(home / "case.yaml", "schema_version: '1.1'\ncontext:\n  add_dirs: [notes]\n")
    notes = write(home / "notes/a.md", "")
    write(home / "old.jsonl", "{}")
    graders = {
        "a": "type: regex\nmatch: count:2\nweight: 3\ntarget: {source: file, path: d.md}\n---\n^#",
        "b": "type: tool_used\ntool: Skill\ninput_match: slides\n---",
        "c": "type: tool_order\nbefore: Read\nafter: {tool: Write, input_match: md}\narm: with-only\n---",
        "d": "type: file_exists\npath: '*.tmp'\nexists: false\n---",
        "e": "type: llm\n---\nIt is short",
        "f": "type: baseline\nbaseline_file: old.jsonl\n---\nAs clear",
    }
    for name, text in graders.items():
        write(home / f"graders/{name}.md", f"---\n{text}\n")
    [case] = load_tasks(discover(plugin)).tasks
    assert (case.name, case.prompt, case.skill.name, case.flags) == ("deck", "Make a deck", "slides", [])
    assert (case.runs, case.max_turns, case.timeout_s, case.tools) == (2, 9, 60, ("Bash",))
    assert (case.scene.instructions, case.scene.files) == ("Be brief", {"notes/a.md": notes})
    assert list(map(type, case.checks)) == [Regex, ToolUsed, ToolOrder, FileExists, Prose, Baseline]
    assert [check.scored for check in case.checks] == [True, False, False, True, True, True]
    a, _, c, d, e, f = case.checks
    assert (a.pattern, a.min, a.max, a.weight, a.focus) == ("^#", 2, 2, 3, Focus(kind="file", path="d.md"))
    assert (c.after, d.exists) == (CallPattern(tool="Write", input_match="md"), False)
    assert (e.text, e.focus.kind, f.reference) == ("It is short", "reply", "{}")


def test_needs_and_refused_folders(tmp_path):
    plugin = make_plugin(tmp_path, ["slides"])
    write(folder(plugin, "a", context={"scaffold_script": "s.sh"}) / "s.sh", "true")
    write(folder(plugin, "b", context={"history_file": "h.jsonl"}) / "h.jsonl", {"role": "user", "content": "Hi"})
    folder(plugin, "c", execution={"env": {"EVAL_X": "1"}})
    write(folder(plugin, "d") / "mocks/server/tool.md", "Hello")
    needs = [["a scaffold script", "--trust"], ["a history"], ["environment variables"], ["MCP mocks"]]
    assert [case.scene.parts() + case.flags for case in load_tasks(discover(plugin)).tasks] == needs
    for path in ("../a", "."):
        folder(plugin, "e", context={"add_dirs": [path]})
        assert re.search(r"e/case\.yaml:\d+: .* is refused", left_out(plugin))


def test_whose_case_a_folder_is(plugin):
    folder(plugin, "a", tags=["slides"], prompt="1")
    folder(plugin, "b", plugins=["../../skills/pdf-forms"])
    folder(plugin, "c", prompt="Use pdf-forms on this")
    folder(plugin, "d", prompt="Nobody's")
    folder(plugin, "slides/e", prompt="2")
    suite = load_tasks(discover(plugin))
    assert [case.skill.name for case in suite.tasks] == ["slides", "pdf-forms", "pdf-forms", "slides"]
    [warning] = suite.warnings
    assert warning.startswith("evals/d/case.yaml:1: 1 case left out: cannot tell which skill")


@pytest.mark.parametrize("kind", ["asked", "tool_order"])
def test_an_unusable_pattern_of_a_call_is_named_before_any_run(skill, kind):
    check = {"type": kind, "before": {"tool": "Bash", "input_match": "rm ("}}
    evals(skill, {"assertions": [check | ({"after": "Write"} if kind == "tool_order" else {})]})
    (warning,) = load_tasks(discover(skill)).warnings
    assert "the pattern /rm (/ cannot be checked" in warning
