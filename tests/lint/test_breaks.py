"""Paths and names that break outside a plugin's skill, and their repairs. The plain cases are in `rule_cases`."""

import json

import pytest

from rule_cases import hook, skill, text
from rule_cases.leading import TOOL, server
from rule_cases.named import AGENT, MANUAL, SERVER, guard
from skillgauge.catalog.discover import discover
from skillgauge.lint.fix import plan_fixes
from skillgauge.lint.inspection import inspect_target
from workshop import make_marketplace, make_skill, write


def command(body):
    return {"/commands/go.md": f"---\ndescription: Goes.\n---\n{body}"}


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        (skill("```sh\ncd $CLAUDE_PLUGIN_ROOT && make\n```"), "unset-variable"),
        (command("Run `sh ${CLAUDE_SKILL_DIR}/fill.sh`."), "unset-variable"),
        (command("Run `python3 ${CLAUDE_PLUGIN_ROOT}/gone.py`."), "broken-path"),
        (server(command="python3 -m forms"), "broken-path"),
        (hook("fill") | {"/bin/fill": "#!/bin/sh\n"}, "wrong-folder"),
        (skill("Run `sh ${CLAUDE_SKILL_DIR}/gone.sh`."), "missing-script"),
        ({"/hooks/hooks.json": hook("date")["/hooks/hooks.json"]["hooks"]}, "dead-hook"),
        (guard("mcp__forms__.*") | SERVER, "dead-hook"),
        (command("Use the Skill tool to run demo:send.") | MANUAL, "caller-not-allowed"),
        (skill("Call `/compact` with the Skill tool."), "caller-not-allowed"),
        (
            skill("Tell the user to type `/demo:b`.")
            | {"/skills/b/SKILL.md": text(name="b", description="Use when b.", extra="user-invocable: false\n")},
            "caller-not-allowed",
        ),
        (skill("Use AskUserQuestion to choose.", extra="context: fork\n"), "tool-not-available"),
    ],
)
def test_a_break_is_one_error(findings, files, rule):
    assert [finding.rule for finding in findings(files) if finding.severity == "error"] == [rule]


@pytest.mark.parametrize(
    ("make", "wrong", "right"),
    [
        (
            skill,
            'Run `python3 "$CLAUDE_PLUGIN_ROOT"/tools/fill.py`.',
            'Run `python3 "${CLAUDE_PLUGIN_ROOT}"/tools/fill.py`.',
        ),
        (
            command,
            "Run `python3 ~/.claude/plugins/demo/tools/fill.py`.",
            "Run `python3 ${CLAUDE_PLUGIN_ROOT}/tools/fill.py`.",
        ),
        (hook, 'python3 "./tools/fill.py"', 'python3 "${CLAUDE_PLUGIN_ROOT}/tools/fill.py"'),
        (server, "$CLAUDE_PLUGIN_ROOT/tools/fill.py", "${CLAUDE_PLUGIN_ROOT}/tools/fill.py"),
        (guard, "write|edit", "Write|Edit"),
        (skill, "Use subagent_type: pricer", "Use subagent_type: demo:pricer"),
        (lambda name: skill(extra=f"model: {name}\n"), "sonet", "sonnet"),
        (lambda end: skill("Run `sh a.sh`.", {"a.sh": f"set -e{end}date{end}"}), "\r\n", "\n"),
    ],
)
def test_a_certain_repair_is_made(plugin, findings, make, wrong, right):
    assert findings(make(wrong) | TOOL | AGENT)
    repaired = {edit.file: edit.after for edit in plan_fixes(discover(plugin))}
    assert findings(make(right)) == []
    assert repaired and repaired == {file: file.read_bytes() for file in repaired}


def test_a_grant_is_never_repaired(plugin, findings):
    assert findings(skill(files=SERVER, extra="allowed-tools: mcp__forms__fill\n"))
    assert plan_fixes(discover(plugin)) == []


def test_a_projects_hook_is_sent_to_the_skills_folder(tmp_path):
    hooks = "hooks:\n  Stop:\n  - hooks:\n    - type: command\n      command: sh ./stop.sh"
    write(make_skill(tmp_path / ".claude/skills/pdf", extra=hooks) / "stop.sh", "date\n")
    (finding,) = inspect_target(discover(tmp_path), validate=False).every_finding
    assert (finding.line, finding.fix) == (8, "Write $CLAUDE_PROJECT_DIR/.claude/skills/pdf/stop.sh")


def test_a_sibling_plugin_is_no_missing_skill(tmp_path):
    first, _ = make_marketplace(tmp_path, 2)
    make_skill(first / "skills/pdf", body="Fill the form in. For the rest, use the `kit-1` skill.")
    assert inspect_target(discover(tmp_path), validate=False).every_finding == []


