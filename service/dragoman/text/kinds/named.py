"""Tells what is kept whole because of what its file calls it."""

import re
from functools import cache

from dragoman.text.kinds.row import Label
from dragoman.text.kinds.table import NAMED


def kind_named(label: Label, name: str, text: str = "") -> str | None:
    """Tell which kind a text is of, if its file calls it `name`. None for prose."""
    for kind, called, look in _rows(label):
        if (not look or look.fullmatch(text)) and called.search(name):
            return kind
    return None


@cache
def _rows(label: Label) -> list[tuple[str, re.Pattern[str], re.Pattern[str] | None]]:
    return [
        (row.name, re.compile(row.called, re.X), re.compile(row.look, re.X) if row.look else None)
        for row in NAMED
        if row.label is label
    ]
