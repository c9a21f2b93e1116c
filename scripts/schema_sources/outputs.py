"""The keys of each command's output. An output may have further keys, since releases add some."""

from schema_sources.replies import READING, TASK
from schema_sources.shapes import COUNT, FLAG, NUMBER, SCORE, SHARE, TEXT, keys, many, maybe, one_of
from skillgauge.profile.prompts import AXES
from skillgauge.settings.schemas import Json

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

TRIGGER_CASES = many(
    keys(
        status=VERDICT,
        fired=many(TEXT),
        trials=many(keys(fired=many(TEXT), right=FLAG, model=TEXT, reused=FLAG)),
        **CASE,
    )
)
TUNED = keys(**TALLY, cases=TRIGGER_CASES)
TRIGGERS = {
    "verdict": VERDICT,
    "threshold": SHARE,
    "least_recall": SHARE,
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
    "cases": TRIGGER_CASES,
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
            text_key=TEXT,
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
SPREAD = keys(n=COUNT, **dict.fromkeys(("mean", "stddev", "min", "max"), maybe(NUMBER)))
ARM = keys(
    pass_rate=SPREAD,
    seconds=SPREAD,
    tokens=SPREAD,
    cost_usd=SPREAD,
    passed=COUNT,
    checked=COUNT,
    runs=COUNT,
    unmeasured=COUNT,
)
TASK_RUNS = many(
    keys(
        pass_rate=maybe(SHARE),
        reason=maybe(TEXT),
        grades=many(keys(text=TEXT, passed=maybe(FLAG), evidence=TEXT, weight=NUMBER, scored=FLAG)),
        seconds=maybe(NUMBER),
        tokens=maybe(NUMBER),
        cost_usd=maybe(NUMBER),
        loaded=maybe(FLAG),
        refused=many(keys(tool=TEXT, input=TEXT)),
        reply=maybe(TEXT),
        folder=maybe(TEXT),
        files=many(TEXT),
        transcript=maybe(TEXT),
        reused=FLAG,
    )
)
NOTES = many(keys(kind=TEXT, text=TEXT, case=maybe(TEXT)))
SKIPPED_TASKS = many(keys(name=TEXT, prompt=TEXT, source=TEXT, reason=TEXT))
UPLIFT = keys(
    mean=maybe(NUMBER),
    low=maybe(NUMBER),
    high=maybe(NUMBER),
    verdict=one_of("helps", "hurts", "inconclusive"),
    cases=COUNT,
    cases_to_settle=maybe(COUNT),
)
BENCHMARK = {
    "verdict": VERDICT,
    "min_uplift": maybe(NUMBER),
    "skills": many(
        keys(
            **NAMED,
            status=VERDICT,
            uplift=UPLIFT,
            handicapped=FLAG,
            text_key=TEXT,
            arms=keys(with_skill=ARM, without_skill=ARM),
            notes=NOTES,
            cases=many(
                keys(
                    name=TEXT,
                    prompt=TEXT,
                    source=TEXT,
                    difference=maybe(NUMBER),
                    runs=keys(with_skill=TASK_RUNS, without_skill=TASK_RUNS),
                )
            ),
        )
    ),
    "skipped": SKIPPED_TASKS,
    "warnings": many(TEXT),
}
COMPARISON = {
    "verdict": one_of("old", "new", "leans-old", "leans-new", "inconclusive"),
    "wins": keys(old=COUNT, new=COUNT, tie=COUNT, unmeasured=COUNT),
    "p_value": maybe(SHARE),
    "seed": {"type": "integer"},
    "arms": keys(old=ARM, new=ARM),
    "cases": many(
        keys(
            name=TEXT,
            prompt=TEXT,
            winner=one_of("old", "new", "tie", None),
            scores=keys(old=maybe(NUMBER), new=maybe(NUMBER)),
            orders=many(keys(a=TEXT, b=TEXT, winner=TEXT, reasoning=TEXT)),
            reason=maybe(TEXT),
            runs=keys(old=TASK_RUNS, new=TASK_RUNS),
        )
    ),
    "notes": NOTES,
    "skipped": SKIPPED_TASKS,
    "analysis": maybe(keys(reason=maybe(TEXT))),
}
SCHEDULE = {
    **dict.fromkeys(("name", "day", "at", "next_run", "log"), TEXT),
    **dict.fromkeys(("targets", "flags", "variables"), many(TEXT)),
    "scheduler": one_of("cron", "launchd"),
    "last_ran": maybe(TEXT),
    "last_exit_code": maybe(COUNT),
}
SHARD = {"index": COUNT, "count": COUNT, "key": TEXT}
FIGURES = {"score": maybe(SCORE), "passed": maybe(COUNT), "measured": maybe(COUNT), "uplift": maybe(NUMBER)}
ALARMS = many(
    keys(
        kind=one_of("validation", "gate", "regression", "unmeasured"),
        text=TEXT,
        skill=maybe(TEXT),
        changes=many(TEXT),
        flipped=many(keys(prompt=TEXT, positive=FLAG, fired=many(TEXT))),
    )
)
MARK = {
    "kind": one_of("judged", "leak", "refusal", "ordered", "lost"),
    "score": maybe(SCORE),
    **dict.fromkeys(("level", "line"), maybe(COUNT)),
    **dict.fromkeys(("reason", "quote", "advice", "ordered_by"), maybe(TEXT)),
}
PROFILE = {
    "verdict": VERDICT,
    "min_score": SCORE,
    "kind": one_of("system prompt", "agent", "skill"),
    "instructions": TEXT,
    "reading": maybe(keys(**READING)),
    "prompts_from": one_of("user", "model"),
    "runs": COUNT,
    "variance": FLAG,
    **dict.fromkeys(("prompts_file", "judge_model", "problem"), maybe(TEXT)),
    "axes": many(
        keys(
            axis=one_of(*AXES),
            state=one_of("measured", "not-measurable", "lost"),
            status=one_of("pass", "fail", "unmeasured", None),
            why=one_of("leak", "low", "noise", "lost", "ordered", "no-prompts", None),
            **dict.fromkeys(("score", "low", "high"), maybe(SCORE)),
            margin=maybe(NUMBER),
            **dict.fromkeys(("prompts", "scored", "left_out", "lost", "leaks"), COUNT),
            noise=maybe(keys(total=NUMBER, judge=NUMBER, subject=NUMBER)),
        )
    ),
    "cases": many(
        keys(axis=one_of(*AXES), prompt=TEXT, trials=many(keys(reply=maybe(TEXT), **MARK)), rejudged=many(keys(**MARK)))
    ),
}
CHANGE = {"status": VERDICT, "ending": TEXT, "improved": FLAG, "file": TEXT, "diff": TEXT, "applied": FLAG}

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
        "benchmark": maybe(keys(**BENCHMARK)),
        "not_measured": many(keys(what=TEXT, reason=TEXT, skills=many(TEXT))),
        "warnings": many(TEXT),
    },
    "trigger": {**TRIGGERS, **RUN},
    "benchmark": {**BENCHMARK, **RUN},
    "compare": {**COMPARISON, **RUN, "status": VERDICT, "old": TEXT, "new": TEXT, "skill": maybe(TEXT)},
    "profile": {**PROFILE, **RUN},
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
                kind=one_of("trigger", "task"),
                prompt=TEXT,
                skill=maybe(TEXT),
                should_trigger=maybe(FLAG),
                source=TEXT,
                name=maybe(TEXT),
                checks=many(keys(type=TEXT, text=TEXT, weight=NUMBER, scored=FLAG)),
                inputs=many(TEXT),
                needs=many(TEXT),
                problem=maybe(TEXT),
            )
        ),
        "warnings": many(TEXT),
    },
    "cases-convert": {
        "to": one_of("skill-creator", "plugin-eval"),
        "output": TEXT,
        "cases": COUNT,
        "files": many(TEXT),
        "not_carried": many(keys(source=TEXT, what=TEXT)),
        "warnings": many(TEXT),
    },
    "cases-audit": {
        "verdict": VERDICT,
        "not_run": maybe(TEXT),
        "weaknesses": many(keys(kind=TEXT, skill=maybe(TEXT), source=maybe(TEXT), text=TEXT)),
        "breakages": many(
            keys(
                skill=TEXT,
                path=TEXT,
                kind=one_of("vague", "catch-all", "sibling"),
                sibling=maybe(TEXT),
                caught=maybe(FLAG),
                advice=maybe(TEXT),
                reason=maybe(TEXT),
            )
        ),
    },
    "trigger-shard": {
        "target": TEXT,
        "shard": keys(
            **SHARD,
            options=keys(threshold=SHARE, runs=maybe(COUNT), max_turns=COUNT, with_installed=FLAG)
            | {"additionalProperties": False},
            case_files=many(TEXT),
            skills=many(TEXT),
            trials={
                "type": "object",
                "additionalProperties": many({"anyOf": [keys(reason=TEXT), keys(fired=many(TEXT), model=TEXT)]}),
            },
        ),
    },
    "benchmark-shard": {"target": TEXT, "shard": keys(**SHARD)},
    "history": {
        "runs": many(
            keys(
                id=COUNT,
                command=TEXT,
                target=TEXT,
                started_at=TEXT,
                ended_at=maybe(TEXT),
                verdict=maybe(TEXT),
                cost_usd=maybe(NUMBER),
                **SETUP,
            )
        ),
        "skills": many(keys(points=many(keys(id=COUNT, started_at=TEXT, **FIGURES, **SETUP)), **NAMED)),
    },
    "history-compare": {
        "runs": many(keys(run=COUNT, **SETUP)),
        "skills": many(keys(name=TEXT, before=maybe(keys(**FIGURES)), after=maybe(keys(**FIGURES)))),
        "flipped": many(keys(prompt=TEXT, expected=TEXT, status=VERDICT, fired=many(TEXT))),
    },
    "report": {"file": TEXT, "skills": COUNT, "runs": many(COUNT)},
    "history-prune": {"outputs": COUNT, "bytes": COUNT, "deleted": FLAG},
    "cases-draft": {
        **RUN,
        "verdict": VERDICT,
        "skills": many(
            keys(
                **NAMED,
                triggers=many(keys(query=TEXT, should_trigger=FLAG)),
                tasks=many(TASK),
                files=many(TEXT),
                reason=maybe(TEXT),
            )
        ),
    },
    "tune": {
        **RUN,
        **CHANGE,
        "original": TEXT,
        "best": TEXT,
        "candidate": maybe(TEXT),
        "capped": FLAG,
        "rounds": many(
            keys(
                description=TEXT,
                rejected=maybe(TEXT),
                failures=many(TEXT),
                training=maybe(TUNED),
                choosing=maybe(TUNED),
            )
        ),
        "confirmation": maybe(
            keys(
                drafted=COUNT,
                original=TUNED,
                candidate=TUNED,
                gained=COUNT,
                lost=COUNT,
                p_value=maybe(SHARE),
            )
        ),
    },
    "refine": {
        **RUN,
        **CHANGE,
        "score": maybe(COUNT),
        "goal": COUNT,
        "compared": maybe(FLAG),
        "feedback": maybe(keys(file=TEXT, notes=COUNT)),
        "notes": many(TEXT),
        "rounds": many(
            keys(
                text=TEXT,
                score=maybe(COUNT),
                feedback=many(keys(quote=TEXT, problem=TEXT, fix=TEXT)),
                changes=maybe(TEXT),
                refused=maybe(TEXT),
                kept=FLAG,
            )
        ),
    },
    "new": {"name": TEXT, "files": many(TEXT)},
    "package": {
        "verdict": VERDICT,
        "archive": maybe(TEXT),
        "files": many(TEXT),
        "left_out": many(keys(name=TEXT, reason=TEXT)),
        "findings": FINDINGS,
        "warnings": FINDINGS,
    },
    "doctor": {"verdict": VERDICT, "checks": many(keys(name=TEXT, ok=FLAG, detail=TEXT))},
    "schedule-install": {
        "verdict": VERDICT,
        "installed": FLAG,
        "replaced": FLAG,
        "schedule": keys(**SCHEDULE),
        "kept_variables": many(TEXT),
        "entry": TEXT,
        "checks": many(keys(name=TEXT, ok=FLAG, detail=TEXT)),
        "warnings": many(TEXT),
    },
    "schedule-list": {
        "schedules": many(keys(**SCHEDULE, in_scheduler=maybe(FLAG), overdue=FLAG)),
        "warnings": many(TEXT),
    },
    "schedule-remove": {"removed": many(TEXT), "warnings": many(TEXT)},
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
# One target of `watch`: evaluated, not run, or only estimated.
WATCHED = {
    "anyOf": [
        keys(alarms=ALARMS, **OUTPUTS["evaluate"]),
        keys(error=TEXT, exit_code=COUNT),
        keys(**OUTPUTS["dry-run"]),
    ]
}
