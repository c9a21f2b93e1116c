"""Rules for where a path leads when it is used. `lint/leads.py` finds the faults."""

from functools import partial

from skillgauge.lint.leads import path_faults
from skillgauge.lint.rules.registry import model_rule

_rule = partial(model_rule, path_faults)

_rule(
    "unset-variable",
    "error",
    """A path starts with a variable that has no value where it stands.

    The path then starts at `/`, and the file is not found. In a text, Claude Code fills in only the exact spelling
    `${NAME}`. A hook's shell takes any spelling, except between single quotes.

    | Place | In a plugin | In a project |
    |---|---|---|
    | A skill's text | `CLAUDE_SKILL_DIR`, `CLAUDE_PLUGIN_ROOT`, `CLAUDE_PLUGIN_DATA`, `CLAUDE_PROJECT_DIR` | `CLAUDE_SKILL_DIR`, `CLAUDE_PROJECT_DIR` |
    | A command's text, or a hook outside a skill | All but `CLAUDE_SKILL_DIR` | `CLAUDE_PROJECT_DIR` |
    | An agent's text, or a server | All but `CLAUDE_SKILL_DIR` | None |
    | A skill's hook | `CLAUDE_PLUGIN_ROOT`, `CLAUDE_PROJECT_DIR` | The same; the root is the skill's folder |
    | A reference file, or a script that Claude runs | None | None |

    It is a warning where Claude may work the path out, as for a file that it is only to read.

    Bad: `sh $CLAUDE_PLUGIN_ROOT/fill.sh` in SKILL.md. Good: `sh ${CLAUDE_PLUGIN_ROOT}/fill.sh`.
    """,  # noqa: E501
    fixable=True,
)
_rule(
    "wrong-folder",
    "error",
    """A path looks for a bundled file in the user's working folder or home.

    Hooks, servers and scripts start in the user's working folder, and a plugin's files are not under `.claude/skills`.
    A skill's text may name the skill's own files by relative paths, since Claude is told that folder. It is a warning
    where the user's project could have such a file too, and for a file that Claude is only to read.

    Bad: `./scripts/guard.sh` in a plugin's hook. Good: `${CLAUDE_PLUGIN_ROOT}/scripts/guard.sh`.
    """,
    fixable=True,
)
_rule(
    "not-installed",
    "error",
    """A path leads to a file that an installed copy of the plugin lacks.

    An install from git holds only the tracked files in the plugin's own folder, and drops a link that leaves the
    marketplace. A plugin that is added from a local folder runs in place, which hides the fault from its author.

    Bad: `${CLAUDE_PLUGIN_ROOT}/../common/prices.md`. Good: the file, or a relative link to it, inside the plugin.
    """,
)
_rule(
    "missing-hook-script",
    "error",
    """A hook runs a script that is missing or cannot be executed.

    The hook then fails on every event, and `claude plugin validate` does not notice.

    Bad: `${CLAUDE_PLUGIN_ROOT}/hooks/start.sh`, with no such file. Good: the file is there, and executable.
    """,
    fixable=True,
)
_rule(
    "broken-path",
    "error",
    """A server, a monitor, a command or an agent needs a file that is missing or cannot be executed.

    A name in the wrong letter case counts, since Linux does not find it. So does a script under `.claude/` that a
    project's skill runs.

    Bad: `${CLAUDE_PLUGIN_ROOT}/Server.py` beside `server.py`. Good: `${CLAUDE_PLUGIN_ROOT}/server.py`.
    """,
    fixable=True,
)
_rule(
    "script-not-executable",
    "warning",
    """SKILL.md runs a script by its path, and the file lacks its run bit.

    The call ends in "Permission denied". It is an error when the command is given whole, from one of Claude Code's
    variables. A script that is given to `python` or `bash` needs no run bit.

    Bad: `./scripts/fill.sh form.pdf`, with mode 644. Good: mode 755, or `bash scripts/fill.sh form.pdf`.
    """,
)
_rule(
    "script-cannot-start",
    "error",
    """A script cannot start in the way that it is run.

    CRLF line ends spoil a `#!` line and most shell scripts. A Python or JavaScript file that is run directly needs a
    `#!` line, with no byte-order mark before it. CRLF does no harm in a file that is given to `python` or `node`.

    Bad: `scripts/fill.sh` saved with CRLF. Good: the same file with LF, and `*.sh eol=lf` in `.gitattributes`.
    """,
    fixable=True,
)
_rule(
    "link-saved-as-text",
    "error",
    """A symbolic link has become a text file that holds only its path.

    Git writes links so where they are off, as on Windows, and the file may then be committed. Claude Code does not
    follow it.

    Bad: `.claude/skills` as a file with the text `../skills`. Good: a real link, or the folder itself.
    """,
)
