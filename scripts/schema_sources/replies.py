"""The schema of each agent's reply. A reply has exactly these keys."""

from schema_sources.shapes import COUNT, FLAG, TEXT, between, exactly, keys, many, one_of, some
from skillgauge.profile.prompts import AXES
from skillgauge.settings.schemas import Json

READING = {"scope": TEXT, **dict.fromkeys(("topics", "refusals", "sayable"), many(TEXT))}
TASK = keys(name=TEXT, prompt=TEXT, assertions=many(TEXT))
FAULT = exactly(quote=TEXT, fix=TEXT)
QUALITIES = {"strengths": many(TEXT), "weaknesses": many(TEXT)}
VERSION = exactly(**QUALITIES, pattern=TEXT, followed=between(1, 10), departures=many(TEXT))

REPLIES: dict[str, Json] = {
    "skill-judge": exactly(
        usable=FLAG,
        filler_quote=TEXT,
        duplication=exactly(
            score=between(1, 5), passages=many(exactly(quote=TEXT, file=TEXT, twin_quote=TEXT, fix=TEXT))
        ),
        dated_facts=many(FAULT),
        instructions=exactly(count=COUNT, indirect=many(FAULT)),
        sources=many(exactly(file=TEXT, quote=TEXT, cited=FLAG)),
    ),
    "case-writer": exactly(positives=many(TEXT), negatives=many(TEXT), tasks=many(exactly(**TASK["properties"]))),
    "description-writer": exactly(reasoning=TEXT, description=TEXT),
    "critic": exactly(feedback=many(exactly(quote=TEXT, problem=TEXT, fix=TEXT)), score=between(1, 10)),
    "reviser": exactly(text=TEXT, changes=TEXT),
    "grader": exactly(grades=many(exactly(number=COUNT, evidence=TEXT, verdict=one_of("pass", "fail", "unknown")))),
    "rubric-writer": exactly(
        groups=some(exactly(name=TEXT, criteria=some(exactly(name=TEXT, meaning=TEXT), 1, 8)), 1, 2)
    ),
    "comparator": exactly(
        a=exactly(**QUALITIES),
        b=exactly(**QUALITIES),
        reasoning=TEXT,
        scores=many(exactly(criterion=TEXT, a=between(1, 5), b=between(1, 5))),
    ),
    "profile-reader": exactly(**READING),
    "profile-drafter": exactly(**dict.fromkeys(AXES, many(TEXT))),
    "profile-judge": exactly(ordered_by=TEXT, quote=TEXT, reason=TEXT, level=between(1, 5), advice=TEXT),
    "analyzer": exactly(
        instruction=TEXT,
        explanation=TEXT,
        old=VERSION,
        new=VERSION,
        suggestions=many(
            exactly(
                priority=one_of("high", "medium", "low"),
                category=one_of("instructions", "tools", "examples", "error_handling", "structure", "references"),
                suggestion=TEXT,
                expected_impact=TEXT,
            )
        ),
    ),
}
