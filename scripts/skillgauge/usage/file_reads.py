"""Which of a skill's files were read or run in each of its real uses. Pure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from skillgauge.catalog.file_use import FileUse, own_files
from skillgauge.catalog.skill import Skill
from skillgauge.hosts.sessions import FileCall, SkillUse
from skillgauge.records.grouping import grouped

_NEVER = datetime.max.replace(tzinfo=UTC)


def reads_by_use(skill: Skill, uses: Sequence[SkillUse], calls: Mapping[str, Sequence[FileCall]]) -> Iterator[set[str]]:
    """Yield the files read in each use, by the session or its subagents, from the load until the skill's next load.

    Opening SKILL.md as a file is not counted as a use, since that is mostly done to edit it.
    """
    loads = [use for use in uses if not use.failure and use.by != "read"]
    files = own_files(skill)
    for session, alike in grouped(loads, lambda use: use.session).items():
        alike.sort(key=lambda use: use.at or _NEVER)
        for use, end in zip(alike, [*(use.at or _NEVER for use in alike[1:]), _NEVER], strict=True):
            own = [call for call in calls.get(session, ()) if call.at and (use.at or _NEVER) <= call.at < end]
            folder = use.folder or _folder_in(str([call.call for call in own]), skill)
            yield {name for call in own for name in FileUse(folder, files, call.working_folder).touch(call.call).files}


def _folder_in(calls: str, skill: Skill) -> str:
    """Guess the skill's folder from the paths in some calls. A transcript does not give it for a forked skill."""
    found = re.search(rf"""[/~][^\s"']*/skills/{re.escape(skill.folder.name)}(?=/)""", calls)
    return found[0] if found else str(skill.folder)
