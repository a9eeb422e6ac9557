"""Measures translated PDFs: changed pixels, whole sentences, chrF beside DOCX, time and memory.

    python -m benchmarks.pdf_files devtest.en devtest.pt --model MODEL --to pt --samples *.pdf

LibreOffice makes PDFs of one and of two columns from the sentences. PDFium renders and reads them.
"""

import argparse
import gc
import multiprocessing
import re
import subprocess
import tempfile
import time
import timeit
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import docx
import numpy as np
import pypdfium2
import sentencex
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from pypdf import PdfReader, PdfWriter
from sacrebleu.metrics.chrf import CHRF

from dragoman import Translator
from dragoman.formats.pdf.reading import read_source

_SENTENCES_IN_A_PARAGRAPH = 3
_SCALE = 2  # pixels to a point


def make_files(sentences: Sequence[str], columns: int, folder: Path) -> tuple[Path, Path]:
    """A DOCX file and its PDF. Two columns are justified, as in a paper."""
    document, path = docx.Document(), folder / f"{columns}.docx"
    (layout,) = document.element.iter(qn("w:cols"))
    layout.set(qn("w:num"), str(columns))
    for start in range(0, len(sentences), _SENTENCES_IN_A_PARAGRAPH):
        text = " ".join(sentences[start : start + _SENTENCES_IN_A_PARAGRAPH])
        paragraph = document.add_paragraph(text, "List Bullet" if start % 10 == 9 else None)
        paragraph.alignment = WD_ALIGN_PARAGRAPH.JUSTIFY if columns > 1 else WD_ALIGN_PARAGRAPH.LEFT
    document.save(str(path))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", path.name]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return path, path.with_suffix(".pdf")


def share_whole(path: Path, sentences: Sequence[str]) -> float:
    """The share of the sentences that lie in one paragraph, letter for letter."""
    with path.open("rb") as stream:
        text = "\n".join(" ".join(each.text.split()) for each in read_source(stream).paragraphs)
    return sum(" ".join(each.split()) in text for each in sentences) / len(sentences)


def tagged_sentences(path: Path) -> list[str]:
    """The sentences of the paragraphs that a file's tags mark, as PDFium reads them."""
    raw, found = pypdfium2.raw, []
    document = pypdfium2.PdfDocument(path)
    marked: defaultdict[tuple[int, int], str] = defaultdict(str)  # by page and identifier
    for source, page in zip(PdfReader(path).pages, document, strict=True):
        text, key = page.get_textpage(), (0, 0)
        for index in range(text.count_chars()):
            if holder := raw.FPDFText_GetTextObject(text, index):
                assert source.indirect_reference
                key = source.indirect_reference.idnum, raw.FPDFPageObj_GetMarkedContentID(holder)
            marked[key] += chr(raw.FPDFText_GetUnicode(text, index)).replace("\x02", "-")

    def read(node: Any, page: int) -> str:
        node = node.get_object()
        if isinstance(node, list):
            return "".join(read(each, page) for each in node)
        if not isinstance(node, dict):
            return marked[page, node]
        page = node.get("/Pg").idnum if "/Pg" in node else page  # type: ignore[union-attr]
        kids = node.get("/K", node.get("/MCID"))
        text = "" if kids is None else read(kids, page)
        if node.get("/S") in (None, "/Span", "/Link"):
            return text
        found.extend(sentencex.segment("en", " ".join(text.split())))
        return ""

    if tree := PdfReader(path).root_object.get("/StructTreeRoot"):
        read(tree, 0)
    # Without an item's bullet or number, and without headings and cells, which are no sentences.
    bare = (re.sub(r"^[\W\d]+", "", each).strip() for each in found)
    return [each for each in bare if re.search(r"\w \w.*[^.][.!?:]$", each)]


def text_of(path: Path) -> str:
    if path.suffix == ".docx":
        return " ".join(each.text for each in docx.Document(str(path)).paragraphs)
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))


def chrf(hypothesis: str, reference: str) -> float:
    return float(CHRF().sentence_score(hypothesis, [reference]).score)


