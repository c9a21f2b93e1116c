"""Scripted stand-ins for a model's behaviour."""

import json
import re

CLEAN_REVIEW = {
    "usable": True,
    "filler_quote": "",
    "duplication": {"score": 5, "passages": []},
    "dated_facts": [],
    "instructions": {"count": 4, "indirect": []},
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
