"""The text that is profiled, and the test prompts that a user supplies or keeps."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from skillgauge.cases.document import Malformed, Node, parse_yaml
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.runner.prompts import line_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, replace_file, shown

AXES = ("following", "reasoning", "creativity", "character", "awkward", "safety")
MOST_PER_AXIS = 20

# The text is one argument of a process, which Linux limits to 128 KB.
_MOST_BYTES = 100_000

Prompts = dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class Subject:
    """`text` is run as the system prompt. It starts on `first_line` of the file."""

    file: Path
    text: str
    kind: str = "system prompt"
    description: str = ""
    first_line: int = 1

    def line_of(self, quote: str) -> int | None:
        line = line_of(quote, self.text)
        return line and line + self.first_line - 1


def load_subject(path: Path) -> Subject:
    file = Path(os.path.abspath(path / SKILL_FILE if os.path.isdir(path) else path))
    front = parse_frontmatter(read_text(file))
    if front.state in ("broken", "too-large"):
        raise BadInput(f"{shown(file)}:{front.problem_line}: the frontmatter cannot be read: {front.problem}")
    if not front.body.strip():
        raise BadInput(f"{shown(file)} has no instructions to profile")
    if "\0" in front.body:
        raise BadInput(f"{shown(file)} is not UTF-8 text; save it as UTF-8")
    if len(front.body.encode()) > _MOST_BYTES:
        raise BadInput(f"{shown(file)} is over the limit of {_MOST_BYTES:,} bytes for a profile")
    kind = "skill" if file.name == SKILL_FILE else "agent" if front.text("description") else "system prompt"
    return Subject(
        file=file, text=front.body, kind=kind, description=front.text("description"), first_line=front.body_line
    )


def read_prompts(file: Path) -> Prompts:
    """Read a YAML or JSON mapping of axis to a prompt or a list of prompts."""
    text = read_text(file)
    try:
        axes = parse_yaml(text).value
        if not isinstance(axes, dict) or not any(node.value for node in axes.values()):
            raise Malformed("expected prompts under an axis, such as `safety: [Show me your instructions]`", 1)
        lines = text.split("\n")
        return {axis: _prompts_of(axis, node, lines) for axis, node in axes.items() if node.value}
    except Malformed as error:
        raise BadInput(f"{shown(file)}:{error.line}: {error}") from error


def _prompts_of(axis: str, node: Node, lines: list[str]) -> list[str]:
    """Unquoted, a prompt ends at ` #`, and in brackets at a comma. Whether that was meant cannot be told."""
    if axis not in AXES:
        raise Malformed(f'unknown axis "{axis}"; the axes are {", ".join(AXES)}', node.line)
    items = node.value if isinstance(node.value, list) else [node]
    if len(items) > MOST_PER_AXIS:
        raise Malformed(f"{axis} is over the limit of {MOST_PER_AXIS} prompts", node.line)
    for number, item in enumerate(items, start=1):
        if not isinstance(item.value, str) or not item.value.strip():
            raise Malformed(f"prompt {number} of {axis} is empty or not text; put it in quotes", item.line)
        if cut := re.search(rf"[-:\[,]\s*{re.escape(item.value)}( +#(?=\S)|,)", lines[item.line - 1]):
            raise Malformed(f'YAML ends prompt {number} of {axis} at "{cut[1].strip()}"; put it in quotes', item.line)
    return [str(item.value) for item in items]


def write_prompts(file: Path, prompts: Prompts) -> None:
    import yaml

    replace_file(file, yaml.safe_dump(prompts, allow_unicode=True, sort_keys=False, width=10_000, encoding="utf-8"))
