"""The sandbox round a shell, a hook or a case's command: whether there is one, and what it must hide."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from skillgauge.catalog.skill import Skill
from skillgauge.settings.files import upwards
from skillgauge.settings.paths import claude_config_folder, state_folder

# What a command may do with a path. Of two rules for one path, the later holds.
Rule = tuple[Literal["hide", "read", "write"], Path]

_BUBBLEWRAP = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--die-with-parent")
_INSTALL = "`sudo apt-get install bubblewrap socat`, or your system's equivalent"
_HARMLESS_VARIABLE = re.compile(
    r"\w*PATH|HOME|USER|LOGNAME|SHELL|PWD|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|CI|NO_COLOR|SSL_CERT_\w+|\w+_CA_BUNDLE|"
    r"NODE_EXTRA_CA_CERTS|(PYENV|RBENV|ASDF_\w+)_VERSION|GIT_CEILING_DIRECTORIES|GIT_CONFIG_(COUNT|KEY_0|VALUE_0)"
)
# Beside the programs of an installation in the home folder, such as ~/.cargo, ~/.docker or ~/.local.
_LOGINS_OF_TOOLS = ("credentials*", "config.json", "auth*", ".env", "state", "share/keyrings", "share/*/auth*")


@cache
def sandbox_program() -> str | None:
    """Return the sandbox that works here. In a container, bubblewrap is often installed and unable to start."""
    for program in filter(shutil.which, ("bwrap", "sandbox-exec")):
        if not subprocess.run([*sandbox_command(program, ()), "true"], capture_output=True, check=False).returncode:
            return program
    return None


def why_no_sandbox(*, for_shell: bool) -> str | None:
    """Say what the sandbox lacks, if anything. Claude Code's own, for the model's shell, also needs socat."""
    program = sandbox_program()
    if program == "sandbox-exec" or (program and (shutil.which("socat") or not for_shell)):
        return None
    if sys.platform != "linux":
        return "this system has no sandbox that works"
    if program or not shutil.which("bwrap"):
        return f"there is no sandbox; install one with {_INSTALL}"
    return (
        "bubblewrap cannot start a sandbox here; on Ubuntu, run "
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and in a container, allow user namespaces"
    )


def withheld_variables(environment: Mapping[str, str]) -> list[str]:
    """Any variable may hold a credential, so a command gets only well-known ones and those that name a folder."""

    def is_harmless(name: str, value: str) -> bool:
        is_open_proxy = name.upper().endswith("_PROXY") and "@" not in value
        return (
            bool(_HARMLESS_VARIABLE.fullmatch(name)) or is_open_proxy or (os.path.isabs(value) and os.path.isdir(value))
        )

    return [name for name, value in environment.items() if not is_harmless(name, value)]


def answers_lie_in(skill: Skill, case_file: Path) -> tuple[Path, ...]:
    """Return the places that hold a skill and its cases, which a trial must not find."""
    *_, top = upwards(skill.folder)
    home = top if (top / ".git").exists() else skill.plugin.root if skill.plugin else skill.folder
    return tuple(place.resolve() for place in (home, Path(skill.identity), case_file))


def hiding_rules(hidden: Iterable[Path], environment: Mapping[str, str]) -> list[Rule]:
    """Hide the home folder and other places, all but the programs installed there, and every file with a login."""
    folders = [place.resolve() for place in (Path.home(), *hidden)]
    programs = [folder for folder in installations(folders) if any(place in folder.parents for place in folders)]
    logins = (file for folder in programs for pattern in _LOGINS_OF_TOOLS for file in folder.glob(pattern))
    named = (
        Path(environment[name]) for name in withheld_variables(environment) if _names_login_file(environment[name])
    )
    other_hosts = (Path(home) for name in ("CODEX_HOME", "COPILOT_HOME") if (home := os.environ.get(name)))
    private = (Path(claude_config_folder()), Path(state_folder()), *other_hosts, *logins, *named)
    rules: list[Rule] = [("hide", place) for place in folders if place != place.parent]
    rules += [("read", folder) for folder in programs]
    rules += [("hide", place.resolve()) for place in private]
    return [(how, place) for how, place in rules if os.path.exists(place)]


def real_programs(names: Iterable[str]) -> list[Path]:
    """Return the programs that stand-in commands replace, wherever they are usually installed."""
    folders = (*os.get_exec_path(), "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin", "/snap/bin")
    found = (shutil.which(name, path=folder) for name in names for folder in folders if os.path.isabs(folder))
    return list(dict.fromkeys(Path(program).resolve() for program in found if program))


def sandbox_command(program: str | None, rules: Sequence[Rule], *, is_offline: bool = False) -> Iterator[str]:
    """Yield the words to put before a command. It can then write only where a rule says so."""
    if program == "bwrap":
        yield from _BUBBLEWRAP
        yield from ["--unshare-net"] if is_offline else []
        for how, place in rules:
            if how == "hide":
                yield from ("--tmpfs", str(place)) if place.is_dir() else ("--ro-bind", os.devnull, str(place))
            else:
                yield from ("--bind" if how == "write" else "--ro-bind", str(place), str(place))
    elif program:
        verbs = {
            "hide": "deny file-read-data process-exec",
            "read": "allow file-read-data process-exec",
            "write": "allow file-read-data process-exec file-write*",
        }
        own = (f"({verbs[how]} (subpath {json.dumps(str(place), ensure_ascii=False)}))" for how, place in rules)
        base = '(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))'
        keychain = '(deny mach-lookup (global-name "com.apple.SecurityServer"))'
        yield from (program, "-p", "".join((base, keychain, "(deny network*)" if is_offline else "", *own)))


def _names_login_file(value: str) -> bool:
    """Such as GOOGLE_APPLICATION_CREDENTIALS and SSH_AUTH_SOCK do. EDITOR names a program."""
    is_file = os.path.isabs(value) and os.path.exists(value) and not value.startswith("/dev/")
    return is_file and not (os.path.isfile(value) and os.access(value, os.X_OK))


def installations(hidden: Sequence[Path]) -> list[Path]:
    """Return the installations on PATH, such as pyenv's or a virtual environment. None holds a `hidden` place."""
    folders = (Path(entry).resolve() for entry in os.get_exec_path() if os.path.isabs(entry))
    found = (
        folder if any(place.is_relative_to(folder.parent) for place in hidden) else folder.parent for folder in folders
    )
    return [folder for folder in dict.fromkeys(found) if not any(place.is_relative_to(folder) for place in hidden)]
