"""Part of a run never turns red into green. Trials come from a script; all that follows them is the product's own."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover, narrow
from skillgauge.experiment.measure import measure as measure_experiments
from skillgauge.experiment.options import RunOptions, Shard
from skillgauge.experiment.plan import log_of
from skillgauge.experiment.run import Run
from skillgauge.experiment.scheduler import Scheduler
from skillgauge.hosts.listing import Listing
from skillgauge.hosts.spec import Arm
from skillgauge.records.outcome import Measured, Unmeasured
from skillgauge.report import ci
from skillgauge.report.markdown import markdown
from skillgauge.report.score_text import score_page
from skillgauge.report.trigger_text import trigger_page
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
from skillgauge.trigger.command import as_plan
from skillgauge.trigger.options import TriggerOptions
from skillgauge.trigger.plan import plan_triggers
from skillgauge.trigger.shards import replayed
from workshop import make_plugin, write, write_cases

NAMES = {"a": "apples", "b": "boats", "c": "clocks"}
CAP = Unmeasured(cause="cap", detail="the cap was reached")


@contextmanager
def world(cases):
    """Yield a plugin with a state folder of its own. A case is its skill's letter or -, and what each trial fires."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SKILLGAUGE_HOME=f"{folder}/state"):
        root = make_plugin(Path(folder, "kit"), NAMES.values())
        write_cases(root, {f"Case {n} {fired}": NAMES.get(owner, "none") for n, (owner, fired) in enumerate(cases)})
        yield root


@contextmanager
def planned(root, skills="", lost=(), *, runs=None, shard=None, files=(), recall=True):
    """`lost` holds the numbers of cases, or of a case and a trial, that cannot be measured."""

    def outcome(prompt, ordinal):
        _, number, fired = prompt.split()
        if int(number) in lost or (int(number), ordinal) in lost:
            return CAP
        name = NAMES.get(fired[ordinal % len(fired)])
        return Measured(data={"fired": [f"demo:{name}"] if name else []}, model="m", cost_usd=0)

    def row(case, ordinal):
        return case.source.row(None, ordinal, outcome(case.source.case.prompt, ordinal))

    target, run_options = narrow(discover(root), map(NAMES.get, skills)), RunOptions(unattended=True, shard=shard)
    with Scheduler(run_options) as scheduler:
        run = Run(scheduler, "trigger", root, run_options)
        run.connection, run.measured_with = None, {"model": "m", "cli_version": "1"}
        options = TriggerOptions(runs=runs, case_files=files)
        plan = plan_triggers(run, target, load_suite(target, files), options, recall_misrouted=recall)
        listing = Listing(group=target.groups[0], arm=Arm())
        experiment = replace(plan.experiment.shard(shard) if shard else plan.experiment, replayed=row)
        yield replace(plan, listings={listing.group: listing}, experiment=experiment)


def trigger_record(plan):
    return log_of(plan.run, as_plan(plan), measure_experiments([plan.experiment]))


def measure(*arguments, **more):
    with planned(*arguments, **more) as plan:
        return trigger_record(plan)


def merged(root, skills, lost, runs):
    shards = []
    for index in (1, 2):
        record = measure(root, skills, lost, runs=runs, shard=Shard(index, 2), recall=False)
        assert record["skills"] == [], "a shard judges no skill"
        shards.append(record["shard"])
    with planned(root, skills, runs=runs, recall=False) as plan:
        return trigger_record(replayed(plan, shards))


def capped(root, skills, lost, runs):
    with planned(root, "", lost, runs=runs) as plan:
        return trigger_record(plan.only(narrow(plan.target, map(NAMES.get, skills)).skills))


def chosen(root, skills, lost, runs):
    return measure(root, skills, lost, runs=runs)


def rows(record):
    return {row["name"]: row for row in record["skills"]}


def scored(root):
    return score(discover(root), Gate(score=90))


@st.composite
def suites(draw):
    """Mostly right, so that skills lie near their gates. With a fixed number of trials, these may differ."""
    runs = draw(st.sampled_from([None, 1, 3, 5]))
    cases = [(owner, owner) for owner in "abc-" for _ in range(draw(st.sampled_from([1, 4, 9, 19])))]
    fired = st.text("abc-", min_size=1, max_size=runs or 1)
    return draw(st.lists(st.tuples(st.sampled_from("abc-"), fired), max_size=5)) + cases, runs


LOST = st.sets(st.integers(0, 7) | st.tuples(st.integers(0, 5), st.integers(0, 4)), max_size=5)


