"""LibreOffice opens each kind of result, and finds the translation in it."""

import shutil
import subprocess

import openpyxl
import pptx
import pytest

from tests.support.office import odt_file, run, saved, translate, word_file

SOFFICE = shutil.which("soffice")


@pytest.mark.skipif(not SOFFICE, reason="needs LibreOffice")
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
        path = tmp_path / f"{format}.{format}"
        path.write_bytes(translate(data, format).data)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [SOFFICE, profile, "--headless", "--convert-to", flat, "--outdir", tmp_path, path]
        subprocess.run(command, check=True, capture_output=True, timeout=200)
        converted = path.with_suffix(f".{flat}").read_text()
        assert "OLD HOUSE" in converted
        assert format == "xlsx" or 'fo:language="de"' in converted
