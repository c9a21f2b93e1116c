"""Reading one file in any format. If it gives no cases, this decides between a warning and silence."""

import os
import re
from collections.abc import Iterator

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Malformed, Node, in_file, parse_data
from skillgauge.cases.find import DATA, TABLES, Certainty, has_foreign_mark, has_prompts
from skillgauge.cases.formats import read_foreign
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import Message, ParsedFile
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, read_case
from skillgauge.cases.rows import RowReader
from skillgauge.cases.table import IsSkill, parse_table, promptfoo_table
from skillgauge.settings.files import LinkLeadsOut, read_text

# Counting these refuses a huge set before YAML takes seconds to parse it.
_ONCE_IN_A_CASE = ("should_trigger:", 'should_trigger":', "expect:", "query:", "prompt:")
_SHAPES = 'expected rows such as {"query": "...", "should_trigger": true}, or lines of prompt<TAB>skill'
_ABOUT_CASES = re.compile(r"eval|case|trigger|rout|scenario|prompt")
_CASE_LISTS = frozenset({"cases", "testcases", "tests", "evals", "evaluations", "scenarios", "routes", "triggers"})
_PROMPT_LISTS = ("prompts", "queries", "utterances", "phrases", "positive", "negative", "positives", "negatives")


def read_file(location: FileLocation, certainty: Certainty) -> ParsedFile:
    """Return what a file holds. Results and unrelated data give nothing, unless the user named the file."""
    file = location.file
    if location.link and os.path.isdir(file):
        return ParsedFile(warnings=[Message(1, f"the folder {LinkLeadsOut(file, location.link).reason}")])
    try:
        with in_file(file):
            if location.link:
                raise LinkLeadsOut(file, location.link)
            if file.name in (CASE_FILE, PROMPT_FILE) and (folder := read_case(file)):
                is_case = folder.rows or certainty is not Certainty.POSSIBLE or _is_expected(location)
                return folder if is_case else ParsedFile()
            return _read_rows(location, certainty)
    except Malformed as error:
        unread = ParsedFile(unread=Message(error.line, str(error), str(error.file or "")))
    is_cases = certainty >= Certainty.LIKELY or location.named_by or (not location.link and has_foreign_mark(file))
    return unread if is_cases or (_is_expected(location) and has_prompts(file)) else ParsedFile()


def _read_rows(location: FileLocation, certainty: Certainty) -> ParsedFile:
    file, is_case_file = location.file, certainty >= Certainty.CERTAIN
    text = read_text(file)
    if "\0" in text:
        raise Malformed("the file is binary or UTF-16; save it as UTF-8 text")
    if max(map(text.count, _ONCE_IN_A_CASE)) > MAX_CASES:
        raise Malformed(TOO_MANY)
    suffix, looks_like_json = file.suffix.lower(), re.match(r'\s*(?:\[\s*)?\{\s*"', text)
    is_table = suffix in TABLES or not (suffix in DATA or looks_like_json)
    names, parsed = location.covered, ParsedFile(is_table=is_table)
    is_named = bool(location.named_by)
    tree = promptfoo_table(text, is_named=is_named) if is_table else parse_data(file, text, parsed.leave_out)
    if tree and (foreign := read_foreign(location, tree, is_given=certainty is Certainty.GIVEN)):
        foreign.faults += parsed.faults
        return foreign
    if is_table or not tree:
        is_expected = _is_expected(location)
        tree = parse_table(text, names.has_target, parsed, is_case_file=is_case_file, is_expected=is_expected)
    about_triggers = certainty is Certainty.GIVEN or (is_case_file and words.plain(file.stem) != "evals")
    RowReader(parsed, location, is_case_file=about_triggers).read(tree)

    if "triggerrate" in parsed.outcome_keys or (parsed.outcome_keys and not is_case_file):
        if certainty is Certainty.GIVEN:
            raise Malformed("the file holds the results of a run; pass the cases that it was run on")
        return ParsedFile()
    if parsed.rows or parsed.unread:
        return parsed
    return (_of_named_file if is_case_file else _of_other_file)(location, certainty, parsed, tree)


