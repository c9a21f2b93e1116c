"""The terminal view of any saved record."""

from skillgauge.records.saved import SavedRecord
from skillgauge.report.audit_text import audit_page
from skillgauge.report.benchmark_text import benchmark_page
from skillgauge.report.cases_text import draft_page
from skillgauge.report.compare_text import compare_page
from skillgauge.report.page import Page
from skillgauge.report.profile_text import profile_page
from skillgauge.report.rounds_text import refine_page, tune_page
from skillgauge.report.score_text import score_page
from skillgauge.report.trigger_text import trigger_page
from skillgauge.report.usage_text import usage_page


def page_of(record: SavedRecord) -> Page:
    match record["command"]:
        case "evaluate" | "watch":
            return score_page(record)
        case "trigger":
            return trigger_page(record)
        case "benchmark":
            return benchmark_page(record)
        case "compare":
            return compare_page(record)
        case "profile":
            return profile_page(record)
        case "tune":
            return tune_page(record)
        case "refine":
            return refine_page(record)
        case "cases audit":
            return audit_page(record)
        case "cases draft":
            return draft_page(record)
        case "usage":
            return usage_page(record)
