"""A slide's longer text stays within its boxes."""

import math

import pptx
import pypdfium2
import pytest
from pptx.enum.text import MSO_AUTO_SIZE
from pptx.util import Pt

from dragoman.formats.office.fitting.measuring import Run, TextParagraph, measure
from dragoman.formats.pdf.setting.font_files import families
from tests.support.office import converted, needs_libreoffice, odt_file, saved, translate

WORDS = "the quick brown fox jumps over the lazy dog"


def times(count):
    return lambda content: [" ".join([content[0].replace("o", "a")] * count)]


def new_slide(layout=6):
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[layout])


def add_box(slide, top, *, grows=False, wraps=True):
    box = slide.shapes.add_textbox(Pt(20), Pt(top), Pt(360), Pt(30))
    box.text_frame.text, box.text_frame.word_wrap = WORDS, wraps
    box.text_frame.auto_size = MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT if grows else MSO_AUTO_SIZE.NONE
    return box


def shapes_of(result):
    return list(pptx.Presentation(result.stream).slides[0].shapes)


def scale_of(shape):
    return [int(each) / 100_000 for each in shape.element.xpath(".//a:normAutofit/@fontScale")]


def test_text_that_fits_or_overflows_no_more_than_the_source_is_left_alone():
    deck, slide = new_slide()
    add_box(slide, 20)
    add_box(slide, 100).text_frame.text = WORDS * 5
    result = translate(saved(deck), "pptx", times(1))
    assert [each.text_frame.auto_size for each in shapes_of(result)] == [MSO_AUTO_SIZE.NONE] * 2


def test_a_placeholder_is_shrunk_by_the_size_and_frame_that_it_inherits():
    deck, slide = new_slide(1)
    slide.placeholders[1].text = "\n".join([WORDS] * 6)
    result = translate(saved(deck), "pptx", times(2))
    assert scale_of(shapes_of(result)[1]) == [0.85]
    assert not result.warnings


def test_a_box_grows_into_free_space_but_not_into_another_shape():
    deck, slide = new_slide()
    for top in (20, 200, 232):
        add_box(slide, top, grows=True)
    free, hemmed_in, _ = shapes_of(translate(saved(deck), "pptx", times(2)))
    assert (round(free.height.pt), scale_of(free)) == (50, [])
    assert hemmed_in.height == Pt(30) and scale_of(hemmed_in)[0] < 1


@needs_libreoffice
def test_a_word_is_not_cut_and_text_does_not_run_under_another_shape(tmp_path):
    deck, slide = new_slide()
    narrow, tall = add_box(slide, 20), add_box(slide, 200)
    narrow.width, narrow.height, narrow.text_frame.text = Pt(100), Pt(100), "Staff"
    tall.height = Pt(200)
    slide.shapes.add_textbox(Pt(20), Pt(250), Pt(360), Pt(30))
    result = translate(
        saved(deck), "pptx", lambda content: ["Empregadores" if "Staff" in content else WORDS * 3]
    )
    rectangles = text_rectangles(converted(result.data, "pptx", "pdf", tmp_path))
    assert len([each for each in rectangles if each[1] < 200]) == 1
    assert 200 < max(bottom for *_, bottom in rectangles) <= 250


def test_a_source_that_only_just_wraps_grants_no_second_line():
    deck, slide = new_slide()
    box = add_box(slide, 20)
    width = measure([TextParagraph([Run(WORDS, 18, "Calibri")])], math.inf).width
    box.width = Pt(0.97 * width) + box.text_frame.margin_left * 2
    (shape,) = shapes_of(translate(saved(deck), "pptx", lambda _: [f"{WORDS} again"]))
    assert scale_of(shape)[0] < 1


def test_a_table_is_shrunk_where_it_would_leave_the_slide():
    deck, slide = new_slide()
    for top in (20, 505):
        table = slide.shapes.add_table(1, 1, Pt(20), Pt(top), Pt(380), Pt(30)).table
        table.cell(0, 0).text = WORDS
    shapes = shapes_of(translate(saved(deck), "pptx", times(2)))
    free, lowest = (each.table.cell(0, 0).text_frame.paragraphs[0].runs[0] for each in shapes)
    assert free.font.size is None and lowest.font.size < Pt(18)


