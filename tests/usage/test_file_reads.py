"""Counting the reads of a skill's files in real uses."""

from io import BytesIO

from conversations import Chat
from skillgauge.catalog.skill import SKILL_FILE, read_skill
from skillgauge.hosts.claude.transcripts import TranscriptReader
from skillgauge.usage.counting import count_file, totals_of
from skillgauge.usage.file_reads import reads_by_use
from skillgauge.usage.files import TranscriptSource
from workshop import make_skill, write


def test_a_read_counts_for_the_use_before_it_and_its_path_may_be_relative(tmp_path):
    folder = make_skill(tmp_path / ".claude/skills/greet")
    write(folder / "tone.md", "Be warm.")
    chat = Chat(cwd=str(tmp_path)).user("Hi").tool("Read", {"file_path": f"{folder}/tone.md"}).fires("greet", folder)
    chat.user("Again").fires("greet", folder).tool("Bash", {"command": "cat .claude/skills/greet/tone.md"})
    turns = TranscriptReader("chat", with_words=False).turns(BytesIO(chat.data))
    totals = totals_of([count_file(TranscriptSource(given=None, days=None), turns)])
    reads = reads_by_use(read_skill(folder, SKILL_FILE, None), [use for use, _ in totals.uses], totals.file_calls)
    assert list(reads) == [set(), {"tone.md"}]
