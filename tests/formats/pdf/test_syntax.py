"""Our parser of objects, against pypdf's."""

import io
import re

import pytest
from pypdf import PdfReader
from pypdf.generic import StreamObject

from dragoman.formats.pdf import syntax
from tests.support.pdf import SENTENCES, extracted, flowed, paragraph, rewritten


def holding(spelling):
    """A file whose second object is spelt so."""
    data, rows = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate([b"<</Type/Catalog>>", spelling, b"5"], 1):
        rows += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj %s\nendobj\n" % (number, body)
    trailer = b"trailer <</Root 1 0 R/Size 4>>\nstartxref\n%d\n%%%%EOF" % len(data)
    return data + b"xref\n0 4\n" + rows + trailer


def seen(reader, number):
    value = reader.get_object(number)
    if isinstance(value, StreamObject):
        value = {key: each for key, each in value.items() if key != "/Length"}, value.get_data()
    return re.sub(r", \d{9,}\)", ")", repr(value))  # without the reader's address


@pytest.mark.parametrize(
    "spelling",
    [
        b"<</A[1 -2.5 .5 3 0 R true null]/B<</C/D#20E/F<FEFF00e9>>>/G()>>",
        rb"[(a\)b) (nested (twice (over))) (\351\n) (1 0 R)]",
        b"<</Title (endobj) /Other (stream\n)>>",
        b"<</A 1 % a comment\n/B 2>>",
        b"[%s]" % (b"500 " * 1000),
        b"<</Length 3 0 R>>stream\r\nhello\nendstream",
        b"<</Length 6>>stream\nendobj\nendstream",
        b"<</Length 2>>stream\nlonger than it says\nendstream",
        b"<</Length 999>>stream\nshorter\nendstream",
    ],
    ids=range(9),
)
def test_an_object_reads_as_pypdf_reads_it(spelling):
    data = holding(spelling)
    assert seen(syntax.Reader(io.BytesIO(data)), 2) == seen(PdfReader(io.BytesIO(data)), 2)


def test_objects_in_streams_are_read_and_none_needs_to_be_kept(monkeypatch):
    source = flowed([paragraph(f'<a href="https://example.org">{each}</a>') for each in SENTENCES])
    packed, _ = rewritten(source)
    ours, theirs = syntax.Reader(io.BytesIO(packed)), PdfReader(io.BytesIO(packed))
    assert theirs.xref_objStm
    assert all(seen(ours, each) == seen(theirs, each) for each in theirs.xref_objStm)
    assert len(ours.resolved_objects) == 1  # the cross-reference stream
    expected, _ = rewritten(packed, str.lower)
    monkeypatch.setattr(syntax, "_OBJECTS_KEPT", 1)
    assert rewritten(packed, str.lower)[0] == expected
    assert extracted(expected) == " ".join(SENTENCES).lower()
