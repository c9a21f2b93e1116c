from rule_cases import text

CASES = {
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
}
