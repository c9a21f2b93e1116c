"""Scripted stand-ins for a model's behaviour."""

import json
import re

from skillgauge.experiment.prompts import system_prompt
from workshop import REPOSITORY

CLEAN_REVIEW = {
    "usable": True,
    "filler_quote": "",
    "duplication": {"score": 5, "passages": []},
    "dated_facts": [],
    "instructions": [],
    "sources": [],
}
COMMON_WORDS = {"user", "asks", "when", "with", "this", "that", "what", "which", "write", "does", "files", "have"}


def is_judge(request):
    return "StructuredOutput" in request.tools or "format" in request.body.get("output_config", {})


def judge_reply(request, reply):
    """Answer as either judge back end expects."""
    return {"tool": "StructuredOutput", "input": reply} if request.tools else {"text": json.dumps(reply)}


def stems(text):
    return {word[:6] for word in re.findall(r"[a-z]{4,}", text.lower()) if word not in COMMON_WORDS}


def by_description(request, prefix=""):
    """Call the skill whose listed description shares the most words with the prompt. Names play no part.

    Only skills whose listed name starts with `prefix`, or else holds a plugin's name, are candidates.
    """
    if is_judge(request):
        return judge_reply(request, CLEAN_REVIEW)
    skills = {
        name: text for name, text in request.skills.items() if (name.startswith(prefix) if prefix else ":" in name)
    }
    shared = {name: len(stems(text) & stems(request.prompt)) for name, text in skills.items()}
    best = max(shared, key=shared.get, default=None)
    return {"skill": best} if best and shared[best] and not request.results else {"text": "No skill is needed."}


def by_prompt(script, otherwise=by_description):
    """Reply from a dict of prompt to one reply for each turn."""

    def respond(request):
        if request.prompt not in script:
            return otherwise(request)
        turns = script[request.prompt]
        turns = turns if isinstance(turns, list) else [turns]
        return turns[len(request.results)] if len(request.results) < len(turns) else {"text": "Done."}

    return respond


def agent_of(request):
    """Return which prompt from agents/ a request carries, or None for a trigger trial or a task."""
    names = (file.stem for file in (REPOSITORY / "agents").glob("*.md"))
    return next((name for name in names if system_prompt(name)[:200] in request.system), None)


def material(request, name):
    """Return the text that a judge was given under a name."""
    return re.search(rf'<(material-\w+) name="{re.escape(name)}">\n(.*?)\n</\1>', request.prompt, re.DOTALL)[2]


def by_agent(task, **agents):
    """Reply to a task with `task`, and to each agent with the object that its function returns."""

    def respond(request):
        agent = agent_of(request)
        return judge_reply(request, agents[agent.replace("-", "_")](request)) if agent else task(request)

    return respond


def grade_by_last_word(request):
    """Pass each assertion whose last word is in the reply."""
    assertions = material(request, "assertions").split("\n")
    found = (line.split()[-1] in material(request, "final reply").split() for line in assertions)
    return {
        "grades": [
            {"number": n, "evidence": "Looked.", "verdict": "pass" if hit else "fail"} for n, hit in enumerate(found, 1)
        ]
    }


def load_then(finish):
    """Load the first listed plugin skill, if there is one, and then let `finish` answer."""

    def respond(request):
        skills = [name for name in request.skills if ":" in name]
        return {"skill": skills[0]} if skills and not request.results else finish(request)

    return respond


def in_steps(*replies):
    """Give one reply for each request of a conversation that has no history."""

    def respond(request):
        return replies[request.turns] if request.turns < len(replies) else {"text": "Done."}

    return respond


def call(tool, **arguments):
    return {"tool": tool, "input": arguments}


def question(text):
    options = [{"label": label, "description": label} for label in ("Yes", "No")]
    return call(
        "AskUserQuestion", questions=[{"question": text, "header": "Q", "options": options, "multiSelect": False}]
    )
