"""The findings of `claude plugin validate` that affect a user, less those that our own rules make."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.plugin import MANIFEST
from skillgauge.catalog.refusals import DESCRIBING, GUARD_EVENTS, Refusal
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.hosts.cache import NO_CACHE, AnswerCache, folder_key, stamp_of
from skillgauge.hosts.claude import binary
from skillgauge.lint.findings import Finding, FormResult, Inspection
from skillgauge.lint.rules.raised import PLUGIN_VALIDATE, VALIDATOR_UNAVAILABLE
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import CannotMeasure
from skillgauge.settings.links import link_out
from skillgauge.settings.schemas import Json
from skillgauge.settings.severity import Severity

_MOST_AT_ONCE = 4
_PART_KEYS = ("file", "type", "errors", "warnings")
# The validator's names for faults of a whole file, and for the fields that our rules require.
_OUR_KEY_PATHS = ("frontmatter", "description", "name", "json", "file")
# Advice on optional fields and on links, a key that is ignored and resembles none, and a guide for contributors.
_HARMLESS = re.compile(r"^No |symlink|^Unknown field (?!.*(?i:did you mean))|CLAUDE(\.local)?\.md|not kebab-case")


def run_validator(
    target: Target, groups: Sequence[Group], answers: AnswerCache | None = None
) -> list[Json | CannotMeasure]:
    """Validate each plugin, marketplace and skills folder once, and return each report or why there is none."""
    answers = answers or NO_CACHE
    paths = list(dict.fromkeys(path for group in groups for path in _paths_to_validate(group, target.root)))
    is_cached = answers.reads or answers.writes
    if paths and is_cached:
        try:
            answers = answers.within(stamp_of(binary.find_binary()), binary.version())
        except CannotMeasure as error:
            return [error]

    def report_on(path: Path) -> Json | CannotMeasure:
        # A .claude folder is never read for a key, since it may hold logins and transcripts.
        content_key = folder_key(_folder_of(path)) if is_cached and path.name != ".claude" else None
        key = digest(str(path), content_key) if content_key else None
        if saved := answers.recall(key, Json):
            return saved
        try:
            report = _without_links_out(binary.validate(path), _folder_of(path))
        except CannotMeasure as error:
            return error
        answers.keep(key if _quotes_nothing(report) else None, report)
        return report

    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        return list(pool.map(report_on, paths))


def _folder_of(path: Path) -> Path:
    return path.parent.parent if path.suffix == ".json" else path


def _affects_users(level: str, message: str) -> bool:
    return not (_HARMLESS.search(message) if level == "warnings" else message.startswith("No manifest"))


def _quotes_nothing(report: Json) -> bool:
    """Tell whether a report is safe to save. A JSON parser's error quotes the file, which may hold a password."""
    return not any(error.get("path") == "json" for part in report["contents"] for error in part.get("errors", ()))


def _without_links_out(report: Json, folder: Path) -> Json:
    """Return a report without the files that a link leads out to.

    The validator follows some links, and its messages may quote what it read. Our own rules report those links.
    """
    parts = {Path(part["file"]): part for part in (report.get("manifest"), *report.get("contents", ())) if part}
    out = {file for file in parts if file.is_relative_to(folder) and link_out(file, folder)}
    kept = (part for file, part in parts.items() if file not in out)
    return {"contents": [{key: part[key] for key in _PART_KEYS if key in part} for part in kept]}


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


