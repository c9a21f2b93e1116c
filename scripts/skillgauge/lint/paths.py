"""The paths that a skill's text gives, and which of them lead nowhere.

Most paths in a skill are about the user's project, or are examples. A path counts here only when it has to mean a file
that comes with the skill. The skill's files decide that where they can, since that works in any language. Otherwise the
words round the path do.
"""

import difflib
import os
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from skillgauge.catalog.markdown import SHELLS, occurrences
from skillgauge.catalog.references import names_file
from skillgauge.lint.linted_skill import SCRIPT_ENDINGS, LintedSkill, SkillPage
from skillgauge.lint.purpose import Purpose, purpose_at
from skillgauge.lint.wording import language_of
from skillgauge.text.patterns import regex

_BUNDLED_FOLDERS = ("references", "scripts", "assets")
_SKILL_DIR, _PLUGIN_ROOT = "${CLAUDE_SKILL_DIR}/", "${CLAUDE_PLUGIN_ROOT}/"
_DATA_ENDINGS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".yaml", ".yml", ".db", ".sqlite", ".log")
_MOST_TRIED = 500
_MOST_MENTIONS = 20
_MOST_FILES_COMPARED = 200

# Anchored on the slash, since one literal character is by far the fastest thing to search for.
_AFTER_A_PREFIX = regex(
    r"/(?<=[s}]/)(?:(?<=(references)/)|(?<=(scripts)/)|(?<=(assets)/)"
    r"|(?<=(\$\{CLAUDE_SKILL_DIR\})/)|(?<=(\$\{CLAUDE_PLUGIN_ROOT\})/))"
)
_FILE_PATH = regex(r"[\w./@+-]{0,200}\.[A-Za-z][A-Za-z0-9]{0,7}(?![A-Za-z0-9_/*<{$\[-]|\.[\w*<{])")
_EMPHASISED = regex(r"\*[^\s*]{1,250}(?=\*+(?![\w./]\w))")
_CONTINUES_A_PATH = regex(r"[A-Za-z0-9_./\\>}*~$-]")
_NOT_A_LOCAL_FILE = regex(r"^[#/~@]|[:<>{}$*|…\[\"']|\.\.\.|^www\.|^[\w-]+\.(?:com|org|net|io|dev)\b")
_HAS_FILE_ENDING = regex(r"(?:\.[A-Za-z][A-Za-z0-9]{0,7}|/)$")
_PLACEHOLDER = regex(
    r"(?i:path/to|(?<![a-z])(?:foo|bar|baz|xxx+|your|my|filename|(?:file|script|skill|topic)[_-]name)(?![a-z])"
    r"|(?:^|/)(?:file|url|link|name|something)\.)|YYYY|NNN|XX"
)
_OF_A_PROJECT = regex(r"\.\w|(?:docs?|src|app|lib|packages|tests?|specs?)/|(?:CLAUDE|AGENTS|README|CONTRIBUTING)\.md")
_RUNS_THE_FILE = regex(
    r"(?i)(?:\b(?:run|execute|call|use|bundled|python3?|bash|sh|node|führe|kjør)|运行|执行)"
    r"(?: the)?(?: script)?[ :`./]*$"
)
_NO_SEPARATORS = str.maketrans("", "", "-_ ")
_NAME_LIKE = regex(r"[a-z0-9][a-z0-9_-]*")
_BACKSLASH_RUN = regex(r"\\[\w.-]{1,100}+(?:[\\/]{1,2}[\w.-]{1,100}+){0,10}+")
_PATH_START = regex(r"(?:\$\{CLAUDE_SKILL_DIR\}|[A-Za-z0-9_.%:$~/\\-])*$")
_WINDOWS = regex(r"(?i)windows|powershell|\bcmd\b|backslash|\b(?:not|never|bad|wrong|avoid|instead of)\b|[❌✗]")


class PathMention(NamedTuple):
    """A path as written at an offset of a page. `path` is what it means, relative to the skill's folder.

    Of a path that leads nowhere, `likely` is the bundled file that it probably means, and `is_sure` is false when it
    may be a file that the skill writes, or the user's.
    """

    page: SkillPage
    offset: int
    written: str
    path: str
    is_link: bool = False
    is_sure: bool = True
    likely: str | None = None

    @property
    def line(self) -> int:
        return self.page.markdown.line_at(self.offset)


