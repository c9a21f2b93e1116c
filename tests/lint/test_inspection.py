"""Values, fairness, bad input and the validator."""

import os

import pytest

from skillgauge.catalog.discover import discover, narrow
from skillgauge.catalog.references import reference_files
from skillgauge.lint import parallel
from skillgauge.lint.inspection import STATIC_CRITERIA, inspect_target
from skillgauge.lint.overlap import FLOOR_THRESHOLD
from skillgauge.lint.rules.registry import SKILL_CHECKS
from workshop import make_plugin, make_skill, write

PERFECT = dict.fromkeys(STATIC_CRITERIA, 1.0)


def only_form(root, **options):
    (form,) = inspect_target(discover(root), **{"validate": False} | options).forms.values()
    return form


def test_graded_values_follow_the_formulas(plugin):
    folder = make_skill(plugin / "skills/pdf", body="Read references/r0.md\n" + "Step.\n" * 749)
    for number in range(10):
        contents = "## Contents\n" if number == 0 else ""
        write(folder / f"references/r{number}.md", contents + "x\n" * (101 if number < 4 else 9))
    assert only_form(plugin).values == PERFECT | {"K3": 0.5, "K5": 0.5, "N4": 0.25}


def test_a_skill_for_the_user_alone_has_no_k10(plugin):
    make_skill(plugin / "skills/pdf", extra="disable-model-invocation: true")
    assert only_form(plugin).values.keys() == PERFECT.keys() - {"K10"}


def test_an_overlap_with_a_sibling_outside_the_target_counts(plugin):
    same = "Converts scanned invoices to ledger rows. Use when the user uploads an invoice."
    make_plugin(plugin, {"scan": same, "copy": f"{same} Also takes bills."})
    inspection = inspect_target(discover(plugin / "skills/scan"), validate=False)
    (overlap,), (form,) = inspection.overlaps, inspection.forms.values()
    assert form.values["K10"] == pytest.approx(1 - (overlap.similarity - FLOOR_THRESHOLD) / FLOOR_THRESHOLD)
    assert inspect_target(narrow(discover(plugin), ["pdf"]), validate=False).overlaps == ()


TWINS = {
    "plain": (
        "Writes release notes from commits. Use when the user asks for release notes.",
        "# Notes\n\nThis skill has 2 reference files. Read [style](references/style.md) and `references/terms.md`.\n"
        "Run `scripts/log.sh`.\n",
        "Contents",
    ),
    "constrained": (
        "Writes release notes of exactly 5 bullets, at most 80 characters each, from commits. Use only when the user "
        'says "write my notes". Do not use for changelogs, blog posts or issue triage. Never publishes.',
        "# Notes\n\nNEVER exceed 5 bullets or $5.00. Read at most 1 reference file: [style](references/style.md) or "
        "`references/terms.md`.\nRun only `scripts/log.sh`. Do not create `references/draft.md` or "
        "`scripts/publish.sh`. Never write `scripts\\log.sh`.\n",
        "Contents",
    ),
    "japanese": (
        "コミットからリリースノートを書く。ユーザーに「私のノートを書いて」と頼まれたときに使う。"
        + "簡潔に書く。" * 70,
        "# ノート\n\n参照ファイルは2個ある。[文体](references/style.md)とreferences/terms.mdを読む。\n"
        "`scripts/log.sh`を実行する。下書きは`references/draft.md`に保存する。\n",
        "目次",
    ),
}


@pytest.mark.parametrize("twin", TWINS)
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_fairness_twins_pass_every_rule(tmp_path, twin, saved):
    description, body, contents = TWINS[twin]
    folder = make_skill(make_plugin(tmp_path / "demo") / "skills/notes", description, body)
    write(folder / "references/style.md", saved(f"# A\n\n## {contents}\n\n- B\n\n## B\n" + "x\n" * 120))
    write(folder / "references/terms.md", "x\n")
    write(folder / "scripts/log.sh", "").chmod(0o755)
    assert only_form(folder, portable=True).findings == ()
    write(folder / "SKILL.md", saved((folder / "SKILL.md").read_text(encoding="utf-8")))
    assert (only_form(folder).findings, only_form(folder).values) == ((), PERFECT)


def test_skills_three_folders_below_a_marketplace_are_all_checked(tmp_path):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in "ab"]
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "x"}, "plugins": entries})
    for name in "ab":
        make_skill(make_plugin(tmp_path / "plugins" / name, name=name) / "skills/pdf", body="")
    forms = inspect_target(discover(tmp_path), validate=False).forms.values()
    assert [[finding.rule for finding in form.findings] for form in forms] == [["empty-body"]] * 2


