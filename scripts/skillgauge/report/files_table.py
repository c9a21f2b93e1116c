"""Tables of a skill's files, and how often they were read."""

from collections.abc import Sequence

from skillgauge.catalog.references import is_for_people
from skillgauge.records.usage import FileRow
from skillgauge.report.table import Cell, Table
from skillgauge.text.phrases import counted


def files_table(files: Sequence[FileRow], noun: str = "run") -> Table:
    def read(row: FileRow) -> Cell:
        return (
            Cell(f"{row['read']} of {counted(row['runs'], noun)}") if row["runs"] else Cell(note=f"no {noun} is known")
        )

    rows = [
        (row["path"], Cell(note="not text") if row["tokens"] is None else f"{row['tokens']:,}", read(row))
        for row in files
    ]
    return Table(("File", "Tokens", "Read or run in"), rows)


def unread_files(files: Sequence[FileRow]) -> list[FileRow]:
    """Return the files that no run opened, largest first.

    If a script may have run, list only Markdown files, since we cannot see which files a script opens.
    """
    has_run = any(row["read"] and not row["path"].endswith(".md") for row in files)
    unread = (row for row in files if row["runs"] and not row["read"] and not is_for_people(row["path"]))
    return sorted(
        (row for row in unread if row["path"].endswith(".md") or not has_run), key=lambda row: -(row["tokens"] or 0)
    )


def never_read(files: Sequence[FileRow], noun: str = "run") -> Table:
    rows = [(row["path"], counted(row["tokens"], "token") if row["tokens"] else "") for row in unread_files(files)]
    return Table((), rows, f"Never read, in {counted(files[0]['runs'], noun)}")
