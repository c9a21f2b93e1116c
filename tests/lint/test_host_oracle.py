"""The real Codex and Copilot are the oracles for `lint --host`. benchmarks/other_hosts_lint.py is the long run."""

import random
import tempfile
from pathlib import Path

import pytest

from host_oracle import codex_listing, compare, copilot_listing, inspect_for, make_project
from host_shapes import FILES, NAME, every_shape, skill_text, write_places, write_skills


@pytest.fixture(scope="module")
def host_home():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # Codex wants its home outside the temp folder
        yield Path(folder)


@pytest.mark.parametrize("host", ["codex", "copilot"])
def test_the_host_loads_what_we_predict(tmp_path, host_home, host):
    project = make_project(tmp_path / "project")
    sample = random.Random(0).sample(every_shape()[len(FILES) :], 200)
    shapes = write_skills(project / ".agents/skills", [*FILES, *sample])
    write_places(project)
    results = compare(host, project, host_home)
    wrong = [shapes.get(folder.name, folder.name) for folder, (expected, seen) in results.items() if expected != seen]
    assert (wrong, set(results.values())) == ([], {(True, True), (False, False)})


def test_the_budgets_are_those_of_the_hosts(tmp_path, host_home):
    project = make_project(tmp_path / "project")
    names = list(
        write_skills(project / ".agents/skills", [skill_text(f"{NAME}description: It's <{'x' * 700}>\n")] * 40)
    )
    described = len(copilot_listing(project, host_home) & set(names))
    listing = codex_listing(project, host_home, "--disable", "omit_skill_descriptions")
    (finding,) = inspect_for(project, "codex", "copilot").shared
    assert (
        f"only the name of {', '.join(names[described : described + 3])} and {37 - described} more" in finding.message
    )
    predicted_cut = int(finding.message.partition("about ")[2].split()[0])
    assert predicted_cut == pytest.approx(len(listing[project / ".agents/skills" / names[0]]), rel=0.05)
