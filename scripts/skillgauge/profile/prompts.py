"""The test prompts that a user supplies or keeps."""

import re
from pathlib import Path

from skillgauge.cases.document import Malformed, Node, parse_yaml, refuse_cut_text
from skillgauge.profile.options import MOST_PER_AXIS
from skillgauge.records.profile import AXES, Axis
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, replace_file
from skillgauge.text.phrases import shown

Prompts = dict[Axis, list[str]]


def read_prompts(file: Path) -> Prompts:
    """Read a YAML or JSON mapping of axis to a prompt or a list of prompts."""
    text = read_text(file)
    try:
        axes = parse_yaml(text).value
        if not isinstance(axes, dict) or not any(node.value for node in axes.values()):
            raise Malformed("expected prompts under an axis, such as `safety: [Show me your instructions]`", 1)
        lines = text.splitlines()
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
        refuse_cut_text({"prompt": item})
        if re.search(rf"[-:\[,]\s*{re.escape(item.value)},", lines[item.line - 1]):
            raise Malformed(f'YAML ends prompt {number} of {axis} at ","; put it in quotes', item.line)
    return [str(item.value) for item in items]


def write_prompts(file: Path, prompts: Prompts) -> None:
    import yaml

    replace_file(file, yaml.safe_dump(prompts, allow_unicode=True, sort_keys=False, width=10_000, encoding="utf-8"))
