"""Writing a suite in the format of skill-creator or of `claude plugin eval`."""

import os
from pathlib import Path

from skillgauge.cases.case import Suite
from skillgauge.cases.conversion import Conversion
from skillgauge.cases.to_plugin_eval import to_plugin_eval
from skillgauge.cases.to_skill_creator import to_skill_creator
from skillgauge.catalog.target import Target
from skillgauge.records.cases import CaseFormat, ConvertRecord
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import create_files
from skillgauge.text.phrases import shown

_WRITERS = {"skill-creator": to_skill_creator, "plugin-eval": to_plugin_eval}


def convert(target: Target, suite: Suite, to: CaseFormat, output: Path) -> ConvertRecord:
    """Write a suite under `output`, and return the record. Nothing is written if any of the files exists."""
    output, out = Path(os.path.abspath(output)), Conversion()
    _WRITERS[to](out, target, suite)
    losses = list({(loss["source"], loss["what"]): loss for loss in out.not_carried}.values())
    if not out.cases:
        lost = "".join(f"\n{shown(loss['source'])}: {loss['what']}" for loss in losses)
        raise BadInput(f"{shown(target.root)}: no cases found that can be converted{lost}")
    files = {output / place: content for place, content in out.files.items()}
    if taken := next(filter(os.path.lexists, files), None):
        raise BadInput(f"{shown(taken)} exists, so nothing was written; choose another --output")
    create_files(files)
    return {
        "schema_version": 1,
        "command": "cases convert",
        "target": str(target.root),
        "to": to,
        "output": str(output),
        "cases": out.cases,
        "files": list(map(str, files)),
        "not_carried": losses,
        "warnings": [*suite.warnings, *dict.fromkeys(out.warnings)],
    }
