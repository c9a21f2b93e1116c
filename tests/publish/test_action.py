"""The action and the example workflows, step by step in bash, against a fake of GitHub's API."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from workshop import REPOSITORY, commit_all, git, make_skill, write, write_cases

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
VAGUE = "Helps with things. Use when the user needs help."
SANDBOX = ("bubblewrap socat", "apparmor_restrict_unprivileged_userns=0")


class Comments(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != "/repos/o/r/issues/7/comments":
            return self.answer(403, {"message": "Resource not accessible by integration"})
        size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
        return self.answer(200, self.server.comments[size * (page - 1) : size * page])

    def do_POST(self):
        body, comments = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server.comments
        if self.headers["authorization"] != "Bearer writes":
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if (self.command, self.path) == ("POST", "/repos/o/r/issues/7/comments"):
            comments.append({"id": len(comments), "user": {"login": "github-actions[bot]", "type": "Bot"}, **body})
            return self.answer(201, comments[-1])
        assert self.command == "PATCH"
        comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))].update(body)
        return self.answer(200, {})

    do_PATCH = do_POST


class Runner:
    """Does what GitHub's runner does with `run`, `if`, `env` and our own action. Other actions are left out."""

    def __init__(self, folder, checkout, server):
        self.folder, self.checkout, self.comments = folder, checkout, server.comments
        commit_all(checkout)
        base = git(checkout, "rev-parse", "HEAD").strip()
        self.context = {
            "github.token": "writes",
            "runner.temp": str(folder),
            "github.event.pull_request.base.sha": base,
        }
        self.variables = {
            "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_EVENT_PATH": write(folder / "event", {"pull_request": {"number": 7, "base": {"sha": base}}}),
            "GITHUB_ACTION_PATH": folder / "action",
            "GITHUB_STEP_SUMMARY": folder / "summary",
            "GITHUB_OUTPUT": folder / "output",
            "RUNNER_TEMP": folder,
            "PATH": f"{folder}:{os.defpath}",
        }

    def merge(self, own_change, change_on_main=lambda: None):
        """Check out a pull request as GitHub does: merged into main, which has moved on since the event's base."""
        git(self.checkout, "checkout", "-q", "-b", "topic")
        own_change()
        commit_all(self.checkout)
        self.context["github.event.pull_request.head.sha"] = git(self.checkout, "rev-parse", "HEAD").strip()
        git(self.checkout, "checkout", "-q", "main")
        change_on_main()
        commit_all(self.checkout)
        git(self.checkout, "merge", "-q", "--no-ff", "-m", "Merge", "topic")

    def filled(self, values, **more):
        def fill(value):
            text = str(value).lower() if isinstance(value, bool) else str(value)
            return re.sub(r"\$\{\{ (.*?) }}", lambda found: (self.context | more).get(found[1], ""), text)

        return {name: fill(value) for name, value in values.items()}

    def shell(self, script, variables):
        summary = write(self.folder / "summary", "")
        write(self.folder / "output", "")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.checkout,
            env=os.environ | self.variables | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        self.summary = summary.read_text()
        return done.returncode, done.stdout

    def action(self, variables=None, **given):
        assert given.keys() <= ACTION["inputs"].keys()
        inputs = self.filled({name: spec["default"] for name, spec in ACTION["inputs"].items()} | given)
        (step,) = ACTION["runs"]["steps"]
        own = self.filled(step["env"], **{f"inputs.{name}": value for name, value in inputs.items()})
        return self.shell(step["run"], (variables or {}) | own)

    def job(self, file, name, **changed):
        workflow, log = yaml.safe_load((REPOSITORY / "examples/workflows" / file).read_text()), ""
        for step in workflow["jobs"][name]["steps"]:
            variables, code, said = self.filled(workflow.get("env", {}) | step.get("env", {}) | changed), 0, ""
            output, _, wanted = step.get("if", "").partition(" == ")
            if output and f"'{self.context.get(output)}'" != wanted:
                continue
            if "run" in step:
                code, said = self.shell(step["run"], variables)
                outputs = (line.split("=") for line in (self.folder / "output").read_text().splitlines())
                self.context |= {f"steps.{step['id']}.outputs.{key}": value for key, value in outputs}
            elif step["uses"].startswith("OWNER/skillgauge@"):
                code, said = self.action(variables, **step["with"])
            log += said
            if code:
                return code, log
        return 0, log


