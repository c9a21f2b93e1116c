from rule_cases import API, SCRIPT, skill

CASES = {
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
    "unresolved-path": (
        skill("Follow the [style guide](docs/style.md).\n"),
        "SKILL.md names docs/style.md, which does not exist",
        5,
        [skill("Follow the [style guide](docs/style.md).\n", {"/docs/style.md": "x"})],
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
}
