"""Tells the varieties of a language apart, such as pt-BR and pt-PT, and chooses among them."""

from enum import IntEnum
from functools import lru_cache

from babel.core import get_global

from dragoman.common.languages import standard_tag


class Fit(IntEnum):
    """How well an entry's language serves the variety that was asked for."""

    OTHER_SCRIPT = 0  # sr-Cyrl for sr-Latn, which is no match
    OTHER_REGION = 1  # pt-PT for pt-BR
    NO_REGION = 2  # pt for pt-PT
    IMPLIED = 3  # de-DE for de, or zh-CN for zh-Hans
    SAME = 4


@lru_cache(maxsize=256)
def variety_of(source: str, target: str) -> str:
    """An entry's languages in one spelling, such as "en pt-BR". Databases hold this."""
    return f"{standard_tag(source)} {standard_tag(target)}"


def names_variety(code: str) -> bool:
    return "-" in standard_tag(code)


@lru_cache(maxsize=1024)
def fit(offered: str, asked: str) -> Fit:
    """Both are codes of one language."""
    offered, asked = standard_tag(offered), standard_tag(asked)
    if offered == asked:
        return Fit.SAME
    (script, region), (asked_script, _) = _stated(offered), _stated(asked)
    if script and asked_script and script != asked_script:
        return Fit.OTHER_SCRIPT
    if _likely(offered) == _likely(asked):
        return Fit.IMPLIED
    return Fit.OTHER_REGION if region else Fit.NO_REGION


def _stated(tag: str) -> tuple[str, str]:
    """The script and the region, each of which may be empty."""
    subtags = tag.split("-")[1:]
    script = next((each for each in subtags if len(each) == 4), "")
    return script, next((each for each in subtags if len(each) < 4), "")


def _likely(tag: str) -> tuple[str, str]:
    """The script and the region, from CLDR where the tag leaves them out."""
    likely = get_global("likely_subtags")
    full = likely.get(tag.replace("-", "_")) or likely.get(tag.partition("-")[0], "")
    stated, implied = _stated(tag), _stated(full.replace("_", "-"))
    return stated[0] or implied[0], stated[1] or implied[1]
