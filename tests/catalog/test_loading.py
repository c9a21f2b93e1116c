"""What each command says of a skill that never reaches the model. test_oracle.py has the layouts themselves."""

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.lint.inspection import inspect_target
from skillgauge.records.conclusions import score_conclusion
from workshop import make_plugin, make_skill, write, write_cases

RATES = "Quotes day rates for garden work. Use when the user asks what a gardening job costs."


def marketplace(root, **entry):
    content = {"name": "shop", "owner": {"name": "x"}, "plugins": [{"name": "demo", "source": "./", **entry}]}
    return write(root / ".claude-plugin/marketplace.json", content)


def omitted(root):
    marketplace(root, skills=["./skills/mow"])


def refused(root):
    make_plugin(root, hooks=["./hooks/"])


def shadowed(root):
    write(make_plugin(root) / "commands/rates.md", "---\ndescription: Shim\n---\nUse the rates skill.\n")


def garden(root, **rates):
    make_skill(root / "skills/mow")
    make_skill(root / "skills/rates", RATES, **rates)
    write_cases(root, {"Price my garden": "rates"})
    write(root / "skills/rates/evals/evals.json", {"evals": [{"prompt": "Price it", "assertions": ["It is priced"]}]})
    return root


@pytest.mark.parametrize(
    ("fault", "cause", "mow"),
    [(refused, 'invalid "hooks"', 0), (shadowed, "commands/rates.md", 100)],
)
def test_every_command_names_the_cause_once(run, api, tmp_path, fault, cause, mow):
    fault(garden(tmp_path))
    skills = run("score", "--format", "json").json["skills"]
    assert [(row["score"], row["raw_score"]) for row in skills] == [(mow, 100), (0, 100)]
    for command in ("score", "lint", "listing", "trigger"):
        ran = run(command)
        assert (command, ran.code, ran.said.count(cause), "not load" in ran.said) == (command, 1, 1, True), ran.said
    assert api.requests == []


def test_a_body_that_never_arrives_neither_passes_nor_gains(run, api, tmp_path):
    make_plugin(garden(tmp_path, body="Quote it.\n\n```markdown\nTests: !`npm test`\n```\n"))
    for command in ("trigger", "benchmark"):
        ran = run(command)
        assert (ran.code, "inline shell at line 8 needs approval" in ran.said, api.requests) == (1, True, [])


def test_another_hosts_skill_is_not_listed_and_loses_no_points(run, api, tmp_path):
    make_skill(tmp_path / ".claude/skills/mow")
    write_cases(make_skill(tmp_path / ".agents/skills/rates", RATES), {"Price my garden": "rates"})
    assert [row["score"] for row in run("score", "--format", "json").json["skills"]] == [100, 100]
    listings = run("listing", "--format", "json").json["listings"]
    assert [(listing["skills"][0]["status"], "- rates" in listing["text"]) for listing in listings] == [
        ("unlisted", False),
        ("full", False),
    ]
    ran = run("trigger")
    assert (ran.code, "rates is not listed: Claude Code does not scan .agents/skills" in ran.said) == (3, True)


def test_a_project_needs_no_manifest_and_its_fix_names_its_own_folder(run, tmp_path):
    make_skill(tmp_path / ".claude/skills/outdoor/rates")
    (finding,) = run("lint", "--format", "json").json["findings"]
    assert finding["fix"] == "Move the folder to .claude/skills/rates"


@pytest.mark.parametrize(("link", "to"), [(".claude/skills/rates", "skills/rates"), ("kit/skills", "skills")])
def test_a_skill_that_loads_through_a_link_loads(tmp_path, link, to):
    make_skill(tmp_path / "skills/rates")
    make_skill(tmp_path / "skills/mow")
    entries = [{"name": "demo", "source": "./", "skills": ["./skills/mow"]}, {"name": "kit", "source": "./kit"}]
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "x"}, "plugins": entries})
    (tmp_path / link).parent.mkdir(parents=True)
    (tmp_path / link).symlink_to(tmp_path / to)
    assert [skill.load_problem for skill in discover(tmp_path).skills if skill.load_problem] == []


def test_a_marketplace_that_is_not_json_fails_the_plugins_that_it_names(tmp_path):
    make_plugin(tmp_path / "kit", ["rates"])
    write(tmp_path / ".claude-plugin/marketplace.json", '{"plugins": [{"name": "demo", "source": "kit"},]}')
    assert "marketplace.json is not valid JSON" in discover(tmp_path).skills[0].load_problem


def test_an_offered_folder_with_a_skill_file_is_searched_further(tmp_path):
    make_skill(make_skill(tmp_path / "kit") / "extra/rates")
    marketplace(tmp_path, source="./kit", skills=["./", "./extra"])
    assert [skill.listed_name for skill in discover(tmp_path).skills] == ["demo:kit", "demo:rates"]


def test_a_skill_given_alone_is_judged_by_its_marketplace(tmp_path):
    omitted(garden(tmp_path))
    assert discover(tmp_path / "skills/rates/SKILL.md").skills[0].is_unpublished


