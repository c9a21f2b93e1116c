from rule_cases import GOOD, sibling, skill

CASES = {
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
}
