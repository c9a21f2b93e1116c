"""Which of a skill's files a call read or ran."""

import pytest

from skillgauge.catalog.file_use import FileUse

FOLDER = "/home/ann/shop/.claude/skills/greet"
TONE, OLD, CHECK = FILES = ("references/tone.md", "references/old.md", "scripts/check.py")


@pytest.fixture
def use():
    return FileUse(FOLDER, FILES, "/home/ann/shop")


def call(name, result="", *, failed=False, refused=False, **given):
    given = {key: value.replace("@", FOLDER) for key, value in given.items()}
    return {"name": name, "input": given, "result": result.replace("@", FOLDER), "failed": failed, "refused": refused}


@pytest.mark.parametrize(
    ("command", "files", "only_looks"),
    [
        ("cat @/references/tone.md | head -5", {TONE}, True),
        ("cat .claude/skills/greet/references/tone.md", {TONE}, True),
        ("sed -n 1,9p ~/shop/.claude/skills/greet/references/tone.md", {TONE}, True),
        ("cd @/references && cat tone.md; echo ---; cat old.md 2>/dev/null", {TONE, OLD}, True),
        ("cat @/references/*.md", {TONE, OLD}, True),
        ("ls -R @; wc -l @/references/tone.md", set(), True),
        ('python3 "${CLAUDE_SKILL_DIR}/scripts/check.py" out.txt', {CHECK}, False),
        ("D=@; $D/scripts/check.py --rules=$D/references/tone.md", {CHECK, TONE}, False),
        ("cd @ && python -m scripts.check", {CHECK}, False),
        ("""python -c "print(open('@/references/tone.md').read())" """, {TONE}, False),
        ("cat @/references/tone.md > copy.md", {TONE}, False),
        ("cat @/references/tone.md notes.md", {TONE}, False),
        ("cat references/tone.md", set(), False),
        ("cat @-two/references/tone.md", set(), False),
        ("cat notes.md >> @/references/tone.md", set(), False),
        ("sed -i 1d @/references/tone.md", set(), False),
        ("git add @/references/tone.md", set(), False),
        ("echo 'half a quote", set(), False),
    ],
)
def test_shell_commands(use, command, files, only_looks):
    assert use.touch(call("Bash", command=command)) == (files, only_looks)


@pytest.mark.parametrize(
    ("result", "has_run"),
    [
        ("python3: can't open file '@/scripts/check.py': [Errno 2] No such file or directory", False),
        ("bash: line 1: @/scripts/check.py: Permission denied", False),
        ("(eval):1: no such file or directory: @/scripts/check.py", False),
        ("head: cannot open '@/scripts/check.py' for reading: No such file or directory", False),
        ("check.py: in.csv: No such file or directory", True),
        ("check.py: error: in.csv does not exist", True),
    ],
)
def test_a_script_that_fails_has_run_unless_it_could_not_be_opened(use, result, has_run):
    assert bool(use.touch(call("Bash", result, failed=True, command="@/scripts/check.py in.csv")).files) == has_run


def test_the_shell_keeps_its_folder_until_it_is_reset(use):
    use.touch(call("Bash", command="cd @"))
    assert use.touch(call("Bash", "Shell cwd was reset to /srv", command="cat references/tone.md")).files == {TONE}
    assert use.touch(call("Bash", command="cat references/tone.md")) == (set(), False)


@pytest.mark.parametrize(
    ("made", "files", "only_looks"),
    [
        (call("Read", file_path="@/references/tone.md"), {TONE}, True),
        (call("Read", file_path="@/references/tone.md", failed=True), set(), False),
        (call("Bash", command="cat @/references/tone.md", refused=True), set(), False),
        (call("Grep", "@/references/old.md:1:x", path="@", output_mode="content"), {OLD}, True),
        (call("Grep", "@/references/old.md", path="@"), set(), True),
        (call("Glob", path="@", pattern="**/*.md"), set(), True),
        (call("Edit", file_path="@/references/tone.md"), set(), False),
        (call("mcp__files__open", where="@/references/tone.md"), {TONE}, False),
    ],
)
def test_other_tools(use, made, files, only_looks):
    assert use.touch(made) == (files, only_looks)
