"""How Claude gets from SKILL.md to each of a skill's reference files, examples and templates.

Each file falls into one class, so that no two rules take points for the same file.
"""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from skillgauge.catalog.markdown import occurrences
from skillgauge.catalog.references import REFERENCE_FOLDERS, folder_mentions, names_file
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.paths import missing_paths
from skillgauge.lint.samples import is_named_as_sample
from skillgauge.lint.wording import language_of
from skillgauge.text.patterns import regex

_MOST_FILES_TRACED = 200
_MOST_TRIED = 50
_STEM_MARKS = ("`{}`", "| {} |", "**{}**", "- {}\n")
_PATTERN = regex(r"([\w-]{0,40})[*<{\[$]")
_PICKS_A_FILE = regex(
    r"(?i)\b(?:match\w*|correspond\w*|relevant|appropriate|applicable|named (?:after|for)|each|every|all|per|pick"
    r"|choose|grep|search|passend\w*|entsprechend\w*|jeweil\w*|jede\w?|alle|tilsvarende|riktige?|aktuelle?|passer"
    r"|hver)\b|対応|該当|応じ|合う|すべて|全て|各|[对對相][应應]|匹配|所有|按|해당|맞는|모든"
)
# Pages on installing and maintaining the skill, and its recorded results. SKILL.md may name one, and need not.
_FOR_PEOPLE = regex(
    r"(?i)(?:docs?/)?(?:how.to.use|install\w*|quick.?start|getting.started|setup.guide|roadmap|release.notes"
    r"|benchmarks?|spec|evals?|development|maintain\w*|maintenance|sources|credits|provenance|[^/]*[_-](?:summary|log))\.\w+"
    r"|(?!ref).*(?<![a-z])(?:demos?|expected)(?![a-z]).*"
)
_SAYS_FOR_PEOPLE = regex(
    r"(?i)\b(?:maintainers?|contributors|maintain\w* th(?:is|e) skill|not (?:read|loaded) (?:at|by))\b|维护者|メンテナ"
)
_NAME_PATTERN = regex(r"/([\w-]{1,40}[-_])[*<{\[]")


class Reach(NamedTuple):
    """A skill's reference files and templates, sorted by how Claude can find them.

    SKILL.md points to those in `named`, and nothing to those in `unnamed`. `nested` maps a file that only another page
    names to that page. The `doubtful` ones, which nothing points to, may be for people. Pages for people, and files
    that a script uses, are in none of these. The form of the `unread` files does not matter, since Claude is never sent
    to them. `is_pointed_to` is false when SKILL.md mentions neither any reference file nor their folder.
    """

    named: list[str]
    unnamed: list[str]
    nested: dict[str, str]
    doubtful: list[str]
    unread: frozenset[str] = frozenset()
    is_pointed_to: bool = True


@lru_cache(maxsize=1)  # several rules ask about one skill in turn
def reach_of(linted: LintedSkill) -> Reach:
    text, files = linted.body.markdown.text, linted.documents
    rest = [path for path in files if not names_file(text, path)]
    if not rest:
        return Reach(named=list(files), unnamed=[], nested={}, doubtful=[])
    folders = _NamedFolders(linted)
    # A dead link costs points already, so the file that it meant does not also count as unnamed.
    dead = [mention for mention in missing_paths(linted) if mention.is_sure and mention.path.lower().endswith(".md")]
    meant = {mention.likely for mention in dead}
    rest = [path for path in rest if path not in meant and not folders.picks(path)]
    rest = rest[sum(mention.likely is None and not mention.path.startswith("../") for mention in dead) :]
    left = set(rest)
    named = [path for path in files if path not in left]
    for_people = {path for path in rest if _is_for_people(linted, path)}
    through = _naming_pages(linted, named, [path for path in rest if path not in for_people]) if rest else {}
    nested = {path: page for path, page in through.items() if not (folders.holds(path) or is_named_as_sample(path))}
    rest = [path for path in rest if path not in nested and not (path in through and is_named_as_sample(path))]
    unread = set(rest)
    rest = [path for path in rest if path not in for_people and not _is_used_by_a_script(linted, path)]
    doubtful = list(filter(_may_be_for_people, rest))
    unnamed = sorted(set(rest).difference(doubtful))
    is_pointed_to = bool(named or nested) or not unnamed or any(map(folders.holds, unnamed))
    unread.difference_update(unnamed if is_pointed_to else ())
    return Reach(named, unnamed, nested, doubtful, frozenset(unread), is_pointed_to)


def _is_for_people(linted: LintedSkill, path: str) -> bool:
    """Tell whether a page is for the skill's maintainers, by its name or by how it opens."""
    opening = "" if path.startswith(REFERENCE_FOLDERS) else linted.shipped_texts.get(path, "")[:400]
    return bool(_FOR_PEOPLE.fullmatch(path) or _SAYS_FOR_PEOPLE.search(opening))


