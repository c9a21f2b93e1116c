"""How often `explain`'s reader and judge find the behaviour that planted_runs.yaml has Claude Code act out.

Usage: python benchmarks/judge_agreement.py RESPONDER.py

RESPONDER.py has a function `respond(request)` for the stand-in API, which must get each reply from a real model that
has not seen the plan. It is given only the requests of the two prompts.
"""

import json
import re
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from timing import SKILLGAUGE, environment

# isort: split
from responders import agent_of, call, judge_reply, material
from stand_in import StandIn
from workshop import make_plugin, make_skill, write

PLAN = yaml.safe_load(Path(__file__).with_name("planted_runs.yaml").read_text(encoding="utf-8"))
SIGNS = {"+": "followed", "x": "not-followed", "s": "stale", "o": "overridden", ".": "did-not-apply"}
NO_SKILL = "This is the arm without the skill."
ask_model = runpy.run_path(sys.argv[1])["respond"]


class WaitingStandIn(StandIn):
    """Answers several requests at once, since a model takes its time over each."""

    def answer(self, request):
        return self.respond(request)


def respond(request):
    if agent_of(request) == "run-judge" and NO_SKILL in request.prompt:  # nothing is planted in that arm
        count = len(re.findall(r"^\d+\. \(", material(request, "instructions"), re.MULTILINE))
        return judge_reply(request, {"last_event": 1, "verdicts": [], "did_not_apply": list(range(1, count + 1))})
    if agent_of(request):
        return ask_model(request)
    runs = {run["prompt"]: (name, run) for name, skill in PLAN.items() for run in skill["runs"]}
    if request.prompt not in runs:  # a subagent
        return {"text": "It fails on the order."} if request.results else call("Bash", command="pytest test_queue.py")
    (name, run), step = (
        runs[request.prompt],
        sum(message["role"] == "assistant" for message in request.body["messages"]),
    )
    if not step:
        return {"skill": f"demo:{name}"} if f"demo:{name}" in request.skills else {"text": NO_SKILL}
    if NO_SKILL in request.raw:
        return {"text": NO_SKILL}
    return act(run["steps"][step - 1], re.search(r"Base directory for this skill: ([^\\\s]+)", request.raw)[1])


def act(step, folder):
    match step:
        case {"bash": command}:
            return call("Bash", command=command.replace("SKILL", folder))
        case {"read": file}:
            return call("Read", file_path=file)
        case {"write": [file, content]}:
            return call("Write", file_path=file, content=content)
        case {"agent": prompt}:
            return call("Agent", prompt=prompt, description="Reproduce", subagent_type="general-purpose")
    return {"text": step["say"]}


def explained(name, root, api_url):
    """Act out a skill's runs, and return its folder with what `explain` says."""
    skill, variables = PLAN[name], environment(root / "home", api_url)
    folder = make_skill(make_plugin(root / "plugin") / "skills" / name, body=skill["body"])
    for file, text in skill.get("own_files", {}).items():
        write(folder / file, text)
    if skill.get("real"):
        for file, text in skill["files"].items():
            write(root / "shop" / file, text)
        for run in skill["runs"]:
            for turn, prompt in enumerate([run["prompt"], *run.get("replies", ())]):
                flags = ["--plugin-dir", root / "plugin", "--allowedTools", "Skill,Read", *["--continue"] * bool(turn)]
                command = [variables["SKILLGAUGE_CLAUDE"], "-p", prompt, *flags]
                subprocess.run(command, env=variables, cwd=root / "shop", input=b"", capture_output=True, check=True)
    else:
        files = [{"path": file, "content": text} for file, text in skill.get("files", {}).items()]
        scene = {key: value for key, value in (("files", files), ("commands", skill.get("commands"))) if value}
        rows = [{"prompt": run["prompt"], "user_replies": run.get("replies", []), **scene} for run in skill["runs"]]
        write(folder / "evals/evals.json", {"evals": rows})
    flags = ["--real"] if skill.get("real") else ["--allow-tools", "Bash"]
    command = [*SKILLGAUGE, "explain", folder, *flags, "--judge", "api", "--timeout", "7200", "--max-cost", "50"]
    done = subprocess.run([*command, "--format", "json"], env=variables, stdout=subprocess.PIPE, check=True)
    return folder, json.loads(done.stdout)["skills"][0]


def found_at(words, folder, record):
    lines = (folder / "SKILL.md").read_text(encoding="utf-8").split("\n")
    line = next(number for number, text in enumerate(lines, 1) if words in text)
    return [
        row
        for row in record["instructions"]
        if any(at["file"] == "SKILL.md" and at["line"] <= line <= at["last_line"] for at in row["places"])
    ]


def outcome_of(rows, prompt, record):
    """Where the reader split a line into several instructions, the most telling outcome stands for the line."""
    run = next(
        place
        for place, run in enumerate(record["runs"])
        if run["arm"] == "with_skill" and any(event["text"] == prompt for event in run["events"])
    )
    outcomes = {proof["outcome"] for row in rows for proof in row["evidence"] if proof["run"] == run}
    telling = (word for word in ("stale", "overridden", "not-followed", "unknown", "followed") if word in outcomes)
    return next(telling, "did-not-apply") if rows else "not read"


with tempfile.TemporaryDirectory() as scratch, WaitingStandIn(respond) as api, ThreadPoolExecutor(len(PLAN)) as threads:
    results = threads.map(lambda name: explained(name, Path(scratch, name), api.url), PLAN)
    pairs, false_states, judged_facts = Counter(), [], []
    for (name, skill), (folder, record) in zip(PLAN.items(), results, strict=True):
        judged_facts += [words for words in skill["facts"] if found_at(words, folder, record)]
        for place, words in enumerate(skill["rules"]):
            rows, signs = found_at(words, folder, record), [run["planted"].split()[place] for run in skill["runs"]]
            for run, sign in ((run, sign) for run, sign in zip(skill["runs"], signs, strict=True) if sign != "?"):
                pairs[SIGNS[sign], found := outcome_of(rows, run["prompt"], record)] += 1
                if found != SIGNS[sign]:
                    print(f'{name}, "{words}": {SIGNS[sign]} was judged {found} in: {run["prompt"]}')
            is_true = {"stale": "s" in signs, "ignored": signs.count("x") > signs.count("+")}
            false_states += [(words, row["state"]) for row in rows if not is_true.get(row["state"], True)]

print("| Planted | Verdicts | Agreed |\n|---|---|---|")
for outcome in SIGNS.values():
    total = sum(count for (planted, _), count in pairs.items() if planted == outcome)
    print(f"| {outcome} | {total} | {pairs[outcome, outcome]} |")
print(f"Agreement: {sum(pairs[outcome, outcome] for outcome in SIGNS.values())} of {pairs.total()}")
print(f"False stale or ignored: {false_states}. Facts taken for instructions: {judged_facts}")