def changed_outside_text(source: Path, result: Path) -> int:
    """Pixels that differ outside the boxes of both files' letters, where underlines lie too."""
    changed = 0
    for pages in zip(pypdfium2.PdfDocument(source), pypdfium2.PdfDocument(result), strict=True):
        for page in pages:
            page.set_rotation(0)
        before, after = (page.render(scale=_SCALE).to_numpy().copy() for page in pages)
        differs = np.any(before != after, axis=2)[::-1]
        for page in pages:
            text, (x, y, _, _) = page.get_textpage(), page.get_bbox()
            for index in range(text.count_chars()):
                box = np.array(text.get_charbox(index, loose=True)) - (x + 1, y + 1, x - 1, y - 1)
                left, bottom, right, top = np.maximum(box * _SCALE, 0).astype(int)
                differs[bottom : top + 2, left : right + 2] = False
        changed += int(differs.sum())
    return changed


def cost(model: str, target: str, warm_up: Path, path: Path) -> tuple[float, float]:
    """CPU seconds, and the peak of memory in MB, in a process of its own."""
    with Translator(model, cache_size=0) as translator:
        for each in (warm_up, path):
            start = time.process_time()
            output = Path(tempfile.mkdtemp(dir=path.parent), each.name)
            translator.translate_file(each, output, source="en", target=target)
            seconds = time.process_time() - start
    # Not `getrusage`, whose figure a new process inherits.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(peak) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="English, one a line")
    parser.add_argument("references", type=Path, help="their translations")
    parser.add_argument("--model", required=True)
    parser.add_argument("--to", required=True)
    parser.add_argument("--samples", type=Path, nargs="*", default=[], help="English PDFs")
    parser.add_argument("--book", type=Path, help="more English sentences, to time 400 pages")
    asked = parser.parse_args()
    sentences = asked.sentences.read_text().splitlines()
    reference = " ".join(asked.references.read_text().splitlines())
    with tempfile.TemporaryDirectory() as name, Translator(asked.model, cache_size=0) as model:
        folder = Path(name)

        def translated(path: Path) -> Path:
            output = Path(tempfile.mkdtemp(dir=folder), path.name)
            model.translate_file(path, output, source="en", target=asked.to)
            return output

        print("columns  whole sentences  chrF as PDF  as DOCX  of PDF against DOCX")
        for columns in (1, 2):
            word, pdf = make_files(sentences, columns, folder)
            ours, theirs = text_of(translated(pdf)), text_of(translated(word))
            scores = chrf(ours, reference), chrf(theirs, reference), chrf(ours, theirs)
            whole = share_whole(pdf, sentences)
            print(f"{columns:7}{whole:17.1%}{scores[0]:13.1f}{scores[1]:9.1f}{scores[2]:21.1f}")

        print("sample              seconds a page  pixels changed outside text  whole sentences")
        for sample in asked.samples:
            result = translated(sample)
            best = min(timeit.repeat(partial(translated, sample), gc.enable, number=1, repeat=3))
            seconds = best / len(PdfReader(sample).pages)
            changed, tagged = changed_outside_text(sample, result), tagged_sentences(sample)
            counted = f"{share_whole(sample, tagged):.1%} of {len(tagged)}" if tagged else ""
            print(f"{sample.name:20}{seconds:14.2f}{changed:29}{counted:>17}")

        print("pages  CPU (s)  peak memory (MB)")
        if asked.book:
            _, pdf = make_files(asked.book.read_text().splitlines(), 2, folder)
        pages = PdfReader(pdf).pages
        for count in (each for each in (1, 4, 40, 400) if each <= len(pages)):
            writer = PdfWriter()
            for page in pages[:count]:
                writer.add_page(page)
            writer.write(path := folder / f"pages-{count}.pdf")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak = pool.apply(
                    cost, (asked.model, asked.to, folder / "pages-1.pdf", path)
                )
            print(f"{count:5}{seconds:9.2f}{peak:18.0f}")


if __name__ == "__main__":
    main()
