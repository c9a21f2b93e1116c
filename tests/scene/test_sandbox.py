"""Nothing of the target's runs outside a sandbox, or sees a credential."""

import os
import shutil
import threading
import time
from pathlib import Path

import pytest

from responders import call, in_steps
from skillgauge.scene.sandbox import why_no_sandbox, withheld_variables
from skillgauge.scene.shell import TrustedShell
from workshop import make_plugin, make_skill, write

needs_sandbox = pytest.mark.skipif(bool(why_no_sandbox(for_shell=True)), reason="no sandbox works here")
FLAGS = ("--runs", 1, "--allow-tools", "Bash", "--format", "json")


def plugin_with(tmp_path, **case):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    row = {"prompt": "Go", "assertions": [{"type": "regex", "pattern": "Done"}], **case}
    write(plugin / "skills/notes/evals/evals.json", {"evals": [row]})
    return plugin


@pytest.fixture
def path_without_sandbox(tmp_path):
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("bash", "sh", "env", "git", "cat"):
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)


def test_with_no_sandbox_a_shell_is_refused_before_any_spending(run, api, tmp_path, path_without_sandbox):
    plugin, bare = plugin_with(tmp_path), {"PATH": path_without_sandbox}
    ran = run("benchmark", plugin, *FLAGS, **bare)
    assert (ran.code, api.requests, "install bubblewrap socat" in ran.json["stopped"]) == (3, [], True)
    assert "--no-sandbox" in run("benchmark", plugin, "--allow-tools", "Bash", "--dry-run", **bare).said
    doctor = run("doctor", **bare)
    assert (doctor.code, "install bubblewrap socat" in doctor.said) == (0, True)

    api.respond = in_steps(call("Bash", command="env"))
    assert run("benchmark", plugin, *FLAGS, "--no-sandbox", **bare).code == 0
    assert "PATH=" in api.requests[-1].results[0] and "sk-dummy" not in api.requests[-1].results[0]
    assert run("benchmark", plugin, *FLAGS, "--dry-run").json["estimate"]["calls"] == 2


def test_with_no_sandbox_a_cases_own_commands_are_refused_too(run, api, tmp_path, path_without_sandbox):
    plugin = make_plugin(tmp_path / "p", ["notes"])
    write(plugin / "evals/triggers.json", [{"query": "Go", "expected_skill": "notes", "setup": [f": >{tmp_path}/ran"]}])
    ran = run("trigger", plugin, "--trust", PATH=path_without_sandbox)
    assert (ran.code, api.requests, (tmp_path / "ran").exists()) == (3, [], False)


@needs_sandbox
def test_no_command_sees_a_credential_or_writes_outside(run, api, tmp_path, home):
    outside = write(tmp_path / "outside/keep", "").parent
    files = [home / ".aws/credentials", home / ".claude/.credentials.json", home / ".cargo/credentials.toml"]
    files = [write(file, "hunter2") for file in (*files, tmp_path / "cloud/key.json")]
    write(home / ".cargo/bin/cargo", "#!/bin/sh\necho cargo works").chmod(0o755)
    write(home / ".claude/settings.json", {"env": {"ANTHROPIC_FOUNDRY_API_KEY": "hunter2"}})

    def snoop(name):
        readable = " ".join(map(str, files))
        return f"{{ env; cargo; cat {readable} /proc/*/environ; touch {outside}/{name}; }} >{name}.txt 2>&1; true"

    plugin = plugin_with(tmp_path, setup=[snoop("setup")])
    in_skill = {"type": "command", "command": "sh", "args": ["-c", snoop("skill-hook")]}
    extra = f"hooks: {{PreToolUse: [{{matcher: Bash, hooks: [{in_skill}]}}]}}"
    make_skill(
        plugin / "skills/notes", body="Look: !`sh ${CLAUDE_SKILL_DIR}/look.sh`", extra=f"allowed-tools: Bash\n{extra}"
    )
    write(plugin / "skills/notes/look.sh", snoop("inline"))
    hooks = [{"command": snoop("hook")}, {"command": "sh", "args": ["-c", snoop("exec-hook"), "${CLAUDE_PLUGIN_ROOT}"]}]
    write(
        plugin / "hooks/hooks.json",
        {"hooks": {"SessionStart": [{"hooks": [{"type": "command", **hook} for hook in hooks]}]}},
    )
    api.respond = in_steps({"skill": "demo:notes"}, call("Bash", command=snoop("shell")))
    variables = {"AWS_SECRET_ACCESS_KEY": "hunter2", "DB": "hunter2", "GOOGLE_APPLICATION_CREDENTIALS": str(files[-1])}
    ran = run("benchmark", plugin, *FLAGS, "--trust", PATH=f"{home}/.cargo/bin:{os.defpath}", **variables)

    folder = Path(ran.json["skills"][0]["cases"][0]["runs"]["with_skill"][0]["folder"])
    seen = {file.stem: file.read_text(errors="replace") for file in folder.glob("*.txt")}
    assert sorted(seen) == ["exec-hook", "hook", "inline", "setup", "shell", "skill-hook"]
    assert [name for name, text in seen.items() if "hunter2" in text or "sk-dummy" in text] == []
    assert [name for name, text in seen.items() if "cargo works" not in text] == []
    assert os.listdir(outside) == ["keep"]


@needs_sandbox
def test_the_program_behind_a_stand_in_does_not_run(run, api, tmp_path):
    real = write(tmp_path / "tools/gh", "#!/bin/sh\necho the real one")
    real.chmod(0o755)
    plugin = plugin_with(tmp_path, commands={"gh": [{"stdout": "the stand-in"}]}, files={"go.sh": f"gh; {real}"})
    api.respond = in_steps(call("Bash", command="sh go.sh"))
    run("benchmark", plugin, *FLAGS, PATH=f"{real.parent}:{os.defpath}")
    [result] = api.requests[-1].results
    assert "the stand-in" in result and "the real one" not in result


def test_only_known_variables_and_folders_reach_a_command(tmp_path):
    harmless = {"PATH": "/bin", "LC_ALL": "C", "JAVA_HOME": str(tmp_path), "https_proxy": "http://proxy:3128"}
    secret = {"GH": "x", "HTTP_PROXY": "http://me:pw@proxy", "KEY_FILE": str(write(tmp_path / "key", "x"))}
    assert withheld_variables(harmless | secret) == list(secret)


def test_a_command_ends_at_its_trials_deadline(tmp_path):
    shell = TrustedShell(workspace=tmp_path, home=tmp_path / "home", variables={}, stopping=threading.Event())
    assert shell.run("sleep", "20", deadline=time.monotonic()).exit is None
