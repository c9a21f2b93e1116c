"""The data that the page's scripts draw: saved records with their wording and tables, and a row for each skill."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillgauge.catalog.other_hosts import OTHER_HOSTS
from skillgauge.lint.rules import all_rules
from skillgauge.records.common import SkillRef, label_of, told_apart
from skillgauge.records.conclusions import (
    NOT_MEASURED,
    has_rates,
    outdated,
    run_conclusion,
    score_conclusion,
    trigger_conclusion,
    uplift_conclusion,
)
from skillgauge.records.criteria import CRITERIA
from skillgauge.records.explain import ExplainRecord
from skillgauge.records.grouping import grouped
from skillgauge.records.overview import Overview, ShownListing, ShownResult, ShownRun, ShownScore, shown_alarm
from skillgauge.records.saved import (
    SavedRecord,
    alarms_in,
    benchmark_in,
    evaluation_in,
    gaps_in,
    left_by_the_cap,
    models_in,
    removed_parts,
    triggers_in,
)
from skillgauge.records.score import EvaluateRecord, Scores
from skillgauge.records.tasks import BenchmarkResults
from skillgauge.records.trigger import TriggerResults, filed_under
from skillgauge.report.arms import VERSION_LABELS, arm_wording, arms_table
from skillgauge.report.automatic_table import automatic_table
from skillgauge.report.benchmark_text import uplift_figures
from skillgauge.report.change_text import change_lines, change_table
from skillgauge.report.compare_text import quality_fell_unseen
from skillgauge.report.failed_checks import failures_table
from skillgauge.report.files_table import files_table
from skillgauge.report.history_text import runs_table
from skillgauge.report.html.excerpts import with_excerpts
from skillgauge.report.html.explained import explained_skill
from skillgauge.report.html.improved import improvement
from skillgauge.report.html.outputs import EmbeddedOutputs
from skillgauge.report.html.tables import table_data
from skillgauge.report.listing_text import listing_table
from skillgauge.report.models_table import model_tables
from skillgauge.report.omissions import how_to_go_on, omissions
from skillgauge.report.pages import headline_of
from skillgauge.report.profile_text import TITLES, axes_table, noise_table
from skillgauge.report.run_text import spending
from skillgauge.report.score_table import remarks
from skillgauge.report.trigger_text import describe_failure, rates_table
from skillgauge.report.usage_text import usage_actions, usage_notes, uses_table
from skillgauge.settings.config import TARGET_SCORE
from skillgauge.text.host_names import CLAUDE, host_flags, host_of, host_title, joins_hosts, model_on_host
from skillgauge.text.phrases import counted, sentence

Data = Mapping[str, object]
_WORST_FIRST = ("fail", "unmeasured", "pass")


def content(overview: Overview, skills: Sequence[Data], outputs: EmbeddedOutputs) -> Data:
    saved = (evaluation_in(run.record) for run in overview.runs if overview.as_saved)
    scorings: list[Scores] = [*filter(None, saved), *overview.scorings]
    summaries = {run.row["id"]: _summary(run.record) + _left_note(run.record) for run in overview.runs}
    return {
        "root": str(overview.root),
        "title": overview.root.name or str(overview.root),
        "written_at": overview.written_at.replace("T", " ").replace("+00:00", " UTC"),
        "as_saved": overview.as_saved,
        "skills": skills,
        "runs": [_run(overview, run, outputs) for run in overview.runs],
        "runs_table": table_data(runs_table([run.row for run in overview.runs], summaries)),
        "alarms": [alarm for alarm in overview.alarms if alarm["path"] is None],
        "listings": list(map(_listing, overview.listings)),
        "overlaps": list({(row["a"], row["b"]): row for scores in scorings for row in scores["overlaps"]}.values()),
        "findings": overview.findings,
        "rules": _rules(overview),
        "hosts": {CLAUDE: host_title(CLAUDE)} | {name: host.title for name, host in OTHER_HOSTS.items()},
        "dropped": [row for scores in overview.scorings or scorings for row in scores["dropped"] if row["skills"]],
        "automatic": table_data(automatic_table([row for scores in scorings for row in scores.get("automatic", ())])),
        "omissions": list(dict.fromkeys(text for scores in overview.scorings for text in omissions(scores))),
        "uncounted": overview.uncounted,
        "target_score": TARGET_SCORE,
        "criteria": {name: criterion.title for name, criterion in CRITERIA.items()},
        "axes": TITLES,
        "speaker": "Claude" if all(host_of(run.record) == CLAUDE for run in overview.runs) else "Model",
    }


def _rules(overview: Overview) -> Data:
    """Return the summary of each rule that has a finding, and whether it is only about other hosts."""
    of_skills = (finding for score in overview.scores.values() for finding in score.row["findings"])
    found = {finding["rule"] for finding in (*overview.findings, *of_skills)}
    return {name: (rule.summary, rule.for_other_hosts) for name, rule in all_rules().items() if name in found}


def skill_rows(overview: Overview) -> list[Data]:
    """Return each skill with its score, its trend, and its results: the latest first, and in one run the worst."""
    shown = [(run, result) for run in overview.runs for result in run.results]
    shown.sort(key=lambda pair: (-pair[0].record["run"], _WORST_FIRST.index(pair[1].status)))
    names = {result.path: result.name for _, result in shown if result.name and result.kind != "compare"}
    names |= {path: score.row["name"] for path, score in overview.scores.items()}
    results: dict[str, list[Data]] = {path: [] for path in names}
    for run, result in shown:
        owners = [result.path] if result.name and result.kind != "score" else []
        if result.kind == "compare":  # it names its skill, and the folder that the skill lies in or under
            owners = [path for path in names if names[path] == result.name and Path(path).is_relative_to(result.path)]
        for path in owners:
            results[path].append(_result(overview, run, replace(result, path=path)))
    own_labels = names | {path: label_of(score.row) for path, score in overview.scores.items()}
    labels = told_apart(SkillRef(name=label, path=path) for path, label in own_labels.items())
    alarms = grouped(overview.alarms, lambda alarm: alarm["path"])
    return [
        {
            "path": path,
            "name": labels[path],
            "description": overview.descriptions.get(path, ""),
            "has_namesake": labels[path] != name,
            "trend": [{**point, "host_flags": host_flags(point)} for point in overview.trends.get(path, [])],
            "alarms": alarms.get(path, []),
            "results": results[path],
            **(_scored(overview, overview.scores[path]) if path in overview.scores else {}),
        }
        for path, name in names.items()
    ]


def _scored(overview: Overview, shown: ShownScore) -> Data:
    row, run = shown.row, shown.run
    score = {
        **with_excerpts(row, run.row["started_at"] if run else None),
        "remarks": remarks(row),
        "conclusion": outdated(score_conclusion(row), overview.change_of(row["path"], row["text_key"])),
    }
    return {"score": score, "gate": shown.gate, "scored_in": run and run.record["run"]}


def _result(overview: Overview, run: ShownRun, result: ShownResult) -> Data:
    """`is_outweighed` marks a pass on the score's model that the score does not count, such as one on easier cases."""
    score = overview.scores.get(result.path)
    evidence = score.row["evidence"]["trigger"] if score and result.kind == "trigger" else None
    is_alike = evidence is not None and evidence["model"] == result.model
    return {
        "kind": result.kind,
        "run": run.record["run"],
        "own_run": result.run,
        "model": result.model,
        "conditions": result.conditions,
        "is_basis": result.is_basis,
        "is_outweighed": is_alike and result.status == "pass" and not result.is_basis,
        "change": _change(overview, result),
    }