def test_an_entry_that_lists_a_file_loads_nothing(tmp_path):
    entry = {"name": "kit", "source": "./", "strict": False, "skills": ["./tools/tides/SKILL.md"]}
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "T"}, "plugins": [entry]})
    make_skill(tmp_path / "tools/tides")
    assert "takes folders, not files" in discover(tmp_path).skills[0].load_problem


def hooks(*entries):
    listed = [{"matcher": matcher, "hooks": [{"type": "command", "command": run}]} for matcher, run in entries]
    return {"PreToolUse": listed}


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (hooks(("bash", "date"), ("bash", "true")), hooks(("Bash", "date"), ("Bash", "true"))),
        ({"preToolUse": hooks(("bash", "date"))["PreToolUse"]}, hooks(("Bash", "date"))),
        (
            hooks(("Bash", 'python3 "$CLAUDE_SKILL_DIR"/tools/fill.py')),
            hooks(("Bash", 'python3 "${CLAUDE_PLUGIN_ROOT}"/tools/fill.py')),
        ),
        (
            hooks(("Bash", "python3 ./tools/fill.py"), ("Read", "cd $CLAUDE_PLUGIN_ROOT; python3 ./tools/fill.py")),
            hooks(
                ("Bash", "python3 ${CLAUDE_PLUGIN_ROOT}/tools/fill.py"),
                ("Read", "cd $CLAUDE_PLUGIN_ROOT; python3 ./tools/fill.py"),
            ),
        ),
    ],
)
def test_one_run_repairs_each_hook_and_nothing_else(plugin, findings, wrong, right):
    def saved(events):
        return json.dumps({"description": "Runs ./tools/fill.py", "hooks": events}, indent=1)

    assert findings(TOOL | {"/hooks/hooks.json": saved(wrong)})
    (edit,) = plan_fixes(discover(plugin))
    assert edit.after.decode().strip() == saved(right)


@pytest.mark.parametrize(
    ("files", "levels"),
    [
        (hook("python3 './tools/fill.py'"), ["error"]),
        (skill("Run `sh $SKILL_DIR/a.sh`.", {"a.sh": "date"}), ["warning"]),
        (skill("Copy the hook to `.claude/hooks/`.\n\nRun `sh .claude/hooks/a.sh`.", {"/hooks/a.sh": "date"}), []),
        (skill("Copy it to `.claude/skills`.\n\nRun `sh .claude/skills/pdf/a.sh`.", {"a.sh": "date"}), ["warning"]),
    ],
)
def test_what_is_in_doubt_is_not_repaired(plugin, findings, files, levels):
    assert [finding.severity for finding in findings(files | TOOL)] == levels
    assert plan_fixes(discover(plugin)) == []


def test_a_file_that_is_only_to_be_read_is_a_warning(findings):
    (finding,) = findings(skill("Load this:\n```\n.claude/skills/pdf/rates.txt\n```", {"rates.txt": "1"}))
    assert (finding.rule, finding.severity) == ("wrong-folder", "warning")


def test_a_spelling_that_the_line_warns_of_is_kept(plugin, findings):
    assert findings(TOOL | skill("Run `python3 {0}`, and never `{0}`.".format("$CLAUDE_PLUGIN_ROOT/tools/fill.py")))
    (edit,) = plan_fixes(discover(plugin))
    assert b"${CLAUDE_PLUGIN_ROOT}/tools/fill.py`, and never `$CLAUDE_PLUGIN_ROOT/" in edit.after


def test_a_skill_that_a_command_hides_has_one_error(findings):
    hiding = {"/commands/send.md": "---\ndescription: Sends.\n---\nUse the Skill tool to run demo:send."}
    assert [found.rule for found in findings(hiding | MANUAL) if found.severity == "error"] == ["command-shadows-skill"]


@pytest.mark.parametrize(
    "body",
    [
        "Next steps:\n- Use the `send` skill to post it.",
        "## Related skills\n\n- Use `demo:send` for posting",
        "This is called by `demo:send` through the Skill tool.",
        "The `send` skill invokes this one with the Skill tool.",
        "Use the `send` skill's wording.",
        "Return the questions, so that the caller asks them with AskUserQuestion.",
        "If the session is interactive, use AskUserQuestion.",
    ],
)
def test_advice_and_what_others_do_are_no_orders(findings, body):
    assert findings(skill(body, extra="context: fork\n") | MANUAL) == []


@pytest.mark.parametrize("body", ["Invoke `demo:send`.", "Invoke the send skill."])
def test_a_call_is_found_among_many_manual_skills(findings, body):
    manual = "disable-model-invocation: true\n"
    many = {f"/commands/c{number}.md": f"---\ndescription: Goes.\n{manual}---\nGo." for number in range(21)}
    assert [finding.rule for finding in findings(skill(body) | MANUAL | many)] == ["caller-not-allowed"]