def test_a_skill_that_is_not_published_keeps_its_score_and_is_never_offered(run, api, tmp_path):
    omitted(garden(tmp_path))
    write_cases(tmp_path, {"Price my garden": "rates", "Cut the grass": "mow"})
    rows = run("score", "--format", "json").json["skills"]
    assert [(row["score"], row["published"], row["load_problem"]) for row in rows] == [
        (100, True, None),
        (100, False, None),
    ]
    for command in ("score", "lint", "listing"):
        ran = run(command)
        assert (command, ran.code, "not published" in ran.said, "not load" in ran.said) == (command, 0, True, False)
    assert score_conclusion(rows[1])["label"] == "not published"
    write(tmp_path / "skills/mow/evals/evals.json", {"evals": [{"prompt": "Mow it", "assertions": ["It is cut"]}]})
    for command in ("trigger", "benchmark"):
        assert "rates is not published" in run(command).said
    assert api.requests and not any(RATES in request.raw for request in api.requests)


@pytest.mark.parametrize(
    ("entries", "place", "state"),
    [
        ([{"skills": ["./skills/a/mow"]}], "skills/b/rates", "not published"),
        ([{"skills": ["./skills/a/mow"]}], "extras/rates", "not published"),
        ([{"skills": ["./skills/a/mow"]}], "tests/fixtures/rates", "left out"),
        ([{"skills": ["./skills/a/mow", "./skills/b/rates/SKILL.md"]}], "skills/b/rates", "does not load"),
        ([{"skills": ["./skills/a/mow", "./rates"]}], "skills/rates", "does not load"),
        ([{"source": "./skills/a/mow"}], "skills/a/rates", "not published"),
        ([{"source": "./skills/a"}], "skills/b/skills/rates", "not published"),
        ([{"source": "./skills/a"}], ".claude/skills/rates", "listed"),
        (
            [{"source": "./skills/a/mow"}, {"name": "rates", "source": {"source": "github", "repo": "a/b"}}],
            "skills/a/rates",
            "listed",
        ),
    ],
)
def test_what_becomes_of_a_skill_that_no_entry_loads(tmp_path, entries, place, state):
    make_skill(tmp_path / "skills/a/mow")
    folder = make_skill(tmp_path / place)
    plugins = [{"name": "demo", "source": "./", **entry} for entry in entries]
    write(tmp_path / ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "x"}, "plugins": plugins})
    states = {
        skill.folder: "does not load" if skill.load_problem else "not published" if skill.is_unpublished else "listed"
        for skill in discover(tmp_path).skills
    }
    assert states.get(folder, "left out") == state


def test_a_plugin_without_an_entry_is_not_published_until_it_is_given_alone(tmp_path):
    for name in ("demo", "draft"):
        make_plugin(tmp_path / "plugins" / name, ["a"], name=name)
    marketplace(tmp_path, source="./plugins/demo")
    assert [skill.is_unpublished for skill in discover(tmp_path).skills] == [False, True]
    assert not discover(tmp_path / "plugins/draft").skills[0].is_unpublished


def test_a_project_skill_with_broken_frontmatter_loads_by_its_first_line(tmp_path):
    write(tmp_path / ".claude/skills/rates/SKILL.md", '---\ndescription: "Quoted" more\n---\n# Rates\n')
    (skill,) = discover(tmp_path).skills
    assert (skill.load_problem, skill.listed_text) == (None, "Rates")


def test_a_projects_settings_can_allow_inline_shell(tmp_path):
    make_skill(tmp_path / ".claude/skills/rates", body="Tests: !`npm test`\n")
    assert why_undelivered(discover(tmp_path).skills[0])
    write(tmp_path / ".claude/settings.json", {"permissions": {"allow": ["Bash(npm test:*)"]}})
    assert why_undelivered(discover(tmp_path).skills[0]) is None


@pytest.mark.parametrize(
    ("folder", "fields", "rule", "severity"),
    [
        ("kit/skills/a", {"extra": "context: fork\nagent: demo:gone"}, "unknown-fork-agent", "error"),
        ("loose/a", {"extra": "context: fork\nagent: mine"}, "unknown-fork-agent", "note"),
        ("kit/skills/a", {"body": "Rules: !`cat ${CLAUDE_SKILL_DIR}/SKILL.md`\n"}, "inline-shell-refused", "note"),
        ("loose/context", {}, "replaces-built-in-command", "note"),
        (".claude/skills/rates", {}, "command-shadows-skill", "warning"),
    ],
)
def test_the_level_follows_what_is_sure(tmp_path, folder, fields, rule, severity):
    make_plugin(tmp_path / "kit")
    write(tmp_path / ".claude/commands/rates.md", "Quote it.\n")
    (form,) = inspect_target(discover(make_skill(tmp_path / folder, **fields)), validate=False).forms.values()
    assert [(finding.rule, finding.severity) for finding in form.findings] == [(rule, severity)]


def test_dropped_descriptions_follow_the_verdict(run, api, tmp_path):
    descriptions = {
        f"s{number:02}": "Use when " + " ".join(f"w{number}x{word:03}" for word in range(110)) for number in range(34)
    }
    write_cases(make_plugin(tmp_path, descriptions), {"Hello": "s33"})
    for command in (["score"], ["lint", "--no-validate"], ["listing"], ["trigger"], ["evaluate", "--no-judge"]):
        verb = "will drop about" if command[0] in ("score", "lint") else "drops"
        assert f"Claude Code {verb} 7 of 34 descriptions in demo" in run(*command).out.split("\n")[2]
