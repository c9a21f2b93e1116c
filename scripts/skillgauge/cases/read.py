"""One file into rows, whatever its format, and what it costs when it turns out to be something else."""

import os
import re
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Malformed, Node, parse_json, parse_yaml
from skillgauge.cases.find import TABLES, Certainty
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, read_case
from skillgauge.cases.rows import ParsedFile, RowReader
from skillgauge.cases.table import parse_table
from skillgauge.settings.files import LinkLeadsOut, Unreadable, read_text, shown

# Counting these refuses a huge set before YAML takes seconds to parse it.
_ONCE_IN_A_CASE = ("should_trigger:", 'should_trigger":', "expect:", "query:", "prompt:")
_SHAPES = 'expected rows such as {"query": "...", "should_trigger": true}, or lines of prompt<TAB>skill'


def read_file(location: FileLocation, certainty: Certainty) -> ParsedFile:
    """Return what a file holds. Results and unrelated data give nothing, unless the user named the file."""
    parsed = ParsedFile()
    if location.link and os.path.isdir(location.file):
        parsed.warn(1, f"the folder {LinkLeadsOut(location.file, location.link).reason}")
        return parsed
    try:
        if location.link:
            raise LinkLeadsOut(location.file, location.link)
        if location.file.name in (CASE_FILE, PROMPT_FILE):
            parsed = read_case(location.file) or _read_rows(location, certainty)
        else:
            parsed = _read_rows(location, certainty)
    except Unreadable as error:
        parsed.fault(1, f"the file {error.reason}" if str(error).startswith(shown(location.file)) else str(error))
    except Malformed as error:
        parsed.fault(error.line, str(error), error.file)
    return ParsedFile() if certainty is Certainty.POSSIBLE and not parsed.rows else parsed


def _read_rows(location: FileLocation, certainty: Certainty) -> ParsedFile:
    file, is_case_file, parsed = location.file, certainty >= Certainty.CERTAIN, ParsedFile()
    text = read_text(file)
    if "\0" in text:
        raise Malformed("the file is binary or UTF-16; save it as UTF-8 text")
    if max(map(text.count, _ONCE_IN_A_CASE)) > MAX_CASES:
        raise Malformed(TOO_MANY)
    names, tree = location.covered, _parse(file, text)
    parsed.is_table = tree is None
    tree = tree or parse_table(text, names.has_target, parsed, is_case_file=is_case_file)
    about_triggers = certainty is Certainty.GIVEN or (is_case_file and words.plain(file.stem) != "evals")
    RowReader(parsed=parsed, is_skill=names.has, is_target=names.has_target, is_case_file=about_triggers).read(tree)

    if parsed.has_rates or (parsed.has_outcomes and not is_case_file):
        if certainty is Certainty.GIVEN:
            raise Malformed("the file holds the results of a run; pass the cases that it was run on")
        return ParsedFile()
    if parsed.rows or parsed.faults:
        return parsed if parsed.rows or is_case_file else ParsedFile(warnings=parsed.faults[:1])
    if parsed.tasks and is_case_file and "trigger" in f"{file.parent.name}/{file.name}".lower():
        raise Malformed(f"no case has a label; {_SHAPES}", parsed.tasks[0].line)
    if is_case_file and not parsed.tasks:
        if certainty is Certainty.GIVEN or not _is_empty(tree):
            raise Malformed("the file holds no cases" if _is_empty(tree) else f"no known shape: {_SHAPES}")
        parsed.warn(1, "the file holds no cases")
    return parsed


def _parse(file: Path, text: str) -> Node | None:
    """Parse a file that is not a table. Its extension tells which, or else its first character."""
    suffix = file.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return parse_yaml(text)
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in TABLES and re.match(r'\s*(?:\[\s*)?\{\s*"', text)):
        return parse_json(text)
    return None


def _is_empty(tree: Node) -> bool:
    """Tell whether a file has a place for cases and none in it yet."""
    lists = [node.value for node in tree.value.values()] if isinstance(tree.value, dict) else [tree.value]
    return tree.value is None or ([] in lists and not any(one and isinstance(one, list | dict) for one in lists))
