from rule_cases import GOOD, skill

CASES = {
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
}
