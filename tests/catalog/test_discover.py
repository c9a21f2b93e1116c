"""Every kind of PATH, and input that is wrong."""

import os

import pytest

from skillgauge.catalog.discover import discover, discover_all
from workshop import make_plugin, make_skill, write


def names(path):
    return sorted(skill.listed_name for skill in discover(path).skills)


def marketplace(root, *entries):
    write(root / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "T"}, "plugins": entries})


@pytest.mark.parametrize("inside", ["skills/a/SKILL.md", "skills/a"])
def test_one_skill_keeps_its_plugin_and_siblings(tmp_path, inside):
    target = discover(make_plugin(tmp_path, ["a", "b"]) / inside)
    assert [skill.listed_name for skill in target.skills] == ["demo:a"]
    assert [skill.name for skill in target.groups[0].skills] == ["a", "b"]


def test_several_skills_of_one_plugin_share_a_group(tmp_path):
    make_plugin(tmp_path, ["a", "b", "c"])
    target = discover_all([tmp_path / "skills/a", tmp_path / "skills/c", tmp_path / "skills/a"])
    assert ([skill.name for skill in target.skills], len(target.groups)) == (["a", "c"], 1)


def test_a_project_and_a_folder_of_skills(tmp_path):
    for folder in (".claude/skills/a", "packages/web/.claude/skills/b", "loose/c", "loose/c/templates/not-one"):
        make_skill(tmp_path / folder)
    assert (names(tmp_path), len(discover(tmp_path).groups)) == (["a", "b", "c"], 3)


def test_a_marketplace_with_deep_plugins_and_subsets(run, tmp_path):
    marketplace(
        tmp_path,
        {"name": "bare", "source": "./plugins/tools/bare"},
        {"name": "part", "source": "./", "strict": False, "skills": ["./skills/kept"]},
        {"name": "remote", "source": {"source": "github", "repo": "a/b"}},
        {"name": "named", "source": "./plugins/named"},
    )
    write(tmp_path / "plugins/named/.claude-plugin/plugin.json", {"name": "real", "skills": ["./extra", "./one"]})
    for folder in ("plugins/tools/bare/skills/deep", "skills/kept", "plugins/named/extra/more", "plugins/named/one"):
        make_skill(tmp_path / folder)
    assert names(tmp_path) == ["bare:deep", "part:kept", "real:more", "real:one"]
    listings = run("listing", "--format", "json").json["listings"]
    assert [skill["status"] for listing in listings for skill in listing["skills"]] == ["full"] * 4


def test_examples_inside_a_plugin_are_left_out_unless_named(tmp_path):
    make_plugin(tmp_path, ["a"])
    make_plugin(tmp_path / "examples/sample", ["b"], name="sample")
    assert (names(tmp_path), len(discover(tmp_path).left_out)) == (["demo:a"], 1)
    assert names(tmp_path / "examples") == ["sample:b"]


def test_ignore_files_and_configured_ignores(tmp_path):
    (tmp_path / ".git").mkdir()
    for folder in ("skills/a", "skills/draft-b", "skills/draft-c", "skills/d", "build/e", "node_modules/f"):
        make_skill(tmp_path / folder)
    write(tmp_path / ".gitignore", "\ufeffbuild/\r\ndraft-*\r\n!\r\n")
    write(tmp_path / "skills/.skillgaugeignore", "!draft-c\n")
    write(tmp_path / "skillgauge.yaml", "ignore: [skills/d]")
    assert names(tmp_path) == names(tmp_path / "skills") == ["a", "draft-c"]
    assert names(tmp_path / "build") == ["e"]


def test_links_are_followed_once_and_loops_end(tmp_path):
    make_skill(tmp_path / "skills/a")
    make_skill(tmp_path.parent / f"{tmp_path.name}-outside")
    (tmp_path / ".claude/skills").mkdir(parents=True)
    (tmp_path / ".claude/skills/a").symlink_to(tmp_path / "skills/a")
    (tmp_path / "skills/far").symlink_to(tmp_path.parent / f"{tmp_path.name}-outside")
    (tmp_path / "skills/skills").symlink_to(tmp_path / "skills")
    (tmp_path / "skills/self").symlink_to("self")
    assert [skill.folder for skill in discover(tmp_path).skills] == [tmp_path / "skills/a", tmp_path / "skills/far"]


def test_a_bad_skill_is_one_finding_and_the_others_are_scored(run, tmp_path):
    make_plugin(tmp_path, ["good"])
    write(tmp_path / "skills/huge/SKILL.md", b"x" * 6_000_000)
    write(tmp_path / "skills/binary/SKILL.md", bytes(range(256)))
    write(tmp_path / "skills/utf16/SKILL.md", "---\nname: a\n---\n".encode("utf-16"))
    for name in ("pipe", "loop"):
        (tmp_path / "skills" / name).mkdir()
    os.mkfifo(tmp_path / "skills/pipe/SKILL.md")
    (tmp_path / "skills/loop/SKILL.md").symlink_to("SKILL.md")
    skills = {skill["name"]: skill for skill in run("score", "--format", "json").json["skills"]}
    assert skills.pop("good")["score"] == 100
    assert [[finding["severity"] for finding in skill["findings"]] for skill in skills.values()] == [["error"]] * 5
    assert "limit of 5 MB" in skills["huge"]["load_problem"]


@pytest.mark.parametrize("command", ["lint", "score", "evaluate", "trigger"])
def test_finding_no_skill_is_an_error(run, command):
    ran = run(command)
    assert (ran.code, "no skills found" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gaet: 80", 'unknown key "gaet"; did you mean "gate"?'),
        ("webhook: http://127.0.0.1:1", 'unknown key "webhook"'),
        ("gate: high", "gate: 'high' is not of type 'number'"),
        ("model: --dangerous", "model:"),
        ("rules:\n  dead-lnk: off", 'unknown rule "dead-lnk"'),
        ("gate: [", "skillgauge.yaml:2:"),
    ],
)
def test_a_bad_configuration_names_the_cause(run, office, text, message):
    write(office / "skillgauge.yaml", text)
    ran = run("score", office)
    assert (ran.code, message in ran.err) == (2, True), ran.err


def test_chinese_text_is_intact_under_the_c_locale_and_escapes_are_not(run, tmp_path):
    write(tmp_path / "技能/SKILL.md", '---\nname: "写作\\e[31m"\ndescription: 写小说。当用户要写作时使用。\n---\n写。')
    ran = run("score", LANG="C", LC_ALL="C")
    assert "写作" in ran.out and "技能/SKILL.md" in ran.out and "\x1b" not in ran.out
