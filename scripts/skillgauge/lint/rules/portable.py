"""Rules for what Claude Code accepts, and claude.ai or the agentskills.io specification refuses."""

import codecs
import re
from collections.abc import Iterator

from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.fields import SPEC_KEYS, misspelt_keys
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.settings.files import read_bytes
from skillgauge.text.phrases import listed

MAX_COMPATIBILITY_CHARS = 500


@rule("unportable-key", portable=True)
def unportable_key(linted: LintedSkill) -> Iterator[Problem]:
    """The frontmatter has a key outside the six of the specification.

    claude.ai and the Skills API accept only `name`, `description`, `license`, `compatibility`, `metadata` and
    `allowed-tools`.

    Bad: `version: "1.2"` at the top level. Good: the same line indented under `metadata:`.
    """
    front = linted.skill.front
    typos = misspelt_keys(front)
    if keys := [key for key in front.fields if key not in SPEC_KEYS and key not in typos]:
        noun = "keys" if len(keys) > 1 else "key"
        yield Problem(
            message=f"claude.ai and the specification refuse the {noun} {listed(keys, 6)}",
            fix="Move your own keys under metadata, and leave Claude Code's out of the copy that you upload",
            line=front.line_of(keys[0]),
        )


@rule("unportable-name", portable=True)
def unportable_name(linted: LintedSkill) -> Iterator[Problem]:
    """The name is absent, differs from the folder's, or has a stray hyphen.

    The specification requires a `name` equal to the folder's, with no hyphen first, last or doubled.

    Bad: `name: pdf--forms`. Good: `name: pdf-forms`, in a folder of that name.
    """
    skill = linted.skill
    name, line = skill.front.text("name"), skill.front.line_of("name")
    if not name:
        yield Problem(message="the specification requires a name", fix=f"Add name: {skill.folder.name}", line=line)
    elif "" in name.split("-"):
        message = f"the specification refuses {excerpt(name)}: a hyphen is first, last or doubled"
        yield Problem(message=message, fix="Use single hyphens, between words only", line=line)
    elif name != skill.folder.name:
        message = f'the specification requires the name {excerpt(name)} to equal the folder\'s, "{skill.folder.name}"'
        yield Problem(message=message, fix="Rename the folder or the skill so that they agree", line=line)


@rule("unportable-value", portable=True)
def unportable_value(linted: LintedSkill) -> Iterator[Problem]:
    """A field's value is outside the specification.

    `description` may hold no `<` or `>`; `compatibility` is a text of at most 500 characters; `metadata` maps text to
    text; and `allowed-tools` is one text.

    Bad: `description: Turns <table> into CSV`. Good: `description: Turns HTML tables into CSV`.
    """
    front = linted.skill.front
    compatibility, metadata = front.fields.get("compatibility", ""), front.fields.get("metadata")
    faults = []
    if bracket := re.search(r"<[^<>]{0,40}>|[<>]", linted.skill.description):
        faults.append(("description", f"has {excerpt(bracket[0])}, and claude.ai refuses < and >", "Say it in words"))
    if not isinstance(compatibility, str) or len(compatibility) > MAX_COMPATIBILITY_CHARS:
        faults.append(("compatibility", "must be a text of at most 500 characters", "Write one short sentence"))
    entries = metadata.items() if isinstance(metadata, dict) else ()
    if keys := [str(key) for key, value in entries if not isinstance(value, str)]:
        faults.append(("metadata", f"may hold only text, unlike {listed(keys)}", "Write each value as a quoted text"))
    if isinstance(front.fields.get("allowed-tools"), list):
        faults.append(("allowed-tools", "is a list, and the specification wants one text", "Join it with spaces"))
    for key, fault, fix in faults:
        yield Problem(message=f"{key} {fault}", fix=fix, line=front.line_of(key))


@rule("unportable-yaml", portable=True)
def unportable_yaml(linted: LintedSkill) -> Iterator[Problem]:
    """Only Claude Code's lenient reader accepts the frontmatter.

    Claude Code skips a byte-order mark, and quotes awkward values when YAML fails. Other tools refuse the file.

    Bad: `description: Use when: a form is attached`. Good: `description: "Use when: a form is attached"`.
    """
    front = linted.skill.front
    if front.state == "repaired":
        message = f"Claude Code reads this, but it is not valid YAML: {front.problem}"
        yield Problem(message=message, fix="Put the value in double quotes", line=front.problem_line)
    if read_bytes(linted.skill.file).startswith(codecs.BOM_UTF8):
        message = "the file starts with a byte-order mark, which hides the frontmatter from other tools"
        yield Problem(message=message, fix="Save it as UTF-8 without a byte-order mark", line=1)
