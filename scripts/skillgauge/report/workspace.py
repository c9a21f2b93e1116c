"""A benchmark or a comparison as a skill-creator workspace, in the layout that both its viewer and aggregator read."""

import json
import shutil
import statistics
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from skillgauge.benchmark.material import transcript
from skillgauge.benchmark.output import ToolCall
from skillgauge.cases.words import slug
from skillgauge.settings.errors import BadInput
from skillgauge.settings.schemas import Json
from skillgauge.store.database import now

_FIGURES = {"pass_rate": ("pass_rate", 2), "time_seconds": ("seconds", 1), "tokens": ("tokens", 0)}


def export(record: Json, folder: Path) -> Path:
    """Write a new iteration into a workspace, with one workspace for each skill if there are several."""
    try:
        if record["command"] == "compare":
            iteration = _write_iteration(folder, record | {"name": record["skill"], "path": record["target"]}, record)
            _write_comparisons(iteration, record)
            return iteration
        for skill in record["skills"]:
            iteration = _write_iteration(
                folder / slug(skill["name"]) if record["skills"][1:] else folder, skill, record
            )
        return iteration if len(record["skills"]) == 1 else folder
    except OSError as error:
        raise BadInput(f"{folder}: the export failed ({error}); the run itself is saved") from error


def case_folder(index: int, case: Json) -> str:
    return f"eval-{index}-{slug(case['name'])}"


def configuration(arm: str) -> str:
    return arm if arm.endswith("_skill") else f"{arm}_skill"


def _write_iteration(workspace: Path, skill: Json, record: Json) -> Path:
    iteration = next(path for n in count(1) if not (path := workspace / f"iteration-{n}").exists())
    arms = sorted(skill["arms"], key=lambda arm: arm in ("old", "without_skill"))  # the candidate first
    rows: list[Json] = []
    for index, case in enumerate(skill["cases"], start=1):
        texts = [grade["text"] for runs in case["runs"].values() for run in runs for grade in run["grades"]]
        metadata = {
            "eval_id": index,
            "eval_name": case["name"],
            "prompt": case["prompt"],
            "assertions": [*dict.fromkeys(texts)],
        }
        folder = iteration / case_folder(index, case)
        _write(folder / "eval_metadata.json", metadata)
        for arm in arms:
            _write(folder / configuration(arm) / "eval_metadata.json", metadata)
            # skill-creator has no way to say "not measured", and would read such a run as 0%.
            for number, run in ((n, run) for n, run in enumerate(case["runs"][arm], start=1) if not run["reason"]):
                grading = _write_run(folder / configuration(arm) / f"run-{number}", run, case["prompt"])
                about = {
                    "eval_id": index,
                    "eval_name": case["name"],
                    "configuration": configuration(arm),
                    "run_number": number,
                }
                result = grading["summary"] | {
                    "time_seconds": run["seconds"],
                    "tokens": run["tokens"],
                    "errors": len(run["refused"]),
                }
                rows.append(about | {"result": result, "expectations": grading["expectations"], "notes": []})
    _write(iteration / "benchmark.json", _benchmark(skill, arms, rows, record["model"]))
    return iteration


def _write_run(folder: Path, run: Json, prompt: str) -> Json:
    (folder / "outputs").mkdir(parents=True)
    for name in run["files"]:
        (folder / "outputs" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(run["folder"], name), folder / "outputs" / name)
    if run["reply"] and "reply.md" not in run["files"]:
        (folder / "outputs/reply.md").write_text(run["reply"], encoding="utf-8", errors="replace")
    if run["transcript"]:
        calls = [ToolCall(**call) for call in json.loads(Path(run["transcript"]).read_bytes())["calls"]]
        text = f"## Eval Prompt\n\n{prompt}\n\n## Tool calls\n\n{transcript(calls)}\n\n## Reply\n\n{run['reply']}\n"
        (folder / "transcript.md").write_text(text, encoding="utf-8", errors="replace")
    made = [grade for grade in run["grades"] if grade["scored"] and grade["passed"] is not None]
    grading = {
        "expectations": [{key: grade[key] for key in ("text", "passed", "evidence")} for grade in made],
        "summary": {
            "passed": run["passed"],
            "failed": run["checked"] - run["passed"],
            "total": run["checked"],
            "pass_rate": run["pass_rate"],
        },
    }
    if made:
        _write(folder / "grading.json", grading)
    if (seconds := run["seconds"]) is not None:
        _write(
            folder / "timing.json",
            {"total_tokens": run["tokens"], "duration_ms": round(1000 * seconds), "total_duration_seconds": seconds},
        )
    return grading


