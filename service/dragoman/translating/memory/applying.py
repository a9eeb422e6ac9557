"""Translates with a memory: what matches comes from there, and only the rest goes to the model.

It looks up the sentences that were split for the model, and passes the others on as they are.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from dragoman.common.languages import normalise_code
from dragoman.common.pairs import Pair
from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint
from dragoman.formats.document import Unit
from dragoman.text.core.content import Content, merged, readable, text_of
from dragoman.text.core.requests import Model
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.results import Segment
from dragoman.translating.memory.candidates import Candidates
from dragoman.translating.memory.carrying_over import carry_over, searched_text
from dragoman.translating.memory.entries import (
    Entry,
    Memory,
    check_growth,
    match_keys,
    normalise,
    without_codes,
)
from dragoman.translating.memory.segments import Sentence, Stretch, stretches, whole_sentences
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.split_document import Source, SplitDocument, plain_text
from dragoman.translating.translators.lexicon import OpenLexicon

Translate = Callable[[Sequence[Source | SplitDocument]], Awaitable[list[DocumentTranslation]]]
_Search = tuple[Stretch, tuple[bytes, ...]]  # a stretch, and the keys under which it may be stored
_Matches = dict[int, tuple[Stretch, Content]]  # translated stretches, by their first sentence
_Run = SplitDocument | DocumentTranslation  # sentences for the model, or an approved translation


@dataclass
class _SearchedText:
    """One text of a request, and the keys under which its stretches may be stored."""

    split: SplitDocument
    own_key: bytes
    sentences: dict[Unit, list[Sentence]] = field(default_factory=dict)
    searches: dict[Unit, list[_Search]] = field(default_factory=dict)
    runs: dict[Unit, list[_Run]] = field(default_factory=dict)  # if a part of it has matched
    result: DocumentTranslation | None = None  # if all of it has

    def for_the_model(self) -> list[SplitDocument]:
        runs = [run for each in self.runs.values() for run in each]
        if runs or self.result:
            return [run for run in runs if isinstance(run, SplitDocument)]
        return [self.split]


async def translate_with_memory(
    memory: Memory,
    texts: Sequence[Source],
    languages: Pair,
    options: TextOptions,
    translate: Translate,
    model: Model | None = None,
) -> list[DocumentTranslation]:
    """Take what matches from the memory, and have `translate` do the rest.

    The languages are as they were asked for, with their regions. `model` is the first that
    `translate` uses, if that is at hand.
    """
    codes = normalise_code(languages[0]), normalise_code(languages[1])
    first = model or Model(OpenLexicon(codes[0]), OpenLexicon(codes[1]), max_source_tokens=0)
    is_direct = normalise_code(first.target.language) == codes[1]

    def search() -> list[_SearchedText]:
        glossary, read_for = Glossary(options.glossary), None if is_direct else codes
        split = (SplitDocument(text, options, first, glossary, read_for) for text in texts)
        return _search(memory, [_keys_of(each, codes) for each in split], languages, options)

    found = await off_the_loop(search)
    rest = [each for text in found for each in text.for_the_model()]
    # Markup that was read for the target names that language, and so cannot pass through English.
    sent = [each if is_direct or each.document is None else each.source for each in rest]
    results = dict(zip(rest, await translate(sent) if rest else (), strict=True))
    return await off_the_loop(lambda: [_assemble(text, results) for text in found])


def _keys_of(split: SplitDocument, languages: Pair) -> _SearchedText:
    text = _SearchedText(split, match_keys(*languages, plain_text(split.source))[0])
    for each in split.units:
        checkpoint()
        text.sentences[each.unit] = sentences = whole_sentences(each.sentences)
        text.searches[each.unit] = [
            (stretch, match_keys(*languages, searched_text(stretch.words)))
            for stretch in stretches(sentences)
        ]
    return text


def _search(
    memory: Memory, found: list[_SearchedText], languages: Pair, options: TextOptions
) -> list[_SearchedText]:
    keys = {text.own_key for text in found}
    for text in found:
        keys.update(key for each in text.searches.values() for _, own in each for key in own)
    candidates = Candidates(memory, keys, *languages)
    characters, approved = sum(len(plain_text(text.split.source)) for text in found), 0

    def count(translation: Content) -> None:
        nonlocal approved
        approved += len(text_of(translation))
        check_growth(characters, approved)

    for text in found:
        source = text.split.source
        format = options.format if isinstance(source, str) else source.syntax
        if format == "text" and (entry := _whole_match(text, candidates)):
            count([entry.target])
            whole = Stretch(0, 0, (), [entry.source], ())
            text.result = replace(_approved(whole, [entry.target], options), text=entry.target)
            continue
        matches = {unit: _matches(each, candidates, count) for unit, each in text.searches.items()}
        if any(matches.values()):
            text.runs = {u: list(_runs(text, u, each, options)) for u, each in matches.items()}
    return found


def _whole_match(text: _SearchedText, candidates: Candidates) -> Entry | None:
    """Find an entry for the very text, such as an ICU message with all its branches."""
    source = plain_text(text.split.source)
    spelled_alike = (
        each
        for each in candidates.under([text.own_key])
        if normalise(each.source) == normalise(source)
    )
    if not (entry := next(spelled_alike, None)) or entry.source != source:
        return None
    parts = (candidates.under(keys) for each in text.searches.values() for _, keys in each)
    return None if any(candidates.suits_better(p[0], entry) for p in parts if p) else entry


def _matches(
    searches: Sequence[_Search], candidates: Candidates, count: Callable[[Content], None]
) -> _Matches:
    """Match stretches that do not overlap. A longer one wins, except over the right region."""
    matches: _Matches = {}
    taken: set[int] = set()
    found = [
        (stretch, entries) for stretch, keys in searches if (entries := candidates.under(keys))
    ]
    for last_resort in (False, True):
        for stretch, entries in found:
            sentences = range(stretch.first, stretch.end)
            usable = [each for each in entries if candidates.is_last_resort(each) == last_resort]
            if taken.isdisjoint(sentences) and (translation := _match(stretch, usable)):
                count(translation)
                matches[stretch.first] = stretch, translation
                taken.update(sentences)
    return matches


def _runs(
    text: _SearchedText, unit: Unit, matches: _Matches, options: TextOptions
) -> Iterator[_Run]:
    """Divide a unit into approved translations, and the runs of sentences between them."""
    sentences, position = text.sentences[unit], 0
    for first in [*sorted(matches), len(sentences)]:
        if pieces := [piece for each in sentences[position:first] for piece in each.pieces]:
            yield text.split.part(unit, pieces)
        if first in matches:
            yield _approved(*matches[first], options)
            position = matches[first][0].end


def _match(stretch: Stretch, entries: Sequence[Entry]) -> Content | None:
    for loosely, entry in product((False, True), entries):
        for form in (entry, without_codes(entry)):
            if translation := carry_over(form, stretch.words, loosely=loosely):
                return translation
    return None


def _approved(stretch: Stretch, translation: Content, options: TextOptions) -> DocumentTranslation:
    segment = Segment(readable(stretch.words), readable(translation), 0.0, (), from_memory=True)
    return DocumentTranslation(
        "",
        segments=(segment,) if options.wants_segments else (),
        contents=([*stretch.before, *translation, *stretch.after],),
    )


def _assemble(
    text: _SearchedText, translated: dict[SplitDocument, DocumentTranslation]
) -> DocumentTranslation:
    if not text.runs:
        return text.result or translated[text.split]
    runs = {
        unit: [translated[run] if isinstance(run, SplitDocument) else run for run in own]
        for unit, own in text.runs.items()
    }
    results = [result for own in runs.values() for result in own]
    ranked = [
        {
            unit: merged(n for run in own for n in run.contents[min(rank, len(run.contents) - 1)])
            for unit, own in runs.items()
        }
        for rank in range(max(len(result.contents) for result in results))
    ]
    warnings = [
        text.split.placed(replace(warning, place=""), unit)
        for unit, own in runs.items()
        for result in own
        for warning in result.warnings
    ]
    return text.split.write(
        ranked,
        warnings,
        segments=tuple(segment for each in results for segment in each.segments),
        checks=tuple(check for each in results for check in each.checks),
        models=tuple(dict.fromkeys(model for each in results for model in each.models)),
    )
