"""What to try when a first answer fails a check, starting with what changes least."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import regex

from dragoman.text.core.marked import Kind, Marked, Span
from dragoman.text.core.requests import Model
from dragoman.text.core.words import LABEL_WORDS, split_words
from dragoman.text.languages import cldr, notation, numbers
from dragoman.text.languages.amounts import Amount, read_amounts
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
    if not fault.breaks_invariant and (amounts := tuple(_amounts_to_hide(first, model))):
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


def changes_an_amount(draft: Draft, model: Model) -> bool:
    """Whether a value or a clear unit is lost or changed, for which no warning makes up."""
    changes = _changes(draft, model)
    return bool(changes.values) or any(_unit_for(amount, model) for amount in changes.units)


def with_numbers_hidden(sentence: Marked, drafts: Iterable[Draft], model: Model) -> Marked:
    """Make a span of each number, so that it comes back whatever the model writes."""
    prose = sentence.outside_spans()
    swapped = [amount for draft in drafts for amount in _changes(draft, model).units]
    hidden = _as_spans(read_amounts(prose, model.source.language), swapped, prose, model)
    spans = sorted([*sentence.spans, *hidden], key=lambda span: span.start)
    return Marked(sentence.text, sentence.marks, spans)


def _changes(draft: Draft, model: Model) -> numbers.Changes:
    languages = model.source.language, model.target.language
    return numbers.compare_amounts(draft.masked.prose, draft.prose, *languages)


def _amounts_to_hide(draft: Draft, model: Model) -> Iterator[Span]:
    changes = _changes(draft, model)
    return _as_spans(changes.values + changes.units, changes.units, draft.masked.prose, model)


def _as_spans(
    amounts: Iterable[Amount], with_units: Collection[Amount], prose: str, model: Model
) -> Iterator[Span]:
    """Write amounts for the target, since a model cannot turn 500万 into 5 million unseen.

    A unit is only written if the model took it for one, as it does not the "in" of "1 in 5".
    """
    source, target = model.source.language, model.target.language
    done = 0
    for amount in sorted(amounts, key=lambda amount: amount.start):
        start, end = amount.start - amount.negative, amount.end
        written = notation.localise(prose[amount.start : end], source, target)
        if amount.scaled and amount.value and amount.scale_end:
            value = notation.value_of(prose[amount.start : end], source) or amount.value
            total = amount.scaled * value / amount.value  # "1,500" may be 1.5
            end, written = amount.scale_end, cldr.write_amount(total, target)
        if amount in with_units and (unit := _unit_for(amount, model)):
            end, written = amount.unit_end, f"{written} {unit}"
        if start >= done:
            yield Span(start, end, Kind.HIDDEN, replacement=prose[start : amount.start] + written)
            done = end


def _unit_for(amount: Amount, model: Model) -> str | None:
    """The target language's name for the unit after an amount, if that has one meaning."""
    is_after = amount.unit_end > (amount.scale_end or amount.end)
    if len(amount.units) != 1 or not is_after or (amount.scaled and not amount.scale_end):
        return None
    (unit,), count = amount.units, amount.scaled or amount.value
    return None if count is None else cldr.name_of_unit(unit, count, model.target.language)
