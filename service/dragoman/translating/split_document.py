"""Splits a text or a unit into sentences, and joins their translations."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from statistics import fmean
from typing import Any, TypeAlias, TypeVar

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.formats.document import Translations, Unit
from dragoman.formats.reading import read_document
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import OBJECT_CHARACTER, Role, count_line_ends, text_of
from dragoman.text.core.marked import Marked, join
from dragoman.text.core.placeholders import ICU_CHOICE
from dragoman.text.core.rendering import Rendering, concatenate, copy, nth_best
from dragoman.text.core.requests import Model, Steps
from dragoman.text.core.words import excerpt
from dragoman.text.glossary import Glossary
from dragoman.text.languages.scripts import parts_sentences_by_spaces
from dragoman.text.options import TextOptions
from dragoman.text.prepare.flattening import flatten
from dragoman.text.prepare.plain_prose import is_plain_prose
from dragoman.text.prepare.segmenting import split_at_line_ends, split_sentences, trim
from dragoman.text.prepare.spans import protect, with_quantities
from dragoman.text.results import Segment, TextWarning
from dragoman.text.sentence.sentence_task import SentenceTask, has_words
from dragoman.translating.results import DocumentTranslation

T = TypeVar("T")
Source: TypeAlias = str | Unit  # a text in the request's format, or a unit of a file


@dataclass(slots=True)
class SplitUnit:
    unit: Unit
    sentences: Sequence[Sequence[Marked]]  # each as its words and what is trimmed from them
    pieces: Sequence[Marked]  # the same in one list; together, the whole unit
    with_words: Sequence[int]  # which of the pieces the model is given

    @classmethod
    def of(cls, unit: Unit, sentences: Sequence[Sequence[Marked]]) -> "SplitUnit":
        pieces = list(chain.from_iterable(sentences))
        return cls(unit, sentences, pieces, [n for n, p in enumerate(pieces) if has_words(p)])


class SplitDocument:
    """Reads and splits its source on creation. Run its `tasks`, then `finish` it."""

    def __init__(
        self,
        source: Source,
        options: TextOptions,
        model: Model,
        glossary: Glossary,
        languages: Pair | None = None,
    ) -> None:
        """`languages` are those to read and write the source for, if not the model's."""
        self.source = source
        self._options = options
        self._model = model
        self._glossary = glossary
        self.document: TextDocument | None = None  # a unit without a syntax needs no reading
        units: Sequence[Unit]
        if isinstance(source, str) or source.syntax:
            text, format = plain_text(source), None if isinstance(source, str) else source.syntax
            languages = languages or (model.source.language, model.target.language)
            self.document = read_document(text, options, languages, format)
            units = self.document.units
        else:
            units = [source]
        self._set_units([self._split(unit) for unit in units])

    def part(self, unit: Unit, pieces: Sequence[Marked]) -> "SplitDocument":
        """Make a unit of some of a unit's pieces, without splitting them again."""
        part = shallow_copy(self)
        part.source, part.document = Unit(join(pieces).content(), line_end=unit.line_end), None
        part._set_units([SplitUnit.of(part.source, [pieces])])
        return part

    def tasks(self, translations: int) -> list[Steps[list[Rendering]]]:
        """A task for each sentence, which returns up to so many translations of it."""
        task = SentenceTask(self._model, translations, self._options.details, self._options.guesses)
        return [task.translate(sentence) for sentence in self.sentences]

    def finish(self, results: Sequence[Sequence[Rendering]]) -> DocumentTranslation:
        """Put each sentence's translations in its place."""
        best = [renderings[0] for renderings in results]
        ranked = [self._join(best)]
        for rank in (
            range(1, max(map(len, results), default=0)) if self._options.alternatives else ()
        ):
            ranked.append(self._join([nth_best(renderings, rank) for renderings in results]))
        wants_segments = self._options.wants_segments
        return self.write(
            ranked,
            list(self._placed_warnings(best)),
            segments=tuple(map(segment_of, self.sentences, best)) if wants_segments else (),
            checks=tuple([check for rendering in best for check in rendering.checks]),
            sentences=len(best),
        )

    def write(
        self, ranked: Sequence[Translations], warnings: list[TextWarning], **report: Any
    ) -> DocumentTranslation:
        """Serialise the units' best translations, and then their second best, and so on."""
        source, document = self.source, self.document
        if document is None:
            assert isinstance(source, Unit)
            contents = tuple([each.get(source, source.content) for each in ranked])
            return DocumentTranslation("", (), _distinct(warnings), contents=contents, **report)
        warnings[:0] = document.warnings
        texts = [document.text(each, [] if n else warnings) for n, each in enumerate(ranked)]
        if isinstance(source, Unit):
            contents = tuple([[text] for text in texts])
            return DocumentTranslation("", (), _distinct(warnings), contents=contents, **report)
        alternatives = _distinct(texts)[1:] if texts[1:] else ()
        return DocumentTranslation(texts[0], alternatives, _distinct(warnings), **report)

    def placed(self, warning: TextWarning, unit: Unit, lines_before: int = 0) -> TextWarning:
        """Give a warning its line, from the start of the unit that it is about."""
        line = self.document.first_lines[unit] if self.document else 1
        return warning if warning.place else replace(warning, place=f"line {line + lines_before}")

    def _set_units(self, units: list[SplitUnit]) -> None:
        self.units = units
        self.sentences = [each.pieces[index] for each in units for index in each.with_words]

    def _split(self, unit: Unit) -> SplitUnit:
        lexicon, split = self._model.source, self._options.split_sentences
        hashtags = not self._options.translate_hashtags
        sentences = []
        for line, is_plain in self._lines(unit):
            line = protect(line, self._model, self._glossary, hashtags=hashtags, is_plain=is_plain)
            for sentence in split_sentences(line, lexicon) if split else [line]:
                checkpoint()
                sentences.append(trim(sentence))
        return SplitUnit.of(unit, sentences)

    def _lines(self, unit: Unit) -> list[tuple[Marked, bool]]:
        """Split a unit into lines that no sentence runs over, and say which are plain prose."""
        content, lexicon = unit.content, self._model.source
        if len(content) == 1 and isinstance(content[0], str) and is_plain_prose(content[0]):
            return [(Marked(content[0]), True)]
        marked = flatten(content, unit.line_end, lexicon)
        split = self._options.split_sentences and marked.marks
        lines = split_at_line_ends(marked, lexicon) if split else [marked]
        return [(line, is_plain_prose(line.text.strip(" "))) for line in lines]

    def _join(self, renderings: Sequence[Rendering]) -> Translations:
        translations = {}
        spaced = parts_sentences_by_spaces(self._model.target.language)
        remaining = iter(renderings)
        for each in self.units:
            checkpoint()
            translated = {index: next(remaining) for index in each.with_words}
            pieces = [
                translated.get(index) or copy(with_quantities(p, self._model), linked=False)
                for index, p in enumerate(each.pieces)
            ]
            if [rendering.marked.text for rendering in pieces] != [p.text for p in each.pieces]:
                joined = concatenate(each.pieces, pieces, spaced=spaced)
                translations[each.unit] = joined.marked.content()
        return translations

    def _placed_warnings(self, renderings: Sequence[Rendering]) -> Iterator[TextWarning]:
        """Yield the warnings about each sentence, with the line on which it starts."""
        has_spans = any(piece.spans for each in self.units for piece in each.pieces)
        if not has_spans and not any(rendering.warnings for rendering in renderings):
            return
        remaining = iter(renderings)
        for each in self.units:
            raised = {index: next(remaining).warnings for index in each.with_words}
            lines_before = 0
            for index, piece in enumerate(each.pieces):
                for warning in (*_warn_of_kept_messages(piece), *raised.get(index, ())):
                    yield self.placed(warning, each.unit, lines_before)
                lines_before += sum(count_line_ends(mark.raw) for _, mark in piece.marks)


