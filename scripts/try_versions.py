"""Run `trigger`, `benchmark` and `evaluate` on the Claude Code that several claude-agent-sdk releases bundle.

Usage: python scripts/try_versions.py [SDK_VERSION...]

It needs the development environment, downloads about 100 MB a version, and calls only the tests' stand-in API.
"""

import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
VERSIONS = ("0.2.110", "0.2.158", "newest")
sys.path[:0] = [str(REPOSITORY / "scripts"), str(REPOSITORY / "tests")]
responders, stand_in, workshop = map(importlib.import_module, ("responders", "stand_in", "workshop"))


def faults(binary: Path, folder: Path) -> Iterator[str]:
    office = workshop.make_office(folder / "office")
    task = {"id": 1, "prompt": "Pages combined, please", "assertions": [{"type": "regex", "pattern": "loaded"}]}
    workshop.write(office / "skills/pdf/evals/evals.json", {"skill_name": "pdf", "evals": [task]})
    with stand_in.StandIn() as api:
        api.respond = lambda request: (
            {"text": "loaded"} if "Base directory for this skill" in request.raw else responders.by_description(request)
        )
        variables = {"PYTHONPATH": str(REPOSITORY / "scripts"), "SKILLGAUGE_CLAUDE": str(binary)}
        environment = workshop.scrubbed_environment(folder / "home", api.url) | variables
        for command in ("trigger", "benchmark", "evaluate"):
            words = [sys.executable, "-m", "skillgauge", command, office, "--jobs=1", "--format=json"]
            done = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8", check=False)
            record = json.loads(done.stdout or "{}")
            if done.returncode:
                yield f"{command} exits {done.returncode}: {record.get('stopped') or done.stderr.strip()}"
            elif command == "trigger" and not all("demo:pdf" in request.skills for request in api.requests):
                yield "a trigger trial was not offered the skills"
            elif command == "benchmark" and record["skills"][0]["uplift"]["mean"] != 1:
                yield "the skill did not help in its benchmark"
            elif command == "evaluate" and any(row["provisional"] or not row["judged"] for row in record["skills"]):
                yield "evaluate left a skill unmeasured"


def works(version: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        wanted = "claude-agent-sdk" if version == "newest" else f"claude-agent-sdk=={version}"
        install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", name, wanted]
        subprocess.run([sys.executable, "-m", *install], check=True)
        found = list(faults(Path(name, "claude_agent_sdk/_bundled/claude"), Path(name)))
    print(f"{version}: {'; '.join(found) or 'works'}", flush=True)
    return not found


if __name__ == "__main__":
    sys.exit(not all([*map(works, sys.argv[1:] or VERSIONS)]))
