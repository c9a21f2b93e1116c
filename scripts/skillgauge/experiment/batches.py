"""Judge calls as Message Batches. A batch cannot be stopped, so each is sized for its worst case to fit the cap."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Generic, TypeVar

from msgspec import Struct

from skillgauge.experiment.run import Run
from skillgauge.hosts.base import JudgeApi, JudgeRequest
from skillgauge.records.outcome import Measured, Outcome, Unmeasured
from skillgauge.settings.digest import digest
from skillgauge.store.trials import AnswerKey

Reply = TypeVar("Reply")
_LOST = Unmeasured(cause="outage", detail="the API gave no results for the batch")


@dataclass(frozen=True, kw_only=True, eq=False)
class BatchItem(Generic[Reply]):
    """One question of a batch. `read` checks the reply, which is then saved at `key`."""

    request: JudgeRequest
    key: AnswerKey[Reply]
    read: Callable[[Outcome[str]], Outcome[Reply]]


class Submitted(Struct, frozen=True):
    """Where a request is waiting. It is saved until it is collected, so that a killed run does not pay twice."""

    batch_id: str = ""
    place: int = 0


def ask_in_batches(run: Run, api: JudgeApi, model: str, items: Sequence[BatchItem[Reply]]) -> list[Outcome[Reply]]:
    """Collect what an earlier run submitted, and then submit the rest, one batch after another."""
    batches = _Batches[Reply](run, api, model)
    earlier: dict[str, dict[int, BatchItem[Reply]]] = {}
    for item in items:
        if (saved := run.saved(_waiting_at(item), model)) and saved.data.batch_id:
            earlier.setdefault(saved.data.batch_id, {})[saved.data.place] = item
    for batch_id, places in earlier.items():
        batches.collect(batch_id, places)
    batches.submit_all([item for item in items if batches.outcomes.get(item, _LOST) is _LOST])
    batches.submit_all([item for item in items if batches.outcomes[item] is _LOST])
    return [batches.outcomes[item] for item in items]


def _waiting_at(item: BatchItem[Reply]) -> AnswerKey[Submitted]:
    return AnswerKey(Submitted, digest("batch", asdict(item.request)), item.key.ordinal)


class _Batches(Generic[Reply]):
    def __init__(self, run: Run, api: JudgeApi, model: str) -> None:
        self.run, self.api, self.model = run, api, model
        self.outcomes: dict[BatchItem[Reply], Outcome[Reply]] = {}

    def submit_all(self, items: Sequence[BatchItem[Reply]]) -> None:
        run = self.run
        while items:
            totals_usd = accumulate(self.api.most_in_batch_usd(item.request) for item in items)
            size = sum(total_usd <= run.budget.room_usd for total_usd in totals_usd)
            if not size:
                run.halt(
                    Unmeasured(cause="cap", detail=run.budget.refuse(self.api.most_in_batch_usd(items[0].request)))
                )
            if failure := run.halted or self._submit(items[:size]):
                self.outcomes |= dict.fromkeys(items, failure)
                return
            items = items[size:]

    def _submit(self, items: Sequence[BatchItem[Reply]]) -> Unmeasured | None:
        requests = [item.request for item in items]
        batch = self.run.make(
            AnswerKey(str, digest("batch", list(map(asdict, requests)))),
            self.model,
            0.0,
            lambda _: self.api.submit(requests),
        )
        if isinstance(batch, Unmeasured):
            return batch
        for place, item in enumerate(items):
            self._note(item, Submitted(batch.data, place))
        return self.collect(batch.data, dict(enumerate(items)))

    def collect(self, batch_id: str, places: dict[int, BatchItem[Reply]]) -> Unmeasured | None:
        """Return why the batch could not be collected, if it could not. Its cost is then unknown, so the run stops."""
        run = self.run
        if not run.options.unattended:
            print(
                f"Waiting for batch {batch_id}. If you stop now, the next run collects it.", file=sys.stderr, flush=True
            )
        answers = self.api.collect(batch_id, run.scheduler.stopping)
        if isinstance(answers, Unmeasured):
            self.outcomes |= dict.fromkeys(places.values(), answers)
            run.halt(answers)
            return answers
        for place, item in places.items():
            self.outcomes[item] = outcome = item.read(answers[place]) if place in answers else _LOST
            run.charge(outcome.cost_usd or 0.0)
            if isinstance(outcome, Measured):
                run.keep(item.key, outcome)
            self._note(item, Submitted())
        return None

    def _note(self, item: BatchItem[Reply], submitted: Submitted) -> None:
        self.run.keep(_waiting_at(item), Measured(data=submitted, model=self.model, cost_usd=0.0))
