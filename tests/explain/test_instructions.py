"""Where instructions stand, and which keep their identity when a skill is edited."""

import re
from itertools import count

import pytest

from explaining import JudgeInMemory
from skillgauge.catalog.skill import SKILL_FILE, read_skill
from skillgauge.explain.instructions import InstructionReader
from workshop import make_skill, write

BODY = "# Do\n\nA fact.\n\n1. Say hello to the guest.\n2. Say please.\n\n# Never\n\n- Say sorry.\n"


@pytest.fixture
def judge():
    """Like a model, it words each rule differently each time. An item under "Never" needs that heading."""
    readings = count()

    def answer(question):
        rows, context, reading = [], [], next(readings)
        for number, text in re.findall(r"§(\d+) ([^§<]*)", question.text):
            if text.startswith("#"):
                context = [int(number)] if "Never" in text else []
            elif word := re.search(r"Say (\w+)|(\w+)こと", text):
                row = {"sentences": [int(number)], "context": context, "kind": "output", "file": ""}
                rows.append(row | {"rule": f"{word[1] or word[2]} {reading}"})
        return {"instructions": rows}

    return JudgeInMemory(answer)


@pytest.fixture
def read(judge, tmp_path):
    def read(body, encode=str.encode):
        file = make_skill(tmp_path / "greet", body=body) / SKILL_FILE
        write(file, encode(file.read_text(encoding="utf-8")))
        steps = InstructionReader(judge, read_skill(file.parent, SKILL_FILE, None)).read()
        with pytest.raises(StopIteration) as end:
            next(steps), next(steps)
        return {found.rule.split()[0]: found for found in end.value.value}

    return read


def ids(found):
    return {word: instruction.id for word, instruction in found.items()}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("A fact.", "Other facts.\n\nMany.", set()),
        ("hello to the", "hello\n   to the", set()),
        ("1. Say hello to the guest.\n2. Say please.", "- Say please.\n- Say hello to the guest.", set()),
        ("the guest", "the host", {"hello"}),
        ("A fact.", "Say thanks.", {"thanks"}),
        ("# Never", "# Always", {"sorry"}),
        ("2. Say please.\n\n# Never\n", "\n# Never\n\n- Say please.", {"please"}),
        ("\n# Never\n\n- Say sorry.", "3. Say sorry.\n\n# Never", {"sorry"}),
    ],
)
def test_an_instruction_keeps_its_id_until_its_words_or_their_context_change(read, old, new, changed):
    before, after = ids(read(BODY)), ids(read(BODY.replace(old, new)))
    assert set(after) == {*before, *changed}
    assert {word for word in after if after[word] != before.get(word)} == changed


def test_an_instruction_follows_its_sentence_to_another_file_and_goes_with_it(read, tmp_path):
    before = read(BODY)
    write(tmp_path / "greet/references/more.md", "# More\n\nSay please.\n")
    after = read(BODY.replace("Say please.", "See references/more.md.").replace("- Say sorry.", ""))
    assert ids(after) == {word: before[word].id for word in ("hello", "please")}
    assert [(part.file, part.line) for part in after["please"].sentences] == [("references/more.md", 3)]


def test_each_version_is_read_once_whatever_its_line_ends(read, judge):
    first = read(BODY)
    read(BODY.replace("guest", "host"))
    again = read(BODY, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (ids(again), len(judge.asked)) == (ids(first), 2)
    assert [found.sentences[0].line for found in again.values()] == [9, 10, 14]


def test_japanese_sentences_on_one_line_are_told_apart(read):
    before, after = read("円で書くこと。日付を書くこと。\n"), read("円で書くこと。題を書くこと。\n")
    assert len(before) == 2 and ids(before).items() & ids(after).items() == {("円で書く", before["円で書く"].id)}


def test_an_empty_skill_is_known_to_have_no_instructions(judge, tmp_path):
    skill = read_skill(make_skill(tmp_path / "empty", body=""), SKILL_FILE, None)
    assert InstructionReader(judge, skill).saved() == []
