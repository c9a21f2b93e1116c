"""The one judge: a prompt from agents/, a question, and a reply that is checked before anyone believes it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic, TypeVar

import msgspec

from skillgauge.experiment.batches import BatchItem, ask_in_batches
from skillgauge.experiment.costs import estimate_of
from skillgauge.experiment.prompts import system_prompt
from skillgauge.experiment.run import NEEDS_CLAUDE, Run, model_setup
from skillgauge.experiment.scheduler import Call, Steps, outcomes_of
from skillgauge.hosts.base import NOT_THE_SHAPE, CallContext, Connection, JudgeApi, JudgeRequest
from skillgauge.hosts.prices import BATCH_PRICE_SHARE
from skillgauge.records.common import Estimate
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.replies import AGENTS
from skillgauge.records.schemas import schema
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.store.trials import AnswerKey
from skillgauge.text.host_names import CLAUDE

Reply = TypeVar("Reply")
# About 100,000 tokens even in Japanese: half of the smallest context window.
MAX_QUESTION_BYTES = 300_000
_ASKS = 3
_TIMEOUT_S = 300
_OUTPUT_TOKENS = 1500
_NO_KEY = Unmeasured(cause="login", detail="--judge api needs ANTHROPIC_API_KEY; without the flag, no key is needed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Question(Generic[Reply]):
    """The type of the `reply` names the prompt. `check` says what else is wrong with a reply, if anything.

    Questions that differ only in `ordinal` are asked and saved separately. `output_tokens` is for the estimate.
    """

    reply: type[Reply]
    text: str
    check: Callable[[Reply], str | None] = lambda reply: None
    ordinal: int = 0
    images: tuple[Mapping[str, object], ...] = ()
    output_tokens: int = _OUTPUT_TOKENS

    def request(self, text: str) -> JudgeRequest:
        """The message is the text, then the blocks that name and hold each image."""
        agent = AGENTS[self.reply]
        content = [{"type": "text", "text": text}, *self.images] if self.images else text
        return JudgeRequest(system=system_prompt(agent), schema=schema(agent), content=content)


class Judge:
    """A measured outcome's data is the valid reply. A judge that fails gives `Unmeasured`, never a low mark."""

    def __init__(self, run: Run) -> None:
        self.run, self.options = run, run.options.judging
        self._timeout_s = run.options.timeout_s or _TIMEOUT_S

    @property
    def connection(self) -> Connection | None:
        return self.run.connection_to(self.options.model)

    @property
    def model(self) -> str:
        return model_setup(self.connection).model

    @property
    def is_ready(self) -> bool:
        """Whether there is a login or a key to try."""
        if self.options.backend == "api":
            return self._api is not None
        return bool(self.connection and self.connection.identity.logged_in)

    def saved(self, question: Question[Reply]) -> Measured[Reply] | None:
        return self.run.saved(self._key(question), self.model)

    def estimate(self, what: str, questions: Sequence[Question[Reply]]) -> Estimate:
        unsaved = [question for question in questions if not self.saved(question)]
        costs_usd = [self._cost_of(question, question.text) for question in unsaved]
        return estimate_of(what, costs_usd, reused=len(questions) - len(unsaved))

    def cost_usd(self, reply: type, text_bytes: int, output_tokens: int = _OUTPUT_TOKENS) -> float:
        """Estimate one question's cost."""
        self.warn_unless_ready()
        if self.connection is None:
            return 0.0
        tokens = (len(system_prompt(AGENTS[reply])) + text_bytes) / bytes_per_token(self.model)
        full_usd = self.run.prices_of(self.connection).estimate(new=tokens, output=output_tokens)
        return full_usd * BATCH_PRICE_SHARE if self.options.batch else full_usd

    def warn_unless_ready(self) -> None:
        """A login to another host says nothing of the judge's, so tell the user before the trials are paid for."""
        if not (self.run.is_on_claude or self.run.why_blocked) and (why := self.why_not_ready()):
            self.run.warnings[f"whatever needs a judge will not be measured, since {why.reason.rstrip('.')}"] = None

    def ask(self, questions: Sequence[Question[Reply]]) -> Steps[list[Outcome[Reply]]]:
        """Return an outcome for each question. An invalid reply is asked for again, with what was wrong with it."""
        calls = [
            self.saved(question) or self._why_not_asked(question) or self._call(question, question.text)
            for question in questions
        ]
        outcomes = yield from outcomes_of(calls)
        for _ in range(_ASKS - 1):
            pairs = zip(questions, outcomes, strict=True)
            calls = [
                self._call(question, text) if (text := _again(question, outcome)) else outcome
                for question, outcome in pairs
            ]
            outcomes = yield from outcomes_of(calls)
        return outcomes

    def ask_now(self, label: str, question: Question[Reply]) -> Outcome[Reply]:
        """Ask a question that belongs to no case, and wait for its answer."""
        return self.run.scheduler.complete(label, self.ask([question]))[0]

    def ask_within_trial(self, question: Question[Reply]) -> Outcome[Reply]:
        """Ask on behalf of the trial that this thread runs. The reply is saved only as a part of that trial."""
        outcome = self._why_not_asked(question) or self.run.make_within_trial(
            partial(self._send, question, question.text)
        )
        for _ in range(_ASKS - 1):
            if text := _again(question, outcome):
                outcome = self.run.make_within_trial(partial(self._send, question, text))
        return outcome

    def notes(self, kind: type[Reply], *about: object) -> "Notes[Reply]":
        """Return the place for what was concluded from this judge's replies about something."""
        return Notes(self, AnswerKey(kind, digest(kind.__name__, self.model, *about)))

    def _cost_of(self, question: Question[Reply], text: str) -> float:
        return self.cost_usd(question.reply, len(text.encode()), question.output_tokens)

    def _why_not_asked(self, question: Question[Reply]) -> Unmeasured | None:
        if len(question.text.encode()) > MAX_QUESTION_BYTES:
            detail = f"the text is over the judge's limit of {MAX_QUESTION_BYTES:,} bytes"
            return Unmeasured(cause="unusable", detail=detail)
        if not self.run.is_on_claude and self.run.why_blocked:
            return self.run.why_blocked
        return self.why_not_ready() or self.run.halted

    def why_not_ready(self) -> Unmeasured | None:
        if self.connection is None or self.is_ready:
            return self.run.no_judge
        if self.options.backend == "api":
            return _NO_KEY
        why = self.run.scheduler.host(CLAUDE).not_logged_in()
        return why if self.run.is_on_claude else replace(why, detail=f"{NEEDS_CLAUDE}: {why.detail}")

    def _key(self, question: Question[Reply]) -> AnswerKey[Reply]:
        """Return the key of a saved reply. It omits the back end, since both send the same prompt."""
        request = question.request(question.text)
        key = digest(request.system, request.schema, request.content, key_of(model_setup(self.connection)))
        return AnswerKey(question.reply, key, question.ordinal)

    def _call(self, question: Question[Reply], text: str) -> Call[Reply]:
        key, cost_usd = self._key(question), self._cost_of(question, text)
        call = Call(key=key, make=lambda: self.run.make(key, self.model, cost_usd, partial(self._send, question, text)))
        if not (self.options.batch and self._api):
            return call
        item = BatchItem(request=question.request(text), key=key, read=partial(_checked, question))
        return replace(call, make_in_batch=self._batches, batch_item=item)

    def _send(self, question: Question[Reply], text: str, context: CallContext) -> Outcome[Reply]:
        assert self.connection is not None
        request = question.request(text)
        if halted := context.wait_turn(digest(request.system, self.model)):
            return halted
        if not (self.options.backend == "api" and self._api):
            return _checked(question, self.connection.ask(request, self._timeout_s, context))
        context.account.wait_for_room()
        outcome = self._api.ask(request)
        context.account.note_cost(outcome.cost_usd or 0.0, outcome.cost_usd or 0.0)
        return _checked(question, outcome)

    def _batches(self, items: Sequence[BatchItem[Reply]]) -> list[Outcome[Reply]]:
        assert self._api is not None
        return ask_in_batches(self.run, self._api, self.model, items)

    @cached_property
    def _api(self) -> JudgeApi | None:
        return self.connection.judge_api(self._timeout_s) if self.connection else None


