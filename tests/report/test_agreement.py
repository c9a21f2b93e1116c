"""Every view agrees with the exit code and with `score`, over generated histories of runs.

Trials come from a script, and everything after them is the product's own. No command or Claude Code is started.
"""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import click
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from outcomes import benchmark_of, comparison_of
from saved import save
from skillgauge.catalog.discover import discover
from skillgauge.experiment.status import exit_code
from skillgauge.history.overview import gather
from skillgauge.history.runs import history
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.report.badge import badge
from skillgauge.report.ci import junit
from skillgauge.report.html.document import write_report
from skillgauge.report.markdown import markdown
from skillgauge.report.pages import page_of
from skillgauge.report.score_text import score_page
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.score.verdict import evaluation_verdict
from skillgauge.store.database import Store
from skillgauge.store.runs import end_run
from trigger.test_parts import NAMES, planned, trigger_record, world
from workshop import make_skill, write

CASES = [(owner, owner) for owner in "aabbc-"]
GREEN, GREEN_BADGE = click.style("", fg="green", reset=False), "#2e7d32"
READ_PAGE = """async () => {
  const open = (hash) => new Promise((done) => { onhashchange = done; location.hash = hash; });
  const rows = (selector) => [...document.querySelectorAll(`${selector} tbody tr`)].map((row) =>
    [...row.cells].map((cell) => ({ text: cell.innerText, good: cell.querySelectorAll(".good").length > 0 })));
  const skills = rows(".skills");
  await open("#runs");
  const runs = rows(".runs");
  await open("#triggers");
  return { skills, runs, rates: rows("table:has([data-label=Precision])") };
}"""

letters = st.text("abc", max_size=2)
triggers = st.tuples(
    st.sampled_from(["trigger", "evaluate"]), st.sampled_from(["big", "small"]), st.booleans(), letters, letters
)
benchmarks = st.tuples(
    st.just("benchmark"),
    st.builds(lambda most, rest: most * 6 + rest, st.sampled_from("+=-h?"), st.text("+=-h?", max_size=3)),
    st.sampled_from([None, 0.9]),
)
comparisons = st.tuples(st.just("compare"), st.integers(0, 7), st.integers(0, 7), st.integers(0, 2), st.booleans())
STEPS = st.lists(triggers | benchmarks | comparisons | st.just(("edit",)), min_size=1, max_size=4)


def measure_triggers(root, gate, command, model, is_easy, silent, lost):
    """The skills in `silent` never fire, and no trial of those in `lost` is measured. Easy cases pass regardless."""

    def trial(planned_case, ordinal):
        letter = planned_case.case.prompt[-1]
        if letter in lost:
            return Unmeasured(cause="outage", detail="Overloaded")
        fires = letter in NAMES and (is_easy or letter not in silent)
        return Measured(data={"fired": [f"demo:{NAMES[letter]}"] if fires else []}, model=model, cost_usd=0)

    files = (write(root.parent / "easy.tsv", "Easy 0 a\tapples\n"),) if is_easy else ()
    with planned(root, runs=1, files=files) as plan:
        plan.run.measured_with = {"model": model, "cli_version": "1"}
        rows = replace(plan.experiment, replayed=lambda case, n: case.source.row(None, n, trial(case.source, n)))
        record = trigger_record(replace(plan, experiment=rows))
        if command == "evaluate":
            parts = {"trigger": record, "benchmark": None, "warnings": [], "deferred": [], "not_measured": []}
            record = score(discover(root), gate) | plan.run.head() | parts | {"command": command}
            record["status"] = record["verdict"] = evaluation_verdict(record, gate, strict=False, logged_in=True)
        end_run(plan.run.store, plan.run.id, record)
    return record


def take(root, gate, step):
    """Take a step, and return the record that it saves, if any."""
    skill = discover(root).skills[0]
    match step:
        case ("edit",):
            make_skill(skill.folder, body=f"{skill.text_key}\n\nRead the input, and write the result beside it.\n")
            return None
        case ("benchmark", outcomes, min_uplift):
            record = benchmark_of(skill, outcomes, min_uplift)
        case ("compare", new, old, unmeasured, may_fail):
            record = comparison_of(skill, new, old, unmeasured, ("old", "leans-old") if may_fail else ())
        case _:
            return measure_triggers(root, gate, *step)
    save(record)
    return record


def is_sound(row):
    return not row["floors"] and not row["provisional"]


def was_shown_good(record):
    """The test's own reading of a record, which shares nothing with the views."""
    if exit_code(record) != 0:
        return False
    match record["command"]:
        case "compare":
            return record["verdict"] == "new"
        case "benchmark":
            return all(row["uplift"]["verdict"] == "helps" for row in record["skills"])
        case "trigger":
            return all(row["status"] in ("pass", None) and not row["provisional"] for row in record["skills"])
    return all(map(is_sound, record["skills"])) and (record["command"] == "score" or was_shown_good(record["trigger"]))


def figure_of(row):
    """Return the trigger cases that a score rests on, as a view writes them."""
    evidence = row["evidence"]["trigger"]
    cases = evidence["cases"]
    return cases and f"{cases['passed']}/{cases['passed'] + cases['failed']}"


