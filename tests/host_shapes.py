"""SKILL.md files in the shapes on which hosts disagree. `@N` stands for the skill's name."""

NAME, DESCRIPTION = "name: @N\n", "description: Fills forms.\n"
BODY = "# Forms\n\nFill the form.\n"

# What follows `key: `.
VALUES = [
    *("plain", "Use when: asked", "ends in:", "a:b", "see http://x.test/a", "issue #12", "a: b #c", "it's: fine"),
    *('"quoted"', "'single'", '"Quoted" and more', "'it's'", '"open', '"a\\qb"', '"a: b" or: "c"', '""', '" "', ""),
    *("[x]", "[x] [y]", "[a, b]", "[a, 1]", "[]", "[x] more", "[open", "[a: b]", "[a|b] [--c]", "[[a]]", "[a?]"),
    *(
        "<file>",
        "<a> [b]",
        "{a: b}",
        "{}",
        "{a} b",
        "{{x}}",
        "`code` first",
        "@me",
        "%x",
        "*bold*",
        "**bold** x",
        "&a b",
    ),
    *("!tag x", "!", "- x", "? x", ", x", "> x", "| x", "#x", "12", "1.5", "true", "false", "yes", "null", "~"),
    *("2024-01-01", '"true"', "a --- b", "a\tb", "a\x07b", "a\x85b", "a\u2028b", "日本語：説明", "= x", "]x"),
    *("one\n  two", "one\n  two: three", "one: two\n  three", "one\ntwo", '"one\n  two"', '"one\ntwo"', "[a,\nb]"),
    *(">\n  one: two\n  three", "|\n  one\n  two", ">-\none", "|\n  one\n  ---\n  two", "|\n\tone"),
    *("\n  one", "\n  one: two", "\n  - a\n  - b", "\n- a", "\n  - a: b", "\n\t- a", "\n  a: b: c", "\n  a: 1\n  a: 2"),
    *("\n  a: [x] [y]", "\n  a: 1\n b: 2", "\n  short-description: [a]", "\n  short-description: 1", "\n  - *.py"),
]
KEYS = (
    *("description", "argument-hint", "allowed-tools", "metadata", "license", "compatibility", "version"),
    *("user-invocable", "disable-model-invocation", "model"),
)
# What follows `name: `.
NAMES = [
    *("@N-other", "@N-UPPER", "@N two", "@N_x", "@N.x", "@N:x", "@N: x", "@N/x", "@N--x", "-@N", "@N-", "_@N", ".@N"),
    *("@N-é", "@N-日本", "@N(x)", "@N+x", "@N,x", "@N&x"),
    *('"@N"', '" @N "', '""', '" "', "", "12", "1.5", "true", "[@N]"),
    *("{a: @N}", "9@N", ">\n  @N", "@N #c", "null", "\n  @N", "@N\n  more"),
]


def skill_text(front, body=BODY):
    return f"---\n{front}---\n{body}"


PLAIN = skill_text(NAME + DESCRIPTION)
FILES = [
    *(PLAIN, f"\ufeff{PLAIN}", f"\n{PLAIN}", f" {PLAIN}", f"<!-- c -->\n{PLAIN}", BODY, "", "---\n---\nBody.\n"),
    *(PLAIN.replace("\n", end) for end in ("\r\n", "\r")),
    *(PLAIN.replace("---\n", opening, 1) for opening in ("--- \n", "---\t\n", "----\n", "---yaml\n", "---\n\n")),
    *(f"---\n{NAME}{DESCRIPTION}{end}" for end in ("", "---", "---\n", "--- \nA\n", " ---\nA\n", "----\nA\n")),
    *(f"---\n{NAME}{DESCRIPTION}{end}" for end in ("---A\n", "...\nA\n", "...\n---\nA\n", "\nA\n\n---\nB\n")),
    *(
        skill_text(front)
        for front in (NAME, DESCRIPTION, NAME + DESCRIPTION * 2, NAME * 2 + DESCRIPTION, "- a\n", "a\n")
    ),
    *(skill_text(NAME, body) for body in ("", "# Title\n", "word " * 300)),
    *(
        skill_text(NAME + DESCRIPTION + more)
        for more in ("a: 1\na: 2\n", "# c\n", "words\n", "a:b\n", "1: a\n", "\t\n")
    ),
    *(skill_text(NAME + DESCRIPTION + more) for more in ("a: &x 1\nb: *x\n", "a b: c: d\n", "a-b: c: d\n")),
    *(
        skill_text(front)
        for front in (f"  {NAME}  {DESCRIPTION}", f"Name: @N\n{DESCRIPTION}", f"{NAME}Description: A\n")
    ),
    *(
        skill_text(front)
        for front in (f"{NAME}description:A\n", f"{NAME}description:\tA\n", f'"name": @N\n{DESCRIPTION}')
    ),
    *(skill_text(f"{NAME}description: {text}\n") for text in ("a" * 1024, "a" * 1025, "é" * 1024, "😀" * 600)),
    *(skill_text(f"{NAME}description: {text}\n") for text in (f"|\n  {'a' * 1024}", f'"{"a" * 1024} "')),
    *(skill_text(f"name: @N{'n' * more}\n{DESCRIPTION}") for more in (59, 60)),
    *(skill_text(f"{NAME}{DESCRIPTION}{key}: {'a' * 1100}\n") for key in ("compatibility", "argument-hint")),
    skill_text(f"{NAME}{DESCRIPTION}metadata:\n  short-description: {'a' * 1100}\n"),
    *(skill_text(NAME + DESCRIPTION, body) for body in ("caf\udce9\n", "word " * 60_000)),
    skill_text(f"{NAME}description: caf\udce9\n"),
]


