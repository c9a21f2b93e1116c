"""The commands that Claude Code runs as it loads a skill, and those among them that it refuses to run.

One refused command fails the whole call, so none of the body arrives. A command counts as refused only when that is
sure: whatever may be read-only passes.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from skillgauge.catalog.plugin import read_object
from skillgauge.catalog.skill import Skill, is_skills_folder
from skillgauge.text.patterns import regex

_MARK = regex(r"!(?:`|(?<=```!))")
_BLOCK = regex(r"```!(.*?)```", re.DOTALL)
_INLINE = regex(r"!(?<!\S!)`([^`]+)`")
_CODE_SPAN = regex(r"`[^`\n]+`")
_GRANT = regex(r"(?<![\w-])Bash(?:\(((?:[^()]|\([^()]*\))*)\)|(?![\w(]))")
_PART = regex(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|[^;&|\n'"\\])++""", re.DOTALL)
_COMMENT = regex(r"(?:^|\s)#.*", re.MULTILINE)
_VARIABLES_AND_REDIRECTIONS = regex(r"^(?:\w+=\S* +)+|\s+[\d&]?>>?\s*(?:&\d|/dev/null)")
_NESTED = regex(r"(?<!\\)\$\((?!\()")
_SINGLE_QUOTED = regex(r"'[^']*'")
_COMPOUND_COMMAND = regex(r"<<|(?:^|[;&|\n])\s*(?:[({]|(?:if|for|while|until|case|function)\b)")
_MAY_BE_READ_ONLY = regex(
    r"(?:\S*/bin/)?(?:\[\[?|:|!|alias|arch|base64|basename|cal|cat|cd|cksum|cmp|column|comm|cut|date|df|diff|dirname|du"
    r"|echo|[ef]?grep|expand|expr|exit|false|fd|fdfind|file|find|fmt|fold|free|getconf|groups|head|help|hexdump|history"
    r"|hostname|id|ifconfig|info|ip|jq|locale|ls|lsof|man|md5sum|netstat|nice|nl|nohup|nproc|numfmt|od|paste|pgrep|pr"
    r"|printenv|printf|ps|pwd|pyright|readlink|realpath|rev|rg|sed|seq|set|sha\d+sum|sleep|sort|ss|stat|stdbuf|strings"
    r"|tac|tail|test|time|timeout|tput|tr|tree|true|tsort|type|uname|unexpand|uniq|uptime|wc|which|whoami|xargs|xxd"
    r"|export|\w+=\S*|(?:node|python3?|claude) +(?:-v|--version|-h|--help)|docker +(?:ps|images|logs|inspect)"
    r"|git(?! +(?:add|checkout|cherry-pick|clean|clone|commit|fetch|init|merge|mv|pull|push|rebase|reset|restore"
    r"|revert|rm|switch)(?:\s|$)))(?:\s|$)"
)
_ARGUMENT = regex(r"\$(?:\d|ARGUMENTS)")


class InlineCommand(NamedTuple):
    text: str
    line: int

    @property
    def parts(self) -> list[str]:
        """The simple commands, without variables before them or redirections that discard output."""
        found = (
            _VARIABLES_AND_REDIRECTIONS.sub("", part.strip()) for part in _PART.findall(_COMMENT.sub("", self.text))
        )
        return [part for part in found if part]


@lru_cache(maxsize=1)  # several rules ask in turn
def inline_commands(skill: Skill) -> Sequence[InlineCommand]:
    """Return the commands in their order. A code fence does not keep one from running; a code span does."""
    if "!" not in skill.text or not _MARK.search(skill.text):
        return []
    body = skill.front.body

    def blanked(span: re.Match[str]) -> str:
        return span[0] if body[span.start() - 1 : span.start()] in ("!", "`") else f"`{' ' * (len(span[0]) - 2)}`"

    commands, line, offset = [], skill.front.body_line, 0
    for found in sorted([*_BLOCK.finditer(body), *_INLINE.finditer(_CODE_SPAN.sub(blanked, body))], key=re.Match.start):
        line, offset = line + body.count("\n", offset, found.start()), found.start()
        if text := found[1].strip():
            commands.append(InlineCommand(text=text, line=line))
    return commands


def refused_commands(skill: Skill) -> Iterator[tuple[InlineCommand, str]]:
    """Yield each command that needs an approval which no setting gives, with the part of it that needs one."""
    commands = inline_commands(skill)
    if not commands or skill.front.text("shell") == "powershell" or "*" in (grants := shell_grants(skill)):
        return
    for command in commands:
        if _COMPOUND_COMMAND.search(command.text) or _expanded(command.text, skill) in grants:
            continue
        if _NESTED.search(_SINGLE_QUOTED.sub("", command.text)):
            yield from [] if grants else [(command, command.text)]
            continue
        for part in command.parts:
            if not _MAY_BE_READ_ONLY.match(part) and not _is_granted(_expanded(part, skill), grants):
                yield command, part
                break


def why_undelivered(skill: Skill) -> str | None:
    """Return why none of a skill's body reaches the model, whether or not the skill is listed. None if it does."""
    if skill.load_problem:
        return skill.load_problem
    for command, _ in refused_commands(skill):
        return f"its inline shell at line {command.line} needs approval, so every call of it fails"
    return None


def shell_grants(skill: Skill) -> list[str]:
    """Return the command patterns that `allowed-tools` or the project's settings allow. "*" allows every command."""
    rules = [skill.front.text("allowed-tools")]
    home = skill.folder.parent.parent
    for name in ("settings.json", "settings.local.json") if is_skills_folder(skill.folder.parent) else ():
        permissions = (read_object(home / name, home)[0] or {}).get("permissions")
        if isinstance(permissions, dict) and isinstance(allowed := permissions.get("allow"), list):
            rules += map(str, allowed)
    return [_expanded(pattern.strip(), skill) or "*" for rule in rules for pattern in _GRANT.findall(rule)]


def _expanded(text: str, skill: Skill) -> str:
    text = text.replace("${CLAUDE_SKILL_DIR}", str(skill.folder))
    return text.replace("${CLAUDE_PLUGIN_ROOT}", str(skill.plugin.root)) if skill.plugin else text


def _is_granted(command: str, grants: list[str]) -> bool:
    command = " ".join(command.split())
    known, *rest = _ARGUMENT.split(command, maxsplit=1)
    for grant in grants:
        pattern = re.sub(r":\*$", " *", " ".join(grant.split())).replace("[", "[[]")
        if fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix(" *")):
            return True
        if rest and pattern.startswith(known):  # it depends on the arguments
            return True
    return False
