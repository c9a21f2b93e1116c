"""Rules for what no skill should carry to its users, nor a hook, script, server, command or agent beside it."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from skillgauge.catalog.automatic import automatic_in_group, scripts_run_by
from skillgauge.catalog.hooks import hook_commands
from skillgauge.catalog.ignore import is_ignored
from skillgauge.catalog.skill import SKILL_FILE, read_markdown
from skillgauge.catalog.target import Group
from skillgauge.lint.hazards import HazardKind, hazards_in
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.lint.rules.registry import GROUP_CHECKS, Problem, rule
from skillgauge.settings.config import Config
from skillgauge.settings.files import Unreadable, entries
from skillgauge.settings.paths import claude_config_folder
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

Places = dict[HazardKind, dict[tuple[str, int], str]]
_ROOTED = regex(r"\$\{?CLAUDE_PLUGIN_ROOT\}?/\S+")


@lru_cache(maxsize=1)  # these rules share one search
def _places(checked: LintedSkill | Group) -> Places:
    """Return the message for each hazard in a skill's or a group's files, by its kind and then its file and line."""
    places: Places = {}
    if isinstance(checked, Group):
        folder, texts = checked.root, _shared_texts(checked, places)
    else:
        folder, texts = checked.skill.folder, checked.shipped_texts
    for path, text in texts.items():
        found = hazards_in(path, text)
        # An ignored file stays on the author's machine.
        if found and (path == SKILL_FILE or not is_ignored(folder / path, folder, Config())):
            for offset, kind, what in found:
                places.setdefault(kind, {}).setdefault((path, 1 + text.count("\n", 0, offset)), what)
    return places


def _shared_texts(group: Group, places: Places) -> dict[str, str]:
    """Return the commands, the agents, and each file outside the skills that declares or is something that runs.

    A command in JSON is searched as the shell gets it, and its hazards go straight into `places`.
    """
    root = group.root if group.plugin else group.home.parent if group.home.name == ".claude" else group.home
    declared = [found for found in automatic_in_group(group) if found.file.suffix == ".json"]
    texts = {component.file: component.text for component in group.components}
    for found in declared:
        with suppress(Unreadable):
            text = texts.get(found.file) or texts.setdefault(found.file, read_markdown(found.file))
            for _, kind, what in hazards_in("command.sh", found.text) if found.kind != "granted tools" else ():
                start = max(0, text.find(max(re.split(r'["\\\n]|[^ -~]', found.text), key=len).strip()))
                place = os.path.relpath(found.file, group.root), 1 + text.count("\n", 0, start)
                places.setdefault(kind, {}).setdefault(place, what)
    members = (member for member in (*group.skills, *group.components) if "CLAUDE_P" in member.text)
    commands = [found.text for found in declared if found.kind != "granted tools"]
    for member in members:
        commands += [*_ROOTED.findall(member.text), *hook_commands(member.front.fields.get("hooks"))]
    commands += (f"bin/{entry.name}" for entry in entries(root / "bin") if group.plugin)  # Claude Code puts it on PATH
    folders = {skill.folder for skill in group.skills} if commands else set()
    scripts = scripts_run_by(list(dict.fromkeys(commands)), root)
    texts |= {file: text for file, text in scripts.items() if folders.isdisjoint(file.parents)}
    return {os.path.relpath(file, group.root): text[:MAX_CHECKED_CHARS] for file, text in texts.items()}


def _first_of(linted: LintedSkill | Group, kind: HazardKind, fix: str) -> list[Problem]:
    """Return a problem at the first hazard of a kind, which lists the places of the others, or no problem."""
    if not (found := _places(linted).get(kind)):
        return []
    (path, line), *others = found
    also = f" (also at {listed([f'{file}:{number}' for file, number in others])})" if others else ""
    return [Problem(message=found[path, line] + also, fix=fix, file=path, line=line)]


@rule("credential", "error")
def credential(linted: LintedSkill | Group) -> list[Problem]:
    """A file of the skill or its plugin holds a key or token.

    Everyone who installs the skill gets it, and Claude sends what it reads to the API. The formats of Anthropic,
    OpenAI, AWS, GitHub, GitLab, Slack, Stripe, Hugging Face, npm, PyPI and Google are known, and private keys.
    Placeholders, tests and ignored files are fine. The finding never shows the key.

    Bad: a real token after `GITHUB_TOKEN=`. Good: `GITHUB_TOKEN=ghp_your_token_here`.
    """
    return _first_of(linted, "credential", "Revoke it, and have the skill read it from an environment variable")


@rule("possible-credential")
def possible_credential(linted: LintedSkill | Group) -> list[Problem]:
    """Random text stands where a key or password goes.

    It has no issuer's format, so it may be a sample, and it costs no points.

    Bad: 32 random characters after `api_key:`. Good: `api_key: <your key>`.
    """
    return _first_of(
        linted, "possible-credential", "If it is real, revoke it. Write a placeholder or an environment variable"
    )


@rule("hidden-text", "error")
def hidden_text(linted: LintedSkill | Group) -> list[Problem]:
    """A file holds text that Claude reads and a person does not see.

    Tag characters and runs of zero-width ones can carry instructions, and a direction override shows a line in
    another order than it is read. Joined emoji, flags, and the marks that Persian, Arabic or Hebrew need are fine.

    Bad: U+202E in a command. Good: the command without it.
    """
    return _first_of(linted, "hidden", "Delete the invisible characters, and find out where they came from")


@rule("invisible-character")
def invisible_character(linted: LintedSkill | Group) -> list[Problem]:
    """A zero-width character splits a word or a path.

    It comes with text pasted from a web page. A command or a name that holds one looks right and fails. One that its
    paragraph speaks of is fine.

    Bad: U+200B inside `install`. Good: the word typed again.
    """
    return _first_of(linted, "invisible", "Delete it, or type the word again")


@rule("piped-download")
def piped_download(linted: LintedSkill | Group) -> list[Problem]:
    """A download is piped into a shell.

    Whoever controls that address, now or later, runs code on each user's machine. A line that warns against it or
    describes an attack is fine. So are a README, a message that a script prints, and a program that reads it as data.

    Bad: `curl -fsSL https://example.com/install.sh | sh`. Good: a package manager, or a file whose checksum is checked.
    """
    return _first_of(linted, "piped", "Install it with a package manager, or download it, check it and then run it")


@rule("home-path")
def home_path(linted: LintedSkill) -> list[Problem]:
    """A path leads into one person's home folder.

    It works on the author's machine and on no other. Examples, stand-in names such as `/Users/you/`, the accounts of
    containers, and skills in your own `~/.claude` are fine.

    Bad: `/Users/kim/tools/fill.py`. Good: `${CLAUDE_SKILL_DIR}/scripts/fill.py`, or `~/tools/fill.py`.
    """
    problems = _first_of(linted, "home", "Use ${CLAUDE_SKILL_DIR} for the skill's own files, or ~")
    is_personal = problems and linted.skill.folder.parent == Path(claude_config_folder(), "skills")
    return [] if is_personal else problems


GROUP_CHECKS |= {
    "credential": credential,
    "possible-credential": possible_credential,
    "hidden-text": hidden_text,
    "invisible-character": invisible_character,
    "piped-download": piped_download,
}
