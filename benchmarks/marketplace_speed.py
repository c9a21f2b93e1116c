"""Logged-out `evaluate` on a marketplace of 90 plugins, timed in turn with `score`.

Usage: python benchmarks/marketplace_speed.py [CORPUS]

CORPUS is any folder of real skills, which are dealt out among the plugins.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from workshop import make_marketplace, make_skill, write

ROUNDS, PLUGINS = 5, 90


def small(number, plugin):
    make_skill(plugin / f"skills/topic-{number}")


def mixed(number, plugin):
    for name in ("invoices", "rosters", "charts"):
        make_skill(plugin / f"skills/{name}-{number}")
    write(plugin / "commands/check.md", "---\ndescription: Checks the files\n---\nCheck them.\n")
    write(plugin / "agents/helper.md", "---\nname: helper\ndescription: Helps with long jobs\n---\nHelp.\n")
    if number % 10 == 0:
        write(plugin / "hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}})
    if number % 10 == 5:
        write(plugin / ".mcp.json", {"mcpServers": {"files": {"command": "true"}}})


def real(number, plugin):
    for source in sorted(Path(sys.argv[1]).rglob("SKILL.md"))[number::PLUGINS]:
        shutil.copytree(
            source.parent,
            plugin / "skills" / source.parent.name,
            ignore=shutil.ignore_patterns("evals"),
            dirs_exist_ok=True,
        )


kinds = {"One short skill": small, "Three skills, a command and an agent; a fifth with hooks or a server": mixed}
print("| Each plugin holds | `score` | `evaluate` | Ratio | Again | Ratio |\n" + "|---" * 6 + "|")
for kind, fill in (kinds | ({"Two or three skills of the corpus": real} if sys.argv[1:] else {})).items():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "market")
        for number, plugin in enumerate(make_marketplace(root, PLUGINS)):
            fill(number, plugin)
        homes = (environment(Path(name, f"home{number}")) for number in range(ROUNDS))
        commands = [[*SKILLGAUGE, command, root] for command in ("score", "evaluate", "evaluate")]
        score, first, again = medians([timed(one, home, codes=(0, 1))[0] for one in commands] for home in homes)
        figures = f"{score:.2f} s | {first:.2f} s | {first / score:.1f} | {again:.2f} s | {again / score:.1f}"
        print(f"| {kind} | {figures} |", flush=True)
