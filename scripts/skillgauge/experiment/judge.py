"""The one judge: a prompt from agents/, a question, and a reply that is checked before anyone believes it."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec

from skillgauge.experiment.batches import BatchItem, ask_in_batches
from skillgauge.experiment.budget import Claim
from skillgauge.experiment.estimates import estimate_of
from skillgauge.experiment.options import JudgeOptions
from skillgauge.experiment.prompts import system_prompt
from skillgauge.experiment.run import Run
from skillgauge.hosts.claude.driver import FINAL_TOOL, DriverOptions, drive
from skillgauge.hosts.claude.failures import NOT_THE_SHAPE, not_logged_in
from skillgauge.hosts.claude.identity import Identity
from skillgauge.hosts.claude.launch import logged_in_launch
from skillgauge.hosts.claude.policy import WORDING
from skillgauge.hosts.claude.session import Content
from skillgauge.hosts.prices import BATCH_PRICE_SHARE, Prices
from skillgauge.hosts.spec import Arm, host_of
from skillgauge.records.common import Estimate
from skillgauge.records.model_names import bytes_per_token
from skillgauge.records.outcome import Measured, Outcome, Unmeasured, holding
from skillgauge.records.replies import AGENTS
from skillgauge.records.schemas import schema
from skillgauge.settings.digest import digest
from skillgauge.settings.keys import key_of
from skillgauge.settings.schemas import Json
from skillgauge.store.trials import AnswerKey

if TYPE_CHECKING:
    from skillgauge.hosts.claude.api import Api

Reply = TypeVar("Reply")
# About 100,000 tokens even in Japanese: half of the smallest context window.
MAX_QUESTION_BYTES = 300_000
_ASKS = 3
_TURNS = 3
_TIMEOUT_S = 300
_OUTPUT_TOKENS = 1500
_NO_KEY = Unmeasured(cause="login", detail="--judge api needs ANTHROPIC_API_KEY; without the flag, no key is needed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Question(Generic[Reply]):
    """The type of the `reply` names the prompt. `check` says what else is wrong with a reply, if anything.

    Questions that differ only in `ordinal` are asked and saved separately.
    """

    reply: type[Reply]
    text: str
    check: Callable[[Reply], str | None] = lambda reply: None
    ordinal: int = 0
    images: tuple[Mapping[str, object], ...] = ()

    @property
    def system(self) -> str:
        return system_prompt(AGENTS[self.reply])

    @property
    def schema(self) -> Json:
        return schema(AGENTS[self.reply])

    def content(self, text: str) -> Content:
        """Return the message: the text, then the blocks that name and hold each image."""
        return [{"type": "text", "text": text}, *self.images] if self.images else text


class Judge:
    """A measured outcome's data is the valid reply. A judge that fails gives `Unmeasured`, never a low mark."""

    def __init__(self, run: Run, options: JudgeOptions) -> None:
        self.run, self.options = run, options
        self._timeout_s = run.options.timeout_s or _TIMEOUT_S

    @property
    def claude(self) -> Identity | None:
        return self.run.identity_of(self.options.model)

    @property
    def is_ready(self) -> bool:
        """Whether there is a login or a key to try."""
        if self.claude is None or self.options.backend == "claude":
            return self.run.logged_in
        return any(self.claude.setup.environment.get(name) for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))

    def saved(self, question: Question[Reply]) -> Measured[Reply] | None:
        return self.run.saved(self._address(question), self._model)

    def estimate(self, what: str, questions: Sequence[Question[Reply]]) -> Estimate:
        costs_usd = [self.cost_usd(one.reply, len(one.text.encode())) for one in questions if not self.saved(one)]
        return estimate_of(what, costs_usd, reused=len(questions) - len(costs_usd))

    def cost_usd(self, reply: type, text_bytes: int) -> float:
        """Estimate one question's cost."""
        if self.claude is None:
            return 0.0
        tokens = (len(system_prompt(AGENTS[reply])) + text_bytes) / bytes_per_token(self._model)
        return self._prices.estimate(new=tokens, output=_OUTPUT_TOKENS) * (
            BATCH_PRICE_SHARE if self.options.batch else 1
        )

    def ask(self, label: str, questions: Sequence[Question[Reply]]) -> list[Outcome[Reply]]:
        """Return an outcome for each question. An invalid reply is asked for again, with what was wrong with it."""
        distinct: dict[AnswerKey[Reply], Question[Reply]] = {}
        alike = [distinct.setdefault(self._address(one), one) for one in questions]
        outcomes: dict[Question[Reply], Outcome[Reply]] = {}
        for question in distinct.values():
            if known := self.saved(question) or self._obstacle(question):
                outcomes[question] = known
        pending = {question: question.text for question in distinct.values() if question not in outcomes}
        for _ in range(_ASKS):
            asked = list(pending.items())
            answers = self._batch(asked) if self.options.batch and asked else self.run.each(label, asked, self._single)
            outcomes |= dict(zip(pending, answers, strict=True))
            pending = {
                question: _again(question, outcome)
                for question in pending
                if isinstance(outcome := outcomes[question], Unmeasured) and outcome.cause == "invalid"
            }
        return [outcomes[question] for question in alike]

    def ask_in_trial(self, question: Question[Reply]) -> Outcome[Reply]:
        """Ask on behalf of the trial that this thread runs, which already holds its place under the cap.

        The reply is saved only as a part of that trial.
        """
        outcome, text = self._obstacle(question), question.text
        for _ in range(0 if outcome else _ASKS):
            answer = self.run.beside_trial(partial(self._call, question, text))
            if isinstance(answer, Measured) or answer.cause != "invalid":
                return answer
            outcome, text = answer, _again(question, answer)
        assert outcome is not None
        return outcome

    def _obstacle(self, question: Question[Reply]) -> Unmeasured | None:
        if len(question.text.encode()) > MAX_QUESTION_BYTES:
            detail = f"the text is over the judge's limit of {MAX_QUESTION_BYTES:,} bytes"
            return Unmeasured(cause="unusable", detail=detail)
        if self.claude is None or self.is_ready:
            return self.run.halted
        return _NO_KEY if self.options.backend == "api" else not_logged_in()

    def _address(self, question: Question[Reply]) -> AnswerKey[Reply]:
        """The back end is not in the key: both send the same prompt to the same model."""
        asked = (question.system, question.schema, question.content(question.text))
        return AnswerKey(question.reply, digest(*asked, key_of(host_of(self.claude))), question.ordinal)

    def _single(self, item: tuple[Question[Reply], str]) -> Outcome[Reply]:
        question, text = item
        cost_usd = self.cost_usd(question.reply, len(question.text.encode()))
        return self.run.make(self._address(question), self._model, cost_usd, partial(self._call, question, text))

    def _call(self, question: Question[Reply], text: str, claim: Claim) -> Outcome[Reply]:
        claim.follow_first(digest(question.system, self._model))
        if self.run.halted:
            return self.run.halted
        ask = self._through_api if self.options.backend == "api" else self._through_claude
        return _checked(question, ask(question, text, claim))

    def _through_api(self, question: Question[Reply], text: str, claim: Claim) -> Outcome[str]:
        request = self._request(question, text)
        claim.wait_for_room()
        outcome = self._api.ask(request)
        claim.note_cost(outcome.cost_usd or 0.0, outcome.cost_usd or 0.0)
        return outcome

    def _through_claude(self, question: Question[Reply], text: str, claim: Claim) -> Outcome[str]:
        """Ask in an empty folder, with no tool but the one that takes the reply."""
        assert self.claude is not None
        options = DriverOptions(
            policy=lambda tool, _: None if tool == FINAL_TOOL else WORDING["tool"],
            timeout_s=self._timeout_s,
            prices=self._prices,
            account=claim,
            back_off=self.run.back_off,
            note_overage=self.run.note_overage,
        )
        flags = ("--tools=", f"--json-schema={json.dumps(question.schema)}")
        with tempfile.TemporaryDirectory(dir=self.run.scratch, ignore_cleanup_errors=True) as folder:
            launch = logged_in_launch(self.claude, Arm(system_prompt=question.system), Path(folder))
            with self.run.sessions.borrow(replace(launch, max_turns=_TURNS, flags=flags), warm=False) as session:
                outcome = drive(session, question.content(text), options)
        return outcome if isinstance(outcome, Unmeasured) else holding(outcome, outcome.data.reply)

    def _request(self, question: Question[Reply], text: str) -> object:
        return self._api.request(question.system, question.content(text), question.schema)

    def _batch(self, asked: Sequence[tuple[Question[Reply], str]]) -> list[Outcome[Reply]]:
        items = [
            BatchItem(
                request=self._request(question, text), address=self._address(question), read=partial(_checked, question)
            )
            for question, text in asked
        ]
        return ask_in_batches(self.run, self._api, self._model, items)

    @property
    def _model(self) -> str:
        return self.claude.model if self.claude else ""

    @property
    def _prices(self) -> Prices:
        assert self.claude is not None
        return self.run.prices_of(self.claude)

    @cached_property
    def _api(self) -> "Api":
        from skillgauge.hosts.claude.api import Api

        assert self.claude is not None
        return Api(self.claude, self._prices, self._timeout_s)


def _again(question: Question[Reply], rejected: Unmeasured) -> str:
    return f"{question.text}\n\nAn earlier reply was rejected. Avoid this fault: {rejected.detail}"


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