def with_value(key, value):
    return skill_text(f"{NAME}{'' if key == 'description' else DESCRIPTION}{key}: {value}\n")


def every_shape():
    """Return each shape once: the odd files, the names, and each value under each key."""
    named = (skill_text(f"name: {name}\n{DESCRIPTION}") for name in NAMES)
    return [*FILES, *named, *(with_value(key, value) for key in KEYS for value in VALUES)]


def random_shape(rng):
    """Return a file that mixes several shapes, as a repair of one line may spoil or spare another."""
    fields = {"name": rng.choice(NAMES) if rng.random() < 0.15 else "@N", "description": "Fills forms."}
    fields |= {key: rng.choice(VALUES) for key in rng.sample(KEYS, rng.randint(1, 3))}
    text = skill_text("".join(f"{key}: {value}\n" for key, value in rng.sample(list(fields.items()), len(fields))))
    return ("\ufeff" if rng.random() < 0.1 else "") + text.replace("\n", "\r\n" if rng.random() < 0.2 else "\n")


def write_skills(folder, shapes):
    """Write each shape to a skill folder of its own, and return the shapes by that folder's name."""
    named = {f"s{number:04}": shape for number, shape in enumerate(shapes)}
    for name, shape in named.items():
        (folder / name).mkdir(parents=True)
        # A line of its own keeps two files from being equal, since OpenCode reads a text that it has seen otherwise.
        text = shape.replace("@N", name).replace("Fill the form.", f"Fill the form {name}.")
        (folder / name / "SKILL.md").write_bytes(text.encode(errors="surrogateescape"))
    return named


def write_places(project):
    """Write sound skills in places on which hosts disagree."""
    folders = [f".{host}/skills/own-{host}" for host in ("claude", "codex", "github", "gemini", "opencode", "cursor")]
    inside = ("_draft", ".hidden", ".group/inner", "a/two", "b/c/d/e/f/six", "c/d/e/f/g/h/seven")
    texts = dict.fromkeys((*folders, *(f".agents/skills/{path}" for path in inside)), PLAIN)
    texts |= {f".agents/skills/{name}": skill_text(DESCRIPTION) for name in ("no name", "no+name", "日本", "n" * 65)}
    texts |= {f".agents/skills/{name}": PLAIN for name in ("linked", "manual", "wide", "lower")}
    for number, (folder, text) in enumerate(texts.items()):
        (project / folder).mkdir(parents=True)
        file = project / folder / ("skill.md" if folder.endswith("lower") else "SKILL.md")
        file.write_text(text.replace("@N", f"place{number}"), "utf-16" if folder.endswith("wide") else "utf-8")
    linked, manual = project / ".agents/skills/linked", project / ".agents/skills/manual/agents"
    (linked / "SKILL.md").rename(linked / "text.md")
    (linked / "SKILL.md").symlink_to("text.md")
    manual.mkdir()
    (manual / "openai.yaml").write_text("policy:\n  allow_implicit_invocation: false\n")
