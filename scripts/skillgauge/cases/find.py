"""Finding the files that may hold a target's cases, by their name, their place and their first bytes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from skillgauge.cases import words
from skillgauge.cases.locations import FileLocation, Place, SkillIndex
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, declared_evals
from skillgauge.catalog.ignore import Ignores, ignores_above
from skillgauge.catalog.skill import SKILL_FILE, entries
from skillgauge.catalog.walk import walk
from skillgauge.settings.files import MAX_FILE_BYTES
from skillgauge.settings.links import is_shared, link_out

TABLES = (".tsv", ".csv")
DATA = (".json", ".jsonc", ".jsonl", ".ndjson", ".yaml", ".yml", *TABLES)
HEAD_BYTES = 64 * 1024

_EVAL_NAMES = ("eval", "evals", "evaluations")
_EVAL_FOLDER = re.compile(r"(?:.*[-_.])?(?:evals?|evaluations?)(?:[-_].*)?", re.IGNORECASE)
_TEST_FOLDERS = ("test", "tests", "testing", "triggers")
_NOT_CASES = re.compile(
    r"(?:__)?fixtures?(?:__)?|files|inputs|mocks|testdata|examples?|samples|templates|assets|references|schemas?"
    r"|results?|reports|runs|history|outputs?|logs|baselines|workspaces?|iteration-.*"
)
_RESULT_FILE = re.compile(r"(?:grading|benchmark|timing|eval_metadata|history|feedback|.*\.schema)\.json")
_LOOSE_FILE = re.compile(r".*(?:trigger|eval|cases|routing|promptfoo).*")
_CASE_FILE_NAMES = ("cases", "evals", "evalset", "evalqueries")
_LABEL = re.compile(
    rb"(?:should[-_ ]?(?:not[-_ ]?)?(?:trigger|fire|activate|invoke)|expect(?:ed)?[-_ ]?"
    rb"(?:(?:primary.?)?skill(?:s|.?load|.?activation)?|trigger|owner))"
    rb"[\"'?]*[ \t]*[:,;\t\r\n]|[:,;\t] *[\"']?(?:no[-_]trigger|trigger[\"']?[ \t]*[,}\r\n])"
)
_MAY_BE_NONE = re.compile(rb"expect(?:ed)?(?:[- ]?(?:skill|owner|primary)|\"?:)|activates|skill-used|file://")
_CHECKS = re.compile(rb"(?:assertions|expectations|expected_behaviors?)[\"']?[ \t]*:")
_KEY_END = rb"[\"']?[ \t]*:"
_PROMPTS = re.compile(rb"(?:prompts?|quer(?:y|ies)|utterances?|instruction|user.?(?:message|input)|vars)" + _KEY_END)
_EXPECTATIONS = re.compile(rb"(?:expect\w*|should\w*|cases|tests|tasks|scenarios|routes|assert\w*|rubric)" + _KEY_END)
# Keys that only another tool's case file has. A file with one of them is parsed, whatever its name.
_FOREIGN_KEYS = (b"activates", b"expect_activation", b"stimuli")
_FOREIGN_WORDS = (*_FOREIGN_KEYS, b"trigger_prompts", b"skill-used")
_FOREIGN_MARK = re.compile(
    rb"(?:trigger_prompts|(?:^|[\"{,-]) *(?:%s))%s" % (b"|".join(_FOREIGN_KEYS), _KEY_END)
    + rb"|[\s\"'-]skill-used[\"',}\r\n]",
    re.MULTILINE,
)
_FOREIGN_NAME = re.compile(r"promptfooconfig.*|(?:.*\.)?eval(?:\.vally)?\.ya?ml")


class Certainty(IntEnum):
    """How sure it is that a file holds cases. That decides whether a file that gives none is reported."""

    HINTED = 1  # prompts in an eval or test folder, or the mark of another tool
    POSSIBLE = 2  # label words, outside any eval folder
    LIKELY = 3  # in an eval folder, with label words or named after a skill
    CERTAIN = 4  # by its name and place
    GIVEN = 5  # on the command line


def find_files(index: SkillIndex, *folders: Path, tasks: bool = False) -> Iterator[tuple[FileLocation, Certainty]]:
    """Yield the files worth parsing in some folders, or else in the target, its siblings and the eval folders above."""
    search = _FileSearch(index, *folders, tasks=tasks)
    named = (file for folder in folders for file in search.below(folder, Ignores()))
    for location in map(search.located, named if folders else sorted(search.files())):
        if (folders or not search.is_irrelevant(location)) and (certainty := search.certainty(location)):
            yield location, certainty


def has_foreign_mark(file: Path) -> bool:
    """Tell, without parsing it, that a file is another tool's case file."""
    head = _head(file, HEAD_BYTES).lower()
    is_named = _FOREIGN_NAME.fullmatch(file.name) and not _LABEL.search(head) and _PROMPTS.search(head)
    return bool(is_named or _has_foreign_keys(head) or (b"vars:" in head and b"assert:" in head))