def _of_named_file(location: FileLocation, certainty: Certainty, parsed: ParsedFile, tree: Node) -> ParsedFile:
    """Decide what to report of a file that gave no trigger case, although its name says that it holds cases."""
    if parsed.tasks and not parsed.faults and "trigger" in f"{location.file.parent.name}/{location.file.name}".lower():
        raise Malformed(f"no case has a label; {_SHAPES}", parsed.tasks[0].line)
    if parsed.tasks or parsed.faults:
        return parsed
    if not _is_empty(tree) or certainty is Certainty.GIVEN:
        raise Malformed("the file holds no cases" if _is_empty(tree) else f"no known shape: {_SHAPES}")
    return ParsedFile(warnings=[Message(1, "the file holds no cases")])


def _of_other_file(location: FileLocation, certainty: Certainty, parsed: ParsedFile, tree: Node) -> ParsedFile:
    """Decide what to report of a file that gave no trigger case, and was picked only for its content or place."""
    names = location.covered
    is_sure = certainty is Certainty.LIKELY or location.named_by is not None
    names_a_skill = location.place and any(names.has(task.skill or "") for task in parsed.tasks)
    if not (is_sure or _is_expected(location) or names_a_skill):
        return ParsedFile()
    tasks = [task for task in parsed.tasks if task.says_what_to_expect]
    if is_sure or location.place == "evals" or any(task.fields.keys() & words.SURE_PROMPT_KEYS for task in tasks):
        if any(task.prompt for task in tasks):
            return parsed
        if parsed.faults:
            return ParsedFile(unread=parsed.faults[0]._replace(cases=0))
    is_result = not words.RESULT_KEYS.isdisjoint(tree.fields)
    lines = [] if is_result else _lookalikes(tree, "cases", names.has)
    if line := next(iter(lines), 1 if location.named_by else None):
        advice = f"{_SHAPES}. Tasks with only a prompt go in evals.json or evals.yaml" if parsed.tasks else _SHAPES
        return ParsedFile(unread=Message(line, f"it looks like cases, but has no known label or check; {advice}"))
    return ParsedFile()


def _is_expected(location: FileLocation) -> bool:
    """Tell whether a file lies where cases are kept. A test folder has the tests of programs too."""
    name = location.file.stem.lower()
    if location.place != "tests":
        return location.place == "evals"
    if location.home:
        return bool(_ABOUT_CASES.search(name))
    return bool(location.named_after or re.search("trigger|skill", name))


def _is_empty(tree: Node) -> bool:
    """Tell whether a file has a place for cases and none in it yet."""
    lists = [node.value for node in tree.value.values()] if isinstance(tree.value, dict) else [tree.value]
    return tree.value is None or ([] in lists and not any(value and isinstance(value, list | dict) for value in lists))


def _lookalikes(node: Node, name: str, is_skill: IsSkill) -> Iterator[int]:
    """Yield the line of each thing that looks like a case, and not like settings or results."""
    if isinstance(node.value, dict):
        for key, child in node.value.items():
            if words.plain(key) not in words.RESULT_KEYS:
                is_sorted = words.plain(name).endswith(_PROMPT_LISTS)  # such as prompts by their language
                yield from _lookalikes(child, name if is_sorted else key, is_skill)
    elif isinstance(node.value, list):
        key = words.plain(name)
        is_prompt_list = key.endswith(_PROMPT_LISTS) or key.startswith("should")
        for item in node.value:
            if isinstance(item.value, dict):
                fields = {key: child.value for key, child in item.fields.items()}
                if words.RESULT_KEYS.isdisjoint(fields):
                    is_row = _has_prompt(fields) or (key in _CASE_LISTS and _pairs_with_skill(fields, is_skill))
                    yield from [item.line] if is_row else _lookalikes(item, name, is_skill)
            elif words.is_sentence(item.value) and (is_prompt_list or is_skill(name)):
                yield item.line


def _has_prompt(fields: dict[str, object]) -> bool:
    """Tell whether a row has a prompt. Data sets use keys such as `input` too, so those need an expectation."""
    keys = [key for key in words.PROMPT_KEYS if words.is_sentence(fields.get(key))]
    expects = any(key.startswith(("should", "rubric", "criteria", "grader", "assert")) for key in fields)
    return any(expects or key in words.SURE_PROMPT_KEYS for key in keys)


def _pairs_with_skill(fields: dict[str, object], is_skill: IsSkill) -> bool:
    values = [value for key, value in fields.items() if key not in ("name", "id", "path", "description", "summary")]
    return any(map(words.is_sentence, values)) and any(isinstance(value, str) and is_skill(value) for value in values)
