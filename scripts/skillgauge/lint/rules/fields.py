"""Rules for frontmatter that parses, yet does not mean what it seems to."""

from collections.abc import Iterator
from functools import lru_cache

from skillgauge.catalog.edit import field_span
from skillgauge.catalog.frontmatter import Frontmatter
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.text.patterns import regex
from skillgauge.text.phrases import listed

SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
KNOWN_KEYS = frozenset(
    (
        *SPEC_KEYS,
        *("when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable"),
        *("disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "paths", "shell"),
    )
)

_FLAGS = ("disable-model-invocation", "user-invocable", "background")
_CHOICES = {
    "effort": ("low", "medium", "high", "xhigh", "max"),
    "context": ("fork",),
    "shell": ("bash", "powershell"),
}
# Claude Code knows none of these, and what it then does is what they ask for.
_MEANS_THE_DEFAULT = frozenset({"", "inherit", "inline", "default", "auto", "main", "none"})
_SEPARATORS = regex(r"[-_ ]")
_BY_LETTERS = {_SEPARATORS.sub("", key): key for key in sorted(KNOWN_KEYS)}
# Words in their own right, which authors and other tools use as keys of their own.
_NOT_TYPOS = frozenset({"content", "contexts", "agents", "models", "mode", "names", "mean", "licenses", "efforts"})
_COMMENT = regex(r"\s#")
# A number in running text, or a name after a word that cannot end a sentence: "issue #12", "posts to #general".
_PART_OF_THE_TEXT = regex(
    r"(?<=[\w,]) #\d|\b(?:an?|the|to|in|into|on|of|from|for|with|as|like|and|or) #(?!(?i:todo|fixme|xxx|note)\b)\w"
)


@lru_cache(maxsize=1024)
def _nearest_key(key: str) -> str | None:
    import difflib

    letters = _SEPARATORS.sub("", key.lower())
    if letters in _BY_LETTERS or letters in _NOT_TYPOS or len(letters) > 30:
        return _BY_LETTERS.get(letters)
    alike = [known for known in _BY_LETTERS if abs(len(known) - len(letters)) <= (1 if len(known) < 12 else 2)]
    swapped = [known for known in alike if known[0] == letters[:1] and sorted(known) == sorted(letters)]
    close = swapped or difflib.get_close_matches(letters, alike, n=1, cutoff=0.85)
    return _BY_LETTERS[close[0]] if close else None


def misspelt_keys(front: Frontmatter) -> dict[str, str]:
    """Map each key that is a typo for a known key to that key, unless the frontmatter has that one too."""
    nearest = {key: _nearest_key(key) for key in front.fields if key not in KNOWN_KEYS}
    return {key: meant for key, meant in nearest.items() if meant and meant not in front.fields}


def cut_by_comment(front: Frontmatter, key: str) -> str | None:
    """Return a field's whole text as written, if YAML takes the end of it for a comment."""
    span = field_span(front, key) if " #" in front.source or "\t#" in front.source else None
    written = front.source[slice(*span)] if span else ""
    mark = _COMMENT.search(written)
    if not mark or " ".join(written[: mark.start()].split()) != " ".join(front.text(key).split()):
        return None
    set_apart = written[: mark.start()].endswith((".", "。", " ", "\n")) or mark[0] == "\n#"
    is_meant = set_apart and written[mark.end() : mark.end() + 1] in (" ", "")
    return None if is_meant else " ".join(line.strip() for line in written.strip().split("\n"))


def may_hold_a_comment(front: Frontmatter, key: str) -> bool:
    """Tell whether any `#` in a field could be the start of a comment that its author meant."""
    written = front.source[slice(*span)] if (span := field_span(front, key)) else ""
    return len(_COMMENT.findall(written)) > len(_PART_OF_THE_TEXT.findall(written))


@rule("description-cut-by-comment", fixable=True)
def description_cut_by_comment(linted: LintedSkill) -> Iterator[Problem]:
    """YAML takes the end of the description for a comment.

    In an unquoted value, a `#` after a space starts a comment. Claude never sees what follows, which is often the
    part that says when to use the skill. `--fix` leaves alone what may be a real comment, such as `# TODO`.

    Bad: `description: Fix issue #12`. Good: `description: "Fix issue #12"`.
    """
    front = linted.skill.front
    for key in ("description", "when_to_use"):
        if cut_by_comment(front, key):
            seen = front.text(key)
            shown = seen if len(seen) <= 60 else f"…{seen[-50:]}"
            yield Problem(
                message=f"YAML cuts the {key} at the #, so Claude sees only {excerpt(shown)}",
                fix=f"Put the {key} in double quotes"
                + (", or the comment on a line of its own" if may_hold_a_comment(front, key) else ""),
                line=front.line_of(key),
            )


@rule("misspelt-key", fixable=True)
def misspelt_key(linted: LintedSkill) -> Iterator[Problem]:
    """A key is nearly one that Claude Code knows.

    Unknown keys are ignored without a message, so the setting has no effect. Keys of your own, such as `version`
    or `tags`, are fine.

    Bad: `disable_model_invocation: true`, `when-to-use:`. Good: `disable-model-invocation: true`, `when_to_use:`.
    """
    front = linted.skill.front
    for key, meant in misspelt_keys(front).items():
        yield Problem(
            message=f'Claude Code ignores the key "{key}"; did you mean "{meant}"?',
            fix=f"Rename it to {meant}",
            line=front.line_of(key),
        )


@rule("duplicate-key")
def duplicate_key(linted: LintedSkill) -> Iterator[Problem]:
    """A key appears twice.

    The last one wins without a message, so an edit to the first changes nothing.

    Bad: two `description:` lines. Good: one.
    """
    front = linted.skill.front
    if any(front.source.count(f"{key}:") > 1 for key in front.fields):
        lines: dict[str, list[int]] = {}
        for key, line in front.key_lines:
            lines.setdefault(key, []).append(line)
        for key, found in lines.items():
            if len(found) > 1:
                message = f"{key} is set on lines {listed([*map(str, found)])}, and only the last counts"
                yield Problem(message=message, fix=f"Keep one {key}", line=found[0])


@rule("invalid-value")
def invalid_value(linted: LintedSkill) -> Iterator[Problem]:
    """A field has a value that Claude Code does not know.

    The skill loads as if the field were absent. For `disable-model-invocation`, that lets Claude run a skill that
    was meant to be run only by hand.

    Bad: `disable-model-invocation: always`, `context: forked`. Good: `true`, `fork`.
    """
    front = linted.skill.front
    for key, value in front.fields.items():
        if expected := value is not None and _expected(front, key, value):
            shown = "a mapping" if isinstance(value, dict) else excerpt(front.text(key))
            yield Problem(
                message=f"{key} is {shown}, which Claude Code ignores",
                fix=f"Set it to {expected}, or remove it",
                line=front.line_of(key),
            )


def _expected(front: Frontmatter, key: str, value: object) -> str | None:
    """Return what a field should hold, when it holds something else."""
    if key in _FLAGS and front.flag(key) is None:
        return "true or false"
    if key in _CHOICES and front.text(key).lower() not in (*_CHOICES[key], *_MEANS_THE_DEFAULT):
        return None if key == "effort" and isinstance(value, int) else " or ".join(_CHOICES[key])
    if key in ("metadata", "hooks") and not isinstance(value, dict):
        return "a mapping of indented key: value lines"
    if key in ("allowed-tools", "disallowed-tools") and not isinstance(value, str | list):
        return "a list of tools"
    return None


@rule("ineffective-field", "note")
def ineffective_field(linted: LintedSkill) -> Iterator[Problem]:
    """A field has no effect where it stands.

    `agent` applies only with `context: fork`. `paths` holds back a project skill until a matching file is read, but
    a plugin skill is always listed.

    Bad: `agent: Explore` alone. Good: `agent: Explore` with `context: fork`.
    """
    skill, front = linted.skill, linted.skill.front
    if front.fields.get("agent") and front.text("context") != "fork":
        message = "agent has no effect without context: fork"
        yield Problem(message=message, fix="Add context: fork, or remove agent", line=front.line_of("agent"))
    if front.fields.get("paths") and skill.plugin and skill.model_invocable:
        message = "paths does not limit a plugin skill: Claude Code lists it for every file"
        yield Problem(message=message, fix="Name the file types in the description", line=front.line_of("paths"))


@rule("unreachable-skill")
def unreachable_skill(linted: LintedSkill) -> Iterator[Problem]:
    """Neither Claude nor the user can invoke the skill.

    `disable-model-invocation: true` shuts out the model, and `user-invocable: false` the user.

    Bad: both together. Good: one of them.
    """
    front = linted.skill.front
    if front.flag("user-invocable") is False and not linted.skill.model_invocable:
        yield Problem(
            message="disable-model-invocation: true with user-invocable: false leaves no way to invoke the skill",
            fix="Remove one of the two",
            line=front.line_of("user-invocable"),
        )
