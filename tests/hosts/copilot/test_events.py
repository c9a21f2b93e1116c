from pathlib import Path

import pytest

from skillgauge.hosts.copilot.reader import CopilotReader, as_calls
from skillgauge.hosts.copilot.settings import read_user_copilot, trial_environment
from skillgauge.hosts.policy import Confinement
from skillgauge.records.transcript import Transcript
from workshop import write


def after(kind, **data):
    reader = CopilotReader("m", {"rates": "kit:rates"}, {Path("/kit/rates/SKILL.md"): "kit:rates"})
    reader.note({"params": {"event": {"type": kind, "data": data}}})
    return reader


@pytest.mark.parametrize(
    ("tool", "arguments", "fired", "loads"),
    [
        ("skill", {"skill": "rates"}, ["kit:rates"], 1),
        ("skill", {"skill": "kit:rates"}, [], 0),  # Copilot knows no such skill
        ("view", {"path": "/kit/rates/SKILL.md"}, [], 1),
    ],
)
def test_a_skill_is_known_by_copilots_name_for_it(tool, arguments, fired, loads):
    reader = after("assistant.message", toolRequests=[{"toolCallId": "c", "name": tool, "arguments": arguments}])
    transcript = Transcript(events=tuple(reader.events))
    assert (transcript.fired, len(transcript.loads)) == (fired, loads)


@pytest.mark.parametrize(
    ("tool", "arguments", "is_allowed"),
    [
        ("create", {"path": "a.txt"}, True),
        ("view", {"path": "/etc/passwd", "file_path": "a.txt"}, False),
        ("grep", {"pattern": "x", "paths": ["."]}, True),
        ("grep", {"pattern": "x", "paths": [".", "/etc"]}, False),
        ("apply_patch", "*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch", True),
        ("apply_patch", "*** Begin Patch\n*** Update File: a.txt\n*** Move to: ../b.txt\n*** End Patch", False),
        ("sql", {"query": "ATTACH '/tmp/x.db' AS x"}, False),
        ("bash", {"command": "ls"}, False),
        ("new_tool", {}, False),
    ],
)
def test_every_path_of_a_call_is_held_to_the_workspace(tmp_path, tool, arguments, is_allowed):
    policy = Confinement(workspace=tmp_path, mount=None, granted=())
    assert (not any(policy.refusal(*call) for call in as_calls(tool, arguments))) == is_allowed


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ({"errorType": "quota", "statusCode": 429, "message": "No premium requests are left"}, "limit"),
        ({"errorType": "rate_limit", "message": "Slow down"}, "rate"),
        ({"errorType": "authentication", "statusCode": 401, "message": "No"}, "login"),
        ({"errorType": "query", "message": "Last error: 500 down"}, "outage"),
    ],
)
def test_an_error_has_its_cause(error, cause):
    assert after("session.error", **error).failure.cause == cause


def test_the_login_and_model_are_kept_without_a_refresh_token(home, monkeypatch):
    saved = (
        '// Managed by Copilot\n{"authTokens": {"me": {"token": "t", "refreshToken": "once"}}, "hooks": {},} /* a */'
    )
    write(home / ".copilot/config.json", saved)
    write(home / ".copilot/settings.json", {"model": "gpt-5.5"})
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    user = read_user_copilot()
    assert (user.login, user.model) == ({"authTokens": {"me": {"token": "t"}}}, "gpt-5.5")
    assert "COPILOT_ALLOW_ALL" not in trial_environment(home)
