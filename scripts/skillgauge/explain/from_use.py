"""`explain` on the conversations in which a skill was really used."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.experiment.experiment import Case
from skillgauge.experiment.run import Run
from skillgauge.explain.explanation import Explanation
from skillgauge.explain.real import RealUse
from skillgauge.explain.runs import SkillRun
from skillgauge.hosts.spec import TrialSpec
from skillgauge.records.outcome import Outcome, Unmeasured
from skillgauge.records.transcript import Trial
from skillgauge.records.usage import RETENTION
from skillgauge.text.phrases import counted, shown
from skillgauge.usage.files import TranscriptSource

_WHAT_IS_SENT = (
    "Each has a use of the skill, with the prompts, replies, commands and results round it. Credentials, e-mail "
    "addresses and home folders are masked. Names, code and other private matter are not"
)


class FromUse(Explanation[SkillRun]):
    """Each use is a case of its own. Only the latest `most` of a skill are judged."""

    is_real = True

    def __init__(
        self, run: Run, target: Target, source: TranscriptSource, uses: Mapping[Skill, Sequence[RealUse]], most: int
    ) -> None:
        super().__init__(run, target)
        self._uses, folder = uses, shown(source.folder)
        self._runs = {
            skill: [use.as_run(self.readers[skill].files) for use in uses[skill][:most]] for skill in self.skills
        }
        for skill in self.skills:
            if not uses[skill]:
                span = f" in the last {counted(source.days, 'day')}" if source.days else ""
                detail = f"no conversation in {folder} loaded it{span}" + ("" if source.given else f". {RETENTION}")
                self.failures[skill] = Unmeasured(cause="unusable", detail=detail)
            elif (total := len(uses[skill])) > most:
                self.warnings.append(f"only the latest {most} of {skill.name}'s {total} uses count; --limit sets that")
        if sizes := [len(run.timeline.text.encode()) for runs in self._runs.values() for run in runs]:
            amount = f"{counted(len(sizes), 'excerpt')} of your conversations in {folder} ({sum(sizes) / 1000:,.0f} KB)"
            run.warnings[f"up to {amount} will be sent to {self.judge.model or 'the judge'}. {_WHAT_IS_SENT}"] = None

    def cases_of(self, skill: Skill) -> Sequence[Case[SkillRun]]:
        return [Case(source=run, skill=skill, concerns=frozenset([skill])) for run in self._runs[skill]]

    def runs_of(
        self, case: Case[SkillRun], trials: Mapping[TrialSpec, Outcome[Trial] | None]
    ) -> Iterator[tuple[SkillRun, Unmeasured | None]]:
        yield case.source, None

    def files_read(self, skill: Skill) -> Sequence[Collection[str]]:
        return [use.files_read(self.readers[skill].files) for use in self._uses[skill]]
