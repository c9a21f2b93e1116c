from rule_cases import API, LONG, SIX, skill

CASES = {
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
            dict.fromkeys(("README.md", "LICENSE.md", "evals/a.md", "assets/a.md", "INSTALL.md"), "x"),
            skill("[用語](references/%E7%94%A8%E8%AA%9E.md)\n", {"references/用語.md": "x"}),
        ],
    ),
    "unnamed-example": (
        {"templates/memo.md": "x"},
        "nothing points to templates/memo.md, so Claude will not open it",
        5,
        [
            skill("Start from a file in `templates/`.\n", {"templates/memo.md": "x"}),
            {"templates/memo.md": "x", "scripts/fill.py": 'FOLDER = HERE / "templates"\n'},
            {"examples/expected_output.md": "x"},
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
}
