"""Claude Code is the oracle for where a path leads and what a name refers to."""

import json
import re
import subprocess
import sys

import pytest

from oracle import claude
from responders import call
from skillgauge.catalog.discover import discover
from skillgauge.catalog.variables import PROJECT, ROOT, SKILL
from skillgauge.lint import built_in
from skillgauge.lint.leads import path_faults
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.name_faults import name_faults
from workshop import make_plugin, make_skill, write

SPELLINGS = ("${{{}}}", "${}", "${{{}:-gone}}")


class Probes:
    """Scripts that each leave a mark when they run. A probe is known by its number, as in `p7.sh`."""

    def __init__(self, marks):
        self.marks, self.about = marks, {}
        marks.mkdir()

    def add(self, folder, about, text="#!/bin/sh\n{}\n", mode=0o755):
        name = f"p{len(self.about)}.sh"
        self.about[name] = about
        write(folder / name, text.format(f"touch {self.marks / name} # done")).chmod(mode)
        return name

    def failed(self):
        return {about for name, about in self.about.items() if not (self.marks / name).exists()}

    def named_by(self, faults):
        lines = (f"{fault.file.name} {fault.file.read_text().splitlines()[fault.line - 1]}" for fault in faults)
        return {self.about[name] for line in lines for name in re.findall(r"p\d+\.sh", line)}


def faults_in(model, *roots):
    groups = [group for root in roots for group in discover(root).groups]
    skills = [LintedSkill(skill=skill, group=group) for group in groups for skill in group.skills]
    return [fault for checked in (*groups, *skills) for fault in model(checked)]


def agent(name, prompt):
    return call("Agent", subagent_type=name, prompt=prompt, description="Probe", run_in_background=False)


def converse(api, cwd, steps, *flags, otherwise=lambda request: {}):
    """Take the steps in the main conversation, and return the results. A step may be a function of the requests."""

    def respond(request):
        if request.prompt.strip() != "Hi":
            return otherwise(request)
        step = steps[len(request.results)] if len(request.results) < len(steps) else {}
        return step(api.requests) if callable(step) else step

    api.respond = respond
    ran = claude("-p", "--permission-mode=default", "--allowedTools=Skill,Bash,Read,mcp__*", *flags, cwd=cwd)
    assert ran.returncode == 0, ran
    return api.requests[-1].results


def on(event, hooks, **entry):
    return {event: [{**entry, "hooks": [{"type": "command", **hook} for hook in hooks]}]}


def test_a_path_fails_exactly_where_we_predict(api, tmp_path, home):
    probes, project = Probes(tmp_path / "marks"), tmp_path / "project"
    plugin = make_plugin(tmp_path / "kit", name="kit")
    write(home / ".claude.json", {"projects": {str(project): {"hasTrustDialogAccepted": True}}})
    for top, root in ((plugin, plugin), (project, project / ".claude")):
        skill = root / "skills/s"

        def paths(place, top=top, skill=skill):
            folders = {ROOT: top if top == plugin else skill, SKILL: skill} | ({} if top == plugin else {PROJECT: top})
            starts = {form.format(name): folder for name, folder in folders.items() for form in SPELLINGS}
            starts.pop(f"${{{PROJECT}:-gone}}", None)  # nobody writes a default for it that is not the working folder
            starts |= {} if place in ("skill", "reference") else {".": top}
            for start, folder in starts.items():
                # Outside a skill, lint can tell what was meant only by a file in the plugin or the project.
                is_in_skill = place.startswith(("skill", "reference"))
                yield f"{start}/{probes.add(folder if is_in_skill else top, (top.name, place, start))}"

        def steps(place):
            return "".join(f"1. Run `sh {path}`\n" for path in paths(place))

        def hooks(place):
            quoted = f"sh '${{{ROOT}}}/{probes.add(top, (top.name, place, 'quoted'))}'"  # noqa: B023
            with_args = ({"command": "sh", "args": [path]} for path in paths(f"{place}, no shell"))
            commands = [*(f"sh {path}" for path in paths(place)), quoted]
            return on("PostToolUse", [*({"command": command} for command in commands), *with_args], matcher="Read")

        scripts = {
            "CRLF": {"text": "#!/bin/sh\r\n{}\r\n"},
            "no run bit": {"mode": 0o644},
            "no #! line": {"text": "{}\n"},
            "needs a variable": {"text": f'#!/bin/sh\nls "${SKILL}/SKILL.md" && {{}}\n'},
            "needs a folder": {"text": "#!/bin/sh\ncat data/a.txt && {}\n"},
        }
        direct = (probes.add(skill, (top.name, kind), **script) for kind, script in scripts.items())
        body = steps("skill") + "".join(f"1. Run `${{{SKILL}}}/{name}`\n" for name in direct) + "Read more.md.\n"
        own_hooks = json.dumps(hooks("skill's hook"), indent=1).replace("\n", "\n ")
        make_skill(skill, body=body, extra=f"hooks: {own_hooks}")
        write(skill / "data/a.txt", "A")
        write(skill / "more.md", steps("reference"))
        write(root / "commands/c.md", f"---\ndescription: C\n---\n{steps('command')}")
        write(root / "agents/a.md", f"---\nname: a\ndescription: A\n---\n{steps('agent')}")
        write(root / ("hooks/hooks.json" if top == plugin else "settings.json"), {"hooks": hooks("hook")})
        servers = {f"s{number}": {"command": "sh", "args": [path]} for number, path in enumerate(paths("server"))}
        write(top / ".mcp.json", {"mcpServers": servers})

    def run_what_arrived(requests):
        commands = {command for request in requests for command in re.findall(r"Run `([^`]*p\d+\.sh)`", request.raw)}
        return call("Bash", command=f"sh {write(tmp_path / 'all.sh', chr(10).join(commands))}")

    skills = ({"skill": name} for name in ("kit:s", "kit:c", "s", "c"))
    reads = (call("Read", file_path=str(root / "skills/s/more.md")) for root in (plugin, project / ".claude"))
    flags = (f"--plugin-dir={plugin}", '--settings={"enableAllProjectMcpServers":true}')
    converse(api, project, [*skills, *reads, agent("kit:a", "Go"), agent("a", "Go"), run_what_arrived], *flags)
    assert 30 < len(probes.failed()) < len(probes.about) - 30
    assert probes.named_by(faults_in(path_faults, plugin, project)) == probes.failed()


