"""What a command left out because the user asked it to, or because it could not be read."""

from collections.abc import Iterable
from typing import Literal, TypedDict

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
