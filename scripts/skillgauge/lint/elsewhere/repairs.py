"""The repairs that make another host load a skill. Claude Code reads the same settings afterwards."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from skillgauge.catalog.edit import Repair, editable_text, field_span, set_field, splice
from skillgauge.catalog.frontmatter import Frontmatter, parse_frontmatter
from skillgauge.catalog.other_hosts import COPILOT, OtherHost
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group, Target
from skillgauge.lint.elsewhere.check import check_other_hosts
from skillgauge.lint.elsewhere.parsing import parse
from skillgauge.lint.findings import Finding
from skillgauge.lint.rules.loading import is_parsed
from skillgauge.settings.errors import BadInput

_PLAIN_NAME = re.compile(r"[a-z][a-z0-9-]{0,63}")


def host_repairs(target: Target, in_play: Mapping[Group, list[OtherHost]]) -> Iterator[tuple[Skill, dict[str, Repair]]]:
    """Yield each skill that another host would skip, with the repairs of its SKILL.md by their rule."""
    for skill, findings in check_other_hosts(target, in_play)[0].items():
        repairs: dict[str, Repair] = {}
        for finding in findings if is_parsed(skill) else ():
            if finding.rule == "host-skips-file" and "unportable-yaml" in finding.same_as:
                repairs[finding.rule] = lambda data: data.removeprefix(codecs.BOM_UTF8)
            elif finding.rule == "host-refuses-yaml":
                repairs[finding.rule] = _quote_values
            elif finding.rule == "host-refuses-field":
                repairs[finding.rule] = partial(_retype_fields, skill, findings)
        if repairs:
            yield skill, repairs


def _front(data: bytes) -> Frontmatter:
    return parse_frontmatter(editable_text(data))


def _written(front: Frontmatter, key: str) -> str:
    return front.source[slice(*span)].strip() if (span := field_span(front, key)) else ""


def _quote_values(data: bytes) -> bytes:
    """Quote the values that Claude Code quotes for itself when YAML fails, those that YAML would misread first."""
    front = _front(data)
    fields, refusals = parse(COPILOT, front.source)
    misread = [field.key for field in fields if field.node.value != _written(front, field.key)]
    for key in (*misread, *(refusal.key for refusal in refusals)) if refusals else ():
        if key and front.fields.get(key) == (written := _written(front, key)):
            with suppress(BadInput):  # the finding stays, and says what to do by hand
                data = set_field(data, key, written)
    return data


def _retype_fields(skill: Skill, findings: list[Finding], data: bytes) -> bytes:
    refused = [finding for finding in findings if finding.rule == "host-refuses-field"]
    keys = {key for key, line in skill.front.key_lines if any(finding.line == line for finding in refused)}
    hint = _written(_front(data), "argument-hint")
    if "argument-hint" in keys and "\n" not in hint and " #" not in hint:
        with suppress(BadInput):
            data = set_field(data, "argument-hint", hint)
    for key in keys & {"user-invocable", "disable-model-invocation"}:
        front = _front(data)
        if front.flag(key) is not None and (span := field_span(front, key)) and "#" not in _written(front, key):
            start = front.whole.index("\n") + 1
            data = splice(data, [(start + span[0], start + span[1], f" {str(front.flag(key)).lower()}")])
    return _with_name(skill, data) if any("missing-name" in finding.same_as for finding in refused) else data


def _with_name(skill: Skill, data: bytes) -> bytes:
    """Add the folder's name, unless the skill is the root of a repository, which a clone may call anything."""
    front, name = _front(data), skill.folder.name
    if "name" in front.fields or not _PLAIN_NAME.fullmatch(name) or (skill.folder / ".git").exists():
        return data
    start = front.whole.index("\n") + 1
    named = splice(data, [(start, start, f"name: {name}\n")])
    return named if _front(named).fields == {**front.fields, "name": name} else data
