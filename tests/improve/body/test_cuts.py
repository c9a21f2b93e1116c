import pytest

from skillgauge.explain.instructions import Instruction
from skillgauge.explain.sentences import sentences_in
from skillgauge.improve.body.cuts import cuttable, movable, trimming_edits
from skillgauge.improve.body.original import edited

HEAD = "---\nname: a\n---\n"


def instructions_in(text, word, kind="output"):
    parts = (part for part in sentences_in({"SKILL.md": text}) if word in part.text)
    return [Instruction(rule=part.text, kind=kind, reads="", sentences=(part,), context=()) for part in parts]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- One.\n- Cut.\n- Two.\n", "- One.\n- Two.\n"),
        ("- One.\n- Cut.\n\nTwo.\n", "- One.\n\nTwo.\n"),
        ("One.\n\nCut.\n\nTwo.\n", "One.\n\nTwo.\n"),
        ("1. Cut. One.\n2. Two. Cut.\n", "1. One.\n2. Two.\n"),
        ("One. Cut. Two.\n", "One. Two.\n"),
        ("- Cut.\n- Cut too. Two.\n", "- Two.\n"),
        ("# A\n\nOne.\n\n## B\n\n- Cut.\n- Cut.\n\n## C\n\nTwo.\n", "# A\n\nOne.\n\n## C\n\nTwo.\n"),
        ("**One. Cut.** Two.\n", "**One. Cut.** Two.\n"),
        ("Notes:\n\n- Cut.\n- Cut too.\n\nTwo.\n", "Notes:\n\n- Cut.\n\nTwo.\n"),
        ("Notes:\n- Cut.\n- Two.\n", "Notes:\n- Two.\n"),
        ("一つ。Cutする。二つ。\n", "一つ。二つ。\n"),
        ("- Cut.\n  - Under it.\n- Two.\n", "- Cut.\n  - Under it.\n- Two.\n"),
        ("Cut as follows:\n\n```\nmake\n```\n", "Cut as follows:\n\n```\nmake\n```\n"),
    ],
)
def test_a_cut_leaves_tidy_markdown(before, after):
    texts = {"SKILL.md": HEAD + before}
    found = instructions_in(HEAD + before, "Cut")
    cuts = dict.fromkeys(cuttable(found, found, texts), "Why")
    assert edited(texts, trimming_edits(texts, cuts, [], ())) == {"SKILL.md": HEAD + after}


def test_a_prohibition_and_a_shared_sentence_are_never_cut():
    texts = {"SKILL.md": "Never delete files. Sign and date it. Be brief.\n"}
    (never,), (brief,) = (
        instructions_in(texts["SKILL.md"], "Never", "prohibition"),
        instructions_in(texts["SKILL.md"], "brief"),
    )
    (sign,) = instructions_in(texts["SKILL.md"], "Sign")
    date = Instruction(rule="Date it.", kind="output", reads="", sentences=sign.sentences, context=())
    assert cuttable([never, sign, date, brief], [never, sign, brief], texts) == [brief]


@pytest.mark.parametrize(
    ("line", "kind", "moves"),
    [
        ("Do it.", "action", True),
        ("Do it never.", "prohibition", False),
        ("Do it with $ARGUMENTS.", "action", False),
        ("Do it as in notes.md.", "action", False),
    ],
)
def test_a_section_moves_only_if_it_works_from_another_file(line, kind, moves):
    text = f"{HEAD}# A\n\n## Rare\n\n{line} {'It is long. ' * 60}\n\n## Short\n\nNo.\n"
    found = instructions_in(text, "Do it", kind)
    assert [part.title for part in movable(text, found, found, ["notes.md"])] == (["Rare"] if moves else [])
    assert list(movable(text, found, [], [])) == []
