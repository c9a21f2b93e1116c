"""The text files that go to a skill's users."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice

from skillgauge.catalog.ignore import is_ignored
from skillgauge.lint.linted_skill import MAX_CHECKED_CHARS, LintedSkill
from skillgauge.settings.config import Config
from skillgauge.settings.files import Unreadable
from skillgauge.text.patterns import regex

_MOST_FILES = 500
# Tests hold bad examples on purpose.
_NOT_READ = regex(
    r"(?i)(?:^|/)(?:evals?|evaluations|(?:__)?tests?(?:__)?|testdata|fixtures|[^/]*-workspace)/|(?:^|/)test_|[._]test\.\w+$"
    r"|\.(?:png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|[ot]tf|mp[34]|wav|(?:doc|xls|ppt)x|pyc|min\.js|lock)$"
)


@lru_cache(maxsize=1)  # several rules search them
def shipped_texts(linted: LintedSkill) -> dict[str, str]:
    """Return each text by its path in the skill, SKILL.md first."""
    skill = linted.skill
    texts = {skill.file_name: skill.text[:MAX_CHECKED_CHARS]}
    texts |= {page.path: page.markdown.text for page in linted.references}
    for path in islice((one for one in skill.files if one not in texts and not _NOT_READ.search(one)), _MOST_FILES):
        with suppress(Unreadable):
            texts[path] = skill.read(path)[:MAX_CHECKED_CHARS]
    return texts


def stays_local(linted: LintedSkill, path: str) -> bool:
    """Tell whether an ignore file keeps one of those texts on the author's machine. Ask only after a hit."""
    skill = linted.skill
    return path != skill.file_name and is_ignored(skill.folder / path, skill.folder, Config())
