"""PowerPoint files, read back with python-pptx."""

import io

import openpyxl
import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.lang import MSO_LANGUAGE_ID

from tests.support.office import backwards, changed_parts, picture, saved, translate

BOX = (0, 0, 3_000_000, 2_000_000)


def new_slide(deck, title):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    return slide


def test_formatting_and_links_follow_their_words():
    deck = pptx.Presentation()
    paragraph = new_slide(deck, "").shapes.title.text_frame.paragraphs[0]
    for text in ("a sp", "lit ", "bold", " and ", "link"):
        paragraph.add_run().text = text
    paragraph.runs[1].font.language_id = MSO_LANGUAGE_ID.ENGLISH_UK
    paragraph.runs[2].font.bold = True
    paragraph.runs[4].hyperlink.address = "https://a.example/"
    result = translate(saved(deck), "pptx", backwards)
    runs = pptx.Presentation(result.stream).slides[0].shapes.title.text_frame.paragraphs[0].runs
    assert [(each.text, each.font.bold, each.hyperlink.address) for each in runs] == [
        ("link", None, "https://a.example/"),
        (" and ", None, None),
        ("bold", True, None),
        (" split a", None, None),
    ]
    assert {each.font.language_id for each in runs} == {MSO_LANGUAGE_ID.GERMAN}


def test_groups_tables_notes_and_alt_text_are_translated():
    deck = pptx.Presentation()
    slide = new_slide(deck, "one\vtwo")
    slide.shapes.add_group_shape().shapes.add_textbox(*BOX).text = "grouped"
    slide.shapes.add_table(1, 1, *BOX).table.cell(0, 0).text = "cell"
    slide.shapes.add_picture(picture(), 0, 0)._element.nvPicPr.cNvPr.set("descr", "a square")
    slide.notes_slide.notes_text_frame.text = "notes"
    result = translate(source := saved(deck), "pptx")
    slide = pptx.Presentation(result.stream).slides[0]
    title, group, table, image = slide.shapes
    assert (title.text, group.shapes[0].text) == ("ONE\vTWO", "GROUPED")
    assert table.table.cell(0, 0).text == "CELL"
    assert image._element.nvPicPr.cNvPr.get("descr") == "A SQUARE"
    assert slide.notes_slide.notes_text_frame.text == "NOTES"
    changed = {"ppt/slides/slide1.xml", "ppt/notesSlides/notesSlide1.xml"}
    assert changed_parts(source, result.data) == changed


def test_a_chart_and_its_workbook_say_the_same():
    deck, data = pptx.Presentation(), CategoryChartData()
    data.categories = ["north", "south"]
    data.add_series("sales", (1, 2))
    frame = new_slide(deck, "").shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *BOX, data)
    frame.chart.chart_title.text_frame.text = "by region"
    result = translate(saved(deck), "pptx")
    chart = pptx.Presentation(result.stream).slides[0].shapes[1].chart
    assert chart.chart_title.text_frame.text == "BY REGION"
    assert (list(chart.plots[0].categories), chart.series[0].name) == (["NORTH", "SOUTH"], "SALES")
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert list(sheet.values) == [(None, "SALES"), ("NORTH", 1), ("SOUTH", 2)]


def test_slides_are_numbered_as_they_are_shown():
    deck = pptx.Presentation()
    new_slide(deck, "made first")
    new_slide(deck, "moved first")
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    units = translate(saved(deck), "pptx").units
    assert [(*unit.content, unit.place) for unit in units] == [
        ("moved first", "slide 1"),
        ("made first", "slide 2"),
    ]
