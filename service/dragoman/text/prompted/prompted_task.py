"""Translates one sentence with a large model: shows it in numbered tags, and checks the reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering, concatenate, copy
from dragoman.text.core.requests import Decode, Model, Steps, together
from dragoman.text.core.words import excerpt
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.prepare.segmenting import trim
from dragoman.text.prepare.spans import protect
from dragoman.text.prompted.numbered_tags import TagError, TaggedSentence
from dragoman.text.prompted.reply_checks import ReplyFault, clean, find_fault
from dragoman.text.results import TextWarning
from dragoman.text.sentence import cuts
from dragoman.text.sentence.sentence_task import has_words
from dragoman.text.tags.breaks import NoRoomError

_MOST_TAGS = 64
_CHECK_PREFIX = "reply_"


@dataclass(frozen=True)
class PromptedTask:
    model: Model
    examples: tuple[tuple[str, str], ...] = ()  # approved translations of similar sentences

    def translate(self, sentence: Marked) -> Steps[list[Rendering]]:
        """Return one rendering: the translation, or a copy with a warning. See `rejection`."""
        too_long = self.model.source.count_tokens(sentence.text) > self.model.max_source_tokens
        if too_long or len(sentence.marks) + len(sentence.spans) > _MOST_TAGS:
            pieces = cuts.anywhere(sentence) or cuts.at_tags(sentence)
            return [(yield from self._in_pieces(sentence, pieces))]
        try:
            outcome = yield from self._attempt(TaggedSentence(sentence))
            if outcome is ReplyFault.TERM:
                outcome = yield from self._attempt(TaggedSentence(sentence, hide_words=True))
        except NoRoomError:  # too few words for its line ends
            return [(yield from self._in_pieces(sentence, cuts.at_breaks(sentence)))]
        return [_rejected(sentence, outcome) if isinstance(outcome, ReplyFault) else outcome]

    def retranslate(
        self, sentence: Marked, options: TextOptions, glossary: Glossary
    ) -> Steps[list[Rendering]]:
        """Translate a sentence that was prepared for another model, which may have hidden more."""
        bare, hashtags = Marked(sentence.text, sentence.marks), not options.translate_hashtags
        protected = protect(bare, self.model, glossary, hashtags=hashtags)
        return (yield from self._translate_or_copy(protected))

    def _attempt(self, tagged: TaggedSentence) -> Steps[Rendering | ReplyFault]:
        (candidates,) = yield [Decode(tagged.text, examples=self.examples)]
        if not candidates:
            return ReplyFault.NO_REPLY
        reply = clean(candidates[0].text, tagged.text)
        if any(reply.split() == translation.split() for _, translation in self.examples):
            # That is another sentence's translation, unless the model also writes it unprompted.
            return (yield from replace(self, examples=())._attempt(tagged))
        if fault := find_fault(tagged.text, candidates[0], reply, tagged.words, self.model):
            return fault
        try:
            return Rendering(tagged.restore(reply))
        except TagError:
            return ReplyFault.TAGS

    def _in_pieces(self, sentence: Marked, pieces: Sequence[Marked] | None) -> Steps[Rendering]:
        if not pieces:
            return _rejected(sentence, ReplyFault.TAGS)
        parts = [part for piece in pieces for part in trim(piece)]
        results = yield from together([self._translate_or_copy(part) for part in parts])
        return concatenate(parts, [renderings[0] for renderings in results])

    def _translate_or_copy(self, part: Marked) -> Steps[list[Rendering]]:
        return (yield from self.translate(part)) if has_words(part) else [copy(part)]


def rejection(rendering: Rendering) -> ReplyFault | None:
    """Say why a rendering, or a part of it, is only a copy of its source."""
    names = (name for name, _ in rendering.checks if name.startswith(_CHECK_PREFIX))
    return next((ReplyFault[name.removeprefix(_CHECK_PREFIX).upper()] for name in names), None)


def _rejected(sentence: Marked, fault: ReplyFault) -> Rendering:
    message = f"{excerpt(sentence.text)} was kept as it is, as the model's reply {fault.value}"
    return replace(
        copy(sentence),
        warnings=[TextWarning("not_translated", message)],
        checks=[(_CHECK_PREFIX + fault.name.lower(), "warned")],
    )
