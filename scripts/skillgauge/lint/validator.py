"""The findings of `claude plugin validate`, less those that our own rules make."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST
from skillgauge.catalog.skill import Group, Skill, Target
from skillgauge.claude import binary
from skillgauge.lint.findings import Finding, FormResult, Inspection
from skillgauge.lint.rules.raised import PLUGIN_VALIDATE, VALIDATOR_UNAVAILABLE
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.links import link_out
from skillgauge.settings.schemas import Json
from skillgauge.settings.severity import Severity

_MOST_AT_ONCE = 4
# The validator's names for faults of a whole file, and for the fields that our rules require.
_OUR_KEY_PATHS = ("frontmatter", "description", "name", "json", "file")


def run_validator(target: Target, groups: Sequence[Group]) -> list[Json | CannotMeasure]:
    """Validate each plugin, marketplace and skills folder once, and return each report or why there is none."""
    from concurrent.futures import ThreadPoolExecutor

    def report_on(path: Path) -> Json | CannotMeasure:
        try:
            return _without_links_out(binary.validate(path), path.parent.parent if path.suffix == ".json" else path)
        except CannotMeasure as error:
            return error

    paths = dict.fromkeys(path for group in groups for path in _paths_to_validate(group, target.root))
    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        return list(pool.map(report_on, paths))


def _without_links_out(report: Json, folder: Path) -> Json:
    """The validator follows some links, and its remarks may quote what it read. Our own rules name those links."""
    parts = {Path(part["file"]): part for part in (report.get("manifest"), *report.get("contents", ())) if part}
    out = {file for file in parts if file.is_relative_to(folder) and link_out(file, folder)}
    return {"contents": [part for file, part in parts.items() if file not in out]}


def _paths_to_validate(group: Group, root: Path) -> Iterator[Path]:
    """Yield what the validator accepts. It takes no lone skill, and no skills folder by another name."""
    plugin = group.plugin
    folder = group.root / "skills" if plugin else group.root
    if plugin and os.path.lexists(plugin.root / MANIFEST):
        yield plugin.root / MANIFEST
    elif folder.name == "skills" and os.path.isdir(folder):
        yield folder.parent if folder.parent.name == ".claude" else folder
    if plugin and plugin.marketplace and plugin.marketplace.is_relative_to(root):
        yield plugin.marketplace


def fold_in(reports: Sequence[Json | CannotMeasure], own: Inspection, target: Target) -> Inspection:
    """Add the validator's findings to ours. They change no value, and are never errors on a skill."""
    skills = {skill.file: skill for group in target.groups for skill in group.skills}
    covered = {finding.file for finding in own.shared}
    refused = {group.root / MANIFEST for group in target.groups if group.plugin and group.plugin.problem}
    forms, shared = dict(own.forms), list[Finding]()
    for (file, kind, key_path, message), severity in _remarks(reports).items():
        finding = PLUGIN_VALIDATE.finding(message=message, fix=_fix(file, key_path), file=file)
        if skill := skills.get(file):
            if skill in forms and not _is_known(skill, forms[skill], key_path):
                finding = replace(finding, line=skill.front.line_of(key_path))
                forms[skill] = replace(forms[skill], findings=(*forms[skill].findings, finding))
        elif kind == "skill" and file.name.lower() == "skill.md":
            continue  # a skill that the user's ignore files leave out
        elif not (key_path in _OUR_KEY_PATHS and (file in covered or (file in refused and severity == "error"))):
            shared.append(replace(finding, severity=severity))
    if failure := next((report for report in reports if isinstance(report, CannotMeasure)), None):
        fix = "Install or repair Claude Code, or pass --no-validate"
        message = f"the manifests were not validated: {failure}"
        shared.append(VALIDATOR_UNAVAILABLE.finding(message=message, fix=fix, file=target.root))
    return replace(own, forms=forms, shared=(*own.shared, *_rolled_up(shared)))


def _rolled_up(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Give the same advice once, however many manifests it applies to."""
    repeats = Counter(finding.message for finding in findings if finding.severity == "note")
    for finding in findings:
        if finding.severity != "note":
            yield finding
        elif count := repeats.pop(finding.message, 0):
            yield replace(finding, message=f"{finding.message} ({count} files)") if count > 1 else finding


def _remarks(reports: Sequence[Json | CannotMeasure]) -> dict[tuple[Path, str, str, str], Severity]:
    """Return the severity of each distinct (file, kind of file, path of the key, message)."""
    remarks: dict[tuple[Path, str, str, str], Severity] = {}
    for part in (part for one in reports if isinstance(one, dict) for part in one["contents"]):
        for level in ("errors", "warnings"):
            for remark in part.get(level, ()):
                key_path, message = str(remark.get("path")), str(remark.get("message"))
                is_advice = message.startswith("No ") or "symlink" in message
                severity: Severity = "error" if level == "errors" else "note" if is_advice else "warning"
                remarks[Path(part["file"]), part.get("type"), key_path, message] = severity
    # A marketplace's report repeats what its plugins' own reports say, as "plugins[0] plugin.json → version".
    said = {message for _, _, key_path, message in remarks if "→" not in key_path}
    return {key: severity for key, severity in remarks.items() if "→" not in key[2] or key[3] not in said}


def _is_known(skill: Skill, form: FormResult, key_path: str) -> bool:
    """Tell whether one of our findings is about the same field, or the skill does not load anyway."""
    if skill.load_problem:
        return True
    rules = ("invalid-value", "invalid-name", "missing-description")
    return any(one.rule in rules and one.line == skill.front.line_of(key_path) for one in form.findings)


def _fix(file: Path, key_path: str) -> str:
    return f"See {key_path} in {file.name}; claude plugin validate reports this"
