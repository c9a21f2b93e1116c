"""Every result fits one screen, and --all prints the rest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.report.folding import MOST_LINES, Section, folded, joined
from workshop import make_plugin, make_skill, write_cases

SECTIONS = st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=40), min_size=1, max_size=40)


@given(SECTIONS)
def test_any_page_folds_to_one_screen_and_keeps_its_first_and_last_line(sizes):
    sections = [Section([[f"{a}.{b}"] * size for b, size in enumerate(items)]) for a, items in enumerate(sizes)]
    page = [Section([["verdict"]]), *sections, Section([["next"]])]
    lines = folded(page)
    assert len(lines) <= MOST_LINES and (lines[0], lines[-1]) == ("verdict", "next")
    assert lines == joined(page) or "--all" in lines[-3]


def test_a_proposed_edit_stays_whole():
    patch = [f"+{n}" for n in range(200)]
    rounds = [Section([[f"round {n}"]]) for n in range(50)]
    assert set(patch) <= set(folded([*rounds, Section([patch], is_whole=True), *rounds]))


@pytest.mark.parametrize("command", ["score", "lint --no-validate", "cases list"])
def test_a_large_repository_fits_and_all_prints_everything(run, tmp_path, command):
    plugin, names = make_plugin(tmp_path / "p"), [f"topic{n:02}" for n in range(70)]
    for name in names:
        make_skill(plugin / "skills" / name, body="Read [the rules](references/rules.md).")
    write_cases(plugin, {f"Sort my {name}": name for name in names})
    short, whole = (run(*command.split(), plugin, *flags).out for flags in ((), ["--all"]))
    assert len(short.splitlines()) <= MOST_LINES and "Add --all" in short
    assert all(name in whole for name in names) and "Add --all" not in whole
    assert command == "cases list" or "70  warning  dead-link" in short
    assert command != "score" or ("pointers to references at" in short and "pointers to references (K6) at" in whole)
