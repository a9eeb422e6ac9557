"""The limits on archives, and damaged ones."""

import io
import random
import tracemalloc
import zipfile
from contextlib import suppress

import pytest

from dragoman.errors import InputError
from tests.support.office import odt_file, parts_of, read, run, translate, word_file, zipped

PARTS = parts_of(odt_file("<text:p>a <text:span>word</text:span></text:p>"))


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"parts": 3}, "limit of 3 parts"),
        ({"unpacked_size": 1000}, "unpacked, it is over the limit of 1,000 bytes"),
        ({"characters": 5}, "has 6 characters and the limit is 5"),
        ({"depth": 4}, "content.xml is nested more than 4 deep"),
    ],
)
def test_each_limit_refuses(limit, message):
    with pytest.raises(InputError, match=message):
        read(zipped(PARTS), "odt", **limit)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"../outside": ""}, "outside the archive"),
        ({"/outside": ""}, "outside the archive"),
        ({"Content.xml": ""}, "two parts named"),
        ({"content.xml": "<a>\n<b></a>"}, "content.xml is malformed XML, at line 2"),
        ({"content.xml": ""}, "content.xml is malformed XML"),
        ({"content.xml": "<a>" * 5000}, "nested more than 256 deep"),
        ({"content.xml": '<!DOCTYPE a [<!ENTITY e "x">]><a b="&e;"/>'}, "declares XML entities"),
        ({"content.xml": '<!DOCTYPE a [<!ENTITY e SYSTEM "e">]><a/>'.encode("utf-16")}, "entities"),
    ],
)
def test_a_bad_part_is_named(parts, message):
    with pytest.raises(InputError, match=message):
        read(zipped(PARTS | parts), "odt")


@pytest.mark.parametrize(
    ("data", "format", "message"),
    [
        (b"plain text", "docx", "not a zip archive"),
        (zipped(PARTS)[:-30], "odt", "cut short"),
        (zipped(PARTS, zipfile.ZIP_BZIP2), "odt", "compressed by a method"),
        (zipped(PARTS), "docx", "no Word file"),
        (zipped(PARTS), "epub", "no EPUB book"),
        (word_file(run("word")), "xlsx", "no Excel file; it was saved by Word"),
    ],
    ids=range(6),
)
def test_another_kind_of_file_is_refused(data, format, message):
    with pytest.raises(InputError, match=message):
        read(data, format)


def test_a_damaged_byte_gives_a_refusal_or_a_result():
    data, chance = zipped(PARTS), random.Random(0)
    refused = 0
    for _ in range(400):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] = chance.randrange(256)
        refused += 1
        with suppress(InputError):
            assert "WORD" in translate(bytes(damaged), "odt").part("content.xml")
            refused -= 1
    assert 0 < refused < 400


def test_without_translations_every_part_is_copied():
    source = word_file(run("word"))
    read(source, "docx").write({}, output := io.BytesIO())
    assert parts_of(output.getvalue()) == parts_of(source)


def test_a_picture_is_never_held_in_memory(tmp_path):
    picture = random.Random(0).randbytes(2**23)
    source = zipped(PARTS | {"Pictures/large.png": picture}, zipfile.ZIP_STORED)
    tracemalloc.start()
    parsed = read(source, "odt")
    with (tmp_path / "out.odt").open("wb") as output:
        parsed.write({unit: unit.content for unit in parsed.units}, output)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(picture) / 4
    assert parts_of((tmp_path / "out.odt").read_bytes())["Pictures/large.png"] == picture
