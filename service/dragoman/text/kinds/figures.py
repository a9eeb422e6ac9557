"""Finds the kinds that depend on the languages, such as amounts, and what each has to become."""

import re
from collections.abc import Iterable
from functools import cache

from dragoman.common.turns import checkpoint
from dragoman.text.core.marked import Span
from dragoman.text.core.requests import Model
from dragoman.text.kinds.row import Figure, Scope
from dragoman.text.kinds.table import FIGURES

_DIGITS = re.compile("[0-9](?:.*[0-9])?", re.DOTALL)
_CAPITALS = re.compile("[A-Z][A-Z][A-Z]")
_BEFORE, _AFTER = 16, 64  # characters beside its digits that a figure's pattern may look at


def find_figures(text: str, model: Model) -> list[Span]:
    """Find the figures of any text, in order."""
    found = []
    if digits := _DIGITS.search(text):
        within = max(digits.start() - _BEFORE, 0), digits.end() + _AFTER
        found += _find(Scope.NEAR_DIGITS, text, model, within)
    if capitals := _CAPITALS.search(text):
        found += _find(Scope.CAPITALS, text, model, (capitals.start(), len(text)))
    return _in_order(found) if found else found


def find_within(scope: Scope, text: str, model: Model) -> list[Span]:
    """Find the kinds that only a cell or a short string has, in order."""
    if scope is Scope.CELL and not _DIGITS.search(text):
        return []
    return _in_order(_find(scope, text, model, (0, len(text))))


def _find(scope: Scope, text: str, model: Model, within: tuple[int, int]) -> list[Span]:
    spans = []
    for row, pattern in patterns(scope, model.source.language):
        for found in pattern.finditer(text, *within):
            checkpoint()
            if span := row.write(found, model):
                spans.append(span)
    return spans


def _in_order(found: Iterable[Span]) -> list[Span]:
    """Of two that overlap, the earlier counts, or else the one that is higher in the table."""
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: span.start):
        if not spans or spans[-1].end <= span.start:
            spans.append(span)
    return spans


@cache
def patterns(scope: Scope, language: str) -> list[tuple[Figure, re.Pattern[str]]]:
    """The rows of one scope that a language has, each with its pattern."""
    looks = ((row, row.look(language)) for row in FIGURES if row.scope is scope)
    return [(row, re.compile(look, re.VERBOSE)) for row, look in looks if look]
