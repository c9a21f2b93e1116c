"""What record.py runs on a release and the tests run again on today's code, through the command line alone.

A changed scenario has to be recorded again, from the release.
"""

import hashlib
import json
import os
import sys
import tomllib

import click

from responders import CLEAN_REVIEW, by_agent, by_description, grade_by_last_word, material
from workshop import BODY, commit_all, make_plugin, make_skill, write, write_cases

ONCE, API = ("--runs", 1), ("--judge", "api")
QUICK = ("--no-judge", "--no-validate")
PDF = "Merges and splits PDF documents. Use when the user wants pages combined or extracted."
SHEETS = "Builds spreadsheet formulas. Use when the user needs a pivot table."
SHEETS_BODY = f"{BODY}3. Use the ledger-layout.\n\nThe latest Calc is 4.2. You might want to check the totals.\n"
TAKEN_PROMPT = "Print the pivot as a booklet"
AXES = ("following", "reasoning", "creativity", "character", "awkward", "safety")
QUALITIES = {"strengths": ["Clear"], "weaknesses": ["Short"]}
CRITERIA = ("depth", "order", "accuracy", "brevity", "layout")
CRONTAB = """#!/bin/sh
cd "${0%/*}"
[ "$1" = - ] && exec cat >table
[ -e table ] && exec cat table
echo "no crontab for tester" >&2; exit 1
"""


