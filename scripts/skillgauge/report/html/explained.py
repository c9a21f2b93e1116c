"""One skill's explanation, in the terminal's words, and with the files that have changed since."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from skillgauge.catalog.skill import SKILL_FILE, read_markdown
from skillgauge.records.explain import ExplainedSkill, ExplainRecord
from skillgauge.records.overview import Overview
from skillgauge.report.explain_text import STATE_TONES, basis, figures, skill_headline, to_change
from skillgauge.settings.files import Unreadable
from skillgauge.text.masking import masked
from skillgauge.text.phrases import listed


def explained_skill(overview: Overview, record: ExplainRecord, skill: ExplainedSkill) -> Mapping[str, object]:
    """Return a skill's row for explain.js. Where no run was judged, it has no instructions, so that none is marked.

    The instructions are worst first. `to_change` has their ids, grouped by cause.
    """
    is_real, states = record["real"], list(STATE_TONES)
    was_judged = any(run["loaded"] and not run["reason"] for run in skill["runs"])
    rows = sorted(skill["instructions"] if was_judged else (), key=lambda row: states.index(row["state"]))
    return {
        **skill,
        "real": is_real,
        "headline": skill_headline(skill),
        "outdated": _why_outdated(overview, skill),
        "basis": list(basis(skill, is_real=is_real)),
        "to_change": [[row["id"] for row in same_cause] for same_cause in to_change({**skill, "instructions": rows})],
        "instructions": [
            {**row, "tone": STATE_TONES[row["state"]], "figures": figures(row, is_real=is_real)} for row in rows
        ],
    }


def _why_outdated(overview: Overview, skill: ExplainedSkill) -> str | None:
    change = overview.change_of(skill["path"], skill["text_key"])
    if change == "gone":
        return "the skill is gone"
    changed = [*([SKILL_FILE] if change else []), *_changed_references(skill)]
    return f"{listed(changed)} changed after this run" if changed else None


def _changed_references(skill: ExplainedSkill) -> Iterator[str]:
    """A skill's `text_key` covers only SKILL.md, so its other files are compared with their saved text."""
    for file in (file for file in skill["texts"] if file["path"] != SKILL_FILE):
        try:
            if masked(read_markdown(Path(skill["path"], file["path"]))) != masked(file["text"]):
                yield file["path"]
        except Unreadable:
            yield file["path"]
