"""Tells which source a person has translated, if both have changed since the last run.

The files do not say whether a correction came before its source's change, or with it. But the
model's translations of the two sources differ in some words, and the person's text takes a side.
All arguments are the words of a `Sketch`. `python -m benchmarks.pairing` measures these rules.
"""

from dragoman.translating.pairing.sketch import likeness

_ODDS_FOR_THE_NEW = 2  # an edit leaves the rest of the old text alone, though the model would not
_WORDS_TO_JUDGE = 10
_LEAST_LIKENESS = 0.1


def sides_with_the_old(text: int, old: int, new: int) -> bool:
    retained, gained = text & old & ~new, text & new & ~old
    return retained.bit_count() > _ODDS_FOR_THE_NEW * gained.bit_count()


def is_no_step_towards(text: int, before: int, new: int) -> bool:
    """Judge by the edit alone, where the model has never translated the old source."""
    return bool(before) and not (text & new & ~before or before & ~text & ~new)


def has_none_of_the_news(text: int, old: int, new: int) -> bool:
    return bool(new & ~old) and not text & new & ~old


def is_unlike(text: int, draft: int) -> bool:
    """Whether two texts have too little in common to translate one source."""
    return draft.bit_count() >= _WORDS_TO_JUDGE and likeness(text, draft) < _LEAST_LIKENESS
