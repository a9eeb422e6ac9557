"""Times files of two sizes, and the share of reading and writing in that time.

    python -m benchmarks.whole_files newstest2013.en --model MODEL --to pt

Each paragraph or message has two sentences of the file. In Office files and books they are split
into runs, and every third paragraph has a bold word.
"""

import argparse
import json
import os
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from pathlib import Path

import docx
import pptx
import xlsxwriter

from dragoman import Translator
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import SourceFile

Paragraph = Sequence[tuple[str, bool]]  # runs, and whether each is bold
Writer = Callable[[Path, Sequence[Paragraph]], None]

_PER_SLIDE = 4
_PER_CHAPTER = 50
_ODF = "urn:oasis:names:tc:opendocument:xmlns"


def paragraphs(sentences: Sequence[str], count: int) -> Iterator[Paragraph]:
    for number in range(count):
        first, second = sentences[2 * number : 2 * number + 2]
        words = f"{first} {second}".split()
        pieces = (" ".join(words[:1]) + " ", words[1], " " + " ".join(words[2:]) + " ")
        yield [(piece, index == 1 and number % 3 == 0) for index, piece in enumerate(pieces)]


def write_docx(path: Path, text: Sequence[Paragraph]) -> None:
    document = docx.Document()
    for runs in text:
        paragraph = document.add_paragraph()
        for piece, bold in runs:
            paragraph.add_run(piece).bold = bold or None
    document.save(str(path))


def write_pptx(path: Path, text: Sequence[Paragraph]) -> None:
    deck = pptx.Presentation()
    for start in range(0, len(text), _PER_SLIDE):
        frame = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame
        for runs in text[start : start + _PER_SLIDE]:
            paragraph = frame.add_paragraph()
            for piece, bold in runs:
                run = paragraph.add_run()
                run.text, run.font.bold = piece, bold or None
    deck.save(str(path))


def write_xlsx(path: Path, text: Sequence[Paragraph]) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, runs in enumerate(text):
            sheet.write_row(row, 0, ["".join(piece for piece, _ in runs), *range(5)])


def write_odt(path: Path, text: Sequence[Paragraph]) -> None:
    body = _markup(text, "text:p", "text:span", ' text:style-name="Strong"')
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<document-content xmlns="{_ODF}:office:1.0" xmlns:text="{_ODF}:text:1.0">'
            f"<body><text>{body}</text></body></document-content>",
        )


def write_epub(path: Path, text: Sequence[Paragraph]) -> None:
    starts = range(0, len(text), _PER_CHAPTER)
    items = "".join(f'<item href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in starts)
    package = '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", f"<container>{package}</container>")
        archive.writestr("book.opf", f"<package><manifest>{items}</manifest></package>")
        for start in starts:
            body = _markup(text[start : start + _PER_CHAPTER], "p", "b")
            archive.writestr(f"{start}.xhtml", f"<html><body>{body}</body></html>")


def _markup(text: Sequence[Paragraph], block: str, bold: str, attributes: str = "") -> str:
    def spell(piece: str, is_bold: bool) -> str:
        return f"<{bold}{attributes}>{escape(piece)}</{bold}>" if is_bold else escape(piece)

    return "".join(f"<{block}>{''.join(spell(*r) for r in runs)}</{block}>" for runs in text)


def _in_lines(head: str, line: str, tail: str, quote: Callable[[str], str]) -> Writer:
    def write(path: Path, text: Sequence[Paragraph]) -> None:
        messages = (quote("".join(piece for piece, _ in runs).strip()) for runs in text)
        lines = (line.format(n, n % 60, n // 60, each) for n, each in enumerate(messages))
        path.write_text(head + "".join(lines) + tail)

    return write


_quoted = partial(json.dumps, ensure_ascii=False)

WRITERS: dict[str, Writer] = {
    "docx": write_docx,
    "pptx": write_pptx,
    "xlsx": write_xlsx,
    "odt": write_odt,
    "epub": write_epub,
    "po": _in_lines("", 'msgctxt "{0}"\nmsgid {3}\nmsgstr ""\n\n', "", _quoted),
    "json": _in_lines("{\n", '  "key{0}": {3},\n', '  "last": null\n}\n', _quoted),
    "yml": _in_lines("en:\n", "  key{0}: {3}\n", "", _quoted),
    "xlf": _in_lines(
        '<xliff version="1.2"><file source-language="en"><body>\n',
        '<trans-unit id="{0}"><source>{3}</source></trans-unit>\n',
        "</body></file></xliff>\n",
        escape,
    ),
    "vtt": _in_lines("WEBVTT\n", "\n{2:02}:{1:02}.000 --> {2:02}:{1:02}.900\n{3}\n", "", escape),
}


def time_without_model(path: Path, target: str) -> float:
    """Reads the file, and writes it with each paragraph as its own translation."""
    start = time.perf_counter()
    with path.open("rb") as stream, tempfile.TemporaryFile() as output:
        prepared = read_file(SourceFile(stream=stream, name=path.name, source="en", target=target))
        prepared.write({unit: unit.content for unit in prepared.document.units}, output)
    return time.perf_counter() - start


def add_pictures(path: Path, megabytes: int) -> None:
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        for number in range(megabytes):
            archive.writestr(f"media/picture{number}.jpg", os.urandom(2**20))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="English, one a line")
    parser.add_argument("--model", required=True)
    parser.add_argument("--to", required=True)
    parser.add_argument("--paragraphs", type=int, default=100, help="of the smaller file")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--pictures", type=int, default=0, help="megabytes, in the larger file")
    asked = parser.parse_args()
    text = list(paragraphs(asked.sentences.read_text().splitlines(), 10 * asked.paragraphs))
    # Every tenth paragraph, so that both files have sentences of the same lengths.
    sizes = (text[::10], text)
    print("format  small (s)  large (s)  ratio  reading and writing  peak memory (MB)")
    with (
        tempfile.TemporaryDirectory() as folder,
        Translator(asked.model, cache_size=0, threads=1) as model,
    ):
        for format in asked.formats:
            path, output = Path(folder, f"in.{format}"), Path(folder, f"out.{format}")
            seconds = []
            for size in (sizes[0], *sizes):  # the first run imports the format
                WRITERS[format](path, size)
                if size is text and zipfile.is_zipfile(path):
                    add_pictures(path, asked.pictures)
                start = time.perf_counter()
                model.translate_file(path, output, source="en", target=asked.to)
                seconds.append(time.perf_counter() - start)
            _, small, large = seconds
            share = time_without_model(path, asked.to) / large
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{format:6}{small:11.2f}{large:11.2f}{large / small:7.1f}{share:21.1%}{peak:18.0f}"
            )


if __name__ == "__main__":
    main()
