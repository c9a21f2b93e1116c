"""A scene: all that a case puts round its prompt. Most cases have none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from skillgauge.records.transcript import CALL_CHARS, EarlierCall, Line, input_as_text
from skillgauge.settings.keys import UNKEYED, key_of
from skillgauge.text.phrases import clipped

# By their place in the workspace: a file to copy, or its content.
Files = Mapping[str, Path | bytes]
TRUST, SHELL = "--trust", "--allow-tools Bash"
_SKILL_BODY = "Base directory for this skill:"


@dataclass(frozen=True, kw_only=True, eq=False)
class Turn:
    """An earlier message, with its content as the API's blocks."""

    role: Literal["user", "assistant"]
    blocks: tuple[Mapping[str, object], ...]

    @property
    def text(self) -> str:
        """What a person would have seen of it."""
        texts = (str(block["text"]) for block in self.blocks if block["type"] == "text")
        return "\n".join(text for text in texts if not text.startswith(_SKILL_BODY))


@dataclass(frozen=True, kw_only=True, eq=False)
class Repository:
    """The workspace is committed on main. Then `branch` is checked out, and `changes` are laid on top."""

    branch: str = ""
    changes: Files = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Project:
    """A snapshot of the folder that --project names."""

    files: Mapping[str, bytes]
    executable: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Scaffold:
    """A script of `claude plugin eval`. It runs where it lies, and may read the `files` of its eval folder."""

    script: Path
    files: Mapping[str, Path]
    folder: Path = field(metadata=UNKEYED)


@dataclass(frozen=True, kw_only=True, eq=False)
class CommandAnswer:
    """What a stand-in command does when its command line holds `match`."""

    match: str = ""
    stdout: str = ""
    stderr: str = ""
    exit: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Mock:
    """One mocked MCP tool. With `is_agent`, `body` is a brief for a model that plays the server."""

    body: str
    is_agent: bool = False
    is_error: bool = False
    expect: Mapping[str, object] = field(default_factory=dict)
    abort_when: str = ""
    description: str = ""
    schema: Mapping[str, object] = field(default_factory=dict)
    fixtures: Mapping[str, Path] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ToolAnswer:
    """A mock's answer. With `aborts`, the text says why the run ends here."""

    text: str
    is_error: bool = False
    aborts: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    """`mocks` are by server and tool, `commands` by program. `instructions` are added to the system prompt.

    `problem` says which key of the case could not be used, with its file and line. Such a case is never run.
    """

    history: tuple[Turn, ...] = ()
    files: Files = field(default_factory=dict)
    project: Project | None = None
    git: Repository | None = None
    setup: tuple[str, ...] = ()
    scaffold: Scaffold | None = None
    user_replies: tuple[str, ...] = ()
    user: str = ""
    max_user_turns: int = 5
    commands: Mapping[str, Sequence[CommandAnswer]] = field(default_factory=dict)
    mocks: Mapping[str, Mapping[str, Mock]] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    instructions: str = ""
    problem: str = field(default="", metadata=UNKEYED)

    def with_problem(self, problem: str, written: str) -> "Scene":
        """Return this scene as one that cannot be used. `written` is what the case holds under the key at fault."""
        if self.problem:
            return self
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return replace(_UnusableScene(**values, written=written), problem=problem)

    @cached_property
    def key(self) -> str:
        """Empty when there is nothing in the scene."""
        return "" if key_of(self) == key_of(NO_SCENE) else key_of(self)

    @property
    def has_workspace(self) -> bool:
        return bool(self.files or self.project or self.git or self.setup or self.scaffold)

    @property
    def needs_simulator(self) -> bool:
        """Whether a model plays the user or a server."""
        return bool(self.user) or any(mock.is_agent for tools in self.mocks.values() for mock in tools.values())

    @property
    def earlier_lines(self) -> list[Line]:
        return [Line(role=turn.role, text=turn.text) for turn in self.history if turn.text]

    @property
    def earlier_calls(self) -> list[EarlierCall]:
        calls, lines = dict[object, EarlierCall](), 0
        for turn in self.history:
            lines += bool(turn.text)
            for block in turn.blocks:
                if block["type"] == "tool_use":
                    name, given = str(block["name"]), input_as_text(block["input"])
                    calls[block["id"]] = EarlierCall(after=lines, name=name, input=given, result="")
                elif call := calls.get(block.get("tool_use_id")):
                    parts = content if isinstance(content := block.get("content") or "", list) else [content]
                    texts = (part.get("text", "") if isinstance(part, Mapping) else part for part in parts)
                    call["result"] = clipped("\n".join(map(str, texts)), CALL_CHARS)
        return list(calls.values())

    def parts(self) -> list[str]:
        """Return what the scene has beside files, in words."""
        named = {
            "a history": self.history,
            "a git repository": self.git,
            "set-up commands": self.setup,
            "a scaffold script": self.scaffold,
            "replies from a user": self.user_replies,
            "a simulated user": self.user,
            "stand-in commands": self.commands,
            "MCP mocks": self.mocks,
            "environment variables": self.environment,
        }
        return [name for name, value in named.items() if value]

    def sources(self) -> Iterator[Path]:
        """Yield the files that are copied or read when a trial runs."""
        mocks = (mock for tools in self.mocks.values() for mock in tools.values())
        own = (self.files, self.git.changes if self.git else {}, self.scaffold.files if self.scaffold else {})
        for files in (*own, *(mock.fixtures for mock in mocks)):
            yield from (file for file in files.values() if isinstance(file, Path))


@dataclass(frozen=True, kw_only=True, eq=False)
class _UnusableScene(Scene):
    """The extra field gives it a key of its own, so it shares no trial and no evidence with a scene that works."""

    written: str


NO_SCENE = Scene()


def is_settings(place: str) -> bool:
    """Tell whether Claude Code takes a path in its working folder for configuration that can start a program."""
    parts = PurePosixPath(place.lower()).parts
    is_json = parts[-2:-1] == (".claude",) and parts[-1].endswith(".json")
    return ".git" in parts or is_json or (".claude" in parts and ".claude-plugin" in parts)
