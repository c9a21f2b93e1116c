from rule_cases import skill

RULES = {"references/rules.md": "A rule.\n"}

CASES = {
    "argument-in-snippet": (
        skill("```sh\nls | awk '{s+=$1}'\n```\n", extra="argument-hint: file\n"),
        "Claude Code replaces $1 in this snippet when the skill is given arguments",
        7,
        [
            skill("```sh\nawk '{print \\$1}'; echo ${1} $1.50\n```\nIt costs $50.\n"),
            skill("```sh\ncat $0\n```\n", extra="argument-hint: file\n"),
            skill("```sh\ncat $0\n```\nAll of them: $ARGUMENTS\n"),
            skill("```sh\nawk '{print $1}' a | awk -F, '{ print $3, $2 }'\n```\n"),
        ],
    ),
    "argument-in-prose": (
        skill("Quote it.\nThe call-out fee is $0, bark costs $2.50 a bag, and a day is $1,200.\n"),
        "Claude Code replaces $0 in this price when the skill is given arguments",
        6,
        [
            skill("The fee is \\$0, bark costs $2.50 or US$3, and a day is $1,200.\n"),
            skill("Fix issue $0 on branch $1.\n"),
            skill("The budget is $0, and at most $500.\n", extra="argument-hint: budget\n"),
        ],
    ),
    "inline-shell-refused": (
        skill("An example:\n\n```markdown\nTests: !`npm test`\n```\n"),
        'Claude Code runs "npm test" as it loads the skill, and that needs approval, so the call fails and none of '
        "the body arrives",
        8,
        [
            skill("Today: !`python3 -c 'print(1)'`\n", extra="allowed-tools: Bash(python3 *)\n"),
            skill("Tests: !`npm test $ARGUMENTS`\n", extra="allowed-tools:\n- Read\n- Bash(npm test unit)\n"),
            skill("Changes: !`git diff --stat | tail -1`. Type `!` or `#`.\n"),
        ],
    ),
    "inline-shell-path": (
        skill("Rules: !`cat references/rules.md 2>/dev/null || true`\n", RULES),
        "inline shell runs in the user's working folder, so it does not find references/rules.md",
        5,
        [
            skill("Rules: !`cat ${CLAUDE_SKILL_DIR}/references/rules.md`\n", RULES, extra="allowed-tools: Bash\n"),
            skill("The project: !`cat package.json docs/plan.md 2>/dev/null || true`\n"),
        ],
    ),
}
