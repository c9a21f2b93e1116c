"""What every reader of another tool's format works with: the file, and the case that it is filling in."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.document import MAX_CASES, TOO_MANY, Malformed, MissingInput, Node, parse_data, placed
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.inputs import InputSources
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import NO_TASK, Label, Message, ParsedFile, RawTask
from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.checks.values import BadValue, Values, inside, positive
from skillgauge.text.phrases import clipped

_OWNER_LEVELS = 4
# Claude Code's names for the tools of other agents.
_TOOLS = {name.lower(): name for name in ("Bash", "Read", "Write", "Edit", "Grep", "Glob", "Skill", "WebFetch")}
_TOOLS |= {"shell": "Bash", "view": "Read", "create": "Write", "task": "Agent", "websearch": "WebSearch"}


class NoEquivalent(BadValue):
    """A sound case or check that we cannot run as its own tool does."""


@dataclass(kw_only=True)
class ForeignCase:
    """A case as a reader fills it in. A label with no name is about `skill`. `own` holds keys of our own format."""

    prompt: str = ""
    name: str = ""
    skill: str | None = None
    labels: list[Label] = field(default_factory=list)
    alternatives: tuple[str, ...] = ()
    own: dict[str, object] = field(default_factory=dict)
    checks: list[Values] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lost_checks: list[str] = field(default_factory=list)

    def add_checks(self, source: Keys, kind: str, checks: Iterable[Values]) -> None:
        """Add the checks that one grader becomes, which share its weight.

        Pass a generator: an error in it is then caught here, and loses only this grader and not the case.
        """
        try:
            made, weight = list(checks), source.value("weight")
            weight = 0 if weight in (0, "0") else positive({"weight": weight}, "weight")
        except (Malformed, BadValue, MissingInput) as why:
            self.lost_checks.append(f'the check "{kind[:60]}" is left out: {str(why) or "it has no equivalent here"}')
            source.close()
            return
        if weight is not None:
            made = [{**check, "weight": weight / len(made)} for check in made if weight]
        self.checks += made


class ForeignFile:
    """Another tool's file while it is read. `top` is its top-level object, and `folder` is where its paths start."""

    def __init__(self, location: FileLocation, tree: Node, *, is_given: bool) -> None:
        self.location, self.path, self.top = location, location.file, Keys(tree)
        self.parsed = ParsedFile(input_folder=location.file.parent)
        self._is_placed = is_given or bool(location.place or location.named_after)

    @property
    def folder(self) -> Path:
        return self.parsed.input_folder or self.path.parent

    @contextmanager
    def case(self, row: Keys, *shared: Keys) -> Iterator[ForeignCase]:
        """Add the case that the block fills in, and warn of each key of `row` or `shared` that it did not read."""
        with self.parsed.guard(row.line):
            yield (case := ForeignCase())
            for keys in (row, *shared):
                keys.refuse_cut_text()
            if not case.prompt.strip():
                raise BadValue("the case has no prompt")
            case.notes += (f'the key "{key}" is ignored' for keys in (row, *shared) for _, key in keys.unused())
            self._add(case, row.line)
        row.close()
        if len(self.parsed.rows) + len(self.parsed.tasks) > MAX_CASES:
            raise Malformed(TOO_MANY, row.line)

    def finished(self) -> ParsedFile:
        parsed = self.parsed
        named = {row.skill for row in (*parsed.rows, *parsed.tasks)} - {None}
        if (parsed.rows or parsed.tasks) and not named and not self._is_placed:
            return ParsedFile(unread=Message(1, "it names no skill, and lies in no skill or evals folder"))
        if not (parsed.rows or parsed.tasks or parsed.includes or parsed.warnings or parsed.faults):
            parsed.warn(1, "the file holds no cases")
        for line, key in self.top.unused():
            parsed.warn(line, f'the key "{key}" is ignored')
        return parsed

    def text(self, path: str) -> str:
        """Return the text of a file that a case names, which must lie below `folder`."""
        if os.path.basename(path) == SKILL_FILE:
            raise NoEquivalent(f"it pastes in {path[:80]}, so that a run without the skill would have it too")
        return InputSources.below(self.folder).text(path)

    def text_or_file(self, value: str) -> str:
        """Return the text of the file that a value names, or else the value."""
        path = value.strip()
        exists = "\n" not in path and os.path.isfile(self.folder / path)
        if not exists and not re.fullmatch(r"[^\s\0]+\.(?:md|txt|py|sh)", path):
            return value
        text = self.text(path)
        self.parsed.answers.append(self.folder / inside(path))
        return text

    def skill_at(self, path: str) -> str:
        """Return the name of the skill at a path from this file. Nothing is read there."""
        folder = Path(os.path.normpath(self.path.parent / path.replace("\\", "/")))
        folder = folder.parent if folder.name.lower() == SKILL_FILE.lower() else folder
        skill = self.location.index.skill_at.get(folder)
        if not skill:
            return folder.name
        return skill.listed_name if self.location.find(skill.listed_name) == [skill] else str(folder)

    def include(self, pattern: str, line: int) -> None:
        """Have the files that fit a glob read as well."""
        with self.parsed.guard(line):
            if not (found := _fitting(self.path.parent, pattern)):
                raise NoEquivalent(f"no file fits {pattern[:80]}")
            self.parsed.includes += found

    def owner(self, names: str, patterns: Callable[[Keys], Iterable[str]]) -> Keys:
        """Return the file that includes this one, whose folder is then where paths start. `names` is a glob."""
        tops = (self.location.index.target.root, *self.location.index.top_of.values())
        folders = (folder for folder in self.path.parents[:_OWNER_LEVELS] if any(map(folder.is_relative_to, tops)))
        above = (file for folder in folders for file in sorted(folder.glob(names)))
        for file in [self.location.named_by] if self.location.named_by else above:
            with suppress(Malformed, BadValue, MissingInput):
                top = Keys(parse_data(file, InputSources.below(file.parent).text(file.name)))
                if self.location.named_by or any(self.path in _fitting(file.parent, glob) for glob in patterns(top)):
                    self.parsed.input_folder = file.parent
                    self.parsed.answers.append(file)
                    return top
        return Keys(Node(None, 1))

    def _add(self, case: ForeignCase, line: int) -> None:
        own = {key: value for key, value in {**case.own, "name": case.name}.items() if value not in (None, "", [])}
        fields = {words.plain(key): placed(value, line) for key, value in own.items()}
        prompt = case.prompt.strip()
        labels = list(dict.fromkeys((name or case.skill, must) for name, must in case.labels))
        self.parsed.add_triggers(prompt, line, labels, case.alternatives, fields)
        wanted = [name for name, must in labels if must and not words.is_none(name)]
        has_checks = bool(case.checks or case.lost_checks)
        if not labels or (wanted and has_checks):
            fields = {**fields, "assertions": placed(case.checks, line)}
            skill = wanted[0] if wanted and case.skill not in wanted else case.skill
            lost = tuple(case.lost_checks)
            self.parsed.tasks.append(RawTask(prompt=prompt, line=line, skill=skill, fields=fields, lost_checks=lost))
        elif has_checks:
            case.notes.append(NO_TASK)
        for note in case.notes:
            self.parsed.note(line, note)


def has_own_keys(rows: Iterable[Keys], *more: str) -> bool:
    """Tell whether rows are labelled as ours are. They are then ours, whatever their list is called."""
    return any(row.has(*words.LABEL_KEYS, *more) for row in rows)


def calling(tool: str, *, wanted: bool = True) -> Iterator[Values]:
    name = _TOOLS.get(words.plain(tool)) or (tool if re.match(r"[A-Z]|mcp__", tool) else None)
    if not name:
        raise NoEquivalent(f'Claude Code has no tool "{clipped(tool, 40)}"')
    yield {"type": "tool_used", "tool": name, **({} if wanted else {"max": 0})}


def _fitting(folder: Path, pattern: str) -> list[Path]:
    try:
        found = sorted(folder.glob(inside(pattern)))
    except (ValueError, IndexError, OSError) as error:
        raise BadValue(f"{pattern[:80]} is no usable glob") from error
    return [InputSources.below(folder).file(file.relative_to(folder).as_posix()) for file in found if file.is_file()]
