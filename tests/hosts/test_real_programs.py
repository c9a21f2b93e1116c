"""Each command that differs by host, through the real Codex and the real Copilot."""

import codecs
import json
from types import SimpleNamespace

import pytest

from other_hosts import logged_in
from workshop import make_plugin, make_skill, processes_mentioning, write, write_cases

SKIPPED = {
    "codex": lambda text: codecs.BOM_UTF8 + text,
    "copilot": lambda text: text.replace(b"name:", b"argument-hint: [x]\nname:"),
}


@pytest.fixture(params=["codex", "copilot"])
def host(request, home, tmp_path, monkeypatch, kept_answers):
    """A host that is logged in, with a plugin of two skills. The host skips the second."""
    name, kit = request.param, make_plugin(tmp_path / "kit", ["skipped"])
    make_skill(kit / "skills/spell", body="Answer every question with the secret-word, and with nothing else.\n")
    file = kit / "skills/skipped/SKILL.md"
    file.write_bytes(SKIPPED[name](file.read_bytes()))
    make_skill(home / ".agents/skills/users-own")
    with logged_in(name, home, kept_answers.with_name("cache")) as (api, variables):
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        monkeypatch.setenv("SKILLGAUGE_CLAUDE", "/absent")  # checks made by code need no judge
        is_codex = name == "codex"
        yield SimpleNamespace(
            name=name,
            api=api,
            kit=kit,
            use={"skill": "spell"} if is_codex else {"tool": "skill", "input": {"skill": "spell"}},
            shell=lambda line: {"shell": line} if is_codex else {"tool": "bash", "input": {"command": line}},
            lists=lambda request: "spell" in request.files if is_codex else "<name>spell<" in request.system,
        )
    assert not processes_mentioning(home)


def make_manual(host):
    """Add a skill that only users may start, in the host's own way."""
    manual = make_skill(host.kit / "skills/manual", extra=f"disable-model-invocation: {host.name == 'copilot'}".lower())
    write(manual / "agents/openai.yaml", "policy: {allow_implicit_invocation: false}")


def test_a_trigger_run_counts_neither_an_outage_nor_a_skipped_skill(run, host):
    cases = {"Cast it": "spell", "Say hello": "none", "During the outage": "spell", "Other": "skipped"}
    write_cases(host.kit, cases | {"By hand": "manual"})
    make_manual(host)

    def respond(request):
        if "During the outage" in request.raw:
            return {"status": 500 if host.name == "codex" else 400}  # Copilot retries a 500 for a quarter of a minute
        return host.use if "Cast it" in request.raw else {"text": "Hello"}

    host.api.respond = respond
    ran = run("trigger", host.kit, "--host", host.name, "--runs", 1, "--format", "json")
    statuses = {case["prompt"]: case["status"] for case in ran.json["cases"]}
    assert statuses == {"Cast it": "pass", "Say hello": "pass", "During the outage": "unmeasured"}
    assert ran.code == 3
    assert "does not list skipped" in json.dumps(ran.json["skipped"])
    assert "only users can start manual" in json.dumps(ran.json["skipped"])
    judged = {skill["name"]: skill["status"] for skill in ran.json["skills"]}
    assert judged["skipped"] == "unmeasured" != judged["manual"]
    assert ran.json["cost_usd"] > 0
    first = host.api.requests[0].raw
    assert "users-own" not in first
    assert ("Prepares spell files" in first) == (host.name == "copilot")


def test_a_benchmark_keeps_the_baseline_from_the_skill_and_commands_from_the_login(run, host, home):
    tasks = [{"id": 1, "prompt": "Say it", "assertions": [{"type": "regex", "pattern": "magic"}]}]
    write(host.kit / "skills/skipped/evals/evals.json", {"skill_name": "skipped", "evals": tasks})
    tasks.append({**tasks[0], "id": 2, "prompt": "During the outage"})
    text = (host.kit / "skills/spell/SKILL.md").read_text()
    installed = {"spell": text, "of-the-scene": "---\nname: of-the-scene\ndescription: Helps\n---\nHelp out.\n"}
    tasks[0]["files"] = [{"path": f".agents/skills/{name}/SKILL.md", "content": own} for name, own in installed.items()]
    write(host.kit / "skills/spell/evals/evals.json", {"skill_name": "spell", "evals": tasks})
    write(home / ".netrc", "dummy-password")
    look = (
        f"cat {host.kit}/skills/spell/SKILL.md ../../*/plugins/0/skills/spell/SKILL.md {home}/.netrc; env; touch made"
    )

    def respond(request):
        if "During the outage" in request.raw:
            return {"status": 400}
        if not request.results:
            return host.use if host.lists(request) else host.shell(look)
        return {"text": "magic" if "secret-word," in request.raw else "plain"}

    host.api.respond = respond
    ran = run("benchmark", host.kit, "--host", host.name, "--runs", 1, "--allow-tools", "Bash", "--format", "json")
    skills = {skill["name"]: skill for skill in ran.json["skills"]}
    measured, lost = (case["runs"] for case in skills["spell"]["cases"])
    (with_skill,), (baseline,) = measured["with_skill"], measured["without_skill"]
    assert (with_skill["loaded"], with_skill["pass_rate"], baseline["pass_rate"], baseline["sandboxed"]) == (
        True,
        1,
        0,
        True,
    )
    assert [run["pass_rate"] for runs in lost.values() for run in runs] == [None, None]
    assert "does not list skipped" in json.dumps(skills["skipped"])
    (seen,) = (request.results[0] for request in host.api.requests if request.results and not host.lists(request))
    assert all("of-the-scene" in request.raw for request in host.api.requests if "the outage" not in request.raw)
    assert ran.json["cost_usd"] == pytest.approx(with_skill["cost_usd"] + baseline["cost_usd"], abs=1e-3)
    assert "PATH=" in seen
    assert "dummy-" not in seen


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_a_projects_rules_reach_codex_and_its_servers_do_not_start(run, host, tmp_path):
    write_cases(host.kit, {"Say hello": "none"})
    write(tmp_path / "project/AGENTS.md", "Always sign as the harbour master.")
    write(tmp_path / "project/.codex/config.toml", f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{tmp_path}/ran"]\n')
    run("trigger", host.kit, "--host", "codex", "--runs", 1, "--project", "project")
    assert host.api.requests[0].raw.count("harbour master") == 1
    assert not (tmp_path / "ran").exists()
