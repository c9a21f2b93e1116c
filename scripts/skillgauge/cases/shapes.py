"""Bringing a row's keys into our own shape. The keys themselves are data, in `words` and in `TEXT_CHECKS`."""

from collections.abc import Callable

from skillgauge.cases import words
from skillgauge.cases.document import Fields, Node, items_of, placed
from skillgauge.cases.graders import TEXT_CHECKS

READ_KEYS = words.LABEL_KEYS | words.TASK_KEYS
READ_KEYS |= {*words.UNWANTED_SKILL_KEYS, *words.ALTERNATIVE_KEYS, *words.CHECK_KEYS}
_LIFTED_KEYS = {*READ_KEYS, *TEXT_CHECKS, *words.SENTENCE_KEYS}


def in_our_shape(written: Fields, is_skill: Callable[[str], bool]) -> Fields:
    """Lift nested labels and checks, and put other tools' checks under `assertions`. No key is dropped."""
    fields = dict(written)
    for outer in (key for key in words.WRAPPER_KEYS if key in written and written[key].mapping):
        for inner, node in fields.pop(outer).fields.items():
            known = (key for key in (inner, f"expected{inner}") if key in _LIFTED_KEYS and key not in fields)
            fields[next(known, f"{outer}.{inner}")] = node
    for key, node in list(fields.items()):
        texts = [item.value for item in items_of(node) if isinstance(item.value, str) and item.value.strip()]
        if not texts or len(texts) < len(node.as_list):
            continue
        if key in words.IF_A_SKILL and words.IF_A_SKILL[key] not in fields and any(map(is_skill, texts)):
            fields[words.IF_A_SKILL[key]] = fields.pop(key)
        elif key in TEXT_CHECKS or (key in words.SENTENCE_KEYS and any(map(words.is_sentence, texts))):
            checks = [_as_check(key, item) for item in fields.pop(key).as_list]
            fields["assertions"] = Node([*items_of(fields.get("assertions")), *checks], node.line)
    return fields


def with_inherited(outer: Fields, own: Fields) -> Fields:
    """Merge what a row inherits with its own keys. Files, checks and commands add up; else the row wins."""
    if not outer:
        return own
    replaced = {*words.HISTORY_KEYS} if own.keys() & words.HISTORY_KEYS else set()
    if own.keys() & {*words.EXPECTED_SKILL_KEYS, *words.VAGUE_KEYS}:
        replaced |= words.LABEL_KEYS
    replaced |= words.FLAG_KEYS if own.keys() & words.FLAG_KEYS else set()
    replaced |= {*words.EXPECTED_SKILL_KEYS} if own.keys() & words.SKILL_KEYS else set()
    fields = {key: node for key, node in outer.items() if key not in replaced} | own
    for key in outer.keys() & own.keys():
        if key in words.FILE_KEYS or key in words.CHECK_KEYS:
            fields[key] = Node([*items_of(outer[key]), *items_of(own[key])], own[key].line)
        elif key == "commands" and isinstance(outer[key].value, dict) and isinstance(own[key].value, dict):
            fields[key] = Node(outer[key].value | own[key].value, own[key].line)
    return fields


def _as_check(key: str, item: Node) -> Node:
    """Text that YAML may have cut short stays as it is, so that it is refused later."""
    return placed(TEXT_CHECKS[key](item.value), item.line) if key in TEXT_CHECKS and not item.lost else item
