"""The input files of a task case: where they may come from, and where they land in its workspace."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from skillgauge.cases.document import MissingInput
from skillgauge.cases.locations import FileLocation
from skillgauge.cases.parsed import ParsedFile
from skillgauge.catalog.skill import Component, Skill, entries
from skillgauge.checks.values import BadValue, ForbiddenPath, inside
from skillgauge.settings.files import Unreadable, read_text
from skillgauge.settings.links import is_shared, link_out
from skillgauge.text.phrases import shown
from skillgauge.text.yaml_text import MAX_DEPTH

MAX_INPUT_FILES = 10_000


@dataclass(frozen=True, kw_only=True)
class InputSources:
    """Finds a case's inputs in `folders`, in order. `answers` are the real paths of case files, which are refused.

    `evals` holds the case file, and stands for the skill's evals/ when the cases are kept somewhere else.
    """

    folders: Sequence[Path]
    evals: Path
    skill: Skill | None = None
    answers: Collection[str] = ()

    @staticmethod
    def below(folder: Path, skill: Skill | None = None) -> "InputSources":
        return InputSources(folders=[folder], evals=folder, skill=skill)

    def files(self, path: str) -> dict[str, Path]:
        """Return the file at a path under the key "", or those in the folder there by their path within it."""
        found: dict[str, Path] = {}
        for name, file in self._walk(self._locate(path), ""):
            real = os.path.realpath(file)
            if real in self.answers or (self.skill and real == os.path.realpath(self.skill.file)):
                what = "a case file" if real in self.answers else "the skill itself"
                raise ForbiddenPath(f"{shown(file)} is refused as an input: it is {what}, which a run must not see")
            found[name] = Path(real)
            if len(found) > MAX_INPUT_FILES:
                raise MissingInput(f"its input {path} is over the limit of {MAX_INPUT_FILES:,} files")
        return found

    def file(self, path: str) -> Path:
        if not (found := self._locate(path)).is_file():
            raise BadValue(f"{shown(found)} is not a file")
        return found

    def text(self, path: str) -> str:
        """Return the text of a file that a check needs."""
        try:
            return read_text(self._locate(path))
        except Unreadable as error:
            raise BadValue(str(error)) from error

    def _locate(self, path: str) -> Path:
        relative = inside(path)
        for found in (*(folder / relative for folder in self.folders), self.evals / relative.removeprefix("evals/")):
            self._confine(found)
            if os.path.exists(found):
                return found
        raise MissingInput(f"its input {relative} is not in {' or '.join(map(shown, self.folders))}")

    def _walk(self, path: Path, name: str) -> Iterator[tuple[str, Path]]:
        self._confine(path)
        if name.count("/") > MAX_DEPTH:
            raise MissingInput(f"its input nests deeper than the limit of {MAX_DEPTH} folders")
        if path.is_file():
            yield name, path
        elif not path.is_dir() or (name and path.is_symlink()):
            raise MissingInput(f"its input {shown(path)} is not a regular file")
        else:
            for child in sorted(entry.name for entry in entries(path) if entry.name not in (".git", ".DS_Store")):
                yield from self._walk(path / child, f"{name}/{child}".removeprefix("/"))

    def _confine(self, path: Path) -> None:
        real = Path(os.path.realpath(path))
        is_near = any(real.is_relative_to(os.path.realpath(folder)) for folder in self.folders)
        if not is_near or any(link_out(path, folder) for folder in self.folders[:1] if path.is_relative_to(folder)):
            raise ForbiddenPath(
                f"{shown(path)} is refused: it is a link that leads outside {shown(self.folders[0])}, or to its .git "
                "or .env; put a copy in its place"
            )


def input_sources(
    location: FileLocation, parsed: ParsedFile, skill: Skill | None, case_files: Collection[str] = ()
) -> InputSources:
    """Return where the inputs of a case about a skill come from. Neither its file nor `case_files` may be one."""
    file = location.file
    only = file.parent if parsed.folder else parsed.input_folder
    folders = [only] if only else _usual_folders(location, skill or location.home)
    answers = {*case_files, os.path.realpath(file)}
    return InputSources(folders=folders, evals=only or file.parent, skill=skill, answers=answers)


def _usual_folders(location: FileLocation, skill: Skill | None) -> list[Path]:
    """Return the skill's folder, the file's, and the one that holds them both when the file is in its evals/."""
    own = [skill.folder] if skill and not isinstance(skill, Component) else []
    above = next((folder.parent for folder in location.file.parents if folder.name == "evals"), None)
    if above and not location.home and not is_shared(above) and (not skill or skill.folder.is_relative_to(above)):
        return list(dict.fromkeys([*own, location.file.parent, above]))
    return list(dict.fromkeys([*own, location.file.parent]))


def landing_places(paths: Sequence[str], prompt: str, case_folder: str) -> dict[str, str]:
    """Return where each listed path goes, so that the prompt's own wording finds it.

    A path that the prompt does not mention follows a neighbour that it does. Failing that, it only loses a prefix such
    as evals/files/, and a `case_folder` after that.
    """
    spelled = {path: place for path in paths if (place := _as_spelled(path, prompt))}
    moves = [_move(path, place) for path, place in spelled.items()]
    storage = re.compile(rf"^(?:evals?/)?(?:(?:files|fixtures|inputs)(?:/{re.escape(case_folder)})?(?:/|$))?")
    places = {}
    for path in paths:
        moved = (new + path.removeprefix(old) for old, new in moves if old and path.startswith(old))
        places[path] = spelled.get(path) or next(moved, None) or storage.sub("", path)
    return places if len(set(places.values())) == len(places) else {path: path for path in paths}


def _as_spelled(path: str, prompt: str) -> str | None:
    """Return the relative path by which a prompt names a file or folder. Of several, the closest fit wins."""
    name = PurePosixPath(path).name
    # A bare word may be any word, so a name with no extension counts only beside a slash.
    pattern = rf"(?<![\w./~-])((?:[\w.~-]*+/)*){re.escape(name)}(?![\w-]|\.\w)(/?)"
    found = re.findall(pattern, prompt, re.ASCII) if name and name in prompt else []
    spelled = [(folder + name).removeprefix("./") for folder, slash in found if folder or slash or "." in name]
    relative = [place if not re.search(r"^[/~]|\.\./|//", place) else name for place in spelled]
    return max(relative, key=lambda place: len(place) if f"/{path}".endswith(f"/{place}") else 0, default=None)


def _move(path: str, place: str) -> tuple[str, str]:
    """Return the prefixes of two paths, once the parts that both end in are removed."""
    old, new = path.split("/"), place.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "".join(f"{part}/" for part in old), "".join(f"{part}/" for part in new)