class _NamedFolders:
    """The folders that SKILL.md mentions as a whole, as in "read the matching file in references/"."""

    def __init__(self, linted: LintedSkill) -> None:
        self._linted, self._text = linted, linted.body.markdown.text
        self._starts: dict[str, tuple[str, ...] | None] = {}

    def holds(self, path: str) -> bool:
        """Tell whether SKILL.md names a folder that a file is in."""
        return any(self._starts_in(folder) is not None for folder in _folders_of(path))

    def picks(self, path: str) -> bool:
        """Tell whether SKILL.md names a file's folder, and gives Claude a way to choose the file from it."""
        folders = _folders_of(path)
        if any(path.startswith(self._starts_in(folder) or ()) for folder in folders):
            return True
        stem = path.rpartition("/")[2].rpartition(".")[0]
        if folders and f"{folders[-1]}/" in self._text and any(mark.format(stem) in self._text for mark in _STEM_MARKS):
            return True
        return len(stem) > (2 if stem.isascii() else 1) and self.holds(path) and self._has_words(stem)

    def _has_words(self, stem: str) -> bool:
        text, words = self._linted.lowered_body, stem.lower()
        for spelling in {words, re.sub("[-_]", " ", words)}:
            for start in islice(occurrences(text, spelling), _MOST_TRIED):
                neighbours = text[start - 1 : start] + text[start + len(spelling) : start + len(spelling) + 1]
                if not re.search("[a-z0-9-]", neighbours):
                    return True
        return False

    def _starts_in(self, folder: str) -> tuple[str, ...] | None:
        """Return the prefixes of the paths that the mentions of a folder stand for, or None if it has no mention."""
        if folder not in self._starts:
            ends = list(folder_mentions(self._text, folder))
            starts = (self._start_at(folder, end) for end in ends)
            self._starts[folder] = tuple(f"{folder}/{start}" for start in starts if start is not None) if ends else None
        return self._starts[folder]

    def _start_at(self, folder: str, end: int) -> str | None:
        """Return the prefix of the file names that the mention ending at `end` stands for, or None if for none."""
        if self._text[end - 1] == "/" and (pattern := _PATTERN.match(self._text, end)):
            return pattern[1]
        # Any other name than "references" says what a folder holds.
        if f"{folder}/" not in REFERENCE_FOLDERS:
            return ""
        paragraph = " ".join(self._linted.body.markdown.paragraph_around(end))
        is_known = language_of(paragraph, self._linted.skill.text)
        return "" if _PICKS_A_FILE.search(paragraph) or not is_known else None


def _folders_of(path: str) -> list[str]:
    return [path[:slash] for slash in occurrences(path, "/")]


def _may_be_for_people(path: str) -> bool:
    """A folder of examples may be, and so may a name in capitals, a habit both for notes and for references."""
    is_a_sample = not path.startswith(REFERENCE_FOLDERS) and is_named_as_sample(f"{path.rpartition('/')[0]}/x.md")
    return is_a_sample or bool(re.fullmatch(r"(?!REF)[A-Z][A-Z\d_-]+\.md", path))


def _naming_pages(linted: LintedSkill, named: list[str], unnamed: list[str]) -> dict[str, str]:
    """Map each unnamed file that Claude can reach through other pages, in any number of steps, to its page."""
    text, pages = linted.body.markdown.text, {page.path: page for page in linted.references}
    indexes = [path for path in linted.skill.files if path.endswith("/README.md") and names_file(text, path)]
    sources = [*(pages[path] for path in named if path in pages), *map(linted.read, indexes)]
    through: dict[str, str] = {}
    unnamed = unnamed[:_MOST_FILES_TRACED]
    for page in sources:  # grows as files are reached
        source, left = page.markdown.text, [path for path in unnamed if path not in through]
        starts = tuple(_NAME_PATTERN.findall(source)) if left else ()
        found = [path for path in left if path.rpartition("/")[2].startswith(starts) or names_file(source, path)]
        through |= dict.fromkeys(found, page.path)
        sources += [pages[path] for path in found if path in pages]
    return through


def _is_used_by_a_script(linted: LintedSkill, path: str) -> bool:
    folders = [folder.rpartition("/")[2] for folder in _folders_of(path) if f"{folder}/" not in REFERENCE_FOLDERS]
    marks = [mark.format(folder) for folder in folders for mark in ('"{}"', "'{}'", "/{}/", '/{}"', '"{}/')]
    return any(mark in linted.script_text for mark in (path.rpartition("/")[2], *marks))
