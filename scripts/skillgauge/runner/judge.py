"""The one judge: a prompt from agents/, a question, and a reply that is checked before anyone believes it."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from skillgauge.claude.capture import list_prices
from skillgauge.claude.identity import Identity, identify
from skillgauge.claude.outcome import NOT_LOGGED_IN, Measured, Outcome, Unmeasured
from skillgauge.claude.prices import BYTES_PER_TOKEN, Prices
from skillgauge.claude.sdk import ask_for_json
from skillgauge.runner.budget import Estimate
from skillgauge.runner.options import JudgeOptions
from skillgauge.runner.prompts import system_prompt
from skillgauge.runner.run import Call, Run
from skillgauge.settings.digest import digest
from skillgauge.settings.schemas import Json, schema, violation

if TYPE_CHECKING:
    from skillgauge.claude.api import Api

# About 100,000 tokens even in Japanese: half of the smallest context window.
MAX_QUESTION_BYTES = 300_000

_ASKS = 3
_TIMEOUT_S = 300
_OUTPUT_TOKENS = 1500
_NO_KEY = Unmeasured(cause="login", detail="--judge api needs ANTHROPIC_API_KEY; without the flag, no key is needed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Question:
    """`agent` names the prompt and the reply's schema. `check` says what else is wrong with a reply, if anything.

    Questions that differ only in `ordinal` are asked and saved separately.
    """

    agent: str
    text: str
    check: Callable[[Json], str | None] = lambda reply: None
    ordinal: int = 0
    images: tuple[Json, ...] = ()

    def content(self, text: str) -> str | list[Json]:
        """Return the message: the text, then the blocks that name and hold each image."""
        return [{"type": "text", "text": text}, *self.images] if self.images else text


class Judge:
    """A measured outcome's data is the valid reply. A judge that fails gives `Unmeasured`, never a low mark."""

    def __init__(self, run: Run, options: JudgeOptions) -> None:
        self.run, self.options = run, options

    @cached_property
    def claude(self) -> Identity | None:
        return identify(self.options.model) if self.options.model and self.run.claude else self.run.claude

    @property
    def is_ready(self) -> bool:
        """Whether there is a login or a key to try."""
        if self.claude is None or self.options.backend == "claude":
            return self.run.logged_in
        return any(self.claude.setup.environment.get(name) for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))

    def estimate(self, what: str, questions: Sequence[Question]) -> Estimate:
        unsaved = [question for question in questions if not self.run.saved(self._key(question), question.ordinal)]
        cost_usd = sum(self.cost_usd(question.agent, len(question.text.encode())) for question in unsaved)
        return Estimate(what=what, calls=len(unsaved), cost_usd=cost_usd, reused=len(questions) - len(unsaved))

    def cost_usd(self, agent: str, text_bytes: int) -> float:
        """Estimate one question's cost."""
        if self.claude is None:
            return 0.0
        tokens = (len(system_prompt(agent)) + text_bytes) / BYTES_PER_TOKEN
        return self._prices.estimate(new=tokens, output=_OUTPUT_TOKENS) * (0.5 if self.options.batch else 1)

    def ask(self, label: str, questions: Sequence[Question]) -> list[Outcome]:
        """Return an outcome for each question. An invalid reply is asked for again, with what was wrong with it."""
        outcomes: dict[Question, Outcome] = {}
        for question in questions:
            if saved := self.run.saved(self._key(question), question.ordinal):
                outcomes[question] = saved
            elif obstacle := self._obstacle(question):
                outcomes[question] = obstacle
        first_of_kind: dict[tuple[str, int], Question] = {}
        alike = {one: first_of_kind.setdefault((self._key(one), one.ordinal), one) for one in questions}
        pending = {question: question.text for question in first_of_kind.values() if question not in outcomes}
        for _ in range(_ASKS):
            asked = list(pending.items())
            answers = self._batch(asked) if self.options.batch and asked else self.run.each(label, asked, self._single)
            outcomes |= dict(zip(pending, answers, strict=True))
            pending = {
                question: f"{question.text}\n\nAn earlier reply was rejected. Avoid this fault: {outcome.detail}"
                for question in pending
                if isinstance(outcome := outcomes[question], Unmeasured) and outcome.cause == "invalid"
            }
        return [outcomes[alike[question]] for question in questions]

    def _obstacle(self, question: Question) -> Unmeasured | None:
        if len(question.text.encode()) > MAX_QUESTION_BYTES:
            return Unmeasured(
                cause="unusable", detail=f"the text is over the judge's limit of {MAX_QUESTION_BYTES:,} bytes"
            )
        if self.claude is None or self.is_ready:
            return self.run.halted
        return _NO_KEY if self.options.backend == "api" else NOT_LOGGED_IN

    def _key(self, question: Question) -> str:
        """The back end is not in the key: both send the same prompt to the same model."""
        setup = self.claude and (self.claude.model, self.claude.version)
        return digest(system_prompt(question.agent), schema(question.agent), question.content(question.text), setup)

    def _call(self, question: Question, make: Callable[[], Outcome]) -> Call:
        cost_usd = self.cost_usd(question.agent, len(question.text.encode()))
        return Call(key=self._key(question), ordinal=question.ordinal, estimate_usd=cost_usd, make=make)

    def _single(self, item: tuple[Question, str]) -> Outcome:
        question, text = item
        system, shape = system_prompt(question.agent), schema(question.agent)

        def make() -> Outcome:
            if self.options.backend == "api":
                return _checked(question, self._api.ask(self._api.request(system, question.content(text), shape)))
            assert self.claude is not None
            timeout_s, stopping = self.run.options.timeout_s or _TIMEOUT_S, self.run.stopping
            answer = ask_for_json(
                self.claude, system, question.content(text), shape, timeout_s=timeout_s, stopping=stopping
            )
            return _checked(question, answer)

        return self.run.make(self._call(question, make))

    def _batch(self, items: Sequence[tuple[Question, str]]) -> list[Outcome]:
        """The batch's id is saved until it is collected, so a killed run waits for it and does not pay again."""
        requests = [
            self._api.request(system_prompt(one.agent), one.content(text), schema(one.agent)) for one, text in items
        ]
        cost_usd = sum(self.cost_usd(one.agent, len(text.encode())) for one, text in items)
        call = Call(key=digest("batch", requests), estimate_usd=cost_usd, make=lambda: self._api.submit(requests))
        saved = self.run.saved(call.key, 0)
        batch = saved if saved and saved.data else self.run.make(call)
        if isinstance(batch, Unmeasured):
            return [batch] * len(items)
        if not self.run.options.unattended:
            print(
                f"Waiting for batch {batch.data['batch']}. If you stop now, the next run collects it.", file=sys.stderr
            )
        answers = self._api.collect(batch.data["batch"], len(items), self.run.stopping)
        if isinstance(answers, Unmeasured):
            return [answers] * len(items)
        outcomes = [_checked(question, answer) for (question, _), answer in zip(items, answers, strict=True)]
        for (question, _), outcome in zip(items, outcomes, strict=True):
            self.run.budget.charge(outcome.cost_usd or 0.0)
            if isinstance(outcome, Measured):
                self.run.keep(self._key(question), question.ordinal, outcome)
        self.run.keep(call.key, 0, replace(batch, data={}))
        return outcomes

    @property
    def _prices(self) -> Prices:
        assert self.claude is not None
        return list_prices(self.claude.binary, self.claude.model)

    @cached_property
    def _api(self) -> "Api":
        from skillgauge.claude.api import Api

        assert self.claude is not None
        return Api(self.claude, self._prices, self.run.options.timeout_s or _TIMEOUT_S)


def _checked(question: Question, outcome: Outcome) -> Outcome:
    if isinstance(outcome, Unmeasured):
        return outcome
    reply = outcome.data["reply"]
    try:
        if isinstance(reply, str):
            reply = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
        fault = violation(reply, schema(question.agent)) or question.check(reply)
    except ValueError:
        fault = "it was not a JSON object of the required shape"
    if fault:
        return Unmeasured(cause="invalid", detail=f"the judge's reply was invalid: {fault}", cost_usd=outcome.cost_usd)
    return replace(outcome, data=reply)