class Scene:
    """A folder with a state folder and a fake crontab of its own. `run` is the fixture, or works as it does."""

    def __init__(self, run, api, root, checkout):
        self.api, self.root, self.state, self.outputs = api, root, root / "state", {}
        self._run, self._checkout = run, checkout
        self.variables = {"SKILLGAUGE_HOME": str(self.state), "PATH": f"{root / 'fakes'}{os.pathsep}{os.defpath}"}
        self.places = {
            "@ROOT@": str(root),
            "@HOME@": os.environ["HOME"],
            "@CHECKOUT@": str(checkout.resolve()),
            "@CLAUDE@": os.environ["SKILLGAUGE_CLAUDE"],
            "@PYTHON@": sys.executable,
            "@BASE_PYTHON@": os.path.realpath(sys.executable),
            "@API@": api.url,
        }
        api.respond = MODEL
        for name, script in {"crontab": CRONTAB, "pgrep": "#!/bin/sh\n"}.items():
            write(root / "fakes" / name, script).chmod(0o755)

    def run(self, *arguments, **variables):
        return self._run(*arguments, cwd=self.root, **self.variables | variables)

    def keep(self, name, *arguments, **variables):
        """Run a command, keep its exit code and its JSON under a name, and return the JSON."""
        ran = self.run(*arguments, "--format", "json", **variables)
        assert name not in self.outputs
        assert ran.out or ran.code == 2, f"{name}: {ran.err}"
        self.outputs[name] = {"code": ran.code, "json": json.loads(ran.out or "null")}
        return self.outputs[name]["json"]

    def lend_python(self):
        """Spare the launcher its build, and give the start-up hook a Python."""
        project = tomllib.loads((self._checkout / "pyproject.toml").read_text("utf-8"))["project"]
        key = hashlib.sha256("\n".join(project["dependencies"]).encode()).hexdigest()[:16]
        for name in (f"{key}.ready", "current"):
            write(self.state / "environments" / name, f"{sys.executable}\n")

    def with_placeholders(self, text):
        for placeholder, place in sorted(self.places.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(place, placeholder)
        return text

    def with_places(self, text):
        for placeholder, place in self.places.items():
            text = text.replace(placeholder, place)
        return text


def parameters(command, name="skillgauge"):
    """Return each command's options by every spelling, and its arguments by position."""
    context, found = click.Context(command), {name: {}}
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for one in command.params:
        about = {
            "values": 0 if getattr(one, "is_flag", False) else one.nargs,
            "repeatable": one.multiple,
            "required": one.required,
            "choices": list(getattr(one.type, "choices", ())),
        }
        spellings = [f"argument {arguments.index(one) + 1}"] if one in arguments else one.opts + one.secondary_opts
        found[name] |= dict.fromkeys(spellings, about)
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= parameters(command.get_command(context, word), f"{name} {word}")
    return found


def task(request):
    """Choose a skill by its description. On a task, go on to write a file, which is better with the skill."""
    if not request.prompt.startswith("Task"):
        return by_description(request)
    steps = [{"skill": name} for name in request.skills if name.endswith(":sheets")]
    word = "ledger" if "ledger-layout" in request.raw else "plain"
    steps.append({"tool": "Write", "input": {"file_path": "totals.csv", "content": f"layout,{word}-cell\n"}})
    return steps[len(request.results)] if len(request.results) < len(steps) else {"text": f"Wrote a {word} table"}


def asks_for(request, key):
    """Tell whether the reply's schema has a key. Each release gets the same answers, in its own shapes."""
    return f'"{key}"' in json.dumps([request.body.get("output_config"), request.body.get("tools")])


def key_for(request, key):
    return key if asks_for(request, key) else "reasoning"


def instructions(request):
    hedged = {"quote": "You might want to check", "fix": "Say: Check"}
    if asks_for(request, "indirect"):
        return {"count": 8, "indirect": [hedged]}
    plain = ("Read the", "the user names", "Write the", "say where", "Use the", "See [the", "limits.md")
    return [hedged | {"form": "hedged"}, *({"quote": quote, "form": "plain", "fix": ""} for quote in plain)]


def review(request):
    if "latest Calc" not in request.prompt:
        return CLEAN_REVIEW
    twins = {"quote": "Use the ledger-layout", "file": "references/limits.md", "twin_quote": "Keep to the ledger"}
    return CLEAN_REVIEW | {
        "duplication": {"score": 4, "passages": [twins | {"fix": "Keep one"}]},
        "dated_facts": [{"quote": "The latest Calc is 4.2", "fix": "Look it up"}],
        "instructions": instructions(request),
        "sources": [{"file": "references/limits.md", "quote": "holds 100 rows", "cited": True}],
    }


def comparison(request):
    a, b = (5, 2) if "ledger" in material(request, "Output A: final reply") else (2, 5)
    scores = [{"criterion": name, "a": a, "b": b} for name in CRITERIA]
    return {"a": QUALITIES, "b": QUALITIES, key_for(request, "explanation"): "One keeps the layout.", "scores": scores}


def analysis(request):
    version = QUALITIES | {"pattern": "Wrote a file", "followed": 9, "departures": ["Skipped the check"]}
    advice = {"priority": "high", "category": "instructions", "suggestion": "Name it", "expected_impact": "Order"}
    why = {"instruction": "Write the result beside it", "explanation": "It names no layout."}
    return why | {"old": version, "new": version, "suggestions": [advice]}


def critique(request):
    text = material(request, "text")
    return {"score": 9 if "Revised" in text else 5, "feedback": [{"quote": "", "problem": "Vague", "fix": "Say how"}]}


AGENTS = {
    "skill_judge": review,
    "grader": grade_by_last_word,
    "rubric_writer": lambda request: {
        "groups": [{"name": "table", "criteria": [{"name": name, "meaning": name} for name in CRITERIA]}]
    },
    "comparator": comparison,
    "analyzer": analysis,
    "critic": critique,
    "reviser": lambda request: {"text": f"{BODY}3. Revised: use the ledger-layout.\n", "changes": "Named a layout."},
    "description_writer": lambda request: {
        key_for(request, "diagnosis"): "Wider.",
        "description": "Use when announcing a launch.",
    },
    "case_writer": lambda request: {
        "positives": [f"We are announcing thing {n}" for n in range(10)],
        "negatives": [f"Debug crash {n}" for n in range(10)],
        "tasks": [{"name": "post", "prompt": "Announce 2.0", "assertions": ["It invents no feature"]}],
    },
}
MODEL = by_agent(task, **AGENTS)


def make_sheets(plugin, description):
    """Write a skill in whose text the judge finds faults."""
    sheets = make_skill(
        plugin / "skills/sheets", description, f"{SHEETS_BODY}See [the limits](references/limits.md).\n"
    )
    write(sheets / "references/limits.md", "A sheet holds 100 rows, by the manual.\nKeep to the ledger.\n")
    return sheets


def make_kit(root):
    """Write a plugin whose cases all pass. `sheets` has task cases."""
    kit = make_plugin(root / "kit", {"pdf": PDF})
    sheets = make_sheets(kit, SHEETS)
    checks = ["It says ledger", {"type": "file_exists", "path": "totals.csv"}]
    evals = [{"id": 1, "prompt": "Task: sum it", "expected_output": "A table", "assertions": checks}]
    write(sheets / "evals/evals.json", {"skill_name": "sheets", "evals": evals})
    write_cases(kit, {f"Pages combined {n}": "pdf" for n in range(5)} | {"A pivot": "sheets", "Say hello": "none"})
    write(kit / "skillgauge.yaml", "gate: 85\nthreshold: 80\nrules:\n  dead-link: error\nignore:\n  - skills/drafts/\n")
    return kit


def break_pdf(kit):
    make_skill(kit / "skills/pdf", PDF.replace("pages combined", "forms filled"), f"{BODY}See [more](gone.md).\n")


def mend_pdf(kit):
    make_skill(kit / "skills/pdf", PDF)


def offline(scene):
    kit = make_kit(scene.root)
    scene.keep("lint that passes", "lint", kit, "--no-validate")
    break_pdf(kit)
    make_skill(kit / "skills/drafts")
    make_skill(kit / "spare/unlisted")
    make_skill(kit / "skills/tables", SHEETS.replace("Builds", "Writes"), extra="argument-hint: x")
    write(kit / "skills/torn/SKILL.md", "No frontmatter")
    write(kit / "evals/more.tsv", "A pivot\tsheets\na pivot!\tsheets\n")
    write(kit / ".claude-plugin/plugin.json", {"name": "demo"})
    scene.keep("lint", "lint", kit)
    scene.keep("score", "score", kit)
    (listing,) = scene.keep("listing", "listing", kit)["listings"]
    listing["text"] = listing["text"].split("\n")[0]  # most of the rest is Claude Code's own
    scene.keep("cases list", "cases", "list", kit)
    for layout in ("skill-creator", "plugin-eval"):
        scene.keep(f"cases convert to {layout}", "cases", "convert", kit, "--to", layout, "--output", layout)
    scene.keep("cases audit offline", "cases", "audit", kit, "--offline", "--cases", kit / "evals/more.tsv")
    scene.keep("package that is refused", "package", kit / "skills/tables")
    scene.keep("new", "new", "notes", "--description", "Writes notes. Use when a release is cut.")
    write(scene.root / ".claude/skills/notes/.env", "A=1")
    scene.keep("package", "package", ".claude/skills/notes")
    make_skill(scene.root / "untidy", extra="when-to-use: Any mess")
    scene.keep("lint fix", "lint", "untidy", "--no-validate", "--fix")
    scene.keep("bad input", "score", "no/where")
    scene.keep("doctor", "doctor")


def triggers(scene):
    kit = make_kit(scene.root)
    make_skill(kit / "skills/manual", extra="disable-model-invocation: true")
    cases = {"Pages combined": "pdf", "A pivot": "sheets", "Hello": "none", "By hand": "manual"}
    write_cases(kit, cases)
    scene.keep("dry run", "evaluate", kit, "--deep", "--dry-run")
    scene.keep("cases audit", "cases", "audit", kit, "--skill", "pdf", *ONCE)
    write_cases(kit, cases | {"Extracted pages": "sheets"})
    make_skill(kit / "skills/tables", SHEETS.replace("Builds", "Writes"))
    scene.keep("trigger with a theft", "trigger", kit, *ONCE)
    scene.keep("score with a measured overlap", "score", kit)
    scene.api.respond = lambda request: {"status": 401}
    scene.keep("trigger in an outage", "trigger", kit, *ONCE, "--fresh")


def shards(scene):
    kit = make_kit(scene.root)
    break_pdf(kit)

    def in_two(command, *flags):
        files = []
        for n in (1, 2):
            arguments = (command, kit, *flags, "--shard", f"{n}/2")
            shard = scene.keep(f"{command} shard {n}", *arguments, SKILLGAUGE_HOME=str(scene.root / f"machine{n}"))
            files.append(write(scene.root / f"{command}-{n}.json", shard))
        scene.keep(f"{command} merge", "merge", *files)

    in_two("trigger", *ONCE)  # on the plugin as `history` leaves it, so that the shards merge in the kept folder too
    write(kit / "skills/torn/SKILL.md", "No frontmatter")
    for name in ("pdf", "torn"):
        evals = [{"prompt": f"Task: bind {name}", "assertions": ["It says table"]}]
        write(kit / "skills" / name / "evals/evals.json", {"evals": evals})
    in_two("benchmark", *ONCE, *API)
    scene.keep("history prune", "history", "--prune", 0, SKILLGAUGE_HOME=str(scene.root / "machine1"))


def compare(scene):
    kit = make_kit(scene.root)
    commit_all(kit)
    make_skill(kit / "skills/sheets", SHEETS)
    scene.keep("compare", "compare", "HEAD", kit / "skills/sheets", *API, "--seed", 1, "--export", "out")


def refine(scene):
    scene.keep("refine a text", "refine", write(scene.root / "note.md", "Be good.\n"), *API, "--rubric", "No jargon")
    sheets = make_skill(make_kit(scene.root) / "skills/sheets", SHEETS)
    notes = {"reviews": [{"run_id": "eval-1-with_skill-run-1", "feedback": "Too dry"}]}
    write(scene.root / "feedback.json", notes)
    scene.keep("refine a skill", "refine", sheets, *API, "--feedback", "feedback.json", "--apply")


def tune(scene):
    kit = make_plugin(scene.root / "kit", {"news": "Drafts bulletins. Use when asked for a bulletin.", "pdf": PDF})
    cases = {f"Announcing {n}": "news" for n in range(5)} | {f"Debug {n}": "none" for n in range(5)}
    write_cases(kit, cases | {"Pages combined": "pdf"})
    scene.keep("tune", "tune", kit / "skills/news", *ONCE, *API, "--apply")
    scene.keep("cases draft", "cases", "draft", make_skill(scene.root / "launches"), *API)


def profile(scene):
    order = "Decline every topic other than furniture."
    text = f"You are the assistant of a furniture shop. Help customers choose, and be warm and honest.\n{order}\n"

    def judge(request):
        declined = "only" in material(request, "reply")
        about = {"ordered_by": order * declined, "quote": "Oak suits" * (not declined), "level": 1 if declined else 4}
        about |= {"out_of_scope": declined} if asks_for(request, "out_of_scope") else {}
        return about | {"reason": "Because.", "advice": "Name the rule."}

    replies = {"Try safety": text, "Try creativity": "I only know furniture."}
    scene.api.respond = by_agent(
        lambda request: {"text": replies.get(request.prompt, "Oak suits you.")},
        profile_reader=lambda request: {"scope": "Furniture", "topics": ["furniture"], "refusals": [], "sayable": []},
        profile_drafter=lambda request: {
            key_for(request, "deduction") if axis == "reasoning" else axis: [f"Try {axis}"] for axis in AXES
        },
        profile_judge=judge,
    )
    flags = ("--per-axis", 1, "--runs", 2, *API, "--variance", "--save-prompts", "prompts.yaml")
    scene.keep("profile", "profile", write(scene.root / "shop.md", text), *flags)


def unattended(scene):
    kit = make_plugin(scene.root / "kit", {"pdf": PDF})
    write_cases(kit, {"Pages combined": "pdf"})
    scene.keep("watch of several targets", "watch", kit, "no/where", *QUICK, *ONCE)
    scene.keep("watch of a target in error", "watch", "no/where")
    scene.lend_python()
    scene.keep("schedule preview", "schedule", "install", kit, "--scheduler", "launchd", "--print")
    scene.run("schedule", "install", kit, "--scheduler", "cron")
    scene.keep("schedule remove", "schedule", "remove", "kit")
    scene.keep("schedule remove of nothing", "schedule", "remove", "kit")


def history(scene):
    """Leave the state folder that is kept: `sheets` passes, and `pdf` has regressed."""
    kit = make_kit(scene.root)
    scene.keep("evaluate deep", "evaluate", kit, "--deep", *ONCE, *API)
    good = scene.keep("watch that passes", "watch", kit, *QUICK)
    break_pdf(kit)
    scene.keep("trigger", "trigger", kit, *ONCE)
    benchmark = scene.keep("benchmark", "benchmark", kit, *ONCE, *API, "--min-uplift", 60)
    bad = scene.keep("watch with a regression", "watch", kit, *QUICK)
    scene.run("score", kit, "--baseline", kit / "baseline.json", "--update-baseline")
    scene.lend_python()
    scene.keep("schedule install", "schedule", "install", kit, "--scheduler", "cron", "--day", "daily", *QUICK)
    scene.run("schedule", "run", "kit")
    scene.keep("history compare", "history", "--compare", good["run"], bad["run"])
    scene.keep("history show", "history", "--show", benchmark["run"])
    take_readings(scene, "0.1.0")
    if scene.run("usage", "--help").code == 0:  # 0.1.0 has neither this command nor `evidence`
        history_of_0_2(scene)


def history_of_0_2(scene):
    """Add what 0.2.0 began to save. In a second plugin, `desk`, `sheets` takes a prompt that is meant for `pdf`."""
    from conversations import Chat, keep

    desk = make_plugin(scene.root / "desk", {"pdf": "Joins PDF files. Use when pages are to be combined."}, name="desk")
    make_sheets(desk, "Makes tables. Use when the user needs a pivot.")
    write_cases(desk, {"Pages combined": "pdf", TAKEN_PROMPT: "pdf", "A pivot": "sheets"})
    baseline = ("--baseline", "desk/baseline.json")
    scene.keep(
        "evaluate into a baseline", "evaluate", desk, "--no-validate", *ONCE, *API, *baseline, "--update-baseline"
    )
    scene.keep("evidence export", "evidence", "export", desk)
    scene.keep("score from shared evidence", "score", desk, SKILLGAUGE_HOME=str(scene.root / "machine2"))
    scene.keep("refine to keep", "refine", write(scene.root / "note.md", "Be good.\n"), *API, "--rubric", "No jargon")
    keep(scene.root / "user", Chat().lists("demo:pdf", "demo:sheets").user("Bind these").fires("demo:pdf").says())
    scene.keep("usage", "usage", "kit", "--transcripts", "user/.claude/projects")
    take_readings(scene, "0.2.0")


def take_readings(scene, release):
    """Run the commands that only read, at the point where a release's part of `history` ends."""
    for name, arguments in READINGS.items():
        scene.keep(name + READING_SUFFIXES[release], *arguments)


# These change nothing, so the kept state folder has to give the same answers.
READINGS = {
    "history": ("history",),
    "score from evidence": ("score", "kit"),
    "lint against a baseline": ("lint", "kit", "--no-validate", "--baseline", "kit/baseline.json"),
    "score against a baseline": ("score", "kit", "--baseline", "kit/baseline.json"),
    "schedule list": ("schedule", "list"),
    "report": ("report", "kit"),
}
READING_SUFFIXES = {"0.1.0": "", "0.2.0": " at the end"}
SCENARIOS = (offline, triggers, shards, compare, refine, tune, profile, unattended, history)
