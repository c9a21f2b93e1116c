"""The rule levels and ignores of skillgauge.yaml. They change what is shown, and never a score."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

from skillgauge.catalog.ignore import Ignores
from skillgauge.lint.findings import Finding
from skillgauge.lint.rules import find_rule
from skillgauge.settings.config import CONFIG_NAME, Config
from skillgauge.settings.severity import SEVERITIES, Severity
from skillgauge.text.phrases import shown

Level = Severity | Literal["off"]
LevelOf = Callable[[str, Path], Level | None]

_ONE_A_LINE = ("unportable-yaml", "duplicate-key", "invalid-value")


def configured_levels(config: Config) -> LevelOf:
    """Return a function that gives the level set for a rule in a file, if any. An unknown rule is `BadInput`."""
    file = config.file or Path(CONFIG_NAME).absolute()
    for name in (*config.rule_levels, *(name for _, names in config.ignored_rules for name in names)):
        find_rule(name, f"{shown(file)}: ")
    ignores: dict[str, Ignores] = {}
    for pattern, names in config.ignored_rules:
        for name in names:
            ignores[name] = ignores.get(name, Ignores()).with_patterns(file, [pattern])

    def level_of(rule: str, path: Path) -> Level | None:
        if rule in ignores and ignores[rule].match(path, is_folder=False):
            return "off"
        return cast("Level | None", config.rule_levels.get(rule))

    return level_of


def apply_levels(findings: Iterable[Finding], level_of: LevelOf) -> list[Finding]:
    """Return the findings at their configured levels, less those that are off or ignored."""
    levelled = ((finding, level_of(finding.rule, finding.file)) for finding in findings)
    return [replace(finding, severity=level) if level else finding for finding, level in levelled if level != "off"]


def one_for_each_cause(findings: list[Finding]) -> list[Finding]:
    """Fold each finding on other hosts into Claude Code's finding of the same cause, if there is one.

    That keeps its rule and its message, by which a baseline knows it. It gains the hosts, and their level if graver.
    """
    kept = [finding for finding in findings if not finding.hosts]
    for other in (finding for finding in findings if finding.hosts):
        twins = (own for own in kept if own.rule in other.same_as and own.file == other.file and not own.hosts)
        if own := next((own for own in twins if own.rule not in _ONE_A_LINE or own.line == other.line), None):
            severity, fix = min(own.severity, other.severity, key=SEVERITIES.index), f"{other.outcome}. {own.fix}"
            kept[kept.index(own)] = replace(own, severity=severity, hosts=other.hosts, fix=fix)
        else:
            kept.append(other)
    return kept