def has_prompts(file: Path) -> bool:
    head = _head(file, HEAD_BYTES).lower().replace(b"\0", b"")
    is_table = file.suffix.lower() == ".tsv" and re.search(rb"\t(?:none|[a-z]+(?:-[a-z]+)+)\r?$", head, re.MULTILINE)
    return bool(is_table or _PROMPTS.search(head) or _LABEL.search(head))


def _has_foreign_keys(head: bytes) -> bool:
    return any(word in head for word in _FOREIGN_WORDS) and bool(_FOREIGN_MARK.search(head))


class _FileSearch:
    def __init__(self, index: SkillIndex, *eval_folders: Path, tasks: bool) -> None:
        self.tasks = tasks
        self.index = index
        self.target = target = index.target
        self.skill_names = {skill.folder.name for skill in target.group_of}
        # The folders of skills and all above them are never pruned, whatever they are called.
        self.skill_paths: set[str] = set()
        for skill_folder in (*index.skill_at, *(group.root for group in target.groups if not group.skills)):
            folder = str(skill_folder)
            while folder not in self.skill_paths:
                self.skill_paths.add(folder)
                folder = os.path.dirname(folder)
        self.left_out = {str(_project_of(file.parent)) for file in target.left_out}
        self.named = eval_folders
        self.git_ignored: set[Path] = set()
        self.declared = {*eval_folders, *filter(None, (declared_evals(group.plugin) for group in target.groups))}

    def files(self) -> set[Path]:
        target = self.target
        found = set(self.below(target.root, self._ignores_above(target.root)))
        above: set[Path] = set()
        for group, top in self.index.top_of.items():
            if group.root.is_relative_to(target.root) and top.is_relative_to(target.root):
                continue
            folders = (group.root, *group.root.parents, *{skill.folder.parent for skill in group.skills})
            above |= {folder for folder in folders if folder.is_relative_to(top) and not is_shared(folder)}
            outside = [skill.folder for skill in group.skills if not skill.folder.is_relative_to(target.root)]
            ignores = self._ignores_above(group.root).with_files_in(group.root) if outside else Ignores()
            for folder in outside:
                found.update(self.below(folder, ignores))
        for folder in above:
            if not folder.is_relative_to(target.root):
                found.update(self._conventional(folder))
        return found

    def located(self, path: Path) -> FileLocation:
        """Describe where a file lies. Links are checked only below a folder that the user named or that has skills."""
        folders = (path, *path.parents)
        trusted = (folder for folder in folders if folder in self.named or str(folder) in self.skill_paths)
        link = link_out(path, next(trusted, path.parent), self.target.root)
        is_ignored = path in self.git_ignored
        return FileLocation(file=path, index=self.index, link=link, place=self._place(path), is_git_ignored=is_ignored)

    def _place(self, path: Path) -> Place:
        if not (nearest := self._eval_folder(path, _TEST_FOLDERS)):
            above = (folder.name for folder in path.parents if folder.is_relative_to(self.target.root))
            holds_skills = str(path.parent) in self.skill_paths and any(name in _EVAL_NAMES for name in above)
            return "tests" if holds_skills or path.parent in self.index.skill_at else None
        evals = self._eval_folder(path) if nearest.name in _TEST_FOLDERS else nearest
        return "evals" if evals and self._is_conventional(evals) else "tests"

    def below(self, root: Path, ignores: Ignores) -> Iterator[Path]:
        """Yield the data files, and any eval folder that is not entered because it is a link that leads out."""
        if root in self.declared and self.located(root).link:
            yield root
            return
        for folder, subfolders, files in walk(root, ignores):
            if folder in self.skill_paths:
                for link in (Path(folder, name) for name in _EVAL_NAMES if os.path.islink(f"{folder}/{name}")):
                    if self.located(link).link and not ignores.match(link, is_folder=True):
                        yield link
            else:
                is_foreign = SKILL_FILE in files or ".claude-plugin" in subfolders or folder in self.left_out
                if is_foreign and not self._is_eval_folder(Path(folder)):
                    subfolders.clear()
                    continue
                if case := _case_file(subfolders, files):
                    subfolders.clear()
                    yield Path(folder, case)
                    continue
                if folder.endswith("-workspace"):
                    # A trigger set may be kept at the top of a workspace under tests; all below it is runs.
                    subfolders.clear()
                    if not self._eval_folder(Path(folder), _TEST_FOLDERS):
                        continue
            subfolders[:] = [name for name in subfolders if self._may_hold_cases(folder, name)]
            yield from (Path(folder, name) for name in files if name.lower().endswith(DATA))

    def is_irrelevant(self, location: FileLocation) -> bool:
        """Tell, without parsing it, that a sibling's file can neither name the one chosen skill nor hold a `none`."""
        file = location.file
        if len(self.target.skills) != 1 or not location.home or location.link or file.name in (CASE_FILE, PROMPT_FILE):
            return False
        [chosen] = self.target.skills
        if location.home.identity == chosen.identity:
            return False
        text = (os.fsencode(file.relative_to(location.home.folder)) + _head(file, MAX_FILE_BYTES)).lower()
        text = text.replace(b"_", b"-")
        names = (name.lower().replace("_", "-") for name in (chosen.name, chosen.folder.name, "none"))
        is_named = any(not name.isascii() or name.encode() in text for name in names)
        return not is_named and not _MAY_BE_NONE.search(text)

    def certainty(self, location: FileLocation) -> Certainty | None:
        file = location.file
        if file.name in (CASE_FILE, PROMPT_FILE):
            return Certainty.LIKELY if self._eval_folder(file) else Certainty.POSSIBLE
        if _RESULT_FILE.fullmatch(file.name) and file.stem not in self.skill_names:
            return None
        in_evals = location.place == "evals" or bool(location.place and self._eval_folder(file))
        if location.link:
            is_named = _is_named_as_cases(file, in_evals, beside_skills=True)
            return Certainty.LIKELY if in_evals or is_named or self._is_eval_folder(file) else None
        if _is_named_as_cases(file, location.place == "evals", beside_skills=str(file.parent) in self.skill_paths):
            return Certainty.CERTAIN
        near = in_evals or file.parent in self.index.skill_at
        head = _head(file, MAX_FILE_BYTES if near else HEAD_BYTES).lower()
        if b'"trigger_rate"' in head:
            return None
        if (b"should" in head or b"expect" in head) and _LABEL.search(head):
            return Certainty.LIKELY if near else Certainty.POSSIBLE
        if in_evals and head and (file.stem in self.skill_names or (self.tasks and _CHECKS.search(head))):
            return Certainty.LIKELY
        if file.suffix.lower() in TABLES:
            is_loose = location.place or _LOOSE_FILE.fullmatch(file.name.lower())
            return Certainty.POSSIBLE if in_evals or file.stem == "cases" else Certainty.HINTED if is_loose else None
        return Certainty.HINTED if self._has_hints(location, head[:HEAD_BYTES].replace(b"\0", b"")) else None

    def _ignores_above(self, folder: Path) -> Ignores:
        return replace(ignores_above(folder, self.target.config), exempts=self._exempts)

    def _exempts(self, path: Path, ignore_file: Path) -> bool:
        """Tell whether an ignored path is searched anyway, since authors often keep their evals out of git."""
        evals = path if self._is_eval_folder(path) else self._eval_folder(path)
        is_own = bool(evals and self._is_conventional(evals))
        is_own |= _is_named_as_cases(path, False, beside_skills=str(path.parent) in self.skill_paths)
        if is_own and ignore_file.name == ".gitignore":
            self.git_ignored.add(path)
        return is_own

    def _has_hints(self, location: FileLocation, head: bytes) -> bool:
        name = location.file.name.lower()
        if _FOREIGN_NAME.fullmatch(name) or _has_foreign_keys(head):
            return True
        in_evals, has_case_name = location.place == "evals", _LOOSE_FILE.fullmatch(name)
        if in_evals and self.skill_names.intersection(re.findall(r"[\w-]+", head.decode(errors="replace"))):
            return True
        if in_evals or (location.place and has_case_name):
            return bool(_PROMPTS.search(head) or _EXPECTATIONS.search(head))
        return bool((location.place or has_case_name) and _PROMPTS.search(head))

    def _conventional(self, folder: Path) -> Iterator[Path]:
        """Search a folder above the target: only its eval and test folders, and its files with names like cases."""
        ignores = self._ignores_above(folder).with_files_in(folder)
        roots = [root for root in self.declared if root.is_relative_to(folder)]
        for entry in entries(folder):
            if _LOOSE_FILE.fullmatch(entry.name.lower()) and entry.name.lower().endswith(DATA):
                yield from [] if ignores.match(entry.path, is_folder=False) else [Path(entry.path)]
            elif entry.name in _TEST_FOLDERS or _EVAL_FOLDER.fullmatch(entry.name):
                roots += [Path(entry.path)] if entry.is_dir(follow_symlinks=False) else []
        for root in roots:
            if not ignores.match(root, is_folder=True):
                yield from self.below(root, ignores)

    def _may_hold_cases(self, parent: str, name: str) -> bool:
        if not _NOT_CASES.fullmatch(name) or name in self.skill_names:
            return True
        folder = os.path.join(parent, name)
        is_case = any(os.path.lexists(f"{folder}/{mark}") for mark in (CASE_FILE, "graders"))
        return is_case or folder in self.skill_paths

    def _is_eval_folder(self, folder: Path) -> bool:
        return folder in self.declared or (folder not in self.index.skill_at and folder.name in _EVAL_NAMES)

    def _eval_folder(self, path: Path, others: tuple[str, ...] = ()) -> Path | None:
        """Return the eval folder that holds a path, or a folder with one of the other names."""
        for folder in path.parents:
            if self._is_eval_folder(folder):
                return folder
            if str(folder) in self.skill_paths:
                break
            if folder.name in others or _EVAL_FOLDER.fullmatch(folder.name):
                return folder
        return None

    def _is_conventional(self, evals: Path) -> bool:
        """Tell whether an eval folder belongs to the skills, unlike the src/eval of a project that also has some."""
        holder = evals.parent.parent if evals.parent.name in _TEST_FOLDERS else evals.parent
        return evals in self.declared or str(holder) in self.skill_paths


