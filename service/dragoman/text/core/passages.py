"""What a format reads running text into: passages, and the marks that stand in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Protocol, TypeAlias

from dragoman.text.results import TextWarning

OBJECT_CHARACTER = "\ufffc"
MOST_LOOSE_LINES = 8  # captions without any punctuation must not become one endless sentence


class Role(Enum):
    OPEN = auto()  # OPEN and CLOSE are always well nested
    CLOSE = auto()
    BEFORE = auto()  # has no width, and clings to the next word
    AFTER = auto()  # has no width, and clings to the previous word: a comment, a footnote
    OBJECT = auto()  # is written for one OBJECT_CHARACTER, and acts as a word: inline code
    ICON = auto()  # the same, but no part of the sentence when at its edge: an image
    SPACE = auto()  # is written for one space


_TRAILING = (Role.CLOSE, Role.AFTER)
_WIDE = (Role.OBJECT, Role.ICON, Role.SPACE)


class Break(IntEnum):
    """How firmly white space parts the words on its two sides."""

    SPACE = 0  # a double or no-break space
    FOLD = 1  # a line end that means nothing, as in HTML
    WRAP = 2  # never ends a sentence; from here on, words are needed on both sides
    LOOSE = 3  # ends a sentence unless the words run on, as between subtitles
    LINE = 4  # ends a sentence unless it is plainly wrapped prose
    HARD = 5


@dataclass(frozen=True, slots=True)
class Mark:
    """Something that the model never sees, and that is put back into its translation."""

    role: Role
    parts: tuple["Part", ...]
    strength: Break = Break.SPACE
    label: str = ""  # an object's own text, for `details`
    sample: str = ""  # what the model is shown for an object, if not a name
    is_the_space: bool = False  # the only white space between two words, as in `<b>a </b>b`

    @property
    def trails(self) -> bool:
        return self.role in _TRAILING

    @property
    def width(self) -> int:
        return int(self.role in _WIDE)


@dataclass(frozen=True, slots=True)
class Markup:
    """Written exactly as it is."""

    raw: str


class Writer(Protocol):
    def __call__(self, pieces: Sequence[str | Markup], warnings: list[TextWarning]) -> str:
        """Joins a passage's pieces, escaping each `str` so that it stays text."""


def write_plainly(pieces: Sequence[str | Markup], warnings: list[TextWarning]) -> str:
    return "".join([piece if isinstance(piece, str) else piece.raw for piece in pieces])


@dataclass(frozen=True, eq=False)
class Passage:
    """Running text with its inline markup: a paragraph, a table cell, an attribute's value."""

    nodes: Sequence[str | Mark]
    original: Sequence["Markup | Passage"]  # written instead if translating changes nothing
    writer: Writer = write_plainly
    line_end: Break = Break.LINE  # what a line end within its text means


# A `str` is text, which the enclosing passage escapes. A passage in a mark is an attribute.
Part: TypeAlias = str | Markup | Passage