def dead_links(linted: LintedSkill, page: SkillPage) -> Iterator[PathMention]:
    """Yield the Markdown links of a page that lead to no file, each destination once."""
    markdown, base = page.markdown, posixpath.dirname(page.path)
    dead = set()
    for offset, written in islice(markdown.link_targets(), _MOST_TRIED):
        if written in dead or (not base and written in linted.files):
            continue
        target = written.partition("#")[0].partition("?")[0].replace("\\_", "_").replace("\\", "/")
        path = _expanded(linted, target)
        if path is None:
            if _NOT_A_LOCAL_FILE.search(target) or not _HAS_FILE_ENDING.search(target):
                continue
            path = posixpath.normpath(posixpath.join(base, target))
        elif not _FILE_PATH.fullmatch(path):
            continue
        # Claude also finds a file that a reference gives relative to the skill.
        if _exists(linted, path) or (base and _exists(linted, target)) or _PLACEHOLDER.search(target):
            continue
        if markdown.span_at(offset) is not None or not markdown.in_prose(offset):
            continue
        if purpose_at(markdown, offset, written) in ("written", "other") and not _is_a_typo(linted, path):
            continue
        dead.add(written)
        if target[0] == "$" or target.startswith("../") or not _lies_elsewhere(linted, page, offset, target):
            is_sure, likely = _is_own_link(linted, path, target), _likely_file(linted, path)
            yield PathMention(page, offset, written, path, is_link=True, is_sure=is_sure, likely=likely)


def _is_own_link(linted: LintedSkill, path: str, target: str) -> bool:
    """Tell whether a link means a file of the skill, and not one in an absent tree such as the user's project."""
    if target[0] != "$" and _OF_A_PROJECT.match(path):
        return path.partition("/")[0] in linted.folders or _is_a_typo(linted, path)
    tree = re.match(r"(?:\.\./){2,}+[^/]+/", path)
    return target[0] == "$" or not tree or linted.has(tree[0])


@lru_cache(maxsize=1)  # several rules ask about one skill in turn
def missing_paths(linted: LintedSkill) -> list[PathMention]:
    """Return each path in SKILL.md that leads nowhere, once: the links, and the bundled files named outside links."""
    found: dict[str, PathMention] = {}
    for mention in (*dead_links(linted, linted.body), *_missing_files(linted)):
        found.setdefault(mention.path, mention)
    # Where one file of a folder is surely gone, its neighbours are gone for the same reason.
    emptied = {path.rpartition("/")[0] for path, mention in found.items() if mention.is_sure}
    missing = [
        mention._replace(is_sure=True) if not mention.is_sure and path.rpartition("/")[0] in emptied else mention
        for path, mention in found.items()
    ]
    meant = {mention.likely for mention in missing}
    return [*missing, *(mention for mention in _in_the_wrong_case(linted) if mention.likely not in meant)]


def _missing_files(linted: LintedSkill) -> Iterator[PathMention]:
    """Yield the bundled files that SKILL.md names outside links and that do not exist, each once."""
    page, text = linted.body, linted.body.markdown.text
    absent: dict[str, list[PathMention]] = {}
    for slash in islice(_AFTER_A_PREFIX.finditer(text), 4 * _MOST_TRIED):
        prefix = slash[slash.lastindex or 0] + "/"
        emphasis = _EMPHASISED.match(text, max(0, slash.end() - len(prefix) - 1))
        rest = _FILE_PATH.match(text, slash.end(), emphasis.end() if emphasis else len(text))
        if not rest or (written := prefix + rest[0]) in linted.files:
            continue
        offset = slash.end() - len(prefix)
        start = offset - 2 if text.endswith("./", 0, offset) else offset
        if start and not emphasis and (_CONTINUES_A_PATH.match(text, start - 1) or text.endswith("](", 0, start)):
            continue
        path = _expanded(linted, written) if prefix[0] == "$" else written
        if path and not text.startswith(("](", "`]("), rest.end()) and (path in absent or not _exists(linted, path)):
            absent.setdefault(path, []).append(PathMention(page=page, offset=offset, written=written, path=path))
    for mentions in absent.values():
        if not _PLACEHOLDER.search(mentions[0].path) and (missing := _best_mention(linted, mentions[:_MOST_MENTIONS])):
            yield missing


