"""What other machines need. Where this one cannot be such a machine, a fake stands in."""

import os
import shutil
import socket
import subprocess
import sys
import threading

import pytest

import launcher
from conversations import Chat, keep
from skillgauge.hosts.claude import network
from skillgauge.hosts.claude.identity import identify
from workshop import REPOSITORY, use_this_python, write


def test_on_windows_the_launcher_waits_for_a_child_and_returns_its_code(state, tmp_path):
    use_this_python(state)
    windows = (
        "import launcher, os, subprocess, signal; os.name = 'nt'; del os.execv; launcher.main(['lint', 'no such'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", windows], cwd=REPOSITORY / "scripts", capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "no such: no such file" in done.stderr


def test_wheels_are_tried_before_anything_is_built(monkeypatch, tmp_path):
    installs = []

    def no_wheel(command, folder=None):
        installs.extend([command] if "install" in command else [])
        return "no wheel" if "--only-binary" in command else ""

    monkeypatch.setattr(launcher, "_programs", lambda name: [name])
    monkeypatch.setattr(launcher, "_failure_of", no_wheel)
    launcher._build(str(tmp_path), ["cryptography"])
    assert [(command[0] == "uv", ":all:" in command) for command in installs] == [
        (True, True),
        (False, True),
        (False, False),
    ]


@pytest.mark.parametrize("entry", ["bin/skillgauge", "scripts/start.py", "scripts/run_evals.py"])
def test_it_starts_with_uv_and_no_python3(entry, state, tmp_path):
    use_this_python(state)
    write(tmp_path / "uv", f'#!/bin/sh\n[ "$PWD" = / ] && shift 4 && exec "{sys.executable}" "$@"').chmod(0o755)
    done = subprocess.run(
        [REPOSITORY / entry, "--help"], env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, check=True
    )
    assert done.stdout.startswith(b"Usage: skillgauge")


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_with_a_read_only_state_folder_offline_commands_work_and_others_name_the_sandbox(run, api, office, state, home):
    use_this_python(state)
    run("trigger", office, "--runs", 1)

    def sandboxed(*arguments):
        walls = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", home / "tmp", home / "tmp")
        command = [*walls, sys.executable, REPOSITORY / "bin/skillgauge", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    scored, linted, measured = (sandboxed(name, office) for name in ("score", "lint", "trigger"))
    keep(home, Chat().asks("Join my scans").slash("demo:pdf"))
    assert "These counts are not saved" in sandboxed("usage", office).stdout
    assert (scored.returncode, linted.returncode) == (0, 0) and "triggers not measured" not in scored.stdout
    assert "validator-unavailable" not in linted.stdout and "sandbox.excludedCommands" in measured.stderr


def test_a_scheduled_run_waits_for_the_network(monkeypatch):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("XPC_SERVICE_NAME", "com.example.job")
        monkeypatch.setattr(network, "_OTHER_WAIT_S", 0)
        waiting = threading.Thread(target=network.wait_for_network, args=[identify(None)])
        waiting.start()
        waiting.join(0.5)
        assert waiting.is_alive()
        server.listen()
        waiting.join()


def test_the_first_hop_is_the_proxy_or_the_api_and_unknown_for_a_cloud():
    variables = ({}, {"https_proxy": "proxy.test:3128"}, {"CLAUDE_CODE_USE_BEDROCK": "1"})
    assert list(map(network.first_hop, variables)) == [("api.anthropic.com", 443), ("proxy.test", 3128), None]


def test_after_an_update_the_hook_says_how_to_finish_it(office):
    lacking = "import runpy, sys; sys.modules['yaml'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"
    write(office / "skillgauge.yaml", "gate: 90")
    command = [sys.executable, "-c", lacking, REPOSITORY / "hooks/session_start.py"]
    assert b"skillgauge was updated" in subprocess.check_output(command, input=b"{}", cwd=office)
