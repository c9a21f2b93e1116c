"""What is proved about the Claude Code in use before a trial counts."""

import json
import os
import sys
from pathlib import Path

import pytest

from skillgauge.cli import main
from skillgauge.hosts.claude import capture
from skillgauge.hosts.claude.identity import identify, payer_of, why_unsafe
from skillgauge.hosts.claude.session import Launch, Session
from skillgauge.hosts.claude.user_setup import QUIET_SETTINGS
from skillgauge.hosts.prices import ASSUMED_PRICES
from workshop import wait_until, write, write_cases

pytestmark = pytest.mark.pristine


@pytest.fixture
def wrapped(tmp_path, monkeypatch):
    def wrapped(script, **values):
        file = write(tmp_path / "claude", script.format(python=sys.executable, real=real, **values))
        file.chmod(0o755)
        monkeypatch.setenv("SKILLGAUGE_CLAUDE", str(file))
        return file

    real = os.environ["SKILLGAUGE_CLAUDE"]
    return wrapped


def test_a_listing_that_cannot_be_read_is_no_pass_and_no_miss(api, office, monkeypatch, capsys):
    monkeypatch.setattr(capture, "_LISTING_HEADER", "Words that it does not use")
    monkeypatch.setattr(capture, "_known", {})
    monkeypatch.setattr(sys, "argv", ["skillgauge", "evaluate", str(office), "--no-judge"])
    with pytest.raises(SystemExit) as ended:
        main()
    said = " ".join(capsys.readouterr().out.split())
    assert (ended.value.code, api.requests, "listing could not be read" in said) == (3, [], True)


def test_a_version_that_lists_nothing_for_a_verbatim_prompt_is_found_out(monkeypatch):
    """As 2.1.280 does, which also forgets the list after a rewind. scripts/try_versions.py runs the real one."""
    monkeypatch.setattr(capture, "_known", {})
    record = capture._record

    def without_a_list(launch, count):
        bodies, *rest = record(launch, count)
        return [b'{"messages": []}'] * count if launch.verbatim else [bodies[0], b'{"messages": []}'], *rest

    monkeypatch.setattr(capture, "_record", without_a_list)
    traits = capture.traits_of(Path(os.environ["SKILLGAUGE_CLAUDE"]), "claude-haiku-4-5")
    assert (traits.lists_verbatim, traits.lists_after_rewind, traits.prices != ASSUMED_PRICES) == (False, False, True)


def test_nothing_is_sent_when_settings_would_send_the_capture_elsewhere(api, tmp_path):
    settings = {"env": {"ANTHROPIC_BASE_URL": api.url}}
    launch = Launch(
        binary=Path(os.environ["SKILLGAUGE_CLAUDE"]), folder=tmp_path, environment={}, settings=settings, model=None
    )
    with pytest.raises(capture.Rerouted, match="ANTHROPIC_BASE_URL"):
        capture.capture(launch)
    assert api.requests == []


def test_no_trial_runs_where_managed_settings_would_let_its_tools_run(run, api, office, wrapped):
    managed = json.dumps({"allowManagedPermissionRulesOnly": True})
    wrapped("#!/bin/sh\nexec {real} --managed-settings '{managed}' \"$@\"\n", managed=managed)
    ran = run("trigger", office)
    assert (ran.code, api.requests, "allowManagedPermissionRulesOnly" in ran.said) == (3, [], True)
    ours = QUIET_SETTINGS | {"permissions": {"ask": ["*"]}}
    assert (why_unsafe(ours), "disableAllHooks" in why_unsafe(ours | {"disableAllHooks": False})) == (None, True)


def test_a_version_that_cannot_work_is_refused_by_name(run, office, wrapped):
    wrapped('#!/bin/sh\n[ "$1" = --version ] && echo "1.0.9 (Claude Code)" || echo "unknown option" >&2\n')
    ran = run("evaluate", office)
    assert (ran.code, "Claude Code 1.0.9 is too old" in ran.said) == (3, True)


def test_trials_use_the_users_effort_and_another_is_measured_anew(run, api, office, home):
    write_cases(office, {"Say hello": "none"})
    first = run("trigger", office, "--runs", 1, "--format", "json").json
    write(home / ".claude/settings.json", {"modelSettings": {first["model"]: {"effortLevel": "low"}}})
    second = run("trigger", office, "--runs", 1, "--format", "json").json
    assert [request.body["output_config"]["effort"] for request in api.requests] == [first["effort"], "low"]
    assert (second["effort"], second["endpoint"]) == ("low", api.url.removeprefix("http://"))


@pytest.mark.parametrize("model", [None, "claude-opus-4-6"])
def test_the_general_effort_holds_where_it_does_for_the_user(api, home, tmp_path, model):
    write(home / ".claude/settings.json", {"effortLevel": "low"})
    claude = identify(model)
    about = {"binary": claude.binary, "folder": tmp_path, "environment": claude.setup.environment, "model": model}
    for launch in (Launch(**about, settings={}, user_settings=True), Launch(**about, settings=claude.setup.settings)):
        with Session(launch) as session:
            assert session.control("get_settings", 30)["applied"]["effort"] == claude.effort


@pytest.mark.parametrize(
    ("account", "host", "payer"),
    [
        ({"tokenSource": "none", "apiKeySource": "ANTHROPIC_API_KEY"}, None, "your API key"),
        ({"tokenSource": "ANTHROPIC_AUTH_TOKEN"}, "llm.test", "your API key, through the gateway at llm.test"),
        ({"tokenSource": "CLAUDE_CODE_OAUTH_TOKEN"}, None, "your Claude subscription"),
        ({"subscriptionType": "Claude Max"}, "api.anthropic.com", "your Claude subscription"),
        ({"apiProvider": "bedrock"}, None, "your bedrock account"),
        ({"tokenSource": "none"}, None, ""),
    ],
)
def test_who_pays(account, host, payer):
    assert payer_of(account, host) == payer


def test_a_subscription_that_goes_into_overage_is_pointed_out(run, api, office, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    limits = {"status": "rejected", "overage-status": "allowed", "representative-claim": "five_hour"}
    api.respond = lambda request: {"headers": {f"anthropic-ratelimit-unified-{k}": v for k, v in limits.items()}}
    write_cases(office, {"Say hello": "none"})
    ran = run("trigger", office, "--format", "json", CLAUDE_CODE_OAUTH_TOKEN="sk-ant-oat01-dummy")
    assert ("paid with your Claude subscription" in ran.err, ran.err.count("extra usage")) == (True, 1)
    assert ran.json["overage"]


def test_a_process_that_is_saving_its_login_gets_time_to_finish(tmp_path, wrapped):
    script = "#!/bin/sh\ntrap 'sleep 2.5; touch saved; exit' TERM\ntouch ready\nwhile :; do sleep 0.1; done\n"
    with Session(Launch(binary=wrapped(script), folder=tmp_path, environment=os.environ, settings={}, model=None)):
        wait_until((tmp_path / "ready").exists)
    assert (tmp_path / "saved").exists()
