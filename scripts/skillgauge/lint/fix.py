"""`lint --fix`: the repairs that cannot change what a skill means. Nothing here writes a file."""

import os
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from skillgauge.catalog.edit import Repair, editable_text, set_field, splice
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.markdown import count_lines
from skillgauge.catalog.other_hosts import hosts_in_play
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.contents import LONG_FILE_LINES, add_contents, has_contents
from skillgauge.lint.faults import Fault, as_a_word
from skillgauge.lint.leads import path_faults
from skillgauge.lint.levels import configured_levels
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill, make_page
from skillgauge.lint.name_faults import name_faults
from skillgauge.lint.paths import backslash_paths, with_slashes
from skillgauge.lint.rules.fields import cut_by_comment, may_hold_a_comment, misspelt_keys
from skillgauge.lint.rules.loading import is_parsed
from skillgauge.lint.uses import WARNS
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import Unreadable, read_bytes

# Spelling one of these right would grant tools or start running commands, which is for the author to decide.
_KEYS_THAT_GRANT = ("allowed-tools", "hooks")
_OF_NO_MODEL = frozenset({"misspelt-key", "description-cut-by-comment", "backslash-path", "missing-contents"})


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A file's bytes before and after the repairs of `rules`."""

    file: Path
    before: bytes
    after: bytes
    rules: tuple[str, ...]


def plan_fixes(target: Target, only: Set[str] | None = None) -> list[Edit]:
    """Return an edit for each file that can be repaired. Once they are written, there is nothing more to plan.

    A file that a link leads to outside the target is left alone, as are examples and templates, and a rule that is
    off or ignored there. With `only`, just those of Claude Code's rules are repaired, and just in the skills.
    """
    level_of = configured_levels(target.config)
    root = Path(os.path.realpath(target.root))
    edits: dict[Path, Edit] = {}
    of_models = () if only and only <= _OF_NO_MODEL else _of_models(target, with_groups=not (only or target.named))
    for file, repairs in (*of_models, *_readable(target, with_hosts=not only)):
        if not (repairs := {name: repair for name, repair in repairs.items() if not only or name in only}):
            continue
        real = Path(os.path.realpath(file))
        if not real.is_relative_to(root):
            continue
        edit = edits.get(real) or Edit(file=file, before=(data := read_bytes(file)), after=data, rules=())
        for name, repair in repairs.items():
            if level_of(name, file) != "off" and (repaired := repair(edit.after)) != edit.after:
                edits[real] = edit = replace(edit, after=repaired, rules=tuple(dict.fromkeys((*edit.rules, name))))
    return list(edits.values())


def _of_models(target: Target, *, with_groups: bool) -> Iterator[tuple[Path, dict[str, Repair]]]:
    """Yield the certain repairs of paths and names. They go by line, so they come before any that adds lines."""
    skills = (LintedSkill(skill=skill, group=target.group_of[skill]) for skill in filter(is_parsed, target.skills))
    every: Iterator[LintedSkill | Group] = chain(skills, target.groups if with_groups else ())
    for checked in every:
        for fault in (*path_faults(checked), *name_faults(checked)):
            if fault.edit:
                yield fault.file, {fault.rule: partial(_respell, fault)}


def _respell(fault: Fault, data: bytes) -> bytes:
    old, new = fault.edit or ("", "")
    if old == "\r\n":
        return data.replace(b"\r\n", b"\n")
    text = editable_text(data)
    start = sum(len(line) + 1 for line in text.split("\n")[: fault.line - 1])
    if fault.file.suffix == ".json":
        old, new = old.replace('"', '\\"'), new.replace('"', '\\"')
    line = text[start:].partition("\n")[0]
    found = (hit for hit in re.finditer(as_a_word(old), line) if not WARNS.search(line, 0, hit.start()))
    spans = [(start + hit.start(), start + hit.end(), new) for hit in found]
    # A name may stand on its line as an ordinary word too.
    edited = splice(data, spans) if len(spans) == 1 or "/" in old else data
    return edited if parse_frontmatter(editable_text(edited)).state == parse_frontmatter(text).state else data


def _readable(target: Target, *, with_hosts: bool) -> Iterator[tuple[Path, dict[str, Repair]]]:
    for skill, path, repairs in _candidates(target, with_hosts=with_hosts):
        with suppress(Unreadable):
            skill.read(path)  # refuses binary files, and links that lead out
            yield skill.folder / path, repairs


def _candidates(target: Target, *, with_hosts: bool) -> Iterator[tuple[Skill, str, dict[str, Repair]]]:
    """Yield each file that may be repaired: its skill, its path there, and its repairs by the name of their rule."""
    of_hosts: dict[Skill, dict[str, Repair]] = {}
    if with_hosts and (in_play := hosts_in_play(target, target.groups)):
        from skillgauge.lint.elsewhere.repairs import host_repairs

        of_hosts = dict(host_repairs(target, in_play))
    for skill in filter(is_parsed, target.skills):
        linted = LintedSkill(skill=skill)
        of_fields = {
            **of_hosts.pop(skill, {}),
            "misspelt-key": _respell_keys,
            "description-cut-by-comment": _quote_descriptions,
        }
        yield skill, skill.file_name, {**of_fields, "backslash-path": partial(_turn_slashes, linted, skill.file_name)}
        for page in linted.references:
            if (page.lines > LONG_FILE_LINES or "\\" in page.markdown.text) and not linted.is_sample(page):
                turn_slashes = partial(_turn_slashes, linted, page.path)
                yield skill, page.path, {"backslash-path": turn_slashes, "missing-contents": _insert_contents}
    yield from ((skill, skill.file_name, repairs) for skill, repairs in of_hosts.items())


def _respell_keys(data: bytes) -> bytes:
    text = editable_text(data)
    front = parse_frontmatter(text)
    typos = misspelt_keys(front)
    meant = list(typos.values())
    safe = {key: right for key, right in typos.items() if meant.count(right) == 1 and right not in _KEYS_THAT_GRANT}
    lines = text.split("\n", front.body_line)
    changes = []
    for key, line in front.key_lines:
        if key in safe:
            start = sum(len(above) + 1 for above in lines[: line - 1]) + lines[line - 1].index(key)
            changes.append((start, start + len(key), safe[key]))
    edited = splice(data, changes)
    expected = {safe.get(key, key): value for key, value in front.fields.items()}
    return edited if parse_frontmatter(editable_text(edited)).fields == expected else data


def _quote_descriptions(data: bytes) -> bytes:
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
    found = ((start + mention.offset, mention.written) for mention in backslash_paths(linted, make_page(path, body)))
    return splice(data, [(offset, offset + len(written), with_slashes(written)) for offset, written in found])


def _insert_contents(data: bytes) -> bytes:
    text = editable_text(data)
    is_long = count_lines(text) > LONG_FILE_LINES and len(text) <= MAX_CHECKED_CHARS
    if not is_long or has_contents(text) or not (change := add_contents(text)):
        return data
    edited = splice(data, [change])
    return edited if has_contents(editable_text(edited)[:MAX_CHECKED_CHARS]) else data