def _best_mention(linted: LintedSkill, mentions: list[PathMention]) -> PathMention | None:
    """Return the mention that best shows an absent file to be the skill's own, or None if it is not."""
    markdown, path = linted.body.markdown, mentions[0].path
    possible = (mention for mention in mentions if _could_be_bundled(linted, mention))
    first = next(possible, None)
    if not first or (first.written[0] != "$" and _lies_elsewhere(linted, first.page, first.offset, path)):
        return None
    # Outside its own folder a skill keeps nothing for a later step to read, so the first mention decides.
    mentions, candidates = ([first], [first]) if path.startswith("../") else (mentions, [first, *possible])
    purposes = {mention: purpose_at(markdown, mention.offset, mention.written) for mention in mentions}
    candidates = [mention for mention in candidates if purposes[mention] not in ("written", "other")]
    if candidates and _is_a_typo(linted, path):
        return candidates[0]._replace(likely=_likely_file(linted, path))
    # What is written in one place may be read in another.
    if not candidates or "written" in purposes.values() or _is_where_a_copy_goes(linted, first):
        return None
    may_be_made = not path.endswith(SCRIPT_ENDINGS) and _is_handled_by_a_script(linted, path)
    sure = (mention for mention in candidates if _is_surely_own(linted, mention, purposes[mention]))
    best, likely = None if may_be_made else next(sure, None), _likely_file(linted, path)
    if path.endswith(_DATA_ENDINGS):  # skills keep their state in such files, whatever verb they use for that
        if not (best or likely or {"read", "stated"}.intersection(purposes.values())):
            return None
        best = best if len(mentions) == 1 or "unknown" not in purposes.values() else None
    return (best or candidates[0])._replace(is_sure=bool(best), likely=likely)


def _is_where_a_copy_goes(linted: LintedSkill, mention: PathMention) -> bool:
    """Tell whether the skill keeps a file of that name in another folder, and speaks of that folder too."""
    top, name, text = mention.path.partition("/")[0], mention.path.rpartition("/")[2], mention.page.markdown.text
    return any(
        not source.startswith(f"{top}/") and f"{folder}/" in text
        for source in linted.skill.files
        if f"/{name}" in source
        for folder in source.removesuffix(mention.path).split("/")[:-1]
    )


def _is_handled_by_a_script(linted: LintedSkill, path: str) -> bool:
    """Tell whether a script has a file as a value or a target, and not merely in a comment or a message."""
    name, text = path.rpartition("/")[2], linted.script_text
    return name in text and bool(re.search(rf"""(?m)(?:["'=]|> ?|^)[\w${{}}./-]*{re.escape(name)}(?:["']|$)""", text))


def _could_be_bundled(linted: LintedSkill, mention: PathMention) -> bool:
    """Tell whether a path could mean a file of the skill, going by its folder and by where it stands."""
    markdown, written = mention.page.markdown, mention.written
    folder = written.partition("/")[0]
    if written.startswith(_PLUGIN_ROOT):
        in_code_too = not mention.path.startswith("../")
    else:
        in_code_too = written.startswith(_SKILL_DIR) or (folder == "scripts" and folder in linted.folders)
    if written[0] != "$" and folder not in linted.folders and folder != "references":
        before, after = markdown.around(mention.offset)
        next_words = after[len(written) :][:30]
        if not (_RUNS_THE_FILE.search(before) or "を実行" in next_words or "실행" in next_words):
            return False
    if written[0] != "$" and linted.teaches_skills:
        return False
    block = markdown.block_at(mention.offset)
    return in_code_too and block.language in SHELLS if block else markdown.in_prose(mention.offset)


def _is_surely_own(linted: LintedSkill, mention: PathMention, purpose: Purpose) -> bool:
    """Tell whether a path is to be read, is listed among the skill's files, or lies in one of its folders."""
    if purpose == "read":
        return True
    markdown, offset = mention.page.markdown, mention.offset
    if markdown.lead_in(offset):
        start, end = markdown.text.rfind("\n\n", 0, offset), markdown.text.find("\n\n", offset)
        items = markdown.text[max(start, 0) : end if end >= 0 else None]
        if any(path in items for path in linted.skill.files[:_MOST_FILES_COMPARED] if "/" in path):
            return True
    # In an unknown language, the sentence may well say that the file is to be written.
    is_placed = purpose == "labelled" or mention.written[0] == "$" or mention.path.partition("/")[0] in linted.folders
    is_own = purpose == "stated" or (is_placed and not mention.path.endswith(_DATA_ENDINGS))
    return is_own and bool(language_of("".join(markdown.paragraph_around(offset)), linted.skill.text))


def _lies_elsewhere(linted: LintedSkill, page: SkillPage, offset: int, path: str) -> bool:
    """Tell whether a path is found from the plugin, the repository, or a sibling that the text names."""
    if linted.lies_above(path):
        return True
    if len(linted.siblings) < 2:
        return False
    nearby = linted.siblings.keys() & _NAME_LIKE.findall("".join(page.markdown.paragraph_around(offset)).lower())
    siblings = (*linted.named_siblings, *(sibling for name in nearby for sibling in linted.siblings[name]))
    return any(os.path.exists(f"{sibling.folder}/{path}") for sibling in siblings if sibling is not linted.skill)


