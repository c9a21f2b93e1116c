"""Accuracy and speed of sibling overlap on a corpus of real skills.

    python benchmarks/overlap.py CORPUS

CORPUS holds the skills and overlap_pairs.jsonl, whose lines have `a` and `b` (folders relative to CORPUS) and
`confusable`. Exits 1 if an accuracy target is missed.
"""

import argparse
import json
import random
import re
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from skillgauge.catalog.discover import discover
from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Target
from skillgauge.lint.overlap import WARNING_THRESHOLD, claims, find_overlaps, terms

Labels = dict[frozenset[Skill], bool]
FILLERS = ("Results come back in a tidy layout.", "Saves time on routine chores.", "Maintained by the platform team.")


def is_listed(skill: Skill) -> bool:
    return skill.model_invocable and not skill.load_problem


def invented(name: str, description: str) -> Skill:
    text = f"---\nname: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n---\n"
    return Skill(folder=Path("skills", name), front=parse_frontmatter(text))


def read_labels(corpus: Path, target: Target) -> Labels:
    by_folder = {skill.folder.relative_to(target.root).as_posix(): skill for skill in target.skills}
    labels = {}
    for line in (corpus / "overlap_pairs.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        a, b = by_folder[row["a"]], by_folder[row["b"]]
        labels[frozenset((a, b))] = row["confusable"]
        if target.group_of[a] is not target.group_of[b]:
            level = next((overlap.level for overlap in find_overlaps([a, b])), "nothing")
            print(f"in different groups: {a.name}, {b.name} (confusable: {row['confusable']}; as siblings: {level})")
    return labels


def accuracy(target: Target, labels: Labels, threshold: float) -> bool:
    """Print the figures at one warning threshold, and tell whether they meet the targets."""
    found = [o for group in target.groups for o in find_overlaps(group.skills, warning_threshold=threshold)]
    levels = {frozenset((overlap.a, overlap.b)): overlap.level for overlap in found}
    pairs = sum(n * (n - 1) // 2 for n in (sum(map(is_listed, group.skills)) for group in target.groups))
    confusable = [levels.get(pair) for pair, label in labels.items() if label]
    others = [levels.get(pair) for pair, label in labels.items() if not label]
    caught = sum(map(bool, confusable))
    print(
        f"{threshold:.3f}{'*' if threshold == WARNING_THRESHOLD else ' '} "
        f"confusable caught {caught}/{len(confusable)}; flagged {len(levels)}/{pairs} ({len(levels) / pairs:.1%}); "
        f"not confusable: warned {others.count('warning')}, floor {others.count('floor')}, of {len(others)}; "
        f"floors in all {list(levels.values()).count('floor')}"
    )
    return (
        caught >= 0.7 * len(confusable) and len(levels) <= 0.02 * pairs and others.count("floor") <= 0.02 * len(others)
    )


def reordered(text: str, rng: random.Random) -> str:
    sentences = re.split(r"(?<=\.) (?=[A-Z])|(?<=。)", text)
    rng.shuffle(sentences)
    return " ".join(sentences)


def padded(text: str, rng: random.Random) -> str:
    return f"{text.rstrip('.')}. {rng.choice(FILLERS)}"


def thinned(text: str, rng: random.Random) -> str:
    words = text.split()
    del words[rng.randrange(len(words))]
    return " ".join(words) or text


def planted_twins(skills: Sequence[Skill]) -> None:
    """Print how often a changed copy of a real description is a floor, alone with it and among 2,000 others."""
    rng = random.Random(0)
    crowd = [invented(f"other-{n}", mixed(skills, n, rng)) for n in range(2000)]
    for change in (reordered, padded, thinned):
        twins = [(skill, invented(f"twin-{n}", change(skill.listing_text, rng))) for n, skill in enumerate(skills)]
        alone = [pair for pair in twins if any(overlap.level == "floor" for overlap in find_overlaps(pair))]
        overlaps = find_overlaps([*crowd, *(skill for pair in twins for skill in pair)])
        floored = {skill for o in overlaps if o.level == "floor" for skill in (o.a, o.b)}
        kept = sum(floored.issuperset(pair) for pair in alone)
        print(f"{change.__name__}: floor for {len(alone)}/{len(twins)} as a pair, {kept} of those in a crowd")


def mixed(skills: Sequence[Skill], n: int, rng: random.Random) -> str:
    """Return a new description of real length, made of runs of words from real ones."""
    runs = []
    for skill in rng.choices(skills, k=1 + len(skills[n % len(skills)].listing_text.split()) // 6):
        words = skill.listing_text.split()
        start = rng.randrange(len(words))
        runs.append(" ".join(words[start : start + 6]))
    return " ".join(runs)


def speed(skills: Sequence[Skill]) -> None:
    rng = random.Random(0)
    real = [skill.listing_text for skill in skills[:200]]
    shapes: dict[str, Callable[[int], str]] = {
        "all different": lambda n: mixed(skills, n, rng),
        "repeated, numbered": lambda n: f"{real[n % len(real)]} Variant {n}.",
        "repeated, small changes": lambda n: rng.choice((reordered, padded, thinned))(real[n % len(real)], rng),
        "all identical": lambda n: real[0],
    }
    for shape, describe in shapes.items():
        group = [invented(f"skill-{n}", describe(n)) for n in range(20_000)]
        group = list(filter(is_listed, group))
        small, large = (min(cpu_s(group[:size]) for _ in range(3)) for size in (2000, 20_000))
        tracemalloc.start()
        cpu_s(group[:2000])
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{shape}: 2,000 in {small:.2f} s and {peak_mb:.0f} MB; 20,000 in {large:.2f} s ({large / small:.1f}x)")


def cpu_s(skills: Sequence[Skill]) -> float:
    """Time one search, with nothing remembered from the last."""
    for member in (*vars(terms).values(), *vars(claims).values()):
        if hasattr(member, "cache_clear"):
            member.cache_clear()
    start = time.process_time()
    find_overlaps(skills)
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--speed", action="store_true", help="also time groups of 2,000 and 20,000 skills")
    options = parser.parse_args()
    target = discover(options.corpus)
    labels = read_labels(options.corpus, target)
    met = {step: accuracy(target, labels, WARNING_THRESHOLD + step / 100) for step in range(-4, 5)}
    skills = list(filter(is_listed, target.skills))
    planted_twins(skills)
    if options.speed:
        speed(skills)
    return 0 if met[0] else 1


if __name__ == "__main__":
    sys.exit(main())
