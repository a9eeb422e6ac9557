"""Reads a text whose passages are in several languages, and joins their translations."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain

from dragoman.errors import InputError
from dragoman.formats.document import Document, Unit
from dragoman.formats.paragraphs import Paragraphs
from dragoman.formats.reading import read_with_places
from dragoman.text.core.content import text_of
from dragoman.text.options import TextOptions
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.routing.passage_languages import (
    SHORTEST_CLEAR,
    chief_source,
    no_model_warning,
    passage_languages,
)

_OF_LINES = ("text", "srt")  # formats that are read as one unit


@dataclass(frozen=True)
class MixedText:
    source: str  # the language that is reported
    document: Document
    units: Mapping[str, list[Unit]]  # by their language, without those in the target's

    def join(self, results: Mapping[Unit, DocumentTranslation]) -> DocumentTranslation:
        """Write the text with its units' translations, and again for each alternative."""
        units = [unit for unit in self.document.units if unit in results]
        ordered = [results[unit] for unit in units]
        texts = [self._write(results, 0)]
        warnings = [replace(w, place=unit.place) for unit in units for w in results[unit].warnings]
        warnings += self.document.warnings
        ranks = max((len(each.contents) for each in ordered), default=1)
        texts += [self._write(results, rank) for rank in range(1, ranks)]
        return DocumentTranslation(
            texts[0],
            tuple(dict.fromkeys(texts))[1:],
            tuple(dict.fromkeys(warnings)),
            tuple(chain.from_iterable(each.segments for each in ordered)),
        )

    def _write(self, results: Mapping[Unit, DocumentTranslation], rank: int) -> str:
        output = BytesIO()
        contents = {unit: each.contents[: rank + 1][-1] for unit, each in results.items()}
        self.document.write(contents, output)
        return output.getvalue().decode()


def may_be_mixed(text: str, options: TextOptions) -> bool:
    """A quick test of whether a text may have two passages to tell apart."""
    is_one_line = options.format == "text" and "\n" not in text and "\r" not in text
    return options.split_sentences and not is_one_line and len(text.encode()) > SHORTEST_CLEAR


def read_if_mixed(
    text: str, main: str, target: str, served: Collection[str], options: TextOptions
) -> MixedText | None:
    """Split a text by language. None if it is all in `main`."""
    try:
        whole = _read(text, replace(options, kept_languages="none"), main, target)
    except InputError:  # translating it will say so, unless it is in the target language
        return None
    passages = [text_of(unit.content) for unit in whole.units]
    if len(passages) < 2:
        return None
    languages = passage_languages(passages, main, {*served, target})
    if set(languages) == {main}:
        return None
    source = chief_source(passages, languages, main, target)
    # Read again, since which marks of a language keep their text depends on the source.
    document = _read(text, options, source, target)
    known = dict(zip(passages, languages, strict=True))
    units = defaultdict(list)
    for unit in document.units:
        if (language := known.get(text_of(unit.content), main)) != target:
            units[language].append(unit)
    return MixedText(source, document, units)


def left_as_it_is(unit: Unit, language: str) -> DocumentTranslation:
    return DocumentTranslation("", (), (no_model_warning(language),), contents=(unit.content,))


def _read(text: str, options: TextOptions, source: str, target: str) -> Document:
    document = read_with_places(text, options, (source, target))
    return Paragraphs(document, source) if options.format in _OF_LINES else document
