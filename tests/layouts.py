"""Random plugins, marketplaces and projects, sound and faulty, for holding our predictions against Claude Code."""

import json

from workshop import write

FOLDERS = ["rates", "mow", "Prune", "a.b", "a-b", "two words", "剪定", "芝刈", "_draft"]
PLACES = ["skills"] * 8 + ["extra", "extra", "skills/outdoor", "skill", ".claude-plugin/skills", "."]
DESCRIPTIONS = [
    *["description: {0}"] * 12,
    *('description: "{0}"', "description: '{0}''s'", "description: {0}: more", "description: [beta] {0}"),
    *("description: {0} #12", "description: >-\n  {0}\n  more", "description: |\n  {0}\n\n  more"),
    *("description: {0}\n  more", "description: {0}\n  more: text", 'description: "{0}" more', "description:\n- {0}"),
    *(
        "description: {0} <b> & `c`",
        "description: {0} --- more",
        "description: x\ndescription: {0}",
        "Description: {0}",
    ),
    *("description:", "description: 料金 {0} 😀", "description: {0} " + "long " * 320, "description:\t{0}"),
    *("description: @{0}", "description: *{0}*", "description:{0}", "description: {0} " + "<a> " * 9 + "x" * 1480),
]
FIELDS = [
    *("when_to_use: Asked {0}", "when-to-use: x", "disable-model-invocation: true", "disable-model-invocation: no"),
    *("disable_model_invocation: true", "user-invocable: false", 'paths: "**/*.rs"', "paths: '**'", "context: fork"),
    *("allowed-tools: [Read, 4]", "argument-hint: [a] [b]", "metadata:\n  a: 1", "metadata:\n\ta: 1", "model: x"),
]
SAVED_AS = [
    *[str] * 20,
    *(lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: "\n" + text),
    *(lambda text: text.replace("\n---\n", "\n"), lambda text: text.rpartition("---\n")[2]),
]
HOOK = {"type": "command", "command": "true"}
OPTION = {"type": "string", "title": "t", "description": "d"}
MATCHERS = [
    *([{"hooks": [HOOK]}], [{"matcher": "Bash", "hooks": [HOOK | {"timeout": 5}]}], [], None, "x", [HOOK]),
    *([{"hooks": [{"command": "true"}]}], [{"hooks": [HOOK | {"timeout": "5"}]}], [{"matcher": 3, "hooks": [HOOK]}]),
    [{"hooks": [{"type": "prompt", "prompt": "p"}]}],
]
EVENTS = [{event: one} for event in ("PreToolUse", "PermissionRequest", "Stop") for one in MATCHERS]
ANYTHING = [None, True, 3, "", "x", "./gone", "./gone.md", "./gone.json", [], ["x"], [3], {}, {"name": "x"}]
VALUES = {
    "hooks": ["./hooks/", ["./hooks/"], "hooks/hooks.json", *EVENTS[::3], {"hooks": EVENTS[0]}],
    "agents": ["./agents/", ["./agents/a.md"]],
    "commands": ["./commands", "./more", ["./commands/mow.md"], {"mow": {"content": "c", "description": "Inline"}}],
    "mcpServers": [{"a": {"command": "true"}}, {"a": {"url": "u"}}, {"a": {"command": "true", "env": {"A": 1}}}],
    "lspServers": [{"a": {"command": "c", "extensionToLanguage": {".x": "x"}}}, {"a": {"command": "c"}}],
    "userConfig": [{"a": OPTION}, {"a-b": OPTION}, {"a": OPTION | {"enum": []}}, {"a": {"type": "string"}}],
    "experimental": [{"themes": "./x"}, {"themes": "x"}],
    "author": [{"name": "A", "email": "a@example.invalid"}],
    "homepage": ["https://example.invalid"],
    **{key: [] for key in ("version", "description", "repository", "keywords", "outputStyles", "settings", "colour")},
    **{key: [] for key in ("skills", "monitors", "channels", "license", "category", "tags")},
}


