"""The benchmarks of several models as one. Each usual key has the worst that any model did. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from skillgauge.experiment.models import aligned, distinct
from skillgauge.grading.tasks import WITH, WITHOUT
from skillgauge.records.tasks import (
    BenchmarkCaseRow,
    BenchmarkRecord,
    BenchmarkSkillRow,
    TaskDifference,
    TaskOnModel,
)


def compare_benchmarks(records: Mapping[str, BenchmarkRecord]) -> dict[str, object]:
    """Return the keys that set the models' records side by side. `records` are by model."""
    logs = list(records.values())
    by_skill = aligned({model: log["skills"] for model, log in records.items()}, lambda row: row["path"])
    return {
        "skills": list(map(_worst_skill, by_skill)),
        "skipped": distinct(log["skipped"] for log in logs),
        "warnings": [*distinct(log["warnings"] for log in logs), *_shared_models(by_skill)],
        "differences": [difference for rows in by_skill for difference in _differences(rows)],
    }


def _shared_models(by_skill: Sequence[Mapping[str, BenchmarkSkillRow]]) -> Iterator[str]:
    for rows in by_skill:
        runs = ([run for case in row["cases"] for run in case["runs"][WITH]] for row in rows.values())
        shared = set.intersection(*({run.get("skill_model", "") for run in on_model} for on_model in runs)) - {""}
        if shared and len(rows) > 1:
            name = next(iter(rows.values()))["name"]
            yield f"{name} chooses its own model, so all the columns share {min(shared)} for the skill's work"


def _worst_skill(rows: Mapping[str, BenchmarkSkillRow]) -> BenchmarkSkillRow:
    def merit(model: str) -> tuple[float, ...]:
        status, uplift = rows[model]["status"], rows[model]["uplift"]
        verdict = ("hurts", "inconclusive", "helps").index(uplift["verdict"])
        return ("fail", "unmeasured", "pass").index(status), verdict, uplift["mean"] or 0.0

    model = min(rows, key=merit)
    return {**rows[model], "model": model}


def _differences(skills: Mapping[str, BenchmarkSkillRow]) -> Iterator[TaskDifference]:
    """Runs that overlap are noise, so models differ only where each run of one beats each run of another."""
    cases = {model: skill["cases"] for model, skill in skills.items()}
    for rows in aligned(cases, lambda case: (case["source"], case["name"])):
        models = [_on_model(model, case) for model, case in rows.items()]
        arms = (
            [name["pass_rates"][arm] for name in models if name["difference"] is not None] for arm in (WITH, WITHOUT)
        )
        if any(min(ahead) > max(behind) for arm in arms for ahead in arm for behind in arm):
            skill, case = next(iter(skills.values())), next(iter(rows.values()))
            yield TaskDifference(
                skill=skill["name"], name=case["name"], prompt=case["prompt"], source=case["source"], models=models
            )


def _on_model(model: str, case: BenchmarkCaseRow) -> TaskOnModel:
    rates = {
        arm: [rate for run in runs if (rate := run["pass_rate"]) is not None] for arm, runs in case["runs"].items()
    }
    return {"model": model, "pass_rates": rates, "difference": case["difference"]}