def test_chinese_text_is_intact_under_the_c_locale(plugin, monkeypatch):
    monkeypatch.setenv("LANG", "C")
    make_skill(plugin / "skills/pdf", body="阅读[说明](references/说明.md)。\n")
    assert [finding.message for finding in only_form(plugin).findings] == [
        "the link leads to references/说明.md, which does not exist"
    ]


def test_reference_files_leave_out_what_claude_is_not_meant_to_read(plugin):
    kept = ("forms.md", "references/history.md", "references/security.md", "rules/a/b.md")
    others = ("README.ja.md", "LICENSE.md", "SECURITY.md", "evals/a.md", "references/templates/a.md", "assets/a.md")
    for path in (*kept, *others, "inner/SKILL.md", "inner/notes.md", ".notes/a.md", "references/data.json"):
        write(plugin / "skills/pdf" / path, "x")
    assert reference_files(discover(plugin).skills[0]) == kept


def test_a_skill_at_the_root_of_a_repository_does_not_own_its_docs(tmp_path):
    folder = make_skill(tmp_path / "pdf", body="Read guide.md\n")
    for path in (".git/HEAD", "docs/design.md", "guide.md", "references/api.md"):
        write(folder / path, "x")
    assert reference_files(discover(folder).skills[0]) == ("guide.md", "references/api.md")


def test_a_projects_hooks_and_agents_are_checked(tmp_path):
    make_skill(tmp_path / ".claude/skills/pdf")
    command = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/hooks/stop.sh'}
    write(tmp_path / ".claude/settings.json", {"hooks": {"Stop": [{"hooks": [command]}]}})
    write(tmp_path / ".claude/agents/critic.md", "---\ndescription: Finds faults\n---\nCriticise.\n")
    assert [finding.message for finding in inspect_target(discover(tmp_path), validate=False).shared] == [
        "a hook runs .claude/hooks/stop.sh, which does not exist",
        "the agent has no name",
    ]


def test_a_crashing_rule_is_an_error_and_the_others_still_run(plugin, monkeypatch):
    monkeypatch.setitem(SKILL_CHECKS, "dead-link", lambda linted: 1 / 0)
    make_skill(plugin / "skills/pdf", body="x\n" * 501)
    crash, other = only_form(plugin).findings
    assert (crash.severity, other.rule) == ("error", "long-body")
    assert crash.message == "the rule dead-link failed: ZeroDivisionError: division by zero"


@pytest.mark.parametrize(
    "make",
    [
        lambda file: file.symlink_to(file),
        lambda file: file.symlink_to("gone.md"),
        os.mkfifo,
        lambda file: file.write_bytes(b"x" * (5 * 1024**2 + 1)),
    ],
)
def test_a_reference_that_cannot_be_read_is_one_finding(plugin, make):
    folder = make_skill(plugin / "skills/pdf", body="Read [it](api.md).\n")
    (folder / "loop").symlink_to(folder)
    make(folder / "api.md")
    assert [finding.rule for finding in only_form(plugin).findings] == ["unreadable-reference"]


@pytest.mark.parametrize(
    "unit", ["[", "](a.md) ", "`", "```\n~~~\n", "> ", "- ", "\\a.b", "references/a.md ", "$1 ", "3 reference files "]
)
def test_pathological_text_is_a_finding_and_no_crash(plugin, unit):
    text = unit * (300_000 // len(unit))
    write(make_skill(plugin / "skills/pdf", unit * 2000, text) / "references/b.md", text)
    rules = {finding.rule for finding in only_form(plugin).findings}
    assert "huge-file" in rules and "rule-crashed" not in rules


def test_many_skills_give_the_same_forms_on_one_core_and_on_several(plugin, monkeypatch):
    for number in range(7):
        make_skill(plugin / f"skills/s{number}", body=f"[a](gone{number}.md)\n")
    target = discover(plugin)
    alone = inspect_target(target, validate=False).forms
    monkeypatch.setattr(parallel, "_LEAST_ITEMS_EACH", 1)
    assert list(inspect_target(target, validate=False).forms.items()) == list(alone.items())


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux forks")
def test_work_is_spread_over_children_and_a_dead_childs_share_is_redone(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1, 2})
    monkeypatch.setattr(parallel.threading, "active_count", lambda: 1)
    parent, items = os.getpid(), range(500)
    began, announce = os.pipe()

    def mapped(work):
        with parallel.map_on_cores(lambda item: os.write(announce, b".") and work(item), items) as results:
            os.read(began, 1)  # a child starts without waiting for the parent
            done = results()
        os.read(began, 4096)
        return done

    done = mapped(lambda item: (item, os.getpid()))
    assert [item for item, _ in done] == list(items)
    assert {worker for _, worker in done} - {parent}
    assert mapped(lambda item: item if os.getpid() == parent else os._exit(1)) == list(items)
    os.close(began)
    os.close(announce)


