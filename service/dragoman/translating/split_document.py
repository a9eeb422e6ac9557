"""The one path through the text layer: a document into sentences, and their translations back."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from dragoman.common.turns import checkpoint
from dragoman.formats.reading import read_document
from dragoman.text.core.document import at_line, count_line_ends
from dragoman.text.core.marked import Marked
from dragoman.text.core.passages import OBJECT_CHARACTER, Passage, Role
from dragoman.text.core.rendering import Rendering, concatenate, copy, nth_best
from dragoman.text.core.requests import Model, Steps
from dragoman.text.core.words import excerpt
from dragoman.text.glossary import Glossary
from dragoman.text.languages.scripts import parts_sentences_by_spaces
from dragoman.text.options import TextOptions
from dragoman.text.prepare.flattening import flatten
from dragoman.text.prepare.patterns import ICU_CHOICE
from dragoman.text.prepare.plain_prose import is_plain_prose
from dragoman.text.prepare.segmenting import split_at_line_ends, split_sentences, trim
from dragoman.text.prepare.spans import protect
from dragoman.text.results import DocumentTranslation, Segment, TextWarning
from dragoman.text.sentence.sentence_task import SentenceTask, has_words


@dataclass(slots=True)
class _CutPassage:
    passage: Passage
    pieces: Sequence[Marked]  # sentences and what lies between them; together, the whole passage
    sentences: Sequence[int]  # which of the pieces have words


class SplitDocument:
    """Reads a document on creation. Run its `tasks`, and hand their results to `finish`."""

    def __init__(self, text: str, options: TextOptions, model: Model, glossary: Glossary) -> None:
        self._options = options
        self._model = model
        self._glossary = glossary
        self._document = read_document(
            text, options, (model.source.language, model.target.language)
        )
        self._passages = [self._cut(passage) for passage in self._document.passages]
        self.sentences = [cut.pieces[index] for cut in self._passages for index in cut.sentences]

    def tasks(self, translations: int) -> list[Steps[list[Rendering]]]:
        """A task for each sentence, which returns up to so many translations of it."""
        job = SentenceTask(self._model, translations, self._options.details, self._options.guesses)
        return [job.translate(sentence) for sentence in self.sentences]

    def finish(self, results: Sequence[Sequence[Rendering]]) -> DocumentTranslation:
        best = [renderings[0] for renderings in results]
        warnings = [*self._document.warnings, *self._placed_warnings(best)]
        text = self._write(best, warnings)
        alternatives = self._alternatives(results, text) if self._options.alternatives else ()
        wants_segments = self._options.details or self._options.quality
        segments = tuple(map(segment_of, self.sentences, best)) if wants_segments else ()
        checks = tuple([check for rendering in best for check in rendering.checks])
        return DocumentTranslation(
            text, alternatives, tuple(dict.fromkeys(warnings)), segments, checks, len(best)
        )

    def _alternatives(self, results: Sequence[Sequence[Rendering]], best: str) -> tuple[str, ...]:
        """The document with each sentence's second best translation, its third best, and so on."""
        texts = [best]
        for rank in range(1, max(map(len, results), default=0)):
            texts.append(self._write([nth_best(renderings, rank) for renderings in results], []))
        return tuple(dict.fromkeys(texts))[1:]

    def _cut(self, passage: Passage) -> _CutPassage:
        lexicon, split = self._model.source, self._options.split_sentences
        hashtags = not self._options.translate_hashtags
        pieces = []
        for line, is_plain in self._lines(passage):
            line = protect(line, self._model, self._glossary, hashtags=hashtags, is_plain=is_plain)
            for sentence in split_sentences(line, lexicon) if split else [line]:
                checkpoint()
                pieces += trim(sentence)
        return _CutPassage(passage, pieces, [n for n, p in enumerate(pieces) if has_words(p)])

    def _lines(self, passage: Passage) -> list[tuple[Marked, bool]]:
        """The lines that no sentence runs over, and whether each is plain prose."""
        nodes, lexicon = passage.nodes, self._model.source
        if len(nodes) == 1 and isinstance(nodes[0], str) and is_plain_prose(nodes[0]):
            return [(Marked(nodes[0]), True)]
        marked = flatten(passage, lexicon)
        split = self._options.split_sentences and marked.marks
        lines = split_at_line_ends(marked, lexicon) if split else [marked]
        return [(line, is_plain_prose(line.text.strip(" "))) for line in lines]

    def _write(self, renderings: Sequence[Rendering], warnings: list[TextWarning]) -> str:
        translations = {}
        spaced = parts_sentences_by_spaces(self._model.target.language)
        remaining = iter(renderings)
        for cut in self._passages:
            checkpoint()
            translated = {index: next(remaining) for index in cut.sentences}
            pieces = [
                translated.get(index) or copy(p, linked=False) for index, p in enumerate(cut.pieces)
            ]
            if [rendering.marked.text for rendering in pieces] != [p.text for p in cut.pieces]:
                translations[cut.passage] = concatenate(cut.pieces, pieces, spaced=spaced).marked
        return self._document.write(translations, warnings)

    def _placed_warnings(self, renderings: Sequence[Rendering]) -> Iterator[TextWarning]:
        """The warnings about each sentence, with the line on which it starts."""
        has_spans = any(piece.spans for cut in self._passages for piece in cut.pieces)
        if not has_spans and not any(rendering.warnings for rendering in renderings):
            return
        remaining = iter(renderings)
        for cut in self._passages:
            raised = {index: next(remaining).warnings for index in cut.sentences}
            lines_before = 0
            for index, piece in enumerate(cut.pieces):
                for warning in (*_warn_of_kept_messages(piece), *raised.get(index, ())):
                    yield at_line(warning, self._document.first_lines[cut.passage] + lines_before)
                lines_before += sum(count_line_ends(mark.parts) for _, mark in piece.marks)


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
    return Segment(source, translation, score, tuple(sorted(words)), tuple(offsets))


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