def source_of(text: Source | SplitDocument) -> Source:
    return text.source if isinstance(text, SplitDocument) else text


def plain_text(source: Source) -> str:
    return source if isinstance(source, str) else text_of(source.content)


def _distinct(items: Sequence[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items)) if items else ()


def retranslate(
    sentence: Marked, options: TextOptions, model: Model, glossary: Glossary
) -> Steps[list[Rendering]]:
    """Translates a sentence that was prepared for another model, or written by one."""
    bare = Marked(sentence.text, sentence.marks)
    protected = protect(bare, model, glossary, hashtags=not options.translate_hashtags)
    if not has_words(protected):
        return [copy(protected)]
    return (
        yield from SentenceTask(model, 1, options.details, options.guesses).translate(protected)
    )


def _warn_of_kept_messages(piece: Marked) -> Iterator[TextWarning]:
    for span in piece.spans:
        if ICU_CHOICE.search(kept := piece.text[span.start : span.end]):
            message = f"the branches of {excerpt(kept)} were kept as they are"
            yield TextWarning("not_translated", message)


def segment_of(sentence: Marked, rendering: Rendering) -> Segment:
    """A sentence and its translation, as `details` reports them."""
    source, in_source = _readable(sentence)
    translation, in_translation = _readable(rendering.marked)
    offsets = sorted(
        (
            in_source[old.start],
            in_source[old.end],
            in_translation[new.start],
            in_translation[new.end],
        )
        for old, new in rendering.links
    )
    source_starts, target_starts = _word_starts(source), _word_starts(translation)
    words = {
        (bisect_right(source_starts, old) - 1, bisect_right(target_starts, new) - 1)
        for old, _, new, _ in offsets
    }
    score = fmean(rendering.scores) if rendering.scores else 0.0
    links = tuple(sorted(words)), tuple(offsets)
    return Segment(source, translation, score, *links, warnings=tuple(rendering.warnings))


def _readable(marked: Marked) -> tuple[str, list[int]]:
    """The text with its objects spelt out, and where each offset of `marked` lies in that."""
    characters = list(marked.text)
    for offset, mark in marked.marks:
        if mark.role in (Role.OBJECT, Role.ICON):
            characters[offset] = " ".join(mark.label.split()) or OBJECT_CHARACTER
    text = "".join(characters)
    indent = len(text) - len(text.lstrip())
    return text.strip(), list(accumulate(map(len, characters), initial=-indent))


def _word_starts(text: str) -> list[int]:
    return [word.start() for word in re.finditer(r"\S+", text)]
