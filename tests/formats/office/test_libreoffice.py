"""LibreOffice opens each kind of result, and finds the translation in it."""

import openpyxl
import pptx

from tests.support.office import (
    converted,
    needs_libreoffice,
    odt_file,
    run,
    saved,
    translate,
    word_file,
)


@needs_libreoffice
def test_libreoffice_opens_the_results(tmp_path):
    deck, book = pptx.Presentation(), openpyxl.Workbook()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "old house"
    book.active.append(["old", "house", '=A1&" "&B1'])
    files = {
        "docx": (word_file(run("old ho") + run("use")), "fodt"),
        "odt": (odt_file("<text:p>old ho<text:span>use</text:span></text:p>"), "fodt"),
        "pptx": (saved(deck), "fodp"),
        "xlsx": (saved(book), "fods"),
    }
    for format, (data, flat) in files.items():
        text = converted(translate(data, format).data, format, flat, tmp_path).read_text()
        assert "OLD HOUSE" in text
        assert format == "xlsx" or 'fo:language="de"' in text
