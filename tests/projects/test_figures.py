"""Numbers and formulas that a reviewer has changed in an office file."""

from pathlib import Path

import docx
import openpyxl
import pytest
from PIL import Image

ROWS = [["Item", "Price"], ["Chair", 100], ["Table", 250]]


def save(language, rows):
    Path("docs", language).mkdir(parents=True, exist_ok=True)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(f"docs/{language}/a.xlsx")


def load(name="a.xlsx"):
    with Path("docs/de", name).open("rb") as file:
        rows = openpyxl.load_workbook(file).active.values
        return [[cell for cell in row if cell is not None] for row in rows]


@pytest.fixture
def workbook(project):
    save("en", ROWS)
    project.run()
    return project


def test_a_number_and_a_formula_stay_through_later_changes(workbook):
    reviewed = [["ITEM", "PRICE"], ["Stuhl", 520, "=B2*2"], ["TABLE", 250]]
    save("de", reviewed)
    for added in ([["Lamp", 30]], [["Lamp", 30], ["Rug", 5]]):
        save("en", ROWS + added)
        workbook.run("--strict")
        assert load() == reviewed + [[name.upper(), price] for name, price in added]


def test_a_number_follows_its_row(workbook):
    save("de", [["ITEM", "PRICE"], ["CHAIR", 520], ["TABLE", 250]])
    save("en", [ROWS[0], ["Lamp", 30], *ROWS[1:]])
    workbook.run("--strict")
    assert load()[1:] == [["LAMP", 30], ["CHAIR", 520], ["TABLE", 250]]


@pytest.mark.parametrize(
    ("reviewed", "source"),
    [
        ([["CHAIR", 520], ["TABLE", 250]], [["Chair", 110], ROWS[2]]),
        ([["CHAIR", 100, "=B2*2"], ["TABLE", 250]], [["Lamp", 30], *ROWS[1:]]),
        ([[7], ["CHAIR", 100], ["TABLE", 250]], [*ROWS[1:], ["Lamp", 30]]),
        ([["TABLE", 250], ["CHAIR", 100]], [*ROWS[1:], ["Lamp", 30]]),
    ],
    ids=["changed on both sides", "a formula whose row moves", "a row put in", "sorted"],
)
def test_a_value_that_cannot_be_kept_leaves_a_copy(workbook, reviewed, source):
    save("de", [["ITEM", "PRICE"], *reviewed])
    save("en", [ROWS[0], *source])
    workbook.run("--strict", expect=1)
    assert load()[1:] == [[name.upper(), price] for name, price in source]
    assert load("a.xlsx.orig")[1:] == reviewed


def test_a_column_can_be_left_out(project):
    save("en", [["City", "Note"], ["Reading", "Near"], ["Bath", "Far"]])
    project.run("--exclude-column", "Cit*")
    assert load() == [["CITY", "NOTE"], ["Reading", "NEAR"], ["Bath", "FAR"]]
    project.run("--exclude-column", "Sheet!B")
    assert load() == [["CITY", "NOTE"], ["READING", "Near"], ["BATH", "Far"]]


def test_a_number_in_a_word_file_stays(project):
    def write(language, *paragraphs):
        Path("docs", language).mkdir(parents=True, exist_ok=True)
        document = docx.Document()
        for text in paragraphs:
            document.add_paragraph(text)
        document.save(f"docs/{language}/a.docx")

    write("en", "Price", "100", "200")
    assert project.run() == ["Price"]
    write("de", "PRICE", "520", "200")
    write("en", "Cost", "100", "210")
    assert project.run("--strict") == ["Cost"]
    assert [p.text for p in docx.Document("docs/de/a.docx").paragraphs] == ["COST", "520", "210"]


def test_a_table_keeps_a_reviewer_s_number_and_leaves_a_column_out(project):
    project.write("en/a.csv", "City,Price,Note\nBath,100,Bath\nYork,250,Far\nHull,100,Old\n")
    project.run("--exclude-column", "City")
    project.edit("de/a.csv", "Bath,100", "Bath,250")
    project.edit("en/a.csv", "Old", "New")
    project.run("--exclude-column", "City", "--strict")
    assert (
        project.read("de/a.csv") == "CITY,PRICE,NOTE\nBath,250,BATH\nYork,250,FAR\nHull,100,NEW\n"
    )
    project.edit("en/a.csv", "Bath,100", "Bath,90")
    project.run("--exclude-column", "City")
    assert "could not be kept: “,250,”" in project.errors


def test_a_table_with_a_column_for_each_language_is_a_catalogue(project):
    project.write("en/a.csv", "key,en\nsave,Save\nquit,Quit\n")
    project.run()
    project.edit("de/a.csv", "SAVE", "Sichern")
    project.edit("en/a.csv", "Quit", "Exit")
    project.run("--strict")
    assert project.read("de/a.csv") == "key,en,de\nsave,Save,Sichern\nquit,Exit,EXIT\n"


def test_a_picture_that_a_person_has_put_into_a_word_file_leaves_a_copy(project):
    def write(language, text, colour):
        Path("docs", language).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (2, 2), colour).save("picture.png")
        document = docx.Document()
        document.add_paragraph(text)
        document.add_picture("picture.png")
        document.save(f"docs/{language}/a.docx")

    write("en", "Old", "red")
    project.run()
    write("de", "Alt", "red")
    write("en", "Old", "green")
    project.run("--strict")
    write("de", "Alt", "blue")
    write("en", "Old", "white")
    project.run()
    assert "a.docx.orig, since this could not be kept: “picture" in project.errors
