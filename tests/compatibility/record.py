"""Record what a release prints, accepts and saves, for the tests in this folder. CI does not run this.

    git worktree add ../release COMMIT
    python tests/compatibility/record.py ../release tests/compatibility/format_2

The folder is named after the format of the release's store: format_1 is from 0.1.0, and format_2 from 0.2.0.

It writes outputs.jsonl (each command's exit code and JSON), parameters.jsonl (its options and arguments), store.sql,
and files.jsonl (the rest of the state folder, the crontab and the plugins). The plugins lie in there so that no run on
this repository finds their broken skills. The stand-in API and the other test modules are the release's own.
"""

import getpass
import json
import os
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from multiprocessing import forkserver
from pathlib import Path
from types import SimpleNamespace

KEPT = ("kit/**/*", "desk/**/*", "state/**/*", "fakes/table")
# The store is dumped. The launcher's environments and Claude Code's saved answers belong to one machine.
LEFT_OUT = ("state/store.sqlite3", "state/environments", "state/answers")


def run(*arguments, cwd, **variables):
    from forked import run_forked

    code, out, err = run_forked(list(map(str, arguments)), cwd, os.environ | variables, timeout_s=180)
    assert "Traceback" not in err, err
    return SimpleNamespace(code=code, out=out, err=err)


def json_lines(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def store_dump(scene):
    with closing(sqlite3.connect(scene.state / "store.sqlite3")) as store:
        for number, record in store.execute("SELECT id, record FROM runs").fetchall():
            # The tests take a run's saved record for what `history --show` printed.
            assert json.loads(scene.run("history", "--show", number, "--format", "json").out) == json.loads(record)
        (version,) = store.execute("PRAGMA user_version").fetchone()
        return "\n".join(["PRAGMA journal_mode = WAL;", *store.iterdump(), f"PRAGMA user_version = {version};\n"])


def kept_files(root):
    for file in sorted(file for pattern in KEPT for file in root.glob(pattern) if file.is_file()):
        if not (path := file.relative_to(root).as_posix()).startswith(LEFT_OUT):
            yield {"path": path, "mode": f"{file.stat().st_mode & 0o777:o}", "text": file.read_text("utf-8")}


def record(checkout, scratch):
    """Return the text of each file to write."""
    from scenarios import SCENARIOS, Scene, history, parameters

    from skillgauge.cli import skillgauge
    from stand_in import StandIn
    from workshop import scrubbed_environment

    commands = ({"command": name, "parameters": found} for name, found in parameters(skillgauge).items())
    texts = {"parameters.jsonl": json_lines(commands), "outputs.jsonl": ""}
    for scenario in SCENARIOS:
        print(scenario.__name__, file=sys.stderr)
        with StandIn() as api:
            os.environ.update(scrubbed_environment(scratch / "homes" / scenario.__name__, api.url))
            scene = Scene(run, api, scratch / "scenes" / scenario.__name__, checkout)
            scenario(scene)
            rows = ({"scenario": scenario.__name__, "name": name} | output for name, output in scene.outputs.items())
            texts["outputs.jsonl"] += scene.with_placeholders(json_lines(rows))
            if scenario is history:
                texts["store.sql"] = scene.with_placeholders(store_dump(scene))
                texts["files.jsonl"] = scene.with_placeholders(json_lines(kept_files(scene.root)))
    return texts


def main(checkout, output):
    paths = [str(checkout / "scripts"), str(checkout / "tests")]
    sys.path[:0] = paths
    import forked  # noqa: F401 (it says what the fork server loads)
    from skillgauge.hosts.claude.binary import bundled_binary
    from workshop import scrubbed_environment

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        private = (scratch.name, str(Path.home()) + os.sep, sys.prefix + os.sep, f"/{getpass.getuser()}/")
        os.environ.clear()
        os.environ.update(scrubbed_environment(scratch), PYTHONPATH=os.pathsep.join(paths))
        forkserver.ensure_running()
        del os.environ["PYTHONPATH"]
        os.environ["SKILLGAUGE_CLAUDE"] = bundled_binary()
        texts = record(checkout, scratch)
    for name, text in texts.items():
        if found := re.search("|".join(map(re.escape, private)), text):
            sys.exit(f"{name} would hold a path of this machine: {text[max(0, found.start() - 80) : found.end() + 80]}")
    output.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (output / name).write_text(text, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(word).resolve() for word in sys.argv[1:]))