def _change(overview: Overview, result: ShownResult) -> str | None:
    """Return "stale" or "gone" for an outdated result. For the one that a score rests on, changed cases count too."""
    evidence = overview.scores[result.path].row["evidence"]["trigger"] if result.is_basis else None
    is_stale = evidence is not None and evidence["state"] == "stale"
    if evidence and not is_stale and overview.scores[result.path].run is None:
        return None  # today's score counts it, also where it is too old to have a listing key
    return overview.change_of(result.path, result.text_key, result.listing_key) or ("stale" if is_stale else None)


def _listing(shown: ShownListing) -> Data:
    if isinstance(record := shown.record, str):
        return {"host": shown.host, "reason": record, "listings": []}
    listings = [{**row, "table": table_data(listing_table(row, shown.host))} for row in record["listings"]]
    return {**record, "host": shown.host, "listings": listings}


def _summary(record: SavedRecord) -> str:
    """Return a run's headline, after the reason for its conclusion where the headline does not give that."""
    reason, headline = run_conclusion(record)["reason"], headline_of(record)
    summary = sentence(headline)
    return f"{sentence(reason[0].upper() + reason[1:])} {summary}" if reason and reason not in headline else summary


def _left_note(record: SavedRecord) -> str:
    return f" --fit left out {counted(len(left), 'skill')}." if (left := left_by_the_cap(record)) else ""


