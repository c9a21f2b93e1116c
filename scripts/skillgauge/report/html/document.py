"""Putting the data, the style and the scripts into one file, under a policy that allows nothing else."""

import base64
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import jinja2

from skillgauge import __version__
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.report.html.content import content
from skillgauge.report.html.outputs import LIMITS, Outputs
from skillgauge.report.html.selection import latest, named
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import replace_file, shown
from skillgauge.settings.schemas import Json, new_record
from skillgauge.store.database import Store, now

_FOLDER = Path(__file__).parent


def write_report(file: Path, path: Path | None, run_ids: Sequence[int] = ()) -> Json:
    """Write the named runs or, without any, the latest ones at or under a path. Return what was written."""
    path = Path(os.path.abspath(path or ".")) if path or not run_ids else None
    if path and path.name == SKILL_FILE:
        path = path.parent
    with Store(create=False) as store:
        selection = latest(store, path) if path and not run_ids else named(store, run_ids, path)
    outputs = Outputs()
    data = content(selection, path, outputs, as_saved=bool(run_ids))
    if path and not data["skills"] and not data["runs"]:
        raise BadInput(f"{shown(path)}: no skill and no saved run there; `skillgauge history` lists the runs")
    root = path or Path(os.path.commonpath([run["target"] for run in data["runs"]]))
    about = {
        "root": str(root),
        "title": root.name or str(root),
        "written_at": now().replace("T", " ").replace("+00:00", " UTC"),
        "as_saved": bool(run_ids),
    }
    replace_file(file, _document(data | about, outputs).encode(errors="replace"))
    return new_record("report", root) | {
        "file": os.path.abspath(file),
        "skills": len(data["skills"]),
        "runs": [run["run"] for run in data["runs"]],
    }


def _document(data: Json, outputs: Outputs) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style = (_FOLDER / "style.css").read_text(encoding="utf-8")
    # The scripts share one scope. All but main.js only declare, so it alone has to come last.
    files = sorted((_FOLDER / "scripts").glob("*.js"), key=lambda file: (file.name == "main.js", file.name))
    script = "\n".join(file.read_text(encoding="utf-8") for file in files)
    return environment.get_template("page.html.jinja").render(
        data=data, outputs=outputs.items, style=style, script=script, digest=_digest, limits=LIMITS, version=__version__
    )


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
