"""What Claude Code lists for each group of skills, from as few starts as can show it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.target import Group
from skillgauge.hosts.arm import listing_arm, uncopied_listing_arm
from skillgauge.hosts.claude.capture import Rerouted, capture, question_of
from skillgauge.hosts.claude.identity import ClaudeIdentity
from skillgauge.hosts.claude.launch import bare_launch
from skillgauge.hosts.claude.stream import LISTED_ENTRY
from skillgauge.hosts.claude.together import PLAIN_NAME, capture_together
from skillgauge.hosts.listing import Listing, SkillList
from skillgauge.hosts.spec import Arm
from skillgauge.records.model_names import bytes_per_token
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure

# Plugins that share take three starts between them, and each adds a path to the command line.
_FEWEST_TOGETHER, _MOST_TOGETHER = 5, 200


def list_groups(
    claude: ClaudeIdentity,
    scratch: Path,
    groups: Sequence[Group],
    installed: Sequence[Group] | None = None,
    *,
    only_to_read: bool = False,
) -> dict[Group, Listing]:
    """List each group alone or, given `installed`, among those groups and with the user's listing settings.

    When it is `only_to_read`, a plugin whose listing was kept is not copied, and no trial can run in its arm.
    """
    arms, contents, known = dict[Group, Arm](), dict[Group, str](), dict[Group, SkillList]()
    for group in groups:
        mounted, setup = [group, *_without_copies(installed or (), group)], claude.setup
        arm, contents[group] = uncopied_listing_arm(mounted)
        if (
            group.plugin
            and installed is None
            and (saved := claude.answers.recall(_question(claude, contents[group]), SkillList))
        ):
            known[group] = saved
        if not only_to_read or group not in known:
            arm = listing_arm(scratch, mounted)
        if installed is not None:
            arm = replace(arm, listing_environment=setup.listing_environment, listing_settings=setup.listing_settings)
        arms[group] = arm
    new = {group: arm for group, arm in arms.items() if group not in known and installed is None}
    for group, seen in _seen_together(claude, new):
        known[group] = seen
        claude.answers.keep(_question(claude, contents[group]), seen)

    def listed(group: Group) -> Listing:
        listing = listing_of(claude, group, arms[group], contents[group], known.get(group))
        if listing.seen is None:
            return listing
        # The list is all that the model sees of the skills, so a change elsewhere in their frontmatter reruns nothing.
        return replace(listing, arm=replace(listing.arm, skills_key=digest(listing.seen.listing)))

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(groups, threads.map(listed, groups), strict=True))


def _question(claude: ClaudeIdentity, contents: str) -> str:
    return question_of(bare_launch(claude, Arm(), Path()), contents)


def _seen_together(claude: ClaudeIdentity, arms: Mapping[Group, Arm]) -> Iterator[tuple[Group, SkillList]]:
    """Yield the captures of the plugins that can share a start."""
    named = {arm.name: arm for arm in arms if arm.plugin and not arm.plugin.refusal and PLAIN_NAME.fullmatch(arm.name)}
    for start in range(0, len(named) - _FEWEST_TOGETHER + 1, _MOST_TOGETHER):
        some = {name: arms[named[name]] for name in list(named)[start : start + _MOST_TOGETHER]}
        # The copies' folders have names of one length, so a request made in any of them has the size of the others'.
        bare = bare_launch(claude, Arm(), next(iter(some.values())).project or Path())
        with suppress(CannotMeasure):
            plugins = {name: arm.plugins[0] for name, arm in some.items()}
            seen = capture_together(bare, capture(bare, claude.answers, contents=""), plugins)
            yield from ((named[name], listing) for name, listing in seen.items())


def listing_of(
    claude: ClaudeIdentity, group: Group, arm: Arm, contents: str, known: SkillList | None = None
) -> Listing:
    """Capture what an arm offers the model. An arm in which that cannot be seen gets a `load_error`, and no trial."""
    try:
        seen = known or capture(bare_launch(claude, arm, arm.project or Path()), claude.answers, contents)
    except CannotMeasure as error:
        # Behind a managed gateway nothing can be captured, and trials use only what works on every version.
        arm = arm if isinstance(error, Rerouted) else replace(arm, load_error=str(error))
        return Listing(group=group, arm=arm, model=claude.model, commands=claude.commands, problem=str(error))
    load_error = f"{group.name}: {seen.plugin_errors[0]}" if seen.plugin_errors else None
    ratio = bytes_per_token(claude.model)
    request_tokens, message_tokens = int(seen.request_bytes / ratio), int(seen.message_bytes / ratio)
    arm = replace(arm, request_tokens=request_tokens, message_tokens=message_tokens, load_error=load_error)
    entries = {entry[1]: entry[2] or "" for entry in LISTED_ENTRY.finditer(seen.listing)}
    return Listing(group=group, arm=arm, model=claude.model, commands=claude.commands, seen=seen, entries=entries)


def _without_copies(installed: Sequence[Group], group: Group) -> list[Group]:
    """Leave out installed copies of a group's skills. A namesake in another plugin is a rival, and stays."""
    names = {skill.name for skill in group.skills}
    return [
        other
        if other.plugin and group.plugin
        else replace(other, skills=tuple(skill for skill in other.skills if skill.name not in names))
        for other in installed
    ]
