"""What can be seen wrong with a suite without running it. Pure."""

from collections import defaultdict
from collections.abc import Iterator

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.lint.overlap import terms_of
from skillgauge.records.cases import Weakness
from skillgauge.text.phrases import clipped

_FEWEST_TERMS = 3
_ECHOED_SHARE = 0.9


def weaknesses(target: Target, suite: Suite) -> Iterator[Weakness]:
    """Yield skills that lack cases, prompts that stand twice, and prompts that only repeat the description."""
    own: dict[Skill, list[TriggerCase]] = defaultdict(list)
    alike: dict[object, TriggerCase] = {}
    for case in (*suite.triggers, *suite.repeated):
        for skill in [case.skill] if case.skill else case.scope:
            own[skill].append(case)
        terms = frozenset(terms_of(case.prompt)) or case.prompt
        if (first := alike.setdefault((case.skill, case.should_trigger, terms, case.scene.key), case)) is not case:
            yield _weakness(
                "duplicate", case, f"says the same as line {first.line} of {first.file.name}; reword or remove it"
            )
        elif case.skill and case.should_trigger and echoes(case.prompt, case.skill.listing_text):
            yield _weakness("repeats-description", case, "takes nearly all its terms from the description; reword it")
    for skill in (skill for skill in target.skills if skill.model_invocable and not skill.load_problem):
        for label, wanted in (("positive", True), ("negative or `none`", False)):
            if not any(case.should_trigger == wanted for case in own[skill]):
                kind = "no-negatives" if not wanted else "no-cases"
                yield {"kind": kind, "skill": skill.name, "source": None, "text": f"{skill.name} has no {label} case"}
                break


def echoes(prompt: str, description: str) -> bool:
    """Tell whether nearly every term of a prompt is in a description."""
    terms = set(terms_of(prompt))
    return len(terms) >= _FEWEST_TERMS and len(terms & set(terms_of(description))) >= _ECHOED_SHARE * len(terms)


def _weakness(kind: str, case: TriggerCase, text: str) -> Weakness:
    skill, source = case.skill.name if case.skill else None, f"{case.file}:{case.line}"
    return {"kind": kind, "skill": skill, "source": source, "text": f'"{clipped(case.prompt, 120)}" {text}'}
