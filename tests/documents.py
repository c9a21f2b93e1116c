"""Small Excel, Word, PowerPoint and PDF files, made as a task would make them."""

import io
import zipfile

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def repacked(data, change):
    """Return an archive in which `change` has had the dict of names to contents."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def with_text(data, part, old, new):
    def change(parts):
        assert old in parts[part]
        parts[part] = parts[part].replace(old, new)

    return repacked(data, change)


def picture(colour, kind="PNG"):
    Image.new("RGB", (40, 40), colour).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def workbook(*, formatted=False, chart=None, calculated=True):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Costs"
    for row in (["Item", "Price"], ["Tea", 5], ["茶碗", 7], ["Total", "=SUM(B2:B3)"]):
        sheet.append(row)
    book.create_sheet("Later")["XFD1048576"] = "Far away"
    if formatted:
        for cell in sheet[1]:
            cell.font, cell.fill = Font(bold=True, color="FF0000"), PatternFill("solid", fgColor="FFFF00")
        for (cell,) in sheet["B2:B4"]:
            cell.number_format = "$#,##0.00"
        sheet.column_dimensions["A"].width = 30
        sheet.merge_cells("A6:B6")
    if chart:
        bars = BarChart()
        bars.title = chart
        bars.add_data(Reference(sheet, range_string="Costs!B2:B3"))
        sheet.add_chart(bars, "D2")
    data = saved(book)
    return with_text(data, "xl/worksheets/sheet1.xml", b"</f><v></v>", b"</f><v>12</v>") if calculated else data


def word_file(body="", image=None):
    """An invoice with a tracked change from 30 to 60 days. `body` is more of it, in WordprocessingML."""
    document = docx.Document()
    heading = document.add_heading("Invoice", 1)
    document.add_comment(heading.runs, text="Ask legal", author="Kim")
    document.sections[0].header.paragraphs[0].text = "Harbour Ltd"
    terms = (
        '<w:p><w:r><w:t>Pay in </w:t></w:r><w:del w:author="Kim"><w:r><w:delText>30</w:delText></w:r></w:del>'
        '<w:ins w:author="Kim"><w:r><w:t>60</w:t></w:r></w:ins><w:r><w:t> da</w:t></w:r><w:r><w:t>ys</w:t></w:r></w:p>'
    )
    for element in list(parse_xml(f"<w:body {nsdecls('w')}>{terms}{body}</w:body>")):
        document.element.body.sectPr.addprevious(element)
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text = "Tea"
    cells[1].paragraphs[0].add_run("Five").bold = True
    if image:
        document.add_picture(io.BytesIO(image))
    return saved(document)


def deck(figure=3):
    slides = pptx.Presentation()
    for title in ("Opening", "Results"):
        slide = slides.slides.add_slide(slides.slide_layouts[5])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    place = [Pt(100)] * 4
    cells = slide.shapes.add_table(1, 2, *place).table.rows[0].cells
    cells[0].text, cells[1].text = "North", "Up"
    slide.shapes.add_group_shape().shapes.add_textbox(*place).text_frame.text = "Grouped"
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Sales", [figure])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, *place, figures)
    return saved(slides)


def pdf(*pages, made="2020", page_keys="", catalog_keys="", trailer_keys=""):
    """Each page is a text, or a number for a grey square. There is no table of offsets, which readers rebuild."""
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog_keys}>>", "", f"<</CreationDate (D:{made})>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for page in pages:
        drawn = f"BT /F 12 Tf 9 9 Td ({page}) Tj ET" if isinstance(page, str) else f"{page} g 5 5 20 20 re f"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 30]/Contents {len(objects) + 2} 0 R{font}{page_keys}>>",
            f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream",
        ]
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R{trailer_keys}>>\n%%EOF".encode()
