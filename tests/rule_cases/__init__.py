"""Fixtures for the lint rules, in a module for each module of rules.

Its `CASES` map a rule to (files, the message, the line, near misses).
"""

from workshop import BODY

GOOD = "Fills PDF forms. Use when the user has a form to complete."
LONG = "".join(f"## Part {number}\n\n" + "A fact.\n" * 40 for number in range(3))


def text(body=BODY, *, description=GOOD, name="pdf", extra=""):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def skill(body=BODY, files=(), **fields):
    return {"SKILL.md": text(body, **fields), **dict(files)}


def sibling(name, description, path="/skills/{}/SKILL.md", folder=None):
    return {path.format(folder or name): text(name=name, description=description)}


def hook(command):
    return {"/hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}}


API = {"references/api.md": "# API\n"}
SIX = {f"references/{letter}.md": "A fact.\n" for letter in "abcdef"}
SCRIPT = {"scripts/fill.py": ""}
