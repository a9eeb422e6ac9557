"""OpenDocument's presentations and spreadsheets."""

import re

import pytest

from dragoman.errors import InputError
from tests.support.office import converted, needs_libreoffice, odt_file, translate


def frame(text, kind="subtitle"):
    return (
        f'<draw:frame presentation:class="{kind}"><draw:text-box><text:p>{text}</text:p>'
        "</draw:text-box></draw:frame>"
    )


def cell(text, attributes=""):
    return (
        f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p>'
        "</table:table-cell>"
    )


def formula(text, result):
    return cell(result, f"table:formula='of:={text}' office:string-value='{result}'")


def sheet(*rows, before=""):
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    table = f'<table:table table:name="Sums"><table:table-column/>{body}</table:table>'
    return odt_file(before + table, kind="spreadsheet")


def test_slides_notes_and_footers_are_translated_but_not_a_master_s_prompts():
    notes = f"<presentation:notes>{frame('say')}</presentation:notes>"
    body = (
        "<presentation:footer-decl>foot</presentation:footer-decl>"
        f"<draw:page/><draw:page>{frame('show')}{notes}</draw:page>"
    )
    master = frame("click to edit", "title") + frame("motto", "")
    result = translate(odt_file(body, master=master, kind="presentation"), "odp")
    assert [(unit.place, *unit.content) for unit in result.units] == [
        ("slide 2", "show"),
        ("slide 2, notes", "say"),
        ("header or footer", "foot"),
        ("slide master", "motto"),
    ]
    assert re.findall(r">(\w+)<", result.part("content.xml")) == ["FOOT", "SHOW", "SAY"]


def test_texts_that_formulas_and_lists_need_are_kept():
    condition = """table:condition='of:cell-content-is-in-list("yes";"no")'"""
    validation = f"<table:content-validation {condition}/>"
    before = f"<table:content-validations>{validation}</table:content-validations>"
    row = cell("chair", 'table:number-columns-repeated="2"') + cell("open") + cell("yes")
    result = translate(sheet(row, formula('IF([.C1]="Open";"due")', "due"), before=before), "ods")
    assert re.findall(r"p>(\w+)<", result.part("content.xml")) == ["CHAIR", "open", "yes", "due"]
    assert [each.place for each in result.warnings] == [
        f"cell Sums!{e}" for e in ("A2", "C1", "D1")
    ]


@needs_libreoffice
def test_calc_shows_the_formulas_new_results_and_text_as_text(tmp_path):
    def model(content):
        return ["=1+1"] if content == ["two"] else [content[0].upper()]

    results = formula("[.A1]", "old") + formula("[.A1]&amp;[.B1]", "oldhouse")
    result = translate(sheet(cell("old") + cell("house") + cell("two"), results), "ods", model)
    shown = converted(result.data, "ods", "csv", tmp_path).read_text()
    assert shown.split() == ["OLD,HOUSE,=1+1", "OLD,OLDHOUSE,"]


def test_another_kind_is_refused():
    with pytest.raises(InputError, match="no presentation"):
        translate(sheet(), "odp")
