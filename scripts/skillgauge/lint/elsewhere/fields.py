"""Whether a host loads a SKILL.md, and under which name and description."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from skillgauge.catalog.frontmatter import MAX_FRONTMATTER_BYTES
from skillgauge.catalog.other_hosts import CODEX, OtherHost
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.lint.elsewhere.fault import HostFault
from skillgauge.lint.elsewhere.parsing import Field, Refusal, kind_of, parse, repaired_for_codex
from skillgauge.lint.rules.registry import excerpt
from skillgauge.records.grouping import grouped
from skillgauge.settings.files import Unreadable, read_bytes

_FILE, _YAML, _FIELD = "host-skips-file", "host-refuses-yaml", "host-refuses-field"
_MOST_REFUSALS = 10
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[Tt ]+\d\d?:\d\d:\d\d\S*)?")
_READ_AS = {"seq": "a list", "map": "a mapping", "int": "a number", "float": "a number", "bool": "true or false"}
_HOW_TO_WRITE = {
    "mapping": "Write it as indented key: value lines, or remove it",
    "flag": "Write true or false, with no quotes",
    "texts": "Write the tools as one text in double quotes",
}


def _is_text(node: Node) -> bool:
    return isinstance(node, ScalarNode) and kind_of(node) not in ("null", "bool", "int", "float")


def _is_mapping(node: Node) -> bool:
    if isinstance(node, MappingNode):
        return all(isinstance(key, ScalarNode) for key, _ in node.value)
    return kind_of(node) == "null" and not node.value


def _is_date(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and _DATE.fullmatch(node.value) is not None


_FITS: dict[str, Callable[[Node], bool]] = {
    "scalar": lambda node: isinstance(node, ScalarNode),
    "words": lambda node: isinstance(node, ScalarNode) and kind_of(node) != "null" and bool(node.value.strip()),
    "text": _is_text,
    "text, no date": lambda node: _is_text(node) and not _is_date(node),
    "text or nothing": lambda node: _is_text(node) or kind_of(node) == "null",
    "texts": lambda node: all(map(_is_text, node.value if isinstance(node, SequenceNode) else [node])),
    "flag": lambda node: kind_of(node) == "bool",
    "mapping": _is_mapping,
}


class Reading(NamedTuple):
    """What a host makes of one file. It loads the skill if there are no `faults`."""

    name: str
    description: str
    faults: list[HostFault]


def read_as(host: OtherHost, skill: Skill) -> Reading:
    data = b""
    if not skill.unreadable or "UTF-16" in skill.unreadable:  # any other unreadable file may be a link that leads out
        with suppress(Unreadable):
            data = read_bytes(skill.file)
    faults = list(_file_faults(host, skill, data))
    if skill.unreadable:
        return Reading(skill.name, "", faults)
    opening = re.match(host.opening, skill.text)
    closing = opening and re.compile(host.closing, re.MULTILINE).search(skill.text, opening.end())
    if not (opening and closing):
        cause = "the frontmatter does not end with a line of ---" if opening else "line 1 is not ---"
        fix = "Put the frontmatter at the very top, between two lines that hold only ---"
        same_as = ("missing-frontmatter", "broken-frontmatter")
        return Reading(skill.name, "", [*faults, HostFault(_FILE, cause, fix, 1, same_as=same_as)])
    source = skill.text[opening.end() : closing.start()]
    if len(source) > MAX_FRONTMATTER_BYTES:  # too large to check, as `broken-frontmatter` says
        return Reading(skill.name, "", faults)
    reading = _read_fields(host, source, skill.folder.name, has_bom=data.startswith(codecs.BOM_UTF8))
    if reading.faults and host is CODEX:  # it also tries again when a field has the wrong type
        reading = _read_fields(host, repaired_for_codex(source), skill.folder.name)
    return reading._replace(faults=[*faults, *reading.faults])


def length_in_javascript(text: str) -> int:
    """Count as Copilot does, to which an emoji is two characters."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _file_faults(host: OtherHost, skill: Skill, data: bytes) -> Iterator[HostFault]:
    if skill.file_name != SKILL_FILE:
        fix = f"Rename it to {SKILL_FILE}"
        yield HostFault(_FILE, f"the file is named {skill.file_name}", fix, same_as=("misplaced-skill",))
    if not host.follows_linked_file and os.path.islink(skill.file):
        yield HostFault(_FILE, f"{SKILL_FILE} is a symbolic link", "Link the skill's folder instead, or copy the file")
    encoding: str | None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "legacy" if "\ufffd" in skill.text and data.decode(errors="ignore").encode() != data else None
    if encoding and encoding not in host.encodings:
        yield HostFault(_FILE, "the file is not UTF-8", "Save it as UTF-8", same_as=("not-utf8", "unreadable-skill"))
    if data.startswith(codecs.BOM_UTF8) and "bom" not in host.encodings:
        fix = "Save it as UTF-8 without a byte-order mark"
        yield HostFault(_FILE, "the file starts with a byte-order mark", fix, 1, same_as=("unportable-yaml",))


