"""Where a path leads when it is used, and whether what lies there is installed and can run.

A text is full of examples. So a path in one counts only when the files show what it was meant to lead to.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from skillgauge.catalog.automatic import Automatic, automatic_in_group, automatic_in_skill, project_servers
from skillgauge.catalog.markdown import Markdown
from skillgauge.catalog.skill import Skill, entries, is_skills_folder
from skillgauge.catalog.target import Group
from skillgauge.catalog.variables import DATA, PROJECT, ROOT, SKILL, VARIABLES, Place, values_in
from skillgauge.lint.faults import Fault, lines_with, text_of
from skillgauge.lint.in_scripts import faults_in_script
from skillgauge.lint.installed import (
    links_saved_as_text,
    places_of_links,
    why_not_installed,
    why_not_started,
    with_real_case,
)
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, SCRIPT_ENDINGS, LintedSkill
from skillgauge.lint.sites import INSTALLED, OF_ANY_PROJECT, Site, changes_folder
from skillgauge.lint.uses import GUARDED, PathUse, is_meant, uses_in_command, uses_in_text
from skillgauge.settings.severity import Severity
from skillgauge.text.patterns import regex

_ROOTED = ("CLAUDE_", "SKILL_", "PLUGIN_", ".claude/")
_MOST_SCRIPTS = 50
_MADE_UP = regex(r"(?i)claude_(?:skill|plugin|project)\w*|(?:skill|plugin)_(?:dir|root|path)")
_PUTS_IN = r"(?i)\b(?:cp|ln|mkdir|cop(?:y|ies|ied)|install(?:s|ed)?|write|create|save) [^\n]{0,120}"
_MADE_LATER = regex(r"(?:^|/)(?:node_modules|\.?venv)/")


@lru_cache(maxsize=16)
def _home(folder: Path) -> Path | None:
    return folder.parent if is_skills_folder(folder) else None


def _scripts_among(paths: Iterable[str]) -> list[str]:
    scripts = (path for path in paths if path.endswith(SCRIPT_ENDINGS) or path.startswith("scripts/"))
    return [path.rpartition("/")[2] for path in islice(scripts, _MOST_SCRIPTS)]


@lru_cache(maxsize=16)
def _shared_scripts(top: Path) -> list[str]:
    """Return the names of the scripts at the top of a plugin, and in the folders there."""
    folders = (str(top), *(entry.path for entry in entries(top) if entry.name != "skills" and entry.name[0] != "."))
    return _scripts_among(entry.name for folder in folders for entry in entries(folder))


def path_faults(checked: LintedSkill | Group) -> Iterator[Fault]:
    """Yield the faults in the paths of a skill, or of what a group's skills share."""
    if isinstance(checked, Group):
        yield from _in_group(checked)
        return
    skill, body = checked.skill, checked.body.markdown
    yield from links_saved_as_text(
        skill.folder / path for path, text in checked.shipped_texts.items() if len(text) < 200 and "/" in text
    )
    pages = [page for page in checked.references if any(sign in page.markdown.text for sign in _ROOTED)]
    # Only a line with one of these can hold a fault, and most skills have none.
    signs = [*_ROOTED, *_scripts_among(skill.files)]
    if skill.plugin:
        way_out = "../" * (len(skill.folder.parts) - len(skill.plugin.root.parts) + 1)
        signs += (way_out, *_shared_scripts(skill.plugin.root))
    signs = [sign for sign in signs if sign in skill.text]
    if ".claude/" in signs:
        signs.remove(".claude/")
        signs += {found[0] for found in INSTALLED.finditer(skill.text)}
    if not (signs or pages or "hooks" in skill.front.fields):
        return
    home = None if skill.plugin else _home(skill.folder.parent)
    site = Site(place="skill", file=skill.file, plugin=skill.plugin, home=home, skill=skill.folder)
    yield from _in_member(site, skill, body, signs)
    for found in automatic_in_skill(skill) if "hooks" in skill.front.fields else ():
        yield from _in_command(replace(site, place="skill's hook"), found, skill.text[: skill.front.body_start])
    for page in pages:
        if page.path.rpartition("/")[2] in body.text and not checked.is_sample(page):
            of_page = replace(site, place="reference file", file=skill.folder / page.path)
            yield from _in_text(of_page, page.markdown, _ROOTED, body.text)


