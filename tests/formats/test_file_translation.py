import asyncio
from pkgutil import resolve_name

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.errors import InputError
from dragoman.formats import inline
from dragoman.formats.prepared_file import read_file
from dragoman.formats.reading import read_document
from dragoman.formats.recognition import recognise
from dragoman.formats.source_file import FileLimits
from dragoman.formats.table import FORMATS, TEXT_FORMATS
from dragoman.text.core.content import Break, Mark, Markup, Role, text_of
from dragoman.text.options import TextOptions
from dragoman.translating.files.file_translation import output_name
from dragoman.translating.reports import Translation
from dragoman.translating.results import UnitTranslation
from tests.support.capitals import Capitals, TakesUnits, translate_bytes
from tests.support.catalogues import source_file, written
from tests.support.handles import translator_for, word_for_word

SUBTITLES = (
    "1\n00:00:01,000 --> 00:00:02,000\nThe <i>dog</i> sees\n\n"
    "2\n00:00:02,000 --> 00:00:03,000\nthe house.\n\n"
    "3\n00:00:03,000 --> 00:00:04,000\nThe cat sleeps.\n"
)
SAMPLES = {
    "text": "The dog sees\nthe house. A <b>cat</b> & {n}.\r\n\r\n```\nThe dog.\n\nThe cat.\n```\n"
    "Menu\nThe {n, plural, one {# dog} other {# dogs}} sleeps.\n",
    "html": '<p>The <a href="x" title="the cat">dog</a> sees &lt;the&gt;\n<code>dog</code>.</p>',
    "xml": "<a>The <b>dog</b> sees the house.<c><![CDATA[the <cat>]]></c></a>",
    "markdown": "# A dog\n\n> The **dog** sees [the cat](x) and ![the house](y).\n\n- `dog` cat\n",
    "srt": SUBTITLES,
}


def test_every_row_of_the_table_has_a_reader_and_extensions_of_its_own():
    assert all(callable(resolve_name(format.reader)) for format in FORMATS)
    extensions = [extension for format in FORMATS for extension in format.extensions]
    assert len(set(extensions)) == len(extensions)


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_a_file_is_translated_as_its_text_would_be(format, t5_small):
    words = {"dog": "Hund", "cat": "Katze", "house": "Haus", "sees": "sieht"}
    translator = translator_for(word_for_word(t5_small, words, reverse=True))

    class Service:
        async def translate_units(self, units, *, options, **_):
            results = await translator.translate(units, options)
            return [UnitTranslation(each.contents[0]) for each in results]

    text = SAMPLES[format]
    (expected,) = asyncio.run(translator.translate([text], TextOptions(format=format)))
    assert "Hund" in expected.text
    assert (
        translate_bytes(text.encode(), "a", Service(), format=format)[0].decode() == expected.text
    )


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.txt", "One.\r\n\r\nTwo\r\nWe lose it.\r\n", "line 4"),
        ("a.md", "# One\n\n```\ncode\n```\n\n- a\n- we lose it\n", "line 8"),
        ("a.html", "<p>One</p>\n<p>Two\n<img alt='we lose it'></p>", "line 3"),
        ("a.srt", SUBTITLES.replace("sleeps", "loses"), "line 11"),
    ],
)
def test_a_warning_names_its_line(name, text, place):
    _, result = translate_bytes(text.encode(), name)
    assert [(each.code, each.place) for each in result.warnings] == [("lost", place)]


@pytest.mark.parametrize(
    ("name", "head", "format"),
    [
        ("a.HTM", b"", "html"),
        ("a.markdown", b"", "markdown"),
        ("a.xml", b"<doc>", "xml"),
        ("a.xml", b"<not closed", "xml"),
        ("corpus.ps", b"", "text"),
        ("README", b"BMW", "text"),
    ],
)
def test_the_name_gives_the_format(name, head, format):
    assert recognise(name, head).name == format


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("a.txt", b"%PDF-1.7", "a PDF file"),
        ("app.TS", b"export const a = <T>(b: T) => b;", "TypeScript"),
        ("a.doc", b"text", "an old Word file"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "an encrypted Office file"),
        ("the input", b"{\\rtf1 a}", "an RTF file"),
        ("a.png", b"text", "a picture"),
        ("a", b"PK\x03\x04", "a zip archive"),
    ],
)
def test_other_kinds_are_refused_by_name(name, data, kind):
    with pytest.raises(InputError, match=rf"{name} is {kind}.* reads \.txt \.html"):
        translate_bytes(data, name)


def test_any_text_is_read_if_the_user_says_so():
    assert translate_bytes(b"a,b", "a.csv", format="text")[0] == b"A,B"


@pytest.mark.parametrize(
    ("limits", "complaint"),
    [
        (FileLimits(size=10), "a.html is over the limit of 10 bytes"),
        (FileLimits(characters=1), r"a.html has \d+ characters and the limit is 1"),
        (FileLimits(depth=1), "a.html: the markup is nested more than 1 deep"),
    ],
)
def test_limits(limits, complaint):
    with pytest.raises(InputError, match=complaint):
        translate_bytes(b"<p><b><i>Hello</i></b></p>", "a.html", limits=limits)


