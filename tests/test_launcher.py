"""The first start, on a copy of the launcher whose only dependency is click."""

import os
import re
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from uv import find_uv_bin

import launcher
from workshop import REPOSITORY, wait_until, write


@pytest.fixture
def project(tmp_path):
    for name in ("bin", "scripts"):
        shutil.copytree(REPOSITORY / name, tmp_path / "a project" / name)
    write(tmp_path / "a project/pyproject.toml", '[project]\ndependencies = [\n    "click",\n]\n')
    return tmp_path / "a project"


@pytest.fixture
def launch(project, tmp_path, installer_variables):
    def launch(*folders, prelude=""):
        entry = str(project / "bin/skillgauge")
        script = f"import runpy, sys; {prelude}sys.argv[1:] = ['--version']; runpy.run_path({entry!r})"
        environment = {**os.environ, **installer_variables, "PATH": os.pathsep.join(map(str, folders))}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "start_new_session": True}
        return subprocess.Popen([sys.executable, "-I", "-c", script], env=environment, cwd=tmp_path, **pipes)

    return launch


UV = os.path.dirname(find_uv_bin())
NOTHING_ELSEWHERE = "sys.path.insert(0, {scripts!r}); import launcher; launcher.USUAL_FOLDERS = (); "


def finished(process):
    out, err = process.communicate(timeout=300)
    assert (process.returncode, out.split()[:1]) == (0, ["skillgauge"]), err
    return err


def test_two_first_starts_build_one_environment_and_new_dependencies_another(launch, project, state, tmp_path):
    write(tmp_path / "click.py", "raise SystemExit('the current folder was imported from')")
    said = [finished(process) for process in [launch(UV), launch(UV)]]
    assert any("building a private Python environment" in text for text in said)
    assert len(list(state.glob("environments/env-*"))) == 1
    assert finished(launch(UV)) == ""
    write(project / "pyproject.toml", '[project]\ndependencies = [\n    "click",\n    "pathspec",\n]\n')
    assert "building" in finished(launch(UV))


def test_an_interrupted_build_is_not_used_and_pip_serves_without_uv(launch, project, state, tmp_path):
    write(
        tmp_path / "slow/uv",
        f'#!/bin/sh\n[ "$1" = pip ] && : >"{tmp_path}/installing" && /bin/sleep 60\nexec "{UV}/uv" "$@"\n',
    ).chmod(0o755)
    process = launch(tmp_path / "slow")
    wait_until((tmp_path / "installing").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished(launch(prelude=NOTHING_ELSEWHERE.format(scripts=str(project / "scripts"))))
    (environment,) = state.glob("environments/env-*")
    assert (environment / "bin/pip").exists()


def test_an_old_python_finds_a_newer_one_or_says_what_to_install(launch, project, tmp_path, monkeypatch):
    old = (
        NOTHING_ELSEWHERE.format(scripts=str(project / "scripts"))
        + "import tempfile, subprocess, sqlite3; sys.version_info = (3, 9); "
    )
    process = launch(prelude=old)
    assert "needs Python 3.11 or newer, or uv" in process.communicate()[1]
    assert process.returncode == 3
    write(tmp_path / "found/python3.11", "#!/bin/sh\nexit 1\n").chmod(0o755)
    (tmp_path / "found/python3.12").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path / "found"))
    monkeypatch.setattr(launcher, "USUAL_FOLDERS", ())
    monkeypatch.setattr(launcher, "sys", SimpleNamespace(version_info=(3, 9)))
    assert launcher._recent_python() == str(tmp_path / "found/python3.12")


def test_the_launcher_reads_the_same_requirements_as_a_toml_parser():
    import tomllib

    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert launcher._requirements("dependencies") == project["dependencies"]
    assert launcher._requirements("dev") == project["optional-dependencies"]["dev"]
    version = re.search(r'"version": "(.*)"', (REPOSITORY / ".claude-plugin/plugin.json").read_text())[1]
    assert f'__version__ = "{version}"' in (REPOSITORY / "scripts/skillgauge/__init__.py").read_text()
