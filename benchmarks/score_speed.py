"""`score` on one large plugin, beside agnix, with nothing cached.

Usage: python benchmarks/score_speed.py CORPUS

CORPUS is any folder of real skills, which are copied under numbered names. agnix (on PyPI) must be on PATH.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from workshop import make_plugin, write

ROUNDS = 3


def build(root, sources, count, *, with_files):
    make_plugin(root)
    for n in range(count):
        source = sources[n % len(sources)]
        folder = root / f"skills/{source.parent.name.lower()[:50]}-{n}"
        if with_files:
            shutil.copytree(source.parent, folder, ignore=shutil.ignore_patterns("evals"))
        text = re.sub(r"(?m)^name:.*", f"name: {folder.name}", source.read_text(encoding="utf-8"), count=1)
        write(folder / "SKILL.md", text)
    return root


sources = sorted(Path(sys.argv[1]).rglob("SKILL.md"))
agnix = shutil.which("agnix") or sys.exit("agnix is not on PATH")
print("| Skills | Copied | skillgauge | Memory | agnix | Memory |\n|---|---|---|---|---|---|")
for count, with_files in ((2000, False), (2000, True), (20_000, False)):
    with tempfile.TemporaryDirectory() as name:
        plugin = build(Path(name, "plugin"), sources, count, with_files=with_files)
        variables = environment(Path(name, "home"))
        commands = ([*SKILLGAUGE, "score", plugin], [agnix, "--max-files", "0", plugin])
        rounds = ([x for command in commands for x in timed(command, variables, codes=(0, 1))] for _ in range(ROUNDS))
        print(
            "| {:,} | {} | {:.2f} s | {:.0f} MB | {:.2f} s | {:.0f} MB |".format(
                count, "Whole folders" if with_files else "SKILL.md", *medians(rounds)
            ),
            flush=True,
        )
