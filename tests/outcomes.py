"""Benchmarks and comparisons with chosen outcomes. Their statuses come from the product's own rules."""

from saved import saved_records
from skillgauge.benchmark.summary import benchmark_results
from skillgauge.compare.pairs import comparison_status
from skillgauge.grading.contrast import difference
from skillgauge.stats.signs import lean, sign_test

# Whether the one check passes with the skill and without it. "h" is a loss in which a tool was refused.
CHECKS = {"+": (True, False), "=": (True, True), "-": (False, True), "h": (False, True), "?": (None, True)}
REFUSAL = {"kind": "refused", "what": "Bash was refused", "remedy": "--allow-tools Bash"}


def benchmark_of(skill, outcomes, min_uplift=None):
    """Return a benchmark of a skill, with a case for each of the signs in `outcomes`."""
    record = saved_records(skill.folder, skill.folder)["benchmark"]
    template = record["skills"][0]["cases"][0]
    trial = template["runs"]["with_skill"][0] | {"files": [], "transcript": None}

    def run(passed, **more):
        if passed is None:
            return trial | {"grades": [], "passed": 0, "checked": 0, "pass_rate": None, "reason": "Overloaded"}
        grades = [trial["grades"][0] | {"passed": passed}]
        return trial | {"grades": grades, "passed": int(passed), "checked": 1, "pass_rate": float(passed), **more}

    def case(number, sign):
        with_skill, without = CHECKS[sign]
        runs = {
            "with_skill": [run(with_skill, hindrances=[REFUSAL] if sign == "h" else [])],
            "without_skill": [run(without)],
        }
        return template | {"name": f"task-{number}", "runs": runs, "difference": difference(*runs.values())}

    graded = {"name": skill.name, "path": str(skill.folder), "text_key": skill.text_key}
    graded["cases"] = [case(number, sign) for number, sign in enumerate(outcomes)]
    results = benchmark_results([graded], [], min_uplift, [])
    return record | results | {"target": str(skill.folder), "status": results["verdict"]}


def comparison_of(skill, new, old, unmeasured=0, fail_on=("old", "leans-old")):
    """Return a comparison in which each version won so many prompts."""
    record = saved_records(skill.folder, skill.folder)["compare"]
    winners = ["new"] * new + ["old"] * old + [None] * unmeasured
    record |= {
        "target": str(skill.folder),
        "skill": skill.name,
        "text_key": skill.text_key,
        "cases": [record["cases"][0] | {"winner": winner} for winner in winners],
        "wins": {"new": new, "old": old, "tie": 0, "unmeasured": unmeasured},
        "verdict": lean(new, old),
        "p_value": sign_test(new, old) if new or old else None,
    }
    return record | {"status": comparison_status(record, fail_on)}
