"""Builds the skills, plugins and scrubbed environments that tests and benchmarks work on."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
BODY = "# Steps\n\n1. Read the input that the user names.\n2. Write the result beside it, and say where it is.\n"


def write(file, content):
    """Write text, bytes, or anything else as JSON, and return the file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def output_in(page, start):
    """Return the block of output that a page of the manual shows, by its first words."""
    return re.search(rf"```text\n({start}.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)[1]


def make_skill(folder, description=None, body=BODY, extra=""):
    """Write a sound skill and return its folder. `extra` is more frontmatter."""
    topic = folder.name.replace("-", " ")
    description = description or f"Prepares {topic} files. Use when the user asks for {topic}."
    fields = f"name: {folder.name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n{extra}"
    write(folder / "SKILL.md", f"---\n{fields.rstrip()}\n---\n{body}")
    return folder


def make_plugin(root, skills=(), name="demo", **manifest):
    """Write a plugin that passes strict validation. `skills` are names, or a dict of name to description."""
    about = {"name": name, "version": "1.0.0", "description": "For tests", "author": {"name": "Tests"}}
    write(root / ".claude-plugin/plugin.json", about | manifest)
    for skill in skills:
        make_skill(root / "skills" / skill, skills[skill] if isinstance(skills, dict) else None)
    return root


def make_marketplace(root, count):
    """Write a marketplace of empty plugins, and return their folders."""
    listed = [{"name": f"kit-{number}", "source": f"./plugins/kit-{number}"} for number in range(count)]
    write(root / ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "Tests"}, "plugins": listed})
    return [make_plugin(root / one["source"], name=one["name"]) for one in listed]


def scrubbed_environment(home, api_url=None):
    """Return an environment with a scratch home and no credentials, or only a dummy key for a stand-in."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    environment = {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return environment | ({"ANTHROPIC_BASE_URL": api_url, "ANTHROPIC_API_KEY": "sk-dummy"} if api_url else {})


def write_cases(root, cases):
    """Write evals/cases.tsv from a dict of prompt to expected skill."""
    return write(root / "evals/cases.tsv", "".join(f"{prompt}\t{skill}\n" for prompt, skill in cases.items()))


def make_office(root):
    """Write a plugin whose four cases pass when the stand-in chooses by description."""
    descriptions = {
        "pdf": "Merges and splits PDF documents. Use when the user wants pages combined or extracted.",
        "sheets": "Builds spreadsheet formulas. Use when the user needs a pivot table.",
    }
    make_plugin(root, descriptions)
    cases = {
        "Get these pages combined": "pdf",
        "Add a pivot table": "sheets",
        "Say hello": "none",
        "Tell a joke": "none",
    }
    write_cases(root, cases)
    return root


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.invalid", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Save")


def copy_project(folder):
    """Copy this project's files, less the ignored ones, as a new repository."""
    for name in git(REPOSITORY, "-c", "safe.directory=*", "ls-files", "-coz", "--exclude-standard").split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / name, folder / name)
    commit_all(folder)
    return folder


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def processes_mentioning(text):
    listing = subprocess.run(["ps", "-axww", "-o", "command="], capture_output=True, encoding="utf-8", check=True)
    return [line for line in listing.stdout.splitlines() if str(text) in line]


def use_this_python(state):
    """Let the launcher take the tests' environment for its own."""
    import launcher

    key = hashlib.sha256("\n".join(launcher._requirements("dependencies")).encode()).hexdigest()[:16]
    for name in (f"{key}.ready", "current"):
        write(state / "environments" / name, f"{sys.executable}\n")
