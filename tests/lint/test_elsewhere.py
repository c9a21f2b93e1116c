"""`lint --host`, with none of the hosts installed. test_host_oracle.py holds its predictions to the real ones."""

import json
import random
from dataclasses import replace

import pytest

from host_oracle import inspect_for
from host_shapes import DESCRIPTION, NAME, PLAIN, every_shape, random_shape, skill_text, with_value, write_skills
from skillgauge.catalog.discover import discover
from skillgauge.catalog.other_hosts import OTHER_HOSTS
from skillgauge.lint.fix import plan_fixes
from skillgauge.score.offline import lint, score
from skillgauge.score.record import Gate
from skillgauge.settings.schemas import input_schema
from workshop import make_plugin, write

ALL = tuple(OTHER_HOSTS)
BOM = f"\ufeff{PLAIN}"
PDF = ".agents/skills/pdf"


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    return tmp_path / "repo"


def put(folder, text=PLAIN):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_bytes(text.replace("@N", folder.name).encode(errors="surrogateescape"))


def with_body(body):
    return skill_text(NAME + DESCRIPTION, f"{body}\n")


def target_for(path, hosts):
    target = discover(path)
    return replace(target, config=replace(target.config, hosts=hosts)) if hosts else target


def rows(path, hosts=None, portable=False):
    return lint(target_for(path, hosts), Gate(fail_on="error"), validate=False, portable=portable)["findings"]


def found(path, hosts=None):
    return [f"{row['severity']} {row['rule']} {','.join(row['hosts'])}" for row in rows(path, hosts) if "hosts" in row]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PLAIN, []),
        (PLAIN.replace("\n", "\r\n"), []),
        (BOM, ["error host-skips-file codex"]),
        (f"\n{PLAIN}", ["error missing-frontmatter codex,copilot,gemini,opencode"]),
        (skill_text(NAME), ["error missing-description codex,gemini,opencode"]),
        (skill_text(DESCRIPTION), ["error host-refuses-field gemini,opencode"]),
        (skill_text(f"name: {'n' * 65}\n{DESCRIPTION}"), ["error invalid-name codex,copilot"]),
        (with_value("description", '""'), ["error missing-description codex"]),
        (with_value("description", "Use when: asked"), ["error host-refuses-yaml copilot"]),
        (with_value("description", "word " * 220), ["error description-too-long copilot"]),
        (with_value("argument-hint", "[x]"), ["error host-refuses-field copilot"]),
        (with_value("argument-hint", "[x] [y]"), ["error host-refuses-yaml copilot,opencode"]),
        (with_value("version", "1\nversion: 2"), ["error duplicate-key copilot,opencode"]),
        (with_value("metadata", "text"), ["error invalid-value codex"]),
        (
            "\ufeff" + with_value("description", "Use when: asked"),
            ["error host-skips-file codex", "error host-refuses-yaml copilot,opencode"],
        ),
        (with_value("disable-model-invocation", "true"), ["warning host-ignores-field codex,gemini,opencode"]),
        (with_value("context", "fork"), ["warning host-ignores-field codex,copilot,gemini,opencode"]),
        *(
            (with_body(body), ["warning host-keeps-text codex,copilot,gemini,opencode"])
            for body in ("Fill $ARGUMENTS, then $ARGUMENTS.", "See ${CLAUDE_SKILL_DIR}.", "Today: !`date`")
        ),
        (with_body("Confirm with AskUserQuestion."), ["warning host-lacks-tool codex,copilot,gemini,opencode"]),
        (with_body("Start the `Task` tool."), ["warning host-lacks-tool codex,gemini"]),
        (with_body("In Claude Code, confirm with AskUserQuestion. Elsewhere, just ask."), []),
        (with_body("Look in ${CLAUDE_SKILL_DIR:-.} for the task list. Done! `ls`"), []),
    ],
)
def test_a_cause_is_one_finding_with_its_hosts(repo, text, expected):
    put(repo / PDF, text)
    assert found(repo, ALL) == expected


def test_the_message_names_the_cause_and_the_hosts(repo):
    put(repo / PDF, with_value("description", "Fills forms. Use when: asked"))
    (row,) = rows(repo, ALL)
    message = "description is not valid YAML (an unquoted colon), so Copilot would skip the skill"
    assert (row["message"], row["line"], row["fails"]) == (message, 3, True)
    (row,) = rows(repo, ALL, portable=True)
    assert (row["rule"], row["fix"]) == (
        "unportable-yaml",
        "Copilot would skip the skill. Put the value in double quotes",
    )


def test_a_rule_of_claude_codes_that_is_off_hides_no_host(repo):
    put(repo / PDF, skill_text(f"name: a/b\n{DESCRIPTION}"))
    write(repo / "skillgauge.yaml", "hosts: copilot\nrules: {invalid-name: off}\n")
    assert found(repo) == ["error host-refuses-field copilot"]


def test_codex_has_a_setting_of_its_own_for_a_manual_skill(repo):
    put(repo / PDF, with_value("disable-model-invocation", "true"))
    write(repo / PDF / "agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    assert found(repo, ("codex", "copilot")) == []


def test_depth_and_namesakes(repo):
    put(repo / PDF)
    put(repo / ".agents/skills/word", PLAIN.replace("@N", "pdf"))
    put(repo / ".agents/skills/z/sheets")
    assert found(repo, ALL) == ["error duplicate-name copilot,gemini,opencode", "error host-skips-folder gemini"]


def test_a_folder_that_is_not_scanned_is_named_once_until_each_skill_has_a_link_or_a_copy(repo):
    put(repo / ".claude/skills/pdf", BOM)
    put(repo / ".claude/skills/word")
    assert found(repo, ALL) == ["error host-skips-file codex", "warning host-scans-elsewhere codex,gemini"]
    put(repo / PDF)
    (repo / ".agents/skills/word").symlink_to("../../.claude/skills/word")
    assert found(repo, ALL) == []


def test_a_hosts_manifest_says_where_its_skills_are(repo):
    make_plugin(repo, {"pdf": "Fills forms. Use when asked."})
    write(repo / ".codex-plugin/plugin.json", {"name": "kit", "skills": "./for-codex/"})
    assert found(repo) == ["warning host-scans-elsewhere codex"]
    write(repo / ".codex-plugin/plugin.json", {"name": "kit", "skills": "./skills/"})
    assert found(repo) == []


def test_skills_that_a_plugin_keeps_for_other_hosts_are_checked_and_fixed(repo):
    make_plugin(repo, {"word": "Edits letters. Use when asked."})
    put(repo / PDF, BOM)
    assert found(repo) == ["warning host-skips-file codex"]
    assert [edit.file for edit in plan_fixes(discover(repo))] == [repo / PDF / "SKILL.md"]


def test_names_beyond_the_budget_of_codex_are_an_error(repo):
    for number in range(150):
        put(repo / f".agents/skills/{'n' * 60}{number}")
    assert [(each.rule, each.severity) for each in inspect_for(repo, "codex").shared] == [("host-list-full", "error")]


@pytest.mark.parametrize(
    ("mark", "hosts"),
    [
        (".codex-plugin/plugin.json", "codex"),
        (".github/skills/README.md", "copilot"),
        ("gemini-extension.json", "gemini"),
        (".opencode/skills/README.md", "opencode"),
        (".agents/skills/README.md", "codex,copilot,gemini,opencode"),
        (".github/workflows/ci.yml", None),
        ("../.codex/skills/README.md", None),
    ],
)
def test_a_host_that_the_repository_ships_files_for_gives_warnings(repo, mark, hosts):
    put(repo / "skills/pdf", skill_text(f"{NAME}description: Fills forms.\n", "Fill $ARGUMENTS.\n"))
    write(repo / mark, "{}")
    assert found(repo / "skills/pdf") == ([f"warning host-keeps-text {hosts}"] if hosts else [])
    assert found(repo, ("claude",)) == []


def test_the_hosts_that_the_user_runs_turn_nothing_on(home):
    put(home / ".claude/skills/pdf", BOM)
    (home / ".codex/skills").mkdir(parents=True)
    assert found(home / ".claude/skills") == []


def test_the_score_stays_claude_codes(repo):
    put(repo / "skills/pdf", "\ufeff" + with_value("description", "Fills forms. Use when: a form is attached"))
    (before,) = score(discover(repo), Gate())["skills"]
    write(repo / "skillgauge.yaml", "hosts: [claude, codex, copilot]\n")
    (after,) = score(discover(repo), Gate())["skills"]
    assert [row["severity"] for row in after["findings"] if "hosts" in row] == ["error"] * 2
    assert {**after, "findings": []} == {**before, "findings": []}


@pytest.mark.parametrize(("hosts", "is_named"), [(None, False), (("codex",), False), (("claude", "codex"), True)])
def test_the_shared_folder_is_a_fault_only_for_one_who_names_claude_code(repo, hosts, is_named):
    put(repo / PDF)
    fixes = [row["fix"] for row in rows(repo, hosts) if row["rule"] == "folder-not-scanned"]
    assert fixes == (["If it is meant for Claude Code too, link each skill into .claude/skills"] if is_named else [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BOM, PLAIN),
        (skill_text(DESCRIPTION), PLAIN),
        (with_value("argument-hint", "[x]"), with_value("argument-hint", '"[x]"')),
        (with_value("user-invocable", "no"), with_value("user-invocable", "false")),
        (
            with_value("description", "Fix #1\nargument-hint: [x] [y]"),
            with_value("description", '"Fix #1"\nargument-hint: "[x] [y]"'),
        ),
        tuple(with_value("description", value).replace("\n", "\r\n") for value in ('Use: "a"', r'"Use: \"a\""')),
    ],
)
def test_the_safe_fixes(repo, before, after):
    put(repo / "skills/pdf", before)
    assert plan_fixes(discover(repo)) == []
    assert [edit.after.decode() for edit in plan_fixes(target_for(repo, ALL))] == [after.replace("@N", "pdf")]


