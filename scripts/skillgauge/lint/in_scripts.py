"""What a script lacks when it is started: a variable, a working folder, or a file outside its plugin."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillgauge.catalog.variables import VARIABLES
from skillgauge.lint.faults import Fault, text_of
from skillgauge.lint.installed import (
    why_not_installed,
)
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS
from skillgauge.lint.sites import OF_ANY_PROJECT, Site, changes_folder
from skillgauge.text.patterns import regex

_NEEDS = r"""\$\{{?{0}\}}?"?/|environ\[["']{0}["']\]|\(process\.env\.{0},|process\.env\.{0}(?: \+|\}}/)|(?:=|cd )"?\$\{{?{0}\}}?"?$"""  # noqa: E501
_SHELL_OPENS = regex(r"""(?m)(?:^\s*(?:source|\.|cat|(?:ba)?sh|python3?|node) +|\$\(cat )"?([\w.][\w./-]*\.\w+)""")
# A way up from a script's own folder: in Python, in a shell and in JavaScript.
_CLIMBS = regex(
    r"""__file__\)(?:\.\w+\(\))?\.parents\[(?P<levels>\d)\] */ *["'](?P<name>[\w./-]+)"""
    r"""|(?:dirname [^)\n]*\)"?/|__dirname, *["']|(?:require\(|from )["'])(?P<path>(?:\.\./)+[\w./-]+)"""
)
_MAY_DO_WITHOUT = regex(r"ImportError|\.exists\(|\.is_(?:dir|file)\(|existsSync|\[ -[defx] ")
_CODE_OPENS = regex(r"""\b(?:open|readFileSync)\(["']([\w.][\w./-]*\.\w+)["'](?!, *["'][wa])""")


def _code_in(file: Path, top: Path) -> str:
    source = text_of(file, top)
    return re.sub(r"\n[ \t]*(?:#|//).*", "\n", source) if len(source) < MAX_CHECKED_CHARS else ""


def faults_in_script(site: Site, file: Path, shown: str, context: str, *, is_anchored: bool) -> Iterator[Fault]:
    """Yield what a script needs and lacks when it is started from a site: a variable, or another working folder."""
    source = _code_in(file, site.top)
    fix = "Have the script find its files from its own path, or pass the folder as an argument"
    for name in (name for name in VARIABLES if name in source and name not in site.values.exported):
        needs = list(re.finditer(_NEEDS.format(name), source, re.MULTILINE))
        is_quoted = "<<" in source or (file.suffix not in (".sh", ".bash", "") and any("$" in n[0][:7] for n in needs))
        if (
            len(needs) == source.count(name)
            and not is_quoted
            and not re.search(rf"\b{name}=|KeyError", context + source)
        ):
            message = f"{shown} needs {name}, which is not set when it is run from a {site.place}"
            yield Fault("unset-variable", message, fix, file, source.count("\n", 0, needs[0].start()) + 1)
    for found in _CLIMBS.finditer(source) if site.plugin else ():
        way = "../" * int(found["levels"]) + found["name"] if found["levels"] else found["path"]
        needed = Path(os.path.normpath(file.parent / way))
        is_outside = not needed.is_relative_to(site.top) and needed not in site.top.parents
        is_missed = is_outside and needed.exists() and not _MAY_DO_WITHOUT.search(source)
        if site.plugin and is_missed and (reason := why_not_installed(needed, site.plugin, is_needed=True)):
            yield Fault("not-installed", reason.message, reason.fix, file, source.count("\n", 0, found.start()) + 1)
    opens = _SHELL_OPENS if file.suffix in (".sh", ".bash", "") and "<<" not in source else _CODE_OPENS
    for opened in (
        opens.finditer(source) if is_anchored and not (changes_folder(context) or changes_folder(source)) else ()
    ):
        path = opened[1]
        is_own = any(os.path.isfile(f"{base}/{path}") for base in (file.parent, site.skill, site.plugin and site.top))
        is_found = site.project and os.path.exists(site.project / path)
        if is_own and not is_found and (not OF_ANY_PROJECT.fullmatch(path) or os.path.isfile(file.parent / path)):
            message = f"{shown} looks for {path} in the user's working folder, where the file is not"
            yield Fault("wrong-folder", message, fix, file, source.count("\n", 0, opened.end()) + 1)
