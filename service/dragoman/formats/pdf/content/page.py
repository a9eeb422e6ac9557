"""What a page draws, and where its streams say so."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dragoman.formats.pdf.content.source_fonts import SourceFont
from dragoman.formats.pdf.geometry import Box, Matrix
from dragoman.formats.pdf.objects import Resource

ASCENT, DESCENT = 0.76, 0.22  # ems that letters reach above and below the baseline
_THICKEST_RULE = 3.0  # points


@dataclass(frozen=True)
class Colour:
    """Colours are equal if they look alike: black is black in any device's space."""

    look: tuple[object, ...]
    values: tuple[float, ...] = field(compare=False)
    space: Resource | None = field(default=None, compare=False)  # None for a device's
    pattern: Resource | None = None


BLACK = Colour((0.0, 0.0, 0.0), (0.0,))
WHITE = Colour((1.0, 1.0, 1.0), (1.0,))


class Paint(NamedTuple):
    fill: Colour | None = BLACK
    stroke: Colour | None = None
    line_width: float = 0.0
    opacity: float = 1.0
    layer: Resource | None = None  # of optional content


@dataclass(eq=False)
class Stream:
    """The page's content, or one use of a form."""

    data: bytes
    resources: Any
    form: Any = None  # its reference
    inherits: bool = False  # its resources, from the stream that draws it
    calls: list["Call"] = field(default_factory=list)
    shows: list["Show"] = field(default_factory=list)
    sequences: list["MarkedContent"] = field(default_factory=list)
    unclosed: list[bytes] = field(default_factory=list)  # the operators that its end lacks
    surplus: list[tuple[int, int]] = field(default_factory=list)  # restores with nothing saved


class Call(NamedTuple):
    """An operator that draws a form or a picture."""

    start: int
    end: int
    name: str
    form: Stream | None


class Show(NamedTuple):
    """An operator that shows text."""

    start: int
    end: int
    prelude: str  # operators for what else it does, such as beginning a line
    elements: list[bytes | float]
    glyphs: range  # their serial numbers
    font: SourceFont
    character_spacing: float  # in ems
    word_spacing: float


@dataclass(eq=False)
class MarkedContent:
    """A sequence that ties glyphs to the document's structure, or spells out their text."""

    start: int  # of its opening operator
    end: int
    first: int  # the serial number of its first glyph
    stop: int = 0
    mcid: int | None = None
    actual_text: str | None = None


class Run(NamedTuple):
    """What glyphs that look alike share. Its `shape` is their matrix, once upright."""

    font: SourceFont
    size: float
    angle: float
    shape: tuple[float, float, float, float]
    paint: Paint
    mcid: int | None
    clip: Box


@dataclass(slots=True, eq=False)
class Glyph:
    """Its position is that on a page turned so that its line is horizontal."""

    text: str
    code: bytes
    left: float
    right: float
    y: float
    run: Run
    serial: int  # in the order of drawing, white space included
    follows_space: bool = False

    @property
    def box(self) -> Box:
        size = self.run.size
        return Box(self.left, self.y - DESCENT * size, self.right, self.y + ASCENT * size)


class Path(NamedTuple):
    """The operators that draw a small shape, which can therefore be drawn again elsewhere."""

    stream: int  # an index into `Page.streams`
    start: int
    end: int
    data: bytes
    matrix: Matrix


@dataclass(slots=True, eq=False)
class Drawing:
    """A picture, a filled shape, or a stretch of a stroked one."""

    box: Box
    after: int  # how many glyphs were drawn before it
    paint: Paint | None = None  # None for a picture
    is_opaque: bool = False  # over the whole of its box
    path: Path | None = None

    @property
    def is_rule(self) -> bool:
        return min(self.box.width, self.box.height) <= _THICKEST_RULE


@dataclass
class Page:
    number: int  # from 1
    box: Box
    streams: list[Stream] = field(default_factory=list)  # the page's own comes first
    glyphs: list[Glyph] = field(default_factory=list)  # those that show, without white space
    drawings: list[Drawing] = field(default_factory=list)
    # Where the page's own stream is between texts: the next serial number, offset and matrix.
    pauses: list[tuple[int, int, Matrix]] = field(default_factory=list)
    bytes_read: int = 0
    invisible_glyphs: int = 0
    vertical_glyphs: int = 0
