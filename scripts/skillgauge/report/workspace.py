"""A benchmark or a comparison as a skill-creator workspace, in the layout that both its viewer and aggregator read."""

import json
import os
import statistics
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal, cast

from skillgauge.cases.words import slug
from skillgauge.records.compare import SIDES, CompareRecord, PairRow, Side
from skillgauge.records.saved import models_in, removed_parts
from skillgauge.records.tasks import ArmSummary, BenchmarkRecord, BenchmarkSkillRow, RunsByArm, TaskRunRow, counts
from skillgauge.records.transcript import calls_as_text
from skillgauge.report.arms import arm_wording
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import as_json, refuse_writing_out
from skillgauge.text.masking import masked

_FIGURES: dict[str, tuple[Literal["pass_rate", "seconds", "tokens"], int]] = {
    "pass_rate": ("pass_rate", 2),
    "time_seconds": ("seconds", 1),
    "tokens": ("tokens", 0),
}


def export(record: BenchmarkRecord | CompareRecord, folder: Path) -> Path:
    """Write a new iteration into a workspace, with one workspace for each model and skill of several."""
    record = masked(record)
    if models := models_in(record):
        for name, own in models.items():
            export(cast(BenchmarkRecord | CompareRecord, own), folder / slug(name))
        return folder
    try:
        if record["command"] == "compare":
            iteration = _write_iteration(folder, record, record, record["skill"], record["target"])
            _write_comparisons(iteration, record)
            return iteration
        for skill in record["skills"]:
            workspace = folder / slug(skill["name"]) if record["skills"][1:] else folder
            iteration = _write_iteration(workspace, record, skill, skill["name"], skill["path"])
        return iteration if len(record["skills"]) == 1 else folder
    except (OSError, json.JSONDecodeError) as error:
        raise BadInput(f"{folder}: the export failed ({error}); the run itself is saved") from error


def case_folder(index: int, case: RunsByArm) -> str:
    return f"eval-{index}-{slug(case['name'])}"


def configuration(arm: str) -> str:
    return arm if arm.endswith("_skill") else f"{arm}_skill"


def _write_iteration(
    workspace: Path,
    record: BenchmarkRecord | CompareRecord,
    skill: BenchmarkSkillRow | CompareRecord,
    name: str | None,
    home: str,
) -> Path:
    iteration = next(path for number in count(1) if not os.path.lexists(path := workspace / f"iteration-{number}"))
    refuse_writing_out(iteration)
    arms = sorted(skill["arms"], key=lambda arm: arm in ("old", "without_skill"))  # the candidate first
    rows = [row for index, case in enumerate(skill["cases"], 1) for row in _write_case(iteration, index, case, arms)]
    metadata: dict[str, object] = {
        "skill_name": name,
        "skill_path": home,
        "executor_model": record["model"],
        "analyzer_model": record["model"],
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        "evals_run": list(range(1, len(skill["cases"]) + 1)),
        "runs_per_configuration": max((len(case["runs"][arms[0]]) for case in skill["cases"]), default=0),
    }
    notes = [": ".join(filter(None, (note["kind"], note["case"], note["text"]))) for note in skill["notes"]]
    if record["command"] == "benchmark" and (removed := removed_parts(record)):
        tested = arm_wording(record)["tested"]
        metadata["without"] = removed
        notes.insert(0, f"without_skill is the skill less {tested}, so the delta is not the skill's own uplift")
    figures = _run_summary({configuration(arm): skill["arms"][arm] for arm in arms})
    _write(iteration / "benchmark.json", {"metadata": metadata, "runs": rows, "run_summary": figures, "notes": notes})
    return iteration


def _write_case(iteration: Path, index: int, case: RunsByArm, arms: Sequence[str]) -> Iterator[object]:
    """Write a case's folder, and yield each run's row of benchmark.json."""
    folder, about = iteration / case_folder(index, case), {"eval_id": index, "eval_name": case["name"]}
    texts = [grade["text"] for runs in case["runs"].values() for run in runs for grade in run["grades"]]
    metadata = {**about, "prompt": case["prompt"], "assertions": list(dict.fromkeys(texts))}
    _write(folder / "eval_metadata.json", metadata)
    for arm in arms:
        _write(folder / configuration(arm) / "eval_metadata.json", metadata)
        for number, run in enumerate(case["runs"][arm], start=1):
            if not run["reason"]:  # skill-creator has no way to say "not measured", and would read such a run as 0%
                graded = _write_run(folder / configuration(arm) / f"run-{number}", run, case["prompt"])
                yield {**about, "configuration": configuration(arm), "run_number": number, **graded, "notes": []}