def with_validator_findings(reports: Sequence[Json | CannotMeasure], own: Inspection, target: Target) -> Inspection:
    """Add the validator's findings to ours. They change no value, and are never errors on a skill."""
    skills = {skill.file: skill for group in target.groups for skill in group.skills}
    covered = {finding.file for finding in own.shared}
    with_dead_hooks = {finding.file for finding in own.shared if finding.rule == "dead-hook"}
    refusals = [group.plugin.refusal for group in target.groups if group.plugin and group.plugin.refusal]
    forms, shared = dict(own.forms), list[Finding]()
    for (file, kind, key_path, message), severity in _merged_messages(reports).items():
        fix = f"See {key_path} in {file.name}; claude plugin validate reports this"
        finding = PLUGIN_VALIDATE.finding(message=message, fix=fix, file=file)
        if skill := skills.get(file):
            if skill in forms and not _is_known(skill, forms[skill], key_path):
                finding = replace(finding, line=skill.front.line_of(key_path))
                forms[skill] = replace(forms[skill], findings=(*forms[skill].findings, finding))
        elif kind == "skill" and file.name.lower() == "skill.md":
            continue  # a skill that the user's ignore files leave out
        else:
            is_refusal = severity == "error" and any(_is_same_fault(refusal, file, key_path) for refusal in refusals)
            is_ours = is_refusal or (key_path.startswith("hooks") and file in with_dead_hooks)
            if not is_ours and not (key_path in _OUR_KEY_PATHS and file in covered):
                shared.append(replace(finding, severity=severity))
    if failure := next((report for report in reports if isinstance(report, CannotMeasure)), None):
        fix = "Install or repair Claude Code, or pass --no-validate"
        message = f"the manifests were not validated: {failure}"
        shared.append(VALIDATOR_UNAVAILABLE.finding(message=message, fix=fix, file=target.root))
    return replace(own, forms=forms, shared=(*own.shared, *shared))


def _is_same_fault(refusal: Refusal, file: Path, key_path: str) -> bool:
    """Tell whether one of the validator's errors is the fault that `broken-plugin` already reports.

    A marketplace's report also has its plugins' faults, under a key such as "plugins[0] plugin.json → version".
    """
    if refusal.file != file and not ("→" in key_path and refusal.file.name in key_path):
        return False
    is_of_hooks = refusal.file.parent.name != MANIFEST.parent.name or refusal.key in GUARD_EVENTS
    return refusal.key is None or refusal.key in key_path or (is_of_hooks and "hooks" in key_path)


def _merged_messages(reports: Sequence[Json | CannotMeasure]) -> dict[tuple[Path, str, str, str], Severity]:
    """Return the severity of each (file, kind of file, path of the key, message). A key's messages are joined."""
    by_key: dict[tuple[Path, str, str, Severity], dict[str, None]] = {}
    levels: dict[str, Severity] = {"errors": "error", "warnings": "warning"}
    for part in (part for report in reports if isinstance(report, dict) for part in report["contents"]):
        for level, severity in levels.items():
            for entry in part.get(level, ()):
                key_path, message = str(entry.get("path")), str(entry.get("message"))
                if _affects_users(level, message):
                    file = Path(part["file"])
                    weight = "warning" if _only_describes(file, key_path) else severity
                    by_key.setdefault((file, part.get("type"), key_path, weight), {})[message] = None
    # A marketplace's report repeats what its plugins' own reports say.
    said = {message for key, messages in by_key.items() if "→" not in key[2] for message in messages}
    return {
        (file, kind, key_path, "; ".join(messages)): severity
        for (file, kind, key_path, severity), messages in by_key.items()
        if "→" not in key_path or not said.issuperset(messages)
    }


def _only_describes(file: Path, key_path: str) -> bool:
    """Tell whether a field only describes a plugin. The validator fails a bad one, yet the plugin loads."""
    owner, _, key = key_path.rpartition(" → ")
    return (owner or file.name).endswith(MANIFEST.name) and re.split(r"[.\[]", key)[0] in DESCRIBING


def _is_known(skill: Skill, form: FormResult, key_path: str) -> bool:
    """Tell whether one of our findings is about the same field, or the skill does not load anyway."""
    if skill.load_problem:
        return True
    rules = ("invalid-value", "invalid-name", "missing-description")
    if key_path.startswith("hooks") and any(finding.rule == "dead-hook" for finding in form.findings):
        return True
    return any(finding.rule in rules and finding.line == skill.front.line_of(key_path) for finding in form.findings)
