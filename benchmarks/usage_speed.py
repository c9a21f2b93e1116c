"""How long `usage` and `cases mine` take on generated transcripts. Target: 1 GB in under 10 s and 200 MB.

Each prompt is different, and is followed by twelve tool calls and an answer. One in eight fires a skill of the plugin,
one in sixteen is its slash command, and one in sixteen is near a description. The files are in the page cache, and need
1 GB in the temporary folder.
"""

import random
import resource
import tempfile
from pathlib import Path

from timing import SKILLGAUGE, environment, medians, timed

REPEATS, SKILLS, PROMPTS_A_CHAT = 3, 40, 16
# A label, megabytes, the mean bytes of a tool's result, and whether all goes into one file.
SHAPES = (
    ("usual", 100, 6000, False),
    ("usual", 1000, 6000, False),
    ("short lines", 1000, 800, False),
    ("one file", 1000, 6000, True),
)
CODE = '    if (row["total"] > limit) { return render(row, "too large"); }\n'


def chat_of(rng, result_bytes):
    from conversations import Chat

    chat = Chat(days_ago=rng.randrange(30))
    for number in range(PROMPTS_A_CHAT):
        topic = f"topic{rng.randrange(SKILLS)}"
        if number == 5:
            chat.slash(f"demo:{topic}")
            continue
        chat.user(f"Look into {topic if number == 1 else 'the build'} for ticket {rng.randrange(10**9)}, as above")
        if number == 0:
            chat.lists(*(f"demo:topic{n}" for n in range(SKILLS)), description="Does one job well. " * 15)
        if number % 8 == 7:
            chat.fires(f"demo:{topic}")
        for _ in range(12):
            chat.says("Next I will read the file that the error names.")
            chat.tool("Read", {"file_path": "src/cart.js"}, CODE * int(rng.expovariate(len(CODE) / result_bytes)))
        chat.says("The total was compared before the discount was applied, and I have changed the order. " * 20)
    return chat


def generate(folder, megabytes, result_bytes, is_one_file):
    rng, size, lines, chats = random.Random(0), 0, 0, 0
    while size < megabytes * 10**6:
        chat, chats = chat_of(rng, result_bytes), chats + 1
        with open(folder / f"{0 if is_one_file else chats}.jsonl", "ab") as file:
            size, lines = size + file.write(chat.data), lines + len(chat.lines)
    return f"{1 if is_one_file else chats:,} files, {lines:,} lines"


def measured(command, variables, cwd):
    """Return the wall time, the CPU time of all its processes, and the peak memory of the largest."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall_s, megabytes = timed(command, variables, cwd=cwd)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, megabytes


def main():
    from workshop import make_plugin

    for label, megabytes, *shape in SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            plugin = make_plugin(root / "demo", [f"topic{n}" for n in range(SKILLS)])
            (folder := root / "transcripts").mkdir()
            print(f"{megabytes} MB, {label}: {generate(folder, megabytes, *shape)}", flush=True)
            for words in (["usage"], ["cases", "mine", plugin]):
                command, variables = [*SKILLGAUGE, *words, "--transcripts", folder], environment(root / "home")
                wall_s, cpu_s, peak = medians([measured(command, variables, root) for _ in range(REPEATS)])
                print(f"  {' '.join(words[:2]):10} {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
