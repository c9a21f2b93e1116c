"""Putting the data, the style and the scripts into one file, under a policy that allows nothing else."""

import base64
import hashlib
import os
from pathlib import Path

import jinja2

from skillgauge import __version__
from skillgauge.records.history import ReportRecord
from skillgauge.records.overview import Overview
from skillgauge.report.html.content import Data, content, skill_rows
from skillgauge.report.html.outputs import LIMITS, EmbeddedOutputs
from skillgauge.settings.files import replace_file
from skillgauge.text.masking import masked

_FOLDER = Path(__file__).parent


def write_report(file: Path, overview: Overview) -> ReportRecord:
    outputs, skills = EmbeddedOutputs(), skill_rows(overview)
    replace_file(file, _document(content(overview, skills, outputs), outputs).encode(errors="replace"))
    return {
        "schema_version": 1,
        "command": "report",
        "target": str(overview.root),
        "file": os.path.abspath(file),
        "skills": len(skills),
        "runs": [run.record["run"] for run in overview.runs],
    }


def _document(data: Data, outputs: EmbeddedOutputs) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style = (_FOLDER / "style.css").read_text(encoding="utf-8")
    # The scripts share one scope. All but main.js only declare, so it alone has to come last.
    files = sorted((_FOLDER / "scripts").glob("*.js"), key=lambda file: (file.name == "main.js", file.name))
    script = "\n".join(file.read_text(encoding="utf-8") for file in files)
    return environment.get_template("page.html.jinja").render(
        data=masked(data),
        outputs=list(outputs.masked_items()),
        style=style,
        script=script,
        digest=_digest,
        limits=LIMITS,
        version=__version__,
    )


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
