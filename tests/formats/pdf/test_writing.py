"""What the translated file holds, as PDFium, pypdf and qpdf see it."""

import io
import shutil
import subprocess

import pytest
from PIL import Image
from pypdf import PdfReader
from pypdf.generic import ByteStringObject, StreamObject
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Table

from dragoman.formats.pdf.writing.output import new_stream, to_pdf
from tests.support.pdf import (
    HELVETICA,
    SENTENCES,
    drawn,
    extracted,
    find,
    flowed,
    letters,
    overlapping,
    paragraph,
    pixels,
    read,
    rewritten,
    spelt,
    texts,
    within,
)

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def longer(text):
    return " ".join(word + "ig" * (len(word) > 3) for word in text.split(" "))


def leaflet(canvas):
    canvas.setFillColor("yellow")
    canvas.rect(30, 330, 340, 40, fill=True)
    canvas.drawImage(ImageReader(Image.radial_gradient("L")), 30, 150, 100, 100)
    canvas.circle(300, 200, 40)
    canvas.setFillColor("black")
    canvas.drawString(40, 346, "Welcome aboard")
    canvas.drawString(30, 100, "Your name")
    canvas.acroForm.textfield(name="name", value="Anna", x=120, y=95, width=100, height=18)
    canvas.textAnnotation("A note", Rect=(340, 90, 360, 110))
    canvas.drawString(200, 20, "7")
    canvas.bookmarkPage("top")
    canvas.addOutlineEntry("First page", "top")


def streams(data):
    reader = PdfReader(io.BytesIO(data))
    found = (reader.get_object(number) for number in reader.xref[0] if number)
    return b"".join(each.get_data() for each in found if isinstance(each, StreamObject))


def test_only_the_text_changes():
    source = drawn(leaflet)
    result, warnings = rewritten(source)
    assert sorted(extracted(result).split()) == ["7", "ABOARD", "NAME", "WELCOME", "YOUR"]
    assert b"Welcome" in streams(source) and b"Welcome" not in streams(result)
    before, after = pixels(source), pixels(result)
    assert (before != after).any()
    for word in ("WELCOME ABOARD", "YOUR NAME"):
        left, bottom, right, top = find(result, word)[0]
        for image in (before, after):
            within(image, (left - 2, bottom - 3, right + 2, top + 2))[:] = 0
    assert (before == after).all()
    reader = PdfReader(io.BytesIO(result), strict=True)
    assert reader.get_form_text_fields() == {"name": "Anna"}
    assert [each["/Contents"] for each in reader.pages[0].annotations if "/Contents" in each] == [
        "A note"
    ]
    (bookmark,) = reader.outline
    assert (bookmark.title, reader.get_destination_page_number(bookmark)) == ("FIRST PAGE", 0)
    assert (reader.root_object["/Lang"], warnings) == ("de", [])


@pytest.mark.skipif(not shutil.which("qpdf"), reason="needs qpdf")
def test_qpdf_finds_nothing_wrong(tmp_path):
    (tmp_path / "a.pdf").write_bytes(rewritten(drawn(leaflet))[0])
    subprocess.run(["qpdf", "--check", tmp_path / "a.pdf"], check=True, capture_output=True)


def test_a_file_can_be_written_twice_and_translated_again():
    document = read(drawn(leaflet))
    outputs = [io.BytesIO(), io.BytesIO()]
    for output in outputs:
        document.write({unit: ["Grüße"] for unit in document.units}, output)
    assert outputs[0].getvalue() == outputs[1].getvalue()
    assert extracted(rewritten(outputs[0].getvalue(), str.lower)[0]).count("grüße") == 2


def test_without_a_change_every_pixel_stays():
    source = flowed([paragraph(each) for each in SENTENCES])
    assert (pixels(rewritten(source, str)[0]) == pixels(source)).all()


def test_what_follows_removed_text_in_one_operator_keeps_its_place():
    source = spelt(
        b"BT /F 12 Tf 0.4 Tc 3 Tw 90 Tz 40 300 Td [(Full fare) -9000 (12)] TJ ( 50) Tj ET"
    )
    result, _ = rewritten(source)
    assert find(result, "1250")[0] == pytest.approx(find(source, "1250")[0], abs=0.01)


