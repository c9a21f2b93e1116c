"""What the real Claude Code keeps of a skill through compaction."""

import json
import subprocess

from skillgauge.hosts.claude.binary import bundled_binary
from skillgauge.lint.rules.body import KEPT_CHARS
from workshop import write


def test_it_keeps_as_many_characters_as_the_rule_says(api, tmp_path):
    for name, letter in {"letters": "я", "emoji": "😀"}.items():
        write(tmp_path / f".claude/skills/{name}/SKILL.md", f"---\ndescription: Long\n---\n{letter * 30_000}")
    command = [bundled_binary(), "-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cli:
        for prompt in ("/letters", "/emoji", "Hi", "/compact", "Hi"):
            turn = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(turn), file=cli.stdin, flush=True)
            next(line for line in cli.stdout if json.loads(line)["type"] == "result")
        cli.communicate()
    kept = "".join(block["text"] for block in api.requests[-1].blocks("text"))
    # The skill's folder and a notice of the cut take some of the room.
    assert all(KEPT_CHARS - 500 < size <= KEPT_CHARS for size in (kept.count("я"), 2 * kept.count("😀")))
