"""Reading and writing .skillgauge/evidence.jsonl.

The file may come from a stranger or be half merged, so each line is checked by itself.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec

from skillgauge.records.evidence import JudgeLine, LineHead, TriggerLine
from skillgauge.records.score import JudgeEvidence
from skillgauge.records.trigger import FailedCase, TriggerEvidence, measured, with_paths
from skillgauge.settings.digest import digest
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import (
    MAX_FILE_BYTES,
    Unreadable,
    create_files,
    entries,
    read_bytes,
    refuse_link_out,
    replace_file,
    written_at,
)
from skillgauge.settings.links import is_private
from skillgauge.settings.paths import EVIDENCE_FILE
from skillgauge.store.evidence import Data, Evidence, SkillMarks
from skillgauge.text.masking import masked
from skillgauge.text.phrases import listed, shown

_JUDGED = {"K4", "K7", "K8", "K9"}
_CONFLICT_MARK = re.compile(r"([<=>|])\1{6}")
_LARGEST_COUNT = 10**6
_MOST_CAUSES = 5
# Changes to neighbouring lines would conflict. Where both sides changed one line, the later result counts.
_MERGE_RULE = b"evidence.jsonl merge=union\n"


@dataclass(kw_only=True)
class EvidenceFile:
    """`newer` are the lines of a later release, which an export keeps. `refusal` says why nothing could be read."""

    triggers: list[Evidence[TriggerEvidence]] = field(default_factory=list)
    reviews: list[Evidence[JudgeEvidence]] = field(default_factory=list)
    newer: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    refusal: str | None = None

    @property
    def evidence(self) -> list[Evidence[TriggerEvidence] | Evidence[JudgeEvidence]]:
        return [*self.triggers, *self.reviews]


def read_evidence_file(home: Path) -> EvidenceFile:
    """Return what the file below a folder holds. Whatever is wrong with it is a warning."""
    file = home / EVIDENCE_FILE
    try:
        refuse_link_out(file, home)
        data = read_bytes(file)
    except Unreadable as error:
        return EvidenceFile(warnings=[f"{error}. No evidence is taken from it"], refusal=str(error))
    found, reader, faults = EvidenceFile(), _LineReader(home), defaultdict[str, list[str]](list)
    seen = {""}
    for number, text in enumerate(lines_in(data.decode(json.detect_encoding(data), errors="replace")), 1):
        if text not in seen and (fault := reader.add(text, found)):
            cause = fault if fault in faults or len(faults) < _MOST_CAUSES else "left out as damaged"
            faults[cause].append(str(number))
        else:
            seen.add(text)
    for fault, numbers in faults.items():
        found.warnings.append(f"{shown(file)}, line{'s' if numbers[1:] else ''} {listed(numbers)}: {fault}")
    return found


def lines_in(text: str) -> list[str]:
    return [line.strip("\ufeff \t") for line in re.split(r"\r\n?|\n", text)]


def line_text(line: TriggerLine | JudgeLine) -> str:
    """Return a line as the file holds it.

    The skill comes first, so that sorting keeps its lines together. Characters that some readers take for the end of a
    line are escaped.
    """
    first = {key: line.get(key) for key in ("schema_version", "skill", "kind", "model")}
    text = json.dumps(masked(first | dict(line)), ensure_ascii=False, separators=(",", ":"))
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def rewritten(text: str) -> str:
    """Return a line as an export writes it today. One that 0.2.0 wrote gets hashes in place of its prompts."""
    line = json.loads(text)
    if line["kind"] == "trigger" and (failures := line["data"]["failures"]):
        line["failed_cases"] = [{"prompt_key": digest(failure.pop("prompt")), **failure} for failure in failures]
        line["data"]["failures"] = []
    return line_text(line)


def write_evidence_file(home: Path, lines: Iterable[str]) -> None:
    file = written_at(home / EVIDENCE_FILE, home)
    data = "".join(f"{line}\n" for line in sorted(set(lines))).encode(errors="replace")
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{shown(file)} would be over the limit of 5 MB; export each plugin or folder by itself")
    if not os.path.lexists(file.parent):
        create_files({file.with_name(".gitattributes"): _MERGE_RULE})
    replace_file(file, data)


class _LineReader:
    def __init__(self, home: Path) -> None:
        self.home, self.real_home = home, Path(os.path.realpath(home))
        self.real = cache(lambda place: os.path.realpath(self.real_home / _inside(place)))

    def add(self, text: str, found: EvidenceFile) -> str | None:
        """Add a line to what was found, or return why it cannot be used."""
        if _CONFLICT_MARK.match(text):
            return "marks of a merge conflict. Both sides are read, and `skillgauge evidence export` settles it"
        try:
            fields = msgspec.json.decode(text) if text.startswith("{") else None
            if not isinstance(fields, dict):
                return "left out as damaged (it is no JSON object)"
            if isinstance(version := fields.get("schema_version"), int) and version > 1:
                found.newer.append(text)
                return "left out, since a newer skillgauge wrote it; update this one"
            if fields.get("kind") == "judge":
                review = msgspec.convert(fields, JudgeLine)
                found.reviews.append(self._evidence(text, review, _review(review["data"])))
            else:
                trigger = msgspec.convert(fields, TriggerLine)
                found.triggers.append(self._evidence(text, trigger, self._triggers(trigger)))
        except msgspec.ValidationError:
            return "left out as damaged (a field is missing or of the wrong type)"
        except (msgspec.DecodeError, RecursionError):
            return "left out as damaged (it is not valid JSON)"
        except _Implausible as error:
            return f"left out as damaged ({error})"
        return None

    def _evidence(self, text: str, head: LineHead, data: Data) -> Evidence[Data]:
        marks = (head["plugin"], head["name"], head["text_key"], head["description_key"])
        return Evidence(
            content_key=head["content_key"],
            model=head["model"][:200],
            cli_version=head["cli_version"],
            skill=SkillMarks(self.real(head["skill"]), *marks),
            data=data,
            measured_at=_in_utc(head["measured_at"]),
            line=text,
            folder=self.home / _inside(head["skill"]),
            on_own_model=head["own_model"],
        )

    def _triggers(self, line: TriggerLine) -> TriggerEvidence:
        data = line["data"]
        failures = data["failures"] + [
            FailedCase(**failure, prompt=f"[the case at {failure['file']}:{failure['line']}]")
            for failure in line.get("failed_cases", ())
        ]
        tallies = (data["cases"], data["positives"])
        counts = [count for tally in tallies for count in (tally["passed"], tally["failed"], tally["unmeasured"])]
        counts += (*data["lost_to"].values(), *(failure["line"] for failure in failures))
        if not all(0 <= count <= _LARGEST_COUNT for count in counts) or not measured(data["cases"]):
            raise _Implausible("its counts cannot be right")
        case_files = list(map(self._case_file, data["case_files"]))
        data = {**data, "case_files": case_files, "read_files": case_files, "failures": failures}
        return with_paths(data, folder=self.real, file=lambda place: str(self.home / _inside(place)))

    def _case_file(self, place: str) -> str:
        """Return the path of a case file, which must lie inside the folder even after links are followed.

        It will be opened as if the user had named it. A prompt.md stands for the case file beside it, so its neighbours
        are checked too.
        """
        named = Path(self.real(place))
        beside = entries((self.home / place).parent) if Path(place).name == "prompt.md" else ()
        for real in (named, *(Path(os.path.realpath(entry)) for entry in beside)):
            if not real.is_relative_to(self.real_home) or is_private(real.relative_to(self.real_home)):
                raise _Implausible(_LEADS_OUT)
        return str(self.home / place)


class _Implausible(Exception):
    """A line that has the right shape, but that no export could have written."""


_LEADS_OUT = "a path in it leads out"


def _inside(place: str) -> Path:
    path = Path(place)
    if path.anchor or ".." in path.parts or "\0" in place:
        raise _Implausible(_LEADS_OUT)
    if len(place.encode()) > 1000 or any(len(part.encode()) > 255 for part in path.parts):
        raise _Implausible("a path in it is too long")
    return path


def _review(data: JudgeEvidence) -> JudgeEvidence:
    deductions = [*data["deductions"], *filter(None, [data["filler"]])]
    is_in_range = all(0 <= value <= 1 for value in data["values"].values())
    if data["values"].keys() != _JUDGED or not is_in_range:
        raise _Implausible("its criteria are not the judge's")
    if not all(0 <= (deduction["line"] or 0) <= MAX_FILE_BYTES for deduction in deductions):
        raise _Implausible("its counts cannot be right")
    for deduction in deductions:
        _inside(deduction["file"])
    return data


def _in_utc(moment: str) -> str:
    try:
        parsed = datetime.fromisoformat(moment)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
    except (ValueError, OverflowError) as error:
        raise _Implausible("its date cannot be read") from error
