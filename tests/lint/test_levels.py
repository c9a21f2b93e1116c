import pytest

from skillgauge.lint.levels import apply_levels, configured_levels
from skillgauge.settings.config import load_config
from skillgauge.settings.errors import BadInput
from workshop import make_skill, write


@pytest.fixture
def shown(plugin, findings):
    make_skill(plugin / "skills/pdf", body="[a](gone.md)\n" * 501)
    make_skill(plugin / "skills/old", "Scales bread recipes. Use when baking.", "[a](gone.md)\n")

    def shown(settings):
        write(plugin / "skillgauge.yaml", settings)
        level_of = configured_levels(load_config(plugin))
        return [
            (finding.file.parent.name, finding.rule, finding.severity) for finding in apply_levels(findings(), level_of)
        ]

    return shown


def test_levels_change_or_remove_findings(shown):
    assert shown("rules:\n  dead-link: error\n  long-body: off\n") == [
        ("old", "dead-link", "error"),
        ("pdf", "dead-link", "error"),
    ]


@pytest.mark.parametrize("pattern", ["skills/old/", "old", "**/old/SKILL.md"])
def test_an_ignore_covers_only_its_rules_and_paths(shown, pattern):
    assert shown(f'ignore:\n- path: "{pattern}"\n  rules: [dead-link, long-body]\n') == [
        ("pdf", "dead-link", "warning"),
        ("pdf", "long-body", "warning"),
    ]


@pytest.mark.parametrize("settings", ["rules: {dead-lnk: note}", "ignore: [{path: x, rules: [dead-lnk]}]"])
def test_an_unknown_rule_is_bad_input(shown, settings):
    with pytest.raises(BadInput, match=r'skillgauge\.yaml: unknown rule "dead-lnk"; did you mean "dead-link"'):
        shown(settings)
