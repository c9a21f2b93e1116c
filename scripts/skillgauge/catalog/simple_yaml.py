"""The YAML that most frontmatter keeps to, read without PyYAML.

Importing PyYAML would add a seventh to the time of `score` on one skill. Anything that is not plain is left to it.
"""

import re

from skillgauge.text.yaml_text import NOT_TEXT

_ENTRY = re.compile(
    rf"(?!(?:{NOT_TEXT}):)(?P<key>[A-Za-z][\w-]{{0,100}}):"
    r'(?: ++"(?P<quoted>[^"\\\n]*)"\n'
    r"| ++(?P<flag>true|false)\n"
    rf"| ++(?!(?:{NOT_TEXT}) *\n)(?P<plain>\w.*)(?<![: ])\n"
    r"| (?P<style>[>|]-?)\n(?P<block>(?:  [^ \n].*\n)++)"
    r"|\n(?P<nested>(?:  .*\n)++))\n*"
)


def simple_mapping(source: str, *, may_nest: bool = True) -> dict[str, object] | None:
    """Return what `load_yaml` would, or None for anything but texts and flags under keys at most two levels deep."""
    if not source.replace("\n", "").isprintable():
        return None
    fields: dict[str, object] = {}
    offset = 0
    while entry := _ENTRY.match(source, offset):
        if (value := _value(entry, may_nest)) is None:
            return None
        fields[entry["key"]], offset = value, entry.end()
    return fields if fields and offset == len(source) else None


def _value(entry: re.Match[str], may_nest: bool) -> object:
    kind = entry.lastgroup or ""
    text = entry[kind]
    match kind:
        case "plain":
            return None if ": " in text or " #" in text else text
        case "flag":
            return text == "true"
        case "block":
            joint = " " if entry["style"][0] == ">" else "\n"
            return text[2:-1].replace("\n  ", joint) + ("" if entry["style"][-1] == "-" else "\n")
        case "nested":
            return simple_mapping(text[2:].replace("\n  ", "\n"), may_nest=False) if may_nest else None
    return text
