"""`lint --fix` is the next step only where it is enough."""

from workshop import BODY, make_plugin, make_skill, write


def test_lint_fix_is_advised_only_if_it_lifts_the_skill(run, tmp_path):
    make_plugin(tmp_path)
    skill = make_skill(tmp_path / "skills/pdf", body=f"{BODY}\nRead `references\\forms.md` for forms.\n")
    write(skill / "references/forms.md", "Fill in each field.\n")
    assert "Next: `skillgauge lint --fix skills/pdf` is enough" in run("score", "--gate", 100).said
    text = (skill / "SKILL.md").read_text()
    run("lint", "--fix", "skills/pdf", "--no-validate")
    assert run("score", "--gate", 100).code == 0
    write(skill / "SKILL.md", f"{text}\nSee [the rest](references/gone.md).\n")
    assert "Next: make the fixes listed for pdf" in run("score", "--gate", 100).said
