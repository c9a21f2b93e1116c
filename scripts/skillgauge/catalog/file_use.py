"""Which of a skill's files some tool calls read or ran."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.catalog.skill_files import is_cases_or_results
from skillgauge.records.model_names import tokens_in as tokens_in
from skillgauge.records.transcript import ARM_LABEL, ToolCall
from skillgauge.records.usage import FileRow
from skillgauge.settings.files import Unreadable

# These name a file without taking in what it holds.
_NOT_READING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Agent", "Task", "Skill", "TodoWrite")
_NOT_READING = frozenset("ls find tree stat test [ wc du file which echo mkdir chmod rm touch realpath git".split())  # noqa: SIM905
_PRINTING = frozenset("cat head tail sed less more grep rg nl ls find tree wc echo".split())  # noqa: SIM905
_SEPARATOR = re.compile(r"&&|\|\||[;|\n()`]")
# How a shell, Python or Node names a file that it could not open. zsh gives the reason first.
_NOT_THERE = re.compile(
    r""": (?:cannot \w+ |can't \w+ )?'?([^\s']+)'?(?: for reading)?: (?:No such file|Permission denied)"""
    r"""|(?:can't open file|Cannot find module|no such file or directory:|permission denied:) '?([^\s']+)""",
    re.IGNORECASE,
)
_WRITTEN = re.compile(r"(?<=\s)>>?\s*[^\s;|&]+")
_RESET = re.compile(r"^Shell cwd was reset to (.+)", re.MULTILINE)
_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root\b")


class Touch(NamedTuple):
    """The skill's `files` that a call read or ran. `only_looks` means that it did nothing but look in the skill."""

    files: frozenset[str] = frozenset()
    only_looks: bool = False


def own_files(skill: Skill) -> list[str]:
    """Return the files that a run could use, which leaves out cases and hidden files."""
    visible = (name for name in skill.files if not any(part.startswith(".") for part in name.split("/")))
    return [name for name in visible if not is_cases_or_results(skill.folder / name, skill.folder)]


def file_rows(skill: Skill, runs: Sequence[Collection[str]], model: str | None) -> list[FileRow]:
    """Return a row for each file. `runs` has the files that were read in each run that loaded the skill."""
    rows = [FileRow(path=SKILL_FILE, tokens=tokens_in(skill.text, model), runs=len(runs), read=len(runs))]
    for name in own_files(skill):
        try:
            tokens = tokens_in(skill.read(name), model)
        except Unreadable:
            tokens = None
        rows.append(FileRow(path=name, tokens=tokens, runs=len(runs), read=sum(name in read for read in runs)))
    return rows


class FileUse:
    """Follows one conversation's calls in order, since a shell keeps its folder.

    `folder` is where the conversation had the skill, and `files` are relative to it.
    """

    def __init__(self, folder: str, files: Iterable[str], working_folder: str = "") -> None:
        self._folder, self._variables = "", dict[str, str]()
        self._folder = self._spelled_out(folder).rstrip("/")
        self._files = {posixpath.normpath(f"{self._folder}/{name}"): name for name in files}
        self._here = working_folder or "/workspace"

    def read_in(self, calls: Iterable[ToolCall]) -> set[str]:
        return {name for call in calls for name in self.touch(call).files}

    def touch(self, call: ToolCall) -> Touch:
        given, result = call["input"], self._spelled_out(call["result"])
        if call["refused"] or (call["failed"] and call["name"] != "Bash"):
            return Touch()
        if call["name"] == "Bash":
            files, only_looks = self._in_shell(self._spelled_out(str(given.get("command", ""))))
            if reset := _RESET.search(result):
                self._here = reset[1].strip()
            missing = {posixpath.basename(match[1] or match[2]) for match in _NOT_THERE.finditer(result)}
            found = (name for name in files if posixpath.basename(name) not in missing)
            return Touch(frozenset(found), only_looks and not missing and not call["failed"])
        places = [self._place(self._spelled_out(value)) for value in given.values() if isinstance(value, str)]
        only_looks = call["name"] in ("Read", "Grep", "Glob") and any(map(self._is_inside, places))
        if call["name"] == "Grep" and only_looks and given.get("output_mode") == "content":
            places += [place for place, name in self._files.items() if f"{name}:" in result]
        read = () if call["name"] in _NOT_READING_TOOLS else filter(None, map(self._files.get, places))
        return Touch(frozenset(read), only_looks)

    def _in_shell(self, command: str) -> tuple[set[str], bool]:
        files, places, only_prints = set[str](), list[str](), not re.search(r"(?<!2)>", command)
        for program, *arguments in self._simple_commands(_WRITTEN.sub("", command)):
            if program == "cd":
                self._here = self._place(arguments[0] if arguments else "~")
                continue
            named = [self._place(word.rpartition("=")[2].lstrip("<")) for word in (program, *arguments)]
            if "-m" in arguments[:-1]:  # as in `python -m scripts.check`
                named.append(self._place(f"{arguments[arguments.index('-m') + 1].replace('.', '/')}.py"))
            edits = program == "sed" and any(word.startswith("-i") for word in arguments)
            if program not in _NOT_READING and not edits:
                files.update(name for place, name in self._files.items() if any(_fits(place, word) for word in named))
            only_prints &= program in _PRINTING and not edits
            if program != "echo":
                places += [self._place(word) for word in arguments if re.search(r"/|\.\w", word) and ">" not in word]
        return files, only_prints and bool(places) and all(map(self._is_inside, places))

    def _simple_commands(self, command: str) -> Iterator[list[str]]:
        """Yield the words of each, with variables filled in. Brackets separate too, which finds `open("FILE")`."""
        for part in _SEPARATOR.split(command):
            text = re.sub(r"\$\{?(\w+)\}?", lambda match: self._variables.get(match[1], match[0]), part)
            try:
                words = shlex.split(text)
            except ValueError:  # a separator stood inside quotes
                words = [word.strip("\"',") for word in text.split()]
            while words and (words[0] in ("export", "do", "then") or re.match(r"\w+=", words[0])):
                name, _, value = words.pop(0).partition("=")
                self._variables[name] = value
            if words:
                yield words

    def _spelled_out(self, text: str) -> str:
        """Write each way of naming the skill's folder as one absolute path."""
        text = text.replace(ARM_LABEL, "/mounted")
        text = re.sub(r"\$\{?CLAUDE_SKILL_DIR\}?", lambda _: self._folder, text)
        home = _HOME.match(self._folder)
        return re.sub(r"(?<![\w/])(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: home[0], text) if home else text

    def _place(self, word: str) -> str:
        return posixpath.normpath(posixpath.join(self._here, word))

    def _is_inside(self, place: str) -> bool:
        return f"{place}/".startswith(f"{self._folder}/") or place in self._files


def _fits(place: str, word: str) -> bool:
    return place == word or ("*" in word and place.count("/") == word.count("/") and fnmatchcase(place, word))
