"""Shows a model a short string within quotes or a list, and takes its answer out again.

Alone, a word or two look like a scrap of a web page, and a model completes the scrap. A frame shows
where the string ends. It has no words, so that it serves every language.
"""

import re
from dataclasses import replace
from enum import Enum, auto
from itertools import count, islice

import numpy as np

from dragoman.text.core.requests import Attention, Candidate

_QUOTES = '"“”„«»「」'
_QUOTED = re.compile(rf"[{_QUOTES} ]*+(?P<text>[^{_QUOTES}]+?) ?[{_QUOTES}]*+(?P<stop>[.!?…。]*+)")
_COMMA = " ?[,，、،] ?"


class Frame(Enum):
    QUOTES = auto()  # "Dallas"
    LIST = auto()  # X1, Dallas, X2.

    def around(self, text: str) -> str:
        return text.rstrip(",").join(self._sides(text))

    def within(self, candidate: Candidate, text: str) -> Candidate | None:
        """The translation of `text` in that of its frame. None if the frame did not come back."""
        if self is Frame.QUOTES:
            found = _QUOTED.fullmatch(candidate.text)
        else:
            first, last = _neighbours(text)
            pattern = rf"{first}{_COMMA}(?P<text>.+?)(?:{_COMMA}|(?<=[.!?:]) ){last}\W?(?P<stop>)"
            found = re.fullmatch(pattern, candidate.text)
        if not found or any(name in found["text"] for name in _neighbours(text)):
            return None
        inner = part_of(candidate, *found.span("text"), len(self._sides(text)[0]), len(text))
        if text.endswith(","):  # which the frame left out
            bare = text.rstrip(", ")
            added = ", " if bare.endswith(".") else ",. "
            return replace(inner, text=inner.text.rstrip(added) + text[len(bare) :])
        # Some languages put the full stop after the closing quote.
        has_own_stop = found["stop"] and found["text"][-1].isalnum() and not text[-1].isalnum()
        return replace(inner, text=inner.text + found["stop"]) if has_own_stop else inner

    def _sides(self, text: str) -> tuple[str, str]:
        if self is Frame.QUOTES:
            return '"', '"'
        first, last = _neighbours(text)
        return f"{first}, ", f", {last}."


def part_of(
    candidate: Candidate, start: int, end: int, source_start: int, source_length: int
) -> Candidate:
    """Cut a candidate down to `text[start:end]`, as the translation of a part of its source."""
    if attention := candidate.attention:
        source = np.clip(attention.source - source_start, 0, source_length)
        target = np.clip(attention.target - start, 0, end - start)
        columns, rows = source[:, 0] < source[:, 1], target[:, 0] < target[:, 1]
        weights = attention.weights[rows][:, columns]
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        attention = Attention(source[columns], target[rows], weights)
    return replace(candidate, text=candidate.text[start:end], attention=attention)


def _neighbours(text: str) -> list[str]:
    """Two stand-ins that the text does not use."""
    return list(islice((name for n in count(1) if (name := f"X{n}") not in text), 2))
