"""A group of skills as Claude Code lists it to the model, with the arm that it was mounted in."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgauge.catalog.skill import Group, Skill
from skillgauge.claude.capture import Capture, capture
from skillgauge.claude.identity import Identity
from skillgauge.records.trigger import Reach
from skillgauge.runner.arm import listing_arm
from skillgauge.runner.launch import bare_launch
from skillgauge.runner.spec import Arm
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure

_ENTRY = re.compile(r"^- ([^\n]+?)(?: \([^\s()]+\))?(?:: (.*(?:\n(?!- ).*)*))?$", re.MULTILINE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Listing:
    """Where `seen` is None, `problem` says why."""

    group: Group
    arm: Arm
    claude: Identity
    seen: Capture | None
    problem: str | None = None

    @cached_property
    def entries(self) -> dict[str, str]:
        """Each listed name with the text that the model gets for it, which is empty where that was dropped."""
        return dict(_ENTRY.findall(self.seen.listing)) if self.seen else {}

    def names_of(self, skill: Skill) -> frozenset[str]:
        """Return each name that calls a skill. Its bare `name` field does too, unless something else has that name."""
        bare = skill.front.text("name")
        is_free = bare and bare not in self.entries and bare not in self.claude.commands
        return skill.call_names | {bare} if is_free else skill.call_names

    def reach(self, skill: Skill) -> Reach | None:
        """Return how much of a skill's description the model gets, or None when that is unknown."""
        if self.seen is None:
            return None
        text = self.entries.get(skill.listed_name)
        if not text:
            return "unlisted" if text is None else "dropped"
        return "cut" if text.endswith("…") and not skill.listing_text.endswith("…") else "full"


def list_groups(
    claude: Identity, scratch: Path, groups: Sequence[Group], installed: Sequence[Group] | None = None
) -> dict[Group, Listing]:
    """List each group alone or, given `installed`, among those groups and with the user's listing settings."""

    def listed(group: Group) -> Listing:
        arm, setup = listing_arm(scratch, [group, *_without_copies(installed or (), group)]), claude.setup
        if installed is not None:
            arm = replace(arm, listing_environment=setup.listing_environment, listing_settings=setup.listing_settings)
        try:
            seen = capture(bare_launch(claude, arm, arm.project or scratch))
        except CannotMeasure as error:
            return Listing(group=group, arm=arm, claude=claude, seen=None, problem=str(error))
        # The list is all that the model sees of the skills, so a change elsewhere in their frontmatter reruns nothing.
        load_error = f"{group.name}: {seen.plugin_errors[0]}" if seen.plugin_errors else None
        arm = replace(arm, skills_key=digest(seen.listing), request_tokens=seen.request_tokens, load_error=load_error)
        return Listing(group=group, arm=arm, claude=claude, seen=seen)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(groups, threads.map(listed, groups), strict=True))


def _without_copies(installed: Sequence[Group], group: Group) -> list[Group]:
    """Leave out installed copies of a group's skills. A namesake in another plugin is a rival, and stays."""
    names = {skill.name for skill in group.skills}
    return [
        other
        if other.plugin and group.plugin
        else replace(other, skills=tuple(skill for skill in other.skills if skill.name not in names))
        for other in installed
    ]
