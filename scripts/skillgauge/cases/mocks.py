"""MCP mocks, in the format of `claude plugin eval`: mocks/<server>/<tool>.md."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from skillgauge.cases.document import Malformed, at, bare, in_file, parse_json
from skillgauge.cases.inputs import InputSources
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.plugin_eval import declared_evals, eval_folder, frontmatter_of
from skillgauge.catalog.frontmatter import Frontmatter
from skillgauge.catalog.servers import server_names
from skillgauge.catalog.skill import Skill, entries
from skillgauge.catalog.target import Group
from skillgauge.checks.values import BadValue, inside
from skillgauge.records.scene import NO_SCENE, Mock, Scene
from skillgauge.settings.errors import did_you_mean
from skillgauge.settings.files import read_text
from skillgauge.text.js_regex import BadPattern, for_regress
from skillgauge.text.phrases import shown

_SERVER_FILE, TOOLS_FILE = "_server.md", "_tools.json"
_TOOL = re.compile(r"\w[\w.-]*")
_KEYS = ("type", "expect", "error", "abort_when", "tools")


def mocked_scenes(location: FileLocation) -> Callable[[Skill | None], Scene]:
    """Return a function from a skill to the scene that its cases in this file start from, which has only mocks."""

    @cache
    def scene(skill: Skill | None) -> Scene:
        groups = location.covered.groups
        group = location.index.target.group_of.get(skill) if skill else None
        group = group or next((group for group in groups if skill in group.components), None)
        try:
            mocks = _read_mocks(location.file, skill, group or (groups[0] if len(groups) == 1 else None))
        except Malformed as error:
            file = error.file or location.file
            problem = f"{shown(file)}:{error.line}: the mock cannot be used: {error}"
            return NO_SCENE.with_problem(problem, written=file.name)
        return Scene(mocks=mocks) if mocks else NO_SCENE

    return lambda skill: scene(skill or location.home)


def _read_mocks(file: Path, skill: Skill | None, group: Group | None) -> dict[str, dict[str, Mock]]:
    """Return the mocks for a case file by server and tool."""
    by_server: dict[str, dict[str, Path]] = {}
    for folder in _mock_folders(file, skill, group):
        for name in sorted(entry.name for entry in entries(folder) if entry.is_dir() and entry.name[0] != "."):
            with in_file(folder / name):
                by_server.setdefault(name, {}).update(InputSources.below(folder.parent).files(f"mocks/{name}"))
    plugin = group.plugin if group and by_server else None
    own = {name: f"plugin:{plugin.name}:{name}" for name in server_names(plugin)} if plugin else {}
    servers = {own.get(name, name): dict(_tools(files)) for name, files in by_server.items()}
    return {name: tools for name, tools in servers.items() if tools}


def _mock_folders(file: Path, skill: Skill | None, group: Group | None) -> list[Path]:
    """Return the mocks/ folders that apply, farthest first. A nearer one overrides the others file by file."""
    top = eval_folder(file, group.plugin if group else None)
    beside = [folder for folder in reversed(file.parents) if folder.is_relative_to(top) or folder == file.parent]
    shared = [group.home / "evals", declared_evals(group.plugin)] if group else []
    project = [group.home.parent / "evals"] if group and group.home.name == ".claude" else []
    folders = [*project, *filter(None, shared), *([skill.folder / "evals"] if skill else []), *beside]
    nearest_first = dict.fromkeys(folder / "mocks" for folder in reversed(folders))
    return list(filter(os.path.isdir, reversed(nearest_first)))


def _tools(files: Mapping[str, Path]) -> Iterator[tuple[str, Mock]]:
    pages = [name for name in files if "/" not in name and name.endswith(".md") and name.lower() != "readme.md"]
    fixtures = {name: file for name, file in files.items() if name not in (*pages, TOOLS_FILE)}
    described: Mapping[str, Mapping[str, object]] = {}
    # The descriptions are needed first, and a tool's own page overrides that of the server.
    ordered = [*files.keys() & {TOOLS_FILE}, *sorted(pages, key=lambda name: name != _SERVER_FILE)]
    for name in ordered:
        with in_file(files[name]):
            if name == TOOLS_FILE:
                described = _described(files[name])
                continue
            front = frontmatter_of(files[name])
            mock = _mock(front, files[name], fixtures)
            for tool in _served_by(front) if name == _SERVER_FILE else [name.removesuffix(".md")]:
                about = described.get(tool, {})
                schema = about.get("inputSchema")
                description = str(about.get("description") or front.text("description"))
                yield tool, replace(mock, description=description, schema=schema if isinstance(schema, dict) else {})


def _described(file: Path) -> dict[str, Mapping[str, object]]:
    match bare(parse_json(read_text(file))):
        case list(tools) | {"tools": list(tools)} | {"result": {"tools": list(tools)}}:
            return {str(tool.get("name")): tool for tool in tools if isinstance(tool, dict)}
    raise Malformed('expected a saved reply to tools/list: {"tools": [...]}')


def _served_by(front: Frontmatter) -> list[str]:
    tools = front.fields.get("tools")
    names = tools if isinstance(tools, list) else []
    if not names or not all(isinstance(name, str) and _TOOL.fullmatch(name) for name in names):
        raise Malformed(f'{_SERVER_FILE} needs "tools", a list of the names that it answers', front.line_of("tools"))
    return names


def _mock(front: Frontmatter, file: Path, fixtures: Mapping[str, Path]) -> Mock:
    fields = front.fields
    kind, expect = fields.get("type", "agent" if file.name == _SERVER_FILE else "fixed"), fields.get("expect") or {}
    faults = {
        "type": kind not in ("fixed", "agent") and "must be fixed or agent",
        "expect": not isinstance(expect, dict) and "must map each input's path to a type, a /pattern/ or values",
        "error": not isinstance(fields.get("error", False), bool) and "must be true or false",
        "abort_when": "abort_when" in fields and kind != "agent" and "needs type: agent",
    }
    faults |= {
        key: f"is unknown{hint}" for key in fields if key not in _KEYS and (hint := did_you_mean(str(key), _KEYS))
    }
    if key := next((key for key, fault in faults.items() if fault), None):
        raise Malformed(f'"{key}" {faults[key]}', front.line_of(key))
    assert isinstance(expect, dict)
    for pattern in filter(None, (re.fullmatch(r"/(.+)/([a-z]*)", str(rule), re.DOTALL) for rule in expect.values())):
        try:
            for_regress(pattern[1], pattern[2])
        except BadPattern as error:
            cause = f"the pattern {pattern[0][:80]} cannot be used: {error}"
            raise Malformed(cause, front.line_of("expect")) from error
    for found in re.finditer(r"\{\{\s*file:(.+?)\}\}", front.body):
        with at(front.body_line + front.body.count("\n", 0, found.start())):
            if (name := inside(found[1])) not in fixtures and "{" not in name:
                raise BadValue(f"{name} is not in the mock's folder")
    conditions = fields.get("abort_when") or ""
    return Mock(
        body=front.body.strip(),
        is_agent=kind == "agent",
        is_error=fields.get("error") is True and kind == "fixed",
        expect={str(path): wanted for path, wanted in expect.items()},
        abort_when="\n".join(map(str, conditions)) if isinstance(conditions, list) else str(conditions),
        fixtures=fixtures if "file:" in front.body else {},
    )
