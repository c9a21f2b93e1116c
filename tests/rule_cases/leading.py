from rule_cases import hook, skill

SHELL = {"scripts/fill.sh": "#!/bin/sh\necho done\n"}
TOOL = {"/tools/fill.py": "print(1)\n"}


def server(*arguments, command="python3"):
    return {"/.mcp.json": {"mcpServers": {"forms": {"command": command, "args": list(arguments)}}}}


CASES = {
    "unset-variable": (
        skill("Run `python3 $CLAUDE_PLUGIN_ROOT/tools/fill.py`.", TOOL),
        "$CLAUDE_PLUGIN_ROOT is not filled in: in a plugin's skill only the spelling ${CLAUDE_PLUGIN_ROOT} is",
        5,
        [
            skill("Never write `python3 $CLAUDE_PLUGIN_ROOT/tools/fill.py`.", TOOL),
            skill("A hook may run `sh $CLAUDE_PLUGIN_ROOT/check.sh`, or `ls ${CLAUDE_PROJECT_DIR:-.}/src`."),
            skill(
                "```sh\nCLAUDE_PLUGIN_ROOT=${CLAUDE_PLUGIN_ROOT}\npython3 $CLAUDE_PLUGIN_ROOT/tools/fill.py\n```", TOOL
            ),
            skill("Run `sh ${CLAUDE_SKILL_DIR}/a.sh`.", {"a.sh": 'cat "${CLAUDE_PLUGIN_ROOT:-$(dirname $0)}/a"'}),
            hook("bash -c 'python3 $CLAUDE_PLUGIN_ROOT/tools/fill.py'") | TOOL,
        ],
    ),
    "wrong-folder": (
        hook("python3 ./tools/fill.py") | TOOL,
        "./tools/fill.py is looked for in the user's working folder, where the file is not",
        8,
        [
            hook('cd "${CLAUDE_PLUGIN_ROOT}" && python3 ./tools/fill.py') | TOOL,
            hook("sh ./scripts/the-projects-own.sh"),
            skill("Run `python3 ${CLAUDE_SKILL_DIR}/a.py`.", {"a.py": '"""Usage:\n  python a.py\n"""\n'}),
            skill("Load this:\n```\n${CLAUDE_SKILL_DIR}/a.md\n```", {"a.md": "A fact."}),
            skill("Run `sh scripts/fill.sh`, and save the result as `.claude/skills/new/SKILL.md`.", SHELL),
        ],
    ),
    "not-installed": (
        server("${CLAUDE_PLUGIN_ROOT}/tools/fill.py") | TOOL | {"/.gitignore": "tools/\n"},
        "git ignores tools/fill.py, so an installed copy lacks it",
        6,
        [skill("Run `python3 ${CLAUDE_SKILL_DIR}/../../tools/fill.py`.", TOOL)],
    ),
    "broken-path": (
        server("${CLAUDE_PLUGIN_ROOT}/tools/Fill.py") | TOOL,
        "the server runs tools/Fill.py, which does not exist in that letter case",
        6,
        [server("${CLAUDE_PLUGIN_ROOT}/tools/fill.py", "--log", "${CLAUDE_PLUGIN_ROOT}/new.log") | TOOL],
    ),
    "script-cannot-start": (
        skill("Run `sh scripts/fill.sh`.", {"scripts/fill.sh": "set -e\r\necho done\r\n"}),
        "scripts/fill.sh has CRLF line ends, so it does not run",
        1,
        [skill("Run `python3 scripts/fill.py`.", {"scripts/fill.py": "#!/usr/bin/python3\r\nprint(1)\r\n"})],
    ),
    "link-saved-as-text": (
        {"/.claude/skills": "../skills"},
        "skills is a text file that holds only ../skills, and not a link, so nothing there is found",
        1,
        [{"/skills/notes.txt": "../skills"}],
    ),
    "missing-hook-script": (
        hook('python3 "${CLAUDE_PLUGIN_ROOT}/hooks/on stop.py" --quiet'),
        "a hook runs hooks/on stop.py, which does not exist",
        8,
        [
            hook('sh "${CLAUDE_PLUGIN_ROOT}"/stop.sh > ${CLAUDE_PLUGIN_ROOT}/log.txt') | {"/stop.sh": ""},
            hook("[ -x ${CLAUDE_PLUGIN_ROOT}/a.sh ] && ${CLAUDE_PLUGIN_ROOT}/a.sh"),
            hook("$CLAUDE_PROJECT_DIR/stop.sh"),
        ],
    ),
    "script-not-executable": (
        skill("Fill it:\n```sh\n${CLAUDE_SKILL_DIR}/scripts/fill.sh form.pdf\n```", SHELL),
        "SKILL.md runs scripts/fill.sh directly, with no run bit set",
        7,
        [
            skill("Run `bash scripts/fill.sh form.pdf`. `scripts/fill.sh` prints the result.", SHELL),
            skill("```sh\nchmod +x scripts/fill.sh\n./scripts/fill.sh\n```", SHELL),
            skill("```sh\nsh \\\n  scripts/fill.sh form.pdf\n```", SHELL),
        ],
    ),
}
