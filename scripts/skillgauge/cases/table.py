"""Tab- and comma-separated cases, typed by hand or saved by a spreadsheet, as the tree that JSON would give."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Malformed, Node, placed
from skillgauge.cases.graders import TEXT_CHECKS
from skillgauge.cases.parsed import Message, ParsedFile

SAMPLE_ROWS = 30

_VAGUE_KEYS = (*words.VAGUE_KEYS, *words.SKILL_KEYS)
# A bar parts the items in these columns, unless it stands in backticks.
_LIST_KEYS = {
    *words.CHECK_KEYS,
    *words.SENTENCE_KEYS,
    *(key for key in TEXT_CHECKS if not key.endswith(("match", "regex"))),
}
_PART = re.compile(r"(?:`[^`]*`|[^|])+")
_TRAILING_COMMENT = re.compile(r"\s#.*", re.DOTALL)
_SPACED_LABEL = re.compile(r"\s\s(\S+)(?:\s+#.*)?$")

_TYPED = re.compile(r"(?:([a-z]+(?:-[a-z]+)*)(?:\([\d.]+\))?(?::(?!//)\s*|(?<=-json)$))?(.*)", re.DOTALL)

NumberedCells = tuple[int, list[str]]
IsSkill = Callable[[str], bool]


def parse_table(text: str, is_skill: IsSkill, parsed: ParsedFile, *, is_case_file: bool, is_expected: bool) -> Node:
    """Return a list of rows, and add to `parsed` what is wrong with the others.

    Without `is_case_file`, a file gives no rows unless its header or its labels show that it holds cases. Weaker signs
    are enough if it `is_expected`, which means that it lies where cases are kept.
    """
    text = text.replace("\r", "\n")
    delimiter = max("\t;,", key=lambda delimiter: _fit(_sample(text, delimiter), is_skill))
    sample = _sample(text, delimiter)
    header_line, header = _header(sample, is_skill) or (0, [])
    keys = [words.plain(cell) for cell in header]
    if not words.LABEL_KEYS.intersection(keys):
        body = [cells for line, cells in sample if line > header_line and not _is_comment(cells)]
        has_tasks = is_expected and words.TASK_KEYS.intersection(keys)
        if not (is_case_file or has_tasks or _names_skills(body, is_skill, is_expected=is_expected)):
            if is_expected and _looks_like_cases(sample):
                parsed.unread = Message(sample[0][0], "it looks like cases, but no column names a skill that is here")
            return Node([], 1)
        if not header and body and all(len(cells) > 3 and not _has_label(cells, is_skill) for cells in body):
            raise Malformed("no known shape: expected prompt<TAB>skill, or a header with prompt and should_trigger")
    if text.count("\n") >= MAX_CASES:
        later = (line for line, cells in _records(text, delimiter) if line > header_line and not _is_comment(cells))
        if too_far := next(islice(later, MAX_CASES, None), None):
            raise Malformed(TOO_MANY, too_far)
    rows: list[Node] = []
    for line, cells in _records(text, delimiter):
        filled = [cell for cell in cells if cell]
        if line <= header_line or cells == header:
            continue
        if _is_comment(filled):
            if re.match(r"#\d", filled[0]) and _has_label(filled, is_skill):
                parsed.warn(line, "read as a comment; to use it as a prompt, put a word before the #")
        elif header:
            rows += _under_header(line, cells, keys, delimiter, is_skill, parsed)
        elif len(filled := _split_at_spaces(filled)) > 1:
            rows.append(_row(line, _by_position(filled, is_skill), is_skill))
        elif rows or _is_label(filled[0].split()[-1], is_skill) or not any(len(row) > 1 for _, row in sample):
            parsed.leave_out(line, "no tab between the prompt and the expected skill; write prompt<TAB>skill")
        else:
            parsed.warn(line, "read as a title, since it names no skill; start it with # if it is one")
    return Node(rows, 1)


def promptfoo_table(text: str, *, is_named: bool) -> Node | None:
    """Return promptfoo's CSV as its tests: columns are variables, and `__expected` ones are `type: value`."""
    if not is_named and "__expected" not in text.partition("\n")[0]:
        return None
    text = text.replace("\r", "\n")
    records = _records(text, max(",;\t", key=text.partition("\n")[0].count))
    _, header = next(records, (1, []))
    tests = []
    for line, cells in records:
        row = dict(zip(header, cells, strict=False))
        variables = {key: cell for key, cell in row.items() if not key.startswith("__")}
        expected = (_TYPED.fullmatch(cell) for key, cell in row.items() if key.startswith("__expected") and cell)
        checks = [{"type": match[1] or "equals", "value": match[2]} for match in expected if match]
        tests.append(placed({"description": row.get("__description"), "vars": variables, "assert": checks}, line))
    return Node(tests, 1)


