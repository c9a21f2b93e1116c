"""Finding prompts and their labels in a JSON or YAML tree of any shape.

A row is an object with a prompt, or a bare string under a key that labels it. It inherits its skill, its label, its
`defaults` and the keys of its scene from whatever encloses it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Fields, Malformed, Node, items_of
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import NO_TASK, Label, ParsedFile, RawTask
from skillgauge.cases.shapes import READ_KEYS, in_our_shape, with_inherited

_SKILL_LIKE = re.compile(r"/?\w+(?:[-:]\w+)+")
_PROMPT_LISTS = {"queries", "prompts", "examples", "cases"}
_ROW_LISTS = {*_PROMPT_LISTS, *words.FLAG_KEYS, *words.VAGUE_LISTS, "evals", "evaluations", "tests"}
_AS_WE_DO = (("xfail", False), ("confidence", "high"))  # ignoring these changes nothing
# Stands for the prompt of a row that has none, until the last user message of its history is read.
IN_HISTORY = "\0"
_NO_PROMPT = 'the case has no prompt; give it as text under "query" or "prompt"'
SWITCHED_OFF = "the case is marked as skipped or disabled"


@dataclass(frozen=True, kw_only=True)
class _Inherited:
    """What the enclosing objects say about a row."""

    skill: str | None = None
    should_trigger: bool | None = None
    among_labelled: bool = False
    among_routes: bool = False
    scene: Fields = field(default_factory=dict)
    defaults: Fields = field(default_factory=dict)


class RowReader:
    """Adds a tree's rows to `parsed`. With `is_case_file`, vague keys such as `expected: true` are labels too."""

    def __init__(self, parsed: ParsedFile, location: FileLocation, *, is_case_file: bool) -> None:
        self.parsed, self.location, self.is_case_file = parsed, location, is_case_file
        self.is_skill = location.covered.has
        self._ignored: dict[str, set[int]] = defaultdict(set)

    def read(self, tree: Node) -> None:
        self._visit(tree, _Inherited())
        for key, lines in self._ignored.items():
            name = ".".join(_written_key(tree, part) or part for part in key.split("."))
            self.parsed.notes[f'the key "{name[:80]}" is ignored'] = lines

    def _fields(self, node: Node, inherited: _Inherited) -> Fields:
        """Return an object's keys. Those of a row are in our own shape, and have the defaults added."""
        if not _prompt(fields := node.fields):
            return fields
        return with_inherited(inherited.defaults, in_our_shape(fields, self.is_skill))

    def _visit(self, node: Node, inherited: _Inherited) -> None:
        if isinstance(node.value, list):
            self._visit_list(node.value, inherited)
        elif isinstance(node.value, dict):
            self._visit_object(node, self._fields(node, inherited), inherited)

    def _visit_object(self, node: Node, fields: Fields, inherited: _Inherited) -> None:
        is_bare = not isinstance(node.value, dict)
        if is_bare or _prompt(fields) or (inherited.among_labelled and not _holds_lists(fields)):
            with self.parsed.guard(node.line):
                self._visit_row(node, fields, inherited)
        else:
            self._visit_group(node, fields, inherited)
        if len(self.parsed.rows) > MAX_CASES:
            raise Malformed(TOO_MANY, node.line)

    def _visit_list(self, items: list[Node], inherited: _Inherited) -> None:
        rows = [self._fields(item, inherited) for item in items]
        routes = any(map(self._is_route, rows))
        labelled = inherited.should_trigger is not None or routes or any(map(self._is_labelled, rows))
        inherited = replace(inherited, among_labelled=labelled, among_routes=routes)
        among_tasks = not labelled and any(map(_prompt, rows))
        for item, fields in zip(items, rows, strict=True):
            if among_tasks and _describes_a_result(fields) and not _prompt(fields):
                # A task that lacks its prompt must be reported, and not taken for a group of rows.
                self.parsed.tasks.append(RawTask(prompt="", line=item.line, skill=inherited.skill, fields=fields))
            elif isinstance(item.value, list):
                self._visit_list(item.value, inherited)
            elif isinstance(item.value, dict):
                self._visit_object(item, fields, inherited)
            elif labelled:
                self._visit_object(item, with_inherited(inherited.defaults, {"prompt": item}), inherited)

    def _visit_group(self, node: Node, fields: Fields, inherited: _Inherited) -> None:
        """Go into an object that is not a row, passing on the skill and the label that it or its keys name."""
        named = _text(fields, ("name", "id"))
        skill = _text(fields, (*words.SKILL_KEYS, *words.EXPECTED_SKILL_KEYS))
        is_by_skill = inherited.should_trigger is not None and any(map(self.is_skill, node.value))
        scene_keys = () if is_by_skill else fields.keys() & words.SCENE_KEYS
        scene = {key: fields[key] for key in scene_keys if not _holds_rows(fields[key])}
        given = fields.get("defaults", Node(None, 1)).fields
        defaults = {key: child for key, child in given.items() if key not in (*words.PROMPT_KEYS, "name", "id")}
        passed_on = {*scene, *(["defaults"] if defaults else [])}
        children = {name: child for name, child in node.value.items() if words.plain(name) not in passed_on}
        inherited = _Inherited(
            scene=with_inherited(inherited.scene, scene),
            defaults=with_inherited(inherited.defaults, in_our_shape(defaults, self.is_skill)),
            skill=skill or (named if named and self.is_skill(named) else inherited.skill),
            should_trigger=inherited.should_trigger,
        )
        own = next((_must_fire(key, words.flag(fields[key].value)) for key in _scalar_flags(fields)), None)
        keyed_by_skill = any(self.is_skill(key) and not words.is_generic(key) for key in children)
        barren: Fields = {}
        for name, child in children.items():
            key, inner, before = words.plain(name), inherited, self._found()
            if key in words.FLAG_KEYS:
                inner = replace(inherited, should_trigger=key in words.MUST_KEYS)
            elif self.is_case_file and key in words.VAGUE_LISTS:
                inner = replace(inherited, should_trigger=words.VAGUE_LISTS[key])
            elif keyed_by_skill and (words.is_none(name) or not words.is_generic(name)):
                inner = replace(inherited, skill=name)
            elif key not in _PROMPT_LISTS:
                inner = replace(inherited, should_trigger=None)
            elif own is not None:
                inner = replace(inherited, should_trigger=own)
            self._visit(child, inner)
            barren |= {key: child} if before == self._found() else {}
        if len(barren) < len(children):
            self._ignore({key: child for key, child in barren.items() if key not in words.LABEL_KEYS})

    def _found(self) -> int:
        return len(self.parsed.rows) + len(self.parsed.tasks) + len(self.parsed.faults)

    def _ignore(self, unread: Fields, line: int | None = None) -> None:
        for key, node in unread.items():
            is_set = node.value not in (None, "", [], {}) and (key, node.value) not in _AS_WE_DO
            if is_set and ("." in key or words.LIKE_AN_EXPECTATION.match(key)):
                self._ignored[key].add(line or node.line)

    def _visit_row(self, node: Node, fields: Fields, inherited: _Inherited) -> None:
        parsed, line = self.parsed, node.line
        parsed.outcome_keys |= fields.keys() & words.OUTCOME_KEYS
        labels, alternatives = _with_alternatives(list(self._labels(fields, inherited)), fields)
        unwanted = [(name, False) for key in words.UNWANTED_SKILL_KEYS if key in fields for name in _names(fields[key])]
        if not (prompt := _prompt(fields)) or _is_switched_off(fields):
            raise Malformed(SWITCHED_OFF if prompt else _NO_PROMPT, line)
        vague, fields = self._vague_label(fields, inherited), with_inherited(inherited.scene, fields)
        is_task, wanted = _describes_a_result(fields), [skill for skill, must in labels if must]
        if inherited.among_labelled and not (labels or unwanted or is_task or fields.keys() & words.TASK_KEYS):
            raise Malformed("the case has no label; add should_trigger: true or false", line)
        unread = (fields.keys() - READ_KEYS).union([key for key in words.EXPECTED_SKILL_KEYS if key in fields][1:])
        self._ignore({key: child for key, child in fields.items() if key in unread and child is not vague}, line)
        every = dict.fromkeys((*labels, *_with_alternatives([*unwanted], {})[0]))
        parsed.add_triggers(prompt, line, every, alternatives, fields)
        if not labels and (is_task or not unwanted):
            listed = [item.value for item in items_of(fields.get("skills"))]
            skill = _text(fields, words.SKILL_KEYS) or words.first_text([] if listed[1:] else listed) or inherited.skill
            parsed.tasks.append(RawTask(prompt=prompt, line=line, skill=skill, fields=fields))
            if inherited.among_labelled and not unwanted:
                parsed.warn(line, "no trigger label, unlike the cases beside it, so it is read as a task case")
        elif is_task and wanted and not words.is_none(wanted[0]):
            parsed.tasks.append(RawTask(prompt=prompt, line=line, skill=wanted[0], fields=fields))
        elif is_task:
            parsed.note(line, NO_TASK)

    def _labels(self, fields: Fields, inherited: _Inherited) -> Iterator[Label]:
        """Yield each (skill, must it fire) that a row states."""
        own_skill = _text(fields, words.SKILL_KEYS) or inherited.skill
        expected = next((fields[key] for key in words.EXPECTED_SKILL_KEYS if key in fields), None)
        expected = expected or _first_of_any(fields)
        must = inherited.should_trigger
        flags = [key for key in fields if key in words.FLAG_KEYS]
        for key in flags:
            if (said := words.flag(fields[key].value)) is not None:
                must = _must_fire(key, said)
            else:
                yield from ((name, key in words.MUST_KEYS) for name in self._flagged_names(fields[key], own_skill))
        if vague := self._vague_label(fields, inherited):
            if (said := words.flag(vague.value)) is not None:
                must = said
            else:
                expected = expected or vague
        names: list[str | None] = [*_names(expected)] if expected else []
        if must:
            if any(map(words.is_none, names or [own_skill])):
                line = (expected or next(iter(fields.values()))).line
                raise Malformed('the case must trigger, yet its skill is "none"', line)
            yield from ((name, True) for name in names or [own_skill])
        elif must is not None:
            # Beside the row's own skill, the expected skill of a negative is the one that should fire in its place.
            is_own = not names or (own_skill and not all(map(words.is_none, names)))
            yield from ((name, False) for name in ([own_skill] if is_own else names))
        elif expected and expected.value == "":
            raise Malformed("the case has no label; name the skill that must fire, or write none", expected.line)
        elif names:
            yield from ((name, True) for name in names)
        elif expected and not flags:  # in one skill's own cases, null speaks only for that skill
            is_own = self.is_skill(own_skill) if own_skill else bool(self.location.named_after)
            yield (own_skill, False) if is_own else ("none", True)

    def _vague_label(self, fields: Fields, inherited: _Inherited) -> Node | None:
        has_flag = any(words.flag(fields[key].value) is not None for key in _scalar_flags(fields))
        return None if has_flag else self._vague(fields) or self._route(fields, inherited)

    def _flagged_names(self, node: Node, own_skill: str | None) -> list[str]:
        """Return the skills in a label that holds names in place of true or false."""
        if node.value in ("", None):
            raise Malformed("the case has no label; write true or false", node.line)
        names = _names(node)
        for name in names:
            if not (name == own_skill or words.is_none(name) or self._is_named(name) or _SKILL_LIKE.fullmatch(name)):
                raise Malformed(f'cannot read the label "{name[:60]}"; write true or false', node.line)
        return names

    def _vague(self, fields: Fields) -> Node | None:
        """Return the value of a key such as `expected`, if that value or the file shows it to be a label."""
        for node in (fields[key] for key in words.VAGUE_KEYS if key in fields):
            value = node.value
            if isinstance(value, str) and (words.plain(value) in words.TRIGGER_WORDS or self._is_named(value)):
                return node
            is_flag = isinstance(value, str | bool) and value not in ("0", "1") and words.flag(value) is not None
            if self.is_case_file and (is_flag or words.is_none(value)):
                return node
        return None

    def _route(self, fields: Fields, inherited: _Inherited) -> Node | None:
        """Return `expect` as a label if other rows name skills there. It may name a missing skill, or be null."""
        for node in (fields[key] for key in ("expect", "expected") if key in fields):
            is_null = node.value is None and inherited.should_trigger is None
            names = [item.value for item in node.as_list]
            is_known = any(isinstance(name, str) and (words.is_none(name) or self._is_named(name)) for name in names)
            is_route = is_null and (self.is_case_file or inherited.among_routes)
            is_route |= inherited.among_routes and all(map(_is_one_name, names))
            if is_route and (is_known or not _describes_a_result(fields)):
                return node
        return None

    def _is_route(self, fields: Fields) -> bool:
        values = (item.value for key in ("expect", "expected") for item in items_of(fields.get(key)))
        return any(_is_one_name(value) and self._is_named(value) for value in values) and bool(_prompt(fields))

    def _is_named(self, label: str) -> bool:
        return self.location.covered.has_target(label.partition("|")[0].strip())

    def _is_labelled(self, fields: Fields) -> bool:
        has_key = fields.keys() & words.EXPECTED_SKILL_KEYS or _first_of_any(fields) or _scalar_flags(fields)
        return bool((has_key or self._vague(fields)) and (_prompt(fields) or not _holds_lists(fields)))


