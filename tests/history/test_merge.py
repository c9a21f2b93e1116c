"""Shards and their merge give what one run gives."""

import shutil

from responders import by_prompt, load_then
from workshop import make_plugin, make_skill, write, write_cases


def shards(run, tmp_path, *arguments):
    """Run two shards, each with a state folder of its own, as two machines would."""
    outputs = [
        run(*arguments, "--shard", f"{n}/2", "--format", "json", SKILLGAUGE_HOME=str(tmp_path / f"machine{n}"))
        for n in (1, 2)
    ]
    assert [(ran.code, ran.json["shard"]["count"]) for ran in outputs] == [(0, 2)] * 2
    return [write(tmp_path / f"{n}.json", ran.out) for n, ran in enumerate(outputs, start=1)]


def test_trigger_shards(run, api, office, tmp_path):
    write_cases(
        office,
        {f"Pages combined {n}": "pdf" for n in range(9)} | {"A pivot": "sheets", "Hello": "none", "Mine": "sheets"},
    )
    write(office / "commands/ship.md", "---\ndescription: Deploys builds.\n---\nShip it.")
    history = [{"role": "user", "content": "Who deploys builds?"}, {"role": "assistant", "content": "Shall I?"}]
    write(office / "evals/triggers.json", [{"query": "Hello", "expected_skill": "ship", "history": history}])
    api.respond = by_prompt({"Mine": {"text": "No."}})
    files = shards(run, tmp_path, "trigger", office)
    calls = len(api.requests)
    merged = run("merge", *files, "--format", "json")
    assert (merged.code, len(api.requests)) == (1, calls)
    assert run("score", office, "--skill", "sheets").code == 1, "the merge saves evidence"
    whole = run("trigger", office, "--format", "json").json
    assert all(merged.json[key] == whole[key] for key in ("verdict", "summary", "skills", "cases", "matrix", "model"))

    assert "shard 2/2 is missing" in run("merge", files[0]).err
    moved = shutil.copytree(office, tmp_path / "moved")
    write_cases(moved, {"Other": "pdf"})
    assert "not the ones that the shards ran" in run("merge", *files, "--target", moved).err
    assert run("trigger", office, "--shard", "0/2").code == 2


def test_benchmark_shards_and_pruning(run, api, tmp_path, state):
    skill = make_skill(make_plugin(tmp_path / "p") / "skills/spell")
    evals = [{"id": n, "prompt": f"Task {n}", "assertions": [{"type": "regex", "pattern": "magic"}]} for n in range(2)]
    evals += [{"id": n, "prompt": f"Unchecked {n}"} for n in (2, 3)]
    write(skill / "evals/evals.json", {"skill_name": "spell", "evals": evals})
    api.respond = load_then(
        lambda request: {"text": "magic" if request.results or request.prompt == "Task 0" else "no"}
    )
    log = run("merge", *shards(run, tmp_path, "benchmark", skill, "--runs", 1), "--format", "json").json
    assert (len(log["skipped"]), [(gap["cause"], gap["count"]) for gap in log["gaps"]]) == (2, [("skipped", 2)])
    (merged,) = log["skills"]
    assert ([case["difference"] for case in merged["cases"]], merged["uplift"]["mean"]) == ([0, 1], 0.5)

    machine = {"SKILLGAUGE_HOME": str(tmp_path / "machine1")}
    pruned = [run("history", "--prune", days, "--format", "json", **machine).json["outputs"] for days in (30, 0)]
    assert (pruned, list((tmp_path / "machine1/outputs").iterdir())) == ([0, 2], [])