@settings(max_examples=60)
@given(suites(), st.sampled_from([chosen, capped, merged]), st.sets(st.sampled_from("abc")), LOST, st.booleans())
@example(([("a", "-")] * 3 + [("a", "a")] * 17, 1), chosen, set(), {0, 1}, False)
@example(([("a", "-")] * 2 + [("a", "a")] + [("-", "-")] * 30, 1), chosen, set(), {0, 1}, False)
@example(([("a", "a--"), ("b", "b")], 3), chosen, set(), {(0, 1), (0, 2)}, False)
@example(([("a", "aa---"), ("b", "b")], 5), chosen, set(), {(0, 2), (0, 3), (0, 4)}, False)
@example(([("b", "-")] + [("a", "a")] * 9, None), chosen, set(), {0}, False)
@example(([("b", "a"), ("a", "a")] + [("b", "b")] * 19, None), chosen, set(), {0}, True)
@example(([("b", "a"), ("a", "a")], None), merged, {"a"}, set(), True)
@example(([("b", "a"), ("a", "a")], None), capped, {"a"}, set(), False)
def test_a_skill_that_fails_the_whole_run_passes_no_part_of_it(suite, part_of, skills, lost, is_known):
    cases, runs = suite
    with world(cases) as root:
        whole = measure(root, runs=runs)
        if not is_known:
            shutil.rmtree(os.environ["SKILLGAUGE_HOME"])
        part = part_of(root, skills, lost, runs)
        scores = scored(root)
    if part_of is merged and not (skills or lost):
        assert part["skills"] == whole["skills"]
    assert not any(row["provisional"] for row in whole["skills"])
    for name in (name for name, row in rows(whole).items() if row["status"] == "fail"):
        row, saved = rows(part).get(name), rows(scores)[name]
        assert not saved["meets_gate"] or (saved["provisional"] and not is_known)
        if row and row["status"] == "pass":
            victims = {case["expected"] for case in whole["cases"] if any(name in t["fired"] for t in case["trials"])}
            assert not is_known and row["provisional"] and victims & set(row["unmeasured_siblings"])
            assert all("not tried on siblings" in str(page) for page in (trigger_page(part), score_page(scores)))
        elif row:
            assert part["verdict"] != "pass"


def rename(root, old, new):
    folder = (root / "skills" / old).rename(root / "skills" / new)
    write(folder / "SKILL.md", (folder / "SKILL.md").read_text().replace(f"name: {old}", f"name: {new}"))
    write(root / "evals/cases.tsv", (root / "evals/cases.tsv").read_text().replace(old, new))


@settings(max_examples=20)
@given(suites(), st.sets(st.sampled_from(sorted(NAMES.values()))), st.booleans(), st.booleans())
def test_a_failure_outlives_any_renaming(suite, renamed, moves, renames_plugin):
    with world(suite[0]) as root:
        whole = measure(root, runs=suite[1])
        for name in renamed:
            rename(root, name, f"{name}-new")
        place = root.rename(root.with_name("moved")) if moves else root
        make_plugin(place, name="other" if renames_plugin else "demo")
        below = {row["name"].removesuffix("-new") for row in scored(place)["skills"] if not row["meets_gate"]}
    assert below == {name for name, row in rows(whole).items() if row["status"] == "fail"}


@pytest.mark.parametrize("between", ["the victim is renamed", "easier cases pass"])
def test_a_known_theft_is_not_forgotten(between):
    with world([("b", "a"), ("a", "a")]) as root:
        measure(root)
        if between == "the victim is renamed":
            rename(root, "boats", "ships")
        else:
            measure(root, "a", files=(write(root.parent / "easy.tsv", "Case 1 a\tapples\n"),), recall=False)
        assert measure(root, "a")["verdict"] == "fail"


def test_every_view_says_what_is_provisional_until_a_whole_run():
    with world([("a", "a"), ("b", "b")]) as root:
        part, scores = measure(root, "a"), scored(root)
        assert (part["verdict"], rows(part)["apples"]["unmeasured_siblings"]) == ("pass", ["boats"])
        for record, page in ((part, trigger_page), (scores, score_page)):
            for view in (page, ci.sarif, ci.github, ci.junit, markdown):
                assert "apples passed, but was not tried on siblings' prompts: cases of boats" in " ".join(
                    str(view(record)).split()
                )
        measure(root)
        assert not rows(scored(root))["apples"]["provisional"]
        write(root / "skills/clocks/evals/trigger-eval.json", '[{"query": "Tick", "should_trigger": tru')
        assert rows(measure(root, "a"))["apples"]["provisional"], "a sibling's broken file stops nothing"


def test_an_unmeasured_skill_is_named_and_lost_trials_blame_nobody():
    with world([("b", "b")] + [("a", "a")] * 9) as root:
        record = measure(root, lost={0})
    assert (record["verdict"], "too little was measured of boats" in ci.github(record)) == ("unmeasured", True)
    with world([("a", "--aaa")]) as root:
        assert measure(root, lost={(0, 2), (0, 3), (0, 4)}, runs=5)["verdict"] == "unmeasured"


def test_given_cases_count_those_that_they_leave_out():
    with world([("a", "a"), ("b", "b"), ("-", "-")]) as root:
        (one,) = measure(root, files=(write(root.parent / "few.tsv", "Case 0 a\tapples\n"),))["omitted"]
    assert (one["what"], one["by"], one["count"]) == ("trigger case", "--cases", 2)
