"""What graders, the comparator and code checks get from documents."""

import subprocess
import sys

import pytest

from documents import deck, pdf, picture, repacked, with_text, word_file, workbook
from grades import graded_by_code
from skillgauge.checks.by_code import run_check
from skillgauge.checks.documents import reading
from skillgauge.checks.kinds import Focus, Prose
from skillgauge.checks.on_text import MinLength, Regex
from skillgauge.checks.output import Output
from skillgauge.grading.material import deliverables, hidden_difference
from skillgauge.grading.task_run import TaskRun
from skillgauge.text import bounded
from workshop import REPOSITORY, write

LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"


@pytest.fixture
def left(tmp_path, monkeypatch):
    """Return a run's output of one file. It is read in this process, which is quicker."""
    monkeypatch.setattr(reading, "read_apart", lambda read, *what: read(*what))

    def left(name, content):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        write(folder / name, content)
        return Output(folder=folder, reply="", created=(name,))

    return left


def shown(output):
    return deliverables(output, output.created).texts[0][1]


def search(output, pattern, **more):
    return run_check(Regex(text="", pattern=pattern, focus=Focus(kind="file", path=output.created[0]), **more), output)


def length(output, least):
    focus = Focus(kind="file", path=output.created[0])
    return run_check(MinLength(text="", min=least, unit="words", focus=focus), output)


def test_a_workbook_shows_each_cell_and_its_formatting(left):
    text = shown(left("a.xlsx", workbook(formatted=True, chart="Prices")))
    for line in (
        'A3: "茶碗" | B3: 7',
        'A4: "Total" | B4: =SUM(B2:B3) [value 12]',
        "[format of A1:B1] bold, colour #FF0000, fill #FFFF00",
        "number format $#,##0.00",
        "[column widths] A 30",
        "[merged] A6:B6",
        '[sheet "Later"]\nXFD1048576: "Far away"',
        "barChart",
        "[title] Prices",
    ):
        assert line in text


def test_a_word_file_keeps_its_tracked_changes_apart(left):
    box = "<w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent>"
    gone = "<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p><w:r><w:t>Dropped</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    moved = "<w:moveFrom><w:r><w:t>Moved</w:t></w:r></w:moveFrom>"
    output = left("a.docx", word_file(f"<w:p><w:r><w:pict>{box}</w:pict></w:r>{moved}</w:p>{gone}"))
    for line in (
        "[Heading 1] Invoice[comment 0]",
        "Pay in [deleted by Kim: 30][inserted by Kim: 60] days",
        "Tea | ",
        "[bold: Five]",
        "[header] [Header] Harbour Ltd",
        "[comment 0 by Kim]",
        "[text box] Boxed",
        "[deleted row] | Dropped |",
    ):
        assert line in shown(output)
    assert search(output, "Dropped|Moved").passed is False


def test_a_deck_shows_its_slides_in_order_with_notes_tables_and_charts(left):
    text = shown(left("a.pptx", deck()))
    lines = ("[slide 1", "Opening", "[slide 2", "| North | Up |", "Grouped", "[notes] Speak slowly", "pieChart", "May")
    assert sorted(lines, key=text.index) == list(lines)


def test_a_pdf_shows_its_text_its_fields_and_its_pages(left):
    field = "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(Name)/V(Kim)/Rect[0 0 9 9]>>]"
    output = left("a.pdf", pdf("Invoice 7", page_keys=field, catalog_keys="/AcroForm<</Fields[]>>"))
    assert shown(output) == "[page 1]\nInvoice 7\n[field Name] Kim\n[Attached below: page 1.]"
    assert [name for name, _ in deliverables(output).images] == ["a.pdf, page 1"]


@pytest.mark.parametrize(
    "name, make, own, not_own, words",
    [
        ("a.xlsx", lambda: workbook(formatted=True), r"Total\s12[^]*SUM\(B2", "A1|bold|value|sheet|FF0000", 10),
        ("a.docx", word_file, r"Invoice\nPay in 60 days\nTea\sFive[^]*Ask legal", "30|deleted|Heading|Kim|bold", 9),
        ("a.pptx", deck, r"Results\nNorth\sUp[^]*Speak slowly", "slide|notes|title|layout", 7),
        ("a.pdf", lambda: pdf("Invoice 7", "Due"), r"^Invoice 7\nDue$", "page|PDF|Helvetica", 3),
    ],
)
def test_code_checks_get_a_documents_own_words(left, name, make, own, not_own, words):
    output = left(name, make())
    assert [search(output, pattern).passed for pattern in (own, not_own)] == [True, False]
    assert [length(output, least).passed for least in (words, words + 1)] == [True, False]


def test_text_in_utf_16_is_read(left):
    output = left("a.csv", "Invoice,茶".encode("utf-16"))
    assert (shown(output), search(output, "^Invoice").passed) == ("Invoice,茶", True)


def test_a_check_on_everything_searches_documents(left):
    check = Regex(text="", pattern="60 days", focus=Focus(kind="all"))
    assert run_check(check, left("a.docx", word_file())).passed


