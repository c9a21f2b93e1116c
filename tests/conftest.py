"""Every test runs in a scrubbed environment: a scratch home, no credentials, and the SDK's bundled CLI."""

import gc
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from multiprocessing import forkserver
from unittest import mock

import pytest
from hypothesis import settings

from forked import run_forked
from responders import by_description
from skillgauge.hosts.claude.binary import bundled_binary
from skillgauge.records.schemas import schema
from skillgauge.settings.schemas import violation
from stand_in import StandIn
from workshop import REPOSITORY, make_office, scrubbed_environment

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, and every process that a test interrupts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

gc.set_threshold(50_000)  # at the default, collecting takes a tenth of a worker's time

INSTALLER_VARIABLES = {
    name: value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_", "SSL_CERT_"))
} | {"UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR") or os.path.expanduser("~/.cache/uv")}


def pytest_collection_modifyitems(items):
    """Start with the files whose tests are longest, so that no worker is left with them at the end."""
    first = ("tests/test_", "tests/watch/")
    items.sort(key=lambda item: not item.nodeid.startswith(first))


@pytest.fixture(scope="session", autouse=True)
def fork_server(tmp_path_factory):
    environment = scrubbed_environment(tmp_path_factory.mktemp("forks"))
    paths = os.pathsep.join(str(REPOSITORY / name) for name in ("scripts", "tests"))
    with mock.patch.dict(os.environ, environment | {"PYTHONPATH": paths}, clear=True):
        forkserver.ensure_running()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scrubbed_environment(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SKILLGAUGE_CLAUDE", bundled_binary())
    return folder


@pytest.fixture
def installer_variables():
    """What pip and uv need to reach this machine's package index."""
    return INSTALLER_VARIABLES


@pytest.fixture
def kept_answers(request, tmp_path_factory, worker_id):
    """The folder in which tests share what Claude Code says without a model. A `pristine` test has none."""
    if request.node.get_closest_marker("pristine"):
        return None
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "answers"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def api(monkeypatch, state, kept_answers):
    """Log in, with a dummy key, to a stand-in API."""
    if kept_answers:  # for commands that are not forked
        state.mkdir(parents=True, exist_ok=True, mode=0o700)
        (state / "answers").symlink_to(kept_answers)
    with StandIn(by_description) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-dummy")
        yield server


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        """The record, checked against its command's published schema."""
        assert self.out, self.err
        record = json.loads(self.out)
        name = "dry-run" if record.get("dry_run") else record["command"].replace(" ", "-")
        assert violation(record, schema(name)) is None
        return record

    @property
    def said(self):
        """Both streams on one line, so that wrapping does not matter."""
        return " ".join(f"{self.out} {self.err}".split())


@pytest.fixture
def start(tmp_path):
    """Start the command line as a user would, in the test's folder, and return the process."""

    def start(*arguments, cwd=tmp_path, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "skillgauge", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": str(REPOSITORY / "scripts"), **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    return start


@pytest.fixture
def run(start, tmp_path, kept_answers):
    """Run the command line to its end. Unless it `crashes`, an internal error fails the test with its traceback."""

    def run(*arguments, cwd=tmp_path, crashes=False, **variables):
        variables = variables if crashes else {"SKILLGAUGE_TRACEBACK": "1", **variables}
        if "LANG" in variables:  # Python reads the locale as it starts
            process = start(*arguments, cwd=cwd, **variables)
            out, err = process.communicate(timeout=180)
            code = process.returncode
        else:
            code, out, err = run_forked(list(map(str, arguments)), cwd, os.environ | variables, 180, kept_answers)
        assert crashes or (code != 70 and "Traceback" not in err), err
        return Ran(code, out, err)

    return run


@pytest.fixture
def office(tmp_path):
    return make_office(tmp_path / "office")


@pytest.fixture
def state(home):
    return home / ".local/state/skillgauge"
