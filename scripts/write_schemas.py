"""Writes the JSON Schema of each command's output into skillgauge/schemas. Run it after changing one.

The schemas share parts, and each published file has to stand alone. They allow further keys, since releases add some.
"""

import json
from typing import Any

from skillgauge.settings.schemas import SCHEMA_FOLDER, Json

TEXT: Json = {"type": "string"}
FLAG: Json = {"type": "boolean"}
COUNT: Json = {"type": "integer", "minimum": 0}
NUMBER: Json = {"type": "number"}
SHARE: Json = {"type": "number", "minimum": 0, "maximum": 1}
SCORE: Json = {"type": "number", "minimum": 0, "maximum": 100}


def one_of(*values: str | None) -> Json:
    return {"enum": list(values)}


def maybe(shape: Json) -> Json:
    return shape | {"type": [shape["type"], "null"]}


def many(shape: Json) -> Json:
    return {"type": "array", "items": shape}


def keys(**shapes: Any) -> Json:
    return {"type": "object", "required": list(shapes), "properties": shapes}


VERDICT = one_of("pass", "fail", "unmeasured")
REACH = one_of("full", "cut", "dropped", "unlisted", None)
PLACE = {"file": TEXT, "line": maybe(COUNT)}
NAMED = {"name": TEXT, "path": TEXT}
SETUP = {"model": maybe(TEXT), "cli_version": maybe(TEXT)}
RUN = {**SETUP, "run": COUNT, "cost_usd": NUMBER, "stopped": maybe(TEXT)}
TALLY = {"passed": COUNT, "failed": COUNT, "unmeasured": COUNT}
RATE = keys(hits=COUNT, total=COUNT, rate=maybe(SHARE), low=maybe(SHARE), high=maybe(SHARE))
CASE = {"prompt": TEXT, "expected": TEXT, "source": TEXT, "reason": maybe(TEXT)}
FINDINGS = many(
    keys(
        rule=TEXT,
        severity=one_of("error", "warning", "note"),
        message=TEXT,
        fix=TEXT,
        criterion=maybe(TEXT),
        known=FLAG,
        fails=FLAG,
        **PLACE,
    )
)
FINDING_COUNTS = {"skills": COUNT, "errors": COUNT, "warnings": COUNT, "notes": COUNT, "known": COUNT}
EVIDENCE = keys(state=one_of("fresh", "aged", "stale", "missing"), measured_at=maybe(TEXT), model=maybe(TEXT))
TAKEN = maybe(keys(taken=COUNT, of=COUNT))

TRIGGERS = {
    "verdict": VERDICT,
    "threshold": SHARE,
    "summary": keys(cases=COUNT, skipped=COUNT, trials=COUNT, reused=COUNT, **TALLY),
    "skills": many(
        keys(
            status=one_of("pass", "fail", "unmeasured", None),
            load_problem=maybe(TEXT),
            listing=REACH,
            cases=keys(**TALLY),
            positives=keys(**TALLY),
            accuracy=RATE,
            recall=RATE,
            precision=RATE,
            **NAMED,
        )
    ),
    "cases": many(
        keys(
            status=VERDICT,
            fired=many(TEXT),
            trials=many(keys(fired=many(TEXT), right=FLAG, model=TEXT, reused=FLAG)),
            **CASE,
        )
    ),
    "matrix": many(keys(expected=TEXT, fired=TEXT, status=VERDICT, cases=COUNT)),
    "skipped": many(keys(**CASE)),
    "models_answered": many(TEXT),
    "warnings": many(TEXT),
}
SCORES = {
    "verdict": VERDICT,
    "gate": SCORE,
    "summary": keys(below_gate=COUNT, excused=COUNT, provisional=COUNT, **FINDING_COUNTS),
    "skills": many(
        keys(
            **NAMED,
            load_problem=maybe(TEXT),
            score=SCORE,
            raw_score=SCORE,
            floors=many(TEXT),
            **dict.fromkeys(("floored", "judged", "provisional", "meets_target", "meets_gate", "excused"), FLAG),
            evidence=keys(trigger=maybe(EVIDENCE), judge=EVIDENCE),
            criteria=many(keys(id=TEXT, weight=COUNT, value=maybe(SHARE))),
            improvements=many(
                keys(
                    criterion=TEXT,
                    points_lost=SCORE,
                    floor=FLAG,
                    problem=TEXT,
                    fix=TEXT,
                    others=many(keys(problem=TEXT, fix=TEXT, **PLACE)),
                    **PLACE,
                )
            ),
            findings=FINDINGS,
        )
    ),
    "overlaps": many(
        keys(
            a=TEXT,
            b=TEXT,
            a_name=TEXT,
            b_name=TEXT,
            similarity=SHARE,
            level=one_of("warning", "floor"),
            claim=TEXT,
            a_took_from_b=TAKEN,
            b_took_from_a=TAKEN,
        )
    ),
    "findings": FINDINGS,
    "left_out": many(TEXT),
}
LISTED_SKILL = keys(
    listed_name=TEXT, status=REACH, chars=COUNT, received=maybe(TEXT), load_problem=maybe(TEXT), **NAMED
)

OUTPUTS: dict[str, Json] = {
    "lint": {
        "verdict": VERDICT,
        "summary": keys(**FINDING_COUNTS),
        "skills": many(keys(findings=FINDINGS, **NAMED)),
        "findings": FINDINGS,
        "fixable": COUNT,
        "fixed": many(keys(file=TEXT, rules=many(TEXT))),
        "left_out": many(TEXT),
    },
    "score": SCORES,
    "evaluate": {
        **SCORES,
        **RUN,
        "trigger": maybe(keys(**TRIGGERS)),
        "not_measured": many(keys(what=TEXT, reason=TEXT, skills=many(TEXT))),
        "warnings": many(TEXT),
    },
    "trigger": {**TRIGGERS, **RUN},
    "listing": {
        "verdict": VERDICT,
        **SETUP,
        "listings": many(
            keys(
                name=TEXT,
                text=TEXT,
                used_chars=COUNT,
                wanted_chars=COUNT,
                budget_chars=maybe(COUNT),
                shorten_to_chars=maybe(COUNT),
                skills=many(LISTED_SKILL),
            )
        ),
    },
    "cases-list": {
        "cases": many(
            keys(
                kind=one_of("trigger", "task"), prompt=TEXT, skill=maybe(TEXT), should_trigger=maybe(FLAG), source=TEXT
            )
        ),
        "warnings": many(TEXT),
    },
    "doctor": {"verdict": VERDICT, "checks": many(keys(name=TEXT, ok=FLAG, detail=TEXT))},
    "dry-run": {
        **SETUP,
        "dry_run": {"const": True},
        "stopped": maybe(TEXT),
        "estimate": keys(
            calls=COUNT,
            cost_usd=NUMBER,
            max_cost_usd=NUMBER,
            parts=many(keys(what=TEXT, calls=COUNT, reused=COUNT, cost_usd=NUMBER)),
        ),
    },
}


def schema_text(name: str) -> str:
    about = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"skillgauge output: {name}"}
    return json.dumps(about | keys(schema_version={"const": 1}, command=TEXT, **OUTPUTS[name])) + "\n"


if __name__ == "__main__":
    for output in OUTPUTS:
        (SCHEMA_FOLDER / f"{output}.schema.json").write_text(schema_text(output), encoding="utf-8")
