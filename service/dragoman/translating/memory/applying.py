"""Translates with a memory: what matches comes from there, and only the rest goes to the model.

It works on strings before and after the model's turn, so it is the same for one model, for two
through a pivot language, and for another server.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dragoman.common.languages import normalise_code
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint
from dragoman.formats import inline
from dragoman.formats.cutting import WordsAndGap, cut_sentences, trim
from dragoman.formats.document import Content, Unit, merged, text_of
from dragoman.formats.table import INLINE
from dragoman.formats.text_units import TextUnits
from dragoman.text.core.passages import Mark
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation, Segment
from dragoman.translating.memory.candidates import Candidates
from dragoman.translating.memory.carrying_over import carry_over, searched_text
from dragoman.translating.memory.entries import (
    Entry,
    Memory,
    check_growth,
    match_keys,
    without_codes,
)
from dragoman.translating.memory.segments import Stretch, stretches

Translate = Callable[[Sequence[str], TextOptions], Awaitable[list[DocumentTranslation]]]
_Search = tuple[Stretch, tuple[bytes, ...]]  # a stretch, and the keys under which it may be stored
_Matches = dict[int, tuple[Stretch, Content]]  # translated stretches, by their first sentence


@dataclass
class _PassagePart:
    """Part of a passage: an approved translation, or what the model is to translate."""

    content: Content
    result: DocumentTranslation | None = None
    is_approved: bool = False

    def translation(self, rank: int) -> Content:
        if self.is_approved or not self.result:
            return self.content
        texts = [self.result.text, *self.result.alternatives]
        return inline.restore(texts[min(rank, len(texts) - 1)], self.content) or self.content


@dataclass
class _SearchedText:
    """One text of a request, and the keys under which its stretches may be stored."""

    text: str
    document: TextUnits
    own_key: bytes
    sentences: dict[Unit, list[WordsAndGap]] = field(default_factory=dict)
    searches: dict[Unit, list[_Search]] = field(default_factory=dict)
    runs: dict[Unit, list[_PassagePart]] = field(default_factory=dict)
    result: DocumentTranslation | None = None


async def translate_with_memory(
    memory: Memory,
    texts: Sequence[str],
    source: str,
    target: str,
    options: TextOptions,
    translate: Translate,
) -> list[DocumentTranslation]:
    """A text in which nothing matches is translated just as it would be without a memory.

    The languages are as they were asked for, with their regions.
    """
    found = await off_the_loop(lambda: _search(memory, texts, source, target, options))
    whole = [text for text in found if not text.runs and not text.result]
    rest = [
        (run, inline.spell(run.content, unit.line_end))
        for text in found
        for unit, runs in text.runs.items()
        for run in runs
        if not run.is_approved and text_of(run.content).strip()
    ]

    async def send(strings: list[str], format: str) -> list[DocumentTranslation]:
        return await translate(strings, replace(options, format=format)) if strings else []

    of_whole, of_rest = await all_or_none(
        [
            send([each.text for each in whole], options.format),
            send([s for _, s in rest], INLINE.name),
        ]
    )
    for text, result in zip(whole, of_whole, strict=True):
        text.result = result
    for (run, _), result in zip(rest, of_rest, strict=True):
        run.result = result
    return await off_the_loop(lambda: [text.result or _assemble(text) for text in found])


def _search(
    memory: Memory, texts: Sequence[str], source: str, target: str, options: TextOptions
) -> list[_SearchedText]:
    found = [_read(text, source, target, options) for text in texts]
    keys = {text.own_key for text in found}
    for text in found:
        keys.update(key for each in text.searches.values() for _, own in each for key in own)
    candidates = Candidates(memory, keys, source, target)
    characters, approved = sum(map(len, texts)), 0

    def count(translation: Content) -> None:
        nonlocal approved
        approved += len(text_of(translation))
        check_growth(characters, approved)

    for text in found:
        if options.format == "text" and (entry := _whole_match(text, candidates)):
            count([entry.target])
            text.result = _approved([text.text], [entry.target], options)
            continue
        matches = {unit: _matches(each, candidates, count) for unit, each in text.searches.items()}
        if any(matches.values()):
            text.runs = {
                unit: list(_runs(text.sentences[unit], each, options))
                for unit, each in matches.items()
            }
    return found


def _whole_match(text: _SearchedText, candidates: Candidates) -> Entry | None:
    """An ICU message matches like this, though its branches are passages of their own."""
    entry = next(iter(candidates.under([text.own_key])), None)
    if not entry or entry.source != text.text:
        return None
    parts = (candidates.under(keys) for each in text.searches.values() for _, keys in each)
    return None if any(candidates.suits_better(p[0], entry) for p in parts if p) else entry


def _read(text: str, source: str, target: str, options: TextOptions) -> _SearchedText:
    source, target = normalise_code(source), normalise_code(target)
    document = TextUnits(text, replace(options, split_sentences=False), (source, target))
    result = _SearchedText(text, document, match_keys(source, target, text)[0])
    for unit in document.units:
        if options.split_sentences:
            sentences = cut_sentences(unit.content, source, unit.line_end)
        else:
            sentences = trim(unit.content)
        checkpoint()
        result.sentences[unit] = sentences
        result.searches[unit] = [
            (stretch, match_keys(source, target, searched_text(stretch.words)))
            for stretch in stretches(sentences, unit.line_end)
        ]
    return result


def _matches(
    searches: Sequence[_Search], candidates: Candidates, count: Callable[[Content], None]
) -> _Matches:
    """Longer stretches come first, and so win, except over entries for the right region."""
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
    sentences: Sequence[WordsAndGap], matches: _Matches, options: TextOptions
) -> Iterator[_PassagePart]:
    taken = {index for each, _ in matches.values() for index in range(each.first, each.end)}
    waiting: list[str | Mark] = []
    for index, sentence in enumerate(sentences):
        if index in matches:
            stretch, translation = matches[index]
            yield _PassagePart(merged(waiting))
            result = _approved(stretch.words, translation, options)
            yield _PassagePart(
                [*stretch.before, *translation, *stretch.after], result, is_approved=True
            )
            waiting = list(sentences[stretch.end - 1].gap)
        elif index not in taken:
            waiting += [*sentence.words, *sentence.gap]
    yield _PassagePart(merged(waiting))


def _match(stretch: Stretch, entries: Sequence[Entry]) -> Content | None:
    for entry in entries:
        for form in (entry, without_codes(entry)):
            if translation := carry_over(form, stretch.words):
                return translation
    return None


def _approved(source: Content, translation: Content, options: TextOptions) -> DocumentTranslation:
    segment = Segment(_readable(source), _readable(translation), 0.0, (), from_memory=True)
    is_wanted = options.details or options.quality
    return DocumentTranslation(text_of(translation), segments=(segment,) if is_wanted else ())


def _readable(content: Content) -> str:
    pieces = (n if isinstance(n, str) else n.label or " " * n.width for n in content)
    return " ".join("".join(pieces).split())


def _assemble(text: _SearchedText) -> DocumentTranslation:
    results = [(unit, run.result) for unit, runs in text.runs.items() for run in runs if run.result]

    def write(rank: int) -> str:
        return text.document.write(
            {
                unit: [node for run in runs for node in run.translation(rank)]
                for unit, runs in text.runs.items()
            }
        )

    best = write(0)
    warnings = [*text.document.warnings]
    warnings += [replace(w, place=unit.place) for unit, each in results for w in each.warnings]
    ranks = range(1, 1 + max(len(each.alternatives) for _, each in results))
    _, *alternatives = dict.fromkeys([best, *map(write, ranks)])
    return DocumentTranslation(
        best,
        tuple(alternatives),
        tuple(dict.fromkeys(warnings)),
        tuple(segment for _, each in results for segment in each.segments),
        checks=tuple(check for _, each in results for check in each.checks),
        models=tuple(dict.fromkeys(model for _, each in results for model in each.models)),
    )