def test_fixes_end_in_one_pass_and_change_nothing_that_claude_code_acts_on(repo):
    def settings():
        keys = ("description", "allowed-tools", "model")
        fronts = {skill.folder: skill.front for skill in discover(repo).skills}
        return {at: (*map(front.text, keys), front.flag("user-invocable"), front.body) for at, front in fronts.items()}

    rng = random.Random(0)
    shapes = [*rng.sample(every_shape(), 100), *(random_shape(rng) for _ in range(100))]
    write_skills(repo / ".agents/skills", shapes)
    write(repo / "skillgauge.yaml", "rules: {description-cut-by-comment: off, misspelt-key: off}\n")
    before, edits = settings(), plan_fixes(discover(repo))
    for edit in edits:
        edit.file.write_bytes(edit.after)
    assert (len(edits) > 20, settings(), plan_fixes(discover(repo))) == (True, before, [])


def test_the_flag_in_each_format(repo, run):
    put(repo / PDF, BOM)
    by_itself = run("lint", repo, "--no-validate", "--format", "json")
    assert (by_itself.code, by_itself.json["findings"][0]["hosts"], by_itself.json["fixable"]) == (0, ["codex"], 1)
    result = run("lint", repo, "--no-validate", "--host", "claude,Codex", "--format", "sarif")
    first = json.loads(result.out)["runs"][0]["results"][0]
    assert (result.code, first["ruleId"], first["properties"]) == (1, "host-skips-file", {"hosts": ["codex"]})
    assert run("lint", repo, "--no-validate", "--host", "codex", "--fix").code == 0
    assert run("lint", repo, "--host", "codex,cursor").code == 2


def test_the_settings_take_the_names_that_the_flag_does():
    assert input_schema("config")["properties"]["hosts"]["items"]["enum"] == ["claude", *OTHER_HOSTS]
