"""What the input of 60 trigger trials among 60 skills is billed as, with the API's prompt cache emulated.

Usage: python benchmarks/billed_input.py [CHECKOUT]

Small suites follow, with one trial for each skill.

CHECKOUT is another release to measure beside this one. The cache follows Anthropic's documentation. A prefix is tools,
system and messages in that order. One is written at each `cache_control`, and can be read once its answer has begun,
from a breakpoint up to 20 blocks after it. A read costs 0.1 of an input token, and a write 1.25, or 2 for an hour.
Tokens are counted at four bytes. The first system block, a billing header that differs with each prompt, is taken not
to count.
"""

import hashlib
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from timing import SKILLGAUGE, environment, timed

# isort: split
from stand_in import StandIn, blocks
from workshop import make_plugin, write_cases

SKILLS, LATENCY_S, LOOK_BACK = 60, 1, 20


def prefixes(body):
    """Return the hash, the tokens and the `cache_control` of each prefix that ends with a block."""
    system = [block for block in blocks(body.get("system")) if not block["text"].startswith("x-anthropic-billing")]
    said = [block | {"role": message["role"]} for message in body["messages"] for block in blocks(message["content"])]
    running, size, found = hashlib.sha256(body["model"].encode()), 0, []
    for block in (*body.get("tools", ()), *system, *said):
        data = json.dumps(
            {key: value for key, value in block.items() if key != "cache_control"}, sort_keys=True
        ).encode()
        running.update(data)
        size += len(data)
        found.append((running.hexdigest(), size // 4, block.get("cache_control")))
    return found


class Bill:
    def __init__(self):
        self.readable_at, self.tokens = {}, Counter()

    def respond(self, request):
        now, parts = time.monotonic(), prefixes(request.body)
        marks = [at for at, (_, _, control) in enumerate(parts) if control]
        near = (parts[at] for mark in marks for at in range(max(0, mark - LOOK_BACK + 1), mark + 1))
        read = max((tokens for key, tokens, _ in near if self.readable_at.get(key, now + 1) <= now), default=0)
        for mark in marks:
            self.readable_at.setdefault(parts[mark][0], now + LATENCY_S)
        _, cached, control = parts[marks[-1]]
        rate = 2 if control.get("ttl") == "1h" else 1.25
        self.tokens.update(
            read=read, written=cached - read, billed=0.1 * read + rate * (cached - read) + parts[-1][1] - cached
        )
        topic = request.prompt.rpartition(" ")[2]
        return {"delay": LATENCY_S} | ({"skill": f"demo:{topic}"} if f"demo:{topic}" in request.skills else {})


def row(label, *flags, checkout=None, skills=SKILLS):
    bill = Bill()
    with tempfile.TemporaryDirectory() as name, StandIn(bill.respond) as api:
        api.respond_to_opening = bill.respond
        filler = "It checks each entry, totals the amounts and writes a summary for whoever keeps the books. " * 4
        names = [f"ledger{n}" for n in range(skills)]
        plugin = make_plugin(
            Path(name, "plugin"), {one: f"Sorts {one}. {filler}Use when asked for it." for one in names}
        )
        write_cases(plugin, {f"Sort my {one}": one for one in names})
        variables = environment(Path(name, "home"), api.url) | (
            {"PYTHONPATH": f"{checkout}/scripts"} if checkout else {}
        )
        timed([*SKILLGAUGE, "trigger", plugin, "--runs", "1", "--max-cost", "100", *flags], variables)
    figures = " | ".join(f"{bill.tokens[kind]:,.0f}" for kind in ("written", "read", "billed"))
    print(f"| {label} | {len(api.requests) + len(api.openings)} | {figures} |", flush=True)


print("| Run | Requests | Written to the cache | Read from it | Billed, in input tokens |\n|---|---|---|---|---|")
for checkout in sys.argv[1:]:
    row("The other release", checkout=checkout)
row("`trigger --no-mid-session`", "--no-mid-session")
row("`trigger`")
for flags in (["--no-mid-session"], []):
    for skills in (1, 2, 4, 8):
        row(f"`{' '.join(['trigger', *flags])}`, {skills} of each", *flags, skills=skills)