@pytest.mark.parametrize(("count", "code"), [(4, "small_type"), (60, "overflow")])
def test_small_type_and_overflow_are_warned_of_by_slide(count, code):
    deck, slide = new_slide()
    add_box(slide, 20)
    warnings = translate(saved(deck), "pptx", times(count)).warnings
    assert [(each.code, each.place) for each in warnings] == [(code, "slide 1")]


def needs_font(name):
    """Without the default font, LibreOffice draws a wider one."""
    is_installed = any(family[0].family == name for family in families())
    return pytest.mark.skipif(not is_installed, reason=f"needs {name}: run .ci/install-references")


def text_rectangles(path):
    page = pypdfium2.PdfDocument(path)[0]
    text, height = page.get_textpage(), page.get_height()
    found = map(text.get_rect, range(text.count_rects()))
    return [(left, height - top, right, height - bottom) for left, bottom, right, top in found]


def assert_within_the_boxes(rectangles, tops):
    for top in tops:
        inside = [each for each in rectangles if top - 25 < each[1] < top + 75]
        assert inside
        assert all(l >= 20 and r <= 380 and top <= t and b <= top + 30 for l, t, r, b in inside)  # noqa: E741


@needs_libreoffice
@needs_font("carlito")
def test_at_the_stored_scale_a_rendered_slide_s_text_fits(tmp_path):
    deck, slide = new_slide()
    tops = (20, 120, 220, 320)
    for count, top in enumerate(tops, 2):
        add_box(slide, top, wraps=top != tops[0]).text_frame.paragraphs[0].runs[
            0
        ].text += f" {count}"
    result = translate(saved(deck), "pptx", lambda content: [WORDS * int(content[0][-1])])
    # LibreOffice would choose a scale of its own, so apply the stored one as PowerPoint does.
    deck = pptx.Presentation(result.stream)
    for shape in list(deck.slides[0].shapes)[1:]:
        (paragraph,) = shape.text_frame.paragraphs
        paragraph.runs[0].font.size, paragraph.line_spacing = Pt(18 * scale_of(shape)[0]), 0.8
        shape.text_frame.auto_size = MSO_AUTO_SIZE.NONE
    assert_within_the_boxes(text_rectangles(converted(saved(deck), "pptx", "pdf", tmp_path)), tops)


@needs_libreoffice
@needs_font("liberationsans")
def test_impress_shows_frames_and_shapes_within_their_boxes(tmp_path):
    style = """<style:style style:name="a" style:family="graphic"><style:graphic-properties
        draw:auto-grow-height="false" draw:fill="none" fo:wrap-option="wrap"/>
        <style:text-properties fo:font-size="16pt"/></style:style>"""
    place = 'draw:style-name="a" svg:x="20pt" svg:width="360pt" svg:height="30pt" svg:y='
    body = f"""<draw:page draw:master-page-name="Standard">
        <draw:frame {place}"20pt">
        <draw:text-box><text:p>{WORDS}</text:p></draw:text-box></draw:frame>
        <draw:custom-shape {place}"120pt"><text:p><text:span>{WORDS}</text:span></text:p>
        <draw:enhanced-geometry draw:type="rectangle"/></draw:custom-shape></draw:page>"""
    result = translate(odt_file(body, style, kind="presentation"), "odp", times(3))
    assert_within_the_boxes(
        text_rectangles(converted(result.data, "odp", "pdf", tmp_path)), (20, 120)
    )


@pytest.mark.parametrize(("padding", "is_shrunk"), [(0, False), (60, True)])
def test_an_impress_table_s_cells_take_their_padding_from_their_row(padding, is_shrunk):
    styles = f"""<style:style style:name="column" style:family="table-column">
        <style:table-column-properties style:column-width="450pt"/></style:style>
        <style:style style:name="cell" style:family="table-cell">
        <style:graphic-properties fo:padding-left="{padding}pt"/></style:style>"""
    body = """<draw:page><draw:frame svg:width="450pt" svg:height="30pt"><table:table>
        <table:table-column table:style-name="column"/>
        <table:table-row table:default-cell-style-name="cell"><table:table-cell>
        <text:p>word</text:p></table:table-cell></table:table-row></table:table></draw:frame>
        <draw:rect svg:y="30pt" svg:width="450pt" svg:height="30pt"/></draw:page>"""
    source = odt_file(body, styles, kind="presentation")
    result = translate(source, "odp", lambda _: [f"{WORDS} again"])
    assert ("fo:font-size" in result.part("content.xml")) == is_shrunk
