"""What a command left out because the user asked it to, or because it could not be read."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict, cast

# The last three are checked and shown, and a baseline leaves them out of the verdict.
OmittedKind = Literal[
    "skill", "finding", "trigger case", "case", "case file", "failing skill", "known finding", "failed trigger case"
]


UNREADABLE = "unreadable"


class Omitted(TypedDict):
    """`by` is a flag, the path of the file that says so, or "unreadable".

    `paths` are the skills' folders, or else the files.
    """

    what: OmittedKind
    by: str
    count: int
    paths: list[str]


def omitted(what: OmittedKind, by: object, paths: Iterable[object]) -> list[Omitted]:
    """Return the entry for things at some paths, or no entry for none."""
    places = list(map(str, paths))
    return [Omitted(what=what, by=str(by), count=len(places), paths=list(dict.fromkeys(places)))] if places else []


def picking_flags(record: Mapping[str, object]) -> list[str]:
    """Return those of --case and --failed that kept cases out of a run."""
    causes = {entry["by"] for entry in cast(list[Omitted], record.get("omitted", ()))}
    return [flag for flag in ("--case", "--failed") if flag in causes]
