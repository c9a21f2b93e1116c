"""How often skills were used, as the saved runs of `usage` have it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol, TypeVar

from skillgauge.records.usage import uses_in
from skillgauge.store.database import Store
from skillgauge.store.runs import recent_runs, saved_record

if TYPE_CHECKING:
    from skillgauge.records.history import RunRow
    from skillgauge.records.usage import UsageRecord, UsageRow

_RUNS_SEARCHED = 50


class KnownSkill(Protocol):
    """What this module needs of a `Skill`. The store may not import the catalog, which is in the same layer."""

    @property
    def identity(self) -> str: ...

    @property
    def listed_name(self) -> str: ...


Counted = TypeVar("Counted", bound=KnownSkill)


def use_counts(store: Store, skills: Iterable[Counted]) -> dict[Counted, int]:
    """Return each skill's uses in the latest run of `usage` that covered it. One that no run covered is left out."""
    left, counts = list(skills), dict[Counted, int]()
    for _, record in usage_runs(store):
        counts |= {skill: uses_in(row) for skill, row in rows_of(record, left).items()}
        if not (left := [skill for skill in left if skill not in counts]):
            break
    return counts


def usage_runs(store: Store) -> "Iterator[tuple[RunRow, UsageRecord]]":
    """Yield the runs of `usage` that saw a conversation, latest first."""
    for run in recent_runs(store, None, _RUNS_SEARCHED, "usage"):
        record = saved_record(store, run["id"])
        if record and record["command"] == "usage" and record["summary"]["conversations"]:
            yield run, record


def rows_of(record: "UsageRecord", skills: Iterable[Counted]) -> "dict[Counted, UsageRow]":
    """Return the rows of some skills. A plugin's working copy takes the row of the installed one.

    Projects often have unrelated skills of one name, so a loose skill never takes the row of another folder.
    """
    by_path = {row["path"]: row for row in record["skills"]}
    by_name = {row["listed_name"]: row for row in record["skills"] if ":" in row["listed_name"] or not row["path"]}
    found = ((skill, by_path.get(skill.identity) or by_name.get(skill.listed_name)) for skill in skills)
    return {skill: row for skill, row in found if row}