def _in_group(group: Group) -> Iterator[Fault]:
    site = Site(place="hook", file=group.root, plugin=group.plugin, home=None if group.plugin else _home(group.root))
    yield from links_saved_as_text(places_of_links(group.root))
    signs = (*_ROOTED, "!`", "skills/", *_shared_scripts(site.top)) if group.components else ()
    for member in group.components:
        place: Place = "agent" if member.kind == "agents" else "command"
        body = Markdown(member.front.body[:MAX_CHECKED_CHARS], member.front.body_line)
        yield from _in_member(replace(site, place=place, file=member.file), member, body, signs)
    is_a_plugin_too = site.project and os.path.exists(site.project / ".claude-plugin")
    servers = project_servers(site.project) if site.project and not is_a_plugin_too else ()
    for found in (*automatic_in_group(group), *servers):
        if found.kind in ("hook", "server", "monitor"):
            yield from _in_command(replace(site, place=found.kind, file=found.file), found, text_of(found.file))
    for file in sorted((group.root / "bin").glob("*")) if group.plugin else ():  # Claude Code puts these on PATH
        called = (re.search(rf"(?m)(?:`|^){re.escape(file.name)}[ `]", skill.text) for skill in group.skills)
        faults = list(_of_file(replace(site, place="command", file=file), file, next(uses_in_command("./x")), 1))
        yield from faults if faults and any(called) else ()


def _in_member(site: Site, member: Skill, body: Markdown, signs: Iterable[str]) -> Iterator[Fault]:
    yield from _in_text(site, body, signs)
    for use in uses_in_command(grants) if "CLAUDE_" in (grants := member.front.text("allowed-tools")) else ():
        if use.variable in VARIABLES and not _is_replaced(site, use) and use.written not in body.text:
            line = member.front.line_of("allowed-tools")
            fault = _unset(site, use, site.meant(use.path), line)
            yield replace(fault, message=f"{fault.message}, so the entry grants nothing", severity="warning", edit=None)


def _is_replaced(site: Site, use: PathUse) -> bool:
    return use.start == f"${{{use.variable}}}" and use.variable in site.values.replaced


def _in_command(site: Site, found: Automatic, source: str) -> Iterator[Fault]:
    """Yield the faults in the command of a hook, a server or a monitor. `source` is the text that declares it."""
    if not isinstance(found.settings.get("command"), str):
        return
    command, settings = found.text[:2000], found.settings
    has_no_shell = (site.place == "server" or "args" in settings) and not re.search(r'"-l?c"', command)
    if has_no_shell and re.match(r"[\w.-]+ +\S", program := str(settings["command"])):
        message = f'no shell splits "{program[:60]}", so it is taken for the name of one program'
        fix = 'Keep only the program in "command", and list the rest in "args"'
        yield Fault("broken-path", message, fix, site.file, next(iter(lines_with(source, program[:20])), 1))
    uses = list(uses_in_command(command))
    for value in env.values() if isinstance(env := settings.get("env"), dict) else ():
        uses += (use._replace(how="argument") for use in uses_in_command(str(value)[:500]) if use.variable in VARIABLES)
    own_lines = lines_with(source, json.dumps(settings["command"], ensure_ascii=False))
    for use in uses:
        lines = lines_with(source, use.written) or lines_with(source, use.path or use.start)[:1] or [found.line or 1]
        lines = own_lines if own_lines and use.written in str(settings["command"]) else lines
        is_expanded = use.variable in site.values.exported and not use.is_literal
        if has_no_shell or "hook" not in site.place:
            is_set = _is_replaced(site, use) or (is_expanded and not has_no_shell)
        else:
            is_set = is_expanded or (use.variable in site.values.exported and use.how == "argument")
        # Claude Code refuses to start a hook that has one of these, wherever in the command it stands.
        is_refused = "hook" in site.place and use.start in (f"${{{ROOT}}}", f"${{{DATA}}}")
        if GUARDED.search(command) and (is_set or not is_refused):
            continue
        for line in lines:
            yield from _of_use(site, use, line, is_set=is_set, context=command, is_sure=True)


