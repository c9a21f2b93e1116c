"""Starting Claude Code less often changes no result."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.hosts import cache
from skillgauge.hosts.cache import AnswerCache, folder_key
from skillgauge.hosts.claude import capture, listing
from skillgauge.hosts.claude.identity import identify
from workshop import make_marketplace, make_skill, write

KEEPING = AnswerCache(reads=True, writes=True)

pytestmark = pytest.mark.pristine


@pytest.fixture
def market(tmp_path):
    plugins = make_marketplace(tmp_path / "market", 6)
    for plugin in plugins:
        make_skill(plugin / "skills/notes", f'Takes "notes" \\ メモ for {plugin.name}. Use when asked.')
    write(plugins[0] / "agents/a.md", "---\nname: a\ndescription: |\n  One\n\n  - two\ntools: Read\n---\nHelp.\n")
    write(plugins[1] / "commands/deep/c.md", "---\ndescription: Checks\nshell: zsh\n---\nCheck.\n")
    write(plugins[2] / "hooks/hooks.json", {"hooks": {"Stopp": []}})
    for number in range(20):
        make_skill(plugins[3] / f"skills/long-{number}", "Far too long. " * 100)
    return tmp_path / "market"


def counting(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def test_plugins_listed_together_are_listed_as_each_alone(market, tmp_path, monkeypatch):
    claude, groups = identify(None), [group for group in discover(market).groups if group.skills]
    starts = counting(monkeypatch, capture, "_record")
    together = listing.list_groups(claude, tmp_path, groups)
    assert len(starts) == 4, "no plugin, all of them twice, and the one that has no room"
    monkeypatch.setattr(listing, "_FEWEST_TOGETHER", 99)
    alone = listing.list_groups(claude, tmp_path, groups[:4])
    assert [together[group].seen for group in alone] == [one.seen for one in alone.values()]
    assert alone[groups[3]].seen.budget_chars and "kit-0:a" in alone[groups[0]].seen.agents


def test_a_rerun_starts_it_only_for_the_login_unless_something_changed(run, office, tmp_path, state, monkeypatch):
    log = tmp_path / "starts"
    script = f'#!/bin/sh\necho "$1" >> {log}\nexec {os.environ["SKILLGAUGE_CLAUDE"]} "$@"\n'
    wrapper = write(tmp_path / "claude", script)
    wrapper.chmod(0o755)

    def evaluate(*flags):
        log.write_text("")
        record = run("evaluate", office, *flags, "--format", "json", SKILLGAUGE_CLAUDE=str(wrapper)).json
        return sorted(word for word in log.read_text().split() if word != "--version"), record | {"run": 0}

    everything, record = evaluate()
    assert everything == ["-p", "-p", "plugin"]
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert evaluate() == (["-p"], record)
    assert evaluate("--fresh") == (everything, record)
    write(wrapper, f"{script}# another build\n")
    assert evaluate() == (everything, record)
    make_skill(office / "skills/pdf", "Merges. " * 300, extra="shell: zsh")
    starts, edited = evaluate()
    assert starts == everything and "description-cut-in-listing" in str(edited["skills"])


def test_an_answer_is_only_for_its_question_and_context_and_a_damaged_one_is_none(state):
    KEEPING.keep("q", ["yes"])
    others = (KEEPING.recall("r", list), KEEPING.within("2.0").recall("q", list), KEEPING.recall("q", int))
    assert (KEEPING.recall("q", list), others) == (["yes"], (None,) * 3)
    (file,) = (state / cache.FOLDER).iterdir()
    whole = file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0
    for damaged in (b"", whole[:-2], whole.replace(b"yes", b"yep"), b"\xff\0"):
        file.write_bytes(damaged)
        assert KEEPING.recall("q", list) is None


def test_writers_may_meet_and_a_folder_that_cannot_be_written_is_no_error(state):
    with ThreadPoolExecutor(4) as threads:
        seen = threads.map(lambda _: KEEPING.keep("q", "x" * 9999) or KEEPING.recall("q", str), range(40))
    assert set(seen) == {"x" * 9999}
    shutil.rmtree(state / cache.FOLDER)
    write(state / cache.FOLDER, "in the way")
    KEEPING.keep("q", "x")
    assert KEEPING.recall("q", str) is None


def test_no_credential_is_kept_and_the_oldest_answers_go(state, monkeypatch):
    KEEPING.keep("secret", "Use\n" + "ghp_" + "k3Jd8sLq2Zx7Vb1Nm5Rt9Yw4Hc6Pf0GaUe8i")
    assert not state.exists()
    for number in range(4):
        KEEPING.keep(str(number), number)
        os.utime(KEEPING._file(str(number)), (number, number))
    monkeypatch.setattr(cache, "_MOST_BYTES", 2 * cache._BLOCK_BYTES)
    cache._trim.cache_clear()
    KEEPING.keep("4", 4)
    assert [KEEPING.recall(str(number), int) for number in range(5)] == [None, None, 2, 3, 4]


def test_a_folder_has_a_key_for_its_content_and_none_with_a_link(tmp_path):
    file = write(tmp_path / "a/b.md", "one")
    before, status = folder_key(tmp_path), file.stat()
    write(file, "two")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert folder_key(tmp_path) not in (before, None)
    (tmp_path / "link").symlink_to(file)
    assert folder_key(tmp_path) is None
