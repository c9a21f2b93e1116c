"""Faults in paths and names that stand in less usual places, each beside a form that works."""

import pytest

from skillgauge.catalog.discover import discover
from skillgauge.lint.inspection import inspect_target
from workshop import make_marketplace, make_skill, write

RUNS = "Run `python3 ${CLAUDE_SKILL_DIR}/scripts/rate.py` and report the rate."
CLIMBS = 'sys.path.insert(0, str(Path(__file__).resolve().parents[{}] / "lib"))\n'
SERVER = {".mcp.json": {"ledger": {"command": "ledger"}}}


def agent(model):
    return {"agents/clerk.md": f"---\nname: clerk\ndescription: Files bills.\nmodel: {model}\n---\nFile it."}


def guard(matcher):
    hooks = [{"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]}]
    return SERVER | {"hooks/hooks.json": {"hooks": {"PreToolUse": hooks}}}


@pytest.mark.parametrize(
    ("body", "files", "rules"),
    [
        (RUNS, {"skills/rates/scripts/rate.py": CLIMBS.format(5), "../../lib/units.py": ""}, ["not-installed"]),
        (RUNS, {"skills/rates/scripts/rate.py": CLIMBS.format(3), "lib/units.py": ""}, []),
        ("", {"commands/list.md": "Rates: !`cat data/rates.txt`", "data/rates.txt": "1"}, ["wrong-folder"]),
        ("", {"commands/list.md": "Rates: !`cat data/rates.txt`"}, []),
        ("", agent("claude-4-5-haiku"), ["unknown-model"]),
        ("", agent("claude-3-5-haiku-latest"), []),
        ("Invoke `kit-0:check` with the Skill tool.", {"commands/van/check.md": "Check it."}, ["missing-sibling"]),
        ("Invoke `kit-0:van:check` with the Skill tool.", {"commands/van/check.md": "Check it."}, []),
        ("", guard("mcp__ledger__clear_.*"), ["dead-hook"]),
        ("", guard("mcp__.*ledger__clear_.*"), []),
        ("- **`./examples/staged.js`** - A sample set-up", {"skills/rates/examples/staged.js": "/** */"}, []),
        ("```just\nset positional-arguments  # passes $1 on\n```", {}, []),
        (
            "Read ${CLAUDE_SKILL_DIR}/SKILL.md again.",
            {".codex-plugin/plugin.json": {"name": "kit-0"}},
            ["host-keeps-text"],
        ),
        (
            "Read ${CLAUDE_SKILL_DIR}/SKILL.md again. In Codex, that is this folder.",
            {".codex-plugin/plugin.json": {"name": "kit-0"}},
            [],
        ),
    ],
)
def test_what_is_found(tmp_path, body, files, rules):
    (plugin,) = make_marketplace(tmp_path, 1)
    make_skill(plugin / "skills/rates", body=f"Look up the day rate, and give it in one sentence.\n\n{body}\n")
    for name, content in files.items():
        write(plugin / name, content)
    findings = inspect_target(discover(tmp_path), validate=False).every_finding
    assert [finding.rule for finding in findings if finding.severity != "note"] == rules
