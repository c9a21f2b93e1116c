"""Reading a case's scene from a row of a case file, or from a folder of `claude plugin eval`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from skillgauge.cases import words
from skillgauge.cases.copy_script import CHANGES, FILES, CopyScript, read_copy_script
from skillgauge.cases.document import Fields, Malformed, MissingInput, Node, as_text, at, bare, items_of, placed
from skillgauge.cases.history import read_history, split_off_prompt
from skillgauge.cases.inputs import InputSources, landing_places
from skillgauge.cases.parsed import CaseFolder, ParsedFile, RawCase, RawTask
from skillgauge.cases.plugin_eval import CASE_FILE, PROMPT_FILE, eval_folder
from skillgauge.cases.rows import IN_HISTORY
from skillgauge.checks.values import BadValue, ForbiddenPath, inside, whole, without_nul
from skillgauge.records.scene import CommandAnswer, Repository, Scaffold, Scene, is_settings
from skillgauge.settings.errors import did_you_mean
from skillgauge.text.phrases import shown

_BRANCH = re.compile(r"(?!.*(?:\.\.|//|/\.|\.lock(?:/|$)))\w[\w./+-]*(?<![./])")
_PROGRAM = re.compile(r"\w[\w.+-]*", re.ASCII)
_CANNOT_PROVIDE = {
    **dict.fromkeys(("fixture", "fixtures"), "a fixture that its own harness sets up; list the inputs under files"),
    **dict.fromkeys(("follow_ups", "turns"), "turns that its own harness sends; write them under user_replies"),
    **dict.fromkeys(("prep", "setup_script"), "a step that its own harness takes; write shell commands under setup"),
    "repo": "a checkout of another repository",
    "system_prompt": "a system prompt of its own; add to Claude Code's with append_system_prompt",
    "env": "variables that its own harness sets",
    "docker": "a container that its own harness sets up",
}
# A row with none of these keys has only its file's mocks for a scene.
ROW_KEYS = frozenset({*words.SCENE_KEYS, *map(words.plain, ("append_system_prompt", *_CANNOT_PROVIDE))})


class SceneReader:
    """Adds a case's own keys to the scene `mocked`, which gives its `scene` and its `prompt`.

    The first key that cannot be used becomes the scene's `problem`. In a task, a forbidden path is a fault instead.
    """

    def __init__(self, row: RawCase, file: Path, sources: InputSources, mocked: Scene, parsed: ParsedFile) -> None:
        self.row, self.file, self.sources, self.parsed = row, file, sources, parsed
        self.scene, self.prompt = mocked, row.prompt
        if parsed.folder:
            self._read_folder(parsed.folder)
        else:
            self._read_row(row)

    def _read_row(self, row: RawCase) -> None:
        fields, case_folder = row.fields, words.slug(row.name)  # a case may keep its inputs in a folder of its name
        self._read(fields, history=self._history, messages=self._history)
        if self.prompt == IN_HISTORY:
            turns, self.prompt = split_off_prompt(self.scene.history, row.line)
            self._set(history=turns)
        file_keys = ("workspace", "files", "input_files")
        if entries := [(key, node) for key in file_keys for node in items_of(fields.get(words.plain(key)))]:
            with self._key(*entries[0]):
                self._set(files=self._files(entries, case_folder))
        self._read(fields, git=lambda node: self._git(node, case_folder), setup=self._setup, user_replies=self._replies)
        self._read(fields, user=self._user, max_user_turns=self._turns, commands=self._commands)
        self._read(fields, append_system_prompt=self._add_instructions)
        for key, what in _CANNOT_PROVIDE.items():
            if (node := fields.get(words.plain(key))) and node.value:
                self.reject(key, node, Malformed(f"the case needs {what}", node.line))

    def _read_folder(self, folder: CaseFolder) -> None:
        context, settings = Node(folder.context, 1).fields, placed(dict(folder.settings), 1).fields
        self._read(context, history_file=self._history, scaffold_script=self._scaffold, add_dirs=self._add_dirs)
        self._read(settings, env=self._env, plugins=self._plugins, append_system_prompt=self._add_instructions)

    def reject(self, key: str, node: Node, error: Malformed) -> None:
        """Note that the value of a key cannot be used, which leaves the case unmeasured."""
        if self.prompt == IN_HISTORY or (isinstance(self.row, RawTask) and isinstance(error.__cause__, ForbiddenPath)):
            raise error
        problem = f'{shown(error.file or self.file)}:{error.line}: "{key}" cannot be used: {error}'
        self.scene = self.scene.with_problem(problem, written=repr(bare(node)))

    def _read(self, fields: Fields, **readers: Callable[[Node], None]) -> None:
        """Give the value of each key that is set to its reader."""
        for key, read in readers.items():
            if (node := fields.get(words.plain(key))) and (node.value or node.value == 0) and node.value is not False:
                with self._key(key, node):
                    read(node)

    @contextmanager
    def _key(self, key: str, node: Node) -> Iterator[None]:
        try:
            with at(node.line):
                yield
        except MissingInput as error:
            self.reject(key, node, Malformed(str(error), node.line))
        except Malformed as error:
            self.reject(key, node, error)

    def _add_dirs(self, node: Node) -> None:
        for path in (item.value for item in node.as_list):
            if not isinstance(path, str):
                raise BadValue("it must be a list of folders")
            added = {str(PurePosixPath(inside(path), name)): file for name, file in self.sources.files(path).items()}
            self._set(files=self._checked_inputs({**self.scene.files, **added}))

    def _env(self, node: Node) -> None:
        if not node.mapping or not all(re.fullmatch("EVAL_[A-Z0-9_]*", key) for key in node.mapping):
            raise BadValue("it must map names that start with EVAL_ to their values")
        self._set(environment={key: without_nul(as_text(value)) for key, value in bare(node).items()})

    def _plugins(self, node: Node) -> None:
        """Refuse a case that needs another plugin, since a trial loads only the skill's own plugin or folder."""
        if not (skill := self.sources.skill):
            return
        own = Path(os.path.realpath(skill.plugin.root if skill.plugin else skill.folder.parent))
        for path in (str(item.value) for item in node.as_list if os.path.isdir(self.file.parent / str(item.value))):
            other = Path(os.path.realpath(self.file.parent / path))
            if not (other.is_relative_to(own) or own.is_relative_to(other)):
                raise BadValue(f"the case needs {path[:80]}, and no other plugin than the skill's own is loaded")

    def _add_instructions(self, node: Node) -> None:
        if not isinstance(text := node.value, str):
            raise BadValue("it must be text")
        self._set(instructions="\n\n".join(filter(None, (self.scene.instructions, text))))

    def _set(self, **values: object) -> None:
        if changed := {key: value for key, value in values.items() if value or getattr(self.scene, key)}:
            self.scene = replace(self.scene, **changed)  # type: ignore[arg-type]

    def _history(self, node: Node) -> None:
        turns, system = read_history(node, self.sources)
        is_repeated = turns and turns[-1].role == "user" and turns[-1].text.strip() == self.prompt
        self._set(history=turns[:-1] if is_repeated else turns)
        self._add_instructions(Node(system, node.line))

    def _files(self, entries: Sequence[tuple[str, Node]], case_folder: str) -> dict[str, Path | bytes]:
        """Return inputs by their place in the workspace. Each entry is one input, with the key that lists it."""
        inputs: dict[str, Path | bytes] = {}
        written: dict[str, Path | bytes] = {}
        listed: dict[str, dict[str, Path]] = {}
        for key, node in entries:
            with self._key(key, node):
                match bare(node):
                    case {"path": str(path), "content": str(content)} | {"name": str(path), "content": str(content)}:
                        written[inside(path)] = content.encode()
                    case {"src": str(path), "dest": str(place)} if path.strip():
                        found, into = self.sources.files(path), PurePosixPath(inside(place))
                        own_name = Path(path).name if place.endswith("/") or not into.name else ""
                        inputs |= {str(into / (name or own_name)): file for name, file in found.items()}
                    case str(path) if key == "workspace":
                        inputs |= {name or Path(path).name: file for name, file in self.sources.files(path).items()}
                    case str(path) | {"path": str(path)} if path.strip():
                        listed[inside(path)] = self.sources.files(path)
                    case dict(texts) if all(isinstance(text, str) and "." in path for path, text in texts.items()):
                        written |= {inside(path): text.encode() for path, text in texts.items()}
                    case _:
                        raise BadValue('write an input as a path, or as {"path": ..., "content": "text"}')
        said = "\n".join((*(turn.text for turn in self.scene.history), self.prompt))
        for path, place in landing_places(list(listed), said, case_folder).items():
            inputs |= {str(PurePosixPath(place, name)): file for name, file in listed[path].items()}
        return self._checked_inputs(inputs | written)

    def _checked_inputs(self, files: dict[str, Path | bytes]) -> dict[str, Path | bytes]:
        every = {*files, *self.scene.files}
        if clash := every & {".", *(str(parent) for name in every for parent in PurePosixPath(name).parents)}:
            raise BadValue(f'the input "{min(clash)}" would be both a file and a folder')
        if in_git := [name for name in files if ".git" in name.lower().split("/")]:
            raise MissingInput(f"the input {in_git[0]} is refused: it would configure git. Use the key `git`")
        for name in filter(is_settings, files):
            self.parsed.warn(self.row.line, f"{name} is left out of the workspace, since a case's settings never apply")
        return {name: file for name, file in files.items() if not is_settings(name)}

    def _git(self, node: Node, case_folder: str) -> None:
        if node.value is not True:
            _refuse_unknown_keys(node, ("branch", "changes"), "it must be true, or have")
        fields = node.mapping
        branch = str(fields["branch"].value or "") if "branch" in fields else ""
        if branch and not _BRANCH.fullmatch(branch):
            raise Malformed(f'"{branch[:60]}" cannot name a branch', fields["branch"].line)
        changes = self._files([("changes", entry) for entry in items_of(fields.get("changes"))], case_folder)
        self._set(git=Repository(branch=branch, changes=changes))

    def _setup(self, node: Node) -> None:
        lines = [item.value for item in items_of(node)]
        if not all(isinstance(line, str) for line in lines):
            raise BadValue("the case needs a set-up of its own harness; write it as shell commands")
        self._set(setup=tuple(map(without_nul, lines)))

    def _scaffold(self, node: Node) -> None:
        known = read_copy_script(self.sources.text(path := str(node.value)))
        if known and (not known.branch or _BRANCH.fullmatch(known.branch)):
            self._copy_script(known)
            return
        plugin = self.sources.skill.plugin if self.sources.skill else None
        evals = eval_folder(self.file, plugin)
        files = {os.path.relpath(file, evals): file for file in _files_for_scripts(evals, self.file.parent)}
        folder = plugin.root if plugin and evals.is_relative_to(plugin.root) else evals
        self._set(scaffold=Scaffold(script=self.sources.file(path), files=files, folder=folder))

    def _copy_script(self, script: CopyScript) -> None:
        self._set(files=self._checked_inputs({**self.sources.files(FILES)}) if script.has_files else {})
        changes = self._checked_inputs({**self.sources.files(CHANGES)}) if script.has_changes else {}
        git = None if script.branch is None else Repository(branch=script.branch, changes=changes)
        self._set(git=git, setup=tuple(map(without_nul, script.setup)))

    def _replies(self, node: Node) -> None:
        items = items_of(node)
        if odd := [item for item in items if isinstance(item.value, list | dict | None) or not str(item.value).strip()]:
            raise Malformed("each reply must be text that is not empty", odd[0].line)
        self._set(user_replies=tuple(as_text(item.value) for item in items))

    def _user(self, node: Node) -> None:
        if not isinstance(node.value, str):
            raise BadValue("it must be text: a brief for the model that plays the user")
        self._set(user=node.value.strip())

    def _turns(self, node: Node) -> None:
        self._set(max_user_turns=whole({"max_user_turns": node.value}, "max_user_turns", 1, 50))

    def _commands(self, node: Node) -> None:
        if not isinstance(node.value, dict) or not all(map(_PROGRAM.fullmatch, node.value)):
            raise BadValue("it must map a program's bare name to its answers: {gh: [{match: ..., stdout: ...}]}")
        self._set(commands={name: tuple(map(_answer, items_of(answers))) for name, answers in node.value.items()})


