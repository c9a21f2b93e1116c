"""How Claude gets from SKILL.md to each of a skill's reference files, examples and templates.

Each file gets one verdict, so that no two rules charge for the same file.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from skillgauge.catalog.markdown import occurrences
from skillgauge.catalog.references import REFERENCE_FOLDERS, folder_mentions, names_file
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.paths import missing_paths
from skillgauge.lint.specimens import is_named_as_specimen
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
    r"|benchmarks?|development|maintain\w*|maintenance|sources|credits|provenance|[^/]*[_-](?:summary|log))\.\w+"
    r"|(?!ref).*(?<![a-z])(?:demos?|expected)(?![a-z]).*"
)


@dataclass(frozen=True, kw_only=True)
class Reach:
    """`nested` maps a file to the page that names it. `spare` are examples and the like that nothing points to.

    `named` and `unnamed` leave both out, as they do the files that a script uses and the pages for people.
    `unread` are the files whose form does not matter, since Claude is not sent to them at all.
    """

    named: list[str]
    unnamed: list[str]
    nested: dict[str, str]
    spare: list[str]
    unread: frozenset[str] = frozenset()
    is_pointed_to: bool = True


@lru_cache(maxsize=1)  # several rules ask about one skill in turn
def reach_of(linted: LintedSkill) -> Reach:
    text, files = linted.body.markdown.text, linted.documents
    rest = [path for path in files if not names_file(text, path)]
    if not rest:
        return Reach(named=list(files), unnamed=[], nested={}, spare=[])
    folders = _NamedFolders(linted)
    # A pointer that misses its file is charged as that, and the file is not charged for being left unnamed.
    dead = [one for one in missing_paths(linted) if one.is_sure and one.path.lower().endswith(".md")]
    meant = {one.likely for one in dead}
    rest = [path for path in rest if path not in meant and not folders.picks(path)]
    rest = rest[sum(one.likely is None and not one.path.startswith("../") for one in dead) :]
    left = set(rest)
    named = [path for path in files if path not in left]
    through = _traced(linted, named, rest)
    nested = {path: page for path, page in through.items() if not (folders.holds(path) or is_named_as_specimen(path))}
    rest = [path for path in rest if path not in nested and not (path in through and is_named_as_specimen(path))]
    unread = set(rest)
    rest = [path for path in rest if not _FOR_PEOPLE.fullmatch(path) and not _is_used_by_a_script(linted, path)]
    # A folder of examples beside the skill is as likely to be there for people.
    spare = [path for path in rest if not path.startswith(REFERENCE_FOLDERS) and _in_a_folder_of_specimens(path)]
    unnamed = sorted(set(rest).difference(spare))
    is_pointed_to = bool(named or nested) or not unnamed or any(map(folders.holds, unnamed))
    unread.difference_update(unnamed if is_pointed_to else ())
    return Reach(
        named=named, unnamed=unnamed, nested=nested, spare=spare, unread=frozenset(unread), is_pointed_to=is_pointed_to
    )


class _NamedFolders:
    """What SKILL.md says of the skill's folders as wholes."""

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
            for at in islice(occurrences(text, spelling), _MOST_TRIED):
                if not re.search("[a-z0-9-]", text[at - 1 : at] + text[at + len(spelling) : at + len(spelling) + 1]):
                    return True
        return False

    def _starts_in(self, folder: str) -> tuple[str, ...] | None:
        """Return how the paths start that the mentions of a folder pick, or None when it is not mentioned."""
        if folder not in self._starts:
            ends = list(folder_mentions(self._text, folder))
            starts = (self._start_at(folder, end) for end in ends)
            self._starts[folder] = tuple(f"{folder}/{start}" for start in starts if start is not None) if ends else None
        return self._starts[folder]

    def _start_at(self, folder: str, end: int) -> str | None:
        if self._text[end - 1] == "/" and (pattern := _PATTERN.match(self._text, end)):
            return pattern[1]
        # Any other name than "references" says what a folder holds.
        if f"{folder}/" not in REFERENCE_FOLDERS:
            return ""
        paragraph = " ".join(self._linted.body.markdown.paragraph_around(end))
        is_known = language_of(paragraph, self._linted.skill.text)
        return "" if _PICKS_A_FILE.search(paragraph) or not is_known else None


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at in occurrences(path, "/")]


def _in_a_folder_of_specimens(path: str) -> bool:
    return is_named_as_specimen(f"{path.rpartition('/')[0]}/x.md")


def _traced(linted: LintedSkill, named: list[str], hidden: list[str]) -> dict[str, str]:
    """Return the page that names each hidden file which Claude can get to, in however many steps."""
    if not hidden:
        return {}
    text, pages = linted.body.markdown.text, {page.path: page for page in linted.references}
    indexes = [path for path in linted.skill.files if path.endswith("/README.md") and names_file(text, path)]
    sources = [*(pages[path] for path in named if path in pages), *map(linted.read, indexes)]
    through: dict[str, str] = {}
    hidden = hidden[:_MOST_FILES_TRACED]
    for page in sources:  # grows as files are reached
        found = [path for path in hidden if path not in through and names_file(page.markdown.text, path)]
        through |= dict.fromkeys(found, page.path)
        sources += [pages[path] for path in found if path in pages]
    return through


def _is_used_by_a_script(linted: LintedSkill, path: str) -> bool:
    folders = [folder.rpartition("/")[2] for folder in _folders_of(path) if f"{folder}/" not in REFERENCE_FOLDERS]
    marks = [mark.format(folder) for folder in folders for mark in ('"{}"', "'{}'", "/{}/", '/{}"', '"{}/')]
    return any(mark in linted.script_text for mark in (path.rpartition("/")[2], *marks))
