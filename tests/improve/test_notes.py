"""What earlier runs tell `refine` and `cases draft --untested`."""

import pytest

from simulated import WORDS, Simulated, World, make_subject
from skillgauge.benchmark.command import benchmark
from skillgauge.catalog.discover import discover
from skillgauge.experiment.options import RunOptions
from skillgauge.explain.command import explain
from skillgauge.grading.options import TaskOptions
from skillgauge.hosts import HOSTS
from skillgauge.improve.notes import has_failed_runs
from skillgauge.improve.untested import draft_untested
from skillgauge.settings.errors import BadInput
from skillgauge.store.database import Store

ONLY_THE_FIRST = RunOptions(case_patterns=("case-0",))


@pytest.fixture
def target(tmp_path, monkeypatch):
    """Of two cases, the second fails."""
    monkeypatch.setitem(HOSTS, "claude", "simulated:Simulated")
    Simulated.world = World(lambda text, prompt, model: dict.fromkeys(WORDS, int(prompt.endswith("100"))))
    return discover(make_subject(tmp_path / "plugin", cases=2, body="# Steps\n\n- Say if-asked.\n"))


def test_a_run_of_picked_cases_hides_no_failed_run(target):
    def has_failed():
        with Store() as store:
            return has_failed_runs(store, target.skills[0])

    assert not has_failed()
    for options in (RunOptions(), ONLY_THE_FIRST):
        benchmark(target, TaskOptions(runs=1), options)
        assert has_failed()


def test_a_run_of_picked_cases_does_not_say_what_is_untested(target):
    explain(target, TaskOptions(), ONLY_THE_FIRST)
    with pytest.raises(BadInput, match="nothing is known to be untested"):
        draft_untested(target, RunOptions())