def test_a_declared_charset_is_read_and_rewritten():
    page = '<meta charset="windows-1251"><p>дом'
    output, result = translate_bytes(page.encode("cp1251"), "a.html", source="ru")
    assert (output.decode(), result.warnings) == ('<meta charset="utf-8"><p>ДОМ', ())


def test_auto_detects_one_language_for_the_file():
    text = "Le chat dort dans la maison.\n\nOK\n\nNous partons demain matin."
    assert translate_bytes(text.encode(), "a.txt", source="auto")[1].source == "fr"


def test_a_long_file_goes_in_bulk_batches_with_progress_and_repeats_go_once():
    service, progress = Capitals(), []
    text = "".join(f"Paragraph {n} {'x' * 1000}\n\nAgain\n\n" for n in range(120))
    output, result = translate_bytes(text.encode(), "a.md", service, lambda *p: progress.append(p))
    assert output.decode() == text.upper()
    assert [options.bulk for options in service.options] == [True] * 3
    assert service.seen.count("Again") == 3
    assert progress == sorted(progress)
    assert progress[-1] == (result.characters, result.characters)


def test_a_passage_whose_marks_do_not_come_back_is_kept_with_a_warning():
    class Careless(TakesUnits):
        async def translate(self, texts, **_):
            return [Translation(text="Hallo", source="en", target="de") for _ in texts]

    output, result = translate_bytes(b"<p>Hello <b>you</b>", "a.html", Careless())
    assert output == b"<p>Hello <b>you</b>"
    assert [each.code for each in result.warnings] == ["not_translated"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from([*"<>:&#;0% \n", "<0:open>", "&#60;", "<:3>", None])))
def test_any_text_stays_text_in_the_internal_format(nodes):
    content = [n or Mark(Role.OBJECT, (Markup("x"),), label="<a:b>%", sample="5") for n in nodes]
    spelt = inline.serialise(content, Break.FOLD)
    (passage,) = read_document(spelt, TextOptions(format="inline")).units
    assert (text_of(passage.content), passage.line_end) == (text_of(content), Break.FOLD)
    assert {(n.label, n.sample) for n in passage.content if isinstance(n, Mark)} <= {
        ("<a:b>%", "5")
    }
    assert inline.serialise(inline.restore(spelt, content), Break.FOLD) == spelt


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(["Word", "word", ". ", "\n", "\r\n", " ", "。", "```", "{", "\\'"]))
)
def test_cutting_a_text_into_units_loses_nothing(pieces):
    text = "".join(pieces)
    document = read_file(source_file(text), "text").document
    assert written(document, {}) == text
    for units in (document.units, document.lines()):
        assert "".join(text_of(u.content) for u in units).count("ord") == text.count("ord")


def test_output_names():
    assert [output_name(name, "de") for name in ("a.b.docx", "a.POT")] == ["a.b.de.docx", "a.de.po"]


def test_an_unknown_extension_is_plain_text_only_if_the_content_is_nothing_else():
    declaration = b'\xef\xbb\xbf<?xml version="1.0"?>'
    assert recognise("a.sdlxliff", declaration + b'<xliff version="1.2">').name == "xliff"
    assert recognise("corpus.ps", b"<b>Avuxeni</b>").name == "text"
    assert recognise("app.ts", declaration + b"<TS>", "xml").name == "xml"
    assert recognise("app.ts", declaration + b"<TS>").name == "qt"
    with pytest.raises(InputError, match=r"app\.ui is XML of a kind that is not read \(<ui>"):
        recognise("app.ui", declaration + b"<ui>")
    with pytest.raises(InputError, match=r"run\.sh is a program"):
        recognise("run.sh", b"#!/bin/sh\necho hello")


def test_one_long_passage_in_an_unserved_language_does_not_decide_a_file_s():
    latin = "Gallia est omnis divisa in partes tres, quarum unam incolunt Belgae. " * 20
    english = "This is the first paragraph.\n\nHere is another one.\n\nThat was the last of them."
    for text, language in ((f"{latin}\n\n{english}", "en"), (f"{latin}\n\n" * 5 + english, "la")):
        _, result = translate_bytes(text.encode(), "a.md", source="auto", served={"en"})
        assert result.source == language


def test_a_file_that_is_taken_for_the_target_language_gets_a_warning():
    text = "Das Haus ist sehr alt, und niemand wohnt mehr darin."
    _, result = translate_bytes(text.encode(), "a.txt", source="auto", served={"en"})
    assert [each.code for each in result.warnings] == ["not_translated"]


@pytest.mark.parametrize(
    ("name", "text", "encoding", "source"),
    [
        ("a.csv", "id,price\n" + "".join(f"{n},£{n} a chair\n" for n in range(40)), "cp1252", "en"),
        ("a.json", '{"title": "è vero"}', "cp1252", "it"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nnaïve\n", "cp1252", "en"),
        ("a.txt", "Привет, как твои дела?", "cp1251", "en"),
        ("a.csv", "key,en,pl\na,close,Zażółć gęślą jaźń\n", "cp1250", "en"),
    ],
    ids=range(5),
)
def test_the_source_language_settles_the_encoding_only_of_a_few_signs(name, text, encoding, source):
    expected, _ = translate_bytes(text.encode(), name, source=source)
    output, _ = translate_bytes(text.encode(encoding), name, source=source)
    assert output.decode("utf-8-sig") == expected.decode()
