"""OpenDocument text."""

import re

import pytest

from dragoman.errors import InputError
from tests.support.office import backwards, odt_file, parts_of, translate, zipped

STYLES = """
<style:style style:name="B" style:family="text">
  <style:text-properties fo:font-weight="bold"/></style:style>
<style:style style:name="L" style:family="text">
  <style:text-properties fo:language="en" fo:country="GB"/></style:style>"""


def body_of(result):
    return re.search("<office:text>(.*)</office:text>", result.part("content.xml"), re.DOTALL)[1]


def test_spans_are_joined_and_formatting_follows_its_words():
    body = (
        '<text:p>\n a ho<text:span text:style-name="L">use </text:span> '
        '<text:span text:style-name="B">red</text:span> <text:a xlink:href="x">link</text:a> '
        "<text:page-number>4</text:page-number></text:p>"
    )
    assert body_of(translate(odt_file(body, STYLES), "odt", backwards)) == (
        '<text:p><text:page-number>4</text:page-number> <text:a xlink:href="x">link</text:a> '
        '<text:span text:style-name="B">red</text:span> house a</text:p>'
    )


def test_everything_but_the_words_comes_back():
    body = (
        '<text:h><text:s text:c="2"/>{0} <text:s text:c="3"/>{0}<text:tab/>{0}</text:h>'
        "<text:p>{0}<text:note><text:note-citation>a</text:note-citation><text:note-body>"
        "<text:p>{0}</text:p></text:note-body></text:note><text:line-break/>"
        '<text:change-start text:change-id="c"/>{0}<text:change-end text:change-id="c"/> '
        '<text:bookmark-ref text:ref-name="word">{0}</text:bookmark-ref>'
        "<draw:frame><draw:text-box><text:p>{0}</text:p></draw:text-box>"
        "<svg:desc>{0}</svg:desc></draw:frame></text:p>"
        '<table:table-cell office:value-type="date"><text:p>5 May</text:p></table:table-cell>'
    )
    assert body_of(translate(odt_file(body.format("word")), "odt")) == body.format("WORD")


def test_headers_are_translated_and_the_language_is_set():
    source = odt_file("", STYLES, master="<style:header><text:p>header</text:p></style:header>")
    result = translate(source, "odt")
    assert "<text:p>HEADER</text:p>" in result.part("styles.xml")
    for part in ("styles.xml", "content.xml"):
        assert re.findall(r'fo:(?:language|country)="(\w+)"', result.part(part)) == ["de", "DE"]


def test_an_encrypted_file_is_refused_by_name():
    parts = parts_of(odt_file(""))
    manifest = "META-INF/manifest.xml"
    parts[manifest] = parts[manifest].replace(b"</", b"<manifest:encryption-data/></")
    with pytest.raises(InputError, match="encrypted"):
        translate(zipped(parts), "odt")


def test_a_link_to_a_heading_follows_its_translation():
    link = '<text:a xlink:href="#{}|outline">see</text:a>'
    links = map(link.format, ["2.1.Our prices", "Our%20prices", "Other"])
    result = translate(
        odt_file(f"<text:p>{''.join(links)}</text:p><text:h>Our prices</text:h>"), "odt"
    )
    assert re.findall(r"#(.*?)\|", body_of(result)) == ["2.1.OUR PRICES", "OUR PRICES", "Other"]
