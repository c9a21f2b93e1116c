"""Ignore files, and the `ignore` patterns of skillgauge.yaml."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from skillgauge.settings.config import Config
from skillgauge.settings.files import Unreadable, read_text, upwards

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_OTHER_TOOLS_FILES = (".gitignore", ".ignore")
IGNORE_FILES = (*_OTHER_TOOLS_FILES, ".skillgaugeignore")


@dataclass(frozen=True)
class Ignores:
    """Sets of gitignore patterns. Each is a folder, the file in it that gave the patterns, and the patterns.

    Later sets override earlier ones. `exempts` is given each path that .gitignore or .ignore would hide, and that
    ignore file, and keeps the path by returning true.
    """

    sets: tuple[tuple[str, str, "GitIgnoreSpec"], ...] = ()
    exempts: Callable[[Path, Path], bool] = lambda path, ignore_file: False

    def with_patterns(self, file: Path | str, patterns: Iterable[str]) -> Self:
        """Return these ignores and more. A malformed pattern matches nothing, as in git."""
        from pathspec import GitIgnoreSpec

        compiled: list[Any] = []
        for pattern in patterns:
            with suppress(ValueError):
                compiled += GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
        base = os.path.join(os.path.dirname(file), "")
        return replace(self, sets=(*self.sets, (base, os.fspath(file), GitIgnoreSpec(compiled, backend="simple"))))

    def with_files_in(self, folder: Path | str, names: Iterable[str] = IGNORE_FILES) -> Self:
        """Return these ignores and those of a folder's own ignore files."""
        ignores = self
        for file in (os.path.join(folder, name) for name in names):
            with suppress(Unreadable):
                ignores = ignores.with_patterns(file, read_text(file).split("\n"))
        return ignores

    def match(self, path: Path | str, *, is_folder: bool) -> str | None:
        """Return the file that ignores an absolute path, if one does."""
        text = f"{path}/" if is_folder else os.fspath(path)
        for base, file, spec in reversed(self.sets):
            if text.startswith(base) and text != base:
                verdict = spec.check_file(text.removeprefix(base)).include
                if verdict and os.path.basename(file) in _OTHER_TOOLS_FILES and self.exempts(Path(path), Path(file)):
                    continue
                if verdict is not None:
                    return file if verdict else None
        return None


def ignores_above(root: Path, config: Config) -> Ignores:
    """Return the patterns of the folders above `root` in its repository, and those of skillgauge.yaml.

    A set that would hide `root` itself is left out, since the user asked for that folder.
    """
    parents = list(upwards(root))
    ignores = Ignores()
    for parent in reversed(parents[1:]) if os.path.lexists(parents[-1] / ".git") else ():
        ignores = ignores.with_files_in(parent)
    if config.file and config.ignored_paths:
        ignores = ignores.with_patterns(config.file, config.ignored_paths)
    return Ignores(tuple(rules for rules in ignores.sets if not Ignores((rules,)).match(root, is_folder=True)))


def is_ignored(file: Path, top: Path, config: Config, *, holds_cases: bool = False) -> bool:
    """Tell whether a search that starts at `top` would pass over a file below it.

    Only skillgauge's own patterns hide a file that `holds_cases`.
    """
    ignores = replace(ignores_above(top, config), exempts=lambda path, ignore_file: holds_cases)
    for folder in (parent for parent in reversed(file.parents) if parent.is_relative_to(top)):
        ignores = ignores.with_files_in(folder)
    return bool(ignores.match(file, is_folder=False))