def _records(text: str, delimiter: str) -> Iterator[NumberedCells]:
    """Yield the line and the trimmed cells of each row that is not blank or a Markdown fence.

    Quotes count only when they wrap a whole cell as a spreadsheet writes them. The csv module cannot do that: it
    strips the quotes from `"Done" is missing`, and lets an unclosed one swallow the rows that follow.
    """
    inside = r'(?:[^"]++|"")*+'
    if delimiter == "\t":  # a cell goes on past a line end only if that line did not already end like a row
        inside = rf'(?:[^"\n]++|"")*+|(?![^\n]*\t *[^\s"]+ *(?:[\t#][^\n]*)?\n){inside}'
    cell = re.compile(rf'(?: *+"({inside})" *+|([^{delimiter}\n]*+))({delimiter}|\n|\Z)')
    line, start = 1, 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        row = text[start:end]
        if '"' not in row or row.lstrip().startswith("#"):
            cells = row.split(delimiter)
        else:
            cells = []
            for match in cell.finditer(text, start):
                cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
                if match[3] != delimiter:
                    end = match.end()
                    break
        if any(cells := [cell.strip() for cell in cells]) and not re.fullmatch(r"```\w*\s*", row):
            yield line, cells
        line, start = line + text.count("\n", start, end), end


def _sample(text: str, delimiter: str) -> list[NumberedCells]:
    """Return the first rows. Of the comments, only one that could be a header with an index column is kept."""
    records = islice(_records(text, delimiter), 100 * SAMPLE_ROWS)
    return list(islice((row for row in records if row[1][0] == "#" or not _is_comment(row[1])), SAMPLE_ROWS))


def _fit(sample: list[NumberedCells], is_skill: IsSkill) -> tuple[bool, int]:
    return bool(_header(sample, is_skill)), sum(_has_label(cells, is_skill) for _, cells in sample)


def _header(sample: list[NumberedCells], is_skill: IsSkill) -> NumberedCells | None:
    """Return the row that names the columns, when no case comes before it."""
    for line, typed in sample:
        cells = _split_at_spaces(typed)
        keys = {words.plain(cell) for cell in cells}
        if keys.intersection(words.PROMPT_KEYS) and keys & {*words.LABEL_KEYS, *_VAGUE_KEYS, *words.TASK_KEYS}:
            return line, cells
        is_caption = cells[0].endswith(":") or words.plain(cells[0]) in words.SKILL_KEYS
        if not is_caption and not _is_comment(cells) and _has_label(cells, is_skill):
            break
    return None


def _is_comment(cells: list[str]) -> bool:
    return next(filter(None, cells)).startswith("#")


def _is_label(cell: str, is_skill: IsSkill) -> bool:
    label = _TRAILING_COMMENT.sub("", cell).strip()
    return words.is_none(label) or words.flag(label) is not None or is_skill(label)


def _is_prose(cell: str) -> bool:
    return " " in _TRAILING_COMMENT.sub("", cell).strip() or not cell.isascii()


def _has_label(cells: list[str], is_skill: IsSkill) -> bool:
    return any(_is_label(cell, is_skill) for cell in _split_at_spaces(cells)[1:])


def _names_skills(body: list[list[str]], is_skill: IsSkill, *, is_expected: bool) -> bool:
    """Tell whether rows pair a prompt with a skill, as opposed to listing figures about skills or being other data."""
    rows = [_split_at_spaces([cell for cell in cells if cell]) for cells in body] if is_expected else body
    if is_expected and any(words.is_none(cells[0]) for cells in rows):  # else it could be skills and their descriptions
        rows = [cells[1::-1] if len(cells) > 1 and _is_swapped(cells, is_skill) else cells for cells in rows]
    pairs = [cells for cells in rows if _is_prose(cells[0]) or (is_expected and _is_short_case(cells, is_skill))]
    labels = [_TRAILING_COMMENT.sub("", cells[1]).strip() for cells in pairs if len(cells) > 1]
    named = sum(is_skill(label) or label.lower() in ("trigger", "no-trigger") for label in labels)
    nones = sum(map(words.is_none, labels))
    if is_expected and (named or nones == len(body)):  # the other names may be those of skills that are gone
        return 2 * sum(" " not in label and not re.fullmatch(r"[\d.,%]+", label) for label in labels) > len(body)
    return named > 0 and 2 * (named + nones) > len(body)


