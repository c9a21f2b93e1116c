"""The start-up hook with 200 skills, `--help`, and `score` on one skill.

Usage: python benchmarks/startup_speed.py
"""

import sys
import tempfile
from pathlib import Path

from timing import REPOSITORY, SKILLGAUGE, environment, medians, timed

# isort: split
from workshop import make_skill, write

ROUNDS = 21

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for n in range(200):
        skill = make_skill(folder / f"project/.claude/skills/topic{n}", body="Read references/notes.md, then act.")
        write(skill / "references/notes.md", "Notes.")
    make_skill(folder / "alone/skills/notes")
    variables = environment(folder / "home") | {"CLAUDE_PROJECT_DIR": str(folder / "project")}
    write(folder / "home/.local/state/skillgauge/environments/current", f"{sys.executable}\n")
    hook = ["sh", REPOSITORY / "hooks/session-start.sh"]

    def after_an_edit():
        (skill / "SKILL.md").touch()
        return timed(hook, variables, cwd=folder / "project")

    for label, measure in {
        "The hook, after an edit to one of 200 skills": after_an_edit,
        "The hook, with 200 unchanged skills": lambda: timed(hook, variables, cwd=folder / "project"),
        "`--help`": lambda: timed([*SKILLGAUGE, "--help"], variables),
        "`benchmark --help`": lambda: timed([*SKILLGAUGE, "benchmark", "--help"], variables),
        "`score` on one skill": lambda: timed([*SKILLGAUGE, "score", folder / "alone/skills/notes"], variables),
    }.items():
        print(f"| {label} | {1000 * medians(measure() for _ in range(ROUNDS))[0]:.0f} ms |")
