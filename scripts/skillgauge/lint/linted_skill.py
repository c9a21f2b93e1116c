"""What a rule looks at: one skill, with its files read at most once and only when asked for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillgauge.catalog.markdown import Markdown, count_lines
from skillgauge.catalog.references import names_file, names_folder, reference_files
from skillgauge.catalog.skill import Group, Skill
from skillgauge.lint.findings import Overlap
from skillgauge.settings.files import LinkLeadsOut, Unreadable, upwards

# Rules read this much of a text, which bounds the time that any file can take.
MAX_CHECKED_CHARS = 256 * 1024
_MENTIONS_IN_A_SKILL_ON_SKILLS = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class SkillPage:
    """The body of SKILL.md or a reference file. `path` is relative to the skill, and `lines` counts all of it."""

    path: str
    markdown: Markdown
    lines: int
    cut: bool
    unreadable: str | None = None


def make_page(path: str, text: str, first_line: int = 1, unreadable: str | None = None) -> SkillPage:
    markdown = Markdown(text[:MAX_CHECKED_CHARS], first_line)
    cut = len(text) > MAX_CHECKED_CHARS
    return SkillPage(path=path, markdown=markdown, lines=count_lines(text), cut=cut, unreadable=unreadable)


@dataclass(frozen=True, kw_only=True, eq=False)
class LintedSkill:
    """A skill under inspection. `siblings` are its group's skills by `name`, and `overlaps` those that it is in."""

    skill: Skill
    siblings: Mapping[str, Sequence[Skill]] = field(default_factory=dict)
    overlaps: Sequence[Overlap] = ()
    group: Group | None = None

    @cached_property
    def body(self) -> SkillPage:
        return make_page(self.skill.file_name, self.skill.front.body, self.skill.front.body_line)

    @cached_property
    def references(self) -> list[SkillPage]:
        return [self.read(path) for path in reference_files(self.skill)]

    @cached_property
    def unnamed(self) -> list[str]:
        """The reference files that SKILL.md does not name. A bare stem counts where its folder is named."""
        text = self.body.markdown.text
        paths = [page.path for page in self.references if not names_file(text, page.path)]
        stems = {path: path.rpartition("/")[2].rpartition(".")[0] for path in paths if self.in_named_folder(path)}
        marks = ("`{}`", "| {} |", "**{}**", "- {}\n")
        return [path for path in paths if not (path in stems and any(m.format(stems[path]) in text for m in marks))]

    @cached_property
    def teaches_skills(self) -> bool:
        return self.body.markdown.text.count("SKILL.md") >= _MENTIONS_IN_A_SKILL_ON_SKILLS

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset((*self.skill.files, self.skill.file_name))

    @cached_property
    def folders(self) -> frozenset[str]:
        """The folders at the top of the skill."""
        return frozenset(path.partition("/")[0] for path in self.skill.files if "/" in path)

    @cached_property
    def surroundings(self) -> tuple[str, ...]:
        """The skill's folder and those above it in its repository."""
        return tuple(map(str, upwards(self.skill.folder)))

    @cached_property
    def _named_folders(self) -> frozenset[str]:
        folders = {page.path.rpartition("/")[0] for page in self.references}
        return frozenset(folder for folder in folders if folder and names_folder(self.body.markdown.text, folder))

    def in_named_folder(self, path: str) -> bool:
        """Tell whether SKILL.md sends Claude to the whole folder of a reference file."""
        return path.rpartition("/")[0] in self._named_folders

    def has(self, path: str) -> bool:
        """Tell whether a path leads somewhere from the skill's folder, as written or as the folder's links resolve."""
        whole = f"{self.skill.folder}/{path}"
        return os.path.exists(whole) or (".." in path and os.path.exists(os.path.normpath(whole)))

    def read(self, path: str) -> SkillPage:
        try:
            return make_page(path, self.skill.read(path))
        except LinkLeadsOut:  # Claude Code can read it, so it costs no points; `link-leads-out` names it
            return make_page(path, "", unreadable=None if self.has(path) else "is a link to a file that is gone")
        except Unreadable as error:
            return make_page(path, "", unreadable=error.reason)
