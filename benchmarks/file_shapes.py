"""Files of any size in every format: of kinds that people bring, and of those dearest to read."""

import io
import zipfile
from collections.abc import Callable, Mapping

Shape = Callable[[int], bytes]  # a file with so many paragraphs, cells or messages

_SENTENCE = "The committee met on Tuesday, and it agreed to publish the “annual” report. "
_OOXML = "http://schemas.openxmlformats.org"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_TIMING = "00:00:01.000 --> 00:00:02.000"
_RUN = '<w:r w:rsidR="00A1"><w:rPr><w:sz w:val="24"/></w:rPr><w:t>{}</w:t></w:r>'
_STRING_CELL = '<c r="A1" s="1" t="s"><v>№</v></c>'


def _times(item: str, count: int) -> str:
    """The item repeated, with its number for `№`."""
    return "".join(item.replace("№", str(n)) for n in range(count)) if "№" in item else item * count


def _zipped(parts: Mapping[str, str]) -> bytes:
    with zipfile.ZipFile(
        output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return output.getvalue()


def _links(**parts: str) -> str:
    links = (f'<Relationship Id="{k}" Type="x/{k}" Target="{part}"/>' for k, part in parts.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


def _office(main: str, **others: str) -> bytes:
    listings = {
        "_rels/.rels": _links(officeDocument="main.xml"),
        "_rels/main.xml.rels": _links(**{kind: f"{kind}.xml" for kind in others}),
    }
    return _zipped({**listings, "main.xml": main, **{f"{k}.xml": v for k, v in others.items()}})


def text(item: str, head: str = "", tail: str = "") -> Shape:
    return lambda count: (head + _times(item, count) + tail).encode()


def docx(item: str, head: str = "", tail: str = "") -> Shape:
    root = f'<w:document xmlns:w="{_OOXML}/wordprocessingml/2006/main"><w:body>'
    return lambda count: _office(f"{root}{head}{_times(item, count)}{tail}</w:body></w:document>")


def pptx(item: str) -> Shape:
    root = f'<sld xmlns:a="{_OOXML}/drawingml/2006/main">'
    return lambda count: _office("<presentation/>", slide=f"{root}{_times(item, count)}</sld>")


def xlsx(row: str, string: str = "") -> Shape:
    x = f'xmlns="{_OOXML}/spreadsheetml/2006/main"'
    sheets = '<sheets><sheet xmlns:r="r" name="Sheet1" r:id="worksheet"/></sheets>'
    return lambda count: _office(
        f"<workbook {x}>{sheets}</workbook>",
        worksheet=f"<worksheet {x}><sheetData>{_times(row, count)}</sheetData></worksheet>",
        sharedStrings=f"<sst {x}>{_times(string, count)}</sst>",
    )


def odt(item: str, head: str = "", tail: str = "") -> Shape:
    root = f'<o:document-content xmlns:o="{_ODF}:office:1.0" xmlns="{_ODF}:text:1.0">'
    end = "</o:text></o:body></o:document-content>"
    return lambda count: _zipped(
        {
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"{root}<o:body><o:text>{head}{_times(item, count)}{tail}{end}",
        }
    )


def epub(item: str) -> Shape:
    chapter = '<item href="chapter.xhtml" media-type="application/xhtml+xml"/>'
    return lambda count: _zipped(
        {
            "META-INF/container.xml": '<rootfile full-path="book.opf" media-type="x+xml"/>',
            "book.opf": f"<package><manifest>{chapter}</manifest></package>",
            "chapter.xhtml": f"<html><body>{_times(item, count)}</body></html>",
        }
    )


def xliff(item: str) -> Shape:
    return text(item, '<xliff version="1.2"><file><body>', "</body></file></xliff>")


def android(item: str) -> Shape:
    return text(item, "<resources>", "</resources>")


def ass(words: str) -> Shape:
    return text(f"Dialogue: 0,0:00:01.00,0:00:02.00,Main,,0,0,0,,{words}\n", "[Events]\n")


# Each with a count that must be accepted. 12,000 paragraphs are as long as "War and Peace".
USUAL: dict[str, tuple[Shape, int]] = {
    "book.txt": (text(f"{_SENTENCE}\n" * 4 + "\n"), 12_000),
    "book.md": (text(f"{_SENTENCE}\n" * 3 + f"*{_SENTENCE.strip()}*\n\n"), 12_000),
    "book.docx": (docx(f"<w:p>{_RUN.format(_SENTENCE) * 4}</w:p>"), 12_000),
    "book.odt": (odt(f"<p>{f'<span>{_SENTENCE}</span>' * 4}</p>"), 12_000),
    "book.epub": (epub(f'<p class="text">{_SENTENCE * 3}<i>{_SENTENCE}</i></p>\n'), 12_000),
    "slides.pptx": (pptx(f'<a:p><a:r><a:rPr sz="9"/><a:t>{_SENTENCE}</a:t></a:r></a:p>'), 20_000),
    "texts.xlsx": (xlsx(f"<row>{_STRING_CELL}</row>", "<si><t>Red chair №</t></si>"), 90_000),
    "numbers.xlsx": (xlsx("<row>" + '<c r="A1" s="1"><v>1.5</v></c>' * 20 + "</row>"), 100_000),
    "table.html": (text("<tr>" + "<td>Red chair</td>" * 9 + "</tr>\n", "<table>"), 10_000),
    "messages.json": (text(f'"menu.item№": "{_SENTENCE}",\n', "{", "}"), 50_000),
    "messages.yml": (text(f"item№: {_SENTENCE}\n"), 50_000),
    "messages.po": (text(f'#: app.py:№\nmsgid "{_SENTENCE}№"\nmsgstr ""\n\n'), 50_000),
    "messages.xlf": (
        xliff(f'<trans-unit id="№"><source>{_SENTENCE}</source></trans-unit>'),
        50_000,
    ),
    "strings.xml": (android(f'<string name="item№">{_SENTENCE}</string>\n'), 50_000),
    "messages.properties": (text(f"item№ = {_SENTENCE}\n"), 50_000),
    "products.csv": (text('A-№,Red chair,"A chair, red",9.5\n'), 50_000),
    "languages.csv": (text(f'item№,"{_SENTENCE}",Ja,Oui\n', "key,en,de,fr\n"), 50_000),
    "film.srt": (text(f"№\n{_TIMING}\n{_SENTENCE}\n\n"), 20_000),
    "film.vtt": (text(f"{_TIMING}\n{_SENTENCE}\n\n", "WEBVTT\n\n"), 20_000),
}

DEAR: dict[str, Shape] = {
    "prose.txt": text(f"{_SENTENCE * 4}\n\n"),
    "lines.txt": text("Yes\n"),
    "sentences.txt": text("Go. ", "Title\n"),
    "plurals.txt": text("{n, plural, other {{m, plural, other {# days}}}} "),
    "prose.md": text(f"{_SENTENCE * 4}\n\n"),
    "items.md": text("- a\n"),
    "emphasis.md": text("*a* "),
    "brackets.md": text("a] ! "),
    "table.md": text("|a|b|c|d|\n", "|a|b|c|d|\n|-|-|-|-|\n"),
    "front-matter.md": text("a,", "---\nkey: [", "]\n---\n"),
    "prose.html": text(f"<p>{_SENTENCE * 4}</p>"),
    "table.html": text("<tr><td>a<td>b<td>c", "<table>"),
    "attributes.html": text(" a", "<p", ">"),
    "entities.html": text("a&lt;"),
    "elements.xml": text("<a>b</a>", "<root>", "</root>"),
    "strings.json": text('"a",', "[", "]"),
    "objects.json": text('"№":{},', "{", "}"),
    "long-key.json": text('"a",', f'{{"{"k" * 100_000}":[', "]}"),
    "deep.json": text('"a",', "[" * 200, "]" * 200),
    "items.yml": text("- a\n"),
    "keys.yml": text("k№: a\n"),
    "messages.po": text('msgid "a№" msgstr "" '),
    "comments.po": text("#\n", "", 'msgid "a"\nmsgstr ""\n'),
    "units.xlf": xliff("<trans-unit><source>a</source></trans-unit>"),
    "groups.xlf": xliff("<group/>"),
    "strings.xml": android("<string>a</string>"),
    "pairs.strings": text("a;"),
    "pairs.properties": text("a=b\n"),
    "choices.properties": text("№#a|", "a={0,choice,", "1<b}"),
    "data.resx": text("<data>a</data>", "<root>", "</root>"),
    "messages.ts": text("<message><source>a</source></message>", "<TS>", "</TS>"),
    "keys.xcstrings": text('"a№":{},', '{"sourceLanguage":"en","strings":{', "}}"),
    "cells.csv": text("A,B,C,D\n"),
    "empty.csv": text("," * 40 + "\n"),
    "ragged.csv": text("a,b\n", "key,en" + "," * 100 + "\n"),
    "cells.ipynb": text('{"cell_type":"markdown","source":"a"},', '{"cells":[', "]}"),
    "cues.srt": text("0:0:1->0:0:2\na\n"),
    "tags.srt": text("<i>a</i>", f"{_TIMING}\n"),
    "cues.vtt": text("0:01.0-->0:02.0\na\n", "WEBVTT\n\n"),
    "cues.ass": ass("a"),
    "breaks.ass": ass(r"a\N" * 50),
    "empty.docx": docx("<w:p/>"),
    "words.docx": docx("<w:p><w:r><w:t>a</w:t></w:r></w:p>"),
    "tabs.docx": docx("<w:tab/>", "<w:p><w:r><w:t>a</w:t>", "</w:r></w:p>"),
    "attributes.docx": docx('<x a="" b="" c="" d="" e="" f="" g="" h=""/>'),
    "prose.docx": docx(f"<w:p>{_RUN.format(_SENTENCE * 4)}</w:p>"),
    "empty.pptx": pptx("<a:p/>"),
    "breaks.pptx": pptx(f"<a:p><a:r><a:t>a</a:t></a:r>{'<a:br/>' * 50}</a:p>"),
    "empty.xlsx": xlsx(f"<row>{'<c/>' * 20}</row>"),
    "rows.xlsx": xlsx("<row/>"),
    "formulas.xlsx": xlsx('<row><c><f>"a№"</f></c></row>'),
    "strings.xlsx": xlsx("", "<si><t>a</t></si>"),
    "inline.xlsx": xlsx('<row><c t="inlineStr"><is><t>a</t></is></c></row>'),
    "empty.odt": odt("<p/>"),
    "spaces.odt": odt("a<s/>", "<p>", "</p>"),
    "paragraphs.epub": epub("<p>a"),
}
