"""What reaches the model."""

import shutil
import subprocess

import docx
import pytest
from docx.oxml.ns import qn
from reportlab.platypus import ListFlowable, Table

from dragoman.formats.pdf.writing.output import new_stream
from tests.support.pdf import HELVETICA, SENTENCES, drawn, flowed, paragraph, read, spelt, texts


def lines(*rows, left=40, font="Helvetica"):
    def draw(canvas):
        canvas.setFont(font, 10)
        for index, row in enumerate(rows):
            canvas.drawString(left, 350 - 12 * index, row)

    return drawn(draw)


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("alignment", [0, 4], ids=["ragged", "justified"])
@pytest.mark.parametrize("header", ["Harbour news", "ferry-times"])
def test_a_sentence_is_whole_across_lines_columns_and_pages(columns, alignment, header):
    def margins(canvas, document):
        canvas.setFont("Helvetica", 10)
        canvas.drawString(36, 280, header)
        canvas.drawCentredString(200, 20, str(document.page))

    bodies = [" ".join((SENTENCES * 3)[start : start + 7]) for start in range(5)]
    story = [paragraph(body, alignment=alignment) for body in bodies]
    data = flowed(story, columns, (400, 300), margins)
    found = texts(data)
    assert found.count(header) > 1
    assert " ".join(each for each in found if each != header) == " ".join(bodies)
    assert all(each.endswith(".") for each in found if each != header)


