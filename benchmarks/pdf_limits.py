"""Measures the CPU time in which small PDFs that draw a great deal are read or refused.

python -m benchmarks.pdf_limits
"""

import argparse
import io
import time
from collections.abc import Callable, Iterable

from pypdf import PdfWriter

from dragoman.errors import InputError
from dragoman.formats.pdf.units import read_pdf
from dragoman.formats.pdf.writing.output import new_stream, to_pdf
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS, reading_budget
from dragoman.formats.source_file import SourceFile

_PAGES = 200
_FONTS = 300


def grid(spelling: bytes, count: int = 100) -> bytes:
    places = ((10 + 20 * x, 10 + 20 * y) for y in range(count) for x in range(count))
    return b"".join(spelling % place for place in places)


def text(shown: Iterable[bytes]) -> bytes:
    return b"BT /F0 6 Tf 9 9 Td %s ET" % b" ".join(shown)


PAGES: dict[str, Callable[[], bytes]] = {
    "saved states": lambda: b"q Q " * 45_000,
    "colours": lambda: b"0 g " * 45_000,
    "one long path": lambda: b"0 0 m " + b"9 9 l " * 30_000 + b"S",
    "small shapes": lambda: grid(b"%d %d 5 5 re f ", 120),
    "framed boxes": lambda: grid(b"%d %d 15 15 re S ", 120),
    "fills on each other": lambda: b"9 9 99 99 re f " * 4_000,
    "forms": lambda: b"/X Do " * 30_000,
    "fonts": lambda: text(b"/F%d 6 Tf" % (each % _FONTS) for each in range(20_000)),
    "empty strings": lambda: text([b"() Tj"] * 20_000),
    "cells": lambda: text([grid(b"1 0 0 1 %d %d Tm (ab) Tj ", 90)]),
    "words on each other": lambda: text(b"0 0 Td (a%d) Tj" % each for each in range(10_000)),
    "one long line": lambda: b"BT /F0 6 Tf 0.5 Tz 9 9 Td (%s) Tj ET" % (b"ab " * 30_000),
    "covered words": lambda: text([b"0 0 Td (ab) Tj"] * 10_000) + b" 0 9 4 4 re f" * 4_000,
}


def make(content: bytes) -> bytes:
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    resources = {
        "/Font": {f"/F{each}": writer._add_object(to_pdf(font)) for each in range(_FONTS)},
        "/XObject": {"/X": writer._add_object(new_stream(b"", {"/Subtype": "/Form"}))},
    }
    entries = {
        "/Contents": writer._add_object(new_stream(content)),
        "/Resources": writer._add_object(to_pdf(resources)),
    }
    for _ in range(_PAGES):
        writer.add_blank_page(5_100, 5_100).update(
            {to_pdf(key): each for key, each in entries.items()}
        )
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=PAGES, default=PAGES)
    for name in parser.parse_args().kinds:
        stream, outcome = io.BytesIO(make(PAGES[name]())), "read"
        start = time.process_time()
        try:
            with reading_budget(DEFAULT_MAX_CHARACTERS):
                read_pdf(SourceFile(stream=stream, name="a.pdf", source="en", target="de"))
        except InputError as error:
            outcome = str(error)[:70]
        print(f"{name:20}{time.process_time() - start:6.1f} s  {outcome}", flush=True)


if __name__ == "__main__":
    main()