def _in_text(site: Site, page: Markdown, signs: Iterable[str], skill_text: str = "") -> Iterator[Fault]:
    """Yield the faults in a text that Claude follows. `skill_text` is the SKILL.md that Claude has read before it."""
    sound: set[object] = set()  # a script is often run many times in the same way
    for use in uses_in_text(page, signs):
        if (same := (use.written, use.how, use.program, "!`" in page.around(use.offset)[0])) in sound:
            continue
        if not (use.start or use.is_run or use.how == "read" or use.path.startswith(("../", ".claude/"))):
            continue
        before = page.around(use.offset)[0]
        block = page.block_at(use.offset)
        is_inline = site.place in ("skill", "command") and (block.language == "!" if block else "!`" in before)
        if (is_inline and site.place == "skill" and not use.start and not INSTALLED.match(use.path)) or (
            use.variable and re.search(rf"\b{use.variable}\b(?![}}\"]*/|:-)", skill_text)  # SKILL.md explains it
        ):
            continue  # `inline-shell-path` has the first
        is_set, line = _is_replaced(site, use), page.line_at(use.offset)
        faults = list(_of_use(site, use, line, is_set=is_set, context=page.text, is_sure=is_inline))
        sound |= set() if faults else {same}
        for fault in faults if faults and is_meant(page, use) else ():
            if fault.rule == "broken-path" and re.search(r"2>/dev/null|\|\|", page.around(use.offset)[1]):
                continue  # the command expects that the file may be absent
            # Claude may work out a path that it is only to read, or whose start SKILL.md has shown it.
            is_only_named = use.how == "text" or (use.how == "read" and not use.program and not is_inline)
            is_mild = fault.rule != "not-installed" and (is_only_named or (use.start and use.start in skill_text))
            yield replace(fault, severity="warning") if is_mild else fault


def _of_use(site: Site, use: PathUse, line: int, *, is_set: bool, context: str, is_sure: bool) -> Iterator[Fault]:
    """Follow one path. It `is_sure` when no model stands between it and the shell."""
    if is_set:
        if base := site.folder(use.variable):
            yield from _of_file(site, Path(os.path.normpath(base / use.path)), use, line, context)
        elif use.variable == PROJECT and site.plugin:
            yield from _from_elsewhere(site, use, line, context, is_sure=is_sure)
        elif use.variable == DATA and use.is_run and site.plugin and (meant := site.meant(use.path)):
            message = f"{use.start} starts empty, so {use.path} is there only once something has copied it"
            fault = _moved("wrong-folder", message, site, use, site.spelling(meant), line)
            is_copied = re.search(r"\bcp ", context + "".join(map(text_of, site.plugin.hook_files)))
            yield from [] if is_copied else [replace(fault, severity="warning", edit=None)]
    elif use.variable and _MADE_UP.fullmatch(use.variable):
        yield from _without_value(site, use, line, context, is_sure=is_sure)
    elif not use.start or (use.start in ("~", "$HOME", "${HOME}") and INSTALLED.match(use.path)):
        yield from _from_elsewhere(site, use, line, context, is_sure=is_sure)
    elif site.is_text and site.skill and use.is_run and os.path.isfile(site.skill / use.path):
        yield from _of_file(site, site.skill / use.path, use._replace(start=""), line, context)  # Claude fills it in


def _without_value(site: Site, use: PathUse, line: int, context: str, *, is_sure: bool) -> Iterator[Fault]:
    name, is_own = use.variable, use.variable.upper().startswith("CLAUDE_")
    if re.search(rf"\b{name}=" if is_own or is_sure else rf"\b{name}\b(?![}}\"]*/)", context):
        return  # the text gives it a value, or says what it means
    if use.default is not None:
        if not re.fullmatch(r"|\$PWD|\$\(pwd\)|[\w.][\w./-]*", use.default) or name == PROJECT:
            return
        if name == DATA or (site.project and os.path.exists(f"{site.project}/{use.default.strip('$PWD')}/{use.path}")):
            return
    meant = site.meant(use.path, is_of_a_skill=name == SKILL) if use.path else None
    is_used = use.path or use.program
    is_surely_used = is_sure and (is_used or use.start in (f"${{{ROOT}}}", f"${{{DATA}}}"))
    may_be_an_example = site.place == "reference file" or re.search(r"[Hh]ook|SKILL\.md|\[ -[nz] ", context)
    if meant or is_surely_used or (is_used and use.how != "text" and name in VARIABLES and not may_be_an_example):
        fault = _unset(site, use, meant, line)
        if is_own or is_sure:
            yield fault
        elif use.is_run:  # Claude may fill it in, and so may other hosts, which know no CLAUDE_ variable
            yield replace(fault, severity="warning", edit=None)


