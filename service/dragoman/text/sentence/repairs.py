"""What to try when a first answer fails a check, starting with what changes least."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import regex

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model
from dragoman.text.core.words import LABEL_WORDS, split_words
from dragoman.text.languages import cldr, notation, numbers
from dragoman.text.sentence.checks import Draft, Fault
from dragoman.text.sentence.frames import Frame
from dragoman.text.sentence.masking import STYLES, Framing

_LOOP_NGRAM = 3  # tokens
_QUOTATION_MARK = regex.compile(r"\p{Quotation_Mark}")


@dataclass(frozen=True, kw_only=True, slots=True)
class Attempt:
    """One decoding of a sentence: how it is shown, and how the search is steered."""

    framing: Framing = field(default_factory=Framing)
    frame: Frame | None = None
    whole_beam: bool = False
    required: tuple[str, ...] = ()
    no_repeat_ngram: int = 0


def retries(first: Draft, framing: Framing, model: Model) -> Iterator[Attempt]:
    """The further attempts that may mend the fault of `first`, which was shown in `framing`."""
    fault = first.fault
    if fault is Fault.COPY:
        yield from _against_copying(first, framing)
        return
    yield Attempt(framing=replace(framing, recase=fault is Fault.LOOP), whole_beam=True)
    if fault is Fault.NUMBER and (amounts := tuple(_amounts_to_hide(first, model))):
        yield Attempt(framing=replace(framing, also_hide=amounts), whole_beam=True)
    # Kept from looping on a label, a model makes up a phrase, which no check could tell.
    if fault in (Fault.LOOP, Fault.CUT_OFF) and len(split_words(first.masked.text)) > LABEL_WORDS:
        yield Attempt(framing=framing, whole_beam=True, no_repeat_ngram=_LOOP_NGRAM)
    # A count that was spelt out, as in "une heure", would lose its number if it were hidden.
    if any(s.shown.isdigit() for s in first.masked.stand_ins if s.span in first.lost):
        counts = tuple(s.shown for s in first.masked.stand_ins if s.shown.isdigit())
        yield Attempt(framing=framing, whole_beam=True, required=counts)
    if fault >= Fault.LOOP and first.masked.stand_ins:
        for style in STYLES:
            yield Attempt(framing=Framing(style=style, hide_all=True), whole_beam=True)


def mends(draft: Draft, first: Draft) -> bool:
    """Whether a draft may replace the first answer. A copy with a word added is still a copy."""
    if first.fault is Fault.COPY and first.text.lower() in draft.text.lower():
        return False
    return not draft.fault


def _against_copying(first: Draft, framing: Framing) -> Iterator[Attempt]:
    """A model takes a label for a name, and then its beam holds only nonsense beside the copy."""
    recased = replace(framing, recase=True)
    if len(split_words(first.masked.text)) > LABEL_WORDS:
        yield Attempt(framing=recased, whole_beam=True)
        return
    yield Attempt(framing=replace(recased, small_start=True))
    if not _QUOTATION_MARK.search(first.masked.text):
        yield Attempt(framing=recased, frame=Frame.QUOTES)


def _amounts_to_hide(draft: Draft, model: Model) -> Iterator[Span]:
    """The changed amounts. One with a scale word stays: unseen, 500万 cannot become 5 million."""
    prose, languages = draft.masked.prose, (model.source.language, model.target.language)
    for amount in numbers.changed_amounts(prose, draft.prose, *languages):
        if amount.scaled:
            continue
        start, end = amount.start, amount.end
        written = notation.localise(prose[start:end], *languages)
        if amount.negative:
            start, written = start - 1, prose[start - 1] + written
        elif len(amount.units) == 1 and amount.value is not None:
            (unit,) = amount.units
            if name := cldr.name_of_unit(unit, amount.value, model.target.language):
                end, written = amount.unit_end, f"{written} {name}"
        yield Span(start, end, Kind.HIDDEN, replacement=written)
