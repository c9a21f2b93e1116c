"""`lint --fix` is the next step only where it is enough."""

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.score.offline import score
from skillgauge.score.record import Gate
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


@pytest.mark.parametrize(
    ("extra", "is_lifted"),
    [
        ("model: sonet", True),
        ("model: sonnet-4.5", False),
        ("model: sonet\nhooks:\n  Stop: date", False),
    ],
)
def test_a_skill_is_lifted_only_if_every_error_has_a_certain_repair(tmp_path, extra, is_lifted):
    (row,) = score(discover(make_skill(tmp_path / "pdf", extra=extra)), Gate(score=90))["skills"]
    assert (row["meets_gate"], row.get("lifted_by_fix", False)) == (False, is_lifted)