def _unset(site: Site, use: PathUse, meant: Path | None, line: int) -> Fault:
    where, right = f"a {'project' if site.home else 'plugin'}'s {site.place}", site.spelling(meant) if meant else None
    if use.variable in site.values.replaced:
        cause = "is not filled in between single quotes" if use.is_literal and not site.is_text else ""
        cause = cause or f"is not filled in: in {where} only the spelling ${{{use.variable}}} is"
        base = site.folder(use.variable)
        if not right or (base and os.path.exists(base / use.path)):
            right = f"${{{use.variable}}}/{use.path}".removesuffix("/")
    elif use.variable in VARIABLES:
        is_anywhere = not values_in(site.place, in_project=False).replaced.count(use.variable)
        cause = f"has no value in {f'a {site.place}' if is_anywhere else where}".replace("a agent", "an agent")
    else:
        cause = "is not one of Claude Code's variables"
    if use.is_literal and not site.is_text:
        return Fault("unset-variable", f"{use.start} {cause}", f'Write "{right}", in double quotes', site.file, line)
    return _moved("unset-variable", f"{use.start} {cause}", site, use, right, line)


def _moved(rule: str, message: str, site: Site, use: PathUse, right: str | None, line: int) -> Fault:
    """Return a fault whose repair is another spelling of the path."""
    if not right:
        fix = "Give the path in SKILL.md, where variables are filled in" if site.place == "reference file" else ""
        usable = " or ".join(f"${{{name}}}" for name in site.values.replaced if name != DATA)
        return Fault(rule, message, fix or f"Start the path from {usable or 'the working folder'}", site.file, line)
    right += "/" if use.path.endswith("/") and not right.endswith("/") else ""
    quote = (
        use.written.removeprefix(use.start)[:1].strip("/") if use.start else ""
    )  # one that closes after the variable
    if use.is_literal and "hook" in site.place:
        return Fault(rule, message, f'Write "{right}", in double quotes', site.file, line)
    edit = use.written, right.replace("/", f"{quote}/", 1) if "/" in right else right + quote
    return Fault(rule, message, f"Write {right}", site.file, line, edit=edit)


def _from_elsewhere(site: Site, use: PathUse, line: int, context: str, *, is_sure: bool) -> Iterator[Fault]:
    """Follow a path that starts in the user's working folder or home."""
    path, is_home = use.path.removeprefix("./"), bool(use.start) and use.variable != PROJECT
    is_installed = INSTALLED.match(path)
    if site.is_text and not is_sure and site.skill and not use.start:  # Claude is told the skill's folder
        file = os.path.normpath(f"{site.skill}/{path}")
        if (use.is_run or path.startswith("../")) and os.path.isfile(file):
            yield from _of_file(site, Path(file), use, line, context)
        if os.path.exists(file) or path.startswith("../"):
            return
    if not (is_installed or use.is_run or (is_sure and use.how == "read") or site.place == "server"):
        return
    if not (site.plugin or site.home) or (
        not is_installed and (OF_ANY_PROJECT.fullmatch(path) or changes_folder(context))
    ):
        return
    if use.how == "directly" and "/" not in use.written:  # it is looked for on PATH
        if not site.is_text and site.plugin and os.path.isfile(in_bin := site.plugin.root / "bin" / path):
            message = f"the plugin's bin/ is not on the PATH of a {site.place}, so {path} is not found"
            yield replace(_moved("wrong-folder", message, site, use, site.spelling(in_bin), line), edit=None)
        return
    start = (site.home.parent if site.home and not site.project else None) if is_home else site.project
    meant = site.meant(path)
    if start and (os.path.exists(start / path) or (is_installed and use.is_run and not meant)):
        if use.is_run and (is_installed or not site.is_text):
            yield from _of_file(site, start / path, use, line, context)
    elif meant and os.path.isfile(meant) and (site.plugin or site.home) and not _is_given_rightly(site, meant, context):
        whose = "home" if is_home else "working"
        message = f"{use.written} is looked for in the user's {whose} folder, where the file is not"
        fault = _moved("wrong-folder", message, site, use, site.spelling(meant), line)
        is_own = is_installed or (site.skill and f"skills/{site.skill.name}/" in path)
        if is_installed and site.is_text and re.search(_PUTS_IN + re.escape(is_installed[0][:-1]), context):
            is_of_skills = is_installed[0].endswith(("skills/", "plugins/"))  # that may tell of another way to install
            yield from [replace(fault, edit=None, severity="warning")] if is_of_skills else []
        elif (is_own and (use.is_run or use.how == "read")) or not site.is_text:
            yield replace(fault, edit=None) if use.variable == PROJECT and not is_installed else fault
        elif use.how != "argument":  # the user's project may have such a file too
            yield replace(fault, edit=None, severity=None if is_sure else "warning")


