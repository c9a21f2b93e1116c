"""The scaffold script that `cases convert` writes. What it does is known, so it is read back and never run."""

import shlex
from dataclasses import dataclass

FILES, CHANGES = "files", "changes"

_COPY = 'cp -R "$(dirname "$0")/{}/." .'
_COMMIT = (
    "git init --quiet",
    "git checkout --quiet -B main",
    "git config user.name Developer",
    "git config user.email developer@example.com",
    "git add --all --force",
    "git commit --quiet --allow-empty --no-gpg-sign --message='Initial commit'",
)


@dataclass(frozen=True, kw_only=True)
class CopyScript:
    """The steps of the script. `branch` is None where there is no repository, and empty for main."""

    has_files: bool = False
    branch: str | None = None
    has_changes: bool = False
    setup: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        files = ["# Puts the input files in the workspace.", _COPY.format(FILES)] if self.has_files else []
        steps = [*_COMMIT] if self.branch is not None else []
        steps += [f"git checkout --quiet -B {shlex.quote(self.branch)}"] if self.branch else []
        steps += [_COPY.format(CHANGES)] if self.has_changes and self.branch is not None else []
        steps += [f"bash -c {shlex.quote(line)}" for line in self.setup]
        return "\n".join(("#!/bin/bash", *(["set -e"] if steps else []), *files, *steps, ""))


def read_copy_script(text: str) -> CopyScript | None:
    """Return None for any script but one that `CopyScript` would write, to the letter."""
    try:
        words = shlex.split(text, comments=True)
    except ValueError:
        return None
    triples = list(zip(words, words[1:], words[2:], strict=False))
    branches = [last for *start, last in triples if start == ["--quiet", "-B"]]
    script = CopyScript(
        has_files=shlex.split(_COPY.format(FILES))[2] in words,
        branch=None if not branches else "".join(branches[1:]),
        has_changes=shlex.split(_COPY.format(CHANGES))[2] in words,
        setup=tuple(last for *start, last in triples if start == ["bash", "-c"]),
    )
    return script if script.text == text else None
