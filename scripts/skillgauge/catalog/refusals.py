"""What makes Claude Code refuse a plugin.json, a marketplace or one of its entries.

Only refusals that were seen are here, so an unknown key or shape passes. tests/catalog/test_oracle.py checks them
against the real CLI.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Predicate = Callable[[object], bool]
# By key: the test of its value, and the end of the sentence "it must be ...".
Shapes = Mapping[str, tuple[Predicate, str]]

GUARD_EVENTS = ("PreToolUse", "PermissionRequest")
_HOOK_NEEDS = {"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool"}
_COMPONENTS = ("commands", "agents", "skills", "hooks", "outputStyles", "themes")


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """Why a whole plugin does not load. `reason` names the file, and `key` is the field at fault, if one is."""

    file: Path
    reason: str
    fix: str
    key: str | None = None


def as_list(value: object) -> list[object]:
    """Return the items of a field that may hold either one item or a list of them."""
    return value if isinstance(value, list) else [value]


def _of(kind: type) -> Predicate:
    return lambda value: isinstance(value, kind)


def _matching(pattern: str) -> Predicate:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.DOTALL) is not None


def _either(*tests: Predicate) -> Predicate:
    return lambda value: any(fits(value) for fits in tests)


def _list_of(fits: Predicate) -> Predicate:
    return lambda value: isinstance(value, list) and all(map(fits, value))


def _one_or_more(fits: Predicate) -> Predicate:
    return _either(fits, _list_of(fits))


def _map_of(fits: Predicate, keys: str = ".*") -> Predicate:
    return lambda value: isinstance(value, dict) and all(map(_matching(keys), value)) and all(map(fits, value.values()))


def _object(
    needs: Mapping[str, Predicate], may_have: Mapping[str, Predicate] | None = None, only: str | None = None
) -> Predicate:
    """Match an object with the keys in `needs`, and perhaps those in `may_have`.

    Other keys pass, unless `only` is given: it then names, between spaces, the only others that do.
    """
    known = {**needs, **(may_have or {})}
    return lambda value: (
        isinstance(value, dict)
        and value.keys() >= needs.keys()
        and all(fits(value[key]) for key, fits in known.items() if key in value)
        and (only is None or value.keys() <= {*known, *only.split()})
    )


def _is_name(value: object) -> bool:
    return _matching(r"[^\s@:/\\]+")(value) and not any(
        unicodedata.category(char) in ("Cc", "Cf") for char in str(value)
    )


def _is_command(value: object) -> bool:
    fields = {"source": _PATH, "content": _TEXT, "description": _TEXT, "allowedTools": _TEXTS}
    return isinstance(value, dict) and _object({}, fields)(value) and ("source" in value) != ("content" in value)


def _is_server(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    if value.get("type", "stdio") == "stdio":
        return _object({"command": _FILLED}, {"args": _TEXTS, "env": _map_of(_TEXT)})(value)
    if value["type"] in ("http", "streamable-http", "sse", "ws"):
        return _TEXT(value.get("url"))
    return value["type"] in ("sdk", "sse-ide", "ws-ide", "claudeai-proxy")


def hook_fault(value: object) -> str | None:
    """Return why Claude Code refuses one hook, as the end of a sentence about its entry."""
    if not isinstance(value, dict) or str(value.get("type")) not in _HOOK_NEEDS:
        return f"has a hook whose type is not one of {', '.join(_HOOK_NEEDS)}"
    if not _TEXT(value.get(needed := _HOOK_NEEDS[value["type"]])):
        return f"has a hook with no text under {needed}"
    timeout = value.get("timeout", 1)
    return None if type(timeout) in (int, float) and timeout > 0 else "has a timeout that is not a positive number"


_TEXT, _FILLED, _FLAG = _of(str), _matching(".+"), _of(bool)
_TEXTS = _list_of(_TEXT)
_PATH, _JSON_PATH = _matching(r"\./.*"), _matching(r"\./.*(?<=\.json)")
_PATHS = (_one_or_more(_PATH), 'a path that starts with "./", or a list of them')
_PERSON = (_object({"name": _FILLED}, {"email": _TEXT, "url": _TEXT}), 'an object with a "name"')
_MATCHERS = _list_of(_object({"hooks": _list_of(lambda hook: not hook_fault(hook))}, {"matcher": _TEXT}))
_MONITOR = _object({"name": _FILLED, "command": _FILLED, "description": _FILLED}, only="when")
_MONITORS = _either(_JSON_PATH, _list_of(_MONITOR))
_EXTENSIONS = _map_of(_TEXT, r"\..+")
_LANGUAGE_SERVER = _object(
    {"command": _matching(r"/.*|[^ ]+"), "extensionToLanguage": lambda value: bool(value) and _EXTENSIONS(value)},
    {"args": _TEXTS},
)
_OPTION = _object(
    {"type": _matching("string|number|boolean|directory|file"), "title": _TEXT, "description": _TEXT},
    {"required": _FLAG, "sensitive": _FLAG, "multiple": _FLAG},
    only="default min max options",
)
_MANIFEST: Shapes = {
    "name": (_is_name, "text without spaces, @, : or slashes"),
    "version": (_TEXT, 'text, such as "1.0.0"'),
    "skills": (_one_or_more(_either(_PATH, _matching(r"\."))), _PATHS[1]),
    "commands": (_either(_PATHS[0], _map_of(_is_command)), f'{_PATHS[1]}, or commands with a "source" or "content"'),
    "agents": (
        _one_or_more(_matching(r"\./.*(?<=\.md)")),
        'a path that starts with "./" and ends in .md, or a list of them',
    ),
    "hooks": (
        _one_or_more(_either(_JSON_PATH, _of(dict))),
        'a path that starts with "./" and ends in .json, or the hooks themselves',
    ),
    "mcpServers": (
        _one_or_more(_either(_matching(r"\./.*(?<=\.json)|(\./|https?://).*\.(mcpb|dxt)"), _map_of(_is_server))),
        'a path that starts with "./" and ends in .json, or servers that have a "command", or a "type" and a "url"',
    ),
    "lspServers": (
        _one_or_more(_either(_JSON_PATH, _map_of(_LANGUAGE_SERVER))),
        'a path that starts with "./" and ends in .json, or servers with "command" and "extensionToLanguage"',
    ),
    **dict.fromkeys(("outputStyles", "themes", "workflows"), _PATHS),
    "monitors": (_MONITORS, 'a path to a .json file, or a list of monitors with "name", "command" and "description"'),
    "settings": (_of(dict), "an object"),
    "userConfig": (
        _map_of(_OPTION, r"[A-Za-z_]\w*"),
        'options that are named like variables and have a "type", a "title", a "description" and no unknown key',
    ),
    "channels": (_list_of(_object({"server": _FILLED})), 'a list of objects with a "server"'),
    "dependencies": (_list_of(_either(_matching(r"\S+"), _object({"name": _TEXT}))), "a list of plugin names"),
    "defaultEnabled": (_FLAG, "true or false"),
    "types": (_matching(r"\./.*\.d\.ts"), 'a path that starts with "./" and ends in .d.ts'),
    "experimental": (
        lambda value: (
            not isinstance(value, dict)
            or _object({}, {"themes": _PATHS[0], "outputStyles": _PATHS[0], "monitors": _MONITORS})(value)
        ),
        'an object whose paths start with "./"',
    ),
}
# In a plugin.json, Claude Code passes over a fault in the fields that only describe. In an entry it does not.
DESCRIBING: Shapes = {
    **dict.fromkeys(("displayName", "description", "repository", "license", "category"), (_TEXT, "text")),
    **dict.fromkeys(("keywords", "tags"), (_TEXTS, "a list of texts")),
    "author": _PERSON,
    "homepage": (_matching(r"\s*[A-Za-z][A-Za-z0-9+.-]*:.*"), "a URL"),
}
_ENTRY: Shapes = {**_MANIFEST, **DESCRIBING, "strict": (_FLAG, "true or false")}
_MARKETPLACE: Shapes = {
    "name": (_matching(r"[^ /\\\x80-\U0010ffff]+"), "ASCII text without spaces or slashes"),
    "owner": _PERSON,
    "description": (_TEXT, "text"),
}


def _invalid_field(
    data: Mapping[str, object], shapes: Shapes, required: tuple[str, ...], file: Path, where: str
) -> Refusal | None:
    """Return the refusal for the first field that is missing or has the wrong shape. `where` names the place."""
    for key, (fits, shape) in shapes.items():
        if key in data and not fits(data[key]):
            value = json.dumps(data[key], ensure_ascii=False)
            reason = f'{where} has an invalid "{key}"' + (f", {value}" if len(value) <= 60 and key not in value else "")
            return Refusal(file=file, key=key, reason=reason, fix=f"Make it {shape}")
        if key in required and key not in data:
            return Refusal(file=file, key=key, reason=f'{where} has no "{key}"', fix=f"Add it, as {shape}")
    return None


def _where(file: Path) -> str:
    return f"{file.parent.name}/{file.name}"


def unparsed(file: Path, problem: str) -> Refusal:
    return Refusal(file=file, reason=f"{_where(file)} {problem}", fix="Make it one valid JSON object, saved as UTF-8")


def manifest_refusal(manifest: Mapping[str, object], file: Path, *, is_offered: bool) -> Refusal | None:
    """Check a plugin.json. A plugin that a marketplace offers may have a freer name than one loaded by its folder."""
    if isinstance(name := manifest.get("name"), str) and " " in name:
        reason = f'{_where(file)} has a space in its "name"'
        return Refusal(file=file, key="name", reason=reason, fix='Use a name such as "my-plugin"')
    shapes = {**_MANIFEST, "name": (_FILLED, "text without spaces")} if is_offered else _MANIFEST
    return _invalid_field(manifest, shapes, ("name",), file, _where(file)) or _inline_guard_refusal(manifest, file)


def marketplace_refusal(marketplace: Mapping[str, object], file: Path) -> Refusal | None:
    return _invalid_field(marketplace, _MARKETPLACE, ("name", "owner"), file, _where(file))


def entry_refusal(entry: Mapping[str, object], file: Path, *, has_manifest: bool, has_base: bool) -> Refusal | None:
    """Check a plugin's entry in a marketplace. With `has_base`, a bare `source` lies under its `pluginRoot`."""
    where = f"its entry in {_where(file)}"
    source = (_matching(r"\.|\./.*|[^/]+" if has_base else r"\.|\./.*"), 'a path that starts with "./"')
    shapes = {**_ENTRY, "source": source}
    if refusal := _invalid_field(entry, shapes, ("name",), file, where) or _inline_guard_refusal(entry, file):
        return refusal
    key = next((key for key in _COMPONENTS if key in entry), None)
    if key and has_manifest and entry.get("strict") is False:
        reason = f'{where} has "strict": false and gives "{key}", which conflicts with the plugin\'s own plugin.json'
        return Refusal(file=file, key="strict", reason=reason, fix='Set "strict" to true, or remove plugin.json')
    return None