def _is_switched_off(fields: Fields) -> bool:
    """Tell whether a row is switched off. `skip` and `disabled` may hold a reason in place of true."""
    marks = (fields[key].value for key in ("skip", "disabled") if key in fields)
    is_marked = any(mark and words.flag(mark) is not False for mark in marks)
    return is_marked or ("enabled" in fields and words.flag(fields["enabled"].value) is False)


def _written_key(node: Node, plain: str) -> str | None:
    """Return a key as the file spells it."""
    children = node.value if isinstance(node.value, list) else node.mapping.values()
    own = (key for key in node.mapping if words.plain(key) == plain)
    return next(own, None) or next(filter(None, (_written_key(child, plain) for child in children)), None)


def _is_one_name(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) == 1


def _text(fields: Fields, keys: tuple[str, ...]) -> str | None:
    """Return the first text under any of the keys that is not blank."""
    return words.first_text(fields[key].value for key in keys if key in fields)


def _prompt(fields: Fields) -> str | None:
    """Return a row's prompt, or `IN_HISTORY` if it has only a history, whose last user message is the prompt."""
    if (prompt := _text(fields, words.PROMPT_KEYS)) or fields.keys().isdisjoint(words.HISTORY_KEYS):
        return prompt
    is_row = any(key in fields for key in (*READ_KEYS, *words.VAGUE_KEYS))
    is_row = is_row or any("role" in turn.mapping for turn in items_of(fields.get("messages")))
    has_history = any(fields[key].value for key in words.HISTORY_KEYS if key in fields)
    is_group = any(
        (isinstance(node.value, list) and key in _ROW_LISTS) or _holds_rows(node) for key, node in fields.items()
    )
    return IN_HISTORY if is_row and has_history and not is_group else None


