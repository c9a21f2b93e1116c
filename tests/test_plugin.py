"""The plugin as a user meets it: installed into the real CLI, with an environment built by its own launcher."""

import json
import os
import re
import shutil
import subprocess
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from uv import find_uv_bin

from responders import by_description, call, in_steps
from skillgauge.catalog.frontmatter import parse_frontmatter
from workshop import REPOSITORY, commit_all, copy_project, make_skill, use_this_python, write


def claude(*arguments, cwd=None, **variables):
    command = [os.environ["SKILLGAUGE_CLAUDE"], *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=400,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def session(prompt, cwd, **variables):
    """Return what the start-up hook told the user."""
    lines = claude(
        "-p",
        "--output-format",
        "stream-json",
        "--verbose",
        "--permission-mode",
        "default",
        "--",
        prompt,
        cwd=cwd,
        **variables,
    ).splitlines()
    (hook,) = (event for event in map(json.loads, lines) if event.get("subtype") == "hook_response")
    assert hook["exit_code"] == 0
    return json.loads(hook["stdout"])["systemMessage"] if hook["stdout"] else ""


class GitOverHttp(BaseHTTPRequestHandler):
    """Serves one repository with git's own CGI program."""

    def __init__(self, repository, *arguments):
        self.repository = repository
        super().__init__(*arguments)

    def do_POST(self):
        path, _, query = self.path.removeprefix("/skillgauge.git").partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.repository),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
        }
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        reply = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | variables, capture_output=True, check=True
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply.stdout)

    do_GET = do_POST


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path / "skillgauge")


@pytest.fixture
def git_url(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(GitOverHttp, project)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/skillgauge.git"
        server.shutdown()


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_strict_validation_passes(project, manifest):
    assert json.loads(claude("plugin", "validate", project / ".claude-plugin" / manifest, "--strict", "--json"))[
        "success"
    ]


@pytest.mark.pristine
def test_installed_from_a_folder_it_says_how_to_begin(api, project, office, state):
    claude("plugin", "marketplace", "add", "./", cwd=project)
    claude("plugin", "install", "skillgauge@skillgauge")
    assert "Run /evaluate-skill to begin" in session("Hello", office)
    assert "skillgauge:evaluate-skill" in api.requests[0].skills
    assert not state.exists()


def test_the_plugin_costs_a_conversation_under_400_tokens_and_its_agents_keep_their_names(project):
    details = claude("--plugin-dir", project, "plugin", "details", "skillgauge")
    assert int(re.search(r"Always-on: +~(\d+) tok", details)[1]) < 400
    assert all(file.stem in details for file in (REPOSITORY / "agents").glob("*.md"))


@pytest.mark.parametrize("file", sorted(REPOSITORY.glob("skills/*/SKILL.md")), ids=lambda file: file.parent.name)
def test_a_skill_approves_each_command_that_it_names(file):
    front = parse_frontmatter(file.read_text())
    approved = tuple(re.findall(r"Bash\((skillgauge [a-z ]+) \*\)", str(front.fields["allowed-tools"])))
    named = re.findall(r"`(skillgauge [^`]+)`", front.body)
    assert named and [command for command in named if not command.startswith(approved)] == []


def test_the_copy_without_bin_runs_its_skill_unasked_and_says_why_a_token_is_missing(
    api, project, office, state, tmp_path
):
    command = re.search(r"^git archive .*", (REPOSITORY / "README.md").read_text(), re.MULTILINE)[0]
    subprocess.run(command, shell=True, cwd=project, check=True)
    with zipfile.ZipFile(project / "skillgauge.zip") as archive:
        archive.extractall(copy := tmp_path / "a copy")
    (copy / "scripts/start.py").chmod(0o755)  # zipfile drops the mode
    use_this_python(state)
    steps = [call("Bash", command=f'"{copy}/scripts/start.py" {words}') for words in ("score", "doctor")]
    api.respond = in_steps(*steps)
    login = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy", "SHELL": "/bin/bash"}
    claude("-p", "--permission-mode", "default", "--plugin-dir", copy, "--", "/evaluate-skill", cwd=office, **login)
    scored, doctor = (" ".join(text.split()) for text in api.requests[-1].results)
    assert not (copy / "bin").exists() and "2 skills at 90 or more" in scored
    assert "Claude Code withholds it from the commands that it runs" in doctor


def test_installed_from_a_git_url_it_evaluates_warns_updates_and_runs_from_cron(
    api, project, git_url, office, home, state, installer_variables
):
    claude("plugin", "marketplace", "add", git_url)
    claude("plugin", "install", "skillgauge@skillgauge")

    def follow_the_skill(request):
        if "The user asked about: skills/pdf" not in request.raw:
            return by_description(request)
        steps = ["skillgauge evaluate skills/pdf --dry-run", "skillgauge evaluate skills/pdf"][len(request.results) :]
        return {"tool": "Bash", "input": {"command": steps[0], "timeout": 300_000}} if steps else {"text": "Done."}

    api.respond = follow_the_skill
    make_skill(office / "skills/pdf", "Helps with things. Use when the user needs help.")
    path = f"{os.path.dirname(find_uv_bin())}:{os.defpath}"
    session("/evaluate-skill skills/pdf", office, PATH=path, SHELL="/bin/bash", **installer_variables)
    estimate, result = api.requests[-1].results
    assert "building a private Python environment" in estimate and "Estimated cost: $" in estimate
    assert "FAIL: 1 of 1 skill below 90" in result and "expected pdf, but nothing fired" in result
    warning = "skillgauge: 1 skill below 90%: pdf (89). In pdf, 1 of 3 trigger cases failed. Run /evaluate-skill."
    assert session("Hello", office) == warning

    (first,) = home.glob(".claude/plugins/cache/skillgauge/skillgauge/*")
    manifest = project / ".claude-plugin/plugin.json"
    write(manifest, json.loads(manifest.read_text()) | {"version": "99.0.0"})
    commit_all(project)
    claude("plugin", "marketplace", "update", "skillgauge")
    claude("plugin", "update", "skillgauge@skillgauge")
    shutil.rmtree(first)
    assert session("Hello", office) == warning

    installed = first.with_name("99.0.0")
    cron = {name: os.environ[name] for name in os.environ if name.startswith(("HOME", "ANTHROPIC_", "CLAUDE_CODE_"))}
    job = subprocess.run(
        [installed / "scripts/run_evals.py", office],
        cwd="/",
        env=cron | {"PATH": "/usr/bin:/bin"},
        capture_output=True,
        check=False,
    )
    assert job.returncode == 1, job.stderr
    assert " score=75% (3/4) " in (state / "watch.log").read_text()

    (step,) = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]
    inputs = dict.fromkeys(step["env"], "") | {"SG_COMMAND": "score", "SG_PATH": ".", "SG_ARGS": "--gate 95"}
    action = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        cwd=office,
        env=os.environ | inputs | {"GITHUB_ACTION_PATH": str(installed)},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert action.returncode == 1
    assert "::error file=skills/pdf/SKILL.md,line=1,title=score-below-gate::pdf scores 89, under 95" in action.stdout
