"""From an accepted draft to the final words: spans, capitals and punctuation are put back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from dragoman.text.core.marked import Kind, Marked, overwrite
from dragoman.text.core.requests import Attention, Model
from dragoman.text.core.rewriting import Edit, Rewrite
from dragoman.text.core.words import Range, begin_like, joins_words, units
from dragoman.text.languages.casing import match_first_letter
from dragoman.text.languages.full_width import close_gaps, widen_punctuation
from dragoman.text.languages.missing_capitals import restore_names
from dragoman.text.languages.notation import correct_forms
from dragoman.text.languages.scripts import parts_sentences_by_spaces
from dragoman.text.languages.typography import (
    restore_characters,
    restore_ordinals,
    restore_punctuation,
)
from dragoman.text.sentence.checks import Draft
from dragoman.text.sentence.masking import StandIn
from dragoman.text.tags.attention_alignment import Anchor, shares
from dragoman.text.tags.breaks import open_gaps

_DIGIT = re.compile(r"\d")


@dataclass(slots=True)
class Unmasked:
    rewrite: Rewrite  # from the candidate to the final words
    anchors: Sequence[Anchor]

    @property
    def text(self) -> str:
        return self.rewrite.text


def unmask(draft: Draft, sentence: Marked, model: Model, attention: Attention | None) -> Unmasked:
    masked, languages = draft.masked, (model.source.language, model.target.language)
    prose = text = match_first_letter(sentence.text, draft.text, model.target)
    edits: list[Edit] = []
    located: list[tuple[StandIn, Range]] = []
    if masked.stand_ins:
        located = [
            (s, place) for s, place in zip(masked.stand_ins, draft.places, strict=True) if place
        ]
        prose = overwrite(text, sorted(place for _, place in located), "\0")
        edits += [_restore(stand_in, place, text, prose, sentence) for stand_in, place in located]
    if masked.casing.all_capitals or masked.casing.stressed:
        edits += _capitals(draft, prose, attention)
    if sentence.marks:
        edits += open_gaps(sentence, prose)
    if masked.is_respelt:
        edits += restore_names(masked.prose, prose, model.source)
    if _DIGIT.search(prose):
        edits += restore_ordinals(masked.prose, prose, model.target.language)
        edits += correct_forms(masked.prose, prose, *languages)
    edits += restore_punctuation(sentence.text, masked.text, prose, model)
    if not parts_sentences_by_spaces(model.target.language):
        edits += widen_punctuation(prose, model.target.language)
        if not any(mark.width for _, mark in sentence.marks):  # these are put where spaces are
            edits += close_gaps(prose, model.target.language)
    edits += restore_characters(prose)
    rewrite = Rewrite(text, edits)
    anchors = [
        Anchor(
            Range(stand_in.span.start, stand_in.span.end),
            rewrite.forward(place),
            identical=stand_in.span.replacement is None,
        )
        for stand_in, place in located
    ]
    return Unmasked(rewrite, anchors)


def is_copied_as_it_is(sentence: Marked, model: Model) -> bool:
    """Whether a copy of the sentence needs neither a term's plural nor a number's separators."""
    prose, languages = sentence.outside_spans(), (model.source.language, model.target.language)
    has_plural = any(span.inflected for span in sentence.spans)
    return not has_plural and not any(correct_forms(prose, prose, *languages))


def _restore(stand_in: StandIn, place: Range, output: str, text: str, sentence: Marked) -> Edit:
    start, end = place
    if stand_in.glued_left and text[start - 1 : start] == " ":
        start -= 1
    if stand_in.glued_right and text[end : end + 1] == " " and joins_words(text[end + 1 : end + 2]):
        end += 1
    restored = stand_in.restored or output[place.start : place.end]
    if start == 0 and stand_in.span.kind is Kind.TERM:
        restored = begin_like(sentence.text, restored)
    return Edit(start, end, restored)


def _capitals(draft: Draft, prose: str, attention: Attention | None) -> Iterator[Edit]:
    casing = draft.masked.casing
    words = [word for word in units(prose) if prose[word.start].isalpha()]
    if attention and not casing.all_capitals:
        stressed = [draft.masked.rewrite.forward(word) for word in casing.stressed]
        weights = shares(attention, stressed, words)
        is_stressed = weights.sum(axis=1) > 0.5
        if words:
            is_stressed[weights.argmax(axis=0)] = True
        words = list(compress(words, is_stressed))
    for start, end in words:
        yield Edit(start, end, prose[start:end].upper())
