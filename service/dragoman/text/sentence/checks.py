"""Judges a candidate: first by the invariants, which always hold, and then by the guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from dragoman.text.core.marked import Span, overwrite
from dragoman.text.core.requests import UNKNOWN, Candidate, Model
from dragoman.text.core.words import WORD, Range
from dragoman.text.languages.lengths import compare_lengths
from dragoman.text.languages.numbers import changed_amounts, swaps_unit
from dragoman.text.languages.spelling import respell_from_source
from dragoman.text.sentence import guesses
from dragoman.text.sentence.debris import has_stray_brackets, without_debris
from dragoman.text.sentence.locating import has_stray_stand_in, locate
from dragoman.text.sentence.masking import Masked


class Fault(IntEnum):
    """What is wrong with a candidate, mildest first. The names are labels in the metrics."""

    NONE = 0
    CHARACTER = auto()  # the model wanted a character that it cannot write
    # The guesses.
    COPY = auto()
    SHORT = auto()
    NUMBER = auto()
    LOOP = auto()
    # The invariants.
    EMPTY = auto()
    DEBRIS = auto()
    CUT_OFF = auto()
    SPAN = auto()

    @property
    def breaks_invariant(self) -> bool:
        """Whether a candidate with this fault may not be returned, even with a warning."""
        return self >= Fault.EMPTY


@dataclass(slots=True)
class Draft:
    """A candidate, and the verdict on it."""

    masked: Masked
    candidate: Candidate
    text: str
    places: Sequence[Range | None]  # of each stand-in
    prose: str  # the text with its stand-ins blanked
    fault: Fault = Fault.NONE

    @property
    def lost(self) -> list[Span]:
        pairs = zip(self.masked.stand_ins, self.places, strict=True)
        return [stand_in.span for stand_in, place in pairs if not place]


def judge(masked: Masked, candidate: Candidate, model: Model, *, guess: bool) -> Draft:
    candidate = without_debris(candidate, masked.text)
    text = respell_from_source(candidate.text, masked.text)
    draft = Draft(masked, candidate, text, (), text)
    if masked.stand_ins:
        draft.places = locate(masked.stand_ins, text, model.target.language)
        draft.prose = overwrite(text, sorted(filter(None, draft.places)), " ")
    draft.fault = _broken_invariant(draft) or (_guess(draft, model) if guess else Fault.NONE)
    if not draft.fault and UNKNOWN in text:
        draft.fault = Fault.CHARACTER
    return draft


def _broken_invariant(draft: Draft) -> Fault:
    if not draft.candidate.finished:
        return Fault.CUT_OFF
    if draft.places and (None in draft.places or has_stray_stand_in(draft.masked, draft.prose)):
        return Fault.SPAN
    if ("(" in draft.text or ")" in draft.text) and has_stray_brackets(
        draft.masked.text, draft.text
    ):
        return Fault.DEBRIS
    if draft.prose[:1].isalnum() or WORD.search(draft.prose):
        return Fault.NONE
    return Fault.EMPTY if WORD.search(draft.masked.prose) else Fault.NONE  # a term may stand alone


def _guess(draft: Draft, model: Model) -> Fault:
    source, output = draft.masked.text, draft.text
    lengths = compare_lengths(source, output, model)
    is_long = lengths and guesses.is_long(*lengths) and not source.isupper()  # unless an acronym
    if is_long or guesses.is_loop(source, output, model):
        return Fault.LOOP
    if lengths and guesses.is_short(*lengths):
        return Fault.SHORT
    texts = draft.masked.prose, draft.prose, model.source.language, model.target.language
    if changed_amounts(*texts) or swaps_unit(*texts):
        return Fault.NUMBER
    is_copy = guesses.is_copy(source, output, draft.masked.prose, model.source)
    return Fault.COPY if is_copy else Fault.NONE
