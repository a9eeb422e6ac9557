"""What the model is shown: a sentence with stand-ins where its protected spans were."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from dragoman.text.core.marked import Kind, Marked, Span
from dragoman.text.core.requests import Model
from dragoman.text.core.rewriting import Edit, Rewrite
from dragoman.text.core.words import Range, joins_words
from dragoman.text.rules import casing, numbers
from dragoman.text.rules.typography import simplify

# Forms that models copy faithfully. "X1" reads as a name, which is what most spans are.
STYLES = ("X{}", "[{}]", "ZX{}Q")
# "X1 files" becomes "X1-Dateien", so what will be filled with a number is shown as one.
_COUNTER = re.compile(
    r"%[^A-Za-z]*(?:\([\w.]*\))?[\d.]*l{0,2}[diuf]|\W+(?:n|\w*(?:count|num|number|total|amount)"
    r"|(?:count|num|total)(?:_|(?-i:[A-Z]))\w*|days|hours|minutes|seconds)(?:[:,][^{}]*)?\W*s?",
    re.IGNORECASE,
)
_FIRST_COUNT = 27
_DIGIT_AND_POINT = re.compile(r"\d[.,]")
_ANY_STAND_IN = re.compile(r"\bZ?X\d+Q?|\[\d+\]")


@dataclass(frozen=True, kw_only=True)
class Framing:
    """One way of putting a sentence to the model."""

    style: str = STYLES[0]
    hide_all: bool = False  # names, terms and counters too, which are otherwise shown
    hide_numbers: bool = False
    recase: bool = False
    whole_beam: bool = False


@dataclass(frozen=True)
class StandIn:
    span: Span
    shown: str
    restored: str
    hidden: bool
    # Where the span touched a word, the model is shown a space, which is taken out again.
    glued_left: bool
    glued_right: bool


@dataclass(frozen=True)
class Masked:
    rewrite: Rewrite  # from the sentence to what is shown
    stand_ins: Sequence[StandIn]
    casing: casing.Casing
    prose: str  # the sentence with its spans blanked

    @property
    def text(self) -> str:
        return self.rewrite.text


def mask(sentence: Marked, model: Model, framing: Framing) -> Masked:
    prose = sentence.outside_spans()
    spans = sentence.spans
    if framing.hide_numbers:
        spans = sorted([*spans, *_number_spans(prose, model)], key=lambda span: span.start)
        prose = Marked(sentence.text, spans=spans).outside_spans()
    cased = casing.normalise(sentence.text, prose, model.source, insist=framing.recase)
    stand_ins = _choose_stand_ins(sentence, spans, model, framing)
    edits = [
        Edit(s.span.start, s.span.end, " " * s.glued_left + s.shown + " " * s.glued_right)
        for s in stand_ins
    ]
    edits += simplify(Marked(cased.text, spans=spans).outside_spans("\0"), model.source)
    return Masked(Rewrite(cased.text, edits), stand_ins, cased, prose)


def _number_spans(prose: str, model: Model) -> Iterator[Span]:
    for amount in numbers.AMOUNT.finditer(prose):
        local = numbers.localise(amount[0], model.source.language, model.target.language)
        yield Span(*amount.span(), Kind.HIDDEN, replacement=local)


def _choose_stand_ins(
    sentence: Marked, spans: Sequence[Span], model: Model, framing: Framing
) -> list[StandIn]:
    if not spans:
        return []
    text = sentence.text
    samples = {at: mark.sample for at, mark in sentence.marks if mark.sample}
    taken = " ".join([text, *samples.values(), *(span.replacement or "" for span in spans)])
    names = (name for n in count(1) if (name := framing.style.format(n)) not in taken)
    counts = (name for n in count(_FIRST_COUNT, 7) if (name := str(n)) not in taken)
    stand_ins: list[StandIn] = []
    for span in spans:
        restored = span.replacement or text[span.start : span.end]
        # A target term in the source lets the model choose the right article for it.
        legible = span.kind is Kind.NAME or (
            span.kind is Kind.TERM and _is_legible(restored, model)
        )
        if framing.hide_all:
            shown = next(names)
        elif within := [sample for at, sample in samples.items() if span.start <= at < span.end]:
            shown = within[0]
        else:
            shown = restored if legible else next(counts if _COUNTER.fullmatch(restored) else names)
        follows_span = bool(stand_ins) and stand_ins[-1].span.end == span.start
        glued_left = follows_span or joins_words(text[span.start - 1 : span.start])
        glued_right = joins_words(text[span.end : span.end + 1]) and not any(
            other.start == span.end for other in spans
        )
        hidden = framing.hide_all or not legible
        stand_ins.append(StandIn(span, shown, restored, hidden, glued_left, glued_right))
    return stand_ins


def _is_legible(term: str, model: Model) -> bool:
    plain = all(character.isalnum() or character in " -" for character in term)
    return plain and "  " not in term and model.source.spells(term) and model.target.spells(term)


def locate(stand_ins: Sequence[StandIn], output: str) -> list[Range | None]:
    """Where each stand-in came back. None if it is missing, repeated or out of order."""
    found: list[Range | None] = [None] * len(stand_ins)
    # Longest first, since one name may be part of another.
    for shown in sorted(dict.fromkeys(s.shown for s in stand_ins), key=len, reverse=True):
        indices = [index for index, stand_in in enumerate(stand_ins) if stand_in.shown == shown]
        places = list(_occurrences(stand_ins[indices[0]], output))
        for start, end in places:
            output = output[:start] + " " * (end - start) + output[end:]
        if len(places) == len(indices):
            for index, place in zip(indices, places, strict=True):
                found[index] = place
    ordered = [index for index, s in enumerate(stand_ins) if s.span.ordered and found[index]]
    sequence = [where for index in ordered if (where := found[index])]
    if sequence != sorted(sequence):
        for index in ordered:
            found[index] = None
    return found


def _occurrences(stand_in: StandIn, output: str) -> Iterator[Range]:
    """Where a stand-in stands as a whole word. A name may take a genitive s."""
    start = output.find(stand_in.shown)
    while start >= 0:
        end = start + len(stand_in.shown)
        after = output[end : end + 2]
        if stand_in.span.kind is not Kind.TERM:
            after = after.removeprefix("s")
        runs_left = stand_in.shown[0].isalnum() and joins_words(output[start - 1 : start])
        runs_right = stand_in.shown[-1].isalnum() and joins_words(after[:1])
        if stand_in.shown.isdigit():  # 27 is not in 1.27 or 27,000
            runs_left |= bool(_DIGIT_AND_POINT.fullmatch(output[max(start - 2, 0) : start]))
            runs_right |= bool(_DIGIT_AND_POINT.fullmatch(after[::-1]))
        if not runs_left and not runs_right:
            yield Range(start, end)
        start = output.find(stand_in.shown, end)


def has_stray_stand_in(masked: Masked, prose_of_output: str) -> bool:
    """Whether the model made up a stand-in, such as X3 after X1 and X2."""
    if not any(stand_in.hidden for stand_in in masked.stand_ins):
        return False
    return any(name not in masked.prose for name in _ANY_STAND_IN.findall(prose_of_output))
