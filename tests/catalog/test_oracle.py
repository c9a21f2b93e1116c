"""Claude Code is the oracle for what it lists: which skill, under which name, with which text.

ORACLE_SEEDS=1-40 makes this a long run.
"""

import os
import random
from contextlib import suppress

import pytest

from layouts import make_random_marketplace, make_random_plugin, make_random_project
from oracle import ask, claude, entries
from skillgauge.catalog.discover import NoSkills, discover
from skillgauge.catalog.inline_shell import why_undelivered
from skillgauge.hosts.arm import listing_arm
from skillgauge.lint.inspection import inspect_target
from skillgauge.score.crowding import predicted_drops
from workshop import make_plugin, make_skill

FIRST, _, LAST = os.environ.get("ORACLE_SEEDS", "0").partition("-")
PLUGINS, MARKETPLACES, PROJECT_SKILLS = 150, 8, 60


def groups_in(roots):
    for root in roots:
        with suppress(NoSkills):
            groups = discover(root, components=True).groups
            yield from (group for group in groups if group.plugin or root.name == "project")


def predicted(groups):
    """Return the text for each listed name, and the names whose calls get a file that the list does not show."""
    texts, unseen = {}, set()
    for group in groups:
        commands = [command for command in group.components if command.kind == "commands"]
        texts |= {skill.listed_name: skill.listed_text for skill in (*commands, *group.skills) if skill.listed_text}
        unseen |= {skill.listed_name for skill in group.skills if skill.shadowed_by} - texts.keys()
    return texts, unseen


def assert_agrees(seen, groups):
    texts, unseen = predicted(groups)
    seen = {name: text for name, text in seen.items() if name not in unseen and text not in ("Inline", "Shim")}
    texts = {name: text for name, text in texts.items() if text != "Shim"}
    wrong = sorted(name for name in {*texts, *seen} if texts.get(name) != seen.get(name))
    assert not wrong, "\n".join(f"{name}: predicted {texts.get(name)!r}, seen {seen.get(name)!r}" for name in wrong)


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_the_list_is_what_we_predict_for_users_and_in_our_copy(api, tmp_path, home, seed, record_property):
    rng = random.Random(seed)
    plugins = [make_random_plugin(rng, tmp_path / f"kit{number}") for number in range(PLUGINS)]
    shops = [make_random_marketplace(rng, tmp_path / f"shop{number}") for number in range(MARKETPLACES)]
    project = make_random_project(rng, tmp_path / "project", PROJECT_SKILLS)
    for shop in shops:
        if claude("plugin", "marketplace", "add", shop, cwd=home).returncode == 0:
            claude("plugin", "install", f"{shop.name}@{shop.name}", cwd=home)
    groups = list(groups_in([*plugins, *shops, project]))
    record_property("skills", sum(len(group.skills) for group in groups))
    assert {bool(skill.load_problem) for group in groups for skill in group.skills} == {True, False}
    assert_agrees(entries(ask(api, project, plugins)), groups)
    arm = listing_arm(tmp_path, groups)
    assert_agrees(entries(ask(api, arm.project, arm.plugins, "--setting-sources=project")), groups)


def test_each_skill_that_does_not_load_has_an_error(tmp_path):
    rng = random.Random(int(FIRST))
    for number in range(100):
        make = make_random_plugin if number % 2 else make_random_marketplace
        with suppress(NoSkills):
            for skill, form in inspect_target(
                discover(make(rng, tmp_path / f"kit{number}")), validate=False
            ).forms.items():
                errors = {finding.rule for finding in form.findings if finding.severity == "error"}
                assert "rule-crashed" not in errors and (errors or not skill.load_problem), skill.file


def test_the_dropped_descriptions_are_the_predicted_ones(api, tmp_path):
    rng = random.Random(int(FIRST))
    plugin = make_plugin(
        tmp_path, {f"s{number:02}": "word " * rng.randint(60, 200) + "end" for number in range(60)}, name="kit1"
    )
    dropped = {name for name, text in entries(ask(api, tmp_path, [plugin], room=None)).items() if not text}
    expected = {skill.listed_name for skill in predicted_drops(discover(plugin).groups[0])}
    assert len(dropped) > 10 and len(dropped ^ expected) <= 2


def test_inline_shell_fails_a_call_exactly_where_we_predict(api, tmp_path):
    bodies = [
        *("!`npm test`", "```markdown\nTests: !`npm test`\n```", "```!\ndate\nnpm test\n```", "`` !`npm test` ``"),
        *("!`date`", "!`git push`", "!`echo a | head -1 && pwd`", "!`pwd; gh pr view`", "!`echo 'a; npm test'`"),
        *("Say `hi !` and `npm test`", "a!`npm test`", '!`echo "$(date)"`', "!`echo $HOME`", "!`X=1 make`"),
        *("!`ls gone 2>/dev/null || echo none`", "```!\n# make it\ndate\n```", "!`touch a`", "Type `!` or `#`"),
    ]
    # A grant lasts for the rest of the turn, so each is of another program and they come last.
    granted = {"!`env`": "Bash(env)", "!`perl -e 1 2>&1 | wc -l`": "Read, Bash(perl:*)", "!`sh -c :`": "Bash(s *)"}
    for number, body in enumerate([*bodies, *granted]):
        extra = f"allowed-tools: {granted[body]}" if body in granted else ""
        make_skill(make_plugin(tmp_path) / f"skills/s{number:02}", body=body, extra=extra)
    skills = discover(tmp_path).skills
    api.respond = lambda request: (
        {"skill": skills[number].listed_name} if (number := len(request.results)) < len(skills) else {}
    )
    results = ask(api, tmp_path, [tmp_path], "--allowedTools=Skill", "--permission-mode=default").results
    seen = {
        skill.front.body: "permission check failed" in result for skill, result in zip(skills, results, strict=True)
    }
    assert {skill.front.body: bool(why_undelivered(skill)) for skill in skills} == seen
