"""One file into rows, whatever its format, and what it costs when it turns out to be something else."""

import re
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Malformed, Node, parse_json, parse_yaml
from skillgauge.cases.find import TABLES, Claim
from skillgauge.cases.places import Place
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, read_case
from skillgauge.cases.rows import Reading, RowReader
from skillgauge.cases.table import parse_table
from skillgauge.settings.files import Unreadable, read_text, shown

# Counting these refuses a huge set before YAML takes seconds to parse it.
_ONCE_IN_A_CASE = ("should_trigger:", 'should_trigger":', "expect:", "query:", "prompt:")
_SHAPES = 'expected rows such as {"query": "...", "should_trigger": true}, or lines of prompt<TAB>skill'


def read_file(place: Place, claim: Claim) -> Reading:
    """Return what a file holds. Results and unrelated data give an empty reading, unless the user named the file."""
    reading = Reading()
    try:
        if place.file.name in (CASE_FILE, PROMPT_FILE):
            reading = read_case(place.file) or _read_rows(place, claim)
        else:
            reading = _read_rows(place, claim)
    except Unreadable as error:
        reading.fault(1, f"the file {error.reason}" if str(error).startswith(shown(place.file)) else str(error))
    except Malformed as error:
        reading.fault(error.line, str(error))
        reading.broken_file = error.file
    return Reading() if claim is Claim.STRAY and not reading.rows else reading


def _read_rows(place: Place, claim: Claim) -> Reading:
    file, meant, reading = place.file, claim >= Claim.MEANT, Reading()
    text = read_text(file)
    if "\0" in text:
        raise Malformed("the file is binary or UTF-16; save it as UTF-8 text")
    if max(map(text.count, _ONCE_IN_A_CASE)) > MAX_CASES:
        raise Malformed(TOO_MANY)
    tree = _parse(file, text) or parse_table(text, place.covered.has, reading, meant=meant)
    about_triggers = claim is Claim.GIVEN or (meant and words.plain(file.stem) != "evals")
    RowReader(reading=reading, is_skill=place.covered.has, meant=about_triggers).read(tree)

    if reading.has_rates or (reading.has_outcomes and not meant):
        if claim is Claim.GIVEN:
            raise Malformed("the file holds the results of a run; pass the cases that it was run on")
        return Reading()
    if reading.rows or reading.faults:
        return reading if reading.rows or meant else Reading(warnings=reading.faults[:1])
    if reading.tasks and meant and "trigger" in f"{file.parent.name}/{file.name}".lower():
        raise Malformed(f"no case has a label; {_SHAPES}", reading.tasks[0].line)
    if meant and not reading.tasks:
        if claim is Claim.GIVEN or not _is_empty(tree):
            raise Malformed("the file holds no cases" if _is_empty(tree) else f"no known shape: {_SHAPES}")
        reading.warn(1, "the file holds no cases")
    return reading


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