def _write_run(folder: Path, run: TaskRunRow, prompt: str) -> Mapping[str, object]:
    (folder / "outputs").mkdir(parents=True)
    for name in run["files"]:
        (folder / "outputs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "outputs" / name).write_bytes(masked(Path(run["folder"] or "", name).read_bytes()))
    if run["reply"] and "reply.md" not in run["files"]:
        (folder / "outputs/reply.md").write_text(run["reply"], encoding="utf-8", errors="replace")
    if run["transcript"]:
        calls = calls_as_text(masked(json.loads(Path(run["transcript"]).read_bytes())["calls"]))
        text = f"## Eval Prompt\n\n{prompt}\n\n## Tool calls\n\n{calls}\n\n## Reply\n\n{run['reply']}\n"
        (folder / "transcript.md").write_text(masked(text), encoding="utf-8", errors="replace")
    made = list(filter(counts, run["grades"]))
    expectations = [{"text": grade["text"], "passed": grade["passed"], "evidence": grade["evidence"]} for grade in made]
    passed, total = run["passed"], run["checked"]
    summary = {"passed": passed, "failed": total - passed, "total": total, "pass_rate": run["pass_rate"]}
    if made:
        _write(folder / "grading.json", {"expectations": expectations, "summary": summary})
    if (seconds := run["seconds"]) is not None:
        durations = {"duration_ms": round(1000 * seconds), "total_duration_seconds": seconds}
        _write(folder / "timing.json", {"total_tokens": run["tokens"], **durations})
    result = {**summary, "time_seconds": seconds, "tokens": run["tokens"], "errors": len(run["refused"])}
    return {"result": result, "expectations": expectations}


def _run_summary(arms: Mapping[str, ArmSummary]) -> dict[str, dict[str, object]]:
    summary: dict[str, dict[str, object]] = {name: {} for name in (*arms, "delta")}
    for name, (key, digits) in _FIGURES.items():
        for arm, figures in arms.items():
            if (spread := figures[key])["n"]:
                parts = {"mean": spread["mean"], "stddev": spread["stddev"], "min": spread["min"], "max": spread["max"]}
                summary[arm][name] = {part: round(value or 0, 4) for part, value in parts.items()}
        candidate, baseline = (figures[key]["mean"] for figures in arms.values())
        if candidate is not None and baseline is not None:
            summary["delta"][name] = f"{candidate - baseline:+.{digits}f}"
    return summary


def _write_comparisons(iteration: Path, record: CompareRecord) -> None:
    for index, case in enumerate(record["cases"], start=1):
        if case["orders"]:
            _write(iteration / case_folder(index, case) / "comparison.json", _comparison(case))
    analysis, wins = record["analysis"], record["wins"]
    if analysis and not analysis["reason"] and wins["old"] != wins["new"]:  # the format has no form for a tie
        winner, loser = SIDES if wins["old"] > wins["new"] else SIDES[::-1]
        roles = {"winner": analysis[winner], "loser": analysis[loser]}
        summary = {"winner": winner, "winner_skill": record[winner], "loser_skill": record[loser]}
        content = {
            "comparison_summary": {**summary, "comparator_reasoning": analysis["explanation"]},
            "winner_strengths": analysis[winner]["strengths"],
            "loser_weaknesses": analysis[loser]["weaknesses"],
            "instruction_following": {
                role: {"score": side["followed"], "issues": side["departures"]} for role, side in roles.items()
            },
            "improvement_suggestions": analysis["suggestions"],
            "transcript_insights": {f"{role}_execution_pattern": side["pattern"] for role, side in roles.items()},
        }
        _write(iteration / "analysis.json", content)


def _comparison(case: PairRow) -> dict[str, object]:
    """Return a case's comparison.json. A and B are as in the first order, and scores are the means of both orders."""
    first = case["orders"][0]
    sides = {"A": first["a"], "B": first["b"]}
    content: dict[str, object] = {
        "winner": next((label for label, side in sides.items() if side == case["winner"]), "TIE"),
        "reasoning": first["reasoning"],
        "versions": sides,
        "rubric": {label: _rubric(case, side) for label, side in sides.items()},
        "output_quality": {
            label: {
                "score": round(case["scores"][side] or 0, 1),
                "strengths": first[side]["strengths"],
                "weaknesses": first[side]["weaknesses"],
            }
            for label, side in sides.items()
        },
    }
    runs = {label: case["runs"][side][0] for label, side in sides.items()}
    if all(run["checked"] for run in runs.values()):
        content["expectation_results"] = {
            label: {
                "passed": run["passed"],
                "total": run["checked"],
                "pass_rate": run["pass_rate"],
                "details": [{"text": row["text"], "passed": row["passed"]} for row in run["grades"] if counts(row)],
            }
            for label, run in runs.items()
        }
    return content


def _rubric(case: PairRow, side: Side) -> dict[str, object]:
    rubric: dict[str, object] = {"overall_score": round(case["scores"][side] or 0, 1)}
    for name, group in zip(("content", "structure"), case["rubric"] or (), strict=False):
        names = (criterion["name"] for criterion in group["criteria"])
        rubric[name] = means = {
            criterion: statistics.fmean(order[side]["criteria"][criterion] for order in case["orders"])
            for criterion in names
        }
        rubric[f"{name}_score"] = round(statistics.fmean(means.values()), 1)
    return rubric


def _write(file: Path, content: Mapping[str, object]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(as_json(content))
