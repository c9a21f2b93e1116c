"""Paid answers, saved for reuse: trials, and the replies of judges."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import msgspec

from skillgauge.records.outcome import Measured
from skillgauge.store.damage import DAMAGE
from skillgauge.store.database import Store, now

Data = TypeVar("Data")
# Rows of format 1 stay in the table and are never reused: they hold no transcript, and some are outages.
_FORMAT = 2


@dataclass(frozen=True)
class AnswerKey(Generic[Data]):
    """Where an answer of some `kind` is filed. `key` covers all that it depends on; `ordinal` counts repeats from 0."""

    kind: type[Data]
    key: str
    ordinal: int = 0


class Guess(NamedTuple):
    """What a trial was expected to cost, before past runs corrected that. Trials of one `kind` miss it alike."""

    kind: str
    cost_usd: float


def save_answer(
    store: Store, run_id: int, answer_key: AnswerKey[Data], answer: Measured[Data], guess: Guess | None = None
) -> None:
    """Commit an answer, so that a run which is killed does not pay for it again."""
    columns = "run_id, key, ordinal, ended_at, model, cost_usd, data, format, guess_kind, guess_usd"
    what = (answer.model, answer.cost_usd, json.dumps(msgspec.to_builtins(answer.data)), _FORMAT)
    store.write(
        f"INSERT INTO trials ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (run_id, answer_key.key, answer_key.ordinal, now(), *what, *(guess or (None, None))),
    )


def past_costs(store: Store, kind: str, most: int) -> list[tuple[float, float]]:
    """Return what the latest trials of a kind were guessed to cost, and what they did."""
    where = (
        "guess_kind = ? AND typeof(guess_usd) = 'real' AND typeof(cost_usd) = 'real' AND min(guess_usd, cost_usd) > 0"
    )
    sql = f"SELECT guess_usd, cost_usd FROM trials WHERE {where} ORDER BY id DESC LIMIT ?"
    return [(row[0], row[1]) for row in store.rows(sql, (kind, most))]


def share_beside(store: Store, kind: str, other_kind: str, most: int) -> float:
    """Return how many trials of `other_kind` there were for each of the latest ones of `kind`."""
    latest = "SELECT id FROM trials WHERE guess_kind = ?1 ORDER BY id DESC LIMIT ?3"
    others = f"SELECT count(*) FROM trials WHERE guess_kind = ?2 AND id > (SELECT min(id) FROM ({latest}))"
    sql = f"SELECT ({others}) * 1.0 / max(1, (SELECT count(*) FROM ({latest})))"
    return float(store.rows(sql, (kind, other_kind, most))[0][0])


def saved_answer(store: Store, answer_key: AnswerKey[Data], since_run: int) -> Measured[Data] | None:
    """Return the latest answer under a key, from a run no earlier than `since_run`, unless it is damaged."""
    where = "key = ? AND ordinal = ? AND run_id >= ? AND format = ?"
    sql = f"SELECT model, cost_usd, data, ended_at FROM trials WHERE {where} ORDER BY id DESC LIMIT 1"
    for row in store.rows(sql, (answer_key.key, answer_key.ordinal, since_run, _FORMAT)):
        with suppress(*DAMAGE, msgspec.ValidationError):
            model, cost_usd, text, ended_at = msgspec.convert(tuple(row), tuple[str, float, str, str])
            data = msgspec.convert(json.loads(text), answer_key.kind)
            return Measured(data=data, model=model, cost_usd=cost_usd, saved_at=ended_at)
    return None


def forget_trials_with(store: Store, outputs: list[str]) -> None:
    """Delete the trials, and with them the transcripts, of the named task outputs."""
    name = "CASE WHEN json_valid(data) THEN json_extract(data, '$.output.name') END"
    where = f"format = ? AND {name} IN (SELECT value FROM json_each(?))"
    store.write(f"DELETE FROM trials WHERE {where}", (_FORMAT, json.dumps(outputs)))
