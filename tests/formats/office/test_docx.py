"""Word files, read back with python-docx."""

import re

import docx
import pytest
from docx.oxml.ns import qn

from dragoman.errors import InputError
from dragoman.formats.archives import zip_archive
from tests.support.office import (
    backwards,
    changed_parts,
    parts_of,
    picture,
    run,
    saved,
    translate,
    word_file,
    zipped,
)

BOLD = "<w:b/>"
CITED = "A cited work"
BY = 'w:author="A" w:date="2020-01-01T00:00:00Z"'


def edge(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def begin(instruction):
    return f"{edge('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{edge('separate')}"


def field(instruction, result):
    return begin(instruction) + run(result) + edge("end")


def paragraphs(result):
    return docx.Document(result.stream).paragraphs


def outline(paragraph):
    """The paragraph's texts and other elements in order, without runs and properties."""
    shown = paragraph._p.xpath(".//*[not(ancestor-or-self::w:rPr or self::w:r)]")
    names = [each.tag.rpartition("}")[2] for each in shown]
    return [
        each.text if name in ("t", "instrText") else each.get(qn("w:fldCharType"), name)
        for each, name in zip(shown, names, strict=True)
        if name != "hyperlink"
    ]


def test_runs_that_look_alike_are_one_text():
    pieces = [
        run("The ho", '<w:lang w:val="en-GB"/>'),
        '<w:proofErr w:type="spellStart"/>',
        run("us", '<w:rFonts w:hint="eastAsia"/><w:noProof/><w:spacing w:val="-3"/>'),
        "<w:r><w:lastRenderedPageBreak/><w:softHyphen/><w:t>e</w:t></w:r>",
        run(" is "),
        run("ve", BOLD),
        run("ry old and very large", BOLD),
    ]
    result = translate(word_file("".join(pieces)), "docx")
    assert result.texts == ["The house is <b>very old and very large</b>"]


def test_formatting_follows_its_words():
    source = word_file(run("a ") + run("red", BOLD) + run(" big ") + run("car", "<w:i/>"))
    (paragraph,) = paragraphs(translate(source, "docx", backwards))
    assert [(each.text, each.bold, each.italic) for each in paragraph.runs] == [
        ("car", None, True),
        (" big ", None, None),
        ("red", True, None),
        (" a", None, None),
    ]


def test_a_field_moves_as_one_word_and_stays_live():
    result = translate(word_file(run("Page ") + field(" PAGE ", "3")), "docx", backwards)
    assert outline(paragraphs(result)[0]) == ["begin", " PAGE ", "separate", "3", "end", " Page"]
    assert result.units[0].content[1].sample == "3"
    assert not result.warnings


def test_a_field_of_words_is_translated_and_a_computed_one_is_reported():
    link, author = field('HYPERLINK "https://a.example"', "our site"), field("AUTHOR", "The team")
    result = translate(word_file(run("See ") + link + run(" by ") + author), "docx")
    assert paragraphs(result)[0].text == "SEE OUR SITE BY The team"
    assert 'HYPERLINK "https://a.example"' in outline(paragraphs(result)[0])
    assert [(w.code, w.place) for w in result.warnings] == [("not_translated", "paragraph 1")]


def test_a_contents_list_is_translated_and_a_bibliography_is_not():
    source = word_file(
        begin("TOC \\h") + run("First") + "<w:r><w:tab/></w:r>" + field("PAGEREF a", "1"),
        edge("end"),
        begin("BIBLIOGRAPHY") + run("A book"),
        run("Another book"),
        edge("end") + run("After"),
    )
    result = translate(source, "docx")
    texts = [each.text for each in paragraphs(result)]
    assert texts == ["FIRST\t1", "", "A book", "Another book", "AFTER"]
    assert outline(paragraphs(result)[0])[:4] == ["begin", "TOC \\h", "separate", "FIRST"]
    assert "bibliography" in result.warnings[0].message


def test_links_ranges_and_tracked_changes_keep_their_words():
    source = word_file(
        f'<w:hyperlink w:anchor="top">{run("one")}</w:hyperlink>{run(" ")}'
        f'<w:bookmarkStart w:id="1" w:name="b"/>{run("two")}<w:bookmarkEnd w:id="1"/>{run(" ")}'
        f'<w:del w:id="2" {BY}><w:r><w:delText>very old</w:delText></w:r></w:del>'
        f'<w:ins w:id="3" {BY}>{run("new")}</w:ins>'
    )
    (paragraph,) = paragraphs(translate(source, "docx", backwards))
    assert [(link.text, link.fragment) for link in paragraph.hyperlinks] == [("one", "top")]
    assert outline(paragraph) == [
        *("ins", "new", "del", "delText", " "),
        *("bookmarkStart", "two", "bookmarkEnd", " ", "one"),
    ]
    assert paragraph._p.xpath("w:del//w:delText/text()") == ["old very"]


def test_every_story_is_translated_and_other_parts_are_copied():
    document = docx.Document()
    body = document.add_paragraph("body")
    document.add_comment(body.runs, "comment")
    document.sections[0].header.paragraphs[0].text = "header"
    document.sections[0].footer.paragraphs[0].text = "footer"
    document.add_table(1, 1).cell(0, 0).text = "cell"
    document.add_picture(picture())._inline.docPr.set("descr", "a square")
    result = translate(source := saved(document), "docx")
    document = docx.Document(result.stream)
    assert document.sections[0].header.paragraphs[0].text == "HEADER"
    assert document.sections[0].footer.paragraphs[0].text == "FOOTER"
    assert [comment.text for comment in document.comments] == ["COMMENT"]
    assert document.tables[0].cell(0, 0).text == "CELL"
    assert document.inline_shapes[0]._inline.docPr.get("descr") == "A SQUARE"
    names = ("document", "header1", "footer1", "comments")
    assert changed_parts(source, result.data) == {f"word/{name}.xml" for name in names}


def test_text_boxes_and_pictures_are_translated_wherever_their_anchors_move():
    def box(text):
        inner = (
            f'<wp:docPr descr="{text} alt"/><w:txbxContent><w:p>{run(text)}</w:p></w:txbxContent>'
        )
        return f"<w:r><w:drawing><wp:anchor>{inner}</wp:anchor></w:drawing></w:r>"

    source = word_file(box("first box") + run("the body") + box("second box"))
    markup = translate(source, "docx", backwards).part("word/document.xml")
    texts = re.findall(r'(?:descr="|<w:t>)([^"<]+)', markup)
    assert texts == ["alt box second", "box second", "body the", "alt box first", "box first"]


def test_a_control_that_shows_the_title_changes_the_title():
    binding = (
        '<w:dataBinding w:xpath="/ns1:coreProperties[1]/ns0:title[1]" w:prefixMappings="'
        "xmlns:ns0='http://purl.org/dc/elements/1.1/' xmlns:ns1='http://schemas.openxmlformats"
        ".org/package/2006/metadata/core-properties'\"/>"
    )
    control = f"<w:sdtPr>{binding}<w:text/></w:sdtPr><w:sdtContent>{run('report')}</w:sdtContent>"
    parts = parts_of(word_file(f"<w:sdt>{control}</w:sdt>"))
    core = "docProps/core.xml"
    parts[core] = parts[core].replace(b"<dc:title/>", b"<dc:title>report</dc:title>")
    result = translate(zipped(parts), "docx")
    assert docx.Document(result.stream).core_properties.title == "REPORT"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", '<w:b/><w:lang w:val="de-DE"/><w:specVanish/>'),
        ("pt-PT", '<w:lang w:val="pt-PT"/>'),
        ("zt", 'w:eastAsia="zh-TW"'),
        ("sr", 'w:val="sr-Cyrl-RS"'),
        ("he", '<w:b/><w:bCs/><w:lang w:val="he-IL" w:bidi="he-IL"/>'),
    ],
)
def test_the_proofing_language_is_set(target, expected):
    result = translate(word_file(run("word", f"{BOLD}<w:specVanish/>")), "docx", target=target)
    assert expected in result.part("word/document.xml")


