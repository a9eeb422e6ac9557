import contextlib
import io
import random

import pytest
from pypdf import PdfWriter

from dragoman.errors import InputError
from dragoman.formats.pdf import limits
from dragoman.formats.pdf.writing.output import new_stream
from dragoman.formats.source_file import FileLimits
from tests.support.pdf import HELVETICA, SENTENCES, drawn, extracted, read, rewritten, spelt

TEXT = b"BT /F 12 Tf 40 300 Td (Harbour news) Tj ET "
SCAN = b"q 400 0 0 400 0 0 cm /Scan Do Q "
OCR = b"BT 3 Tr /F 5 Tf 40 300 Td (%s) Tj ET " % " ".join(SENTENCES[:2]).encode()
UNMAPPED = b"BT /Bare 12 Tf 40 200 Td <0021002200230024> Tj ET "


def resources(add):
    grey = {"/Subtype": "/Image", "/Width": 1, "/Height": 1, "/BitsPerComponent": 8}
    bare = {"/Subtype": "/Type0", "/Encoding": "/Identity-H", "/DescendantFonts": [{"/DW": 500}]}
    return {
        "/XObject": {"/Scan": add(new_stream(b"\x80", grey | {"/ColorSpace": "/DeviceGray"}))},
        "/Font": {"/F": HELVETICA, "/Bare": bare},
    }


@pytest.mark.parametrize(
    ("content", "refusal", "warning"),
    [
        (SCAN, "a scanned PDF", "a scan"),
        (SCAN + OCR, "a scanned PDF", "a scan"),
        (OCR.replace(b"3 Tr", b"") + SCAN, "a scanned PDF", "a scan"),
        (UNMAPPED, "no usable character map", "no usable character map"),
        (b"9 9 5 5 re f " * 60, "drawn as outlines", "only drawings"),
    ],
    ids=["scan", "OCR on top", "OCR underneath", "no map", "outlines"],
)
def test_what_cannot_be_read_is_refused_or_warned_of_by_page(content, refusal, warning):
    with pytest.raises(InputError, match=refusal):
        read(spelt(content, resources=resources))
    result, (found,) = rewritten(spelt(TEXT, content, content, resources=resources))
    assert extracted(result).startswith("HARBOUR NEWS")
    assert (found.code, found.place) == ("not_translated", "pages 2-3")
    assert warning in found.message


def test_a_title_on_a_photograph_is_no_scan():
    assert rewritten(spelt(SCAN + TEXT, resources=resources))[1] == []


@pytest.mark.parametrize("password", ["secret", ""])
def test_an_encrypted_file_is_refused(password):
    writer = PdfWriter(clone_from=io.BytesIO(spelt(TEXT)))
    writer.encrypt(password, "owner")
    writer.write(stream := io.BytesIO())
    with pytest.raises(InputError, match="encrypted PDF"):
        read(stream.getvalue())


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ("MOST_PAGES", "2 pages"),
        ("MOST_OBJECTS", "2 objects"),
        ("MOST_BYTES", "2 bytes"),
        ("MOST_PAGE_BYTES", "page 1 .* 2 bytes"),
        ("MOST_TOKENS", "it is .* 2 operators"),
        ("MOST_PAGE_GLYPHS", "page 1 .* 2 glyphs"),
        ("MOST_PAGE_SHAPES", "page 1 .* 2 shapes"),
        ("FREE_STEPS", "2 steps"),
    ],
)
def test_a_limit_is_named(limit, named, monkeypatch):
    content = b"9 9 5 5 re f " * 200 + b"BT /F 9 Tf 20 TL 9 300 Td (One) ' (Two) ' (Three) ' ET"
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=named):
        read(spelt(*[content] * 3))


@pytest.mark.parametrize(("depth", "calls", "named"), [(40, 1, "nested forms"), (20, 9, "steps")])
def test_forms_that_multiply_are_refused(depth, calls, named, monkeypatch):
    def nested(add):
        inner = {}
        for _ in range(depth):
            form = new_stream(b"/X Do " * calls, {"/Subtype": "/Form", "/Resources": inner})
            inner = {"/XObject": {"/X": add(form)}}
        return inner

    monkeypatch.setattr(limits, "FREE_STEPS", 100_000)
    with pytest.raises(InputError, match=named):
        read(spelt(b"/X Do", resources=nested))


def test_text_earns_the_steps_that_it_takes_and_a_higher_limit_on_characters_allows_more(
    monkeypatch,
):
    monkeypatch.setattr(limits, "FREE_STEPS", 20_000)
    prose = b"BT /F 9 Tf 11 TL 9 380 Td %s ET" % (b"(%s) ' " % SENTENCES[0].encode() * 20)
    assert read(spelt(*[prose] * 10)).units
    monkeypatch.setattr(limits, "MOST_STEPS", 30_000)
    with pytest.raises(InputError, match="30,000 steps"):
        read(spelt(*[prose] * 10))
    drawing = spelt(TEXT + b"9 9 5 5 re f " * 1_000)
    with pytest.raises(InputError, match="20,000 steps"):
        read(drawing)
    assert read(drawing, limits=FileLimits(characters=10**8)).units


def test_a_damaged_file_is_translated_or_refused_and_never_quoted_in_a_log(caplog):
    source = drawn(lambda canvas: canvas.drawString(40, 300, SENTENCES[0]), pageCompression=0)
    with pytest.raises(InputError, match="no PDF file"):
        read(b"text")
    with pytest.raises(InputError, match="damaged PDF"):
        read(source[:300])
    chance, written = random.Random(1), 0
    for _ in range(150):
        damaged = bytearray(source)
        for _ in range(3):
            damaged[chance.randrange(len(source))] = chance.choice(b"0 9/[(<R-")
        with contextlib.suppress(InputError):
            written += rewritten(bytes(damaged))[0].endswith(b"%%EOF\n")
    assert written > 50
    assert not caplog.records
