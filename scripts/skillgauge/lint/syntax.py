"""Whether a script parses. Nothing of it is run."""

import re
import shutil
import subprocess
import warnings
from functools import lru_cache
from typing import NamedTuple

_BY_ENDING = {"py": "python", "sh": "bash", "bash": "bash", "js": "node", "mjs": "node", "cjs": "node"}
_TIMEOUT_S = 10
# What a newer interpreter than the one at hand would accept: Python 3.12 to 3.14, and bash 4.
_NEWER_PYTHON = r"^\s*(?:type \w+|(?:async def|def|class) \w+\[|except\*? [\w.]+,)|\b(?i:[ft]r?|r[ft])[\"'].*\{"
_NEWER_BASH = r";;?&|\|&|&>>|\[\[.* -v |\bcoproc\b"


class SyntaxFault(NamedTuple):
    line: int
    cause: str


def syntax_fault(path: str, source: str) -> SyntaxFault | None:
    """Return the first fault of a Python, shell or JavaScript file. None also means that no parser is at hand."""
    first_line = source.partition("\n")[0] if source.startswith("#!") else ""
    named = re.search(r"(?<![\w-])(?:python(?=3|\b)|uv(?= run)|node\b(?!.*(?:ts|types))|(?:ba)?sh\b)", first_line)
    if path.endswith((".ts", ".mts", ".cts", ".tsx", ".jsx")):  # Node cannot check these, whatever line 1 says
        return None
    language = {"sh": "bash", "uv": "python"}.get(named[0], named[0]) if named else None
    return _parsed(language if first_line else _BY_ENDING.get(path.rpartition(".")[2]), source)


@lru_cache(maxsize=256)  # the skills of a plugin often each carry a copy of one script
def _parsed(language: str | None, source: str) -> SyntaxFault | None:
    """Return a source's first fault, unless its line has syntax that a newer interpreter may accept."""
    match language:
        case "python":
            fault, newer = _python_fault(source), _NEWER_PYTHON
        case "bash":
            fault = _reported_fault(source, r"line (\d+): (?!warning)(.+)", "bash", "-O", "extglob", "-n")
            newer = _NEWER_BASH
        case "node":
            return _javascript_fault(source)
        case _:
            return None
    lines = source.split("\n")
    return None if fault and re.search(newer, lines[min(fault.line, len(lines)) - 1]) else fault


def _python_fault(source: str) -> SyntaxFault | None:
    import symtable  # it parses as `ast` does, without the time to build a tree of objects

    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(source, "script", "exec")
    except SyntaxError as error:
        return None if "f-string" in error.msg else SyntaxFault(error.lineno or 1, error.msg)
    except (RecursionError, MemoryError):
        pass
    return None


def _javascript_fault(source: str) -> SyntaxFault | None:
    """A file is sound if it parses either as a module or as a script. A workflow and JSX are neither."""
    pattern = r"(?s)\[stdin\]:(\d+).*?SyntaxError: ([^\n]+)"
    is_module = re.search(r"(?m)^(?:import|export)\b", source)
    likely, other = ("module", "commonjs") if is_module else ("commonjs", "module")
    fault = _reported_fault(source, pattern, "node", "--check", f"--input-type={likely}")
    if fault and (fault.cause == "Unexpected token '<'" or ("return" in fault.cause and "export const meta" in source)):
        return None
    return fault and _reported_fault(source, pattern, "node", "--check", f"--input-type={other}") and fault


def _reported_fault(source: str, pattern: str, program: str, *flags: str) -> SyntaxFault | None:
    """Give a source to a program that checks syntax, and read the line and the cause from its errors by `pattern`.

    The program gets no environment variables, so it reads no start-up file and answers in English.
    """
    if not (found := shutil.which(program)):
        return None
    try:
        command, data = [found, *flags], source.encode()
        ran = subprocess.run(command, input=data, capture_output=True, env={}, cwd="/", timeout=_TIMEOUT_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    said = re.search(pattern, ran.stderr.decode(errors="replace")) if ran.returncode else None
    return SyntaxFault(int(said[1]), said[2][:100]) if said else None
