"""What a rule looks at: one skill, with its files read at most once and only when asked for."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from skillgauge.catalog.markdown import Markdown, count_lines
from skillgauge.catalog.references import documents, is_template
from skillgauge.catalog.skill import Skill
from skillgauge.catalog.target import Group
from skillgauge.lint.findings import Overlap
from skillgauge.lint.samples import is_sample
from skillgauge.settings.files import LinkLeadsOut, Unreadable, upwards
from skillgauge.text.patterns import regex

# Rules read this much of a text, which bounds the time that any file can take.
MAX_CHECKED_CHARS = 256 * 1024
_MENTIONS_IN_A_SKILL_ON_SKILLS = 8
_MOST_SCRIPTS_READ = 50
_MOST_FILES_READ = 500
# Binary and generated files, and tests, which hold bad examples on purpose.
_NOT_READ = regex(
    r"(?i)(?:^|/)(?:evals?|evaluations|(?:__)?tests?(?:__)?|testdata|fixtures|[^/]*-workspace)/|(?:^|/)(?:self)?test_|[._]test\.\w+$"
    r"|\.(?:png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|[ot]tf|mp[34]|wav|(?:doc|xls|ppt)x|pyc|min\.js|lock)$"
)
_MARKED_NAME = regex(r"`([a-z0-9][a-z0-9_-]*)")
SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1")


@dataclass(frozen=True, kw_only=True, eq=False)
class SkillPage:
    """The body of SKILL.md, or a reference file.

    `path` is relative to the skill. `cut` says that `markdown` holds only the start of a huge text, while `lines`
    counts all of it.
    """

    path: str
    markdown: Markdown
    lines: int
    cut: bool
    unreadable: str | None = None


def make_page(path: str, text: str, first_line: int = 1, unreadable: str | None = None) -> SkillPage:
    markdown = Markdown(text[:MAX_CHECKED_CHARS], first_line)
    cut = len(text) > MAX_CHECKED_CHARS
    return SkillPage(path=path, markdown=markdown, lines=count_lines(text), cut=cut, unreadable=unreadable)


def teaches_skills(text: str) -> bool:
    """Tell whether a text is about writing skills, so that the paths and names in it are likely to be examples."""
    return text.count("SKILL.md") >= _MENTIONS_IN_A_SKILL_ON_SKILLS


@lru_cache(maxsize=64)  # `group` keeps an answer from outliving one reading of the files
def _folders_holding(name: str, start: str, group: object) -> list[str]:
    return [str(above) for above in upwards(Path(start)) if os.path.exists(f"{above}/{name}")]


@dataclass(frozen=True, kw_only=True, eq=False)
class LintedSkill:
    """A skill under inspection.

    `siblings` are the skills of its group, by name. `overlaps` are the overlapping pairs that it is part of.
    `hosts` are those that the user named, if any.
    """

    skill: Skill
    siblings: Mapping[str, Sequence[Skill]] = field(default_factory=dict)
    overlaps: Sequence[Overlap] = ()
    group: Group | None = None
    hosts: Sequence[str] | None = None

    @cached_property
    def body(self) -> SkillPage:
        return make_page(self.skill.file_name, self.skill.front.body, self.skill.front.body_line)

    @cached_property
    def lowered_body(self) -> str:
        return self.body.markdown.text.lower()

    @cached_property
    def documents(self) -> tuple[str, ...]:
        """The reference files and the templates."""
        return documents(self.skill)

    @cached_property
    def references(self) -> list[SkillPage]:
        return [self.read(path) for path in self.documents if not is_template(path)]

    @cached_property
    def script_text(self) -> str:
        """The skill's scripts and its .gitignore as one text, to look for the files that they read or write."""
        paths = [path for path in self.skill.files if path.endswith((*SCRIPT_ENDINGS, ".gitignore"))]
        used = [path for path in paths if not path.startswith(("test", "eval"))]
        return "\n".join(self.read(path).markdown.text for path in used[:_MOST_SCRIPTS_READ])

    @cached_property
    def shipped_texts(self) -> dict[str, str]:
        """The text files that go to the skill's users, by their path in the skill. SKILL.md comes first."""
        texts = {self.skill.file_name: self.skill.text[:MAX_CHECKED_CHARS]}
        texts |= {page.path: page.markdown.text for page in self.references}
        others = [path for path in self.skill.files if path not in texts and not _NOT_READ.search(path)]
        for path in others[:_MOST_FILES_READ]:
            with suppress(Unreadable):
                texts[path] = self.skill.read(path)[:MAX_CHECKED_CHARS]
        return texts

    @cached_property
    def teaches_skills(self) -> bool:
        return teaches_skills(self.body.markdown.text)

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset((*self.skill.files, self.skill.file_name))

    @cached_property
    def folders(self) -> frozenset[str]:
        """The folders at the top of the skill."""
        return frozenset(path.partition("/")[0] for path in self.skill.files if "/" in path)

    @cached_property
    def named_siblings(self) -> list[Skill]:
        """The siblings that the body marks as names, as with backticks. A bare name may be an ordinary word."""
        marked = self.body.markdown.text.replace("/", "`").replace(":", "`").replace("*", "`")  # one mark is quicker
        names = self.siblings.keys() & set(_MARKED_NAME.findall(marked))
        return [sibling for name in names for sibling in self.siblings[name] if sibling is not self.skill]

    def lies_above(self, path: str) -> bool:
        """Tell whether a path leads somewhere from a folder above the skill's, in its repository."""
        folders = _folders_holding(path.partition("/")[0], os.path.dirname(self.skill.folder), self.group or self)
        is_found = "\0" not in path and any(os.access(f"{folder}/{path}", os.F_OK) for folder in folders)
        return is_found and not os.path.lexists(self.skill.folder / ".git")

    def is_sample(self, page: SkillPage) -> bool:
        """Tell whether a page is an example, a template or a prompt."""
        return page is not self.body and is_sample(page.path, page.markdown, self.body.markdown)

    def has(self, path: str) -> bool:
        """Tell whether a path leads somewhere from the skill's folder, as written or as the folder's links resolve."""
        whole = f"{self.skill.folder}/{path}"
        is_on_disk = os.path.exists(whole) or (".." in path and os.path.exists(os.path.normpath(whole)))
        return is_on_disk or path in self.skill.edited

    def read(self, path: str) -> SkillPage:
        try:
            return make_page(path, self.skill.read(path))
        except LinkLeadsOut:  # Claude Code can read it, so it costs no points; `link-leads-out` names it
            return make_page(path, "", unreadable=None if self.has(path) else "is a link to a file that is gone")
        except Unreadable as error:
            return make_page(path, "", unreadable=error.reason)
