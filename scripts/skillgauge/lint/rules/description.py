"""Rules for the description, which is all that Claude sees of a skill when it chooses one."""

from collections.abc import Iterator

from skillgauge.catalog.skill import Skill
from skillgauge.lint import wording
from skillgauge.lint.linted_skill import LintedSkill
from skillgauge.lint.overlap import FLOOR_THRESHOLD
from skillgauge.lint.rules.fields import cut_by_comment, misspelt_keys
from skillgauge.lint.rules.registry import Problem, excerpt, rule
from skillgauge.text.phrases import listed

MAX_DESCRIPTION_CHARS = 1024
# The only rules that are given `LintedSkill.overlaps`. The others run while overlaps are still being found.
OVERLAP_RULES = ("overlapping-description",)

# An overlap exactly at the threshold fails too, and a failed criterion never has the value 1.
_BEST_FAILING_VALUE = 0.99
_MOST_WORDING_CHARS = 2000


def _problem(skill: Skill, message: str, fix: str, value: float = 0.0) -> Problem:
    return Problem(message=message, fix=fix, line=skill.front.line_of("description"), value=value)


def _wording_of(skill: Skill) -> str:
    """Return the text that the model chooses on, or nothing for a skill that is not meant to be chosen."""
    is_chosen = skill.description and skill.model_invocable and not wording.is_signpost(skill.listing_text, skill.name)
    return skill.listing_text[:_MOST_WORDING_CHARS] if is_chosen else ""


@rule("missing-description", "error", criterion="N2")
def missing_description(linted: LintedSkill) -> Iterator[Problem]:
    """The description is absent, empty or not text.

    Claude chooses a skill by its description. Without one, a plugin skill is not listed, and a project skill is
    listed with the first line of its body.

    Bad: `description: [pdf, forms]`. Good: `description: Fills PDF forms. Use when the user has a form to fill.`
    """
    skill = linted.skill
    if skill.description:
        return
    value = skill.front.fields.get("description")
    typo = next((key for key, meant in misspelt_keys(skill.front).items() if meant == "description"), None)
    if value and isinstance(value, list | dict):
        kind = "list" if isinstance(value, list) else "mapping"
        yield _problem(skill, f"YAML reads the description as a {kind}, not as text", "Write it as one quoted text")
    else:
        fix = f"Rename {typo} to description" if typo else "Add a description: what the skill does, and when to use it"
        yield _problem(skill, "there is no description for Claude to choose the skill by", fix)


@rule("description-too-long", "error", criterion="N2")
def description_too_long(linted: LintedSkill) -> Iterator[Problem]:
    """The description has more than 1,024 characters.

    That is the limit of the skill format, counted in characters and not in bytes. Long descriptions also use up
    the listing's budget, and push out those of other skills.

    Bad: every step of the procedure in the description. Good: what and when there, and the steps in the body.
    """
    length = len(linted.skill.description)
    if length > MAX_DESCRIPTION_CHARS:
        yield _problem(
            linted.skill,
            f"the description has {length:,} characters; the limit is {MAX_DESCRIPTION_CHARS:,}",
            f"Cut at least {length - MAX_DESCRIPTION_CHARS:,}: keep what and when, and move the rest to the body",
        )


@rule("description-lacks-when", criterion="K2")
def description_lacks_when(linted: LintedSkill) -> Iterator[Problem]:
    """The description does not say when to use the skill.

    Claude matches requests against it, and a bare topic leaves the occasion to guesswork. Any wording counts, as do a
    situation ("A tenant gets notice"), quoted requests and a `when_to_use` field. The words of the skill's own name do
    not. The rule knows English, Japanese, Chinese, Korean, German and Norwegian. It passes other languages, skills
    that only the user invokes, and those that say they are retired or have moved.

    Bad: `Fills PDF forms.` Good: `Fills PDF forms. Use when the user has a form to complete or sign.`
    """
    skill, text = linted.skill, _wording_of(linted.skill)
    if not text or skill.front.text("when_to_use") or wording.says_when(text, skill.name):
        return
    if wording.says_what(text, skill.name) and (language := wording.language_of(text, skill.front.body)):
        fix = f'Add the requests that call for it: "{wording.WHEN_TEMPLATES[language]}"'
        if wording.says_when(cut_by_comment(skill.front, "description") or "", skill.name):
            fix = "Put the description in double quotes, so that the part after the # counts"
        yield _problem(skill, "the description does not say when to use the skill", fix)


@rule("description-lacks-what", criterion="K2")
def description_lacks_what(linted: LintedSkill) -> Iterator[Problem]:
    """The description would fit any skill.

    Beyond the skill's own name, it names no task, object or tool that a request could match.

    Bad: `Use this skill when needed.` Good: `Fills PDF forms. Use when the user has a form to complete.`
    """
    text = _wording_of(linted.skill)
    if text and not wording.says_what(text, linted.skill.name):
        message = f"the description {excerpt(text)} does not say what the skill does"
        yield _problem(linted.skill, message, "Name the task and what it works on, then when to use it")


@rule("description-in-person", criterion="K2")
def description_in_person(linted: LintedSkill) -> Iterator[Problem]:
    """The description speaks as "I" or to "you".

    It lands in Claude's own instructions, where "I" and "you" no longer mean the skill and its user. The imperative,
    orders to Claude ("You should use this when..."), conditions ("Use when you need...") and quoted requests
    ("how do I...") are fine.

    Bad: `I can help you fill PDF forms.` Good: `Fills PDF forms.`
    """
    skill, text = linted.skill, _wording_of(linted.skill)
    if phrase := wording.personal_phrase(text, skill.front.body):
        message = f"the description is in the first or second person: {excerpt(phrase)}"
        yield _problem(skill, message, 'Say what the skill does without "I" or "you", as in "Fills PDF forms"')


@rule("overlapping-description", criterion="K10")
def overlapping_description(linted: LintedSkill) -> Iterator[Problem]:
    """A sibling claims the same requests, and nothing tells the two apart.

    Claude then picks either, and one of them takes the other's work. This keeps both scores below 90.

    Bad: two skills that both say `Use when the user wants to fill a PDF form`. Good: one skill; or in each, the
    case that is its own and `For scanned forms, use ocr-forms`.
    """
    if floors := sorted((pair for pair in linted.overlaps if pair.level == "floor"), key=lambda pair: -pair.similarity):
        worst, others = floors[0], [pair.b if pair.a is linted.skill else pair.a for pair in floors]
        names = [other.folder.name if other.name == linted.skill.name else other.name for other in others]
        value = max(0.0, 1 - (worst.similarity - FLOOR_THRESHOLD) / FLOOR_THRESHOLD)
        yield _problem(
            linted.skill,
            f"the description claims the same requests as {listed(names)}: {excerpt(worst.claim, 120)}",
            f'Merge the skills, or say what only this one does and add "For ..., use {names[0]}"',
            min(value, _BEST_FAILING_VALUE),
        )