def test_an_installed_copy_lacks_exactly_what_we_predict(tmp_path, home):
    shop = tmp_path / "shop"
    plugin = make_plugin(shop / "kit", name="kit")
    offer = {"name": "shop", "owner": {"name": "Tests"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    write(shop / ".claude-plugin/marketplace.json", offer)
    for file in (plugin / "own", plugin / "ignored", plugin / "forced", shop / "common", tmp_path / "far"):
        write(file, "A")
    for name, to in {"to-common": "../common", "to-far": "../../far", "absolute": shop / "common"}.items():
        (plugin / name).symlink_to(to)
    paths = ["own", "ignored", "forced", "../common", "to-common", "to-far", "absolute"]
    make_skill(plugin / "skills/s", body="".join(f"Run `cat ${{{ROOT}}}/{path}`\n" for path in paths))
    write(shop / ".gitignore", "ignored\nforced\n")
    url = "https://127.0.0.1/shop.git"
    write(home / ".gitconfig", f'[url "file://{shop}"]\ninsteadOf = {url}\n[user]\nname = T\nemail = t@example.com\n')
    for command in ("init -q", "add -A", "add -f kit/forced", "commit -qm Add"):
        subprocess.run(["git", *command.split()], cwd=shop, check=True)
    claude("plugin", "marketplace", "add", url, cwd=home)
    claude("plugin", "install", "kit@shop", cwd=home)
    (copy,) = home.glob(".claude/plugins/cache/shop/kit/*")
    lacking = [path for path in paths if not (copy / path).exists()]
    assert [paths[fault.line - 5] for fault in faults_in(path_faults, shop)] == lacking != paths


@pytest.fixture
def kit(tmp_path):
    plugin = make_plugin(tmp_path / "kit", name="kit")
    make_skill(plugin / "skills/open", body="OTTER-7")
    make_skill(plugin / "skills/manual", body="OTTER-7", extra="disable-model-invocation: true")
    make_skill(plugin / "skills/hidden", body="OTTER-7", extra="user-invocable: false")
    write(plugin / "skills/nameless/SKILL.md", "---\ndescription: N\n---\nOTTER-7")
    write(plugin / "agents/clerk.md", "---\nname: clerk\ndescription: C\ntools: Read\n---\nFile it.")
    write(plugin / "workflows/file.js", "export const meta = {name: 'flow', description: 'F'}\nreturn {}")
    return plugin


def test_a_hook_stays_silent_exactly_where_we_predict(api, kit, tmp_path):
    def probe(event, hook=(), **entry):
        return lambda command: on(event, [{"command": command, **dict(hook)}], **entry)

    matchers = ["Bash", "bash", "Bash(true)", "Bash|Edit", "Bas", "Bas.*", "*", "^Bash$", "(Bash", "Task", "bash.*"]
    matchers += ["*.py", "Shell", "Bash,Edit"]
    probes = [
        *(probe("PreToolUse", matcher=matcher) for matcher in (*matchers, "Bash Edit", ["Bash"], None)),
        *(probe("PreToolUse", hook) for hook in ({"type": "shell"}, {"timeout": "5"}, {"timeout": 5})),
        *(probe("PreToolUse", {"if": rule}) for rule in ("Bash(true)", "bash(true)")),
        *(probe("SubagentStart", matcher=matcher) for matcher in ("clerk", "kit:clerk")),
        *(probe("Stop", matcher="any"), probe("Stop", {"if": "Bash(true)"}), probe("stop"), probe("PreTool")),
        lambda command: {"Stop": [{"type": "command", "command": command}]},
        lambda command: {"Stop": on("Stop", [{"command": command}])["Stop"][0]},
        lambda command: {"hooks": on("Stop", [{"command": command}])},
    ]
    hooks = {f"h{number}": json.dumps(make(f"touch {tmp_path}/h{number}")) for number, make in enumerate(probes)}
    for name, value in hooks.items():
        make_skill(kit / "skills" / name, extra=f"hooks: {value}")
    write(
        kit / "commands/c.md", f"---\ndescription: C\nhooks: {json.dumps(probe('Stop')(f'touch {tmp_path}/c'))}\n---\n"
    )
    write(kit / "hooks/hooks.json", {"hooks": {event: [] for event in (*built_in.EVENTS, "OnStart")}})
    steps = [
        *({"skill": f"kit:{name}"} for name in (*hooks, "c")),
        call("Bash", command="true"),
        agent("kit:clerk", "Go"),
    ]
    converse(api, tmp_path, steps, f"--plugin-dir={kit}", f"--debug-file={tmp_path}/log")
    found = {fault.file.parent.name.replace("commands", "c") for fault in faults_in(name_faults, kit)}
    assert found == {name for name in (*hooks, "c") if not (tmp_path / name).exists()}
    assert set(re.findall(r"Plugin kit: hooks\.(\w+): unknown", (tmp_path / "log").read_text())) == {"OnStart"}


def test_a_name_fails_exactly_where_we_predict(api, kit, tmp_path):
    server = (
        "import json, sys\nfor ask in map(json.loads, sys.stdin):\n"
        " about = {'protocolVersion': '2024-11-05', 'capabilities': {'tools': {}}, 'serverInfo': {'name': 's', 'version': '1'}}\n"  # noqa: E501
        " about['tools'] = [{'name': 'rate', 'inputSchema': {'type': 'object'}}]\n"
        " if 'id' in ask: print(json.dumps({'jsonrpc': '2.0', 'id': ask['id'], 'result': about}), flush=True)\n"
    )
    write(kit / ".mcp.json", {"mcpServers": {"book": {"command": sys.executable, "args": ["-c", server]}}})
    skills = (
        "open",
        "kit:open",
        "kit:Open",
        "nameless",
        "kit:manual",
        "kit:hidden",
        "kit:clerk",
        "kit:flow",
        "kit:file",
    )
    calls = {f"Call the Skill tool with `{name}`.": {"skill": name} for name in skills}
    calls |= {f"Use subagent_type: {name}": agent(name, "Go") for name in ("clerk", "kit:Clerk", "explore", "kit:open")}

    def has(tool):
        return lambda request: any(name.endswith(tool) for name in request.tools)

    # An agent's frontmatter and text, and what its request shows if they work.
    agents = {
        **{(f"skills: [{name}]", ""): lambda request: "OTTER-7" in request.raw for name in ("open", "manual", "Open")},
        **{(f"skills: kit:{name}", ""): lambda request: "OTTER-7" in request.raw for name in ("hidden", "nameless")},
        **{
            (f"model: {name}", ""): lambda request: re.fullmatch(r"claude-[a-z]+-\d-\d", request.body["model"])
            for name in (*built_in.MODELS, "Sonnet", "sonet", "default", "claude-opus", "haiku-4.5")
        },
        **{(f"tools: Read, {name}", ""): has("rate") for name in ("mcp__book__rate", "mcp__plugin_kit_book__rate")},
        **{(f"tools: Read, {name}", ""): has("Bash") for name in ("bash", "Bash(git *)")},
        **{("", f"Use the {tool} tool."): has(tool) for tool in (*built_in.NOT_IN_SUBAGENTS, "Agent", "Skill")},
        **{(limit, "Use the Bash tool."): has("Bash") for limit in ("tools: Read", "disallowedTools: Bash")},
        ("allowed-tools: Read", ""): lambda request: "Bash" not in request.tools,
    }
    forks = {("Explore", tool): has(tool) for tool in ("Write", "Agent", "Bash")} | {("kit:clerk", "Bash"): has("Bash")}
    for number, text in enumerate(calls):
        make_skill(kit / f"skills/call{number}", body=text)
    for number, (front, text) in enumerate(agents):
        write(kit / f"agents/agent{number}.md", f"---\nname: agent{number}\ndescription: A\n{front}\n---\n{text}")
    for number, (name, tool) in enumerate(forks):
        body = f"fork{number}. Use the {tool} tool."
        make_skill(kit / f"skills/fork{number}", body=body, extra=f"context: fork\nagent: {name}")
    steps = [*calls.values(), *(agent(f"kit:agent{number}", f"agent{number}.") for number in range(len(agents)))]
    steps += ({"skill": f"kit:fork{number}"} for number in range(len(forks)))
    results = converse(api, tmp_path, steps, f"--plugin-dir={kit}")
    failed = {f"call{n}" for n in range(len(calls)) if re.search("tool_use_error|' not found", results[n])}
    for kind, checks in (("agent", agents), ("fork", forks)):
        for number, works in enumerate(checks.values()):
            request = next(request for request in api.requests if f"{kind}{number}." in request.prompt)
            failed |= set() if works(request) else {f"{kind}{number}"}
    files = (fault.file for fault in faults_in(name_faults, kit))
    assert {file.parent.name if file.stem == "SKILL" else file.stem for file in files} == failed
