"""What `improve` and `tune` share after the search: the three results, which may be written, and earlier runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar, cast

from skillgauge import __version__
from skillgauge.experiment.execute import execute
from skillgauge.experiment.options import RunOptions
from skillgauge.experiment.plan import Plan
from skillgauge.experiment.run import Run
from skillgauge.hosts import host_named
from skillgauge.improve.edits import PendingEdit
from skillgauge.improve.options import Writing
from skillgauge.records.common import DryRunRecord, is_dry_run
from skillgauge.records.improve import SearchMemo, SearchResult, TestedSearch
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.keys import key_of
from skillgauge.stats.signs import sign_flip_test
from skillgauge.store.database import Store
from skillgauge.store.runs import end_run, recent_runs, saved_record, searches_on

Record = TypeVar("Record", bound=TestedSearch)
SIGNIFICANCE = 0.05
_SPACING = 1000  # more than the trials that any case gets


def first_sealed_ordinal(original: Mapping[str, str]) -> int:
    """Return where the trials of a text's sealed tests are filed.

    They are apart from all others, since the user may have come here because those were unlucky.
    """
    return _SPACING * (1 + int(digest(original)[:7], 16))


def result_of(differences: Sequence[float]) -> SearchResult:
    """Judge a finalist, which was better on the cases that the search saw, by its gain on each sealed case."""
    if sign_flip_test(differences) <= SIGNIFICANCE:
        return "proven"
    return "no-better" if round(sum(differences), 9) < 0 else "unproven"


@dataclass(frozen=True, kw_only=True)
class SpentCases:
    """The `keys` of the sealed cases that have decided on the same text before, in so many `tests`."""

    keys: frozenset[str] = frozenset()
    tests: int = 0

    @property
    def warnings(self) -> list[str]:
        """To test one finalist after another on the same cases would prove one by chance in the end."""
        text = f"this is test {self.tests + 1} of this text, so it uses other unseen cases than the earlier tests did"
        return [text] if self.keys else []


class TestedCommand(Generic[Record]):
    """Runs a search, or finds that it has been run, and writes its finalist if that is allowed.

    The `setting` is all that a trial depends on, other than the `texts`, the `cases` and the run's options. `inputs`
    are what only the search depends on.
    """

    def __init__(
        self,
        command: str,
        options: RunOptions,
        writing: Writing,
        *,
        texts: Mapping[str, str],
        cases: object,
        setting: object,
        inputs: object,
    ) -> None:
        self.command, self.options, self._writing = command, options, writing
        models = (options.model or host_named().own_model(), options.models, options.judging.model)
        scene = (options.project and key_of(options.project), options.user, options.trust, options.mid_session)
        self._text_key = digest({name: text.split() for name, text in texts.items()})  # rewrapping makes no new text
        self._trials_key = digest(texts, cases, setting, models, scene)
        self._search_key = digest(__version__, self._trials_key, inputs)
        with Store(create=False) as store:
            records = (saved_record(store, run) for run in searches_on(store, command, self._text_key))
            self._earlier = [cast(Record, record) for record in records]

    def spent_for(self, finalist: object) -> SpentCases:
        """A test gets the same cases again only if it would reuse the same trials, and so come to the same result."""
        memos = [record["memo"] for record in self._earlier if record["memo"]["test_key"]]
        same = [memo for memo in memos if memo["test_key"] == self._test_key(finalist) and not self.options.fresh]
        tests = list(dict.fromkeys(tuple(memo["spent"]) for memo in memos))
        tests = tests[: tests.index(tuple(same[-1]["spent"]))] if same else tests
        return SpentCases(keys=frozenset().union(*tests), tests=len(tests))

    def memo(self, finalist: object = None, decided_on: Sequence[str] = ()) -> SearchMemo:
        return {
            "text_key": self._text_key,
            "search_key": self._search_key,
            "test_key": self._test_key(finalist) if decided_on else None,
            "spent": sorted(decided_on),
            "max_cost_usd": self.options.max_cost_usd,
            "was_fresh": self.options.fresh,
            "was_preview": not self._writing.apply,
        }

    def execute(
        self,
        root: Path,
        plan_for: Callable[[Run], Plan[Record]],
        pending: PendingEdit,
        contents: Callable[[Record], Mapping[Path, bytes]],
        compare_models: Callable[[Mapping[str, Record]], Mapping[str, object]] | None = None,
    ) -> Record | DryRunRecord:
        """`contents` gives the files as a record's edits leave them. The result is saved before any is written."""
        writing, finished = self._writing, self._finished()
        if writing.apply and not (finished or self.options.fresh):
            self._refuse_an_outdated_yes(root)
        if finished and self.options.dry_run:
            return execute(self.command, root, self.options, lambda run: Plan(summarise=plan_for(run).summarise))
        record = finished or execute(self.command, root, self.options, plan_for, compare_models)
        if is_dry_run(record):
            return record
        is_harmless = record.get("result") == "unproven" and not record.get("broken")
        may_write = writing.apply and (record["improved"] or (writing.unproven and is_harmless))
        change = pending.settle(contents(record), write=may_write)
        if change["applied"]:
            with Store() as store:
                end_run(store, record["run"], {**record, "applied": True})
        return cast(Record, {**record, **change, **({"is_reused": True, "cost_usd": 0.0} if finished else {})})

    def _refuse_an_outdated_yes(self, root: Path) -> None:
        """After a preview, --apply agrees to that diff. It must not search again and write another."""
        with Store(create=False) as store:
            runs = recent_runs(store, str(root), 1, self.command)
            last = cast(Record | None, saved_record(store, runs[0]["id"]) if runs else None)
        is_waiting = last and "memo" in last and last["memo"]["was_preview"] and last["diff"] and not last["applied"]
        if last and is_waiting and last["memo"]["text_key"] != self._text_key:
            raise BadInput(
                f"the skill was edited since run {last['run']} showed its diff, so nothing was written; "
                "run this without --apply to get one for the new text"
            )
        if last and is_waiting and last["improved"]:
            raise BadInput(
                f"run {last['run']} proved a change with other flags or cases, so nothing was written. "
                "Add --apply to that same command to write it, or run this without --apply to search again"
            )

    def _finished(self) -> Record | None:
        """Return the result of the same search, so that --apply writes the very diff that was shown."""
        same = [record for record in self._earlier if record["memo"]["search_key"] == self._search_key]
        if self.options.fresh or not same:
            return None
        last = same[-1]
        has_more_room = self.options.max_cost_usd > last["memo"]["max_cost_usd"]
        return None if last["capped"] and has_more_room and not (last["improved"] or self._writing.apply) else last

    def _test_key(self, finalist: object) -> str:
        return digest(finalist, self._trials_key)
