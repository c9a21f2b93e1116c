"""A new skill with its cases."""

import os
import re
from pathlib import Path

from skillgauge.catalog.edit import set_field
from skillgauge.catalog.placeholders import STARTING_DESCRIPTION, STARTING_STEPS
from skillgauge.lint.rules.description import MAX_DESCRIPTION_CHARS
from skillgauge.records.improve import NewRecord
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import as_json, create_files
from skillgauge.text.phrases import shown

_NAME = re.compile(r"(?!.*(?:claude|anthropic))[a-z0-9]+(?:-[a-z0-9]+)*")
_CASES = """# A prompt, a tab, then the skill that should fire or `none`. Replace these starters with about ten real
# requests and ten near misses, or run `skillgauge cases draft`.
{prompt}\t{name}
What is the capital of Portugal?\tnone
"""


def starting_prompt(name: str) -> str:
    return f"I need help with {name.replace('-', ' ')}"


def start_skill(name: str, parent: Path | None, description: str | None) -> NewRecord:
    """Create the skill in `parent`, or else in this plugin's or project's skills folder."""
    if not _NAME.fullmatch(name) or len(name) > 64:
        raise BadInput(
            f'"{name}" is not a valid name: use up to 64 of a-z, 0-9 and inner hyphens, without "claude" or "anthropic"'
        )
    if name == "none":
        raise BadInput('"none" cannot be a name: in a case file it means that no skill may fire')
    if description and len(description) > MAX_DESCRIPTION_CHARS:
        raise BadInput(f"the description is over the limit of {MAX_DESCRIPTION_CHARS:,} characters")
    usual = "skills" if os.path.isdir(".claude-plugin") or os.path.isdir("skills") else ".claude/skills"
    folder = Path(os.path.abspath(parent or usual), name)
    if os.path.lexists(folder):
        raise BadInput(f"{shown(folder)} exists, so nothing was written")
    body = f"\n# {name.replace('-', ' ').capitalize()}\n\n{STARTING_STEPS}"
    text = set_field(f"---\n---\n{body}".encode(), "name", name)
    task = {"name": "first-task", "prompt": starting_prompt(name), "assertions": []}
    files = {
        folder / "SKILL.md": set_field(text, "description", description or STARTING_DESCRIPTION),
        folder / "evals/cases.tsv": _CASES.format(prompt=starting_prompt(name), name=name).encode(),
        folder / "evals/evals.json": as_json({"skill_name": name, "evals": [task]}),
    }
    create_files(files)
    return {"schema_version": 1, "command": "new", "target": str(folder), "name": name, "files": list(map(str, files))}
