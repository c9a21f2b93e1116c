"""What a name refers to in a plugin or a project."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from skillgauge.catalog.plugin import read_object
from skillgauge.catalog.refusals import as_list
from skillgauge.catalog.servers import server_names
from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Group
from skillgauge.lint import built_in
from skillgauge.lint.faults import text_of
from skillgauge.text.patterns import regex

_SPECIFIER = regex(r"\((?:[^()]|\([^()]*+\)?)*+\)?")
_WORKFLOW_NAME = regex(r"""\bmeta\b[^{]*\{[^}]*?\bname["']?\s*:\s*["'`]([^"'`]+)""")
_MOST_COMPARED = 200


@dataclass(frozen=True, eq=False)
class Names:
    """The names that a group brings, each worked out when it is first asked for."""

    group: Group

    @cached_property
    def prefix(self) -> str:
        return f"{self.group.name}:" if self.group.plugin else ""

    @cached_property
    def skills(self) -> dict[str, Skill]:
        """The skills and commands by each name that the Skill tool takes. A `name` field also works with no prefix."""
        commands = (member for member in self.group.components if member.kind == "commands")
        found: dict[str, Skill] = {skill.front.text("name"): skill for skill in self.group.skills}
        found |= {name: member for member in (*commands, *self.group.skills) for name in member.call_names}
        found.pop("", None)
        return found

    @cached_property
    def restricted(self) -> frozenset[str]:
        """The last part of each name that either Claude or the user may not call."""
        members = (*self.group.skills, *self.group.components)
        some = (one for one in members if not one.model_invocable or one.front.flag("user-invocable") is False)
        return frozenset(name.rpartition(":")[2] for member in some for name in member.call_names)

    @cached_property
    def agents(self) -> dict[str, Component]:
        return {member.spelt_name: member for member in self.group.components if member.kind == "agents"}

    @cached_property
    def workflows(self) -> frozenset[str]:
        """A workflow goes by the name in its `meta`, and not by its file's."""
        group = self.group
        places = [group.home / "workflows", *(group.plugin.declared("workflows") if group.plugin else ())]
        files = (file for place in places for file in ([place] if place.suffix else place.glob("*.*js")))
        return frozenset(name for file in files for name in _WORKFLOW_NAME.findall(text_of(file, group.home))[:1])

    @cached_property
    def own(self) -> frozenset[str]:
        """Every name that a reader could know a member by, in lower case and with no prefix."""
        names = {name for skill in self.group.skills for name in (skill.name, skill.folder.name)}
        names |= {name for member in self.group.components for name in (member.short_name, member.place.stem)}
        return frozenset(map(str.lower, names | self.workflows))

    @cached_property
    def _market(self) -> dict[str, object]:
        file = self.group.plugin.marketplace if self.group.plugin else None
        return (read_object(file, file.parent.parent)[0] if file else None) or {}

    @cached_property
    def plugins(self) -> frozenset[str]:
        """The plugins that its marketplace offers, and those that it depends on."""
        rows = filter(None, (*as_list(self._market.get("plugins")), *self.dependencies))
        return frozenset(str(row.get("name") if isinstance(row, dict) else row).partition("@")[0] for row in rows)

    def without_prefix(self, name: str) -> str:
        """Drop the plugin's name, or its marketplace's where that is mistaken for it."""
        prefix, _, rest = name.partition(":")
        is_mistaken = rest and prefix == self._market.get("name") and prefix not in self.plugins
        return rest if is_mistaken else name.removeprefix(self.prefix)

    @cached_property
    def dependencies(self) -> list[object]:
        sources = (self.group.plugin.manifest, self.group.plugin.entry) if self.group.plugin else ()
        return [row for source in sources for row in as_list(source.get("dependencies")) if row]

    @cached_property
    def servers(self) -> dict[str, str]:
        """How the tools of each of a plugin's servers start, by how they would start outside a plugin."""
        names = server_names(self.group.plugin) if self.group.plugin else ()
        return {_tool_prefix(name): _tool_prefix(f"plugin_{self.group.name}_{name}") for name in names}

    def skill(self, name: str) -> Skill | None:
        """Return the skill or command that a name is meant for, with or without the prefix."""
        return self.skills.get(self.prefix + self.without_prefix(name)) or self.skills.get(name)

    def in_a_subfolder(self, name: str) -> str | None:
        """Return the whole name of a command or an agent, if a name leaves out the subfolder that is part of it."""
        short = name.rpartition(":")[2]
        if name in self.skills or name in self.agents or short in self.skills or short in self.workflows:
            return None
        return next((whole for whole in self._nested if whole.endswith(f":{short}")), None)

    @cached_property
    def _nested(self) -> list[str]:
        return [whole for whole in (*self.skills, *self.agents) if whole.count(":") > 1]

    def agent_meant(self, name: str) -> str | None:
        """Return the whole name of the agent that a name is meant for, whatever its prefix and its case."""
        short = name.rpartition(":")[2].lower().replace(" ", "-")
        known = (*built_in.AGENTS, *self.agents) if ":" not in name else (*self.agents, *built_in.AGENTS)
        by_file = (name for name, agent in self.agents.items() if agent.place.stem.lower() == short)
        return next((one for one in known if one.rpartition(":")[2].lower() == short), None) or next(by_file, None)

    def prefixed(self, tool: str) -> str | None:
        """Return the real name of a tool of the plugin's own server, if it is written in another way."""
        if not tool.startswith("mcp__") or f"{tool}__".startswith(tuple(self.servers.values())):
            return None
        whole = tool.replace(f"{self.group.name}__", f"{self.group.name}_", 1) if tool.count("__") > 2 else tool
        server, mark, rest = whole.removeprefix("mcp__").partition("__")
        for bare, real in self.servers.items():
            forms = (bare, real, real.replace("plugin_", "", 1), bare.replace("mcp__", "mcp__plugin_", 1))
            if _letters(f"mcp{server}") in map(_letters, forms):
                return real.removesuffix("__") + mark + rest
        return None

    def is_tool(self, name: str) -> bool:
        """Tell whether a tool may exist. Users have MCP servers of their own."""
        if self.group.plugin and name.startswith(_tool_prefix(f"plugin_{self.group.name}")[:-1]):
            is_of_sibling = name.startswith(tuple(f"mcp__plugin_{one}_" for one in self.plugins - {self.group.name}))
            return is_of_sibling or "*" in name.split("__")[1] or f"{name}__".startswith(tuple(self.servers.values()))
        return name in built_in.TOOLS or name.startswith(("mcp__", "*"))


@lru_cache(maxsize=8)
def names_of(group: Group) -> Names:
    return Names(group)


def _tool_prefix(server: str) -> str:
    return re.sub(r"[^\w-]", "_", f"mcp__{server}__")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def items_in(value: object) -> list[str]:
    """Return the names in a field that lists tools or skills, without what follows each in brackets."""
    lists = (_SPECIFIER.sub(" ", item[:4000]) for item in as_list(value) if isinstance(item, str))
    return [name for text in lists for name in re.findall(r"[^\s,\"'\[\]]+", text)]


def respelt(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that differs only in case and separators."""
    return _by_letters(frozenset(known)).get(_letters(name))


@lru_cache(maxsize=8)
def _by_letters(known: frozenset[str]) -> dict[str, str]:
    return {_letters(name): name for name in sorted(known, reverse=True)}


def nearest(name: str, known: Collection[str], cutoff: float = 0.8) -> str | None:
    if (same := respelt(name, known)) or len(known) >= _MOST_COMPARED:
        return same
    import difflib

    return next(iter(difflib.get_close_matches(name, known, 1, cutoff)), None)
