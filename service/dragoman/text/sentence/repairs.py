"""What to try when a first answer fails a check, starting with what changes least."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model
from dragoman.text.core.words import split_words
from dragoman.text.rules import cldr, numbers
from dragoman.text.sentence.checks import Draft, Fault
from dragoman.text.sentence.masking import STYLES, Framing

_LOOP_NGRAM = 3  # tokens


@dataclass(frozen=True, kw_only=True, slots=True)
class Attempt:
    """One decoding of a sentence: how it is shown, and how the search is steered."""

    framing: Framing = field(default_factory=Framing)
    whole_beam: bool = False
    required: tuple[str, ...] = ()
    no_repeat_ngram: int = 0


def retries(first: Draft, framing: Framing, model: Model) -> Iterator[Attempt]:
    """The further attempts that may mend the fault of `first`, which was shown in `framing`."""
    fault = first.fault
    # A word or two may be the same in both languages, and then the beam holds only nonsense.
    trusts_beam = fault is not Fault.COPY or len(split_words(first.masked.text)) > 2
    recase = fault in (Fault.COPY, Fault.LOOP)
    yield Attempt(framing=replace(framing, recase=recase), whole_beam=trusts_beam)
    if fault is Fault.NUMBER and (amounts := tuple(_amounts_to_hide(first, model))):
        yield Attempt(framing=replace(framing, also_hide=amounts), whole_beam=True)
    if fault in (Fault.LOOP, Fault.CUT_OFF):
        yield Attempt(framing=framing, whole_beam=True, no_repeat_ngram=_LOOP_NGRAM)
    # A count that was spelt out, as in "une heure", would lose its number if it were hidden.
    if any(s.shown.isdigit() for s in first.masked.stand_ins if s.span in first.lost):
        counts = tuple(s.shown for s in first.masked.stand_ins if s.shown.isdigit())
        yield Attempt(framing=framing, whole_beam=True, required=counts)
    if fault >= Fault.LOOP and first.masked.stand_ins:
        for style in STYLES:
            yield Attempt(framing=Framing(style=style, hide_all=True), whole_beam=True)


def _amounts_to_hide(draft: Draft, model: Model) -> Iterator[Span]:
    """The changed amounts. One with a scale word stays: unseen, 500万 cannot become 5 million."""
    prose, languages = draft.masked.prose, (model.source.language, model.target.language)
    for amount in numbers.changed_amounts(prose, draft.prose, *languages):
        if amount.scaled:
            continue
        start, end = amount.start, amount.end
        written = numbers.localise(prose[start:end], *languages)
        if start and (amount.negative or prose[start - 1] in "$£€"):
            start, written = start - 1, prose[start - 1] + written
        elif len(amount.units) == 1 and amount.value is not None:
            (unit,) = amount.units
            if name := cldr.name_of_unit(unit, amount.value, model.target.language):
                end, written = amount.unit_end, f"{written} {name}"
        yield Span(start, end, Kind.HIDDEN, replacement=written)
