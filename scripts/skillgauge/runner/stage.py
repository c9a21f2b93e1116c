"""A group of skills made ready for Claude Code: its snapshot, how to start the CLI on it, and what the model sees."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillgauge.catalog.skill import Group, Skill
from skillgauge.claude.capture import Capture, capture
from skillgauge.claude.identity import Identity
from skillgauge.claude.prices import ASSUMED_PRICES, Prices
from skillgauge.claude.session import Launch
from skillgauge.runner.snapshot import Snapshot, take_snapshot
from skillgauge.settings.errors import CannotMeasure

Reach = Literal["full", "cut", "dropped", "unlisted"]

_ENTRY = re.compile(r"^- ([^\n]+?)(?: \([^\s()]+\))?(?:: (.*(?:\n(?!- ).*)*))?$", re.MULTILINE)
_ASSUMED_REQUEST_TOKENS = 15_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """`bare_launch` is `launch` without the login. Where `seen` is None, `problem` says why."""

    group: Group
    snapshot: Snapshot
    launch: Launch
    bare_launch: Launch
    seen: Capture | None
    built_in_names: frozenset[str]
    problem: str | None = None

    @cached_property
    def entries(self) -> dict[str, str]:
        """Each listed name with the text that the model gets for it, which is empty where that was dropped."""
        return dict(_ENTRY.findall(self.seen.listing)) if self.seen else {}

    @property
    def prices(self) -> Prices:
        return self.seen.prices if self.seen else ASSUMED_PRICES

    @property
    def request_tokens(self) -> int:
        return self.seen.request_tokens if self.seen else _ASSUMED_REQUEST_TOKENS

    def names_of(self, skill: Skill) -> frozenset[str]:
        """Return each name that calls a skill. Its bare `name` field does too, unless something else has that name."""
        bare = skill.front.text("name")
        is_free = bare and bare not in self.entries and bare not in self.built_in_names
        return skill.call_names | {bare} if is_free else skill.call_names

    def reach(self, skill: Skill) -> Reach | None:
        """Return how much of a skill's description the model gets, or None when that is unknown."""
        if self.seen is None:
            return None
        text = self.entries.get(skill.listed_name)
        if not text:
            return "unlisted" if text is None else "dropped"
        return "cut" if text.endswith("…") and not skill.listing_text.endswith("…") else "full"


def stage_groups(
    claude: Identity, scratch: Path, groups: Sequence[Group], company: Sequence[Group] | None = None
) -> dict[Group, Stage]:
    """Stage each group alone or, given `company`, among those groups and with the user's listing settings."""

    def stage(group: Group) -> Stage:
        snapshot = take_snapshot(Path(tempfile.mkdtemp(dir=scratch)), [group, *_without_copies(company or (), group)])
        setup, among_others = claude.setup, company is not None
        bare = Launch(
            binary=claude.binary,
            folder=snapshot.folder,
            plugins=snapshot.plugins,
            model=claude.model,
            environment=setup.listing_environment if among_others else {},
            settings=setup.listing_settings if among_others else {},
        )
        launch = replace(
            bare, environment={**setup.environment, **bare.environment}, settings=setup.settings | bare.settings
        )
        try:
            seen, problem = capture(bare), None
        except CannotMeasure as error:
            seen, problem = None, str(error)
        return Stage(
            group=group,
            snapshot=snapshot,
            launch=launch,
            bare_launch=bare,
            seen=seen,
            built_in_names=claude.commands,
            problem=problem,
        )

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(groups, threads.map(stage, groups), strict=True))


def _without_copies(company: Sequence[Group], group: Group) -> list[Group]:
    """Leave out installed copies of a group's skills. A namesake in another plugin is a rival, and stays."""
    names = {skill.name for skill in group.skills}
    return [
        other
        if other.plugin and group.plugin
        else replace(other, skills=tuple(skill for skill in other.skills if skill.name not in names))
        for other in company
    ]
