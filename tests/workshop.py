"""Builds the skills, plugins and scrubbed environments that tests and benchmarks work on."""

import json
import os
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
