"""A group of skills as a host lists it to the model, with the arm that it was mounted in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillgauge.catalog.skill import Component, Skill
from skillgauge.catalog.target import Group
from skillgauge.hosts.spec import Arm
from skillgauge.records.trigger import Reach
from skillgauge.text.phrases import AGENT


@dataclass(frozen=True, kw_only=True)
class SkillList:
    """`listing` is the skill list without its header. The two `_chars` are known only when it is over budget."""

    listing: str
    request_bytes: int
    message_bytes: int
    wanted_chars: int | None
    budget_chars: int | None
    plugin_errors: tuple[str, ...]
    agents: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Listing:
    """`entries` has each listed name with the text that the model gets for it, which is empty where that was dropped.

    `commands` are the host's own. Where the list was not `seen`, `problem` says why. `skipped` has the
    host's own reason for not loading a skill, where it gives one.
    """

    group: Group
    arm: Arm
    model: str = ""
    commands: frozenset[str] = frozenset()
    seen: SkillList | None = None
    entries: Mapping[str, str] = field(default_factory=dict)
    problem: str | None = None
    skipped: Mapping[Skill, str] = field(default_factory=dict)

    def names_of(self, skill: Skill) -> frozenset[str]:
        """Return each name that calls a skill. Its bare `name` field does too, unless something else has that name."""
        if skill.load_problem:
            return frozenset()
        bare = "" if isinstance(skill, Component) else skill.front.text("name")
        is_free = bare and bare not in self.entries and bare not in self.commands
        return skill.call_names | {bare} if is_free else skill.call_names

    def not_listed(self, host: str, skill: Skill) -> str:
        return f"{host} does not list {skill.name}" + (f" ({self.skipped[skill]})" if skill in self.skipped else "")

    def reach(self, skill: Skill) -> Reach | None:
        """Return how much of a skill's description the model gets, or None when that is unknown."""
        if self.seen is None:
            return None
        if skill.load_problem or skill.unscanned:  # a command or a built-in skill may be listed under its name
            return "unlisted"
        if skill.listed_name.startswith(AGENT) and isinstance(skill, Component):
            return "full" if skill.listed_name.removeprefix(AGENT) in self.seen.agents else "unlisted"
        text = self.entries.get(skill.listed_name)
        if not text:
            return "unlisted" if text is None else "dropped"
        return "cut" if text.endswith("…") and not skill.listing_text.endswith("…") else "full"
