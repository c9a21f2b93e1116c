"""Each host's faults in a target, joined into one finding for each cause."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgauge.catalog.other_hosts import CODEX, OTHER_HOSTS, OtherHost, is_manual_only
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.elsewhere.behaviour import differences
from skillgauge.lint.elsewhere.fault import HostFault
from skillgauge.lint.elsewhere.fields import Reading, read_as
from skillgauge.lint.elsewhere.listing import codex_cut, left_out
from skillgauge.lint.elsewhere.places import beside_a_plugin, copy_for, depth_faults, not_scanned, place_of
from skillgauge.lint.findings import Finding
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import RULES, excerpt
from skillgauge.records.grouping import grouped
from skillgauge.text.phrases import listed

_HostFault = tuple[OtherHost, HostFault]


class _Loaded(NamedTuple):
    """A skill that a host loads. `top` is the folder of skills that it lies in, at any depth."""

    skill: Skill
    reading: Reading
    top: Path


def check_other_hosts(
    target: Target, in_play: Mapping[Group, list[OtherHost]]
) -> tuple[dict[Skill, list[Finding]], list[Finding]]:
    """Return the findings of each skill, and those of whole folders. Only a host that the user named gives errors."""
    hosts_of = _hosts_by_skill(target, in_play)
    chosen = {*target.skills, *(skill for skill in hosts_of if skill not in target.group_of)}
    faults: dict[Skill, list[_HostFault]] = defaultdict(list)
    shared: list[_HostFault] = []
    lists: dict[Path, dict[str, list[_Loaded]]] = defaultdict(lambda: defaultdict(list))
    place_in = cache(place_of)
    for skill, hosts in hosts_of.items():
        place, readers = place_in(skill.folder.parent), []
        top = place.root / place.folder if place else skill.folder.parent
        for host in hosts:
            folder = copy_for(host, skill, place)
            if folder and folder != skill.folder and os.path.realpath(folder) != skill.identity:
                continue  # the host has a copy of its own
            reading = read_as(host, skill)
            skipped = [*depth_faults(host, folder or skill.folder, place), *reading.faults]
            faults[skill] += ((host, fault) for fault in skipped)
            readers.append(host)
            if folder and not skipped:
                lists[place.root if place else top][host.name].append(_Loaded(skill, reading, top))
            elif place and not folder and skill in chosen:
                shared.append((host, not_scanned(host, place)))
        if skill in chosen:
            faults[skill] += differences(LintedSkill(skill=skill), readers)
    for by_host in lists.values():
        for host, loaded in ((OTHER_HOSTS[name], loaded) for name, loaded in by_host.items()):
            for skill, fault in _namesakes(host, loaded):
                faults[skill].append((host, fault))
            shared += ((host, fault) for fault in _crowding(host, loaded, chosen))
    are_named = target.config.hosts is not None
    found = {skill: list(_joined(faults[skill], skill.file, are_named)) for skill in hosts_of if skill in chosen}
    outside = [finding for skill in found if skill not in target.group_of for finding in found[skill]]
    return found, [*outside, *_joined(shared, target.root, are_named)]


def _hosts_by_skill(target: Target, in_play: Mapping[Group, list[OtherHost]]) -> dict[Skill, list[OtherHost]]:
    """Return the hosts of each skill, siblings included, since those share a host's list."""
    hosts_of = {skill: hosts for group, hosts in in_play.items() for skill in group.skills}
    for skill in beside_a_plugin(target):
        around = (hosts for group, hosts in in_play.items() if skill.folder.is_relative_to(group.root))
        hosts_of[skill] = next(around, [])
    return hosts_of


def _namesakes(host: OtherHost, loaded: Sequence[_Loaded]) -> Iterator[tuple[Skill, HostFault]]:
    """Yield each skill but the first of a name. One name in two folders of skills is taken for a copy."""
    groups = grouped(loaded, lambda each: (each.top, each.reading.name))
    for first, *others in () if host.lists_namesakes else groups.values():
        for skill in (other.skill for other in others if other.skill.identity != first.skill.identity):
            cause = f"{first.skill.folder.name}/ is also named {excerpt(first.reading.name)}"
            fix, line = "Give each skill the name of its own folder", skill.front.line_of("name")
            yield skill, HostFault("host-drops-namesake", cause, fix, line, "would list only one", ("duplicate-name",))


def _crowding(host: OtherHost, loaded: Sequence[_Loaded], chosen: set[Skill]) -> Iterator[HostFault]:
    shown = {each.reading.name: each.reading for each in loaded if not is_manual_only(host, each.skill)}
    ours = {each.reading.name for each in loaded if each.skill in chosen} & shown.keys()
    readings = list(shown.values())
    names = listed([name for name in left_out(host, readings) if name in ours])
    fix = "Shorten the descriptions, or ship fewer skills as one set"
    fault = HostFault("host-list-full", "the descriptions do not fit in the list", fix, file=loaded[0].top)
    if host is not CODEX:
        yield from [fault._replace(effect=f"would give only the name of {names}")] if names else []
    elif names:
        cause, fix = "the names do not fit in the list", "Ship fewer skills as one set"
        yield fault._replace(cause=cause, fix=fix, effect=f"would not list {names}", severity="error")
    elif (cut := codex_cut(readings)) is not None and any(shown[name].description[cut:] for name in ours):
        yield fault._replace(effect=f"would cut each to about {cut} characters when it is set to show them")


def _joined(faults: Iterable[_HostFault], main: Path, are_named: bool) -> Iterator[Finding]:
    for alike in grouped(faults, lambda found: (found[1].rule, found[1].cause, found[1].file)).values():
        effects = {host.title: fault.effect for host, fault in alike}
        titles = grouped(sorted(effects), effects.__getitem__)
        outcome = ", and ".join(f"{listed(same)} {effect}" for effect, same in titles.items())
        fault = alike[0][1]
        finding = RULES[fault.rule].finding(
            message=f"{fault.cause}, so {outcome}", fix=fault.fix, file=fault.file or main, line=fault.line
        )
        yield replace(
            finding,
            severity=(fault.severity or finding.severity) if are_named else "warning",
            hosts=tuple(sorted({host.name for host, _ in alike})),
            outcome=outcome,
            same_as=fault.same_as,
        )