def test_what_is_not_in_the_text_may_be_in_a_scan_or_a_formula(left):
    scan = left("a.pdf", pdf("Cover", 0.5))
    assert [search(scan, pattern).passed for pattern in ("Cover", "Invoice")] == [True, None]
    assert [search(scan, pattern, min=0, max=0).passed for pattern in ("Cover", "Invoice")] == [False, None]
    assert (length(scan, 1).passed, length(scan, 2).passed) == (True, None)
    zeroed = with_text(workbook(), "xl/worksheets/sheet1.xml", b"<v>12</v>", b"<v>0</v>")
    for book in (left("a.xlsx", workbook(calculated=False)), left("a.xlsx", zeroed)):
        assert "B4: =SUM(B2:B3) [not calculated yet]" in shown(book)
        assert [search(book, pattern).passed for pattern in (r"\b12\b", "Total", "Q3")] == [None, True, False]


@pytest.mark.parametrize(
    "name, make, reason",
    [
        ("a.docx", lambda: word_file()[:900], "is damaged"),
        ("a.docx", lambda: b"Invoice", "is damaged"),
        ("a.pptx", workbook, "is damaged"),
        ("a.xlsx", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "is encrypted"),
        ("a.xlsx", lambda: repacked(workbook(), lambda parts: parts.update(x=bytes(51 * 1024**2))), "limit of 50 MB"),
        ("a.pdf", lambda: b"%PDF-1.7 Invoice", "is damaged"),
        ("a.pdf", lambda: pdf("Invoice", trailer_keys=LOCKED), "is encrypted"),
        ("a.pdf", lambda: pdf(*["Invoice"] * 301), "limit of 300"),
        ("a.pdf", lambda: bytes(21 * 1024**2), "limit of 20 MB"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_its_checks_unmade(left, name, make, reason):
    output, focus = left(name, make()), Focus(kind="file", path=name)
    checks = [
        Regex(text="", pattern="Invoice", focus=focus),
        Regex(text="", pattern="Invoice", focus=Focus(kind="all"), min=0, max=0),
        MinLength(text="", min=1, focus=focus),
        Prose(text="It is an invoice", focus=focus),
    ]
    (row,) = graded_by_code([TaskRun(prompt="", checks=checks, output=output)])
    assert [(one["passed"], reason in one["evidence"]) for one in row["grades"]] == [(None, True)] * 4
    assert "cannot be shown" in shown(output)


def with_part(name, content):
    return repacked(word_file(), lambda parts: parts.update({name: content}))


@pytest.mark.parametrize(
    "name, make, expected",
    [
        ("a.xlsx", lambda new: workbook(formatted=new), "judged"),
        ("a.xlsx", lambda new: workbook(chart=f"Chart {new}"), "judged"),
        ("a.pptx", lambda new: deck(figure=3 + new), "judged"),
        ("a.docx", lambda new: word_file(image=picture("red" if new else "blue")), "judged"),
        ("a.pdf", lambda new: pdf(0.5 * new), "judged"),
        ("a.pdf", lambda new: pdf(*["Text"] * 20, 0.5 * new), "judged"),
        ("a.pdf", lambda new: pdf(*[0] * 20, 0.5 * new), "unmeasured"),
        ("a.docx", lambda new: with_part("word/media/image1.emf", b"\1\0" * (9 + new)), "unmeasured"),
        (
            "a.docx",
            lambda new: with_text(word_file(), "word/theme/theme1.xml", b"4F81BD", b"00000%d" % new),
            "unmeasured",
        ),
        ("a.txt", lambda new: b"caf\xe9" if new else b"caf\xe8", "unmeasured"),
        ("a.txt", lambda new: "x" * 700_000 + str(new), "unmeasured"),
        ("a.pdf", lambda new: pdf("Text", made=2020 + new), "same"),
        ("a.docx", lambda new: with_text(word_file(), "docProps/core.xml", b">2013-", b">202%d-" % new), "same"),
    ],
)
def test_files_that_differ_are_never_the_same(left, name, make, expected):
    old, new = (deliverables(left(name, make(is_new))) for is_new in (False, True))
    assert ("unmeasured" if hidden_difference(old, new) else "same" if old == new else "judged") == expected
    assert expected != "judged" or (old.texts, old.images) != (new.texts, new.images)


def test_the_reader_has_a_process_and_a_time_limit_of_its_own(tmp_path, monkeypatch):
    write(tmp_path / "a.docx", word_file())
    write(
        tmp_path / "b.xlsx", with_text(workbook(formatted=True), "xl/worksheets/sheet1.xml", b"A6:B6", b"A6:XFD999999")
    )
    assert search(Output(folder=tmp_path, reply="", created=("a.docx",)), "Invoice").passed
    monkeypatch.setattr(bounded, "READING_LIMIT_S", 0.5)
    result = search(Output(folder=tmp_path, reply="", created=("b.xlsx",)), "Total")
    assert result.passed is None and "took over 0.5 s" in result.evidence


def test_no_library_is_loaded_before_a_document_needs_it():
    script = "import sys, skillgauge.compare.command; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=REPOSITORY / "scripts", encoding="utf-8")
    assert not {"openpyxl", "docx", "pptx", "pypdfium2", "PIL"} & set(loaded.split())
