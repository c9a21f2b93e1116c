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
    """A use has the calls of its session, those of subagents too, until the skill's next use there.

    To open SKILL.md as a file is mostly to edit it, so that counts as no use here.
    """
    loads = [use for use in uses if not use.failure and use.by != "read"]
    files = own_files(skill)
    for session, alike in grouped(loads, lambda use: use.session).items():
        alike.sort(key=lambda use: use.at or _NEVER)
        timed = sorted(((call.at, call.call) for call in calls.get(session, ()) if call.at), key=lambda pair: pair[0])
        for use, end in zip(alike, [*(use.at or _NEVER for use in alike[1:]), _NEVER], strict=True):
            own = [call for at, call in timed if (use.at or _NEVER) <= at < end]
            yield FileUse(use.folder or _folder_in(str(own), skill), files).read_in(own)


def _folder_in(calls: str, skill: Skill) -> str:
    """Return where some calls have the skill. The main conversation does not say where a forked one lay."""
    found = re.search(rf"""[/~][^\s"']*/skills/{re.escape(skill.folder.name)}(?=/)""", calls)
    return found[0] if found else str(skill.folder)
