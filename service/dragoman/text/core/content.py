"""Running text as every format gives it: strings, and marks for the markup between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Protocol, TypeAlias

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
    """How firmly white space separates the words on its two sides."""

    SPACE = 0  # a double or no-break space
    FOLD = 1  # a line end that means nothing, as in HTML
    WRAP = 2  # never ends a sentence; from here on, words are needed on both sides
    LOOSE = 3  # ends a sentence unless the words run on, as between subtitles
    LINE = 4  # ends a sentence unless it is plainly wrapped prose
    HARD = 5


class Raw(Protocol):
    """What a file spells as `raw`: a `Markup`, or a unit within a tag, such as an attribute."""

    @property
    def raw(self) -> str: ...


# These two are never changed. A frozen class would take four times as long to make.
@dataclass(slots=True, unsafe_hash=True)
class Markup:
    """Written exactly as it is."""

    raw: str


@dataclass(slots=True, unsafe_hash=True)
class Mark:
    """Something that the model never sees, and that is put back into its translation."""

    role: Role
    parts: tuple[str | Raw, ...]
    strength: Break = Break.SPACE
    label: str = ""  # an object's own text, for `details`
    sample: str = ""  # what the model is shown for an object, if not a name
    is_the_space: bool = False  # the only white space between two words, as in `<b>a </b>b`
    style: str = ""  # what a subtitle's tag turns on or off; one style does not nest

    @property
    def trails(self) -> bool:
        return self.role in _TRAILING

    @property
    def width(self) -> int:
        return int(self.role in _WIDE)

    @property
    def raw(self) -> str:
        return spelling_of(self.parts)

    @property
    def is_derived(self) -> bool:
        """Whether the text layer made it, out of text and a format's own marks: its `parts`."""
        return bool(self.parts) and isinstance(self.parts[0], (str, Mark))


# A `str` is unescaped text.
Content: TypeAlias = Sequence[str | Mark]


def markup(role: Role, raw: str, strength: Break = Break.SPACE) -> Mark:
    return Mark(role, (Markup(raw),), strength)


def text_of(content: Content) -> str:
    """The text without its marks."""
    return "".join([node for node in content if isinstance(node, str)])


def readable(content: Content) -> str:
    """The text for a person to read: on one line, and with the text of its objects."""
    pieces = (n if isinstance(n, str) else n.label or " " * n.width for n in content)
    return " ".join("".join(pieces).split())


def marks_of(content: Content) -> list[Mark]:
    return [node for node in content if isinstance(node, Mark)]


def spelling_of(nodes: Iterable[str | Raw]) -> str:
    """Join text and markup into one string, with the markup as its file spelt it."""
    return "".join([node if isinstance(node, str) else node.raw for node in nodes])


def merged(content: Iterable[str | Mark]) -> list[str | Mark]:
    """Join neighbouring strings, and drop empty ones."""
    nodes: list[str | Mark] = []
    texts: list[str] = []
    for node in content:
        if not isinstance(node, str):
            if texts:
                nodes.append("".join(texts))
                texts = []
            nodes.append(node)
        elif node:
            texts.append(node)
    return [*nodes, "".join(texts)] if texts else nodes


def detached(content: Content) -> list[str | Mark]:
    """Copy content with marks that know only their role and spelling, and so need no file."""
    return [node if isinstance(node, str) else markup(node.role, node.raw) for node in content]


def with_marks_of(twin: Content, translation: Content, source: Content) -> list[str | Mark]:
    """Move a translation of `source` to its `twin`, which has the same marks as other objects."""
    own = dict(zip(map(id, marks_of(source)), marks_of(twin), strict=True))
    return [node if isinstance(node, str) else own[id(node)] for node in translation]


def count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
