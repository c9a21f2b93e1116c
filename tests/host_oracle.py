"""Ask Codex, Copilot, Gemini and OpenCode which skills they load, and `lint` which it predicts. No model is called."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.discover import discover
from skillgauge.catalog.other_hosts import OTHER_HOSTS, is_manual_only
from skillgauge.lint.inspection import inspect_target
from stand_in import StandIn
from workshop import write

# Read on import, since each test's environment is scrubbed.
PATH = os.environ["PATH"]
PROGRAMS = {name: os.environ.get(f"SKILLGAUGE_{name.upper()}") or shutil.which(name) for name in OTHER_HOSTS}
OFFLINE = {
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "GEMINI_API_KEY": "dummy",
}
SETTINGS = {
    ".codex/config.toml": "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n",
    ".gemini/settings.json": {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}},
}


def program(name):
    """Return the path of a host's program, or skip the test."""
    import pytest

    return Path(PROGRAMS[name] or pytest.skip(f"{name} is not installed"))


def run(name, project, home, *arguments, **variables):
    for path, content in SETTINGS.items():
        write(home / path, content)
    variables |= {"HOME": str(home), "PATH": PATH, **OFFLINE}
    with tempfile.TemporaryFile() as output:  # OpenCode cuts what it prints to a pipe
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.PIPE}
        done = subprocess.run(
            [program(name), *arguments], cwd=project, env=variables, timeout=120, check=False, **streams
        )
        assert done.returncode == 0, done.stderr
        output.seek(0)
        return output.read().decode(errors="replace")


def codex_listing(project, home, *arguments):
    """Return the description of each skill in Codex's list, by its folder."""
    messages = json.loads(run("codex", project, home, "debug", "prompt-input", *arguments))
    texts = (part.get("text", "") for message in messages for part in message.get("content", ()))
    (listing,) = (text for text in texts if text.startswith("<skills_instructions>"))
    roots = dict(re.findall(r"^- `(r\d+)` = `(.*)`$", listing, re.MULTILINE))
    lines = re.findall(r"^- .*?: (.*?) ?\(file: (r\d+|)/(.*)\)$", listing, re.MULTILINE)
    return {Path(roots.get(root, "/"), path).parent: description for description, root, path in lines}


def copilot_listing(project, home):
    """Return the names that Copilot sends to the model with a description."""
    with StandIn(lambda request: {"text": "Done."}) as api:
        provider = {"TYPE": "anthropic", "BASE_URL": api.url, "API_KEY": "dummy"}
        variables = {f"COPILOT_PROVIDER_{key}": value for key, value in provider.items()}
        run("copilot", project, home, "-p", "Hello", COPILOT_MODEL="claude-sonnet-4.5", **variables)
    return set(re.findall(r"<name>(.*)</name>", api.requests[0].system))


def loaded(name, project, home):
    """Return the folders of the project's skills that a real host loads. Codex has room for about 400."""
    if name == "codex":
        folders = list(codex_listing(project, home))
    elif name == "copilot":
        folders = [Path(row["path"]) for row in json.loads(run(name, project, home, "skill", "list", "--json"))]
    elif name == "gemini":
        files = re.findall(r"^  Location: +(.*)$", run(name, project, home, "skills", "list"), re.MULTILINE)
        folders = [Path(file).parent for file in files]
    else:  # without a description, a skill can be called and is not listed
        rows = json.loads(run(name, project, home, "debug", "skill", "--pure"))
        folders = [Path(row["location"]).parent for row in rows if "description" in row]
    return {folder for folder in folders if folder.is_relative_to(project)}


def inspect_for(project, *names):
    target = discover(project)
    return inspect_target(replace(target, config=replace(target.config, hosts=names)), validate=False)


def predicted(name, project):
    """Return whether `lint` expects the host to load each skill, by its folder."""
    inspection = inspect_for(project, name)
    unscanned = [finding.file for finding in inspection.shared if finding.rule == "host-scans-elsewhere"]
    return {
        skill.folder: not any(finding.severity == "error" for finding in form.elsewhere)
        and not any(map(skill.folder.is_relative_to, unscanned))
        and not (name == "codex" and is_manual_only(OTHER_HOSTS[name], skill))
        for skill, form in inspection.forms.items()
    }


def compare(name, project, home):
    """Return whether the host was predicted to load each skill and whether it did, by the skill's folder."""
    seen = loaded(name, project, home)
    return {folder: (loads, folder in seen) for folder, loads in predicted(name, project).items()}


def make_project(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder
