"""Schedules, against a fake `crontab` and `launchctl`. The job that they start is the real one."""

import ast
import hashlib
import json
import os
import plistlib
import re
import shutil
import stat
import subprocess
import sys
import sysconfig
import time
import venv
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from filelock import FileLock

import launcher
from conftest import Ran
from skillgauge.cli import skillgauge
from skillgauge.hosts.claude.binary import bundled_binary
from skillgauge.settings.crashes import one_line_errors
from skillgauge.watch.schedule import check, entry, job, manage, registry
from workshop import REPOSITORY, make_office, write

AWKWARD = """50% 'of' "my" $HOME \\% \\\\ 技能　é"""
OTHER_LINES = b"MAILTO=me\r\n# caf\xe9 \x0c\n\n15 3 * * * backup  --at $(date +\\%F) \n"
SECRETS = {"SLACK_WEBHOOK_URL": "http://127.0.0.1:9/hush-hook", "CLAUDE_CODE_OAUTH_TOKEN": "hush 'token'"}
CHEAP = ("--no-judge", "--no-validate", "--runs", 1, "--jobs", 1)

CRONTAB = """#!/bin/sh
cd "${0%/*}"
[ -e "refuse$1" ] && { echo "crontab: not allowed" >&2; exit 1; }
[ "$1" = - ] && exec cat >table
[ -e table ] && exec cat table
echo "no crontab for tester" >&2; exit 1
"""
# Like the real one, it refuses a label that is loaded or has only just been booted out.
LAUNCHCTL = """#!/bin/sh
cd "${0%/*}"
echo "$1" >>calls
[ -e "refuse-$1" ] && { echo "$1 failed: 125" >&2; exit 125; }
case $1 in
  print) [ -e loaded ] || exit 113 ;;
  bootout) mv loaded draining ;;
  bootstrap) [ -e loaded ] || rm draining 2>/dev/null && exit 5; cp "$3" loaded ;;
  kickstart) "$TEST_PYTHON" -I -S -c 'import plistlib, subprocess
subprocess.run(plistlib.load(open("loaded", "rb"))["ProgramArguments"], env={}, cwd="/")' >/dev/null 2>&1 & ;;
esac
"""


def skip_the_build(state):
    """Give the launcher the tests' own environment."""
    key = hashlib.sha256("\n".join(launcher._requirements("dependencies")).encode()).hexdigest()[:16]
    write(state / f"environments/{key}.ready", f"{sys.executable}\n")


@pytest.fixture(autouse=True)
def fakes(tmp_path, monkeypatch, state):
    folder = tmp_path / "fakes"
    for name, script in {"crontab": CRONTAB, "launchctl": LAUNCHCTL, "pgrep": "#!/bin/sh\n"}.items():
        write(folder / name, script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("TEST_PYTHON", sys.executable)
    monkeypatch.chdir(tmp_path)
    skip_the_build(state)
    return folder


@pytest.fixture
def schedule():
    """Run a subcommand in this process, which saves a start each time. `install` defaults to cron on any system."""

    def schedule(verb, *words, **variables):
        words = ["--scheduler", "cron", *words] if verb == "install" else words
        command = SimpleNamespace(name="skillgauge", main=one_line_errors()(skillgauge.main))
        done = CliRunner().invoke(command, ["schedule", verb, *map(str, words)], env=variables, catch_exceptions=False)
        return Ran(done.exit_code, done.stdout, done.stderr)

    return schedule


@pytest.fixture
def unchecked(monkeypatch):
    """For tests of the entry and the files alone: the check starts Claude Code."""
    monkeypatch.setattr(check, "ask", lambda name, start: [{"name": "Job", "ok": True, "detail": "left out"}])


def as_cron_would(line):
    """Run a crontab line after cron's own unescaping, which also cuts the command at a bare %."""
    command = re.match(r"(?:\\.|[^%\n])*", line.split(" ", 5)[5])[0]
    command = re.sub(r"\\(.)", lambda pair: pair[1] if pair[1] in "%\\" else pair[0], command)
    return subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, timeout=120, check=False)


def listed(schedule):
    return schedule("list", "--format", "json").json["schedules"]


def checks_of(ran):
    return {check["name"]: check for check in ran.json["checks"]}


@pytest.mark.pristine
def test_a_cron_job_measures_from_awkward_folders_and_shows_no_secret(schedule, fakes, api, tmp_path, monkeypatch):
    state, target = tmp_path / f"state {AWKWARD}", make_office(tmp_path / AWKWARD / "office")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(state))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-hush")
    skip_the_build(state)
    write(tmp_path / "mine.tsv", "Get these pages combined\tpdf\nAdd a pivot table\tsheets\n")
    done = schedule("install", Path(AWKWARD, "office"), "--cases", "mine.tsv", *CHEAP)
    assert done.code == 0, done.said
    assert "ANTHROPIC_API_KEY" in done.out and not api.requests
    assert listed(schedule)[0]["last_ran"] is None

    line = (fakes / "table").read_text("utf-8")
    assert line.startswith("0 6 * * 1 /bin/sh ")
    ran = as_cron_would(line)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b""), job.log_file("office").read_text("utf-8")
    assert {request.prompt for request in api.requests} == {"Get these pages combined", "Add a pivot table"}
    (row,) = listed(schedule)
    assert (row["targets"], row["last_exit_code"], row["in_scheduler"]) == ([str(target)], 0, True)
    holders = [file for file in tmp_path.rglob("*") if file.is_file() and b"hush" in file.read_bytes()]
    assert holders == [state / "schedules/office/variables.json"]
    assert stat.S_IMODE(holders[0].stat().st_mode) == 0o600
    assert "hush" not in done.said + schedule("list").said + schedule("install", target, "--print").said


def test_launchd_checks_the_job_and_its_plist_runs_in_an_empty_environment(schedule, fakes, api, office, home):
    words = ("--scheduler", "launchd", "--day", "Sunday", "--at", "7:05", "--format", "json")
    done = schedule("install", office, *words, "--", *CHEAP)
    assert done.code == 0, done.said
    assert checks_of(done).keys() >= {"Target", "Claude Code", "Login"}
    assert "kickstart" in (fakes / "calls").read_text() and not api.requests
    (file,) = (home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert agent["StartCalendarInterval"] == {"Weekday": 0, "Hour": 7, "Minute": 5}
    assert file.name == f"{agent['Label']}.plist" and b"sk-dummy" not in file.read_bytes()

    api.respond = lambda request: {}
    assert subprocess.run(agent["ProgramArguments"], env={}, cwd="/", timeout=120, check=False).returncode == 1
    assert len({request.prompt for request in api.requests}) == 4
    assert ", failed" in schedule("list").out and "FAIL" in job.log_file("office").read_text("utf-8")


def test_a_job_without_a_login_stays_installed_and_says_what_to_do(schedule, office):
    done = schedule("install", office)
    assert done.code == 3
    assert "FAIL Login" in done.said and "Run `claude setup-token`" in done.said
    assert listed(schedule)[0]["in_scheduler"]


def test_the_check_reports_what_the_job_sees_rather_than_this_shell(schedule, fakes, office):
    write(fakes / "crontab", CRONTAB.replace("exec cat >table", f"mv '{office}' gone && exec cat >table"))
    checks = checks_of(schedule("install", office, "--format", "json", SKILLGAUGE_CLAUDE="false"))
    assert not checks["Target"]["ok"] and str(office) in checks["Target"]["detail"]
    assert not checks["Claude Code"]["ok"]


@pytest.mark.parametrize("scheduler", ["cron", "launchd"])
def test_a_job_that_cannot_start_is_reported_with_its_last_words(schedule, office, monkeypatch, tmp_path, scheduler):
    monkeypatch.setattr(job, "origin", lambda: ("clone", tmp_path / "moved"))
    done = schedule("install", office, "--scheduler", scheduler)
    assert done.code == 3 and "ended without an answer" in done.said and "no longer in" in done.said


def test_the_job_follows_updates_of_the_plugin_and_of_claude_code(fakes, office, home, monkeypatch):
    versions = home / ".claude/plugins/cache/market/skillgauge"
    for name in ("bin", "scripts", "agents"):
        shutil.copytree(REPOSITORY / name, versions / "1.0" / name)
    shutil.copy(REPOSITORY / "pyproject.toml", versions / "1.0")

    def choose(version):
        rows = {"skillgauge@market": [{"scope": "user", "installPath": str(versions / version)}]}
        write(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": rows})

    def release_claude(version):
        binary = write(home / "versions" / version, f'#!/bin/sh\necho {version} >"{home}/claude-ran"\n')
        binary.chmod(0o755)
        (fakes / "claude").unlink(missing_ok=True)
        (fakes / "claude").symlink_to(binary)
        return binary

    choose("1.0")
    old_claude = release_claude("old")
    monkeypatch.setenv("SKILLGAUGE_CLAUDE", str(old_claude))
    monkeypatch.setenv("CLAUDE_CODE_EXECPATH", bundled_binary())
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{versions}/1.0/bin")
    command = [sys.executable, versions / "1.0/bin/skillgauge", "schedule", "install", office, "--scheduler", "cron"]
    subprocess.run(command, capture_output=True, timeout=120, check=False)
    line = (fakes / "table").read_text()
    assert "/1.0" not in line + Path(job.arguments("office")[-1]).read_text()

    (versions / "1.0").rename(versions / "2.0")
    write(versions / "3.0/scripts/start.py", "raise SystemExit(42)")
    choose("2.0")
    old_claude.unlink()
    release_claude("new")
    as_cron_would(line)
    assert registry.last_run("office").exit_code == 3
    assert (home / "claude-ran").read_text() == "new\n"

    # An index in an unknown format leaves the newest copy, and a Python that has gone leaves the one on PATH.
    write(home / ".claude/plugins/installed_plugins.json", [])
    script = Path(job.arguments("office")[-1])
    write(script, script.read_text().replace(os.path.realpath(sys.executable), "/gone/python"))
    (fakes / "python3").symlink_to(sys.executable)
    assert as_cron_would(line).returncode == 42


def test_an_installed_package_schedules_its_own_python(fakes, office, tmp_path, state):
    shutil.rmtree(state / "environments")
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    shutil.copytree(REPOSITORY / "scripts/skillgauge", site / "skillgauge")
    write(site / "dependencies.pth", sysconfig.get_path("purelib"))
    command = [tmp_path / "env/bin/python", "-m", "skillgauge", "schedule", "install", office, "--scheduler=cron"]
    environment = os.environ | {"SKILLGAUGE_CLAUDE": "false"}
    done = subprocess.run([*command, "--format=json"], env=environment, capture_output=True, timeout=120, check=False)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert checks["Target"]["ok"] and str(tmp_path / "env") in checks["Python"]["detail"]
    assert not (state / "environments").exists()


def test_the_entry_is_valid_on_the_oldest_python_that_may_start_it():
    tree = ast.parse(Path(entry.__file__).read_bytes(), feature_version=(3, 8))
    imported = {
        getattr(node, "module", None) or node.names[0].name
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert imported <= sys.stdlib_module_names


def test_other_crontab_lines_stay_byte_for_byte(schedule, unchecked, fakes, office, tmp_path):
    table = write(fakes / "table", OTHER_LINES)
    schedule("install", office)
    once = table.read_bytes()
    assert once.startswith(OTHER_LINES) and once.count(b"\n") == OTHER_LINES.count(b"\n") + 1
    assert "replaced" in schedule("install", office).out and table.read_bytes() == once

    later = b"#" + once.removeprefix(OTHER_LINES) + b"@reboot no newline"
    write(table, once + later)
    schedule("install", office, "--day", "daily", "--at", "23:59")
    assert table.read_bytes() == once.replace(b"0 6 * * 1", b"59 23 * * *") + later
    schedule("install", make_office(tmp_path / "other/office"))
    assert [row["name"] for row in listed(schedule)] == ["office", "office-2"]
    assert schedule("remove").code == 2
    assert schedule("remove", "office", "--format", "json").json["removed"] == ["office"]
    assert [row["in_scheduler"] for row in listed(schedule)] == [True]
    schedule("remove", "other/office")
    assert table.read_bytes() == OTHER_LINES + later + b"\n"
    again = schedule("remove", "office")
    assert again.code == 0 and "Nothing to remove" in again.out


@pytest.mark.parametrize("refused", ["refuse-l", "refuse-"])
def test_a_crontab_that_cannot_be_read_or_written_changes_nothing(schedule, unchecked, fakes, office, refused):
    write(fakes / "table", OTHER_LINES)
    write(fakes / refused, "")
    done = schedule("install", office)
    assert done.code == 3 and "not allowed" in done.err
    assert (fakes / "table").read_bytes() == OTHER_LINES and not registry.names()

    (fakes / refused).unlink()
    schedule("install", office)
    write(fakes / refused, "")
    assert schedule("remove").code == 3
    assert listed(schedule)[0]["in_scheduler"] is (None if refused == "refuse-l" else True)


def test_a_change_waits_for_the_one_before_it(schedule, unchecked, office):
    schedule("install", office)
    with ThreadPoolExecutor() as threads:
        with FileLock(registry.root() / "lock"):
            removal = threads.submit(manage.remove, None)
            assert wait([removal], timeout=0.3).not_done and registry.names()
        assert removal.result(timeout=30)["removed"]


def test_a_lock_that_cannot_be_opened_is_named(schedule):
    (registry.root() / "lock").mkdir(parents=True)
    done = schedule("remove")
    assert done.code == 3 and "lock cannot be changed: Is a directory" in " ".join(done.err.split())


def test_list_notices_a_lost_entry_and_remove_a_lost_record(schedule, unchecked, fakes, office):
    schedule("install", office)
    line = (fakes / "table").read_text()
    write(fakes / "table", f"# {line}")
    assert "missing from cron" in schedule("list").out
    write(fakes / "table", line)
    shutil.rmtree(registry.root())
    assert "Removed" in schedule("remove", "office").out and (fakes / "table").read_text() == ""


def test_an_agent_is_reloaded_moved_to_cron_and_removed(schedule, unchecked, fakes, office, home):
    agents = home / "Library/LaunchAgents"
    write(fakes / "refuse-bootstrap", "")
    assert "desktop login" in schedule("install", office, "--scheduler", "launchd").err
    assert not list(agents.iterdir()) and not registry.names()
    (fakes / "refuse-bootstrap").unlink()

    for day in ("monday", "daily"):
        assert schedule("install", office, "--scheduler", "launchd", "--day", day).code == 0
    assert plistlib.loads((fakes / "loaded").read_bytes())["StartCalendarInterval"] == {"Hour": 6, "Minute": 0}
    assert listed(schedule)[0]["in_scheduler"]
    (fakes / "loaded").unlink()
    assert listed(schedule)[0]["in_scheduler"] is False
    schedule("install", office, "--scheduler", "launchd")
    schedule("install", office)
    assert not list(agents.iterdir()) and not (fakes / "loaded").exists() and (fakes / "table").read_text()


def test_saved_variables_outlast_a_reinstall_and_go_with_the_schedule(schedule, unchecked, office, tmp_path):
    schedule("install", office, **SECRETS, AWS_SECRET_ACCESS_KEY="unused", GH_TOKEN="no", CLAUDE_CONFIG_DIR="config")
    done = schedule("install", office, "--at", "07:00")
    assert "Kept from the last install: CLAUDE_CODE_OAUTH_TOKEN, CLAUDE_CONFIG_DIR, SLACK_WEBHOOK_URL." in done.said
    saved = job.saved_variables("office")
    assert saved.items() >= (SECRETS | {"CLAUDE_CONFIG_DIR": str(tmp_path / "config")}).items()
    assert not saved.keys() & {"AWS_SECRET_ACCESS_KEY", "GH_TOKEN"} and "hush" not in done.said

    schedule("install", office, SLACK_WEBHOOK_URL="", CLAUDE_CODE_USE_BEDROCK="1", AWS_PROFILE="work")
    saved = job.saved_variables("office")
    assert "SLACK_WEBHOOK_URL" not in saved and saved["AWS_PROFILE"] == "work"
    schedule("remove")
    assert not registry.folder("office").exists()


@pytest.mark.parametrize("in_settings", [False, True])
@pytest.mark.parametrize(
    ("cloud", "variable"),
    [("MANTLE", "AWS_PROFILE"), ("ANTHROPIC_AWS", "AWS_REGION"), ("ANTHROPIC_GOOGLE_CLOUD", "GOOGLE_CLOUD_PROJECT")],
)
def test_the_variables_of_the_cloud_in_use_are_saved(schedule, unchecked, office, home, cloud, variable, in_settings):
    switch = {f"CLAUDE_CODE_USE_{cloud}": "1", "CLAUDE_CODE_USE_FOUNDRY": "0"}
    write(home / ".claude/settings.json", {"env": switch if in_settings else {}})
    schedule("install", office, **({} if in_settings else switch), **{variable: "work"}, AZURE_CLIENT_SECRET="unused")
    saved = job.saved_variables("office")
    assert (saved.get(variable), "AZURE_CLIENT_SECRET" in saved) == ("work", False)


@pytest.mark.parametrize(("cause", "code"), [("No such file or directory", 0), ("Permission denied", 3)])
def test_busybox_with_no_crontab_yet_gets_one(schedule, unchecked, fakes, office, cause, code):
    write(fakes / "crontab", CRONTAB.replace("no crontab for tester", f"crontab: can't open 'tester': {cause}"))
    assert (schedule("install", office).code, (fakes / "table").exists()) == (code, code == 0)


@pytest.mark.pristine
def test_print_changes_nothing_and_warns_of_protected_folders(schedule, fakes, home, tmp_path):
    (tmp_path / "link").symlink_to(make_office(home / "Documents/office"))
    before = {*home.rglob("*"), *tmp_path.rglob("*")}
    as_agent = schedule("install", "link", "--print", "--scheduler", "launchd", "--max-cost", "$2", "-j4")
    assert plistlib.loads(as_agent.out.encode())["StartCalendarInterval"] == {"Weekday": 1, "Hour": 6, "Minute": 0}
    assert "is in ~/Documents" in as_agent.said and "--jobs=4 --max-cost=2.0" in as_agent.said
    assert schedule("install", "link", "--print", "--day", "saturday").out.startswith("0 6 * * 6 ")
    assert {*home.rglob("*"), *tmp_path.rglob("*")} == before
    assert check.protected_folder(home / "Documents-old") is None


def test_several_paths_make_one_schedule_in_any_order(schedule, unchecked, office, tmp_path):
    other = make_office(tmp_path / "other")
    schedule("install", "office", "--skill", "pdf", "other")
    schedule("install", other, "--time-limit", 600, office, "--skill", "pdf", "--skill", "sheets")
    (row,) = listed(schedule)
    assert row["targets"] == [str(other), str(office)]
    assert row["flags"] == ["--skill=pdf", "--skill=sheets", "--time-limit=600.0"]
    assert "watches other paths too" in schedule("remove", other).err


def test_a_missing_cron_daemon_is_a_warning(schedule, unchecked, fakes, office):
    assert "No cron daemon" not in schedule("install", office).out
    write(fakes / "pgrep", "#!/bin/sh\nexit 1\n")
    assert ("No cron daemon" in schedule("install", office).out) is (sys.platform != "darwin")


@pytest.mark.parametrize(
    ("words", "variables", "message"),
    [
        (["office", "--max-cots", "2"], {}, "--max-cost"),
        (["office", "--threshold", "0.9"], {}, "did you mean 90?"),
        (["office", "--", "--dry-run"], {}, "never measure"),
        (["office", "--accept"], {}, "every regression"),
        (["office", "fakes"], {}, "no skills found"),
        (["office", "--cases", "none.tsv"], {}, "none.tsv cannot be read"),
        (["office", "--skill", "pfd"], {}, "no skill named"),
        (["office", "--at", "24:00"], {}, "--at"),
        (["office", "--name", "../up"], {}, "cannot name a schedule"),
        (["nowhere"], {}, "no such file"),
        (["two\nlines"], {}, "newline"),
        (["office"], {"SKILLGAUGE_HOME": "two\nlines"}, "newline"),
        (["office"], {"SKILLGAUGE_CLAUDE": "/no/claude"}, "not an executable"),
    ],
)
def test_bad_input_is_refused_before_anything_changes(schedule, fakes, office, tmp_path, words, variables, message):
    make_office(tmp_path / "two\nlines")
    done = schedule("install", *words, **variables)
    assert done.code == 2 and message in done.said
    assert not (fakes / "table").exists() and not registry.names()


def test_a_newer_record_is_left_alone_and_a_damaged_one_can_be_replaced(schedule, unchecked, office):
    schedule("install", office)
    record = write(registry.folder("office") / "schedule.json", {"format": 2})
    for done in (schedule("install", office), schedule("remove")):
        assert done.code == 2 and "newer skillgauge" in done.err
    assert json.loads(record.read_bytes()) == {"format": 2}
    write(record, "{")
    assert "damaged" in schedule("list").out and registry.overdue(datetime(2999, 1, 1)) == []
    schedule("install", office)
    assert len(listed(schedule)) == 1


def test_a_check_request_left_behind_expires(state):
    request = write(registry.folder("office") / job.CHECK_REQUEST, f"{time.time()}\n")
    assert check.is_asked("office")
    write(request, f"{time.time() - 3600}\n{os.getpid()}\n")
    assert not check.is_asked("office")


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def test_a_schedule_is_overdue_a_day_after_a_missed_run(schedule, unchecked, office, in_berlin):
    installed = datetime.fromisoformat("2031-03-26T12:00+01:00")
    due = datetime.fromisoformat("2031-03-31T06:00+02:00")  # the clocks change in between
    deadline = due + timedelta(days=1)
    assert (registry.overdue(installed), registry.next_deadline(installed)) == ([], None)
    schedule("install", office)
    record = registry.folder("office") / "schedule.json"
    write(record, json.loads(record.read_bytes()) | {"installed_at": installed.isoformat()})

    assert registry.next_deadline(installed) == deadline
    assert registry.overdue(deadline - timedelta(seconds=1)) == []
    late = registry.Overdue(name="office", targets=(str(office),), last_ran=None, due=due)
    assert (registry.overdue(deadline), registry.next_deadline(deadline)) == ([late], None)

    absent = [file for file in registry.watched_files() if not file.exists()]
    registry.record_run("office", registry.LastRun(started=due, exit_code=1))
    assert [file.exists() for file in absent] == [True]
    assert (registry.overdue(deadline), registry.next_deadline(deadline)) == ([], deadline + timedelta(days=7))
    assert registry.overdue(deadline + timedelta(days=7))[0].last_ran == due


def test_the_registry_is_light_enough_for_the_start_up_hook():
    script = "import sys, skillgauge.watch.schedule.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=REPOSITORY / "scripts", text=True)
    assert not {"subprocess", "click", "sqlite3", "skillgauge.catalog"} & set(loaded.split())
