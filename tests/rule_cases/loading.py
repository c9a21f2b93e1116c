from rule_cases import GOOD, sibling, skill, text
from workshop import BODY

NO_PLUGIN = {"SKILL.md": None, "/.claude-plugin/plugin.json": None}
EXTRA = {"/.claude-plugin/plugin.json": {"name": "demo", "skills": "./extra"}}


def shop(*skills):
    entry = {"name": "demo", "source": "./", "skills": skills}
    content = {"name": "shop", "owner": {"name": "x"}, "plugins": [entry]}
    return {"/.claude-plugin/marketplace.json": content} | sibling(
        "docx", "Edits Word files. Use when one is attached."
    )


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
    "not-published": (
        shop("./skills/docx"),
        "the skill is not published: no marketplace entry lists it",
        None,
        [shop("./skills/docx", "./skills/pdf")],
    ),
    "broken-plugin": (
        {"/.claude-plugin/plugin.json": {"name": "my tools"}},
        'the skill does not load, because .claude-plugin/plugin.json has a space in its "name"',
        2,
        [{"/.claude-plugin/plugin.json": {"name": "my-tools", "author": "T", "hooks": {"Stop": []}}}],
    ),
    "folder-not-scanned": (
        NO_PLUGIN | {"/.cursor/skills/pdf/SKILL.md": text()},
        "Claude Code does not scan .cursor/skills, so it does not list the skills there",
        None,
        [NO_PLUGIN | {"/.cursor/skills/pdf/SKILL.md": text(), "/.claude/skills/pdf/SKILL.md": text()}],
    ),
    "command-shadows-skill": (
        {"/commands/pdf.md": "Use the pdf skill.\n"},
        "the skill does not load: commands/pdf.md takes its name, demo:pdf",
        None,
        [
            {"/commands/office/pdf.md": "Use the pdf skill.\n"},
            {"/commands/pdf.md": "---\ndisable-model-invocation: true\n---\nUse the pdf skill.\n"},
            {"/.claude-plugin/plugin.json": {"name": "demo", "commands": "./skills"}},
        ],
    ),
    "shadowed-skill": (
        EXTRA | sibling("forms", "Edits Word files. Use when one is attached.", "/extra/{}/SKILL.md", "pdf"),
        "the skill does not load: skills/pdf/SKILL.md takes its name, demo:pdf",
        None,
        [EXTRA | sibling("docx", "Edits Word files. Use when one is attached.", "/extra/{}/SKILL.md")],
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
}
