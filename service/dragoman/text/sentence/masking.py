"""What the model is shown: a sentence with stand-ins where its protected spans were."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import regex

from dragoman.text.core.content import OBJECT_CHARACTER
from dragoman.text.core.marked import Kind, Marked, Span, overwrite
from dragoman.text.core.requests import Model
from dragoman.text.core.rewriting import Edit, Rewrite
from dragoman.text.core.words import joins_words
from dragoman.text.languages import casing, english, missing_capitals
from dragoman.text.languages.hyphenation import join_broken_words
from dragoman.text.languages.inflection import is_plural, regular_plural
from dragoman.text.languages.typography import simplify

# Forms that models copy faithfully. "X1" reads as a name, which is what most spans are.
STYLES = ("X{}", "[{}]", "ZX{}Q")
# "X1 files" becomes "X1-Dateien", so what will be filled with a number is shown as one.
_COUNTER = re.compile(
    r"%[^A-Za-z]*(?:\([\w.]*\))?[\d.]*l{0,2}[diuf]|\W+(?:n|\w*(?:count|num|number|total|amount)"
    r"|(?:count|num|total)(?:_|(?-i:[A-Z]))\w*|days|hours|minutes|seconds)(?:[:,][^{}]*)?\W*s?",
    re.IGNORECASE,
)
_NAMELESS = re.compile(r"%(?:\d+\$)?[s@]|%L?\d+|\{\d*\}|\$\d")
_FIRST_COUNT = 27
_PLAIN_TERM = regex.compile(r"\w++(?:[ '-]\w++)*+")
_LONE_ONE = re.compile(r"(?<![\w.,])1(?!\w|[.,]\d)")


@dataclass(frozen=True, kw_only=True, slots=True)
class Framing:
    """One way of putting a sentence to the model."""

    show_terms: bool = False  # a glossary's target terms take the place of its source terms
    hide_all: bool = False  # names, terms and counters too, which are otherwise shown
    also_hide: Sequence[Span] = ()
    style: str = STYLES[0]
    recase: bool = False  # even a short title goes into ordinary case
    small_start: bool = False


@dataclass(slots=True)
class StandIn:
    span: Span
    shown: str
    expected: str  # in the output
    restored: str | None  # None for a term that stays in whatever form the model gives it
    hidden: bool
    # Where the span touched a word, the model is shown a space, which is taken out again.
    glued_left: bool = False
    glued_right: bool = False


@dataclass(slots=True)
class Masked:
    text: str  # what is shown
    rewrite: Rewrite  # from the sentence to that
    stand_ins: Sequence[StandIn]
    casing: casing.Casing
    prose: str  # the sentence with its spans blanked
    is_respelt: bool = False  # it has a capital that the vocabulary lacks


def mask(sentence: Marked, model: Model, framing: Framing) -> Masked:
    if framing.also_hide:
        spans = sorted([*sentence.spans, *framing.also_hide], key=lambda span: span.start)
        sentence = Marked(sentence.text, sentence.marks, spans)
    prose = sentence.outside_spans()
    cased = casing.normalise(sentence.text, prose, model.source, insist=framing.recase)
    if framing.small_start and prose[0].isalpha():
        cased.text = casing.with_small_start(cased.text, model.source)
    stand_ins = list(_choose_stand_ins(sentence, model, framing)) if sentence.spans else []
    edits = [
        Edit(s.span.start, s.span.end, " " * s.glued_left + s.shown + " " * s.glued_right)
        for s in stand_ins
    ]
    is_respelt = False
    if sentence.marks or not prose.isascii():
        visible = overwrite(cased.text, [(s.start, s.end) for s in sentence.spans], "\0")
        edits += join_broken_words(visible, sentence.marks, model.source) if sentence.marks else ()
        edits += simplify(visible, model.source)
        if is_respelt := not model.ordinary_characters.issuperset(prose):
            edits += missing_capitals.respell(visible, model.source)
    rewrite = Rewrite(cased.text, edits)
    return Masked(rewrite.text, rewrite, stand_ins, cased, prose, is_respelt)


def _choose_stand_ins(sentence: Marked, model: Model, framing: Framing) -> Iterator[StandIn]:
    text, spans, prose = sentence.text, sentence.spans, sentence.outside_spans()
    samples = {at: mark.sample for at, mark in sentence.marks if mark.sample}
    taken = " ".join([text, *samples.values(), *(span.replacement or "" for span in spans)])
    names = (name for n in count(1) if (name := framing.style.format(n)) not in taken)
    counts = (name for n in count(_FIRST_COUNT, 7) if (name := str(n)) not in taken)
    starts, ends = {span.start for span in spans}, {span.end for span in spans}
    for span in spans:
        own = text[span.start : span.end]
        restored = _in_same_number(span, own, model) or span.replacement or own
        if span.kind is Kind.TERM and (term := _show_term(span, own, prose, model, framing)):
            yield term
            continue
        hidden, expected = framing.hide_all or span.kind is not Kind.NAME, None
        if framing.hide_all:
            shown = next(names)
        elif span.sample and int(number := next(counts)) <= span.sample.most:
            shown, expected = span.sample.template.format(number), number
        elif within := [sample for at, sample in samples.items() if span.start <= at < span.end]:
            shown = within[0]
        elif not hidden:
            shown = own
        elif _COUNTER.fullmatch(restored) or _is_count_by_context(sentence, span, model):
            shown = "1" if _is_singular(prose, span, model) else next(counts)
        else:
            shown = next(names)
        glued_left = span.start in ends or joins_words(text[span.start - 1 : span.start])
        glued_right = span.end not in starts and joins_words(text[span.end : span.end + 1])
        yield StandIn(span, shown, expected or shown, restored, hidden, glued_left, glued_right)


def _show_term(span: Span, own: str, prose: str, model: Model, framing: Framing) -> StandIn | None:
    """A term as words, unless it has to be hidden.

    A target term in the source lets the model choose the right article for it.
    """
    target = span.replacement or own
    shown = target if framing.show_terms else own.lower() if casing.is_in_capitals(prose) else own
    if framing.show_terms and (plural := _in_same_number(span, own, model)):
        shown = plural
    elif framing.show_terms and span.inflected and model.source.language == "en":
        shown += "s" * (shown[-1].isascii() and shown[-1] != "s")  # a hint for the model to mend
    if framing.hide_all or not _PLAIN_TERM.fullmatch(shown) or not model.source.spells(shown):
        return None
    if framing.show_terms and not model.target.spells(shown):
        return None
    return StandIn(span, shown, target, None, hidden=False)


def _in_same_number(span: Span, own: str, model: Model) -> str | None:
    """The target term's plural, if the source has a plural and the target's is regular."""
    if not (span.inflected and span.replacement and is_plural(own, model.source.language)):
        return None
    return regular_plural(span.replacement, model.target.language)


def _is_count_by_context(sentence: Marked, span: Span, model: Model) -> bool:
    if model.source.language != "en" or not english.is_counted(sentence.text, span.end):
        return False
    own = sentence.text[span.start : span.end]
    if own == OBJECT_CHARACTER:  # an empty element, but not inline code
        return not any(mark.label for at, mark in sentence.marks if at == span.start)
    return bool(_NAMELESS.fullmatch(own))


def _is_singular(prose: str, span: Span, model: Model) -> bool:
    return (
        model.source.language == "en"
        and english.counts_one_thing(prose, span.end)
        and not _LONE_ONE.search(prose)
    )
