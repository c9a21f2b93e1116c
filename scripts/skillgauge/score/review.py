"""The judged criteria: how the judge's reply on a skill is checked, and what it is worth. Pure."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from skillgauge.catalog.skill import SKILL_FILE
from skillgauge.experiment.prompts import line_of, lines_of
from skillgauge.records.replies import ListedInstruction, SkillJudgeReply
from skillgauge.records.score import Deduction, JudgedCriteria

# What the judge read, by relative path.
_Texts = Mapping[str, str]
# A slip in copying one of many plain instructions takes nothing from the author, and is not worth another call.
_MISQUOTED_SHARE = 0.1
_CITE_IT = "Name the source of this file's facts"
_WRITE_STEPS = "Write the steps that the agent must take"


def fault_in(reply: SkillJudgeReply, files: _Texts) -> str | None:
    """Return why a reply cannot be believed: a deduction without evidence, or a quote that is not in its file."""
    duplication, instructions = reply["duplication"], reply["instructions"]
    if duplication["score"] < 5 and not duplication["passages"] and len(files) > 1:
        return "a duplication score below 5 needs at least one passage"
    plain = [entry["quote"] for entry in instructions if entry["form"] == "plain"]
    strays = [quote for quote in plain if line_of(quote, files[SKILL_FILE]) is None]
    if len(strays) > _MISQUOTED_SHARE * len(plain):
        return f"the quote {strays[0]!r} is not in {SKILL_FILE}"
    for file, quote, is_reference in _quotes(reply):
        if is_reference and (file == SKILL_FILE or file not in files):
            return f"{file!r} is not one of the reference files given"
        if line_of(quote, files[file]) is None:
            return f"the quote {quote!r} is not in {file}"
    return None


def _quotes(reply: SkillJudgeReply) -> Iterator[tuple[str, str, bool]]:
    if not reply["usable"]:
        yield SKILL_FILE, reply["filler_quote"], False
    passages = reply["duplication"]["passages"]
    indirect = (entry for entry in reply["instructions"] if entry["form"] != "plain")
    for entry in (*passages, *reply["dated_facts"], *indirect):
        yield SKILL_FILE, entry["quote"], False
    yield from ((passage["file"], passage["twin_quote"], True) for passage in passages)
    yield from ((source["file"], source["quote"], True) for source in reply["sources"] if not source["cited"])


def _placed(listed: Sequence[ListedInstruction], text: str) -> Iterator[tuple[ListedInstruction, int | None]]:
    """Yield each instruction with its line. A quote counts no more often than it stands in the text."""
    seen: Counter[tuple[str, tuple[int, ...]]] = Counter()
    for entry in listed:
        lines = lines_of(entry["quote"], text)
        key = "".join(filter(str.isalnum, entry["quote"])), tuple(lines)
        if seen[key] < max(1, len(lines)):
            yield entry, lines[seen[key]] if lines else None
        seen[key] += 1


def verdict(replies: Sequence[SkillJudgeReply], files: _Texts) -> JudgedCriteria:
    """Return the `values` of K4, K7, K8 and K9, each `deductions` entry with its place, and any `filler`.

    A long skill is judged in parts, each with some of the references. Every part holds all of SKILL.md, so the first
    reply is used for that.
    """
    first = replies[0]
    instructions = list(_placed(first["instructions"], files[SKILL_FILE]))
    indirect = [(entry, line) for entry, line in instructions if entry["form"] != "plain"]
    duplications = [reply["duplication"] for reply in replies]
    passages = [passage for part in duplications if part["score"] < 5 for passage in part["passages"]]
    sources = [entry for reply in replies for entry in reply["sources"] if entry["file"] in files.keys() - {SKILL_FILE}]
    cited = {entry["file"] for entry in sources if entry["cited"]}
    uncited = {entry["file"]: entry for entry in sources if entry["file"] not in cited}

    def at(criterion: str | None, quote: str, fix: str, file: str = SKILL_FILE, line: int | None = None) -> Deduction:
        line = line or line_of(quote, files[file])
        return {"criterion": criterion, "file": file, "line": line, "quote": quote, "fix": fix}

    return {
        "values": {
            "K4": min(part["score"] for part in duplications) / 5 if passages else 1.0,
            "K7": 1 - len(indirect) / len(instructions) if indirect else 1.0,
            "K8": len(cited) / (len(cited) + len(uncited)) if uncited else 1.0,
            "K9": 0.0 if first["dated_facts"] else 1.0,
        },
        "deductions": [
            *(at("K4", entry["quote"], f"Also in {entry['file']}. {entry['fix']}") for entry in passages),
            *(at("K7", entry["quote"], entry["fix"], line=line) for entry, line in indirect),
            *(at("K8", entry["quote"], _CITE_IT, file) for file, entry in uncited.items()),
            *(at("K9", entry["quote"], entry["fix"]) for entry in first["dated_facts"]),
        ],
        "filler": None if first["usable"] else at(None, first["filler_quote"], _WRITE_STEPS),
    }
