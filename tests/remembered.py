"""Lets a forked command reuse what the real Claude Code has told an earlier test without a model.

Asking for the login, the prices and the skill list would be two of every three starts. Trials always start the CLI,
and so does every question in a `pristine` test, or to a binary or a login that the test has made itself.
"""

import os
import re
from pathlib import Path

from skillgauge.hosts.cache import AnswerCache
from skillgauge.hosts.claude import capture, identity
from skillgauge.hosts.claude.binary import bundled_binary, find_binary
from skillgauge.hosts.claude.user_setup import QUIET_SETTINGS
from skillgauge.settings.digest import digest
from skillgauge.settings.schemas import Json

DIFFER_IN_EVERY_TEST = ("HOME", "TMPDIR", "PATH", "PYTEST_", "SKILLGAUGE_")


def remember_in(folder):
    identify, ask = identity.identify, identity._ask
    budget, variables = capture.listing_budget, capture._keyed_variables

    class Shared(AnswerCache):
        def _file(self, question):
            return folder / super()._file(question).name

    shared = Shared(reads=True, writes=True)

    def identify_with_shared_answers(model, timeout_s, answers):
        return identify(model, timeout_s, shared if is_bundled() else answers)

    def once(question, kind, find):
        if not (answer := shared.recall(question if is_bundled() else None, kind)):
            shared.keep(question if is_bundled() else None, answer := find())
        return answer

    def ask_once(launch, timeout_s):
        return once(question_of(launch), tuple[Json, Json], lambda: ask(launch, timeout_s))

    def budget_once(launch):
        return once(capture.question_of(launch, "budget"), int, lambda: budget(launch))

    identity.identify, identity._ask = identify_with_shared_answers, ask_once
    capture.listing_budget = budget_once
    capture._keyed_variables = lambda: variables() | {"PATH": os.defpath}  # tests put their fake programs on it


def is_bundled():
    return find_binary() == Path(bundled_binary())


def question_of(launch):
    if launch.settings != QUIET_SETTINGS or (Path.home() / ".claude/.credentials.json").exists():
        return None
    variables = {
        name: re.sub(r"(?<=127\.0\.0\.1):\d+", "", value)
        for name, value in launch.environment.items()
        if not name.startswith(DIFFER_IN_EVERY_TEST)
    }
    return digest("identity", launch.model, variables)
