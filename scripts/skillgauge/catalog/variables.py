"""Which of Claude Code's path variables have a value in each place. tests/lint/test_models_oracle.py checks it.

Every command starts in the user's working folder, wherever it is declared.
"""

from typing import Literal, NamedTuple

ROOT, DATA, SKILL, PROJECT = "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_SKILL_DIR", "CLAUDE_PROJECT_DIR"
VARIABLES = (ROOT, DATA, SKILL, PROJECT)

Place = Literal["skill", "command", "agent", "reference file", "skill's hook", "hook", "server", "monitor"]


class Values(NamedTuple):
    """Claude Code itself fills in the `replaced`, when written exactly as `${NAME}`.

    A shell or a script that is started from the place finds the `exported` in its environment.
    """

    replaced: tuple[str, ...] = ()
    exported: tuple[str, ...] = ()


_OF_A_PLUGIN = (ROOT, DATA, PROJECT)
# In a plugin, and in a project. The text of a skill, a command or an agent includes inline shell and `allowed-tools`.
_TABLE: dict[Place, tuple[Values, Values]] = {
    "skill": (Values(VARIABLES), Values((SKILL, PROJECT))),
    "command": (Values(_OF_A_PLUGIN), Values((PROJECT,))),
    "agent": (Values(_OF_A_PLUGIN), Values()),
    "reference file": (Values(), Values()),
    # In a project, the root is the skill's own folder here.
    "skill's hook": (Values((ROOT, PROJECT), (ROOT, PROJECT)),) * 2,
    "hook": (Values(_OF_A_PLUGIN, _OF_A_PLUGIN), Values((PROJECT,), (PROJECT,))),
    "server": (Values(_OF_A_PLUGIN, _OF_A_PLUGIN), Values((), (PROJECT,))),
    # No monitor starts without a terminal, so this row is the most generous that could be true.
    "monitor": (Values(_OF_A_PLUGIN, _OF_A_PLUGIN), Values()),
}


def values_in(place: Place, *, in_project: bool) -> Values:
    return _TABLE[place][in_project]
