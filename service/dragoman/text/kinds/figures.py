"""Finds amounts, dates and times, and what each has to become."""

import re
from functools import cache

from dragoman.common.turns import checkpoint
from dragoman.text.core.marked import Span
from dragoman.text.core.requests import Model
from dragoman.text.kinds.row import Figure
from dragoman.text.kinds.table import FIGURES

_DIGITS = re.compile("[0-9](?:.*[0-9])?", re.DOTALL)
_BEFORE, _AFTER = 16, 64  # characters beside its digits that a figure's pattern may look at


def find_figures(text: str, model: Model, *, alone: bool = False) -> list[Span]:
    """Find the figures of a sentence, or those that stand `alone`, in order."""
    if not (digits := _DIGITS.search(text)):
        return []
    within = max(digits.start() - _BEFORE, 0), digits.end() + _AFTER
    rows = (row for row in FIGURES if row.stands_alone == alone)
    found = [span for row in rows for span in find_figure(row, text, model, within)]
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: span.start):
        if not spans or spans[-1].end <= span.start:
            spans.append(span)
    return spans


def find_figure(row: Figure, text: str, model: Model, within: tuple[int, int]) -> list[Span]:
    spans = []
    for found in _pattern(row, model.source.language).finditer(text, *within):
        checkpoint()
        if span := row.write(found, model):
            spans.append(span)
    return spans


@cache
def _pattern(row: Figure, language: str) -> re.Pattern[str]:
    return re.compile(row.look(language), re.VERBOSE)
