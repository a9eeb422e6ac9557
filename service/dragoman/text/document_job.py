"""The one path through the text layer: a document into sentences, and their translations back."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from dragoman.text.core.marked import Marked
from dragoman.text.core.passages import OBJECT_CHARACTER, Passage, Role
from dragoman.text.core.rendering import Rendering, concatenate, copy, nth_best
from dragoman.text.core.requests import Model, Steps
from dragoman.text.core.words import excerpt
from dragoman.text.formats import read_document
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.prepare.flattening import flatten
from dragoman.text.prepare.patterns import ICU_CHOICE
from dragoman.text.prepare.segmenting import split_at_line_ends, split_sentences, trim
from dragoman.text.prepare.spans import protect
from dragoman.text.results import DocumentTranslation, Segment, TextWarning
from dragoman.text.sentence.sentence_job import SentenceJob, has_words


@dataclass(frozen=True)
class _CutPassage:
    passage: Passage
    pieces: Sequence[Marked]  # sentences and what lies between them; together, the whole passage
    sentences: Sequence[int]  # which of the pieces have words


class DocumentJob:
    """Reads a document on creation. Run its `tasks`, and hand their results to `finish`."""

    def __init__(self, text: str, options: TextOptions, model: Model, glossary: Glossary) -> None:
        self._options = options
        self._model = model
        self._glossary = glossary
        self._document = read_document(text, options)
        self._passages = [self._cut(passage) for passage in self._document.passages]
        self.sentences = [cut.pieces[index] for cut in self._passages for index in cut.sentences]

    def tasks(self, translations: int) -> list[Steps[list[Rendering]]]:
        """A task for each sentence, which returns up to so many translations of it."""
        translator = SentenceJob(self._model, translations, self._options.details)
        return [translator.translate(sentence) for sentence in self.sentences]

    def finish(self, results: Sequence[Sequence[Rendering]]) -> DocumentTranslation:
        best = [renderings[0] for renderings in results]
        warnings = [*self._document.warnings, *self._warn_of_kept_messages()]
        warnings += [warning for rendering in best for warning in rendering.warnings]
        texts = [self._write(best, warnings)]
        for rank in range(1, max(map(len, results), default=0)):
            texts.append(self._write([nth_best(renderings, rank) for renderings in results], []))
        text, *alternatives = dict.fromkeys(texts)
        segments = map(_segment, self.sentences, best) if self._options.details else ()
        return DocumentTranslation(
            text, tuple(alternatives), tuple(dict.fromkeys(warnings)), tuple(segments)
        )

    def _cut(self, passage: Passage) -> _CutPassage:
        lexicon, split = self._model.source, self._options.split_sentences
        marked = flatten(passage, lexicon)
        pieces = []
        for line in split_at_line_ends(marked, lexicon) if split and marked.marks else [marked]:
            hashtags = not self._options.translate_hashtags
            line = protect(line, self._model, self._glossary, hashtags=hashtags)
            for sentence in split_sentences(line, lexicon) if split else [line]:
                pieces += [piece for piece in trim(sentence) if piece.text or piece.marks]
        return _CutPassage(passage, pieces, [n for n, p in enumerate(pieces) if has_words(p)])

    def _write(self, renderings: Sequence[Rendering], warnings: list[TextWarning]) -> str:
        translations = {}
        remaining = iter(renderings)
        for cut in self._passages:
            translated = {index: next(remaining) for index in cut.sentences}
            pieces = [translated.get(index) or copy(p) for index, p in enumerate(cut.pieces)]
            pairs = zip(pieces, cut.pieces, strict=True)
            if any(rendering.marked.text != piece.text for rendering, piece in pairs):
                translations[cut.passage] = concatenate(cut.pieces, pieces).marked
        return self._document.write(translations, warnings)

    def _warn_of_kept_messages(self) -> Iterator[TextWarning]:
        for piece in (piece for cut in self._passages for piece in cut.pieces):
            for span in piece.spans:
                if ICU_CHOICE.search(kept := piece.text[span.start : span.end]):
                    message = f"the branches of {excerpt(kept)} were kept as they are"
                    yield TextWarning("not_translated", message)


def _segment(sentence: Marked, rendering: Rendering) -> Segment:
    source, source_words = _readable(sentence)
    translation, target_words = _readable(rendering.marked)
    links = {(source_words[before], target_words[after]) for before, after in rendering.links}
    score = fmean(rendering.scores) if rendering.scores else 0.0
    return Segment(source, translation, score, tuple(sorted(links)))


def _readable(marked: Marked) -> tuple[str, list[int]]:
    """The text with its objects spelt out, and for each offset the number of its word in that."""
    characters = list(marked.text)
    for offset, mark in marked.marks:
        if mark.role in (Role.OBJECT, Role.ICON):
            characters[offset] = " ".join(mark.label.split()) or OBJECT_CHARACTER
    text = "".join(characters)
    starts = [n for n, c in enumerate(text) if not c.isspace() and not text[n - 1 : n].strip()]
    offsets = accumulate(map(len, characters), initial=0)
    return text.strip(), [max(bisect_right(starts, offset) - 1, 0) for offset in offsets]
