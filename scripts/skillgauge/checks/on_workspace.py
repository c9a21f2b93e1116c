"""The checks on the workspace as the run left it."""

import re
from dataclasses import dataclass

from skillgauge.checks.check import Check, ReadFile, UnknownKey
from skillgauge.checks.output import Grade, Output
from skillgauge.checks.values import BadValue, Values, inside, text_of, without_nul
from skillgauge.settings.digest import sha256_of
from skillgauge.text.bounded import GaveUp, count_matches
from skillgauge.text.js_regex import escaped
from skillgauge.text.masking import masked
from skillgauge.text.phrases import listed

_NOT_FOUND = 127
_GLOB_PARTS = {"**/": "(?:[^/]*/)*", "**": r"[^\n]*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True, kw_only=True)
class FileExists(Check):
    """The run created or changed a file that fits the glob `path`. If `exists` is false, it must not have."""

    TYPE = "file_exists"
    KEYS = ("path", "exists")

    path: str
    exists: bool = True

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        path, exists = inside(text_of(fields, "path")), fields.get("exists", True)
        if not isinstance(exists, bool):
            raise BadValue('"exists" must be true or false')
        return cls(text=f"{'Writes' if exists else 'Does not write'} {path}", path=path, exists=exists)

    def grade(self, output: Output) -> Grade:
        written = [*output.created, *output.changed]
        if fits := _fitting(self.path, written):
            return Grade(passed=self.exists, evidence=f"The run wrote {listed(fits)}.")
        evidence = f"Nothing fits {self.path}: the run wrote {listed(written) or 'no file'}."
        return Grade(passed=not self.exists, evidence=evidence)

    def correction(self, key: UnknownKey) -> str | None:
        return '"exists": false' if key.negates and self.exists else None

    def for_plugin_eval(self) -> Check:
        return self


@dataclass(frozen=True, kw_only=True)
class Sha256(Check):
    """The reply holds the SHA-256 of a file in the workspace that fits the glob `path`."""

    TYPE = "sha256"
    KEYS = ("path",)

    path: str

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        path = inside(text_of(fields, "path"))
        return cls(text=f"The reply gives the SHA-256 of {path}", path=path)

    def grade(self, output: Output) -> Grade:
        present = [file.relative_to(output.folder).as_posix() for file in output.folder.rglob("*") if file.is_file()]
        given = re.findall(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])", output.reply.lower())
        evidence = f"The run left no file {self.path}."
        for path in _fitting(self.path, sorted(present)):
            actual = sha256_of(output.folder / path)
            if actual in given:
                return Grade(passed=True, evidence=f"The reply gives {actual}, the SHA-256 of {path}.")
            evidence = f"The SHA-256 of {path} is {actual}, and the reply gives {listed(given) or 'none'}."
        return Grade(passed=False, evidence=evidence)


@dataclass(frozen=True, kw_only=True)
class Command(Check):
    """A shell command exits 0 in the finished workspace. The trial runs it, and the check reads the result."""

    TYPE = "command"
    KEYS = ("run",)

    run: str

    @classmethod
    def read(cls, fields: Values, read_file: ReadFile) -> Check:
        run = without_nul(text_of(fields, "run"))
        return cls(text=f"`{run}` succeeds", run=run)

    def grade(self, output: Output) -> Grade:
        done = output.checked[self.run]
        if done.exit is None or (done.exit == _NOT_FOUND and "command not found" in done.output):
            raise GaveUp("the command did not end in time" if done.exit is None else done.output)
        said = f": {' '.join(masked(done.output).split())[-300:]}" if done.output else "."
        return Grade(passed=done.exit == 0, evidence=f"It exited with {done.exit}{said}")


def _fitting(glob: str, paths: list[str]) -> list[str]:
    if glob in paths or not re.search(r"[*?]", glob):
        return [path for path in paths if path == glob]
    pattern = "".join(_GLOB_PARTS.get(part) or escaped(part) for part in re.findall(r"\*\*/?|.", glob, re.DOTALL))
    return [path for path, (count, _) in zip(paths, count_matches(f"^{pattern}$", "", paths), strict=True) if count]
