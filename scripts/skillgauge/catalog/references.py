"""A skill's reference files, and whether a text names them."""

import os
import unicodedata
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote

from skillgauge.catalog.markdown import occurrences
from skillgauge.catalog.skill import SKILL_FILE, Skill
from skillgauge.text.patterns import regex

REFERENCE_FOLDERS = ("references/", "reference/", "refs/")

_MARKDOWN = (".md", ".markdown", ".mdx", ".MD")
_OTHER_FOLDER = regex(
    r"(?:evals?|evaluations|tests?|testdata|scripts|outputs?|[^/]*-workspace)/|(?:.*/)?(?:assets|fixtures)/|(?:.*/)?\."
)
_OTHER_FILE = regex(
    r"(?:readme|licen[cs]e|changelog|copying)(?:[._-].*)?"
    r"|notices?|third.party.(?:notices|licenses)|contributing|code.of.conduct|authors|skill.card|todo"
)
_TEMPLATE = regex(r"(?:^|/)(?:templates?/|template[._-][^/]*$)|(?:^|[/._-])(?:template|tmpl)\.\w+$")
_FILES_FOR_PEOPLE = frozenset({"SECURITY", "CLAUDE", "AGENTS", "GEMINI", "HISTORY", "CHANGES", "ATTRIBUTION"})
_PATH_ENDING = regex(r"[A-Za-z0-9_./\\-]*")
_IN_A_NAME = regex(r"[A-Za-z0-9_-]")
_WHOLE_FOLDER = regex(r"/(?:[\w-]{0,40}[*<{\[$]|\.?(?![\w.%-])|(?=[^\x00-\x7f])(?![\w/-]{1,80}\.[a-z]))")
_WORD_FOR_FOLDER = regex(
    r"[ *-]{0,3}(?:(?:sub)?(?:folder|director)|Ordner|Verzeichnis|mappe|目[录錄]|文件夹|フォルダ|ディレクトリ|폴더)"
)
_MOST_MENTIONS_TRIED = 200


def reference_files(skill: Skill) -> tuple[str, ...]:
    """Return those of `documents` that Claude is meant to read, and not to fill in."""
    return tuple(path for path in documents(skill) if not is_template(path))


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(path.lower()))


def documents(skill: Skill) -> tuple[str, ...]:
    """Return the Markdown that is there for Claude beside SKILL.md, as sorted relative paths.

    Left out are evals, output assets, pages for people such as a README, and other skills in the folder. Where the
    skill is also the root of a repository or plugin, a file outside references/ counts only if named.
    """
    found = [path for path in skill.files if path.endswith(_MARKDOWN)]
    other_skills = tuple(path.removesuffix(SKILL_FILE) for path in found if path.endswith(f"/{SKILL_FILE}"))
    found = [path for path in found if _is_reference(path) and not path.startswith(other_skills)]
    if any(not path.startswith(REFERENCE_FOLDERS) for path in found) and _is_a_root(skill):
        found = [path for path in found if path.startswith(REFERENCE_FOLDERS) or names_file(skill.text, path)]
    return tuple(found)


def _is_reference(path: str) -> bool:
    return not (is_for_people(path) or _OTHER_FOLDER.match(path.lower()))


def is_for_people(path: str) -> bool:
    """Tell whether a file is a README, a licence or the like."""
    stem = os.path.splitext(path.rpartition("/")[2])[0]
    return stem in _FILES_FOR_PEOPLE or bool(_OTHER_FILE.fullmatch(stem.lower()))


def _is_a_root(skill: Skill) -> bool:
    return any(os.path.lexists(f"{skill.folder}/{mark}") for mark in (".git", ".github", ".claude-plugin"))


def names_file(text: str, path: str) -> bool:
    """Tell whether a text names a file: by its path, with any prefix, or by its name alone."""
    folder, _, name = path.rpartition("/")
    parent = folder.rpartition("/")[2]
    for spelling in _spellings(name):
        for offset in islice(occurrences(text, spelling), _MOST_MENTIONS_TRIED):
            if text.endswith(f"{parent}/", 0, offset) or _stands_alone(text, offset):
                return True
            if parent and text.endswith(f"{parent}\\", 0, offset):
                return True
    return False


def _stands_alone(text: str, offset: int) -> bool:
    """Tell whether a file name is neither the end of a longer name nor inside some other folder."""
    prefix = _PATH_ENDING.match(text[max(0, offset - 8) : offset][::-1])
    return not (prefix and prefix[0].strip("./\\"))


def _spellings(name: str) -> set[str]:
    if name.isascii() and " " not in name:
        return {name, name.replace("_", "\\_")}
    composed = unicodedata.normalize("NFC", name)  # macOS may store a name decomposed
    return {name, composed, quote(os.fsencode(composed)), composed.replace(" ", "%20")}


def folder_mentions(text: str, folder: str) -> Iterator[int]:
    """Yield where each mention of a whole folder ends: `rules/`, `rules/*.md`, `rules/<topic>.md`, "rules folder"."""
    name = folder.rpartition("/")[2]
    for start in islice(occurrences(text, name), _MOST_MENTIONS_TRIED):
        end = start + len(name)
        if _IN_A_NAME.match(text[start - 1 : start]):
            continue
        is_a_path = text[start - 1 : start] in ("`", "/") and text.startswith(("`", ")"), end)
        if _WHOLE_FOLDER.match(text, end):
            yield end + 1
        elif is_a_path or _WORD_FOR_FOLDER.match(text, end):
            yield end