def _is_short_case(cells: list[str], is_skill: IsSkill) -> bool:
    """Tell whether a single word is a prompt. It is not if it is an id, a path or a skill, or if results follow."""
    has_results = any(re.fullmatch(r"[\d.,%]+|pass(?:ed)?|fail(?:ed)?", cell.lower()) for cell in cells[2:])
    is_own_name = cells[1:2] == cells[:1]
    return not has_results and not re.search(r"\d|\w[/_.]\w", cells[0]) and (is_own_name or not is_skill(cells[0]))


def _is_swapped(cells: list[str], is_skill: IsSkill) -> bool:
    return (is_skill(cells[0]) or words.is_none(cells[0])) and not _is_label(cells[1], is_skill)


def _looks_like_cases(sample: list[NumberedCells]) -> bool:
    keys = {words.plain(cell) for cell in sample[0][1]} if sample else set()
    labels = [cells[1] for _, cells in sample if len(cells) == 2 and _is_prose(cells[0])]
    has_names = 2 * sum(bool(re.fullmatch(r"none|[a-z]+(?:[-:][a-z]+)+", label)) for label in labels) > len(sample)
    return not keys & words.RESULT_KEYS and (has_names or (len(sample) > 1 and bool(keys & words.SURE_PROMPT_KEYS)))


def _split_at_spaces(cells: list[str]) -> list[str]:
    """Split a row of one cell at two or more spaces before its last word: an editor may have replaced the tab."""
    filled = [cell for cell in cells if cell]
    match = _SPACED_LABEL.search(filled[0]) if len(filled) == 1 else None
    return [filled[0][: match.start()].strip(), match[1]] if match else cells


def _by_position(cells: list[str], is_skill: IsSkill) -> dict[str, str]:
    """Give keys to the cells of a row with no header. A third cell is a note, unless it is a skill or a flag."""
    prompt, second, third = (*cells, "")[:3]
    if _is_swapped(cells, is_skill) and _is_prose(second):
        prompt, second = second, prompt
    third = _TRAILING_COMMENT.sub("", third)
    if words.flag(second) is not None and not is_skill(second):
        return {"prompt": prompt, "shouldtrigger": second, "skill": third if is_skill(third) else ""}
    if words.flag(third) is not None and not third.isdigit() and not words.is_none(second):
        return {"prompt": prompt, "shouldtrigger": third, "skill": second}
    if third == "0":
        # As a flag it reverses the case, and as a count or an id it does not, so it must not pass for a note.
        return {"prompt": prompt, "shouldtrigger": "0 in the third column", "skill": second}
    return {"prompt": prompt, "expected": second}


def _under_header(
    line: int, cells: list[str], keys: list[str], delimiter: str, is_skill: IsSkill, parsed: ParsedFile
) -> list[Node]:
    cells = _split_at_spaces(cells)
    filled, named = [cell for cell in cells if cell], [key for key in keys if key]
    if delimiter == "\t" and len(filled) == len(named):  # several tabs may line the columns up
        cells, keys = filled, named
    extra = cells[len(keys) :]
    if delimiter != "\t" and any(extra) and not _is_comment(extra):
        parsed.leave_out(line, f'more cells than the header has; put quotes around a prompt that holds "{delimiter}"')
        return []
    return [_row(line, dict(zip(keys, cells + [""] * len(keys), strict=False)), is_skill)]


def _row(line: int, cells: dict[str, str], is_skill: IsSkill) -> Node:
    """Drop trailing comments from the labels, and spell out what a column such as `expected` or `skill` means."""
    for key in cells.keys() & {*words.LABEL_KEYS, *_VAGUE_KEYS}:
        cells[key] = _TRAILING_COMMENT.sub("", f" {cells[key]}").strip()
    vague = next((key for key in _VAGUE_KEYS if key in cells), None)
    is_task = vague in words.SKILL_KEYS and words.TASK_KEYS.intersection(cells)
    if vague and not is_task and not words.LABEL_KEYS.intersection(cells):
        label = cells.pop(vague)
        cells["shouldtrigger" if words.flag(label) is not None and not is_skill(label) else "expectedskill"] = label
    parts = {key: [*filter(None, map(str.strip, _PART.findall(cells[key])))] for key in cells.keys() & _LIST_KEYS}
    return placed(cells | parts, line)
