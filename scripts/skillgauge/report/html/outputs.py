"""Replies, output files and transcripts, read for embedding within stated limits."""

import base64
import csv
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from skillgauge.records.profile import MarkedReply
from skillgauge.records.tasks import RunsByArm, TaskRunRow
from skillgauge.records.transcript import CALL_CHARS, input_as_text
from skillgauge.report.html.markdown import markdown_steps
from skillgauge.report.workspace import case_folder, configuration
from skillgauge.settings.digest import digest
from skillgauge.settings.files import Unreadable, read_bytes
from skillgauge.text.masking import masked
from skillgauge.text.phrases import clipped

_MB = 1024**2
_IMAGE_BYTES = 2 * _MB
_TEXT_BYTES = 200 * 1024
_TOTAL_BYTES = 30 * _MB
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}

LIMITS = (
    f"Output files are embedded up to {_IMAGE_BYTES // _MB} MB an image, {_TEXT_BYTES // 1024} KB a text file and "
    f"{_TOTAL_BYTES // _MB} MB in all, transcripts included. Each input and result of a tool is cut at {CALL_CHARS:,} "
    "characters."
)
_NO_ROOM = f"the report already holds {_TOTAL_BYTES // _MB} MB of outputs"


class EmbeddedOutputs:
    """Collects what trials produced. The page parses them only when a reader first opens one."""

    def __init__(self) -> None:
        self._replies: list[str | None] = []
        self._others: list[dict[str, object]] = []
        self._room = _TOTAL_BYTES

    def masked_items(self) -> Iterator[object]:
        """Yield each trial's output, with its reply as drawing steps."""
        drawings = markdown_steps([reply or "" for reply in self._replies])
        for reply, steps, rest in zip(self._replies, drawings, masked(self._others), strict=True):
            yield {"reply": None if reply is None else steps, **rest}

    def take_tasks(self, cases: Sequence[RunsByArm]) -> list[object]:
        """Move the outputs of some cases here, and return the cases without them."""
        taken: list[object] = []
        for index, case in enumerate(cases, start=1):
            arms = {}
            for arm, runs in case["runs"].items():
                prefix = f"{case_folder(index, case)}-{configuration(arm)}-run"
                arms[arm] = [self._take_run(run, f"{prefix}-{number}", case) for number, run in enumerate(runs, 1)]
            taken.append({**case, "runs": arms})
        return taken

    def _take_run(self, run: TaskRunRow, review_id: str, case: RunsByArm) -> object:
        """`review_id` names the run in a skill-creator workspace.

        The page keeps feedback under `output_id`, which stays the same wherever the output is reused.
        """
        files = [{"name": name, **self._file(Path(run["folder"] or "", name))} for name in run["files"]]
        rest = self.take_reply(run, files=files, transcript=self._transcript(run["transcript"]))
        output_id = digest(case["prompt"], run["transcript"], run["folder"], run["reply"])
        return {**rest, "review_id": review_id, "output_id": output_id}

    def take_reply(self, trial: TaskRunRow | MarkedReply, **more: object) -> dict[str, object]:
        self._replies.append(trial["reply"])
        self._others.append(more)
        rest = {key: value for key, value in trial.items() if key not in ("reply", *more)}
        return {**rest, "output": len(self._replies) - 1}

    def _file(self, file: Path) -> dict[str, object]:
        suffix = file.suffix.lower()
        try:
            data = masked(self._read(file, _IMAGE_BYTES if suffix in _IMAGE_TYPES else _TEXT_BYTES))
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
        return {"markdown": next(markdown_steps([text]))} if suffix in (".md", ".markdown") else {"text": text}

    def _transcript(self, file: str | None) -> dict[str, object]:
        if file is None:
            return {"left_out": "none was saved"}
        try:
            saved = json.loads(self._read(Path(file), _TOTAL_BYTES))
            calls, exchanges = saved["calls"], saved.get("exchanges", [])
            for call in calls:
                call["input"] = input_as_text(call["input"])
                call["result"] = clipped(call["result"], CALL_CHARS)
        except Unreadable as error:
            return {"left_out": f"{file} {error.reason}"}
        except (ValueError, TypeError, LookupError):
            return {"left_out": f"{file} is damaged"}
        return {"calls": calls, "exchanges": exchanges}

    def _read(self, file: Path, most_bytes: int) -> bytes:
        data = read_bytes(file)
        if len(data) > most_bytes:
            raise Unreadable(file, f"is {len(data) / 1024:,.0f} KB, over the limit of {most_bytes // 1024:,} KB")
        if len(data) > self._room:
            raise Unreadable(file, f"has no room: {_NO_ROOM}")
        self._room -= len(data)
        return data
