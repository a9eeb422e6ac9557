"""Translates one sentence: decodes it, checks the result, and repairs it if need be.

A repair replaces the model's answer only if it passes every check. Otherwise the answer stays,
with a warning. An answer that breaks an invariant, or changes a number, is never returned.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dragoman.text.core.marked import Kind, Marked
from dragoman.text.core.rendering import Link, Rendering, concatenate, copy, nth_best
from dragoman.text.core.requests import Decode, Model, Steps, together
from dragoman.text.core.words import excerpt, split_words
from dragoman.text.languages.scripts import parts_sentences_by_spaces, translate_punctuation
from dragoman.text.prepare.segmenting import trim
from dragoman.text.prepare.spans import with_short_kinds
from dragoman.text.results import TextWarning
from dragoman.text.sentence import cuts, short_strings
from dragoman.text.sentence.checks import Draft, Fault, judge
from dragoman.text.sentence.guesses import without_loop
from dragoman.text.sentence.masking import Framing, mask
from dragoman.text.sentence.repairs import (
    Attempt,
    changes_an_amount,
    mends,
    retries,
    with_numbers_hidden,
)
from dragoman.text.sentence.unmasking import is_copied_as_it_is, unmask
from dragoman.text.tags.attention_alignment import Alignment, align
from dragoman.text.tags.breaks import NoRoomError
from dragoman.text.tags.tag_placement import needs_attention, place

_SOME_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_a-zA-Z]")
_LINK = re.compile(r"[0-9%] [aàe] [0-9]")
_MOST_MARKS = 256  # placing them takes quadratic time
_LONGEST_WORTH_TOKENISING = 1200  # characters

_FIRST = Attempt()
_WITH_TERMS_SHOWN = Attempt(framing=Framing(show_terms=True))
_WITH_TERMS_HIDDEN = Attempt(framing=Framing(hide_all=True))
_WARNINGS = {
    Fault.CHARACTER: ("missing_character", "lacks a character that the model cannot write"),
    Fault.COPY: ("not_translated", "is a copy of the source"),
    Fault.SHORT: ("incomplete", "may leave something out"),
    Fault.NUMBER: ("number_changed", "may have changed a unit or a currency"),
    Fault.LOOP: ("repetition", "may repeat or add something"),
}


def has_words(piece: Marked) -> bool:
    """Whether there is anything to translate. A lone letter is a label, but for "5 a 10"."""
    if _SOME_WORD.search(piece.outside_spans()):
        return True
    if _LINK.search(piece.outside_spans("0")):
        return True
    return any(span.inflected for span in piece.spans)


@dataclass(slots=True)
class SentenceTask:
    model: Model
    wanted: int = 1  # translations of each sentence, if the search finds as many good ones
    details: bool = False
    guess: bool = True

    def translate(self, sentence: Marked, *, is_whole: bool = True) -> Steps[list[Rendering]]:
        """The translations of a trimmed sentence that has words, best first."""
        is_short = is_whole and len(sentence.text) <= short_strings.LONGEST
        if is_short and not has_words(sentence := with_short_kinds(sentence, self.model)):
            return [copy(sentence)]
        if self._is_known_to_fail(sentence) and (pieces := cuts.at_clause(sentence)):
            return (yield from self._in_pieces(sentence, pieces))
        attempt = _FIRST
        drafts = yield from self._decode(sentence, attempt)
        if drafts and drafts[0].fault and any(s.kind is Kind.TERM for s in drafts[0].lost):
            attempt, drafts = yield from self._impose_terms(sentence, drafts[0])
        if not drafts:
            return (yield from self._in_pieces(sentence, cuts.anywhere(sentence)))
        if not drafts[0].fault:
            if is_short and self.guess and attempt is _FIRST:
                return (yield from self._finish_short(sentence, drafts))
            return (yield from self._finish(sentence, drafts))
        best, *others = yield from self._repair(sentence, drafts, attempt.framing)
        check = drafts[0].fault.name.lower(), "warned" if best.warnings else "repaired"
        return [replace(best, checks=[check]), *others]

    def _is_known_to_fail(self, sentence: Marked) -> bool:
        fails_on = self.model.fails_on
        if not fails_on or len(sentence.text) > _LONGEST_WORTH_TOKENISING:
            return False
        return fails_on(sentence.outside_spans(""))

    def _decode(self, sentence: Marked, attempt: Attempt) -> Steps[list[Draft]]:
        """Decodes the sentence once, and judges the candidates. It has none if it is too long."""
        model = self.model
        if len(sentence.text) > _LONGEST_WORTH_TOKENISING and not sentence.spans:
            return []
        if len(sentence.spans) > model.max_source_tokens or len(sentence.marks) > _MOST_MARKS:
            return []
        masked = mask(sentence, model, attempt.framing)
        frame = attempt.frame
        text = frame.around(masked.text) if frame else masked.text
        aligned = self.details or masked.casing.stressed or needs_attention(sentence)
        search = attempt.whole_beam, attempt.required, attempt.no_repeat_ngram
        (candidates,) = yield [Decode(text, *search, bool(aligned))]
        if frame:
            candidates = filter(None, [frame.within(each, masked.text) for each in candidates])
        return [judge(masked, candidate, model, guess=self.guess) for candidate in candidates]

    def _finish_short(self, sentence: Marked, drafts: list[Draft]) -> Steps[list[Rendering]]:
        """Renders the drafts, or others if the first has words that the model made up."""
        better = yield from short_strings.reconsider(
            drafts[0], self.model, lambda frame: self._decode(sentence, Attempt(frame=frame))
        )
        best, *others = yield from self._finish(sentence, better or drafts)
        return [replace(best, checks=[("invention", "repaired")]) if better else best, *others]

    def _impose_terms(self, sentence: Marked, own: Draft) -> Steps[tuple[Attempt, list[Draft]]]:
        """Decodes again with the target terms, since the model's own words were others.

        A foreign word in the source can make a model drop the words around it. Then the terms are
        hidden, which keeps those words at the risk of a wrong article.
        """
        shown = yield from self._decode(sentence, _WITH_TERMS_SHOWN)
        if shown and not shown[0].fault and _words_lost(own, shown[0]) > 1:
            hidden = yield from self._decode(sentence, _WITH_TERMS_HIDDEN)
            if hidden and not hidden[0].fault and _words_lost(own, hidden[0]) <= 1:
                return _WITH_TERMS_HIDDEN, hidden
        return _WITH_TERMS_SHOWN, shown

    def _repair(
        self, sentence: Marked, drafts: list[Draft], framing: Framing
    ) -> Steps[list[Rendering]]:
        """Cuts off a loop, retries, or goes clause by clause, or settles for the least bad."""
        first = drafts[0]
        if first.fault is Fault.DEBRIS and (pieces := cuts.at_brackets(sentence)):
            return (yield from self._in_pieces(sentence, pieces, are_whole=True))
        shortened = self._cut_off_loop(first)
        if shortened and not shortened.fault:
            return (yield from self._finish(sentence, [shortened]))
        clauses = cuts.at_clause(sentence) if first.fault is not Fault.CHARACTER else None
        # A model that drops a clause or never stops does so in every hypothesis.
        if not (clauses and first.fault in (Fault.SHORT, Fault.CUT_OFF)):
            for attempt in retries(first, framing, self.model):
                drafts = drafts + (yield from self._decode(sentence, attempt))
                if good := [draft for draft in drafts if mends(draft, first)]:
                    return (yield from self._finish(sentence, good))
        whole = [draft for draft in drafts if not draft.fault.breaks_invariant]
        usable = [
            each for each in whole if not (self.guess and changes_an_amount(each, self.model))
        ]
        if whole and not usable and not clauses:
            hidden = with_numbers_hidden(sentence, whole, self.model)
            return (yield from self._translate_or_copy(hidden))
        if not usable:
            pieces = clauses or cuts.around(sentence, first.lost)
            if not pieces and first.fault not in (Fault.EMPTY, Fault.DEBRIS):
                pieces = cuts.anywhere(sentence)
            return (yield from self._in_pieces(sentence, pieces))
        # A loop that began before the translation ended leaves little to lose.
        if pieces := clauses or (cuts.anywhere(sentence) if shortened else None):
            renderings = yield from self._in_pieces(sentence, pieces)
            if not renderings[0].warnings:
                return renderings
        return (yield from self._finish(sentence, usable))

    def _cut_off_loop(self, draft: Draft) -> Draft | None:
        """The draft without the loop at its end, if it has one."""
        if draft.fault not in (Fault.LOOP, Fault.CUT_OFF):
            return None
        if text := without_loop(draft.masked.text, draft.text, self.model):
            candidate = replace(draft.candidate, text=text, finished=True)
            return judge(draft.masked, candidate, self.model, guess=True)
        return None

    def _finish(self, sentence: Marked, drafts: Sequence[Draft]) -> Steps[list[Rendering]]:
        """Renders the first draft, and as many of those after it as are wanted."""
        first = self._render(sentence, drafts[0], self.details)
        if first is None:
            pieces = cuts.at_breaks(sentence) or cuts.at_tags(sentence)
            return (yield from self._in_pieces(sentence, pieces))
        others = _alternatives(drafts)[: self.wanted - 1] if self.wanted > 1 else ()
        return [first, *filter(None, [self._render(sentence, draft) for draft in others])]

    def _render(self, sentence: Marked, draft: Draft, linked: bool = False) -> Rendering | None:
        """Puts spans and marks back into a draft. None if the marks do not fit."""
        scores, warnings = [draft.candidate.score], _warnings(sentence, draft.fault)
        is_copy = draft.text == draft.masked.text and len(draft.places) == len(sentence.spans)
        if is_copy and is_copied_as_it_is(sentence, self.model):
            return replace(copy(sentence), scores=scores, warnings=warnings)
        attention = draft.candidate.attention
        final = unmask(draft, sentence, self.model, attention)
        if not sentence.marks and not linked:
            return Rendering(Marked(final.text), scores, (), warnings)
        alignment = align(sentence, draft.masked.rewrite, final.rewrite, final.anchors, attention)
        try:
            marked = place(sentence, final.text, alignment, final.anchors)
        except NoRoomError:
            return None
        return Rendering(marked, scores, _links(alignment) if linked else (), warnings)

    def _in_pieces(
        self, sentence: Marked, pieces: Sequence[Marked] | None, *, are_whole: bool = False
    ) -> Steps[list[Rendering]]:
        """Translates each piece by itself. A sentence that has no pieces is kept as it is."""
        if not pieces:
            message = f"{excerpt(sentence.text)} could not be translated, and was kept as it is"
            return [replace(copy(sentence), warnings=[TextWarning("not_translated", message)])]
        parts = [part for piece in pieces for part in trim(piece)]
        results = yield from together([self._translate_or_copy(part, are_whole) for part in parts])
        spaced = parts_sentences_by_spaces(self.model.target.language)
        return [
            concatenate(parts, [nth_best(found, rank) for found in results], spaced=spaced)
            for rank in range(max(map(len, results)))
        ]

    def _translate_or_copy(self, part: Marked, is_whole: bool = False) -> Steps[list[Rendering]]:
        if has_words(part):
            return (yield from self.translate(part, is_whole=is_whole))
        languages = self.model.source.language, self.model.target.language
        if not part.marks and not part.spans and not any(map(str.isalnum, part.text)):
            part = Marked(translate_punctuation(part.text, *languages))
        return [copy(part)]


def _alternatives(drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts that differ from the first and from each other. Faulty ones, only if it is too."""
    distinct: dict[str, Draft] = {}
    for draft in drafts:
        if drafts[0].fault or not draft.fault:
            distinct.setdefault(draft.text, draft)
    return list(distinct.values())[1:]


def _words_lost(own: Draft, imposed: Draft) -> int:
    """How many words fewer a draft has than the model's own, leaving the terms out of account."""
    own_gain, gain = (
        len(split_words(draft.text)) - len(split_words(draft.masked.text))
        for draft in (own, imposed)
    )
    return own_gain - gain


def _warnings(sentence: Marked, fault: Fault) -> list[TextWarning]:
    if not fault:
        return []
    code, problem = _WARNINGS[fault]
    return [TextWarning(code, f"the translation of {excerpt(sentence.text)} {problem}")]


def _links(alignment: Alignment) -> list[Link]:
    """Each target unit with the source unit that it owes most to."""
    if not alignment.weights.size:
        return []
    columns = alignment.weights.argmax(axis=1).tolist()
    return [(alignment.source[n], unit) for n, unit in zip(columns, alignment.target, strict=True)]
