"""Replies, output files and transcripts, read for embedding within stated limits."""

import base64
import csv
import io
import json
from contextlib import suppress
from pathlib import Path

from skillgauge.report.html.markdown import markdown_steps
from skillgauge.report.workspace import case_folder, configuration
from skillgauge.settings.files import Unreadable, read_bytes
from skillgauge.settings.phrases import clipped
from skillgauge.settings.schemas import Json

_MB = 1024**2
_IMAGE_BYTES = 2 * _MB
_TEXT_BYTES = 200 * 1024
_TOTAL_BYTES = 30 * _MB
_CALL_CHARS = 4000
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}

LIMITS = (
    f"Output files are embedded up to {_IMAGE_BYTES // _MB} MB an image, {_TEXT_BYTES // 1024} KB a text file and "
    f"{_TOTAL_BYTES // _MB} MB in all, transcripts included. A tool's input and result are cut at {_CALL_CHARS:,} "
    "characters."
)
_NO_ROOM = f"the report already holds {_TOTAL_BYTES // _MB} MB of outputs"


class Outputs:
    """Collects what trials produced. The page parses `items` only when a reader first opens an output."""

    def __init__(self) -> None:
        self.items: list[Json] = []
        self._room = _TOTAL_BYTES

    def take_tasks(self, cases: list[Json]) -> None:
        """Move each task run's output here, and give the run the id that it has in a skill-creator workspace."""
        for index, case in enumerate(cases, start=1):
            for arm, runs in case["runs"].items():
                for number, run in enumerate(runs, start=1):
                    run["review_id"] = f"{case_folder(index, case)}-{configuration(arm)}-run-{number}"
                    files = [{"name": name, **self._file(Path(run["folder"], name))} for name in run.pop("files")]
                    self.take_reply(run, files=files, transcript=self._transcript(run.pop("transcript")))

    def take_reply(self, trial: Json, **more: object) -> None:
        reply, trial["output"] = trial.pop("reply"), len(self.items)
        self.items.append({"reply": None if reply is None else markdown_steps(reply), **more})

    def _file(self, file: Path) -> Json:
        suffix = file.suffix.lower()
        try:
            data = self._read(file, _IMAGE_BYTES if suffix in _IMAGE_TYPES else _TEXT_BYTES)
            if suffix in _IMAGE_TYPES:
                return {"image": f"data:image/{_IMAGE_TYPES[suffix]};base64,{base64.b64encode(data).decode()}"}
            text = data.decode("utf-8-sig")
        except Unreadable as error:
            return {"left_out": f"{file} {error.reason}"}
        except UnicodeDecodeError:
            return {"left_out": f"{file} is not text or an image"}
        if suffix in (".csv", ".tsv"):
            with suppress(csv.Error):
                return {"rows": list(csv.reader(io.StringIO(text), delimiter="," if suffix == ".csv" else "\t"))}
        return {"markdown": markdown_steps(text)} if suffix in (".md", ".markdown") else {"text": text}

    def _transcript(self, file: str | None) -> Json:
        if file is None:
            return {"left_out": "none was saved"}
        try:
            calls = json.loads(self._read(Path(file), _TOTAL_BYTES))["calls"]
        except Unreadable as error:
            return {"left_out": f"{file} {error.reason}"}
        for call in calls:
            call["input"] = clipped(json.dumps(call["input"], ensure_ascii=False, indent=1), _CALL_CHARS)
            call["result"] = clipped(call["result"], _CALL_CHARS)
        return {"calls": calls}

    def _read(self, file: Path, most_bytes: int) -> bytes:
        data = read_bytes(file)
        if len(data) > most_bytes:
            raise Unreadable(file, f"is {len(data) / 1024:,.0f} KB, over the limit of {most_bytes // 1024:,} KB")
        if len(data) > self._room:
            raise Unreadable(file, f"has no room: {_NO_ROOM}")
        self._room -= len(data)
        return data
