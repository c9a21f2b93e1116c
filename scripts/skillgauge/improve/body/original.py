"""The skill that `improve` begins from, and its versions."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from skillgauge.cases.case import Suite
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.target import Target
from skillgauge.catalog.variant import rewritten
from skillgauge.explain.sentences import texts_of
from skillgauge.grading.options import TaskOptions
from skillgauge.improve.notes import AuthorNote
from skillgauge.improve.options import Improvement
from skillgauge.records.improve import EditRow
from skillgauge.settings.files import Unreadable, read_text


@dataclass(frozen=True, kw_only=True, eq=False)
class Original:
    """A skill with its cases, its author's feedback, and what the user `asked` for."""

    target: Target
    skill: Skill
    suite: Suite
    notes: Sequence[AuthorNote]
    tasks: TaskOptions
    asked: Improvement

    @cached_property
    def texts(self) -> dict[str, str]:
        """The files that may be edited: SKILL.md and the Markdown that it leads to, less any shared or linked file."""
        texts, own = {SKILL_FILE: read_text(self.skill.file)}, set(self.skill.files).difference(self.skill.links)
        for name in filter(own.__contains__, texts_of(self.skill)):
            with suppress(Unreadable):
                texts[name] = read_text(self.skill.folder / name)
        return texts

    def version(self, texts: Mapping[str, str]) -> Skill:
        others = {name: text for name, text in texts.items() if name != SKILL_FILE and text != self.texts.get(name)}
        return rewritten(self.skill, texts[SKILL_FILE], others)

    @cached_property
    def any_version(self) -> Skill:
        """A version for which no run is saved, to estimate with."""
        return rewritten(self.skill, f"{self.skill.text}\n(not written yet)\n")


def edited(texts: Mapping[str, str], edits: Iterable[EditRow]) -> dict[str, str]:
    after = dict(texts)
    for edit in edits:
        text = after.get(edit["file"], "")
        after[edit["file"]] = text[: edit["at"]] + edit["new"] + text[edit["at"] + len(edit["old"]) :]
    return after
