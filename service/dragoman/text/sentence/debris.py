"""Trims the signs that a model leaves at an answer's edges: "Checkout (em", "Olá,", "- Sim".

Debris that has taken the place of something, as in "abs) (em inglês)", can only be refused.
"""

import re

import regex

from dragoman.text.core.requests import Candidate
from dragoman.text.core.words import LABEL_WORDS, split_words
from dragoman.text.sentence.frames import part_of

_BRACKET = regex.compile(r"\p{Open_Punctuation}")
_QUOTATION_MARK = regex.compile(r"[\p{Quotation_Mark}--['’]]", regex.V1)
_LEFT_OPEN = re.compile(r" ?[(\[（]([^()\[\]（）]*+)$")
_ROUND_BRACKET = re.compile("[()（）]")
_ENDING = re.compile(r"(?<=[^\W\d])\([a-z]{1,3}\)")  # or an argument: "file(s)", "abs(x)"
_PHRASE_IN_BRACKETS = re.compile(r"\(\w++ \w[^()]*+\)")
_WORDS_IN_A_SCRAP = 2  # more after an open bracket may be a long sentence's own words
_LEADING = " -–—,;:.)]|*•·"
_TRAILING = " -–—,;:|/*•·，、"


def without_debris(candidate: Candidate, source: str) -> Candidate:
    """The candidate without the signs at its edges that nothing in the source accounts for."""
    text = candidate.text
    if text[:1].isalnum() and text[-1] == source[-1] != ":" and "(" not in text and "[" not in text:
        return candidate
    start, end = 0, len(text)
    is_label = len(split_words(source)) <= LABEL_WORDS
    scrap = None if _BRACKET.search(source) else _LEFT_OPEN.search(text)
    if scrap and (is_label or len(split_words(scrap[1])) <= _WORDS_IN_A_SCRAP):
        end = scrap.start()
    if is_label and not _QUOTATION_MARK.search(source) and "'" not in source:
        quotes = [found.start() for found in _QUOTATION_MARK.finditer(text, 0, end)]
        if quotes and set(quotes) <= {0, end - 1}:
            start, end = start + (0 in quotes), end - (end - 1 in quotes)
    if is_label and source[0].isalpha():
        start = end - len(text[start:end].lstrip(_LEADING))
    if source[-1].isalnum() or source[-1] in ".!?":
        end = start + len(text[start:end].rstrip(_TRAILING))
    elif text.endswith("::") and not source.endswith("::"):
        end = min(end, len(text.rstrip(":")) + 1)
    return candidate if end - start == len(text) else part_of(candidate, start, end, 0, len(source))


def has_stray_brackets(source: str, output: str) -> bool:
    """Whether a label's answer has half a pair of brackets, or a phrase in those of an ending."""
    if len(split_words(source)) > LABEL_WORDS:
        return False
    if _are_paired(source) and not _are_paired(output):
        return True
    has_only_endings = "(" in source and "(" not in _ENDING.sub("", source)
    return has_only_endings and bool(_PHRASE_IN_BRACKETS.search(output))


def _are_paired(text: str) -> bool:
    depth = 0
    for bracket in _ROUND_BRACKET.findall(text):
        if (depth := depth + (1 if bracket in "(（" else -1)) < 0:
            return False
    return depth == 0