def _holds_rows(node: Node) -> bool:
    """Tell whether a value holds labels or prompts. It is then a group of cases, even under a scene's key."""
    if isinstance(node.value, list):
        return any(map(_holds_rows, node.value))
    fields = node.fields
    is_row = _text(fields, words.PROMPT_KEYS) and "role" not in fields and "path" not in fields
    has_label = not fields.keys().isdisjoint((*words.LABEL_KEYS, *words.VAGUE_LISTS))
    inner = (child for key, child in fields.items() if key not in ("content", "stdout"))
    return bool(has_label or (is_row and "type" not in fields) or any(map(_holds_rows, inner)))


def _first_of_any(fields: Fields) -> Node | None:
    """Return the first name under `any_of`, which serves as the label unless the row names its own skill."""
    names = [] if _text(fields, words.SKILL_KEYS) else items_of(fields.get("anyof"))
    return names[0] if names and isinstance(names[0].value, str) else None


def _with_alternatives(labels: list[Label], fields: Fields) -> tuple[list[Label], tuple[str, ...]]:
    """Split labels such as `a|b`. If it must fire, `b` is an alternative to `a`. If not, each is a negative."""
    written = [node.value for key in words.ALTERNATIVE_KEYS for node in items_of(fields.get(key))]
    others = [name for value in written if isinstance(value, str) for name in _either(value)]
    own: list[Label] = []
    for label, must in labels:
        names: list[str | None] = [*_either(label)] if label and "|" in label else [label]
        names.sort(key=words.is_none)
        own += [(name, must) for name in (names[:1] if must else names)]
        others += [name for name in names[1:] if name and must]
    return own, tuple(others)


