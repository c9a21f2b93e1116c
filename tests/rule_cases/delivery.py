from rule_cases import skill

CASES = {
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
}
