"""The sealed test of new descriptions: cases that played no part in the search, topped up with drafts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgauge.cases.case import TriggerCase
from skillgauge.experiment.judge import Judge
from skillgauge.improve.descriptions.measure import DescriptionMeasurer, Results, gain_on
from skillgauge.improve.descriptions.split import case_key
from skillgauge.improve.draft import drafting, new_prompts
from skillgauge.improve.proof import SpentCases, first_sealed_ordinal
from skillgauge.improve.search import or_stop
from skillgauge.settings.digest import digest

# Drafts in the same voice as the training cases would confirm a description that only fits that voice.
_PERSONAS = (
    "a newcomer to the field, who lacks its terms and describes the trouble and the result that they want",
    "a busy expert, who writes clipped fragments in the field's own shorthand",
    "a manager, who gives the background and the deadline first and comes to the request last",
    "someone who writes in their second language, with simple words and small slips",
    "a freelancer, who passes on what a client asked for, in an informal and chatty way",
)


def confirming_trials(cases: int) -> int:
    """Count one for each version and case, and repeats of both for the quarter of the cases on which they differ."""
    return 2 * cases + 2 * cases // 4


def drafted_cases(
    measurer: DescriptionMeasurer,
    judge: Judge,
    own: Sequence[TriggerCase],
    known_prompts: Sequence[str],
    rivals: Sequence[str],
    spent: SpentCases,
    count: int,
) -> list[TriggerCase]:
    """Top the `own` cases up to `count`, half of each label. The drafter sees no case and no proposal.

    `rivals` are the siblings whose prompts the original takes.
    """
    cases, share = list[TriggerCase](), count // 2 // len(measurer.skills)
    for skill in measurer.skills:
        labels = [case.should_trigger for case in own if case.skill is skill]
        wanted = {label: share - labels.count(label) for label in (True, False)}
        if max(wanted.values()) <= 0:
            continue
        # Not at random, so that a run which goes on reuses the drafts.
        persona = _PERSONAS[(int(digest(skill.description), 16) + spent.tests) % len(_PERSONAS)]
        question = drafting(
            measurer.target, skill, persona=persona, rivals=[name for name in rivals if name != skill.name]
        )
        outcome = judge.ask_now("Drafting", replace(question, ordinal=spent.tests))
        reply = or_stop(outcome, "no fresh cases could be drafted: ").data
        for prompt, label in new_prompts(reply, [*known_prompts, *(case.prompt for case in cases)]):
            case = TriggerCase(prompt=prompt, skill=skill, should_trigger=label, file=skill.file, line=1)
            if wanted[label] > 0 and case_key(case) not in spent.keys:
                wanted[label] -= 1
                cases.append(case)
    return cases


def confirming_results(
    measurer: DescriptionMeasurer, finalist: Mapping[str, str], cases: Sequence[TriggerCase]
) -> tuple[Results, Results]:
    """Return the original's results and the finalist's, from fresh trials.

    Cases on which single trials differ are repeated for both alike, so chance favours neither.
    """
    versions, first = (measurer.original, finalist), first_sealed_ordinal(measurer.original)
    old, new = (measurer.measure(measurer.prepare(texts, cases, once=True, first_ordinal=first)) for texts in versions)
    if differing := [case for case in cases if gain_on(case, old, new)]:
        for texts, results in zip(versions, (old, new), strict=True):
            results.update(measurer.measure(measurer.prepare(texts, differing, first_ordinal=first)))
    return old, new
