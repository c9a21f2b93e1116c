"""A group of skills as Claude Code lists it to the model, with the arm that it was mounted in."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgauge.catalog.skill import Component, Group, Skill
from skillgauge.experiment.arm import listing_arm, uncopied_listing_arm
from skillgauge.experiment.run import Run
from skillgauge.hosts.claude.capture import Capture, Rerouted, capture, question_of
from skillgauge.hosts.claude.identity import Identity
from skillgauge.hosts.claude.launch import bare_launch
from skillgauge.hosts.claude.together import PLAIN_NAME, capture_together
from skillgauge.hosts.spec import Arm
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.scene import Scene
from skillgauge.records.trigger import Reach
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure
from skillgauge.text.phrases import AGENT

SLASH_COMMAND = re.compile(r"\s*/([\w:.-]+)(?:\s|$)")
# Plugins that share take three starts between them, and each adds a path to the command line.
_FEWEST_TOGETHER, _MOST_TOGETHER = 5, 200
_FILE_MENTION = re.compile(r"(?:^|\s)@\S")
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
        if skill.load_problem:
            return frozenset()
        bare = "" if isinstance(skill, Component) else skill.front.text("name")
        is_free = bare and bare not in self.entries and bare not in self.claude.commands
        return skill.call_names | {bare} if is_free else skill.call_names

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


def list_groups(
    claude: Identity,
    scratch: Path,
    groups: Sequence[Group],
    installed: Sequence[Group] | None = None,
    *,
    only_to_read: bool = False,
) -> dict[Group, Listing]:
    """List each group alone or, given `installed`, among those groups and with the user's listing settings.

    When it is `only_to_read`, a plugin whose listing was kept is not copied, and no trial can run in its arm.
    """
    arms, contents, known = dict[Group, Arm](), dict[Group, str](), dict[Group, Capture]()
    for group in groups:
        mounted, setup = [group, *_without_copies(installed or (), group)], claude.setup
        arm, contents[group] = uncopied_listing_arm(mounted)
        if (
            group.plugin
            and installed is None
            and (saved := claude.answers.recall(_question(claude, contents[group]), Capture))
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
        listing = _listing_of(claude, group, arms[group], contents[group], known.get(group))
        if listing.seen is None:
            return listing
        # The list is all that the model sees of the skills, so a change elsewhere in their frontmatter reruns nothing.
        return replace(listing, arm=replace(listing.arm, skills_key=digest(listing.seen.listing)))

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return dict(zip(groups, threads.map(listed, groups), strict=True))


def _question(claude: Identity, contents: str) -> str:
    return question_of(bare_launch(claude, Arm(), Path()), contents)


def _seen_together(claude: Identity, arms: Mapping[Group, Arm]) -> Iterator[tuple[Group, Capture]]:
    """Yield the captures of the plugins that can share a start."""
    named = {one.name: one for one in arms if one.plugin and not one.plugin.refusal and PLAIN_NAME.fullmatch(one.name)}
    for start in range(0, len(named) - _FEWEST_TOGETHER + 1, _MOST_TOGETHER):
        some = {name: arms[named[name]] for name in list(named)[start : start + _MOST_TOGETHER]}
        # The copies' folders have names of one length, so a request made in any of them has the size of the others'.
        bare = bare_launch(claude, Arm(), next(iter(some.values())).project or Path())
        with suppress(CannotMeasure):
            plugins = {name: arm.plugins[0] for name, arm in some.items()}
            seen = capture_together(bare, capture(bare, claude.answers, contents=""), plugins)
            yield from ((named[name], one) for name, one in seen.items())


def _listing_of(claude: Identity, group: Group, arm: Arm, contents: str, known: Capture | None = None) -> Listing:
    """Capture what an arm offers the model. An arm in which that cannot be seen gets a `load_error`, and no trial."""
    try:
        seen = known or capture(bare_launch(claude, arm, arm.project or Path()), claude.answers, contents)
    except CannotMeasure as error:
        # Behind a managed gateway nothing can be captured, and trials use only what works on every version.
        arm = arm if isinstance(error, Rerouted) else replace(arm, load_error=str(error))
        return Listing(group=group, arm=arm, claude=claude, seen=None, problem=str(error))
    load_error = f"{group.name}: {seen.plugin_errors[0]}" if seen.plugin_errors else None
    ratio = bytes_per_token(claude.model)
    request_tokens, message_tokens = int(seen.request_bytes / ratio), int(seen.message_bytes / ratio)
    arm = replace(arm, request_tokens=request_tokens, message_tokens=message_tokens, load_error=load_error)
    return Listing(group=group, arm=arm, claude=claude, seen=seen)


def offered(claude: Identity | None, arm: Arm) -> Arm:
    """Return a task's arm, with a `load_error` unless the model is offered its skill or is handed it."""
    skill = arm.skill
    if claude is None or skill is None:
        return arm
    group = Group(root=skill.folder, skills=(skill,), plugin=skill.plugin)
    listing = _listing_of(claude, group, arm, contents=arm.skills_key)
    if listing.reach(skill) == "unlisted" and not (
        arm.is_forced or skill.front.text("paths") or listing.arm.load_error
    ):
        return replace(arm, load_error=f"Claude Code does not list {skill.name}; --force-skill loads it anyway")
    return listing.arm


def why_not_sent(prompt: str, scene: Scene, run: Run) -> str | None:
    """Return why this Claude Code would not pass a prompt on as it stands, if it would not."""
    texts = (prompt, *scene.user_replies, *(turn.text for turn in scene.history if turn.role == "user"))
    claude = None if run.sends_verbatim else run.claude
    if claude and any(_FILE_MENTION.search(text) or _is_command(text, claude) for text in texts):
        return f"Claude Code {claude.version} would expand the @file or command in the prompt; update it to run this"
    return None


def _is_command(prompt: str, claude: Identity) -> bool:
    command = SLASH_COMMAND.match(prompt)
    return bool(command and command[1] in claude.commands)


def _without_copies(installed: Sequence[Group], group: Group) -> list[Group]:
    """Leave out installed copies of a group's skills. A namesake in another plugin is a rival, and stays."""
    names = {skill.name for skill in group.skills}
    return [
        other
        if other.plugin and group.plugin
        else replace(other, skills=tuple(skill for skill in other.skills if skill.name not in names))
        for other in installed
    ]
