"""--case and --failed: running some of a command's cases, in a way that can fail a gate and never pass one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from skillgauge.experiment.experiment import AnyExperiment
from skillgauge.experiment.plan import Log, Plan
from skillgauge.experiment.reruns import LastVerdicts, last_verdicts, real_path
from skillgauge.experiment.run import Run
from skillgauge.records.common import CaseKind
from skillgauge.records.verdicts import CaseRef
from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.text.host_names import model_on_host
from skillgauge.text.phrases import clipped, counted

_DRAFTED_AGAIN = ". Drafted prompts change with the instructions; keep them with --save-prompts FILE for --prompts"


def matches(pattern: str, text: str) -> bool:
    """Tell whether a pattern is found in a text, in upper or lower case. A `*` stands for any text."""
    rest = text.casefold()
    for part in pattern.casefold().split("*"):
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return True


class Picker:
    """Picks the same cases on every model, so that their results can stand side by side."""

    def __init__(self, whole: Run, plans: Mapping[Run, Plan[Any]]) -> None:
        """Raise if the flags leave nothing to run."""
        self._options, self._runs = whole.options, list(plans)
        refs = [ref for plan in plans.values() for ref in _refs(plan)] if whole.options.picks_cases else []
        self._owners = {owner for ref in refs for owner in ref.owners}
        self._last: Callable[[CaseKind], list[LastVerdicts]] = cache(
            lambda kind: [last_verdicts(run, kind, self._owners) for run in self._runs]
        )
        for pattern in self._options.case_patterns:
            if not any(_is_named(ref, [pattern]) for ref in refs):
                example = f', such as "{clipped(refs[0].prompt, 60)}"' if refs else ""
                raise BadInput(
                    f'--case "{clipped(pattern, 60)}" matches none of the {counted(len(refs), "case")} that can run. '
                    f"It is looked for in each case's name and prompt{example}, and * stands for any text"
                )
        if self._options.only_failed:
            self._require_a_failure(refs)

    def narrowed(self, run: Run, plan: Plan[Log]) -> Plan[Log]:
        """Return a plan with only the picked cases, and note the others on its run."""
        if not self._options.picks_cases:
            return plan
        run.left_out = {ref: flag for ref in _refs(plan) if (flag := self._left_out_by(ref))}

        def picked(experiment: AnyExperiment) -> AnyExperiment:
            cases = [case for case in experiment.cases if case.ref not in run.left_out]
            return experiment if len(cases) == len(experiment.cases) else replace(experiment, cases=cases)

        return replace(
            plan,
            experiments=list(map(picked, plan.experiments)),
            other_calls=lambda vary: plan.other_calls(lambda experiment: vary(picked(experiment))),
            # The skill that is offered may have no picked case.
            cheaper={flags: vary for flags, vary in plan.cheaper.items() if not flags.startswith("--skill ")},
        )

    def _left_out_by(self, ref: CaseRef) -> str | None:
        if self._options.case_patterns and not _is_named(ref, self._options.case_patterns):
            return "--case"
        return "--failed" if self._options.only_failed and not self._has_failed(ref) else None

    def _has_failed(self, ref: CaseRef) -> bool:
        keys = [(real_path(owner), ref.key) for owner in ref.owners]
        found = (last.get(key) for kind in _kinds(ref) for last in self._last(kind) for key in keys)
        return any(earlier and earlier.failed for earlier in found)

    def _require_a_failure(self, refs: Sequence[CaseRef]) -> None:
        if not all(map(self._left_out_by, refs)):
            return
        if halted := next((run.halted for run in self._runs if run.halted), None):
            raise CannotMeasure(halted.reason)
        kinds = {kind for ref in refs for kind in _kinds(ref)}
        earlier = [verdict for kind in kinds for last in self._last(kind) for verdict in last.values()]
        if not earlier:
            models = " or ".join(model_on_host(run.measured_with) or run.label for run in self._runs)
            raise BadInput(f"--failed needs an earlier run of these cases on {models}. Run this without --failed first")
        if any(map(self._has_failed, refs)):
            raise BadInput("--case matches none of the cases that failed last time")
        if any(verdict.failed for verdict in earlier):
            advice = _DRAFTED_AGAIN if "test prompt" in kinds else ". Run this without --failed"
            raise BadInput(f"the cases that failed last time are not among those that can run now{advice}")
        raise CannotMeasure(
            f"no case failed last time (run {max(verdict.run for verdict in earlier)}), so --failed has nothing to "
            "run. Run this without --failed for a verdict"
        )


def _refs(plan: Plan[Any]) -> list[CaseRef]:
    return [case.ref for experiment in plan.experiments for case in experiment.cases if case.ref]


def _kinds(ref: CaseRef) -> list[CaseKind]:
    """`explain` is the step after a benchmark, so it also takes the tasks that failed there."""
    return [ref.kind, "task"] if ref.kind == "explained task" else [ref.kind]


def _is_named(ref: CaseRef, patterns: Sequence[str]) -> bool:
    return any(matches(pattern, text) for pattern in patterns for text in (ref.name, ref.prompt))
