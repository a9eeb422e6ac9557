"""Excel files, read back with openpyxl."""

import io

import openpyxl
import pytest
import xlsxwriter

from tests.support.office import backwards, changed_parts, translate


def workbook(fill, **options):
    with xlsxwriter.Workbook(output := io.BytesIO(), options) as book:
        fill(book, book.add_worksheet("Price list"))
    return output.getvalue()


def sheet_of(result, **options):
    return openpyxl.load_workbook(result.stream, **options)["Price list"]


def test_only_the_strings_change():
    def fill(book, sheet):
        sheet.write_row("A1", ["apple", 2, "=B1*2", "='Price list'!B1", "3.5"])

    result = translate(source := workbook(fill), "xlsx")
    assert list(sheet_of(result).values) == [("APPLE", 2, "=B1*2", "='Price list'!B1", "3.5")]
    assert changed_parts(source, result.data) == {"xl/sharedStrings.xml"}
    assert [unit.place for unit in result.units] == ["cell Price list!A1"]


@pytest.mark.parametrize("inline", [False, True])
def test_a_translation_that_looks_like_a_formula_stays_text(inline):
    source = workbook(lambda _, sheet: sheet.write("A1", "total"), constant_memory=inline)
    cell = sheet_of(translate(source, "xlsx", lambda _: ["=1+1"]))["A1"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_long_sheet_of_inline_strings_keeps_every_row():
    rows = [(f"row {n} é", n) for n in range(2500)]  # more than one of the parser's chunks

    def fill(book, sheet):
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)

    result = translate(workbook(fill, constant_memory=True), "xlsx")
    assert list(sheet_of(result, read_only=True).values) == [(t.upper(), n) for t, n in rows]


def test_formatting_within_a_cell_follows_its_words():
    def fill(book, sheet):
        sheet.write_rich_string("A1", "very ", book.add_format({"bold": True}), "red")

    value = sheet_of(translate(workbook(fill), "xlsx", backwards), rich_text=True)["A1"].value
    assert (str(value), value[0].text, value[0].font.b) == ("red very", "red", True)


def test_texts_that_formulas_look_for_are_kept():
    def fill(book, sheet):
        sheet.write_column("A1", ["Open", "late by a day", "yes", "other"])
        sheet.write_row("B1", ['=COUNTIF(A:A,"<>open")', '=COUNTIF(A:A,"late*")'])
        sheet.data_validation("A3", {"validate": "list", "source": ["yes", "no"]})

    result = translate(workbook(fill), "xlsx")
    assert [cell.value for cell in sheet_of(result)["A"]] == [
        "Open",
        "late by a day",
        "yes",
        "OTHER",
    ]
    places = [warning.place.removeprefix("cell Price list!") for warning in result.warnings]
    assert places == ["B1", "A1", "A2", "A3"]


def test_a_table_follows_its_headings_and_formulas_follow_the_table():
    words = {"price": "Preis [€]", "cost": "Kosten", "costs": "Kosten", "twice": "doppelt"}

    def fill(book, sheet):
        columns = [{"header": word} for word in words]
        columns[-1]["formula"] = "=Sales[@[price]]*2"
        sheet.add_table("A1:D2", {"name": "Sales", "columns": columns})
        sheet.write("F1", '=SUM(Sales[Price],Sales[cost])&"[1]"')
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=Sales[twice]"})
        sheet.insert_chart("E9", chart)

    result = translate(workbook(fill), "xlsx", lambda content: [words[content[0]]])
    sheet = sheet_of(result)
    headings = ["Preis [€]", "cost", "costs", "doppelt"]
    assert [cell.value for cell in sheet[1][:4]] == sheet.tables["Sales"].column_names == headings
    assert sheet["F1"].value == "=SUM(Sales[Preis '[€']],Sales[cost])&\"[1]\""
    formula = sheet.tables["Sales"].tableColumns[3].calculatedColumnFormula.attr_text
    assert f"={formula}" == sheet["D2"].value == "=Sales[[#This Row],[Preis '[€']]]*2"
    assert "Sales[doppelt]" in result.part("xl/charts/chart1.xml")
    assert "same name" in result.warnings[0].message


def test_notes_headers_messages_shapes_and_charts_are_translated():
    def fill(book, sheet):
        sheet.write_row("A1", ["apples", 3])
        sheet.write_formula("C1", "=A1", None, "apples")
        sheet.write_comment("A1", "a note")
        sheet.set_footer('&Lsalt && pepper&R&"Arial,Bold"page &P of &N')
        sheet.data_validation("B1", {"validate": "any", "input_message": "how many"})
        sheet.insert_textbox("E1", "a box", {"description": "alt"})
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"categories": "='Price list'!A1:A1", "values": "='Price list'!B1:B1"})
        chart.set_title({"name": "fruit"})
        sheet.insert_chart("E9", chart)

    result = translate(workbook(fill), "xlsx")
    sheet = sheet_of(result, data_only=True)
    assert (sheet["A1"].comment.text, sheet["C1"].value) == ("A NOTE", "APPLES")
    assert sheet.data_validations.dataValidation[0].prompt == "HOW MANY"
    footer = '&amp;LSALT &amp;&amp; PEPPER&amp;R&amp;"Arial,Bold"PAGE &amp;P OF &amp;N'
    assert footer in result.part("xl/worksheets/sheet1.xml")
    assert all(text in result.part("xl/drawings/drawing1.xml") for text in ("A BOX", '"ALT"'))
    assert all(text in result.part("xl/charts/chart1.xml") for text in ("FRUIT", "APPLES"))


def test_a_translation_that_excel_has_no_room_for_is_reported():
    def fill(book, sheet):
        sheet.data_validation("B1", {"validate": "any", "input_title": "short"})

    result = translate(workbook(fill), "xlsx", lambda _: ["long " * 7])
    assert sheet_of(result).data_validations.dataValidation[0].promptTitle == "short"
    assert "over 32 characters" in result.warnings[0].message