def skill_text(rng):
    mark = f"Does job {rng.getrandbits(32):x}"
    name = [f"name: {rng.choice(['rates', 'mow', 'other', 'My Name', 'x:y'])}"] if rng.random() < 0.4 else []
    lines = [*name, rng.choice(DESCRIPTIONS), *rng.sample(FIELDS, rng.choice([0, 0, 0, 1, 2]))]
    body = rng.choice([f"# {mark} title\nText.", f"\n{mark} " + "word " * 30, ""])
    return rng.choice(SAVED_AS)("---\n" + "\n".join(lines).replace("{0}", mark) + f"\n---\n{body}")


def _fields(rng):
    keys = rng.sample(sorted(VALUES), rng.choice([0, 0, 0, 1, 1, 2]))
    return {key: rng.choice(VALUES[key] if VALUES[key] and rng.random() < 0.7 else ANYTHING) for key in keys}


def _skills_list(rng, folders):
    paths = [*(f"./{one}" for one in folders), *(f"./{one}" for one in folders), "./skills", "./extra/", "./", "./gone"]
    return rng.choice(paths) if rng.random() < 0.2 else rng.sample(paths, rng.randint(0, 3))


def make_contents(rng, root):
    """Write a plugin's skills, commands and hooks, and return the skills' folders."""
    folders = sorted(
        {f"{rng.choice(PLACES)}/{rng.choice(FOLDERS)}".removeprefix("./") for _ in range(rng.randint(1, 5))}
    )
    for folder in folders:
        write(root / folder / ("skill.md" if rng.random() < 0.03 else "SKILL.md"), skill_text(rng))
    for place in ("SKILL.md", "skills/SKILL.md"):
        if rng.random() < 0.04:
            write(root / place, skill_text(rng))
    if rng.random() < 0.3:
        place = rng.choice(["commands/rates.md", "commands/mow.md", "commands/sub/mow.md", "more/rates.md"])
        write(root / place, f"---\ndescription: Shim\n{rng.choice(['', '', FIELDS[2]])}\n---\nText.")
    if rng.random() < 0.15:
        write(root / "hooks/hooks.json", rng.choice([{"hooks": rng.choice(EVENTS)}, EVENTS[0], "{,"]))
    return folders


def make_manifest(rng, root, names, folders):
    skills = {"skills": _skills_list(rng, folders)} if rng.random() < 0.4 else {}
    text = json.dumps({"name": rng.choice([names[0]] * 30 + names), **skills, **_fields(rng)})
    write(root / ".claude-plugin/plugin.json", rng.choice([text] * 30 + ["\ufeff" + text, text[:-1] + ",}"]))


def make_random_plugin(rng, root):
    make_manifest(rng, root, [root.name + end for end in ("", " x", ":x", "@x")], make_contents(rng, root))
    return root


def make_random_marketplace(rng, root):
    """Write a marketplace of one plugin, which has the same name."""
    source = rng.choice(["./"] * 5 + [".", "./kit", "./kit", "./plugins/kit/", "kit"])
    folders = make_contents(rng, root / source)
    if rng.random() < 0.4:
        make_manifest(rng, root / source, [root.name + end for end in ("", " x", "-real")], folders)
    entry = {"name": root.name, "source": source, **(_fields(rng) if rng.random() < 0.4 else {})}
    entry |= {"skills": _skills_list(rng, folders)} if rng.random() < 0.6 else {}
    entry |= rng.choice([{}] * 8 + [{"strict": False}] * 3 + [{"strict": True}, {"dependencies": ["gone"]}])
    top = rng.choice([{}] * 20 + [{"owner": "x"}, {"description": 3}, {"metadata": {"pluginRoot": "./"}}])
    text = json.dumps({"name": root.name, "owner": {"name": "x"}, "plugins": [entry], **top})
    write(root / ".claude-plugin/marketplace.json", text[:-1] + ",}" if rng.random() < 0.03 else text)
    return root


def make_random_project(rng, root, count):
    places = [".claude/skills"] * 10 + [".claude/skills/outdoor", ".claude/skill", ".claude", ".agents/skills"]
    for number in range(count):
        folder = root / rng.choice(places) / f"own{number}{rng.choice(FOLDERS)}"
        write(folder / ("skill.md" if rng.random() < 0.03 else "SKILL.md"), skill_text(rng))
    return root