def _in_the_wrong_case(linted: LintedSkill) -> Iterator[PathMention]:
    """Yield the mentions of files that SKILL.md names only in another letter case."""
    page, text = linted.body, linted.body.markdown.text
    for path in linted.documents[:_MOST_FILES_COMPARED]:
        if path.rpartition("/")[2] in text or len(linted.lowered_body) != len(text):
            continue
        for offset in islice(occurrences(linted.lowered_body, path.lower()), _MOST_MENTIONS):
            written = text[offset : offset + len(path)]
            if not names_file(text[max(0, offset - 8) : offset + len(path)], written) or written in linted.files:
                continue
            is_own = purpose_at(page.markdown, offset, path) not in ("written", "other")
            if is_own and page.markdown.in_prose(offset):
                yield PathMention(page=page, offset=offset, written=written, path=written, likely=path)
                break


def _is_a_typo(linted: LintedSkill, path: str) -> bool:
    """Tell whether a path differs from a bundled file's only in letter case and separators."""
    letters = path.lower().translate(_NO_SEPARATORS)
    return any(file.lower().translate(_NO_SEPARATORS) == letters for file in linted.skill.files[:_MOST_FILES_COMPARED])


def _likely_file(linted: LintedSkill, path: str) -> str | None:
    """Return the bundled file that a wrong path probably means: one of the same name, or of nearly the same path."""
    files, name = linted.skill.files, path.rpartition("/")[2].lower()
    moved = [file for file in files if file.rpartition("/")[2].lower() == name]
    close = moved or (files and difflib.get_close_matches(path, files[:_MOST_FILES_COMPARED], n=1, cutoff=0.9))
    return close[0] if close else None


def _expanded(linted: LintedSkill, target: str) -> str | None:
    """Return a path that starts with a variable as Claude Code fills it in, relative to the skill."""
    skill = linted.skill
    if target.startswith(_SKILL_DIR):
        return target.removeprefix(_SKILL_DIR)
    if target.startswith(_PLUGIN_ROOT) and skill.plugin:
        whole = f"{skill.plugin.root}/{target.removeprefix(_PLUGIN_ROOT)}"
        up = "../" * (len(skill.folder.parts) - len(skill.plugin.root.parts))
        is_own = whole.startswith(f"{skill.folder}/")
        return whole.removeprefix(f"{skill.folder}/") if is_own else up + target.removeprefix(_PLUGIN_ROOT)
    return None


def _exists(linted: LintedSkill, path: str) -> bool:
    if path in linted.files:
        return True
    top, is_nested, _ = path.partition("/")
    if is_nested and top in _BUNDLED_FOLDERS and not (top in linted.folders or top in linted.files or ".." in path):
        return path.endswith("/") and linted.has(path)
    if linted.has(path):  # macOS also finds a file in the wrong letter case, and Linux does not
        return path.lower() not in map(str.lower, linted.files)
    if path.isascii() and "%" not in path:
        return False
    return any(linted.has(normalize(form, unquote(path))) for form in ("NFC", "NFD"))


def backslash_paths(linted: LintedSkill, page: SkillPage) -> Iterator[PathMention]:
    """Yield the paths to bundled files that have backslashes. Windows' own paths, and examples, are left alone."""
    markdown, text = page.markdown, page.markdown.text
    if "\\" not in text:
        return
    runs = (run for run in _BACKSLASH_RUN.finditer(text) if "." in run[0].rstrip("."))
    for run in islice(runs, _MOST_TRIED):
        start = _PATH_START.search(text[max(0, run.start() - 100) : run.start()])
        prefix = start[0] if start else ""
        written, offset = (prefix + run[0]).rstrip("."), run.start() - len(prefix)
        slashed = with_slashes(written)
        path = slashed.removeprefix(_SKILL_DIR).removeprefix("./")
        if "\\" not in written.replace("\\_", "_") or not _FILE_PATH.fullmatch(path):
            continue
        exists = linted.files & {path, posixpath.normpath(posixpath.join(posixpath.dirname(page.path), path))}
        is_link = text.endswith("](", 0, offset) and markdown.span_at(offset) is None
        if not (exists or is_link or path.partition("/")[0] in _BUNDLED_FOLDERS):
            continue
        block = markdown.block_at(offset)
        is_meant = not (exists and block.language in SHELLS) if block else not markdown.in_prose(offset)
        if not is_meant and (is_link or not _WINDOWS.search(markdown.around(offset)[0][-60:])):
            yield PathMention(page=page, offset=offset, written=written, path=path)


def with_slashes(path: str) -> str:
    return re.sub(r"[\\/]+", "/", path)
