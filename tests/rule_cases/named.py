from rule_cases import sibling, skill

MERGE = sibling("page-merge", "Joins pages. Use when several documents should be one.")
AGENT = {"/agents/pricer.md": "---\nname: pricer\ndescription: Prices jobs.\n---\nPrice it."}
SERVER = {"/.mcp.json": {"mcpServers": {"forms": {"command": "forms"}}}}

CASES = {
    "missing-sibling": (
        skill("Fill it.\nThen use the `page-merger` skill.", MERGE),
        'there is no skill "page-merger" here; did you mean "page-merge"?',
        6,
        [
            skill("Use the `page-merge` skill or /demo:page-merge, and ask the `demo:pricer` agent.", MERGE | AGENT),
            skill("Use the `office:sign` skill, the `general-purpose` agent, or the project-level skill."),
            skill("If it is installed, use the `sign-forms` skill.\nSpawn a `reviewer` agent. Run `npm run demo:a`."),
            skill("Check that the `datadog` agent is running."),
            skill("Use the `sign-forms` skill.", {"/other/agents/sign-forms.md": "Sign."}),
        ],
    ),
    "unknown-tool": (
        skill(extra="allowed-tools: Read, bash(git diff:*)\n"),
        'allowed-tools names bash, which Claude Code does not have; did you mean "Bash"?',
        4,
        [
            skill(extra="allowed-tools: Read Bash(git add *) Bash(echo $(date), x), mcp__wiki__search\n"),
            skill(files=SERVER, extra="allowed-tools: [Task, mcp__plugin_demo_forms__fill, mcp__plugin_demo_*]\n"),
        ],
    ),
}
