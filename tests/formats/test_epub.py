"""EPUB books."""

import zipfile

import pytest
from lxml import etree

from dragoman.errors import InputError
from tests.support.office import changed_parts, translate, zipped

PAGE = """<?xml version="1.0" encoding="{charset}"?>
<!DOCTYPE html [<!ENTITY nbsp "&#160;">]>
<html xml:lang="{language}" xmlns="http://www.w3.org/1999/xhtml"><head><title>{word}</title></head>
<body><p>{word}&nbsp;<em>{word}</em><a id="note"/> &amp; <span lang="la">felis</span></p>
<nav><ol><li><a href="a%20chapter.xhtml">{word}</a></li></ol></nav></body></html>"""
NCX = """<!DOCTYPE ncx PUBLIC "-//NISO//DTD ncx 2005-1//EN" "ncx-2005-1.dtd">
<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" xml:lang="en">
<docAuthor><text>author</text></docAuthor><navMap><navPoint>
<navLabel><text>first&nbsp;part</text></navLabel></navPoint></navMap></ncx>"""
PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" version="3.0">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>a book</dc:title>
<dc:creator>author</dc:creator><dc:language>en-GB</dc:language></metadata><manifest>
<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
<item id="one" href="a%20chapter.xhtml" media-type="application/xhtml+xml"/>
<item id="ncx" href="../toc.ncx" media-type="application/x-dtbncx+xml"/>
</manifest><spine toc="ncx"><itemref idref="one"/></spine></package>"""
PARTS = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": (
        '<container><rootfiles><rootfile full-path="book/package.opf" '
        'media-type="application/oebps-package+xml"/></rootfiles></container>'
    ),
    "book/package.opf": PACKAGE,
    "book/a chapter.xhtml": PAGE.format(charset="UTF-16", language="en", word="café").encode(
        "utf-16"
    ),
    "book/nav.xhtml": PAGE.format(charset="utf-8", language="en", word="contents"),
    "book/style.css": "p { color: teal }",
    "toc.ncx": NCX,
}


def texts(markup, *names):
    root = etree.fromstring(markup.encode())
    return [element.text for element in root.iter(*(f"{{*}}{name}" for name in names))]


def test_chapters_contents_title_and_language():
    result = translate(source := zipped(PARTS), "epub")
    for part, word in (("book/a chapter.xhtml", "CAFÉ"), ("book/nav.xhtml", "CONTENTS")):
        assert result.part(part) == PAGE.format(charset="utf-8", language="de", word=word)
    assert texts(result.part("toc.ncx"), "text") == ["author", "FIRST\xa0PART"]
    metadata = texts(result.part("book/package.opf"), "title", "creator", "language")
    assert metadata == ["A BOOK", "author", "de"]
    assert "book/style.css" not in changed_parts(source, result.data)
    assert result.units[2].place == "book/a chapter.xhtml, line 4"


def test_the_media_type_comes_first_and_is_not_compressed():
    result = translate(zipped(dict(reversed(PARTS.items()))), "epub")
    first = zipfile.ZipFile(result.stream).infolist()[0]
    assert (first.filename, first.compress_type, first.extra) == ("mimetype", 0, b"")


def test_a_right_to_left_book_is_turned():
    result = translate(zipped(PARTS), "epub", target="ar")
    assert '<html dir="rtl" xml:lang="ar"' in result.part("book/nav.xhtml")
    assert 'page-progression-direction="rtl"' in result.part("book/package.opf")


def test_a_missing_chapter_is_reported():
    parts = {name: data for name, data in PARTS.items() if name != "book/nav.xhtml"}
    assert [w.place for w in translate(zipped(parts), "epub").warnings] == ["nav.xhtml"]


def test_encrypted_chapters_are_refused_but_fonts_are_not():
    def locking(part):
        listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
        return zipped({**PARTS, "META-INF/encryption.xml": listing, "font.otf": "x"})

    assert translate(locking("font.otf"), "epub").units
    with pytest.raises(InputError, match="DRM"):
        translate(locking("book/nav.xhtml"), "epub")
