"""What a conversion will write and what it leaves out, and the files that both formats share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from skillgauge.cases.case import TaskCase, TriggerCase
from skillgauge.cases.mocks import TOOLS_FILE
from skillgauge.cases.words import free_name
from skillgauge.checks.values import non_empty
from skillgauge.records.cases import NotCarried
from skillgauge.records.scene import Files, Mock
from skillgauge.settings.files import MAX_FILE_BYTES, as_json
from skillgauge.text.yaml_text import load_yaml


@dataclass(kw_only=True)
class Conversion:
    """A conversion in progress. `files` maps each path in the output folder to its content, or to a file to copy."""

    files: dict[Path, Path | bytes] = field(default_factory=dict)
    cases: int = 0
    not_carried: list[NotCarried] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def lose(self, case: TaskCase | TriggerCase, what: str) -> None:
        self.not_carried.append({"source": f"{case.file}:{case.line}", "what": what})

    def carries(self, case: TaskCase | TriggerCase, reason: str | None) -> bool:
        """Tell whether a case can be converted. If it is unusable, or there is a `reason` against it, note the loss."""
        if cause := case.scene.problem or reason:
            self.lose(case, f"the whole case: {cause}")
        return not cause

    def add(self, folder: Path, files: Files) -> None:
        self.files |= {folder / name: content for name, content in files.items()}


def run_settings(case: TaskCase) -> dict[str, object]:
    return non_empty(
        max_turns=case.max_turns,
        timeout_seconds=case.timeout_s and math.ceil(case.timeout_s),
        allowed_tools=list(case.tools),
        append_system_prompt=case.scene.instructions,
    )


def mock_files(mocks: Mapping[str, Mapping[str, Mock]]) -> dict[str, Path | bytes]:
    """Return the files that give these mocks. The folder of a plugin's own server has that server's bare name."""
    return {
        f"mocks/{server.split(':', 2)[-1] if server.startswith('plugin:') else server}/{name}": content
        for server, tools in mocks.items()
        for name, content in _server_files(tools)
    }


def _server_files(tools: Mapping[str, Mock]) -> Iterator[tuple[str, Path | bytes]]:
    for name, mock in tools.items():
        yield from mock.fixtures.items()
        keys = non_empty(expect=dict(mock.expect), error=mock.is_error or None, abort_when=mock.abort_when)
        front = as_yaml({"type": "agent" if mock.is_agent else "fixed", **keys})
        yield f"{name}.md", b"---\n" + front + f"---\n{mock.body}\n".encode()
    listed = [
        non_empty(name=name, description=mock.description, inputSchema=dict(mock.schema) or {"type": "object"})
        for name, mock in tools.items()
        if mock.description or mock.schema
    ]
    yield from [(TOOLS_FILE, as_json({"tools": listed}))] if listed else []


def unique(name: str, taken: set[str]) -> str:
    name = free_name(name, taken)
    taken.add(name)
    return name


def as_yaml(value: object) -> bytes:
    text = yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=120)
    # PyYAML writes YAML 1.1, which leaves text such as 1e3 unquoted. JSON is YAML in every version.
    return text.encode() if load_yaml(text, max_chars=MAX_FILE_BYTES) == value else as_json(value)
