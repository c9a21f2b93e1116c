"""What the editor is shown of the training runs, and how its reply becomes edits."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from skillgauge.cases.case import TaskCase
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.experiment.judge import Question
from skillgauge.experiment.prompts import enclosed
from skillgauge.explain.events import cut
from skillgauge.improve.body.measure import GradedRun
from skillgauge.improve.body.original import edited
from skillgauge.improve.search import Candidate
from skillgauge.records.explain import InstructionRow
from skillgauge.records.improve import EditRow
from skillgauge.records.replies import EditorReply
from skillgauge.records.tasks import counts
from skillgauge.text.phrases import clipped

# These limits keep a question within the judge's.
MOST_TEXT_BYTES = 120_000
_MOST_RUN_BYTES, _MOST_LIST_CHARS = 90_000, 6000
_MOST_EDITS, _MOST_EDIT_CHARS = 5, 2000


def editor_question(
    texts: Mapping[str, str],
    other_files: Sequence[str],
    runs: Mapping[TaskCase, GradedRun],
    findings: Sequence[InstructionRow],
    notes: Sequence[str],
    earlier: Sequence[Candidate],
) -> Question[EditorReply]:
    """`runs` are those of the training cases with these `texts`, and `findings` are about the original."""
    shown, size = {}, 0
    for name, text in texts.items():
        if size + len(text.encode()) <= MOST_TEXT_BYTES:
            shown[name], size = text, size + len(text.encode())
    failed = {case: run for case, run in runs.items() if has_failed(run)}
    lists = {
        "other files, which you cannot edit": (name for name in other_files if name not in shown),
        "tasks that passed": (clipped(case.prompt, 400) for case in runs if case not in failed),
        "instructions that are ignored or stale": map(_finding, findings),
        "the author's feedback": notes,
        "earlier proposals": reversed([_fate(number, proposal) for number, proposal in enumerate(earlier, start=1)]),
    }
    parts = [
        *((f"file {name}", text) for name, text in shown.items()),
        *((f"failed run {number}", _failure(run, len(failed))) for number, run in enumerate(failed.values(), start=1)),
        *((name, text) for name, lines in lists.items() if (text := clipped("\n".join(lines), _MOST_LIST_CHARS))),
    ]
    return Question(reply=EditorReply, text=enclosed(parts), check=partial(_fault_in, texts=shown))


def has_failed(run: GradedRun) -> bool:
    return not run.row["reason"] and any(counts(grade) and not grade["passed"] for grade in run.row["grades"])


def _failure(run: GradedRun, among: int) -> str:
    assert run.judged is not None
    checks = (grade for grade in run.row["grades"] if counts(grade) and not grade["passed"])
    lines = "\n".join(f"- {clipped(grade['text'], 600)} Seen: {clipped(grade['evidence'], 400)}" for grade in checks)
    read = ", ".join(sorted(run.judged.run.read)) or "none"
    text = f"Failed checks:\n{lines}\n\nFiles of the skill that it read: {read}\n\n{run.judged.run.timeline.text}"
    return cut(text, min(12_000, _MOST_RUN_BYTES // among * len(text) // len(text.encode(errors="replace"))))


def _finding(row: InstructionRow) -> str:
    return f"{row['state']}, in {row['file']}: {row['text']} Seen: {row['evidence'][0]['note']}"


def _fate(number: int, proposal: Candidate) -> str:
    fate = f"was rejected: {proposal.rejected}" if proposal.rejected else "was kept"
    edits = (f"  - {clipped(edit['reason'], 200)} New text: {clipped(edit['new'], 300)}" for edit in proposal.edits)
    return "\n".join([f"Proposal {number} {fate}.", *edits])


def _fault_in(reply: EditorReply, texts: Mapping[str, str]) -> str | None:
    try:
        list(located(reply, texts))
    except ValueError as fault:
        return str(fault)
    return None


def located(reply: EditorReply, texts: Mapping[str, str]) -> Iterator[EditRow]:
    """Yield each edit with its place. Raise `ValueError` for one that cannot be made."""
    if len(reply["edits"]) > _MOST_EDITS:
        raise ValueError(f"there may be at most {_MOST_EDITS} edits")
    for number, edit in enumerate(reply["edits"], start=1):
        file, (old, new) = edit["file"].strip(), (text.replace("\r\n", "\n") for text in (edit["old"], edit["new"]))
        if file not in texts:
            raise ValueError(f"edit {number} must name one of these files: {', '.join(texts)}")
        if not edit["reason"].strip() or max(len(old), len(new)) > _MOST_EDIT_CHARS:
            raise ValueError(f"edit {number} needs a reason, and texts of at most {_MOST_EDIT_CHARS:,} characters")
        text = texts[file]
        body = parse_frontmatter(text).body if file == SKILL_FILE else text
        if old and (found := body.count(old)) != 1:
            raise ValueError(
                f"the `old` text of edit {number} must stand once in the body of {file}, not {found} times"
            )
        at = len(text) - len(body) + body.index(old) if old else len(text)
        new = new if old else _as_last_paragraph(new, text)
        row = EditRow(file=file, reason=edit["reason"].strip(), at=at, old=old, new=new)
        texts = edited(texts, [row])
        yield row


def _as_last_paragraph(new: str, text: str) -> str:
    gap = "" if text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{gap}{new.strip()}\n"
