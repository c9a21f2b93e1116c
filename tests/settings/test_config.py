"""skillgauge.yaml as people write it."""

import pytest

from skillgauge.settings.config import CONFIG_NAMES, load_config
from skillgauge.settings.errors import BadInput
from workshop import commit_all, make_skill, write


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gate: 0.9", "the gate is a percentage; for 0.9, did you mean 90"),
        ("threshold: 1", "the threshold is a percentage; for 1, did you mean 100"),
        ("gate: 90\nmodel: sonnet\n'gate': 50", ':3: the key "gate" appears twice, on lines 1 and 3'),
        ("rules:\n  dead-link: error\n  dead-link: off", "appears twice, on lines 2 and 3"),
    ],
)
def test_what_would_weaken_a_gate_unnoticed_is_refused(tmp_path, text, cause):
    write(tmp_path / "skillgauge.yaml", text)
    with pytest.raises(BadInput, match=cause):
        load_config(tmp_path)


@pytest.mark.parametrize("name", CONFIG_NAMES[1:])
def test_another_spelling_of_the_name_is_read_unless_there_are_two_files(tmp_path, name):
    write(tmp_path / name, "gate: 0")
    assert load_config(tmp_path).gate == 0
    write(tmp_path / "skillgauge.yaml", "gate: 80")
    with pytest.raises(BadInput, match=f"skillgauge.yaml and .*{name} both hold settings"):
        load_config(tmp_path)


@pytest.mark.parametrize("command", [("score", "--gate"), ("trigger", "--threshold"), ("profile", "--min-score")])
def test_a_fraction_on_the_command_line_is_refused(run, office, command):
    ran = run(*command, "0.9", office / "skills/pdf")
    assert (ran.code, "did you mean 90?" in ran.said) == (2, True)


def test_a_new_gate_in_a_yml_file_selects_every_skill_and_counts(run, office):
    make_skill(office / "skills/notes", body="")
    write(office / "skillgauge.yml", "gate: 0")
    commit_all(office)
    assert run("score", office).code == 0
    write(office / "skillgauge.yml", "gate: 95")
    assert run("score", office, "--since", "HEAD").code == 1
