"""The paths that a skill's text gives, and which of them lead nowhere.

Most paths in a skill are about the user's project, or are examples. One counts here only when it has to mean a file
that comes with the skill.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from skillgauge.catalog.markdown import SHELLS, Markdown
from skillgauge.catalog.patterns import regex
from skillgauge.lint.linted_skill import LintedSkill, SkillPage

_BUNDLED_FOLDERS = ("references", "scripts", "assets")
_SKILL_DIR, _PLUGIN_ROOT = "${CLAUDE_SKILL_DIR}/", "${CLAUDE_PLUGIN_ROOT}/"
_MOST_TRIED = 500

# Anchored on the slash, since one literal character is by far the fastest thing to search for.
_AFTER_A_PREFIX = regex(
    r"/(?<=[s}]/)(?:(?<=(references)/)|(?<=(scripts)/)|(?<=(assets)/)"
    r"|(?<=(\$\{CLAUDE_SKILL_DIR\})/)|(?<=(\$\{CLAUDE_PLUGIN_ROOT\})/))"
)
_FILE_PATH = regex(r"[\w./@+-]{0,200}\.[A-Za-z][A-Za-z0-9]{0,7}(?![A-Za-z0-9_/*<{$\[-]|\.[\w*<{])")
_CONTINUES_A_PATH = regex(r"[A-Za-z0-9_./\\>}*~$-]")
_NOT_A_LOCAL_FILE = regex(r"^[#/~@]|[:<>{}$*|…\[\"']|\.\.\.|^www\.|^[\w-]+\.(?:com|org|net|io|dev)\b")
_HAS_FILE_ENDING = regex(r"(?:\.[A-Za-z][A-Za-z0-9]{0,7}|/)$")
_PLACEHOLDER = regex(r"(?i:path/to|(?<![a-z])(?:foo|bar|baz|xxx+|your|my|filename)(?![a-z]))|YYYY|NNN|XX")
_NOT_A_POINTER = regex(
    r"(?i)\bexamples?\W{0,3}:|\b(?:for example|for instance|e\.g\.|such as|would|could|might|if (?:it |there|present)"
    r"|z\. ?b\.|f\.eks)|例如|例えば|比如|例[:：]|예:"
)
_MAKES_THE_FILE = regex(
    r"(?i)\b(?:creat|writ|sav|generat|add|mov|put|stor|output|produc|renam|copy|never|not|don't)(?:e|es|s|ed|ing)?\b"
    r"(?:[^.;]|\.\w){0,60}$|(?:创建|生成|写入|保存|输出)[^。]{0,30}$"
)
_SENDS_TO_THE_FILE = regex(
    r"(?i)(?<!not )(?<!n't )(?<!never )\b(?:read|see|consult|load|follow|run|refer to|open|check|us(?:e|ing)|per)\b"
    r"[^.;]{0,16}(?:\./)?$"
)
_MAKES_THE_FILE_AFTER = regex(r"`? ?(?:[をにへ].{0,6}(?:作成|生成|保存|出力|書)|[을를에].{0,6}(?:생성|저장|작성))")
_USES_THE_FILE = regex(
    r"(?i)(?:\b(?:run|execute|call|use|bundled|python3?|bash|sh|node|führe|kjør)|运行|执行)"
    r"(?: the)?(?: script)?[ :`./]*$"
)
_OTHER_SKILL = regex(r"[ `(]/[a-z][\w-]*:[a-z][\w-]*")
_EXAMPLE_HEADING = regex(r"(?i)^(?:\W*(?:bad|good|wrong)\b|.*\b(?:example|template|sample|mistake)\b)|例$")
_BACKSLASH_RUN = regex(r"\\[\w.-]{1,100}+(?:[\\/]{1,2}[\w.-]{1,100}+){0,10}+")
_PATH_START = regex(r"(?:\$\{CLAUDE_SKILL_DIR\}|[A-Za-z0-9_.%:$~/\\-])*$")
_WINDOWS = regex(r"(?i)windows|powershell|\bcmd\b|backslash|\b(?:not|never|bad|wrong|avoid|instead of)\b|[❌✗]")


@dataclass(frozen=True, kw_only=True)
class PathMention:
    """A path as written at an offset of a page. `path` is what it means, relative to the skill's folder."""

    page: SkillPage
    offset: int
    written: str
    path: str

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
        if markdown.span_at(offset) is None and markdown.in_prose(offset) and not _is_example(markdown, offset):
            dead.add(written)
            yield PathMention(page=page, offset=offset, written=written, path=path)


