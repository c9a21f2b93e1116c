"""Ignore files, and the `ignore` patterns of skillgauge.yaml."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from skillgauge.settings.config import Config
from skillgauge.settings.files import Unreadable, read_text, upwards

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".ignore", ".skillgaugeignore")


@dataclass(frozen=True)
class Ignores:
    """Gitignore patterns, each set with the folder that it is relative to. A later set overrides an earlier one."""

    sets: tuple[tuple[str, "GitIgnoreSpec"], ...] = ()

    def with_patterns(self, folder: Path | str, patterns: Iterable[str]) -> Self:
        """Return these ignores and more. A malformed pattern matches nothing, as in git."""
        from pathspec import GitIgnoreSpec

        compiled: list[Any] = []
        for pattern in patterns:
            with suppress(ValueError):
                compiled += GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
        return type(self)((*self.sets, (os.path.join(folder, ""), GitIgnoreSpec(compiled, backend="simple"))))

    def with_files_in(self, folder: Path | str, names: Iterable[str] = IGNORE_FILES) -> Self:
        """Return these ignores and those of a folder's own ignore files."""
        lines: list[str] = []
        for name in names:
            with suppress(Unreadable):
                lines += read_text(os.path.join(folder, name)).split("\n")
        return self.with_patterns(folder, lines) if lines else self

    def match(self, path: Path | str, *, is_folder: bool) -> bool:
        """Tell whether an absolute path is ignored."""
        text = f"{path}/" if is_folder else os.fspath(path)
        for base, spec in reversed(self.sets):
            if text.startswith(base) and text != base:
                verdict = spec.check_file(text.removeprefix(base)).include
                if verdict is not None:
                    return verdict
        return False


def ignores_above(root: Path, config: Config) -> Ignores:
    """Return the patterns that reach into a folder from its repository. Naming a folder overrides ignoring it."""
    parents = list(upwards(root))
    ignores = Ignores()
    for parent in reversed(parents[1:]) if os.path.lexists(parents[-1] / ".git") else ():
        ignores = ignores.with_files_in(parent)
    if config.file and config.ignored_paths:
        ignores = ignores.with_patterns(config.file.parent, config.ignored_paths)
    return Ignores(tuple(one for one in ignores.sets if not Ignores((one,)).match(root, is_folder=True)))