def _answer(node: Node) -> CommandAnswer:
    _refuse_unknown_keys(node, ("match", "stdout", "stderr", "exit"), "an answer has")
    values = bare(node)
    with at(node.line):
        match, stdout, stderr = (without_nul(as_text(values.get(key))) for key in ("match", "stdout", "stderr"))
        return CommandAnswer(match=match, stdout=stdout, stderr=stderr, exit=whole(values, "exit", 0, 255) or 0)


def _refuse_unknown_keys(node: Node, known: tuple[str, ...], lead: str) -> None:
    """Raise `Malformed` unless the value is an object with only these keys. `lead` starts the message."""
    unknown = next((key for key in node.mapping if key not in known), None)
    if not isinstance(node.value, dict) or unknown is not None:
        hint = did_you_mean(unknown, known) if unknown else ""
        raise Malformed(f'unknown key "{unknown}"{hint}' if hint else f"{lead} only {', '.join(known)}", node.line)


def _files_for_scripts(evals: Path, own: Path) -> Iterator[Path]:
    """Yield what a scaffold is likely to read: the eval folder, less results, graders and other cases."""
    for folder, subfolders, files in os.walk(evals):
        subfolders[:] = sorted(set(subfolders) - {"results", "graders", "node_modules"})
        if folder != str(own) and {CASE_FILE, PROMPT_FILE} & set(files):
            subfolders.clear()
        else:
            paths = (Path(folder, name) for name in files if name not in (CASE_FILE, PROMPT_FILE))
            yield from (path for path in paths if path.is_file() and not path.is_symlink())
