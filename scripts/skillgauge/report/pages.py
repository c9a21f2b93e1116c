"""The terminal page and the headline of any saved record."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from skillgauge.records.conclusions import run_conclusion
from skillgauge.records.saved import SavedRecord, models_in
from skillgauge.report.audit_text import audit_page
from skillgauge.report.benchmark_text import benchmark_headline, benchmark_page
from skillgauge.report.cases_text import draft_page
from skillgauge.report.compare_text import compare_headline, compare_page
from skillgauge.report.explain_text import explain_headline, explain_page
from skillgauge.report.improve_text import improve_headline, improve_page
from skillgauge.report.models_table import add_models
from skillgauge.report.page import Page
from skillgauge.report.profile_text import profile_headline, profile_page
from skillgauge.report.rounds_text import refine_page, tune_headline, tune_page
from skillgauge.report.score_text import score_headline, score_page
from skillgauge.report.trigger_text import trigger_headline, trigger_page
from skillgauge.report.usage_text import usage_headline, usage_page

# By command, its page and its headline. The HTML report shows only the commands that have a headline.
VIEWS: dict[str, tuple[Callable[[Any], Page], Callable[[Any], str] | None]] = {
    "evaluate": (score_page, score_headline),
    "watch": (score_page, score_headline),
    "trigger": (trigger_page, trigger_headline),
    "benchmark": (benchmark_page, benchmark_headline),
    "explain": (explain_page, explain_headline),
    "compare": (compare_page, compare_headline),
    "profile": (profile_page, profile_headline),
    "improve": (improve_page, improve_headline),
    "tune": (tune_page, tune_headline),
    "refine": (refine_page, itemgetter("ending")),
    "usage": (usage_page, usage_headline),
    "cases audit": (audit_page, None),
    "cases draft": (draft_page, None),
}
# These views lay out several models by themselves.
_WITH_OWN_MODELS = ("trigger", "benchmark", "improve")


def page_of(record: SavedRecord) -> Page:
    """Return a record's page. With --models, that is a summary followed by each model's own page."""
    own_page, _ = VIEWS[record["command"]]
    if not models_in(record) or record["command"] in _WITH_OWN_MODELS:
        return own_page(record)
    page = Page()
    page.conclude(run_conclusion(record), headline_of(record))
    add_models(page, record)
    for name, own in models_in(record).items():
        page.heading(f"On {name}, saved as run {own['run']}")
        page.include(own_page(own))
    return page


def headline_of(record: SavedRecord) -> str:
    _, headline = VIEWS[record["command"]]
    if models_in(record) and record["command"] not in _WITH_OWN_MODELS:
        return ". ".join(f"On {name}, {headline_of(own)}" for name, own in models_in(record).items())
    return headline(record) if headline else record["command"]
