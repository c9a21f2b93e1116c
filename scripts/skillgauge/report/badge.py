"""A score as a self-contained SVG badge."""

from xml.etree import ElementTree

from skillgauge.records.common import label_of
from skillgauge.records.conclusions import NO_TRIGGERS, TRIGGERS_FAIL, score_conclusion
from skillgauge.records.score import Scores
from skillgauge.report.ci import NOT_IN_XML
from skillgauge.report.page import plain, whole
from skillgauge.report.score_table import remarks, what_is_missing
from skillgauge.report.score_text import worst_first
from skillgauge.text.phrases import clipped, counted

_LABEL = "skillgauge"
_CHARACTER_PX = 6.5  # about the mean of Verdana at 11px; `textLength` makes any other font fit
_MARGIN_PX = 6
_RED, _AMBER, _GREEN, _GREY = "#c0362c", "#8a6d00", "#2e7d32", "#555"


def badge(scores: Scores) -> str:
    """Show the lowest score, since the gate is on each skill. The colour is that of the worst conclusion."""
    value, colour, title = "no skills", _GREY, "No skill was scored"
    if rows := worst_first(scores):
        worst, conclusions = rows[0], list(map(score_conclusion, rows))
        value = f"{'lowest ' if rows[1:] else ''}{whole(worst['score'])}"
        if any(conclusion["label"] == TRIGGERS_FAIL for conclusion in conclusions):
            value += f", {TRIGGERS_FAIL}"
        if any(lacking := {what_is_missing(row) for row in rows if not row["load_problem"]}):
            value += f", {NO_TRIGGERS}" if lacking == {NO_TRIGGERS} else f", some {NO_TRIGGERS}"
        tones = {conclusion["tone"] for conclusion in conclusions}
        colour = _RED if "bad" in tones else _AMBER if "warn" in tones else _GREEN
        among = f", of {counted(len(rows), 'skill')}" if rows[1:] else ""
        title = f"{_LABEL}: {value} ({clipped(plain(label_of(worst)), 64)}{among}: {plain(remarks(worst))})"
    parts = [(text, fill, round(len(text) * _CHARACTER_PX)) for text, fill in ((_LABEL, _GREY), (value, colour))]
    width = sum(length + 2 * _MARGIN_PX for _, _, length in parts)
    about = {"width": str(width), "height": "20", "viewBox": f"0 0 {width} 20", "role": "img", "aria-label": title}
    root = ElementTree.Element("svg", about, xmlns="http://www.w3.org/2000/svg")
    ElementTree.SubElement(root, "title").text = title
    font, left = {"font-family": "Verdana,DejaVu Sans,sans-serif", "font-size": "11", "fill": "#fff"}, 0
    for text, fill, length in parts:
        ElementTree.SubElement(root, "rect", x=str(left), width=str(length + 2 * _MARGIN_PX), height="20", fill=fill)
        ElementTree.SubElement(root, "text", font, x=str(left + _MARGIN_PX), y="14", textLength=str(length)).text = text
        left += length + 2 * _MARGIN_PX
    return NOT_IN_XML.sub(" ", ElementTree.tostring(root, "unicode")) + "\n"
