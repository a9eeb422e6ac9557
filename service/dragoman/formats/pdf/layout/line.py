"""A line of glyphs, with what has been set apart from its text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median, median_low

from dragoman.formats.pdf.content.page import ASCENT, DESCENT, Drawing, Glyph
from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.limits import take_steps
from dragoman.formats.pdf.paragraph import Decoration

# Distances are in ems.
SPACE = 0.13  # the narrowest that parts words; a tight space is 0.17, and kerning reaches 0.1
WIDE_GAP = 0.8  # ends a line, unless its neighbours show that it is a stretched space
SAME_BASELINE = 0.2


@dataclass(eq=False)
class Line:
    glyphs: list[Glyph]  # from left to right
    marker: list[Glyph] = field(default_factory=list)
    bullet: Drawing | None = None  # a marker that is a shape
    begins_an_item: bool = False  # by such a marker, a check box or an icon
    leader: list[Glyph] = field(default_factory=list)
    doubles: list[Glyph] = field(default_factory=list)  # drawn over others, as a shadow or as bold
    decorations: dict[Glyph, tuple[Decoration, ...]] = field(default_factory=dict)
    drawings: list[Drawing] = field(default_factory=list)  # that draw those
    bars: list[Drawing] = field(default_factory=list)  # of fractions and roots

    def __post_init__(self) -> None:
        self.measure()

    def measure(self) -> None:
        # Words outweigh formulas, and a size counts by its square so that indices cannot prevail.
        weights: defaultdict[tuple[float, float], float] = defaultdict(float)
        for glyph in self.glyphs:
            run = glyph.run
            weights[run.size, glyph.y] += run.size**2 / (1 + run.font.traits.is_math)
        self.size, self.y = max(weights, key=weights.__getitem__)
        if len(weights) > 1:
            level = [glyph for glyph in self.glyphs if abs(glyph.y - self.y) < 0.05 * self.size]
            largest = max(glyph.run.size for glyph in level)
            is_small_capitals = not any(g.text.islower() for g in level if g.run.size < largest)
            self.size = largest if is_small_capitals and largest < 1.45 * self.size else self.size
        self.left = min(glyph.left for glyph in self.glyphs)
        self.right = max(glyph.right for glyph in self.glyphs)
        self.box = Box(
            self.left, self.y - DESCENT * self.size, self.right, self.y + ASCENT * self.size
        )

    @property
    def core(self) -> Box:
        """The band of its small letters, which even tightly set lines do not share."""
        return Box(self.left, self.y, self.right, self.y + 0.5 * self.size)

    @property
    def text(self) -> str:
        return "".join([" " + g.text if g.follows_space else g.text for g in self.glyphs])

    @property
    def has_letters(self) -> bool:
        return any(each.isalpha() for glyph in self.glyphs for each in glyph.text)

    @property
    def words(self) -> list[list[Glyph]]:
        words: list[list[Glyph]] = []
        for glyph in self.glyphs:
            if glyph.follows_space or not words:
                words.append([])
            words[-1].append(glyph)
        return words

    @property
    def tracking(self) -> float:
        """The ems between its letters, if they are spaced out."""
        gaps = [b.left - a.right for a, b in pairwise(self.glyphs) if (a.text + b.text).isalpha()]
        return max(median(gaps) / self.size, 0.0) if len(gaps) > 3 else 0.0

    @property
    def space(self) -> float:
        """The usual width of its spaces outside code; 0 if it has none."""
        pairs = ((a, b) for a, b in pairwise(self.glyphs) if b.follows_space)
        gaps = [b.left - a.right for a, b in pairs if not b.run.font.traits.is_monospaced]
        return median_low(gaps or [0.0])

    def absorb(self, other: "Line") -> None:
        """Takes in glyphs that were drawn at another time."""
        is_after = other.left >= self.right - SPACE * self.size
        self.glyphs += other.glyphs
        self.doubles += other.doubles
        self.right = max(self.right, other.right)
        if not is_after:
            take_steps(len(self.glyphs) / 4)
            self.glyphs.sort(key=lambda glyph: glyph.left + glyph.right)

    def cut(self, indices: Sequence[int]) -> list["Line"]:
        """The lines that begin at these glyphs, after the first."""
        if not indices:
            return [self]
        parts = [Line(self.glyphs[start:end]) for start, end in pairwise([0, *indices, None])]
        for part in parts:
            part.glyphs[0].follows_space = False
        parts[0].doubles = self.doubles
        return parts