def _either(label: str) -> list[str]:
    return [name.strip() for name in label.split("|") if name.strip()] or [label]


def _describes_a_result(fields: Fields) -> bool:
    return any(fields[key].value for key in (*words.TASK_KEYS, *words.CHECK_KEYS) if key in fields)


def _holds_lists(fields: Fields) -> bool:
    """Tell whether an object with no prompt is a group of rows, as opposed to a row that lacks one."""
    return any(
        isinstance(node.value, list | dict) and (key in words.FLAG_KEYS or words.is_generic(key))
        for key, node in fields.items()
        if key not in words.PROMPT_KEYS and key not in words.SCENE_KEYS
    ) or any(key in _PROMPT_LISTS for key in fields)


def _scalar_flags(fields: Fields) -> list[str]:
    return [key for key in fields if key in words.FLAG_KEYS and not isinstance(fields[key].value, list | dict)]


def _must_fire(key: str, said: bool | None) -> bool | None:
    return said if said is None or key in words.MUST_KEYS else not said


def _names(node: Node) -> list[str]:
    items = [] if node.value is None else node.as_list
    if not all(isinstance(item.value, str) for item in items):
        raise Malformed("cannot read the label; write true, false or the name of a skill", node.line)
    return [item.value.strip() for item in items if item.value.strip()]
