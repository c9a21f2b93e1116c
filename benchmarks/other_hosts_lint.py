"""What `lint --host` predicts, beside what the real Codex, Copilot, Gemini and OpenCode load.

Usage: python benchmarks/other_hosts_lint.py [--corpus FOLDER] [--seeds FIRST-LAST]

Each program is found on PATH or in SKILLGAUGE_CODEX and the like, and one that is absent is left out. The skills are
every generated shape, 300 random mixtures for each seed, and the SKILL.md files of each repository in FOLDER, which are
only listed and never run. Each wrong prediction is printed on standard error.
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import timing  # noqa: F401 - it puts the package and the tests' helpers on the path

# isort: split
from host_oracle import PROGRAMS, compare, copilot_listing, inspect_for, make_project
from host_shapes import every_shape, random_shape, write_places, write_skills
from skillgauge.catalog.discover import discover
from skillgauge.catalog.other_hosts import COPILOT
from skillgauge.lint.elsewhere.behaviour import is_manual_only
from skillgauge.lint.elsewhere.fields import read_as
from skillgauge.lint.elsewhere.listing import left_out

SKILLS_A_PROJECT = 300


def generated(folder, seeds):
    shapes = every_shape()
    for start in range(0, len(shapes), SKILLS_A_PROJECT):
        project = make_project(folder / f"shapes{start}")
        write_skills(project / ".agents/skills", shapes[start : start + SKILLS_A_PROJECT])
        yield "shapes", project
    write_places(project := make_project(folder / "places"))
    yield "shapes", project
    for seed in seeds:
        rng, project = random.Random(seed), make_project(folder / f"seed{seed}")
        write_skills(project / ".agents/skills", [random_shape(rng) for _ in range(SKILLS_A_PROJECT)])
        yield "mixtures", project


def copied(folder, corpus):
    """Yield a project for each repository, with the files that decide whether its skills load."""
    for repository in sorted(path for path in corpus.iterdir() if any(path.rglob("SKILL.md"))):
        project = make_project(folder / repository.name)
        for file in sorted(repository.rglob("SKILL.md")):
            copy = project / ".agents/skills" / file.parent.name
            while copy.exists():
                copy = copy.with_name(f"{copy.name}-2")
            for path in ("SKILL.md", "agents/openai.yaml"):
                if (file.parent / path).is_file():
                    (copy / path).parent.mkdir(parents=True)
                    shutil.copyfile(file.parent / path, copy / path)
        yield "corpus", project


def described_by_copilot(project, home):
    """Yield whether Copilot was predicted to show each loaded skill's description, and whether it did."""
    skills = (skill for skill in discover(project).skills if not is_manual_only(COPILOT, skill))
    readings = {each.name: each for skill in skills if not (each := read_as(COPILOT, skill)).faults}
    dropped, seen = left_out(COPILOT, list(readings.values())), copilot_listing(project, home)
    assert bool(dropped) == any(found.rule == "host-list-full" for found in inspect_for(project, "copilot").shared)
    return [(name not in dropped, name in seen) for name in readings]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--seeds", default="11-13")
    options = parser.parse_args()
    first, _, last = options.seeds.partition("-")
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:  # Codex wants its home outside the temp folder
        folder, home = Path(scratch), Path(scratch, "home")
        projects = [*generated(folder, range(int(first), int(last or first) + 1))]
        for kind, project in [*projects, *(copied(folder, options.corpus) if options.corpus else ())]:
            for name in filter(PROGRAMS.get, PROGRAMS):
                results = compare(name, project, home)
                counts[kind, name].update(results.values())
                for skill in (skill for skill, (expected, seen) in results.items() if expected != seen):
                    start = next(skill.glob("*.md")).read_bytes()[:200]
                    print(f"{name} {'loads' if results[skill][1] else 'skips'} {skill.name}: {start}", file=sys.stderr)
            if kind == "corpus" and PROGRAMS["copilot"]:
                counts[kind, "copilot's descriptions"].update(described_by_copilot(project, home))
    print("| Skills | Host | Right: loads | Right: skipped | Wrong: false alarm | Wrong: missed |")
    print("|---|---|---|---|---|---|")
    for (kind, name), count in counts.items():
        cells = (count[key] for key in ((True, True), (False, False), (False, True), (True, False)))
        print(f"| {kind} | {name} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