def check_text_formats(record, page):
    code, text = exit_code(record), str(page)
    lead = text.split("\n")[0]
    word = click.unstyle(lead).partition(":")[0]
    assert (word == "FAIL", word == "NOT MEASURED", GREEN in lead) == (code == 1, code == 3, was_shown_good(record))
    if code == 3:
        assert not re.search("helps|hurts|is better|points", lead)
    if record["command"] in ("benchmark", "compare"):
        return
    summary, tests = markdown(record), ElementTree.fromstring(junit(record))
    assert f"**{ {0: 'Passed', 1: 'Failed', 3: 'Not measured'}[code] }:**" in summary
    has_failure, has_skip = (tests.find(f".//{tag}") is not None for tag in ("failure", "skipped"))
    assert {0: not has_failure, 1: has_failure, 3: has_skip}[code]
    measured = record if record["command"] == "trigger" else record.get("trigger")
    for case in measured["cases"] if measured else ():
        assert (len(tests.find(f".//testcase[@name='{case['prompt']}']")) == 0) == (case["status"] == "pass")
    for row in () if record["command"] == "trigger" else record["skills"]:
        evidence, number = row["evidence"]["trigger"], str(int(row["score"]))
        if evidence["state"] in ("fresh", "aged"):
            basis = [figure_of(row), f"({evidence['model']}"]
        else:
            basis = ["changed since it failed its triggers" if "K1" in row["floors"] else "triggers not measured"]
        (line,) = re.findall(rf"^  \S+ +{row['name']} .*", text, re.MULTILINE)
        (cells,) = re.findall(rf"^\| \d+ \| {row['name']} \|.*", summary, re.MULTILINE)
        test = tests.find(f".//testcase[@name='{row['name']}']")
        views = (line + "".join(re.findall("Each of these: .*", text)), cells, "".join(test.itertext()))
        assert [all(part in view for part in (number, *basis)) for view in views] == [True] * 3
        assert (GREEN in line) == is_sound(row)
        assert test[0].tag != "system-out" or not row["floors"]


def check_history(records):
    with Store() as store:
        listed = json.loads(json.dumps(history(store, None, (), 20)))
    for run in listed["runs"]:
        assert (run["conclusion"]["tone"] == "good") == was_shown_good(records[run["id"]])
    for point in (point for skill in listed["skills"] for point in skill["points"]):
        record = records[point["id"]]
        (row,) = (row for row in record["skills"] if row["path"] == point["path"])
        if row.get("status") == "unmeasured":
            assert (point["uplift"], point["passed"], point["measured"]) == (None, None, None)
        if point["score"] is not None and row["evidence"]["trigger"]["state"] in ("fresh", "aged"):
            basis = point["rests_on"]
            assert (f"{basis['passed']}/{basis['measured']}", basis["model"]) == (
                figure_of(row),
                row["evidence"]["trigger"]["model"],
            )


def check_html(drawn, scores, records):
    cells = {name["text"]: others for name, *others in drawn["skills"]}
    for row in scores["skills"]:
        score_cell, trigger_cell, _, uplift_cell = cells[row["name"]]
        assert (score_cell["text"].split()[0], score_cell["good"]) == (str(int(row["score"])), is_sound(row))
        if figure := figure_of(row):
            assert re.match(rf"{figure}\D.*\non {row['evidence']['trigger']['model']}", trigger_cell["text"])
        else:
            assert trigger_cell["text"].startswith("○ not measured")
        benchmarks = [run for run in records.values() if run["command"] == "benchmark" and run["target"] == row["path"]]
        if not benchmarks or exit_code(benchmarks[-1]) == 3:
            assert re.match("(! )?not measured", uplift_cell["text"])
        current = [run for run in benchmarks if exit_code(run) != 3 and run["skills"][0]["text_key"] == row["text_key"]]
        assert uplift_cell["good"] == bool(current and was_shown_good(current[-1]))
    for name, _, _, result, *_ in drawn["runs"]:
        record = records[int(name["text"].split()[1])]
        label = result["text"].partition("\n")[0]
        shown = (label == "✕ fail", "not measured" in label, result["good"])
        assert shown == (exit_code(record) == 1, exit_code(record) == 3, was_shown_good(record))
    for _, verdict, *rates in drawn["rates"]:
        if verdict["text"].startswith("! not measured"):
            assert [rate["text"] for rate in rates] == ["not measured"] * 3


def test_every_view_agrees_with_the_exit_code_and_with_score(page, monkeypatch, tmp_path):
    monkeypatch.setenv("SKILLGAUGE_CLAUDE", str(tmp_path / "absent"))

    @settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
    @given(STEPS, st.sampled_from([90, 80]))
    @example([("trigger", "big", False, "a", ""), ("evaluate", "big", True, "", "")], 90)
    @example([("evaluate", "big", False, "a", ""), ("trigger", "small", False, "", "b"), ("edit",)], 80)
    @example([("benchmark", "++++++???", None), ("compare", 0, 7, 0, False), ("evaluate", "big", False, "", "")], 90)
    @example([("benchmark", "++++++", None), ("compare", 7, 0, 0, True), ("trigger", "big", False, "", "")], 90)
    def agree(steps, least_score):
        with world(CASES) as root:
            write(root / "skillgauge.yaml", f"gate: {least_score}")
            gate = Gate(score=least_score)
            records = {record["run"]: record for step in steps if (record := take(root, gate, step))}
            scores = score(discover(root), gate)
            for record in records.values():
                check_text_formats(record, page_of(record))
            check_text_formats(scores, score_page(scores))
            assert (GREEN_BADGE in badge(scores)) == was_shown_good(scores)
            check_history(records)
            write_report(root.parent / "report.html", gather(root))
            page.goto((root.parent / "report.html").as_uri())
            check_html(page.evaluate(READ_PAGE), scores, records)

    agree()
