"""Finds the passages of a text or file that are in another language than the rest.

`python -m benchmarks.quality.mixed_languages` measures how many are found, and how many wrongly.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial

from dragoman.common.languages import language_name
from dragoman.text.detection import clear_language, language_odds
from dragoman.text.results import TextWarning

SHORTEST_CLEAR = 24  # bytes of UTF-8. Shorter passages are labels, names or borrowed phrases
# The odds against the main language that a doubtful passage needs, by how many of its two clear
# neighbours are in the other language.
_NEEDED_ODDS = {1: 10, 2: 3}


def passage_languages(passages: Sequence[str], main: str, served: Collection[str]) -> list[str]:
    """Give each passage its own language where that is clear, and otherwise its neighbours'."""
    judge = cache(partial(clear_language, served=served, least_bytes=SHORTEST_CLEAR))
    clear = list(map(judge, passages))
    if set(clear) <= {main, None}:
        return [main] * len(passages)
    before, after = _last_clear(clear), _last_clear(reversed(clear))[::-1]
    return [
        own or _beside(passage, [previous, following], main)
        for passage, own, previous, following in zip(passages, clear, before, after, strict=True)
    ]


def chief_source(passages: Sequence[str], languages: Sequence[str], main: str, target: str) -> str:
    """The main language or, if that is the target, the one that most is to be translated from."""
    if main != target:
        return main
    sizes: Counter[str] = Counter()
    for passage, language in zip(passages, languages, strict=True):
        sizes[language] += len(passage)
    return next((language for language, _ in sizes.most_common() if language != target), main)


def no_model_warning(language: str) -> TextWarning:
    name = language_name(language)
    message = f"a passage in {name} was left as it is, since no model for that is at hand"
    return TextWarning("not_translated", message)


def _last_clear(languages: Iterable[str | None]) -> list[str | None]:
    last = None
    return [last := language or last for language in languages]


def _beside(passage: str, neighbours: Sequence[str | None], main: str) -> str:
    """Choose for a doubtful passage between the main language and those of its neighbours."""
    others = Counter(language for language in neighbours if language and language != main)
    margins = {
        language: language_odds(passage, language, main) / _NEEDED_ODDS[count]
        for language, count in others.items()
    }
    return max(
        (each for each in margins if margins[each] > 1), key=margins.__getitem__, default=main
    )
