"""Each rule has a failing fixture with its message, and near misses that pass."""

import importlib
import pkgutil

import pytest

import rule_cases
from rule_cases import API, LONG, hook, skill, text
from skillgauge.lint.manual import rules_page
from skillgauge.lint.rules import all_rules, find_rule
from skillgauge.lint.rules.registry import GROUP_CHECKS, SKILL_CHECKS
from skillgauge.settings.errors import BadInput
from workshop import REPOSITORY

CASES = {
    rule: case
    for module in pkgutil.iter_modules(rule_cases.__path__)
    for rule, case in importlib.import_module(f"rule_cases.{module.name}").CASES.items()
}


def test_every_rule_with_a_check_has_a_case():
    assert CASES.keys() | {"link-leads-out"} == SKILL_CHECKS.keys() | GROUP_CHECKS.keys()  # see test_links.py


@pytest.mark.parametrize("rule", CASES)
def test_a_fault_is_found(lint, rule):
    files, message, line, _ = CASES[rule]
    inspection = lint(files, portable=True)
    everything = [*(finding for form in inspection.forms.values() for finding in form.findings), *inspection.shared]
    found = next(finding for finding in everything if finding.rule == rule)
    assert found.message == message if isinstance(message, str) else message.fullmatch(found.message)
    assert (found.line, found.file.exists(), bool(found.fix)) == (line, True, True)
    for owner, form in inspection.forms.items():
        lost = {criterion for criterion, value in form.values.items() if value < 1}
        assert lost == {finding.criterion for finding in form.findings} - {None}
        assert not owner.load_problem or any(finding.severity == "error" for finding in form.findings)


@pytest.mark.parametrize(
    ("rule", "index"), [(rule, index) for rule, case in CASES.items() for index in range(len(case[3]))]
)
def test_a_near_miss_is_clean(findings, rule, index):
    assert [
        (finding.rule, finding.message)
        for finding in findings(CASES[rule][3][index], portable=all_rules()[rule].portable)
    ] == []


@pytest.mark.parametrize("rule", [name for name, rule in all_rules().items() if rule.portable])
def test_portable_rules_run_only_on_request(findings, rule):
    assert findings(CASES[rule][0]) == []


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        (skill(description="Fix issue #12"), ["description-cut-by-comment", "description-lacks-when"]),
        (skill(description="Fills PDF forms.\n  Use when asked about issue #12"), ["description-cut-by-comment"]),
        (skill(description="Fills PDF forms.\n  Use when one is attached."), []),
        (skill(description="Fills PDF forms.\n  Use when: one is attached."), ["broken-frontmatter"]),
        ({"SKILL.md": text().replace("description", "descriptoin")}, ["missing-description", "misspelt-key"]),
        (skill(extra="when-to-use: x\nAllowedTools: Read\n"), ["misspelt-key"] * 2),
        (skill(extra="agent: Explore\n"), ["ineffective-field"]),
        (skill(extra="context: forked\nmetadata: x\n"), ["invalid-value"] * 2),
        ({"SKILL.md": None, "skill.md": text()}, ["misplaced-skill"]),
        ({"SKILL.md": f"---\nname: PDF\n{'Step.' * 9}\n", **API}, ["broken-frontmatter"]),
        ({"SKILL.md": ""}, ["missing-frontmatter"]),
        (skill("```sh\nls\n\nThen:\n\n```sh\npwd\n```\n"), ["unclosed-fence"]),
        (skill("Before writing, read `references/style.md`.\n"), ["missing-file"]),
        (skill("Read a.md\n", {"a.md": f"```yaml\n  contents:\n```\n{LONG}"}), ["missing-contents"]),
        (skill("Run `scripts/check.py`.\n"), ["missing-script"]),
        (skill("[API](references\\api.md)\n", API), ["backslash-path"]),
        (skill("[API](references/gone.md)\n"), ["dead-link"]),
        (skill("[`references/gone.md`](references/gone.md)\n"), ["dead-link"]),
        (skill("```sh\nf() {\n  echo $1\n}\n```\n", extra="argument-hint: x\n"), ["argument-in-snippet"]),
        (skill("3個の参照ファイルがある: references/api.md\n", API), ["wrong-reference-count"]),
        (skill("## References (3 files)\nreferences/api.md\n", API), ["wrong-reference-count"]),
        (skill("Es gibt drei Referenzdateien: references/api.md\n", API), ["wrong-reference-count"]),
        (hook("${CLAUDE_PLUGIN_ROOT}/stop.sh") | {"/stop.sh": ""}, ["missing-hook-script"]),
        (
            skill(
                extra="hooks:\n  Stop:\n  - hooks:\n    - type: command\n      command: ${CLAUDE_PLUGIN_ROOT}/a.sh\n"
            ),
            ["missing-hook-script"],
        ),
    ],
)
def test_a_fault_gives_these_findings_and_no_others(findings, files, rules):
    assert sorted(finding.rule for finding in findings(files)) == rules


def test_line_ends_that_hide_the_frontmatter_are_named(findings):
    (finding,) = findings({"SKILL.md": text().replace("\n", "\r")})
    assert (finding.rule, "CR alone" in finding.fix) == ("missing-frontmatter", True)


def test_every_rule_explains_itself():
    for rule in all_rules().values():
        assert rule.summary.endswith(".") and "\n" not in rule.summary
        assert "Bad:" in rule.explanation and "Good:" in rule.explanation, rule.id


def test_an_unknown_rule_gets_a_suggestion():
    with pytest.raises(BadInput, match='unknown rule "dead-links"; did you mean "dead-link"'):
        find_rule("dead-links")


def test_the_rules_page_is_current():
    assert (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8") == rules_page()
