"""Counts what each row of the table of kinds finds in prose and in catalogues, to be read through.

    python -m benchmarks.quality.false_alarms devtest.en devtest.pt strings.xml forum.po --show 5

A file that ends in a language's code holds sentences, one a line. Any other is an English
catalogue.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dragoman.formats.catalogues.merging import CatalogueDocument
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import text_of
from dragoman.text.core.requests import Model
from dragoman.text.kinds.row import Figure, Scope
from dragoman.text.kinds.table import FIGURES
from dragoman.text.prepare.patterns import find_by_name
from dragoman.text.sentence.short_strings import LONGEST
from dragoman.translating.translators.lexicon import OpenLexicon

_AROUND = 25  # characters

Found = tuple[str, str]  # a kind, and the text in its surroundings


@cache
def _look(row: Figure, language: str) -> str:
    return row.look(language)


def in_text(text: str, language: str) -> Iterator[Found]:
    target = "de" if language == "en" else "en"
    model = Model(OpenLexicon(language), OpenLexicon(target), max_source_tokens=0)
    found = [(name, start, end, "") for name, start, end in find_by_name(text)]
    is_within = {Scope.CELL: not any(map(str.isalpha, text)), Scope.SHORT: len(text) <= LONGEST}
    for row in FIGURES:
        if is_within.get(row.scope, True) and (look := _look(row, language)):
            spans = filter(None, (row.write(m, model) for m in re.finditer(look, text, re.VERBOSE)))
            found += [(row.name, s.start, s.end, f" → {s.replacement}") for s in spans]
    for name, start, end, written in found:
        before, after = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
        yield name, f"{before}⟦{text[start:end]}{written.removesuffix(' → None')}⟧{after}"


def in_file(path: Path) -> tuple[int, list[Found]]:
    """Count a file's sentences or messages, and list what is found in them."""
    language = path.suffix[1:]
    if len(language) == 2 and language != "po":
        lines = path.read_text("utf-8").splitlines()
        return len(lines), [found for line in lines for found in in_text(line, language)]
    with path.open("rb") as stream:
        document = read_file(
            SourceFile(stream=stream, name=path.name, source="en", target="eo")
        ).document
    assert isinstance(document, CatalogueDocument), f"{path} is no catalogue"
    kept = document.settings.items()
    found = [(kind, f"{unit.key}: ⟦{text_of(unit.content)}⟧") for unit, kind in kept]
    found += [each for unit in document.units for each in in_text(text_of(unit.content), "en")]
    return len(document.units) + len(kept), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=3, help="examples of each kind")
    parser.add_argument("--kinds", type=lambda names: names.split(","), help="only these")
    arguments = parser.parse_args()
    texts, by_kind = 0, defaultdict(list)
    for path in arguments.files:
        count, found = in_file(path)
        texts += count
        for kind, example in found:
            by_kind[kind].append(f"{path.name}: {' '.join(example.split())}")
    print(f"{texts:,} sentences or messages")
    for kind, examples in sorted(by_kind.items()):
        if not arguments.kinds or kind in arguments.kinds:
            print(f"{kind}: {len(examples)}", *examples[: arguments.show], sep="\n    ")


if __name__ == "__main__":
    main()