def _is_named_as_cases(file: Path, in_evals: bool, *, beside_skills: bool) -> bool:
    """Tell whether a name such as evals/cases.tsv or trigger-eval.json leaves no doubt."""
    parts = words.name_words(file.stem)
    says_trigger = words.is_generic(file.stem) and any(part.startswith("trigger") for part in parts)
    if in_evals:
        is_other = file.stem == "config" or any(part.startswith(("result", "report")) for part in parts)
        in_triggers = file.parent.name == "triggers" and not is_other
        return says_trigger or words.plain(file.stem) in _CASE_FILE_NAMES or in_triggers
    return beside_skills and says_trigger and len(parts) > 1


def _case_file(subfolders: list[str], files: list[str]) -> str | None:
    """Return the file that stands for a folder when that is a `claude plugin eval` case."""
    if CASE_FILE in files:
        return CASE_FILE
    return PROMPT_FILE if PROMPT_FILE in files and "graders" in subfolders else None


def _project_of(skill_folder: Path) -> Path:
    """Return the folder that holds a skill together with its evals."""
    if skill_folder.parent.name != "skills":
        return skill_folder
    holder = skill_folder.parent.parent
    return holder.parent if holder.name == ".claude" else holder


def _head(file: Path, size: int) -> bytes:
    with suppress(OSError):
        if os.path.isfile(file):
            with open(file, "rb") as stream:
                return stream.read(size)
    return b""
