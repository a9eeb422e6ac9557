"""What is kept of a PDF between reading and writing: its paragraphs, and the room they have."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

from dragoman.formats.pdf.content.font_traits import FontTraits
from dragoman.formats.pdf.content.page import Drawing, Glyph, Paint
from dragoman.formats.pdf.geometry import Box


class Decoration(NamedTuple):
    """An underline, a strike or a highlight. Its edges are in ems above the baseline."""

    bottom: float
    top: float
    paint: Paint


@dataclass(frozen=True, slots=True)
class Style:
    font: FontTraits
    size: float
    paint: Paint
    link: str | None = None  # tells one target from another
    decorations: tuple[Decoration, ...] = ()
    tracking: float = 0.0  # ems between its letters

    @property
    def is_emphasis(self) -> bool:
        return bool(self.font.is_bold or self.font.is_italic or self.link or self.decorations)


class Span(NamedTuple):
    text: str
    style: Style


class Kind(Enum):
    FORMULA = auto()  # or code, or glyphs without text: it acts as a word
    NOTE = auto()  # a raised mark, which clings to the word before it
    GAP = auto()  # the wide space after a heading that begins a line


@dataclass(frozen=True, eq=False, slots=True)
class Inset:
    """Glyphs and shapes that are not translated, and that move with the text as they are."""

    kind: Kind
    glyphs: Sequence[Glyph]
    drawings: Sequence[Drawing]
    left: float
    right: float
    y: float  # the baseline of its line
    style: Style

    @property
    def text(self) -> str:
        return "".join(" " * glyph.follows_space + glyph.text for glyph in self.glyphs).strip()


Piece: TypeAlias = Span | Inset


class Align(Enum):
    LEFT = auto()
    CENTRE = auto()
    RIGHT = auto()
    JUSTIFY = auto()


class Link(NamedTuple):
    key: str
    box: Box
    annotation: Any


@dataclass(eq=False, slots=True)
class Frame:
    """The part of a paragraph that lies in one column, on a page turned to make it horizontal."""

    page: int
    angle: float
    box: Box  # of its old text, without the marker
    baseline: float  # of its first line
    pitch: float  # from one baseline to the next
    size: float
    lines: Sequence[Box]
    is_right_to_left: bool
    stretch: float | None = None  # ems by which its lines' spaces differ, if several have any
    marker: Inset | None = None  # a bullet or a number
    leader: Sequence[Glyph] = ()  # the dots that lead to a page number
    glyphs: "array[int]" = field(default_factory=lambda: array("I"))  # serial numbers, to remove
    drawings: Sequence[Drawing] = ()  # that go with those
    links: Sequence[Link] = ()
    mcids: Sequence[int] = ()
    block: int | None = None  # its element in the document's structure
    # The rest is what `layout.room` finds.
    align: Align = Align.LEFT
    left: float = 0.0
    right: float = 0.0
    indent: float = 0.0  # of the first line; negative if it hangs
    cutouts: Sequence[Box] = ()  # pictures that its lines flow around
    is_anchored: bool = False  # it may not move up or down, since it belongs to what is beside it
    is_walled: bool = False  # to its left and right
    is_cell: bool = False  # by its rules, its shading or its neighbours
    is_beneath: bool = False  # other text, as a watermark is
    can_mirror: bool = True  # it may go to the other side of its room, for the other direction

    @property
    def outer(self) -> Box:
        """Its old text's box, with the marker and the leader."""
        edges = [self.marker.left, self.marker.right] if self.marker else []
        edges += [edge for dot in self.leader for edge in (dot.left, dot.right)]
        left, bottom, right, top = self.box
        return Box(min([left, *edges]), bottom, max([right, *edges]), top)

    @property
    def room(self) -> Box:
        left, bottom, right, top = self.outer
        return Box(min(left, self.left), bottom, max(right, self.right), top)


@dataclass(eq=False, slots=True)
class Stack:
    """Frames, one under the other, that share the space between a ceiling and a floor."""

    frames: list[Frame]
    ceiling: float = 0.0
    floor: float = 0.0
    is_centred: bool = False  # between the two, as in a cell

    @property
    def room(self) -> Box:
        return Box.around(frame.room for frame in self.frames)


@dataclass(eq=False, slots=True)
class Paragraph:
    pieces: list[Piece]
    frames: list[Frame]
    rare_glyphs: dict[str, Glyph] = field(default_factory=dict)  # in case no font has them
    stays: bool = False  # as a displayed formula or a listing does

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def style(self) -> Style:
        """That of most of its text. Any words without emphasis outweigh those with it."""
        letters: Counter[Style] = Counter()
        for piece in self.pieces:
            if isinstance(piece, Span):
                letters[piece.style] += sum(map(str.isalpha, piece.text))

        def plainness(style: Style) -> tuple[int, ...]:
            return not style.link, letters[style] > 0, not style.is_emphasis, letters[style]

        return max(letters, key=plainness, default=self.pieces[0].style)
