"""From a target to its suite of cases."""

from collections.abc import Sequence
from pathlib import Path

from skillgauge.cases.case import Suite, TriggerCase
from skillgauge.catalog.skill import Target
from skillgauge.settings.errors import BadInput, did_you_mean
from skillgauge.settings.files import read_text, shown


def load_suite(target: Target, files: Sequence[Path] = ()) -> Suite:
    """Read the given case files, or else those of the target. One `BadInput` lists every fault."""
    files = files or [file for file in [target.root / "evals/cases.tsv"] if file.is_file()]
    named = {name: skill for skill in target.group_of for name in (skill.name, skill.folder.name, *skill.call_names)}
    cases, faults = [], []
    for file in files:
        for line, text in enumerate(read_text(file).split("\n"), 1):
            if not text.strip() or text.startswith("#"):
                continue
            prompt, _, name = (cell.strip() for cell in text.rpartition("\t"))
            skill = named.get(name.removeprefix("/"))
            if not prompt or not (skill or name == "none"):
                faults.append(f'{shown(file)}:{line}: unknown skill "{name}"{did_you_mean(name, named)}')
            elif skill is None or skill in target.skills:
                scope = frozenset(() if skill else target.group_of)
                cases.append(
                    TriggerCase(
                        prompt=prompt, skill=skill, should_trigger=bool(skill), file=file, line=line, scope=scope
                    )
                )
    if faults:
        raise BadInput("\n".join(faults))
    return Suite(triggers=tuple(cases), files=tuple(files))
