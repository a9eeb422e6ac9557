"""For formats that are translated by editing their text in place."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cached_property

from dragoman.errors import InputError
from dragoman.text.core.content import Content, merged, spelling_of

LINE_END = re.compile(r"\r\n?|\n")


class Lines:
    """A text that names the line of an offset."""

    def __init__(self, text: str, first: int = 1) -> None:
        self.text, self._first = text, first

    def place(self, offset: int) -> str:
        return f"line {bisect_left(self._ends, offset) + self._first}"

    def error(self, offset: int, message: str) -> InputError:
        return InputError(f"{self.place(offset)}: {message}")

    @cached_property
    def _ends(self) -> list[int]:
        return [end.start() for end in LINE_END.finditer(self.text)]


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace stretches that do not overlap. Insertions at one offset keep their order."""
    pieces, position = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def spell(content: Content, escape: Callable[[str], str] = str) -> str:
    """Content as a format writes it: the text escaped, and the marks as they were read."""
    return spelling_of([escape(n) if isinstance(n, str) else n for n in merged(content)])