def _benchmark(skill: Json, arms: Sequence[str], rows: Sequence[Json], model: str) -> Json:
    summary: Json = {configuration(arm): {} for arm in arms} | {"delta": {}}
    for name, (key, digits) in _FIGURES.items():
        spreads = [skill["arms"][arm][key] for arm in arms]
        for arm, spread in zip(arms, spreads, strict=True):
            if spread["n"]:
                summary[configuration(arm)][name] = {
                    part: round(spread[part] or 0, 4) for part in ("mean", "stddev", "min", "max")
                }
        if all(spread["n"] for spread in spreads):
            summary["delta"][name] = f"{spreads[0]['mean'] - spreads[1]['mean']:+.{digits}f}"
    metadata = {
        "skill_name": skill["name"],
        "skill_path": skill["path"],
        "executor_model": model,
        "analyzer_model": model,
        "timestamp": now(),
        "evals_run": list(range(1, len(skill["cases"]) + 1)),
        "runs_per_configuration": max((len(case["runs"][arms[0]]) for case in skill["cases"]), default=0),
    }
    notes = [": ".join(filter(None, (note["kind"], note["case"], note["text"]))) for note in skill["notes"]]
    return {"metadata": metadata, "runs": rows, "run_summary": summary, "notes": notes}


def _write_comparisons(iteration: Path, record: Json) -> None:
    for index, case in enumerate(record["cases"], start=1):
        if case["orders"]:
            _write(iteration / case_folder(index, case) / "comparison.json", _comparison(case))
    analysis, wins = record["analysis"], record["wins"]
    if analysis and not analysis["reason"] and wins["old"] != wins["new"]:  # the format has no form for a tie
        winner, loser = sorted(("old", "new"), key=lambda side: -wins[side])
        roles = {"winner": analysis[winner], "loser": analysis[loser]}
        summary = {"winner": winner, "winner_skill": record[winner], "loser_skill": record[loser]}
        content = {
            "comparison_summary": summary | {"comparator_reasoning": analysis["explanation"]},
            "winner_strengths": analysis[winner]["strengths"],
            "loser_weaknesses": analysis[loser]["weaknesses"],
            "instruction_following": {
                role: {"score": one["followed"], "issues": one["departures"]} for role, one in roles.items()
            },
            "improvement_suggestions": analysis["suggestions"],
            "transcript_insights": {f"{role}_execution_pattern": one["pattern"] for role, one in roles.items()},
        }
        _write(iteration / "analysis.json", content)


def _comparison(case: Json) -> Json:
    """A and B are as in the first order, and scores are the means of both."""
    first = case["orders"][0]
    sides = {"A": first["a"], "B": first["b"]}
    content: Json = {
        "winner": next((label for label, side in sides.items() if side == case["winner"]), "TIE"),
        "reasoning": first["reasoning"],
        "versions": sides,
        "rubric": {label: _rubric(case, side) for label, side in sides.items()},
        "output_quality": {
            label: {
                "score": round(case["scores"][side], 1),
                "strengths": first[side]["strengths"],
                "weaknesses": first[side]["weaknesses"],
            }
            for label, side in sides.items()
        },
    }
    runs = {label: case["runs"][side][0] for label, side in sides.items()}
    if all(run["checked"] for run in runs.values()):
        content["expectation_results"] = {
            label: {"passed": run["passed"], "total": run["checked"], "pass_rate": run["pass_rate"]}
            | {"details": [{"text": grade["text"], "passed": grade["passed"]} for grade in run["grades"]]}
            for label, run in runs.items()
        }
    return content


def _rubric(case: Json, side: str) -> Json:
    rubric: Json = {"overall_score": round(case["scores"][side], 1)}
    for name, group in zip(("content", "structure"), case["rubric"], strict=False):
        names = (criterion["name"] for criterion in group["criteria"])
        rubric[name] = {
            one: statistics.fmean(order[side]["criteria"][one] for order in case["orders"]) for one in names
        }
        rubric[f"{name}_score"] = round(statistics.fmean(rubric[name].values()), 1)
    return rubric


def _write(file: Path, content: Mapping[str, object]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", errors="replace")