def _run(overview: Overview, run: ShownRun, outputs: EmbeddedOutputs) -> Data:
    """Return a record with each kind of result under that kind's name, whichever command made it."""
    record, evaluation = run.record, evaluation_in(run.record)
    models = () if record["command"] == "improve" else models_in(record).items()  # it lays them out by itself
    return {
        **{key: record[key] for key in ("run", "command", "target", "cli_version", "stopped")},
        "model": model_on_host(record),
        "host": host_of(record),
        "differences": record.get("differences", []),
        "joins_hosts": joins_hosts(record),
        "started_at": run.row["started_at"],
        "conclusion": run_conclusion(record),
        "left": left_by_the_cap(record),
        "how_to_go_on": how_to_go_on(record),
        "mid_session": record.get("mid_session", False),
        "summary": _summary(record),
        "omissions": list(omissions(record)),
        "spending": spending(record) if record["model"] else None,
        "not_measured": gaps_in(record),
        "findings": evaluation["findings"] if evaluation else [],
        "alarms": list(map(shown_alarm, alarms_in(record))),
        "models": [{**_run(overview, replace(run, record=own), outputs), "name": name} for name, own in models],
        "model_tables": list(map(table_data, model_tables(record))),
        **_results(overview, run, outputs),
    }


def _results(overview: Overview, run: ShownRun, outputs: EmbeddedOutputs) -> Data:
    """Return a run's results by their kind. With --models, the outputs are embedded only in each model's own run."""
    record, results = run.record, dict[str, object]()
    if triggers := triggers_in(record):
        results["trigger"] = _triggers(overview, run, triggers)
    if evaluation := evaluation_in(record):
        results |= _since_and_quick(evaluation)
    if benchmark := benchmark_in(record):
        results["parts" if removed_parts(record) else "benchmark"] = _benchmark(overview, benchmark, outputs)
    elif record["command"] == "explain":
        results["explain_real" if record["real"] else "explain"] = _explanation(overview, run, record)
    elif record["command"] == "improve":
        results["improve"] = improvement(record, outputs)
    elif "models" in record:
        results.setdefault(record["command"], {})
    elif record["command"] == "compare":
        results["compare"] = {
            **record,
            "labels": VERSION_LABELS,
            "arms_table": table_data(arms_table(record["arms"], VERSION_LABELS)),
            "quality_fell_unseen": quality_fell_unseen(record),
            "cases": outputs.take_tasks(record["cases"]),
        }
    elif record["command"] == "profile":
        cases = [{**case, "trials": list(map(outputs.take_reply, case["trials"]))} for case in record["cases"]]
        tables = {"axes_table": table_data(axes_table(record)), "noise_table": table_data(noise_table(record))}
        results["profile"] = {**record, **tables, "cases": cases}
    elif record["command"] == "usage":
        tables = {"table": table_data(uses_table(record))}
        wording = {"actions": list(map(table_data, usage_actions(record))), "notes": list(usage_notes(record))}
        files = [
            (row["name"], table_data(files_table(row["files"], "use"))) for row in record["skills"] if "files" in row
        ]
        results["usage"] = {**tables, **wording, "file_tables": files, "warnings": record["warnings"]}
    elif record["command"] in ("tune", "refine"):
        results[record["command"]] = record
    return results


