from rule_cases import hook, sibling, skill, text

MERGE = sibling("page-merge", "Joins pages. Use when several documents should be one.")
AGENT = {"/agents/pricer.md": "---\nname: pricer\ndescription: Prices jobs.\n---\nPrice it."}
SERVER = {"/.mcp.json": {"mcpServers": {"forms": {"command": "forms"}}}}
MANUAL = {"/skills/send/SKILL.md": text(name="send", description="Mails it.", extra="disable-model-invocation: true\n")}
WORKFLOW = {"/workflows/a.js": "export const meta = {\n  name: 'count-pages',\n}"}


def guard(matcher):
    return skill(
        extra=f"hooks:\n  PreToolUse:\n  - matcher: {matcher}\n    hooks: [{{type: command, command: date}}]\n"
    )


CASES = {
    "wrong-call": (
        skill('Call Agent with subagent_type: "pricer".', AGENT),
        'the Agent tool does not find "pricer"',
        5,
        [skill('Use subagent_type: "demo:Pricer" or subagent_type="explore", then Skill(page-merge).', AGENT | MERGE)],
    ),
    "caller-not-allowed": (
        skill("Fill it, then invoke the `send` skill.", MANUAL),
        'Claude cannot call "send", since that skill has disable-model-invocation',
        5,
        [
            skill("Tell the user to run `/demo:send`. Never call `demo:send` with the Skill tool.", MANUAL),
            skill('Say: "It is filled. Run /demo:send now." For mail, use `/demo:send`.', MANUAL),
        ],
    ),
    "mcp-prefix": (
        skill(files=SERVER, extra="allowed-tools: mcp__forms__fill\n"),
        "allowed-tools names mcp__forms__fill, and the tools of a plugin's own server have the plugin's prefix",
        4,
        [skill(files=SERVER, extra="allowed-tools: mcp__forms__fill mcp__plugin_demo_forms__fill mcp__wiki\n")],
    ),
    "tool-not-available": (
        skill("Save it with the Write tool.", extra="context: fork\nagent: Explore\n"),
        "a forked skill has no Write tool",
        7,
        [
            skill("Use AskUserQuestion to choose a form."),
            skill("Answers collected via AskUserQuestion are in the prompt.", extra="context: fork\n"),
            skill("Do not use AskUserQuestion. Write the answer.", extra="context: fork\nagent: Explore\n"),
        ],
    ),
    "unknown-model": (
        skill(extra="model: sonnet-4.5\n"),
        '"sonnet-4.5" is no model or alias of Claude, and goes to the API as it is',
        4,
        [skill(extra=f"model: {name}\n") for name in ("Opus[1m]", "claude-3-5-haiku-latest", "team-large")],
    ),
    "dead-hook": (
        guard("Bash(git push)"),
        'the matcher "Bash(git push)" matches no tool, so the hook never runs',
        6,
        [hook("date"), *map(guard, ("Edit|MultiEdit", "Task(Create|Update)", "mcp__wiki__.*", "Bash|bash"))],
    ),
    "ignored-key": (
        {"/agents/a.md": "---\ndescription: Prices jobs.\npermissionMode: plan\n---\nPrice it."},
        "Claude Code ignores permissionMode in a plugin's agent",
        3,
        [{"/agents/a.md": "---\ndescription: Prices jobs.\ntools: Read\nskills: [pdf]\n---\nPrice it."}],
    ),
    "unknown-fork-agent": (
        skill(extra="context: fork\nagent: pricer\n") | AGENT,
        'no agent here is named "pricer", so general-purpose runs instead',
        5,
        [skill(extra=f"context: fork\nagent: {name}\n") | AGENT for name in ("demo:pricer", "Explore", "other:x")],
    ),
    "missing-sibling": (
        skill("Fill it.\nThen use the `page-merger` skill.", MERGE),
        'there is no skill "page-merger" here; did you mean "page-merge"?',
        6,
        [
            skill("Use the `page-merge` skill or /demo:page-merge, and ask the `demo:pricer` agent.", MERGE | AGENT),
            skill("Use the `office:sign` skill, the `general-purpose` agent, or the project-level skill."),
            skill("If it is installed, use the `sign-forms` skill.\nSpawn a `reviewer` agent. Run `npm run demo:a`."),
            skill("Run `/demo:count-pages`.", WORKFLOW),
            skill("Use the `sign-forms` skill. Its whole name is `office:sign-forms`."),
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