def missing_files(linted: LintedSkill) -> list[PathMention]:
    """Return the bundled files that SKILL.md names outside links, and that are not there."""
    page, text = linted.body, linted.body.markdown.text
    found: dict[str, PathMention] = {}
    for slash in islice(_AFTER_A_PREFIX.finditer(text), 4 * _MOST_TRIED):
        prefix = slash[slash.lastindex or 0] + "/"
        rest = _FILE_PATH.match(text, slash.end())
        if not rest or (written := prefix + rest[0]) in linted.files or written in found:
            continue
        offset = slash.end() - len(prefix)
        start = offset - 2 if text.endswith("./", 0, offset) else offset
        if start and (_CONTINUES_A_PATH.match(text, start - 1) or text.endswith("](", 0, start)):
            continue
        path = _expanded(linted, written) if prefix[0] == "$" else written
        if path and not _exists(linted, path) and not _PLACEHOLDER.search(written):
            mention = PathMention(page=page, offset=offset, written=written, path=path)
            if _must_be_bundled(linted, mention):
                found[written] = mention
    return list(found.values())


def _must_be_bundled(linted: LintedSkill, mention: PathMention) -> bool:
    markdown, offset, written = mention.page.markdown, mention.offset, mention.written
    before, after = markdown.around(offset)
    after = after[len(written) :]
    if _MAKES_THE_FILE_AFTER.match(after) or after.startswith(("](", "`](")):
        return False
    folder = written.partition("/")[0]
    if written.startswith(_PLUGIN_ROOT):
        in_code_too = not mention.path.startswith("../")
    else:
        in_code_too = written.startswith(_SKILL_DIR) or (folder == "scripts" and folder in linted.folders)
    if written[0] != "$" and not _reads_as_own(linted, folder, before, after):
        return False
    block = markdown.block_at(offset)
    if not (in_code_too and block.language in SHELLS if block else markdown.in_prose(offset)):
        return False
    is_made = _MAKES_THE_FILE.search(before[-80:]) and not _SENDS_TO_THE_FILE.search(before[-40:])
    if is_made or _is_example(markdown, offset):
        return False
    return written[0] == "$" or not _lies_elsewhere(linted, written, before + after)


def _reads_as_own(linted: LintedSkill, folder: str, before: str, after: str) -> bool:
    """Tell whether a relative path means the skill's folder, and not the user's project or some other skill."""
    if linted.teaches_skills or _OTHER_SKILL.search(before):
        return False
    if folder in linted.folders or folder == "references":
        return True
    return bool(_USES_THE_FILE.search(before)) or any(verb in after[:30] for verb in ("を実行", "실행"))


def _lies_elsewhere(linted: LintedSkill, path: str, line: str) -> bool:
    """Tell whether a path is found from the plugin, the repository, or a sibling that the same line names."""
    siblings = (linted.siblings[word][0].folder for word in re.findall(r"[a-z0-9-]+", line) if word in linted.siblings)
    return any(os.path.exists(f"{folder}/{path}") for folder in (*linted.surroundings, *siblings))


def _is_example(markdown: Markdown, offset: int) -> bool:
    line = markdown.around(offset)[0][-200:]
    before = line[-len(line.rpartition(". ")[2]) - 6 :]  # the sentence so far, and room for a closing "e.g. "
    return bool(_NOT_A_POINTER.search(before) or _EXAMPLE_HEADING.search(markdown.heading_above(offset)))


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
    if path in linted.files or linted.has(path):
        return True
    if path.isascii() and "%" not in path:
        return False
    from unicodedata import normalize
    from urllib.parse import unquote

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
