import pytest

from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import discover
from skillgauge.settings.errors import BadInput
from workshop import make_plugin


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plugin(tmp_path):
    return make_plugin(tmp_path, ["pdf-forms", "slides"])


@pytest.fixture
def cases():
    """Return the cases of a path as (prompt, skill name or None, should_trigger)."""

    def cases(path, *files):
        suite = load_suite(discover(path), files)
        return [(case.prompt, case.skill and case.skill.name, case.should_trigger) for case in suite.triggers]

    return cases


@pytest.fixture
def warnings():
    """Return the warnings about a path's files, without the one on the share of negatives."""
    return lambda path, *files: [text for text in load_suite(discover(path), files).warnings if "negative" not in text]


@pytest.fixture
def faults():
    """Return what is wrong with a path's files, whether that left cases out or left none to run."""

    def faults(path, *files):
        try:
            return [f"{fault.place}: {fault.cause}" for fault in load_suite(discover(path), files).faults]
        except BadInput as error:
            return str(error).split("\n")

    return faults
