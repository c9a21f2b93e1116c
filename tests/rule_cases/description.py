import re

from rule_cases import GOOD, sibling, skill, text

CASES = {
    "missing-description": (
        skill(description="[pdf, forms]"),
        "YAML reads the description as a list, not as text",
        3,
        [skill(description=f">-\n  {GOOD}")],
    ),
    "description-too-long": (
        skill(description=GOOD.ljust(1025, "x")),
        "the description has 1,025 characters; the limit is 1,024",
        3,
        [skill(description="帳票に記入するときに使う。".ljust(1024, "あ"))],
    ),
    "description-lacks-when": (
        skill(description="Fills the fields of PDF forms."),
        "the description does not say when to use the skill",
        3,
        [
            skill(description="Fills PDF forms.", extra="when_to_use: A form is attached\n"),
            skill(description="Fills PDF forms.", extra="disable-model-invocation: true\n"),
        ],
    ),
    "description-lacks-what": (
        skill(description="Use this skill when needed."),
        'the description "Use this skill when needed." does not say what the skill does',
        3,
        [skill(description="Use when the user needs an invoice.")],
    ),
    "description-in-person": (
        skill(description="I can fill PDF forms. Use when one is attached."),
        'the description is in the first or second person: "I can"',
        3,
        [skill(description='Fill PDF forms. Use when you are asked "how do I sign this? I am stuck".')],
    ),
    "overlapping-description": (
        sibling("forms", GOOD),
        re.compile(r'the description claims the same requests as pdf: ".*form.*"'),
        3,
        [{"/skills/forms/SKILL.md": text(name="forms", extra="disable-model-invocation: true\n")}],
    ),
}
