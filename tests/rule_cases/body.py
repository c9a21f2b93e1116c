from rule_cases import skill

CASES = {
    "empty-body": (skill("\n \n"), "the body is empty", 4, [skill("Fill the form.")]),
    "placeholder-body": (
        skill("# Forms\nTODO: replace these steps. Write only what is new."),
        "the body is still a placeholder",
        6,
        [
            skill("Fill the form, and sign it.\nTODO: say how to stamp it."),
            skill("TODO comments name their owner."),
            skill("# Always fill in forms with block capitals"),
        ],
    ),
    "placeholder-description": (
        skill(description="TODO"),
        'the description is still a placeholder: "TODO"',
        3,
        [skill(description="TODO lists are kept in order. Use when the user adds a task.")],
    ),
    "heavy-body": (
        skill(("Fill in the field. " * 50 + "\n") * 40),
        "the body has 38,038 characters, and only the first 20,000 survive compaction",
        26,
        [skill(("Fill in the field. " * 2 + "\n") * 490), skill("各欄に記入し、署名を確認する。\n" * 490)],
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
            skill("```markdown\n# Plan\n```mermaid\ngraph TD\n```\nThe end.\n```\nFill it in.\n"),
            skill("````md\n```sh\nls\n````\n"),
            skill("~~~\n```\n~~~\nWrite ``` to open a block.\n"),
            skill("<example>\n```sh\nls\n\npwd\n```\n</example>\n"),
            skill("> ```sh\n> ls\n> ```\n\n1. ```sh\n   ls\n   ```"),
        ],
    ),
}