def _read_fields(host: OtherHost, source: str, folder: str, *, has_bom: bool = False) -> Reading:
    found, refusals = parse(host, source, has_bom=has_bom)
    fields = {field.key: field for field in found}
    faults = [*map(_refused, refusals[:_MOST_REFUSALS]), *_repeats(host, found)]
    for key in host.required:
        if key not in fields and not any(refusal.key in (key, None) for refusal in refusals):
            faults.append(_missing(key, folder))
    misfits = [fields[key] for key, kind in host.kinds.items() if key in fields and not _FITS[kind](fields[key].node)]
    faults += (_misfit(field, host.kinds[field.key], folder) for field in misfits)
    texts = {key: str(field.node.value) for key, field in fields.items() if _FITS["words"](field.node)}
    name, description = texts.get("name", "").strip(), texts.get("description", "")
    if "name" not in (*(field.key for field in misfits), *(refusal.key for refusal in refusals)):
        faults += _name_faults(host, name, fields, folder)
    if (most := host.most_description_chars) and (chars := length_in_javascript(description)) > most:
        cause, fix = f"the description has {chars:,} characters", f"Shorten it to {most:,}"
        faults.append(HostFault(_FIELD, cause, fix, fields["description"].line, same_as=("description-too-long",)))
    return Reading(name if name or "name" in host.required else folder, description, faults)


def _refused(refusal: Refusal) -> HostFault:
    cause = f"{refusal.key or 'the frontmatter'} is not valid YAML ({refusal.problem})"
    fix = "Put the value in double quotes" if refusal.key else "Write it as key: value lines, indented with spaces"
    return HostFault(_YAML, cause, fix, refusal.line, same_as=("unportable-yaml", "broken-frontmatter"))


def _repeats(host: OtherHost, fields: list[Field]) -> Iterator[HostFault]:
    for key, (first, *others) in grouped(fields, lambda field: field.key).items():
        if others and (host.repeatable_keys == "none" or (host.repeatable_keys == "unknown" and key in host.kinds)):
            yield HostFault(_YAML, f"{excerpt(key)} is set twice", "Keep one", first.line, same_as=("duplicate-key",))


def _missing(key: str, folder: str) -> HostFault:
    fix = f"Add name: {folder}" if key == "name" else "Add one that says what the skill does and when to use it"
    return HostFault(_FIELD, f"there is no {key}", fix, 1, same_as=(f"missing-{key}",))


def _misfit(field: Field, kind: str, folder: str) -> HostFault:
    is_empty = kind_of(field.node) == "null" or not str(field.node.value).strip()
    if is_empty and field.key in ("name", "description"):
        return _missing(field.key, folder)
    read_as = "empty" if is_empty else _READ_AS.get(kind_of(field.node), "a date" if _is_date(field.node) else "a text")
    if kind == "texts" and isinstance(field.node, SequenceNode):
        read_as = "a list with more than texts in it"
    fix = _HOW_TO_WRITE.get(kind, "Put the value in double quotes")
    same_as = ("missing-description",) if field.key == "description" else ("invalid-value",)
    return HostFault(_FIELD, f"YAML reads {field.key} as {read_as}", fix, field.line, same_as=same_as)


def _name_faults(host: OtherHost, name: str, fields: Mapping[str, Field], folder: str) -> Iterator[HostFault]:
    line = fields["name"].line if "name" in fields else 1
    if not name and "name" in fields and host.name_pattern:
        yield _missing("name", folder)
        return
    name = name or folder.replace(" ", "-")
    if host.most_name_chars and len(name) > host.most_name_chars:
        cause, fix = f"the name has {len(name)} characters", f"Shorten it to {host.most_name_chars}"
    elif host.name_pattern and not re.fullmatch(host.name_pattern, name):
        cause = f"the name {excerpt(name)} has a character that is not allowed there"
        fix = "Use only a-z, 0-9 and hyphens, and start with a letter"
    else:
        return
    yield HostFault(_FIELD, cause, fix, line, same_as=("invalid-name",))
