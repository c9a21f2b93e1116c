"""promptfoo: promptfooconfig.yaml, and the lists of tests that it names."""

import math
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import product

from skillgauge.cases import words
from skillgauge.cases.document import Malformed, parse_yaml
from skillgauge.cases.formats.foreign import ForeignCase, ForeignFile, NoEquivalent, calling, has_own_keys
from skillgauge.cases.formats.keys import Keys
from skillgauge.cases.graders import containing, matching
from skillgauge.checks.values import BadValue, Values
from skillgauge.text.js_regex import escaped

FILE = "file://"
MAX_VARIANTS = 1000

_VARIABLE = re.compile(r"\{\{-?\s*(\w+)\s*(?:\|\s*(?:trim|safe)\s*)?-?\}\}")
_TAKES_TEXT = re.compile(r"equals|i?contains(?:-any|-all)?|starts-with|regex|llm-rubric|trajectory:tool-used")
_LISTS = (".yaml", ".yml", ".json", ".jsonl", ".csv", "*")


def read(file: ForeignFile) -> bool:
    """Tell whether the file is promptfoo's, and if so add its cases."""
    tests = _tests(file)
    is_config = file.top.has("tests") and (file.top.has("providers") or file.path.name.startswith("promptfoo"))
    is_test = (test.has("vars") or (file.top.has("prompts") and test.has("assert")) for test in tests)
    is_named = file.location.named_by or any(_includes(file.top))
    if not (is_config or is_named or any(is_test)) or has_own_keys(tests, "prompt", "query"):
        return False
    config = file.top if file.top.has("tests") else file.owner("promptfooconfig*.*", _includes)
    default = config.child("defaultTest")
    if isinstance(path := default.node.value, str):
        try:
            default = Keys(parse_yaml(file.text(path.removeprefix(FILE))))
        except Malformed as error:
            raise BadValue(f"{path}: {error}") from error
    is_router = _is_router(file, [*tests, default])
    for test in tests:
        if not isinstance(path := test.node.value, str):
            with file.parsed.guard(test.line):
                for variables, prompt in list(_variants(file, config, default, test, is_router=is_router)):
                    with file.case(own := Keys(test.node), default) as case:
                        case.prompt, case.name = prompt, own.text("description")
                        _fill(file, case, own, default, variables, is_router=is_router)
            test.close()
        elif "://" in (path := path.removeprefix(FILE)) or not path.endswith(_LISTS):
            file.parsed.leave_out(test.line, f"the tests in {path[:80]} would have to be run or fetched")
        else:
            file.include(path, test.line)
    for provider in file.top.rows("providers"):
        if provider.child("config").has("working_dir"):
            file.parsed.warn(provider.line, 'the key "working_dir" is ignored; --project DIR gives the cases a project')
        provider.close()
    file.top.child("defaultTest").close()
    file.top.skip("prompts", "outputPath", "sharing", "evaluateOptions", "commandLineOptions", "tracing", "env")
    return True


def _tests(file: ForeignFile) -> list[Keys]:
    top = file.top
    if isinstance(top.node.value, list):
        return list(map(Keys, top.node.value))
    return top.rows("tests") if top.has("tests") else [top] if top.has("vars") and top.has("assert") else []


def _includes(config: Keys) -> Iterator[str]:
    return (path.removeprefix(FILE) for path in config.bare_texts("tests") if path.startswith(FILE))


def _assertions(test: Keys) -> Iterator[Keys]:
    for assertion in test.rows("assert"):
        is_all_of = assertion.kind == "assert-set" and not assertion.has("threshold")
        yield from _assertions(assertion) if is_all_of else [assertion]


def _is_router(file: ForeignFile, tests: list[Keys]) -> bool:
    """Tell whether the tests expect a skill's name as the reply. A variable is then the prompt, with no template."""
    assertions = [assertion for test in tests for assertion in _assertions(test)]
    if any("skill-used" in assertion.kind for assertion in assertions):
        return False
    is_named = re.search("trigger|rout", f"{file.path.parent.name}/{file.path.name}".lower())
    kinds = ("equals", "not-equals", *(("contains", "icontains", "not-contains", "not-icontains") if is_named else ()))
    values = (assertion.value("value") for assertion in assertions if assertion.kind in kinds)
    texts = (value for value in values if isinstance(value, str))
    has_target = file.location.covered.has_target
    return any((" " not in text.strip() and has_target(text)) or (is_named and words.is_none(text)) for text in texts)


def _variants(
    file: ForeignFile, config: Keys, default: Keys, test: Keys, *, is_router: bool
) -> Iterator[tuple[Values, str]]:
    """Yield a prompt for each template, and for each value of a variable that is a list."""
    written = [source.value("vars") or {} for source in (default, test)]
    if not all(isinstance(value, dict) for value in written):
        raise NoEquivalent('its "vars" are not written out as names and values')
    merged = written[0] | written[1]
    choices = {name: value if isinstance(value, list) and value else [value] for name, value in merged.items()}
    templates = [] if is_router else list(_templates(file, config))
    if math.prod(map(len, choices.values())) * len(templates or [""]) > MAX_VARIANTS:
        raise BadValue(f"its variables make over {MAX_VARIANTS:,} prompts")
    for values in product(*choices.values()):
        variables = dict(zip(choices, values, strict=True))
        for template in templates or [_request(written[1] or variables)]:
            yield variables, _filled(file, template, variables)