@pytest.fixture
def runner(tmp_path, office, state):
    """The action is checked out without bin/, and the launcher finds its environment built."""
    folder = tmp_path / "runner"
    (folder / "action").mkdir(parents=True)
    (folder / "action/scripts").symlink_to(REPOSITORY / "scripts")
    requirements = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    key = hashlib.sha256("\n".join(requirements).encode()).hexdigest()[:16]
    write(state / f"environments/{key}.ready", f"{sys.executable}\n")
    (folder / "skillgauge-state").symlink_to(state)
    installed = f'PYTHONPATH="{REPOSITORY}/scripts" exec "{sys.executable}" -m skillgauge "$@"'
    programs = {"python3": f'exec "{sys.executable}" "$@"', "skillgauge": installed, "pipx": ":"}
    for name, script in (programs | {"sudo": f'echo "$@" >> "{folder}/as-root"'}).items():
        write(folder / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    with HTTPServer(("127.0.0.1", 0), Comments) as server:
        server.comments = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield Runner(folder, office, server)
        server.shutdown()


def test_a_pull_request_that_breaks_a_description_fails_with_a_comment(runner, api, office, monkeypatch):
    runner.context["secrets.CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
    runner.merge(lambda: make_skill(office / "skills/pdf", VAGUE))
    code, log = runner.job("pull-request.yml", "change")
    assert (code, "title=case-broke" in log) == (1, True), log
    assert "Failed: the change broke 1 trigger case" in log
    ((_, text),) = (comment["body"].split("\n", 1) for comment in runner.comments)
    assert runner.summary == f"{text}\n"
    assert "| pdf | 100 (triggers not measured) | 89 |" in text
    assert '**Broke:** "Get these pages combined" (expected pdf, and nothing fired)' in text
    assert re.search(r"Cost:\*\* \\\$0\.\d+ at list prices", text)


def test_what_main_changed_meanwhile_is_not_held_against_a_pull_request(runner, api, office):
    runner.context["secrets.CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
    runner.merge(lambda: write(office / "README.md", "Hello"), lambda: make_skill(office / "skills/pdf", VAGUE, ""))
    code, log = runner.job("pull-request.yml", "change")
    assert (code, api.requests) == (0, []), log
    assert runner.action(since=runner.context["github.event.pull_request.base.sha"])[0] == 0
    assert runner.action()[0] == 1
    assert f"Before is commit {git(office, 'rev-parse', 'HEAD^1')[:7]}" in runner.summary


def test_the_sandbox_is_installed_for_a_shell_on_a_hosted_runner(runner):
    as_root, hosted = runner.folder / "as-root", {"RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "github-hosted"}
    runner.action(hosted, args="--help")
    runner.action(hosted | {"RUNNER_ENVIRONMENT": "self-hosted"}, command="trigger", args="--trust --help")
    assert not as_root.exists()
    runner.action(hosted, command="trigger", args="--trust --help")
    assert all(part in as_root.read_text() for part in SANDBOX)


def test_one_comment_is_kept_among_many_and_never_outlives_its_verdict(runner, office):
    person = {"login": "ann", "type": "User"}
    runner.comments += ({"id": n, "user": person, "body": "Nice"} for n in range(120))
    assert (runner.action(comment=True)[0], "**Passed:**" in runner.comments[120]["body"]) == (0, True)
    runner.comments[3]["body"] = pasted = runner.comments[120]["body"]
    write(office / "skillgauge.yaml", '"\\n::add-mask::x ##[error] @team": 1')
    code, log = runner.action(comment=True)
    assert (code, "add-mask" in log, "::" in log, "##[" in log) == (2, True, False, False)
    assert (len(runner.comments), runner.comments[3]["body"]) == (121, pasted)
    assert "No verdict" in runner.comments[120]["body"] and "unknown key" in runner.summary


@pytest.mark.parametrize(("body", "code"), [("Merge them.\n" * 3, 0), ("", 1)])
def test_a_token_that_cannot_comment_changes_no_verdict(runner, office, body, code):
    make_skill(office / "skills/notes", body=body)
    ended, log = runner.action(comment=True, token="reads")
    assert (ended, "::warning::No comment was written: GitHub answered 403" in log) == (code, True), log
    assert (runner.comments, "| notes | new |" in runner.summary) == ([], True)


def test_the_example_skips_without_a_secret_or_cases(runner, api, office):
    code, log = runner.job("pull-request.yml", "change")
    assert (code, log.startswith("::notice::Skipped: this run has no CLAUDE")) == (0, True)
    runner.context["secrets.CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
    shutil.rmtree(office / "evals")
    make_skill(office / "skills/pdf", VAGUE)
    code, log = runner.job("pull-request.yml", "change")
    assert (code, log.startswith("::notice::Skipped: there are no trigger cases")) == (0, True), log
    assert (runner.job("pull-request.yml", "score")[0], api.requests, runner.comments) == (0, [], [])


def test_shards_merge_and_a_refused_one_fails_its_own_job(runner, api, office):
    write_cases(office, {f"Join {n} pages": "pdf" for n in range(40)})
    runner.context |= {"matrix.part": "1", "runner.environment": "github-hosted"}
    code, log = runner.job("sharded.yml", "shard", MAX_COST="0")
    assert (code, "the estimate is above the cap" in log, "::error::Shard 1" in log) == (3, True, True), log
    assert all(part in (runner.folder / "as-root").read_text() for part in SANDBOX)
    write_cases(office, {"Get these pages combined": "pdf", "Add a pivot table": "sheets"})
    for part in "1234":
        runner.context["matrix.part"] = part
        assert runner.job("sharded.yml", "shard")[0] == 0
        write(runner.folder / f"shards/{part}.json", (runner.folder / f"{part}.json").read_bytes())
    code, log = runner.job("sharded.yml", "merge")
    assert (code, "2 of 2 trigger cases right" in log) == (0, True), log
