"""Whether a file that no reader understands looks like cases, as opposed to settings, data or results."""

from collections.abc import Callable, Iterator

from skillgauge.cases import words
from skillgauge.cases.document import Node

_CASE_LISTS = frozenset({"cases", "testcases", "tests", "evals", "evaluations", "scenarios", "routes", "triggers"})
_PROMPT_LISTS = ("prompts", "queries", "utterances", "phrases", "positive", "negative", "positives", "negatives")


def first_lookalike(tree: Node, is_skill: Callable[[str], bool]) -> int | None:
    """Return the line of the first thing in a tree that looks like a case."""
    is_result = not words.RESULT_KEYS.isdisjoint(tree.fields)
    return None if is_result else next(_lookalikes(tree, "cases", is_skill), None)


def _lookalikes(node: Node, name: str, is_skill: Callable[[str], bool]) -> Iterator[int]:
    if isinstance(node.value, dict):
        for key, child in node.value.items():
            if words.plain(key) not in words.RESULT_KEYS:
                yield from _lookalikes(child, key, is_skill)
    elif isinstance(node.value, list):
        key = words.plain(name)
        is_prompt_list = key.endswith(_PROMPT_LISTS) or key.startswith("should")
        for item in node.value:
            if isinstance(item.value, dict):
                fields = {key: child.value for key, child in item.fields.items()}
                if words.RESULT_KEYS.isdisjoint(fields):
                    is_row = _has_prompt(fields) or (key in _CASE_LISTS and _pairs_with_skill(fields, is_skill))
                    yield from [item.line] if is_row else _lookalikes(item, name, is_skill)
            elif _is_sentence(item.value) and (is_prompt_list or is_skill(name)):
                yield item.line


def _has_prompt(fields: dict[str, object]) -> bool:
    """A key such as `input` or `question` is as common in a data set, so it needs an expectation beside it."""
    keys = [key for key in words.PROMPT_KEYS if _is_sentence(fields.get(key))]
    expects = any(key.startswith(("should", "rubric", "criteria", "grader", "assert")) for key in fields)
    return any(expects or key in words.SURE_PROMPT_KEYS for key in keys)


def _pairs_with_skill(fields: dict[str, object], is_skill: Callable[[str], bool]) -> bool:
    values = [value for key, value in fields.items() if key not in ("name", "id", "path", "description", "summary")]
    return any(map(_is_sentence, values)) and any(isinstance(value, str) and is_skill(value) for value in values)


def _is_sentence(value: object) -> bool:
    return isinstance(value, str) and (" " in value.strip() or not value.isascii())
