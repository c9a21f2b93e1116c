"""Each rule has a failing fixture with its message, and near misses that pass."""

import re

import pytest

from skillgauge.lint.manual import rules_page
from skillgauge.lint.rules import all_rules, find_rule
from skillgauge.lint.rules.registry import GROUP_CHECKS, SKILL_CHECKS
from skillgauge.settings.errors import BadInput
from workshop import BODY, REPOSITORY

GOOD = "Fills PDF forms. Use when the user has a form to complete."
LONG = "".join(f"## Part {n}\n\n" + "A fact.\n" * 40 for n in range(3))


def text(body=BODY, *, description=GOOD, name="pdf", extra=""):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def skill(body=BODY, files=(), **fields):
    return {"SKILL.md": text(body, **fields), **dict(files)}


def sibling(name, description, path="/skills/{}/SKILL.md", folder=None):
    return {path.format(folder or name): text(name=name, description=description)}


def hook(command):
    return {"/hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}}


API = {"references/api.md": "# API\n"}
SIX = {f"references/{letter}.md": "A fact.\n" for letter in "abcdef"}
SCRIPT = {"scripts/fill.py": ""}

# rule: (files, the message, the line, near misses)
CASES = {
    "unreadable-skill": (
        {"SKILL.md": text().encode("utf-16")},
        "SKILL.md is binary or UTF-16; save it as UTF-8 text",
        None,
        [{"SKILL.md": text().replace("\n", "\r\n").encode("utf-8-sig")}],
    ),
    "missing-frontmatter": (
        {"SKILL.md": "\n" + text()},
        "line 1 is not ---, so there is no frontmatter and Claude Code does not list the skill",
        1,
        [skill("\n\n" + BODY)],
    ),
    "broken-frontmatter": (
        skill(description='"Quoted" more'),
        "the frontmatter cannot be read (did not find expected key), so Claude Code does not list the skill",
        3,
        [skill(description="Fills forms. Use when: one is attached"), skill(description=f"[beta] {GOOD}")],
    ),
    "misplaced-skill": (
        sibling("docx", "Edits Word files. Use when one is attached.", "/skills/office/{}/SKILL.md"),
        "the skill does not load: it lies too deep: Claude Code loads only skills/<name>/SKILL.md",
        None,
        [sibling("docx", "Edits Word files. Use when one is attached.")],
    ),
    "broken-plugin": (
        {"/.claude-plugin/plugin.json": {"name": "my tools"}},
        'the skill does not load, because .claude-plugin/plugin.json has a space in its "name"',
        None,
        [{"/.claude-plugin/plugin.json": {"name": "my-tools"}}],
    ),
    "frontmatter-ends-early": (
        skill(description="Use when signing --- and more"),
        'Claude Code ends the frontmatter at the --- after "description: Use when signing" and loses the rest',
        3,
        [skill(description=f"{GOOD} Signs -- and more")],
    ),
    "not-utf8": (
        {"SKILL.md": text("Fyll ut på norsk.\n").encode("cp1252")},
        "the file is not UTF-8, so Claude sees garbled characters",
        5,
        [skill("Remove each \ufffd.\n")],
    ),
    "invalid-name": (
        {"SKILL.md": None, **sibling("PDF_tools", GOOD)},
        'the name "PDF_tools" has "P"; only a-z, 0-9 and - are allowed',
        2,
        [{"SKILL.md": None, **sibling("a" * 64, GOOD)}, {"SKILL.md": None, **sibling("no", GOOD)}],
    ),
    "reserved-name": (
        {"SKILL.md": None, **sibling("claude-pdf", GOOD)},
        'the name "claude-pdf" contains the reserved word "claude"',
        2,
        [{"SKILL.md": None, **sibling("clause-pdf", GOOD)}],
    ),
    "missing-name": (
        {"SKILL.md": f"---\ndescription: {GOOD}\n---\n{BODY}"},
        "there is no name, so /demo:pdf works and /pdf does not",
        1,
        [{"/.claude/skills/notes/SKILL.md": f"---\ndescription: {GOOD}\n---\n{BODY}"}],
    ),
    "name-mismatch": (
        skill(name="forms"),
        'the name "forms" differs from the folder "pdf", so Claude sees both',
        2,
        [skill(name='"pdf"')],
    ),
    "duplicate-name": (
        sibling("pdf", "Edits Word files. Use when one is attached.", folder="word"),
        'the name "pdf" is also used by word/',
        2,
        [sibling("pdf", "Edits Word files. Use when one is attached.", "/.claude/skills/{}/SKILL.md")],
    ),
    "replaces-built-in": (
        sibling("simplify", "Shortens prose. Use when a text is wordy.", "/.claude/skills/{}/SKILL.md"),
        "this skill replaces Claude Code's own /simplify",
        2,
        [sibling("simplify", "Shortens prose. Use when a text is wordy.")],
    ),
    "description-cut-by-comment": (
        skill(description="Use when asked to fix issue #12 or the like"),
        'YAML cuts the description at the #, so Claude sees only "Use when asked to fix issue"',
        3,
        [
            skill(description='"Use when asked to fix issue #12"'),
            skill(description="Use when writing C# code"),
            skill(description=f"{GOOD}  # reviewed"),
            skill(description=">\n  Use when asked to fix issue #12"),
            skill(description="Use when: asked to fix issue #12"),
        ],
    ),
    "misspelt-key": (
        skill(extra="disable_model_invocation: true\n"),
        'Claude Code ignores the key "disable_model_invocation"; did you mean "disable-model-invocation"?',
        4,
        [
            skill(extra="user-invocable: true\nwhen_to_use: On request\nversion: 1\n"),
            skill(extra="tags: [a]\nmode: x\ncontent: x\nagents: x\nauthor: x\ndescription_ja: x\ndate: x\n"),
        ],
    ),
    "duplicate-key": (
        skill(extra="model: opus\nmodel: haiku\n"),
        "model is set on lines 4 and 5, and only the last counts",
        4,
        [skill(extra="metadata:\n  name: other\n")],
    ),
    "invalid-value": (
        skill(extra="disable-model-invocation: always\n"),
        'disable-model-invocation is "always", which Claude Code ignores',
        4,
        [skill(extra="disable-model-invocation: No\neffort: max\ncontext: inherit\nargument-hint: [file]\n")],
    ),
    "ineffective-field": (
        skill(extra='paths: "**/*.pdf"\n'),
        "paths does not limit a plugin skill: Claude Code lists it for every file",
        4,
        [skill(extra="agent: Explore\ncontext: fork\n")],
    ),
    "unreachable-skill": (
        skill(extra="disable-model-invocation: yes\nuser-invocable: false\n"),
        "disable-model-invocation: true with user-invocable: false leaves no way to invoke the skill",
        5,
        [skill(extra="user-invocable: false\n")],
    ),
    "missing-description": (
        skill(description="[pdf, forms]"),
        "YAML reads the description as a list, not as text",
        3,
        [skill(description=f">-\n  {GOOD}")],
    ),
    "description-too-long": (
        skill(description=GOOD.ljust(1025, "x")),
        "the description has 1,025 characters; the limit is 1,024",
        3,
        [skill(description="帳票に記入するときに使う。".ljust(1024, "あ"))],
    ),
    "description-lacks-when": (
        skill(description="Fills the fields of PDF forms."),
        "the description does not say when to use the skill",
        3,
        [
            skill(description="Fills PDF forms.", extra="when_to_use: A form is attached\n"),
            skill(description="Fills PDF forms.", extra="disable-model-invocation: true\n"),
        ],
    ),
    "description-lacks-what": (
        skill(description="Use this skill when needed."),
        'the description "Use this skill when needed." does not say what the skill does',
        3,
        [skill(description="Use when the user needs a PDF.")],
    ),
    "description-in-person": (
        skill(description="I can fill PDF forms. Use when one is attached."),
        'the description is in the first or second person: "I can"',
        3,
        [skill(description='Fill PDF forms. Use when you are asked "how do I sign this? I am stuck".')],
    ),
    "overlapping-description": (
        sibling("forms", GOOD),
        re.compile(r'the description claims the same requests as pdf: ".*form.*"'),
        3,
        [{"/skills/forms/SKILL.md": text(name="forms", extra="disable-model-invocation: true\n")}],
    ),
    "empty-body": (skill("\n \n"), "the body is empty", 4, [skill("Fill the form.")]),
    "placeholder-body": (
        skill("# Forms\nTODO: replace these steps. Write only what is new."),
        "the body is still the placeholder",
        6,
        [skill("Fill the form.\n```\nTODO: replace these steps.\n```")],
    ),
    "long-body": (
        skill("Step.\n" * 501),
        "the body has 501 lines, over the limit of 500",
        505,
        [skill("\n" + "Step.\n" * 500 + "\n")],
    ),
    "huge-file": (
        skill("Read references/api.md\n", {"references/api.md": "x" * 262_145}),
        "over 262,144 characters, of which only the start is checked: references/api.md",
        None,
        [skill("Read references/api.md\n", {"references/api.md": "あ" * 262_144})],
    ),
    "unclosed-fence": (
        skill("説明。\n```sh\nls\n\nThen stop.\n"),
        "this code fence is never closed, so the text after it reads as code",
        6,
        [
            skill("````md\n```sh\nls\n````\n"),
            skill("~~~\n```\n~~~\nWrite ``` to open a block.\n"),
            skill("<example>\n```sh\nls\n\npwd\n```\n</example>\n"),
            skill("> ```sh\n> ls\n> ```\n\n1. ```sh\n   ls\n   ```"),
        ],
    ),
    "argument-in-snippet": (
        skill("```sh\nls | awk '{print $1}'\n```\n", extra="argument-hint: file\n"),
        "Claude Code replaces $1 in this snippet when the skill is given arguments",
        7,
        [
            skill("```sh\nawk '{print \\$1}'; echo ${1} $1.50\n```\nIt costs $5.\n"),
            skill("```sh\ncat $0\n```\n", extra="argument-hint: file\n"),
            skill("```sh\ncat $0\n```\nAll of them: $ARGUMENTS\n"),
        ],
    ),
    "unreadable-reference": (
        skill("Read references/api.md\n", {"references/api.md": b"\0\1\2"}),
        "references/api.md is binary or UTF-16; save it as UTF-8 text",
        None,
        [{"references/chart.png": b"\0\1\2"}],
    ),
    "references-not-linked": (
        API,
        "SKILL.md never points to references/api.md, so Claude has no reason to look",
        5,
        [
            skill("Read `api.md`.\n", API),
            dict.fromkeys(("README.md", "LICENSE.md", "evals/a.md", "assets/a.md", "report-template.md"), "x"),
            skill("[用語](references/%E7%94%A8%E8%AA%9E.md)\n", {"references/用語.md": "x"}),
        ],
    ),
    "few-references-named": (
        skill("Read references/a.md, not old-b.md or docs/c.md.\n", SIX),
        "SKILL.md names 1 of its 6 reference files",
        5,
        [skill("Read references/a.md and b.md.\n", SIX), skill("Read references/<topic>.md: `a`, `b`.\n", SIX)],
    ),
    "nested-reference": (
        skill("Read references/a.md\n", {"references/a.md": "See [b](b.md)\n", "references/b.md": "x"}),
        "references/b.md can be reached only through references/a.md",
        None,
        [skill("Read references/a.md, b.md\n", {"references/a.md": "See [b](b.md)\n", "references/b.md": "x"})],
    ),
    "missing-contents": (
        skill("Read references/api.md\n", {"references/api.md": LONG}),
        "references/api.md (126 lines) has no table of contents",
        1,
        [
            skill("Read references/api.md\n", {"references/api.md": content})
            for content in (
                "A fact.\n" * 100,
                f"# API\n\n## 目次\n\n- 一\n\n{LONG}",
                f"**Table of Contents**\n\n{LONG}",
                f"1. Part 0\n2. Part 1\n3. Part 2\n\n{LONG}",
                f"[a](#part-0), [b](#part-1), [c](#part-2)\n\n{LONG}",
            )
        ],
    ),
    "wrong-reference-count": (
        skill("There are 3 reference files: references/api.md\n", API),
        'SKILL.md says "3 reference files", but the skill has 1',
        5,
        [
            skill("There are six reference files, such as a.md and b.md.\n", SIX),
            skill("Read at most 2 reference files: a.md, b.md. Go back to reference files later.\n", SIX),
            skill("Compare the 3 reference files that were uploaded.\n"),
            skill("参照ファイルは6個ある。最大2個の参照ファイルを読む: a.md, b.md\n", SIX),
        ],
    ),
    "dead-link": (
        skill("[API](references/api.md), [more](${CLAUDE_SKILL_DIR}/more.md#top), ![x](img/x.png)\n", API),
        "the link leads to ${CLAUDE_SKILL_DIR}/more.md#top, which does not exist; nor does img/x.png (line 5)",
        5,
        [
            skill("[API](${CLAUDE_SKILL_DIR}/references/api.md#top) [x](<./references/api.md>)\n", API),
            skill("[it](${CLAUDE_PLUGIN_ROOT}/.claude-plugin/plugin.json) [me](../pdf/SKILL.md)\n"),
            skill("```md\n[a](gone.md)\n```\n\n    [b](gone.md)\n\n`[c](gone.md)` <!-- [d](gone.md) -->\n"),
            skill("[a](url) [b](docs/{slug}.md) [c](path/to/x.md) [d](https://x.test/a.md) [e](#top) [f](/a.md)\n"),
            skill("For example, [ADR 1](0001-use-sql.md).\n"),
            skill("[Logo](assets/logo.png)\n", {"assets/logo.png": b"\0"}),
        ],
    ),
    "dead-link-in-reference": (
        skill("Read references/api.md\n", {"references/api.md": "# API\n[errors][e]\n\n[e]: errors.md\n"}),
        "the link leads to errors.md, which does not exist",
        4,
        [skill("Read references/api.md\n", {"references/api.md": "[a](../SKILL.md) [b](references/api.md)\n"})],
    ),
    "missing-file": (
        skill("まず `references/style.md` を読む。\n"),
        "SKILL.md names references/style.md, which does not exist",
        5,
        [
            skill("Save the notes to `references/notes.md`. Read `docs/setup.md` and `assets/logo.svg`.\n"),
            skill("```\nreferences/style.md\n```\nRead `references/<topic>.md` or `other/references/a.md`.\n"),
            skill("Read `references/style.md`.\n", {"/references/style.md": "x"}),
        ],
    ),
    "missing-script": (
        skill("```sh\npython ${CLAUDE_SKILL_DIR}/scripts/check.py\n```\n", SCRIPT),
        "SKILL.md names the script ${CLAUDE_SKILL_DIR}/scripts/check.py, which does not exist",
        6,
        [
            skill("Run `python scripts/fill.py`.\n", SCRIPT),
            skill("The project's build lives in `scripts/build.js`.\n```sh\n./scripts/deploy.sh\n```\n"),
        ],
    ),
    "backslash-path": (
        skill("Read `references\\api.md`.\n", API),
        "references\\api.md has a backslash",
        5,
        [
            skill("Open `%APPDATA%\\Forms\\config.json` or C:\\scripts\\run.bat. Match `\\d+\\.pdf`.\n"),
            skill("```powershell\npython scripts\\fill.py\n```\nNever write `scripts\\fill.py`.\n", SCRIPT),
            skill("Read references/my\\_api.md\n", {"references/my_api.md": "x"}),
        ],
    ),
    "unportable-key": (
        skill(extra="version: 1\nmodel: opus\n"),
        "claude.ai and the specification refuse the keys version and model",
        4,
        [skill(extra='license: MIT\nmetadata:\n  version: "1"\n')],
    ),
    "unportable-name": (
        {"SKILL.md": None, **sibling("pdf--forms", GOOD)},
        'the specification refuses "pdf--forms": a hyphen is first, last or doubled',
        2,
        [{"SKILL.md": None, **sibling("pdf-forms", GOOD)}],
    ),
    "unportable-value": (
        skill(description=f"{GOOD} Reads <form> too."),
        'description has "<form>", and claude.ai refuses < and >',
        3,
        [skill(description=f">\n  {GOOD}", extra="allowed-tools: Read Grep\n")],
    ),
    "unportable-yaml": (
        skill(description="Fills forms. Use when: one is attached"),
        "Claude Code reads this, but it is not valid YAML: mapping values are not allowed in this context",
        3,
        [skill(description='"Fills forms. Use when: one is attached"')],
    ),
    "missing-hook-script": (
        hook('python3 "${CLAUDE_PLUGIN_ROOT}/hooks/on stop.py" --quiet'),
        "a hook runs hooks/on stop.py, which does not exist",
        8,
        [
            hook('sh "${CLAUDE_PLUGIN_ROOT}"/stop.sh > ${CLAUDE_PLUGIN_ROOT}/log.txt') | {"/stop.sh": ""},
            hook("[ -x ${CLAUDE_PLUGIN_ROOT}/a.sh ] && ${CLAUDE_PLUGIN_ROOT}/a.sh"),
            hook("$CLAUDE_PROJECT_DIR/stop.sh"),
        ],
    ),
    "broken-hooks-file": (
        {"/hooks/hooks.json": "[]"},
        "hooks.json is not a JSON object",
        None,
        [{"/hooks/hooks.json": {"hooks": {}}}],
    ),
    "broken-command": (
        {"/commands/ship.md": "---\ndescription: Ships\nShip it.\n"},
        "the command's frontmatter has no closing ---, so Claude Code ignores every field",
        1,
        [{"/commands/ship.md": "Ship it.\n"}, {"/commands/ship.md": "---\nargument-hint: [a] [b]\n---\nShip.\n"}],
    ),
    "broken-agent": (
        {"/agents/critic.md": "\n---\nname: critic\ndescription: Finds faults\n---\nCriticise.\n"},
        "the agent's frontmatter does not start on line 1, so Claude Code ignores every field",
        1,
        [{"/agents/critic.md": "---\nname: critic\ndescription: Use when: asked\n---\nCriticise.\n"}],
    ),
    "incomplete-agent": (
        {"/agents/critic.md": "---\nname: critic\n---\nCriticise.\n"},
        "the agent has no description",
        1,
        [{"/agents/README.md": "# Agents\n"}],
    ),
    "loose-skill-file": (
        {"/skills/docx.md": text(name="docx")},
        "Claude Code does not load skills/docx.md: a skill is a folder that holds a SKILL.md",
        None,
        [{"/skills/notes.md": "# Notes\n"}],
    ),
    "command-shadows-skill": (
        {"/commands/pdf.md": "Fill it.\n"},
        'the command has the name of the skill "pdf", so Claude sees its description and not the skill\'s',
        None,
        [{"/commands/office/pdf.md": "Fill it.\n"}],
    ),
}


def test_every_rule_with_a_check_has_a_case():
    assert CASES.keys() | {"link-leads-out"} == SKILL_CHECKS.keys() | GROUP_CHECKS.keys()  # see test_links.py


@pytest.mark.parametrize("rule", CASES)
def test_a_fault_is_found(lint, rule):
    files, message, line, _ = CASES[rule]
    inspection = lint(files, portable=True)
    everything = [*(one for form in inspection.forms.values() for one in form.findings), *inspection.shared]
    found = next(one for one in everything if one.rule == rule)
    assert found.message == message if isinstance(message, str) else message.fullmatch(found.message)
    assert (found.line, found.file.is_file(), bool(found.fix)) == (line, True, True)
    for owner, form in inspection.forms.items():
        lost = {criterion for criterion, value in form.values.items() if value < 1}
        assert lost == {one.criterion for one in form.findings} - {None}
        assert not owner.load_problem or any(one.severity == "error" for one in form.findings)


@pytest.mark.parametrize(("rule", "at"), [(rule, at) for rule, case in CASES.items() for at in range(len(case[3]))])
def test_a_near_miss_is_clean(findings, rule, at):
    assert [(one.rule, one.message) for one in findings(CASES[rule][3][at], portable=all_rules()[rule].portable)] == []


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
            skill(extra="hooks:\n  Stop:\n  - hooks:\n    - command: ${CLAUDE_PLUGIN_ROOT}/a.sh\n"),
            ["missing-hook-script"],
        ),
    ],
)
def test_a_fault_gives_these_findings_and_no_others(findings, files, rules):
    assert sorted(one.rule for one in findings(files)) == rules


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
