"""The skill list as the model receives it: what is cut or dropped, the room that it takes, and what to shorten."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import cast

from skillgauge.catalog.other_hosts import OTHER_HOSTS, is_manual_only
from skillgauge.catalog.skill import LONGEST_LISTED_CHARS, Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.experiment.options import RunOptions
from skillgauge.hosts import host_named
from skillgauge.hosts.cache import NO_CACHE
from skillgauge.hosts.listing import Listing
from skillgauge.lint.findings import Finding
from skillgauge.records.common import MeasuredWith
from skillgauge.records.score import HostListing, ListedSkillRow, ListingRecord, ListingRow
from skillgauge.records.trigger import reach_as_shown
from skillgauge.scene.reaper import scratch_folder
from skillgauge.settings.errors import CannotMeasure
from skillgauge.stats.rates import worst
from skillgauge.text.host_names import CLAUDE, host_of

# Shorter than this, a description cannot say both what and when.
_SHORTEST_USEFUL_CHARS = 60


def listing_findings(skill: Skill, listing: Listing | None) -> Iterator[Finding]:
    """Yield a warning when a skill's description does not reach the model whole."""
    reach = listing.reach(skill) if listing else None
    if listing is None or reach not in ("dropped", "cut"):
        return
    if reach == "dropped":
        rule, fix = "description-dropped", "Run `skillgauge listing` to see what to shorten"
        message = f"the skill list is full, so {listing.model} sees this skill's name and no description"
    else:
        rule, fix = "description-cut-in-listing", "Shorten the description and when_to_use, and put what matters first"
        message = f"the model sees only the first {len(listing.entries[skill.listed_name]) - 1:,} characters"
    line = skill.front.line_of("description")
    yield Finding(rule=rule, severity="warning", message=message, fix=fix, file=skill.file, line=line)


def listing_record(target: Target, options: RunOptions, *, together: bool, with_installed: bool) -> ListingRecord:
    """Capture one listing for each group or, `together`, the one that holds all of the target's groups."""
    if not options.models:
        return cast(ListingRecord, _on_one_host(target, options, together, with_installed))
    hosts: list[HostListing] = []
    for setup in options.setups:
        try:
            hosts.append(_on_one_host(target, setup, together, with_installed))
        except CannotMeasure as error:
            empty = _record(target, setup.measured_with(None, None), [])
            hosts.append({**empty, "verdict": "unmeasured", "stopped": str(error)})
    verdict = worst(own["verdict"] for own in hosts)
    return {**next(own for own in hosts if own["verdict"] == verdict), "hosts": hosts}


def _on_one_host(target: Target, options: RunOptions, together: bool, with_installed: bool) -> HostListing:
    host = host_named(options.host)
    host.show_descriptions = options.show_descriptions
    with scratch_folder() as scratch, closing(host):
        connection = host.connect(options.model, scratch, NO_CACHE)
        if together:
            nothing = Group(root=scratch / "installed", skills=())
            listings = {connection.list_groups([nothing], target.groups)[nothing]: target.skills}
        else:
            groups = list(dict.fromkeys(target.group_of[skill] for skill in target.skills))
            by_group = connection.list_groups(groups, host.installed_groups() if with_installed else None)
            listings = {
                by_group[group]: tuple(skill for skill in target.skills if target.group_of[skill] is group)
                for group in groups
            }
        for listing in listings:
            if listing.problem:
                raise CannotMeasure(listing.problem)
        told = next(
            (listing.seen.budget_chars for listing in listings if listing.seen and listing.seen.budget_chars), None
        )
        budget_chars = told or connection.listing_budget(next(iter(listings)).arm)
    setup = options.measured_with(connection.identity.model, connection.identity.version)
    return _record(target, setup, [_row(listing, skills, budget_chars, setup) for listing, skills in listings.items()])


def _record(target: Target, setup: MeasuredWith, rows: list[ListingRow]) -> HostListing:
    def is_lost(skill: ListedSkillRow) -> bool:
        """Claude Code leaves out a skill that loads only on purpose, as for its `paths`."""
        is_skipped = host_of(setup) != CLAUDE and skill["status"] == "unlisted" and skill["model_invocable"]
        return is_skipped or skill["status"] == "dropped" or bool(skill["load_problem"])

    record = {
        "schema_version": 1,
        "command": "listing",
        "target": str(target.root),
        "verdict": "fail" if any(is_lost(skill) for row in rows for skill in row["skills"]) else "pass",
        **setup,
        "listings": rows,
        "omitted": list(target.omitted),
    }
    return cast(HostListing, record)


def _row(listing: Listing, skills: Sequence[Skill], budget_chars: int | None, setup: MeasuredWith) -> ListingRow:
    assert listing.seen is not None
    wanted_chars, is_on_claude = listing.seen.wanted_chars or len(listing.seen.listing), host_of(setup) == CLAUDE
    other = OTHER_HOSTS.get(host_of(setup))
    rows: list[ListedSkillRow] = [
        {
            "name": skill.name,
            "path": str(skill.folder),
            "listed_name": skill.listed_name,
            "status": reach_as_shown(listing.reach(skill), setup) or "unlisted",
            "chars": len(skill.listing_text),
            "received": None if listing.reach(skill) == "unlisted" else listing.entries.get(skill.listed_name),
            "load_problem": skill.load_problem if is_on_claude else None,
            "unscanned": skill.unscanned if is_on_claude else None,
            "published": not (is_on_claude and skill.is_unpublished),
            "model_invocable": skill.model_invocable and not (other and is_manual_only(other, skill)),
        }
        for skill in skills
    ]
    lengths = [row["chars"] if row["status"] == "dropped" else len(row["received"] or "") for row in rows]
    over_chars = max(0, wanted_chars - budget_chars) if budget_chars else 0
    return {
        "name": listing.group.name,
        "text": listing.seen.listing,
        "used_chars": len(listing.seen.listing),
        "wanted_chars": wanted_chars,
        "budget_chars": budget_chars,
        "shorten_to_chars": _longest_that_fits(lengths, over_chars) if over_chars else None,
        "other_entries": len(listing.entries.keys() - {skill.listed_name for skill in skills}),
        "plugin_errors": list(listing.seen.plugin_errors),
        "skills": rows,
    }


def _longest_that_fits(lengths: Sequence[int], over_chars: int) -> int | None:
    """Return the length to which the longest descriptions must shrink, or None when no useful length is enough."""
    for limit in range(min(max(lengths), LONGEST_LISTED_CHARS) // 10 * 10, _SHORTEST_USEFUL_CHARS - 1, -10):
        if sum(max(0, min(length, LONGEST_LISTED_CHARS) - limit) for length in lengths) >= over_chars:
            return limit
    return None
