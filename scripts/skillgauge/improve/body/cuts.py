"""What a trim may cut or move, and the edits that do so. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from skillgauge.cases.words import free_name, slug
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.references import names_file
from skillgauge.catalog.sections import Section, sections_of
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.explain.instructions import Instruction
from skillgauge.explain.sentences import Sentence
from skillgauge.records.improve import EditRow

_SMALLEST_MOVED_BYTES = 600
# A heading, a table row, code, the lead-in to a list, or a sentence that holds a tag or something filled in.
_NOT_PLAIN = re.compile(r"\A\s*(?:[#|]|```|~~~)|[:：][*_\s]*\Z|</?\w+>|<!--|-->|\$ARGUMENTS|!`")
_MARKER = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?", re.MULTILINE)
# The host fills these in only in SKILL.md, and a link would lead elsewhere from another folder.
_MUST_STAY = re.compile(r"\$ARGUMENTS|\$\d|\$\{?CLAUDE_|!`|```!|\]\((?!https?:)")


@dataclass(frozen=True, kw_only=True)
class Part:
    """A section of SKILL.md. Its `span` counts from the start of the file."""

    title: str
    span: range
    text: str
    instructions: Sequence[Instruction]


def cuttable(
    instructions: Sequence[Instruction], redundant: Collection[Instruction], texts: Mapping[str, str]
) -> list[Instruction]:
    """Return the redundant instructions whose sentences no other instruction needs.

    A prohibition always stays: the harm that it guards against may be too rare for any case to show.
    """
    free = [each for each in instructions if each in redundant and each.kind not in ("prohibition", "read")]
    free = [each for each in free if all(_stands_alone(sentence, texts) for sentence in each.sentences)]
    while True:
        needed = {part for each in instructions if each not in free for part in (*each.sentences, *each.context)}
        needed.update(_only_items([part for each in free for part in each.sentences], texts))
        if (still := [each for each in free if needed.isdisjoint(each.sentences)]) == free:
            return free
        free = still


def _stands_alone(sentence: Sentence, texts: Mapping[str, str]) -> bool:
    """Tell whether a sentence is plain prose that introduces nothing, so that the text is whole without it."""
    if sentence.file not in texts or _NOT_PLAIN.search(sentence.raw) or not _is_balanced(sentence.text):
        return False
    text = texts[sentence.file]
    span = _span_of(sentence, text)
    own_line, rest = text[text.rfind("\n", 0, span.start) + 1 : span.stop], text[span.stop :]
    return not sentence.raw.endswith("\n") or len(rest) - len(rest.lstrip()) <= len(own_line) - len(own_line.lstrip())


def _is_balanced(text: str) -> bool:
    """A sentence may end inside bold text, quotes, brackets or code, and must then go with the rest or stay."""
    marks = (text.count("**"), text.replace("**", "").count("*"), text.count("`"), text.count('"'))
    return all(count % 2 == 0 for count in marks) and all(
        text.count(a) == text.count(b) for a, b in ("()", "[]", "“”", "「」")
    )


def _only_items(cut: Sequence[Sentence], texts: Mapping[str, str]) -> Iterator[Sentence]:
    """Yield the first item of each list that would be cut whole from under the line that introduces it."""
    by_start = {(part.file, _span_of(part, texts[part.file]).start): part for part in cut}
    for (file, start), first in by_start.items():
        text, end = texts[file], start
        while part := by_start.get((file, end)):
            end += len(part.raw)
        is_over = end == len(text) or (text[end - 1] == "\n" and not _MARKER.findall(text[end:])[0].strip())
        if is_over and text[:start].rstrip("*_ \n").endswith((":", "：")):
            yield first


def movable(
    text: str, instructions: Sequence[Instruction], rare: Collection[Instruction], files: Sequence[str]
) -> Iterator[Part]:
    """Yield the long sections in which every instruction is `rare`. One that lies in another is left out."""
    end = 0
    for section in _sections(text):
        span, inner = section.span, text[section.span.start : section.span.stop]
        held = [
            each
            for each in instructions
            if any(part.file == SKILL_FILE and _span_of(part, text).start in span for part in each.sentences)
        ]
        is_free = all(each in rare and each.kind != "prohibition" for each in held)
        is_alone = not _MUST_STAY.search(inner) and not any(names_file(inner, name) for name in files)
        is_long = len(inner.encode()) >= _SMALLEST_MOVED_BYTES
        if is_free and is_alone and is_long and span.start >= end and section.level > 1:
            end = span.stop
            yield Part(title=section.title, span=span, text=inner, instructions=held)


def trimming_edits(
    texts: Mapping[str, str],
    cuts: Mapping[Instruction, str],
    moves: Sequence[tuple[Part, str, str]],
    files: Collection[str],
) -> list[EditRow]:
    """Return edits in the order of the text. `cuts` have their reasons, and `moves` their condition and reason."""
    edits, created = list[EditRow](), list[EditRow]()
    for part, when, reason in moves:
        taken = {name.casefold().removesuffix(".md") for name in (*files, *(edit["file"] for edit in created))}
        name = f"{free_name(f'references/{slug(part.title)}', taken)}.md"
        heading = part.text.partition("\n")[0] if part.text.lstrip().startswith("#") else f"## {part.title}"
        gap = "\n" if part.span.stop < len(texts[SKILL_FILE]) else ""
        pointer = f"{heading}\n\n{' '.join(when.split()).replace('FILE', f'[{name}]({name})', 1)}\n{gap}"
        edits.append(EditRow(file=SKILL_FILE, reason=reason, at=part.span.start, old=part.text, new=pointer))
        moved = f'It holds "{part.title}", unchanged.'
        created.append(EditRow(file=name, reason=moved, at=0, old="", new=f"{part.text.rstrip()}\n"))
    for file, text in texts.items():
        spans = {
            _span_of(part, text): why for each, why in cuts.items() for part in each.sentences if part.file == file
        }
        moved_spans = [part.span for part, *_ in moves if file == SKILL_FILE]
        kept = {span: why for span, why in spans.items() if not any(span.start in other for other in moved_spans)}
        edits += _deletions(file, text, kept)
    ordered, shifts = [], dict.fromkeys(texts, 0)
    for edit in sorted(edits, key=lambda edit: (list(texts).index(edit["file"]), edit["at"])):
        ordered.append(edit | {"at": edit["at"] + shifts[edit["file"]]})
        shifts[edit["file"]] += len(edit["new"]) - len(edit["old"])
    return [*ordered, *created]


def _deletions(file: str, text: str, reasons: Mapping[range, str]) -> Iterator[EditRow]:
    """Delete sentences, and a heading that nothing is left under."""
    gone = {offset for span in reasons for offset in span}
    for section in reversed(_sections(text)):
        start = text.find("\n", section.span.start) + 1
        inner = range(start, section.span.stop)
        if not gone.isdisjoint(inner) and all(offset in gone or text[offset].isspace() for offset in inner):
            gone.update(section.span)
    for start in sorted(offset for offset in gone if offset - 1 not in gone):
        end = next(offset for offset in range(start, len(text) + 1) if offset not in gone)
        why = " ".join(dict.fromkeys(reason for span, reason in reasons.items() if start <= span.start < end))
        new = _left_behind(text, start, end)
        at = len(text[:start].rstrip(" ")) if new.startswith("\n") else start
        yield EditRow(file=file, reason=why, at=at, old=text[at:end], new=new)


def _left_behind(text: str, start: int, end: int) -> str:
    """Return the list marker or the line ends that the text round a deletion still needs."""
    before, old = text[:start], text[start:end]
    line_ends = old[len(old.rstrip()) :].lstrip(" ")
    if before and not before.endswith("\n"):
        return line_ends
    if not line_ends and end < len(text):
        return str(_MARKER.findall(old)[-1])
    return "\n" if line_ends.count("\n") > 1 and not before.endswith("\n\n") else ""


def _sections(text: str) -> list[Section]:
    body = parse_frontmatter(text).body
    shift, sections = len(text) - len(body), (section for section in sections_of(body) if not section.is_nested)
    return [each._replace(span=range(each.span.start + shift, each.span.stop + shift)) for each in sections]


def _span_of(sentence: Sentence, text: str) -> range:
    start = text.index(sentence.raw, sum(len(line) + 1 for line in text.split("\n")[: sentence.line - 1]))
    return range(start, start + len(sentence.raw))
