"""The text that is profiled."""

import os
from dataclasses import dataclass
from pathlib import Path

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import SKILL_FILE, key_of_text
from skillgauge.experiment.prompts import line_of
from skillgauge.records.profile import InstructionsKind
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, refuse_link_out
from skillgauge.text.phrases import shown

# Every judgement holds the whole text beside a reply.
_MOST_BYTES = 100_000


@dataclass(frozen=True, kw_only=True)
class Instructions:
    """`text` is run as the system prompt. It starts on `first_line` of the file."""

    file: Path
    text: str
    text_key: str = ""
    kind: InstructionsKind = "system prompt"
    description: str = ""
    first_line: int = 1

    def line_of(self, quote: str) -> int | None:
        line = line_of(quote, self.text)
        return line and line + self.first_line - 1


def load_instructions(path: Path) -> Instructions:
    file = Path(os.path.abspath(path / SKILL_FILE if os.path.isdir(path) else path))
    refuse_link_out(file, Path(os.path.abspath(path)))
    front = parse_frontmatter(read_text(file))
    if front.state in ("broken", "too-large"):
        raise BadInput(f"{shown(file)}:{front.problem_line}: the frontmatter cannot be read: {front.problem}")
    if not front.body.strip():
        raise BadInput(f"{shown(file)} has no instructions to profile")
    if "\0" in front.body:
        raise BadInput(f"{shown(file)} is not UTF-8 text; save it as UTF-8")
    if len(front.body.encode()) > _MOST_BYTES:
        raise BadInput(f"{shown(file)} is over the limit of {_MOST_BYTES:,} bytes for a profile")
    kind: InstructionsKind = (
        "skill" if file.name == SKILL_FILE else "agent" if front.text("description") else "system prompt"
    )
    return Instructions(
        file=file,
        text=front.body,
        text_key=key_of_text(front.whole),
        kind=kind,
        description=front.text("description"),
        first_line=front.body_line,
    )
