"""Two folders of saved outputs, as pairs to judge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillgauge.catalog.plugin import read_object
from skillgauge.checks.kinds import Check, Prose
from skillgauge.checks.output import Output
from skillgauge.grading.task_run import TaskRun, no_facts
from skillgauge.records.outcome import Unmeasured
from skillgauge.settings.digest import digest, sha256_of
from skillgauge.settings.errors import BadInput
from skillgauge.settings.files import read_text, refuse_link_out
from skillgauge.settings.schemas import Json
from skillgauge.text.phrases import shown

_PROMPT_FILES = ("prompt.md", "prompt.txt")
_METADATA = "eval_metadata.json"
# What skill-creator keeps about a run. These would also tell the judge which side is which.
_BOOKKEEPING = {
    *_PROMPT_FILES,
    _METADATA,
    "transcript.md",
    "user_notes.md",
    "metrics.json",
    "timing.json",
    "grading.json",
}
_SUMMARIES = {"benchmark.json", "benchmark.md", "feedback.json", "analysis.json", "history.json"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Pair:
    """The two versions' results for one prompt."""

    name: str
    old: TaskRun
    new: TaskRun

    def content_key(self) -> str:
        """Return a key of the task and of each side's files, which is the same wherever they are copied."""
        files = [
            {name: sha256_of(output.folder / name) for name in output.created} if isinstance(output, Output) else None
            for output in (self.old.output, self.new.output)
        ]
        return digest(self.name, self.new.prompt, repr(self.new.checks), files)


def saved_pairs(old: Path, new: Path, prompts: Sequence[str]) -> list[Pair]:
    """Pair what two folders hold by name. `prompts` serve, in order of name, where no prompt is saved."""
    before, after = _cases(old, prompts), _cases(new, prompts)
    for root, cases in ((old, before), (new, after)):
        for case in cases.values():
            for path in (
                case,
                *(case / name for name in (*_PROMPT_FILES, "with_skill", "new_skill")),
                *case.glob("**/outputs"),
            ):
                refuse_link_out(path, root)
    if lonely := sorted(before.keys() ^ after.keys()):
        raise BadInput(
            f'"{lonely[0]}" is only in {shown(old if lonely[0] in before else new)}; outputs are paired by name'
        )
    if not before:
        raise BadInput(f"{shown(old)} and {shown(new)} hold neither a skill nor saved outputs")
    if len(prompts) not in (0, 1, len(before)):
        raise BadInput(
            f"there are {len(before)} pairs of outputs and {len(prompts)} prompts; give one, or one for each"
        )
    pairs = []
    for index, name in enumerate(before):
        earlier, later = _metadata(before[name]), _metadata(after[name])
        metadata = earlier | later
        if earlier.get("prompt", metadata.get("prompt")) != metadata.get("prompt"):
            raise BadInput(f"{shown(before[name])} and {shown(after[name])} answer different prompts")
        prompt = prompts[index % len(prompts)] if prompts else metadata.get("prompt")
        if not isinstance(prompt, str) or not prompt.strip():
            raise BadInput(
                f"{shown(after[name])}: no prompt; put it in prompt.md or {_METADATA} there, or pass --prompt"
            )
        texts = (
            assertion.get("text") if isinstance(assertion, dict) else assertion
            for assertion in metadata.get("assertions") or ()
        )
        checks = [Prose(text=text) for text in texts if isinstance(text, str)]
        old_run, new_run = (_saved_run(side[name], prompt, checks) for side in (before, after))
        pairs.append(Pair(name=name or "outputs", old=old_run, new=new_run))
    return pairs


def _cases(root: Path, prompts: Sequence[str]) -> dict[str, Path]:
    """Find the cases in a folder of outputs, which is one case, or has a subfolder or a file for each."""
    children = sorted((path for path in root.iterdir() if path.name[0] != "."), key=_natural) if root.is_dir() else []
    if root.is_file() or {path.name for path in children} & {"outputs", "run-1", _METADATA, *_PROMPT_FILES}:
        return {"": root}
    cases = {path.name: path for path in children if path.name not in _SUMMARIES}
    return {"": root} if len(prompts) == 1 and not all(path.is_dir() for path in cases.values()) else cases


def _natural(path: Path) -> list[str]:
    return [part.zfill(20) for part in re.split(r"(\d+)", path.name)]


def _metadata(case: Path) -> Json:
    for name in _PROMPT_FILES:
        if (case / name).is_file():
            return {"prompt": read_text(case / name).strip()}
    for file in (folder / _METADATA for folder in (case, case.parent)):
        if file.is_file():
            data, problem = read_object(file, file.parent)
            if data is None:
                raise BadInput(f"{shown(file)} {problem}")
            return data
    return {}


def _saved_run(case: Path, prompt: str, checks: Sequence[Check]) -> TaskRun:
    """Where a case holds both of skill-creator's arms, take the first run of the candidate."""
    run = partial(TaskRun, prompt=prompt, checks=checks)
    if case.is_file():
        return run(output=Output(folder=case.parent, reply="", created=(case.name,)))
    arm = next((case / name for name in ("with_skill", "new_skill") if (case / name).is_dir()), case)
    runs = sorted(arm.glob("**/outputs"))
    folder = runs[0] if runs else arm
    files = [
        path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink() and path.name[0] != "."
    ]
    kept = [path for path in files if path.name not in _BOOKKEEPING] or (files if runs else [])
    if not kept:
        return run(output=Unmeasured(cause="unusable", detail=f"{shown(arm)} holds no output"))
    names = (path.relative_to(folder).as_posix() for path in kept)
    timing = read_object((folder.parent if runs else folder) / "timing.json", arm)[0] or {}
    figures = map(timing.get, ("total_tokens", "total_duration_seconds"))
    tokens, seconds = (value if isinstance(value, int | float) else None for value in figures)
    output = Output(folder=folder.absolute(), reply="", created=tuple(names))
    return run(output=output, facts={**no_facts(), "tokens": tokens, "seconds": seconds})
