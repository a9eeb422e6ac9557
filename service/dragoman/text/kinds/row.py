"""What a row of the table of kinds can say."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model


class Trait(Flag):
    NONE = 0
    ORDERED = auto()  # it may not swap places with another, as `%s` may not
    VERBATIM = auto()  # `*`, `_` and brackets within it are no markup
    OPEN_ENDED = auto()  # its pattern may take in the sentence's punctuation, which is given back


@dataclass(frozen=True)
class Syntax:
    """A kind that looks the same in every language, and comes back as it is."""

    name: str
    treatment: Kind
    look: str  # a verbose pattern
    traits: Trait = Trait.NONE


class Scope(Enum):
    """Where a figure is looked for."""

    NEAR_DIGITS = auto()
    CAPITALS = auto()  # from the first three capitals in a row
    CELL = auto()  # where there are no words
    SHORT = auto()  # in a short string, which gives a model too little context to tell it


@dataclass(frozen=True)
class Figure:
    """A kind that depends on the languages, and is written for the target without the model."""

    name: str
    look: Callable[[str], str]  # a verbose pattern for a source language, if that has the kind
    write: Callable[[re.Match[str], Model], Span | None]  # None if it is something else after all
    scope: Scope = Scope.NEAR_DIGITS


class Label(Enum):
    """What a file may call a piece of text by."""

    KEY = auto()  # in a catalogue: "cards[0].icon", "string-array/theme_values[1]"
    NOTE = auto()  # a comment or a context, for translators
    ELEMENT = auto()  # in HTML: its name and its classes, parted by spaces
    STYLE = auto()  # in a word processor
    SHORTCODE = auto()  # of a site generator, around a block


@dataclass(frozen=True)
class Named:
    """A kind that is kept whole, for what its file calls it."""

    name: str
    label: Label
    called: str  # a verbose pattern that is searched for in the label
    look: str = ""  # one that all of the text has to match too
