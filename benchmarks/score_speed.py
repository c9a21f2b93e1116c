"""`score` on one large plugin, beside agnix, with nothing cached.

Usage: python benchmarks/score_speed.py CORPUS

CORPUS is any folder of real skills, which are copied under numbered names. agnix (on PyPI) must be on PATH.
"""

import random
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

# isort: split
from skillgauge.catalog.edit import set_field
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.settings.errors import BadInput
from workshop import make_plugin, write

ROUNDS = 3
ALONE, WHOLE, MIXED = "SKILL.md", "Whole folders", "SKILL.md, each description different"


def build(root, sources, count, kind):
    make_plugin(root)
    texts = [source.read_text(encoding="utf-8") for source in sources]
    descriptions = (parse_frontmatter(text).text("description") for text in texts)
    sentences = [sentence for text in descriptions for sentence in re.split(r"(?<=[.。])\s+", text)]
    chance = random.Random(0)
    for n in range(count):
        source = sources[n % len(sources)]
        folder = root / f"skills/{source.parent.name.lower()[:50]}-{n}"
        if kind == WHOLE:
            shutil.copytree(source.parent, folder, ignore=shutil.ignore_patterns("evals"))
        text = re.sub(r"(?m)^name:.*", f"name: {folder.name}", texts[n % len(sources)], count=1)
        if kind == MIXED:
            with suppress(BadInput):
                text = set_field(text.encode(), "description", " ".join(chance.sample(sentences, 3))).decode()
        write(folder / "SKILL.md", text)
    return root


sources = sorted(Path(sys.argv[1]).rglob("SKILL.md"))
agnix = shutil.which("agnix") or sys.exit("agnix is not on PATH")
print("| Skills | Copied | skillgauge | Memory | As JSON | Memory | agnix | Memory |\n" + "|---" * 8 + "|")
for count, kind in ((2000, ALONE), (2000, WHOLE), (2000, MIXED), (20_000, ALONE)):
    with tempfile.TemporaryDirectory() as name:
        plugin = build(Path(name, "plugin"), sources, count, kind)
        variables = environment(Path(name, "home"))
        score = [*SKILLGAUGE, "score", plugin]
        commands = (score, [*score, "--format", "json"], [agnix, "--max-files", "0", plugin])
        rounds = ([x for command in commands for x in timed(command, variables, codes=(0, 1))] for _ in range(ROUNDS))
        print(f"| {count:,} | {kind} |" + (" {:.2f} s | {:.0f} MB |" * 3).format(*medians(rounds)), flush=True)
