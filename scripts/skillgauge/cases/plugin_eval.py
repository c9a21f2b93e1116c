"""The case folders of `claude plugin eval`: a case.yaml, or a prompt.md with graders/, or both."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from skillgauge.cases.document import Malformed, Node, bare, parse_yaml, refuse_cut_text
from skillgauge.cases.parsed import CaseFolder, Grader, ParsedFile, RawTask
from skillgauge.catalog.frontmatter import Frontmatter, parse_frontmatter
from skillgauge.catalog.plugin import Plugin
from skillgauge.settings.files import read_text, refuse_link_out
from skillgauge.text.phrases import AGENT

CASE_FILE = "case.yaml"
PROMPT_FILE = "prompt.md"
NO_FOLDER_PROMPT = "the case has no prompt; give it in execution.prompt or as the body of prompt.md"

# How `cases convert` starts the pattern for a chosen agent. Any other check on the Agent tool is a task's.
AGENT_CALL = r'"subagent_type"\s*:\s*"(?:[\w-]+:)*'

# The keys of a case, a grader or a mock under which a # may be meant as text.
_TEXT_KEYS = (
    *("execution", "graders", "prompt", "expected_outcome", "append_system_prompt"),
    *("criteria", "pattern", "input_match", "expect", "abort_when"),
)
_EITHER = re.compile(r"(?:^|\((?:\?:)?)([\w:-]++(?:\|[\w:-]++)++)(?:\)|$)")
_REGEX_SYNTAX = re.compile(r"\[(?:[^\]\\]|\\.)*\]|\{[\d,]*\}|\\[A-Za-z]|\(\?:|\W*skill\\?\"(?=\W*(?:s\W*)?:)")


def _read_folder(found: Path) -> CaseFolder:
    """Read the folder that holds a case.yaml or prompt.md. The caller has checked that `found` is no link out."""
    folder = found.parent
    file = folder / CASE_FILE
    for other in sorted({file, folder / PROMPT_FILE, folder / "graders", *folder.glob("graders/*.md")} - {found}):
        refuse_link_out(other, folder)
    tree = parse_yaml(read_text(file)) if os.path.lexists(file) else Node({}, 1)
    refuse_cut_text(tree.mapping, _TEXT_KEYS)
    execution, listed, context = (tree.mapping.get(key, Node([], 1)) for key in ("execution", "graders", "context"))
    settings = _values(tree) | _values(execution)
    items = listed.value if isinstance(listed.value, list) else []
    graders = [Grader(fields=_values(item), file=file, line=item.line) for item in items]
    if os.path.lexists(folder / PROMPT_FILE):
        front = frontmatter_of(folder / PROMPT_FILE)
        settings |= {**front.fields, "prompt": front.body.strip() or settings.get("prompt")}
    for own in sorted(folder.glob("graders/*.md")):
        if (front := frontmatter_of(own)).fields:
            graders.append(Grader(fields={"name": own.stem, **front.fields}, file=own, line=1, body=front.body.strip()))
    return CaseFolder(settings=settings, context=context.mapping, graders=tuple(graders))


def read_case(file: Path) -> ParsedFile | None:
    """Read the case that a case.yaml or prompt.md belongs to, or return None for another tool's case.yaml.

    A case is a task unless it only checks Skill calls.
    """
    case = _read_folder(file)
    parsed, settings, graders = ParsedFile(folder=case), case.settings, case.graders
    prompt = settings.get("prompt")
    if not graders and file.name == CASE_FILE and not settings.keys() & {"schema_version", "execution"}:
        return None
    if not graders:
        parsed.leave_out(1, "the case has no graders; list them in case.yaml or put them in graders/")
    elif any(_must_fire(grader.fields) is None for grader in graders):
        parsed.tasks.append(RawTask(prompt=prompt.strip() if isinstance(prompt, str) else "", line=1))
    elif not isinstance(prompt, str) or not prompt.strip():
        parsed.leave_out(1, NO_FOLDER_PROMPT)
    else:
        for grader in graders:
            _add_rows(parsed, prompt.strip(), grader)
    return parsed


def declared_evals(plugin: Plugin | None) -> Path | None:
    """Return the eval folder that a plugin's manifest names."""
    experimental = plugin.manifest.get("experimental") if plugin else None
    if plugin and isinstance(experimental, dict) and isinstance(name := experimental.get("evals"), str):
        return folder if (folder := Path(os.path.abspath(plugin.root / name))).is_relative_to(plugin.root) else None
    return None


def eval_folder(file: Path, plugin: Plugin | None) -> Path:
    """Return the eval folder that holds a case file, or else the file's own."""
    declared = declared_evals(plugin)
    return next((folder for folder in file.parents if folder == declared or folder.name == "evals"), file.parent)


def _add_rows(parsed: ParsedFile, prompt: str, grader: Grader) -> None:
    must, pattern = bool(_must_fire(grader.fields)), str(grader.fields.get("input_match") or "")
    names, either = names_in(pattern.removeprefix(AGENT_CALL)), _EITHER.search(pattern)
    is_choice = either is not None and either[1].split("|") == names
    if re.search(r"\(\?<?[!=]", pattern) or (must and len(names) > 1 and not is_choice):
        parsed.leave_out(grader.line, f"input_match {pattern} does not name one skill that must fire")
        return
    names = [AGENT + name for name in names] if pattern.startswith(AGENT_CALL) else names
    skills: list[str | None] = [*(names[:1] if must else names)] or [None if must else "none"]
    parsed.add_triggers(prompt, grader.line, [(skill, must) for skill in skills], names[1:], {})


def names_in(pattern: str) -> list[str]:
    """Return the names that a pattern spells out. It is never run: a stranger's pattern could take for ever."""
    literal = _REGEX_SYNTAX.sub(" ", pattern).replace("\\", "")
    return [name for name in re.findall(r"\w[\w-]*+(?::\w[\w-]*+)*+:?", literal) if not name.endswith(":")]


def _must_fire(grader: Mapping[str, object]) -> bool | None:
    """Return what a grader asks of the Skill tool, or None when it checks anything else, such as a count."""
    is_agent = grader.get("tool") == "Agent" and str(grader.get("input_match")).startswith(AGENT_CALL)
    if grader.get("type") != "tool_used" or not (grader.get("tool") == "Skill" or is_agent):
        return None
    return False if grader.get("max") == 0 else True if grader.get("min", 1) == 1 else None


def frontmatter_of(file: Path) -> Frontmatter:
    front = parse_frontmatter(read_text(file).replace("\r", "\n"))
    if front.state in ("broken", "too-large", "unclosed"):
        cause = front.problem or "it has no closing ---"
        raise Malformed(f"its frontmatter cannot be read: {cause}", front.problem_line, file)
    if front.state == "valid" and " #" in front.source:
        try:
            refuse_cut_text(parse_yaml(front.source).mapping, _TEXT_KEYS)
        except Malformed as error:
            raise Malformed(str(error), error.line + 1, file) from error
    return front


def _values(node: Node) -> dict[str, object]:
    return {key: bare(child) for key, child in node.mapping.items()}
