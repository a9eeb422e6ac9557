"""Translates one sentence: decodes it, checks the result, and retries or cuts it if need be."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Link, Rendering, concatenate, copy, nth_best
from dragoman.text.core.requests import Align, Attention, Decode, Model, Steps, together
from dragoman.text.core.words import WORD, excerpt
from dragoman.text.prepare.segmenting import trim
from dragoman.text.results import TextWarning
from dragoman.text.sentence import cuts
from dragoman.text.sentence.checks import Draft, Fault, before_loop, judge
from dragoman.text.sentence.masking import STYLES, Framing, mask
from dragoman.text.sentence.unmasking import unmask
from dragoman.text.tags.breaks import NoRoomError
from dragoman.text.tags.tag_placement import needs_attention, place
from dragoman.text.tags.word_alignment import Alignment, align

_SOME_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_a-zA-Z]")
_MOST_MARKS = 256  # placing them takes quadratic time
_LONGEST_SAFE = 360  # characters
_LONGEST_WORTH_TOKENISING = 1200
_PLAUSIBLE_SCORE_GAP = 1.2
_FEWEST_WORDS_TO_HALVE = 8
_FEWEST_WORDS_TO_MISS = 4  # fewer are often the same in both languages: "Server online"


def has_words(piece: Marked) -> bool:
    """Whether there is anything to translate. A lone letter is a label or a variable."""
    return bool(_SOME_WORD.search(piece.outside_spans() if piece.spans else piece.text))


@dataclass(frozen=True)
class SentenceJob:
    model: Model
    wanted: int = 1  # translations of each sentence, if the search finds as many good ones
    details: bool = False

    def translate(self, sentence: Marked) -> Steps[list[Rendering]]:
        """The translations of a trimmed sentence that has words, best first."""
        if _is_risky(sentence) and (pieces := cuts.at_clause(sentence)):
            return (yield from self._in_pieces(pieces))
        drafts = yield from self._attempt(sentence, Framing())
        if not drafts:
            return (yield from self._in_pieces_or_as_it_is(sentence, cuts.anywhere(sentence)))
        if drafts[0].fault:
            if pieces := _cut_at_once(sentence, drafts[0]):
                return (yield from self._in_pieces(pieces))
            drafts = yield from self._retry(sentence, drafts[0])
        best = drafts[0]
        if pieces := _cut_at_last(sentence, best):
            return (yield from self._in_pieces(pieces))
        if best.fault > Fault.SHORT or not WORD.search(best.text):
            return [_untranslated(sentence)]
        good = [best, *(draft for draft in drafts[1:] if not draft.fault)][: self.wanted]
        first, *others = yield from together([self._render(sentence, draft) for draft in good])
        if first is None:
            pieces = cuts.at_breaks(sentence) or cuts.at_tags(sentence)
            return (yield from self._in_pieces_or_as_it_is(sentence, pieces))
        return [first, *filter(None, others)]

    def _attempt(self, sentence: Marked, framing: Framing) -> Steps[list[Draft]]:
        """Decodes the sentence once, and judges the candidates. None if it is too long."""
        if len(sentence.text) > _LONGEST_WORTH_TOKENISING and not sentence.spans:
            return []
        if len(sentence.spans) > self.model.max_source_tokens or len(sentence.marks) > _MOST_MARKS:
            return []
        masked = mask(sentence, self.model, framing)
        if not 0 < self.model.source.count_tokens(masked.text) <= self.model.max_source_tokens:
            return []
        (candidates,) = yield [Decode(masked.text, framing.whole_beam)]
        return [judge(masked, candidate, self.model) for candidate in candidates]

    def _retry(self, sentence: Marked, first: Draft) -> Steps[list[Draft]]:
        """The drafts of the first framing that gives a good one; failing that, the least bad."""
        best = [first]
        shown = set()
        for framing in _framings(first.fault):
            text = mask(sentence, self.model, framing).text
            if text in shown:
                continue
            shown.add(text)
            drafts = yield from self._attempt(sentence, framing)
            if first.fault is Fault.COPIED:
                drafts = [draft for draft in drafts if _is_worth_more_than_copy(draft, first)]
            drafts.sort(key=lambda draft: draft.fault)
            if drafts and drafts[0].fault < best[0].fault:
                best = drafts
            if not best[0].fault:
                break
        if best[0].fault in (Fault.LOOP, Fault.CUT_OFF):
            rescued = [draft for old in best if (draft := before_loop(old, self.model))]
            return [draft for draft in rescued if not draft.fault][:1] or best
        return best

    def _render(self, sentence: Marked, draft: Draft) -> Steps[Rendering | None]:
        """Puts spans and marks back into a draft. None if the marks do not fit."""
        scores, warnings = [draft.candidate.score], _warnings(sentence, draft)
        if draft.text == draft.masked.text:
            return replace(copy(sentence), scores=scores, warnings=warnings)
        attention: Attention | None = None
        if self.details or draft.masked.casing.stressed or needs_attention(sentence):
            (attention,) = yield [Align(draft.masked.text, draft.candidate)]
        final = unmask(draft, sentence.text, self.model, attention)
        if not sentence.marks and not self.details:
            return Rendering(Marked(final.text), scores, (), warnings)
        alignment = align(sentence, draft.masked.rewrite, final.rewrite, final.anchors, attention)
        try:
            marked = place(sentence, final.text, alignment, final.anchors)
        except NoRoomError:
            return None
        return Rendering(marked, scores, _links(alignment) if self.details else (), warnings)

    def _in_pieces_or_as_it_is(
        self, sentence: Marked, pieces: Sequence[Marked] | None
    ) -> Steps[list[Rendering]]:
        if pieces:
            return (yield from self._in_pieces(pieces))
        return [_untranslated(sentence)]

    def _in_pieces(self, pieces: Sequence[Marked]) -> Steps[list[Rendering]]:
        parts = [part for piece in pieces for part in trim(piece)]
        results = yield from together([self._translate_or_copy(part) for part in parts])
        return [
            concatenate(parts, [nth_best(renderings, rank) for renderings in results])
            for rank in range(max(map(len, results)))
        ]

    def _translate_or_copy(self, part: Marked) -> Steps[list[Rendering]]:
        return (yield from self.translate(part)) if has_words(part) else [copy(part)]


def _is_risky(sentence: Marked) -> bool:
    """Whether the sentence is so long that decoding it whole would probably fail."""
    length = len(sentence.text) - sum(span.end - span.start for span in sentence.spans)
    return _LONGEST_SAFE < length <= _LONGEST_WORTH_TOKENISING


def _framings(fault: Fault) -> Iterator[Framing]:
    """The ways to retry after a fault, starting with the one that changes least."""
    yield Framing(whole_beam=True, recase=fault in (Fault.COPIED, Fault.LOOP))
    if fault > Fault.SHORT:
        for style in STYLES:
            yield Framing(style=style, hide_all=True, hide_numbers=True, whole_beam=True)


def _is_worth_more_than_copy(draft: Draft, copied: Draft) -> bool:
    """Whether to prefer a draft to a copy. A word or two may be the same in both languages."""
    if len(copied.text.split()) >= _FEWEST_WORDS_TO_MISS:
        return True
    inflected = draft.text.lower().startswith(copied.text.lower())
    plausible = draft.candidate.score > copied.candidate.score - _PLAUSIBLE_SCORE_GAP
    return plausible and not inflected and 2 * len(draft.text) > len(copied.text)


def _cut_at_once(sentence: Marked, draft: Draft) -> list[Marked] | None:
    """The clauses to translate without a retry, for faults that every hypothesis shares."""
    return cuts.at_clause(sentence) if draft.fault in (Fault.SHORT, Fault.CUT_OFF) else None


def _cut_at_last(sentence: Marked, draft: Draft) -> list[Marked] | None:
    if draft.fault < Fault.SHORT:
        return None
    if pieces := cuts.at_clause(sentence):
        return pieces
    if draft.fault is Fault.SHORT and sentence.text.count(" ") + 1 < _FEWEST_WORDS_TO_HALVE:
        return None
    return cuts.around(sentence, draft.lost) or cuts.anywhere(sentence)


def _untranslated(sentence: Marked) -> Rendering:
    message = f"{excerpt(sentence.text)} could not be translated, and was kept as it is"
    return replace(copy(sentence), warnings=[TextWarning("not_translated", message)])


def _warnings(sentence: Marked, draft: Draft) -> list[TextWarning]:
    quoted = excerpt(sentence.text)
    if draft.fault is Fault.SHORT:
        return [TextWarning("incomplete", f"the translation of {quoted} may leave something out")]
    if draft.fault is Fault.MISSPELT:
        message = f"the translation of {quoted} lacks a character that the model cannot write"
        return [TextWarning("missing_character", message)]
    if draft.fault is Fault.COPIED and len(draft.masked.prose.split()) >= _FEWEST_WORDS_TO_MISS:
        return [TextWarning("not_translated", f"the model gave {quoted} back unchanged")]
    return []


def _links(alignment: Alignment) -> list[Link]:
    """Each target unit with the source unit that it owes most to."""
    return [
        (alignment.source[row.index(max(row))], unit)
        for unit, row in zip(alignment.target, map(list, alignment.weights), strict=True)
    ]
