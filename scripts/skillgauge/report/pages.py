"""The terminal view of any saved record."""

from skillgauge.report.audit_text import audit_page
from skillgauge.report.benchmark_text import benchmark_page
from skillgauge.report.cases_text import draft_page
from skillgauge.report.compare_text import compare_page
from skillgauge.report.page import Page
from skillgauge.report.profile_text import profile_page
from skillgauge.report.rounds_text import refine_page, tune_page
from skillgauge.report.score_text import score_page
from skillgauge.report.trigger_text import trigger_page
from skillgauge.settings.schemas import Json

_PAGES = {
    "benchmark": benchmark_page,
    "cases audit": audit_page,
    "cases draft": draft_page,
    "compare": compare_page,
    "refine": refine_page,
    "tune": tune_page,
    "evaluate": score_page,
    "profile": profile_page,
    "trigger": trigger_page,
    "watch": score_page,
}


def page_of(record: Json) -> Page:
    return _PAGES[record["command"]](record)
