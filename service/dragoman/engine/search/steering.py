"""Steers one sentence's search: with required phrases, a ban on repeats, or a grammar.

A hypothesis that has written a required phrase scores worse than one that has not, so plain ranking
would drop it. As in Post and Vilar's dynamic beam allocation, hypotheses compete only with those
that have made the same progress, and each level of progress gets a place in the beam.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from dragoman.engine.tasks import SearchOptions, Tokens

# How many of a row's best tokens are searched for a required one. It is the same in every batch.
STEERED_CANDIDATES = 32


class Beam(NamedTuple):
    number: int
    log_prob: float
    history: Tokens
    next_log_probs: dict[int, float]  # of its best next tokens, best first


class Extension(NamedTuple):
    log_prob: float  # of the whole hypothesis
    token: int
    beam: int


class _Progress(NamedTuple):
    tokens: int  # of required phrases, written or begun
    next_tokens: frozenset[int]  # those that would begin or continue a missing phrase


def rank_extensions(beams: Sequence[Beam], options: SearchOptions, end_id: int) -> list[Extension]:
    """Rank extensions: the best of each level of progress, then the second best, and so on."""
    extensions = [each for beam in beams for each in _extend(beam, options, end_id)]
    extensions.sort(key=lambda each: -each[0].log_prob)
    seen: Counter[int] = Counter()
    ranks = []
    for _, level in extensions:
        ranks.append(seen[level])
        seen[level] += 1
    if extensions:
        # There may be more levels than places. The best and the furthest are sure of one.
        levels = [level for _, level in extensions]
        ranks[0] = ranks[levels.index(max(levels))] = -1
    order = sorted(range(len(extensions)), key=ranks.__getitem__)
    return [extensions[index][0] for index in order]


def _extend(beam: Beam, options: SearchOptions, end_id: int) -> Iterator[tuple[Extension, int]]:
    """The beam's allowed extensions, each with its progress."""
    wanted = _progress(beam.history, options.required).next_tokens
    forbidden = _repeats(beam.history, options.no_repeat_ngram) - wanted
    if wanted:
        forbidden.add(end_id)
    offered = beam.next_log_probs
    if options.grammar:
        offered = _grammatical(offered, options.grammar(beam.history))
    allowed = [token for token in offered if token not in forbidden][: options.beam_size + 1]
    # The model would stop here, so this is the last chance for what is missing, however unlikely.
    is_last_chance = next(iter(offered)) == end_id
    allowed += sorted(t for t in wanted if t not in allowed and (t in offered or is_last_chance))
    least = min(offered.values())  # a bound on the score of any token that is not offered
    for token in allowed:
        level = _progress((*beam.history, token), options.required).tokens
        yield Extension(beam.log_prob + offered.get(token, least), token, beam.number), level


def _grammatical(offered: dict[int, float], allowed: Set[int]) -> dict[int, float]:
    """The offers that a grammar allows. With none, one of its tokens gets the least score seen."""
    kept = {token: log_prob for token, log_prob in offered.items() if token in allowed}
    return kept or {min(allowed): min(offered.values())}


def _repeats(history: Tokens, ngram: int) -> set[int]:
    """The tokens that would complete a run of `ngram` for the second time."""
    starts = range(len(history) - ngram + 1) if ngram else ()
    ending = history[len(history) - ngram + 1 :]
    return {history[at + ngram - 1] for at in starts if history[at : at + ngram - 1] == ending}


def _progress(history: Tokens, required: Sequence[Sequence[Tokens]]) -> _Progress:
    """Measure how much of the required phrases is written. A token counts for one phrase only."""
    missing = list(required)
    written = position = unclaimed = 0
    while missing and position < len(history):
        matches = [
            (len(spelling), index)
            for index, spellings in enumerate(missing)
            for spelling in spellings
            if history[position : position + len(spelling)] == spelling
        ]
        if matches:
            length, index = max(matches)
            del missing[index]
            written += length
            position = unclaimed = position + length
        else:
            position += 1

    tail = history[unclaimed:]
    begun = [
        (length, spelling[length])
        for spellings in missing
        for spelling in spellings
        for length in range(min(len(spelling) - 1, len(tail)) + 1)
        if tail[len(tail) - length :] == spelling[:length]
    ]
    longest = max((length for length, _ in begun), default=0)
    return _Progress(written + longest, frozenset(token for _, token in begun))
