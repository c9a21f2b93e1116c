"""How many of the authors' own trigger cases in a corpus of repositories are read, and with the right label.

Usage: python benchmarks/case_recovery.py CORPUS

CORPUS holds one folder for each repository, and routing.jsonl with rows of {skill_dir, query, should_trigger}.
Exits 1 when under 95% are recovered, a label is wrong, a repository is refused, or cases depend on the target.
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

from skillgauge.cases.case import Suite
from skillgauge.cases.load import load_suite
from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.skill import Skill
from skillgauge.settings.errors import BadInput

TARGET_SHARE = 0.95


def labels_of(skill: Skill, suite: Suite) -> set[tuple[str, bool]]:
    """Return a skill's cases, with each `none` case that covers it as a negative."""
    return {(case.prompt, case.should_trigger) for case in suite.triggers if skill is case.skill or skill in case.scope}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus.resolve()
    wanted = defaultdict(set)
    for line in (corpus / "routing.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        wanted[corpus / row["skill_dir"]].add((row["query"].strip(), row["should_trigger"]))

    recovered = wrong = refused = unsteady = skills = 0
    for repository in sorted(filter(Path.is_dir, corpus.iterdir())):
        try:
            target = discover(repository)
            started = time.process_time()
            suite = load_suite(target)
        except NoSkills:
            continue
        except BadInput as error:
            refused += 1
            print(f"{repository.name}: refused\n{error}")
            continue
        spent_ms = 1000 * (time.process_time() - started)
        print(f"{repository.name}: {len(suite.triggers)} cases in {len(suite.files)} files, {spent_ms:.0f} ms of CPU")
        for warning in suite.warnings:
            print(f"  warning: {warning}")
        for skill in target.skills:
            read, alone = labels_of(skill, suite), discover(skill.folder)
            skills += 1
            recovered += len(wanted[skill.folder] & read)
            wrong += sum((prompt, not label) in read for prompt, label in wanted[skill.folder])
            if labels_of(alone.skills[0], load_suite(alone)) != read:
                unsteady += 1
                print(f"  {skill.name} gets other cases when it is the target alone")

    total = sum(map(len, wanted.values()))
    print(f"\nrecovered {recovered} of {total} rows ({recovered / total:.1%}), {wrong} with a wrong label")
    print(f"{refused} repositories refused; {unsteady} of {skills} skills get other cases as the target alone")
    return int(recovered / total < TARGET_SHARE or any((wrong, refused, unsteady)))


if __name__ == "__main__":
    sys.exit(main())
