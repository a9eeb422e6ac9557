"""A memory's entries in the form in which serving shows text to a model.

    Delete <b>%(name)s</b>? This is final.    ->    Delete X1?  |  This is final.

A model never meets a tag, a placeholder or a second sentence, so learning them would be no use.
"""

from collections.abc import Iterator
from dataclasses import replace

from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.text.core.marked import Kind, Marked
from dragoman.text.core.requests import Model
from dragoman.text.core.rewriting import Edit, Rewrite
from dragoman.text.glossary import Glossary
from dragoman.text.languages.typography import simplify
from dragoman.text.options import TextOptions
from dragoman.text.sentence.masking import Framing, mask
from dragoman.translating.split_document import SplitDocument
from dragoman.translating.translators.lexicon import OpenLexicon, VocabularyLexicon

_ANY_LENGTH = 2**31
_NO_GLOSSARY = Glossary(None)
# By sentence if the two sides have as many, or else as a whole.
_WAYS_TO_CUT = (
    TextOptions(split_at_newlines=False),
    TextOptions(split_at_newlines=False, split_sentences=False),
)


class EntryShaper:
    def __init__(self, bundle: Bundle | None, source: str, target: str) -> None:
        """Shape entries for a bundle or, without one, for a new model that can spell anything."""
        self._model = Model(OpenLexicon(source), OpenLexicon(target), _ANY_LENGTH)
        if bundle:
            self._model = replace(
                self._model,
                source=VocabularyLexicon(bundle.source_vocabulary, source),
                target=VocabularyLexicon(bundle.target_vocabulary, target),
            )
        self._reverse = Model(self._model.target, self._model.source, _ANY_LENGTH)

    def shape(self, source: str, target: str) -> Iterator[tuple[str, str]]:
        """An entry's sentence pairs, but for those whose two sides differ in placeholders."""
        for options in _WAYS_TO_CUT:
            try:
                sources = SplitDocument(source, options, self._model, _NO_GLOSSARY).sentences
                targets = SplitDocument(target, options, self._reverse, _NO_GLOSSARY).sentences
            except InputError:  # serving would refuse it too
                return
            if len(sources) == len(targets):
                yield from filter(None, map(self._with_stand_ins, sources, targets))
                return

    def _with_stand_ins(self, source: Marked, target: Marked) -> tuple[str, str] | None:
        masked = mask(source, self._model, Framing())
        if masked.casing.all_capitals:  # it is shown in ordinary case, in which we lack the target
            return None
        unclaimed, edits = list(target.spans), []
        for stand_in in masked.stand_ins:
            if not stand_in.hidden:
                continue
            same = (s for s in unclaimed if target.text[s.start : s.end] == stand_in.restored)
            if not (span := next(same, None)):
                return None
            unclaimed.remove(span)
            shown = " " * stand_in.glued_left + stand_in.expected + " " * stand_in.glued_right
            edits.append(Edit(span.start, span.end, shown))
        if any(span.kind is Kind.HIDDEN for span in unclaimed):
            return None
        edits += simplify(target.outside_spans("\0"), self._model.target)
        return masked.text, " ".join(Rewrite(target.text, sorted(edits)).text.split())