def _is_given_rightly(site: Site, file: Path, context: str) -> bool:
    """Tell whether a text has the path in a way that works too, so that the other is for another kind of install."""
    return site.is_text and (site.spelling(file) or "\0") in context


def _of_file(site: Site, file: Path, use: PathUse, line: int, context: str = "") -> Iterator[Fault]:
    """Yield what keeps a path that starts in the right folder from working."""
    is_needed = use.is_run or use.how == "read"
    is_left_to_others = site.is_text and site.skill and use.variable in (ROOT, SKILL)  # as `missing-script`
    if _MADE_LATER.search(use.path) or (is_left_to_others and not os.path.exists(file)):
        return
    if (real := with_real_case(file, site.top)) != file:
        yield from () if is_left_to_others else _missing(site, use, line, real)
    elif reason := site.plugin and why_not_installed(file, site.plugin, is_needed=is_needed):
        severity: Severity | None = None if reason.is_sure and (use.start or is_needed) else "warning"
        yield Fault("not-installed", reason.message, reason.fix, site.file, line, severity=severity)
    elif use.is_run and os.path.isfile(file):
        shown = os.path.relpath(file, site.skill or site.top)
        is_verbatim = not site.is_text or use.written.startswith(("$", "."))  # or else Claude may name an interpreter
        if (
            use.how == "directly"
            and os.name == "posix"
            and not os.stat(file).st_mode & 0o100
            and "chmod " not in context
        ):
            fix = "Set the run bit with chmod +x and commit the mode, or name the interpreter in the command"
            if site.place == "skill" and (is_verbatim or text_of(file, site.top).startswith("#!")):
                message = f"SKILL.md runs {shown} directly, with no run bit set"
                yield Fault("script-not-executable", message, fix, site.file, line, "error" if use.start else None)
            elif is_verbatim:
                message = f"{site.subject} runs {use.path or shown}, which is not executable"
                yield Fault(site.rule_for_files, message, fix, site.file, line)
        yield from why_not_started(file, shown, use.program, site.top, is_verbatim=is_verbatim)
        yield from faults_in_script(site, file, shown, context, is_anchored=bool(use.start))


def _missing(site: Site, use: PathUse, line: int, real: Path | None) -> Iterator[Fault]:
    """Yield the fault of a path that leads nowhere. `real` is the file in another letter case."""
    meant = real or site.meant(use.path)
    may_be_made = site.is_text and use.variable == PROJECT and not (meant or INSTALLED.match(use.path))
    is_a_page = use.how == "text" and use.path.endswith(".md") and use.variable != PROJECT
    if (use.is_run or use.how == "read" or is_a_page or real) and not may_be_made:
        message = f"{site.subject} {'runs' if use.is_run else 'reads'} {use.path}, which does not exist"
        right = site.spelling(meant) if meant else None
        fault = _moved(site.rule_for_files, message + (" in that letter case" if real else ""), site, use, right, line)
        fault = fault if right else replace(fault, fix="Add the file, or correct the path")
        yield fault if real or not meant or use.is_run else replace(fault, edit=None)