def _templates(file: ForeignFile, config: Keys) -> Iterator[str]:
    for prompt in config.rows("prompts"):
        text = prompt.text_or("raw") or prompt.text("id")
        prompt.refuse_cut_text()
        prompt.close()
        if not text.startswith(FILE):
            yield text
        elif text.endswith((".txt", ".md", ".j2")):
            whole = file.text(text.removeprefix(FILE))
            yield from re.split(r"(?m)^---\s*$", whole) if text.endswith(".txt") else [whole]
        else:
            raise NoEquivalent(f"its prompt, {text[:80]}, is no plain text")


def _request(variables: Values) -> str:
    """Return a template of just the variable that holds the prompt: one named like a prompt, or the only one."""
    names = [name for key in words.PROMPT_KEYS for name in variables if words.plain(name) == key][:1] or [*variables]
    if len(names) != 1:
        raise NoEquivalent('cannot tell which of its "vars" is the prompt; call that one "prompt"')
    return f"{{{{{names[0]}}}}}"


def _filled(file: ForeignFile, template: str, variables: Values) -> str:
    def value(found: re.Match[str]) -> str:
        if not isinstance(text := variables.get(found[1]), str | int | float):
            raise NoEquivalent(f'it has no text for the variable "{found[1]}"')
        return _loaded(file, str(text))

    if re.search(r"\{[{%]", _VARIABLE.sub("", template)):
        raise NoEquivalent("its template does more than fill in variables")
    return _VARIABLE.sub(value, template)


def _loaded(file: ForeignFile, text: str) -> str:
    if text.startswith(FILE) and re.search(r"\.(?:[cm]?js|ts|py|rb)(?::\w+)?$", text):
        raise NoEquivalent(f"{text[:80]} would have to be run")
    return file.text(text.removeprefix(FILE)) if text.startswith(FILE) else text


def _fill(
    file: ForeignFile, case: ForeignCase, test: Keys, default: Keys, variables: Values, *, is_router: bool
) -> None:
    for source in (test, default):
        source.skip("vars", "providers", "options.provider", "options.runSerially")
    shared = [] if test.child("options").flag("disableDefaultAsserts") else _assertions(default)
    for assertion in (*shared, *_assertions(test)):
        assertion.skip("provider")
        written = assertion.kind
        kind, wanted = written.removeprefix("not-"), not written.startswith("not-")
        if kind == "skill-used":
            _add_labels(file, case, assertion, variables, wanted=wanted)
        elif is_router and kind in ("equals", "contains", "icontains") and isinstance(assertion.value("value"), str):
            name = _filled(file, assertion.text("value"), variables).strip()
            case.labels += [(name, wanted)] if wanted or not words.is_none(name) else [(None, True)]
        elif is_router:
            cause = "the reply that it reads is a skill's name"
            case.notes.append(f'the check "{written[:60]}" is ignored, since {cause}')
            assertion.close()
        else:
            case.add_checks(assertion, written or "$ref", _checks(file, assertion, kind, variables, wanted=wanted))
    if is_router and not case.labels:
        raise NoEquivalent("none of its assertions names a skill")


def _add_labels(file: ForeignFile, case: ForeignCase, assertion: Keys, variables: Values, *, wanted: bool) -> None:
    if not isinstance(assertion.value("value"), dict):
        if not (names := assertion.texts("value")):
            raise BadValue('"skill-used" names no skill')
        case.labels += ((_filled(file, name, variables).strip(), wanted) for name in names)
        return
    value = assertion.child("value")
    least, most, pattern = value.value("min"), value.value("max"), value.text("pattern").lower()
    must = wanted and most != 0
    if must and (least == 0 or (least is None and most)):
        case.notes.append('"skill-used" is ignored where it allows the skill not to fire')
        value.close()
        return
    if must and (most or least not in (None, 1)):
        case.notes.append('"min" and "max" are ignored: the skill only has to fire')
    known = {skill.listed_name: skill.name for skill in file.location.covered.skills.values()}
    fitting = [names[0] for names in known.items() if any(fnmatchcase(name.lower(), pattern) for name in names)]
    names = [value.text("name")] if value.has("name") else fitting or [pattern]
    if not names[0]:
        raise BadValue('"skill-used" names no skill')
    if must:
        case.labels.append((names[0], True))
        case.alternatives += tuple(names[1:])
    else:
        case.labels += [("none", True)] if pattern == "*" else [(name, False) for name in names]


def _checks(file: ForeignFile, assertion: Keys, kind: str, variables: Values, *, wanted: bool) -> Iterator[Values]:
    if assertion.has("transform"):
        raise NoEquivalent("it reads the reply through a transform")
    if kind == "is-json" and wanted:
        schema = assertion.value("value") or {}
        yield {"type": "json_schema", "schema": schema.removeprefix(FILE) if isinstance(schema, str) else schema}
        return
    if not _TAKES_TEXT.fullmatch(kind) or isinstance(assertion.value("value"), dict):
        raise NoEquivalent
    texts = [_filled(file, _loaded(file, text), variables) for text in assertion.texts("value")]
    if kind.endswith(("-any", "-all")) and isinstance(assertion.value("value"), str):
        texts = [part.strip() for text in texts for part in text.split(",")]
    if not texts or (kind.endswith("-all") and not wanted):
        raise NoEquivalent("" if texts else "it has no value")
    if kind.endswith("-any"):
        yield containing(*texts, wanted=wanted, any_case=kind[0] == "i")
        return
    for text in texts:
        if kind == "llm-rubric":
            yield {"type": "llm", "criteria": text if wanted else f"This does not hold: {text}"}
        elif kind == "trajectory:tool-used":
            yield from calling(text, wanted=wanted)
        elif "contains" in kind:
            yield containing(text, wanted=wanted, any_case=kind[0] == "i")
        else:
            start = rf"^\s*{escaped(text.strip())}"
            yield matching({"regex": text, "equals": rf"{start}\s*$"}.get(kind, start), wanted=wanted)