def dependency_refusal(declared: Mapping[str, object], offered: list[object], file: Path) -> Refusal | None:
    """Check that each dependency which names no marketplace is `offered` by the plugin's own marketplace."""
    dependencies = declared.get("dependencies")
    for dependency in dependencies if isinstance(dependencies, list) else ():
        name = (
            dependency.get("name") if isinstance(dependency, dict) and "marketplace" not in dependency else dependency
        )
        if isinstance(name, str) and "@" not in name and name not in offered:
            reason = f'{_where(file)} depends on "{name}", which its marketplace does not offer'
            return Refusal(file=file, key="dependencies", reason=reason, fix=f"Offer it, or write {name}@MARKETPLACE")
    return None


def hooks_file_refusal(content: Mapping[str, object], file: Path) -> Refusal | None:
    """Check a hooks file for the faults that stop the whole plugin. Any other fault loses only the hooks."""
    if event := next((event for event in GUARD_EVENTS if content.get(event)), None):
        reason = f'{_where(file)} has {event} outside "hooks"'
        return Refusal(file=file, key=event, reason=reason, fix='Put the events inside {"hooks": {...}}')
    return _guard_refusal(content.get("hooks"), file)


def _inline_guard_refusal(declared: Mapping[str, object], file: Path) -> Refusal | None:
    """Check the hooks that a manifest or an entry holds itself, and not in a file of their own."""
    refusals = (_guard_refusal(events, file) for events in as_list(declared.get("hooks")))
    return next(filter(None, refusals), None)


def _guard_refusal(events: object, file: Path) -> Refusal | None:
    """Check the hooks that guard tools. Claude Code refuses a plugin rather than run it without them."""
    if not isinstance(events, dict):
        return None
    for event in GUARD_EVENTS:
        if events.get(event) is not None and not _MATCHERS(events[event]):
            fix = 'Make it a list such as [{"matcher": "Bash", "hooks": [{"type": "command", "command": "..."}]}]'
            return Refusal(file=file, key=event, reason=f"{_where(file)} has an invalid {event} hook", fix=fix)
        if isinstance(inner := events.get("hooks"), dict) and inner.get(event):
            reason = f'{_where(file)} has {event} inside a second "hooks"'
            return Refusal(file=file, key=event, reason=reason, fix="Remove one level")
    return None
