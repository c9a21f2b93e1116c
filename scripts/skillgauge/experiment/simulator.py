"""Who answers the model in one trial: the scene's user, and its mocked servers."""

import json
from collections import defaultdict
from collections.abc import Sequence

from skillgauge.experiment.judge import Judge, Question, Reply
from skillgauge.experiment.prompts import enclosed, system_prompt
from skillgauge.experiment.run import Run, model_setup
from skillgauge.hosts.spec import SimulatorSetup, TrialSpec
from skillgauge.records.outcome import CallFailed, Unmeasured
from skillgauge.records.replies import AGENTS, MockServerReply, SimulatedUserReply
from skillgauge.records.scene import Mock, Scene, ToolAnswer
from skillgauge.records.transcript import AnyEvent, Line, Replied, conversation, lines_as_text
from skillgauge.scene.mocks import breach, filled, tool_name
from skillgauge.settings.digest import digest
from skillgauge.settings.schemas import Json
from skillgauge.text.bounded import GaveUp


def simulator_for(scene: Scene, run: Run) -> SimulatorSetup | None:
    if not scene.needs_simulator:
        return None
    wording = digest([system_prompt(AGENTS[reply]) for reply in (SimulatedUserReply, MockServerReply)])
    return SimulatorSetup(host=model_setup(Judge(run).connection), wording=wording)


class SceneSimulator:
    """The judge's model plays the parts that the scene has not written out. If it fails, the trial is unmeasured."""

    def __init__(self, run: Run, spec: TrialSpec) -> None:
        self._spec, self._scene, self._judge = spec, spec.scene, Judge(run)
        self._served: dict[str, list[str]] = defaultdict(list)

    def user(self, events: Sequence[AnyEvent], is_asked: bool) -> str | None:
        """Return the next written reply, then the simulated user's, and None when there is no more to say."""
        scene, count = self._scene, sum(isinstance(event, Replied) for event in events)
        if count < len(scene.user_replies):
            return scene.user_replies[count]
        if not scene.user or count >= len(scene.user_replies) + scene.max_user_turns:
            return None

        def check(reply: SimulatedUserReply) -> str | None:
            is_needed = is_asked or not reply["done"]
            return (
                "the assistant is waiting, so write a message" if is_needed and not reply["message"].strip() else None
            )

        lines = [*scene.earlier_lines, Line(role="user", text=self._spec.prompt), *conversation(events)]
        text = f"Your brief:\n{scene.user}\n\n{enclosed([('conversation', lines_as_text(lines))])}"
        reply = self._played("the simulated user", Question(reply=SimulatedUserReply, text=text, check=check))
        return None if reply["done"] and not is_asked else reply["message"].strip()

    def serve(self, server: str, tool: str, arguments: Json) -> ToolAnswer:
        mock, name = self._scene.mocks[server][tool], tool_name(server, tool)
        try:
            broken = breach(mock.expect, arguments)
        except GaveUp as why:
            raise CallFailed("unusable", f"the `expect` of {name} could not be checked: {why}") from why
        answer = ToolAnswer(text=broken, aborts=True) if broken else filled(mock, arguments)
        call = {"tool": tool, "input": arguments}
        if mock.is_agent and not answer.aborts and not answer.is_error:
            answer = self._as_server(name, mock, answer.text, self._served[server], call)
        self._served[server].append(json.dumps({**call, "output": answer.text}, ensure_ascii=False))
        return (
            ToolAnswer(text=f"The mock of {name} ended the run: {answer.text}", aborts=True)
            if answer.aborts
            else answer
        )

    def _as_server(self, name: str, mock: Mock, brief: str, earlier: Sequence[str], call: Json) -> ToolAnswer:
        def check(reply: MockServerReply) -> str | None:
            return "there are no abort conditions" if reply["outcome"] == "abort" and not mock.abort_when else None

        lead = f"Your brief:\n{brief}\n\n" + (f"Abort conditions:\n{mock.abort_when}\n\n" if mock.abort_when else "")
        calls = [("earlier calls", "\n".join(earlier) or "None."), ("new call", json.dumps(call, ensure_ascii=False))]
        reply = self._played(
            f"the mock of {name}", Question(reply=MockServerReply, text=lead + enclosed(calls), check=check)
        )
        return ToolAnswer(text=reply["text"], is_error=reply["outcome"] == "error", aborts=reply["outcome"] == "abort")

    def _played(self, who: str, question: Question[Reply]) -> Reply:
        outcome = self._judge.ask_within_trial(question)
        if isinstance(outcome, Unmeasured):
            raise CallFailed(outcome.cause, f"{who} failed: {outcome.detail}")
        return outcome.data