def test_text_in_a_form_that_pages_share_is_replaced_once():
    def resources(add):
        own = {
            "/Subtype": "/Form",
            "/BBox": [0, 0, 200, 50],
            "/Resources": {"/Font": {"/F": HELVETICA}},
        }
        return {"/XObject": {"/X": add(new_stream(b"BT /F 9 Tf 5 9 Td (Harbour news) Tj ET", own))}}

    source = spelt(*[b"q 2 0 0 2 30 300 cm /X Do Q"] * 2, resources=resources)
    result, _ = rewritten(source)
    assert extracted(result) == "HARBOUR NEWS HARBOUR NEWS"
    assert b"Harbour" not in streams(result)
    assert find(result, "H", 1)[0] == pytest.approx(find(source, "H", 1)[0], abs=1.5)


@pytest.mark.parametrize(
    "content",
    [
        b"1 0 0 -1 0 400 cm q q BT /F 12 Tf 1 0 0 -1 40 100 Tm (Harbour) Tj",
        b"2 0 0 2 0 0 cm Q Q BT /F 6 Tf 20 150 Td (Harbour) Tj ET 0 0 1 1 re W n",
        b"BT /F 12 Tf 0 1 -1 0 100 100 Tm (Harbour) Tj ET",
    ],
    ids=["unclosed", "closed too often", "turned"],
)
def test_new_text_stands_where_the_old_did(content):
    source = spelt(content)
    result, _ = rewritten(source, lambda text: text + "s")
    assert extracted(result) == "Harbours"
    assert find(result, "Harbour")[0] == pytest.approx(find(source, "Harbour")[0], abs=2)


def test_colour_underlines_links_and_formulas_follow_their_words():
    markup = (
        'See <a href="https://example.org" color="red"><u>our page</u></a> on '
        '<font name="Courier">run(x)</font> and <b>bold</b> words.'
    )
    source = flowed([paragraph(markup)])
    result, _ = rewritten(source, lambda text: text.replace("See", "Please have a good look at"))
    assert texts(result) == ["Please have a good look at [our page] on @ and [bold] words."]
    left, bottom, right, top = find(result, "our page")[0]
    (link,) = PdfReader(io.BytesIO(result)).pages[0].annotations
    assert link["/A"]["/URI"] == "https://example.org"
    assert link["/Rect"][:3] == pytest.approx([left, bottom, right], abs=3)
    assert top < link["/Rect"][3] < top + 5  # these letters have no ascender
    image = pixels(result)
    is_red = (image[..., 0] > 200) & (image[..., 1] < 100)
    assert is_red.sum() == within(is_red, (left - 2, bottom - 2, right + 2, top + 1)).sum()
    assert is_red.sum(axis=1).max() >= 2 * (right - left) - 2  # the underline


def test_a_link_that_wraps_can_be_followed_on_each_line():
    source = flowed([paragraph('See <a href="https://example.org">this</a>.')])
    result, _ = rewritten(source, lambda text: text.replace("this", " ".join(SENTENCES[:2])))
    links = PdfReader(io.BytesIO(result)).pages[0].annotations
    assert len(links) == len({link["/Rect"][1] for link in links}) > 1


def test_marked_content_passes_to_the_new_text_without_the_old_spelling():
    content = (
        b"/P <</MCID 0 /ActualText (Harbour news)>> BDC BT /F 9 Tf 9 9 Td (Harbour news) Tj ET EMC"
    )
    result, _ = rewritten(spelt(content))
    assert extracted(result) == "HARBOUR NEWS"
    assert streams(result).count(b"/MCID 0") == 1


def sizes(data, page=0):
    return {round(size, 1) for _, _, size in letters(data, page)}