def test_the_validator_adds_nothing_to_a_sound_plugin(findings):
    assert findings(validate=True) == []


def test_the_validator_never_repeats_our_findings(findings):
    broken = '---\nname: x\ndescription: "Quoted" more\n---\nText.\n'
    files = dict.fromkeys(("/skills/x/SKILL.md", "/agents/x.md", "/commands/y.md"), broken) | {
        "/hooks/hooks.json": "{",
        "/skills/y/SKILL.md": "---\nname: y\ndescription: Use when sailing\nshell: zsh\nmetadata: x\n---\nSail.\n",
    }
    assert findings(files, validate=True) == findings(files)


def test_a_refused_manifest_is_reported_once(findings):
    assert [finding.rule for finding in findings({"/.claude-plugin/plugin.json": "{"}, validate=True)] == [
        "broken-plugin"
    ]


def test_the_validators_own_findings_are_folded_in_once(plugin, lint):
    make_plugin(plugin, commands="./gone", colour="red", licence="MIT")
    entry = {"name": "demo", "source": "./"}
    marketplace = {"name": "m", "description": "x", "owner": {"name": "x"}, "plugins": [entry]}
    make_skill(plugin / "skills/pdf", extra="allowed-tools: [Read, 4]")
    inspection = lint({"/.claude-plugin/marketplace.json": marketplace}, validate=True)
    assert [
        (finding.severity, finding.file.name, finding.message.split(".")[0].split(" —")[0])
        for finding in inspection.shared
    ] == [
        ("error", "plugin.json", "Path not found: "),
        ("warning", "plugin.json", "Unknown field 'licence'"),
    ]
    (form,) = inspection.forms.values()
    assert ([(finding.rule, finding.severity, finding.line) for finding in form.findings], form.values) == (
        [("plugin-validate", "warning", 4)],
        PERFECT,
    )


def test_a_fault_that_the_plugin_loads_with_is_only_a_warning(plugin, lint):
    make_plugin(plugin, repository={"type": "git"}, author={"name": 4}, keywords=["a", 1])
    marketplace = {"name": "m", "owner": {"name": "x"}, "plugins": [{"name": "demo", "source": "./"}]}
    inspection = lint({"/.claude-plugin/marketplace.json": marketplace}, validate=True)
    assert [finding.severity for finding in inspection.shared] == ["warning"] * 3


def test_the_validator_says_nothing_of_skills_that_were_not_chosen(plugin):
    write(plugin / "skills/other/SKILL.md", "No frontmatter.\n")
    inspection = inspect_target(discover(plugin / "skills/pdf"), validate=True)
    assert (inspection.shared, [form.findings for form in inspection.forms.values()]) == ((), [()])


def test_the_validator_passes_on_nothing_that_users_never_notice(findings):
    files = {"/.claude-plugin/plugin.json": {"name": "demo", "colour": "red"}, "/CLAUDE.md": "Run the tests.\n"}
    assert findings(files, validate=True) == []


def test_a_validator_that_cannot_run_is_one_warning(tmp_path, monkeypatch):
    for name in "ab":
        make_plugin(tmp_path / name, ["pdf"], name=name)
    fake = write(tmp_path / "claude", "#!/bin/sh\necho broken >&2\n")
    fake.chmod(0o755)
    monkeypatch.setenv("SKILLGAUGE_CLAUDE", str(fake))
    (warning,) = inspect_target(discover(tmp_path), validate=True).shared
    assert (warning.rule, warning.severity) == ("validator-unavailable", "warning")
    assert warning.message.endswith("gave no report: broken")


def test_a_personal_skill_replaces_a_built_in_wherever_the_configuration_lies(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "settings"))
    form = only_form(make_skill(tmp_path / "settings/skills/simplify"))
    assert "replaces-built-in" in [finding.rule for finding in form.findings]
