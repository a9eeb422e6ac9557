"""Reads the numbers that a text gives without digits: "twelve", "terceira", "XIX"."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from dragoman.common.languages import standard_tag
from dragoman.text.core.words import split_words
from dragoman.text.languages import cldr

# Others are read as their parts, so a translation that spells one out is made again.
_SPELT = (*range(100), *range(100, 1001, 100))
_LONGEST = 4  # words, as in "quatre-vingt-dix-sept"
_SHORTEST_STEM = 4  # letters
_ROMAN = re.compile(r"(?<![A-Za-z])(?=[IVX]{2}|[VX])(X{0,3})(IX|IV|V?I{0,3})(?![A-Za-z])")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


def read_numerals(text: str, language: str) -> Counter[int]:
    """Count the values of a text's numerals. "Two million" counts as 2,000,000."""
    words, numerals = split_words(text.lower()), _numerals(language)
    values = Counter(10 * len(x) + _ROMAN_UNITS.index(rest) for x, rest in _ROMAN.findall(text))
    start = 0
    while start < len(words):
        ends = range(min(start + _LONGEST, len(words)), start, -1)
        if not (end := next((end for end in ends if tuple(words[start:end]) in numerals), 0)):
            start += 1
            continue
        value = numerals[tuple(words[start:end])]
        scale = cldr.scale_words(language).get("".join(words[end : end + 1]))
        values[value * (scale or 1)] += 1
        start = end + bool(scale)
    return values


def has_derived_ordinal(text: str, value: int, language: str) -> bool:
    """Whether a word is built on an ordinal, as "terceiros" and "Drittanbieter" are on a third."""
    ordinals = _numerals(language, "spellout-ordinal")
    stems = [words[0][:-1] for words, n in ordinals.items() if n == value and not words[1:]]
    starts = tuple(stem for stem in stems if len(stem) >= _SHORTEST_STEM)
    words = split_words(text.lower())
    return any(word.startswith(starts) and (word,) not in _numerals(language) for word in words)


@cache
def _numerals(language: str, kind: str = "spellout") -> Mapping[tuple[str, ...], int]:
    """CLDR's cardinals and ordinals in every gender and case, as words. Empty if it has none."""
    tag, known = standard_tag(language).replace("-", "_"), RbnfEngine.get_supported_languages()
    if not (name := next((name for name in (tag, tag.partition("_")[0]) if name in known), None)):
        return {}
    engine = RbnfEngine.for_language(name)
    numerals: dict[tuple[str, ...], int] = {("a",): 1, ("an",): 1} if name == "en" else {}
    public = [n for n, rules in engine.rulesets.items() if kind in n and not rules.is_private]
    for ruleset, value in ((ruleset, value) for ruleset in public for value in _SPELT):
        with suppress(RbnfError):
            spelt = "".join(engine.iter_format_number(value, ruleset)).replace("\u00ad", "")
            if spelt and not any(map(str.isdigit, spelt)):
                numerals[tuple(split_words(spelt.lower()))] = value
    return numerals