@pytest.mark.parametrize("is_ruled", [True, False])
def test_headings_items_and_cells_are_each_their_own(is_ruled):
    rows = [
        ["Route", "Days", "Fare"],
        ["North island", "Daily", "12"],
        ["Lighthouse", "Sunday", "7"],
    ]
    rows[2][1] = paragraph("Only on the first Sunday of each month")
    story = [
        paragraph("Timetable", fontName="Helvetica-Bold", spaceAfter=0),
        paragraph(SENTENCES[0]),
        ListFlowable([paragraph(each, spaceAfter=0) for each in ("Bicycles", "small dogs")]),
        ListFlowable([paragraph(SENTENCES[1]), paragraph("Prams")], bulletType="bullet"),
        Table(rows, 100, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")] * is_ruled),
    ]
    assert sorted(texts(flowed(story))) == sorted([
        *("Timetable", SENTENCES[0], "Bicycles", "small dogs", SENTENCES[1], "Prams"),
        *("Route", "Days", "Fare", "North island", "Daily", "Lighthouse"),
        "Only on the first Sunday of each month",
    ])  # fmt: skip


def test_the_wide_spaces_of_a_narrow_justified_column_part_no_cells():
    text = " ".join(SENTENCES).replace("the ", "the internationally ")
    assert texts(flowed([paragraph(text, alignment=4)], size=(200, 600))) == [text]


def test_the_lines_of_an_address_stay_apart():
    rows = ["Harbour Office", "Market Street", "Northern Island"]
    assert texts(lines(*rows)) == rows


@pytest.mark.parametrize("draw", ["drawString", "drawRightString"])
def test_labelled_lines_stay_apart(draw):
    rows = [
        "Invoice number: 2024-0117",
        "Date of issue: March 3, 2024",
        "Payment due: April 2, 2024",
    ]

    def page(canvas):
        for index, row in enumerate(rows):
            getattr(canvas, draw)(230, 350 - 12 * index, row)

    assert texts(drawn(page)) == rows


def test_the_rows_of_a_table_without_rules_stay_apart_though_they_begin_small():
    details = ["card payment to the village bakery", "interest paid", "cash"]
    assert texts(flowed([Table([[each, "12.50"] for each in details])])) == details


def test_an_amount_close_to_its_label_stays_in_its_column():
    def draw(canvas):
        canvas.drawRightString(300, 350, "214.08")
        canvas.drawRightString(254, 330, "Total due")
        canvas.drawRightString(300, 330, "1,284.50")
        canvas.drawString(40, 310, SENTENCES[0])

    assert sorted(texts(drawn(draw))) == [SENTENCES[0], "Total due"]


def test_a_cell_that_is_cut_off_ends_there():
    cell = b"q %d 290 50 30 re W n BT /F 10 Tf %d 300 Td (%s) Tj ET Q "
    content = cell % (40, 40, b"Harbour news of May") + cell % (90, 90, b"Fares")
    assert texts(spelt(content)) == ["Harbour ne", "Fares"]


def test_an_icon_beside_a_paragraph_does_not_part_it():
    text = " ".join(SENTENCES)

    def icon(canvas, document):
        canvas.rect(22, 326, 10, 10, fill=True)

    assert texts(flowed([paragraph(text, alignment=4)], on_page=icon)) == [text]


def test_a_line_of_code_is_no_part_of_the_sentence_above():
    def draw(canvas):
        canvas.drawString(40, 350, "Install the timetable on your own machine")
        canvas.setFont("Courier", 10)
        canvas.drawString(40, 338, "install ferry")

    assert texts(drawn(draw)) == ["Install the timetable on your own machine"]


def test_a_sentence_runs_on_beside_a_button():
    def draw(canvas):
        canvas.drawString(40, 350, SENTENCES[0][:-1])
        canvas.drawString(40, 336, "unless the channel freezes.")
        canvas.drawString(300, 336, "Book now")

    assert SENTENCES[0][:-1] + " unless the channel freezes." in texts(drawn(draw))


@pytest.mark.parametrize("has_a_caption", [True, False])
def test_a_sentence_runs_on_past_a_floating_listing_but_not_past_its_own(has_a_caption):
    def draw(canvas):
        canvas.drawString(40, 62, SENTENCES[1][:-1] + ",")
        canvas.drawString(
            40, 50, "and the ferry leaves the harbour at dawn and returns before the evening"
        )
        canvas.showPage()
        canvas.setFont("Courier", 10)
        canvas.drawString(40, 350, "while (tide > 3) wait();")
        canvas.setFont("Helvetica", 10)
        if has_a_caption:
            canvas.drawString(40, 330, "Figure 1: How it waits.")
        canvas.drawString(40, 290 if has_a_caption else 330, "tide has turned.")

    assert texts(drawn(draw))[0].endswith("evening tide has turned.") == has_a_caption


def test_two_full_lines_at_the_foot_of_a_column_run_on():
    text = " ".join(SENTENCES[2:4]).replace(". T", " and t")
    assert texts(flowed([paragraph(text, alignment=4)], 2, (460, 118))) == [text]


def test_a_paragraph_of_one_line_ends_before_the_next_indent():
    bodies = [
        "The crew speaks several languages and will answer any question, if asked.",
        " ".join(SENTENCES),
    ]
    story = [paragraph(each, alignment=4, firstLineIndent=12, spaceAfter=0) for each in bodies]
    assert texts(flowed(story, size=(425, 400))) == bodies


def test_a_publishers_fonts_keep_their_signs_and_their_emphasis():
    def resources(add):
        names = {"/T": "/AdvOT863180fb", "/B": "/AdvOTb83ee1dd.B", "/P": "/AdvPi1"}
        return {"/Font": {key: HELVETICA | {"/BaseFont": name} for key, name in names.items()}}

    shown = b"/B 9 Tf (Hull) Tj /T 9 Tf ( paint is 90 ) Tj /P 9 Tf (m) Tj /T 9 Tf (m thick) Tj"
    found = texts(spelt(b"BT 40 300 Td %s ET" % shown, resources=resources))
    assert found == ["[Hull] paint is 90 @m thick"]  # and not "90 mm"


def test_styles_formulas_code_and_notes_become_marks():
    markup = (
        'A <b>bold</b>, <font color="red">red</font> and <u>underlined</u> <a href="https://'
        'example.org">link</a>.<super>1</super> Call '
        '<font name="Courier">run(x)</font> for H<sub>2</sub>O.'
    )
    assert texts(flowed([paragraph(markup)])) == [
        "A [bold], [red] and [underlined] [link].^ Call @ for @."
    ]


def test_listings_and_page_numbers_are_no_units():
    def draw(canvas):
        canvas.drawString(40, 350, SENTENCES[0])
        canvas.drawString(40, 250, "if (tide > 3) {")
        canvas.drawString(200, 20, "xiv")
        canvas.setFont("Courier", 10)
        canvas.drawString(40, 300, "import ferry")

    assert texts(drawn(draw)) == [SENTENCES[0]]


def test_a_typewritten_letter_is_prose():
    assert texts(lines("Dear Anna,", "", "Thank you.", font="Courier")) == [
        "Dear Anna,",
        "Thank you.",
    ]


def test_a_hyphen_goes_unless_the_document_spells_the_word_with_it():
    rows = [
        "The timetable of the well-known ferry is a time-",
        "table that the islanders call well-",
    ]
    assert texts(lines(*rows, "known.")) == [
        "The timetable of the well-known ferry is a timetable that the islanders call well-known."
    ]


def test_a_drop_capital_begins_its_word():
    def draw(canvas):
        canvas.drawString(62, 350, "he ferry leaves the harbour at dawn and")
        canvas.drawString(62, 338, "returns before the evening tide, unless")
        canvas.drawString(40, 326, "the channel freezes.")
        canvas.setFont("Helvetica", 28)
        canvas.drawString(40, 338, "T")

    assert texts(drawn(draw)) == [SENTENCES[0][:-1] + ", unless the channel freezes."]


def test_an_entry_of_contents_is_its_title_alone():
    rows = ["2.1 Winter fares " + "." * 60 + " 14", "2.2 Summer fares " + ". " * 28 + "15"]
    assert texts(lines(*rows)) == ["Winter fares", "Summer fares"]


@pytest.mark.parametrize(
    "shown",
    [
        rb"[(Good) -280 (morn) 20 (ing)] TJ",
        rb"<476F6F64 20> Tj (\155orn\
ing) Tj",
        b"32 0 Td (morning) Tj -32 0 Td (Good) Tj",
        b"(Good morning) Tj 0.3 0 Td (Good morning) Tj",
        b"2.5 Tc (Good morning) Tj",
        b'12 TL 0 0 (Good morning) " % (a comment) Tj\n',
        b"(Good m) Tj /Span <</ActualText (or)>> BDC (0) Tj EMC (ning) Tj",
        b"(Good) Tj /wrong Tz 1 2 Tm ( morning) Tj",
    ],
)
def test_any_spelling_of_the_operators_reads_the_same(shown):
    picture = b"BI /W 4 /H 1 /BPC 8 /CS /G ID (Tj\xff EI "
    assert texts(spelt(picture + b"BT /F 12 Tf 40 300 Td " + shown + b" ET")) == ["Good morning"]


def test_text_that_cannot_be_seen_is_not_brought_to_light():
    hidden = (
        b"BT /F 12 Tf 40 300 Td (Covered) Tj 0 -50 Td (Shown) Tj 900 0 Td (Outside) Tj ET "
        b"30 290 100 30 re f q 0 0 9 9 re W n BT /F 12 Tf 40 200 Td (Clipped) Tj ET Q"
    )
    assert texts(spelt(hidden)) == ["Shown"]


@pytest.mark.parametrize(
    ("encoding", "string", "text"),
    [
        ("/90ms-RKSJ-H", "日本の港".encode("cp932"), "日本の港"),
        ("/UniGB-UCS2-H", b"\x6e\x2f\x53\xe3", "港口"),
    ],
)
def test_adobes_predefined_maps_are_known(encoding, string, text):
    font = {"/Subtype": "/Type0", "/Encoding": encoding, "/DescendantFonts": [{"/DW": 1000}]}
    content = b"BT /C 12 Tf 40 300 Td <%s> Tj ET" % string.hex().encode()
    assert texts(spelt(content, resources=lambda add: {"/Font": {"/C": font}})) == [text]


def test_a_map_of_ranges_and_ligatures():
    cmap = b"1 beginbfrange <01> <03> <0063> endbfrange "
    cmap += b"2 beginbfchar <04> <006F> <05> <FB03> endbfchar"

    def resources(add):
        font = {"/Subtype": "/TrueType", "/Widths": [500] * 6, "/ToUnicode": add(new_stream(cmap))}
        return {"/Font": {"/C": font}}

    assert texts(spelt(b"BT /C 12 Tf 40 300 Td <04050103> Tj ET", resources=resources)) == [
        "office"
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffices_pdf_has_the_paragraphs_of_its_source(tmp_path):
    source = docx.Document()
    source.sections[0]._sectPr.find(qn("w:cols")).set(qn("w:num"), "2")
    expected = []
    for number in range(12):
        expected += [f"Crossing number {number}", " ".join(SENTENCES[number % 3 :]), SENTENCES[1]]
        source.add_heading(expected[-3], 2)
        source.add_paragraph(expected[-2])
        source.add_paragraph(expected[-1], style="List Bullet")
    source.save(tmp_path / "a.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    units = read((tmp_path / "a.pdf").read_bytes()).units
    found = ["".join(unit.content) for unit in units if unit.place.startswith("page")]
    assert " ".join(found) == " ".join(expected)
    assert len(found) <= len(expected) + 2  # a paragraph may part between two of its sentences