@pytest.mark.parametrize("size", [(400, 400), (400, 170)], ids=["with free space", "without"])
def test_longer_text_takes_free_space_before_it_shrinks_evenly(size):
    source = flowed([paragraph(" ".join(SENTENCES[:3]), spaceAfter=4)] * 2, size=size)
    result, warnings = rewritten(source, lambda text: longer(text + " " + SENTENCES[3]))
    (own_size,), (full_size,) = sizes(result), sizes(rewritten(source, str.lower)[0])
    assert own_size == full_size if size[1] == 400 else 7 <= own_size < full_size
    assert not overlapping(result) and not warnings
    assert all(box[0] >= 35 and box[2] <= 365 and box[1] > 18 for _, box, _ in letters(result))


def test_text_stays_in_its_cell_and_very_small_type_gets_a_warning():
    table = Table([["Fare", "12"], ["Days", "7"]], 80, 18, style=GRID)
    source = flowed([table])
    result, warnings = rewritten(source, lambda text: SENTENCES[0] if text == "Fare" else "Tage")
    (left, bottom, right, _), size = find(result, SENTENCES[0])
    assert 120 < left < right < 200 and bottom > find(result, "Tage")[0][3]
    assert size < 7 < find(result, "Tage")[1]
    assert [(each.code, each.place) for each in warnings] == [("small_type", "page 1")]
    assert not overlapping(result)


def test_text_flows_around_a_picture_as_it_did():
    def draw(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (1, 1))), 220, 322, 140, 40)
        rows = ["The ferry leaves the harbour at dawn", "and returns before the evening tide, and"]
        rows += ["those passengers who travel with their"]
        rows += [
            "bicycles should board through the lower gate beside the old customs house",
            "early.",
        ]
        for index, row in enumerate(rows):
            canvas.drawString(30, 350 - 12 * index, row)

    result, _ = rewritten(drawn(draw), longer)
    boxes = [box for _, box, _ in letters(result)]
    assert max(box[2] for box in boxes if box[3] > 322) < 220 < max(box[2] for box in boxes)


@pytest.mark.parametrize(("alignment", "edge"), [(0, 0), (1, 0.5), (2, 1)])
def test_alignment_is_kept(alignment, edge):
    source = flowed([paragraph(each, alignment=alignment) for each in ("Welcome", *SENTENCES[:2])])
    result, _ = rewritten(source, lambda text: text.replace("Welcome", "Herzlich willkommen"))
    (old, _), (new, _) = find(source, "Welcome"), find(result, "Herzlich willkommen")
    assert new[0] + edge * (new[2] - new[0]) == pytest.approx(
        old[0] + edge * (old[2] - old[0]), abs=1.5
    )


@pytest.mark.parametrize(
    "shown",
    [
        b"BT /F 10 Tf 63 303 Td (\\303) Tj /M 10 Tf -3 -3 Td (M) Tj ET",
        b"BT /C 10 Tf 60 300 Td (a) Tj 11 0 Td (b) Tj ET 66.5 299 4 .4 re f",
        b"BT /F 10 Tf 62 300 Td (c) Tj /M 10 Tf -2 0 Td (O) Tj ET",
    ],
    ids=["an accent", "an underscore drawn as a rule", "a ring around a letter"],
)
def test_all_of_a_formula_moves_with_it(shown):
    fonts = {
        "/M": HELVETICA | {"/BaseFont": "/CMMI10"},
        "/C": HELVETICA | {"/BaseFont": "/Courier"},
    }
    content = b"BT /F 10 Tf 1 300 Td (We now use) Tj ET " + shown
    source = spelt(content, resources=lambda add: {"/Font": fonts | {"/F": HELVETICA}})
    result, _ = rewritten(source, lambda text: text.replace("We now use", "Ja"))
    end = find(result, "Ja")[0][2]
    old, new = (
        within(pixels(source), (59.5, 290, 99, 320)),
        within(pixels(result), (end + 1, 290, 55, 320)),
    )
    assert (255.0 - new).sum() == pytest.approx((255.0 - old).sum(), rel=0.04)
    assert (within(pixels(result), (55, 290, 99, 320)) == 255).all()


