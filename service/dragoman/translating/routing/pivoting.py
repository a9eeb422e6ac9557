"""Joins two translations, into English and out of it, so that they look like one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.results import Segment
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.split_document import Source


def first_leg_options(options: TextOptions) -> TextOptions:
    """Ask the first leg for no alternatives, since only its best text goes on."""
    return replace(options, alternatives=0, custom_instructions=())  # these are for the last text


def second_leg_options(options: TextOptions, originals: Iterable[str], source: str) -> TextOptions:
    """Make the second leg keep the glossary's target terms, which the first has put in."""
    if not options.glossary:
        return options
    # Only terms in use: a German "Gift" that nobody asked for must not freeze an English "gift".
    glossary = Glossary(options.glossary)
    found = (
        span for text in originals for span, _ in glossary.find(" ".join(text.split()), source)
    )
    used = {term.casefold(): term for span in found if (term := span.replacement)}
    return replace(options, glossary={term: term for term in used.values()})


def second_leg_source(source: Source, first: DocumentTranslation) -> Source:
    return first.text if isinstance(source, str) else replace(source, content=first.contents[0])


def join_legs(first: DocumentTranslation, second: DocumentTranslation) -> DocumentTranslation:
    segments = (_chain(*runs) for runs in _matching_runs(first.segments, second.segments))
    warnings = dict.fromkeys(first.warnings + second.warnings)
    return replace(
        second,
        warnings=tuple(warnings),
        segments=tuple(segments),
        checks=first.checks + second.checks,
        models=tuple(dict.fromkeys(first.models + second.models)),
        log_probabilities=(),  # neither model has seen both ends
    )


def _matching_runs(
    first: Sequence[Segment], second: Sequence[Segment]
) -> Iterator[tuple[Segment, Segment]]:
    """Pair up the legs' segments, merging them where the two split the English differently."""
    pending = iter(second)
    written: list[Segment] = []
    read: list[Segment] = []
    unread = 0  # characters of English, since a boundary may fall inside a word
    for segment in first:
        written.append(segment)
        unread += _visible_length(segment.translation)
        while unread > 0 and (following := next(pending, None)):
            read.append(following)
            unread -= _visible_length(following.source)
        if unread == 0:
            yield _merge(written), _merge(read)
            written, read = [], []
    read.extend(pending)
    if written or read:
        yield _merge(written), _merge(read)


def _visible_length(text: str) -> int:
    return sum(map(len, text.split()))


def _merge(segments: Sequence[Segment]) -> Segment:
    alignment: list[tuple[int, int]] = []
    offsets: list[tuple[int, int, int, int]] = []
    source_words = target_words = source_at = target_at = 0
    for segment in segments:
        alignment += [(i + source_words, j + target_words) for i, j in segment.alignment]
        offsets += [
            (a + source_at, b + source_at, c + target_at, d + target_at)
            for a, b, c, d in segment.offsets
        ]
        source_at += len(segment.source) + 1
        target_at += len(segment.translation) + 1
        source_words += len(segment.source.split())
        target_words += len(segment.translation.split())
    return Segment(
        source=" ".join(segment.source for segment in segments),
        translation=" ".join(segment.translation for segment in segments),
        score=sum(segment.score for segment in segments),
        alignment=tuple(alignment),
        offsets=tuple(offsets),
        model=", ".join(dict.fromkeys(each.model for each in segments if each.model)) or None,
        warnings=tuple(warning for each in segments for warning in each.warnings),
    )


def _chain(first: Segment, second: Segment) -> Segment:
    """Link two words where both are aligned with the same English word."""
    targets = defaultdict(list)
    if first.translation.split() == second.source.split():
        for english, target in second.alignment:
            targets[english].append(target)
    links = {(source, target) for source, english in first.alignment for target in targets[english]}
    offsets = {
        (*into[:2], *out[2:])
        for into in (first.offsets if first.translation == second.source else ())
        for out in second.offsets
        if into[2] < out[1] and out[0] < into[3]
    }
    return Segment(
        source=first.source,
        translation=second.translation,
        score=first.score + second.score,
        alignment=tuple(sorted(links)),
        offsets=tuple(sorted(offsets)),
        model="+".join(filter(None, (first.model, second.model))) or None,
        warnings=first.warnings + second.warnings,
    )
