"""The options that choose skills."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillgauge.cli.values import FILE, Flags, options
from skillgauge.settings.errors import BadInput, CannotMeasure, did_you_mean

if TYPE_CHECKING:
    from skillgauge.catalog.target import Target
    from skillgauge.score.since import Reliance

skill_option = click.option("--skill", "skills", metavar="NAME", multiple=True, help="Only this skill. Repeatable.")


target_options = options(
    click.argument("paths", metavar="[PATH]...", nargs=-1, type=FILE),
    skill_option,
    click.option("--installed", is_flag=True, help="Check your own skills and those of your enabled plugins."),
)


since_option = click.option(
    "--since", metavar="REF", help="Only skills changed since a git revision, and the siblings that they affect."
)
shared_option = click.option("--no-shared", is_flag=True, help="Ignore the results in .skillgauge/evidence.jsonl.")


def chosen_target(
    flags: Flags, *, for_triggers: bool = False, for_tasks: bool = False, components: bool = False
) -> Target:
    """Return the skills that PATH, --installed, --skill and --since choose. With `components`, there may be none."""
    from skillgauge.catalog.discover import NoSkills, counting_the_rest, discover_all, join, narrow

    paths: Sequence[Path] = flags["paths"]
    if len(paths) == 1 and _may_be_a_name(paths[0]):
        target = _by_name(paths[0].name)
    elif flags.get("installed"):
        targets = [*([discover_all(paths)] if paths else []), *_installed()]
        if not targets:
            raise NoSkills("no installed skills found: no personal skills, and no enabled plugin with skills")
        target = join(targets)
    else:
        target = discover_all(paths or [Path()], components=components)
    if flags.get("no_shared"):
        target = replace(target, config=replace(target.config, shared_evidence=False))
    target = counting_the_rest(target, narrow(target, flags["skills"]), "--skill")
    if flags.get("since"):
        from skillgauge.score.since import changed_since

        reliance = chosen_reliance(flags, for_triggers=for_triggers, for_tasks=for_tasks)
        return counting_the_rest(target, changed_since(target, flags["since"], reliance), "--since")
    return target


def chosen_reliance(flags: Flags, *, for_triggers: bool, for_tasks: bool) -> Reliance:
    from skillgauge.score.since import Reliance

    files, baseline = flags.get("case_files", ()), flags.get("baseline")
    return Reliance(
        triggers=for_triggers, tasks=for_tasks, case_files=files, baseline=baseline, project=flags.get("project")
    )


def place_of(path: Path) -> Path:
    """Return the folder of the one skill that a bare word names, and any other path as it is."""
    with suppress(BadInput):
        if _may_be_a_name(path) and len(skills := _by_name(path.name).skills) == 1:
            return skills[0].folder
    return path


def _may_be_a_name(path: Path) -> bool:
    return len(path.parts) == 1 and not os.path.lexists(path)


def _installed() -> list[Target]:
    from skillgauge.hosts import host_named

    return list(host_named().installed_targets())


def _by_name(name: str) -> Target:
    from skillgauge.catalog.discover import NoSkills, UnknownSkill, discover, join, narrow
    from skillgauge.catalog.skill import entries

    known = [entry.name for entry in entries(".")]
    with suppress(NoSkills, UnknownSkill):
        here = discover(Path())
        known += [skill.name for skill in here.skills]
        return narrow(here, [name])
    with suppress(UnknownSkill, CannotMeasure):
        if targets := _installed():
            return narrow(join(targets), [name])
    raise BadInput(
        f"{name}: no such file or folder, and no skill of that name here or installed{did_you_mean(name, known)}"
    )
