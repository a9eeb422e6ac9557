"""Code styles and numbers that stand alone."""

import docx
import openpyxl
from docx.enum.style import WD_STYLE_TYPE

from dragoman.text.core.content import text_of
from tests.support.office import odt_file, parts_of, read, saved, translate, zipped


def test_word_keeps_paragraphs_and_runs_of_code():
    document = docx.Document()
    block = document.styles.add_style("Source Code", WD_STYLE_TYPE.PARAGRAPH)
    keyword = document.styles.add_style("KeywordTok", WD_STYLE_TYPE.CHARACTER)
    keyword.base_style = document.styles.add_style("Verbatim Char", WD_STYLE_TYPE.CHARACTER)
    prose = document.styles.add_style("Code of Conduct", WD_STYLE_TYPE.PARAGRAPH)
    document.add_paragraph("make install", block)
    sentence = document.add_paragraph("Run ", prose)
    sentence.add_run("make clean", keyword)
    sentence.add_run(" first")
    result = docx.Document(translate(saved(document), "docx").stream)
    assert [each.text for each in result.paragraphs] == ["make install", "RUN make clean FIRST"]
    assert result.paragraphs[1].runs[1].style.name == "KeywordTok"


def test_writer_keeps_them_through_an_automatic_style():
    styles = '<style:style style:name="P1" style:parent-style-name="Preformatted_20_Text"/>'
    body = """<text:p text:style-name="P1">make install</text:p>
        <text:p>Run <text:span text:style-name="Source_20_Text">make clean</text:span></text:p>"""
    named = (
        '<style:style style:name="Preformatted_20_Text"/><style:style style:name="Source_20_Text"/>'
    )
    parts = parts_of(odt_file(body, styles))
    parts["styles.xml"] = parts["styles.xml"].replace(
        b"<office:styles>", b"<office:styles>" + named.encode()
    )
    content = parts_of(translate(zipped(parts), "odt").data)["content.xml"].decode()
    assert all(text in content for text in ("make install", "RUN ", "make clean"))


def test_a_number_in_a_table_is_localised_but_not_in_a_spreadsheet():
    cells = ("1,500", "€20", "2031")
    document, workbook = docx.Document(), openpyxl.Workbook()
    for cell, text in zip(document.add_table(1, 3).rows[0].cells, cells, strict=True):
        cell.text = text
    workbook.active.append(cells)
    assert [text_of(u.content) for u in read(saved(document), "docx").units] == ["1,500", "€20"]
    assert not read(saved(workbook), "xlsx").units


def test_an_ordinal_s_raised_ending_is_part_of_its_number_but_an_exponent_is_not():
    paragraph = (document := docx.Document()).add_paragraph()
    for index, text in enumerate(["The 21", "st", " century has 2", "n", " days"]):
        paragraph.add_run(text).font.superscript = bool(index % 2) or None
    (result,) = docx.Document(translate(saved(document), "docx").stream).paragraphs
    runs = [(each.text, bool(each.font.superscript)) for each in result.runs]
    assert runs == [("THE 21ST CENTURY HAS 2", False), ("N", True), (" DAYS", False)]
