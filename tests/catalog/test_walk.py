"""Links do not multiply the work, and still give a skill each of its places."""

import os
from collections import Counter
from itertools import pairwise

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.catalog.ignore import Ignores
from skillgauge.catalog.walk import walk
from workshop import make_plugin, make_skill, write


def chain(root, links, length=25):
    folders = [make_plugin(root / f"p{number:02}", [f"s{number}"], name=f"p{number}") for number in range(length)]
    for folder, following in pairwise(folders):
        for link in links:
            (folder / link).parent.mkdir(exist_ok=True)
            (folder / link).symlink_to(following)
    return folders


@pytest.mark.parametrize("start", [".", "p00"])
def test_each_real_folder_of_a_chain_of_plugins_is_visited_once(tmp_path, start):
    chain(tmp_path, ["a", "b"])
    visits = Counter(os.path.realpath(folder) for folder, _, _ in walk(tmp_path / start, Ignores()))
    assert (set(visits.values()), str(tmp_path / "p24/skills/s24") in visits) == ({1}, True)
    assert not any(skill.folder != skill.folder.resolve() for skill in discover(tmp_path).skills)


def test_a_chain_of_links_that_list_skills_again_grows_no_faster(tmp_path):
    folders = chain(tmp_path, ["a/skills", "b/skills"])
    assert sum(1 for _ in walk(folders[0], Ignores())) < 30 * len(folders)


def test_a_link_makes_a_folder_part_of_a_plugin_or_a_marketplace(tmp_path):
    make_skill(make_plugin(tmp_path) / "lib/a")
    (tmp_path / "skills").symlink_to("lib")
    (tmp_path / "offered").symlink_to(make_plugin(tmp_path / "drafts/tool", ["b"], name="tool"))
    write(tmp_path / ".claude-plugin/marketplace.json", {"plugins": [{"name": "tool", "source": "./offered"}]})
    assert [skill.listed_name for skill in discover(tmp_path).skills] == ["tool:b", "demo:a"]