def test_right_to_left_text_turns_the_paragraph_but_not_latin_words():
    source = word_file('<w:pPr><w:jc w:val="center"/></w:pPr>' + run("text"))
    result = translate(source, "docx", lambda _: ["שלום New York!"], target="he")
    (paragraph,) = paragraphs(result)
    assert [each.tag for each in paragraph._p.pPr] == [qn("w:bidi"), qn("w:jc")]
    runs = [(each.text, each.font.rtl) for each in paragraph.runs]
    assert runs == [("שלום ", True), ("New York", None), ("!", True)]
    back = translate(result.data, "docx", source="he", target="en")
    assert not any(each.font.rtl for each in paragraphs(back)[0].runs)


def test_endlessly_nested_fields_are_refused():
    with pytest.raises(InputError, match="fields are nested"):
        translate(word_file(run("a") + edge("begin") * 1000 + edge("end") * 1000), "docx")


def test_a_translation_stays_text():
    result = translate(word_file(run("word")), "docx", lambda _: [" <w:b/> &amp;\x01 "])
    assert paragraphs(result)[0].text == " <w:b/> &amp; "


def test_a_long_document_is_read_alike_wherever_its_batches_end(monkeypatch):
    links = [
        f'<w:hyperlink w:tooltip="Tip {n}">{run(f"Link {n}")}</w:hyperlink>' for n in range(20)
    ]
    cited = [begin("BIBLIOGRAPHY"), *[run(CITED)] * 20, edge("end") + run("The end")]
    source = word_file(*links, *cited)
    whole = translate(source, "docx")
    monkeypatch.setattr(zip_archive, "_CHUNK_BYTES", 200)
    batched = translate(source, "docx")
    assert [(u.content, u.place) for u in batched.units] == [
        (u.content, u.place) for u in whole.units
    ]
    assert batched.part("word/document.xml") == whole.part("word/document.xml")
    assert [each.text for each in paragraphs(batched)[-3:]] == [CITED, CITED, "THE END"]