def test_letters_stay_spaced_out():
    def width(spacing):
        source = spelt(b"BT /F 12 Tf %d Tc 40 300 Td (HARBOUR) Tj ET" % spacing)
        left, _, right, _ = find(rewritten(source, lambda text: text + "S")[0], "HARBOUR")[0]
        return right - left

    assert width(3) - width(0) == pytest.approx(6 * 3, abs=2)


def test_code_wraps_rather_than_shrinks():
    code = '<font name="Courier">ferry --from harbour --to island --at dawn</font>'
    source = flowed([paragraph(f"Please run {code} today.")], size=(200, 400))
    result, _ = rewritten(source, lambda text: text.replace("Please", "Kindly go and"))
    assert (
        extracted(result) == "Kindly go and run ferry --from harbour --to island --at dawn today."
    )
    assert min(sizes(result)) > 9 and not overlapping(result)


def test_a_tables_cells_shrink_together_and_leave_the_prose_alone():
    rules = [
        ("LINEBELOW", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEABOVE", (0, 0), (-1, 0), 0.5, "black"),
    ]
    table = Table([[each, "7"] for each in ("Winter", "Summer", "Spring")], 90, 16, style=rules)
    source = flowed([paragraph(" ".join(SENTENCES)), table])
    result, _ = rewritten(source, lambda text: text.replace("Winter", "Wintersonderfahrpreis"))
    assert find(result, "Winters")[1] == find(result, "Spring")[1] < find(result, "ferry")[1]


@pytest.mark.parametrize("angle", [0, 45])
def test_a_watermark_stays_beneath_the_page(angle):
    def draw(canvas):
        canvas.saveState()
        canvas.translate(200, 200)
        canvas.rotate(angle)
        canvas.setFillGray(0.8)
        canvas.setFont("Helvetica-Bold", 50)
        canvas.drawCentredString(0, 0, "First draft")
        canvas.restoreState()
        for y in range(170, 260, 12):
            canvas.drawString(150, y, "1234567890" * 2)
        canvas.drawString(270, 210, "Fares")

    source = drawn(draw)
    result, _ = rewritten(source)
    assert "FIRST DRAFT" in extracted(result)
    before, after = (within(pixels(each), (150, 160, 265, 270)) for each in (source, result))
    assert (after[before < 10] < 60).all() and (after == 204).any()


def test_a_slanting_label_keeps_to_its_box():
    source = spelt(b"BT /F 12 Tf .8 .6 -.6 .8 100 100 Tm (Harbour news) Tj ET")
    result, _ = rewritten(source, lambda text: "Hafennachrichten")
    assert find(result, "Hafennachrichten")[0] == pytest.approx(
        find(source, "Harbour news")[0], abs=4
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"/DeviceRGB 0", b"/DeviceRGB\x000"), (b"/Pict", b"/\x8a\x47\xe9\xe9")],
    ids=["a null for a space", "a name that is not UTF-8"],
)
def test_a_picture_stays_however_it_is_spelt(old, new):
    def resources(add):
        picture = new_stream(b"\0", {"/Subtype": "/Image", "/Width": 1, "/Height": 1})
        space = ["/Indexed", "/DeviceRGB", 0, ByteStringObject(b"\xff\0\0")]
        picture.update(to_pdf({"/BitsPerComponent": 8, "/ColorSpace": space}))
        return {"/XObject": {"/Pict": add(picture)}}

    content = b"BT /F 9 Tf 9 300 Td (Harbour) Tj ET 50 0 0 50 9 9 cm /Pict Do"
    source = spelt(content.replace(old, new), resources=resources)
    assert old in source
    result, _ = rewritten(source.replace(old, new))
    assert (within(pixels(result), (20, 20, 40, 40)) == (255, 0, 0)).all()


def test_a_paragraph_runs_on_into_the_next_page_again():
    source = flowed([paragraph(" ".join(SENTENCES * 3))], size=(400, 200))
    result, _ = rewritten(source)
    assert extracted(result) == " ".join(SENTENCES * 3).upper()
    assert sizes(result, 0) == sizes(result, 1)
