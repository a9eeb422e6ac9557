"""Text that is marked as another language is kept, unless the mark is wrong."""

import re

import pptx
import pytest

from benchmarks.file_shapes import epub
from tests.support.capitals import translate_bytes
from tests.support.office import odt_file, parts_of, run, saved, translate, word_file, zipped

FRENCH = "Tout est pour le mieux dans le meilleur des mondes"
ENGLISH = "The committee agreed to publish the annual report"
LOUD = ENGLISH.upper()


def marked(text, tag):
    return run(text, f'<w:lang w:val="{tag}"/>')


def word_runs(data):
    pattern = r'<w:r>(?:(?!<w:t[ >]).)*?(?:w:lang w:val="([\w-]+)".*?)?<w:t\b[^>]*>([^<]*)'
    return re.findall(pattern, parts_of(data)["word/document.xml"].decode())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", '@ <i lang="fr" title="chat">chat</i> @'),
        ("a.html", '<p>@ @</p><p lang="fr-CA">chat <b>noir</b><img alt="chat"></p>'),
        ("a.html", '@ @ <a lang="de">Deutsch</a> <i lang="">@</i> <i lang="und">@</i>'),
        ("a.html", '<p translate="no"><i lang="en">cat</i></p><p lang="fr" translate="yes">@</p>'),
        ("a.html", f'<p lang="fr">{FRENCH}</p>'),
        ("a.xml", '<a><b>@ @</b><b xml:lang="la">felis</b></a>'),
        ("a.md", f'@ <i lang="fr">chat</i> @\n\n<div lang="fr" markdown>\n\n{FRENCH}\n\n</div>\n'),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n@ <lang fr>chat <i>noir</i></lang> @\n"),
    ],
)
def test_markup_keeps_another_language(name, text):
    output, _ = translate_bytes(text.replace("@", "cat").encode(), name)
    assert output.decode() == text.replace("@", "CAT")


def test_the_source_language_within_another_is_translated():
    page = f'<div lang="fr">{FRENCH} <q lang="{{}}">{{}}</q></div>'
    output, _ = translate_bytes(page.format("en", "cat").encode(), "a.html")
    assert output.decode() == page.format("de", "CAT")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.html", '<html lang="{0}"><body lang="{0}"><p>{1}<p><span lang="{0}">{2}</span>'),
        ("a.xml", '<a xml:lang="{0}"><b>{1}</b><b>{2}</b></a>'),
    ],
)
def test_markup_that_is_marked_wrongly_throughout_is_translated(name, page):
    output, _ = translate_bytes(page.format("fr", ENGLISH, "Table").encode(), name)
    assert output.decode() == page.format("de", LOUD, "TABLE")


@pytest.mark.parametrize("target", ["de", "ar"])
def test_word_keeps_a_phrase_and_a_paragraph_with_their_language(target):
    phrase = (
        run("She said") + marked(" c'est ", "fr-FR") + marked("la vie ", "fr-FR") + run("again")
    )
    result = translate(word_file(phrase, marked(FRENCH, "fr-FR")), "docx", target=target)
    runs = word_runs(result.data)
    assert "".join(text for _, text in runs) == f"SHE SAID c'est la vie AGAIN{FRENCH}"
    assert [text for tag, text in runs if tag == "fr-FR"] == ["c'est ", "la vie", FRENCH]


@pytest.mark.parametrize("wrong", ["fr-FR", "de-DE"])
def test_word_with_a_wrong_proofing_language_is_translated(wrong):
    texts = [ENGLISH, "Table", "Menu", "Restaurant", "Date", "Service client"]
    result = translate(word_file(*(marked(each, wrong) for each in texts)), "docx")
    assert word_runs(result.data) == [("de-DE", each.upper()) for each in texts]


def test_word_keeps_a_true_quotation_among_wrong_marks():
    result = translate(word_file(marked(ENGLISH, "fr-FR"), marked(FRENCH, "fr-FR")), "docx")
    assert word_runs(result.data) == [("de-DE", LOUD), ("fr-FR", FRENCH)]


def test_a_word_style_can_name_the_language():
    parts = parts_of(word_file(run(ENGLISH), '<w:pPr><w:pStyle w:val="Fr"/></w:pPr>' + run(FRENCH)))
    style = b'<w:style w:styleId="Fr"><w:rPr><w:lang w:val="fr-FR"/></w:rPr></w:style></w:styles>'
    parts["word/styles.xml"] = parts["word/styles.xml"].replace(b"</w:styles>", style)
    assert translate(zipped(parts), "docx").texts == [ENGLISH]


def test_detection_reads_marked_text_too():
    _, result = translate_bytes(
        word_file(marked(FRENCH, "fr-FR")), "a.docx", source="auto", served={"en", "fr"}
    )
    assert (result.source, result.characters) == ("fr", len(FRENCH))


def test_powerpoint_keeps_another_language():
    deck = pptx.Presentation()
    paragraph = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for text, tag in ((f"{ENGLISH} ", "es-ES"), (FRENCH, "fr-FR")):
        paragraph.add_run().text = text
        paragraph.runs[-1].font._rPr.set("lang", tag)
    title = pptx.Presentation(translate(saved(deck), "pptx").stream).slides[0].shapes.title
    runs = [(each.text, each.font._rPr.get("lang")) for each in title.text_frame.paragraphs[0].runs]
    assert runs == [(f"{LOUD} ", "de-DE"), (FRENCH, "fr-FR")]


def test_opendocument_keeps_another_language_and_its_style():
    style = '<style:style style:name="{0}"><style:text-properties fo:language="{0}"/></style:style>'
    body = (
        f'<text:p text:style-name="es">{ENGLISH} <text:span text:style-name="fr">{FRENCH}'
        f'</text:span></text:p><text:p text:style-name="fr">{FRENCH}</text:p>'
    )
    result = translate(odt_file(body, style.format("fr") + style.format("es")), "odt")
    content = result.part("content.xml")
    assert body.replace(ENGLISH, LOUD) in content
    assert re.findall(r'fo:language="(\w+)"', content) == ["fr", "de"]


@pytest.mark.parametrize(("text", "expected"), [(FRENCH, FRENCH), (ENGLISH, LOUD)])
def test_a_chapter_in_another_language_is_kept(text, expected):
    parts = parts_of(epub("")(0)) | {"chapter.xhtml": f'<html xml:lang="fr"><p>{text}</p></html>'}
    output, _ = translate_bytes(zipped(parts), "a.epub")
    assert expected in parts_of(output)["chapter.xhtml"].decode()