@dataclass(frozen=True)
class Notes(Generic[Reply]):
    """Saved like a reply, but under a key that the caller chooses, so that parts of several replies can be reused."""

    judge: Judge
    key: AnswerKey[Reply]

    def load(self) -> Reply | None:
        saved = self.judge.run.saved(self.key, self.judge.model)
        return saved.data if saved else None

    def save(self, data: Reply) -> None:
        if data != self.load():
            self.judge.run.keep(self.key, Measured(data=data, model=self.judge.model, cost_usd=0.0))


def _again(question: Question[Reply], outcome: Outcome[Reply]) -> str | None:
    """Return the text with which to ask again, if the reply was invalid."""
    if isinstance(outcome, Measured) or outcome.cause != "invalid":
        return None
    return f"{question.text}\n\nAn earlier reply was rejected. Avoid this fault: {outcome.detail}"


def _checked(question: Question[Reply], outcome: Outcome[str]) -> Outcome[Reply]:
    if isinstance(outcome, Unmeasured):
        return outcome
    text, detail = outcome.data, NOT_THE_SHAPE
    try:
        reply = msgspec.convert(json.loads(text[text.index("{") : text.rindex("}") + 1]), question.reply, strict=False)
    except msgspec.ValidationError as error:
        detail = f"the judge's reply was invalid: {error}"
    except ValueError:
        pass
    else:
        if not (fault := question.check(reply)):
            return holding(outcome, reply)
        detail = f"the judge's reply was invalid: {fault}"
    return Unmeasured(cause="invalid", detail=detail, cost_usd=outcome.cost_usd)