def _since_and_quick(record: EvaluateRecord) -> Data:
    results = dict[str, object]()
    if change := record.get("change"):
        lines = dict(change_lines(change, most=max(len(change["skills"]), 1)))
        cases = [
            {**case, "cell": vars(change_table({**change, "cases": [case]}).rows[0][0])} for case in change["cases"]
        ]
        results["since"] = {**change, "cases": cases, "changed": lines.get("Changed"), "gaps": lines.get("Not checked")}
    if look := record.get("first_look"):
        failures = (describe_failure(case) if case["status"] == "fail" else None for case in look["cases"])
        drafted = [{**case, "failure": failure} for case, failure in zip(look["cases"], failures, strict=True)]
        results["first_look"] = {**look, "cases": drafted}
    return results


def _explanation(overview: Overview, run: ShownRun, record: ExplainRecord) -> Data:
    """Keep only the skills that the run is shown for, since the others' runs may be private conversations."""
    paths, noun = {result.path for result in run.results}, "use" if record["real"] else "run"
    skills = [
        {**explained_skill(overview, record, row), "files_table": table_data(files_table(row["files"], noun))}
        for row in record["skills"]
        if row["path"] in paths and "models" not in record
    ]
    return {"skills": skills, "other_skills": len(record["skills"]) - len(skills), "warnings": record["warnings"]}


def _triggers(overview: Overview, run: ShownRun, triggers: TriggerResults) -> Data:
    own = (result for result in run.results if result.kind == "trigger" and result.run == run.record["run"])
    changes = {result.path: _change(overview, result) for result in own}
    skills, cases, names = [], [], {row["name"] for row in triggers["skills"]}
    for row in triggers["skills"]:
        by_its_keys = overview.change_of(row["path"], row.get("text_key"), row.get("listing_key"))
        change = changes.setdefault(row["path"], by_its_keys)
        conclusion = outdated(trigger_conclusion(row), change)
        skills.append({**row, "conclusion": conclusion, "change": change, "has_rates": has_rates(row)})
    for case in triggers["cases"]:
        failure = describe_failure(case) if case["status"] == "fail" else None
        column = NOT_MEASURED if case["status"] == "unmeasured" else filed_under(case, names)
        cases.append({**case, "failure": failure, "filed_under": column})
    rates = table_data(rates_table(triggers, changes))
    return {**triggers, "skills": skills, "cases": cases, "rates_table": rates, "models": None}


def _benchmark(overview: Overview, benchmark: BenchmarkResults, outputs: EmbeddedOutputs) -> Data:
    """A skill that was not measured loses its `uplift`, so that nothing can draw it."""
    wording, skills = arm_wording(benchmark), []
    for row in benchmark["skills"]:
        change = overview.change_of(row["path"], row["text_key"])
        uplift = None if row["status"] == "unmeasured" or row["uplift"]["mean"] is None else row["uplift"]
        drawn = {
            "conclusion": outdated(uplift_conclusion(row, benchmark["min_uplift"]), change),
            "uplift": uplift,
            "figures": uplift and uplift_figures(uplift) + wording["meaning"],
            "arms_table": table_data(arms_table(row["arms"], wording["labels"])),
            "failures_table": None
            if "models" in benchmark
            else table_data(failures_table({**benchmark, "skills": [row]})),
            "cases": [] if "models" in benchmark else outputs.take_tasks(row["cases"]),
        }
        skills.append({**row, **drawn})
    return {**benchmark, **wording, "skills": skills, "models": None}
