"""`lint --fix`: the repairs that cannot change what a skill means. Nothing here writes a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.edit import editable_text, set_field, splice
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import Target
from skillgauge.lint.contents import LONG_FILE_LINES, add_contents, has_contents
from skillgauge.lint.levels import configured_levels
from skillgauge.lint.linted_skill import LintedSkill, make_page
from skillgauge.lint.paths import backslash_paths, with_slashes
from skillgauge.lint.rules.fields import cut_by_comment, may_hold_a_comment, misspelt_keys
from skillgauge.lint.rules.loading import is_parsed
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import Unreadable, read_bytes

# Spelling one of these right would grant tools or start running commands, which is for the author to decide.
_KEYS_THAT_GRANT = ("allowed-tools", "hooks")

Repair = Callable[[LintedSkill, str, bytes], bytes]


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A file's bytes before and after the repairs of `rules`."""

    file: Path
    before: bytes
    after: bytes
    rules: tuple[str, ...]


def plan_fixes(target: Target) -> list[Edit]:
    """Return an edit for each file that can be repaired. Once they are written, there is nothing more to plan.

    A file that a link leads to outside the target is left alone, as are examples and templates, and a rule that is
    off or ignored there.
    """
    level_of = configured_levels(target.config)
    root = Path(os.path.realpath(target.root))
    edits: dict[Path, Edit] = {}
    for linted, path, repairs in _candidates(target):
        file = linted.skill.folder / path
        real = Path(os.path.realpath(file))
        if real in edits or not real.is_relative_to(root):
            continue
        try:
            linted.skill.read(path)  # refuses binary files, and links that lead out
            before = after = read_bytes(file)
        except Unreadable:
            continue
        rules = []
        for name, repair in repairs.items():
            if level_of(name, file) != "off" and (repaired := repair(linted, path, after)) != after:
                after = repaired
                rules.append(name)
        if rules:
            edits[real] = Edit(file=file, before=before, after=after, rules=tuple(rules))
    return list(edits.values())


def _candidates(target: Target) -> Iterator[tuple[LintedSkill, str, dict[str, Repair]]]:
    for skill in filter(is_parsed, target.skills):
        linted = LintedSkill(skill=skill)
        yield linted, skill.file_name, _SKILL_REPAIRS
        for page in linted.references:
            if not linted.is_specimen(page):
                yield linted, page.path, _REFERENCE_REPAIRS


def _respell_keys(linted: LintedSkill, path: str, data: bytes) -> bytes:
    text = editable_text(data)
    front = parse_frontmatter(text)
    slips = misspelt_keys(front)
    meant = list(slips.values())
    safe = {key: right for key, right in slips.items() if meant.count(right) == 1 and right not in _KEYS_THAT_GRANT}
    lines = text.split("\n", front.body_line)
    changes = []
    for key, line in front.key_lines:
        if key in safe:
            start = sum(len(one) + 1 for one in lines[: line - 1]) + lines[line - 1].index(key)
            changes.append((start, start + len(key), safe[key]))
    edited = splice(data, changes)
    expected = {safe.get(key, key): value for key, value in front.fields.items()}
    return edited if parse_frontmatter(editable_text(edited)).fields == expected else data


def _quote_descriptions(linted: LintedSkill, path: str, data: bytes) -> bytes:
    for key in ("description", "when_to_use"):
        front = parse_frontmatter(editable_text(data))
        if (whole := cut_by_comment(front, key)) and not may_hold_a_comment(front, key):
            with suppress(BadInput):  # the finding stays, and says what to do by hand
                data = set_field(data, key, whole)
    return data


def _turn_slashes(linted: LintedSkill, path: str, data: bytes) -> bytes:
    text = editable_text(data)
    body = parse_frontmatter(text).body if path == linted.skill.file_name else text
    start = len(text) - len(body)
    found = backslash_paths(linted, make_page(path, body))
    return splice(
        data, [(start + one.offset, start + one.offset + len(one.written), with_slashes(one.written)) for one in found]
    )


def _insert_contents(linted: LintedSkill, path: str, data: bytes) -> bytes:
    text = editable_text(data)
    page = make_page(path, text)
    if page.cut or page.lines <= LONG_FILE_LINES or has_contents(page.markdown) or not (change := add_contents(text)):
        return data
    edited = splice(data, [change])
    return edited if has_contents(make_page(path, editable_text(edited)).markdown) else data


_SKILL_REPAIRS: dict[str, Repair] = {
    "misspelt-key": _respell_keys,
    "description-cut-by-comment": _quote_descriptions,
    "backslash-path": _turn_slashes,
}
_REFERENCE_REPAIRS: dict[str, Repair] = {"backslash-path": _turn_slashes, "missing-contents": _insert_contents}
